"""libioledger-log, through ctypes: a log's tables as data frames."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

import numpy
import pandas

from ioledger._installation import Error, installed

# As in <ioledger/log.h>.
CANNOT_READ, NO_MEMORY = 1, 4
BOOLEAN, SECONDS, TEXT = 2, 3, 4
UNKNOWN = -2**63


class Failure(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int), ("message", ctypes.c_char * 1024)]

    def exception(self) -> Exception:
        kinds = {CANNOT_READ: OSError, NO_MEMORY: MemoryError}
        return kinds.get(self.status, Error)(os.fsdecode(self.message))


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(installed("lib/libioledger-log.so.1"))
    pointer, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    prototypes: dict[str, list[Any]] = {
        "open": [pointer, text, pointer], "close": [None, pointer],
        "read_table": [pointer, pointer, text, text, pointer], "free_table": [None, pointer],
        "row_count": [size, pointer], "column_count": [size, pointer],
        "column_name": [text, pointer, size], "column_type": [ctypes.c_int, pointer, size],
        "integers": [pointer, pointer, size], "seconds": [pointer, pointer, size],
        "texts": [pointer, pointer, size]}
    for name, (result, *arguments) in prototypes.items():
        function = getattr(loaded, f"ioledger_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


def open_log(path: str) -> int:
    failure = Failure()
    handle: int | None = library().ioledger_open(os.fsencode(path), ctypes.byref(failure))
    if not handle:
        raise failure.exception()
    return handle


def view_of(address: int | None, kind: Any, rows: int) -> Any:
    cells = (ctypes.c_uint64 * rows).from_address(address) if address and rows else b""
    return numpy.frombuffer(cells, dtype=kind)


def read_texts(address: int | None, rows: int) -> Any:
    """A name need not be UTF-8, so it stays a Python string. Equal neighbours share one."""
    pointers = view_of(address, numpy.uint64, rows)
    starts = numpy.flatnonzero(numpy.diff(pointers, prepend=~pointers[:1]))
    firsts = (ctypes.c_char_p * len(starts)).from_buffer(pointers[starts])[:]
    texts = numpy.array([text and os.fsdecode(text) for text in firsts], dtype=object)
    return pandas.Series(texts.repeat(numpy.diff(starts, append=rows)), dtype=object)


def read_column(table: int, column: int, rows: int) -> Any:
    """A copy of the column. Many hold only zeros or unknowns, and numpy.zeros() costs nothing."""
    kind = library().ioledger_column_type(table, column)
    if kind == TEXT:
        return read_texts(library().ioledger_texts(table, column), rows)
    if kind == SECONDS:
        values = view_of(library().ioledger_seconds(table, column), numpy.float64, rows)
        return values.copy() if values.any() else numpy.zeros(rows)
    values = view_of(library().ioledger_integers(table, column), numpy.int64, rows)
    unknown = values == UNKNOWN
    if kind == BOOLEAN:
        return pandas.arrays.BooleanArray(values == 1, unknown)
    is_blank = unknown.all() or not values.any()
    return pandas.arrays.IntegerArray(numpy.zeros(rows, numpy.int64) if is_blank else values.copy(),
                                      unknown)


def read_table(log: int, name: str, columns: str | None) -> pandas.DataFrame:
    failure = Failure()
    table = library().ioledger_read_table(log, name.encode(), columns and columns.encode(),
                                          ctypes.byref(failure))
    if not table:
        raise failure.exception()
    try:
        rows = library().ioledger_row_count(table)
        return pandas.DataFrame({
            library().ioledger_column_name(table, column).decode(): read_column(table, column, rows)
            for column in range(library().ioledger_column_count(table))}, copy=False)
    finally:
        library().ioledger_free_table(table)
