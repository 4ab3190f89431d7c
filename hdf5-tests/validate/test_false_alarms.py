"""Healthy programs that are easy to misread get no finding."""

import shutil
import sys
from pathlib import Path

import pytest

from support.harness import IOLEDGER, build, execute
from support.profiles import data_files, profile, profile_script
from support.requirements import need


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_workers_is_complete(method):
    result = profile_script(f"""
import multiprocessing, time
def work(number):
    with open(f"out-{{number}}", "wb") as file:
        file.write(bytes(1000))
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(3) as pool:
        pool.map(work, range(12), 1)
        for _ in range(3):
            pool.apply_async(time.sleep, [60])
        time.sleep(0.5)""").assert_sound()
    assert [result.bytes(f"out-{number}") for number in range(12)] == [(0, 1000)] * 12


def test_probes_stay_out_of_the_headline_and_are_not_data():
    result = profile_script("""
import h5py, os
os.makedirs("directory")
with h5py.File("data.h5", "a") as file:
    file.require_group("a/b")["x"] = [1]
    assert file.get("missing") is None and "c/d" not in file
for probe in (lambda: os.stat("data.h5/inside"), lambda: os.listdir("data.h5"),
              lambda: open("data.h5", "x"), lambda: open("directory"), lambda: open("never"),
              lambda: h5py.File("never.h5")):
    try:
        probe()
    except OSError:
        pass""").assert_sound()
    assert "failed" not in execute(IOLEDGER, "report", result.log).stdout.split("captured")[0]
    assert [result.file(name)["role"] for name in ("data.h5", "directory", "never", "never.h5")
            ] == ["data", "directory", "absent", "absent"]


def test_asking_a_launcher_for_its_version_is_no_launch(stack):
    profile(stack.tool("mpiexec"), "--version", env=stack.env).assert_sound()


def test_darshans_mapped_counters_are_no_false_alarm():
    """`./dev bench export` runs the real Darshan."""
    result = profile(sys.executable, "-c", "import mmap; name = 'me_app_id7_mmap-log-1-0.darshan';"
                     "f = open(name, 'w+b', 0); f.write(bytes(4 << 20)); mmap.mmap(f.fileno(), 0)")
    assert data_files(result.assert_sound()) == {}


def test_java_is_no_false_alarm():
    need("java")
    Path("Main.java").write_text("""class Main { public static void main(String[] words)
        throws Exception { new java.io.FileOutputStream("out").write(new byte[10]); } }""")
    assert data_files(profile("java", "Main.java").assert_sound())["out"] == (0, 10)


@pytest.mark.parametrize("script", [
    "os.system('echo a > f; mv f old; echo a longer line > f')",
    "os.system('ldd /bin/ls > /dev/null')",
    "[subprocess.Popen(['/bin/true']).terminate() for _ in range(20)]",
    "t = threading.Thread(target=lambda: open('f', 'w').write('a' * 99999)); t.start(); t.join();"
    "os.execv('/bin/true', ['true'])",
    "[ctypes.CDLL(None).dlopen(b'libaec.so.0', 6) for _ in range(50)]"])
def test_everyday_habits_raise_no_alarm(script):
    imports = "import ctypes, os, subprocess, threading"
    result = profile("/usr/bin/python3", "-c", f"{imports}; {script}")
    assert result.check["findings"] == []


def test_a_hosts_first_job_is_not_charged_with_the_plans_of_what_it_loads():
    """The copies have no plans yet. Each plan is far larger than what the loader reads."""
    library = execute("gcc", "-print-file-name=libhdf5_serial.so").stdout.strip()
    copies = [shutil.copy(library, f"./libhdf5-{number}.so") for number in range(4)]
    profile(build("loader.c"), *copies).assert_sound()


def test_pythons_imports_raise_no_alarm():
    result = profile("/usr/bin/python3", "-c", "import ctypes.util, json, multiprocessing, ssl, "
                     "sqlite3; ctypes.util.find_library('z'); multiprocessing.Value('i')")
    assert "No data file" in execute(IOLEDGER, "report", result.assert_sound().log).stdout
