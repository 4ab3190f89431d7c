"""Call sites are the user's own lines; other calls go by function, and failures by error."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import pytest

from support.harness import (DEBIAN, FULLY_STATIC, IOLEDGER, SERIAL_HDF5, STACKS_DIRECTORY,
                             WORKLOADS, build, execute, line_of)
from support.profiles import profile
from support.requirements import conda_stack, need


def place(source, words):
    return f"{WORKLOADS / source}:{line_of(source, words)}"


def here(words):
    return place("sites.c", f"/* {words} */")


def run(scenario, *flags, **options):
    return profile(build("sites.c", *flags, *SERIAL_HDF5), scenario, **options).assert_sound()


def written(result, name, depth=1):
    """Bytes written by each stack, of which the innermost lines are the key."""
    totals = {}
    for site in result.file(name)["sites"]:
        key = tuple(frame["source"] for frame in [site, *site["callers"]][:depth])
        if site["bytes_written"]:
            totals[key] = totals.get(key, 0) + site["bytes_written"]
    return totals


def operations(file, layer):
    return {(each["function"], each["outcome"]): each for each in file["operations"]
            if each["layer"] == layer}


@pytest.mark.parametrize("route", ["entry", "imports"])
@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-fno-optimize-sibling-calls"]])
def test_a_wrapper_does_not_hide_its_callers(flags, route):
    result = run("wrapped", *flags, options=["--attach", route])
    ones = sum(i * i % 7 == 1 for i in range(3000))
    assert written(result, "data", 2) == {
        (here("in the wrapper"), here(caller)): size
        for caller, size in [("ones", ones), ("tens", 10_000), ("hundreds", 300_000)]}
    file = result.file("data")
    assert {(site["call"], site["source"], site["other_calls"]) for site in file["sites"]
            if site["call"]} == {("open", here("the open"), 1), ("fsync", here("the sync"), 1),
                                 ("close", here("the close"), 1)}
    line, = [line for line in file["lines"] if line["writes"]]
    assert (line["function"], line["bytes_written"]) == ("save", ones + 310_000)


def test_an_inlined_wrapper_has_a_frame():
    assert written(run("inlined"), "data", 2) == {(here("inlined"), here("inlines it")): 5}


def test_frames_of_varying_size_mislead_nothing():
    stacks = written(run("varying_frames"), "data", 3)
    assert {stack[1:]: size for stack, size in stacks.items()} == {
        (here("through an array"), here(f"{which} of two")): 1000 for which in ("first", "second")}


def test_a_coroutine_and_a_signal_handler_have_their_lines():
    assert written(run("odd_stacks"), "data", 2) == {
        (here("in the wrapper"), here("in a coroutine")): 7,
        (here("in the wrapper"), here("in a handler")): 10}


@pytest.mark.parametrize("is_static", [False, True])
def test_a_site_lies_above_stdio(is_static):
    result = (profile(build("sites.c", *FULLY_STATIC, compiler=[IOLEDGER, "cc", "gcc"]), "streamed")
              if is_static else run("streamed"))
    tail = 100_000 % os.stat("data").st_blksize
    assert written(result, "data") == {(here("fprintf"),): 100_000 - tail, (here("fclose"),): tail}
    assert here("fopen") in [site["source"] for site in result.file("data")["sites"]]
    assert result.file("left")["sites"][0]["function"].startswith(
        "exit" if is_static else "(at exit)")


@pytest.mark.parametrize("source,compiler,static,function,lines", [
    ("streams.cpp", "g++", "-static-libstdc++", "model::Writer::save",
     ["each value", "all values"]),
    ("streams.f90", "gfortran", "-static-libgfortran", "output::save_field",
     ["the field", "saves it"])])
@pytest.mark.parametrize("variant", ["shared", "static", "without debug information"])
def test_a_site_lies_above_a_languages_streams(source, compiler, static, function, lines, variant):
    need(compiler)
    flags = {"shared": [], "static": [static]}.get(variant, ["-g0", "-fno-inline"])
    result = profile(build(source, *flags, compiler=[compiler]))
    site = max(result.file("data")["sites"], key=lambda site: site["bytes_written"])
    assert site["function"].split("+0x")[0] == function
    report = execute(IOLEDGER, "report", result.log).stdout
    assert ("no line numbers" in " ".join(report.split())) == ("-g0" in flags)
    if "-g0" not in flags:
        assert [site["source"], site["callers"][0]["source"]] == [
            place(source, words) for words in lines]


def test_unwind_takes_sites_from_the_executable():
    library = build("sites.c", "-shared", "-fPIC", "-Dmain=library_main", *SERIAL_HDF5)
    Path("main.c").write_text("int library_main(int, char **);\n"
                              "int main(int n, char **w) { return library_main(n, w); }\n")
    execute("gcc", "-g", "-o", "app", "main.c", library)
    assert list(written(profile("./app", "inlined"), "data")) == [(here("inlined"),)]
    (source,), = written(profile("./app", "inlined", options=["--unwind"]), "data")
    assert source.endswith("main.c:2")


def test_a_line_has_a_total_and_other_calls_go_by_function():
    result = run("datasets")
    file = result.file("data.h5")
    line, = [line for line in file["lines"] if line["writes"]]
    assert (line["source"], line["datasets"], line["bytes_written"]) == (here("five sets"), 5, 2000)
    calls = operations(file, "hdf5")
    iterate = "H5Literate2" if h5py.version.hdf5_version_tuple >= (1, 12) else "H5Literate"
    assert {name: each["calls"] for (name, _), each in calls.items() if "H5FD" not in name} == {
        "H5Fcreate": 1, "H5Dcreate2": 5, "H5Sselect_hyperslab": 500, "H5Dopen2": 3, "H5Dclose": 8,
        iterate: 1, "H5Fclose": 1}
    for layer in "hdf5", "posix":
        assert sum(each["seconds"] for each in operations(file, layer).values()) == pytest.approx(
            file["layers"][layer]["meta_seconds"], abs=1e-6)
    # The three callbacks sleep, and that is the program's time.
    assert file["layers"]["hdf5"]["meta_seconds"] < result.job["seconds"] - 0.3
    assert calls["H5Fcreate", "done"]["source"] == here("H5Fcreate")
    stray, = [pool for pool in result.report["pools"] if "hdf5" in pool["layers"]]
    assert list(operations(stray, "hdf5")) == [("H5Sselect_elements", "done")]
    assert "in all, on 5 datasets" in execute(IOLEDGER, "report", "--all", result.log).stdout


def test_a_probe_is_told_from_a_failure():
    bare = execute(build("sites.c", *SERIAL_HDF5), "failures").stderr
    os.remove("data")
    result = run("failures", options=["-q"])
    clock = re.compile(r"time = .*")  # HDF5's message about a failed write has the time of day
    assert clock.sub("", result.result.stderr) == clock.sub("", bare)
    assert "'other' doesn't exist" in bare
    calls = operations(result.file("data"), "posix")
    assert calls["open", "probe"]["calls"] == 1
    failure = calls["pwrite", "failed"]
    assert (failure["error"], failure["source"]) == ("File too large", here("too large"))
    assert list(operations(result.file("nowhere/out"), "posix")) == [("open", "failed")]
    assert list(operations(result.file("absent.h5"), "hdf5")) == [("H5Fopen", "probe")]
    failure = operations(result.file("data.h5"), "hdf5")["H5Dopen2", "failed"]
    assert (failure["calls"], failure["error"], failure["source"]) == (
        2, "object ... doesn't exist", here("no such dataset"))
    text = execute(IOLEDGER, "report", result.log).stdout
    assert "pwrite failed: File too large" in text and "nowhere/out  (no such file)" in text


def conda_python(version):
    prefix = STACKS_DIRECTORY / f"python-{version}"
    if not prefix.exists():
        pytest.skip(f"Python {version} is not installed; see ./dev stacks")
    return prefix / "bin/python3"


@pytest.mark.slow_unless(version=["debian"])
@pytest.mark.parametrize("version", ["debian", "3.9", "3.10", "3.12", "3.13", "3.14"])
def test_a_python_site_is_the_scripts_line(version):
    script = Path(shutil.copy(WORKLOADS / "script.py", "скрипт 𝓍.py")).absolute()

    def line(words):
        return f"{script}:{line_of('script.py', '# ' + words)}"
    python = sys.executable if version == "debian" else conda_python(version)
    result = profile(python, script).assert_sound()
    assert written(result, "data", 2) == {(line("the write"), line("tens")): 1000,
                                          (line("the write"), line("thousands")): 100_000}
    assert {site["source"] for site in result.file("data")["sites"] if site["call"]} >= {
        line("the open")}
    site = max(result.file("zipped")["sites"], key=lambda site: site["bytes_written"])
    assert site["source"] == line("through gzip")
    assert site["function"] == ("" if version in ("3.9", "3.10") else "Älteres.") + "__init__"
    for worker in "Thread", "ForkProcess":
        assert written(result, worker) == {(line("the write"),): 7}
    assert written(result, "cells") == {(f"cell-{(number + 1) // 2}:{1 + number % 2}",): number
                                        for number in range(1, 21)}


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.8", "3.14t"])
def test_an_unknown_python_is_left_alone(version):
    result = profile(conda_python(version), WORKLOADS / "script.py").assert_sound()
    assert result.bytes("data") == (0, 101_000)
    assert "script.py" not in json.dumps(result.file("data")["sites"])
    assert "this Python is not known" in " ".join(result.job["notes"])


@pytest.mark.slow
def test_through_h5py_numpy_and_mpi4py():
    stack = conda_stack("mpich5-hdf5-1.14")
    Path("job.py").write_text("""import h5py, numpy
