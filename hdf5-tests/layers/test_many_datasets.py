"""A program with thousands of datasets takes little memory for each, and loses nothing of any."""

from collections import Counter

import pytest

from support.harness import BUILD
from support.profiles import ask_json, profile_script

pytestmark = pytest.mark.slow

COUNT = 2600  # a thread's first 2,048 are never packed
PRELUDE = f"""
import h5py, numpy, os
from concurrent.futures import ThreadPoolExecutor
file = h5py.File("many.h5", "w")
numbers = range({COUNT})
def write(n, prefix="d"): file[prefix + str(n)] = numpy.zeros(n % 50 + 1, "u1")
def read(n): file[f"d{{n}}"][...]
"""


def size_of(number):
    return number % 50 + 1


def run(script, **more):
    return profile_script(PRELUDE + script, **more)


def datasets(result):
    return {each["name"]: (each["shape"], each["layout"], each["bytes_read"], each["bytes_written"])
            for each in result.file("many.h5")["datasets"]}


def expected(reads=0, prefixes="d"):
    return {f"/{prefix}{n}": (str(size_of(n)), "contiguous", reads * size_of(n), size_of(n))
            for n in range(COUNT) for prefix in prefixes}


def at_sites(result, key, call=None):
    totals = Counter()
    for site in result.file("many.h5")["sites"]:
        if site["call"] == call and site["dataset"]:
            totals[site["dataset"]] += site[key]
    return totals


@pytest.mark.parametrize("ending, status", [("", 0), ("os.kill(os.getpid(), 9)", -9)])
def test_each_dataset_keeps_its_counters_and_sites(ending, status):
    result = run(f"for n in numbers: write(n)\n{ending}", status=status)
    assert datasets(result) == expected()
    assert at_sites(result, "bytes_written") == {f"/d{n}": size_of(n) for n in range(COUNT)}
    assert at_sites(result, "other_calls", "H5Dcreate_anon") == {f"/d{n}": 1 for n in range(COUNT)}


def test_a_dataset_that_is_used_again_goes_on_counting():
    """Each is read at once, when 63 and 64 others have followed it, and when all have."""
    result = run(f"""
for n in range({COUNT} + 64):
    if n in numbers: write(n)
    for age in 0, 63, 64:
        if n - age in numbers: read(n - age)
for n in numbers: read(n)
""").assert_sound()
    assert datasets(result) == expected(reads=4)
    assert at_sites(result, "reads") == {f"/d{n}": 4 for n in range(COUNT)}


def test_a_dataset_may_have_more_sites_than_its_place_holds():
    result = run("for n in numbers:\n    write(n)\n" + "    n < 2400 or read(n)\n" * 6)
    assert +at_sites(result, "reads") == {f"/d{n}": 6 for n in range(2400, COUNT)}


@pytest.mark.parametrize("creation", ['file.create_dataset(f"d{n}", (9,), "f8")',
                                      'file[f"d{n}"] = numpy.zeros(9)'])
def test_a_name_that_is_used_again_has_only_its_last_description(creation):
    """The second way makes a dataset without a name, and links it."""
    result = run(f"""
for n in numbers: file.create_dataset(f"d{{n}}", data=numpy.zeros(8, "u1"), chunks=(4,))
for n in numbers: del file[f"d{{n}}"]; {creation}
""")
    assert {(each["shape"], each["layout"], each["chunk_shape"], each["file_type"])
            for each in result.file("many.h5")["datasets"]} == {
                ("9", "contiguous", None, "8-byte float")}


def test_threads_keep_their_own_datasets():
    result = run("""
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda prefix: [write(n, prefix) for n in numbers], "ab"))
""").assert_sound()
    assert datasets(result) == expected(prefixes="ab")


def test_a_site_stays_in_its_region_when_its_room_goes_to_another_dataset():
    """The first region's last site has its room filled again, in the second, by the same line."""
    result = run("""
import ioledger
for n in numbers: write(n)
def use(n, region):
    with ioledger.region(region): file.require_dataset(f"e{n}", (1,), "u1")[0] = 1
for n, region in [(0, "first"), *((n, "second") for n in range(1, 65)), (64, "first")]:
    use(n, region)
""", env={"PYTHONPATH": BUILD / "python"})
    for region, writes in ("first", 2), ("second", 64):
        report = ask_json("report", "--region", region, result.log)
        assert sum(site["writes"] for file in report["files"] for site in file["sites"]) == writes


def test_the_sites_of_many_files_stay_apart():
    result = profile_script("""
import h5py
for n in range(1200):
    with h5py.File(f"{n % 300}.h5", "w") as file:
        for name in "abc": file[name] = [1.0]
""")
    assert {sum(site["writes"] for site in result.file(f"{n}.h5")["sites"])
            for n in range(300)} == {12}


def test_ten_thousand_datasets_fit_where_their_ordinary_rows_would_not():
    result = run("for n in range(10_000): write(n)", options=["--memory", "14M"])
    assert result.check["notes"] == []
    assert len(result.file("many.h5")["datasets"]) == 10_000
