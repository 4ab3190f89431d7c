#include "tools/command.h"

#include "reduce/replacement.h"
#include "tools/render/words.h"

#include <getopt.h>
#include <math.h>

int complain(const char *format, ...)
{
    LOCAL_TEXTS(texts);
    va_list arguments;
    va_start(arguments, format);
    char *message = format_text_from(format, arguments);
    va_end(arguments);
    fprintf(stderr, "ioledger: %s\n", plain(texts, message));
    free(message);
    return STATUS_ERROR;
}

bool may_write_output(const struct invocation *invocation, const char *path)
{
    struct error error;
    if (!spares_logs(path, &error)) {
        complain("%s", error.message);
        return false;
    }
    for (size_t i = 0; i < invocation->count; i++) {
        if (!spares_input(path, invocation->words[i], &error)) {
            complain("%s", error.message);
            return false;
        }
    }
    return true;
}

bool step_option(const struct invocation *invocation, const struct analysis *analysis,
                 uint64_t *step)
{
    LOCAL_TEXTS(texts);
    size_t steps = analysis->profile.participants.steps.count;
    *step = ALL_STEPS;
    if (!option(invocation, "step"))
        return true;
    if (!whole_option(invocation, "step", step))
        return false;
    if (*step >= steps) {
        complain("there is no step %s: the job has %s, numbered from 0", option(invocation, "step"),
                 counted(texts, steps, "step", "steps"));
        return false;
    }
    return true;
}

bool open_logs(struct analysis *analysis, const char *const *paths, size_t count,
               enum detail detail)
{
    struct error error;
    if (!analysis_open_all(analysis, paths, count, detail, &error)) {
        complain("%s", error.message);
        return false;
    }
    return true;
}

bool open_log(struct analysis *analysis, const char *path)
{
    return open_logs(analysis, &path, 1, EVERY_FILE);
}

const char *option(const struct invocation *invocation, const char *name)
{
    for (size_t i = 0; invocation->command->options[i].name; i++) {
        if (same_text(invocation->command->options[i].name, name))
            return invocation->values[i];
    }
    abort(); /* the command does not declare it */
}

bool whole_option(const struct invocation *invocation, const char *name, uint64_t *number)
{
    const char *text = option(invocation, name);
    if (text && !parse_size(text, number)) {
        complain("--%s needs a whole number, not '%s'", name, text);
        return false;
    }
    return true;
}

bool real_option(const struct invocation *invocation, const char *name, double *number)
{
    const char *text = option(invocation, name);
    char *end = NULL;
    if (!text)
        return true;
    *number = strtod(text, &end);
    if (end == text || (*end && !same_text(end, "%")) || !isfinite(*number) || *number < 0) {
        complain("--%s needs a number that is not negative, not '%s'", name, text);
        return false;
    }
    return true;
}

void command_print_help(const struct command *command)
{
    enum {
        HELP_COLUMN = 28
    };
    printf("usage: ioledger %s %s\n\n", command->name, command->synopsis);
    print_wrapped(stdout, "", 0, command->description);
    puts(command->options[0].name ? "\noptions:" : "");
    for (const struct option_spec *spec = command->options; spec->name; spec++) {
        char lead[64];
        snprintf(lead, sizeof lead, "  %c%c%c --%s %s", spec->letter ? '-' : ' ',
                 spec->letter ? spec->letter : ' ', spec->letter ? ',' : ' ', spec->name,
                 spec->value ? spec->value : "");
        print_wrapped(stdout, lead, HELP_COLUMN, spec->help);
    }
    print_wrapped(stdout, command->options[0].name ? "\nexit status: " : "exit status: ", 0,
                  command->statuses);
    if (command->examples[0].line)
        puts("\nexamples:");
    for (const struct example *example = command->examples; example->line; example++)
        printf("  %s:\n    %s\n", example->purpose, example->line);
}

enum {
    NOT_AN_OPTION = 1, /* what getopt_long() returns for a plain word */
    FIRST_OPTION = 256,
};

/* A command's options as getopt_long() takes them. */
struct option_tables {
    struct option names[MOST_OPTIONS + 2];
    char letters[2 * (size_t)MOST_OPTIONS + sizeof "-:h"];
};

