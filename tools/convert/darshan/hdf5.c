/* HDF5's counters as Darshan's H5F and H5D records. The file's metadata time leaves out what its
 * datasets' records already have. */
#include "darshan/hdf5.h"
#include "layers/hdf5/model.h"
#include "tools/convert/darshan/records.h"

static void put(const struct darshan_file *file)
{
    const struct summary *summary = file->summary;
    uint64_t meta_time = summary->layers[LAYER_HDF5].row.meta_time;
    EACH_DATASET(each, summary->datasets) {
        if (!as_hdf5(each))
            continue;
        struct darshan_record record =
            darshan_dataset_record(&darshan_h5d, summary, each, H5D_OPEN_START, H5D_CLOSE_END);
        darshan_set(&record, H5D_USE_MPIIO_COLLECTIVE, as_hdf5(each)->collective_asked != 0);
        darshan_put(file, &record, each->dataset.name.text);
        meta_time -= LESSER(each->dataset.meta_time, meta_time);
    }
    struct darshan_record record = darshan_file_record(&darshan_h5f, &summary->layers[LAYER_HDF5]);
    if (!has_layer(summary->missed, LAYER_MPIIO))
        darshan_set(&record, H5F_USE_MPIIO, has_layer(summary->touched, LAYER_MPIIO));
    darshan_set(&record, H5F_META_TIME, meta_time);
    darshan_put(file, &record, NULL);
}

const struct layer_darshan hdf5_darshan = {put};
