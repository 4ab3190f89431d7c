/* `ioledger advise`: prints what to change in a job's I/O, as text or JSON.
 *
 * The advice itself comes from advise/. The text puts missed layers and failed calls first, since
 * those matter more than any tuning. With --hints, the changes that are hints also go to a file for
 * `ioledger run`. */
#include "advise/advice.h"
#include "findings/wording/wording.h"
#include "reduce/replacement.h"
#include "tools/command.h"
#include "tools/render/answer.h"
#include "tools/render/json_fields.h"
#include "tools/render/time_words.h"
#include "tools/render/validation_output.h"
#include "tools/render/words.h"
#include "tools/replaying/trials.h"
#include "validate/losses.h"
#include "views/failures.h"

enum {
    ADVICE_IN_TEXT = 20
};

static layer_set unseen_layers(const struct validation *validation)
{
    layer_set layers = 0;
    EACH_LAYER(layer) {
        if (state_is_fault(validation->states[layer]))
            layers |= 1U << layer;
    }
    return layers;
}

static void write_hints(struct json *json, const struct finding *advice)
{
    const struct hint_change *hints = &advice->hints;
    json_array(json, "hints");
    for (size_t i = 0; i < COUNT_OF(hints->pairs) && hints->pairs[i]; i += 2) {
        json_object(json, NULL);
        json_text(json, "pattern", hints->pattern);
        json_text(json, "key", hints->pairs[i]);
        json_text(json, "value", hints->pairs[i + 1]);
        json_end(json);
    }
    json_end(json);
    if (!advice->forecast.counter) {
        json_text(json, "forecast", NULL);
        return;
    }
    json_object(json, "forecast");
    json_text(json, "layer", layer_key(advice->forecast.layer));
    json_text(json, "counter", advice->forecast.counter);
    json_number(json, "before", advice->forecast.before);
    json_number(json, "after", advice->forecast.after);
    json_end(json);
}

static void print_hints(const struct finding *advice)
{
    LOCAL_TEXTS(texts);
    const struct forecast *forecast = &advice->forecast;
    const char *text = change_of_hints_text(texts, &advice->hints);
    if (forecast->counter) {
        bool is_size = starts_with(forecast->counter, "bytes_");
        const char *(*words)(text_store *, uint64_t) = is_size ? size_text : count_text;
        text = format_in(texts, "%s, which should cut its %s %s%s from %s to about %s", text,
                         layer_title(forecast->layer), is_size ? "bytes " : "",
                         forecast->counter + (is_size ? strlen("bytes_") : 0),
                         words(texts, forecast->before), words(texts, forecast->after));
    }
    print_wrapped(stdout, "   hint:", 13, text);
}

static void write_gain(struct json *json, const struct finding *advice)
{
    const struct trial_row *trial = &advice->trial;
    json_text(json, "not_measured", trial->outcome == TRIAL_NOT_MADE ? trial->change.text : NULL);
    if (!is_measured(advice)) {
        json_text(json, "gain", NULL);
        return;
    }
    json_object(json, "gain");
    json_real(json, "factor", (double)trial->factor / 1000);
    json_real(json, "least", (double)trial->least / 1000);
    json_real(json, "most", (double)trial->most / 1000);
    json_number(json, "rounds", trial->rounds);
    json_text(json, "change", trial->change.text);
    json_end(json);
}

static void write_advice(struct json *json, const char *key, finding_list list)
{
    json_array(json, key);
    EACH(advice, list) {
        json_object(json, NULL);
        JSON_FIELDS(json, add_advice_fields, advice);
        json_evidence(json, advice);
        write_hints(json, advice);
        write_gain(json, advice);
        json_end(json);
    }
    json_end(json);
}

static void print_json(const struct analysis *analysis, const struct advice_list *list)
{
    struct json json = json_document(stdout, 3);
    write_advice(&json, "advice", list->advice);
    write_advice(&json, "tried", list->withdrawn);
    json_layers(&json, "unseen", unseen_layers(&analysis->validation));
    json_end(&json);
}

static void print_failure(const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    struct report report = whole_report(analysis);
    failure_list failures = failures_in(&report);
    if (failures.count && failures.items->is_serious)
        print_wrapped(stdout, "", 0,
                      format_in(texts, "Before any tuning: %s. See `ioledger report`.",
                                failure_text(texts, failures.items)));
    free(failures.items);
    finding_list losses = losses_in(texts, &analysis->profile);
    EACH(loss, losses)
        print_wrapped(stdout, "", 0,
                      format_in(texts, "Before any tuning%s%s: %s", loss->path ? ", see " : "",
                                loss->path ? loss->path : "", finding_evidence(texts, loss)));
    free(losses.items);
}

