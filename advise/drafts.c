/* Making a draft of a rule's finding: whose calls they were, and how long they held the job up. */
#include "advise/layer.h"
#include "base/text.h"
#include "model/names.h"

bool was_advised(const struct subject *subject, const char *id)
{
    EACH(draft, subject->file_work->drafts) {
        if (same_text(draft->id, id))
            return true;
    }
    return false;
}

/* The totals of the site's line in the file, or NULL. */
static const struct line *line_of(const struct subject *subject, const struct site *site)
{
    if (!subject->summary || !site->line)
        return NULL;
    EACH(line, subject->summary->call_sites.lines) {
        if (line->total.line == site->line)
            return line;
    }
    return NULL;
}

/* A line that serves many datasets alike is no evidence against one of them. */
static bool speaks_for_its_line(const struct subject *subject, const struct site *site)
{
    const struct line *line = line_of(subject, site);
    return !line || line->datasets < 2 || site->row.time >= line->total.row.time / 2 ||
           both_ways(site->row.calls) > both_ways(line->total.row.calls) / 2;
}

static const struct site *site_or_first(const struct subject *subject, const struct site *site)
{
    if (site || !subject->summary)
        return site;
    const struct call_sites *all = &subject->summary->call_sites;
    return all->sites.count ? all->sites.items : NULL;
}

enum layer called_layer(const struct subject *subject, const struct site *site)
{
    site = site_or_first(subject, site);
    return site ? GREATER((enum layer)site->row.layer, subject->top) : subject->top;
}

/* Without a source file, Fortran shows in how its compilers spell a procedure's name. */
static enum language language_at(const struct site_row *row)
{
    if (matches_any("*.py:* <*>:*", ' ', row->source.text) ||
        matches_any("python* *.cpython-*", ' ', base_name(row->module.text)))
        return LANGUAGE_PYTHON;
    bool is_fortran = row->source.text[0]
                          ? matches_any("*.f:* *.F:* *.f??:* *.F??:*", ' ', row->source.text)
                          : matches_any("*_MOD_* *_mp_* *_ *_+0x*", ' ', row->function.text);
    return is_fortran ? LANGUAGE_FORTRAN : LANGUAGE_C;
}

const char *library_call_at(const struct site *site)
{
    return site && site->path && site->path->count ? site->path->frames->library.text : "";
}

static bool is_a_layers_binding(const char *package)
{
    EACH_LAYER(layer) {
        const char *binding = layer_advices[layer]->python_binding;
        if (binding && same_text(binding, package))
            return true;
    }
    return false;
}

/* The library or program that makes a site's calls, or NULL if the user's own code makes them. A
 * layer's own Python binding counts as the layer. */
static const char *tool_at(text_store *texts, const char *program, const struct site *site)
{
    program = base_name(program);
    if (matches_any(TOOL_PROGRAMS, ' ', program))
        return program;
    if (!site)
        return NULL;
    if (site->path && site->path->count && site->path->frames->wrapper.text[0])
        return site->path->frames->wrapper.text;
    const char *call = library_call_at(site);
    if (call[0] && !is_a_layers_binding(call))
        return format_in(texts, "%.*s", (int)strcspn(call, "."), call);
    const char *module = base_name(site->row.module.text);
    return !site->row.source.text[0] && matches_any("lib*.so*", ' ', module) ? module : NULL;
}

/* `site` may be NULL. */
static struct site_words words_for(const struct subject *subject, const struct site *site)
{
    struct known_answers *known = &subject->file_work->known;
    const char *program =
        subject->summary ? process_of(subject->profile, subject->summary->file->uses)->program.text
                         : "";
    if (!site)
        return (struct site_words){.tool = tool_at(subject->texts, program, NULL), LANGUAGE_C};
    /* A site without frames has nothing to be known by. */
    bool is_kept = site->path && site->path->count;
    size_t slot = known->words.count;
    if (is_kept)
        slot = map_intern(&known->word_slots, (uintptr_t)site->path, program, slot);
    if (slot < known->words.count)
        return known->words.items[slot];
    text_store *texts = is_kept ? &known->texts : subject->texts;
    struct site_words words = {site_text(texts, &site->row), tool_at(texts, program, site),
                               language_at(&site->row)};
    if (is_kept)
        APPEND(known->words, words);
    return words;
}

/* The region in which the site's line made all its calls on the file, or NULL. */
static const char *region_of_line(const struct subject *subject, const struct site *site)
{
    const char *region = site->row.region.text;
    if (!subject->summary || !region || !region[0])
        return NULL;
    const struct line *line = line_of(subject, site);
    return !line || same_text(line->region, region) ? region : NULL;
}

static const char *command_of(const struct subject *subject)
{
    if (subject->step)
        return step_command(subject->step);
    const struct profile_file *file = subject->summary ? subject->summary->file : NULL;
    const char *command = file ? process_of(subject->profile, file->uses)->command.text : NULL;
    for (size_t i = 1; file && i < file->use_count; i++) {
        if (!same_text(command, process_of(subject->profile, &file->uses[i])->command.text))
            return NULL;
    }
    return command;
}

