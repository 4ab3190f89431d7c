#include "tools/command.h"

#include "tools/format/words.h"

#include <math.h>

int complain(const char *format, ...)
{
    LOCAL_POOL(texts);
    va_list arguments;
    va_start(arguments, format);
    char *message = format_text_from(format, arguments);
    va_end(arguments);
    fprintf(stderr, "ioledger: %s\n", plain(texts, message));
    free(message);
    return STATUS_ERROR;
}

const char *option(const struct invocation *invocation, const char *name)
{
    for (size_t i = 0; invocation->command->options[i].name; i++) {
        if (same_text(invocation->command->options[i].name, name))
            return invocation->values[i];
    }
    return NULL;
}

bool whole_option(const struct invocation *invocation, const char *name, uint64_t *number)
{
    const char *text = option(invocation, name);
    if (text && !parse_size(text, number))
        return !complain("--%s needs a whole number, not '%s'", name, text);
    return true;
}

bool real_option(const struct invocation *invocation, const char *name, double *number)
{
    const char *text = option(invocation, name);
    char *end = NULL;
    if (!text)
        return true;
    *number = strtod(text, &end);
    if (end == text || (*end && !same_text(end, "%")) || !isfinite(*number) || *number < 0)
        return !complain("--%s needs a number that is not negative, not '%s'", name, text);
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
}

/* Sets `*attached` to a value that is part of the word. */
static const struct option_spec *find_option(const struct command *command, const char *word,
                                             const char **attached)
{
    size_t length = strcspn(word, "=");
    for (const struct option_spec *spec = command->options; spec->name; spec++) {
        if (word[1] == '-' && length == strlen(spec->name) + 2 &&
            starts_with(word + 2, spec->name)) {
            *attached = word[length] ? word + length + 1 : NULL;
            return spec;
        }
        if (word[1] == spec->letter) {
            *attached = word[2] ? word + 2 : NULL;
            return spec;
        }
    }
    return NULL;
}

/* Returns how many arguments it took, or 0 after a complaint. */
static size_t take_option(struct invocation *invocation, char **arguments)
{
    const struct command *command = invocation->command;
    const char *value = NULL;
    const struct option_spec *spec = find_option(command, arguments[0], &value);
    if (!spec)
        return !complain("%s has no option %s; see ioledger %s --help", command->name, arguments[0],
                         command->name);
    size_t taken = spec->value && !value ? 2 : 1;
    if (!spec->value && value)
        return !complain("--%s takes no value", spec->name);
    value = taken == 2 ? arguments[1] : value;
    if (spec->value && (!value || !value[0]))
        return !complain("--%s needs a value: %s", spec->name, spec->value);
    const char **slot = &invocation->values[spec - command->options];
    *slot = *slot && spec->separator
                ? pool_format(&invocation->texts, "%s%c%s", *slot, spec->separator, value)
            : value ? value
                    : "";
    return taken;
}

int command_invoke(const struct command *command, char **arguments)
{
    struct invocation invocation = {command, .words = arguments};
    bool takes_options = true;
    int status = -1;
    for (size_t taken = 1; status < 0 && *arguments; arguments += taken) {
        const char *word = *arguments;
        taken = 1;
        if (takes_options && (same_text(word, "--help") || same_text(word, "-h"))) {
            command_print_help(command);
            status = 0;
        } else if (takes_options && same_text(word, "--")) {
            takes_options = false;
        } else if (takes_options && word[0] == '-' && word[1]) {
            taken = take_option(&invocation, arguments);
            status = taken ? status : STATUS_ERROR;
        } else {
            invocation.words[invocation.count++] = *arguments;
            takes_options &= command->most_words != COMMAND_LINE;
        }
    }
    if (status < 0 &&
        (invocation.count < command->least_words || invocation.count > command->most_words))
        status = complain("%s; usage: ioledger %s %s",
                          invocation.count < command->least_words ? "too few arguments"
                                                                  : "too many arguments",
                          command->name, command->synopsis);
    if (status < 0) {
        invocation.words[invocation.count] = NULL;
        status = command->run(&invocation);
    }
    pool_free(&invocation.texts);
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
    for (length -= length != 0; length && path[length - 1] != '/';)
        length--;
    return format_text("%.*s%s", (int)length, path, relative);
}
