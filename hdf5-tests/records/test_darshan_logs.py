"""Reading Darshan's logs. `./dev bench darshan_logs` holds real ones against darshan-parser."""

import json
import struct
import sys
import zlib
from pathlib import Path

import pytest

from support.darshan import STARTED, DarshanLog, shared_file, with_every_module
from support.harness import BUILD, DEBIAN, IOLEDGER, execute
from support.netcdf_workloads import pnetcdf
from support.profiles import ask_json, profile

RELEASES = {  # a format, and the versions of its modules
    "3.0.0": (0, {"POSIX": 1, "MPI-IO": 1, "H5F": 1, "PNETCDF_FILE": 1}),
    "3.0.1": (0, {"POSIX": 2, "MPI-IO": 1, "H5F": 1, "PNETCDF_FILE": 1}),
    "3.1.3": (10, {"POSIX": 3, "MPI-IO": 2, "H5F": 1, "PNETCDF_FILE": 1, "STDIO": 1, "LUSTRE": 1}),
    "3.1.8": (10, {"H5F": 2, "PNETCDF_FILE": 2, "LUSTRE": 1}),
    "3.2.0": (20, {"H5D": 1, "PNETCDF_FILE": 2, "LUSTRE": 1}),
    "3.4.0": (21, {"PNETCDF_FILE": 2, "LUSTRE": 1}),
    "3.5.0": (41, {})}


def files_of(log):
    return {file["path"]: file for file in ask_json("report", log)["files"]}


def said(*words, status=0):
    result = execute(IOLEDGER, *words, status=status)
    return " ".join((result.stdout + result.stderr).split())


def advice_on(log):
    return {each["id"]: each for each in ask_json("advise", log.save())["advice"]}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("release", RELEASES)
def test_every_format_gives_the_same_figures(release, order):
    minor, versions = RELEASES[release]
    log = shared_file(DarshanLog(4, minor, order, versions, "./app -n 3"))
    log.add("POSIX", "/in", 3, opens=2, reads=5, bytes_read=500, fsyncs=1, fdsyncs=2, seq_reads=4,
            read_time=0.5, read_start=8, read_end=9, close_end=10)
    log.add("H5F", "/in", 3, opens=6, open_start=7.5, close_end=11)
    log.add("PNETCDF_FILE", "/scratch/out", -1, creates=1, opens=3, open_start=0.5, close_end=12)
    if minor:
        log.add("STDIO", "/text", 1, opens=1, writes=10, bytes_written=70, bytes_read=30, reads=2)
        log.add_stripes("/scratch/out", 1 << 20, [3, 5])
    if minor >= 20:
        log.add("H5D", "/in:/a:b", 3, reads=2, bytes_read=400, dimensions=2, type_size=8, chunk0=5,
                chunk1=10)
    report = ask_json("report", log.save())
    job, files = report["job"], {file["path"]: file for file in report["files"]}
    assert [job[key] for key in "command ranks hosts uid scheduler_job started source".split()] == [
        "./app -n 3", 4, None, 1234, "4711", STARTED, "Darshan 3.4.6"]
    assert job["seconds"] == (100 if minor == 41 else 101) and job["exit_status"] is None

    def figures(path, layer, keys):
        return [files[path]["layers"][layer][key] for key in keys.split()]

    keys = "bytes_written writes write_seconds meta_seconds first_write_time last_time ranks"
    assert figures("/scratch/out", "posix", keys) == [4 << 20, 4, 6, 0.25, 2, 7, 4]
    assert figures("/scratch/out", "mpiio", keys) == [4 << 20, 4, 8, 0.25, 2, 7, 4]
    assert figures("/scratch/out", "mpiio", "slowest collective_writes write_size_100k_1m") == [
        {"rank": 2, "step": 0, "bytes": 1 << 20, "seconds": 3}, 4, 4]
    assert figures("/in", "posix", "bytes_read reads opens syncs sequential_reads last_time") == [
        500, 5, 2, 3, 4, 10]
    assert figures("/in", "hdf5", "opens last_time bytes_read") == [
        6, 11, 400 if minor >= 20 else None]
    assert figures("/scratch/out", "pnetcdf", "opens last_time bytes_written") == [4, 12, None]
    assert (files["/scratch/out"]["file_system"], files["/in"]["mount_point"]) == ("lustre", "/")
    if minor:
        assert figures("/text", "posix", "bytes_read bytes_written writes stdio") == [
            30, 70, None, {"bytes_read": 30, "bytes_written": 70, "reads": 2, "writes": 10}]
        assert files["/scratch/out"]["striping"] == {"count": 2, "size": 1 << 20}
        assert files["/scratch/out"]["stripe_ranges"][0]["targets"] == [3, 5]
    if minor >= 20:
        (dataset,) = files["/in"]["datasets"]
        assert [dataset[key] for key in ("name", "bytes_read", "chunk_shape", "chunk_bytes")] == [
            "/a:b", 400, "10x5", 400]


