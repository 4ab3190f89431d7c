"""The tutorials' commands work as they are written, and print what the tutorials show.

In a console block, a line that begins with `$` is a command, and the lines after it are its output.
A line `...` stands for any output. Figures change from run to run, so only words are compared.
The sentences that rank a run's times change too, and so they also stand for any output."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.harness import IOLEDGER, ROOT, execute

SEPARATOR = "=== exit status"
ANY_OUTPUT = re.compile(
    r"^\.\.\.$|^(?:Of the time in I/O|The largest change|Summed over processes).*?\n\n",
    re.M | re.S)


def commands_in(page):
    """Each command, with the output that is shown for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            yield command, shown


def words_of(output):
    output = output.replace(os.getcwd(), "/home/me")
    output = re.sub(r"\[(high|medium|info)|\((high|medium|info)", "SEVERITY", output)
    output = " ".join(output.split())
    # The kernel may drop a few pages of any file at any time.
    output = re.sub(r"only \S+ KiB of the \S+ MiB read came from storage",
                    "all reads came from the cache", output)
    output = re.sub(r"I/O is faster in B than in A|There is no clear change in .*? to B", "VERDICT",
                    output)
    return re.sub(r"(< )?[-+]?\d[\d,.]*(%| ([num]?s|([KMG]i)?B(/s)?)\b)?", "N", output)


@pytest.mark.parametrize("name", ["hdf5", "missed-layer", "mpiio"])
def test_a_tutorial(name, workplace):
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    for tool in ("mpicc", "mpiexec"):
        Path(workplace, tool).write_text(f'#!/bin/sh\nexec {tool}.mpich "$@"\n')
        Path(workplace, tool).chmod(0o755)
    steps = list(commands_in(ROOT / f"docs/tutorial-{name}.md"))
    script = "exec 2>&1\n" + "".join(f"{command}\necho {SEPARATOR} $?\n" for command, _ in steps)
    path = f"{IOLEDGER.parent}:{workplace}:/usr/bin:/bin"
    printed = execute("bash", "-c", script, env={"PATH": path}, timeout=300).stdout

    results = re.findall(rf"(.*?){SEPARATOR} (\d+)\n", printed, re.S)
    assert len(results) == len(steps) > 5
    for (command, shown), (output, status) in zip(steps, results):
        assert status == "0", f"{command}\n{output}"
        pieces = [re.escape(words_of(piece)) for piece in ANY_OUTPUT.split(shown)]
        assert re.fullmatch(".*".join(pieces), words_of(output)), f"{command}\n{output}"
