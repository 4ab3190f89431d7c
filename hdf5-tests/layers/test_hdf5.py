"""The HDF5 layer's counters, against the workloads' arithmetic and strace."""

import os
from pathlib import Path

import pytest

from support.advice import advice_in, profile_case
from support.cases import in_python
from support.harness import DEBIAN, IOLEDGER, SERIAL_HDF5, build, execute, line_of
from support.mpiio_hdf5_workloads import HDF5_BYTES, PASS_THROUGH, SIZE, profile_serial
from support.profiles import profile, profile_beside_strace, profile_script
from support.requirements import conda_stack


def test_compression_and_a_datasets_description(stack):
    result = profile_serial(stack, "compressed")
    dataset = result.dataset("data.h5", "/d")
    assert [dataset[key] for key in ("layout", "chunk_shape", "filters", "file_type")] == [
        "chunked", "8192", "deflate", "8-byte float"]
    dump = execute("h5dump", "-pH", "data.h5", status=None)  # which fails on a newer format
    if dump.returncode == 0:
        stored = int(dump.stdout.split("SIZE ")[1].split()[0])
        assert result.ledger("data.h5", "write", "hdf5")["compression"] == stored - SIZE
    assert dataset["posix_writes"] == 4


def test_groups_attributes_and_closing_by_count(stack):
    result = profile_serial(stack, "closed_by_count")
    figures = result.layer("data.h5", "hdf5")
    assert (figures["attribute_bytes_written"], figures["attribute_bytes_read"]) == (100, 200)
    assert figures["opens"] == figures["closes"] == 1
    assert result.dataset("data.h5", "/g/d")["bytes_written"] == SIZE


def build_without_h5i(link):
    program = build("serial.c", "-DWITHOUT_H5I", compiler=["h5cc", link])
    assert "H5Iis_valid" not in execute("nm", program).stdout.split()
    return program


@pytest.mark.slow_unless(link=["-noshlib"])
@pytest.mark.parametrize("scenario", ["compressed", "elsewhere", "variable_length", "selections"])
@pytest.mark.parametrize("link", ["-noshlib", "-shlib"])
def test_datasets_are_counted_though_static_hdf5_lacks_helpers(scenario, link):
    result = profile(build_without_h5i(link), scenario)
    datasets = result.assert_sound().file("data.h5")["datasets"]
    assert HDF5_BYTES[scenario] == (sum(each["bytes_read"] for each in datasets),
                                    sum(each["bytes_written"] for each in datasets))
    if scenario == "elsewhere":
        assert result.dataset("view.h5", "/v")["bytes_read"] == SIZE


@pytest.mark.parametrize("driver", ["family", "split", "stdio", "backed"])
def test_drivers(driver):
    result = profile_serial(DEBIAN, "with_driver", driver)
    assert result.bytes("data%d.h5" if driver == "family" else "data.h5", "hdf5") == (0, SIZE)


def test_variable_length_data(stack):
    result = profile_serial(stack, "variable_length")
    figures = [result.dataset("data.h5", name) for name in ("/strings", "/sequences")]
    assert [(each["bytes_written"], each["variable_length_bytes_written"]) for each in figures] == [
        (3 * 8, 10), (2 * 16, 100)]


