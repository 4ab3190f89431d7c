"""Regions, whose marks and figures go straight to the profiler in this process.

<ioledger/regions.h> says how its functions are found.
"""

from __future__ import annotations

import ctypes
import functools
import inspect
import itertools
import threading
from typing import Any, Callable, NamedTuple, TypeVar, cast

from ioledger._installation import Error

BEGIN, END = 0, 1
Totals = ctypes.c_uint64 * 9  # enum figure in runtime/core/live_totals.c
Function = TypeVar("Function", bound=Callable[..., Any])


class NotProfiledError(Error):
    """Figures were asked for in a process that does not run under the profiler."""


def ask_for(request: int, prototype: Any) -> Any:
    address = ctypes.c_void_p()
    ctypes.CDLL(None).prctl(request, ctypes.byref(address), *[ctypes.c_ulong(0)] * 3)
    return prototype(address.value) if address.value else None


mark = ask_for(0x494f4c31, ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t))
give_totals = ask_for(0x494f4c32,
                      ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.c_uint, Totals, Totals))


class OpenRegions(threading.local):
    """The names of the regions that a thread is in, from the outermost."""

    def __init__(self) -> None:
        self.names: list[bytes] = []

    def begin(self, name: bytes) -> None:
        mark(BEGIN, name, len(name))
        self.names.append(name)

    def end(self, name: bytes) -> None:
        """Coroutines and generators may leave a region while later ones go on. Those begin anew."""
        later = []
        while name in self.names:
            innermost = self.names.pop()
            mark(END, innermost, len(innermost))
            if innermost == name:
                break
            later.append(innermost)
        for each in reversed(later):
            self.begin(each)


open_regions = OpenRegions()


class Reading(NamedTuple):
    """The running totals at each layer: the calling thread's, and those of all threads."""
    own: dict[str, list[int]]
    everyone: dict[str, list[int]]


def totals_so_far() -> Reading:
    reading, own, everyone = Reading({}, {}), Totals(), Totals()
    for layer in itertools.count():
        key = give_totals(layer, own, everyone)
        if key is None:
            break
        if key:
            reading.own[key.decode()], reading.everyone[key.decode()] = own[:], everyone[:]
    return reading


class Figures(NamedTuple):
    """What a region did at one layer, in the program's data files. Unknown bytes are None."""
    bytes_read: int | None
    bytes_written: int | None
    reads: int
    writes: int
    seconds: float
    mapped_bytes: int  # at POSIX, the most that it can have touched of what it mapped
    writable_mapped_bytes: int  # those of them in files that were mapped so that stores reach them


def figures_between(before: list[int], after: list[int]) -> Figures:
    read, written, reads, writes, unsized_reads, unsized_writes, time, *mapped = (
        max(later - earlier, 0) for earlier, later in zip(before, after))
    return Figures(None if unsized_reads else read, None if unsized_writes else written,
                   reads, writes, time / 1e9, *mapped)


def layers_between(before: dict[str, list[int]], after: dict[str, list[int]]) -> dict[str, Figures]:
    return {key: figures_between(before[key], now) for key, now in after.items()
            if key in before and (now != before[key] or key == "posix")}


class region:
    """Marks a region, as a context manager or a decorator. Without the profiler it does nothing.

    The figures are those of the block's last run, with the regions inside it. They are of the
    thread that ran it. `all_threads` also has what the others did meanwhile, as dask's do.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._bytes = name.encode(errors="backslashreplace")
        self._starts: list[Reading] = []
        self._last_run: tuple[Reading, Reading] | None = None

    def __enter__(self) -> region:
        if mark:
            open_regions.begin(self._bytes)
            self._starts.append(totals_so_far())
            self._last_run = None
        return self

    def __exit__(self, *exception: object) -> None:
        if mark:
            open_regions.end(self._bytes)
            self._last_run = self._starts.pop(), totals_so_far()

    def __call__(self, function: Function) -> Function:
        if not mark:
            return function

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            open_regions.begin(self._bytes)
            try:
                return function(*arguments, **keywords)
            finally:
                open_regions.end(self._bytes)

        @functools.wraps(function)
        async def marked_coroutine(*arguments: Any, **keywords: Any) -> Any:
            open_regions.begin(self._bytes)
            try:
                return await function(*arguments, **keywords)
            finally:
                open_regions.end(self._bytes)
        return cast(Function, marked_coroutine if inspect.iscoroutinefunction(function) else marked)

    def _readings(self) -> tuple[Reading, Reading]:
        if not mark:
            raise NotProfiledError(
                "this process is not being profiled. Start it with `ioledger run -- python ...`, "
                "or in Jupyter use the kernel that `python -m ioledger install-kernel` adds.")
        if not self._last_run and not self._starts:
            raise Error(f"the region {self.name} has not run as a `with` block")
        start, end = self._last_run or (self._starts[-1], totals_so_far())
        if "posix" not in end.own:
            raise NotProfiledError("the profiler does not count POSIX calls in this process")
        return start, end

    @property
    def layers(self) -> dict[str, Figures]:
        """POSIX and each other layer that was used. Inside the block, the figures so far."""
        start, end = self._readings()
        return layers_between(start.own, end.own)

    @property
    def all_threads(self) -> dict[str, Figures]:
        """The same for all the threads of this process, while the block ran."""
        start, end = self._readings()
        return layers_between(start.everyone, end.everyone)

    @property
    def bytes_read(self) -> int | None:
        """At POSIX, as are the next four. Bytes are unknown if a mapping may have moved some."""
        posix = self.layers["posix"]
        return None if posix.mapped_bytes else posix.bytes_read

    @property
    def bytes_written(self) -> int | None:
        posix = self.layers["posix"]
        return None if posix.writable_mapped_bytes else posix.bytes_written

    @property
    def reads(self) -> int:
        return self.layers["posix"].reads

    @property
    def writes(self) -> int:
        return self.layers["posix"].writes

    @property
    def seconds(self) -> float:
        return self.layers["posix"].seconds

    def __repr__(self) -> str:
        text = f"ioledger.region({self.name!r})"
        if self._last_run:
            start, end = self._last_run
            own = layers_between(start.own, end.own)
            text += "".join(f"\n  {key}: {figures}" for key, figures in own.items())
            text += "".join(f"\n  {key}, all threads: {figures}" for key, figures
                            in layers_between(start.everyone, end.everyone).items()
                            if figures[:4] != own.get(key, ())[:4])
        return text
