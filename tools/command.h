/* Declaring a subcommand, and what all subcommands share.
 *
 * Each subcommand is one `struct command` in commands/. Its option parser, its --help, its manual
 * page and its shell completion are all made from that table, so they cannot disagree. */
#ifndef IOLEDGER_TOOLS_COMMAND_H
#define IOLEDGER_TOOLS_COMMAND_H

#include "base/heap.h"
#include "base/sys.h"
#include "base/text.h"
#include "validate/analysis.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    STATUS_FOUND_FAULT = 1,
    STATUS_ERROR = 2,
    MOST_OPTIONS = 20,
    MOST_EXAMPLES = 5,
};

/* A value for `most_words`: the arguments are another command line, of any length, and our options
 * end at its first word. */
#define COMMAND_LINE (SIZE_MAX - 1)

struct option_spec {
    const char *name;
    const char *value; /* the value's name in the help; NULL for a flag */
    const char *help;
    char letter;
    char separator; /* joins the values of a repeated option; 0 keeps only the last */
};

struct example {
    const char *purpose; /* a sentence without its full stop */
    const char *line;    /* as it is typed in a shell */
};

struct invocation {
    const struct command *command;
    const char *values[MOST_OPTIONS];
    char **words; /* the arguments that are not options; ends with NULL */
    size_t count;
    text_store texts;
};

struct command {
    const char *name;
    const char *synopsis;
    const char *summary; /* NULL hides the command */
    const char *description;
    const char *statuses;
    size_t least_words;
    size_t most_words;                            /* or COMMAND_LINE */
    struct option_spec options[MOST_OPTIONS + 1]; /* the last stays empty */
    int (*run)(struct invocation *invocation);
    struct example examples[MOST_EXAMPLES + 1]; /* the last stays empty */
};

/* All the subcommands, in the order of the help. The list ends with NULL. */
extern const struct command *const commands[];

/* Returns the option's value: NULL if it was not given, and "" for a flag that was. */
const char *option(const struct invocation *invocation, const char *name);

/* Parse an option's value. They leave `number` alone if the option was not given, and return false
 * after a complaint if the value is not a number. */
bool whole_option(const struct invocation *invocation, const char *name, uint64_t *number);
bool real_option(const struct invocation *invocation, const char *name, double *number);

/* Sets `choice` to the index of the option's value among the space-separated `words`, or leaves it
 * alone if the option was not given. Returns false after a complaint. */
bool choice_option(const struct invocation *invocation, const char *name, const char *words,
                   unsigned *choice);

/* Prints "ioledger: ..." on standard error, with control characters escaped, and returns
 * STATUS_ERROR. A "complaint" in these comments is such a line. */
int complain(const char *format, ...) PRINTF_LIKE(1);

/* These read and analyse a log, or several logs as one job. They return false after a complaint. */
bool open_log(struct analysis *analysis, const char *path);
bool open_logs(struct analysis *analysis, const char *const *paths, size_t count,
               enum detail detail);

/* Checks that an output other than a log may be written to `path`, which must be neither a log nor
 * one of the command's arguments. Returns false after a complaint. */
bool may_write_output(const struct invocation *invocation, const char *path);

/* Sets `step` to the value of --step, or to ALL_STEPS. Returns false after a complaint if the job
 * has no such step. */
bool step_option(const struct invocation *invocation, const struct analysis *analysis,
                 uint64_t *step);

/* Parses the arguments, of which the first is the command's name, and runs the command. Returns its
 * exit status. */
int command_invoke(const struct command *command, int count, char **arguments);
void command_print_help(const struct command *command);

/* The path of this executable, and that of a file installed with it, such as "lib/libioledger.so".
 * The caller frees the second. */
const char *own_path(void);
char *installed_path(const char *relative);

#endif