static struct option_tables option_tables_of(const struct command *command)
{
    struct option_tables tables = {{{"help", no_argument, NULL, 'h'}}};
    struct text letters = TEXT_IN(tables.letters);
    if (command->options[MOST_OPTIONS].name)
        abort(); /* raise MOST_OPTIONS */
    TEXT_ADD(&letters, command->most_words == COMMAND_LINE ? "+" : "-", ":h");
    for (int i = 0; command->options[i].name; i++) {
        const struct option_spec *spec = &command->options[i];
        tables.names[i + 1] = (struct option){
            spec->name, spec->value ? required_argument : no_argument, NULL, FIRST_OPTION + i};
        if (spec->letter)
            TEXT_ADD(&letters, (char[]){spec->letter, '\0'}, spec->value ? ":" : "");
    }
    return tables;
}

/* The option that getopt_long() means by this code, or NULL. */
static const struct option_spec *option_of(const struct command *command, int code)
{
    for (int i = 0; code && command->options[i].name; i++) {
        if (code == FIRST_OPTION + i || code == command->options[i].letter)
            return &command->options[i];
    }
    return NULL;
}

/* Stores the option that getopt_long() has just returned as `code`, from the argument `word`.
 * Returns false after a complaint. */
static bool take_option(struct invocation *invocation, int code, const char *word)
{
    const struct command *command = invocation->command;
    bool is_refused = code == '?' || code == ':';
    const struct option_spec *spec = option_of(command, is_refused ? optopt : code);
    if (!spec) {
        complain("%s has no option %s; see ioledger %s --help", command->name, word, command->name);
        return false;
    }
    if (!spec->value && is_refused) {
        complain("--%s takes no value", spec->name);
        return false;
    }
    if (spec->value && (is_refused || !optarg[0])) {
        complain("--%s needs a value: %s", spec->name, spec->value);
        return false;
    }
    const char **slot = &invocation->values[spec - command->options];
    if (*slot && spec->separator)
        *slot = format_in(&invocation->texts, "%s%c%s", *slot, spec->separator, optarg);
    else
        *slot = spec->value ? optarg : "";
    return true;
}

/* Returns the status to end with, or -1 if the command is to run. */
static int parse_arguments(struct invocation *invocation, int count, char **arguments)
{
    const struct command *command = invocation->command;
    struct option_tables tables = option_tables_of(command);
    for (;;) {
        int at = optind;
        int code = getopt_long(count, arguments, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == 'h') {
            command_print_help(command);
            return 0;
        }
        if (code == NOT_AN_OPTION)
            invocation->words[invocation->count++] = optarg;
        else if (!take_option(invocation, code, arguments[at]))
            return STATUS_ERROR;
    }
    while (optind < count)
        invocation->words[invocation->count++] = arguments[optind++];
    if (invocation->count >= command->least_words && invocation->count <= command->most_words)
        return -1;
    return complain("too %s arguments; usage: ioledger %s %s",
                    invocation->count < command->least_words ? "few" : "many", command->name,
                    command->synopsis);
}

int command_invoke(const struct command *command, int count, char **arguments)
{
    struct invocation invocation = {command, .words = allocate((size_t)count, sizeof(char *))};
    int status = parse_arguments(&invocation, count, arguments);
    if (status < 0)
        status = command->run(&invocation);
    free(invocation.words);
    text_store_free(&invocation.texts);
    return status;
}

const char *own_path(void)
{
    static char *path;
    if (!path)
        path = realpath("/proc/self/exe", NULL);
    return path ? path : "ioledger";
}

char *installed_path(const char *relative)
{
    const char *path = own_path();
    size_t length = (size_t)(base_name(path) - path);
    /* Go up from bin/ to the installation's top. */
    if (length)
        length--;
    while (length && path[length - 1] != '/')
        length--;
    return format_text("%.*s%s", (int)length, path, relative);
}

bool choice_option(const struct invocation *invocation, const char *name, const char *words,
                   unsigned *choice)
{
    const char *value = option(invocation, name);
    if (!value)
        return true;
    unsigned index = 0;
    for (const char *word = words; word; word = next_item(word, ' '), index++) {
        if (strlen(value) == strcspn(word, " ") && starts_with(word, value)) {
            *choice = index;
            return true;
        }
    }
    complain("--%s needs one of these, not '%s': %s", name, value, words);
    return false;
}
