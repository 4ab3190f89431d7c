"""A large module's DWARF is read once for each user and host, and never gives a stale line."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from support.harness import execute
from support.profiles import profile

# The array makes the program large enough for its names to be kept.
SOURCE = """#include <fcntl.h>
#include <unistd.h>
char bulk[1 << 20] = {1};
static inline __attribute__((always_inline)) void put(int fd) { write(fd, bulk, 1); }
int main(int count, char **words)
{
    int fd = open("out", O_WRONLY | O_CREAT, 0600);
    if (count == 1)
        put(fd);
    else
        write(fd, words[1], 1);
    return 0;
}
"""


def compile_with(blank_lines):
    Path("app.c").write_text("\n" * blank_lines + SOURCE)
    execute("gcc", "-g", "-w", "-o", "app", "app.c")


def lines_written(*words, has_libdw=True):
    """The lines of the stack that wrote. Without libdw, only kept names can give any."""
    Path("without").mkdir(exist_ok=True)
    Path("without/libdw.so.1").touch()
    result = profile("./app", *words, env={} if has_libdw else {"LD_LIBRARY_PATH": "without"})
    (site,) = [site for site in result.file("out")["sites"] if site["bytes_written"]]
    return [int(frame["source"].split(":")[-1]) for frame in [site, *site["callers"]]
            if frame["source"]]


def kept_file():
    (path,) = Path(os.environ["IOLEDGER_SPOOL_DIR"]).glob("ioledger-*/plans.*/names-*")
    return path


def test_a_later_job_gets_its_lines_without_reading_dwarf():
    compile_with(0)
    assert lines_written(has_libdw=False) == []
    assert lines_written() == [4, 9]
    assert stat.S_IMODE(kept_file().stat().st_mode) == 0o600
    assert lines_written("x") == [11]
    assert lines_written(has_libdw=False) == [4, 9]
    assert lines_written("x", has_libdw=False) == [11]


def test_a_program_that_is_built_again_gets_its_new_lines():
    compile_with(0)
    assert lines_written() == [4, 9]
    compile_with(10)
    assert lines_written() == [14, 19]


@pytest.mark.parametrize("fault", ["altered", "cut", "empty", "shared"])
def test_a_file_that_cannot_be_trusted_is_made_anew(fault):
    compile_with(0)
    lines_written()
    whole = kept_file().read_bytes()
    wrong = whole.replace(b"app.c:9", b"app.c:8")
    assert wrong != whole
    kept_file().write_bytes({"altered": wrong, "cut": whole[:-5], "empty": b""}.get(fault, whole))
    kept_file().chmod(0o666 if fault == "shared" else 0o600)
    assert lines_written(has_libdw=False) == []
    assert lines_written() == lines_written(has_libdw=False) == [4, 9]


def test_the_names_of_many_programs_do_not_pile_up():
    compile_with(0)
    profile("sh", "-c", "; ".join(shutil.copy("app", f"./app-{number}") for number in range(300)))
    kept = list(Path(os.environ["IOLEDGER_SPOOL_DIR"]).glob("ioledger-*/plans.*/names-*"))
    assert 0 < len(kept) <= 256
