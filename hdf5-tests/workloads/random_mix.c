/* A seeded mix of POSIX, MPI-IO and HDF5 calls. Prints what the upper layers were asked to write.
 * The HDF5 file is left open, for MPI_Finalize to flush. */
#include "workload.h"

#include <hdf5.h>
#include <sys/uio.h>

enum {
    POINTS = 20000,
    DATASETS = 4,
};

static uint64_t state;
static int rank;
static long mpiio_written;
static long hdf5_written;

/* Every rank draws the same numbers, so that collective calls match. */
static int pick(size_t limit)
{
    return (int)draw(&state, limit);
}

static void posix_step(int fd)
{
    size_t size = (size_t)pick(30000);
    off_t offset = pick(100000);
    struct iovec pieces[] = {{buffer, size / 2}, {buffer, size / 3}};
    int kind = pick(6);
    int copy = dup(fd);
    ssize_t result = kind == 0   ? write(copy, buffer, size)
                     : kind == 1 ? pwritev(fd, pieces, 2, offset)
                     : kind == 2 ? read(fd, buffer, size)
                     : kind == 3 ? pread(copy, buffer, size, offset)
                     : kind == 4 ? lseek(fd, offset, SEEK_SET)
                                 : pwrite(fd, buffer, size, offset);
    REQUIRE(result >= 0 && close(copy) == 0);
}

static void mpiio_step(MPI_File file)
{
    MPI_Datatype pattern;
    MPI_Request request;
    int piece = 1 + pick(500);
    int size = pick(20000);
    int kind = pick(6);
    MPI_Type_vector(50, piece, piece * (1 + pick(3)), MPI_BYTE, &pattern);
    MPI_Type_commit(&pattern);
    MPI_File_set_view(file, (MPI_Offset)rank * piece + pick(1000), MPI_BYTE, pattern, "native",
                      MPI_INFO_NULL);
    if (kind < 2) {
        (kind ? MPI_File_write : MPI_File_write_all)(file, buffer, size, MPI_BYTE,
                                                     MPI_STATUS_IGNORE);
    } else if (kind < 4) {
        (kind == 2 ? MPI_File_read : MPI_File_read_all)(file, buffer, size, MPI_BYTE,
                                                        MPI_STATUS_IGNORE);
    } else {
        MPI_File_iwrite(file, buffer, size, MPI_BYTE, &request);
        MPI_Waitall(1, &request, &(MPI_Status){0});
    }
    mpiio_written += kind < 2 || kind >= 4 ? size : 0;
}

static void hdf5_step(hid_t dataset)
{
    hsize_t count = 1 + (hsize_t)pick(POINTS / 8);
    hid_t space = H5Dget_space(dataset);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, pick(2) ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET,
                        (hsize_t[]){(hsize_t)(rank * POINTS / 2 + pick(100))},
                        (hsize_t[]){pick(4) ? 1 : 3}, &count, NULL);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    bool writes = pick(2);
    REQUIRE((writes ? H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, buffer)
                    : H5Dread(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, buffer)) >= 0);
    hdf5_written += writes ? (long)(count * sizeof(double)) : 0;
}

int main(int count, char **words)
{
    MPI_File file;
    hid_t datasets[DATASETS];
    char name[32];
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    state = (uint64_t)number(words[1]);
    snprintf(name, sizeof name, "own-%d", rank);
    int own = create(name);
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    int shared = open("shared", O_RDWR);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t hdf5 = H5Fcreate("mix.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (int i = 0; i < DATASETS; i++) {
        hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        if (i % 2)
            H5Pset_chunk(creation, 1, (hsize_t[]){100 + (hsize_t)pick(3000)});
        snprintf(name, sizeof name, "d%d", i);
        datasets[i] = H5Dcreate2(hdf5, name, i < 2 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT,
                                 H5Screate_simple(1, (hsize_t[]){POINTS}, NULL), H5P_DEFAULT,
                                 creation, H5P_DEFAULT);
    }
    for (int step = 0; step < 60; step++) {
        int layer = pick(3);
        if (layer == 0)
            posix_step(pick(2) ? own : shared);
        else if (layer == 1)
            mpiio_step(file);
        else
            hdf5_step(datasets[pick(DATASETS)]);
    }
    MPI_File_close(&file);
    if (rank == 0)
        printf("%ld %ld\n", mpiio_written, hdf5_written);
    MPI_Finalize();
    return 0;
}
