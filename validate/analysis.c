#include "validate/analysis.h"

#include "darshan/import.h"
#include "model/imported.h"
#include "model/names.h"
#include "model/processes.h"
#include <sys/stat.h>
#include <unistd.h>

struct request {
    struct analysis *analysis;
    enum detail detail;
};

static void analyse(void *data)
{
    const struct request *request = data;
    struct analysis *analysis = request->analysis;
    merge_processes(&analysis->log);
    profile_build_whole(&analysis->profile, &analysis->log, request->detail);
    validate_job(&analysis->validation, &analysis->profile);
}

static bool take_over(struct analysis *analysis, struct log log, enum detail detail)
{
    *analysis = (struct analysis){log};
    bool is_open = within_memory(analyse, &(struct request){analysis, detail});
    if (!is_open)
        analysis_close(analysis);
    return is_open;
}

bool analysis_of(struct analysis *analysis, struct log log)
{
    return take_over(analysis, log, EVERY_FILE);
}

bool analysis_borrowing(struct analysis *analysis, const struct log *log)
{
    struct log overview = {0};
    log_borrow(&overview, log);
    return take_over(analysis, overview, BATCHES_SUMMED);
}

bool analysis_open(struct analysis *analysis, const char *path, struct error *error)
{
    return analysis_open_all(analysis, &path, 1, EVERY_FILE, error);
}

bool analysis_open_all(struct analysis *analysis, const char *const *paths, size_t count,
                       enum detail detail, struct error *error)
{
    struct log log = {0};
    bool is_read = true;
    bool are_readers_files = true;
    *analysis = (struct analysis){0};
    for (size_t i = 0; i < count && is_read; i++) {
        struct stat status;
        are_readers_files &= stat(paths[i], &status) == 0 && status.st_uid == geteuid();
        is_read = log_read_any(&log, paths[i], error);
    }
    if (!is_read || !may_be_one_log(&log, error)) {
        int cause = errno;
        log_free(&log);
        errno = cause;
        return false;
    }
    if (!take_over(analysis, log, detail)) {
        describe_error(error, "cannot read %s: there is not enough memory to sum it up", paths[0]);
        errno = ENOMEM;
        return false;
    }
    analysis->is_readers_file = are_readers_files;
    return true;
}

void analysis_close(struct analysis *analysis)
{
    validation_free(&analysis->validation);
    profile_free(&analysis->profile);
    log_free(&analysis->log);
}

void add_to_layer_totals(struct layer_totals *totals, const struct profile_file *file,
                         enum layer layer)
{
    /* With the layer below it missed, that layer's time cannot be taken out of this one's. Nor can
     * it in an imported log. */
    bool is_mixed =
        has_layer(file->touched, layer) &&
        ((file->is_imported && layer != LAYER_POSIX) ||
         lacks_next_layer(file->touched, layers_out_of_sight(file) & ~file->touched, layer));
    totals->own_time =
        known_sum(totals->own_time, is_mixed ? UNKNOWN : file_totals_at(file, layer)->own_time);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        totals->bytes[direction] =
            known_sum(totals->bytes[direction], file_totals_at(file, layer)->bytes[direction]);
}

struct layer_totals totals_at(const struct profile *profile, const struct validation *validation,
                              enum layer layer)
{
    struct layer_totals totals = {0};
    if (state_lacks_figures(validation->states[layer]))
        return (struct layer_totals){{UNKNOWN, UNKNOWN}, UNKNOWN};
    EACH(file, profile->files) {
        if (file_is_in_totals(file))
            add_to_layer_totals(&totals, file, layer);
    }
    return totals;
}

struct layer_totals hidden_totals(const struct profile *profile)
{
    struct layer_totals totals = {0};
    EACH(file, profile->files) {
        if (!file_is_in_totals(file))
            add_to_layer_totals(&totals, file, LAYER_POSIX);
    }
    return totals;
}

bool has_excluded_files(const struct profile *profile)
{
    EACH(file, profile->files) {
        if (file->role == ROLE_POOL && file->row.id == POOL_EXCLUDED)
            return true;
    }
    return false;
}

uint64_t time_if_known(const struct validation *validation, uint64_t time)
{
    if (validation->states[LAYER_POSIX] == STATE_UNKNOWN ||
        (validation->has_skipped_layer && validation->participants->source))
        return UNKNOWN;
    EACH_LAYER(layer) {
        if (validation->states[layer] == STATE_MISSED)
            return UNKNOWN;
    }
    return time;
}

const char *job_command(const struct profile *profile)
{
    const struct process_row *main = profile->participants.main;
    if (main)
        return main->command.text;
    return profile->log->processes.count ? profile->log->processes.items[0].row.command.text : "";
}

const char *job_outline(text_store *texts, const struct profile *profile)
{
    const struct participants *participants = &profile->participants;
    const char *who = participants->ranks
                          ? counted(texts, participants->ranks, "rank", "ranks")
                          : counted(texts, participants->processes, "process", "processes");
    if (has_several_steps(participants))
        who = format_in(texts, "%s steps with %s in all",
                        count_text(texts, participants->steps.count), who);
    if (participants->hosts != UNKNOWN)
        who =
            format_in(texts, "%s on %s", who, counted(texts, participants->hosts, "host", "hosts"));
    return format_in(texts, "%s, %s%s%s", who, time_text(texts, participants->duration),
                     participants_is_complete(participants) ? "" : ", cut short",
                     participants->source ? ", from a Darshan log" : "");
}

const char *step_command(const struct step *step)
{
    return step->main ? step->main->command.text : NULL;
}
