/* Importing what the modules' records refer to: the job, with its command and mounts, and the names
 * of the records. */
#include "base/sys.h"
#include "base/text.h"
#include "darshan/importer.h"
#include "records/log.h"

#include <inttypes.h>

enum {
    LONGEST_NAME = 1 << 16,
    FIRST_FORMAT_WITH_NANOSECONDS = 41,
};

/* Splits the job's text into the command, and a line with a type and a path for each mount. */
static void split_command_and_mounts(struct imported_job *job, char *text)
{
    char *command = strsep(&text, "\n");
    for (size_t length = strlen(command); length && command[length - 1] == ' ';)
        command[--length] = '\0';
    job->command = command;
    while (text) {
        char *point = strsep(&text, "\n");
        const char *type = strsep(&point, "\t");
        if (point && point[0] && !same_text(type, "UNKNOWN"))
            APPEND(job->mounts, (struct mount){point, type});
    }
}

static uint64_t take_date(struct importer *importer)
{
    uint64_t seconds = region_take_word(&importer->reader);
    uint64_t more = importer->log.format >= FIRST_FORMAT_WITH_NANOSECONDS
                        ? region_take_word(&importer->reader)
                        : 0;
    return seconds < INT64_MAX / NANOSECONDS && more < NANOSECONDS ? seconds * NANOSECONDS + more
                                                                   : UNKNOWN;
}

bool take_job(struct importer *importer)
{
    struct region_reader *reader = &importer->reader;
    struct imported_job *job = &importer->job;
    job->uid = region_take_word(reader);
    job->started = take_date(importer);
    uint64_t ended = take_date(importer);
    job->ranks = region_take_word(reader);
    job->id = region_take_word(reader);
    char *metadata = keep_block(&importer->texts, DARSHAN_METADATA_SIZE + 1);
    char *text = keep_block(&importer->texts, DARSHAN_JOB_SIZE + 1);
    region_take(reader, metadata, DARSHAN_METADATA_SIZE);
    for (size_t i = 0; i < DARSHAN_JOB_SIZE && region_has_more(reader); i++)
        region_take(reader, &text[i], 1);
    if (reader->failed || !job->ranks || job->started == UNKNOWN || ended == UNKNOWN)
        return false;
    if (job->ranks > LOG_MOST_PROCESSES)
        return FAIL(importer->error, "it claims %" PRIu64 " ranks, and the limit is %d", job->ranks,
                    LOG_MOST_PROCESSES);
    if (!ended)
        return FAIL(importer->error, "it is Darshan's temporary log of one process that did not "
                                     "finish; `darshan-merge` makes a job's log of those");

    /* Times in whole seconds were both rounded down, so Darshan's own tools add one. */
    job->duration = less(ended, job->started) +
                    (importer->log.format < FIRST_FORMAT_WITH_NANOSECONDS ? NANOSECONDS : 0);
    job->metadata = metadata;
    job->key = hash_bytes(hash_pair(job->id, job->started), &importer->log.header,
                          sizeof importer->log.header);
    split_command_and_mounts(job, text);
    return true;
}

/* Format 3.00 puts a name's length in front of it, and later ones a zero behind it. */
static bool take_name(struct importer *importer, char name[static LONGEST_NAME])
{
    struct region_reader *reader = &importer->reader;
    if (!importer->log.format) {
        uint32_t length = region_take_half_word(reader);
        if (length >= LONGEST_NAME)
            return false;
        region_take(reader, name, length);
        name[length] = '\0';
        return true;
    }
    for (size_t i = 0; i < LONGEST_NAME; i++) {
        region_take(reader, &name[i], 1);
        if (!name[i])
            return true;
    }
    return false;
}

bool take_names(struct importer *importer)
{
    char name[LONGEST_NAME];
    while (region_has_more(&importer->reader)) {
        uint64_t id = region_take_word(&importer->reader);
        if (!id || !take_name(importer, name))
            return false;
        size_t next = importer->texts.count;
        if (map_intern(&importer->names, id, "", next) == next)
            format_in(&importer->texts, "%s", name);
    }
    return true;
}

const char *name_of(const struct importer *importer, uint64_t id)
{
    size_t index = map_get(&importer->names, id, "");
    return index == MAP_ABSENT ? NULL : importer->texts.items[index];
}

uint64_t file_at(struct importer *importer, const char *path)
{
    size_t index = map_get(&importer->file_ids, 0, path);
    if (index == MAP_ABSENT) {
        index = importer->files.count;
        APPEND(importer->files, (struct imported_file){format_in(&importer->texts, "%s", path)});
        map_intern(&importer->file_ids, 0, importer->files.items[index].path, index);
    }
    return FIRST_FILE_ID + index;
}

uint64_t file_of(struct importer *importer, uint64_t id)
{
    char unnamed[64];
    const char *name = name_of(importer, id);
    if (name && name[0])
        return file_at(importer, name);
    struct text text = TEXT_IN(unnamed);
    TEXT_ADD(&text, "(record ");
    text_add_number(&text, id);
    TEXT_ADD(&text, ")");
    return file_at(importer, unnamed);
}

bool take_record_head(struct importer *importer, uint64_t *id, int64_t *rank)
{
    *id = region_take_word(&importer->reader);
    *rank = (int64_t)region_take_word(&importer->reader);
    if (*rank == DARSHAN_ALL_RANKS && importer->job.ranks == 1)
        *rank = 0;
    return *id && *rank >= DARSHAN_ALL_RANKS && *rank < (int64_t)importer->job.ranks;
}

struct piece *end_piece(struct importer *importer, int64_t rank, uint64_t file)
{
    size_t count = importer->pieces.count;
    APPEND(importer->pieces,
           (struct piece){rank, file, count ? importer->pieces.items[count - 1].end : 0,
                          importer->rows.count});
    return &importer->pieces.items[count];
}