static void print_outline(const struct analysis *analysis)
{
    LOCAL_TEXTS(texts);
    const struct profile *profile = &analysis->profile;
    const char *outline = job_outline(texts, profile);
    uint64_t time = time_if_known(&analysis->validation, profile->elapsed.longest);
    bool is_clean = validation_is_clean(&analysis->validation);
    if (time == UNKNOWN || (!time && !is_clean))
        printf("%s. The time in I/O is unknown.\n", outline);
    else
        printf("%s, of which the slowest %s spent %s%s in I/O.\n", outline,
               rank_or_process(&profile->participants),
               profile->elapsed.shared ? "roughly "
               : is_clean              ? ""
                                       : "at least ",
               time_text(texts, time));
}

static void print_paragraph(const char *text)
{
    if (text[0])
        print_wrapped(stdout, "\n", 0, text);
}

/* Prints what follows the findings, so that neither a short list nor an empty one is taken to mean
 * that all is well. */
static void print_conclusion(const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    finding_list advice = overview->findings.advice.advice;
    size_t savings = 0;
    bool has_costs = false; /* some finding describes a large cost that it has no cure for */
    EACH(each, advice) {
        savings += each->time != 0;
        has_costs |= each->is_large_cost;
    }
    if (savings > 1)
        print_paragraph("The savings do not add up: several findings may be about the same time.");
    if (advice.count && (severity_of(advice.items) == SEVERITY_HIGH || has_costs))
        return;

    const char *next_step = next_step_sentence(texts, overview);
    if (overview->findings.list.count || overview->findings.advice.withdrawn.count)
        print_paragraph(next_step);
    else
        print_paragraph(no_finding_sentence(texts, overview)); /* includes the next step */
    if (next_step[0])
        print_paragraph(around_sentence(texts, overview));
    if (advice.count)
        return;
    if (unseen_layers(&overview->report->analysis->validation))
        print_paragraph(
            "No advice can be given on the I/O that was not counted, and it may well "
            "be slow. `ioledger check` says what it was, and whether it can be counted.");
    else
        puts("`ioledger report` shows where the time went.");
}

static void print_advice(const struct analysis *analysis, const struct finding *advice,
                         size_t number)
{
    LOCAL_TEXTS(texts);
    printf("\n%zu. %s [%s]", number, advice->id, severity_key(severity_of(advice)));
    if (is_measured(advice))
        printf(", %s", gain_text(texts, advice));
    else if (advice->time)
        printf(", could save up to %s", time_text(texts, advice->time));
    putchar('\n');
    if (advice->path)
        printf("   file:     %s%s\n", plain(texts, path_text(texts, advice->path, advice->host)),
               like_it(texts, advice->files));
    const struct participants *participants = &analysis->profile.participants;
    if (has_several_steps(participants) && advice->step != UNKNOWN)
        printf("   in:       %s\n",
               plain(texts, step_text(texts, &participants->steps.items[advice->step])));
    else if (advice->command && !same_text(advice->command, job_command(&analysis->profile)))
        printf("   in:       %s\n", plain(texts, advice->command));
    if (advice->dataset)
        printf("   dataset:  %s%s\n", plain(texts, advice->dataset),
               like_it(texts, advice->datasets));
    if (advice->site)
        printf("   from:     %s\n", plain(texts, advice->site));
    if (advice->region)
        printf("   region:   %s\n", plain(texts, advice->region));
    print_wrapped(stdout, "   evidence:", 13, finding_evidence(texts, advice));
    print_wrapped(stdout, "   change:", 13, finding_fix(texts, advice));
    if (advice->hints.pairs[0])
        print_hints(advice);
    if (advice->trial.outcome)
        print_wrapped(stdout, "   replay:", 13, trial_sentence(texts, advice));
}

static void print_withdrawn(finding_list withdrawn)
{
    LOCAL_TEXTS(texts);
    if (withdrawn.count)
        puts("\nTried, and withdrawn for lack of a gain:");
    EACH(advice, withdrawn)
        print_wrapped(stdout, "-", 2,
                      format_in(texts, "%s (%s). %s", advice->id,
                                place_text(texts, advice, advice->path),
                                trial_sentence(texts, advice)));
}

static void print_text(const struct overview *overview)
{
    LOCAL_TEXTS(texts);
    const struct analysis *analysis = overview->report->analysis;
    const struct advice_list *list = &overview->findings.advice;
    if (unseen_layers(&analysis->validation))
        print_wrapped(
            stdout, "", 0,
            format_in(texts, "%s The advice covers only what was seen: see `ioledger check`.",
                      validation_sentence(texts, &analysis->profile, &analysis->validation)));
    print_outline(analysis);
    print_failure(analysis);
    EACH(note, analysis->validation.notes) {
        if (is_a_warning(note))
            print_wrapped(stdout, "", 0, finding_evidence(texts, note));
    }
    for (size_t i = 0; i < LESSER(list->advice.count, ADVICE_IN_TEXT); i++)
        print_advice(analysis, &list->advice.items[i], i + 1);
    if (list->advice.count > ADVICE_IN_TEXT)
        printf("\n%s more: use --json.\n", count_text(texts, list->advice.count - ADVICE_IN_TEXT));
    print_withdrawn(list->withdrawn);
    print_conclusion(overview);
}

