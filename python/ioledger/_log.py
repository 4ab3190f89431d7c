"""One log, whose tables are read when they are first asked for."""

from __future__ import annotations

import functools
import os
import threading
import weakref
from typing import TYPE_CHECKING, Any

from ioledger._installation import Error, output_of_command

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas


class Log:
    """A log's tables, as data frames. A column is named as in the JSON, and unknown is missing."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        from ioledger import _library
        self.path = os.path.abspath(path)
        self._handle = _library.open_log(os.fspath(path))
        self._lock = threading.Lock()  # the library lets one thread at a time use a log
        weakref.finalize(self, _library.library().ioledger_close, self._handle)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pandas.DataFrame:
        """Reads a table anew. Naming the columns saves time and memory in a large log."""
        from ioledger import _library
        wanted = columns if columns is None or isinstance(columns, str) else ",".join(columns)
        with self._lock:
            return _library.read_table(self._handle, name, wanted)

    @functools.cached_property
    def job(self) -> pandas.Series:
        """The command, its ranks, its time and how it ended."""
        return self.table("job").iloc[0]

    @functools.cached_property
    def layers(self) -> pandas.DataFrame:
        """Each layer's state, and its totals over the data files."""
        return self.table("layers")

    @functools.cached_property
    def files(self) -> pandas.DataFrame:
        """A row for each file and layer. The program's own have the role "data"."""
        return self.table("files")

    @functools.cached_property
    def datasets(self) -> pandas.DataFrame:
        """A row for each dataset or variable, at each layer that knows it."""
        return self.table("datasets")

    @functools.cached_property
    def sites(self) -> pandas.DataFrame:
        """A row for each file, call stack and dataset."""
        return self.table("sites")

    @functools.cached_property
    def ranks(self) -> pandas.DataFrame:
        """A row for each file, rank and layer."""
        return self.table("ranks")

    @functools.cached_property
    def regions(self) -> pandas.DataFrame:
        """A row for each region and layer. A region includes those inside it."""
        return self.table("regions")

    @functools.cached_property
    def commands(self) -> pandas.DataFrame:
        """A row for each command line and layer."""
        return self.table("commands")

    @functools.cached_property
    def workflow(self) -> pandas.DataFrame:
        """A row for each file and each command that wrote or read it."""
        return self.table("workflow")

    @functools.cached_property
    def ledger(self) -> pandas.DataFrame:
        """A row for each line of each file's ledger of bytes."""
        return self.table("ledger")

    @functools.cached_property
    def timeline(self) -> pandas.DataFrame:
        """Bytes by layer, in equal bins of seconds from the job's start."""
        return self.table("timeline")

    @functools.cached_property
    def findings(self) -> pandas.DataFrame:
        """Failures, I/O that was not counted, and advice, the most urgent first."""
        return self.table("findings")

    @functools.cached_property
    def advice(self) -> pandas.DataFrame:
        """The findings that `ioledger advise` gives as advice."""
        return self.findings[self.findings["kind"] == "advice"].reset_index(drop=True)

    def summary(self) -> str:
        """The first screen of `ioledger report`."""
        return output_of_command("report", "--top", "0", self.path)

    def plot_timeline(self, layer: str = "posix", axes: Any = None) -> Any:
        """Draws the rate of reading and writing over time. It needs matplotlib."""
        bins = self.timeline[self.timeline["layer"] == layer]
        if bins.empty:
            raise Error(f"the log has no timeline at the layer {layer}")
        axes = axes or new_axes()
        for column, label in ("bytes_written", "written"), ("bytes_read", "read"):
            rate = bins[column].astype(float) / (bins["end"] - bins["start"]) / 2**20
            axes.stairs(rate, [*bins["start"], bins["end"].iloc[-1]], label=label)
        axes.set(xlabel="seconds", ylabel=f"MiB/s at {layer}")
        axes.legend()
        return axes

    def plot_files(self, count: int = 10, axes: Any = None) -> Any:
        """Draws each layer's own time in the data files that took longest. It needs matplotlib."""
        rows = self.table("files", ["path", "role", "layer", "own_seconds"]).dropna()
        times = rows[rows["role"] == "data"].pivot_table("own_seconds", "path", "layer", "sum")
        if times.empty:
            raise Error("no I/O was counted on any data file")
        times = times.loc[times.sum(axis=1).nlargest(count).index[::-1]]
        times.index = [ascii(os.path.basename(path))[1:-1].replace("$", r"\$")
                       for path in times.index]
        axes = times.plot.barh(stacked=True, ax=axes or new_axes())
        axes.set(xlabel="seconds, summed over ranks and threads")
        return axes

    def __repr__(self) -> str:
        return f"<ioledger.Log {self.path!r}>"

    def _repr_html_(self) -> str:
        import html
        return f"<pre>{html.escape(self.summary())}</pre>"


def new_axes() -> Any:
    from matplotlib import pyplot
    return pyplot.subplots(layout="constrained")[1]
