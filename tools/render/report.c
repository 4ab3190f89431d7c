#include "tools/render/report.h"

#include "base/text.h"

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
