#include "tools/render/report.h"

#include "base/sys.h"
#include "base/text.h"
#include "tools/format/words.h"

bool report_shows(const struct report *report, const struct profile_file *file)
{
    const char *pattern = report->path_pattern;
    const char *path = file->row.path.text;
    if (report->layers != ALL_LAYERS &&
        !((file->touched | layers_out_of_sight(file)) & report->layers))
        return false;
    return !pattern || strstr(path, pattern) || matches_any(pattern, '\n', path) ||
           matches_any(pattern, '\n', base_name(path));
}

bool is_time_on_no_file(const struct report *report, const struct profile_file *file)
{
    uint64_t time = file_time(file) - file->layers[LAYER_POSIX].own_time;
    return file->role == ROLE_POOL && file->row.id == POOL_NO_FILE && time >= NANOSECONDS / 100 &&
           time / GREATER(file->member_count, 1) >= report->profile->roster.duration / 20;
}

const char *report_scope(text_pool *texts, const struct report *report)
{
    const struct selection *selection = report->selection;
    if (!selection)
        return "";
    if (selection->step == ALL_STEPS)
        return "; only the chosen ranks are shown";
    return pool_format(texts,
                       selection->ranks.count ? "; only the chosen ranks of step %s are shown"
                                              : "; only step %s is shown",
                       count_text(texts, selection->step));
}
