"""Benchmarks. Each takes its contenders in turns within one run, and prints a Markdown table."""

import argparse
import collections
import itertools
import json
import os
import re
import shlex
import statistics
import tempfile
import time
from pathlib import Path
from typing import Iterable

from bench import cost, darshan_logs, launchers, ledger, other_io, replay, search, site_costs
from bench.cost import RUN, Words, peer, settings
from bench.tables import row, table
from support.cases import CASES, Case
from support.harness import BUILD, DEBIAN, IOLEDGER, execute


def advice() -> None:
    """The gain from following each rule's advice, on the first case that has the rule."""
    def io_seconds(case: Case, *words: str) -> float:
        with tempfile.TemporaryDirectory(dir=settings.directory or log.parent) as directory:
            os.chdir(directory)
            execute(IOLEDGER, "run", "-q", "-o", log, *case.prepare(), *words, env=case.env,
                    timeout=900)
            os.chdir(log.parent)
        job = json.loads(execute(IOLEDGER, "report", "--json", log).stdout)["job"]
        return float(job["io_seconds"])
    log = Path("bench.iol").absolute()
    table("Rule", "Case", "With the fault", "Fixed", "Gain (least to most)")
    for finding in dict.fromkeys(case.finding for case in CASES.values()):
        case = next(case for case in CASES.values() if case.finding == finding)
        rounds = [(io_seconds(case), io_seconds(case, "fixed")) for _ in range(settings.rounds)]
        gains = [before / after for before, after in rounds]
        row(f"`{finding}`", case.name,
            *(f"{statistics.median(times) * 1000:.1f} ms" for times in zip(*rounds)),
            f"{statistics.median(gains):.1f} ({min(gains):.1f} to {max(gains):.1f})")


