#include "runtime/attach/plans.h"

#include "base/helper.h"
#include "base/sys.h"
#include "base/text.h"
#include "survey/plan.h"

#include <sys/auxv.h>

enum {
    /* Surveying a module below this size is quicker than starting the command, and most such
     * modules hold no layer. */
    SMALL_MODULE = 1 << 20,
    LARGE_DIRECTORY = 64 << 10,
    STAMP_SIZE = 2 * sizeof(uint64_t) + 1, /* in hexadecimal */
};

static struct {
    char path[2048];
    uint64_t stamp;
} command;

static bool ask_for_plan(struct survey *survey, const char *module, const char *kept,
                         const struct plan_request *request, uint64_t stamp)
{
    char number[24];
    struct text stamp_text = TEXT_IN(number);
    text_add_number(&stamp_text, stamp);
    const char *words[12] = {command.path, "plan", BUILD_STAMP, number, kept, request->path};
    const char **next = words + 6;
    if (request->is_program)
        *next++ = "--program";
    if (request->searches)
        *next++ = "--search";
    if (request->symbol_files) {
        *next++ = "--symbols";
        *next++ = request->symbol_files;
    }
    struct helper_answer *answer = helper_ask(&(struct helper){words, module, LARGEST_PLAN});
    bool is_answered =
        answer && plan_decode(survey, (struct span){answer->bytes, answer->size}, stamp);
    helper_release(answer);
    return is_answered;
}

/* Names the file in which the plan is kept, and returns the stamp that the plan must have. A module
 * that is built again keeps the name and changes the stamp, so its new plan replaces the old. */
static uint64_t locate_plan(struct text *kept, const struct attach_options *options,
                            const struct plan_request *request, const struct stat *module)
{
    if (!command.stamp) {
        struct stat status = {0};
        struct text path = TEXT_IN(command.path);
        options->find_command(&path);
        SYS(newfstatat, AT_FDCWD, command.path, &status, 0);
        command.stamp = file_stamp(&status);
    }
    uint64_t name = hash_text(hash_pair(request->is_program, request->searches), request->path);
    name = hash_text(name, request->symbol_files ? request->symbol_files : "");
    name = hash_text(hash_text(name, command.path), BUILD_STAMP);
    if (options->plan_directory[0]) {
        TEXT_ADD(kept, options->plan_directory, "/");
        text_add_hex(kept, name, 2 * sizeof name);
    }
    return hash_pair(hash_pair(name, command.stamp), file_stamp(module));
}

/* Surveys the module in this process, without the command and so without prologues. */
static bool survey_in_process(struct survey *survey, const char *path,
                              const struct plan_request *request)
{
    struct elf file;
    bool is_readable = elf_open(&file, path) == ELF_SOUND;
    if (is_readable)
        survey_file(survey, &file, request->path, request->is_program, request->symbol_files);
    elf_close(&file);
    return is_readable;
}

static bool needs_plan(const struct survey *survey)
{
    bool has_hooks = false;
    for (size_t i = 0; i < survey->count; i++)
        has_hooks |= !(catalog[survey->definitions[i].name].flags & IS_NOT_HOOKED);
    return has_hooks || survey->may_have_queues || survey_hidden_layers(survey);
}

/* A small module that has nothing of any layer gets no plan. In the plan's place is a symbolic
 * link, which the runtime can make and read by itself, and whose text is the stamp. */
static void name_stamp(char text[static STAMP_SIZE], uint64_t stamp)
{
    struct text digits = text_in(text, STAMP_SIZE);
    text_add_hex(&digits, stamp, STAMP_SIZE - 1);
}

struct link_rights {
    bool may_believe; /* the directory is the user's alone */
    bool may_add;     /* only the command clears the directory out, so a large one gets no more */
};

/* Makes the directory of plans if need be, and tells what may be done with links in it. */
static struct link_rights link_rights_in(const char *directory)
{
    static struct link_rights rights;
    struct stat status = {0};
    if (rights.may_believe)
        return rights;
    if (SYS(mkdirat, AT_FDCWD, directory, 0700) == 0)
        SYS(fchmodat, AT_FDCWD, directory, 0700); /* whatever the umask */
    if (SYS(newfstatat, AT_FDCWD, directory, &status, AT_SYMLINK_NOFOLLOW) == 0)
        rights.may_believe = S_ISDIR(status.st_mode) && is_users_alone(&status);
    rights.may_add = rights.may_believe && status.st_size < LARGE_DIRECTORY;
    return rights;
}

static bool is_known_to_be_empty(const char *kept, uint64_t stamp)
{
    char wanted[STAMP_SIZE];
    char found[STAMP_SIZE] = "";
    name_stamp(wanted, stamp);
    SYS(readlinkat, AT_FDCWD, kept, found, sizeof found - 1);
    return same_text(found, wanted);
}

static void note_if_empty(const struct survey *survey, const char *kept, uint64_t stamp)
{
    bool is_empty = !survey->count;
    EACH_LAYER(layer)
        is_empty &= !survey->layers[layer].is_present;
    char text[STAMP_SIZE];
    name_stamp(text, stamp);
    if (is_empty && SYS(symlinkat, text, AT_FDCWD, kept) == -EEXIST) {
        SYS(unlinkat, AT_FDCWD, kept, 0);
        SYS(symlinkat, text, AT_FDCWD, kept);
    }
}

bool plans_survey(struct survey *survey, const struct module *module,
                  const struct attach_options *options, enum obstacle *to_patching)
{
    static char kept[2048];
    static bool is_command_broken;
    bool is_started_by_loader = !options->is_static && !getauxval(AT_BASE);
    const char *path =
        module->is_program && !is_started_by_loader ? "/proc/self/exe" : module->path;
    struct plan_request request = {module->path, module->is_program, options->searches,
                                   options->symbol_files};
    struct stat status = {0};
    if (*to_patching || SYS(newfstatat, AT_FDCWD, path, &status, 0) != 0)
        return survey_in_process(survey, path, &request);

    struct text kept_path = TEXT_IN(kept);
    uint64_t stamp = locate_plan(&kept_path, options, &request, &status);
    bool is_small = status.st_size < SMALL_MODULE;
    struct link_rights links = {false};
    if (is_small)
        links = link_rights_in(options->plan_directory);
    if (links.may_believe && is_known_to_be_empty(kept, stamp)) {
        memset(survey, 0, offsetof(struct survey, definitions));
        return true;
    }
    if (plan_load(survey, kept, &request, stamp))
        return true;
    if (is_small) {
        bool is_surveyed = survey_in_process(survey, path, &request);
        if (is_surveyed && !needs_plan(survey)) {
            if (links.may_add)
                note_if_empty(survey, kept, stamp);
            return true;
        }
    }
    /* A filter that the program has added may kill it for a clone. */
    bool may_ask = !is_command_broken && !seccomp_is_added();
    if (may_ask && ask_for_plan(survey, path, kept, &request, stamp))
        return true;
    *to_patching = OBSTACLE_NO_PLAN;
    /* If the module can be read, the fault was the command's. The command may have hung, and must
     * not be waited for again. */
    bool is_readable = survey_in_process(survey, path, &request);
    is_command_broken |= is_readable;
    return is_readable;
}
