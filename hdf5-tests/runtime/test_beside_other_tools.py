"""The runtime beside other things that change a process: sanitizers, the loader, MPI's hooks."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.harness import BUILD, IOLEDGER, build, execute
from support.profiles import profile
from support.requirements import need


def test_the_runtime_imports_only_what_it_binds_to_glibc_itself():
    imports = set(re.findall(r"^\w+", execute("nm", "-Duj", BUILD / "lib/libioledger.so").stdout,
                             re.M))
    # Data, and what the compiler's own start-up code and unwinder bring.
    imports -= {"environ", "__environ", "stdin", "stdout", "stderr", "_r_debug",
                "__libc_single_threaded", "ioledger_stands_down", "__gmon_start__",
                "_ITM_registerTMCloneTable", "_ITM_deregisterTMCloneTable"}
    libc = Path(execute("gcc", "-print-file-name=libc.so.6").stdout.strip())
    kinds = dict(re.findall(r"^(\w+)\S* (\w)", execute(
        "nm", "-DP", "--defined-only", libc, *libc.parent.glob("ld-linux*")).stdout, re.M))
    assert len(imports) > 5
    assert {name for name in imports if kinds.get(name) not in ("T", "W")} == set()
    assert {name for name in imports if name.startswith(("str", "mem"))} == set()


@pytest.mark.parametrize("route", ["entry", "imports"])
def test_a_program_may_replace_any_function_of_libc(route):
    program = build("interposer.c", "-rdynamic", "-fno-builtin")
    result = profile(program, options=["--attach", route], env={"IOLEDGER_CLOCK": "system"})
    assert result.assert_sound().bytes("out") == (0, 10)


@pytest.mark.slow_unless(flags=[["-fsanitize=leak"]])
@pytest.mark.parametrize("compiler,flags", [
    ("gcc", ["-fsanitize=thread", "-static-libtsan"]), ("gcc", ["-fsanitize=thread"]),
    ("clang", ["-fsanitize=thread"]), ("clang", ["-fsanitize=memory"]),
    ("gcc", ["-fsanitize=leak"]), ("gcc", ["-fsanitize=address", "-static-libasan"])])
def test_a_sanitized_program_runs_and_is_counted(compiler, flags):
    need(compiler)
    # Sanitizers of this age cannot place their shadow in a kernel's widest random layouts.
    command = ["setarch", "-R", build("safety.c", "-pthread", *flags, compiler=[compiler]),
               "nothing_more"]
    execute(*command)
    os.remove("out")
    assert profile(*command).assert_sound().bytes("out") == (0, os.path.getsize("out"))


@pytest.mark.parametrize("route", ["entry", "imports"])
def test_a_child_that_is_forked_during_a_dlopen_does_not_hang(route):
    for _ in range(5):
        profile(build("loading.c", "-pthread"), "fork_while_loading", "libhdf5_serial_hl.so",
                options=["--attach", route])


def test_loading_a_library_again_and_again_takes_no_memory():
    result = profile(build("loading.c", "-pthread"), "reload", "libz.so.1").assert_sound()
    assert int(result.result.stdout) < 64


@pytest.mark.parametrize("route", ["entry", "imports"])
@pytest.mark.parametrize("name", ["mpiexec", "program"])
def test_a_library_that_was_unloaded_is_not_read_at_the_end(name, route):
    shutil.copy(build("loading.c", "-pthread"), name)
    profile(f"./{name}", "reload", "libz.so.1", options=["--attach", route])


def test_mpi_keeps_its_hook_on_mmap_and_we_keep_ours(stack):
    command = [*stack.mpiexec(1), stack.build("steps.c"), "maps"]
    result = profile(*command, env=stack.env)
    assert result.result.stdout == execute(*command, env=stack.env).stdout
    assert {name: each["path"] for name, each in result.findings.items()} == {
        "mapped-file": os.path.abspath("mapped")}


@pytest.mark.parametrize("company", ["jemalloc", "address-sanitizer", "valgrind", "gdb"])
def test_beside_other_tools(company):
    need(*{company} & {"valgrind", "gdb"})
    program = build("posix.c", *["-fsanitize=address"] * (company == "address-sanitizer"))
    front = {"valgrind": ["valgrind", "-q", "--error-exitcode=9"],
             "gdb": ["gdb", "-q", "-batch", "-iex=set debuginfod enabled off",
                     "-ex=set breakpoint pending on", "-ex=break pwrite64", "-ex=run",
                     "-ex=continue", "-ex=delete", "-ex=continue", "--args"]}.get(company, [])
    result = profile(*front, program, "every_call",
                     env={"LD_PRELOAD": "libjemalloc.so.2"} if company == "jemalloc" else {})
    assert result.bytes("calls") == (700, 700)
    if company == "gdb":
        assert result.result.stdout.count("Breakpoint 1, ") == 2
        assert "exited normally" in result.result.stdout


def test_valgrind_has_nothing_to_say_of_the_runtime():
    need("valgrind")
    Path("app.c").write_text("""
        #include <stdlib.h>
        int main(void) { char path[4096]; return !realpath("/usr/bin/../lib", path); }""")
    execute("gcc", "-o", "app", "app.c")
    assert execute(IOLEDGER, "run", "-q", "valgrind", "-q", "./app").stderr == ""
