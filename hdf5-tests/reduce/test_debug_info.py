"""Source lines from DWARF as compilers and linkers really leave it."""

import shutil
from pathlib import Path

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
