"""What the commands may write over, and who may read what they write."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.harness import (BUILD, DEBIAN, IOLEDGER, build, execute, strace_bytes,
                             strace_prefix)
from support.profiles import Profile

WRITE = ["sh", "-c", "echo abc > out"]


def make_log(name, *options):
    execute(IOLEDGER, "run", "-o", name, *options, *WRITE)
    return Path(name).read_bytes()


def mode_of(name):
    return os.stat(name).st_mode & 0o777


@pytest.mark.parametrize("launcher", [[], DEBIAN.mpiexec(2)])
@pytest.mark.parametrize("name", ["data.h5", "link", "app"])
def test_run_refuses_to_put_its_log_over_another_file(name, launcher):
    Path("data.h5").write_text("precious")
    os.symlink("data.h5", "link")
    program = Path(shutil.copy("/bin/touch", "app")).read_bytes()
    result = execute(*launcher, IOLEDGER, "run", "-o", name, "./app", "ran", status=2)
    assert "it is not a log" in result.stderr and not Path("ran").exists()
    assert Path("data.h5").read_text() == "precious" and Path("app").read_bytes() == program


def test_run_replaces_an_empty_file_and_an_earlier_log():
    Path("job").touch()
    assert make_log("job") != make_log("job")
    assert Profile("job").bytes("out") == (0, 4)


@pytest.mark.parametrize("launcher", [[], DEBIAN.mpiexec(1)])
@pytest.mark.parametrize("making, test", [
    ("echo precious > made", "grep -q precious made"), (": > made", "test -f made -a ! -s made"),
    ("cat old > made", "cmp old made"), ("cat old > new; mv new made", "cmp old made"),
    ("mkdir made", "test -d made"), ("sleep 0.1; mkfifo made", "test -p made")])
def test_a_file_that_the_job_makes_under_the_logs_name_is_kept(making, test, launcher):
    make_log("old")
    result = execute(*launcher, IOLEDGER, "run", "-o", "made", "sh", "-c", f"echo a > a; {making}")
    execute("sh", "-c", test)
    (log,) = Path().glob("*.iol")
    assert log.name in result.stderr and Profile(log).bytes("a") == (0, 2)


@pytest.mark.parametrize("command", [
    "report --html {} a", "diff --html {} a b", "diff --html {} b a", "advise --hints {} a",
    "export --darshan {} a", "export --trace {} a", "tune -o {} true"])
@pytest.mark.parametrize("name", ["a", "./symbolic", "hard", "bystander"])
def test_nothing_else_takes_the_place_of_a_log(command, name):
    logs = {each: make_log(each, "--trace") for each in ("a", "b", "bystander")}
    os.symlink("a", "symbolic")
    os.link("a", "hard")
    assert "will not replace" in execute(IOLEDGER, *command.format(name).split(), status=2).stderr
    assert logs == {each: Path(each).read_bytes() for each in logs}


@pytest.mark.parametrize("command", [
    "tune -o link --hints input true", "tune -o link cat input", "tune -o link dd if=input",
    "tune -o link input", "merge --force -o link a", "export --force --log link a"])
def test_no_output_replaces_an_input_or_puts_a_log_over_another_file(command):
    make_log("a")
    Path("input").write_text("cb_nodes 2\n")
    os.chmod("input", 0o755)
    os.symlink("input", "link")
    result = execute(IOLEDGER, *command.split(), status=2, env={"PATH": f"{Path.cwd()}:/bin"})
    assert "will not replace" in result.stderr and Path("input").read_text() == "cb_nodes 2\n"


@pytest.mark.parametrize("command", [
    [IOLEDGER, "merge", "-o", "b"], [IOLEDGER, "export", "--log", "b"],
    [IOLEDGER, "export", "--anonymise", "--log", "b"], [BUILD / "bin/ioledger-reduce", "-o", "b"]])
def test_another_jobs_log_is_replaced_only_by_force(command):
    make_log("a")
    other = make_log("b")
    assert "--force" in execute(*command, "a", status=2).stderr and Path("b").read_bytes() == other
    execute(*command, "--force", "a")
    assert Profile("b").job["started"] == Profile("a").job["started"]
    execute(*command, "a")


def test_a_merge_into_the_jobs_own_log_loses_nothing():
    execute(IOLEDGER, "run", "-o", "job", "sh", "-c", "echo a > a; /bin/echo b > b; "
            'cp "$IOLEDGER_SPOOL_DIR"/*/*@*/$$-*.spool one.spool')
    assert "still does" in execute(IOLEDGER, "merge", "-o", "job", "one.spool").stderr
    assert Profile("job").job["processes"] == 3  # sh, echo and cp
    assert Profile("job").bytes("b") == (0, 2)


def test_merge_passes_over_a_fifo_in_a_directory():
    os.mkdir("parts")
    make_log("parts/a.iol")
    for name in "b.iol", "c.spool":
        os.mkfifo(f"parts/{name}")
    execute(IOLEDGER, "merge", "-o", "all", "parts", timeout=10)
    assert Profile("all").bytes("out") == (0, 4)


@pytest.mark.parametrize("redirection", [">>", ">", "| cat >"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_a_stream_is_written_through(name, redirection):
    make_log("a")
    os.symlink("/dev/stdout", "link")
    execute("sh", "-c", f"(echo before; {IOLEDGER} report --html {name} a; echo after) "
            f"{redirection} job.out")
    lines = Path("job.out").read_text().splitlines()
    assert (lines[0], lines[1].lower(), lines[-1]) == ("before", "<!doctype html>", "after")


def test_a_fifo_that_nothing_reads_does_not_hold_run_up():
    os.mkfifo("fifo")
    said = execute(IOLEDGER, "run", "-o", "fifo", "true").stderr
    assert "nothing reads that FIFO" in said and len(list(Path("../spools").rglob("*.iol"))) == 1


def test_a_log_is_written_through_to_a_descriptor_or_refused():
    with open("log", "wb") as log:
        subprocess.run([IOLEDGER, "run", "-o", "/dev/stdout", *WRITE], stdout=log, check=True)
        assert os.fstat(log.fileno()).st_ino == os.stat("log").st_ino
    assert Profile("log").bytes("out") == (0, 4)
    result = execute(*DEBIAN.mpiexec(2), IOLEDGER, "run", "-o", "/dev/stdout", "true", status=2)
    assert "before the launcher" in result.stderr


@pytest.mark.parametrize("command", [
    "run -o new true", "merge -o new a", "export --log new a", "export --darshan new a"])
def test_a_new_log_is_private_and_a_replaced_one_keeps_its_mode(command):
    make_log("a")
    execute(IOLEDGER, *command.split(), umask=0)
    assert mode_of("new") == 0o600
    os.chmod("new", 0o664)
    execute(IOLEDGER, *command.split(), umask=0o077)
    assert mode_of("new") == 0o664


def test_a_log_with_a_default_name_is_private():
    execute(IOLEDGER, "run", *WRITE, umask=0)
    assert [mode_of(log) for log in Path().glob("*.iol")] == [0o600]


@pytest.mark.parametrize("command", ["report --html", "advise --hints"])
def test_a_private_file_stays_private_when_it_is_replaced(command):
    make_log("a")
    Path("old").touch(0o600)
    execute(IOLEDGER, *command.split(), "old", "a", umask=0)
    assert mode_of("old") == 0o600 and Path("old").read_text()


def test_run_reads_only_the_head_of_the_log_that_it_replaces():
    run = [IOLEDGER, "run", "-q", "-o", "job.iol"]
    execute(*run, build("posix.c"), "many_files", 3000, "remove")
    assert Path("job.iol").stat().st_size > 100_000
    execute(*strace_prefix(Path("traces")), *run, "true")
    assert 0 < strace_bytes(Path("traces"))[str(Path("job.iol").absolute())][0] < 50_000
    assert Path("job.iol").stat().st_size < 10_000
