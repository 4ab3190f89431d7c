/* Darshan's PNETCDF_FILE and PNETCDF_VAR modules. */
#include "darshan/pnetcdf.h"

#include "layers/netcdf/flags.h"

/* The time of a wait is that of the reads or writes that it completes. Where the file had both, the
 * log does not say how it divides, so it counts as time in other calls. */
static void complete_file(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct pnetcdf_row *pnetcdf = &rows->access.pnetcdf;
    struct access_row *row = &pnetcdf->access;
    row->opens =
        known_sum(darshan_get(record, PNETCDF_CREATES), darshan_get(record, PNETCDF_OPENS));
    if (!rows->has_datasets)
        return;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        pnetcdf->stored_bytes[direction] = pnetcdf->collective_calls[direction] =
            pnetcdf->nonblocking[direction] = 0;
    uint64_t *time = &row->meta_time;
    if (!darshan_get(record, PNETCDF_BYTES_READ))
        time = &row->time[WRITING];
    else if (!darshan_get(record, PNETCDF_BYTES_READ + WRITING))
        time = &row->time[READING];
    *time = known_sum(*time, darshan_get(record, PNETCDF_WAIT_TIME));
}

const struct darshan_module darshan_pnetcdf_file = {
    "PNETCDF_FILE",
    .number = 5,
    .version = 3,
    .integers = PNETCDF_OPEN_START,
    .words = PNETCDF_WORDS,
    .in_access_row =
        (const struct darshan_match[]){
            {PNETCDF_SYNCS, SAME_AS(access_row, syncs)},
            {PNETCDF_OPEN_START, SAME_AS(access_row, first_time)},
            {PNETCDF_CLOSE_END, SAME_AS(access_row, last_time)},
            {PNETCDF_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .additions =
        (const struct darshan_addition[]){{2, 3, 2}, {3, 2, 7}, {3, 11, 1}, {3, 14, 3}, {0}},
    .complete = complete_file,
};

/* Darshan does not know the memory type, so the bytes are those of the variable's type. */
static void complete_variable(const struct darshan_record *record, struct darshan_rows *rows)
{
    struct pnetcdf_row *pnetcdf = &rows->access.pnetcdf;
    struct pnetcdf_variable_row *variable = &rows->dataset.pnetcdf_variable;
    struct dataset_row *dataset = &variable->dataset;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        pnetcdf->access.bytes[direction] = pnetcdf->stored_bytes[direction] =
            dataset->bytes[direction] = dataset->stored_bytes[direction];
        pnetcdf->collective_calls[direction] = variable->collective_calls[direction];
        pnetcdf->nonblocking[direction] = variable->nonblocking[direction];
        pnetcdf->access.calls[direction] = dataset->calls[direction] = known_sum(
            darshan_get(record, VAR_INDEP_READS + direction),
            known_sum(variable->collective_calls[direction], variable->nonblocking[direction]));
        /* Darshan gives the time of the waits to the file. */
        if (variable->nonblocking[direction])
            dataset->time[direction] = UNKNOWN;
    }
    uint64_t has_records = darshan_get(record, VAR_IS_RECORD_VAR);
    if (has_records != UNKNOWN)
        dataset->layout.text = has_records ? "record" : "fixed";
    variable->flags = or_none(has_records) ? VARIABLE_HAS_RECORDS : 0;
}

const struct darshan_module darshan_pnetcdf_var = {
    "PNETCDF_VAR",
    .number = 6,
    .version = 1,
    .integers = VAR_OPEN_START,
    .words = VAR_WORDS,
    .is_of_datasets = true,
    .in_access_row =
        (const struct darshan_match[]){
            {VAR_SIZE_READ, SAME_AS(access_row, sizes)},
            {VAR_OPEN_START, SAME_AS(access_row, first_time)},
            {VAR_READ_START, SAME_AS(access_row, first_transfer)},
            {VAR_READ_END, SAME_AS(access_row, last_transfer)},
            {VAR_CLOSE_END, SAME_AS(access_row, last_time)},
            {VAR_READ_TIME, SAME_AS(access_row, time)},
            {VAR_META_TIME, SAME_AS(access_row, meta_time)},
            {0},
        },
    .in_dataset_row =
        (const struct darshan_match[]){
            {VAR_COLL_READS, SAME_AS(pnetcdf_variable_row, collective_calls)},
            {VAR_NB_READS, SAME_AS(pnetcdf_variable_row, nonblocking)},
            {VAR_BYTES_READ, SAME_AS(dataset_row, stored_bytes)},
            {VAR_READ_TIME, SAME_AS(dataset_row, time)},
            {VAR_META_TIME, SAME_AS(dataset_row, meta_time)},
            {0},
        },
    .balance = VAR_FASTEST_RANK,
    .balance_times = VAR_FASTEST_RANK_TIME,
    .complete = complete_variable,
};

const struct layer_modules pnetcdf_modules = {{&darshan_pnetcdf_file, &darshan_pnetcdf_var}};
