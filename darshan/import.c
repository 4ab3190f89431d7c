#include "darshan/import.h"

#include "base/sys.h"
#include "base/text.h"
#include "darshan/importer.h"

#include <inttypes.h>

/* The modules that have no counterpart in ioledger. Some count a program's I/O, as a layer does. */
static const struct {
    const char *name;
    bool is_a_layer;
} other_modules[DARSHAN_MODULES] = {
    [0] = {"NULL"},   [7] = {"BG/Q"},       [12] = {"MDHIM", true}, [13] = {"APXC"},
    [14] = {"APMPI"}, [16] = {"DFS", true}, [17] = {"DAOS", true},
};

struct import {
    struct importer importer;
    struct log *log;
    uint64_t modules_read;            /* a bit for each */
    ARRAY(struct module_row) modules; /* for the log */
    byte_array process;               /* the rows of the process that is being put together */
    bool is_sound;
};

static void note_module(struct import *import, const char *name, enum layer layer,
                        enum module_state state)
{
    APPEND(import->modules, (struct module_row){{.text = name}, state, 1U << layer & ALL_LAYERS});
}

/* Sets the reader to a module's region, and gives its version. Returns 0 if the log lacks the
 * module, or has a later version of it. */
static uint32_t begin_module(struct import *import, const char *name, unsigned number,
                             uint32_t latest, enum layer layer)
{
    struct importer *importer = &import->importer;
    const struct darshan_header *header = &importer->log.header;
    uint32_t version = header->versions[number];
    import->modules_read |= UINT64_C(1) << number;
    if (header->modules[number].length && (!version || version > latest)) {
        note_module(import, format_in(&importer->texts, "%s version %" PRIu32, name, version),
                    layer, MODULE_SKIPPED);
        importer->log.header.modules[number].length = 0;
    } else if (is_incomplete(importer, number)) {
        note_module(import, name, layer, MODULE_INCOMPLETE);
    }
    describe_error(importer->error, "it is corrupt in its %s module", name);
    region_begin(&importer->reader, &importer->log, header->modules[number]);
    return header->modules[number].length ? version : 0;
}

static bool take_layer(struct import *import, enum layer layer)
{
    struct importer *importer = &import->importer;
    const struct layer_modules *own = darshan_layers[layer];
    /* The module for datasets comes first, so that the other knows whether it could be read. */
    for (size_t i = COUNT_OF(own->counters); i-- > 0;) {
        const struct darshan_module *module = own->counters[i];
        if (!module)
            continue;
        uint32_t version =
            begin_module(import, module->name, module->number, module->version, layer);
        if (version &&
            (!take_counters(importer, layer, module, version) || importer->reader.failed))
            return false;
        if (!version && module->is_of_datasets && has_module(importer, own->counters[0]))
            note_module(import, module->name, layer, MODULE_ABSENT);
    }
    if (!own->trace)
        return true;
    uint32_t version = begin_module(import, own->trace->name, own->trace->number,
                                    own->trace->first_with_threads, LAYERS);
    return !version || (take_trace(importer, layer, version) && !importer->reader.failed);
}

static void note_other_modules(struct import *import)
{
    struct importer *importer = &import->importer;
    for (unsigned i = 0; i < DARSHAN_MODULES; i++) {
        if (!importer->log.header.modules[i].length || (import->modules_read >> i & 1))
            continue;
        const char *name = other_modules[i].name;
        /* Such a module has I/O that went past POSIX. */
        if (!name || other_modules[i].is_a_layer)
            note_module(import, name ? name : format_in(&importer->texts, "number %u", i),
                        LAYER_POSIX, MODULE_SKIPPED_LAYER);
        else
            note_module(import, name, LAYERS, MODULE_SKIPPED);
    }
}

/* The value of a key in the job's metadata, as far as it is a plain word. */
static const char *metadata_value(struct importer *importer, const char *key)
{
    for (const char *line = importer->job.metadata; line; line = next_item(line, '\n')) {
        if (!starts_with(line, key) || line[strlen(key)] != '=')
            continue;
        const char *value = line + strlen(key) + 1;
        size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789.-");
        return format_in(&importer->texts, "%.*s", (int)length, value);
    }
    return "";
}

