/* netCDF's calls. A scenario's first option is the format: classic, cdf5 or nc4. */
#include "workload.h"

#include <netcdf.h>
#include <netcdf_mem.h>
#ifdef PARALLEL
#include <mpi.h>
#include <netcdf_par.h>
#endif

#define NC(call) REQUIRE((call) == NC_NOERR)

enum {
    ROWS = 100,
    COLUMNS = 500,
    RECORDS = 3,
};

static int rank;
static int ranks = 1;

static int format(void)
{
    return strcmp(options[0], "nc4") == 0    ? NC_NETCDF4
           : strcmp(options[0], "cdf5") == 0 ? NC_64BIT_DATA
                                             : 0;
}

struct model {
    int file;
    int dimensions[3]; /* time, rows, columns */
    int height;        /* fixed, double */
    int tas;           /* record, float */
};

static struct model define(int fill)
{
    struct model model;
    int *dimensions = model.dimensions;
#ifdef PARALLEL
    NC(nc_create_par("data.nc", format(), MPI_COMM_WORLD, MPI_INFO_NULL, &model.file));
#else
    NC(nc_create("data.nc", format(), &model.file));
#endif
    NC(nc_set_fill(model.file, fill, &(int){0}));
    NC(nc_def_dim(model.file, "time", NC_UNLIMITED, &dimensions[0]));
    NC(nc_def_dim(model.file, "y", (size_t)ranks * ROWS, &dimensions[1]));
    NC(nc_def_dim(model.file, "x", COLUMNS, &dimensions[2]));
    NC(nc_def_var(model.file, "height", NC_DOUBLE, 2, dimensions + 1, &model.height));
    NC(nc_def_var(model.file, "tas", NC_FLOAT, 3, dimensions, &model.tas));
    NC(nc_put_att_text(model.file, model.tas, "units", 1, "K"));
    NC(nc_enddef(model.file));
#ifdef PARALLEL
    NC(nc_var_par_access(model.file, model.height, NC_COLLECTIVE));
    NC(nc_var_par_access(model.file, model.tas, NC_COLLECTIVE));
#endif
    return model;
}

static void write_rows(struct model model)
{
    size_t start[] = {0, (size_t)rank * ROWS, 0};
    size_t count[] = {1, ROWS, COLUMNS};
    NC(nc_put_vara_double(model.file, model.height, start + 1, count + 1, (double *)buffer));
    for (; start[0] < RECORDS; start[0]++)
        NC(nc_put_vara_double(model.file, model.tas, start, count, (double *)buffer));
}

static void plain(void)
{
    struct model model = define(NC_NOFILL);
    write_rows(model);
    NC(nc_sync(model.file));
    NC(nc_get_vara_float(model.file, model.tas, (size_t[]){1, (size_t)rank * ROWS, 0},
                         (size_t[]){1, ROWS, COLUMNS}, (float *)buffer));
    NC(nc_close(model.file));
}

static void filled(void)
{
    struct model model = define(NC_FILL);
    write_rows(model);
    NC(nc_close(model.file));
}

/* Writes the file, and reads a variable from its image. A classic one is then loaded whole, too. */
static void in_memory(void)
{
    static char image[2 << 20];
    struct model model = define(NC_FILL);
    write_rows(model);
    REQUIRE(nc_enddef(model.file) == NC_ENOTINDEFINE || format() == NC_NETCDF4);
    NC(nc_close(model.file));
    ssize_t size = read(open("data.nc", O_RDONLY), image, sizeof image);
    NC(nc_open_mem("data.nc", 0, (size_t)size, image, &model.file));
    NC(nc_get_var_double(model.file, model.height, (double *)buffer));
    NC(nc_close(model.file));
    if (format() != NC_NETCDF4) {
        NC(nc_open("data.nc", NC_DISKLESS, &model.file));
        NC(nc_close(model.file));
    }
}

static void growing_header(void)
{
    struct model model = define(NC_NOFILL);
    write_rows(model);
    NC(nc_redef(model.file));
    NC(nc_put_att_text(model.file, NC_GLOBAL, "history", 3000, buffer));
    NC(nc_enddef(model.file));
    NC(nc_close(model.file));
}

