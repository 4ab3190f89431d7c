"""A file stays one file through renames and links, and two files stay apart."""

import os
import re
import sys
from pathlib import Path

import pytest

from support.harness import IOLEDGER, execute
from support.profiles import Profile, data_files, profile, profile_script


def test_a_rename_by_another_process_leaves_one_file():
    result = profile("sh", "-c", "printf abc > draft; mv draft final; printf de >> final")
    assert result.assert_sound().bytes("final") == (0, 5)


def test_a_file_that_replaces_another_is_not_shown_as_removed():
    result = profile("sh", "-c", "echo a > f; echo b > new; mv new f; echo c > gone; rm gone")
    assert [result.file(name)["removed"] for name in ("f", "gone")] == [False, True]


def test_an_inode_that_another_process_freed_is_another_file():
    result = profile("sh", "-c", "printf a > stage; mv stage first; rm first; printf bcd > stage")
    assert (result.assert_sound().bytes("first"), result.bytes("stage")) == ((0, 1), (0, 3))


def test_installed_files_have_their_links_resolved_too():
    real = Path("real/lib/python3.11")
    real.mkdir(parents=True)
    Path("env").symlink_to("real")
    for name, size in ("plain", 10), ("target", 20), ("other", 40):
        (real / name).write_bytes(bytes(size))
    (real / "link").symlink_to("target")
    through = Path("env/lib/python3.11").absolute()
    script = 'for name; do read -r line <"$name"; done; true'
    result = profile("sh", "-c", script, "sh", *(through / name for name in
                                                 ("plain", "link", "other", "../python3.11/plain")))
    assert {path: result.bytes(path)[0] for path in result.files if "python3.11" in path} == {
        str(real.absolute() / name): size
        for name, size in [("plain", 20), ("target", 20), ("other", 40)]}


@pytest.mark.parametrize("change, written", [
    # Another process moves the directory, and makes a new one in its place.
    ("os.system('mv d old; mkdir d')", {"old/first", "d/second"}),
    ("os.rename('d', 'old'); os.symlink('old', 'd')", {"old/first", "old/second"}),
    ("os.system('mv d old; ln -s old d')", {"old/first", "old/second"}),
    ("os.mkdir('e'); os.remove('d/first'); os.rmdir('d'); os.symlink('e', 'd')",
     {"d/first", "e/second"}),
    ("os.mkdir('e'); os.symlink('../e/other', 'd/second')", {"d/first", "e/other"}),
    ("os.mkdir('e'); os.chdir('e'); os.mkdir('d')", {"d/first", "e/d/second"}),
])
def test_a_second_file_has_its_own_path_whatever_became_of_the_firsts_directory(change, written):
    os.mkdir("d")
    result = profile_script(f"import os\nopen('d/first', 'w').write('1')\n{change}\n"
                            "open('d/second', 'w').write('2')")
    assert {os.path.relpath(path) for path in result.files
            if path.startswith(os.getcwd()) and result.bytes(path)[1]} == written


def test_a_file_with_two_names_has_the_one_that_was_used():
    for snapshot in "monday", "tuesday":
        os.mkdir(snapshot)
    Path("monday/first").write_text("1")
    Path("monday/same").write_text("22")
    os.link("monday/same", "tuesday/same")
    os.symlink("monday", "latest")
    result = profile_script("import os\nopen('latest/first').read()\n"
                            "os.system('ln -sfn tuesday latest')\nopen('latest/same').read()")
    assert result.bytes("tuesday/same") == (2, 0)


def test_names_in_an_excluded_directory_take_no_memory():
    Path("x").touch()
    result = profile_script("""
import os, resource
directory = os.open(".", os.O_RDONLY)
peaks = []
for calls in 10, 100000:
    for _ in range(calls):
        os.stat("x", dir_fd=directory)
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print(peaks[1] - peaks[0])""", env={"IOLEDGER_INCLUDE": "*.dat"})
    assert int(result.result.stdout) < 1000


def test_the_kernel_is_asked_for_a_directorys_path_and_not_for_each_files():
    device = os.stat(".").st_dev
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 6):
        pytest.skip("this kernel has no openat2")
    if not os.path.exists(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"):
        pytest.skip("the working directory is not on a local disk")
    for number in range(500):
        Path(f"file-{number}").touch()
    trace = execute("strace", "-f", "-ereadlinkat", IOLEDGER, "run", "-q", "-o",
                    "job.iol", "du", "-s", ".").stderr
    assert trace.count("/proc/self/fd/") < 50
    assert {os.path.abspath(f"file-{number}") for number in range(500)} <= set(
        Profile("job.iol").files)


def test_a_file_is_followed_into_and_out_of_an_installation():
    Path("lib/python3").mkdir(parents=True)
    inside = Path("lib/python3").absolute()
    result = profile("sh", "-c", 'echo 1 >a; mv a "$0/b"; echo 22 >"$0/c"; mv "$0/c" d', inside)
    assert {path: result.bytes(path)[1] for path in result.files if path.startswith(os.getcwd())
            and result.bytes(path)[1]} == {f"{inside}/b": 2, os.path.abspath("d"): 3}


def test_files_follow_many_renames_of_their_directories():
    result = profile_script("""
import os
os.mkdir("chain-0")
for n in range(300):
    os.makedirs("new/inner")
    for path in "new/inner/file", f"chain-{n}/{n}":
        with open(path, "w") as file:
            file.write("x" * n)
    os.rename("new", f"done-{n}")
    os.rename(f"chain-{n}", f"chain-{n + 1}")""")
    for n in range(300):
        assert result.bytes(f"done-{n}/inner/file") == result.bytes(f"chain-300/{n}") == (0, n)


def test_a_path_longer_than_the_kernel_tells_keeps_its_bytes():
    script = ("import os\nfor i in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)\n"
              "for size in 10, 20: os.mkdir('e'); os.chdir('e'); "
              "open('out', 'w').write('x' * size)")
    result = profile(sys.executable, "-c", script).assert_sound()
    assert sorted(size for path, size in data_files(result).items() if path.endswith("/out")) == [
        (0, 10), (0, 20)]