def test_the_first_release_has_its_streams_among_posixs_calls():
    log = DarshanLog(minor=0, versions={"POSIX": 1})
    log.add("POSIX", "/a", fopens=1, fwrites=7, writes=1, bytes_written=80, write_time=2)
    posix = files_of(log.save())["/a"]["layers"]["posix"]
    assert [posix[key] for key in ("opens", "writes", "bytes_written", "write_seconds")] == [
        1, 8, 80, 2]


def test_what_darshan_did_not_record_is_unknown():
    report = ask_json("report", shared_file(DarshanLog(4)).save())
    layers = report["files"][0]["layers"]
    for key in "failed_calls closes storage_bytes_read bytes_written_for_mpiio".split():
        assert layers["posix"][key] is None, key
    assert layers["mpiio"]["lower_seconds"] is None and layers["mpiio"]["own_seconds"] is None
    assert report["summary"]["layers"]["hdf5"]["bytes_written"] is None
    assert report["timeline"]["layers"] == {}
    assert report["summary"]["time"]["unknown_seconds"] == 8.25
    assert "no timeline" in said("report", "--from", 1, "a.darshan", status=2)
    assert "only sums" in said("report", "--rank", 1, "a.darshan", status=2)


def test_the_time_in_io_is_the_slowest_ranks_own_and_shared_time():
    log = shared_file(DarshanLog(4))
    for rank, seconds in (0, 5), (1, 7):
        log.add("POSIX", f"/own{rank}", rank, reads=1, bytes_read=1, read_time=seconds)
    summary = ask_json("report", log.save())["summary"]
    assert (summary["io_seconds"], summary["io_seconds_are"]) == (7 + 3, "rough")
    assert summary["slowest_rank"] is None
    assert ask_json("report", "--step", 0, "a.darshan")["summary"]["bytes"] == (4 << 20) + 2


@pytest.mark.parametrize("ranks", range(2, 9))
def test_a_sum_over_ranks_is_given_to_no_rank(ranks):
    log = shared_file(DarshanLog(ranks))
    for rank in range(ranks):
        log.add("POSIX", f"/own{rank}", rank, reads=1, bytes_read=1)
    rows = said("report", "--table", "ranks", "--columns", "path,rank", log.save()).split()
    assert set(rows[1:]) == {'"/scratch/out",', *(f'"/own{rank}",{rank}' for rank in range(ranks))}


def test_the_time_of_threads_is_at_most_the_span_of_their_calls():
    log = DarshanLog()
    for thread in range(8):
        log.add("POSIX", f"/{thread}", writes=1, bytes_written=1, write_time=2, open_start=1,
                close_end=4)
    summary = ask_json("report", log.save())["summary"]
    assert (summary["io_seconds"], summary["io_seconds_are"]) == (3, "at-most")


def test_a_sum_of_times_is_an_upper_bound_even_within_the_span_of_the_calls():
    """Darshan's record is the same whether these two writes overlapped or not."""
    log = DarshanLog()
    for thread in range(2):
        log.add("POSIX", f"/{thread}", writes=1, bytes_written=1, write_time=1, open_start=1,
                close_end=4)
    summary = ask_json("report", log.save())["summary"]
    assert (summary["io_seconds"], summary["io_seconds_are"]) == (2, "at-most")


@pytest.mark.parametrize("size, seconds, counted", [(2 << 20, 1, 1), (99, 9, 9), (99, 1, 0)])
def test_a_busy_standard_output_is_data(size, seconds, counted):
    log = DarshanLog().add("STDIO", "<STDOUT>", writes=1, bytes_written=size, write_time=seconds)
    log.add("POSIX", "/a", writes=1, bytes_written=1)
    assert ask_json("report", log.save())["summary"]["io_seconds"] == counted


