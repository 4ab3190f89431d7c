/* The witnesses that point at a file: how it was used, its size, and its layers against each other.
 */
#include "tools/analysis/verdict.h"
#include "tools/format/words.h"

#define USE_PLAIN_CALLS \
    "To have these bytes counted, make the program use read and write, or their kin."

static const struct {
    uint64_t flag;
    const char *id;
    const char *evidence;
    const char *fix;
} bypasses[] = {
    {FILE_RAW_CALLS, "raw-system-calls",
     "It was read or written through syscall(), past libc's own functions.", USE_PLAIN_CALLS},
    {FILE_MAPPED, "mapped-file",
     "It was mapped into memory, and loads and stores make no system call.",
     "To have these bytes counted, turn off the program's use of mmap for this file."},
    {FILE_KERNEL_AIO, "kernel-aio",
     "It was named in io_submit, whose transfers the kernel makes later, unseen.",
     "To have these bytes counted, choose synchronous or POSIX AIO calls in the program."},
    {FILE_STREAM, "stdio-on-imports",
     "It was used as a stdio stream, and the import route cannot see libc's calls to itself.",
     "Use the entry route: run without --attach=imports and outside a debugger, with a build of "
     "ioledger that has Zydis."},
};

static void add_file_finding(struct verdict *verdict, const struct profile *profile,
                             const struct profile_file *file, struct finding finding)
{
    finding.path = file->row.path.text;
    for (size_t i = 0; i < file->member_count; i++)
        APPEND(finding.ranks, rank_of(process_of(profile, &file->members[i])));
    add_finding(verdict, finding);
}

/* How much the file grew past every write that was seen. 0 where writes' offsets are unsure. */
static uint64_t unexplained_growth(const struct profile_file *file)
{
    uint64_t unsure = FILE_APPENDED | FILE_INHERITED | FILE_CLONED | FILE_REMOVED;
    uint64_t explained =
        file->extent > file->row.size_explained ? file->extent : file->row.size_explained;
    bool is_witness = (file->row.flags & (FILE_CHECKED | FILE_WRITABLE | unsure)) ==
                      (FILE_CHECKED | FILE_WRITABLE);
    return is_witness && file->row.final_size > explained ? file->row.final_size - explained : 0;
}

static bool examine_bypasses(struct verdict *verdict, const struct profile *profile,
                             const struct profile_file *file)
{
    LOCAL_POOL(texts);
    bool has_bypass = false;
    uint64_t growth = unexplained_growth(file);
    for (size_t i = 0; i < sizeof bypasses / sizeof *bypasses; i++) {
        if (!(file->row.flags & bypasses[i].flag))
            continue;
        has_bypass = true;
        add_file_finding(
            verdict, profile, file,
            (struct finding){
                bypasses[i].id, LAYER_POSIX, .bytes = growth ? growth : UNKNOWN,
                .fix = bypasses[i].fix,
                .evidence = pool_format(
                    texts, "%s%s", bypasses[i].evidence,
                    growth ? pool_format(texts, " It grew by %s more than counted writes explain.",
                                         size_text(texts, growth))
                           : "")});
    }
    return has_bypass;
}

/* These hold only once every process has finished its calls, and none was out of sight. */
static void examine_balance(struct verdict *verdict, const struct profile *profile,
                            const struct profile_file *file)
{
    LOCAL_POOL(texts);
    const struct file_totals *layers = file->layers;
    uint64_t growth = unexplained_growth(file);
    uint64_t from_mpiio = layers[LAYER_MPIIO].bytes[WRITING];
    bool has_nothing_below = !layers[LAYER_POSIX].bytes[WRITING] && file->row.kind == FILE_REGULAR;
    /* Every new HDF5 file gets a superblock. An old one may be changed in memory alone. */
    uint64_t from_above = from_mpiio ? from_mpiio
                          : file->sent_down || file->row.size_explained
                              ? 0
                              : layers[LAYER_HDF5].bytes[WRITING];
    if (has_nothing_below && from_above && (from_mpiio || (file->row.flags & FILE_WRITABLE))) {
        add_file_finding(
            verdict, profile, file,
            (struct finding){"nothing-below", LAYER_POSIX, .bytes = from_above,
                             .evidence = pool_format(
                                 texts, "%s wrote %s to it, and no POSIX write was seen below.",
                                 layer_title(from_mpiio ? LAYER_MPIIO : LAYER_HDF5),
                                 size_text(texts, from_above)),
                             .fix = "Its driver reaches the file another way. Choose a POSIX "
                                    "driver to see that layer: for ROMIO, "
                                    "put ufs: in front of the file's name."});
    } else if (growth) {
        add_file_finding(
            verdict, profile, file,
            (struct finding){
                "unexplained-growth", LAYER_POSIX, .bytes = growth,
                .evidence = pool_format(
                    texts, "It is %s long, which is %s more than the counted calls explain.",
                    size_text(texts, file->row.final_size), size_text(texts, growth)),
                .fix = "Something wrote to it past libc, or from outside the job. `strace -f -P "
                       "FILE` shows what."});
    }
}

static void examine_unsized(struct verdict *verdict, const struct profile *profile,
                            const struct profile_file *file, enum layer layer)
{
    LOCAL_POOL(texts);
    static const char *const fixes[LAYERS] = {
        [LAYER_MPIIO] =
            "Complete read requests with MPI_Wait or MPI_Test, and do not free them. If a read "
            "through a view passed the end of the file, link MPI as a shared library.",
        [LAYER_HDF5] =
            "Pass a dataspace to H5Dread and H5Dwrite, in the place of H5S_ALL or H5S_PLIST.",
    };
    if (file->layers[layer].unsized)
        add_file_finding(
            verdict, profile, file,
            (struct finding){
                "unknown-size", layer, .bytes = UNKNOWN, .fix = fixes[layer],
                .evidence = pool_format(
                    texts, "The size of %s could not be learnt without disturbing the program.",
                    counted(texts, file->layers[layer].unsized, "call", "calls"))});
}

void examine_files(struct verdict *verdict, const struct profile *profile)
{
    LOCAL_POOL(texts);
    bool is_all_in_sight = roster_is_complete(&profile->roster);
    for (size_t i = 0; i < profile->log->processes.count; i++)
        is_all_in_sight &= !has_layer(profile->processes[i].blocked, LAYER_POSIX) &&
                           !(profile->log->processes.items[i].row.flags & PROCESS_LOST_CALLS);
    uint64_t clones = 0;
    EACH(file, profile->files) {
        if (file->role == ROLE_POOL && file->row.id == POOL_EXCLUDED)
            add_note(verdict, "Files that the include and exclude patterns left out are counted "
                              "together, as (excluded files).");
        examine_unsized(verdict, profile, file, LAYER_MPIIO);
        examine_unsized(verdict, profile, file, LAYER_HDF5);
        if (file->role != ROLE_DATA)
            continue;
        bool is_storage = file->row.kind == FILE_REGULAR || file->row.kind == FILE_DEVICE;
        if (!(is_storage && examine_bypasses(verdict, profile, file)) && is_all_in_sight)
            examine_balance(verdict, profile, file);
        clones += (file->row.flags & FILE_CLONED) != 0;
    }
    if (clones)
        add_note(
            verdict,
            pool_format(
                texts,
                "%s cloned from another: the file system shared its blocks, and no bytes moved.",
                counted(texts, clones, "file was", "files were")));
}
