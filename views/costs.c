#include "views/costs.h"

void add_state_fields(struct fields *fields, const struct time_ledger *ledger)
{
    EACH_TIME_STATE(state)
        add_number_field(fields, state_kinds[state].key, UNIT_DURATION,
                         ledger ? ledger->states[state] : UNKNOWN);
}

void add_activity_fields(struct fields *fields, const struct time_ledger *ledger)
{
    /* If none of the time is known to be computing, any of it may be. */
    bool is_known = ledger && (ledger->states[TIME_COMPUTING] || !ledger->states[TIME_UNKNOWN]);
    EACH_ACTIVITY(activity) {
        if (activity_kinds[activity].key)
            add_number_field(fields, activity_kinds[activity].key, UNIT_DURATION,
                             is_known ? ledger->activities[activity] : UNKNOWN);
    }
}

void add_around_fields(struct fields *fields, const struct around_io *around)
{
    for (size_t i = 0; i < AROUND_ACTIVITIES; i++)
        add_number_field(fields, around_kinds[i].key, UNIT_DURATION, around->times[i]);
}

const char *why_not_sampled(enum sampling sampling)
{
    static const char *const reasons[SAMPLINGS] = {
        [SAMPLING_ABSENT] = "the log has no samples",
        [SAMPLING_TOO_SHORT] =
            "the processes and threads were too short, or too many, to be sampled",
        [SAMPLING_FORBIDDEN] =
            "this system does not allow perf_event_open (see kernel.perf_event_paranoid)",
        [SAMPLING_NO_SYMBOLS] =
            "the program is fully static and stripped, so its functions have no names",
        [SAMPLING_NO_MEMORY] = "there was too little locked memory for sampling (see ulimit -l)",
        [SAMPLING_NOT_BY_REGION] = "samples are not kept by region",
        [SAMPLING_TURNED_OFF] = "sampling was turned off",
        [SAMPLING_WITHOUT_PYTHON] =
            "this system does not let Python's frames be read (see kernel.yama.ptrace_scope)",
    };
    return reasons[sampling];
}
