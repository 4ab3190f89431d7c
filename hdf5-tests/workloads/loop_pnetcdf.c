/* The loop of loops.c, for an independent put. */
#include "timing.h"
#include "workload.h"

#include <pnetcdf.h>

static int file;
static int variable;

static void call_pnetcdf(void)
{
    REQUIRE(ncmpi_put_vara_text(file, variable, (MPI_Offset[]){SIZE}, (MPI_Offset[]){SIZE},
                                buffer) == NC_NOERR);
}

int main(int count, char **words)
{
    int dimension = 0;
    MPI_Init(&count, &words);
    ncmpi_create(MPI_COMM_WORLD, "loop.nc", NC_64BIT_DATA, MPI_INFO_NULL, &file);
    ncmpi_def_dim(file, "x", 4096, &dimension);
    ncmpi_def_var(file, "v", NC_CHAR, 1, &dimension, &variable);
    ncmpi_enddef(file);
    ncmpi_begin_indep_data(file);
    printf("%.1f\n", least(call_pnetcdf));
    ncmpi_close(file);
    MPI_Finalize();
}
