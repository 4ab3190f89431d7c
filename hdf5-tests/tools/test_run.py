"""`ioledger run` passes on signals, descriptors and variables, and works in any directory."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.harness import DEBIAN_OPEN_MPI, IOLEDGER, build, execute, linkage
from support.posix_workloads import DD
from support.profiles import Profile, data_files, profile
from support.requirements import conda_stack


def test_signals_and_descriptors_reach_the_command():
    script = "trap 'echo got >&$0; exit 5' TERM; echo ready; while :; do sleep 0.05; done"
    with open("inherited", "w") as inherited:
        job = subprocess.Popen([IOLEDGER, "run", "-olog.iol", "bash", "-c", script,
                                str(inherited.fileno())], stdout=subprocess.PIPE,
                               pass_fds=[inherited.fileno()])
    job.stdout.readline()
    job.terminate()
    assert job.wait(20) == 5
    assert Path("inherited").read_text() == "got\n"
    assert Profile("log.iol").bytes("inherited") == (0, 4)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once_whether_it_is_for_the_process_or_its_group(send):
    count = ("import signal; only = {signal.SIGRTMIN}; "
             "signal.pthread_sigmask(signal.SIG_BLOCK, only); print(flush=True); input(); "
             "print(len(list(iter(lambda: signal.sigtimedwait(only, 0.3), None))))")
    job = subprocess.Popen([IOLEDGER, "run", "-qolog.iol", sys.executable, "-c", count], text=True,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    job.stdout.readline()
    for _ in range(3):
        send(job.pid, signal.SIGRTMIN)
    assert job.communicate("\n", timeout=20)[0] == "3\n"


@pytest.mark.slow
@pytest.mark.parametrize("place", ["file", "variable", "option", "tune"])
@pytest.mark.parametrize("name", ["openmpi4-hdf5-1.14", "openmpi5-hdf5-2"])
def test_open_mpis_own_list_of_variables_still_holds(name, place):
    stack = conda_stack(name)
    value = "ONE=a:b;TWO=c"
    Path(".openmpi").mkdir()
    if place == "file":
        Path(".openmpi/mca-params.conf").write_text(f"mca_base_env_list = {value}\n")
    Path("tune").write_text("--mca mca_base_env_list ONE=a:b\n")
    options = {"option": ["--mca", "mca_base_env_list", value], "tune": ["--tune", "tune"]}
    env = {**stack.env, "HOME": os.getcwd(),
           **({"OMPI_MCA_mca_base_env_list": value} if place == "variable" else {})}
    command = [*stack.mpiexec(1), *options.get(place, []), "sh", "-c", 'echo "$ONE $TWO"']
    result = profile(*command, env=env).assert_sound()
    assert result.result.stdout == execute(*command, env=env).stdout and result.job["ranks"] == 1


def test_open_mpi_is_asked_for_its_list_without_loading_its_components():
    execute("strace", "-ff", "-o", "trace", "-e", "trace=execve,openat", IOLEDGER, "run", "-q",
            *DEBIAN_OPEN_MPI.mpiexec(1), "true", env=DEBIAN_OPEN_MPI.env)
    traces = [path.read_text() for path in Path().glob("trace.*")]
    (asking,) = [trace for trace in traces if re.search(r'^execve\("\S*/ompi_info"', trace, re.M)]
    component = re.compile(r"/mca_\w+\.so")
    assert not component.search(asking) and any(map(component.search, traces))


def test_the_log_goes_into_a_deep_working_directory(monkeypatch):
    deep = Path(*["d" * 200] * 6)
    deep.mkdir(parents=True)
    monkeypatch.chdir(deep)
    shutil.copy("/bin/dd", "app")
    execute(IOLEDGER, "run", "./app", *DD.split()[1:], "if=/dev/zero", "of=out")
    (log,) = Path().glob("app-*.iol")
    assert Profile(log).assert_sound().bytes("out") == (0, 1000)


def test_a_colon_in_the_working_directory(monkeypatch):
    Path("run 12:30/sub").mkdir(parents=True)
    monkeypatch.chdir("run 12:30")
    script = "echo a > sub/a; echo bb > b"
    assert data_files(profile("sh", "-c", script, options=["--include", "sub/*"])) == {
        "sub/a": (0, 2)}
    assert data_files(profile("sh", "-c", script, options=["--exclude", "sub/*"])) == {"b": (0, 3)}
    shutil.copy(build("parallel.c", *linkage(True, True)), "sub/full")
    execute("strip", "-o", "app", "sub/full")
    result = profile("./app", options=["--symbols", "sub/full", "--no-search"]).assert_sound()
    assert result.states["hdf5"] == "captured"
