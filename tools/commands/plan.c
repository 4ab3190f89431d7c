/* `ioledger plan`: works out how to hook one module, for the runtime, which decodes no code itself.
 *
 * The module comes on standard input, and its plan goes to standard output. The plan is also kept
 * in a directory of the user's, so that the next process to load the module need not ask
 * (survey/plan.h). */
#include "survey/plan.h"
#include "base/sys.h"
#include "planner/prologues.h"
#include "planner/search.h"
#include "planner/system_calls.h"
#include "reduce/plan_directory.h"
#include "tools/command.h"

#include <unistd.h>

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
        may_keep = plan_directory_take(directory);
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
    if (is_new && may_keep)
        plan_directory_write(kept, plan.bytes, plan.size);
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