from mpi4py import MPI
rank, data = MPI.COMM_WORLD.rank, numpy.ones(1000)
with h5py.File("a.h5", "w", driver="mpio", comm=MPI.COMM_WORLD) as file:
    file.create_dataset("x", (2, 1000), "f8")[rank] = data
raw = MPI.File.Open(MPI.COMM_WORLD, "raw", MPI.MODE_CREATE | MPI.MODE_WRONLY)
raw.Write_at_all(8000 * rank, data)
raw.Close()
data.tofile(f"array-{rank}")
""")
    result = profile(*stack.mpiexec(2), stack.prefix / "bin/python", "job.py", env=stack.env)
    for name, line, size in ("a.h5", 5, 16000), ("raw", 7, 16000), ("array-1", 9, 8000):
        assert written(result, name) == {(f"{Path.cwd()}/job.py:{line}",): size}


@pytest.mark.slow_unless(version=[None])
@pytest.mark.parametrize("name", ["f'cell{n}.py'", "'<stdin>'"])
@pytest.mark.parametrize("version", [None, "python-3.14"])
def test_a_function_that_is_defined_again_has_its_own_line(version, name):
    Path("script.py").write_text(f"""
import gc, os
fd = os.open("out", os.O_WRONLY | os.O_CREAT)
for n in range(1, 13):
    names = dict(os=os, fd=fd)
    exec(compile("\\n" * (100 * n - 2) + "def f():\\n os.write(fd, b'x')", {name}, "exec"), names)
    names["f"]()
    names.clear()
    gc.collect()""")
    interpreter = conda_stack(version).prefix / "bin/python" if version else sys.executable
    sites = profile(interpreter, "script.py").file("out")["sites"]
    assert sorted((int(site["source"].split(":")[-1]), site["writes"]) for site in sites
                  if site["writes"]) == [(100 * n, 1) for n in range(1, 13)]


def write_one_byte_program(name, blank_lines):
    """NAME.c writes to NAME.out from the third line, or from so many lines further down."""
    Path(f"{name}.c").write_text(
        "#include <fcntl.h>\n#include <unistd.h>\n" + "\n" * blank_lines +
        f'int main(void) {{ return !write(creat("{name}.out", 0644), "x", 1); }}\n')


@pytest.mark.parametrize("pause, build_id, ranks", [
    (0, "sha1", 1), (1.5, "sha1", 1), (1.5, "none", 1), (1.5, "none", 2)])
def test_a_program_that_the_job_builds_again_is_not_given_the_other_builds_lines(
        pause, build_id, ranks):
    """Both builds have the same addresses. In the pause, the collector names the first's sites."""
    for name, blank_lines in ("old", 0), ("new", 5):
        write_one_byte_program(name, blank_lines)
    gcc = f"gcc -g -Wl,--build-id={build_id} -o app"
    app = " ".join(map(str, [*(DEBIAN.mpiexec(ranks) if ranks > 1 else []), "./app"]))
    result = profile("sh", "-c",
                     f"{gcc} old.c && {app} && sleep {pause + 0.05} && {gcc} new.c && {app}",
                     env=DEBIAN.env)
    assert written(result, "new.out") == {(f"{Path.cwd()}/new.c:8",): ranks}
    assert written(result, "old.out") in [{(f"{Path.cwd()}/old.c:3",): ranks}, {(None,): ranks}]


