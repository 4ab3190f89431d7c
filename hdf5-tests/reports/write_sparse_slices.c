/* Writes every fifth slice of a netCDF-4 variable. It uses one strided call, whose selection HDF5
 * works through far more slowly than one plain call for each slice. */
#include "workload.h"
#include <netcdf.h>

enum {
    SLICES = 20,
    STEP = 5,
    ROWS = 228,
    COLUMNS = 1200
};
static double values[SLICES][ROWS * COLUMNS];

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "make") == 0)
        return 0;
    bool fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    int file, var, dims[3];
    for (int i = 0; i < SLICES; i++)
        for (int j = 0; j < ROWS * COLUMNS; j++)
            values[i][j] = i + j;
    REQUIRE(!nc_create("slices.nc", NC_NETCDF4 | NC_CLASSIC_MODEL, &file));
    REQUIRE(!nc_def_dim(file, "slice", NC_UNLIMITED, &dims[0]));
    REQUIRE(!nc_def_dim(file, "y", ROWS, &dims[1]) && !nc_def_dim(file, "x", COLUMNS, &dims[2]));
    REQUIRE(!nc_def_var(file, "density", NC_DOUBLE, 3, dims, &var) && !nc_enddef(file));
    if (fixed) {
        for (size_t i = 0; i < SLICES; i++) {
            size_t start[] = {i * STEP, 0, 0}, count[] = {1, ROWS, COLUMNS};
            REQUIRE(!nc_put_vara_double(file, var, start, count, values[i]));
        }
    } else {
        size_t start[] = {0, 0, 0}, count[] = {SLICES, ROWS, COLUMNS};
        ptrdiff_t stride[] = {STEP, 1, 1};
        REQUIRE(!nc_put_vars_double(file, var, start, count, stride, values[0]));
    }
    REQUIRE(!nc_close(file));
    return 0;
}
