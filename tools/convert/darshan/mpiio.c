/* MPI-IO's counters as Darshan's MPI-IO records. What cannot be worked out exactly is left as not
 * recorded. */
#include "darshan/mpiio.h"
#include "tools/convert/darshan/records.h"

static void put(const struct darshan_file *file)
{
    const struct layer_summary *layer = &file->summary->layers[LAYER_MPIIO];
    const struct access_row *row = &layer->row;
    const struct mpiio_row *mpiio = &layer->own.mpiio;
    struct darshan_record record = darshan_file_record(&darshan_mpiio, layer);
    /* A log does not say how many calls were both collective and nonblocking. */
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t collective = mpiio->collective_calls[direction];
        uint64_t nonblocking = mpiio->nonblocking[direction];
        darshan_set(&record, MPIIO_NB_READS + direction, nonblocking);
        if (!nonblocking || !collective) {
            darshan_set(&record, MPIIO_INDEP_READS + direction,
                        row->calls[direction] - collective - nonblocking);
            darshan_set(&record, MPIIO_COLL_READS + direction, collective);
            darshan_set(&record, MPIIO_SPLIT_READS + direction, 0);
        }
    }
    /* An older log has no count of opens by a single rank, only the size of the largest
     * communicator. */
    uint64_t lone_opens = mpiio->sharers == 1 ? row->opens : mpiio->lone_opens;
    darshan_set(&record, MPIIO_INDEP_OPENS, lone_opens);
    darshan_set(&record, MPIIO_COLL_OPENS,
                lone_opens == UNKNOWN ? UNKNOWN : row->opens - lone_opens);
    darshan_set_evident(&record, row, MPIIO_RW_SWITCHES, MPIIO_MAX_READ_TIME_SIZE,
                        MPIIO_MAX_READ_TIME);
    darshan_put(file, &record, NULL);
}

const struct layer_darshan mpiio_darshan = {put};
