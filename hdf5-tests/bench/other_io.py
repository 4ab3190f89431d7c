"""What queues, mappings, lookups, event sets and fully static programs cost."""

from bench.cost import Measure, compare, comparison_table, printed
from support.harness import BUILD, build, linkage
from support.requirements import conda_stack


def other_io() -> None:
    """The cost of each such call, and of a fully static program's start."""
    queues = build("queues.c", "-luring", "-laio")
    static = build("queues.c", "-static", "-s", "-luring", "-laio")
    plugins = conda_stack("openmpi5-hdf5-2").build("plugins.c", "-pthread")
    marks = build("regions.c", f"-I{BUILD}/include", "-pthread")
    calls: dict[str, Measure] = {
        "A read through io_uring": printed(queues, "timed", "ring"),
        "A read through kernel AIO": printed(queues, "timed", "aio"),
        "A read through `syscall`": printed(queues, "timed", "number"),
        "The same, fully static and stripped": printed(static, "timed", "number"),
        "Opening, mapping and unmapping 1 MiB": printed(build("mappings.c"), "timed"),
        "`access`": printed(build("loops.c", "-pthread", *linkage(False, False)), "lookup"),
        "A mark of a region": printed(marks, "timed"),
        "`H5Dwrite_async` and `H5ESwait`": printed(plugins, "timed")}
    comparison_table()
    for name, measure in calls.items():
        compare(name, measure, "ns", theirs=[])
    timer = build("lifetime.c")
    for name, flags in [("An idle, fully static process, inside a job", ["-static"]),
                        ("The same, stripped", ["-static", "-s"])]:
        compare(name, printed(timer, "time", 5, build("lifetime.c", *flags), scale=1e-6), "ms",
                theirs=[])
