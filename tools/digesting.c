#include "tools/digesting.h"

#include "base/output.h"
#include "tools/render/job_summary.h"
#include "views/digest.h"

bool write_and_digest(struct log *log, const char *path, struct analysis *analysis,
                      struct error *error)
{
    struct compressed packed = log_pack(log);
    bool is_written = log_write_packed(&packed, (byte_array){0}, path, error);
    if (is_written)
        digest_and_analyse(log, analysis);
    if (is_written && log->digest.count && !is_stream(path))
        log_write_packed(&packed, log->digest, path, &(struct error){{0}});
    free(packed.bytes.items);
    return is_written;
}

bool digest_and_report(struct collector *collector, FILE *stream, bool sums_up)
{
    const struct publication *outcome = &collector->outcome;
    struct analysis analysis = {0};
    if (stream)
        print_problems(stream, &collector->problems);
    if (outcome->is_final) {
        digest_and_analyse(&collector->published, &analysis);
        publish_digest(&collector->publisher, outcome, &collector->published);
    } else if (outcome->path && sums_up) {
        analysis_borrowing(&analysis, &collector->published);
    }
    bool has_warned = false;
    if (stream && sums_up && analysis.profile.log)
        has_warned = print_job_summary(stream, &analysis, outcome->path);
    else if (stream && analysis.profile.log)
        has_warned = print_warnings(stream, &analysis);
    analysis_close(&analysis);
    return has_warned;
}
