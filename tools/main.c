/* The `ioledger` command: finds the subcommand that the first argument names, and runs it.
 *
 * Running out of memory and failing to write standard output are both handled here, so that no
 * subcommand has to check for them. */
#include "records/log.h"
#include "tools/command.h"

#include <malloc.h>
#include <unistd.h>

/* A preloaded runtime looks for this symbol, and does not profile a program that has it. */
__attribute__((visibility("default"))) const char ioledger_stands_down = 1;

extern const struct command run_command, report_command, check_command, advise_command,
    diff_command, tune_command, replay_command, inspect_command, cc_command, top_command,
    merge_command, recover_command, export_command, jobs_command, collect_command, plan_command,
    inject_command, manual_command;

const struct command *const commands[] = {&run_command,
                                          &report_command,
                                          &check_command,
                                          &advise_command,
                                          &diff_command,
                                          &tune_command,
                                          &replay_command,
                                          &inspect_command,
                                          &cc_command,
                                          &top_command,
                                          &merge_command,
                                          &recover_command,
                                          &export_command,
                                          &jobs_command,
                                          &collect_command,
                                          &plan_command,
                                          &inject_command,
                                          &manual_command,
                                          NULL};

static void print_usage(FILE *stream)
{
    fputs("usage: ioledger COMMAND [OPTIONS] ...\n\n"
          "An I/O profiler for netCDF, HDF5, MPI-IO and POSIX, however the program was linked.\n\n"
          "    ioledger run -- mpiexec -n 4 ./app\n"
          "    ioledger report app-*.iol\n\ncommands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary)
            fprintf(stream, "  %-9s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nSee ioledger COMMAND --help for each, and ioledger --version.\n", stream);
}

static void show_progress(const char *activity, uint64_t done, uint64_t total)
{
    enum {
        WORTH_SHOWING = 32 << 20
    };
    static uint64_t shown;
    if (total < WORTH_SHOWING)
        return;
    uint64_t percent = LESSER(done * 100 / total, 100);
    if (percent == shown)
        return;
    shown = percent;
    if (percent < 100)
        fprintf(stderr, "\rioledger: %s the log: %" PRIu64 "%%\033[K", activity, percent);
    else
        fputs("\r\033[K", stderr);
}

static int dispatch(int count, char **words)
{
    bool wants_help =
        same_text(words[0], "--help") || same_text(words[0], "-h") || same_text(words[0], "help");
    if (same_text(words[0], "--version")) {
        puts("ioledger " IOLEDGER_VERSION);
        return 0;
    }
    if (wants_help && !words[1]) {
        print_usage(stdout);
        return 0;
    }
    const char *name = wants_help ? words[1] : words[0];
    for (const struct command *const *command = commands; *command; command++) {
        if (!same_text((*command)->name, name))
            continue;
        if (!wants_help)
            return command_invoke(*command, count, words);
        command_print_help(*command);
        return 0;
    }
    return complain("there is no command '%s'; see ioledger --help", name);
}

struct command_line {
    int count;
    char **words;
    int status;
};

static void run_command_line(void *data)
{
    struct command_line *line = data;
    line->status = dispatch(line->count - 1, line->words + 1);
}

/* Left to itself, glibc comes to keep blocks of up to 32 MiB in its heap, and a large log's arrays
 * then stay in memory after they have been freed. */
static void return_large_blocks(void)
{
    enum {
        LARGE_BLOCK = 2 << 20
    };
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_usage(stderr);
        return STATUS_ERROR;
    }
    return_large_blocks();
    if (isatty(STDERR_FILENO))
        log_progress = show_progress;
    struct command_line line = {count, words};
    if (!within_memory(run_command_line, &line)) {
        fputs("ioledger: out of memory\n", stderr);
        _Exit(STATUS_ERROR);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return line.status;
}
