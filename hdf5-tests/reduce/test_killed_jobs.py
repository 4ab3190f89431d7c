"""A job that is killed, or whose collector is, still gets its log."""

import os
import random
import signal

import pytest

from support.harness import DEBIAN, IOLEDGER, PRELOAD, eventually, execute
from support.posix_workloads import assert_all_counted, build_safety, finished_writes, start_endless
from support.profiles import Profile, profile


@pytest.mark.parametrize("ending, number", [("crash", 11), ("15", 15), ("9", 9)])
def test_a_killed_process_keeps_its_calls(ending, number):
    result = profile(build_safety(), "ends", ending, status=-number)
    assert_all_counted(result)
    assert not result.job["complete"] and result.faulty_layers() == {}


@pytest.mark.slow_unless(ending=["abort", "9"])
@pytest.mark.parametrize("place", ["before", "after", "preload"])
@pytest.mark.parametrize("ending", ["abort", "9", "11", "unfinalized"])
def test_a_job_that_is_cut_short_leaves_a_log(ending, place, spools):
    run = [IOLEDGER, "run", "-o", "log.iol"]
    front = {"before": run + DEBIAN.mpiexec(2), "after": DEBIAN.mpiexec(2) + run,
             "preload": DEBIAN.mpiexec(2)}[place]
    execute(*front, DEBIAN.build("mpiio.c"), "ends", ending, status=None,
            env={**PRELOAD, "IOLEDGER_LOG": "log.iol"} if place == "preload" else {})
    eventually(lambda: not spools())
    result = Profile("log.iol")
    assert result.bytes("data", "mpiio") == result.bytes("data") == (0, 2000)
    assert not result.job["complete"] and result.faulty_layers() == {}
    if ending != "unfinalized":
        (waiting,) = [each for each in result.job["cut_short"] if each["rank"] == 0]
        assert waiting["inside"] == f"MPI_File_set_view on {os.path.abspath('data')}"


@pytest.mark.slow
def test_200_kills_at_random_moments_lose_no_call():
    generator = random.Random(200)
    for _ in range(200):
        job, pid = start_endless(IOLEDGER, "run", "-o", "log.iol")
        for _ in range(generator.randrange(60)):
            finished_writes()
        os.kill(pid, signal.SIGKILL)
        assert job.wait(20) == -signal.SIGKILL
        job.stdout.close()
        lines = execute(IOLEDGER, "report", "--counters", "--path=/work/out", "log.iol").stdout
        writes = int(lines.split("\twrites\t")[1].split()[0])
        assert finished_writes() <= writes <= os.path.getsize("out") // 10
        os.remove("out")


def test_a_killed_run_is_pointed_out_and_recovered(spools):
    job, pid = start_endless(IOLEDGER, "run", "-o", "log.iol", start_new_session=True)
    eventually(finished_writes)
    os.killpg(job.pid, signal.SIGKILL)
    job.communicate()
    (orphan,) = spools()
    eventually(lambda: f"ioledger merge -o LOG {orphan}" in profile("true").result.stderr)

    damaged = next(orphan.glob(f"{pid}-*.spool"))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:5000])
    assert "truncated" in execute(IOLEDGER, "merge", "-o", "a.iol", orphan, status=2).stderr
    execute(IOLEDGER, "merge", "--salvage", "-o", "a.iol", orphan)
    assert "lost-records" in Profile("a.iol").findings
    damaged.write_bytes(whole)

    execute(IOLEDGER, "merge", "-o", "log.iol", orphan)
    assert Profile("log.iol").layer("out")["writes"] >= finished_writes()
    assert spools() == []


@pytest.mark.slow
@pytest.mark.parametrize("mishap", ["prlimit --as=$((8 << 20)) --pid", "kill -SEGV"])
def test_run_waits_for_the_job_and_writes_its_log_whatever_befalls_its_collector(mishap):
    script = (f"sleep 0.2; {mishap} $(pgrep -P $PPID -x ioledger); "
              "seq 30000 | xargs touch; sleep 1.5; echo done; exit 7")
    result = execute(IOLEDGER, "run", "-o", "../a.iol", "sh", "-c", script, status=7)
    assert result.stdout == "done\n"
    assert "so another takes over" in result.stderr
    assert os.path.abspath("30000") in Profile("../a.iol").files


def injecting(fault):
    """What runs a command with a fault in some system calls, which is written as for strace."""
    return ["strace", "-f", "-o", "/dev/null", "-e", f"inject={fault}"]


SHORT_JOB = ["sh", "-c", "echo a > out"]


def test_the_records_stay_if_the_second_collector_dies_too():
    result = execute(*injecting("/^rename:signal=KILL"), IOLEDGER, "run", "-o", "../a.iol",
                     *SHORT_JOB)
    assert "records are whole" in result.stderr
    execute(IOLEDGER, "merge", "-o", "../a.iol", result.stderr.split()[-1])
    assert Profile("../a.iol").bytes("out") == (0, 2)


@pytest.mark.slow_unless(fault=["signal=SEGV"])
@pytest.mark.parametrize("fault", ["signal=SEGV", "delay_exit=11s"])
def test_an_analysis_that_crashes_or_hangs_loses_no_small_log(fault):
    """A small log is analysed before it is written. That begins with a call of `alarm`."""
    result = profile(*SHORT_JOB, before=injecting(f"?alarm,setitimer:{fault}:when=1"),
                     env={"IOLEDGER_SAMPLE": 0})
    assert "so another takes over" in result.result.stderr
    assert result.assert_sound().bytes("out") == (0, 2)


def test_a_log_is_not_sent_to_a_stream_twice():
    """The collector dies as it begins to remove the spools."""
    result = execute("sh", "-c", '"$@" | cat > ../a.iol', "sh", *injecting("unlink:signal=KILL"),
                     IOLEDGER, "run", "-o", "/dev/stdout", *SHORT_JOB)
    assert "(Killed)" in result.stderr
    assert Profile("../a.iol").bytes("out") == (0, 2)


def test_a_second_collector_tells_of_spools_that_are_gone():
    script = ("head -c 1000 /dev/zero > out; until pkill -9 -P $PPID -x ioledger; do :; done; "
              "exec rm -r $IOLEDGER_SPOOL_DIR/*/*@*")
    result = profile("sh", "-c", script)
    assert "so another takes over" in result.result.stderr
    assert "lost-records" in result.findings


def test_a_recovered_log_is_private(spools):
    execute(IOLEDGER, "run", "-o", "job.iol", "sh", "-c",
            "echo a > out; until [ -e job.iol ]; do sleep 0.1; done; kill -9 0", status=-9,
            env={"IOLEDGER_INTERVAL": 1}, start_new_session=True)
    eventually(lambda: execute(IOLEDGER, "recover", umask=0) and not spools())
    assert os.stat("job.iol").st_mode & 0o777 == 0o600
    assert Profile("job.iol").job["as_of"] is None
