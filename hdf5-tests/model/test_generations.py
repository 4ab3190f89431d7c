"""A file that is made anew under one name, many times, takes little memory and loses nothing."""

import sys

import pytest

from support.harness import BUILD
from support.posix_workloads import profile_losses
from support.profiles import profile

PRELUDE = """
import os, subprocess
def write(name, size):
    fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    os.write(fd, bytes(size))
    os.close(fd)
"""


def run(script, **more):
    return profile(sys.executable, "-c", PRELUDE + script, **more)


def calls_at_sites(result, name):
    calls = {}
    for site in result.file(name)["sites"]:
        function = site["call"] or "write"
        calls[function] = calls.get(function, 0) + site["other_calls"] + site["writes"]
    return calls


@pytest.mark.parametrize("ending", ['os.rename("draft", "kept")', 'os.unlink("kept")'])
def test_thousands_of_generations_fit_in_the_memory_of_hundreds(ending):
    name = "draft" if "rename" in ending else "kept"
    result = run(f"for i in range(4000): write({name!r}, i % 7 + 1); {ending}",
                 options=["--memory=3M"])
    posix = result.assert_sound().file("kept")["layers"]["posix"]
    assert posix["bytes_written"] == sum(i % 7 + 1 for i in range(4000))
    assert (posix["opens"], posix["closes"], posix["write_extent"]) == (4000, 4000, 7)
    assert list(calls_at_sites(result, "kept").values()) == [4000] * 4


def test_a_generation_that_ends_under_another_name_takes_only_its_own_counts():
    result = run("""
for i in range(100):
    write("draft", 1000 if i == 50 else 1)
    os.rename("draft", "best" if i == 50 else "latest")
fd = os.open("draft", os.O_WRONLY | os.O_CREAT)
os.pwrite(fd, bytes(20), 0)
""").assert_sound()
    assert [result.bytes(name)[1] for name in ("latest", "best", "draft")] == [99, 1000, 20]
    assert sum(calls_at_sites(result, "draft").values()) == 2


def test_what_another_process_wrote_follows_each_generation():
    result = run("""
for i in range(20):
    write("draft", 1)
    subprocess.run(["sh", "-c", "printf 0123456789 >> draft"], check=True)
    os.rename("draft", "kept")
""").assert_sound()
    assert result.bytes("kept") == (0, 220)
    assert not [path for path in result.files if path.endswith("/draft")]


def test_a_removed_file_keeps_its_writes_while_the_next_is_made():
    result = run("""
for i in range(50):
    fd = os.open("scratch", os.O_WRONLY | os.O_CREAT)
    os.unlink("scratch")
    write(f"out-{i}", 1)
    os.write(fd, bytes(100))
    os.close(fd)
""").assert_sound()
    assert result.bytes("scratch") == (0, 5000)
    assert {result.bytes(f"out-{i}") for i in range(50)} == {(0, 1)}


def test_generations_stay_with_a_directory_that_another_process_renames():
    result = run("""
for size, name in (1, "first"), (100, "second"):
    os.mkdir("now")
    for i in range(10):
        write("now/lock", size)
        os.unlink("now/lock")
    subprocess.run(["mv", "now", name], check=True)
""").assert_sound()
    assert [result.bytes(f"{name}/lock")[1] for name in ("first", "second")] == [10, 1000]


def test_each_region_keeps_its_own_generations():
    result = run("""
import ioledger
for i in range(20):
    for region, size in ("small", 1), ("large", 100):
        with ioledger.region(region):
            write("lock", size)
            os.unlink("lock")
""", env={"PYTHONPATH": BUILD / "python"})
    assert {region["name"]: region["layers"]["posix"]["bytes_written"]
            for region in result.report["regions"]} == {"small": 20, "large": 2000}


def test_a_killed_process_has_all_its_generations():
    result = run("""
for i in range(100): write("draft", 3); os.rename("draft", "kept")
os.kill(os.getpid(), 9)
""", status=-9)
    assert result.bytes("kept") == (0, 300)


def test_generations_stay_with_a_directory_whose_inode_is_used_again():
    result = run("""
for step in range(3):
    os.mkdir("now")
    for i in range(10):
        write("now/draft", 100**step)
        os.rename("now/draft", "now/kept")
    os.rename("now", f"step{step}")
    os.unlink(f"step{step}/kept")
    os.rmdir(f"step{step}")
""").assert_sound()
    assert [result.bytes(f"step{step}/kept")[1] for step in range(3)] == [10, 1000, 100000]


def test_a_removed_file_that_is_still_open_keeps_its_position_and_its_syncs():
    result = run("""
for i in range(2000):
    fd = os.open("scratch", os.O_WRONLY | os.O_CREAT)
    os.write(fd, bytes(1000))
    os.unlink("scratch")
    os.close(os.dup(fd))
    os.write(fd, bytes(10))
    if i < 50:
        os.fsync(fd)
    os.close(fd)
""", options=["--memory=3M"]).assert_sound()
    posix = result.file("scratch")["layers"]["posix"]
    assert (posix["consecutive_writes"], posix["synced_bytes"]) == (2000, 50 * 1010)


def test_threads_that_remove_each_others_files_lose_no_call():
    result = profile_losses("contended_name", 6000)
    posix = result.file("contended")["layers"]["posix"]
    assert (posix["opens"], posix["writes"], posix["closes"]) == (3 * 6000,) * 3
