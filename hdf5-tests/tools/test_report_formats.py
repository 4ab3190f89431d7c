"""A report as text, CSV, counters and JSON."""

import csv
import io
import os
import re
from pathlib import Path

import pytest

from support.harness import IOLEDGER, ROOT, SERIAL_HDF5, build, execute
from support.parallel_workload import profile_parallel
from support.profiles import ask_json, profile
from support.samples import FIRST_SAMPLE

NASTY = "=cmd|'a\"b<img src=x onerror=alert(1)>,\n\x1b[31m\udcff"


def nasty():
    return profile(build("serial.c", *SERIAL_HDF5), "plain", NASTY, NASTY, options=["--trace"])


def test_the_forms_of_a_report_agree():
    result = profile_parallel()
    path = os.path.abspath("out.h5")
    text = execute(IOLEDGER, "report", result.log).stdout
    assert re.search(r"HDF5 +MPI-IO +POSIX\n +written +2.00 MiB +2.00 MiB +2.00 MiB", text)
    # Timing decides which sites the short report shows, so look at them all.
    whole = execute(IOLEDGER, "report", "--all", "--path", path, result.log).stdout
    assert "H5Dcreate2 on /field" in whole
    # A path is never broken, so that it can be copied.
    assert [line for line in (text + whole).splitlines()
            if len(line) > 80 and not re.match(r"( +in: +)?/", line)] == []
    assert result.report["files"][0]["path"] == path
    table = execute(IOLEDGER, "report", "--csv", result.log).stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert all(None not in row and None not in row.values() for row in rows)
    counters = execute(IOLEDGER, "report", "--counters", result.log).stdout.splitlines()
    for layer, figures in result.file("out.h5")["layers"].items():
        (row,) = [row for row in rows if (row["path"], row["layer"]) == (path, layer)]
        assert float(row["write_seconds"]) == figures["write_seconds"]
        assert f"{layer}\tbytes_written\t{figures['bytes_written']}\tall\t{path}" in counters


def test_a_missed_layer_is_never_zero():
    log = profile_parallel("--disable=mpiio", expects_unexplained=True).log
    assert re.search(r"written +2.00 MiB +missed +2.00", execute(IOLEDGER, "report", log).stdout)
    rows = csv.DictReader(io.StringIO(execute(IOLEDGER, "report", "--csv", log).stdout))
    assert {(row["state"], row["bytes_written"]) for row in rows if row["layer"] == "mpiio"} == {
        ("missed", "")}
    (dataset,) = ask_json("report", log)["files"][0]["datasets"]
    assert dataset["mpiio_bytes_written"] is None


def test_the_pandas_example():
    pytest.importorskip("pandas")
    example = (ROOT / "docs/outputs.md").read_text().split("```python\n")[1].split("```")[0]
    Path("report.json").write_text(execute(IOLEDGER, "report", "--json", FIRST_SAMPLE).stdout)
    assert "2097152" in execute("/usr/bin/python3", "-c", example).stdout


def test_names_stay_text_in_every_output():
    result = nasty()
    shown = NASTY.replace("\udcff", "\\xff")
    assert result.dataset(shown, f"/{shown}")["bytes_written"] == 8 << 15
    execute(IOLEDGER, "export", "--trace", "../trace.json", result.log)
    outputs = [execute(IOLEDGER, *words, result.log).stdout for words in (
        ["report"], ["report", "--csv"], ["report", "--counters"], ["report", "--json"],
        ["report", "--html", "/dev/stdout"], ["advise"], ["check"], ["diff", result.log],
        ["diff", "--html", "/dev/stdout", result.log])]
    for output in [*outputs, result.result.stderr, Path("../trace.json").read_text()]:
        assert "\x1b" not in output and "\udcff" not in output
    assert all(cell[:1] != "=" for row in csv.reader(io.StringIO(outputs[1])) for cell in row)
    assert all(line.count("\t") in (4, 5) for line in outputs[2].splitlines())
    assert "<img" not in outputs[4] + outputs[-1]


def test_the_page_and_the_text_agree_that_an_own_time_is_unknown():
    log = profile(build("serial.c", *SERIAL_HDF5), "plain", options=["--disable=posix"]).log
    assert re.search(r"this layer alone +unknown", execute(IOLEDGER, "report", log).stdout)
    page = execute(IOLEDGER, "report", "--html", "/dev/stdout", log).stdout
    assert re.search(r"<span>HDF5's own code</span>.*<span>unknown</span>",
                     page.split("By layer")[1])


def test_the_json_of_thousands_of_files_has_each_once_and_in_order():
    result = profile(build("posix.c"), "many_files", 3000)
    files = [file for file in result.report["files"] if "/file-" in file["path"]]
    rows = execute(IOLEDGER, "report", "--csv", "--path=/file-", result.log).stdout.splitlines()
    assert [file["path"] for file in files] == [row["path"] for row in csv.DictReader(rows)]
    assert len(files) == 3000
    for file in files:
        assert [site["bytes_written"] for site in file["sites"] if site["writes"]] == [10]
