/* Writing a Darshan log (darshan/format.h), in this machine's byte order.
 *
 * Each layer fills in its own modules' records (records.h). This file adds the Lustre
 * and heat map modules, and puts the log together. */
#include "tools/convert/export.h"
#include "base/sys.h"
#include "base/text.h"
#include "model/heat.h"
#include "model/names.h"
#include "model/split.h"
#include "tools/convert/darshan/records.h"

#include <inttypes.h>
#include <zlib.h>

enum {
    MOST_STEPS_NAMED = 24,
};

static void put_summary(struct darshan_records *records, const struct summary *summary,
                        int64_t rank)
{
    EACH_LAYER(layer) {
        if (has_layer(summary->touched, layer) && layer_darshans[layer]->put)
            layer_darshans[layer]->put(&(struct darshan_file){records, summary, rank});
    }
}

static uint64_t pattern_in_library(uint64_t pattern)
{
    if (pattern & ATTRIBUTE_ON_METADATA_SERVER)
        return LIBRARY_ON_METADATA_SERVER;
    return pattern & ATTRIBUTE_OVERSTRIPED ? LIBRARY_OVERSTRIPED : 0;
}

static void put_lustre(struct darshan_records *records, const struct summary *summary, int64_t rank)
{
    const char *path = summary->file->row.path.text;
    byte_array *out = &records->modules[darshan_lustre.number];
    uint64_t stripes = 0;
    EACH(range, summary->stripes) {
        if (range->kind != STRIPES_LUSTRE || range->count > UINT16_MAX)
            return;
        stripes += range->count;
    }
    if (!summary->stripes.count)
        return;
    append_bytes(out,
                 (uint64_t[]){darshan_name(records, hash_text(0, path), path), (uint64_t)rank,
                              summary->stripes.count, stripes},
                 4 * sizeof(uint64_t));
    EACH(range, summary->stripes) {
        char pool[DARSHAN_POOL_NAME_SIZE] = "";
        snprintf(pool, sizeof pool, "%s", range->pool.text);
        append_bytes(out,
                     (uint64_t[]){range->size, range->count, pattern_in_library(range->pattern),
                                  range->flags, range->start, range->end, range->mirror},
                     7 * sizeof(uint64_t));
        append_bytes(out, pool, sizeof pool);
    }
    EACH(range, summary->stripes) {
        const char *at = range->targets.text;
        for (uint64_t i = 0; i < range->count; i++) {
            uint64_t target = UNKNOWN;
            if (at)
                at = parse_number(at, &target);
            append_bytes(out, &target, sizeof target);
        }
    }
}

static int64_t first_rank(const struct profile *profile, const struct profile_file *file)
{
    return rank_of(profile, file->uses) == NO_RANK ? 0 : (int64_t)rank_of(profile, file->uses);
}

/* As in Darshan, a file that every rank used has one record, and any other has one for each rank.
 */
static void put_file(struct darshan_records *records, const struct profile *profile,
                     const struct profile_file *file, struct summary *summary)
{
    struct file_split split = split_by_rank(profile, file);
    bool is_shared = split.files.count > 1 && split.files.count >= profile->participants.ranks;
    summarise(summary, profile, file);
    EACH_LAYER(layer)
        is_shared |= summed_share(&summary->layers[layer]) != NULL;
    put_lustre(records, summary, is_shared ? DARSHAN_ALL_RANKS : first_rank(profile, file));
    if (is_shared || split.files.count == 1) {
        put_summary(records, summary, is_shared ? DARSHAN_ALL_RANKS : first_rank(profile, file));
        split.files.count = 0;
    }
    EACH(part, split.files) {
        summarise(summary, profile, part);
        put_summary(records, summary, first_rank(profile, part));
    }
    file_split_free(&split);
}

static void put_heat(struct darshan_records *records, const struct profile *profile,
                     enum layer layer)
{
    const struct layer_modules *own = darshan_layers[layer];
    if (!own->heat_names[0] || !has_layer(profile->on_timeline, layer))
        return;
    struct heat_map map = heat_map_of(profile, layer, MOST_RANKS, false);
    for (size_t rank = 0; rank < map.rows; rank++) {
        byte_array *out = &records->modules[darshan_heat_maps.number];
        append_bytes(out,
                     (uint64_t[]){darshan_name(records, own->heat_id, own->heat_names[0]), rank},
                     2 * sizeof(uint64_t));
        append_bytes(out, &(double){darshan_seconds(map.bin_width)}, sizeof(double));
        append_bytes(out, (uint64_t[]){HEAT_BINS, 0, 0},
                     3 * sizeof(uint64_t)); /* and two pointers */
        append_bytes(out, map.bytes[rank][WRITING], sizeof map.bytes[rank][WRITING]);
        append_bytes(out, map.bytes[rank][READING], sizeof map.bytes[rank][READING]);
    }
    free(map.bytes);
}

