"""What a small MPI job pays once, under each launcher and on a host that has no plans yet."""

import shlex
import tempfile

from bench import job_floor
from bench.cost import (OPEN_MPI, RUN, Measure, Words, compare, comparison_table, peer, settings,
                        wall_time)
from support.harness import DEBIAN, DEBIAN_OPEN_MPI


def on_a_new_host(measure: Measure) -> Measure:
    """Plans are kept among the spools, so a new directory for those has none."""
    def measure_once(front: Words) -> float:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as spools:
            return measure(["env", f"IOLEDGER_SPOOL_DIR={spools}", *front])
    return measure_once


def launchers() -> None:
    """Jobs of two ranks that do next to no I/O."""
    comparison_table("Floor")
    mpich = DEBIAN.mpiexec(2)
    jobs: dict[str, Words] = {"MPICH": [DEBIAN.build("mpiio.c"), "every_call"]}
    if settings.ior:
        jobs["MPICH, IOR through HDF5, 8 MiB"] = [
            settings.ior / "ior", *"-a HDF5 -t 1m -b 4m -o ior.h5".split()]
    else:
        print("SKIPPED: the row that needs --ior")
    for name, command in jobs.items():
        job = wall_time(*command)
        compare(name, lambda front: job(front or mpich), "ms", RUN + mpich,
                theirs=mpich + peer() if peer() else [],
                floor=["env", *job_floor.of_a_job(command[0]), *mpich])
        compare("the same, as a host's first job", on_a_new_host(wall_time(*mpich, *command)), "ms",
                theirs=[])
    job = wall_time(*DEBIAN_OPEN_MPI.mpiexec(2), DEBIAN_OPEN_MPI.build("mpiio.c"), "every_call")
    compare("Open MPI", lambda front: job(OPEN_MPI + front), "ms", theirs=[])


def naming() -> None:
    """What naming the call sites of a program with large DWARF costs, at first and later."""
    if not settings.job:
        print("SKIPPED: `naming` needs --job")
        return
    job = wall_time(*shlex.split(settings.job))
    comparison_table()
    compare("a host's first job", on_a_new_host(job), "ms", theirs=[])
    compare("a later one", job, "ms", theirs=[])
