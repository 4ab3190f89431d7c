#include "validate/ledger.h"

#include "base/text.h"
#include "validate/analysis.h"
#include "validate/layer.h"

static const struct cause unexplained = {"unexplained", "unexplained"};
const struct cause application_data = {"application_data", "application data"};
const struct cause not_itemised = {"not_itemised", "a difference that is not itemised"};
const struct cause failed_calls = {"failed_calls", "moved by calls that failed"};

/* Sums are taken modulo 2^64, so that even a log of nonsense adds up. */
void ledger_enter(struct ledger_section *section, const struct cause *cause, uint64_t plus,
                  uint64_t minus)
{
    if (plus == minus)
        return;
    struct ledger_line *line = section->lines;
    while (line < section->lines + section->count && !same_text(line->cause.key, cause->key))
        line++;
    if (line == section->lines + MOST_LEDGER_LINES)
        abort();
    if (line == section->lines + section->count)
        section->lines[section->count++] = (struct ledger_line){*cause};
    line->amount = (int64_t)((uint64_t)line->amount + plus - minus);
    if (!line->amount && line != section->lines) {
        section->count--;
        memmove(line, line + 1, (size_t)(section->lines + section->count - line) * sizeof *line);
    }
}

uint64_t ledger_enter_failures(struct ledger_section *section, const struct summary *summary,
                               enum direction direction, const char *functions)
{
    uint64_t bytes = 0;
    EACH(operation, summary->call_sites.operations) {
        const struct operation_row *row = &operation->row;
        if (row->layer == section->from && row->kind == OPERATION_FAILED &&
            matches_any(functions, ' ', row->function.text))
            bytes += or_none(row->lower_bytes[direction]);
    }
    ledger_enter(section, &failed_calls, bytes, 0);
    return bytes;
}

static struct cause went_through(text_store *texts, enum layer caller, enum layer between)
{
    return (struct cause){format_in(texts, "%s_through_%s", layer_key(caller), layer_key(between)),
                          format_in(texts, "%s's I/O that went through %s", layer_title(caller),
                                    layer_title(between))};
}

static struct cause bypassed(text_store *texts, enum layer caller, enum layer skipped)
{
    return (struct cause){
        format_in(texts, "%s_without_%s", layer_key(caller), layer_key(skipped)),
        format_in(texts, "%s's I/O that bypassed %s", layer_title(caller), layer_title(skipped))};
}

static struct cause done_for(text_store *texts, enum layer layer, enum layer caller)
{
    return (struct cause){
        format_in(texts, "%s_for_%s", layer_key(layer), layer_key(caller)),
        format_in(texts, "%s calls that %s made", layer_title(layer), layer_title(caller))};
}

static struct cause called_directly(text_store *texts, enum layer layer)
{
    return (struct cause){"bypass",
                          format_in(texts, "the program's direct %s calls", layer_title(layer))};
}

static struct cause data_of(text_store *texts, enum layer layer)
{
    return (struct cause){format_in(texts, "%s_data", layer_key(layer)),
                          format_in(texts, "%s data", layer_title(layer))};
}

/* Takes out what `from` sent elsewhere, and adds what `to` moved for others. */
static void enter_other_flows(text_store *texts, struct ledger_section *section,
                              const struct summary *summary, enum direction direction)
{
    const struct layer_summary *to = &summary->layers[section->to];
    uint64_t for_layers = 0;
    EACH_LAYER_DOWNWARDS(other) {
        uint64_t sent = or_none(summary->layers[other].moved_for[section->from][direction]);
        uint64_t received = or_none(to->moved_for[other][direction]);
        for_layers += received;
        if (sent && other != section->to) {
            struct cause cause = other > section->to ? went_through(texts, section->from, other)
                                                     : bypassed(texts, section->from, section->to);
            ledger_enter(section, &cause, 0, sent);
        }
        if (received && other != section->from) {
            struct cause cause = other > section->from ? bypassed(texts, other, section->from)
                                                       : done_for(texts, section->to, other);
            ledger_enter(section, &cause, received, 0);
        }
    }
    if (to->moved_for[section->from][direction] != UNKNOWN && section->total != for_layers) {
        struct cause cause = called_directly(texts, section->to);
        ledger_enter(section, &cause, section->total, for_layers);
    }
}

