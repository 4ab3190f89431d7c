"""Writes from known lines, with nothing but Python's own library."""

import gzip
import multiprocessing
import os
import threading


def save(name, size):
    with open(name, "wb", buffering=0) as file:  # the open
        file.write(bytes(size))  # the write


class Älteres:
    def __init__(self):
        with gzip.open("zipped", "wb") as file:
            file.write(os.urandom(1 << 20))  # through gzip


if __name__ == "__main__":
    for _ in range(100):
        save("data", 10)  # tens
        save("data", 1000)  # thousands
    Älteres()
    for kind in threading.Thread, multiprocessing.get_context("fork").Process:
        worker = kind(target=save, args=(kind.__name__, 7))
        worker.start()
        worker.join()
    cells = os.open("cells", os.O_WRONLY | os.O_CREAT)
    for number in range(1, 21):
        exec(compile("\n" * (number % 2) + f"os.write(cells, bytes({number}))",
                     f"cell-{(number + 1) // 2}", "exec"))
