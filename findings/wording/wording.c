#include "findings/wording/wording.h"
#include "base/sys.h"
#include "base/text.h"
#include "findings/wording/tables.h"
#include "records/words.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Whose changes a text has named so far. It matters only for a finding that has a tool. */
struct voices {
    bool has_users;    /* in the tool's terms, or a command to run */
    bool has_librarys; /* a call of the layer's */
};

/* One template being filled in. */
struct expansion {
    text_store *texts;
    const struct finding *finding;
    enum language language; /* that the template is written for */
    struct voices *voices;
};

static const char *expand(struct expansion expansion, const char *template);

/* The general tables, then each layer's, and then NULL. */
static const struct layer_wording *table_at(size_t index)
{
    static const struct layer_wording *const general[] = {&capture_wording, &failure_wording,
                                                          &advice_wording};
    if (index < COUNT_OF(general))
        return general[index];
    index -= COUNT_OF(general);
    return index < LAYERS ? layer_wordings[index] : NULL;
}

static const struct wording *wording_named(const char *key)
{
    for (size_t i = 0; table_at(i); i++) {
        for (const struct wording *each = table_at(i)->findings; each && each->key; each++) {
            if (same_text(each->key, key))
                return each;
        }
    }
    return NULL;
}

/* Findings of several ids may share the wording of one cause, under the id "*". */
static const struct wording *wording_of(text_store *texts, const struct finding *finding)
{
    static const struct wording unknown = {"", "unknown", "unknown"};
    const struct wording *wording = NULL;
    if (finding->cause)
        wording = wording_named(format_in(texts, "%s/%s", finding->id, finding->cause));
    if (finding->cause && !wording)
        wording = wording_named(format_in(texts, "*/%s", finding->cause));
    if (!wording)
        wording = wording_named(finding->id);
    return wording ? wording : &unknown;
}

static const struct phrase *phrase_in(const struct phrase *phrases, const char *key)
{
    for (const struct phrase *phrase = phrases; phrase && phrase->key; phrase++) {
        if (same_text(phrase->key, key))
            return phrase;
    }
    return NULL;
}

static const struct phrase *changes_for(const char *tool)
{
    for (const struct tool_wording *each = tool_wordings; tool && each->names; each++) {
        if (matches_any(each->names, ' ', tool))
            return each->changes;
    }
    return NULL;
}

/* The phrase in the words of the finding's tool, or NULL. */
static const struct phrase *phrase_of_tool(const struct finding *finding, const char *key)
{
    LOCAL_TEXTS(texts);
    const struct phrase *changes = changes_for(finding->tool);
    if (!changes)
        return NULL;
    const struct phrase *for_layer =
        phrase_in(changes, format_in(texts, "%s/%s", key, layer_key(finding->layer)));
    return for_layer ? for_layer : phrase_in(changes, key);
}

// NOLINTNEXTLINE(misc-no-recursion)
static const char *expand_phrase(struct expansion expansion, const char *key)
{
    const struct finding *finding = expansion.finding;
    const struct phrase *phrase = phrase_of_tool(finding, key);
    if (phrase) {
        expansion.voices->has_users = true;
        expansion.language = finding->language;
        return expand(expansion, phrase->text);
    }
    phrase = phrase_in(layer_wordings[finding->layer]->changes, key);
    if (matches_any("rechunk new_layout use_hint faster_filter", ' ', key))
        expansion.voices->has_users = true;
    else if (phrase)
        expansion.voices->has_librarys = true;
    for (size_t i = 0; !phrase && table_at(i); i++)
        phrase = phrase_in(table_at(i)->phrases, key);
    if (!phrase)
        return "unknown";
    /* A tool's authors are given the layer's own call. */
    const char *const versions[LANGUAGES] = {phrase->text, phrase->fortran, phrase->python};
    bool has_version = versions[finding->language] && !finding->tool;
    expansion.language = has_version ? finding->language : LANGUAGE_C;
    return expand(expansion, versions[expansion.language]);
}

static struct figure figure_for_name(const struct finding *finding, const char *name)
{
    const struct figure *figure = figure_named(finding, name);
    if (figure)
        return *figure;
    if (same_text(name, "path"))
        return (struct figure)AS_TEXT(name, finding->path);
    if (same_text(name, "dataset"))
        return (struct figure)AS_TEXT(name, finding->dataset);
    if (same_text(name, "site"))
        return (struct figure)AS_TEXT(name, finding->site);
    if (same_text(name, "files"))
        return (struct figure)AS_COUNT(name, finding->files);
    if (same_text(name, "time_around"))
        return (struct figure)AS_TIME(name, finding->time_around);
    if (same_text(name, "tool"))
        return (struct figure)AS_TEXT(name, finding->tool);
    if (same_text(name, "calls_layer"))
        return (struct figure)AS_TEXT(name, layer_key(finding->layer));
    if (same_text(name, "cause"))
        return (struct figure)AS_TEXT(name, finding->cause);
    return (struct figure)AS_TEXT(name, NULL);
}

