/* `ioledger plan`: works out how to hook one module, for the runtime, which decodes no code itself.
 *
 * The module comes on standard input, and its plan goes to standard output. The plan is also kept
 * in a directory of the user's, so that the next process to load the module need not ask
 * (survey/plan.h). */
#include "survey/plan.h"
#include "base/output.h"
#include "planner/prologues.h"
#include "planner/search.h"
#include "planner/system_calls.h"
#include "reduce/merge.h"
#include "tools/command.h"

#include <sys/file.h>
#include <unistd.h>

enum {
    MOST_PLANS = 256,
    MOST_LINKS = 1024,
    LOCK_PAUSE = 500, /* microseconds */
    MOST_LOCK_PAUSES = 10000,
};

/* Makes the directory if need be, and locks it so that ranks which start together do the work once.
 * It goes on without the lock after five seconds. Returns false if the directory is not the user's
 * alone. */
static bool take_directory(const char *directory)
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

static void keep(struct span plan, const char *path)
{
    struct output output;
    struct error error;
    unlink(path);
    if (output_open(&output, path, OUTPUT_PRIVATE, &error)) {
        fwrite(plan.bytes, 1, plan.size, output.stream);
        output_commit(&output, &error);
    }
}

static int run(struct invocation *invocation)
{
    static struct survey survey;
    uint64_t stamp = 0;
    const char *kept = invocation->words[2];
    const char *symbols = option(invocation, "symbols");
    struct plan_request request = {invocation->words[3], option(invocation, "program"),
                                   option(invocation, "search"), symbols};
    if (!same_text(invocation->words[0], BUILD_STAMP) ||
        !parse_number(invocation->words[1], &stamp))
        return complain("plan is started by the profiler itself; to see a plan, use inspect");
    umask(077);
    const char *directory =
        format_in(&invocation->texts, "%.*s", (int)(base_name(kept) - kept - 1), kept);
    bool may_keep = false;
    if (kept[0] == '/')
        may_keep = take_directory(directory);
    bool is_new = true;
    if (may_keep)
        is_new = !plan_load(&survey, kept, &request, stamp);
    if (is_new) {
        struct elf elf;
        if (elf_map(&elf, STDIN_FILENO) != ELF_SOUND)
            return complain("the standard input is no ELF file for this processor");
        survey_file(&survey, &elf, request.path, request.is_program, symbols);
        search_layers(&survey, &elf, request.searches ? survey_hidden_layers(&survey) : 0);
        plan_prologues(&survey, &elf);
        plan_system_calls_of_queues(&survey, &elf);
    }
    uint8_t *bytes = allocate(LARGEST_PLAN, 1);
    struct span plan = {bytes, plan_encode(bytes, &survey, stamp)};
    if (is_new && may_keep) {
        make_room(directory);
        keep(plan, kept);
    }
    fwrite(plan.bytes, 1, plan.size, stdout);
    free(bytes);
    return 0;
}

const struct command plan_command = {
    "plan",
    "[OPTIONS] BUILD STAMP KEPT MODULE",
    NULL,
    "Plans the hooks for the module on its standard input. The profiler starts it.",
    "0; 2 on error.",
    4,
    4,
    {{"program", NULL, "the module is the program"},
     {"search", NULL, "search it for layers that have no symbols"},
     {"symbols", "FILE", "as for run"}},
    run,
};
