"""Paths, running commands, building workloads, the MPI and HDF5 stacks, and strace."""

import collections
import dataclasses
import fcntl
import hashlib
import os
import pwd
import re
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IOLEDGER_BUILD", ROOT / "build"))
IOLEDGER = BUILD / "bin" / "ioledger"
WORKLOADS = ROOT / "hdf5-tests" / "workloads"
LAYERS = ("hdf5", "mpiio", "posix")

SERIAL_HDF5 = ["-I/usr/include/hdf5/serial", "-lhdf5_serial"]
HDF5_NEEDS = ["-lcrypto", "-lcurl", "-lsz", "-lz", "-lm"]
MPICH_ARCHIVES = Path("/usr/lib/x86_64-linux-gnu/mpich/lib")  # from Debian 13
STATIC_MPICH = ["-l:libmpich.a", f"-L{MPICH_ARCHIVES}", "-lhwloc", "-lucp", "-lucs", "-lm"]
PARALLEL_HEADERS = ["-I/usr/include/hdf5/mpich", "-I/usr/include/x86_64-linux-gnu/mpich"]
# The S3 driver, which no workload uses, would need a static curl.
FULLY_STATIC = ["-static", "-Wl,--defsym=H5FD_ros3_init=abort", SERIAL_HDF5[0],
                "-l:libhdf5_serial.a", "-lsz", "-laec", "-lz", "-lm"]
PRELOAD = {"LD_PRELOAD": BUILD / "lib/libioledger.so"}
USER = pwd.getpwuid(os.getuid()).pw_name


def linkage(static_hdf5: bool, static_mpi: bool) -> list[str]:
    """The flags that link Debian's parallel HDF5 and MPICH, each statically or not."""
    hdf5 = ["-l:libhdf5_mpich.a", *HDF5_NEEDS] if static_hdf5 else ["-lhdf5_mpich"]
    return PARALLEL_HEADERS + hdf5 + (STATIC_MPICH if static_mpi else ["-lmpich"])


ENDLESS_INPUT, _ = os.pipe()


def input_for(words: Sequence[object]) -> int:
    """MPICH's launcher dies of SIGPIPE if it passes on the end of its input after the ranks have
    ended. Only ranks without MPI end that soon, so their jobs get an input that has no end."""
    names = set(map(str, words))
    is_brief = "mpiexec.mpich" in names and names & {"sh", "true"}
    return ENDLESS_INPUT if is_brief else subprocess.DEVNULL


def execute(*words: object, env: Mapping[str, object] = {}, status: int | None = 0,
            **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a command, and insists on its exit status unless that is None."""
    options.setdefault("timeout", 60)
    options.setdefault("stdin", input_for(words))
    environment = {**os.environ, **{name: str(value) for name, value in env.items()}}
    result = subprocess.run([str(word) for word in words], env=environment, capture_output=True,
                            text=True, errors="surrogateescape", **options)
    if status is not None and result.returncode != status:
        raise AssertionError(f"exit status {result.returncode}, not {status}: "
                             f"{result.stderr[-2000:]}\n{result.stdout[-2000:]}\n{words}")
    return result


def build(source: str, *flags: object, compiler: Sequence[object] = ("gcc",),
          env: Mapping[str, object] = {}) -> Path:
    """Compiles a workload, once for each command and state of the sources."""
    inputs = [WORKLOADS / source, *sorted(WORKLOADS.iterdir())]
    if IOLEDGER in compiler:
        inputs += sorted((BUILD / "lib" / "ioledger").iterdir())
    key = repr((source, flags, compiler, [path.stat().st_mtime_ns for path in inputs]))
    directory = BUILD / "workloads" / hashlib.sha256(key.encode()).hexdigest()[:12]
    directory.mkdir(parents=True, exist_ok=True)
    program = directory / Path(source).stem
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            execute(*compiler, "-O1", "-g", "-D_GNU_SOURCE", "-o", program, WORKLOADS / source,
                    *flags, env=env, cwd=directory)
    return program


@dataclasses.dataclass(frozen=True)
class Stack:
    """An MPI, with the HDF5 that was built for it."""

    name: str
    prefix: Path | None = None  # None for Debian's

    @property
    def is_open_mpi(self) -> bool:
        return "openmpi" in self.name

    @property
    def env(self) -> dict[str, object]:
        open_mpi = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
                    "OMPI_MCA_pml": "ob1",
                    "OMPI_MCA_btl": "self,sm" if self.prefix and "4-" not in self.name
                    else "self,vader"}
        if not self.prefix:
            return open_mpi if self.is_open_mpi else {}
        fortran = self.prefix / "bin" / "gfortran"
        compiler = fortran if fortran.exists() else "gfortran"
        return {"MPICH_CC": "gcc", "OMPI_CC": "gcc", "MPICH_FC": compiler, "OMPI_FC": compiler,
                "PATH": f"{os.environ['PATH']}:{self.prefix}/bin", **open_mpi}

    def tool(self, name: str) -> object:
        if self.prefix:
            return self.prefix / "bin" / name
        return f"{name}.openmpi" if self.is_open_mpi else f"{name}.mpich"

    def mpiexec(self, ranks: int) -> list[object]:
        return [self.tool("mpiexec"), *["--oversubscribe"] * self.is_open_mpi, "-n", ranks]

    def build(self, source: str, *flags: object, tool: str = "mpicc") -> Path:
        hdf5 = (["-lhdf5", f"-Wl,-rpath,{self.prefix}/lib"] if self.prefix
                else [PARALLEL_HEADERS[0], "-lhdf5_mpich"])
        return build(source, *flags, "-Wl,--as-needed", *hdf5, compiler=[self.tool(tool)],
                     env=self.env)


DEBIAN = Stack("debian")
DEBIAN_OPEN_MPI = Stack("debian-openmpi")  # which its parallel netCDF and PnetCDF are built for
STACKS_DIRECTORY = Path(os.environ.get("IOLEDGER_STACKS", BUILD / "stacks"))

# For each call, which of its descriptors is read and which is written.
TRANSFERS: dict[str, tuple[int | None, int | None]] = {
    **dict.fromkeys(["read", "pread64", "readv", "preadv", "preadv2"], (0, None)),
    **dict.fromkeys(["write", "pwrite64", "writev", "pwritev", "pwritev2"], (None, 0)),
    "sendfile": (1, 0), "copy_file_range": (0, 1), "splice": (0, 1)}


def strace_prefix(directory: Path) -> list[object]:
    directory.mkdir()
    return ["strace", "-ff", "-y", "-s0", "-qq", "--seccomp-bpf", "-o", directory / "t",
            "-e", "trace=" + ",".join(TRANSFERS)]


def strace_bytes(directory: Path) -> dict[str, tuple[int, int]]:
    """The bytes read and written for each path, by the traces that strace_prefix() caused."""
    totals: dict[str, list[int]] = collections.defaultdict(lambda: [0, 0])
    for trace in directory.iterdir():
        for line in trace.read_text(errors="replace").splitlines():
            call = re.match(r"(\w+)\((.*)\) += (\d+)", line)
            if not call:
                continue
            paths = re.findall(r"\d+<([^>]*)>", call[2])
            for direction, position in enumerate(TRANSFERS[call[1]]):
                if position is not None:
                    totals[paths[position]][direction] += int(call[3])
    return {path: (read, written) for path, (read, written) in totals.items()}


def line_of(source: str, text: str) -> int:
    lines = (WORKLOADS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def eventually(condition: Callable[[], Any], seconds: float = 20, pause: float = 0.01) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value
