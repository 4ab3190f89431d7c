"""Source lines from DWARF as compilers and linkers really leave it."""

import shutil
from pathlib import Path

import pytest

from support.harness import execute
from support.profiles import profile

WRITER = """#include <fcntl.h>
#include <unistd.h>
int main(int count, char **words)
{
    char text[8] = "";
    int fd = open("out", O_RDWR | O_CREAT, 0600);
    read(fd, text, count);
    read(fd, text, count + 1);
    return 0;
}
"""


def compile_writer(*flags, after=""):
    Path("app.c").write_text(WRITER + after)
    execute("gcc", "-g", "-O2", "-w", *flags, "-o", "app", "app.c")


def reading_lines(result):
    """The function and the line of each site that read. The line is None if it is unknown."""
    return sorted((site["function"].split("+")[0], site["source"] and Path(site["source"]).name)
                  for site in result.file("out")["sites"] if site["reads"])


def test_a_job_may_run_more_programs_than_it_may_open_files():
    compile_writer()
    names = [shutil.copy("app", f"./app-{number}") for number in range(100)]
    result = profile("sh", "-c", "; ".join(names), before=["prlimit", "--nofile=64"])
    assert reading_lines(result.assert_sound()) == [("main", "app.c:7"), ("main", "app.c:8")]


@pytest.mark.parametrize("version", [4, 5])
def test_a_discarded_function_lends_its_name_and_lines_to_no_other(version):
    steps = "".join(f"    v = v * {number} + 1;\n" for number in range(3, 1500))
    flags = [f"-gdwarf-{version}", "-ffunction-sections", "-Wl,--gc-sections", "-U_FORTIFY_SOURCE"]
    compile_writer(*flags, after=f"volatile int v;\nvoid never_called(void)\n{{\n{steps}}}\n")
    assert reading_lines(profile("./app")) == [("main", None)] * 2
    compile_writer(*flags, after="int never_called(void) { return 1; }\n")
    assert reading_lines(profile("./app")) == [("main", "app.c:7"), ("main", "app.c:8")]


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_is_followed_to_its_other_file_once_that_is_there(version):
    """The program is large enough for its names to be kept. glibc's read() is inlined in it."""
    compile_writer(f"-gdwarf-{version}", "-gsplit-dwarf", "-D_FORTIFY_SOURCE=2",
                   after="char bulk[1 << 20] = {1};\n")
    (other,) = Path().glob("*.dwo")
    other.rename("away")
    assert reading_lines(profile("./app")) == [("main", None)] * 2
    Path("away").rename(other)
    assert reading_lines(profile("./app")) == [("main", "app.c:7"), ("main", "app.c:8")]
