"""The ledger's lines for HDF5 and MPI-IO, and those that any pair of layers can have.

Each expected amount comes from the workload's arithmetic, from strace, or from asking HDF5 how the
finished file is stored."""

import os
import re
import sys
from pathlib import Path

import h5py
import numpy
import pytest

from support.harness import (DEBIAN, IOLEDGER, ROOT, SERIAL_HDF5, build, execute, linkage,
                             strace_bytes, strace_prefix)
from support.mpiio_hdf5_workloads import PASS_THROUGH, SIZE, profile_mpiio, profile_serial
from support.parallel_workload import ROW
from support.profiles import profile, profile_beside_strace
from support.requirements import conda_stack, need


def test_every_documented_line_is_expected_by_a_test():
    table = (ROOT / "docs/ledger.md").read_text().split("| JSON key |")[1].split("\n\n")[0]
    keys = {key for row in table.splitlines()[2:]
            for key in re.findall(r"`(\w+)`", row.split("|")[2])}
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    keys.remove("not_itemised")  # No stored log has it, so only the layers' unit tests do.
    assert len(keys) > 30
    assert {key for key in keys if f'"{key}"' not in tests} == set()


@pytest.mark.parametrize("scenario, lines", [
    ("plain", {}), ("left_open", {}), ("closed_by_count", {}),
    ("converted", {"type_conversion": -SIZE // 2}), ("cached", {"caching": -SIZE // 2})])
def test_the_hdf5_ledger(stack, scenario, lines):
    result = profile_serial(stack, scenario)
    raw_data = SIZE + sum(lines.values())
    metadata = result.traced("data.h5")[1] - raw_data
    assert 0 < metadata < 8192
    assert result.ledger("data.h5", "write", "hdf5") == {
        "application_data": SIZE, **lines, "hdf5_metadata": metadata}


def profile_h5py(statements):
    """Runs the statements with `file` open, and with 1000 doubles in `values`."""
    return profile_beside_strace(sys.executable, "-c", f"""
import h5py, numpy
values = numpy.arange(1000.0)
with h5py.File("data.h5", "w") as file:
    {statements}""").assert_sound()


def assert_written_for_hdf5(result, application_data, cause, raw_data):
    """`cause` turned the application's data into `raw_data`, and all else was metadata."""
    assert result.ledger("data.h5", "write", "hdf5") == {
        "application_data": application_data, cause: raw_data - application_data,
        "hdf5_metadata": result.traced("data.h5")[1] - raw_data}


def storage_size():
    with h5py.File("data.h5") as file:
        return sum(dataset.id.get_storage_size() for dataset in file.values())


def test_compression():
    assert_written_for_hdf5(profile_serial(DEBIAN, "compressed"), SIZE, "compression",
                            storage_size())


def test_variable_length_data():
    """The program passes 3 pointers and 2 hvl_t. In the file, each of the 5 elements is a reference
    of 16 bytes into the global heap, which has one block of the smallest size, 4096 bytes."""
    assert_written_for_hdf5(profile_serial(DEBIAN, "variable_length"), 3 * 8 + 2 * 16,
                            "variable_length", 5 * 16 + 4096)


def test_compact_data():
    result = profile_h5py("creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE); "
                          "creation.set_layout(h5py.h5d.COMPACT); "
                          "file.create_dataset('x', data=values, dcpl=creation)")
    assert_written_for_hdf5(result, 8000, "compact", 0)


def test_one_flush_for_a_compressed_dataset_and_a_half_filled_chunk():
    result = profile_h5py("x = file.create_dataset('x', data=values, compression='gzip'); "
                          "y = file.create_dataset('y', (2000,), 'f8', chunks=(2000,)); "
                          "y[:1000] = values; file.flush()")
    assert raw_lines(result, "write") == {"application_data": 2 * 8000, "whole_chunks": 8000,
                                          "compression": storage_size() - 3 * 8000}


def test_one_flush_for_a_half_filled_chunk_and_a_sieve_buffer():
    result = profile_h5py("x = file.create_dataset('x', data=values); "
                          "y = file.create_dataset('y', (2000,), 'f8', chunks=(2000,)); "
                          "y[:1000] = values; file.flush()")
    assert raw_lines(result, "write") == {"application_data": 2 * 8000, "filters_and_caching": 8000}


def raw_lines(result, direction, name="data.h5"):
    """HDF5's lines without that for metadata, which is all the rest of what strace saw."""
    lines = dict(result.ledger(name, direction, "hdf5"))
    assert sum(lines.values()) == result.traced(name)[direction == "write"]
    assert 0 < lines.pop("hdf5_metadata") < 16384
    return lines


def profile_reading(statements, options=""):
    return profile_beside_strace(sys.executable, "-c", f"""
import h5py
with h5py.File("data.h5", {options}) as file:
    {statements}""").assert_sound()


def test_chunks_that_are_loaded_again_are_told_from_compression():
    """Three calls each read one element from each of ten chunks, and no chunk stays cached."""
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("x", data=numpy.ones((10, 1000)), chunks=(1, 1000), compression="gzip")
    result = profile_reading("x = file['x']; x[:, 0]; x[:, 1]; x[:, 2]", "rdcc_nbytes=0")
    assert raw_lines(result, "read") == {
        "application_data": 3 * 10 * 8, "whole_chunks": 10 * 8000 - 3 * 10 * 8,
        "reloaded_chunks": 2 * 10 * 8000, "compression": 3 * (storage_size() - 10 * 8000)}


def test_a_small_read_fills_the_sieve_buffer():
    with h5py.File("data.h5", "w") as file:
        file["x"] = numpy.ones(100_000)
    assert raw_lines(profile_reading("file['x'][5]"), "read") == {"application_data": 8,
                                                                  "sieve_buffer": 65536 - 8}


def test_fill_values_of_a_contiguous_dataset():
    result = profile_h5py("file.create_dataset('x', (100_000,), 'f8', fillvalue=1)[:50_000] = "
                          "numpy.ones(50_000)")
    assert raw_lines(result, "write") == {"application_data": 400_000, "fill_values": 800_000}


def test_h5copy_reads_its_source_and_writes_its_destination():
    need("h5copy")
    with h5py.File("data.h5", "w") as file:
        file["x"] = numpy.ones(1 << 20)
    result = profile_beside_strace("h5copy", "-i", "data.h5", "-o", "copy.h5", "-s", "x", "-d", "x")
    assert raw_lines(result.assert_sound(), "read") == {"copied": 8 << 20}
    assert raw_lines(result, "write", "copy.h5") == {"copied": 8 << 20}
    assert [section["direction"] for section in result.file("data.h5")["ledger"]] == ["read"]


def test_a_virtual_dataset_and_an_external_link_use_their_sources_ledgers():
    for name in "source.h5", "target.h5":
        with h5py.File(name, "w") as file:
            file["x"] = numpy.ones(100_000)
    with h5py.File("data.h5", "w") as file:
        layout = h5py.VirtualLayout((100_000,), "f8")
        layout[:] = h5py.VirtualSource("source.h5", "x", (100_000,))
        file.create_virtual_dataset("virtual", layout)
        file["link"] = h5py.ExternalLink("target.h5", "x")
    result = profile_reading("file['virtual'][:]; file['link'][:]")
    # The virtual dataset's mappings are in the smallest block of the global heap.
    assert raw_lines(result, "read") == {"application_data": 800_000, "other_files": -800_000,
                                         "variable_length": 4096}
    assert raw_lines(result, "read", "source.h5") == {"for_other_files": 800_000}
    assert raw_lines(result, "read", "target.h5") == {"application_data": 800_000}


def test_the_program_reads_through_hdf5s_descriptor():
    result = profile_h5py("file['x'] = values; file.flush(); "
                          "import os; os.pread(file.id.get_vfd_handle(), 1000, 0)")
    assert result.ledger("data.h5", "read", "hdf5") == {"own_handle": 1000}


def test_a_large_attribute_is_read_by_a_function_that_is_not_hooked():
    """An attribute of over 64 KiB is raw data. Its message has the values and a short head."""
    with h5py.File("data.h5", "w", libver="latest") as file:
        file.attrs["large"] = numpy.ones(10_000)
    lines = raw_lines(profile_reading("h5py.h5a.get_info(file.id, b'large')"), "read")
    assert list(lines) == ["outside_datasets"] and 80_000 < lines["outside_datasets"] < 80_100


def test_old_logs_claim_no_cause_and_raise_no_alarm():
    reports = ""
    for log in (ROOT / "hdf5-tests/samples").rglob("*.iol"):
        assert "unexplained" not in execute(IOLEDGER, "check", log, status=None).stdout
        reports += execute(IOLEDGER, "report", log).stdout
    assert "a difference that is not itemised" in reports
    assert "collective buffering" not in reports


def test_metadata_cannot_be_told_from_data_without_hdf5s_driver_calls():
    execute("objcopy", "--strip-symbol=H5FD_read", "--strip-symbol=H5FD_write", "--wildcard",
            "--strip-symbol=H5FD_*_vector", "--strip-symbol=H5FD_*_selection",
            build("serial.c", compiler=["h5cc", "-noshlib"]), "../app")
    result = profile_beside_strace("../app", "converted", options=["--no-search"])
    assert result.ledger("data.h5", "write", "hdf5") == {
        "application_data": SIZE, "type_conversion": -SIZE // 2,
        "hdf5_unlabelled": result.traced("data.h5")[1] - SIZE // 2}


@pytest.mark.slow
def test_the_type_in_the_file_is_unknown_under_a_connector():
    stack = conda_stack("mpich5-hdf5-1.14")
    program = stack.build("unasked.c")
    execute(program, "write", env=stack.env)
    result = profile_beside_strace(program, "read", env={**stack.env, **PASS_THROUGH})
    asked = 100 * 8 + 2 * 8  # doubles, and pointers to strings
    assert result.ledger("data.h5", "read", "hdf5") == {
        "application_data": asked, "hdf5_undescribed": result.traced("data.h5")[0] - asked}


def test_a_file_that_stays_in_memory():
    result = profile(DEBIAN.build("serial.c"), "with_driver", "core").assert_sound()
    assert result.ledger("data.h5", "write", "hdf5") == {"application_data": SIZE,
                                                         "in_memory": -SIZE}


def test_data_in_other_files(stack):
    result = profile_serial(stack, "external_storage")
    assert result.ledger("data.h5", "write", "hdf5")["other_files"] == -SIZE
    assert result.layer("raw.bin")["bytes_written_for_hdf5"] == SIZE
    result = profile_serial(stack, "elsewhere")
    assert result.dataset("view.h5", "/v")["bytes_read"] == SIZE
    assert result.bytes("data.h5", "hdf5") == (SIZE, SIZE)


def test_sieving_is_explained():
    """Each of two ranks writes 1000 pieces of 100 bytes, with 999 gaps of 100 between them."""
    result = profile_mpiio(DEBIAN, "strided", "independent")
    assert result.ledger("data", "write", "mpiio") == {"mpiio_data": 2 * 1000 * 100,
                                                       "data_sieving": 2 * 999 * 100}
    assert result.ledger("data", "read", "mpiio") == {"read_modify_write": result.traced("data")[0]}


def test_collective_buffering_writes_overlapping_pieces_once():
    """Each of three ranks writes 1000 pieces of 100 bytes. Rank 2 shares 999 with rank 0."""
    result = profile_mpiio(DEBIAN, "strided", "collective", ranks=3)
    assert result.ledger("data", "write", "mpiio") == {"mpiio_data": 3 * 1000 * 100,
                                                       "collective_buffering": -999 * 100}


def test_preallocation_is_explained(stack):
    result = profile_beside_strace(*stack.mpiexec(1), stack.build("steps.c"), "preallocates",
                                   env=stack.env).assert_sound()
    lines = result.ledger("data", "write", "mpiio")
    preallocated = result.traced("data")[1] - 1000
    assert preallocated == 1 << 20 or stack is not DEBIAN  # Others may use fallocate.
    assert lines.pop("preallocation", 0) == preallocated
    assert lines == {"mpiio_data": 1000}


def written_without_the_profiler(program, *words):
    traces = Path("..", program.name)
    execute(*strace_prefix(traces), program, *words)
    written = strace_bytes(traces)[os.path.abspath("data.h5")][1]
    os.remove("data.h5")
    return written


def test_a_file_that_is_used_with_and_without_mpiio_has_a_section_for_each_flow():
    parallel, serial = build("parallel.c", *linkage(False, False)), build("serial.c", *SERIAL_HDF5)
    through_mpiio = written_without_the_profiler(parallel, "data.h5")
    direct = written_without_the_profiler(serial, "plain")
    result = profile("sh", "-c", f"{parallel} data.h5; {serial} plain").assert_sound()
    hdf5 = {"application_data": ROW + SIZE, "hdf5_metadata": through_mpiio - ROW + direct - SIZE}
    assert [(section["from"], section["to"], section["lines"])
            for section in result.file("data.h5")["ledger"] if section["direction"] == "write"] == [
        ("hdf5", "mpiio", {**hdf5, "hdf5_without_mpiio": -direct}),
        ("hdf5", "posix",
         {**hdf5, "hdf5_through_mpiio": -through_mpiio, "posix_for_mpiio": through_mpiio}),
        ("mpiio", "posix", {"mpiio_data": through_mpiio, "hdf5_without_mpiio": direct})]


def test_bytes_that_go_past_hdf5():
    result = profile("sh", "-c", f"{DEBIAN.build('serial.c')} plain; printf 12345 >> data.h5")
    assert result.assert_sound().ledger("data.h5", "write", "hdf5")["bypass"] == 5


@pytest.mark.slow_unless(seed=[0])
@pytest.mark.parametrize("seed", range(12))
def test_random_mixes_balance(seed):
    result = profile_beside_strace(*DEBIAN.mpiexec(2), DEBIAN.build("random_mix.c"), seed)
    by_mpiio, by_hdf5 = map(int, result.assert_sound().result.stdout.split())
    assert result.bytes("shared", "mpiio")[1] == 2 * by_mpiio
    assert result.bytes("mix.h5", "hdf5")[1] == 2 * by_hdf5
    assert result.layer("mix.h5", "hdf5")["metadata_bytes_written"] > 0
    assert "other_files" not in result.ledger("mix.h5", "write", "hdf5")
