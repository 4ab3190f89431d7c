#include "reduce/plan_directory.h"

#include "base/output.h"
#include "base/sys.h"
#include "base/text.h"
#include "reduce/path_list.h"

#include <sys/file.h>
#include <unistd.h>

enum {
    MOST_PLANS = 256,
    MOST_LINKS = 1024,
    LOCK_PAUSE = 500, /* microseconds */
    MOST_LOCK_PAUSES = 10000,
};

bool plan_directory_take(const char *directory)
{
    struct stat status;
    mkdir(directory, 0700);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0 || fstat(fd, &status) != 0 || !is_users_alone(&status))
        return false;
    for (int i = 0; i < MOST_LOCK_PAUSES; i++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EAGAIN)
            break;
        usleep(LOCK_PAUSE);
    }
    return true;
}

/* Removes the paths if there are too many. Those that are still of use will be made again. */
static void remove_if_full(path_list paths, size_t most)
{
    if (paths.count < most)
        return;
    EACH(path, paths)
        unlink(*path);
}

/* The links that stand for small modules are counted apart, so that a job of many small programs
 * does not push out the plans. */
static void make_room(const char *directory)
{
    path_list paths = list_directory(directory);
    path_list links = {0}; /* these two borrow their paths */
    path_list plans = {0};
    EACH(path, paths) {
        struct stat status;
        if (lstat(*path, &status) == 0 && S_ISLNK(status.st_mode))
            APPEND(links, *path);
        else
            APPEND(plans, *path);
    }
    remove_if_full(links, MOST_LINKS);
    remove_if_full(plans, MOST_PLANS);
    free(links.items);
    free(plans.items);
    path_list_free(&paths);
}

static bool is_own(const char *path, mode_t kind)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind &&
           is_users_alone(&status);
}

bool plan_directory_is_safe(const char *directory)
{
    return is_own(directory, S_IFDIR);
}

bool plan_directory_read(const char *path, size_t most, byte_array *contents)
{
    return is_own(path, S_IFREG) && read_whole_file(path, most, contents, &(struct error){{0}});
}

void plan_directory_write(const char *path, const void *contents, size_t size)
{
    LOCAL_TEXTS(texts);
    struct output output;
    struct error error;
    unlink(path); /* or the new file would get its mode */
    make_room(format_in(texts, "%.*s", (int)(base_name(path) - path - 1), path));
    if (output_open(&output, path, OUTPUT_PRIVATE, &error)) {
        fwrite(contents, 1, size, output.stream);
        output_commit(&output, &error);
    }
}