static bool is_set(struct figure figure)
{
    return figure.type == FIGURE_TEXT ? figure.text && figure.text[0] : or_none(figure.number);
}

static const char *usual_text(text_store *texts, struct figure figure)
{
    switch (figure.type) {
    case FIGURE_COUNT:
        return count_text(texts, figure.number);
    case FIGURE_BYTES:
        return size_text(texts, figure.number);
    case FIGURE_TIME:
        return time_text(texts, figure.number);
    case FIGURE_DATE:
        return date_text(texts, figure.number, "%Y-%m-%d %H:%M:%S");
    case FIGURE_NUMBER:
    case FIGURE_FLAG:
        return number_text(texts, figure.number);
    case FIGURE_TEXT:
        break;
    }
    return figure.text ? figure.text : "unknown";
}

/* A shape such as "1x5", with another text between its lengths. */
static const char *shape_with(text_store *texts, const char *shape, const char *between,
                              bool is_reversed)
{
    const char *text = NULL;
    for (const char *item = shape; item; item = next_item(item, 'x')) {
        const char *length = format_in(texts, "%.*s", (int)strcspn(item, "x"), item);
        if (!text)
            text = length;
        else if (is_reversed)
            text = format_in(texts, "%s%s%s", length, between, text);
        else
            text = format_in(texts, "%s%s%s", text, between, length);
    }
    return text;
}

/* Fortran lists dimensions in the opposite order, and Python's tuple of one needs a comma. */
static const char *shape_in_language(struct expansion expansion, const char *shape)
{
    const char *list =
        shape_with(expansion.texts, shape, ", ", expansion.language == LANGUAGE_FORTRAN);
    bool needs_comma = expansion.language == LANGUAGE_PYTHON && !strchr(shape, 'x');
    return format_in(expansion.texts, "%s%s", list, needs_comma ? "," : "");
}

static const char *filtered(struct expansion expansion, struct figure figure, const char *filter)
{
    enum {
        KIBIBYTE = 1 << 10,
        MEBIBYTE = 1 << 20,
    };
    text_store *texts = expansion.texts;
    const char *text = usual_text(texts, figure);
    const char *plural = next_item(filter, '/');
    if (plural && same_text(text, "unknown"))
        return format_in(texts, "an unknown number of %s", plural);
    if (plural)
        return counted(texts, figure.number,
                       format_in(texts, "%.*s", (int)(plural - 1 - filter), filter), plural);
    if (same_text(filter, "plain")) /* as a program or a hint needs it */
        return number_text(texts, figure.number);
    if (same_text(filter, "mebibytes")) /* rounded up */
        return number_text(texts, round_up(figure.number, MEBIBYTE) / MEBIBYTE);
    if (same_text(filter, "suffixed") && figure.number % MEBIBYTE == 0)
        return format_in(texts, "%sM", number_text(texts, figure.number / MEBIBYTE));
    if (same_text(filter, "suffixed"))
        return format_in(texts, "%sK", number_text(texts, figure.number / KIBIBYTE));
    if (same_text(filter, "quoted")) /* as one word of a shell command */
        return quoted(texts, text);
    if (same_text(filter, "capital") && text[0] >= 'a' && text[0] <= 'z')
        return format_in(texts, "%c%s", text[0] - 'a' + 'A', text + 1);
    if (same_text(filter, "lower") && text[0] >= 'A' && text[0] <= 'Z') /* inside a sentence */
        return format_in(texts, "%c%s", text[0] - 'A' + 'a', text + 1);
    if (same_text(filter, "list"))
        return shape_in_language(expansion, text);
    if (same_text(filter, "commas"))
        return shape_with(texts, text, ",", false);
    if (same_text(filter, "without_root") && strrchr(text, '/') == text)
        return text + 1;
    return text;
}

/* `inside` is what stands between the braces. */
// NOLINTNEXTLINE(misc-no-recursion)
static const char *expand_placeholder(struct expansion expansion, char *inside)
{
    char *name = strsep(&inside, ":");
    const char *filter = inside ? inside : "";
    if (name[0] != '@')
        return filtered(expansion, figure_for_name(expansion.finding, name), filter);
    const char *key = name + 1;
    const char *chooser = next_item(key, '.');
    if (chooser) {
        const char *choice =
            usual_text(expansion.texts, figure_for_name(expansion.finding, chooser));
        key = format_in(expansion.texts, "%.*s%s", (int)(chooser - key), key, choice);
    }
    return filtered(expansion, (struct figure)AS_TEXT(key, expand_phrase(expansion, key)), filter);
}

