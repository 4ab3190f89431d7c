/* Eight threads each open, read and close a dataset of one byte 20,000 times, in a file of their
 * own. This needs an HDF5 that is thread-safe. Any error that HDF5 reports ends the program. */
#include "workload.h"

#include <hdf5.h>
#include <pthread.h>

enum {
    THREADS = 8
};

static herr_t abort_on_error(hid_t stack, void *data)
{
    (void)data;
    H5Eprint2(stack, stderr);
    abort();
}

/* The file and its dataset both have this name. */
static void *reopen_often(void *name)
{
    char byte = 0;
    H5Eset_auto2(H5E_DEFAULT, abort_on_error, NULL);
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5Dclose(H5Dcreate2(file, name, H5T_NATIVE_CHAR, H5Screate(H5S_SCALAR), H5P_DEFAULT,
                        H5P_DEFAULT, H5P_DEFAULT));
    for (int i = 0; i < 20000; i++) {
        hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
        H5Dread(dataset, H5T_NATIVE_CHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, &byte);
        H5Dclose(dataset);
    }
    H5Fclose(file);
    return NULL;
}

int main(void)
{
    static char names[THREADS][2] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, reopen_often, names[i]) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
