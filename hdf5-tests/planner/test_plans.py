"""A module is analysed once for each user and host, and what is kept can do no harm."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from support.harness import BUILD, IOLEDGER, execute
from support.parallel_workload import MPIEXEC, ROW, assert_right, mixed
from support.profiles import Profile, profile


def all_kept():
    """Without the names of call sites, whose files begin with "names-"."""
    return sorted(Path(os.environ["IOLEDGER_SPOOL_DIR"]).glob("ioledger-*/plans.*/[!n]*"))


def kept_plans():
    """Without the links that stand for small modules which have no layer."""
    return [path for path in all_kept() if not path.is_symlink()]


def run_and_list_planned(*command):
    """The modules for which the job's processes asked the command for a plan."""
    Path("out.h5").unlink(missing_ok=True)
    result = profile(*command, before=["strace", "-f", "-s999", "-eexecve", "--seccomp-bpf",
                                       "-o../trace"])
    assert_right(result.assert_sound())
    return {line.split(", ")[6].strip('"]') for line in Path("../trace").read_text().splitlines()
            if '"plan"' in line}


def test_a_module_is_planned_once_and_privately():
    program = mixed("static-hdf5")
    planned = run_and_list_planned(*MPIEXEC, program)
    assert str(program) in planned and any("libmpich" in path for path in planned)
    assert run_and_list_planned(*MPIEXEC, program) == set()
    assert {stat.S_IMODE(plan.stat().st_mode) for plan in kept_plans()} == {0o600}
    assert stat.S_IMODE(kept_plans()[0].parent.stat().st_mode) == 0o700


def flip_a_bit(plan):
    contents = bytearray(plan.read_bytes())
    contents[-70] ^= 4
    plan.write_bytes(contents)


DAMAGES = {
    "absent": Path.unlink,
    "empty": lambda plan: os.truncate(plan, 0),
    "cut": lambda plan: os.truncate(plan, plan.stat().st_size - 1),
    "flipped": flip_a_bit,
    "writable-by-others": lambda plan: plan.chmod(0o666),
    "a-pipe": lambda plan: (plan.unlink(), os.mkfifo(plan, 0o600)),
    "of-another-module": lambda plan: plan.write_bytes(Path("../other").read_bytes()),
}


