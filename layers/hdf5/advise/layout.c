/* What the rules on chunked and contiguous datasets share, and the rules on the latter. */
#include "advise/layer.h"
#include "layers/hdf5/advise/rules.h"
#include "model/names.h"

uint64_t caused(const struct dataset_use *use, const uint64_t pair[DIRECTIONS])
{
    return use->direction == READING ? pair[READING] : both_ways(pair);
}

uint64_t bytes_moved(const struct dataset_use *use)
{
    return less(or_none(caused(use, use->row->raw_bytes)),
                use->direction == WRITING ? or_none(use->row->fill_bytes) : 0);
}

struct shape better_chunk(const struct dataset_use *use, uint64_t least)
{
    return chunk_for(&use->box, &use->shape, use->element, least);
}

void add_new_chunk(const struct dataset_use *use, struct finding *finding,
                   const struct shape *better)
{
    text_store *texts = use->subject->texts;
    add_figures(texts, finding,
                FIGURES(AS_TEXT("new_chunk_shape", shape_text(texts, better)),
                        AS_FLAG("is_created", use->row->flags & DATASET_CREATED)));
}

static void check_contiguous(const struct dataset_use *use)
{
    const struct subject *subject = use->subject;
    text_store *texts = subject->texts;
    const struct hdf5_dataset_row *row = use->row;
    uint64_t moved = bytes_moved(use);
    uint64_t requests = or_none(caused(use, row->raw_calls));
    uint64_t asked = caused(use, row->dataset.stored_bytes);
    if (!use->box.rank || is_parallel(subject->summary) || (row->flags & DATASET_VARIABLE_LENGTH) ||
        moved < LEAST_WASTE || moved / WASTE < asked)
        return;
    struct finding advice = {.dataset = use->name,
                             .figures = FIGURES(AS_BYTES("asked", asked), AS_BYTES("moved", moved),
                                                AS_COUNT("calls", requests)),
                             .explains = SYMPTOMS,
                             .least_time = least_time_for(moved, WORTH_SAVING, 0)};

    uint64_t runs = runs_under(&use->box, &use->shape);
    if (runs >= WASTE && row->selection_kind[use->direction] <= SELECTION_RESHAPED_BLOCK) {
        struct shape better = better_chunk(use, LEAST_CHUNK);
        advice.id = "strided-access";
        advice.cause = "across-rows";
        advice.time = part_of(use->time, moved - asked, moved);
        add_figures(texts, &advice,
                    FIGURES(AS_TEXT("shape", row->dataset.shape.text),
                            AS_TEXT("selection", row->selection[use->direction].text),
                            AS_COUNT("pieces", runs), DIRECTION_FIGURE(use->direction)));
        add_new_chunk(use, &advice, &better);
        add_advice(subject, site_of_use(use), advice);
        return;
    }

    /* Each piece that is far from the last costs a whole sieve buffer. */
    uint64_t piece = power_of_two_from(GREATER(asked / GREATER(requests, 1), 512));
    uint64_t sieve_buffer = or_none(hdf5_in(subject->summary)->sieve_buffer);
    if (piece > sieve_buffer / (WASTE * WASTE / 2))
        return;
    uint64_t read = subject->rows[LAYER_POSIX]->bytes[READING];
    advice.id = "sieve-buffer";
    advice.time = part_of(or_none(row->dataset.lower_time), moved - asked, moved);
    add_figures(texts, &advice,
                FIGURES(AS_BYTES("sieve_bytes", sieve_buffer), AS_BYTES("new_sieve_bytes", piece)));
    advice.hints = (struct hint_change){{hint_key(HINT_SIEVE_BUFFER), number_text(texts, piece)}};
    advice.forecast =
        (struct forecast){"bytes_read", LAYER_POSIX, read,
                          less(read, row->raw_bytes[READING]) + row->raw_calls[READING] * piece};
    add_advice(subject, site_of_use(use), advice);
}

void check_layout(const struct dataset_use *use)
{
    if (same_text(use->row->dataset.layout.text, "contiguous"))
        check_contiguous(use);
    else
        check_chunks(use);
}