static struct ledger_section section_between(text_store *texts, const struct summary *summary,
                                             enum direction direction, enum layer from,
                                             enum layer to)
{
    const struct layer_validation *analysis = layer_validations[from];
    struct ledger_section section = {from, to, summary->layers[to].row.bytes[direction], 1};
    section.lines[0] =
        (struct ledger_line){analysis->first_line ? *analysis->first_line : data_of(texts, from),
                             (int64_t)summary->layers[from].row.bytes[direction]};
    if (summary->file->is_imported) {
        section.is_unchecked = true;
        ledger_enter(&section, &not_itemised, section.total, (uint64_t)section.lines[0].amount);
        return section;
    }
    uint64_t sent = 0;
    EACH_LAYER(below)
        sent = known_sum(sent, summary->layers[below].moved_for[from][direction]);
    if (analysis->explain)
        analysis->explain(&section, summary, direction, sent);
    enter_other_flows(texts, &section, summary, direction);
    uint64_t sum = 0;
    for (size_t i = 0; i < section.count; i++)
        sum += (uint64_t)section.lines[i].amount;
    ledger_enter(&section, &unexplained, section.total, sum);
    section.unexplained = (int64_t)(section.total - sum);
    return section;
}

/* The layers that get a section from this one. Where nothing flowed, the layer's bytes still have
 * to be accounted for, at the next layer down that used the file. */
static layer_set destinations(const struct summary *summary, enum layer from)
{
    layer_set flowed = summary->callees[from] & layer_callees(from);
    layer_set touched = summary->touched & layer_callees(from);
    EACH_LAYER_DOWNWARDS(layer) {
        if (!flowed && has_layer(touched, layer))
            return 1U << layer;
    }
    return flowed || summary->file->is_imported ? flowed : ON(POSIX) & ~summary->missed;
}

static bool has_section(ledger sections, layer_set from, layer_set to)
{
    bool has = false;
    EACH(section, sections)
        has |= has_layer(from, section->from) && has_layer(to, section->to);
    return has;
}

/* Whether the section would add nothing to those before it. */
static bool is_idle(ledger sections, const struct summary *summary, enum direction direction,
                    const struct ledger_section *section)
{
    if (!section->total && section->count == 1)
        return true;
    if (summary->layers[section->to].moved_for[section->from][direction])
        return false;
    return has_section(sections, 1U << section->from, ALL_LAYERS) ||
           (!section->lines[0].amount &&
            (summary->touched & ~summary->missed) >> section->from > 1);
}

ledger ledger_of(text_store *texts, const struct summary *summary, enum direction direction)
{
    ledger sections = {0};
    layer_set known_layers = 0;
    EACH_LAYER(layer)
        known_layers |= (layer_set)(summary->layers[layer].row.bytes[direction] != UNKNOWN)
                        << layer;
    if (summary->file->has_skipped_layer)
        return sections;
    EACH_LAYER_DOWNWARDS(from) {
        if (!has_layer(summary->touched & known_layers & UPPER_LAYERS, from))
            continue;
        EACH_LAYER_DOWNWARDS(to) {
            if (!has_layer(destinations(summary, from) & known_layers, to))
                continue;
            struct ledger_section section = section_between(texts, summary, direction, from, to);
            if (!is_idle(sections, summary, direction, &section))
                APPEND(sections, section);
        }
    }
    return sections;
}

ledger short_ledger_of(text_store *texts, const struct summary *summary, enum direction direction)
{
    ledger sections = ledger_of(texts, summary, direction);
    ledger kept = {0};
    EACH(section, sections) {
        const struct ledger_section *last = kept.count ? &kept.items[kept.count - 1] : NULL;
        if (!last || last->from != section->from ||
            !has_section(sections, 1U << last->to, 1U << section->to))
            APPEND(kept, *section);
    }
    free(sections.items);
    return kept;
}
