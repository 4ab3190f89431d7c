"""A script of several commands: their totals, and each file's writers and readers."""

import csv
import json
import os
import re
import sys
from pathlib import Path

import pytest

from support.harness import IOLEDGER, execute
from support.profiles import ask_json, profile

SCRIPT = """
head -c 100000 /dev/urandom >raw
gzip -k raw
dd if=raw of=copy status=none
dd if=copy of=last status=none
head -c 500 /dev/zero >scratch
rm copy scratch"""


def groups(log, kind, *options):
    answer = json.loads(execute(IOLEDGER, "report", "--json", "--by", kind, *options, log).stdout)
    return {group["name"]: group for group in answer["groups"]}


def graph_of(page):
    """The kind and the bytes of each arrow, and the names in the boxes."""
    graph = re.search(r"(?s)<svg class=workflow.*?</svg>", Path(page).read_text())[0]
    return (re.findall(r"<g class=(\w+)>.*>(.*)</text>", graph),
            re.findall(r"<title>(.*?)</title>", graph))


def test_each_command_has_its_totals_and_each_file_its_users():
    result = profile("sh", "-c", SCRIPT).assert_sound()
    raw = result.file("raw")
    assert raw["writers"] == [{"command": "head -c 100000 /dev/urandom"}]
    assert raw["readers"] == [{"command": "gzip -k raw"},
                              {"command": "dd if=raw of=copy status=none"}]
    posix = groups(result.log, "command")["gzip -k raw"]["layers"]["posix"]
    assert (posix["bytes_read"], posix["bytes_written"]) == (100000, os.path.getsize("raw.gz"))
    text = " ".join(execute(IOLEDGER, "report", "--by", "command", result.log).stdout.split())
    here = os.getcwd()
    assert f"Written, never read, and removed: 1 file, with 500 B. It is {here}/scratch." in text
    assert f"to another, and removed: 1 file, with 97.7 KiB. It is {here}/copy." in text
    assert "not read in this job: 2 files" in text
    assert "  gzip -k raw\n" in execute(IOLEDGER, "report", result.log).stdout
    execute(IOLEDGER, "report", "--html", "page.html", result.log)
    arrows, boxes = graph_of("page.html")
    assert {"gzip -k raw", f"{here}/raw", f"{here}/scratch"} <= set(boxes)
    assert (arrows.count(("read", "97.7 KiB")), arrows.count(("write", "500 B"))) == (3, 1)
    rows = csv.DictReader(
        execute(IOLEDGER, "report", "--csv", "--by", "command", result.log).stdout.splitlines())
    assert sum(int(row["bytes_read"]) for row in rows) == 300000


def test_a_zarr_store_and_a_folder_are_one_row_each():
    pytest.importorskip("zarr")
    result = profile(sys.executable, "-c", """
import os, zarr
group = zarr.open_group("store", "w")
for name in "ab":
    group.create_dataset(name, shape=4000, chunks=1000, dtype="u1", compressor=None)[:] = 1
os.mkdir("samples")
for number in range(20):
    open(f"samples/{number}", "w").write("x" * 10)""")
    found = groups(result.log, "directory", "--path", os.getcwd() + "/s")
    assert set(found) == {os.path.abspath("store"), os.path.abspath("samples")}
    samples = found[os.path.abspath("samples")]
    assert (samples["files"], samples["layers"]["posix"]["bytes_written"]) == (20, 200)
    assert found[os.path.abspath("store")]["layers"]["posix"]["bytes_written"] == sum(
        path.stat().st_size for path in Path("store").rglob("*") if path.is_file())


def test_a_dataset_is_added_up_over_its_files_and_a_job_is_named_by_its_script():
    Path("steps.py").write_text("""
import h5py
for step in range(3):
    with h5py.File(f"{step}.h5", "w") as file:
        dataset = file.create_dataset("t", (2000,), "f8")
        for place in range(2000):
            dataset[place] = 1.0""")
    result = profile(sys.executable, "-u", "-W", "ignore", "steps.py", "an argument")
    (dataset,) = groups(result.log, "dataset").values()
    assert (dataset["name"], dataset["files"], dataset["layers"]["hdf5"]["bytes_written"]) == (
        "/t", 3, 3 * 2000 * 8)
    (job,) = ask_json("jobs", "--finding", "small-*", result.log)["jobs"]
    assert job["program"] == "steps.py"
    assert ask_json("jobs", "--finding", "chunk-cache", result.log)["jobs"] == []


def test_a_missed_layer_is_not_shown_as_zero():
    result = profile(sys.executable, "-c", "import h5py; h5py.File('a.h5', 'w')['x'] = [1.0]",
                     options=["--disable", "posix"])
    group = groups(result.log, "directory")[os.getcwd()]
    assert (group["layers"]["posix"]["bytes_written"], group["io_seconds"]) == (None, None)
    text = execute(IOLEDGER, "report", "--by", "command", result.log).stdout
    assert "missed" in text and "not read" not in text


def test_the_graph_groups_many_commands_and_files():
    result = profile("sh", "-c", "seq 1000000 >all; split -l 100 -a 4 -d all part; rm all;"
                     "for i in $(seq 10 49); do md5sum part00$i; done >sums")
    execute(IOLEDGER, "report", "--html", "page.html", result.log)
    arrows, boxes = graph_of("page.html")
    assert len(arrows) < 10 and "md5sum part#" in boxes
    assert sorted(box.split(" and ")[1] for box in boxes if " and " in box) == [
        "39 more", "9,959 more"]


def test_a_files_users_and_each_commands_advice_across_logs():
    first = profile("dd", "if=/dev/zero", "of=a", "bs=10", "count=500", "status=none")
    second = profile("gzip", "a")
    (file,) = (each for each in ask_json("report", first.log, second.log)["files"]
               if each["path"] == os.path.abspath("a"))
    writer = "dd if=/dev/zero of=a bs=10 count=500 status=none"
    assert (file["writers"], file["readers"]) == ([{"command": writer}], [{"command": "gzip a"}])
    text = execute(IOLEDGER, "report", "--by", "command", first.log, second.log).stdout
    assert "Only passed from one command to another" in text
    assert f"  {writer}: small-requests [info" in text
    assert ask_json("advise", first.log)["advice"][0]["command"] == writer
