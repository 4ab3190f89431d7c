/* The files are taken in rounds. In each, the threads write runs of small files into pieces, which
 * then go to the stream in order. A file with many rows goes straight to the stream, so that memory
 * does not grow with it. */
#include "tools/render/json_files.h"

#include "base/parallel.h"
#include "base/sys.h"

enum {
    PIECES = 2 * MOST_THREADS,
    FILES_IN_A_PIECE = 64,
    SMALL_FILE = 2048, /* bytes of encoded rows */
};

struct piece {
    file_list files; /* borrowed */
    struct json json;
    struct summary summary;
};

struct round {
    const struct report *report;
    file_writer *write;
    struct piece pieces[PIECES];
};

static bool is_small(const struct profile_file *file)
{
    size_t size = 0;
    for (size_t i = 0; i < file->use_count && size <= SMALL_FILE; i++)
        size += (size_t)(file->uses[i].rows.end - file->uses[i].rows.at);
    return size <= SMALL_FILE;
}

static void write_piece(void *data, size_t index)
{
    struct round *round = data;
    struct piece *piece = &round->pieces[index];
    for (size_t i = 0; i < piece->files.count; i++) {
        prefetch_files_after(piece->files, i);
        summarise(&piece->summary, round->report->profile, piece->files.items[i]);
        round->write(&piece->json, round->report, &piece->summary);
    }
}

/* Writes one round's worth of the small files at the start of `rest`, and takes them off it. */
static void write_round(struct json *json, struct round *round, file_list *rest)
{
    size_t count = 0;
    for (; count < PIECES && rest->count && is_small(rest->items[0]); count++) {
        struct piece *piece = &round->pieces[count];
        json_begin_piece(&piece->json, json);
        piece->files = (file_list){rest->items, 1};
        while (piece->files.count < LESSER(rest->count, (size_t)FILES_IN_A_PIECE) &&
               is_small(rest->items[piece->files.count]))
            piece->files.count++;
        rest->items += piece->files.count;
        rest->count -= piece->files.count;
    }
    in_parallel(count, write_piece, round);
    for (size_t i = 0; i < count; i++)
        json_add_piece(json, &round->pieces[i].json);
}

void json_files(struct json *json, const struct report *report, file_list files, file_writer *write)
{
    struct round *round = allocate(1, sizeof *round);
    struct summary summary = {0};
    round->report = report;
    round->write = write;
    call_paths_learn_all(report->profile->call_paths, report->profile->log);
    while (files.count) {
        if (is_small(files.items[0])) {
            write_round(json, round, &files);
            continue;
        }
        summarise(&summary, report->profile, *files.items++);
        files.count--;
        write(json, report, &summary);
    }
    for (struct piece *piece = round->pieces; piece < round->pieces + PIECES; piece++) {
        json_free_piece(&piece->json);
        summary_free(&piece->summary);
    }
    summary_free(&summary);
    free(round);
}