@pytest.mark.parametrize("name", ["/home/ufs:a.h5", "/work/lustre:/home/a.h5"])
def test_a_dataset_is_in_its_file_despite_a_prefix_for_romio(name):
    log = DarshanLog(minor=20, versions={"H5D": 1, "PNETCDF_FILE": 2, "LUSTRE": 1})
    log.add("H5F", "/home/a.h5", opens=1).add("POSIX", "/home/a.h5", writes=1, bytes_written=5)
    log.add("H5D", f"{name}:/d", writes=1, bytes_written=5).names.pop(name.partition(":")[0], None)
    assert {path: [each["name"] for each in file["datasets"]]
            for path, file in files_of(log.save()).items()} == {"/home/a.h5": ["/d"]}


def test_ranks_without_records_were_idle_and_are_not_missing():
    log = DarshanLog(65536).add("POSIX", "/a", 7, writes=1, bytes_written=1 << 20, write_time=2)
    report = ask_json("report", log.save())
    assert report["job"]["complete"] and report["job"]["processes"] == 65536
    slowest = report["summary"]["slowest_rank"]
    assert (slowest["rank"], slowest["seconds"], slowest["median_seconds"]) == (7, 2, 0)
    assert advice_on(log)["rank-imbalance"]["figures"]["rank"] == 7


def test_check_never_gives_the_all_clear():
    log = shared_file(DarshanLog(4)).save()
    assert ask_json("check", log)["layers"] == {
        "posix": "captured", "mpiio": "captured", "hdf5": "unknown"}
    for command in "check", "report":
        assert "cannot rule one out" in said(command, log)
        assert "No layer" not in said(command, log)


def faults_of(log):
    check = ask_json("check", log.save(), status=1)
    return [(finding["layer"], check["layers"][finding["layer"]], finding["cause"], finding["path"])
            for finding in check["findings"]]


def test_check_finds_the_missed_layers_that_a_log_can_show():
    def written(module, path, size=5000, **more):
        return DarshanLog().add(module, path, opens=1, writes=2, bytes_written=size, **more)

    assert faults_of(written("POSIX", "/a.h5", write_size0=1)) == [
        ("hdf5", "missed", "by-name", "/a.h5")]
    assert files_of("a.darshan")["/a.h5"]["missed"] == ["hdf5"]
    ask_json("check", written("POSIX", "/copied.h5", write_size2=2).save())
    assert faults_of(written("MPI-IO", "/a")) == [("posix", "missed", "by-upper-layer", "/a")]
    assert faults_of(written("MPI-IO", "/a").add("POSIX", "/a", writes=1, bytes_written=10)) == [
        ("posix", "partial", "fewer-bytes", "/a")]
    log = written("POSIX", "/a").add("H5F", "/a", use_mpiio=1)
    assert faults_of(log) == [("hdf5", "partial", "no-module", None),
                              ("mpiio", "missed", "by-upper-layer", "/a")]


@pytest.mark.parametrize("minor, order", [(10, ">"), (21, "<"), (41, ">")])
def test_an_incomplete_module_is_partial_where_it_may_lack_a_record(minor, order):
    log = DarshanLog(4, minor, order).add("STDIO", "/one", 1, writes=1, bytes_written=1)
    log.add("STDIO", "/all", -1, writes=4, bytes_written=4).incomplete = ["STDIO"]
    assert faults_of(log) == [("posix", "partial", "out-of-room", None)]
    assert {path: file["partial"] for path, file in files_of("a.darshan").items()} == {
        "/one": ["posix"], "/all": []}


def test_skipped_modules_are_named():
    log = shared_file(DarshanLog(4)).add_bytes("APMPI", "x", 0, b"").add_bytes("DFS", "/y", 0, b"")
    assert "skipped: APMPI." in said("report", log.save())
    assert faults_of(log) == [("posix", "partial", "other-interface", None)]
    assert ask_json("jobs", "a.darshan")["jobs"][0]["io_seconds"] is None
    log = shared_file(DarshanLog(4))
    log.versions["MPI-IO"] = 9
    assert faults_of(log) == [("mpiio", "missed", "later-module", None)]


