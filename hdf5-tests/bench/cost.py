"""The benchmarks of docs/performance.md: what profiling costs, beside what the peer does."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from bench import job_floor
from bench.tables import row, table
from support.harness import (BUILD, DEBIAN, DEBIAN_OPEN_MPI, IOLEDGER, ROOT, WORKLOADS, build,
                             execute, linkage)
from support.instructions import instructions

Words = list[object]
Measure = Callable[[Words], float]
RUN: Words = [IOLEDGER, "run", "-q", "-o", "bench.iol"]
EVERYDAY = WORKLOADS / "everyday.py"
CALLS = 10_000  # in one round of a loop
ALONE = "DARSHAN_ENABLE_NONMPI=1"
KEEP_ALL = "DARSHAN_CONFIG_PATH=peer.conf"
OPEN_MPI: Words = ["env", *(f"{name}={value}" for name, value in DEBIAN_OPEN_MPI.env.items())]
settings = argparse.Namespace()


def peer(*more: str, build: str = "darshan") -> Words:
    """What runs a command under the Darshan that the option `build` names. Nothing without one."""
    library = getattr(settings, build)
    Path("peer.conf").write_text("MAX_RECORDS 200000 POSIX,MPI-IO\nMODMEM 1024\nNAMEMEM 64\n")
    return ["env", f"LD_PRELOAD={library}", "DARSHAN_LOGFILE=bench.darshan", *more] * bool(library)


def take_turns(rounds: int, bare: Callable[[], float], ours: Callable[[], float],
               theirs: Callable[[], float] | None,
               floor: Callable[[], float] | None = None) -> list[tuple[float, ...]]:
    """Each contender's figures. Each goes first as often as the others, and finds no old log."""
    contenders = [bare, ours, *filter(None, [theirs, floor])]
    figures: dict[object, list[float]] = {each: [] for each in contenders}
    for turn in range(rounds):
        first = turn % len(contenders)
        for each in contenders[first:] + contenders[:first]:
            for log in "bench.iol", "bench.darshan":
                Path(log).unlink(missing_ok=True)
            figures[each].append(each())
            if each is theirs and not Path("bench.darshan").exists():
                raise SystemExit("the peer wrote no log")
    return [tuple(each) for each in figures.values()]


def compare(name: str, measure: Measure, unit: str, ours: Words = RUN, target: str = "",
            theirs: Words | None = None, ours_only: Measure | None = None,
            floor: Words | None = None) -> None:
    """One row: what each adds to the bare run of the same round, by the median of short rounds.

    A shared machine's speed drifts within seconds, so only neighbouring runs can be compared.
    """
    front = peer() if theirs is None else theirs
    bare, *others = take_turns(
        6 * settings.rounds, lambda: measure([]), lambda: (ours_only or measure)(ours),
        (lambda: measure(front)) if front else None,
        (lambda: measure(floor or [])) if front and floor else None)
    added = [statistics.median(each - base for each, base in zip(values, bare))
             for values in others]
    cells = [f"{value:,.{2 if unit in ('ms', 'MB') else 0}f} {unit}"
             for value in [statistics.median(bare), *added[:2]]]
    row(name, *cells, *([f"{added[0] / added[1]:.2f}"] if front else ["-", "-"]), target,
        *(f"{least / added[1]:.2f}" for least in added[2:]))


def printed(*command: object, scale: float = 1) -> Measure:
    return lambda front: float(execute(*front, *command, timeout=900).stdout) * scale


def wall_time(*command: object) -> Measure:
    def measure(front: Words) -> float:
        start = time.perf_counter()
        execute(*front, *command, timeout=900)
        return (time.perf_counter() - start) * 1000
    return measure


def comparison_table(*more: str) -> None:
    table("", "Bare", "ioledger adds", "Darshan adds", "Share", "Target", *more)


