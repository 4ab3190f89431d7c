/* Datasets that are not simply opened by name. Each scenario moves 8 bytes for each element. */
#include "workload.h"

#include <hdf5.h>

#define DOUBLES H5T_NATIVE_DOUBLE
#define ALL H5S_ALL, H5S_ALL, H5P_DEFAULT

static hid_t file;

static hid_t space_of(hsize_t count, hsize_t limit)
{
    return H5Screate_simple(1, &count, &limit);
}

static void make(const char *name, hsize_t count)
{
    hid_t dataset = H5Dcreate2(file, name, DOUBLES, space_of(count, count), H5P_DEFAULT,
                               H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Dwrite(dataset, DOUBLES, ALL, buffer) >= 0 && H5Dclose(dataset) >= 0);
}

static void read_and_close(hid_t dataset)
{
    REQUIRE(H5Dread(dataset, DOUBLES, ALL, buffer) >= 0 && H5Oclose(dataset) >= 0);
}

static herr_t read_link(hid_t group, const char *name, const H5L_info_t *info, void *data)
{
    (void)info, (void)data;
    read_and_close(H5Oopen(group, name, H5P_DEFAULT));
    return 0;
}

static void in_callback(void)
{
    make("a", 10);
    make("b", 20);
    REQUIRE(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, read_link, NULL) >= 0);
}

static herr_t look_for_link(hid_t group, const char *name, const H5L_info_t *info, void *data)
{
    (void)info, (void)data;
    REQUIRE(H5Lexists(group, name, H5P_DEFAULT) > 0);
    return 0;
}

/* Iterates options[0] times without closing any id, and then reads a new dataset. */
static void in_many_callbacks(void)
{
    make("a", 10);
    for (long i = 0; i < number(options[0]); i++)
        REQUIRE(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, look_for_link, NULL) >= 0);
    make("b", 20);
    read_and_close(H5Oopen(file, "b", H5P_DEFAULT));
}

/* The last is never linked. */
static void linked_later(void)
{
    const char *names[] = {"a", "b", NULL};
    for (hsize_t i = 0; i < 3; i++) {
        hid_t dataset = H5Dcreate_anon(file, DOUBLES, space_of(10 * (i + 1), 10 * (i + 1)),
                                       H5P_DEFAULT, H5P_DEFAULT);
        REQUIRE(H5Dwrite(dataset, DOUBLES, ALL, buffer) >= 0);
        REQUIRE(!names[i] || H5Olink(dataset, file, names[i], H5P_DEFAULT, H5P_DEFAULT) >= 0);
        read_and_close(dataset);
    }
}

/* options[0] times each. */
static void by_reference(void)
{
    hobj_ref_t references[2];
    make("a", 10);
    make("b", 20);
    REQUIRE(H5Rcreate(&references[0], file, "a", H5R_OBJECT, -1) >= 0 &&
            H5Rcreate(&references[1], file, "b", H5R_OBJECT, -1) >= 0);
    for (long i = 0; i < 2 * number(options[0]); i++)
        read_and_close(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &references[i % 2]));
}

static hid_t make_extensible(hid_t place)
{
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    REQUIRE(H5Pset_chunk(list, 1, (hsize_t[]){10}) >= 0);
    hid_t dataset = H5Dcreate2(place, "a", DOUBLES, space_of(10, H5S_UNLIMITED), H5P_DEFAULT, list,
                               H5P_DEFAULT);
    REQUIRE(H5Dwrite(dataset, DOUBLES, ALL, buffer) >= 0 &&
            H5Dset_extent(dataset, (hsize_t[]){1000}) >= 0);
    return dataset;
}

static void created_again(void)
{
    make("a", 10);
    REQUIRE(H5Ldelete(file, "a", H5P_DEFAULT) >= 0);
    make("a", 20);
}

static void extended(void)
{
    REQUIRE(H5Dclose(make_extensible(file)) >= 0);
}

static void unlimited_virtual(void)
{
    hid_t source = H5Fcreate("source.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Dclose(make_extensible(source)) >= 0 && H5Fclose(source) >= 0);
    hid_t space = space_of(10, H5S_UNLIMITED);
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    REQUIRE(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0}, NULL, (hsize_t[]){1},
                                (hsize_t[]){H5S_UNLIMITED}) >= 0);
    REQUIRE(H5Pset_virtual(list, space, "source.h5", "a", space) >= 0);
    hid_t dataset = H5Dcreate2(file, "v", DOUBLES, space, H5P_DEFAULT, list, H5P_DEFAULT);
    /* It has ten elements until it is asked. */
    REQUIRE(H5Dread(dataset, DOUBLES, ALL, buffer) >= 0);
    REQUIRE(H5Sget_simple_extent_npoints(H5Dget_space(dataset)) == 1000);
    read_and_close(dataset);
}

/* Two names of options[0] letters, which differ in the last. */
static void long_names(void)
{
    static char name[1 << 16];
    memset(name, 'n', (size_t)number(options[0]));
    make(name, 10);
    name[number(options[0]) - 1] = 'b';
    make(name, 20);
}

int main(int count, char **words)
{
    (void)count;
    file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    int status = play(words, (struct scenario[]){SCENARIO(in_callback),
                                                 SCENARIO(in_many_callbacks),
                                                 SCENARIO(linked_later),
                                                 SCENARIO(by_reference),
                                                 SCENARIO(created_again),
                                                 SCENARIO(extended),
                                                 SCENARIO(unlimited_virtual),
                                                 SCENARIO(long_names),
                                                 {0}});
    REQUIRE(H5Fclose(file) >= 0);
    return status;
}
