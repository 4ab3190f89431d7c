"""A program that installs a seccomp filter is not killed for a system call of the runtime's."""

import os
import random
from pathlib import Path

import pytest

from support.harness import build, execute
from support.profiles import profile

BYTES = 5000


def numbers_of(*names):
    source = "#include <sys/syscall.h>\n" + " ".join(f"SYS_{name}" for name in names)
    Path("numbers.c").write_text(source)
    return execute("gcc", "-E", "-P", "numbers.c").stdout.split()


def test_a_filter_that_allows_a_files_status_and_path_leaves_the_counts_whole():
    result = profile(build("sandbox.c"), "write_files",
                     *numbers_of("fstat", "newfstatat", "readlinkat", "mmap"))
    assert result.bytes("early") == result.bytes("late") == (0, BYTES)
    result.assert_sound()


def test_a_filter_that_allows_only_the_programs_own_calls_is_named():
    result = profile(build("sandbox.c"), "write_files")
    assert os.path.getsize("late") == BYTES and result.bytes("early") == (0, BYTES)
    assert list(result.findings) == ["sandboxed"] and result.faulty_layers()
    assert os.path.abspath("late") not in result.files


@pytest.mark.parametrize("seed", range(12))
def test_any_filter_leaves_the_program_alive_and_no_file_with_wrong_bytes(seed):
    of_the_runtime = """fstat newfstatat readlinkat mmap munmap mprotect getcwd getpid getppid gettid
        geteuid getuid flock fallocate prlimit64 rt_sigprocmask clock_gettime read futex faccessat
        mkdirat name_to_handle_at socket connect prctl getrusage uname madvise symlinkat""".split()
    draws = random.Random(seed)
    allowed = [name for name in of_the_runtime if draws.random() < (seed + 1) / 12]
    result = profile(build("sandbox.c"), "use_everything", *numbers_of(*allowed))
    assert os.listdir().count("second") == 1
    written = {os.path.basename(path): file["layers"]["posix"]["bytes_written"]
               for path, file in result.files.items()}
    assert set(written.values()) <= {0, BYTES}
    assert sum(written.values()) == 2 * BYTES or result.faulty_layers()


def test_the_strict_mode_is_named():
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("the strict mode cannot be entered under a seccomp filter")
    result = profile(build("sandbox.c"), "strictly")
    assert os.path.getsize("early") == BYTES and "sandboxed" in result.findings