/* An export of ioledger's marks a partial layer's modules as incomplete, though they had room for
 * every record. Its metadata has the layers' true states. */
static void take_states_of_export(struct import *import)
{
    struct importer *importer = &import->importer;
    if (!starts_with(metadata_value(importer, "lib_ver"), "ioledger"))
        return;
    importer->log.header.incomplete = 0;
    EACH_LAYER(layer) {
        if (matches_any("partial missed", ' ', metadata_value(importer, layer_key(layer))))
            note_module(import, layer_title(layer), layer, MODULE_EXPORTED_IN_PART);
    }
}

static bool take_regions(struct import *import)
{
    struct importer *importer = &import->importer;
    struct region_reader *reader = &importer->reader;
    describe_error(importer->error, "it is corrupt in its record of the job");
    region_begin(reader, &importer->log, importer->log.job);
    if (!take_job(importer))
        return false;
    take_states_of_export(import);
    describe_error(importer->error, "it is corrupt in its names");
    region_begin(reader, &importer->log, importer->log.header.names);
    if (!take_names(importer) || reader->failed)
        return false;

    const struct darshan_module *module = &darshan_heat_maps;
    uint32_t version = begin_module(import, module->name, module->number, module->version, LAYERS);
    if (version && (!take_heat_maps(importer) || reader->failed))
        return false;
    module = &darshan_lustre;
    version = begin_module(import, module->name, module->number, module->version, LAYERS);
    if (version && (!take_stripes(importer, version) || reader->failed))
        return false;
    EACH_LAYER(layer) {
        if (!take_layer(import, layer))
            return false;
    }
    note_other_modules(import);
    return true;
}

static struct mount mount_of(const struct imported_job *job, const char *path)
{
    struct mount best = {"", ""};
    EACH(mount, job->mounts) {
        size_t length = strlen(mount->point);
        if (length > strlen(best.point) && starts_with(path, mount->point) &&
            (path[length] == '/' || !path[length] || mount->point[length - 1] == '/'))
            best = *mount;
    }
    return best;
}

/* A module that ran out of room may lack any rank's record of a file. A sum over all ranks shows
 * that each had one. */
static layer_set incomplete_layers(const struct importer *importer,
                                   const struct imported_file *file)
{
    layer_set layers = 0;
    EACH_LAYER(layer) {
        for (size_t i = 0; i < COUNT_OF(darshan_layers[layer]->counters); i++) {
            const struct darshan_module *module = darshan_layers[layer]->counters[i];
            if (module && is_incomplete(importer, module->number) &&
                !(file->whole_modules >> module->number & 1))
                layers |= 1U << layer;
        }
    }
    return layers;
}

/* `pieces` are those of one rank and file, up to `end` at most. */
static void put_file(struct import *import, const struct piece *pieces, const struct piece *end)
{
    const struct importer *importer = &import->importer;
    const struct imported_file *file = imported_file(importer, pieces->file);
    struct mount mount = mount_of(&importer->job, file->path);
    /* Darshan does not resolve links, so a path may lead to another file system than it names. */
    if (file->is_on_lustre && !same_text(mount.type, "lustre"))
        mount = (struct mount){"", "lustre"};
    bool is_standard_stream = matches_any("<STDIN> <STDOUT> <STDERR>", ' ', file->path);
    struct file_row row = {pieces->file,
                           {.text = file->path},
                           .kind = is_standard_stream ? FILE_OTHER : FILE_REGULAR,
                           .block_size = file->block_size,
                           .mount_point.text = mount.point,
                           .file_system.text = mount.type,
                           .signatures_found = file->layers_used,
                           .incomplete = incomplete_layers(importer, file)};
    for (const struct piece *piece = pieces; piece < end && piece->file == pieces->file; piece++)
        row.flags |= piece->file_flags;
    put_row(&import->process, TABLE_FILE, &row);
}

static void put_job_rows(struct import *import)
{
    struct importer *importer = &import->importer;
    struct submission_row submission;
    row_clear_to_unknown(TABLE_SUBMISSION, &submission);
    submission.uid = importer->job.uid;
    if (importer->job.id && importer->job.id <= INT64_MAX)
        submission.job.text = format_in(&importer->texts, "%" PRIu64, importer->job.id);
    put_row(&import->process, TABLE_SUBMISSION, &submission);
    EACH(module, import->modules)
        put_row(&import->process, TABLE_MODULE, module);
}