void set_subject(struct finding *advice, const struct subject *subject, const struct site *site)
{
    if (subject->summary) {
        advice->path = subject->summary->file->row.path.text;
        advice->host = subject->summary->file->host;
        advice->is_of_many_files = subject->summary->file->is_imported;
    }
    struct site_words words = words_for(subject, site_or_first(subject, site));
    if (site) {
        advice->site = words.site;
        advice->line = line_key(&site->row);
        advice->region = region_of_line(subject, site);
    }
    if (site && !advice->dataset && !advice->is_of_the_file && site->row.dataset.text[0] &&
        speaks_for_its_line(subject, site))
        advice->dataset = site->row.dataset.text;
    advice->command = command_of(subject);
    advice->files = GREATER(subject->files, 1);
    advice->datasets = advice->dataset != NULL;
    advice->step = subject->step ? subject->step->number : UNKNOWN;
    advice->layer = called_layer(subject, site);
    advice->language = words.language;
    advice->tool = words.tool;
    advice->bytes = UNKNOWN;
}

/* A time that the evidence quotes may be longer than the run. These figures let the phrase "summed"
 * say why. */
static void note_sums(struct finding *advice, const struct subject *subject)
{
    if (figure_named(advice, "time"))
        add_figures(subject->texts, advice,
                    FIGURES(AS_FLAG("has_several_ranks", subject->sharers > 1),
                            AS_FLAG("has_overlap", calls_overlap(subject))));
}

uint64_t elapsed_time(const struct subject *subject, uint64_t summed)
{
    uint64_t time = or_none(summed) / GREATER(subject->sharers, 1);
    if (subject->elapsed_fraction > 0 && subject->elapsed_fraction < 1)
        time = (uint64_t)((double)time * subject->elapsed_fraction);
    return time;
}

/* The time asleep in the calls that open, close or sync a file at a layer that moves no data in
 * them. That says nothing of how its reads and writes fare. */
static uint64_t blocked_without_data(const struct call_sites *call_sites)
{
    uint64_t blocked = 0;
    EACH(site, call_sites->sites) {
        if (site->call && has_layer(layers_with(BY_OFFSET), (enum layer)site->row.layer))
            blocked += or_none(site_waits(call_sites, site)->blocked);
    }
    return blocked;
}

/* Where waits were not measured, any of the time may have been one. `site` may be NULL. */
static bool has_waited(const struct subject *subject, const struct site *site, uint64_t time)
{
    const struct summary *summary = subject->summary;
    if (!summary || !measures_waits(process_of(subject->profile, summary->file->uses)))
        return true;
    uint64_t blocked = summary->time.ledger.states[TIME_BLOCKED];
    if (blocked > time / 4 && site && !site->call)
        blocked = less(blocked, blocked_without_data(&summary->call_sites));
    return blocked > time / 4;
}

void add_advice(const struct subject *subject, const struct site *site, struct finding advice)
{
    advice.time = or_none(advice.time);
    /* Waiting for a processor is no cost of the calls. */
    if (subject->summary && advice.urgency != URGENCY_HANG)
        advice.time = less_queueing(subject, advice.dataset, advice.time);
    if (advice.payoff == PAYS_NOWHERE)
        advice.cost = elapsed_time(subject, take_from(&advice.time, UINT64_MAX));
    else if (advice.payoff != PAYS_ANYWHERE && has_waited(subject, site, advice.time))
        advice.payoff = PAYS_ANYWHERE;
    if (advice.payoff == PAYS_IF_CALLS_WAIT)
        return;
    advice = copy_finding(subject->texts, advice);
    set_subject(&advice, subject, site);
    note_sums(&advice, subject);
    advice.time = elapsed_time(subject, advice.time) * advice.files;
    advice.cost *= advice.files;
    if (advice.payoff == PAYS_ON_PARALLEL_STORAGE) {
        advice.payoff = PAYS_NOT_HERE;
        advice.cost = advice.time;
        advice.time = 0;
    }
    if (advice.hints.pairs[0] && !advice.hints.pattern && advice.path)
        advice.hints.pattern = pattern_for(subject->texts, advice.path);
    APPEND(subject->file_work->drafts, advice);
}

void add_ignored_hint(const struct subject *subject, const struct hint_row *hint, const char *cause,
                      const struct figure *more)
{
    struct finding advice = {"hint-ignored", cause,
                             .figures = FIGURES(AS_TEXT("ignored_hint", hint->key.text),
                                                AS_TEXT("asked", hint->asked.text),
                                                AS_TEXT("in_effect", hint->in_effect.text),
                                                AS_FLAG("is_from_hints_file", hint->is_applied))};
    add_figures(subject->texts, &advice, more);
    add_advice(subject, opening_site(subject), advice);
}
