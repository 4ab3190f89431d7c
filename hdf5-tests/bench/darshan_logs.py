"""Every total of some Darshan logs, as ioledger reads them, against Darshan's own parsers."""

import collections
import json
import math
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.cost import settings
from bench.tables import row, table
from support.harness import IOLEDGER, execute

Key = tuple[str, str, str]  # a file, a layer and a counter
Totals = dict[Key, float]

LAYERS = {"POSIX": "posix", "STDIO": "posix", "MPI-IO": "mpiio", "H5F": "hdf5", "H5D": "hdf5",
          "PNETCDF_FILE": "pnetcdf", "PNETCDF_VAR": "pnetcdf"}
# A pattern for Darshan's counters, and the counter of ioledger's that they add up to.
COUNTERS = [
    (r"(?!PNETCDF_FILE).*_BYTES_(READ|WRITTEN)", r"bytes_\1"),
    (r"(?:POSIX|H5D|.*_(?:INDEP|COLL|SPLIT|NB))_(READS|WRITES)", r"\1"),
    (r"STDIO_(READS|WRITES)", r"stdio_\1"),
    (r"(?:POSIX|STDIO|H5F|MPIIO_\w+|PNETCDF_FILE)_(?:OPENS|CREATES)", "opens"),
    (r"POSIX_(?:DUPS|FILENOS)|STDIO_FDOPENS", "-opens"),
    (r"POSIX_FD?SYNCS|MPIIO_SYNCS|H5[FD]_FLUSHES|PNETCDF_FILE_SYNCS", "syncs"),
    (r"(?:POSIX|MPIIO)_(SEEKS|STATS|VIEWS)", r"\1"),
    (r"POSIX_SEQ_(\w+)", r"sequential_\1"), (r"POSIX_CONSEC_(\w+)", r"consecutive_\1"),
    (r".*_SIZE_(READ|WRITE)_(?:AGG_)?(\w+)", r"\1_size_\2"),
    (r".*_F_(?:READ|WRITE|META|WAIT)_TIME", "seconds"),
    (r"(?!PNETCDF).*_F_(READ|WRITE)_TIME", r"\1_seconds")]


def parsed(log: Path) -> Iterator[list[str]]:
    output = execute(settings.darshan_parser, "--show-incomplete", log).stdout
    return (line.split("\t") for line in output.splitlines() if not line.startswith("#"))


def their_totals(log: Path) -> Totals:
    totals: Totals = collections.defaultdict(float)
    for module, _, _, counter, value, name, *_ in (each for each in parsed(log) if len(each) > 5):
        if module == "HEATMAP" and (match := re.match(r"HEATMAP_(READ|WRITE)_BIN", counter)):
            layer = {"POSIX": "posix", "STDIO": "posix", "MPIIO": "mpiio"}.get(name[8:], "")
            totals["(timeline)", layer, match[1].lower()] += float(value)
        if module == "LUSTRE" and counter.endswith("1_STRIPE_COUNT"):
            totals[name, "", "stripes"] = float(value)
        if module not in LAYERS or float(value) < 0:
            continue
        path = name.partition(":")[0] if module in ("H5D", "PNETCDF_VAR") else name
        for pattern, ours in COUNTERS:
            if match := re.fullmatch(pattern, counter):
                key = match.expand(ours).lower()
                totals[path, LAYERS[module], key.lstrip("-")] += (
                    -float(value) if key[0] == "-" else float(value))
    tracer = settings.darshan_parser.with_name("darshan-dxt-parser")
    for line in execute(tracer, "--show-incomplete", log, timeout=600).stdout.splitlines():
        if line.startswith(" X_"):
            module, _, _, _, _, length = line.split()[:6]
            totals["(trace)", module[2:].lower(), "bytes"] += float(length)
    return {key: value for key, value in totals.items() if key[1] or key[2] == "stripes"}


def our_totals(log: Path, report: Any) -> Totals:
    totals: Totals = collections.defaultdict(float)
    for file in report["files"]:
        if file["striping"]:
            totals[file["path"], "", "stripes"] = file["stripe_ranges"][0]["count"]
        for layer, figures in file["layers"].items():
            streams = {f"stdio_{key}": figures.get("stdio", {}).get(key, 0)
                       for key in ("reads", "writes")}
            times = [figures[f"{kind}_seconds"] for kind in ("read", "write", "meta")]
            whole = {"seconds": None if None in times else sum(times)}
            for key, value in {**figures, **streams, **whole}.items():
                totals[file["path"], layer, key] = value
    for layer, bins in report["timeline"]["layers"].items():
        totals["(timeline)", layer, "read"] = sum(bins["bytes_read"])
        totals["(timeline)", layer, "write"] = sum(bins["bytes_written"])
    if not execute(IOLEDGER, "export", "--trace", "trace.json", log, status=None).returncode:
        for event in json.loads(Path("trace.json").read_text())["traceEvents"]:
            if event["ph"] == "X":
                totals["(trace)", event["cat"], "bytes"] += event["args"]["bytes"]
    return totals


def darshan_logs() -> None:
    if not settings.logs or not settings.darshan_parser:
        print("\nSKIPPED: the comparison needs --logs and --darshan-parser")
        return
    logs = sorted(settings.logs.rglob("*.darshan"))
    outcomes: dict[str, int] = collections.Counter()
    seconds = [0.0, 0.0]
    for log in logs:
        outputs = []
        for side, words in enumerate([[IOLEDGER, "report", "--json"],
                                      [settings.darshan_parser, "--show-incomplete"]]):
            start = time.perf_counter()
            outputs.append(execute(*words, log).stdout)
            seconds[side] += time.perf_counter() - start
        ours = our_totals(log, json.loads(outputs[0]))
        for key, value in their_totals(log).items():
            if key in ours and ours[key] is None:
                outcome = "unknown"
            elif math.isclose(ours[key], value, rel_tol=0,
                              abs_tol=1e-3 if key[2].endswith("seconds") else 0):
                outcome = "equal"
            else:
                outcome = "different"
                print(f"{log.name}: {key} is {ours[key]}, and for Darshan {value}")
            outcomes[outcome] += 1
    table("Logs", "Totals equal", "Different", "Unknown here", "Time, over darshan-parser's")
    row(len(logs), *(f"{outcomes[each]:,}" for each in ("equal", "different", "unknown")),
        f"{seconds[0] / seconds[1]:.2f}")
