#include "runtime/core/files.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "runtime/core/directories.h"
#include "runtime/core/index.h"
#include "runtime/core/inodes.h"
#include "runtime/core/paths.h"
#include "runtime/core/settings.h"
#include "runtime/core/thread.h"

static struct {
    /* Files by their identity, and by each name together with the inode that the name led to. */
    struct index known;
    struct file pools[FIRST_FILE_ID];
    struct file_row unrecorded; /* for a pool that has no row */
    uint64_t working_directory;
    uint64_t sysfs_device;        /* 0 until it is needed */
    struct index recurring_paths; /* the spool's texts of the paths that file after file has */
} files;

/* Ids keep rising through a fork, so that no stale record can pass for one of the child's files. */
static uint64_t last_id = FIRST_FILE_ID - 1;

void files_note_working_directory(void)
{
    struct stat status = {0};
    SYS(newfstatat, AT_FDCWD, ".", &status, 0);
    files.working_directory = hash_pair(status.st_dev, status.st_ino);
}

void files_reset(void)
{
    static const char *const names[FIRST_FILE_ID] = {[POOL_PIPES] = "(pipes and sockets)",
                                                     [POOL_NO_FILE] = "(no file)",
                                                     [POOL_EXCLUDED] = "(excluded files)",
                                                     [POOL_OVERFLOW] =
                                                         "(files past the memory limit)"};
    if (runtime.generation)
        memset(&files, 0, sizeof files);
    for (enum pool pool = POOL_PIPES; pool < FIRST_FILE_ID; pool++) {
        struct file_row row = {.id = pool, .path = spool_text(names[pool]), .kind = FILE_POOL};
        struct file_row *added = spool_add(TABLE_FILE, &row);
        files.pools[pool] = (struct file){.id = pool, .row = added ? added : &files.unrecorded};
    }
    files_note_working_directory();
}

struct given_name name_from_here(const char *name)
{
    return (struct given_name){files.working_directory, AT_FDCWD, name};
}

struct file *file_pool(enum pool pool)
{
    return &files.pools[pool];
}

/* The key in `files.known` for a name together with the inode that it led to. 0 for a name that is
 * not to be remembered. */
static uint64_t alias_of(const struct given_name *given, const struct stat *status)
{
    if (!name_may_recur(*given))
        return 0;
    uint64_t inode = quick_hash(status->st_dev, status->st_ino);
    return quick_hash_text(given->name[0] == '/' ? inode : inode + given->base, given->name);
}

