"""The floor under the cost of a process and of a job: see workloads/job_floor.c."""

import re
from pathlib import Path

from support.harness import BUILD, ROOT, build, execute

PAGE = 4096


def hooked_names() -> set[str]:
    """The functions that the layers' calls.def files have hooked at their entries."""
    rows = execute("gcc", "-E", "-P", "-xc", "-DNAMED(name,flags)=name flags;", f"-I{ROOT}",
                   f"-I{BUILD}", ROOT / "survey/catalog.def").stdout.split(";")
    return {row.split()[0] for row in rows
            if row.strip() and not re.search("IS_NOT_HOOKED|IMPORTS_ONLY|NEVER_PATCH", row)}


def pages_to_patch(program: object) -> str:
    """The value of JOB_FLOOR_PAGES for a program and the libraries that it starts with."""
    names = hooked_names()
    modules = {"program": program,
               **dict(re.findall(r"(\S+) => (/\S+)", execute("ldd", program).stdout))}
    lines = []
    for name, path in modules.items():
        symbols = execute("nm", "--defined-only", *["-D"] * (name != "program"), path).stdout
        pages = {int(address, 16) // PAGE * PAGE
                 for address, symbol in re.findall(r"^(\w+) [TtW] (\w+)", symbols, re.M)
                 if symbol in names}
        lines += [" ".join(map(str, [name, *sorted(pages)]))] * bool(pages)
    return "\n".join(lines)


def library() -> Path:
    return build("job_floor.c", "-O2", "-shared", "-fPIC")


def of_a_process(program: object, spools: object) -> list[object]:
    """The variables that put the floor's library into a process."""
    return [f"JOB_FLOOR_PAGES={pages_to_patch(program)}", f"JOB_FLOOR_SPOOLS={spools}",
            f"LD_PRELOAD={library()}"]


def of_a_job(program: object) -> list[object]:
    """A variable, and the words that run a command as a whole job. The pages of a program that
    holds a layer itself would be patched in its launcher too, so it must be started directly."""
    command = build("job_floor_run.c", "-O2", f"-I{ROOT}", ROOT / "sampler/events.c",
                    ROOT / "base/seccomp.c")
    return [f"JOB_FLOOR_PAGES={pages_to_patch(program)}", command, library()]