static byte_array job_record(const struct profile *profile, const struct validation *validation)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &profile->participants;
    const enum layer_state *states = validation->states;
    uint64_t ended = participants->started + participants->duration;
    /* Without a scheduler, Darshan too gives a process id. */
    uint64_t job_id = participants->main ? participants->main->pid : 0;
    parse_number(participants->submission.job.text, &job_id);
    byte_array job = {0};
    char metadata[DARSHAN_METADATA_SIZE] = "";
    struct text lines = TEXT_IN(metadata);
    TEXT_ADD(&lines, "lib_ver=ioledger-" IOLEDGER_VERSION "\n");
    EACH_LAYER(layer) {
        if (validation_lists(validation, layer))
            TEXT_ADD(&lines, layer_key(layer), "=", state_key(states[layer]), "\n");
    }
    /* Darshan knows only one set of ranks, so it gets the job ranks. The metadata says which of
     * them belong to which step. */
    for (size_t i = 0;
         has_several_steps(participants) && i < LESSER(participants->steps.count, MOST_STEPS_NAMED);
         i++) {
        const struct step *step = &participants->steps.items[i];
        TEXT_ADD(&lines, format_in(texts, "step%zu=%" PRIu64 "-%" PRIu64 "\n", i, step->first,
                                   step->first + step->ranks - 1));
    }
    append_bytes(&job,
                 (uint64_t[]){participants->submission.uid, participants->started / NANOSECONDS,
                              participants->started % NANOSECONDS, ended / NANOSECONDS,
                              ended % NANOSECONDS, GREATER(participants->ranks, 1), job_id},
                 7 * sizeof(uint64_t));
    append_bytes(&job, metadata, sizeof metadata);
    const char *command = format_in(texts, "%.1000s", plain(texts, job_command(profile)));
    append_bytes(&job, command, strlen(command));
    struct map mounts = {0};
    EACH(file, profile->files) {
        const char *line = format_in(texts, "\n%s\t%s", plain(texts, file->row.file_system.text),
                                     plain(texts, file->row.mount_point.text));
        size_t known = mounts.count;
        if (file->row.mount_point.text[0] && job.count + strlen(line) < DARSHAN_JOB_SIZE &&
            map_intern(&mounts, 0, file->row.mount_point.text, known) == known)
            append_bytes(&job, line, strlen(line));
    }
    /* Readers find the end of the command by the first mount's line. */
    if (!mounts.count)
        append_bytes(&job, "\nUNKNOWN\t/", strlen("\nUNKNOWN\t/"));
    map_free(&mounts);
    APPEND(job, 0);
    return job;
}

/* Compresses the bytes onto the end of the body, frees them, and returns where they are in the
 * log. */
static struct darshan_region add_region(byte_array *body, byte_array bytes)
{
    uLongf length = bytes.count ? compressBound(bytes.count) : 0;
    RESERVE(*body, length);
    if (bytes.count)
        compress(body->items + body->count, &length, bytes.items, bytes.count);
    free(bytes.items);
    body->count += length;
    return (struct darshan_region){sizeof(struct darshan_header) + body->count - length, length};
}

static void add_module(struct darshan_header *header, byte_array *body,
                       struct darshan_records *records, const struct darshan_module *module)
{
    if (records->modules[module->number].count) {
        header->modules[module->number] = add_region(body, records->modules[module->number]);
        header->versions[module->number] = module->version;
    }
}

void export_darshan(FILE *stream, const struct profile *profile,
                    const struct validation *validation)
{
    struct darshan_records records = {0};
    struct summary summary = {0};
    EACH(file, profile->files) {
        if (file_matters(file) || file_pools_data(file))
            put_file(&records, profile, file, &summary);
    }
    summary_free(&summary);
    EACH_LAYER(layer)
        put_heat(&records, profile, layer);
    map_free(&records.named);

    struct darshan_header header = {DARSHAN_FORMAT, DARSHAN_MAGIC};
    byte_array body = {0};
    add_region(&body, job_record(profile, validation));
    header.names = add_region(&body, records.names);
    EACH_LAYER(layer) {
        const struct layer_modules *own = darshan_layers[layer];
        for (size_t i = 0; i < COUNT_OF(own->counters) && own->counters[i]; i++) {
            unsigned number = own->counters[i]->number;
            add_module(&header, &body, &records, own->counters[i]);
            if (validation->states[layer] == STATE_PARTIAL && header.modules[number].length)
                header.incomplete |= UINT64_C(1) << number;
        }
    }
    add_module(&header, &body, &records, &darshan_lustre);
    add_module(&header, &body, &records, &darshan_heat_maps);
    fwrite(&header, sizeof header, 1, stream);
    fwrite(body.items, 1, body.count, stream);
    free(body.items);
}