def test_selections_chunks_and_newer_calls(stack):
    result = profile_serial(stack, "selections")
    assert result.bytes("data.h5", "hdf5") == (8000, 8 * (1 + 300 + 2000))
    assert profile_serial(stack, "whole_chunks").bytes("data.h5", "hdf5") == (SIZE // 2, SIZE // 2)
    if stack.name.endswith(("1.14", "-2")):
        result = profile_serial(stack, "newer_calls")
        assert [result.dataset("data.h5", name)["bytes_written"] for name in ("/a", "/b")] == [
            2 * SIZE, SIZE + 800]


def test_errors_and_ids_are_the_programs_own(stack):
    program = stack.build("serial.c")
    bare = execute(program, "errors", env=stack.env)
    result = profile(program, "errors", env=stack.env, options=["-q"])
    assert result.result.stdout == bare.stdout
    assert len(result.result.stderr.splitlines()) == len(bare.stderr.splitlines()) > 10
    assert result.bytes("data.h5", "hdf5") == (0, 2 * SIZE)
    assert result.layer("data.h5", "hdf5")["failed_calls"] == 2


@pytest.mark.parametrize("scenario", ["compressed", "cached", "elsewhere", "selections"])
def test_our_queries_cause_no_io(scenario):
    def calls(*prefix):
        for name in Path().glob("*.h5"):
            os.remove(name)
        execute(*prefix, "strace", "-s0", "-o../calls", "-P", os.path.abspath("data.h5"),
                "-etrace=pread64,pwrite64,read,write", build("serial.c", *SERIAL_HDF5), scenario)
        return Path("../calls").read_text()
    assert calls(IOLEDGER, "run", "-o../log.iol") == calls() != ""


def test_a_call_is_charged_only_with_its_own_files(stack):
    result = profile_beside_strace(*stack.mpiexec(2), stack.build("collective_rows.c"),
                                   env=stack.env).assert_sound()
    figures = result.layer("rows.h5", "hdf5")
    assert figures["raw_bytes_written"] == 2 * 10 * 20000 * 8
    assert 0 < figures["metadata_bytes_written"] < 16384
    assert result.dataset("rows.h5", "/rows")["collective_done"] == 2 * 10
    assert result.states == dict.fromkeys(["posix", "mpiio", "hdf5"], "captured")
    assert advice_in(result) == []
    assert [path for path, file in result.files.items() if file["role"] == "data"
            and any(result.bytes(path))] == [os.path.abspath("rows.h5")]


def test_first_loads_evictions_and_reopenings_are_told_apart(stack):
    """Each of 32 rows lies in all 8 chunks."""
    def counters(*words):
        result = profile(stack.build("faults.c"), *words, env=stack.env)
        field = result.dataset("data-0", "/field")
        return [field[key] for key in ("raw_reads", "chunks_reloaded",
                                       "chunks_reloaded_after_reopening", "chunks_in_use")]
    assert counters("chunk_cache", "fixed") == [8, 0, 0, 0]
    assert counters("dataset_reopened") == [256, 0, 248, 8]
    assert counters("chunk_cache") == [256, 248, 0, 8]


@pytest.mark.parametrize("sizes", [[1 << 16, 1 << 24], [1 << 24, 1 << 16]])
def test_of_several_caches_a_dataset_keeps_the_one_that_was_too_small(sizes):
    result = profile_script(f"""if True:
        import h5py, numpy
        with h5py.File("data", "w") as file:
            file.create_dataset("x", data=numpy.ones((64, 1024)), chunks=(64, 64))
        for size in {sizes}:
            with h5py.File("data", rdcc_nbytes=size) as file:
                dataset = file["x"]
                rows = [dataset[row] for row in range(64)]
        """)
    assert result.dataset("data", "/x")["chunk_cache_size"] == 1 << 16


def test_reloads_are_the_readers_and_are_estimated_among_many_chunks():
    result = profile_case(in_python("", "many_chunks"))
    grid = result.dataset("data.h5", "/grid")
    assert grid["chunks_reloaded"] == pytest.approx(3 * 6000, rel=0.1)
    assert grid["chunks_in_use"] == pytest.approx(6000, rel=0.1)
    assert (grid["chunks_reloaded_by_writes"], grid["converted_memory_type"]) == (0, "8-byte float")
    assert result.dataset("data.h5", "/packed")["chunks_reloaded"] is None
    (found,) = [each for each in advice_in(result) if each["id"].startswith("chunk-")]
    assert found["site"] == f"many_chunks (faults.py:{line_of('faults.py', 'grid.astype')})"


def test_ids_that_a_strong_close_ends_do_not_pile_up(stack):
    """Their records would take 25 MB."""
    result = profile(stack.build("serial.c"), "strong_closes", env=stack.env).assert_sound()
    assert int(result.result.stdout) < 5000
    assert result.dataset("data.h5", "/d")["bytes_written"] == SIZE


def test_nor_do_they_in_a_static_program_that_cannot_ask_whether_an_id_is_valid():
    result = profile(build_without_h5i("-noshlib"), "strong_closes")
    assert int(result.assert_sound().result.stdout) < 5000


@pytest.mark.slow
def test_nor_do_they_under_a_connector():
    stack = conda_stack("mpich5-hdf5-1.14")
    result = profile(stack.build("serial.c"), "strong_closes", env={**stack.env, **PASS_THROUGH})
    assert int(result.assert_sound().result.stdout) < 5000


def test_threads_that_close_datasets_at_once_keep_their_own_counts():
    result = profile(build("reopening_threads.c", "-pthread", *SERIAL_HDF5)).assert_sound()
    for name in "abcdefgh":
        datasets = result.file(name)["datasets"]
        assert [(each["name"], each["bytes_read"]) for each in datasets] == [(f"/{name}", 20000)]
