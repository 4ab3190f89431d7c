/* Rules on what HDF5 does to a dataset besides moving it: filling, filtering, converting, picking.
 */
#include "layers/hdf5/advise/rules.h"
#include "model/names.h"

enum {
    HARD_DEFLATE = 6,
    WORTH_NOT_FILLING = 64 << 10,
    COPIED_IN_A_NANOSECOND = 2, /* bytes, from the page cache */
    WORTH_A_CALL = 4096, /* elements, which take longer to pick than even Python takes for a call */
};

uint64_t time_on_selections(const struct dataset_use *use)
{
    const struct hdf5_dataset_row *row = use->row;
    uint64_t rest =
        known_sum(known_sum(row->dataset.lower_time, row->filter_time), row->conversion_time);
    return less(both_ways(row->dataset.time), rest);
}

static void check_fill(const struct dataset_use *use)
{
    const struct subject *subject = use->subject;
    const struct hdf5_dataset_row *row = use->row;
    /* Chunks with filters are filled whatever the setting, and are small then. */
    if (or_none(row->fill_bytes) < WORTH_NOT_FILLING ||
        (row->flags & (DATASET_NEVER_FILLED | DATASET_FILTERED | DATASET_VARIABLE_LENGTH)))
        return;
    uint64_t written = or_none(row->dataset.stored_bytes[WRITING]);
    bool is_in_parallel = is_parallel(subject->summary);
    bool is_overwritten = written >= row->fill_bytes / 2;
    bool may_use_chunks = !is_overwritten && !is_in_parallel && !row->dataset.chunk_bytes;
    /* While one rank fills, the others wait. */
    uint64_t time = GREATER(row->fill_time, is_in_parallel ? row->dataset.meta_time : 0);
    struct finding advice = {"fill-values",
                             "allocation",
                             .dataset = use->name,
                             .time = time,
                             .figures = FIGURES(AS_BYTES("fill_bytes", row->fill_bytes),
                                                AS_BYTES("written", written),
                                                AS_FLAG("is_parallel", is_in_parallel),
                                                AS_FLAG("is_overwritten", is_overwritten),
                                                AS_FLAG("may_use_chunks", may_use_chunks)),
                             .explains = SYMPTOMS " read-modify-write collective-not-aggregated"};
    const struct site *making =
        call_site(subject, "H5Dcreate* H5Dset_extent* H5Dextend", use->name);
    bool is_filled_early = is_in_parallel || (row->flags & DATASET_ALLOCATED_EARLY) || !written;
    add_advice(subject, making && is_filled_early ? making : site_of_use(use), advice);
}

/* A finding on a part of the dataset's time. */
static struct finding finding_on_time(const struct dataset_use *use, const char *id, uint64_t time)
{
    struct finding advice = {id, .dataset = use->name, .time = time,
                             .least_time = MILLISECONDS(20)};
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_TIME("time", time), AS_TIME("whole_time", use->whole_time)));
    return advice;
}

/* To compress is the program's choice. It is questioned where it costs much or saves little. */
static void check_filters(const struct dataset_use *use)
{
    const struct subject *subject = use->subject;
    const struct hdf5_dataset_row *row = use->row;
    uint64_t time = use->filter_time;
    uint64_t unpacked = or_none(row->raw_calls[use->direction]) * row->dataset.chunk_bytes;
    if (time < use->whole_time / 2 || !time ||
        (use->direction == READING && use->asked < unpacked / 4))
        return;
    uint64_t level = or_none(row->deflate_level);
    bool is_write = use->direction == WRITING;
    bool hardly_compresses =
        use->packed >= use->asked / 20 * 17 && use->packed <= use->asked / 10 * 11;
    bool is_slow =
        (!is_write || level != 1) && matches_any("*deflate* *zip*", ' ', row->dataset.filters.text);
    if (!hardly_compresses && !is_slow)
        return;
    struct finding advice = finding_on_time(use, "filter-time", time);
    add_figures(subject->texts, &advice,
                FIGURES(AS_TEXT("filters", row->dataset.filters.text), AS_NUMBER("level", level),
                        AS_BYTES("stored_bytes", use->packed), AS_BYTES("asked", use->asked),
                        AS_FLAG("hardly_compresses", hardly_compresses),
                        AS_FLAG("has_own_time", both_ways(row->dataset.time) != UNKNOWN),
                        AS_FLAG("can_be_lighter", is_write && level > 1),
                        DIRECTION_FIGURE(use->direction)));
    if (is_write && level >= HARD_DEFLATE) {
        advice.least_time = MILLISECONDS(10);
    } else {
        advice.least_time = IF_EXPENSIVE;
        advice.least_share = 1.0 / 3;
    }
    add_advice(subject, site_of_use(use), advice);
}

