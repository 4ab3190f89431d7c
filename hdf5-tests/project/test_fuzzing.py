"""A short seeded run of libFuzzer, with sanitizers, on each reader. FUZZ_RUNS makes it longer."""

import fcntl
import io
import os
import re
import zlib
from pathlib import Path

import pytest

from support.darshan import with_every_module
from support.harness import BUILD, DEBIAN, IOLEDGER, ROOT, SERIAL_HDF5, build, execute
from support.profiles import profile
from support.replays import record
from support.requirements import need

pytestmark = pytest.mark.slow


def fuzzer():
    need("clang")
    directory = BUILD / "variants" / "fuzz"
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        execute("cmake", "-S", ROOT, "-B", directory, "-DCMAKE_C_COMPILER=clang",
                "-DCMAKE_BUILD_TYPE=Debug", "-DIOLEDGER_FUZZERS=ON")
        execute("cmake", "--build", directory, "-j2", "--target", "fuzz", timeout=600)
    return directory / "tests" / "fuzz"


def seeds_for(reader):
    if reader == "darshan":
        return [with_every_module(minor, order).to_bytes(is_compressed)
                for minor, order in ((0, "<"), (21, ">"), (41, "<")) for is_compressed in (0, 1)]
    if reader == "elf":
        relinked = [build("posix.c", flag, compiler=[IOLEDGER, "cc", "gcc"])
                    for flag in ("-s", "-g0")]
        searched = [build("lookalikes.c", "-s", "-O2", position, "-Wl,-z,noseparate-code")
                    for position in ("-pie", "-no-pie")]
        return [path.read_bytes() for path in (*relinked, *searched, Path("/bin/true"))]
    job = f"{build('serial.c', *SERIAL_HDF5)} compressed; cp $IOLEDGER_SPOOL_DIR/*/*/*.spool ."
    log = profile("sh", "-c", job, options=["--trace"]).log.read_bytes()
    if reader == "log":
        sample = (ROOT / "hdf5-tests/samples/format-1.iol").read_bytes()
        return [log, zlib.decompress(log[36:]), zlib.decompress(sample[36:])]
    # Without the seal, which would turn every mutation away, and marked as spilled, so that the
    # unused end can go.
    return [(spool[:8] + bytes(16) + spool[24:32] + b"\1" + spool[33:]).rstrip(b"\0") + bytes(2048)
            for spool in map(Path.read_bytes, Path().glob("*.spool"))]


def take_number(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (take_number(stream) << 7)


def sections(data, are_rows=False):
    """Each section, after its table's number if they are rows. See docs/log-format.md."""
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield are_rows and take_number(stream), stream.read(take_number(stream))


def first_recording(log):
    _, layout, *processes = (body for _, body in sections(zlib.decompress(log.read_bytes()[36:])))
    wanted = re.findall(rb"@table:(\w+)", layout).index(b"recorded_bytes")
    return next(filter(None, (b"".join(row[1:-1] for table, row in sections(process, True)
                                       if table == wanted) for process in processes)))


def fuzz(reader, seeds, runs, **env):
    os.mkdir("corpus")
    for number, seed in enumerate(seeds):
        Path(f"corpus/{number}").write_bytes(seed)
    runs = os.environ.get("FUZZ_RUNS", runs)
    result = execute(fuzzer(), "-seed=1", f"-runs={runs}", "-timeout=20", "corpus", timeout=None,
                     env={"FUZZ_READER": reader, **env})
    assert f"Done {runs} runs" in result.stderr


@pytest.mark.parametrize("reader", ["log", "spool", "elf", "darshan"])
def test_a_reader_withstands_fuzzing(reader):
    fuzz(reader, seeds_for(reader), 20000 if reader == "elf" else 2500)


@pytest.mark.parametrize("source, words", [
    ("serial.c", ["selections"]), ("uneven_hdf5.c", [0, 1]), ("mpiio.c", ["strided", "collective"]),
    ("posix.c", ["names"])])
def test_planning_a_replay_withstands_fuzzing(source, words):
    ranks = DEBIAN.mpiexec(2) if source in ("uneven_hdf5.c", "mpiio.c") else []
    log = record(*ranks, DEBIAN.build(source), *words).log
    recording = first_recording(log)
    fuzz("recording", [bytes([change]) + recording for change in range(8)], 1500, FUZZ_LOG=log)
