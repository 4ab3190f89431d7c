/* The main workload, and the demo. Each rank writes a row of ROW doubles collectively, then reads
 * back the second half of it and POINTS single ones.
 *
 * usage: parallel [FILE [EXIT_STATUS]] */
#include "workload.h"

#include <hdf5.h>

enum {
    ROW = 1 << 17,
    POINTS = 3,
};

static double row[ROW];

static void write_row(hid_t file, int rank, int ranks)
{
    hid_t space = H5Screate_simple(2, (hsize_t[]){(hsize_t)ranks, ROW}, NULL);
    hid_t memory = H5Screate_simple(1, (hsize_t[]){ROW}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_obj_track_times(creation, false);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t dataset =
        H5Dcreate2(file, "/field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){(hsize_t)rank, 0}, NULL,
                        (hsize_t[]){1, ROW}, NULL);
    REQUIRE(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, row) >= 0);
    REQUIRE(H5Dclose(dataset) >= 0 && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0);
}

static void read_back(hid_t file, hsize_t rank)
{
    hid_t dataset = H5Oopen(file, "field", H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset);
    hid_t half = H5Screate_simple(1, (hsize_t[]){ROW / 2}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank, ROW / 2}, NULL,
                        (hsize_t[]){1, ROW / 2}, NULL);
    REQUIRE(H5Dread(dataset, H5T_NATIVE_DOUBLE, half, space, H5P_DEFAULT, row) >= 0);
    hid_t few = H5Screate_simple(1, (hsize_t[]){POINTS}, NULL);
    H5Sselect_elements(space, H5S_SELECT_SET, POINTS, (hsize_t[]){rank, 5, rank, 70000, rank, 9});
    REQUIRE(H5Dread(dataset, H5T_NATIVE_DOUBLE, few, space, H5P_DEFAULT, row) >= 0);
    REQUIRE(H5Oclose(dataset) >= 0);
}

int main(int count, char **words)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < ROW; i++)
        row[i] = rank + i;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_obj_track_times(creation, false);
    hid_t file = H5Fcreate(count > 1 ? words[1] : "out.h5", H5F_ACC_TRUNC, creation, access);
    REQUIRE(file >= 0);
    write_row(file, rank, ranks);
    read_back(file, (hsize_t)rank);
    REQUIRE(H5Fclose(file) >= 0);
    if (rank == 0)
        printf("read back %g %g %g %g\n", row[0], row[1], row[2], row[3]);
    MPI_Finalize();
    return count > 2 ? (int)number(words[2]) : 0;
}
