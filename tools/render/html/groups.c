/* The page's tables of regions and of commands. */
#include "tools/render/groups.h"

#include "base/text.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"

static void embed_groups(struct report_page *page, const struct groups *groups, struct grid grid)
{
    LOCAL_TEXTS(texts);
    bool are_regions = groups->kind == BY_REGION;
    grid_add_columns(&grid, are_regions ? " Region|#Written|#Read|#In I/O|#Files|#Inside|#Times"
                                        : " Command|#Written|#Read|#In I/O|#Files");
    EACH(group, groups->list) {
        if (!grid_offer(&grid))
            continue;
        const uint64_t *bytes = group->layers[LAYER_POSIX].bytes;
        grid_text(&grid, group->name);
        grid_number(&grid, bytes[WRITING], group_bytes_text(texts, group, WRITING));
        grid_number(&grid, bytes[READING], group_bytes_text(texts, group, READING));
        grid_number(&grid, group->time, group_time_text(texts, group));
        grid_number(&grid, group->files, count_text(texts, group->files));
        if (are_regions) {
            grid_number(&grid, group->region.time, time_text(texts, group->region.time));
            grid_number(&grid, group->region.entries, count_text(texts, group->region.entries));
        }
    }
    grid_embed(&page->page, &grid, SMALL_GRID);
    grid_free(&grid);
}

void html_groups(struct report_page *page)
{
    FILE *stream = page->page.stream;
    struct groups groups;
    groups_build(&groups, page->overview->report, BY_REGION);
    if (groups.list.count) {
        open_section(page, "by-region", "Regions", OF_THE_CHOICE);
        html_paragraph(stream, "", groups_caption(BY_REGION));
        embed_groups(page, &groups,
                     (struct grid){"regions", "regions", "ioledger report --by region"});
        fputs("</section>\n", stream);
    }
    groups_free(&groups);
    groups_of_busy_commands(&groups, page->overview->report);
    if (groups.list.count) {
        open_section(page, "by-command", "Commands", OF_THE_CHOICE);
        html_paragraph(stream, "", groups_caption(BY_COMMAND));
        embed_groups(page, &groups,
                     (struct grid){"commands", "commands", "ioledger report --by command"});
        html_workflow(page);
        fputs("</section>\n", stream);
    }
    groups_free(&groups);
}
