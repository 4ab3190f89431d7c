#include "model/roles.h"

#include "base/parallel.h"
#include "base/text.h"
#include "records/system_paths.h"

/* Notes the installation prefix of a file in a lib or lib64 directory. */
static void note_prefix(struct role_evidence *evidence, const char *path)
{
    const char *end = strstr(path, "/lib/");
    if (!end)
        end = strstr(path, "/lib64/");
    if (!end || end == path)
        return;
    size_t count = evidence->known_prefixes.count;
    uint64_t key = hash_bytes(0, path, (size_t)(end - path));
    bool is_new = map_intern(&evidence->known_prefixes, key, "", count) == count;
    if (is_new)
        format_in(&evidence->prefixes, "%.*s/", (int)(end - path), path);
}

/* Every Python imports its codecs as it starts, whatever it is called or embedded in. */
static bool is_pythons_codecs(const char *path)
{
    return strstr(path, "/encodings/") &&
           matches_any("*/python*/encodings/__pycache__/__init__.* */python*/encodings/__init__.py",
                       ' ', path);
}

static uint64_t hash_of_stem(const char *path)
{
    return hash_bytes(0, path, strlen(path) - strlen("-wal"));
}

struct search {
    struct role_evidence *evidence;
    const struct identification *found;
};

/* Notes the files that say something of others: Python's codecs, and SQLite's logs. */
static void find_evidence_in_run(void *data, size_t first, size_t end)
{
    const struct search *search = data;
    struct role_evidence *evidence = search->evidence;
    for (size_t index = first; index < end; index++) {
        struct identified_file file = identified_file_at(search->found, index);
        if (ends_with(file.path, "-wal")) {
            parallel_lock();
            map_intern(&evidence->sqlite_logs, hash_of_stem(file.path), "", 0);
            parallel_unlock();
        }
        if (is_pythons_codecs(file.path)) {
            parallel_lock();
            note_prefix(evidence, file.path);
            for (size_t i = file.first; i < file.first + file.count; i++)
                evidence->is_python[search->found->observations.items[i].process] = true;
            parallel_unlock();
        }
    }
}

/* Notes the forked copies of a Python, and the prefixes where the layers' libraries are installed.
 */
static void find_evidence_in_processes(struct role_evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        struct log_process process = profile->log->processes.items[i];
        size_t parent = profile->participants.parents[i];
        if ((process.row.flags & PROCESS_FORKED) && parent != NO_IMAGE)
            evidence->is_python[i] |= evidence->is_python[parent];
        struct attachment_row library;
        for (struct reader rows = rows_of_table(&process, TABLE_ATTACHMENT);
             next_process_row(&rows, TABLE_ATTACHMENT, &library);) {
            if (!library.is_static)
                note_prefix(evidence,
                            library.resolved.text[0] ? library.resolved.text : library.module.text);
        }
    }
}

static bool is_in_a_prefix(const struct role_evidence *evidence, const char *path)
{
    EACH(prefix, evidence->prefixes) {
        if (starts_with(path, *prefix) &&
            matches_any("bin/* etc/* lib/* lib64/* share/* ssl/*", ' ', path + strlen(*prefix)))
            return true;
    }
    return false;
}

static bool is_python_module(const struct role_evidence *evidence, const struct profile_file *file)
{
    for (size_t i = 0; i < file->use_count; i++) {
        /* Darshan begins too late to see the interpreter start. */
        if (!evidence->is_python[file->uses[i].process] && !file->is_imported)
            return false;
    }
    return is_pythons(file->row.path.text);
}

/* Whether the file is part of Julia, or of the packages in a depot. Julia reads its compiled
 * packages whole as it loads them, and writes them as Python does its __pycache__. An artifact may
 * be a dataset, so that is left as data. */
static bool is_julias(const char *path, bool is_written)
{
    if (strstr(path, "/compiled/v1.") &&
        matches_any("*.ji *.so *.ji.pidfile jl_*", ' ', base_name(path)))
        return true;
    return !is_written && strstr(path, "julia/") &&
           matches_any("*/share/julia/* */lib/julia/* */etc/julia/* */.julia/packages/*.jl "
                       "*/.julia/*.toml */.julia/registries/*",
                       ' ', path);
}