def test_the_timeline_comes_from_the_heat_map_or_from_the_trace():
    def written(start, end):
        window = said("report", "--json", "--from", start, "--to", end, "a.darshan")
        return json.loads(window)["layers"]["posix"]["bytes_written"]

    log = shared_file(DarshanLog(4, seconds=128))
    log.add_heat("POSIX", 2, 1, [0] * 100 + [1 << 18] * 16, [0] * 116).save()
    assert (written(0, 90), written(90, 128)) == (0, 4 << 20)

    for version in 1, 2:
        log = shared_file(DarshanLog(4, order=">", versions={"DXT_POSIX": version}))
        log.add_trace("/scratch/out", 1, [(0, 100, 1, 2), (4096, 200, 70, 70.5)]).save()
        assert (written(0, 50), written(50, 100)) == (100, 200)
        execute(IOLEDGER, "export", "--trace", "a.json", "a.darshan")
        events = json.loads(Path("a.json").read_text())["traceEvents"]
        calls = [(each["ts"], each["dur"], each["args"]) for each in events if each["ph"] == "X"]
        assert calls == [
            (1e6, 1e6, {"file": "/scratch/out", "offset": 0, "bytes": 100}),
            (70e6, 0.5e6, {"file": "/scratch/out", "offset": 4096, "bytes": 200})]
    log.incomplete = ["DXT_POSIX"]
    assert "lacks some calls" in said("export", "--trace", "a.json", log.save())
    assert "no timeline" in said("report", "--from", 1, "a.darshan", status=2)


def test_advice_goes_by_what_darshan_recorded():
    assert advice_on(shared_file(DarshanLog(4))) == {}
    one_stripe = advice_on(shared_file(DarshanLog(512)).add_stripes("/scratch/out", 1 << 20, [1]))
    assert "lfs setstripe -c 16" in one_stripe["single-stripe"]["fix"]

    small = DarshanLog()
    for number in range(3):
        small.add("POSIX", f"/{number}", opens=1, writes=999, write_size0=999, seq_writes=998,
                  bytes_written=999, last_written=998, write_time=10)
    assert {key: (each["files"], each["seconds"]) for key, each in advice_on(small).items()} == {
        "small-requests": (3, 30)}
    buffered = DarshanLog().add("STDIO", "/a", opens=1, writes=9999, bytes_written=9999,
                                write_time=50)
    assert advice_on(buffered) == {}

    def through_mpi(mpiio, posix):
        return DarshanLog(4).add("MPI-IO", "/a", -1, opens=4, bytes_written=1 << 30, **mpiio).add(
            "POSIX", "/a", -1, opens=4, writes=64, **{"bytes_written": 1 << 30, **posix})

    sieved = through_mpi(dict(coll_writes=4),
                         dict(bytes_written=4 << 30, reads=64, slowest_time=40))
    assert advice_on(sieved)["read-modify-write"]["seconds"] == 30
    late = through_mpi(dict(coll_writes=4, write_time=200, slowest_time=51), dict(slowest_time=1))
    assert advice_on(late)["large-cost"]["figures"]["slowest"] == 51
    broken = through_mpi(dict(writes=4), {}).add(
        "H5D", "/a:/x", -1, writes=4, bytes_written=1 << 30, collective=1)
    assert advice_on(broken)["collective-not-honoured"]["dataset"] == "/x"


def test_every_reading_command_takes_them():
    with_every_module().save("logs/2020/a.darshan")
    log = with_every_module(21, ">").save("logs/b.darshan")
    jobs = ask_json("jobs", "logs")["jobs"]
    assert [(job["bytes_written"], job["scheduler_job"]) for job in jobs] == [
        ((4 << 20) + 70, "4711")] * 2
    for words in (["--csv"], ["--counters"], ["--all", "--per-rank"], ["--html", "a.html"],
                  ["--by", "dataset"], ["--by", "directory"], ["--table", "ranks"]):
        assert "18446744" not in said("report", *words, log), words
    piped = execute("sh", "-c", f"cat {log} | {IOLEDGER} report --json /dev/stdin").stdout
    for words in ["export", "--log", "copy.iol"], ["merge", "-o", "merged.iol"]:
        execute(IOLEDGER, *words, log)
        assert ask_json("report", words[2]) == ask_json("report", log) == json.loads(piped)
    execute(IOLEDGER, "export", "--anonymise", "--log", "shared.iol", log)
    assert "scratch" not in said("report", "--json", "shared.iol")
    execute(IOLEDGER, "export", "--darshan", "again.darshan", log)
    assert ask_json("report", "again.darshan")["summary"]["bytes"] == (4 << 20) + 70
    assert "cannot be joined" in said("merge", "-o", "c.iol", log, "logs/2020/a.darshan", status=2)
    assert "record" in said("replay", log, status=2)

    code = ("import ioledger; files = ioledger.open('logs/b.darshan').files; "
            "print(files.failed_calls.isna().all(), files.bytes_written.max(), "
            "len(ioledger.jobs('logs')))")
    result = execute(sys.executable, "-c", code, env={"PYTHONPATH": BUILD / "python"})
    assert result.stdout.split() == ["True", str(4 << 20), "2"]


