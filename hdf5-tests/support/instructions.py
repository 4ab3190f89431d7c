"""Counting the instructions of one call, with callgrind."""

import re
from pathlib import Path

from support.harness import execute

# The runtime calls these as time passes, and under valgrind every call is a long one.
LEFT_OUT = [*(f"--toggle-collect={name}" for name in (
    "waits_read", "count_own_split", "count_site_split", "counters_sample")),
    "--collect-atstart=yes"]

# The runtime finds a file by a hash of its path. In some directories that hash collides with
# others, which adds up to 100 instructions to an open, so the least of several counts is taken.
DIRECTORIES = [Path(f"counted-{number}") for number in range(3)]


def instructions(front: list[object], *command: object) -> float:
    """Of one call. The command's last word is how many it makes."""
    def total(count: int, directory: Path) -> int:
        directory.mkdir(exist_ok=True)
        execute(*front, "valgrind", "--tool=callgrind", "--callgrind-out-file=counts", *LEFT_OUT,
                *command, count, env={"PYTHONHASHSEED": 0}, timeout=900, cwd=directory)
        return int(re.findall(r"^summary: (\d+)", (directory / "counts").read_text(), re.M)[0])

    def least(count: int) -> int:
        return min(total(count, directory) for directory in DIRECTORIES)

    total(1_000, DIRECTORIES[0])  # A library is surveyed only the first time that it is met.
    return (least(40_000) - least(20_000)) / 20_000
