"""Reading and writing a Darshan log without Darshan, and without ioledger's tables."""

import struct
import zlib
from pathlib import Path

STARTED = 1_600_000_000


def region(index):
    data = Path("a.darshan").read_bytes()
    offset, length = struct.unpack_from("<2Q", data, 48 + 16 * index)
    return zlib.decompress(data[offset:offset + length])


def numbered(name, count):
    return " ".join(f"{name}{number}" for number in range(count))


# Each module's integers and times. NAME@N came with version N, and NAME@-N went after it.
SIZES = f"{numbered('read_size', 10)} {numbered('write_size', 10)}"
BALANCE = "fastest fastest_bytes slowest slowest_bytes"
BALANCE_TIMES = "fastest_time slowest_time time_variance bytes_variance"
TIMES = ("open_start read_start write_start close_start{0} open_end{0} read_end write_end "
         "close_end read_time write_time meta_time longest_read longest_write " + BALANCE_TIMES)
MODULES = {
    "POSIX": ("opens filenos@4 dups@4 reads writes seeks stats mmaps fopens@-1 freads@-1 "
              "fwrites@-1 fseeks@-1 fsyncs fdsyncs sources@4 targets@4 renamed@4 mode bytes_read "
              "bytes_written last_read last_written consec_reads consec_writes seq_reads "
              "seq_writes switches unaligned_memory memory_alignment unaligned alignment "
              f"slowest_read slowest_write {SIZES} {numbered('common', 16)} {BALANCE}",
              TIMES.format("@3")),
    "MPI-IO": ("indep_opens opens reads writes coll_reads coll_writes split_reads split_writes "
               "nb_reads nb_writes syncs hints views mode bytes_read bytes_written switches "
               f"slowest_read slowest_write {SIZES} {numbered('common', 8)} {BALANCE}",
               TIMES.format("@3")),
    "H5F": ("opens flushes@3 use_mpiio@3",
            "open_start close_start@2 open_end@2 close_end meta_time@3"),
    "H5D": (f"file@2 opens reads writes flushes bytes_read bytes_written {numbered('other', 6)} "
            f"{SIZES} {numbered('common', 48)} dimensions points type_size {numbered('chunk', 5)} "
            f"collective deprecated {BALANCE}", TIMES.format("")),
    "PNETCDF_FILE": ("creates opens redefs@3 waits@3 coll_waits@3 syncs@3 bytes_read@3 "
                     "bytes_written@3 failures@3",
                     "open_start close_start@2 wait_start@3 open_end@2 close_end wait_end@3 "
                     "meta_time@3 wait_time@3"),
    "STDIO": ("opens fdopens@2 reads writes seeks flushes bytes_written bytes_read last_read "
              f"last_written {BALANCE}",
              "meta_time write_time read_time open_start close_start write_start read_start "
              f"open_end close_end write_end read_end {BALANCE_TIMES}")}
ORDER = ("NULL POSIX MPI-IO H5F H5D@20 PNETCDF_FILE PNETCDF_VAR@41 BG/Q LUSTRE STDIO DXT_POSIX "
         "DXT_MPIIO MDHIM APXC APMPI HEATMAP DFS")
LATEST = {"POSIX": 4, "MPI-IO": 3, "H5F": 3, "H5D": 2, "PNETCDF_FILE": 3, "STDIO": 2, "LUSTRE": 2,
          "DXT_POSIX": 2}


def in_version(names, version):
    pairs = [(word.partition("@")[0], int(word.partition("@")[2] or 0)) for word in names.split()]
    return [name for name, since in pairs
            if (version >= since if since >= 0 else version <= -since)]


