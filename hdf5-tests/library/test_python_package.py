"""The Python package: data frames, regions with figures, the fixture, the wheel and the kernel."""

import json
import os
import sys
from pathlib import Path

import pytest

from support.harness import BUILD, IOLEDGER, ROOT, execute
from support.parallel_workload import WRITTEN, profile_parallel
from support.profiles import profile
from support.requirements import conda_stack
from support.samples import FIRST_SAMPLE

FROM_THE_BUILD = {"PYTHONPATH": BUILD / "python", "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture
def ioledger(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "python")
    import ioledger
    return ioledger


def test_the_frames_have_the_jsons_figures(ioledger):
    result = profile_parallel()
    log = ioledger.open(result.log)
    rows = log.files[log.files.path == os.path.abspath("out.h5")].set_index("layer")
    assert rows.bytes_written["hdf5"] == WRITTEN == log.datasets.bytes_written.sum()
    for layer, counters in result.file("out.h5")["layers"].items():
        for key in "reads", "writes", "write_seconds", "opens":
            assert rows[key][layer] == pytest.approx(counters[key]), key
    assert rows.metadata_bytes_written.isna().to_dict() == {"hdf5": False, "mpiio": True,
                                                            "posix": True}
    for table in log.ranks, log.sites, log.timeline:
        assert table[table.layer == "hdf5"].bytes_written.sum() == WRITTEN
    lines = log.ledger[log.ledger.direction == "write"]
    assert lines[lines.line == "application_data"].bytes.sum() == WRITTEN
    assert log.job["ranks"] == 2 and log.regions.empty and "bytes_written" in log.regions
    assert list(log.table("files", ["path", "layer"])) == ["path", "layer"]


def test_names_stay_text_and_errors_name_their_cause(ioledger):
    name = os.fsdecode(b"<b>\xff")
    result = profile("sh", "-c", 'echo x >"$0"', name)
    log = ioledger.open(result.log)
    assert os.path.abspath(name) in set(log.files.path)
    assert "&lt;b&gt;" in log._repr_html_() and "<b>" not in log._repr_html_()
    with pytest.raises(ioledger.Error, match="nonsense"):
        log.table("files", ["nonsense"])
    with pytest.raises(OSError, match="No such file"):
        ioledger.open("absent.iol")
    Path("bad.iol").write_text("no log")
    with pytest.raises(ioledger.Error, match="bad.iol"):
        ioledger.open("bad.iol")
    with pytest.warns(UserWarning, match="bad.iol"):
        jobs = ioledger.jobs([".", result.log, FIRST_SAMPLE]).set_index("log")
    assert len(jobs) == 2 and jobs.bytes_written[str(result.log)] == 2
    assert jobs.uid.isna().sum() == 1


REGIONS = """
import ioledger, json, sys
assert "pandas" not in sys.modules
import h5py

@ioledger.region("save")
def save():
    with h5py.File("data.h5", "w") as file:
        file["x"] = [1.0] * 100000

with ioledger.region("all") as whole:
    save()
    for _ in range(2):
        with ioledger.region("load") as load, open("data.h5", "rb", buffering=0) as file:
            file.read(1000)
print(json.dumps([load.bytes_read, load.reads, list(load.layers), whole.bytes_written,
                  whole.layers["hdf5"].bytes_written]))
"""


def test_a_block_has_its_figures_as_soon_as_it_ends(ioledger):
    result = profile(sys.executable, "-c", REGIONS, env=FROM_THE_BUILD).assert_sound()
    written = result.layer("data.h5")["bytes_written"]
    assert json.loads(result.result.stdout) == [1000, 1, ["posix"], written, 800000]
    regions = ioledger.open(result.log).regions.set_index(["name", "layer"])
    assert regions.bytes_read["all/load", "posix"] == 2000
    assert regions.bytes_written["all/save", "hdf5"] == 800000


COROUTINES = """
import asyncio, ioledger, pathlib
@ioledger.region("early")
async def early():
    await asyncio.sleep(0)
    pathlib.Path("a").write_bytes(bytes(100))
async def late():
    with ioledger.region("late"):
        for _ in range(3):
            await asyncio.sleep(0)
        pathlib.Path("b").write_bytes(bytes(5))
async def main():
    await asyncio.gather(early(), late())
asyncio.run(main())
"""


def test_regions_of_coroutines_may_end_in_any_order(ioledger):
    result = profile(sys.executable, "-c", COROUTINES, env=FROM_THE_BUILD).assert_sound()
    regions = ioledger.open(result.log).regions.set_index("name")
    assert regions.bytes_written.to_dict() == {"early": 100, "early/late": 100, "late": 5}
    assert not regions.unbalanced.any()


def test_by_dataset_adds_a_variable_to_a_dataset_of_its_name():
    code = ("import h5py, netCDF4; h5py.File('a.h5', 'w')['t'] = [1.0] * 128\n"
            "with netCDF4.Dataset('b.nc', 'w') as f:\n"
            " f.createDimension('x', 256); f.createVariable('t', 'f8', 'x')[:] = 1")
    log = profile(sys.executable, "-c", code).log
    assert "3.00 KiB" in execute(IOLEDGER, "report", "--by", "dataset", log).stdout


def test_without_the_profiler_marks_do_nothing_and_figures_are_an_error():
    result = execute(sys.executable, "-c", REGIONS, env=FROM_THE_BUILD, status=1)
    assert "NotProfiledError: this process is not being profiled" in result.stderr
    assert os.path.getsize("data.h5") > 800000


def test_the_fixture_guards_bytes_and_calls():
    Path("test_app.py").write_text("""
import pytest
@pytest.mark.parametrize("limit", [100, 99])
def test_it(io_guard, limit):
    with io_guard(bytes_written=limit, writes=1), open("out", "w") as file:
        file.write("x" * 100)""")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "ioledger.pytest_plugin", "test_app.py"]
    said = profile(*command, env=FROM_THE_BUILD, status=1).result.stdout
    assert "bytes_written is 100, and the limit is 99" in said and "1 failed, 1 passed" in said
    assert "2 failed" in execute(*command, env=FROM_THE_BUILD, status=1).stdout