@pytest.mark.parametrize("layer", ["hdf5", "pnetcdf"])
def test_an_export_reads_back_and_compares_with_its_log(layer):
    result = (pnetcdf("debian").run("nonblocking") if layer == "pnetcdf" else
              profile(*DEBIAN.mpiexec(2), DEBIAN.build("parallel.c")))
    execute(IOLEDGER, "export", "--darshan", "a.darshan", result.log)
    again, *_ = files_of("a.darshan").values()
    (file,) = (each for each in result.report["files"] if each["path"] == again["path"])
    assert set(again["layers"]) == {layer, "mpiio", "posix"}
    for name, figures in again["layers"].items():
        keys = ["file_type_bytes_written"] if name == layer else [
            "bytes_written", "bytes_read", "write_seconds", "first_write_time", "last_write_time"]
        for key in "writes", "reads", "opens", *keys:
            assert figures[key] == pytest.approx(file["layers"][name][key], abs=1e-8), (name, key)
    if layer == "hdf5":
        assert "no clear change" in said("diff", "a.darshan", result.log)


def test_diff_compares_what_both_logs_have():
    result = profile(DEBIAN.build("serial.c"), "compressed")
    posix = result.layer("data.h5")
    log = DarshanLog().add("POSIX", str(Path("data.h5").absolute()), writes=1,
                           bytes_written=2 * posix["bytes_written"])
    text = said("diff", log.save(), result.log)
    assert "A has no record of a layer that was used" in text and "HDF5 unknown" in text
    assert "POSIX bytes" in text
    said("diff", "--fail-if-slower", "10%", "a.darshan", result.log, status=2)


def test_diff_gives_no_verdict_or_cause_from_what_darshan_did_not_see():
    ours = profile("dd", "if=/dev/zero", "of=out", "bs=1M", "count=50").log
    few = DarshanLog().add("POSIX", "/out", opens=1).save("few.darshan")
    assert "Darshan may have missed the rest" in said("diff", few, ours)
    slow = DarshanLog().add("POSIX", "/out", writes=50, bytes_written=50 << 20, write_time=1e-6)
    assert "By cause" not in said("diff", slow.save(), ours)
    assert "cannot be compared" in said("diff", *[DarshanLog().save("empty.darshan")] * 2)


def patched(data, offset, form, *values):
    return data[:offset] + struct.pack(form, *values) + data[offset + struct.calcsize(form):]


def test_a_damaged_or_absurd_log_is_refused_with_its_cause():
    sound = shared_file(DarshanLog(4)).to_bytes()
    bomb = zlib.compress(bytes(1 << 26))
    cases = {
        "truncated inside its header": sound[:1000],
        "places data past its": sound[:-1],
        "places data past": patched(sound, 72, "<Q", 1 << 63),
        "format 2.06": patched(sound, 0, "8s", b"2.06"),
        "darshan-convert": patched(sound, 16, "B", 1),
        "corrupt in its MPI-IO module": patched(sound, len(sound) - 3, "B", sound[-3] ^ 1),
        "corrupt in its POSIX module": patched(sound, 64, "<2Q", len(sound), len(bomb)) + bomb,
        "claims 1099511627776 ranks": DarshanLog(1 << 40).to_bytes(),
        "corrupt in its STDIO": DarshanLog(4).add("STDIO", "/a", 4).to_bytes(),
        "corrupt in its HEATMAP": DarshanLog().add_bytes(
            "HEATMAP", "heatmap:POSIX", 0, struct.pack("<d3q", 1, 1 << 50, 0, 0)).to_bytes(),
        "corrupt in its DXT_POSIX": DarshanLog().add_bytes(
            "DXT_POSIX", "/a", 0, struct.pack("<q64s2q", 0, b"", 1 << 60, 1)).to_bytes(),
        "corrupt in its LUSTRE": DarshanLog().add_bytes(
            "LUSTRE", "/a", 0, struct.pack("<2q", 1 << 40, 1)).to_bytes(),
        "darshan-merge": DarshanLog(seconds=-STARTED).to_bytes(is_compressed=False)}
    for cause, data in cases.items():
        Path("a.darshan").write_bytes(data)
        limited = f"ulimit -v 60000; exec {IOLEDGER} report a.darshan"
        assert cause in execute("sh", "-c", limited, status=2).stderr
    assert "it is left out" in said("jobs", ".")
