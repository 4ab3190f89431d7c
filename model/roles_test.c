/* Tests, on made-up logs, which files are the program's data, and which are the system's, MPI's or
 * the launcher's. */
#include "model/roles.h"
#include "records/made_up_test.h"

/* The role of a file in the log so far. */
static const char *role_of(const char *path)
{
    struct profile profile;
    profile_build(&profile, made_up_log(), NULL);
    EACH(file, profile.files) {
        if (same_text(file->row.path.text, path))
            return role_key(file);
    }
    return "no such file";
}

/* Begins a process that moves so many bytes in one file, and returns the file's role. */
static const char *role_after(const char *path, uint64_t flags, uint64_t read, uint64_t written)
{
    made_up_afresh();
    PROCESS(.ranks = 0);
    USED(path, .flags = flags);
    POSIX(.access.bytes = {read, written});
    return role_of(path);
}

START_TEST(the_systems_directories_hold_data_only_if_it_is_written)
{
    ck_assert_str_eq(role_after("/etc/hosts", 0, 10, 0), "system");
    ck_assert_str_eq(role_after("/etc/hosts", 0, 10, 1), "data");
    ck_assert_str_eq(role_after("/run/media/disk/input", 0, 10, 0), "data");
    ck_assert_str_eq(role_after("/proc/self/oom_adj", 0, 0, 1), "system");
}
END_TEST

START_TEST(julias_own_files_are_the_systems_but_its_artifacts_may_be_data)
{
    ck_assert_str_eq(role_after("/opt/j/share/julia/stdlib/v1.12/Pkg/src/Pkg.jl", 0, 10, 0),
                     "system");
    ck_assert_str_eq(role_after("/depot/compiled/v1.12/HDF5/a_b.ji", 0, 10, 10), "system");
    ck_assert_str_eq(role_after("/home/u/.julia/packages/HDF5/x/src/HDF5.jl", 0, 10, 0), "system");
    ck_assert_str_eq(role_after("/home/u/.julia/artifacts/12ab/input.bin", 0, 10, 0), "data");
    ck_assert_str_eq(role_after("/home/u/julia/input.bin", 0, 10, 0), "data");
}
END_TEST

START_TEST(a_device_is_data_unless_it_is_one_of_the_well_known)
{
    PROCESS(.ranks = 0);
    USED("/dev/null", .kind = FILE_DEVICE);
    USED("/dev/sda", .kind = FILE_DEVICE);
    ck_assert_str_eq(role_of("/dev/null"), "system");
    ck_assert_str_eq(role_of("/dev/sda"), "data");
}
END_TEST

START_TEST(shared_memory_is_mpis_if_it_is_removed_or_named_as_libraries_name_theirs)
{
    ck_assert_str_eq(role_after("/dev/shm/x", FILE_MAPPED, 0, 0), "data");
    ck_assert_str_eq(role_after("/dev/shm/x", FILE_MAPPED | FILE_REMOVED, 0, 64 * KIB), "mpi");
    ck_assert_str_eq(role_after("/dev/shm/x", FILE_MAPPED | FILE_REMOVED, 0, 64 * KIB + 1), "data");
    ck_assert_str_eq(
        role_after("/dev/shm/x", FILE_MAPPED | FILE_REMOVED | FILE_PLAINLY_OPENED, 0, 0), "data");
    ck_assert_str_eq(role_after("/dev/shm/ucx_shm_1", FILE_MAPPED, 0, MIB), "mpi");
    ck_assert_str_eq(role_after("/work/ucx_shm_1", FILE_MAPPED, 0, 0), "data");
    ck_assert_str_eq(role_after("/work/ucx_shm_1", FILE_MAPPED | FILE_REMOVED, 0, 0), "mpi");
    ck_assert_str_eq(role_after("/memfd:buffer", FILE_MAPPED, 0, MIB), "mpi");
}
END_TEST

