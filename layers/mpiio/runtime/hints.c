/* Hints: recording those asked for and those in effect, and applying the user's. */
#include "base/text.h"
#include "layers/mpiio/runtime/state.h"
#include "runtime/core/settings.h"

enum {
    /* Within the limits of every MPI: a longer key or value is a fatal error in some. */
    LONGEST_KEY = 35,
    LONGEST_VALUE = 255,
    KEY_BUFFER = 257,
    MOST_RECORDINGS = 256, /* for one process */
};

bool info_is_null(const struct library *library, word info)
{
    return is_null_handle(library, info, abi_of(library)->info_null, NAME_ompi_mpi_info_null);
}

word hints_apply(const struct library *library, word info)
{
    word applied = 0;
    if (!settings.hints)
        return 0;
    if (!HAS(library, PMPI_Info_create) || !HAS(library, PMPI_Info_dup) ||
        !HAS(library, PMPI_Info_set) || !HAS(library, PMPI_Info_free)) {
        settings.hints = NULL;
        runtime_warn(
            "the hints are not applied: the program was linked without MPI's info functions", 0);
        return 0;
    }
    if ((info_is_null(library, info) ? CALL_HELPER(library, PMPI_Info_create, &applied)
                                     : CALL_HELPER(library, PMPI_Info_dup, info, &applied)))
        return 0;
    for (const char *line = settings.hints; *line; line += *line == '\n') {
        char buffer[LONGEST_KEY + LONGEST_VALUE + 2];
        struct text pair = TEXT_IN(buffer);
        text_add_bytes(&pair, line, strcspn(line, "\n"));
        line += strcspn(line, "\n");
        size_t key_length = strcspn(buffer, "=");
        size_t value_length = pair.length > key_length ? pair.length - key_length - 1 : 0;
        buffer[key_length] = '\0';
        if (!pair.truncated && key_length && key_length <= LONGEST_KEY && value_length &&
            value_length <= LONGEST_VALUE)
            CALL_HELPER(library, PMPI_Info_set, applied, buffer, buffer + key_length + 1);
    }
    return applied;
}

void hints_release(const struct library *library, word applied)
{
    if (applied)
        CALL_HELPER(library, PMPI_Info_free, &applied);
}

static void record_each(const struct library *library, const struct file *file, word info,
                        bool is_in_effect)
{
    int keys = 0;
    CALL_HELPER(library, PMPI_Info_get_nkeys, info, &keys);
    for (int i = 0; i < keys; i++) {
        char key[KEY_BUFFER] = "";
        char value[LONGEST_VALUE + 1] = "";
        int is_set = 0;
        if (CALL_HELPER(library, PMPI_Info_get_nthkey, info, i, key) ||
            CALL_HELPER(library, PMPI_Info_get, info, key, LONGEST_VALUE, value, &is_set) ||
            !is_set)
            continue;
        struct hint_row hint = {file->id, LAYER_MPIIO, .key = spool_text(key)};
        *(is_in_effect ? &hint.in_effect : &hint.asked) = spool_text(value);
        spool_add(TABLE_HINT, &hint);
    }
}

void hints_record(const struct library *library, const struct mpi_file *open, word info)
{
    static unsigned recordings;
    bool asks = !info_is_null(library, info);
    if (!open->is_first_rank || file_is_pool(open->file) ||
        (!asks && (open->file->row->flags & FILE_HINTS_READ)) ||
        !HAS(library, PMPI_Info_get_nkeys) || !HAS(library, PMPI_Info_get_nthkey) ||
        !HAS(library, PMPI_Info_get) || recordings++ >= MOST_RECORDINGS)
        return;
    if (asks)
        record_each(library, open->file, info, false);
    word in_effect = 0;
    if (HAS(library, PMPI_File_get_info) && HAS(library, PMPI_Info_free) &&
        CALL_HELPER(library, PMPI_File_get_info, open->handle.key, &in_effect) == 0) {
        record_each(library, open->file, in_effect, true);
        hints_release(library, in_effect);
        set_flags(&open->file->row->flags, FILE_HINTS_READ);
    }
}
