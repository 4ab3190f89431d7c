"""The summary at the top of a report or a comparison, above all after a run that went wrong."""

import re
import sys
from pathlib import Path

import pytest

from support.harness import DEBIAN, IOLEDGER, build, execute, linkage
from support.profiles import ask_json, profile

WRITER = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))
for name, stride in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        fd = os.open(name, os.O_CREAT | os.O_WRONLY)
    except OSError:
        fd = 99
    for n in range(10):
        try:
            os.pwrite(fd, bytes(100), n * int(stride))
        except OSError:
            pass
"""
TOO_FAR = 4 << 20


def write(*words, options=()):
    Path("../write.py").write_text(WRITER)
    return profile(sys.executable, "-S", "../write.py", *words, options=options)


def first_screen(*words):
    # On a busy machine ranks wait for a core, and the report rightly names that as a large cost.
    text = re.sub(r"\nlarge-cost \[.*\n(  .*\n)+", "", execute(IOLEDGER, *words).stdout)
    return " ".join(" ".join(text.splitlines()[:24]).split())


def test_a_healthy_jobs_first_screen_says_where_the_time_went():
    result = profile(*DEBIAN.mpiexec(2), build("parallel.c", *linkage(True, True)))
    assert result.report["summary"]["failures"] == []
    assert re.search(r"I/O took .* of the run, and moved .* MiB at .*iB/s.* rank [01].* "
                     r"Of the time in I/O, \d+% was in .* No layer was missed",
                     first_screen("report", result.log))


def test_a_file_for_each_rank_is_shown_in_full_once():
    log = profile(build("posix.c"), "many_files", 30).log
    text = execute(IOLEDGER, "report", log).stdout
    assert text.count("common size") == 1 and len(re.findall(r"/file-\d+$", text, re.M)) == 11
    assert "19 more data files are not shown" in text
    assert execute(IOLEDGER, "report", "--top=4", log).stdout.count("common size") == 4


@pytest.mark.parametrize("words, options, told", [
    (["nowhere/out", 100], [], ["1 POSIX call failed (open"]),
    (["out", TOO_FAR], ["--exclude=*/out"], ["8 of 10 POSIX writes failed"]),
    (["out", TOO_FAR, "nowhere/out", 100], [], ["8 of 10 POSIX writes", "call failed (open"])])
def test_lost_data_gets_no_all_clear(words, options, told):
    result = write(*words, options=options)
    assert result.report["summary"]["finding"]["id"] == "failed-calls"
    text = first_screen("report", result.log)
    assert [part for part in told if part not in text] == [] and "Nothing was found" not in text
    assert told[0] in first_screen("advise", result.log)


def test_a_comparison_does_not_take_lost_or_unseen_work_for_a_gain():
    whole, failed = write("out", 100).log, write("out", TOO_FAR).log
    excluded = write("out", 100, options=["--exclude=*/out"]).log
    assert re.search(r"new failed-calls on out", first_screen("diff", whole, failed))
    document = ask_json("diff", failed, excluded)
    assert document["after"]["io_seconds"] is None and document["after"]["bandwidth"] is None
    assert [each["status"] for each in document["findings"]] == ["unknown"]
    assert document["files"][0]["layers"]["posix"]["after"]["bytes_written"] is None
    for log, cause in (failed, "writes failed"), (excluded, "excluded files"):
        guarded = execute(IOLEDGER, "diff", "--fail-if-slower=10", whole, log, status=2)
        assert cause in guarded.stderr


def test_excluded_files_are_in_no_share_of_the_time():
    result = profile("sh", "-c", "echo x > kept; dd if=kept of=out bs=1M seek=4 conv=fsync; "
                     "cat out > copy", options=["--include=*/kept"])
    assert result.report["summary"]["bytes"] == 4
    assert result.report["summary"]["excluded_bytes"] > 8 << 20
    text = first_screen("report", result.log)
    assert "leaves out the excluded files" in text and "mostly fsync" not in text
    assert "Excluded files have no names" in first_screen("report", "--path=out", result.log)


def test_a_layer_is_no_faster_than_the_one_that_packs_its_data_at_the_close():
    result = profile("/usr/bin/python3", "-c", """if True:
        import netCDF4, numpy
        with netCDF4.Dataset("data.nc", "w") as file:
            file.createDimension("x", 500_000)
            file.createVariable("v", "f8", "x", zlib=True)[:] = numpy.random.rand(500_000)""")
    netcdf, hdf5 = (result.layer("data.nc", layer) for layer in ("netcdf", "hdf5"))
    assert netcdf["bytes_written"] == hdf5["bytes_written"] == 4_000_000
    assert netcdf["write_bandwidth"] < 2 * hdf5["write_bandwidth"]