START_TEST(mpis_scratch_files_are_its_own_only_once_they_are_removed)
{
    ck_assert_str_eq(role_after("/work/out.locktest.0", FILE_REMOVED, 0, 0), "mpi");
    ck_assert_str_eq(role_after("/work/out.locktest.0", 0, 0, 0), "data");
    ck_assert_str_eq(role_after("/tmp/ompi.host.0/pid.1/x", FILE_REMOVED, 0, 5), "mpi");
    ck_assert_str_eq(role_after("/tmp/ompi.host.0/pid.1/x", 0, 0, 5), "data");
}
END_TEST

START_TEST(modules_are_the_systems_only_if_python_read_them)
{
    PROCESS(.ranks = 0);
    USED("/opt/env/lib/python3.12/encodings/__init__.py");
    USED("/opt/env/share/zoneinfo/UTC");
    USED("/opt/env/input.csv");
    USED("/work/solver.py");
    USED("/work/__pycache__/solver.pyc");
    POSIX(.access.bytes = {0, 100});
    PROCESS(.parent = 1, .flags = PROCESS_FORKED);
    USED("/work/worker.py");
    PROCESS(.program.text = "/bin/cat");
    USED("/work/listed.py");
    ck_assert_str_eq(role_of("/opt/env/share/zoneinfo/UTC"), "system");
    ck_assert_str_eq(role_of("/opt/env/input.csv"), "data");
    ck_assert_str_eq(role_of("/work/solver.py"), "system");
    ck_assert_str_eq(role_of("/work/__pycache__/solver.pyc"), "system");
    ck_assert_str_eq(role_of("/work/worker.py"), "system");
    ck_assert_str_eq(role_of("/work/listed.py"), "data");
}
END_TEST

START_TEST(the_installation_of_a_layers_library_is_the_systems)
{
    PROCESS(.ranks = 0);
    ROW(ATTACHMENT, attachment, LAYER_MPIIO, {.text = "/opt/mpi/lib64/libmpi.so"},
        .route = ROUTE_ENTRY);
    USED("/opt/mpi/etc/params.conf");
    USED("/opt/other/etc/params.conf");
    ck_assert_str_eq(role_of("/opt/mpi/etc/params.conf"), "system");
    ck_assert_str_eq(role_of("/opt/other/etc/params.conf"), "data");
}
END_TEST

START_TEST(a_file_is_the_launchers_unless_a_rank_used_it_too)
{
    PROCESS(.flags = PROCESS_LAUNCHER);
    USED("/work/hosts");
    USED("/work/input");
    PROCESS(.parent = 1, .ranks = 1);
    USED("/work/input");
    ck_assert_str_eq(role_of("/work/hosts"), "launcher");
    ck_assert_str_eq(role_of("/work/input"), "data");
}
END_TEST

START_TEST(directories_and_names_that_led_to_no_file_have_keys_of_their_own)
{
    PROCESS(.ranks = 0);
    USED("/work", .kind = FILE_DIRECTORY);
    made_up_absent_file("/work/looked for", 0);
    made_up_absent_file("/work/not created", FILE_WRITABLE);
    made_up_absent_file("/work/in memory", 0);
    HDF5(.access.bytes = {8, 0});
    ck_assert_str_eq(role_of("/work"), "directory");
    ck_assert_str_eq(role_of("/work/looked for"), "absent");
    ck_assert_str_eq(role_of("/work/not created"), "data");
    ck_assert_str_eq(role_of("/work/in memory"), "data");
}
END_TEST

int main(void)
{
    return RUN_TESTS(the_systems_directories_hold_data_only_if_it_is_written,
                     julias_own_files_are_the_systems_but_its_artifacts_may_be_data,
                     a_device_is_data_unless_it_is_one_of_the_well_known,
                     shared_memory_is_mpis_if_it_is_removed_or_named_as_libraries_name_theirs,
                     mpis_scratch_files_are_its_own_only_once_they_are_removed,
                     modules_are_the_systems_only_if_python_read_them,
                     the_installation_of_a_layers_library_is_the_systems,
                     a_file_is_the_launchers_unless_a_rank_used_it_too,
                     directories_and_names_that_led_to_no_file_have_keys_of_their_own);
}