/* SQLite maps NAME-shm beside NAME-wal. It holds an index of that log, and none of the data. */
static bool is_index_of_sqlite(const struct role_evidence *evidence,
                               const struct profile_file *file)
{
    const char *path = file->row.path.text;
    return (file->row.flags & FILE_MAPPED) && ends_with(path, "-shm") &&
           map_get(&evidence->sqlite_logs, hash_of_stem(path), "") != MAP_ABSENT;
}

static bool is_system_file(const struct role_evidence *evidence, const struct profile_file *file)
{
    const char *path = file->row.path.text;
    const struct file_totals *posix = &file->posix;
    bool is_written = posix->bytes[WRITING] || (file->row.flags & FILE_MAPPED_SHARED);
    if (is_system_path(path, file->row.kind, is_written) || is_index_of_sqlite(evidence, file) ||
        is_julias(path, is_written))
        return true;
    /* ThreadSanitizer makes this for its own use. */
    if (starts_with(base_name(path), "tsan.rodata."))
        return true;
    if (is_written)
        return strstr(path, "/__pycache__/") && is_python_module(evidence, file);
    /* Tools that print a backtrace map the libraries that they name. */
    bool is_mapped_library =
        !posix->bytes[READING] && matches_any("*.so *.so.*", ' ', base_name(path));
    return is_mapped_library || is_python_module(evidence, file) || is_in_a_prefix(evidence, path);
}

/* Whether the file is only memory that processes share, which has a file just to give it a name for
 * a while. */
static bool is_shared_memory(const struct profile_file *whole)
{
    enum {
        MOST_WRITTEN_TO_SIZE_IT = 64 << 10
    };
    const struct brief_file_row *file = &whole->row;
    if (!(file->flags & FILE_MAPPED))
        return false;
    bool is_in_memory = matches_any("tmpfs hugetlbfs", ' ', file->file_system.text) ||
                        starts_with(file->path.text, "/dev/shm/");
    bool is_removed = file->flags & FILE_REMOVED;
    /* A well-known name is enough for a segment that is on a disk, or that a kill has left
     * behind. */
    bool has_known_name =
        matches_any("*/mpich_* */sm_segment.* */vader_segment.* */osc_* */ucx_* */psm* "
                    "*/Intel_MPI_* */pym-* */ffi* "
                    "*/shared_mem_* */open_mpi.* */hsperfdata_*/* */ompi.*/* */prte.*/* "
                    "*/prterun.*/* */nccl-* */cuda.shm.*",
                    ' ', file->path.text);
    /* PMIx maps its store in a thread of its own, and a launcher outside the job removes it.
     * Darshan fills a file on disk with zeros, and keeps its counters there. */
    if (matches_any("/memfd:* */pmix-gds-shmem*@* *_id*_mmap-log-*.darshan", ' ', file->path.text))
        return true;
    if (whole->posix.bytes[WRITING] > MOST_WRITTEN_TO_SIZE_IT)
        return is_in_memory && has_known_name;
    if (has_known_name)
        return is_in_memory || is_removed;
    /* A program may keep an array in such a file, and remove it when it is done. */
    return is_in_memory && is_removed && !(file->flags & FILE_PLAINLY_OPENED);
}

/* Whether a layer opened the file for itself, beside the file that it was asked for. Logs of the
 * first release lack FILE_OF_LIBRARY for such a file. They do count its bytes as moved for that
 * layer, which has no row of its own there. */
static bool is_auxiliary_file(const struct profile_file *file)
{
    bool is_scratch = (file->row.flags & FILE_REMOVED) || file->row.kind == FILE_ABSENT;
    return (file->callers & layers_with(ONE_FILE_A_CALL)) ||
           (is_scratch && !file->posix.bytes[WRITING] && !file->posix.bytes[READING] &&
            matches_any("*.shfp.* *.locktest.* *.sm", ' ', file->row.path.text));
}

/* Whether the file is part of Open MPI's session directory, which the ranks empty and remove as
 * they end. */
static bool is_in_session_directory(const struct profile_file *file)
{
    bool is_scratch = file->row.kind != FILE_REGULAR || (file->row.flags & FILE_REMOVED);
    /* A job may remove a million files, and most paths fail these quick tests. */
    const char *path = file->row.path.text;
    return is_scratch && (strstr(path, "mpi") || strstr(path, "/prte")) &&
           matches_any("*/ompi.*.* */ompi.*/* */prte.* */prterun.* */openmpi-sessions-*", ' ',
                       path);
}