def calls() -> None:
    """The cost of each call."""
    program = build("loops.c", "-pthread", *linkage(False, False))
    floor: Words = ["env", "LD_PRELOAD={}".format(
        build("floor.c", "-O2", "-shared", "-fPIC", *linkage(False, False)))]
    comparison_table("Floor")
    for verb in ("read", "write"):
        for name, loop, target in [
                (f"`p{verb}`", "posix", "1/8"), (f"`p{verb}`, two threads", "threads", "1/8"),
                (f"`MPI_File_{verb}_at`", "mpiio", "1/5"), (f"`H5D{verb}`", "hdf5", "1/3")]:
            compare(name, printed(program, loop, verb, CALLS), "ns",
                    target=target * (verb == "read"), floor=floor * (verb == "read"))
    compare("`open` and `close`", printed(program, "open_close", "read", CALLS), "ns", target="1/2",
            floor=floor)
    put = build("loop_pnetcdf.c", "-lpnetcdf", compiler=[DEBIAN_OPEN_MPI.tool("mpicc")])
    compare("`ncmpi_put_vara_text`", printed(*OPEN_MPI, put), "ns", target="1/2",
            theirs=peer(build="darshan_pnetcdf"))
    relinked = build("loops.c", "-pthread", *linkage(False, False),
                     compiler=[IOLEDGER, "cc", "gcc"])
    for name, loop in [("`pread`", "posix"), ("`H5Dread`", "hdf5")]:
        measure = printed(program, loop, "read", CALLS)
        compare(f"{name}, import route", measure, "ns", [*RUN, "--attach=imports"])
        compare(f"{name}, link-time route", measure, "ns", ["env"],
                ours_only=printed(relinked, loop, "read", CALLS))
    for name, loop in [("`pread`", "posix"), ("`MPI_File_read_at`", "mpiio")]:
        compare(f"{name}, traced (Darshan: DXT)", printed(program, loop, "read", CALLS), "ns",
                [*RUN, "--trace"], theirs=peer("DXT_ENABLE_IO_TRACE=1"))


def sites() -> None:
    """What call sites cost, against a build without them."""
    execute("cmake", "-S", ROOT, "-B", "without", "-DCMAKE_C_FLAGS=-DIOLEDGER_SITES=0")
    execute("cmake", "--build", "without", "--parallel", os.cpu_count(), timeout=900)
    fronts: list[Words] = [[os.path.abspath("without/bin/ioledger"), *RUN[1:]], RUN]
    program = build("loops.c", "-pthread", *linkage(False, False))
    loops: dict[str, Words] = {
        "C, from one line": [program, "posix", "read"],
        "C, from two lines in turn": [program, "two_lines", "read"],
        "Python, three frames deep": [settings.python or sys.executable, WORKLOADS / "loop.py"]}
    table("`pread`", "Without sites", "They add", "In instructions")
    for name, command in loops.items():
        rounds = [[printed(*command)(front) for front in fronts]
                  for _ in range(4 * settings.rounds)]
        without, with_sites = (min(times[i] for times in rounds) for i in (0, 1))
        counts = [instructions(front, *command) for front in fronts]
        row(name, f"{without:,.0f} ns", f"{with_sites - without:.0f} ns",
            f"{counts[1] - counts[0]:.0f}")


def time_ledger() -> None:
    """What the ledger of time and the samples cost, against a runtime without them."""
    execute("cmake", "-S", ROOT, "-B", "without", "-DCMAKE_C_FLAGS=-DIOLEDGER_WAITS=0")
    execute("cmake", "--build", "without", "--target", "preload", "--parallel", os.cpu_count(),
            timeout=900)
    Path("without/bin").mkdir(exist_ok=True)
    shutil.copy(IOLEDGER, "without/bin")
    without: Words = ["env", "IOLEDGER_SAMPLE=0", "without/bin/ioledger", *RUN[1:]]
    program = build("loops.c", "-pthread", *linkage(False, False))
    table("", "Without", "It adds", "95% interval of that")

    def both(measure: Measure) -> list[tuple[float, ...]]:
        return take_turns(settings.rounds, lambda: measure(without),
                          lambda: measure(["env", *RUN]), None)

    def show(name: str, base: str, added: list[float], form: str) -> None:
        added.sort()
        margin = max(int(len(added) / 2 - len(added) ** 0.5), 0)  # by the sign test
        row(name, base, form.format(statistics.median(added)),
            f"{form.format(added[margin])} to {form.format(added[-1 - margin])}")

    base, ours = both(printed(program, "beyond_kernel", "read"))
    show("`pread`, beyond the system call", f"{statistics.median(base):.0f} ns",
         [each - other for each, other in zip(ours, base)], "{:.0f} ns")
    runs = {}
    if settings.ior:
        runs["IOR, HDF5, 1 MiB transfers, 2 GiB"] = wall_time(
            *DEBIAN.mpiexec(2), settings.ior / "ior", *"-a HDF5 -t 1m -b 256m -i 4".split())
    if settings.python:
        runs["xarray"] = wall_time(settings.python, EVERYDAY, "yearly_means")
    for name, measure in runs.items():
        base, ours = both(measure)
        show(name, f"{statistics.median(base):,.0f} ms",
             [each / other - 1 for each, other in zip(ours, base)], "{:.1%}")


