/* `ioledger export`: writes a log in another tool's format, or as a copy.
 *
 * The conversions are in tools/convert/. This file chooses one, and warns on standard error of
 * whatever the export lacks, since the other formats have little room to say so. */
#include "tools/convert/export.h"

#include "base/output.h"
#include "base/text.h"
#include "findings/wording/wording.h"
#include "reduce/replacement.h"
#include "tools/command.h"
#include "tools/convert/anonymity.h"
#include "tools/render/words.h"
#include "views/digest.h"

static bool is_traced(const struct log *log)
{
    EACH(process, log->processes) {
        if (process->row.flags & PROCESS_TRACED)
            return true;
    }
    return false;
}

static bool anonymise(struct analysis *analysis)
{
    struct log copy = anonymous_copy(&analysis->profile);
    analysis_close(analysis);
    if (!analysis_of(analysis, copy)) {
        complain("there is not enough memory");
        return false;
    }
    return true;
}

static int write_copy(struct analysis *analysis, const struct invocation *invocation)
{
    const char *path = option(invocation, "log");
    struct error error;
    digest_analysis(analysis);
    if (!spares_input(path, invocation->words[0], &error) ||
        !spares_other_jobs(path, &analysis->log, option(invocation, "force"), &error))
        return complain("%s", error.message);
    if (!log_write(&analysis->log, path, &error))
        return complain("%s", error.message);
    return 0;
}

/* Writes the Darshan log or the trace. `profile` is the whole job's or one step's. */
static int convert(const struct analysis *analysis, const struct profile *profile,
                   const struct invocation *invocation)
{
    LOCAL_TEXTS(texts);
    const char *darshan = option(invocation, "darshan");
    const char *trace = option(invocation, "trace");
    struct output output;
    struct error error;
    if (trace && !is_traced(&analysis->log))
        return complain("%s has no trace; make one with ioledger run --trace",
                        invocation->words[0]);
    if (!output_open(&output, trace ? trace : darshan, OUTPUT_PRIVATE, &error))
        return complain("%s", error.message);
    if (trace) {
        uint64_t dropped = export_trace(output.stream, profile);
        if (dropped)
            complain("the trace lacks %s; raise --trace-limit to keep more",
                     counted(texts, dropped, "call", "calls"));
        EACH(note, analysis->validation.notes) {
            if (same_text(note->id, INCOMPLETE_TRACE))
                complain("%s", finding_evidence(texts, note));
        }
    } else {
        export_darshan(output.stream, profile, &analysis->validation);
    }
    if (!output_commit(&output, &error))
        return complain("%s", error.message);
    if (!validation_is_clean(&analysis->validation))
        complain("the log lacks some of the job's I/O, and so does the export; see ioledger check");
    if (darshan && has_several_steps(&profile->participants))
        complain("the ranks of the job's %zu steps are numbered one after another; --step exports "
                 "one alone",
                 profile->participants.steps.count);
    return 0;
}

static int convert_chosen_step(const struct analysis *analysis, const struct invocation *invocation)
{
    struct selection selection = {0};
    if (!step_option(invocation, analysis, &selection.step))
        return STATUS_ERROR;
    if (selection.step == ALL_STEPS)
        return convert(analysis, &analysis->profile, invocation);
    struct profile chosen = {0};
    profile_build(&chosen, &analysis->log, &selection);
    int status = convert(analysis, &chosen, invocation);
    profile_free(&chosen);
    return status;
}

static int run(struct invocation *invocation)
{
    const char *darshan = option(invocation, "darshan");
    const char *trace = option(invocation, "trace");
    const char *copy = option(invocation, "log");
    if (!!darshan + !!trace + !!copy != 1)
        return complain("export needs one of --darshan FILE, --trace FILE and --log FILE");
    if (copy && option(invocation, "step"))
        return complain("--log copies all steps, and takes no --step");
    if (!copy && !may_write_output(invocation, trace ? trace : darshan))
        return STATUS_ERROR;
    struct analysis analysis;
    if (!open_log(&analysis, invocation->words[0]))
        return STATUS_ERROR;
    if (option(invocation, "anonymise") && !anonymise(&analysis))
        return STATUS_ERROR;
    int status =
        copy ? write_copy(&analysis, invocation) : convert_chosen_step(&analysis, invocation);
    analysis_close(&analysis);
    return status;
}

const struct command export_command = {
    "export",
    "(--darshan | --trace | --log) FILE [OPTIONS] LOG",
    "write a Darshan log, a trace for Perfetto, or an anonymous copy",
    "The Darshan log has the POSIX, MPI-IO, H5F, H5D, PnetCDF, Lustre and heat map modules; "
    "counters that ioledger "
    "does not keep are -1. The trace needs a log from "
    "`ioledger run --trace`, and is in the Trace Event format.",
    "0; 2 on error.",
    1,
    1,
    {{"darshan", "FILE", "write a binary Darshan 3.x log"},
     {"trace", "FILE", "write every call as JSON that Perfetto opens"},
     {"log", "FILE", "write a copy of the log, in today's format"},
     {"force", NULL, "with --log, replace FILE even if it is another job's log"},
     {"anonymise", NULL,
      "replace the names of users, hosts, jobs, programs, files, datasets and functions by "
      "numbers"},
     {"step", "N", "only this launch of a job that has several, from 0"}},
    run,
    {{"Convert a log for Darshan's tools", "ioledger export --darshan app.darshan app.iol"},
     {"Write the calls of a traced run for Perfetto", "ioledger export --trace app.json app.iol"},
     {"Make a copy that can be shared, with no names in it",
      "ioledger export --anonymise --log shared.iol app.iol"}},
};