/* The first of the `ends` that is in no pair of brackets, or else the end of the text. */
static char *find_outside_brackets(char *text, const char *ends)
{
    for (int depth = 0; *text && (depth || !strchr(ends, *text)); text++)
        depth += (*text == '[') - (*text == ']');
    return text;
}

/* `inside` is "name:yes|no". */
// NOLINTNEXTLINE(misc-no-recursion)
static const char *expand_choice(struct expansion expansion, char *inside)
{
    const char *name = strsep(&inside, ":");
    char *bar = find_outside_brackets(inside, "|");
    const char *otherwise = *bar ? bar + 1 : "";
    *bar = '\0';
    return expand(expansion, is_set(figure_for_name(expansion.finding, name)) ? inside : otherwise);
}

static bool begins_placeholder(const char *text)
{
    return text[0] == '{' && (text[1] == '@' || strspn(text + 1, NAME_LETTERS));
}

// NOLINTNEXTLINE(misc-no-recursion)
static const char *expand(struct expansion expansion, const char *template)
{
    char *rest = (char *)format_in(expansion.texts, "%s", template);
    const char *done = "";
    char *at = rest;
    while (*at) {
        bool is_choice = starts_with(at, "[?");
        if (!is_choice && !begins_placeholder(at)) {
            at++;
            continue;
        }
        char *end = is_choice ? find_outside_brackets(at + 2, "]") : strchr(at, '}');
        *at = *end = '\0';
        const char *value =
            is_choice ? expand_choice(expansion, at + 2) : expand_placeholder(expansion, at + 1);
        done = format_in(expansion.texts, "%s%s%s", done, rest, value);
        at = rest = end + 1;
    }
    return format_in(expansion.texts, "%s%s", done, rest);
}

/* The many pieces of a sentence are released, and only the whole is kept. */
static const char *fill_in(text_store *texts, const struct finding *finding, const char *template)
{
    LOCAL_TEXTS(pieces);
    return format_in(
        texts, "%s",
        expand((struct expansion){pieces, finding, .voices = &(struct voices){0}}, template));
}

const char *finding_evidence(text_store *texts, const struct finding *finding)
{
    LOCAL_TEXTS(pieces);
    const char *around = "";
    if (finding->cuts_around && finding->time_around)
        around =
            finding->cuts_around == 1U << ACTIVITY_BINDING ? "{@in_bindings}" : "{@in_all_around}";
    return fill_in(texts, finding,
                   format_in(pieces, "%s%s[?on_ranks: This was on {on_ranks}.]",
                             wording_of(pieces, finding)->evidence, around));
}

const char *finding_fix(text_store *texts, const struct finding *finding)
{
    LOCAL_TEXTS(pieces);
    struct voices voices = {0};
    struct expansion expansion = {pieces, finding, .voices = &voices};
    const char *template = wording_of(pieces, finding)->fix;
    if (phrase_in(changes_for(finding->tool), finding->id))
        template = format_in(pieces, "{@%s}", finding->id);
    const char *fix = expand(expansion, template ? template : "");
    if (finding->payoff == PAYS_NOT_HERE)
        fix = format_in(pieces, "%s %s", expand_phrase(expansion, "elsewhere"),
                        filtered(expansion, (struct figure)AS_TEXT("fix", fix), "lower"));
    bool is_the_tools = finding->tool && finding->time &&
                        !figure_named(finding, "needs_no_new_code") &&
                        (voices.has_librarys || !voices.has_users);
    if (is_the_tools)
        return format_in(texts, "%s %s", fix, expand_phrase(expansion, "by_a_tool"));
    return format_in(texts, "%s", fix);
}

const char *finding_phrase(text_store *texts, const struct finding *finding, const char *key)
{
    LOCAL_TEXTS(pieces);
    return fill_in(texts, finding, format_in(pieces, "{@%s}", key));
}

const char *finding_label(text_store *texts, const struct finding *finding)
{
    if (is_about_capture(finding))
        return format_in(texts, "%s %s", layer_title(finding->layer),
                         finding->urgency == URGENCY_MISSED ? "missed" : "partial");
    return is_advice(finding) ? severity_key(severity_of(finding)) : "failed";
}

const char *finding_command(const struct finding *finding)
{
    if (is_about_capture(finding))
        return "check";
    return is_advice(finding) ? "advise" : NULL;
}
