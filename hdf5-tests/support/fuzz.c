/* libFuzzer's entry for the readers of untrusted bytes. FUZZ_READER chooses one.
 *
 * A log's checksums would stop every mutation at the door, so the log fuzzer also takes its input
 * as a log's plain body, and wraps that in a sound container. */
#include "darshan/import.h"
#include "planner/prologues.h"
#include "planner/search.h"
#include "records/log_format.h"
#include "reduce/merge.h"
#include "replay/changes.h"
#include "replay/plan.h"
#include "replay/player/script_format.h"
#include "survey/plan.h"
#include "tools/command.h"
#include "tools/convert/anonymity.h"
#include "tools/convert/export.h"
#include "tools/render/report.h"

#include <zlib.h>

const struct command *const commands[] = {NULL};

static void show(struct log log)
{
    enum {
        MOST_RANKS_DRAWN = 1000
    }; /* more only take longer */
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    struct analysis analysis = {log};
    merge_processes(&analysis.log);
    profile_build(&analysis.profile, &analysis.log, NULL);
    validate_job(&analysis.validation, &analysis.profile);
    struct report report = {&analysis, &analysis.profile, .layers = ALL_LAYERS, true, false, 3};
    struct overview overview;
    overview_build(&overview, &report);
    report_text(nowhere, &overview);
    report_json(nowhere, &overview);
    report_csv(nowhere, &report);
    export_trace(nowhere, &analysis.profile);
    if (analysis.profile.participants.ranks <= MOST_RANKS_DRAWN) {
        report_html(nowhere, &overview);
        export_darshan(nowhere, &analysis.profile, &analysis.validation);
    }
    overview_free(&overview);
    struct log copy = anonymous_copy(&analysis.profile);
    log_free(&copy);
    analysis_close(&analysis);
}

/* Plans a replay, as it was recorded or with a change. No name may lead out of its directory. */
static void plan(const struct analysis *analysis, const char *change)
{
    struct recording recording;
    struct plan plan = {0};
    struct error error;
    hint_list hints = {0};
    bool can_plan = recording_load(&recording, analysis, change ? 0 : 3, &error);
    if (can_plan && change && recording.paths.count) {
        struct finding finding = {change, .path = recording.paths.items->file->row.path.text};
        can_plan = !make_change(&recording, &finding, &hints).obstacle;
    }
    if (can_plan && plan_replay(&plan, &recording, true, &error)) {
        EACH(file, plan.files) {
            if (!starts_with(file->name, FILES_DIRECTORY "/") || strstr(file->name, "/../"))
                abort();
        }
    }
    hints_free(&hints);
    plan_free(&plan);
    recording_free(&recording);
}

/* The input takes the place of the first process's recording in the log that FUZZ_LOG names. Its
 * first byte chooses a change. */
static void fuzz_recording(const uint8_t *bytes, size_t size)
{
    static const char *const changes[] = {
        NULL,          "small-requests", "too-many-opens",  "too-many-flushes",
        "chunk-cache", "fill-values",    "type-conversion", "independent-shared-access"};
    static struct analysis sound;
    struct error error;
    if (!sound.log.processes.count && !analysis_open(&sound, getenv("FUZZ_LOG"), &error))
        abort();
    if (!size)
        return;
    char *piece = strndup((const char *)bytes + 1, size - 1);
    struct recorded_bytes_row replacement = {{.text = piece}};
    struct log log = {0};
    EACH(process, sound.log.processes) {
        byte_array out = {0};
        struct reader rows = process->rows;
        bool is_chosen = replacement.bytes.text && process->tables >> TABLE_RECORDED_BYTES & 1;
        enum table table;
        struct reader body;
        for (const uint8_t *row = rows.at; next_row(&rows, &table, &body); row = rows.at) {
            if (!is_chosen || table != TABLE_RECORDED_BYTES) {
                append_bytes(&out, row, (size_t)(rows.at - row));
            } else if (replacement.bytes.text) {
                put_row(&out, table, &replacement);
                replacement.bytes.text = NULL;
            }
        }
        log_add_process(&log, out);
    }
    struct analysis analysis;
    if (analysis_of(&analysis, log)) {
        plan(&analysis, changes[bytes[0] % COUNT_OF(changes)]);
        analysis_close(&analysis);
    }
    free(piece);
}

static void fuzz_log(const uint8_t *bytes, size_t size)
{
    struct log log = {0};
    struct error error;
    uLongf length = compressBound(size);
    uint8_t *whole = allocate(HEADER_SIZE + length, 1);
    compress2(whole + HEADER_SIZE, &length, bytes, size, Z_NO_COMPRESSION);
    memcpy(whole, LOG_MAGIC, sizeof LOG_MAGIC);
    const uint8_t *layout = size ? memmem(bytes, size, "@layer", 6) : NULL;
    whole[HEADER_VERSION] = !layout ? 1 : layout < bytes + 4 ? 2 : LOG_VERSION;
    memcpy(whole + HEADER_PLAIN_SIZE, (uint64_t[]){size, length}, 2 * sizeof(uint64_t));
    memcpy(whole + HEADER_BODY_CHECKSUM, &(uLong){crc32_z(0, whole + HEADER_SIZE, length)}, 4);
    memcpy(whole + HEADER_CHECKSUM, &(uLong){crc32_z(0, whole, HEADER_CHECKSUM)}, 4);
    if (log_decode(&log, bytes, size, &error) ||
        log_decode(&log, whole, HEADER_SIZE + length, &error))
        show(log);
    else
        log_free(&log);
    free(whole);
}

/* Darshan's format has no checksum, and need not be compressed. */
static void fuzz_darshan(const uint8_t *bytes, size_t size)
{
    enum {
        MOST_RANKS_SHOWN = 100000 /* more only take longer */
    };
    struct log log = {0};
    struct error error;
    if (darshan_format.begins(bytes, size) && darshan_format.decode(&log, bytes, size, &error) &&
        log.processes.items->row.ranks <= MOST_RANKS_SHOWN)
        show(log);
    else
        log_free(&log);
}

static void fuzz_spool(const uint8_t *bytes, size_t size)
{
    struct log log = {0};
    struct error error;
    struct spool_reader spool;
    if (spool_open_bytes(&spool, bytes, size, &error) &&
        harvest_spool(&log, &spool, HARVEST_SPOOL_ONLY, (struct live_copy){0}, NULL, &error))
        show(log);
    spool_close(&spool);
}

static void fuzz_elf(const uint8_t *bytes, size_t size)
{
    static struct survey survey;
    struct elf elf;
    if (elf_parse(&elf, (struct span){bytes, size}) != ELF_SOUND)
        return;
    survey_file(&survey, &elf, "/nowhere/program", size % 2, NULL);
    search_layers(&survey, &elf, UPPER_LAYERS);
    plan_prologues(&survey, &elf);
    uint8_t *plan = allocate(LARGEST_PLAN, 1);
    if (!plan_decode(&survey, (struct span){plan, plan_encode(plan, &survey, 1)}, 1))
        abort();
    free(plan);
    elf_dynamic_string(&elf, DT_NEEDED, 1);
    elf_function_size(&elf, elf.header->e_entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *reader = getenv("FUZZ_READER");
    if (!reader || same_text(reader, "log"))
        fuzz_log(bytes, size);
    else if (same_text(reader, "recording"))
        fuzz_recording(bytes, size);
    else if (same_text(reader, "darshan"))
        fuzz_darshan(bytes, size);
    else if (same_text(reader, "spool"))
        fuzz_spool(bytes, size);
    else
        fuzz_elf(bytes, size);
    return 0;
}