def processes() -> None:
    """The cost of starting and ending."""
    uses = "-Wl,-u,H5Dwrite,-u,H5Fopen,-u,MPI_File_open,-u,MPI_Init"
    idle = build("lifetime.c")
    static = build("lifetime.c", uses, *linkage(True, True))
    shared = build("lifetime.c", "-Wl,--no-as-needed", *linkage(False, False))
    alone = peer(ALONE)

    def show(name: str, target: str, *command: object, as_job: bool = False) -> None:
        floor = (job_floor.of_a_job(command[0]) if as_job
                 else job_floor.of_a_process(command[0], spools))

        # The timing loop stays outside the peer and the floor, whose variables go to its children.
        def measure(front: Words) -> float:
            outside: Words = []
            if front is alone:
                front = front[1:]
            elif front is RUN and not as_job:
                outside, front = RUN, []
            return printed(idle, "time", 5, *front, *command, scale=1e-6)(outside)
        compare(name, measure, "ms", target=target, theirs=alone, floor=floor)
    comparison_table("Floor")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as spools:
        show("an idle process, inside a job", "", idle)
        show("the same, with static HDF5 and MPICH", "1", static)
    show("an idle process, as a whole job", "1", idle, as_job=True)
    show("the same, with shared HDF5 and MPICH", "2", shared, as_job=True)
    if settings.python:
        show("Python importing h5py, as a whole job", "1", settings.python, "-c", "import h5py",
             as_job=True)
    compare("an idle process's memory", printed(idle, "memory", scale=1e-3), "MB", theirs=alone)


def files() -> None:
    """The cost of many files: in each call."""
    program = build("loops.c", "-pthread", *linkage(False, False))
    os.mkdir("many")
    table("Files", "`pread`: bare", "added", "`open` and `close`: bare", "added")
    made = 0
    fronts: list[Words] = [[], RUN]
    for count in (10, 10_000, 1_000_000):
        for number in range(made, count):
            os.mknod(f"many/{number}")
        made = count
        rounds = [[[float(word) for word in execute(
            *front, program, "among_many", "read", count, timeout=900).stdout.split()]
            for front in fronts] for _ in range(1 if count > 10_000 else settings.rounds)]
        bare, ours = ([min(each[side][i] for each in rounds) for i in (0, 1)] for side in (0, 1))
        row(f"{count:,}", *(f"{value:,.0f} ns" for i in (0, 1)
                            for value in (bare[i], ours[i] - bare[i])))
    lines = execute(IOLEDGER, "report", "--csv", "--path=/many/", "bench.iol", timeout=900).stdout
    print(f"\nThe last log names {lines.count(chr(10)) - 1:,} files.")
    shutil.rmtree("many")