class DarshanLog:
    """A log that is being made up. `order` is "<" or ">", and `minor` is 0, 10, 20, 21 or 41."""

    def __init__(self, ranks=1, minor=41, order="<", versions={}, command="./app", seconds=100):
        self.ranks, self.minor, self.order = ranks, minor, order
        self.command, self.seconds = command, seconds
        self.versions = {**LATEST, **versions}
        self.names, self.records, self.incomplete = {}, {}, []

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def id_of(self, name):
        return self.names.setdefault(name, 1000 + len(self.names))

    def add_bytes(self, module, name, rank, body):
        self.records.setdefault(module, []).append(self.pack("2q", self.id_of(name), rank) + body)
        return self

    def add(self, module, name, rank=0, **counters):
        """Adds a record. A counter that the module's version lacks is left out."""
        integers, times = (in_version(names, self.versions[module]) for names in MODULES[module])
        known = {word.partition("@")[0] for word in " ".join(MODULES[module]).split()}
        assert set(counters) <= known
        if module == "H5D":
            counters["file"] = self.id_of(name.partition(":")[0])
        return self.add_bytes(module, name, rank, self.pack(
            f"{len(integers)}q{len(times)}d",
            *(counters.get(each, 0) for each in integers + times)))

    def add_stripes(self, name, size, targets):
        layout = (self.pack("5q", 50, 1, 0, size, len(targets)) if self.versions["LUSTRE"] == 1 else
                  self.pack("9q16s", 1, len(targets), size, len(targets), 0, 0, 0, -1, 0, b"fast"))
        return self.add_bytes("LUSTRE", name, -1, layout + self.pack(f"{len(targets)}q", *targets))

    def add_heat(self, name, rank, width, written, read):
        return self.add_bytes("HEATMAP", f"heatmap:{name}", rank, self.pack(
            f"d3q{2 * len(written)}q", width, len(written), 0, 0, *written, *read))

    def add_trace(self, name, rank, writes):
        """Each write is its offset, its length, its start and its end."""
        thread = self.pack("q", 7) * (self.versions["DXT_POSIX"] > 1)
        return self.add_bytes(
            "DXT_POSIX", name, rank, self.pack("q64s2q", 0, b"node1", len(writes), 0)
            + b"".join(self.pack("2q2d", *write) + thread for write in writes))

    def job_and_names(self):
        dates = [STARTED, STARTED + self.seconds]
        dates = [dates[0], 0, dates[1], 0] if self.minor == 41 else dates
        job = self.pack(f"{3 + len(dates)}q1024s", 1234, *dates, self.ranks, 4711,
                        b"lib_ver=3.4.6\n")
        names = [self.pack("q", number) + (name.encode() + b"\0" if self.minor else
                                           self.pack("I", len(name.encode())) + name.encode())
                 for name, number in self.names.items()]
        return [job + f"{self.command} \nlustre\t/scratch\next4\t/\0".encode()], names

    def to_bytes(self, is_compressed=True):
        """As in a real log, a region is one zlib stream after another."""
        modules = in_version(ORDER, self.minor)
        count = 64 if self.minor == 41 else 16
        body, places = b"", []
        for pieces in (*self.job_and_names(), *(self.records.get(name, []) for name in modules)):
            packed = b"".join(map(zlib.compress if is_compressed else bytes, pieces))
            places += [(1328 if count == 64 else 360) + len(body), len(packed)]
            body += packed
        versions = [self.versions.get(name, 1) * (name in self.records) for name in modules]
        header = self.pack(
            f"8sqB{'7xQ' if count == 64 else '3xI'}{2 * count + 2}Q{count}I",
            f"3.{self.minor:02}".encode(), 6567223, 0 if is_compressed else 2,
            sum(1 << modules.index(name) for name in self.incomplete),
            *(places[2:] + [0] * 200)[:2 * count + 2], *(versions + [0] * 64)[:count])
        return header + body

    def save(self, path="a.darshan"):
        Path(path).parent.mkdir(exist_ok=True, parents=True)
        Path(path).write_bytes(self.to_bytes())
        return path


def shared_file(log, path="/scratch/out"):
    """Adds a file to which each of the ranks wrote 1 MiB. The slowest took 3 s at MPI-IO."""
    ranks = log.ranks
    common = dict(opens=ranks, bytes_written=ranks << 20, write_size4=ranks, open_start=1,
                  write_start=2, write_end=6, close_end=7, fastest=1, fastest_bytes=1 << 20,
                  slowest=2, slowest_bytes=1 << 20, fastest_time=1, meta_time=0.25)
    log.add("POSIX", path, -1, **common, writes=ranks, write_time=ranks * 1.5, slowest_time=2,
            last_written=(ranks << 20) - 1, alignment=4096)
    return log.add("MPI-IO", path, -1, **common, coll_writes=ranks, write_time=ranks * 2,
                   slowest_time=3)


def with_every_module(minor=41, order="<"):
    log = shared_file(DarshanLog(4, minor, order)).add_stripes("/scratch/out", 1 << 20, [3, 5])
    log.add("STDIO", "/text", 1, opens=1, writes=10, bytes_written=70)
    log.add("H5F", "/scratch/out", -1, opens=4, use_mpiio=1)
    log.add("H5D", "/scratch/out:/x", -1, writes=4, bytes_written=4000, write_time=9,
            slowest_time=4)
    log.add("PNETCDF_FILE", "/b.nc", 2, creates=1).add_heat("POSIX", 0, 1, [5] * 100, [0] * 100)
    return log.add_trace("/scratch/out", 3, [(0, 10, 1, 2)])
