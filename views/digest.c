#include "views/digest.h"

#include "advise/advice.h"
#include "base/sys.h"
#include "base/text.h"
#include "darshan/import.h"
#include "model/names.h"
#include "model/processes.h"
#include <stdio.h>

enum {
    LONGEST_VALUE = 1024,
    LONGEST_KEY = 48,
    EDITION = 2, /* rises when a key changes its meaning; an older digest is made anew */
};

static const char *const byte_keys[DIRECTIONS] = {".bytes_read", ".bytes_written"};

static void put_text(byte_array *digest, const char *key, const char *text)
{
    if (!text || !text[0])
        return;
    append_bytes(digest, key, strlen(key));
    APPEND(*digest, '=');
    append_bytes(digest, text, strnlen(text, LONGEST_VALUE));
    APPEND(*digest, 0);
}

static void put_value(byte_array *digest, const char *key, uint64_t number)
{
    LOCAL_TEXTS(texts);
    put_text(digest, key, number == UNKNOWN ? NULL : number_text(texts, number));
}

static void put_bytes(byte_array *digest, const char *key, struct digest_bytes moved)
{
    LOCAL_TEXTS(texts);
    put_text(digest, key, moved.name);
    put_text(digest, format_in(texts, "%s.type", key), moved.type);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        put_value(digest, format_in(texts, "%s%s", key, byte_keys[direction]),
                  moved.bytes[direction]);
}

/* The script or module that a Python interpreter runs, or NULL. */
static const char *script_of(text_store *texts, const struct process_row *process)
{
    if (!matches_any("python python2* python3*", ' ', base_name(process->program.text)))
        return NULL;
    for (const char *word = next_item(process->command.text, ' '); word && word[0];
         word = next_item(word, ' ')) {
        if (starts_with(word, "-c") || starts_with(word, "- "))
            return NULL;
        if (starts_with(word, "-X ") || starts_with(word, "-W "))
            word = next_item(word, ' ');
        else if (word[0] != '-')
            return format_in(texts, "%.*s", (int)strcspn(word, " "), word);
        if (!word)
            break;
    }
    return NULL;
}

/* The name of the job's program. Slurm gives all batch scripts one name, so for those it is the
 * first program that used the job's most important file. */
static const char *program_of(text_store *texts, const struct profile *profile)
{
    const struct process_row *process = profile->participants.main;
    if (process && same_text(base_name(process->program.text), "slurm_script") &&
        profile->files.count && file_matters(profile->files.items))
        process = process_of(profile, profile->files.items->uses);
    if (!process)
        return NULL;
    const char *script = script_of(texts, process);
    return base_name(script ? script : process->program.text);
}

static void put_job(byte_array *digest, const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    const struct participants *participants = &analysis->profile.participants;
    const struct submission_row *submission = &participants->submission;
    put_value(digest, "edition", EDITION);
    put_text(digest, "command", job_command(&analysis->profile));
    put_text(digest, "program", program_of(texts, &analysis->profile));
    put_text(digest, "user", submission->user.text);
    put_value(digest, "uid", submission->uid);
    put_text(digest, "scheduler", submission->scheduler.text);
    put_text(digest, "scheduler_job", submission->job.text);
    put_text(digest, "scheduler_step", submission->step.text);
    put_text(digest, "array_job", submission->array_job.text);
    put_text(digest, "array_task", submission->array_task.text);
    put_text(digest, "name", submission->name.text);
    put_value(digest, "restarts", submission->restarts);
    put_value(digest, "ranks", participants->ranks);
    put_value(digest, "hosts", participants->hosts);
    put_value(digest, "complete", participants_is_complete(participants));
    put_value(digest, "exit_status", participants->exit_status);
    put_value(digest, "started", participants->started);
    put_value(digest, "duration", participants->duration);
    put_value(digest, "io_time",
              time_if_known(&analysis->validation, analysis->profile.elapsed.all_steps));
}

/* What a later job needs to know before it replaces the log (reduce/ownership.h). */
static void put_ending(byte_array *digest, const struct log *log)
{
    uint64_t ended = 0;
    EACH(process, log->processes) {
        if (process->row.ending == ENDING_RUNNING)
            return;
        ended = GREATER(ended, process->row.started + process->row.ended);
    }
    if (log->processes.count)
        put_value(digest, "job", log->processes.items[0].row.job);
    put_value(digest, "ended", ended);
}

static void put_layers(byte_array *digest, const struct analysis *analysis)
{
    EACH_LAYER(layer) {
        struct layer_totals totals = totals_at(&analysis->profile, &analysis->validation, layer);
        if (validation_lists(&analysis->validation, layer))
            put_bytes(digest, layer_key(layer),
                      (struct digest_bytes){state_key(analysis->validation.states[layer]),
                                            .bytes = {totals.bytes[0], totals.bytes[1]}});
    }
}

