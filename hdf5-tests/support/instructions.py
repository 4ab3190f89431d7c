"""Counting the instructions of one call, with callgrind."""

import re
from pathlib import Path

from support.harness import execute

# The runtime calls these as time passes, and under valgrind every call is a long one.
LEFT_OUT = [*(f"--toggle-collect={name}" for name in (
    "waits_read", "count_own_split", "count_site_split", "counters_sample")),
    "--collect-atstart=yes"]


def instructions(front: list[object], *command: object) -> float:
    """Of one call. The command's last word is how many it makes."""
    def total(count: int) -> int:
        execute(*front, "valgrind", "--tool=callgrind", "--callgrind-out-file=counts", *LEFT_OUT,
                *command, count, env={"PYTHONHASHSEED": 0}, timeout=900)
        return int(re.findall(r"^summary: (\d+)", Path("counts").read_text(), re.M)[0])
    total(1_000)  # A library is surveyed only the first time that it is met.
    return (total(40_000) - total(20_000)) / 20_000
