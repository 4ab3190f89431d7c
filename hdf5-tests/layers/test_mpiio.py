"""The MPI-IO layer's counters, against the workloads' arithmetic and strace."""

import os
import statistics
from pathlib import Path

import pytest

from support.harness import DEBIAN, IOLEDGER, build, execute, linkage
from support.mpiio_hdf5_workloads import profile_mpiio
from support.profiles import ask_json, profile
from support.requirements import conda_stack


@pytest.mark.parametrize("route", ["entry", "imports"])
def test_every_data_call(stack, route):
    result = profile_mpiio(stack, "every_call", options=["--attach", route])
    calls = 2 * int(result.result.stdout)
    figures = result.layer("data", "mpiio")
    assert result.bytes("data", "mpiio") == (1000 * calls, 1000 * calls)
    for noun in ("reads", "writes"):
        assert figures[noun] == calls
        assert figures[f"collective_{noun}"] == figures[f"nonblocking_{noun}"] == calls * 8 // 14
        assert figures["requests"][f"completed_{noun}"] == calls * 8 // 14
    assert figures["write_flight_seconds"] > 0
    assert sum(site["bytes_read"] for site in result.file("data")["sites"]) == 1000 * calls


def test_a_read_past_the_end_counts_what_was_there(stack):
    figures = profile_mpiio(stack, "past_the_end").layer("data", "mpiio")
    assert figures["bytes_read"] == 2 * (100 + 100 + 50)
    assert figures["bytes_requested_read"] == 2 * (2 * 65536 + 200)


def test_each_read_among_messages_gets_the_bytes_of_its_own_status():
    figures = profile_mpiio(DEBIAN, "among_messages").layer("data", "mpiio")
    assert figures["bytes_read"] == 2 * sum(range(1, 41))
    assert figures["requests"]["completed_reads"] == 2 * 40


def test_a_freed_types_size_is_not_given_to_the_next_with_its_handle(stack):
    figures = profile_mpiio(stack, "reused_type_handle").layer("data", "mpiio")
    assert figures["bytes_requested_written"] == 2 * 1000 * (1 + 2 + 3 + 4 + 8)


def test_a_count_that_static_mpi_overstates_is_unknown():
    result = profile(*DEBIAN.mpiexec(2), build("mpiio.c", *linkage(False, True)), "past_the_end")
    assert result.bytes("data", "mpiio") == (None, 0) and "unknown-size" in result.findings


def test_empty_and_failing_calls():
    result = profile(*DEBIAN.mpiexec(2), DEBIAN.build("mpiio.c"), "nothing_at_all").assert_sound()
    figures = result.layer("data", "mpiio")
    assert [figures[key] for key in ("bytes_written", "writes", "reads", "failed_calls")] == [
        0, 2, 2, 2]


def test_one_write_of_three_gibibytes():
    result = profile(DEBIAN.build("mpiio.c"), "three_gibibytes")
    assert result.bytes("/dev/null", "mpiio") == result.bytes("/dev/null") == (0, 3 << 30)
    assert result.layer("/dev/null", "mpiio")["write_size_1g_plus"] == 1


def test_two_phase_io_and_its_hints():
    result = profile_mpiio(DEBIAN, "strided", "collective", "cb_nodes", "64")
    assert result.bytes("data", "mpiio") == result.bytes("data") == (0, 200000)
    assert [result.layer("data", layer)["active_ranks"] for layer in ("mpiio", "posix")] == [2, 1]
    assert {"key": "cb_nodes", "asked": "64", "in_effect": "1"} in result.file("data")["hints"]


def test_the_reduction_over_ranks():
    result = profile_mpiio(DEBIAN, "uneven", ranks=4)
    figures = result.layer("data", "mpiio")
    assert (figures["ranks"], figures["active_ranks"], figures["bytes_written"]) == (4, 3, 6000)
    assert figures["bytes_variance"] == pytest.approx(statistics.pvariance([1000, 2000, 3000]))
    (file,) = ask_json("report", "--per-rank", "--path", "work/data", result.log)["files"]
    each = [rank["mpiio"] for rank in file["per_rank"] if "mpiio" in rank]
    assert [rank["bytes_written"] for rank in each] == [1000, 2000, 3000, 0]
    times = [rank["write_seconds"] + rank["meta_seconds"] for rank in each[:3]]
    for name, choose in (("fastest", min), ("slowest", max)):
        rank = times.index(choose(times))
        assert figures[name] == {"rank": rank, "step": 0, "bytes": 1000 * (rank + 1),
                                 "seconds": pytest.approx(times[rank])}
    assert figures["seconds_variance"] == pytest.approx(statistics.pvariance(times))
    (file,) = ask_json("report", "--rank=1-2", "--layer=mpiio", result.log)["files"]
    assert {layer: row["bytes_written"] for layer, row in file["layers"].items()} == {"mpiio": 5000}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openmpi4-hdf5-1.14", "openmpi5-hdf5-2"])
def test_open_mpi_may_run_romio(name, monkeypatch):
    stack = conda_stack(name)
    figures = {}
    for component in "ompio", "^ompio":
        monkeypatch.setenv("OMPI_MCA_io", component)
        figures[component] = profile_mpiio(stack, "past_the_end").layer("data", "mpiio")
    assert [each["romio_opens"] for each in figures.values()] == [0, 2]
    assert figures["^ompio"]["bytes_read"] == 2 * (100 + 100 + 50)


def test_open_mpi_is_known_with_its_bindings_in_a_library_apart():
    Path("core.c").write_text("char ompi_mpi_info_null[8];")
    Path("bindings.c").write_text("""extern char ompi_mpi_info_null[];
        long PMPI_File_open(void) { return (long)ompi_mpi_info_null; }
        int PMPI_Comm_size(void) { return 0; }""")
    Path("app.c").write_text("int PMPI_Comm_size(void); int main() { return PMPI_Comm_size(); }")
    here = ["-L.", f"-Wl,-rpath,{os.getcwd()}"]
    execute("gcc", "-shared", "-fPIC", "-o", "libopen_mpi.so", "core.c")
    execute("gcc", "-shared", "-fPIC", "-o", "libmpi.so", "bindings.c", *here, "-lopen_mpi")
    execute("gcc", "-o", "app", "app.c", *here, "-lmpi")
    assert "Open MPI" in execute(IOLEDGER, "inspect", "app").stdout
