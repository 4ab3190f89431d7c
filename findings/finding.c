#include "findings/finding.h"
#include "base/sys.h"
#include "base/text.h"

static size_t count_figures(const struct figure *figures)
{
    size_t count = 0;
    while (figures && figures[count].name)
        count++;
    return count;
}

static struct figure *join_figures(text_store *texts, const struct figure *first,
                                   const struct figure *second)
{
    size_t before = count_figures(first);
    size_t after = count_figures(second);
    struct figure *all = keep_block(texts, (before + after + 1) * sizeof *all);
    for (size_t i = 0; i < before; i++)
        all[i] = first[i];
    for (size_t i = 0; second && i < after; i++)
        all[before + i] = second[i];
    return all;
}

void add_figures(text_store *texts, struct finding *finding, const struct figure *more)
{
    finding->figures = join_figures(texts, finding->figures, more);
}

static void copy_into(text_store *texts, const char **text)
{
    if (*text)
        *text = keep_text(texts, copy_text(*text));
}

struct finding copy_finding(text_store *texts, struct finding finding)
{
    struct figure *figures = join_figures(texts, finding.figures, NULL);
    for (struct figure *figure = figures; figure->name; figure++)
        copy_into(texts, &figure->text);
    finding.figures = figures;
    copy_into(texts, &finding.site);
    copy_into(texts, &finding.tool);
    copy_into(texts, &finding.hints.pattern);
    for (size_t i = 1; i < COUNT_OF(finding.hints.pairs); i += 2)
        copy_into(texts, &finding.hints.pairs[i]);
    return finding;
}

const struct figure *figure_named(const struct finding *finding, const char *name)
{
    for (const struct figure *figure = finding->figures; figure && figure->name; figure++) {
        if (same_text(figure->name, name))
            return figure;
    }
    return NULL;
}

uint64_t finding_key(const struct finding *finding)
{
    const char *texts[] = {finding->id, finding->cause, finding->path, finding->dataset,
                           ignored_hint_of(finding)};
    uint64_t key = finding->line;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_text(key, texts[i] ? texts[i] : "");
    return key;
}

const char *ignored_hint_of(const struct finding *finding)
{
    const struct figure *key = figure_named(finding, "ignored_hint");
    return key ? key->text : "";
}

enum severity severity_of(const struct finding *finding)
{
    if (finding->urgency >= URGENCY_HIGH)
        return SEVERITY_HIGH;
    return finding->urgency == URGENCY_INFO ? SEVERITY_INFO : SEVERITY_MEDIUM;
}

const char *severity_key(enum severity severity)
{
    return (const char *const[]){"info", "medium", "high"}[severity];
}
