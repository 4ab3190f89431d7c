"""The fixture `io_guard`, for tests of how much I/O some code does. It needs the profiler."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Callable, ContextManager

import pytest

from ioledger import Figures, region

if TYPE_CHECKING:
    from collections.abc import Iterator


@pytest.fixture
def io_guard(request: pytest.FixtureRequest) -> Callable[..., ContextManager[region]]:
    """`with io_guard(layer="hdf5", reads=10):` fails if the block passes any of these limits.

    They are bytes_read, bytes_written, reads and writes. The default layer is POSIX. The limits are
    on all threads together, and what the block maps counts as read, and as written if it can be.
    """
    @contextlib.contextmanager
    def guard(layer: str = "posix", **limits: int) -> Iterator[region]:
        wrong = set(limits) - set(Figures._fields)
        if wrong or not limits:
            raise TypeError(f"io_guard takes limits on {', '.join(Figures._fields)}")
        with region(request.node.name) as block:
            block.layers  # which raises an error at once without the profiler
            yield block
        layers = block.all_threads
        if layer not in layers:
            pytest.fail(f"no call was counted at {layer}: it was not used, or was missed")
        figures = layers[layer]
        for key, limit in limits.items():
            value = getattr(figures, key)
            mapped = {"bytes_read": figures.mapped_bytes,
                      "bytes_written": figures.writable_mapped_bytes}.get(key, 0)
            if value is None or value + mapped > limit:
                more = f", with up to {mapped} more through mappings" if mapped else ""
                pytest.fail(f"{layer} {key} is {'unknown' if value is None else value}{more}, "
                            f"and the limit is {limit}")
    return guard
