/* HDF5's features. Most scenarios write N doubles to the dataset /d of "data.h5". */
#include "workload.h"

#include <hdf5.h>
#include <setjmp.h>
#include <sys/resource.h>

enum {
    N = 1 << 15
};

#define CHECK(call) REQUIRE((call) >= 0)
#define WHOLE H5S_ALL, H5S_ALL, H5P_DEFAULT

static hid_t file;
static hid_t creation;

static hid_t line_of(hsize_t points)
{
    return H5Screate_simple(1, &points, NULL);
}

static void start(const char *name, hid_t access)
{
    CHECK(file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    creation = H5Pcreate(H5P_DATASET_CREATE);
}

static hid_t make(const char *name, hid_t type, hsize_t points)
{
    hid_t dataset =
        H5Dcreate2(file, name, type, line_of(points), H5P_DEFAULT, creation, H5P_DEFAULT);
    CHECK(dataset);
    return dataset;
}

static void write_and_close(hid_t dataset)
{
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    CHECK(H5Dclose(dataset));
    CHECK(H5Fclose(file));
}

static void plain(void)
{
    start(options[0] ? options[0] : "data.h5", H5P_DEFAULT);
    write_and_close(make(options[0] ? options[1] : "d", H5T_NATIVE_DOUBLE, N));
}

static void converted(void)
{
    start("data.h5", H5P_DEFAULT);
    write_and_close(make("d", H5T_NATIVE_FLOAT, N));
}

static void compressed(void)
{
    start("data.h5", H5P_DEFAULT);
    H5Pset_chunk(creation, 1, (hsize_t[]){N / 4});
    H5Pset_deflate(creation, 1);
    write_and_close(make("d", H5T_NATIVE_DOUBLE, N));
}

/* Writes the same cached chunk twice over, and reads a dataset that was never written. */
static void cached(void)
{
    start("data.h5", H5P_DEFAULT);
    hid_t unwritten = make("unwritten", H5T_NATIVE_DOUBLE, N);
    CHECK(H5Dread(unwritten, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    CHECK(H5Dclose(unwritten));
    H5Pset_chunk(creation, 1, (hsize_t[]){N / 2});
    hid_t dataset = make("d", H5T_NATIVE_DOUBLE, N / 2);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    write_and_close(dataset);
}

static void left_open(void)
{
    start("data.h5", H5P_DEFAULT);
    H5Pset_chunk(creation, 1, (hsize_t[]){N / 4});
    CHECK(H5Dwrite(make("d", H5T_NATIVE_DOUBLE, N), H5T_NATIVE_DOUBLE, WHOLE, buffer));
}

/* Leaves 200,000 ids to strong closes of another file, while a dataset stays open. Prints by how
 * many kB the peak of memory has grown since the first tenth of that. */
static void strong_closes(void)
{
    start("data.h5", H5P_DEFAULT);
    hid_t dataset = make("d", H5T_NATIVE_DOUBLE, N);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    struct rusage early = {0};
    struct rusage late = {0};
    for (int round = 0; round < 2000; round++) {
        hid_t other = H5Fcreate("other.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
        for (int i = 0; i < 100; i++)
            CHECK(H5Gopen2(other, "/", H5P_DEFAULT));
        CHECK(H5Fclose(other));
        getrusage(RUSAGE_SELF, round < 200 ? &early : &late);
    }
    printf("%ld\n", late.ru_maxrss - early.ru_maxrss);
    write_and_close(dataset);
}

static void closed_by_count(void)
{
    start("data.h5", H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "g", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    CHECK(H5Dclose(make("g/d", H5T_NATIVE_DOUBLE, N)));
    hid_t dataset = H5Oopen(group, "d", H5P_DEFAULT);
    hid_t attribute =
        H5Acreate2(dataset, "a", H5T_NATIVE_INT, line_of(25), H5P_DEFAULT, H5P_DEFAULT);
    CHECK(H5Awrite(attribute, H5T_NATIVE_INT, buffer));
    CHECK(H5Aread(attribute, H5T_NATIVE_DOUBLE, buffer));
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 4);
#ifndef WITHOUT_H5I
    REQUIRE(!H5Idec_ref(attribute) && !H5Idec_ref(dataset) && !H5Idec_ref(group) &&
            !H5Idec_ref(file));
#endif
}

static void with_driver(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    bool is_family = strcmp(options[0], "family") == 0;
    if (is_family)
        H5Pset_fapl_family(access, 100000, H5P_DEFAULT);
#ifndef WITHOUT_H5I /* These two drivers call HDF5's public H5I functions. */
    else if (strcmp(options[0], "split") == 0)
        H5Pset_fapl_split(access, "-m.h5", H5P_DEFAULT, "-r.h5", H5P_DEFAULT);
    else if (strcmp(options[0], "stdio") == 0)
        H5Pset_fapl_stdio(access);
#endif
    else
        H5Pset_fapl_core(access, 4096, strcmp(options[0], "backed") == 0);
    start(is_family ? "data%d.h5" : "data.h5", access);
    write_and_close(make("d", H5T_NATIVE_DOUBLE, N));
}

static void external_storage(void)
{
    start("data.h5", H5P_DEFAULT);
    H5Pset_external(creation, "raw.bin", 0, N * sizeof(double));
    write_and_close(make("d", H5T_NATIVE_DOUBLE, N));
}

/* Reads /d of "data.h5" once through a virtual dataset and once through an external link. */
static void elsewhere(void)
{
    plain();
    start("view.h5", H5P_DEFAULT);
    CHECK(H5Pset_virtual(creation, line_of(N), "data.h5", "d", line_of(N)));
    hid_t dataset = make("v", H5T_NATIVE_DOUBLE, N);
    CHECK(H5Dread(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    CHECK(H5Dclose(dataset));
    CHECK(H5Lcreate_external("data.h5", "d", file, "link", H5P_DEFAULT, H5P_DEFAULT));
    CHECK(H5Dread(H5Dopen2(file, "link", H5P_DEFAULT), H5T_NATIVE_DOUBLE, WHOLE, buffer));
}

static void variable_length(void)
{
    start("data.h5", H5P_DEFAULT);
    hid_t string = H5Tcopy(H5T_C_S1);
    H5Tset_size(string, H5T_VARIABLE);
    CHECK(H5Dwrite(make("strings", string, 3), string, WHOLE,
                   ((const char *[]){"a", "bcd", "efghij"})));
    hid_t sequence = H5Tvlen_create(H5T_NATIVE_INT);
    CHECK(H5Dwrite(make("sequences", sequence, 2), sequence, line_of(2), H5S_ALL, H5P_DEFAULT,
                   ((hvl_t[]){{5, buffer}, {20, buffer}})));
}

/* 300 elements by an irregular selection, none by an empty one, one scalar, and 2000 after growing.
 */
static void selections(void)
{
    start("data.h5", H5P_DEFAULT);
    CHECK(H5Dwrite(H5Dcreate2(file, "scalar", H5T_NATIVE_DOUBLE, H5Screate(H5S_SCALAR), H5P_DEFAULT,
                              H5P_DEFAULT, H5P_DEFAULT),
                   H5T_NATIVE_DOUBLE, WHOLE, buffer));
    H5Pset_chunk(creation, 1, (hsize_t[]){1000});
    hid_t space = H5Screate_simple(1, (hsize_t[]){1000}, (hsize_t[]){H5S_UNLIMITED});
    hid_t dataset =
        H5Dcreate2(file, "d", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0}, NULL, (hsize_t[]){200}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_XOR, (hsize_t[]){100}, NULL, (hsize_t[]){300}, NULL);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, space, H5P_DEFAULT, buffer));
    H5Sselect_none(space);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, space, space, H5P_DEFAULT, buffer));
    CHECK(H5Dread(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    CHECK(H5Dset_extent(dataset, (hsize_t[]){2000}));
    write_and_close(dataset);
}

static void whole_chunks(void)
{
    uint32_t filters = 0;
    start("data.h5", H5P_DEFAULT);
    H5Pset_chunk(creation, 1, (hsize_t[]){N / 2});
    hid_t dataset = make("d", H5T_NATIVE_DOUBLE, N);
    CHECK(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){0}, N * sizeof(double) / 2, buffer));
#if H5_VERSION_GE(2, 0, 0)
    CHECK(H5Dread_chunk(dataset, H5P_DEFAULT, (hsize_t[]){0}, &filters, buffer,
                        &(size_t){sizeof buffer}));
#else
    CHECK(H5Dread_chunk(dataset, H5P_DEFAULT, (hsize_t[]){0}, &filters, buffer));
#endif
}

/* Writes /a and /b in one call, then /a asynchronously, then 100 elements of /b. */
static void newer_calls(void)
{
#if H5_VERSION_GE(1, 14, 0)
    start("data.h5", H5P_DEFAULT);
    hid_t events = H5EScreate();
    hid_t datasets[] = {H5Dcreate_async(file, "a", H5T_NATIVE_DOUBLE, line_of(N), H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT, events),
                        make("b", H5T_NATIVE_DOUBLE, N)};
    hid_t types[] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE};
    hid_t spaces[] = {H5S_ALL, H5S_ALL};
    CHECK(H5Dwrite_multi(2, datasets, types, spaces, spaces, H5P_DEFAULT,
                         (const void *[]){buffer, buffer}));
    CHECK(H5Dwrite_async(datasets[0], H5T_NATIVE_DOUBLE, WHOLE, buffer, events));
    hid_t list = H5Pcreate(H5P_DATASET_XFER);
    CHECK(H5Pset_dataset_io_hyperslab_selection(list, 1, H5S_SELECT_SET, (hsize_t[]){0},
                                                (hsize_t[]){4}, (hsize_t[]){50}, (hsize_t[]){2}));
    CHECK(H5Dwrite(datasets[1], H5T_NATIVE_DOUBLE, H5S_BLOCK, H5S_PLIST, list, buffer));
#else
    exit(77);
#endif
}