def tune() -> None:
    """`ioledger tune` against a full grid."""
    command = [*DEBIAN.mpiexec(2), DEBIAN.build("faults.c"), "poor_hints"]

    def io_seconds(hints: str) -> float:
        Path("grid.hints").write_text(hints)
        execute(*RUN, "--hints", "grid.hints", *command)
        same = json.loads(execute(IOLEDGER, "diff", "--json", "bench.iol", "bench.iol").stdout)
        return float(same["after"]["io_seconds"])

    def lines(key: str, values: Iterable[object]) -> list[str]:
        return [f"{key} {value}\n" for value in values]
    grid = ["".join(setting) for setting in itertools.product(
        lines("romio_cb_write", ["enable", "disable"]),
        lines("romio_ds_write", ["enable", "disable"]),
        lines("cb_buffer_size", [1 << 20, 4 << 20, 16 << 20, 64 << 20]),
        lines("ind_wr_buffer_size", [1 << 17, 1 << 19, 8 << 20]),
        lines("cb_config_list", ["*:1", "*:*"]))]
    best = min(grid, key=io_seconds)
    # To be tuned, the job computes nine times as long as it otherwise takes.
    pause = 9 * cost.wall_time(*command)([]) / 1000
    computing = [*command[:-2], "sh", "-c", f'sleep {pause:.2f}; exec "$@"', "sh", *command[-2:]]
    execute(*RUN, "--record", *computing)

    def tuned(*words: object) -> tuple[str, object, str]:
        start = time.perf_counter()
        said = execute(IOLEDGER, "tune", "--runs", len(grid) // 4, *words, timeout=900).stderr
        return (Path("ioledger.hints").read_text(), said.count(": run "),
                f"{time.perf_counter() - start:.1f} s")
    choices = {"the program's own hints": ("", "", ""), "the grid's best": (best, len(grid), ""),
               "`ioledger tune`": tuned(*computing),
               "`ioledger tune --replay`": tuned("--replay", "bench.iol")}
    rounds = [[io_seconds(hints) for hints, *_ in choices.values()]
              for _ in range(3 * settings.rounds)]
    table("Hints", "Runs to find them", "Time to find them", "Slowest rank's I/O, median")
    for (name, (_, *effort)), times in zip(choices.items(), zip(*rounds)):
        row(name, *effort, f"{statistics.median(times) * 1000:.1f} ms")
    for name, (hints, *_) in choices.items():
        print(name + ":", *[line for line in hints.splitlines() if line[0] != "#"], sep="\n  ")


def verdicts() -> None:
    """What `check` says of other people's programs: as they are, and with a layer out of reach."""
    if not settings.examples:
        raise SystemExit("verdicts needs --examples")

    def judge(program: object, *options: str) -> tuple[dict[str, str], bool, object]:
        execute(*RUN, *options, program, status=None)
        report = json.loads(execute(IOLEDGER, "report", "--json", "bench.iol").stdout)
        is_unexplained = any("unexplained" in step["lines"] for file in report["files"]
                             for step in file["ledger"])
        moved = {(file["path"], each.get("name", "")): [
            each[key] for key in ("reads", "writes", "bytes_read", "bytes_written")]
            for file in report["files"] if "hdf5" in file["layers"]
            for each in (file["layers"]["hdf5"], *file["datasets"])}
        return report["job"]["layers"], is_unexplained or not report["job"]["complete"], moved

    alarms, searched, stripped, disabled = [], [], [], []
    for program in sorted(settings.examples.iterdir()):
        states, is_faulted, _ = whole = judge(program)
        alarms.append(is_faulted or not set(states.values()) <= {"captured", "unused"})
        execute("strip", "-o", "stripped", program)
        searched.append(judge("./stripped") == whole)
        stripped.append(judge("./stripped", "--no-search")[0]["hdf5"] == "missed")
        disabled.append(judge(program, "--disable", "posix")[0]["posix"] == "missed")
    table("", "Programs", "Of them")
    for name, outcomes in [("Healthy, and given a false alarm", alarms),
                           ("Stripped, with the same calls and bytes for each dataset", searched),
                           ("Stripped and not searched, and HDF5 named as missed", stripped),
                           ("With POSIX turned off, and that named as missed", disabled)]:
        row(name, len(outcomes), sum(outcomes))


def parsed(log: str) -> dict[tuple[str, ...], int]:
    """A Darshan log's counters of files here, by rank, file and name, without times and ids."""
    counters: dict[tuple[str, ...], int] = collections.Counter()
    for line in execute(settings.darshan_parser, "--show-incomplete", log).stdout.splitlines():
        cells = line.split("\t")
        if (len(cells) > 5 and cells[5].startswith(os.getcwd())
                and not re.search("_F_|_FASTEST_|_SLOWEST_|_REC_ID", cells[3])):
            counters[cells[1], cells[5], cells[3]] += int(cells[4])
    return counters


def export() -> None:
    """The Darshan export against Darshan's own log of the same run, counter by counter."""
    if not settings.darshan or not settings.darshan_parser:
        print("\nSKIPPED: the comparison needs --darshan and --darshan-parser")
        return
    jobs: list[Words] = [[*DEBIAN.mpiexec(2), DEBIAN.build("parallel.c")]]
    jobs += [[*DEBIAN.mpiexec(2), DEBIAN.build("mpiio.c"), name]
             for name in ("every_call", "uneven", "past_the_end")]
    jobs += [["env", "DARSHAN_ENABLE_NONMPI=1", DEBIAN.build(source), name] for source, name in [
        ("serial.c", "converted"), ("serial.c", "compressed"), ("serial.c", "selections"),
        ("posix.c", "every_call"), ("posix.c", "descriptors")]]
    if settings.job:
        jobs = [[*shlex.split(settings.job)]]
    table("Program", "`check`", "Counters compared", "That differ: ours, Darshan's")
    for job in jobs:
        Path("bench.darshan").unlink(missing_ok=True)
        execute(*peer(), *RUN, *job)
        execute(IOLEDGER, "export", "--darshan", "ours.darshan", "bench.iol")
        ours, theirs = parsed("ours.darshan"), parsed("bench.darshan")
        shared = [key for key in ours if key in theirs and ours[key] >= 0]
        row(" ".join(Path(str(word)).name for word in job[-2:]),
            execute(IOLEDGER, "check", "bench.iol", status=None).returncode, len(shared),
            "; ".join(f"{key[2]} {ours[key]}, {theirs[key]}"
                      for key in shared if ours[key] != theirs[key]))


def absolute(path: str) -> Path:
    return Path(path).absolute()


def main() -> None:
    benchmarks = {each.__name__: each for each in (
        cost.calls, cost.sites, cost.time_ledger, cost.processes, launchers.launchers, cost.files,
        cost.memory, cost.programs, cost.scale, cost.large_logs, advice, tune, verdicts,
        ledger.faults, export, launchers.naming,
        site_costs.steps, site_costs.publishing, site_costs.listing, search.witnesses,
        search.searching, replay.recording, replay.fidelity, replay.forecasts,
        other_io.other_io, darshan_logs.darshan_logs)}
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK",
                        help=f"any of {', '.join(benchmarks)}; by default calls, processes")
    parser.add_argument("--darshan", type=absolute, metavar="LIBRARY",
                        help="the peer: libdarshan.so, built with its HDF5 module")
    parser.add_argument("--darshan-pnetcdf", type=absolute, metavar="LIBRARY",
                        help="the same, built for Open MPI with its PnetCDF module")
    parser.add_argument("--darshan-parser", type=absolute, metavar="PROGRAM",
                        help="the peer's darshan-parser")
    parser.add_argument("--logs", type=absolute, metavar="DIRECTORY",
                        help="a tree of Darshan's logs, for `darshan_logs`")
    parser.add_argument("--job", metavar="COMMAND",
                        help="what `export` and `naming` run; one more job for `fidelity`")
    parser.add_argument("--cases", metavar="NAMES",
                        help="the jobs of `fidelity` and `forecasts`, with commas; by default all")
    parser.add_argument("--ior", type=absolute, metavar="DIRECTORY",
                        help="where ior and mdtest are")
    parser.add_argument("--e3sm", type=absolute, metavar="DIRECTORY",
                        help="E3SM-IO's tree, built for Open MPI with PnetCDF")
    parser.add_argument("--examples", type=absolute, metavar="DIRECTORY",
                        help="serial programs with static HDF5, which need no arguments")
    parser.add_argument("--python", metavar="PROGRAM", help="a Python that has h5py and xarray")
    parser.add_argument("--directory", type=absolute, metavar="DIRECTORY",
                        help="where `advice` and the replays do their I/O, if not beside the build")
    parser.add_argument("--rounds", type=int, default=5)
    parser.parse_args(namespace=settings)
    for name in settings.names or ["calls", "processes"]:
        if name not in benchmarks:
            parser.error(f"there is no benchmark {name}")
        # Darshan ignores /dev/shm and others, so the files go beside the build.
        with tempfile.TemporaryDirectory(dir=BUILD) as directory:
            os.chdir(directory)
            benchmarks[name]()
            os.chdir(BUILD)


if __name__ == "__main__":
    main()
