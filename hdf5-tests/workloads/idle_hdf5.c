/* Uses HDF5, and no file. */
#include <hdf5.h>

int main(void)
{
    return H5Sclose(H5Screate(H5S_SCALAR)) < 0;
}
