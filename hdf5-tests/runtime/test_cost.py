"""The instructions that profiling adds to a call, which a busy machine does not change."""

import platform

import pytest

from bench.cost import RUN
from support.harness import build, execute, linkage
from support.instructions import instructions

pytestmark = pytest.mark.slow

# By callgrind, with GCC 12 on x86-64. After a gain, lower the figure, so that the gain is kept.
ADDED = {"posix": 338, "open_close": 1429, "hdf5": 1846}


@pytest.mark.parametrize("loop", ADDED)
def test_added_instructions_stay_within_a_tenth(loop):
    if (platform.machine(), execute("cc", "-dumpversion").stdout.strip()) != ("x86_64", "12"):
        pytest.skip("the instruction counts are those of GCC 12 on x86-64")
    command = [build("loops.c", "-pthread", *linkage(False, False)), loop, "read"]
    added = instructions(RUN, *command) - instructions([], *command)
    assert added == pytest.approx(ADDED[loop], rel=0.1)
