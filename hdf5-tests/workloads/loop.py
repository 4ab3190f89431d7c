"""The loop of loops.c, in Python. An argument is the number of calls."""

import os
import sys
import time

BATCH = 500


def batch(fd):
    start = time.perf_counter_ns()
    for _ in range(BATCH):
        os.pread(fd, 64, 0)
    return (time.perf_counter_ns() - start) / BATCH


def main(calls=300 * BATCH):
    fd = os.open("loop-1", os.O_RDWR | os.O_CREAT)
    os.write(fd, bytes(64))
    print(min(map(batch, [fd] * (int(calls) // BATCH))))


main(*sys.argv[1:])