static void print_next_step(hint_list hints, const char *path)
{
    LOCAL_TEXTS(texts);
    if (hints.count && path)
        printf("\nTry the hints on the unchanged program: ioledger run --hints %s -- ...\n",
               plain(texts, quoted(texts, path)));
    else if (hints.count)
        puts("\nThe hints need no recompiling: --hints FILE writes them for `ioledger run`.");
    else if (path)
        printf("\nNo finding can be applied by hints, so %s has none.\n", plain(texts, path));
}

/* Replaces the analysis by one that has the measured gains. False after a complaint, with the
 * analysis closed. */
static bool measure(struct analysis *analysis, const struct invocation *invocation)
{
    const char *output = option(invocation, "output");
    struct replay_settings settings;
    double seconds = 120;
    struct log measured = {0};
    struct error error = {"there is not enough memory"};
    bool has_options =
        read_replay_settings(&settings, invocation) && real_option(invocation, "time", &seconds);
    bool is_done =
        has_options && measure_advice(&measured, analysis, &settings,
                                      (uint64_t)(LESSER(seconds, 1e9) * NANOSECONDS), &error);
    analysis_close(analysis);
    if (is_done && output)
        is_done = log_write(&measured, output, &error);
    if (is_done)
        is_done = analysis_of(analysis, measured);
    else
        log_free(&measured);
    if (has_options && !is_done)
        complain("cannot measure the advice on %s: %s", invocation->words[0], error.message);
    return is_done;
}

/* False after a complaint. */
static bool check_measuring_options(const struct invocation *invocation)
{
    const char *output = option(invocation, "output");
    const char *given = replay_option_given(invocation);
    struct error error;
    if (output || option(invocation, "time"))
        given = output ? "output" : "time";
    if (given && !option(invocation, "measure")) {
        complain("--%s needs --measure", given);
        return false;
    }
    if (output && !(spares_input(output, invocation->words[0], &error) &&
                    spares_other_files(output, &error))) {
        complain("%s", error.message);
        return false;
    }
    return true;
}

static int run(struct invocation *invocation)
{
    struct analysis analysis;
    const char *path = option(invocation, "hints");
    if (path && !may_write_output(invocation, path))
        return STATUS_ERROR;
    if (!check_measuring_options(invocation) || !open_log(&analysis, invocation->words[0]))
        return STATUS_ERROR;
    if (option(invocation, "measure") && !measure(&analysis, invocation))
        return STATUS_ERROR;
    struct report report = whole_report(&analysis);
    struct overview overview;
    overview_build(&overview, &report);
    hint_list hints = hints_of_advice(&overview.findings.advice);
    struct error error;
    const char *heading = hints.count ? "From ioledger advise, for ioledger run --hints"
                                      : "None of the findings can be applied by hints";
    int status = 0;
    if (path && !hints_write(hints, path, heading, &error)) {
        status = complain("%s", error.message);
    } else if (option(invocation, "json")) {
        print_json(&analysis, &overview.findings.advice);
    } else {
        print_text(&overview);
        print_next_step(hints, path);
    }
    hints_free(&hints);
    overview_free(&overview);
    analysis_close(&analysis);
    return status;
}

const struct command advise_command = {
    "advise",
    "[--json] [--hints FILE] [--measure [OPTIONS]] LOG",
    "say what to change, ranked by the time that each change could save",
    "Each finding names the file, the dataset and the call site, gives the evidence, and says what "
    "to change in the libraries that the job used. A bad pattern of access is listed however small "
    "the run, and its severity depends on the time that changing it could save: high if that is at "
    "least 20% of the run and 0.1 s, medium if it is at least 5% and 10 ms, and otherwise info. A "
    "hang is always high. With --measure, each change is tried on replays of a log from `ioledger "
    "run --record`. The advice is then ranked by the gain, and withdrawn if it gains nothing.",
    "0; 2 on error.",
    1,
    1,
    {{"json", NULL, "as JSON"},
     {"hints", "FILE", "also write the changes that need no recompiling, for run --hints"},
     {"measure", NULL, "replay the job with and without each change, and give the gain"},
     {"time", "SECONDS", "start no replay that would end after this long (default: 120)"},
     {"output", "LOG", "write a copy of the log that has the gains, for report and advise", 'o'},
     REPLAY_OPTIONS},
    run,
    {{"List what to change", "ioledger advise app.iol"},
     {"Measure what each change would gain", "ioledger advise --measure app.iol"},
     {"Write the changes that are hints to a file", "ioledger advise --hints app.hints app.iol"},
     {"Try those hints on the unchanged program",
      "ioledger run --hints app.hints -- mpiexec -n 4 ./app"}},
};
