"""The profiler's own queries start nothing: each rank makes the same calls to MPI, and to a VOL
connector, with and without it. call_recorder.c writes those calls down."""

import collections
import os
from pathlib import Path

import pytest

from support.harness import SERIAL_HDF5, build, execute, strace_bytes, strace_prefix
from support.mpiio_hdf5_workloads import PASS_THROUGH
from support.netcdf_workloads import OVER_PNETCDF, PARALLEL, PNETCDF, Program
from support.profiles import profile
from support.requirements import conda_stack

SEEDS = range(int(os.environ.get("SEQUENCE_SEEDS", 2)))


def profile_beside_bare_run(launcher, *command, env):
    """Holds each rank's calls and output, profiled and under --record, against the bare run's."""
    recorder = build("call_recorder.c", "-shared", "-fPIC")

    def traced(prefix):
        return [*launcher, "sh", "-c", 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"', recorder,
                "env", f"RECORDED_CALLS=../{prefix}", *command]

    def calls(prefix):
        return {path.suffix: path.read_text().split() for path in Path("..").glob(f"{prefix}.*")}

    bare = execute(*traced("bare"), env=env, timeout=20)
    assert calls("bare") and all(len(each) > 10 for each in calls("bare").values())
    for prefix, options in ("recorded", ["--record"]), ("profiled", []):
        for path in Path().iterdir():
            path.unlink()
        result = profile(*traced(prefix), options=options, env=env, timeout=20)
        assert calls(prefix) == calls("bare")
        assert sorted(result.result.stdout.splitlines()) == sorted(bare.stdout.splitlines())
    return result


def assert_bytes_as_printed(result, arrays):
    """The workloads print each array's name, and its bytes read and written, for each rank."""
    printed = collections.defaultdict(lambda: (0, 0))
    for line in result.result.stdout.splitlines():
        name, read, written = line.split()
        printed[name] = printed[name][0] + int(read), printed[name][1] + int(written)
    found = {each["name"]: (each["bytes_read"], each["bytes_written"]) for each in arrays}
    assert printed and printed == {name: found.get(name, (0, 0)) for name in printed}


def variables_at(result, layer):
    return [each for each in result.file("data.nc")["variables"] if each["layer"] == layer]


@pytest.mark.slow_unless(seed=[0], collective_metadata=[1])
@pytest.mark.parametrize("collective_metadata", [0, 1])
@pytest.mark.parametrize("seed", SEEDS)
def test_hdf5(stack, seed, collective_metadata):
    result = profile_beside_bare_run(stack.mpiexec(2), stack.build("uneven_hdf5.c"), seed,
                                     collective_metadata, env=stack.env)
    assert_bytes_as_printed(result, result.file("data.h5")["datasets"])
    described = {name: result.dataset("data.h5", name) for name in ("/d0", "/d1")}
    assert [(each["layout"], each["chunk_shape"], each["file_type"])
            for each in described.values()] == [("contiguous", None, "4-byte integer"),
                                                ("chunked", "16", "4-byte integer")]
    assert not result.findings


@pytest.mark.slow_unless(seed=[0], library=[PARALLEL["debian"]])
@pytest.mark.parametrize("library, kind", [
    *((PARALLEL[name], "netcdf4") for name in PARALLEL),
    *((OVER_PNETCDF[name], "classic") for name in OVER_PNETCDF)],
    ids=[*PARALLEL, *(f"{name}-classic" for name in OVER_PNETCDF)])
@pytest.mark.parametrize("seed", SEEDS)
def test_netcdf(library, kind, seed):
    program = Program("uneven_netcdf.c", library)
    result = profile_beside_bare_run(program.launcher, program.path, seed, kind,
                                     env=program.stack.env)
    assert_bytes_as_printed(result, variables_at(result, "netcdf"))
    assert not result.findings


@pytest.mark.slow_unless(seed=[0], library=["debian"])
@pytest.mark.parametrize("library", PNETCDF)
@pytest.mark.parametrize("seed", SEEDS)
def test_pnetcdf(library, seed):
    program = Program("uneven_pnetcdf.c", PNETCDF[library])
    result = profile_beside_bare_run(program.launcher, program.path, seed, env=program.stack.env)
    assert_bytes_as_printed(result, variables_at(result, "pnetcdf"))
    assert not result.findings


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mpich5-hdf5-1.14", "openmpi5-hdf5-2"])
def test_a_connector_is_asked_nothing(name):
    stack = conda_stack(name)
    result = profile_beside_bare_run(stack.mpiexec(2), stack.build("uneven_hdf5.c"), 0, 0,
                                     env={**stack.env, **PASS_THROUGH})
    assert "H5VLdataset_write" in Path("../bare.0").read_text()
    assert_bytes_as_printed(result, result.file("data.h5")["datasets"])
    assert result.dataset("data.h5", "/d1")["chunk_shape"] == "16"


@pytest.mark.slow
def test_under_a_connector_what_the_program_never_asked_is_unknown():
    stack = conda_stack("mpich5-hdf5-1.14")
    program = stack.build("unasked.c")
    execute(program, "write", env=stack.env)
    result = profile(program, "read", env={**stack.env, **PASS_THROUGH})
    numbers, words = (result.dataset("data.h5", name) for name in ("/numbers", "/words"))
    assert (numbers["bytes_read"], numbers["file_type_bytes_read"]) == (800, None)
    # A connector may fill the buffer after the call has returned.
    assert (words["bytes_read"], words["variable_length_bytes_read"]) == (16, None)


def test_headers_that_have_left_the_cache_are_not_read_again():
    program = build("unasked.c", *SERIAL_HDF5)
    execute(program, "write")
    execute(*strace_prefix(Path("../traces")), program, "read_many")
    expected = strace_bytes(Path("../traces"))[os.path.abspath("data.h5")]
    assert profile(program, "read_many").bytes("data.h5") == expected