def test_the_fixture_sees_worker_threads_and_mappings():
    Path("in").write_bytes(bytes(1 << 16))
    Path("test_app.py").write_text("""
import concurrent.futures, os, numpy
fd = os.open("in", os.O_RDONLY)
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(os.pread, fd, 7, 0).result()
def test_worker(io_guard):
    with io_guard(bytes_read=1000) as block:
        os.pread(fd, 10, 0), pool.submit(os.pread, fd, 990, 0).result()
    assert (block.bytes_read, block.all_threads["posix"].reads) == (10, 2)
    with io_guard(bytes_read=1000):
        list(pool.map(lambda _: open("in", "rb", 0).read(600), range(2)))
def test_mapping(io_guard):
    with io_guard(bytes_read=1000):
        numpy.memmap("in", mode="r").sum()
def test_stores(io_guard):
    with io_guard(bytes_written=0) as block:
        numpy.memmap("in", mode="r").sum()
    assert (block.bytes_read, block.bytes_written) == (None, 0)
    with io_guard(bytes_written=1000):
        numpy.memmap("out", mode="w+", shape=8192)[:] = 1""")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "ioledger.pytest_plugin", "test_app.py"]
    said = profile(*command, env=FROM_THE_BUILD, status=1).result.stdout
    assert "bytes_read is 1200, and the limit" in said and "3 failed" in said
    assert "bytes_written is 1, with up to 8192 more through mappings" in said
    assert "bytes_read is 0, with up to 65536 more through mappings" in said


IN_A_KERNEL = """
import glob, ioledger
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="ioledger")
reply = client.execute_interactive('''
import ioledger
with ioledger.region("cell") as cell, open("out", "w") as file:
    file.write("x" * 123)
print(cell.bytes_written)''')
client.stop_channels()
manager.shutdown_kernel()
log = ioledger.open(*glob.glob("logs/*.iol"))
log.plot_timeline().figure.savefig("timeline.png")
names = [label.get_text() for label in log.plot_files(100).get_yticklabels()]
print(log.regions.bytes_written.sum(), names.count("out"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_install_is_the_whole_set_up(source):
    execute(conda_stack("python-wheel").prefix / "bin/python", "-m", "venv",
            "--system-site-packages", "environment")
    python = Path("environment/bin/python").absolute()
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "-C", "cmake.build-type=Debug"]
    wanted = f"git+file://{ROOT}"
    if source == "wheel":
        execute(python, "-m", "pip", "wheel", *offline, ROOT, timeout=900)
        (wanted,) = Path().glob("ioledger-*.whl")
    execute(python, "-m", "pip", "install", *offline, wanted, timeout=900)
    execute("environment/bin/ioledger", "run", "-o", "sh.iol", "sh", "-c", "echo x >out")
    execute(python, "-m", "ioledger", "install-kernel", "--prefix=environment", "--logs=logs")
    assert execute(python, "-c", IN_A_KERNEL, env={"MPLBACKEND": "agg"}).stdout == "123\n123 1\n"
