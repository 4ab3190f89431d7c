#include "validate/losses.h"

#include "base/text.h"

#include <signal.h>
#include <string.h>

enum {
    DIED_BY_SIGNAL = 128
};

static struct finding loss_of(const char *id, const struct profile_file *file, uint64_t files)
{
    struct finding loss = {id, .urgency = URGENCY_FAILURE, .files = files, .step = UNKNOWN,
                           .bytes = UNKNOWN};
    if (file) {
        loss.path = file->row.path.text;
        loss.host = file->host;
    }
    return loss;
}

static uint64_t unwritten_bytes(const struct profile *profile, const struct profile_file *file)
{
    uint64_t bytes = 0;
    for (size_t i = 0; (file->row.flags & FILE_SHORT_WRITE) && i < file->use_count; i++) {
        struct reader rows = file->uses[i].rows;
        enum table table;
        struct reader body;
        struct posix_row row;
        while (process_of(profile, &file->uses[i])->ending != ENDING_RUNNING &&
               next_row(&rows, &table, &body)) {
            if (table == TABLE_POSIX && decode_row(body, table, &row))
                bytes += or_none(row.unwritten_bytes);
        }
    }
    return bytes;
}

static void find_short_writes(finding_list *losses, text_store *texts,
                              const struct profile *profile)
{
    const struct profile_file *first = NULL;
    uint64_t files = 0;
    EACH(file, profile->files) {
        if (file->role != ROLE_DATA || (file->row.flags & FILE_REMOVED) ||
            !unwritten_bytes(profile, file))
            continue;
        if (!first)
            first = file;
        files++;
    }
    if (!first)
        return;
    struct finding loss = loss_of("short-write", first, files);
    add_figures(texts, &loss, FIGURES(AS_BYTES("unwritten", unwritten_bytes(profile, first))));
    APPEND(*losses, loss);
}

/* The process that left the file so, unless another began afterwards and wrote it again. */
static const struct process_row *last_writer(const struct profile *profile,
                                             const struct profile_file *file)
{
    const struct process_row *writer = NULL;
    for (size_t i = 0; i < file->use_count; i++) {
        const struct file_use *use = &file->uses[i];
        const struct process_row *process = process_of(profile, use);
        if (use->flags & FILE_UNFLUSHED)
            writer = process;
        else if (writer && (use->flags & FILE_WRITABLE) &&
                 process->started > writer->started + writer->ended)
            writer = NULL;
    }
    return writer;
}

/* A file that HDF5 kept in memory, with no backing store, is as it was on disk. */
static bool is_changed_on_disk(const struct profile_file *file)
{
    return (file->row.flags & FILE_MADE_ANEW) || file->posix.bytes[WRITING];
}

/* The close that shows a file to be whole is that of a lower layer, which has to be in sight. */
static bool is_left_unflushed(const struct profile *profile, const struct profile_file *file)
{
    return (file->row.flags & (FILE_UNFLUSHED | FILE_REMOVED | FILE_STREAM)) == FILE_UNFLUSHED &&
           file->row.kind == FILE_REGULAR && is_changed_on_disk(file) && last_writer(profile, file);
}

static void find_unclosed_files(finding_list *losses, text_store *texts,
                                const struct profile *profile)
{
    const struct profile_file *first = NULL;
    uint64_t files = 0;
    EACH(file, profile->files) {
        if (!is_left_unflushed(profile, file))
            continue;
        if (!first)
            first = file;
        files++;
    }
    if (!first)
        return;
    const struct process_row *writer = last_writer(profile, first);
    struct finding loss = loss_of("unclosed-file", first, files);
    add_figures(texts, &loss,
                FIGURES(AS_TEXT("program", writer->program.text), AS_NUMBER("pid", writer->pid),
                        AS_FLAG("was_killed", writer->ending == ENDING_CUT_SHORT)));
    APPEND(*losses, loss);
}

static void find_failed_command(finding_list *losses, text_store *texts, uint64_t status)
{
    if (!or_none(status))
        return;
    struct finding loss = loss_of("failed-command", NULL, 0);
    add_figures(texts, &loss, FIGURES(AS_NUMBER("status", status)));
    if (status > DIED_BY_SIGNAL && status < DIED_BY_SIGNAL + SIGSYS) {
        int signal = (int)status - DIED_BY_SIGNAL;
        add_figures(texts, &loss,
                    FIGURES(AS_NUMBER("signal", (uint64_t)signal),
                            AS_TEXT("signal_name", strsignal(signal))));
    }
    APPEND(*losses, loss);
}

finding_list losses_in(text_store *texts, const struct profile *profile)
{
    finding_list losses = {0};
    find_short_writes(&losses, texts, profile);
    find_unclosed_files(&losses, texts, profile);
    find_failed_command(&losses, texts, profile->participants.exit_status);
    return losses;
}