def peak_megabytes(front: Words, *command: object) -> float:
    """The peak memory of a command, without that of what is in front of it."""
    words = map(str, [*front, "/usr/bin/time", "-f", "%M", "-o", "peak", *command])
    subprocess.run(list(words), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return int(Path("peak").read_text()) * 1024 / 1e6


def program_with_sites(count: int) -> Path:
    """Writes to one file from as many lines as its argument says, up to `count`."""
    Path("sites.c").write_text(
        "#include <fcntl.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        "int main(int count, char **words) {\n"
        '    int left = atoi(words[1]), fd = creat("sites.dat", 0644);\n'
        + '    if (left-- > 0) write(fd, "", 1);\n' * count + "}\n")
    execute("gcc", "-g", "-o", "sites", "sites.c")
    return Path("sites").absolute()


def memory() -> None:
    """What one more file, dataset or call site takes, in a process and in the log."""
    kinds: list[tuple[str, int, Words]] = [
        ("file", 100_000, [build("posix.c"), "many_files"]),
        ("call site", 4_000, [program_with_sites(4_000)])]
    if settings.python:
        kinds.append(("dataset", 50_000, [settings.python, EVERYDAY, "many_datasets"]))
    table("For each", "Of", "Memory", "Log", "Darshan's log")
    for name, count, command in kinds:
        few, many = (statistics.median(
            -peak_megabytes([], *command, number) + peak_megabytes(RUN, *command, number)
            for _ in range(settings.rounds)) for number in (1, count))
        sizes = [f"{os.path.getsize('bench.iol') / count:.0f} B", "-"]
        if settings.darshan and name == "file":
            execute(*peer(ALONE, KEEP_ALL), *command, count)
            sizes[1] = f"{os.path.getsize('bench.darshan') / count:.0f} B"
        row(name, f"{count:,}", f"{(many - few) * 1e6 / count:,.0f} B", *sizes)


def whole_runs(name: str, launcher: Words, theirs: Words, *command: object,
               has_floor: bool = False) -> None:
    """One row: what each adds to the bare run of the same round, by its median and quartiles."""
    measure = wall_time(*command)
    floor: Words = ["env", *job_floor.of_a_job(command[0])] if has_floor and theirs else []
    bare, *others = take_turns(
        3 * settings.rounds, lambda: measure(launcher), lambda: measure(RUN + launcher),
        (lambda: measure(launcher + theirs)) if theirs else None,
        (lambda: measure(floor + launcher)) if floor else None)
    row(name, f"{statistics.median(bare):,.0f} ms", *(
        "{1:+.1%} ({0:+.1%} to {2:+.1%})".format(*statistics.quantiles(
            time / base - 1 for time, base in zip(times, bare))) for times in others),
        *["-"] * (3 - len(others)))


def programs() -> None:
    """Whole runs of other people's programs and libraries."""
    table("", "Bare", "ioledger adds", "Darshan adds", "Floor")
    if settings.ior:
        whole_runs("IOR, HDF5, 1 MiB transfers, 512 MiB", DEBIAN.mpiexec(2), peer(),
                   settings.ior / "ior", *"-a HDF5 -t 1m -b 256m -o ior.h5".split(), has_floor=True)
        whole_runs("mdtest, 10,000 files", DEBIAN.mpiexec(2), peer(KEEP_ALL),
                   settings.ior / "mdtest", *"-F -n 5000 -d md".split(), has_floor=True)
    for number in range(20_000):
        os.makedirs(f"tree/{number // 1000}", exist_ok=True)
        os.mknod(f"tree/{number // 1000}/{number}")
    whole_runs("`du`, 20,000 files", [], peer(ALONE, KEEP_ALL), "du", "-s", "tree")
    whole_runs("`dd`, 32,000 direct writes of 4 KiB", [], peer(ALONE), "dd", "if=/dev/zero",
               "of=direct", *"bs=4k count=32000 oflag=direct conv=notrunc status=none".split())
    if settings.e3sm:
        whole_runs("E3SM-IO, F case, PnetCDF, 100 records", OPEN_MPI + DEBIAN_OPEN_MPI.mpiexec(2),
                   peer(build="darshan_pnetcdf"), settings.e3sm / "src/e3sm_io",
                   *"-a pnetcdf -x canonical -r 100 -o f.nc".split(),
                   settings.e3sm / "datasets/map_f_case_16p.nc")
    if settings.python:
        for name, script in [("h5py, 300,000 reads of 64 bytes", "small_reads"),
                             ("xarray, five compressed years and their means", "yearly_means")]:
            # The peer's HDF5 module does not find an HDF5 that Python loads.
            whole_runs(name, [], [], settings.python, EVERYDAY, script)
    for option in "ior", "e3sm", "python":
        if not getattr(settings, option):
            print(f"\nSKIPPED: the rows that need --{option}")


def scale() -> None:
    """Merging and reporting a generated job."""
    table("Ranks, hosts", "`merge`", "its memory", "`report`", "log")
    for ranks in (10_000, 100_000):
        execute(BUILD / "tests/make_parts", ranks, ranks // 100)
        merge: Words = [IOLEDGER, "merge", "-o", "job.iol", *Path().glob("part-*.iol")]
        times = [min(wall_time(*command)([]) for _ in range(3)) / 1000
                 for command in (merge, [IOLEDGER, "report", "job.iol"])]
        row(f"{ranks:,}, {ranks // 100:,}", f"{times[0]:.2f} s",
            f"{peak_megabytes([], *merge):.0f} MB", f"{times[1]:.2f} s",
            f"{os.path.getsize('job.iol') / 1e6:.1f} MB")


def large_logs() -> None:
    """Jobs of very many files or datasets: `run`'s peak memory, and reporting on them."""
    def time_and_peak(*command: object) -> tuple[float, float]:
        start = time.perf_counter()
        peak = peak_megabytes([], *command)
        return time.perf_counter() - start, peak

    def cost_of(*command: object, rounds: int = 1) -> list[str]:
        seconds, peak = map(statistics.median,
                            zip(*(time_and_peak(*command) for _ in range(rounds))))
        return [f"{seconds:.1f} s", f"{peak:,.0f} MB"]

    program = build("posix.c")
    table("", "Time", "Peak memory", "Target")
    execute(*RUN, program, "many_files", 500_000, "remove", timeout=900)
    for options, target in [("", "1 s, 150 MB"), ("--html a.html", "4 s"), ("--json", "4 s")]:
        row(f"500,000 files: `{f'report {options}'.strip()}`",
            *cost_of(IOLEDGER, "report", *options.split(), "bench.iol", rounds=settings.rounds),
            target)
    jobs: list[tuple[str, Words, str]] = [
        ("A checkpoint, rewritten and renamed 200,000 times", [program, "rewritten", 200_000],
         "50 MB")]
    if settings.python:
        jobs.append(("200,000 datasets", [settings.python, EVERYDAY, "many_datasets", 200_000],
                     "200 MB more"))
    for name, command, target in jobs:
        row(f"{name}: bare", *cost_of(*command), "")
        row("The same under `run`", *cost_of(*RUN, *command), target)
    if settings.python:
        row("`report` on those datasets", *cost_of(IOLEDGER, "report", "bench.iol"), "")
