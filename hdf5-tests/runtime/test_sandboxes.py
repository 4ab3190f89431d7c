"""A program that installs a seccomp filter is not killed for a system call of the runtime's."""

import os
import random
import re
from pathlib import Path

import pytest

from support.harness import ROOT, build, execute
from support.profiles import profile

BYTES = 5000


def numbers_of(*names):
    source = "#include <sys/syscall.h>\n" + " ".join(f"SYS_{name}" for name in names)
    Path("numbers.c").write_text(source)
    return execute("gcc", "-E", "-P", "numbers.c").stdout.split()


def sandbox():
    return build("sandbox.c", "-pthread")


def bytes_written(result):
    return {os.path.basename(path): file["layers"]["posix"]["bytes_written"]
            for path, file in result.files.items()}


def test_a_filter_that_allows_what_counting_needs_leaves_the_counts_whole():
    result = profile(sandbox(), "write_files", *numbers_of(
        *"fstat newfstatat readlinkat mmap getpid gettid rt_sigprocmask".split()))
    assert bytes_written(result.assert_sound()) == {"early": BYTES, "late": BYTES}


def test_a_filter_that_allows_only_the_programs_own_calls_is_named():
    result = profile(sandbox(), "write_files")
    assert os.path.getsize("late") == BYTES
    assert list(result.findings) == ["sandboxed"] and result.faulty_layers()
    assert not any("killed" in note for note in result.check["notes"])


def calls_of_the_runtime():
    """The system calls that the sources make without libc."""
    folders = "base", "hints", "job", "layers", "records", "runtime", "survey"
    sources = [source for folder in folders
               for source in (ROOT / folder).rglob("*.[ch]") if "_test" not in source.name]
    return sorted({name for source in sources
                   for name in re.findall(r"\bSYS\(([a-z]\w+)", source.read_text())})


def test_the_sandbox_knows_every_call_of_the_runtime():
    listed = re.findall(r"SYS_(\w+)", (ROOT / "runtime/process/sandbox.c").read_text())
    assert set(calls_of_the_runtime()) - set(listed) == {"execve", "exit_group"}


@pytest.mark.slow
@pytest.mark.parametrize("verdict", ["kills", "fails"])
def test_whichever_call_is_forbidden_all_files_are_counted_or_the_sandbox_is_named(verdict):
    whole = dict.fromkeys(["thread", "forked", "vforked", "spawned", "replaced"], BYTES)
    counted = set()
    names = [*calls_of_the_runtime(), "personality"]
    for name, number in zip(names, numbers_of(*names), strict=True):
        command = [sandbox(), "forbid_one", number, verdict]
        if execute(*command, status=None).returncode:
            continue  # the program needs this call itself
        result = profile(*command, status=None)
        assert result.result.returncode == 0, name
        if "sandboxed" not in result.findings:
            assert bytes_written(result) == whole, name
            counted.add(name)
    assert "personality" in counted and "flock" not in counted
    assert ("name_to_handle_at" in counted) == (verdict == "fails")


def test_a_call_that_goes_to_a_tracer_which_is_not_there_counts_as_forbidden():
    result = profile(sandbox(), "forbid_one", *numbers_of("fallocate"), "traces")
    assert list(result.findings) == ["sandboxed"]


@pytest.mark.parametrize("route", ["entry", "imports"])
@pytest.mark.parametrize("way", ["fork", "clone", "spawn"])
def test_a_child_that_cannot_be_profiled_is_unharmed_and_named(way, route):
    result = profile(sandbox(), "unprofiled_child", way, options=["--attach", route])
    assert bytes_written(result) == {"own": BYTES} and list(result.findings) == ["sandboxed"]


def test_a_filter_that_is_installed_past_libc_does_not_kill_for_io_uring():
    profile(sandbox(), "past_libc")


@pytest.mark.parametrize("seed", range(12))
def test_any_filter_leaves_the_program_alive_and_no_file_with_wrong_bytes(seed):
    of_the_runtime = """fstat newfstatat readlinkat mmap munmap mprotect getcwd getpid getppid
        gettid geteuid getuid flock fallocate prlimit64 rt_sigprocmask clock_gettime read futex
        faccessat mkdirat name_to_handle_at socket connect prctl getrusage uname madvise
        symlinkat""".split()
    draws = random.Random(seed)
    allowed = [name for name in of_the_runtime if draws.random() < (seed + 1) / 12]
    result = profile(sandbox(), "use_everything", *numbers_of(*allowed))
    assert os.listdir().count("second") == 1
    written = bytes_written(result)
    assert set(written.values()) <= {0, BYTES}
    assert sum(written.values()) == 2 * BYTES or result.faulty_layers()


def test_the_strict_mode_is_named():
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("the strict mode cannot be entered under a seccomp filter")
    result = profile(sandbox(), "strictly")
    assert os.path.getsize("early") == BYTES and "sandboxed" in result.findings
