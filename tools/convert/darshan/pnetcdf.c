/* PnetCDF's counters as Darshan's records for PnetCDF files and variables.
 *
 * ioledger gives the time of a wait to the variables whose requests it completed, and Darshan gives
 * it to the file. So the times of those variables are scaled down by the share of the waits. */
#include "darshan/pnetcdf.h"
#include "layers/netcdf/model.h"
#include "tools/convert/darshan/records.h"

/* The fraction that was not spent in waits, of the time of the variables that had nonblocking
 * calls. */
static double part_without_waits(const struct summary *summary, uint64_t waited)
{
    uint64_t time = 0;
    EACH_DATASET(each, summary->datasets) {
        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            if (each->dataset.layer == LAYER_PNETCDF &&
                each->netcdf_variable.nonblocking[direction])
                time += each->dataset.time[direction];
        }
    }
    return time > waited ? 1 - (double)waited / (double)time : 0;
}

static void put_variable(const struct darshan_file *file, union dataset_rows row,
                         double without_waits)
{
    const struct netcdf_variable_row *own = &row.netcdf_variable;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t *time = &row.dataset.time[direction];
        if (own->nonblocking[direction] && *time != UNKNOWN)
            *time = (uint64_t)((double)*time * without_waits);
    }
    struct darshan_record record = darshan_dataset_record(&darshan_pnetcdf_var, file->summary, &row,
                                                          VAR_OPEN_START, VAR_CLOSE_END);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        darshan_set(&record, VAR_INDEP_READS + direction,
                    row.dataset.calls[direction] - own->collective_calls[direction] -
                        own->nonblocking[direction]);
    darshan_set(&record, VAR_IS_RECORD_VAR, (own->flags & VARIABLE_HAS_RECORDS) != 0);
    darshan_put(file, &record, row.dataset.name.text + (row.dataset.name.text[0] == '/'));
}

static void put(const struct darshan_file *file)
{
    static const struct {
        unsigned word;
        enum operation_kind kind;
        const char *functions;
    } counts[] = {
        {PNETCDF_CREATES, OPERATION_DONE, "ncmpi_create"},
        {PNETCDF_OPENS, OPERATION_DONE, "ncmpi_open"},
        {PNETCDF_REDEFS, OPERATION_DONE, "ncmpi_redef"},
        {PNETCDF_INDEP_WAITS, OPERATION_WAIT, "ncmpi_wait"},
        {PNETCDF_COLL_WAITS, OPERATION_WAIT, "ncmpi_wait_all"},
        {PNETCDF_WAIT_FAILURES, OPERATION_FAILED, "ncmpi_wait*"},
    };
    const struct summary *summary = file->summary;
    uint64_t waited = sum_of_operations(summary, LAYER_PNETCDF, OPERATION_WAIT, "*").time;
    double without_waits = part_without_waits(summary, or_none(waited));
    EACH_DATASET(each, summary->datasets) {
        if (each->dataset.layer == LAYER_PNETCDF)
            put_variable(file, *each, without_waits);
    }
    struct darshan_record record =
        darshan_file_record(&darshan_pnetcdf_file, &summary->layers[LAYER_PNETCDF]);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        darshan_set(
            &record, counts[i].word,
            sum_of_operations(summary, LAYER_PNETCDF, counts[i].kind, counts[i].functions).calls);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t bytes = 0;
        for (enum layer below = 0; below < LAYER_PNETCDF; below++)
            bytes = known_sum(bytes, summary->layers[below].moved_for[LAYER_PNETCDF][direction]);
        darshan_set(&record, PNETCDF_BYTES_READ + direction, bytes);
    }
    darshan_set(&record, PNETCDF_WAIT_TIME, waited);
    darshan_put(file, &record, NULL);
}

const struct layer_darshan pnetcdf_darshan = {put};
