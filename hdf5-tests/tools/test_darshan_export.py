"""The Darshan export's counters, by Darshan's definitions."""

import os
import struct
import sys
import zlib
from pathlib import Path

import pytest

from support.darshan import region
from support.harness import DEBIAN, IOLEDGER, execute
from support.netcdf_workloads import BLOCK, READ, RECORDS, STORED, pnetcdf
from support.parallel_workload import MPIEXEC, assert_right, mixed
from support.profiles import profile, profile_beside_strace

POSIX, MPIIO, H5D, PNETCDF_FILE, PNETCDF_VAR = 1, 2, 4, 5, 6


def only_record(module, size):
    return struct.unpack(f"<{size // 8}q", region(module))


def test_a_converted_dataset_has_the_bytes_of_its_file_type():
    result = profile(DEBIAN.build("serial.c"), "converted")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    bytes_written = only_record(H5D, 8 * (3 + 94 + 17))[3 + 5]
    assert bytes_written == 4 << 15 < os.path.getsize("data.h5")
    renamed_from = only_record(POSIX, 8 * (2 + 69 + 17))[2 + 12]
    assert renamed_from == 0


def test_a_duplicated_descriptor_counts_as_an_open():
    result = profile(sys.executable, "-c", "import os; os.write(os.dup(os.open('a', 65)), b'a')")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    opens, _, duplicates = only_record(POSIX, 8 * (2 + 69 + 17))[2:5]
    assert (opens, duplicates) == (2, 1)


def test_pnetcdf_has_its_two_modules():
    result = pnetcdf("debian").run("nonblocking")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    file_id, rank, *counters = struct.unpack("<11q8d", region(PNETCDF_FILE))
    creates, opens, redefs, waits, collective_waits, _, read, written, failures = counters[:9]
    assert (rank, creates, opens, redefs) == (-1, 2, 0, 0)
    assert (waits, collective_waits, failures) == (0, 4, 0)
    assert read == 2 * READ and 2 * STORED < written <= os.path.getsize("data.nc") + 8

    fixed, record = sorted(struct.iter_unpack("<123q17d", region(PNETCDF_VAR)),
                           key=lambda variable: variable[3 + 115])
    assert fixed[2:12] == (file_id, -1, 0, 0, 0, 0, 0, 2, 0, 2 * BLOCK * 8)
    assert record[8:12] == (2, 2 * RECORDS, 2 * READ, 2 * RECORDS * BLOCK * 4)
    assert struct.pack("<q", record[0]) + os.fsencode(Path("data.nc:tas").absolute()) in region(-1)

    figures = result.layer("data.nc", "pnetcdf")
    assert counters[-1] + sum(fixed[131:133] + record[131:133]) == pytest.approx(
        figures["read_seconds"] + figures["write_seconds"], rel=0.001)


@pytest.mark.parametrize("variables", [{"SLURM_JOB_ID": 4711}, {"PBS_JOBID": "4711.head"}])
def test_the_job_has_its_user_and_the_schedulers_id(variables):
    result = profile("true", env=variables)
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    job = zlib.decompressobj().decompress(Path("a.darshan").read_bytes()[1328:])
    uid, *_, job_id = struct.unpack_from("<7q", job)
    assert (uid, job_id) == (os.getuid(), 4711)


@pytest.mark.slow
def test_pnetcdfs_bytes_are_those_that_its_own_driver_moved():
    result = pnetcdf("1.15").run("plain")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    written = struct.unpack("<11q8d", region(PNETCDF_FILE))[2 + 7]
    assert 2 * STORED < written == result.bytes("data.nc")[1]


@pytest.mark.parametrize("launches, opens", [([2], (0, 2)), ([1, 1], (2, 0)), ([1, 2], (1, 2))])
def test_an_open_by_one_rank_is_independent(launches, opens):
    program = DEBIAN.build("shared_file.c")
    result = profile("sh", "-c", ";".join(
        f"{DEBIAN.tool('mpiexec')} -n {ranks} {program} data 0 10 1 in_turns"
        for ranks in launches))
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    assert only_record(MPIIO, 8 * (2 + 51 + 17))[2:4] == opens


def test_the_darshan_export_follows_the_format():
    result = profile_beside_strace(*MPIEXEC, mixed("static-both"))
    assert_right(result)
    execute(IOLEDGER, "export", "--darshan", "out.darshan", result.log)
    whole = Path("out.darshan").read_bytes()
    assert struct.unpack_from("8sq", whole) == (b"3.41\0\0\0\0", 6567223)
    for module, layer, size, place in [(1, "posix", 88, 16), (2, "mpiio", 70, 16),
                                       (4, "hdf5", 114, 7)]:
        offset, length = struct.unpack_from("QQ", whole, 48 + 16 * module)
        record = struct.unpack_from(f"{size}q", zlib.decompress(whole[offset:offset + length]))
        assert record[1] == -1 and record[place:place + 2] == result.bytes("out.h5", layer)


def test_the_times_of_reads_and_writes_and_the_kinds_of_sync():
    result = profile(sys.executable, "-c", """import os, time
fd = os.open('a', os.O_CREAT | os.O_RDWR)
for call in [os.write, os.write, lambda fd, _: os.pread(fd, 7, 0)]:
    time.sleep(0.05), call(fd, bytes(10))
os.fsync(fd), os.fdatasync(fd), os.fdatasync(fd), os.close(fd)""")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    record = struct.unpack("<71q17d", region(POSIX))[2:]
    opened, read_start, write_start, _, _, read_end, write_end, closed = record[69:77]
    assert opened + 0.05 < write_start < write_end - 0.05 < read_start - 0.1
    assert read_start < read_end < closed
    mmaps, fsyncs, fdsyncs = record[7:10]
    assert (mmaps, fsyncs, fdsyncs) == (0, 1, 2)
    slowest_read, slowest_write = record[27:29]
    assert (slowest_read, slowest_write) == (7, -1)
