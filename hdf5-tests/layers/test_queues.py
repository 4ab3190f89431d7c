"""io_uring, kernel AIO and syscall(): the workload's arithmetic, and fio's own totals."""

import json
import os
from pathlib import Path

import pytest

from support.harness import IOLEDGER, build, execute, line_of
from support.profiles import profile

BLOCK, BLOCKS = 4096, 64
LINKS = {"shared": ["-luring", "-laio"], "static": ["-l:liburing.a", "-l:libaio.a", "-s"],
         "fully static": ["-static", "-luring", "-laio"],
         "fully static, stripped": ["-static", "-s", "-luring", "-laio"]}


def profile_queues(scenario, link="shared", **options):
    result = profile(build("queues.c", *LINKS[link]), scenario, status=None, **options)
    if result.result.returncode == 77:
        pytest.skip("io_uring is not allowed here")
    assert result.result.returncode == 0, result.result.stderr
    return result


@pytest.mark.slow_unless(link=["shared"])
@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("scenario", ["plain_ring", "same_tags", "registered", "kernel_aio",
                                      "by_number"])
def test_bytes_calls_and_offsets_of_each_file(scenario, link):
    result = profile_queues(scenario, link).assert_sound()
    keys = ("bytes_read", "reads", "bytes_written", "writes", "write_extent", "consecutive_writes")
    assert [result.layer("a")[key] for key in keys] == [
        BLOCKS * BLOCK, BLOCKS, BLOCKS * BLOCK, BLOCKS, BLOCKS * BLOCK, BLOCKS - 1]
    assert result.bytes("b") == (0, BLOCKS // 2 * BLOCK)
    assert result.layer("a")["read_seconds"] > 0 < result.layer("a")["write_seconds"]
    if scenario != "by_number":
        requests = result.layer("a")["requests"]
        assert (requests["posted_writes"], requests["completed_reads"]) == (BLOCKS, BLOCKS)
        assert requests["write_flight_seconds"] > 0


def test_a_request_has_the_programs_line():
    sources = {site["source"].rpartition("/")[2] for site in profile_queues("kernel_aio").file(
        "a")["sites"] if site["writes"]}
    assert sources == {f"queues.c:{line_of('queues.c', 'io_submit(context, DEPTH')}"}


def test_a_completion_that_needs_no_call_a_sync_and_a_failure():
    result = profile_queues("peeked_and_failed").assert_sound()
    assert [result.layer("a")[key] for key in ("bytes_written", "synced_bytes", "syncs")] == [
        BLOCK, BLOCK, 1]
    assert result.layer("b")["requests"]["failed_writes"] == 1
    (failure,) = result.report["summary"]["failures"]
    assert "Bad file descriptor" in failure.values() and result.bytes("b") == (0, 0)


def test_waiting_for_a_pipe_is_no_files_time():
    result = profile_queues("waits_for_a_pipe").assert_sound()
    (pipes,) = (pool["layers"]["posix"] for pool in result.report["pools"]
                if "pipes" in pool["name"])
    assert pipes["read_seconds"] > 0.15 and result.layer("a")["read_seconds"] == 0


def test_waiting_for_a_timer_is_no_files_time():
    posix = profile_queues("waits_for_a_timer").assert_sound().layer("a")
    assert (posix["bytes_read"], posix["read_seconds"]) == (BLOCK, 0)


def test_requests_on_names_are_their_directorys():
    posix = profile_queues("on_names").assert_sound().layer("tree")
    assert posix["other_calls"] == 1 + 2 * BLOCKS and posix["meta_seconds"] > 0


@pytest.mark.parametrize("scenario, route", [("polled", "entry"), ("mistakable", "entry"),
                                             ("plain_ring", "imports")])
def test_a_ring_that_cannot_be_followed_is_flagged(scenario, route):
    result = profile_queues(scenario, options=["--attach", route])
    assert result.faulty_layers() == {"posix": "partial"} and "io-uring" in result.findings


@pytest.mark.slow_unless(engine=["io_uring"])
@pytest.mark.parametrize("engine", [
    "sync", "psync", "vsync --iodepth=1", "pvsync", "pvsync2", "posixaio", "splice", "libaio",
    "libaio --userspace_reap --iodepth_batch_complete_min=0", "io_uring",
    "io_uring --registerfiles --nonvectored=0 --thread", "io_uring --force_async=2 --fsync=8"])
def test_each_of_fios_engines_gives_its_own_totals(engine):
    profile_queues("plain_ring")
    Path("data").write_bytes(os.urandom(4 << 20))
    result = profile("fio", "--name=job", "--filename=data", "--size=4m", "--bs=16k", "--rw=randrw",
                     "--iodepth=8", "--output-format=json", *f"--ioengine={engine}".split())
    printed = result.assert_sound().result.stdout
    (job,) = json.loads(printed[printed.index("{"):])["jobs"]
    assert [result.layer("data")[key] for key in ("bytes_read", "reads", "bytes_written", "writes")
            ] == [job[way][key] for way in ("read", "write") for key in ("io_bytes", "total_ios")]


def test_liburing_linked_into_another_shared_library():
    library = build("queues.c", "-shared", "-fPIC", "-l:liburing.a", "-laio")
    execute("gcc", "-o", "program", library)  # whose main() is the library's
    result = profile("./program", "plain_ring", status=None)
    if result.result.returncode == 77:
        pytest.skip("io_uring is not allowed here")
    assert result.assert_sound().bytes("a") == (BLOCKS * BLOCK, BLOCKS * BLOCK)


def test_a_ring_that_a_shared_library_hides_leaves_posix_partial():
    library = build("queues.c", "-shared", "-fPIC", "-s", "-l:liburing.a", "-laio",
                    "-Wl,--exclude-libs,ALL")
    execute("gcc", "-o", "program", library)
    result = profile("./program", "plain_ring", status=None)
    if result.result.returncode == 77 or "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("io_uring is not allowed here, or there is a seccomp filter")
    assert "io-uring" in [finding["id"] for finding in result.check["findings"]]
    assert profile("./program", "by_number").assert_sound()
    assert profile("touch", "unused").assert_sound()


@pytest.mark.parametrize("scenario", ["plain_ring", "kernel_aio"])
def test_a_relinked_static_program_does_not_hook_the_profilers_own_calls(scenario):
    relinked = build("queues.c", *LINKS["fully static"], compiler=[IOLEDGER, "cc", "gcc"])
    result = profile(relinked, scenario, status=None)
    if result.result.returncode == 77:
        pytest.skip("such queues are not allowed here")
    assert result.result.returncode == 0
    assert result.assert_sound().bytes("a") == (BLOCKS * BLOCK, BLOCKS * BLOCK)
