"""The application behaves as it does without the profiler, and its I/O is still counted."""

import os
import platform
import zlib
from pathlib import Path

import pytest

from support.harness import (DEBIAN, IOLEDGER, PRELOAD, SERIAL_HDF5, build, eventually, execute,
                             linkage)
from support.posix_workloads import assert_all_counted, build_safety
from support.profiles import Profile, profile


@pytest.mark.parametrize("route", ["entry", "imports"])
@pytest.mark.parametrize("scenario", [
    "threads", "cancellation", "signal_handlers", "long_jump", "fork_with_threads", "children",
    "replaced", "closes_everything", "owns_its_state", "nothing_more", "ends _exit",
    "small_signal_stack"])
def test_the_application_is_unharmed(scenario, route, spools):
    result = profile(build_safety(), *scenario.split(), options=["--attach", route])
    assert_all_counted(result.assert_sound())
    assert int(result.result.stdout) == os.path.getsize("out")
    assert set(Path("out").read_text()) == set("0123456789")
    assert spools() == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is in x86-64 assembly")
@pytest.mark.parametrize("route", ["entry", "imports"])
def test_calls_on_a_misaligned_stack_work_and_are_counted(route):
    result = profile(build("misaligned.c", "-Wl,-z,now"), options=["--attach", route])
    assert result.bytes("out") == (6, 10)


def test_two_threads_may_be_the_first_to_make_a_system_call_by_its_number():
    execute(IOLEDGER, "run", "-q", "-o", "job.iol", build_safety(), "first_calls_at_once")


@pytest.mark.parametrize("thread", [[], ["in a thread"]])
@pytest.mark.parametrize("scenario", ["freed", "neighbour", "reused"])
def test_coroutines_run_and_keep_their_calls_apart(scenario, thread):
    result = profile(build("coroutines.c", "-pthread", *SERIAL_HDF5), scenario, *thread)
    assert result.bytes("out") == (0, 10) and not result.findings
    assert [site["bytes_written"] for site in result.file("out")["sites"] if site["writes"]] in (
        [10], [5, 5])
    if scenario != "reused":
        assert result.dataset("data.h5", "/x")["posix_bytes_written"] == 1 << 20


def test_a_daemon_outlives_the_run_and_still_reaches_the_log(spools):
    result = profile(build_safety(), "daemonized")
    eventually(lambda: not spools())
    assert_all_counted(Profile(result.log).assert_sound())
    assert os.path.getsize("out") == 30


def test_output_and_status_are_the_same_with_the_profiler():
    command = [*DEBIAN.mpiexec(2), build("parallel.c", *linkage(True, True)), "out.h5", 7]
    bare = execute(*command, status=7)
    contents = Path("out.h5").read_bytes()
    result = profile(*command, status=7).result
    assert (result.stdout, Path("out.h5").read_bytes()) == (bare.stdout, contents)
    assert all(line.startswith("ioledger:") for line in result.stderr.splitlines())


@pytest.mark.parametrize("limit", ["descriptors", "file-size", "memory"])
def test_a_limit_costs_one_warning(limit):
    result = profile(build_safety(), "limited", limit, options=["-q"])
    assert os.path.getsize("out") == int(result.result.stdout) == 10010
    assert len(result.result.stderr.splitlines()) <= 1
    if "lost-records" not in result.findings:
        assert_all_counted(result)
    assert ("lost-records" in result.findings) == (limit == "memory")


@pytest.mark.parametrize("how", ["size=200k", "ro"])
def test_a_full_or_read_only_spool_directory(how, workplace):
    if execute("unshare", "-m", "true", status=None).returncode:
        pytest.skip("mounting needs root")
    mount = ["unshare", "-m", "sh", "-c", f'mount -t tmpfs -o {how} none "$0" && exec "$@"',
             workplace / "spools"]
    result = profile(build("posix.c"), "many_files", 2000, before=mount, options=["-q"])
    assert len(result.result.stderr.splitlines()) <= 1
    assert all(result.assert_sound().bytes(f"file-{i}") == (0, 10) for i in range(2000))


def test_a_spool_that_vanishes():
    assert_all_counted(profile(build_safety(), "loses_its_spool"))


def test_the_spool_is_private_and_follows_no_link(workplace):
    os.mkdir("elsewhere")
    planted = workplace / "spools" / f"ioledger-{os.getuid()}"
    planted.symlink_to(os.path.abspath("elsewhere"))
    assert profile("ls", "elsewhere").result.stdout == ""
    planted.unlink()
    result = profile("find", planted, "!", "-type", "l", "-printf", "%m\n",  # A link has no mode.
                     env={"PASSWORD": "hunter2"})
    assert set(result.result.stdout.split()) == {"700", "600"}
    assert b"hunter2" not in zlib.decompress(result.log.read_bytes()[36:])


@pytest.mark.parametrize("role", ["subreaper", "process-1"])
def test_a_program_that_reaps_orphans_gets_no_collector_to_wait_for(role):
    front = ["unshare", "-pf", "--mount-proc"] if role == "process-1" else [
        "/usr/bin/python3", "-c", "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0);"
        "os.execvp(sys.argv[1], sys.argv[1:])"]
    if execute(*front, "true", status=None).returncode:
        pytest.skip("process namespaces need root")
    execute(*front, "env", f"LD_PRELOAD={PRELOAD['LD_PRELOAD']}", build_safety(),
            "reaps_everything")
    assert_all_counted(Profile(*Path().glob("*.iol")))