static int by_bytes_downwards(const void *a, const void *b)
{
    return order_of(both_ways(((const struct digest_bytes *)b)->bytes),
                    both_ways(((const struct digest_bytes *)a)->bytes));
}

static void put_mounts(byte_array *digest, const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    ARRAY(struct digest_bytes) mounts = {0};
    struct map slots = {0};
    RESERVE(mounts, 1);
    EACH(file, analysis->profile.files) {
        const char *point = file->row.mount_point.text;
        if (!file_matters(file) || !point[0])
            continue;
        size_t slot = map_intern(&slots, 0, point, mounts.count);
        if (slot == mounts.count)
            APPEND(mounts, (struct digest_bytes){point, file->row.file_system.text});
        bool is_seen = has_layer(file->touched, LAYER_POSIX) ||
                       !has_layer(layers_out_of_sight(file), LAYER_POSIX);
        for (enum direction direction = 0; direction < DIRECTIONS; direction++)
            mounts.items[slot].bytes[direction] =
                known_sum(mounts.items[slot].bytes[direction],
                          is_seen ? file->posix.bytes[direction] : UNKNOWN);
    }
    SORT(mounts, by_bytes_downwards);
    for (size_t i = 0; i < LESSER(mounts.count, MOST_MOUNTS_DIGESTED); i++)
        put_bytes(digest, format_in(texts, "mount%zu", i), mounts.items[i]);
    map_free(&slots);
    free(mounts.items);
}

static void put_finding(byte_array *digest, const struct analysis *analysis)
{
    struct advice_list list;
    advise(&list, analysis);
    if (list.advice.count) {
        put_text(digest, "finding", list.advice.items->id);
        put_text(digest, "finding.severity", severity_key(severity_of(list.advice.items)));
        put_value(digest, "finding.time", list.advice.items->time);
    }
    LOCAL_TEXTS(texts);
    struct map seen = {0};
    const char *ids = "";
    EACH(finding, list.advice) {
        size_t count = seen.count;
        if (map_intern(&seen, 0, finding->id, count) == count)
            ids = format_in(texts, "%s%s%s", ids, count ? " " : "", finding->id);
    }
    put_text(digest, "findings", ids);
    map_free(&seen);
    advice_list_free(&list);
}

static void make_digest(void *data)
{
    struct analysis *analysis = data;
    byte_array *digest = &analysis->log.digest;
    put_job(digest, analysis);
    put_ending(digest, &analysis->log);
    put_layers(digest, analysis);
    put_finding(digest, analysis);
    put_mounts(digest, analysis);
}

void digest_analysis(struct analysis *analysis)
{
    analysis->log.digest.count = 0;
    if (!within_memory(make_digest, analysis))
        analysis->log.digest.count = 0;
}

void digest_and_analyse(struct log *log, struct analysis *analysis)
{
    log->digest.count = 0;
    if (analysis_borrowing(analysis, log)) {
        digest_analysis(analysis);
        append_bytes(&log->digest, analysis->log.digest.items, analysis->log.digest.count);
    }
}

void digest_log(struct log *log)
{
    struct analysis analysis;
    digest_and_analyse(log, &analysis);
    analysis_close(&analysis);
}

bool digest_read(byte_array *digest, const char *path, struct error *error)
{
    struct log log = {0};
    if (log_read_digest(digest, path, error) &&
        or_none(digest_number(*digest, "edition")) >= EDITION)
        return true;
    digest->count = 0;
    if (!log_read_any(&log, path, error))
        return false;
    merge_processes(&log);
    digest_log(&log);
    if (log.digest.count)
        append_bytes(digest, log.digest.items, log.digest.count);
    log_free(&log);
    if (!digest->count)
        return FAIL(error, "cannot read %s: there is not enough memory to sum it up", path);
    return true;
}

static struct digest_bytes take_bytes(byte_array digest, const char *key)
{
    char buffer[LONGEST_KEY];
    struct digest_bytes moved = {digest_text(digest, key), "", {UNKNOWN, UNKNOWN}};
    if (!moved.name[0])
        return moved;
    snprintf(buffer, sizeof buffer, "%s.type", key);
    moved.type = digest_text(digest, buffer);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        snprintf(buffer, sizeof buffer, "%s%s", key, byte_keys[direction]);
        moved.bytes[direction] = digest_number(digest, buffer);
    }
    return moved;
}

struct digest_bytes digest_layer(byte_array digest, enum layer layer)
{
    return take_bytes(digest, layer_key(layer));
}

struct digest_bytes digest_mount(byte_array digest, unsigned index)
{
    char key[LONGEST_KEY];
    snprintf(key, sizeof key, "mount%u", index);
    return take_bytes(digest, key);
}
