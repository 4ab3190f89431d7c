"""The POSIX layer's counters, against the workloads' arithmetic and strace."""

import os
import re
import random
import shutil
from pathlib import Path

import pytest

from support.harness import SERIAL_HDF5, build, execute
from support.posix_workloads import EXPECTED, SIZE, assert_scenario, profile_losses
from support.profiles import ask_json, profile, profile_beside_strace
from support.requirements import need


@pytest.mark.parametrize("route", ["entry", "imports"])
@pytest.mark.parametrize("scenario", EXPECTED)
def test_bytes_per_file(scenario, route):
    result = profile(build("posix.c", "-D_FORTIFY_SOURCE=2"), scenario, options=["--attach", route])
    assert_scenario(result, scenario, route)


def test_every_counter():
    result = profile(build("posix.c"), "every_call")
    expected = {"reads": 7, "writes": 7, "opens": 1, "closes": 1, "seeks": 1, "stats": 1,
                "syncs": 2, "failed_calls": 1, "sequential_writes": 5, "consecutive_writes": 4,
                "sequential_reads": 6, "consecutive_reads": 6, "write_size_0_100": 7,
                "read_size_0_100": 6, "read_size_1k_10k": 1, "write_extent": 700}
    posix = result.layer("calls")
    assert {name: posix[name] for name in expected} == expected
    assert 0 < posix["first_time"] < posix["last_time"] <= result.job["seconds"]
    mount = execute("findmnt", "-no", "TARGET,FSTYPE", "-T", ".").stdout.splitlines()[-1].split()
    file = result.file("calls")
    assert [file["mount_point"], file["file_system"]] == mount
    assert file["block_size"] == os.stat("calls").st_blksize
    assert result.layer("nowhere")["failed_calls"] == 1


def test_duplicates_keep_their_shared_position_as_each_is_closed():
    figures = profile(build("posix.c"), "shared_position").layer("shared")
    assert figures["write_extent"] == os.path.getsize("shared") == 50
    assert figures["consecutive_writes"] == 4


@pytest.mark.parametrize("clock", ["cycles", "system"])
def test_the_clock_agrees_with_the_real_one(clock):
    os.mkfifo("fifo")
    reader = ("import os, time; fd = os.open('fifo', os.O_RDONLY); start = time.monotonic(); "
              "os.read(fd, 1); print(time.monotonic() - start)")
    result = profile("sh", "-c", f'(sleep 0.5; echo) > fifo & /usr/bin/python3 -c "{reader}"; wait',
                     env={"IOLEDGER_CLOCK": clock})
    around = float(result.result.stdout)
    assert around * 0.9 < result.layer("fifo")["read_seconds"] <= around * 1.001


FIO = "fio --name=j --filename=fio.dat --size=1m --rw=randrw --thread --output=/dev/null"


@pytest.mark.parametrize("command", [
    "cp --reflink=never input copy", "cat < input > copy; cat input >> copy",
    "dd if=input of=copy bs=1000 status=none", "tar cf all.tar input; tar xf all.tar",
    "sort -o sorted input", "h5repack -f GZIP=1 data.h5 packed.h5", "cp --reflink=never data.h5 b",
    *[f"{FIO} --ioengine={engine}" for engine in ["sync", "psync", "pvsync2", "posixaio"]]])
def test_real_programs_agree_with_strace(command):
    need(command.split()[0])
    generator = random.Random(1)
    Path("input").write_text("".join(f"{generator.random()}\n" for _ in range(20000)))
    execute(build("serial.c", *SERIAL_HDF5), "plain")
    profile_beside_strace("sh", "-c", command).assert_sound()


def test_offsets_through_a_shared_position_are_unknown():
    posix = profile("sh", "-c", "(echo a; /bin/echo b; echo c) > out").assert_sound().layer("out")
    assert (posix["bytes_written"], posix["write_extent"]) == (6, None)


def test_what_a_launcher_writes_to_a_redirected_file_is_counted():
    result = profile("sh", "-c", "mpiexec.mpich -n 2 echo abc > out").assert_sound()
    assert result.bytes("out") == (0, 8)


def test_files_past_the_memory_limit_keep_exact_totals():
    result = profile(build("posix.c"), "many_files", 3000, options=["--memory", "1M"])
    (pool,) = [each for each in result.report["pools"] if "memory limit" in each["name"]]
    named = [file for path, file in result.files.items() if "/file-" in path]
    assert 0 < len(named) < 3000
    assert sum(file["layers"]["posix"]["bytes_written"] for file in [pool, *named]) == 30000
    assert "IOLEDGER_MEMORY" in result.assert_sound().check["notes"][0]


@pytest.mark.slow
def test_every_one_of_many_files_is_named(workplace):
    result = profile(build("posix.c"), "many_files", 20000, "and-remove")
    assert all(result.bytes(f"file-{i}") == (0, 10) for i in range(20000))
    shutil.rmtree(workplace)


def test_processes_that_end_together_each_keep_their_files_and_lines():
    # Their spools are read on several threads, and are more than the collector takes at once.
    script = 'for i in $(seq 70); do mkdir $i; (cd $i; exec "$0" many_files 30) & done; wait'
    result = profile("sh", "-c", script, build("posix.c")).assert_sound()
    files = [result.file(f"{process}/file-{i}") for process in range(1, 71) for i in range(30)]
    assert {file["layers"]["posix"]["bytes_written"] for file in files} == {10}
    assert all(re.search(r"(posix\.c|workload\.h):\d+$", site["source"])
               for file in files for site in file["sites"])


def test_include_and_exclude():
    result = profile(build("posix.c"), "many_files", 20,
                     options=["--include", "file-1*", "--exclude", "*/file-1?"]).assert_sound()
    assert list(result.files) == [os.path.abspath("file-1")]
    (pool,) = [each for each in result.report["pools"] if "excluded" in each["name"]]
    assert pool["layers"]["posix"]["bytes_written"] == 190
    assert "200 B written" in result.result.stderr


def test_two_descriptors_that_are_each_read_in_order():
    result = profile_losses("two_streams")
    assert result.layer("out")["consecutive_reads"] == 2 * SIZE // 50 - 2
    assert "random-access" not in [each["id"] for each in ask_json("advise", result.log)["advice"]]


def test_a_file_in_sysfs_keeps_its_spelling_unless_that_leads_out():
    Path("data").write_text("12345")
    name = "/sys/class/net/lo/mtu"
    if not os.path.exists(name):
        pytest.skip("sysfs is not mounted")
    result = profile("cksum", name, f"/sys/..{Path.cwd()}/data")
    assert result.files[name]["role"] == "system"
    assert result.bytes(name) == (len(Path(name).read_bytes()), 0)
    assert result.file("data")["role"] == "data" and result.bytes("data") == (5, 0)


@pytest.mark.parametrize("way", ["/sys/..", "/usr/lib/../.."])
def test_a_name_that_leaves_the_systems_directories_again_is_the_files_own(way):
    Path("data").touch()
    result = profile("chmod", "600", f"{way}{Path.cwd()}/data")
    assert result.layer("data")["other_calls"] == 1