static jmp_buf escape;

static herr_t jump_out(hid_t stack, void *unused)
{
    (void)stack;
    (void)unused;
    longjmp(escape, 1);
}

/* Prints HDF5's errors, and what is left on its stack; then leaves a call by longjmp. */
static void errors(void)
{
    start("data.h5", H5P_DEFAULT);
    hid_t dataset = make("d", H5T_NATIVE_DOUBLE, N);
    REQUIRE(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, line_of(3), H5S_ALL, H5P_DEFAULT, buffer) < 0);
    printf("%zd errors\n", H5Eget_num(H5E_DEFAULT));
    REQUIRE(H5Dread(12345, H5T_NATIVE_DOUBLE, WHOLE, buffer) < 0 &&
            H5Dopen2(file, "absent", H5P_DEFAULT) < 0);
    printf("%zd errors\n", H5Eget_num(H5E_DEFAULT));
    REQUIRE(H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, WHOLE, buffer));
    printf("%zd errors, %zd types\n", H5Eget_num(H5E_DEFAULT),
           H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_DATATYPE));
    H5Eset_auto2(H5E_DEFAULT, jump_out, NULL);
    if (!setjmp(escape))
        H5Dopen2(file, "absent", H5P_DEFAULT);
    write_and_close(dataset);
}

int main(int count, char **words)
{
    (void)count;
    return play(words, (struct scenario[]){SCENARIO(plain),
                                           SCENARIO(converted),
                                           SCENARIO(compressed),
                                           SCENARIO(cached),
                                           SCENARIO(left_open),
                                           SCENARIO(closed_by_count),
                                           SCENARIO(with_driver),
                                           SCENARIO(external_storage),
                                           SCENARIO(elsewhere),
                                           SCENARIO(variable_length),
                                           SCENARIO(selections),
                                           SCENARIO(whole_chunks),
                                           SCENARIO(newer_calls),
                                           SCENARIO(errors),
                                           SCENARIO(strong_closes),
                                           {0}});
}
