#include "reduce/process_list.h"

#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "job/job.h"
#include "reduce/path_list.h"

#include <unistd.h>

enum {
    PIECE = 4096
};

static void read_new_lines(struct process_list *process_list)
{
    for (ssize_t length = 1; process_list->is_open && length > 0;) {
        RESERVE(process_list->lines, PIECE);
        length =
            read(process_list->fd, process_list->lines.items + process_list->lines.count, PIECE);
        process_list->lines.count += (size_t)GREATER(length, 0);
    }
}

/* If the open file has been unlinked, the directory may have been removed and made again with a new
 * list, so the file is opened again. */
void process_list_read(struct process_list *process_list, const char *directory)
{
    LOCAL_TEXTS(texts);
    struct stat status;
    read_new_lines(process_list);
    if (process_list->is_open && fstat(process_list->fd, &status) == 0 && status.st_nlink)
        return;
    int fd = open(format_in(texts, "%s/" JOB_PROCESS_LIST, directory),
                  O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (process_list->is_open)
        close(process_list->fd);
    process_list->is_open = true;
    process_list->fd = fd;
    read_new_lines(process_list);
}

void process_list_rewind(struct process_list *process_list)
{
    if (process_list->is_open && lseek(process_list->fd, 0, SEEK_SET) == 0)
        process_list->lines.count = 0;
}

static path_list links_in(const char *directory)
{
    path_list paths = list_directory(directory);
    size_t kept = 0;
    EACH(path, paths) {
        if (starts_with(base_name(*path), JOB_PROCESS_LIST "-"))
            paths.items[kept++] = *path;
        else
            free(*path);
    }
    paths.count = kept;
    return paths;
}

void process_list_read_all(struct process_list *process_list, const char *directory)
{
    process_list_read(process_list, directory);
    path_list links = links_in(directory);
    text_store_free(&process_list->linked);
    EACH(link, links) {
        char target[PIECE] = "";
        if (readlink(*link, target, sizeof target - 1) > 0)
            format_in(&process_list->linked, "%s", target);
    }
    path_list_free(&links);
}

/* Reads a line that format_entry() in job/enrolment.c made. False if it is cut off or damaged. */
static bool parse_entry(struct process_row *process, const char *line)
{
    uint64_t *const numbers[] = {
        &process->id,     &process->job,  &process->started, &process->pid,   &process->born,
        &process->parent, &process->step, &process->rank,    &process->ranks, &process->flags};
    for (size_t i = 0; line && i < COUNT_OF(numbers); i++)
        line = parse_number(line, numbers[i]);
    if (!line || *line != ' ')
        return false;
    process->program.text = process->command.text = line + 1;
    return true;
}

static void add_if_lost(struct log *log, struct map *present, const char *line, const char *host)
{
    LOCAL_TEXTS(texts);
    union row row;
    row_clear(TABLE_PROCESS, &row);
    if (!parse_entry(&row.process, format_in(texts, "%.*s", (int)strcspn(line, "\n"), line)))
        return;
    if (!row_is_sound(TABLE_PROCESS, &row) || map_get(present, row.process.id, "") != MAP_ABSENT)
        return;
    map_intern(present, row.process.id, "", 0);
    row.process.host.text = host;
    row.process.ending = ENDING_UNSEEN;
    row.process.flags |= PROCESS_LOST_CALLS;
    byte_array rows = {0};
    put_row(&rows, TABLE_PROCESS, &row);
    log_add_process(log, rows);
}

void process_list_add_lost(const struct process_list *process_list, const char *directory,
                           struct log *log)
{
    const char *host = strrchr(directory, '@');
    host = host ? host + 1 : "";
    struct map present = {0};
    EACH(process, log->processes)
        map_intern(&present, process->row.id, "", 0);
    const uint8_t *line = process_list->lines.items;
    for (size_t at = 0; at < process_list->lines.count; at++) {
        if (process_list->lines.items[at] == '\n') {
            add_if_lost(log, &present, (const char *)line, host);
            line = process_list->lines.items + at + 1;
        }
    }
    EACH(entry, process_list->linked)
        add_if_lost(log, &present, *entry, host);
    map_free(&present);
}

void process_list_clear(struct process_list *process_list, const char *directory)
{
    LOCAL_TEXTS(texts);
    path_list links = links_in(directory);
    EACH(link, links)
        unlink(*link);
    path_list_free(&links);
    unlink(format_in(texts, "%s/" JOB_PROCESS_LIST, directory));
    process_list_free(process_list);
}

void process_list_free(struct process_list *process_list)
{
    if (process_list->is_open)
        close(process_list->fd);
    free(process_list->lines.items);
    text_store_free(&process_list->linked);
    *process_list = (struct process_list){0};
}