@pytest.mark.slow_unless(damage=["flipped", "writable-by-others"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_plan_is_made_again(damage):
    program = mixed("static-both")
    run_and_list_planned(*MPIEXEC, program)
    shutil.copy(min(kept_plans(), key=lambda plan: plan.stat().st_size), "../other")
    for plan in kept_plans():
        DAMAGES[damage](plan)
    assert str(program) in run_and_list_planned(*MPIEXEC, program)
    assert run_and_list_planned(*MPIEXEC, program) == set()


def test_a_small_program_without_layers_is_surveyed_once_until_it_is_built_again():
    def is_surveyed():
        profile("./app", before=["strace", "-f", "-eopenat", "--seccomp-bpf", "-o../trace"])
        return '"/proc/self/exe"' in Path("../trace").read_text()
    shutil.copy("/bin/true", "app")
    assert [is_surveyed(), is_surveyed()] == [True, False]
    shutil.copyfile("/bin/true", "app")  # the same inode
    assert is_surveyed()
    shutil.copyfile(mixed("static-both"), "app")
    assert_right(profile(*MPIEXEC, "./app").assert_sound())


def test_many_small_programs_do_not_push_out_the_plans():
    program = mixed("static-hdf5")
    run_and_list_planned(*MPIEXEC, program)
    for number in range(300):
        shutil.copy("/bin/true", f"small-{number}")
    profile("sh", "-c", "for each in ./small-*; do $each; done")
    assert len(all_kept()) > 300
    assert run_and_list_planned(*MPIEXEC, mixed("static-both")) == {str(mixed("static-both"))}
    assert run_and_list_planned(*MPIEXEC, program) == set()


def test_a_program_that_was_built_again_gets_a_new_plan():
    for mix in "static-hdf5", "static-both":
        shutil.copyfile(mixed(mix), "app")  # the same inode
        os.chmod("app", 0o755)
        os.utime("app", (0, 0))
        assert run_and_list_planned(*MPIEXEC, "./app") >= {os.path.abspath("app")}


def test_a_small_library_is_surveyed_again_once_it_has_changed():
    def surveys():
        profile("./app", before=["strace", "-f", "-eopenat", "--seccomp-bpf", "-o../trace"])
        # The loader opens it too, and in another way.
        return sum("libsmall.so" in line and "O_NONBLOCK" in line
                   for line in Path("../trace").read_text().splitlines())

    # HDF5 and MPI-IO call ftruncate, so a library that does is looked at.
    Path("small.c").write_text("int ftruncate(); int use(void) { return ftruncate(); }")
    Path("app.c").write_text("int main(void) { return 0; }")
    execute("gcc", "-shared", "-fPIC", "-o", "libsmall.so", "small.c")
    execute("gcc", "-o", "app", "app.c", "-Wl,--no-as-needed", os.path.abspath("libsmall.so"))
    assert [surveys(), surveys()] == [1, 0]
    os.utime("libsmall.so", (0, 0))
    assert [surveys(), surveys()] == [1, 0]


def test_nothing_is_kept_in_a_directory_that_others_can_enter():
    run_and_list_planned(*MPIEXEC, mixed("static-both"))
    directory = kept_plans()[0].parent
    shutil.rmtree(directory)
    directory.mkdir()
    directory.chmod(0o777)
    run_and_list_planned(*MPIEXEC, mixed("static-both"))
    assert all_kept() == []


def test_symbols_that_turn_up_later_are_used():
    original = mixed("static-hdf5")
    execute("objcopy", "--only-keep-debug", original, "later")
    execute("objcopy", "--strip-all", "--add-gnu-debuglink=later", original, "app")
    os.rename("later", "../later")
    assert_right(profile(*MPIEXEC, "./app", env={"IOLEDGER_SEARCH": 0}), {"hdf5"})
    os.rename("../later", "later")
    assert_right(profile(*MPIEXEC, "./app", env={"IOLEDGER_SEARCH": 0}))


def installed_with(command):
    os.mkdir("lib")
    shutil.copy(BUILD / "lib/libioledger.so", "lib")
    if command:
        os.mkdir("bin")
        Path("bin/ioledger").write_text(command)
        os.chmod("bin/ioledger", 0o755)
    return {"LD_PRELOAD": os.path.abspath("lib/libioledger.so")}


@pytest.mark.parametrize("command", [None, "#!/bin/sh\necho words; echo words >&2; exit 3"])
def test_without_the_command_the_import_route_takes_over(command, workplace):
    run = execute(mixed("static-hdf5"), env=installed_with(command))
    assert "words" not in run.stdout + run.stderr
    execute(IOLEDGER, "merge", "-o", "log.iol", workplace / "spools")
    result = Profile("log.iol")
    assert result.faulty_layers() == {"hdf5": "missed"}
    assert "could not be run" in result.findings["no-plan"]["evidence"]
    assert result.bytes("out.h5", "mpiio") == result.bytes("out.h5")
    assert ROW < result.bytes("out.h5")[1] < os.path.getsize("out.h5") + 4096


def test_planning_keeps_none_of_the_applications_files_open():
    env = installed_with('#!/bin/sh\n[ $1 != plan ] || ls -l /proc/$PPID/fd /proc/$$/fd >>held\n')
    with open("locked", "w") as locked:
        execute("true", env=env, pass_fds=[locked.fileno()])
    assert "libc.so" in Path("held").read_text() and "locked" not in Path("held").read_text()


def test_a_program_that_forbids_itself_children_is_not_killed_for_a_plan():
    Path("app.c").write_text("""
        #include <dlfcn.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        int main(void) {
            struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                          BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 1),
                                          BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
                                          BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
            return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
                   prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) ||
                   !dlopen("libhdf5_serial.so", RTLD_NOW);
        }""")
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("a seccomp filter is in place already, which hides the program's own")
    execute("gcc", "-o", "app", "app.c")
    attachments = profile("./app").check["attachments"]
    assert {each["layer"]: each["route"] for each in attachments}["hdf5"] == "imports"


def test_planning_a_late_library_shows_no_child_and_takes_no_descriptor():
    Path("app.c").write_text("""
        #include <dlfcn.h>
        #include <signal.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static void fail(int signal) { _exit(signal); }
        int main(void) {
            signal(SIGCHLD, fail);
            close(0), close(1), close(2);
            return !dlopen("libhdf5_serial.so", RTLD_NOW) || waitpid(-1, 0, __WALL) != -1 ||
                   dup(0) + dup(1) + dup(2) != -3;
        }""")
    execute("gcc", "-D_GNU_SOURCE", "-o", "app", "app.c")
    attachments = profile("./app").assert_sound().check["attachments"]
    assert {each["layer"]: each["route"] for each in attachments}["hdf5"] == "entry"
