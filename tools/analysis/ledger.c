#include "tools/analysis/ledger.h"

const char *cause_key(enum cause cause)
{
#define X(tag, key, text) key,
    return (const char *const[]){EVERY_CAUSE(X)}[cause];
#undef X
}

const char *cause_text(enum cause cause)
{
#define X(tag, key, text) text,
    return (const char *const[]){EVERY_CAUSE(X)}[cause];
#undef X
}

/* Sums are taken modulo 2^64, so that even a log of nonsense adds up. */
static void enter(struct ledger_step *step, enum cause cause, uint64_t plus, uint64_t minus)
{
    step->amounts[cause] = (int64_t)((uint64_t)step->amounts[cause] + plus - minus);
}

static uint64_t known(uint64_t value)
{
    return value == UNKNOWN ? 0 : value;
}

static enum cause cause_in(const struct dataset_row *dataset)
{
    return dataset->flags & DATASET_NO_RAW_STORAGE    ? CAUSE_COMPACT
           : dataset->flags & DATASET_VARIABLE_LENGTH ? CAUSE_VARIABLE_LENGTH
           : dataset->flags & DATASET_FILTERED        ? CAUSE_COMPRESSION
                                                      : CAUSE_CACHING;
}

/* From the elements at their size in the file, to the raw data that HDF5 really moved. */
static void explain_raw_data(struct ledger_step *step, const struct summary *summary,
                             enum direction direction)
{
    const struct access_row *hdf5 = &summary->layers[LAYER_HDF5].row;
    struct ledger_step by_dataset = {0};
    uint64_t claimed = 0;
    unsigned causes = 0;
    EACH(dataset, summary->datasets) {
        uint64_t raw = known(dataset->raw_bytes[direction]);
        uint64_t stored = dataset->stored_bytes[direction];
        enum cause cause = cause_in(dataset);
        claimed += raw - stored;
        enter(cause == CAUSE_COMPACT ? step : &by_dataset, cause, raw, stored);
        if (cause != CAUSE_COMPACT && (raw != stored || (cause != CAUSE_CACHING && stored)))
            causes |= 1U << cause;
    }
    /* What a file's flush or close wrote belongs to no dataset. It has a cause if all share one. */
    uint64_t rest = hdf5->raw_bytes[direction] - hdf5->stored_bytes[direction] - claimed;
    enum cause common = !causes                 ? CAUSE_CACHING
                        : causes & (causes - 1) ? CAUSE_MIXED
                                                : (enum cause)__builtin_ctz(causes);
    for (enum cause cause = 0; cause < CAUSES; cause++)
        enter(step, rest ? common : cause, (uint64_t)by_dataset.amounts[cause], 0);
    enter(step, common, rest, 0);
}

/* From the program's data to `arrived`: what the lower layers moved in this file for HDF5. */
static void explain_hdf5(struct ledger_step *step, const struct summary *summary,
                         enum direction direction, uint64_t arrived)
{
    const struct access_row *hdf5 = &summary->layers[LAYER_HDF5].row;
    uint64_t stored = hdf5->stored_bytes[direction];
    enter(step, CAUSE_APPLICATION, hdf5->bytes[direction], 0);
    enter(step, CAUSE_CONVERSION, stored, hdf5->bytes[direction]);
    if (arrived == UNKNOWN)
        return;
    if (!summary->is_labelled) {
        enter(step, CAUSE_UNLABELLED, arrived, stored);
        return;
    }
    uint64_t sent = hdf5->raw_bytes[direction] + hdf5->metadata_bytes[direction];
    if (!sent && !arrived && direction == WRITING) {
        if (summary->file->row.kind == FILE_ABSENT || summary->file->row.size_explained)
            enter(step, CAUSE_IN_MEMORY, 0, stored);
        return;
    }
    explain_raw_data(step, summary, direction);
    enter(step, CAUSE_METADATA, hdf5->metadata_bytes[direction], 0);
    enter(step, CAUSE_OTHER_FILES, arrived, sent);
}

