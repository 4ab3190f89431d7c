/* Each rank writes its half of ten chunks, collectively. There is nothing here to advise on. */
#include "workload.h"

#include <hdf5.h>

enum {
    ROWS = 10,
    WIDTH = 20000
};

int main(int count, char **words)
{
    int rank = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Pset_chunk(creation, 2, (hsize_t[]){1, 2 * (hsize_t)WIDTH});
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t memory = H5Screate_simple(1, (hsize_t[]){WIDTH}, NULL);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, 2 * (hsize_t)WIDTH}, NULL);
    hid_t dataset =
        H5Dcreate2(file, "rows", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (hsize_t row = 0; row < ROWS; row++) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){row, (hsize_t)rank * WIDTH}, NULL,
                            (hsize_t[]){1, WIDTH}, NULL);
        REQUIRE(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, buffer) >= 0);
    }
    REQUIRE(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0 && H5Pclose(access) >= 0);
    return MPI_Finalize();
}