/* Whether only the launcher and its helpers used the file. What a launcher starts without a rank is
 * taken for ssh or the like, but an output that such a program writes is data. */
static bool belongs_to_launcher(const struct profile *profile, const struct profile_file *file)
{
    /* The ranks of MPICH 4.2 read the host's topology from this. */
    if (starts_with(file->row.path.text, "/tmp/hydra_hwloc_xmlfile_"))
        return true;
    bool is_output = file->row.kind == FILE_REGULAR && file->posix.bytes[WRITING] &&
                     !is_system_path(file->row.path.text, FILE_REGULAR, false);
    for (size_t i = 0; i < file->use_count; i++) {
        const struct file_use *use = &file->uses[i];
        if (!profile->participants.is_hidden[use->process] ||
            (is_output && !(process_of(profile, use)->flags & PROCESS_LAUNCHER)))
            return false;
    }
    return true;
}

/* Darshan does not say where a standard stream leads. One that carried much, or took long to write,
 * has been sent to a file or a pipe. */
static bool is_busy_standard_stream(const struct profile *profile, const struct profile_file *file)
{
    enum {
        MOST_FOR_MESSAGES = 1 << 20
    };
    const struct participants *job = &profile->participants;
    const uint64_t *bytes = file->posix.bytes;
    return file->is_imported && file->row.kind == FILE_OTHER &&
           (or_none(bytes[READING]) + or_none(bytes[WRITING]) > MOST_FOR_MESSAGES ||
            (bytes[WRITING] && file_time(file) / GREATER(job->ranks, 1) > job->duration / 20));
}

enum file_role decide_role(const struct role_evidence *evidence, const struct profile_file *file)
{
    if (file->row.kind == FILE_POOL)
        return ROLE_POOL;
    /* An anonymous log has no paths to go by, and stores the role plus one. */
    if (file->row.role && file->row.role <= ROLE_POOL)
        return (enum file_role)(file->row.role - 1);
    if ((file->touched & UPPER_LAYERS) || is_busy_standard_stream(evidence->profile, file))
        return ROLE_DATA;
    if (belongs_to_launcher(evidence->profile, file))
        return ROLE_LAUNCHER;
    if ((file->row.flags & FILE_OF_LIBRARY) || is_shared_memory(file) || is_auxiliary_file(file) ||
        is_in_session_directory(file))
        return ROLE_MPI;
    return is_system_file(evidence, file) ? ROLE_SYSTEM : ROLE_DATA;
}

struct role_evidence role_evidence_of(const struct profile *profile,
                                      const struct identification *found)
{
    struct role_evidence evidence = {profile,
                                     allocate(profile->log->processes.count, sizeof(bool))};
    in_parallel_runs(found->count, find_evidence_in_run, &(struct search){&evidence, found});
    find_evidence_in_processes(&evidence);
    return evidence;
}

void role_evidence_free(struct role_evidence *evidence)
{
    free(evidence->is_python);
    text_store_free(&evidence->prefixes);
    map_free(&evidence->known_prefixes);
    map_free(&evidence->sqlite_logs);
}

/* Whether any layer moved bytes in the file. A file in memory or behind a URL is FILE_ABSENT too,
 * and this tells it from a name that was looked for in vain. */
static bool has_moved_data(const struct profile_file *file)
{
    bool has_moved = false;
    EACH_LAYER(layer)
        has_moved |= file_totals_at(file, layer)->bytes[READING] ||
                     file_totals_at(file, layer)->bytes[WRITING];
    return has_moved;
}

const char *role_key(const struct profile_file *file)
{
    static const char *const keys[] = {"data", "system", "mpi", "launcher", "pool"};
    if (file->role == ROLE_DATA && file->row.kind == FILE_DIRECTORY &&
        !(file->touched & UPPER_LAYERS))
        return "directory";
    if (file->role == ROLE_DATA && file->row.kind == FILE_ABSENT &&
        !(file->row.flags & FILE_WRITABLE) && !has_moved_data(file))
        return "absent";
    return keys[file->role];
}
