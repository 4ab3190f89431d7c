/* Tests which activity a stack of names is taken for. */
#include "base/sys.h"
#include "base/unit_test.h"
#include "sampler/activities.h"

#define LIBC "/usr/lib/libc.so.6"
#define HDF5 "/usr/lib/libhdf5.so.310"
#define MPI "/usr/lib/libmpi.so.12"

/* The arguments after `wanted` are pairs of a module and a function, the innermost first. */
#define ACTIVITY_OF(wanted, ...) activity_of(wanted, (const char *[]){__VA_ARGS__, NULL})

static enum activity activity_of(activity_set wanted, const char **names)
{
    activity_set frames[8];
    size_t count = 0;
    for (; *names; names += 2)
        frames[count++] = activities_of_code(names[0], names[1]);
    return activity_of_stack(frames, count, wanted);
}

START_TEST(the_innermost_known_frame_decides)
{
    ck_assert_int_eq(
        ACTIVITY_OF(ACTIVITIES_INSIDE_CALLS, "/lib/libz.so.1", "", HDF5, "H5S_select_iterate"),
        ACTIVITY_COMPRESSION);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_INSIDE_CALLS, MPI, "yaksa_pack", MPI, "PMPI_Alltoall"),
                     ACTIVITY_DATATYPES);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_INSIDE_CALLS, MPI, "", MPI, "PMPI_Alltoall"),
                     ACTIVITY_WAITING);
}
END_TEST

START_TEST(a_binding_that_is_being_imported_does_no_io)
{
    ck_assert_int_eq(
        ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, "/p/h5py/h5t.so", "", "/bin/python", "PyObject_Call"),
        ACTIVITY_BINDING);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, "/p/h5py/h5t.so", "", "/bin/python",
                                 "PyModule_ExecDef"),
                     ACTIVITY_OTHER);
}
END_TEST

START_TEST(a_memory_routine_serves_its_caller)
{
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_INSIDE_CALLS, LIBC, "", "/app", "inflate"),
                     ACTIVITY_COMPRESSION);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_INSIDE_CALLS, LIBC, "", HDF5, "H5D__gather_mem"),
                     ACTIVITY_COPYING);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, LIBC, "", "/app", "step"),
                     ACTIVITY_OTHER);
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, LIBC, "", LIBC, "", LIBC, "snprintf"),
                     ACTIVITY_FORMATTING);
}
END_TEST

START_TEST(a_library_outside_counted_calls_is_a_binding)
{
    ck_assert_int_eq(ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, HDF5, "H5Screate_simple"),
                     ACTIVITY_BINDING);
}
END_TEST

START_TEST(the_users_functions_are_not_taken_for_a_librarys)
{
    static const char *const names[] = {
        "inflate_balloon", "deflated_cg",   "deflation_step", "memory_kernel",
        "nc_grid_update",  "for_read_only", "strtolower",     "main"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_msg(ACTIVITY_OF(ACTIVITIES_OUTSIDE_CALLS, "/app", names[i]) == ACTIVITY_OTHER,
                      "%s", names[i]);
}
END_TEST

START_TEST(python_files_are_known_by_their_packages)
{
    ck_assert_int_eq(python_file_of("/home/me/h5py/script.py"), PYTHON_USERS);
    ck_assert_int_eq(python_file_of("/usr/lib/python3/dist-packages/h5py/_hl/dataset.py"),
                     PYTHON_BINDING);
    ck_assert_int_eq(python_file_of("/env/lib/python3.12/site-packages/pandas/core/frame.py"),
                     PYTHON_NEUTRAL);
    ck_assert_int_eq(python_file_of("/env/lib/python3.12/json/encoder.py"), PYTHON_FORMATTING);
    ck_assert_int_eq(python_file_of("<frozen importlib._bootstrap>"), PYTHON_IMPORTING);
}
END_TEST

int main(void)
{
    return RUN_TESTS(
        the_innermost_known_frame_decides, a_binding_that_is_being_imported_does_no_io,
        a_memory_routine_serves_its_caller, a_library_outside_counted_calls_is_a_binding,
        the_users_functions_are_not_taken_for_a_librarys, python_files_are_known_by_their_packages);
}