def test_a_program_that_is_built_again_inside_one_launch_keeps_each_builds_lines():
    for name, blank_lines in ("old", 0), ("new", 5):
        write_one_byte_program(name, blank_lines)
    gcc = "gcc -g -Wl,--build-id=none -o app$PMI_RANK"
    result = profile(*DEBIAN.mpiexec(2), "sh", "-c",
                     f"{gcc} old.c && ./app$PMI_RANK && sleep 1.55 && "
                     f"{gcc} new.c && ./app$PMI_RANK", env=DEBIAN.env)
    assert written(result, "new.out") == {(f"{Path.cwd()}/new.c:8",): 2}
    assert f"{Path.cwd()}/new.c:8" not in str(written(result, "old.out"))


def test_a_program_that_is_replaced_by_an_older_file_is_not_given_that_ones_lines():
    for name, blank_lines in ("first", 0), ("second", 5):
        write_one_byte_program(name, blank_lines)
        execute("gcc", "-g", "-o", name, f"{name}.c")
    result = profile("sh", "-c", "mv first app && ./app && sleep 0.05 && mv second app && ./app")
    assert written(result, "second.out") == {(f"{Path.cwd()}/second.c:8",): 1}
    assert written(result, "first.out") in [{(f"{Path.cwd()}/first.c:3",): 1}, {(None,): 1}]