static void every_form(void)
{
    struct model model = define(NC_NOFILL);
    size_t origin[] = {0, 0};
    size_t count[] = {10, 20};
    ptrdiff_t stride[] = {2, 3};
    write_rows(model);
    NC(nc_close(model.file));
    NC(nc_open("data.nc", NC_NOWRITE, &model.file));
    NC(nc_get_var(model.file, model.tas, buffer));
    NC(nc_get_var1_short(model.file, model.height, origin, (short *)buffer));
    NC(nc_get_vara_int(model.file, model.height, origin, count, (int *)buffer));
    NC(nc_get_vars_longlong(model.file, model.height, origin, count, stride, (long long *)buffer));
    NC(nc_get_varm_schar(model.file, model.height, origin, count, stride, (ptrdiff_t[]){1, 10},
                         (signed char *)buffer));
    NC(nc_close(model.file));
}

static void failures(void)
{
    int file;
    REQUIRE(nc_open("absent.nc", NC_NOWRITE, &file) == ENOENT);
    struct model model = define(NC_NOFILL);
    REQUIRE(nc_put_var1(model.file, model.height, (size_t[]){ROWS, 0}, buffer) == NC_EINVALCOORDS);
    REQUIRE(nc_put_var(model.file, 99, buffer) == NC_ENOTVAR);
    NC(nc_close(model.file));
    REQUIRE(nc_close(model.file) == NC_EBADID);
}

/* The same ids stand for other variables in a group, after a renaming, and in the next file. */
static void names(void)
{
    struct model model = define(NC_NOFILL);
    int group;
    int variable;
    NC(nc_def_grp(model.file, "ocean", &group));
    NC(nc_def_var(group, "salt", NC_SHORT, 1, model.dimensions + 2, &variable));
    NC(nc_put_var(group, variable, buffer));
    NC(nc_put_var(model.file, model.height, buffer));
    NC(nc_rename_var(model.file, model.height, "depth"));
    NC(nc_put_var1(model.file, model.height, (size_t[]){0, 0}, buffer));
    NC(nc_close(model.file));
    NC(nc_create("next.nc", format(), &model.file));
    NC(nc_def_var(model.file, "scale", NC_INT, 0, NULL, &variable));
    NC(nc_put_var(model.file, variable, buffer));
    NC(nc_close(model.file));
}

/* Prints the bytes that this rank read and wrote. The seed is the second option. */
static void random_mix(void)
{
    uint64_t state = (uint64_t)number(options[1]);
    struct model model = define(draw(&state, 2) ? NC_FILL : NC_NOFILL);
    size_t moved[2] = {0, 0};
    write_rows(model);
    for (int step = 0; step < 40; step++) {
        size_t start[] = {draw(&state, RECORDS), (size_t)rank * ROWS + draw(&state, 10), 0};
        size_t count[] = {1, 1 + draw(&state, 9), 1 + draw(&state, COLUMNS / 2)};
        ptrdiff_t stride[] = {1, 1 + (ptrdiff_t)draw(&state, 2), draw(&state, 8) ? 1 : 2};
        size_t skip = draw(&state, 2);
        int variable = skip ? model.height : model.tas;
        size_t writes = draw(&state, 2);
        NC(writes ? nc_put_vars_int(model.file, variable, start + skip, count + skip, stride + skip,
                                    (int *)buffer)
                  : nc_get_vars_int(model.file, variable, start + skip, count + skip, stride + skip,
                                    (int *)buffer));
        moved[writes] += count[1] * count[2] * sizeof(int);
        if (!draw(&state, 10))
            NC(nc_sync(model.file));
    }
    NC(nc_close(model.file));
    if (rank == 0)
        printf("%zu %zu\n", moved[0], moved[1]);
}

int main(int count, char **words)
{
    (void)count;
#ifdef PARALLEL
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    int status = play(words, (struct scenario[]){SCENARIO(plain),
                                                 SCENARIO(filled),
                                                 SCENARIO(in_memory),
                                                 SCENARIO(growing_header),
                                                 SCENARIO(every_form),
                                                 SCENARIO(failures),
                                                 SCENARIO(names),
                                                 SCENARIO(random_mix),
                                                 {0}});
#ifdef PARALLEL
    MPI_Finalize();
#endif
    return status;
}
