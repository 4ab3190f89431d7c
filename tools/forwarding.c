/* Making Open MPI forward the profiler's variables to other hosts.
 *
 * Open MPI gives ranks on other hosts only the variables that it is told to. There are two ways to
 * tell it, -x and the parameter mca_base_env_list, and a job that uses both is aborted. So our
 * variables are added to the user's list if there is one, and are otherwise given with -x. */
#include "base/sys.h"
#include "tools/environment.h"
#include "tools/render/words.h"

#include <unistd.h>

#define LIST "mca_base_env_list"

/* The launcher's real path if it is Open MPI's, or NULL. */
static const char *open_mpi_launcher(text_store *texts, const char *name)
{
    char path[JOB_PATH_SIZE];
    if (!is_launcher(name) || !find_program(name, environ, path, sizeof path))
        return NULL;
    char *real = realpath(path, NULL);
    if (!real)
        return NULL;
    keep_text(texts, real);
    if (!matches_any("orterun mpirun mpirun.openmpi", ' ', base_name(real)))
        return NULL;
    const char *info = format_in(texts, "%.*sompi_info", (int)(base_name(real) - real), real);
    return access(info, X_OK) == 0 ? real : NULL;
}

struct variable_list {
    const char *value; /* NULL if there is none */
    const char *delimiter;
};

/* Asks ompi_info for the list and its delimiter, because only Open MPI knows which parameter files
 * there are, and which of them wins. It is told to load no components, since that would make it
 * twenty times as slow. */
static void ask_for_list(text_store *texts, const char *launcher, struct variable_list *list)
{
    const char *info =
        format_in(texts, "%.*sompi_info", (int)(base_name(launcher) - launcher), launcher);
    /* Neither ompi_info nor its shell is part of the job. */
    const char *preload = format_in(texts, "%s", getenv("LD_PRELOAD"));
    unsetenv("LD_PRELOAD");
    // NOLINTNEXTLINE(cert-env33-c)
    FILE *stream = popen(format_in(texts,
                                   "OMPI_MCA_mca_base_component_disable_dlopen=1 "
                                   "%s --parsable --param mca base --level 9 </dev/null 2>&1",
                                   quoted(texts, info)),
                         "re");
    setenv("LD_PRELOAD", preload, true);
    char *line = NULL;
    size_t capacity = 0;
    while (stream && getline(&line, &capacity, stream) > 0) {
        const char *value = strstr(line, ":value:");
        value = value ? value + strlen(":value:") : "";
        /* ompi_info quotes a value that holds a colon. */
        int quotes = value[0] == '"' && strchr(value, ':');
        int length = (int)strcspn(value, "\n") - 2 * quotes;
        if (length > 0 && starts_with(line, "mca:mca:base:param:" LIST ":value:"))
            list->value = format_in(texts, "%.*s", length, value + quotes);
        if (length > 0 && starts_with(line, "mca:mca:base:param:" LIST "_delimiter:value:"))
            list->delimiter = format_in(texts, "%.*s", length, value + quotes);
    }
    free(line);
    if (stream)
        pclose(stream);
}

/* Whether a file that the command line names has a list, which is then the user's to complete. */
static bool has_list_in_named_file(char **command)
{
    LOCAL_TEXTS(texts);
    static char content[1 << 16];
    for (char **word = command; word[0] && word[1]; word++) {
        bool names_files = matches_any("-tune --tune -am --am mca_*param_file*", ' ', *word);
        for (const char *name = names_files ? word[1] : NULL; name; name = next_item(name, ',')) {
            sys_read_file(format_in(texts, "%.*s", (int)strcspn(name, ","), name), content,
                          sizeof content);
            if (strstr(content, LIST))
                return true;
        }
    }
    return false;
}

static word_list our_variables(text_store *texts)
{
    word_list names = {0};
    for (char **variable = environ; *variable; variable++) {
        if (starts_with(*variable, "IOLEDGER_") || starts_with(*variable, "LD_PRELOAD="))
            APPEND(names,
                   (char *)format_in(texts, "%.*s", (int)strcspn(*variable, "="), *variable));
    }
    return names;
}

/* Adds the names to the user's mca_base_env_list, on the command line or in the environment.
 * Returns false if the user has no such list. */
static bool add_to_list(text_store *texts, const char *launcher, char **command, word_list names)
{
    const char *delimiter = getenv("OMPI_MCA_" LIST "_delimiter");
    struct variable_list list = {getenv("OMPI_MCA_" LIST), delimiter ? delimiter : ";"};
    /* Open MPI 5 lets -x stand beside a list in a file, and takes half a second to answer. */
    if (same_text(base_name(launcher), "orterun"))
        ask_for_list(texts, launcher, &list);
    char **given = NULL;
    for (char **word = command; word[0] && word[1]; word++) {
        if (same_text(*word, LIST))
            given = word + 1;
        if (same_text(*word, LIST "_delimiter"))
            list.delimiter = word[1];
    }
    const char *value = given ? *given : list.value;
    if (!value)
        return false;
    EACH(name, names)
        value = format_in(texts, "%s%s%s", value, list.delimiter, *name);
    if (given)
        *given = (char *)value;
    else
        setenv("OMPI_MCA_" LIST, value, true);
    return true;
}

word_list with_forwarding(char **command, text_store *texts)
{
    const char *launcher = open_mpi_launcher(texts, command[0]);
    word_list names = our_variables(texts);
    bool needs_options = launcher && !has_list_in_named_file(command);
    if (needs_options && add_to_list(texts, launcher, command, names))
        needs_options = false;
    word_list words = {0};
    for (char **word = command; *word; word++) {
        APPEND(words, *word);
        /* In `mpiexec A : B`, each program has options of its own. */
        bool begins_program = word == command || same_text(*word, ":");
        if (!needs_options || !begins_program)
            continue;
        EACH(name, names) {
            APPEND(words, "-x");
            APPEND(words, *name);
        }
    }
    APPEND(words, NULL);
    free(names.items);
    return words;
}