def test_each_site_of_a_very_long_function_has_its_caller_in_whatever_order_they_are_met():
    """Arguments on the stack give each call unwind rules of its own."""
    count = 300
    lines = "".join(
        f"if (n < 0 || n == {n}) put(fd, {n + 1}{', 0' * (5 + n % 7)});\n" for n in range(count))
    Path("long.c").write_text(
        "#include <fcntl.h>\n#include <unistd.h>\nstatic char bytes[1000];\n"
        "__attribute__((noipa)) int put(int fd, int n, ...) { return !write(fd, bytes, n); }\n"
        f"__attribute__((noipa)) int many(int fd, int n) {{\n{lines}return 0; }}\n"
        'int main(void) { int fd = creat("out", 0644);\n'
        "many(fd, -1);\n"
        f"for (int i = 0; i < {count}; i++) many(fd, i * 77 % {count});\n}}\n")
    execute("gcc", "-g", "-O2", "-o", "long", "long.c")
    source = Path("long.c").resolve()
    assert written(profile("./long"), "out", depth=3) == {
        (f"{source}:4", f"{source}:{6 + n}", f"{source}:{count + 8 + loop}"): n + 1
        for n in range(count) for loop in (0, 1)}


def test_a_long_function_is_not_unwound_as_the_one_that_had_its_address_before():
    Path("plugin.c").write_text(
        "#include <unistd.h>\n"
        "__attribute__((noipa)) int many(int n, ...) { return n; }\n"
        "int work(int fd) { volatile char frame[SIZE]; frame[0] = 0;" +
        " many(1, 2, 3, 4, 5, 6, 7, 8, 9);" * 200 +
        '\nreturn frame[0] + write(fd, "x", 1); }\n')
    Path("app.c").write_text(
        "#include <dlfcn.h>\n#include <fcntl.h>\n"
        "int main(int count, char **words) { while (*++words) {\n"
        "void *plugin = dlopen(*words, RTLD_NOW);\n"
        '((int (*)(int))dlsym(plugin, "work"))(creat(words[0] + 6, 0644));\n'
        "dlclose(plugin); } }\n")
    for size in 256, 1024:
        execute("gcc", "-g", "-O2", "-shared", "-fPIC", f"-DSIZE={size}", "-o", f"lib-{size:04}",
                "plugin.c")
    execute("gcc", "-g", "-o", "app", "app.c")
    result = profile("./app", "./lib-0256", "./lib-1024")
    for name in "0256", "1024":
        assert written(result, name, depth=2) == {
            (f"{Path.cwd()}/plugin.c:4", f"{Path.cwd()}/app.c:5"): 1}


def test_a_host_without_libdw_says_why_it_has_no_lines():
    Path("libdw.so.1").touch()
    result = execute(IOLEDGER, "run", "-q", "-o", "a.iol", build("posix.c"), "many_files", 1,
                     env={"LD_LIBRARY_PATH": Path.cwd()})
    assert result.stderr.count("no source lines on this host: ") == 1
    report = execute(IOLEDGER, "report", "a.iol").stdout
    assert re.search(r"\w+\+0x\w+ \(posix\)", report)
    assert "lacked elfutils' libdw" in " ".join(report.split()) and " -g" not in report


@pytest.mark.parametrize("name, has_lines", [("python3.12", False), ("pythonic", True)])
def test_the_debug_information_of_pythons_interpreter_is_not_read(name, has_lines):
    shutil.copy(build("sites.c", "-O0", *SERIAL_HDF5), f"../{name}")
    result = profile(f"../{name}", "wrapped")
    sites = [site for file in result.files.values() if file["role"] == "data"
             for site in file["sites"]]
    assert sites and all(site["function"] for site in sites)
    assert {bool(site["source"]) for site in sites} == {has_lines}
