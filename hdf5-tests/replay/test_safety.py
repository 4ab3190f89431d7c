"""A replay stays in its own directory, leaves nothing behind, and explains what stops it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.harness import DEBIAN, IOLEDGER, SERIAL_HDF5, build, eventually, execute
from support.parallel_workload import MPIEXEC, mixed
from support.profiles import profile
from support.replays import record, record_scenario, remove_the_jobs_files, replay

CHANGING_CALLS = ("open,openat,creat,mkdir,mkdirat,unlink,unlinkat,rmdir,rename,renameat,renameat2,"
                  "link,linkat,symlink,symlinkat,truncate")


def refusal(*words, **options):
    remove_the_jobs_files()
    said = execute(IOLEDGER, *words, status=2, **options).stderr
    assert os.listdir() == []
    return " ".join(said.split())


def test_nothing_outside_the_new_directory_is_changed(workplace):
    """The job names its files by absolute paths, through `..`, and from inside an HDF5 file."""
    Path("script.py").write_text(f"""
import h5py, os
for name in "../up", "{workplace}/absolute", "{'../' * 20}{workplace}/far", "ufs:..", "...":
    open(name, "w").write("precious")
os.rename("../up", "../../{workplace.name}/moved")
os.remove("../absolute")
with h5py.File("../source.h5", "w") as file:
    file["x"] = range(10)
with h5py.File("links.h5", "w") as file:
    file["link"] = h5py.ExternalLink("{workplace}/source.h5", "/")
    file["link/x"][:] = 1
    file.create_dataset("e", data=range(10), external=[("{workplace}/raw", 0, 80)])
""")
    job = record(sys.executable, "script.py")
    Path("../place").mkdir()
    execute("strace", "-f", "-y", "-o", "../trace", f"-etrace={CHANGING_CALLS}", "-z", IOLEDGER,
            "replay", "--directory", "../place", job.log)
    changes = [line for line in Path("../trace").read_text().splitlines()
               if re.search(r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(?!open)\w+\(", line)]
    assert sum("/far" in line for line in changes) > 1
    for line in changes:
        directory = re.search(r"AT_FDCWD<(.*?)>|$", line)[1] or workplace / "place/ioledger-replay-"
        names = re.findall(r'"(.*?)"', line)
        for name in names[1:] if " symlink" in line else names:  # A link's text is not changed.
            path = os.path.normpath(os.path.join(directory, name))
            assert re.match(rf"{workplace}/(place/ioledger-replay-|spools|\.cache)|/dev/|/proc/",
                            path) or name.startswith("../place/ioledger-replay-"), line
    assert os.listdir("../place") == [] and Path("../moved").read_text() == "precious"


def test_a_log_without_a_recording():
    log = profile("sh", "-c", "echo a > out").log
    for words in ["replay"], ["advise", "--measure"], ["tune", "--replay"]:
        assert "no recording; make one with `ioledger run --record`" in refusal(*words, log)
    assert "no calls on data files" in refusal("replay", record("true").log)


def test_a_wrong_number_of_ranks():
    log = record_scenario("steps", 1).log
    assert "the recording has 2 ranks, and the launcher started 3" in refusal(
        "replay", "--launcher", f"{DEBIAN.tool('mpiexec')} -n 3", log)
    assert "no-such-launcher" in refusal("replay", "--launcher", "no-such-launcher", log)


def test_a_library_that_is_missing_or_static():
    library = Path(execute("gcc", "-print-file-name=libhdf5_serial.so").stdout.strip()).resolve()
    soname = re.search(r"soname: \[(.*)\]", execute("readelf", "-d", library).stdout)[1]
    Path(soname).write_bytes(library.read_bytes())
    log = record(build("serial.c", *SERIAL_HDF5), "plain", env={"LD_LIBRARY_PATH": Path.cwd()}).log
    assert f"{soname}: No such file or directory; name another with --library" in refusal(
        "replay", log)
    assert "cannot load a library: absent.so" in refusal("replay", "--library", "absent.so", log)
    assert "H5" in refusal("replay", "--library", "libm.so.6", log)
    assert "linked statically" in refusal("replay", record(*MPIEXEC, mixed("static-hdf5")).log)


def test_the_libraries_that_another_users_log_names_are_loaded_only_if_trusted():
    if os.getuid():
        pytest.skip("only root can give a log to another user")
    log = record(build("serial.c", *SERIAL_HDF5), "plain").log
    os.chown(log, 12345, 12345)
    assert "the log is another user's" in refusal("replay", log)
    assert replay(log, "--trust").layer("data.h5", "hdf5")["writes"]


def test_too_little_free_space():
    """The job reads both ends of sparse files, which together are larger than the file system."""
    space = os.statvfs(".")
    size = 1 << 40
    names = [str(number) for number in range(space.f_blocks * space.f_frsize // size + 1)]
    for name in names:
        execute("truncate", "-s", size, name)
    job = record("sh", "-c", 'head -c1 "$@"; tail -c1 "$@"', "sh", *names)
    said = refusal("replay", job.log)
    assert re.search(r"it needs [\d.]+ TiB, and \. has .* free", said), said


def test_options_that_make_no_sense():
    log = record("sh", "-c", "echo a > out").log
    assert "cannot use the directory absent" in refusal("replay", "--directory", "absent", log)
    assert "at least 1" in refusal("replay", "--repeats", 0, log)
    assert "--directory needs --measure" in refusal("advise", "--directory", ".", log)
    assert "--launcher needs --replay" in refusal("tune", "--launcher", "srun", "true")
    kept = log.read_bytes()
    assert str(log) in refusal("replay", "-o", log, log) and log.read_bytes() == kept


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_cleans_up(number, spools):
    log = record("sh", "-c", "exec > out; echo a; sleep 1; echo b").log
    remove_the_jobs_files()
    running = subprocess.Popen([IOLEDGER, "replay", "--pauses", log], stderr=subprocess.PIPE,
                               text=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    eventually(lambda: any("out" in names for _, _, names in os.walk(".")))
    running.send_signal(number)
    assert "interrupted" in running.communicate(timeout=30)[1] and running.returncode == 2
    assert os.listdir() == [] and spools() == []
