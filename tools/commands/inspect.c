/* `ioledger inspect`: says what a run of a program would capture, without running it.
 *
 * planner/prediction.h finds each layer's libraries and how they would be hooked. This file turns
 * that into the states and findings that `check` would give, so that both commands use the same
 * words. */
#include "job/job.h"
#include "model/names.h"
#include "planner/prediction.h"
#include "tools/command.h"
#include "tools/render/attachments.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"
#include "validate/obstacles.h"

#include <unistd.h>

static void add_notes(struct validation *validation, const struct prediction *prediction,
                      bool may_load_layers)
{
    LOCAL_TEXTS(texts);
    struct stat status;
    if (prediction->is_script)
        add_note(validation, "script", FIGURES(AS_TEXT("interpreter", prediction->program)));
    if (may_load_layers) {
        const char *layers = layers_text(texts, UPPER_LAYERS, layer_title, ", ", " or ");
        add_note(validation, "loads-libraries", FIGURES(AS_TEXT("layers", layers)));
    }
    if (stat(prediction->program, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) &&
        validation_is_clean(validation))
        add_note(validation, "setuid", NULL);
    EACH(name, prediction->absent_libraries)
        add_note(validation, "absent-library", FIGURES(AS_TEXT("library", *name)));
}

static enum layer_state state_of_attachment(const struct attachment_row *attachment)
{
    if (attachment->route == ROUTE_NONE)
        return STATE_MISSED;
    return is_blocked(attachment) ? STATE_PARTIAL : STATE_CAPTURED;
}

static void validate_prediction(struct validation *validation, const struct prediction *prediction)
{
    LOCAL_TEXTS(texts);
    *validation = (struct validation){0};
    EACH(attachment, prediction->attachments) {
        enum layer_state *state = &validation->states[attachment->layer];
        enum layer_state own = state_of_attachment(attachment);
        /* The program comes first, and its own copy shadows a shared one. */
        bool is_shadowed = *state == STATE_MISSED && prediction->attachments.items[0].is_static;
        if (!is_shadowed)
            *state = *state == STATE_UNUSED || *state == own ? own : STATE_PARTIAL;
        if (is_blocked(attachment))
            add_finding(validation, finding_of_obstacle(texts, attachment));
    }
    /* A program with no upper layer of its own may get one from a library that was not seen. */
    bool is_unsure = prediction->loads_libraries || prediction->absent_libraries.count;
    EACH_UPPER_LAYER(layer)
        is_unsure &= validation->states[layer] == STATE_UNUSED;
    EACH_UPPER_LAYER(layer) {
        if (is_unsure && validation_lists(validation, layer))
            validation->states[layer] = STATE_RUN_TIME;
    }
    add_notes(validation, prediction, is_unsure);
}

static void print_json(const struct prediction *prediction, const struct validation *validation)
{
    struct json json = json_document(stdout, 3);
    json_text(&json, "program", prediction->program);
    json_validation(&json, validation);
    json_array(&json, "attachments");
    EACH(attachment, prediction->attachments) {
        json_object(&json, NULL);
        json_attachment(&json, attachment);
        json_end(&json);
    }
    json_end(&json);
    json_end(&json);
}

static void print_text(const struct prediction *prediction, const struct validation *validation)
{
    LOCAL_TEXTS(texts);
    static const char *const state_texts[] = {[STATE_UNUSED] = "not in this program",
                                              [STATE_CAPTURED] = "will be captured",
                                              [STATE_PARTIAL] = "will be captured only in part",
                                              [STATE_MISSED] = "will be MISSED",
                                              [STATE_RUN_TIME] =
                                                  "not linked; may be loaded at run time"};
    printf("%s\n\n", plain(texts, prediction->program));
    EACH_LAYER_DOWNWARDS(layer) {
        if (validation_lists(validation, layer))
            printf("%-7s %s\n", layer_title(layer), state_texts[validation->states[layer]]);
    }
    puts("\nfound in the program:");
    EACH_LAYER_DOWNWARDS(layer) {
        EACH(attachment, prediction->attachments) {
            if (attachment->layer == layer)
                print_attachment(stdout, attachment);
        }
    }
    print_findings(stdout, validation, SIZE_MAX);
}

static int explain(enum elf_problem problem, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return complain("cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return complain("cannot read %s: %s", path, strerror(EISDIR));
    if (problem == ELF_FOREIGN)
        return complain("%s is built for another processor or word size; inspect it with an "
                        "ioledger built for that one",
                        path);
    if (problem == ELF_DAMAGED)
        return complain("%s is a damaged or truncated ELF file", path);
    return complain("%s is neither an ELF executable nor a script with a #! line", path);
}

static int run(struct invocation *invocation)
{
    char found[JOB_PATH_SIZE];
    const char *path = invocation->words[0];
    const char *route = option(invocation, "attach");
    const char *symbols = option(invocation, "symbols");
    if (access(path, F_OK) != 0 && find_program(path, environ, found, sizeof found))
        path = found;
    if (route && !same_text(route, "entry") && !same_text(route, "imports"))
        return complain("--attach must be entry or imports, not '%s'", route);
    if (symbols && !strchr(symbols, ':') && access(symbols, R_OK) != 0)
        return complain("cannot read %s: %s", symbols, strerror(errno));
    struct circumstances circumstances = {symbols ? symbols : getenv("IOLEDGER_SYMBOLS"),
                                          IOLEDGER_HAS_DECODER ? OBSTACLE_NONE
                                                               : OBSTACLE_NO_DECODER};
    const char *search = getenv("IOLEDGER_SEARCH");
    circumstances.searches =
        !option(invocation, "no-search") && !(search && same_text(search, "0"));
    if (route && same_text(route, "imports"))
        circumstances.to_patching = OBSTACLE_IMPORTS_CHOSEN;

    struct prediction prediction;
    enum elf_problem problem = predict(&prediction, path, circumstances);
    int status = 0;
    if (problem) {
        status = explain(problem, prediction.program);
    } else {
        struct validation validation;
        validate_prediction(&validation, &prediction);
        (option(invocation, "json") ? print_json : print_text)(&prediction, &validation);
        status = validation_is_clean(&validation) ? 0 : STATUS_FOUND_FAULT;
        validation_free(&validation);
    }
    prediction_free(&prediction);
    return status;
}

const struct command inspect_command = {
    "inspect",
    "[--json] [OPTIONS] BINARY",
    "say, without running it, what will be captured in a program",
    "Reads the program and the libraries that it needs. For each layer it gives the library and "
    "its version, whether that is static or shared, how its functions will be hooked, and what to "
    "do about a layer that will be missed.",
    "0; 1 if a layer will be missed; 2 on error.",
    1,
    1,
    {{"json", NULL, "as JSON"},
     {"symbols", "FILE",
      "the unstripped or debug file of a stripped program, or a directory of such",
      .separator = ':'},
     {"no-search", NULL, "do not search a stripped program's code for its static layers"},
     {"attach", "METHOD",
      "entry (the default) hooks functions at their entry points; imports hooks import tables, and "
      "patches no code"}},
    run,
    {{"See what a run of a program would capture", "ioledger inspect ./app"},
     {"Do that for a stripped program, with its debug file",
      "ioledger inspect --symbols app.debug ./app"}},
};