struct file *file_claim(struct file *file)
{
    const void *claimant = __atomic_load_n(&file->claimant, __ATOMIC_ACQUIRE);
    if (claimant && claimant != this_thread.state && claimant != file)
        __atomic_compare_exchange_n(&file->claimant, &claimant, NULL, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    return claimant && claimant == file ? file->earlier : file;
}

bool file_give_way(struct file *file)
{
    const void *self = this_thread.state;
    file->earlier->shares_row = true;
    return __atomic_compare_exchange_n(&file->claimant, &self, file, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

static struct file *known_as(uint64_t alias)
{
    struct file *file = index_get(&files.known, alias);
    return file && !file->is_gone ? file_claim(file) : NULL;
}

static struct file *remember(uint64_t alias, struct file *file)
{
    if (alias && file->id != POOL_OVERFLOW && file->id != POOL_NO_FILE && runtime_has_room())
        index_set(&files.known, alias, file);
    return file;
}

static enum file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return FILE_REGULAR;
    if (S_ISDIR(mode))
        return FILE_DIRECTORY;
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return FILE_DEVICE;
    return mode ? FILE_OTHER : FILE_ABSENT;
}

static bool is_excluded(const char *path)
{
    return (settings.include && !matches_any(settings.include, ':', path)) ||
           (settings.exclude && matches_any(settings.exclude, ':', path));
}

static union cell text_of_path(const char *path)
{
    union cell cell = {0};
    if (!index_is_empty(&files.recurring_paths))
        cell.offset = (uintptr_t)index_get(&files.recurring_paths, hash_text(0, path));
    return cell.offset ? cell : spool_text(path);
}

static struct file *make_file(const char *path, const struct stat *status, uint64_t identity)
{
    if (is_excluded(path))
        return file_pool(POOL_EXCLUDED);
    struct file *file = runtime_has_room() ? runtime_allocate(sizeof *file) : NULL;
    if (!file)
        return file_pool(POOL_OVERFLOW);
    uint64_t block_size = (uint64_t)status->st_blksize;
    file->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    file->claimant = this_thread.state;
    file->block_shift =
        block_size && !(block_size & (block_size - 1)) ? (uint8_t)__builtin_ctzll(block_size) : 0;
    struct file_row row = {.id = file->id,
                           .path = text_of_path(path),
                           .named = runtime_now(),
                           .identity = identity,
                           .kind = kind_of(status->st_mode),
                           .device = status->st_dev,
                           .block_size = block_size,
                           .inode = status->st_ino};
    file->row = spool_add_start(TABLE_FILE, &row, offsetof(struct file_row, final_size));
    return file->row ? file : file_pool(POOL_OVERFLOW);
}

static struct file *give_path(struct file *file, const char *path)
{
    file->row->named = runtime_now();
    if (!same_text(spool_string(file->row->path), path)) {
        /* Another host may know the file only by its old path. */
        file->has_more_aliases = file->alias != NULL;
        if (runtime_has_room())
            file->alias = spool_add(
                TABLE_ALIAS, &(struct alias_row){file->id, file->row->path, file->row->named});
        file->row->path = text_of_path(path);
    }
    file->row->removed = 0;
    file->row->flags &= ~(uint64_t)FILE_REMOVED;
    file->is_gone = false;
    return file;
}

static uint64_t key_of(const struct stat *status, uint64_t generation)
{
    return hash_pair(hash_pair(status->st_dev, status->st_ino), generation);
}

/* The file with this inode and generation, which now has this path. Makes a record if it is new. */
static struct file *file_at_path(const struct stat *status, uint64_t generation, const char *path,
                                 bool is_renamed)
{
    uint64_t key = key_of(status, generation);
    uint64_t identity = generation ? key : 0;
    struct file *indexed = index_get(&files.known, key);
    struct file *known = indexed ? file_claim(indexed) : NULL;
    if (known && !file_is_pool(known)) {
        bool has_same_path = same_text(spool_string(known->row->path), path);
        if (status->st_nlink == 0 && has_same_path)
            return known;
        if ((is_renamed && !known->shares_row) ||
            (!known->is_gone && (generation || has_same_path || status->st_nlink > 1)))
            return give_path(known, path);
        identity = 0; /* the inode was reused, and this file system does not say so */
    }
    struct file *file = make_file(path, status, identity);
    if (file_is_pool(file))
        return file;
    if (status->st_nlink == 0)
        file_removed(file);
    return file_claim(index_replace(&files.known, key, indexed, file));
}

/* MPI_Init looks at hundreds of the kernel's files under /sys, and asking for their paths would be
 * a fifth of the cost of a rank's start. They are never data, so they keep their names as the
 * program spelt them. `status` is NULL for a name that led to no file. */
static bool is_in_sysfs(const char *name, const struct stat *status)
{
    if (!starts_with(name, "/sys/") || strstr(name, "/.."))
        return false;
    struct stat root = {0};
    if (status && !files.sysfs_device && SYS(newfstatat, AT_FDCWD, "/sys", &root, 0) == 0)
        files.sysfs_device = root.st_dev;
    return !status || status->st_dev == files.sysfs_device;
}

/* Identifies a file cheaply, by a guess at its path. NULL if that fails. */
static struct file *identify_by_guess(struct given_name given, const struct stat *status,
                                      bool is_renamed)
{
    char *path = path_borrow();
    struct file *file = NULL;
    uint64_t generation = 0;
    if (path &&
        (is_in_sysfs(given.name, status) ? path_by_spelling(AT_FDCWD, given.name, path)
                                         : directories_find_path(given, status, path, &generation)))
        file = file_at_path(status, generation, path, is_renamed);
    path_return(path);
    return file;
}

/* Identifies the file behind a descriptor by asking the kernel for its path. */
static struct file *identify(int fd, const struct stat *status, const struct given_name *given,
                             bool is_renamed)
{
    char *path = path_borrow();
    if (!path)
        return file_pool(POOL_OVERFLOW);
    bool has_path = path_of_descriptor(fd, status->st_nlink == 0, path);
    /* Another thread or process may have removed the file since its status was taken. */
    struct stat latest = {0};
    if (has_path && status->st_nlink && ends_with(path, PATH_DELETED) &&
        SYS(fstat, fd, &latest) == 0 && !latest.st_nlink) {
        status = &latest;
        has_path = path_of_descriptor(fd, true, path);
    }
    if (!has_path && given)
        has_path = path_by_spelling(given->directory, given->name, path);
    if (!has_path && (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)))
        has_path = path_placeholder(status->st_ino, given ? given->name : "", path);
    struct file *file;
    if (!has_path)
        file = file_pool(POOL_NO_FILE);
    else if (path[0] != '/')
        file = file_pool(POOL_PIPES);
    else if (starts_with(path, "/sys/") || starts_with(path, "/proc/"))
        file = file_at_path(status, 0, path, is_renamed); /* they have no generation */
    else
        file = file_at_path(status, inode_handle_of(fd, "").generation, path, is_renamed);
    path_return(path);
    return file;
}

struct file *file_of_descriptor(int fd, const struct stat *status,
                                const struct given_name *opened_as, bool may_be_new)
{
    if (S_ISSOCK(status->st_mode) || (S_ISFIFO(status->st_mode) && !opened_as))
        return file_pool(POOL_PIPES);
    if (!opened_as || status->st_nlink == 0)
        return identify(fd, status, opened_as, false);
    uint64_t alias = alias_of(opened_as, status);
    struct file *file = known_as(alias);
    /* Another process may have removed the file that had this name, and a new file reused its
     * inode. */
    if (file && may_be_new && file->row->identity &&
        file->row->identity != key_of(status, inode_handle_of(fd, "").generation))
        file = NULL;
    if (file)
        return file;
    file = identify_by_guess(*opened_as, status, false);
    if (!file)
        file = identify(fd, status, opened_as, false);
    return remember(alias, file);
}

static struct file *identify_by_name(struct given_name given, const struct stat *status,
                                     bool is_renamed)
{
    struct file *file = identify_by_guess(given, status, is_renamed);
    if (!file) {
        int flags = O_PATH | O_CLOEXEC | (S_ISLNK(status->st_mode) ? O_NOFOLLOW : 0);
        int fd = (int)SYS(openat, given.directory, given.name, flags);
        file = identify(fd, status, &given, is_renamed);
        if (fd >= 0)
            SYS(close, fd);
    }
    return remember(alias_of(&given, status), file);
}

struct file *file_with_status(struct given_name given, const struct stat *status)
{
    struct file *file = known_as(alias_of(&given, status));
    return file ? file : identify_by_name(given, status, false);
}

static bool find_absent_path(struct given_name given, char *path)
{
    if (is_in_sysfs(given.name, NULL))
        return path_by_spelling(AT_FDCWD, given.name, path);
    /* There is nothing to check a guess against, but installed software stays where it is. */
    if (given.name[0] == '/' && is_installed(given.name) && directories_guess_path(given, path))
        return true;
    return path_of_absent(given.directory, given.name, path);
}

struct file *file_absent(struct given_name given)
{
    static const struct stat nothing;
    uint64_t alias = alias_of(&given, &nothing);
    struct file *file = known_as(alias);
    if (file)
        return file;
    char *path = path_borrow();
    bool has_path = path && given.name[0] && find_absent_path(given, path);
    file = has_path ? remember(alias, make_file(path, &nothing, 0)) : file_pool(POOL_NO_FILE);
    path_return(path);
    return file;
}

struct file *file_named(struct given_name given, int flags, struct stat *status)
{
    long result = SYS(newfstatat, given.directory, given.name, status, flags);
    if (result == 0)
        return file_with_status(given, status);
    *status = (struct stat){0};
    return result == -EFAULT || !given.name ? file_pool(POOL_NO_FILE) : file_absent(given);
}

struct file *file_renamed(struct given_name given)
{
    struct stat status = {0};
    if (SYS(newfstatat, given.directory, given.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return file_absent(given);
    return identify_by_name(given, &status, true);
}

void file_removed(struct file *file)
{
    if (!file_is_pool(file)) {
        file->is_gone = true;
        file->row->removed = runtime_now();
        set_flags(&file->row->flags, FILE_REMOVED);
    }
}

/* The one text of a path that recurs. */
static union cell note_recurring(union cell path)
{
    const char *text = spool_string(path);
    return (union cell){.offset = (uintptr_t)index_replace(
                            &files.recurring_paths, hash_text(0, text), NULL, (void *)path.offset)};
}

void file_share_row(struct file *file)
{
    struct file *first = file->earlier;
    struct file_row *row = file->row;
    struct generation_row generation = {first->id, row->removed, row->identity, row->inode,
                                        row->named};
    if (file->alias)
        generation.first_path = note_recurring(file->alias->path);
    if (file->has_more_aliases || !spool_add(TABLE_GENERATION, &generation))
        return;
    note_recurring(row->path);
    file_explain_size(first, row->size_explained);
    file->row = first->row;
    file->id = first->id;
    spool_remove(row);
    if (file->alias)
        spool_remove(file->alias);
    file->alias = NULL;
}

bool file_classify(struct file *file)
{
    const struct file_row *row = file->row;
    if (file_is_pool(file))
        return file->id == POOL_OVERFLOW;
    bool is_written = row->flags & FILE_WRITABLE;
    uint8_t not_data = is_written ? NOT_DATA_IF_WRITTEN : NOT_DATA_IF_READ;
    if (file->data_state != not_data) {
        const char *path = spool_string(row->path);
        bool is_hidden = (row->flags & FILE_OF_LIBRARY) || (!is_written && is_pythons(path)) ||
                         is_system_path(path, row->kind, is_written);
        file->data_state = is_hidden ? not_data : MAY_BE_DATA;
    }
    return file->data_state == MAY_BE_DATA;
}
