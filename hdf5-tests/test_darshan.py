"""The Darshan export's counters, by Darshan's definitions."""

import os
import struct
import sys
import zlib
from pathlib import Path

from conftest import profile
from harness import DEBIAN, IOLEDGER, execute

POSIX, H5D = 1, 4


def only_record(module, size):
    data = Path("a.darshan").read_bytes()
    offset, length = struct.unpack_from("<2Q", data, 48 + 16 * module)
    record = zlib.decompress(data[offset:offset + length])
    assert len(record) == size
    return struct.unpack(f"<{size // 8}q", record)


def test_a_converted_dataset_has_the_bytes_of_its_file_type():
    result = profile(DEBIAN.build("serial.c"), "converted")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    bytes_written = only_record(H5D, 8 * (3 + 94 + 17))[3 + 5]
    assert bytes_written == 4 << 15 < os.path.getsize("data.h5")
    renamed_from = only_record(POSIX, 8 * (2 + 69 + 17))[2 + 12]
    assert renamed_from == 0


def test_a_duplicated_descriptor_counts_as_an_open():
    result = profile(sys.executable, "-c", "import os; os.write(os.dup(os.open('a', 65)), b'a')")
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    opens, _, duplicates = only_record(POSIX, 8 * (2 + 69 + 17))[2:5]
    assert (opens, duplicates) == (2, 1)