static struct process_row job_as_process(struct importer *importer)
{
    const struct imported_job *job = &importer->job;
    const char *version = metadata_value(importer, "lib_ver");
    struct process_row row;
    row_clear(TABLE_PROCESS, &row);
    row.job = job->key;
    row.step = job->key & ~(uint64_t)STEP_MAY_RECUR;
    row.command.text = job->command;
    row.program.text =
        format_in(&importer->texts, "%.*s", (int)strcspn(job->command, " "), job->command);
    row.started = job->started;
    row.ended = job->duration;
    row.ending = ENDING_UNSEEN;
    row.counted_bytes[READING] = row.counted_bytes[WRITING] = UNKNOWN;
    row.source.text = version[0] >= '0' && version[0] <= '9'
                          ? format_in(&importer->texts, "Darshan %s", version)
                          : "Darshan";
    return row;
}

/* Adds the process whose pieces these are. */
static void put_process(struct import *import, struct process_row row, const struct piece *pieces,
                        const struct piece *end)
{
    const struct importer *importer = &import->importer;
    row.id = hash_pair(row.job, (uint64_t)pieces->rank);
    if (pieces->rank == DARSHAN_ALL_RANKS) {
        row.summed_ranks = importer->job.ranks;
    } else {
        row.rank = (uint64_t)pieces->rank;
        row.ranks = importer->job.ranks;
    }
    for (const struct piece *piece = pieces; piece < end; piece++) {
        if (piece->host) {
            row.host.text = piece->host;
            row.flags |= PROCESS_TRACED;
        }
    }
    put_row(&import->process, TABLE_PROCESS, &row);
    if (pieces->rank == 0)
        put_job_rows(import);
    for (const struct piece *piece = pieces; piece < end; piece++) {
        if (piece->file != NO_FILE && (piece == pieces || piece->file != piece[-1].file))
            put_file(import, piece, end);
        if (piece->end > piece->start)
            append_bytes(&import->process, importer->rows.items + piece->start,
                         piece->end - piece->start);
    }
    log_add_process(import->log, import->process);
    import->process = (byte_array){0};
}

static int by_rank_and_file(const void *a, const void *b)
{
    const struct piece *left = a;
    const struct piece *right = b;
    int order = order_of((uint64_t)left->rank, (uint64_t)right->rank);
    if (!order)
        order = order_of(left->file, right->file);
    return order ? order : order_of(left->start, right->start);
}

static void import_log(void *data)
{
    struct import *import = data;
    struct importer *importer = &import->importer;
    if (!take_regions(import))
        return;
    /* Rank 0 stands for the job, and so is there even without records. */
    end_piece(importer, 0, NO_FILE);
    SORT(importer->pieces, by_rank_and_file);
    struct process_row job = job_as_process(importer);
    const struct piece *last = importer->pieces.items + importer->pieces.count;
    for (const struct piece *first = importer->pieces.items, *end = first; first < last;
         first = end) {
        while (end < last && end->rank == first->rank)
            end++;
        put_process(import, job, first, end);
    }
    import->is_sound = true;
}

static bool decode(struct log *log, const uint8_t *bytes, size_t size, struct error *error)
{
    struct import import = {{.error = error}, log};
    struct importer *importer = &import.importer;
    struct log_mark before = log_mark(log);
    if (!darshan_open(&importer->log, bytes, size, error))
        return false;
    if (!within_memory(import_log, &import))
        describe_error(error, LOG_NO_MEMORY);
    if (!import.is_sound)
        log_return_to(log, before);
    region_reader_free(&importer->reader);
    free(importer->job.mounts.items);
    map_free(&importer->names);
    text_store_free(&importer->texts);
    free(importer->files.items);
    map_free(&importer->file_ids);
    free(importer->pieces.items);
    free(importer->rows.items);
    free(importer->scratch.items);
    free(import.modules.items);
    free(import.process.items);
    return import.is_sound;
}

const struct other_format darshan_format = {begins_as_darshan_log, decode};