static void check_conversion(const struct dataset_use *use)
{
    const struct hdf5_dataset_row *row = use->row;
    uint64_t time = or_none(row->conversion_time);
    if (time < use->whole_time / 3 || !time)
        return;
    struct finding advice = finding_on_time(use, "type-conversion", time);
    if (row->flags & DATASET_VARIABLE_LENGTH) {
        advice.id = "variable-length";
        advice.time += or_none(row->dataset.lower_time);
        advice.explains = "random-access";
    } else {
        const char *memory_type =
            row->converted_type.text[0] ? row->converted_type.text : row->dataset.memory_type.text;
        const char *file_type = row->dataset.file_type.text;
        add_figures(use->subject->texts, &advice,
                    FIGURES(AS_TEXT("memory_type", memory_type), AS_TEXT("file_type", file_type),
                            AS_FLAG("look_alike", same_text(memory_type, file_type))));
    }
    add_advice(use->subject, site_of_use(use), advice);
}

/* HDF5 spent its time picking single elements out of a selection. */
static void check_picking(const struct dataset_use *use)
{
    static const char *const kinds[] = {
        [SELECTION_BLOCK] = "block",     [SELECTION_RESHAPED_BLOCK] = "reshaped",
        [SELECTION_STRIDED] = "strided", [SELECTION_UNION] = "union",
        [SELECTION_POINTS] = "points",   [SELECTION_SLICES] = "strided"};
    text_store *texts = use->subject->texts;
    uint64_t kind = use->row->selection_kind[use->direction];
    uint64_t selected = use->row->selected[use->direction];
    uint64_t time = time_on_selections(use);
    if (!use->box.rank || !kind || kind >= COUNT_OF(kinds) || selected < 1000 ||
        time < use->whole_time / 3)
        return;
    size_t last = use->box.rank - 1;
    struct shape block = use->box;
    bool is_reshaped = kind == SELECTION_RESHAPED_BLOCK && use->row->dataset.chunk_bytes;
    if (kind <= SELECTION_RESHAPED_BLOCK && !is_reshaped) {
        kind = SELECTION_BLOCK;
        block.lengths[last] = use->shape.lengths[last];
        if (block.lengths[last] == use->box.lengths[last] ||
            use->box.lengths[last] * use->element > 32)
            return;
    }
    /* Large slices can have a call each. Otherwise the cure is to move the whole block, which must
     * then be quicker to move than the elements are to pick. */
    bool has_large_slices =
        kind == SELECTION_SLICES && shape_volume(&block) / block.lengths[0] >= WORTH_A_CALL;
    double nanoseconds = (double)shape_volume(&block) / (double)selected * (double)use->asked /
                         COPIED_IN_A_NANOSECOND;
    if (!has_large_slices && nanoseconds > (double)less_queueing(use->subject, use->name, time) / 2)
        return;
    struct finding advice = finding_on_time(use, "strided-access", time);
    advice.cause = "picking";
    advice.explains = SYMPTOMS " sieve-buffer";
    add_figures(texts, &advice,
                FIGURES(AS_TEXT("selection_kind", kinds[kind]), AS_COUNT("elements", selected),
                        AS_TEXT("box", shape_text(texts, &use->box)),
                        AS_FLAG("is_reshaped", is_reshaped),
                        AS_FLAG("has_large_slices", has_large_slices)));
    add_advice(use->subject, site_of_use(use), advice);
}

/* A selection that spans a virtual dataset's sources is mapped onto them element by element. Only
 * samples can tell that time from the reading of the sources. */
static void check_virtual(const struct dataset_use *use)
{
    const struct time_ledger *ledger = &use->subject->summary->time.ledger;
    uint64_t all = time_ledger_total(ledger);
    /* The dataset's time includes waits for a processor, so the selections get their share. */
    uint64_t selecting = part_of(all, ledger->activities[ACTIVITY_SELECTIONS],
                                 less_queueing(use->subject, NULL, all));
    uint64_t time = LESSER(selecting, use->time);
    if (!same_text(use->row->dataset.layout.text, "virtual") || time < use->whole_time / 2 ||
        !use->box.rank || use->box.lengths[0] < 2)
        return;
    struct finding advice = finding_on_time(use, "strided-access", time);
    advice.cause = "virtual";
    add_figures(use->subject->texts, &advice,
                FIGURES(AS_TEXT("selection", shape_text(use->subject->texts, &use->box)),
                        DIRECTION_FIGURE(use->direction)));
    add_advice(use->subject, site_of_use(use), advice);
}

void check_work(const struct dataset_use *use)
{
    check_fill(use);
    check_filters(use);
    check_conversion(use);
    check_picking(use);
    check_virtual(use);
}