static void explain_mpiio(struct ledger_step *step, const struct summary *summary,
                          enum direction direction)
{
    const struct access_row *mpiio = &summary->layers[LAYER_MPIIO].row;
    const struct access_row *posix = &summary->layers[LAYER_POSIX].row;
    uint64_t inside_writes = direction == READING ? mpiio->sieve_bytes : 0;
    uint64_t moved = posix->for_mpiio[direction] - inside_writes;
    uint64_t asked = mpiio->bytes[direction];
    uint64_t collective = mpiio->collective_bytes[direction];
    enter(step, CAUSE_FROM_MPIIO, asked, 0);
    enter(step, CAUSE_READ_MODIFY_WRITE, inside_writes, 0);
    if (moved == asked || !asked || (!moved && direction == WRITING))
        return;
    /* Only a view makes holes to sieve through. Collectives also merge what ranks have in common.
     */
    uint64_t sieved = (moved - posix->collective_bytes[direction]) - (asked - collective);
    if (!collective && mpiio->views && moved > asked) {
        enter(step, CAUSE_SIEVING, moved, asked);
    } else if (collective) {
        bool is_separable =
            collective != asked && !inside_writes && mpiio->views && (int64_t)sieved > 0;
        enter(step, CAUSE_SIEVING, is_separable ? sieved : 0, 0);
        enter(step, CAUSE_COLLECTIVE, moved - (is_separable ? sieved : 0), asked);
    }
}

static void close_step(struct ledger *ledger, struct ledger_step step)
{
    bool has_entries = step.total != 0;
    uint64_t sum = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        sum += (uint64_t)step.amounts[cause];
        has_entries |= step.amounts[cause] != 0;
    }
    enter(&step, CAUSE_UNEXPLAINED, step.total, sum);
    if (has_entries)
        ledger->steps[ledger->count++] = step;
}

/* What POSIX moved for neither upper layer. It cannot be told if one of them was missed. */
static void explain_bypass(struct ledger_step *step, const struct access_row *posix,
                           enum direction direction)
{
    if (posix->for_mpiio[direction] != UNKNOWN)
        enter(step, CAUSE_BYPASS, posix->bytes[direction],
              posix->for_mpiio[direction] + known(posix->for_hdf5[direction]));
}

struct ledger ledger_of(const struct summary *summary, enum direction direction)
{
    const struct access_row *posix = &summary->layers[LAYER_POSIX].row;
    const struct access_row *mpiio = &summary->layers[LAYER_MPIIO].row;
    bool has_hdf5 = has_layer(summary->touched, LAYER_HDF5) &&
                    summary->layers[LAYER_HDF5].row.bytes[direction] != UNKNOWN;
    bool has_mpiio = has_layer(summary->touched, LAYER_MPIIO);
    bool sees_posix = !has_layer(summary->missed, LAYER_POSIX);
    uint64_t hdf5_direct = posix->for_hdf5[direction];
    struct ledger ledger = {0};
    if (mpiio->bytes[direction] == UNKNOWN)
        return ledger;

    if (has_hdf5 && (has_mpiio || sees_posix)) {
        struct ledger_step step = {LAYER_HDF5, has_mpiio ? LAYER_MPIIO : LAYER_POSIX,
                                   .total = (has_mpiio ? mpiio : posix)->bytes[direction]};
        explain_hdf5(&step, summary, direction, known_sum(mpiio->for_hdf5[direction], hdf5_direct));
        if (has_mpiio) {
            enter(&step, CAUSE_HDF5_DIRECT, 0, known(hdf5_direct));
            enter(&step, CAUSE_BYPASS, mpiio->bytes[direction], mpiio->for_hdf5[direction]);
        } else {
            explain_bypass(&step, posix, direction);
        }
        close_step(&ledger, step);
    }
    if (has_mpiio && sees_posix) {
        struct ledger_step step = {LAYER_MPIIO, LAYER_POSIX, .total = posix->bytes[direction]};
        explain_mpiio(&step, summary, direction);
        enter(&step, CAUSE_HDF5_DIRECT, known(hdf5_direct), 0);
        explain_bypass(&step, posix, direction);
        close_step(&ledger, step);
    }
    return ledger;
}
