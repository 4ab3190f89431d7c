"""One workload, however it was linked and whichever route attaches."""

import os
from pathlib import Path

import pytest

from support.harness import (BUILD, DEBIAN, LAYERS, PARALLEL_HEADERS, STATIC_MPICH, WORKLOADS,
                             build, execute, linkage, strace_bytes, strace_prefix)
from support.parallel_workload import (CAPTURED, MIXES, MPIEXEC, WRITTEN, assert_predicted,
                                       assert_right, leaves_metadata_unexplained, mixed,
                                       static_layers, stripped)
from support.profiles import Profile, ask_json, profile, profile_beside_strace
from support.requirements import conda_stack


@pytest.mark.slow_unless(how=["shared", "static-both"])
@pytest.mark.parametrize("how", [*MIXES, "h5pcc", "no-pie"])
def test_every_linkage_gives_the_same_bytes(how):
    program = (build("parallel.c", compiler=["h5pcc.mpich"]) if how == "h5pcc"
               else mixed("static-both", "-no-pie", "-fno-plt", "-Wl,-z,now") if how == "no-pie"
               else mixed(how))
    execute(*strace_prefix(Path("../bare")), *MPIEXEC, mixed("shared"))
    bare = strace_bytes(Path("../bare"))[os.path.abspath("out.h5")]
    os.remove("out.h5")
    result = profile_beside_strace(*MPIEXEC, program).assert_sound()
    assert_right(result)
    assert_predicted(program, result)
    assert result.bytes("out.h5") == bare
    assert result.bytes("out.h5", "mpiio")[1] == bare[1]
    hdf5 = result.layer("out.h5", "hdf5")
    assert hdf5["metadata_bytes_written"] == bare[1] - WRITTEN
    for figures in (hdf5, result.layer("out.h5", "mpiio")):
        total = figures["read_seconds"] + figures["write_seconds"] + figures["meta_seconds"]
        assert 0 < figures["lower_seconds"] <= total


@pytest.mark.parametrize("gap", [0, 1 << 20])
def test_a_program_with_code_on_both_sides_of_its_data(gap):
    """H5Dread and H5Dwrite lie behind the data, where BOLT puts a program's hot functions."""
    Path("hot.ld").write_text(f"SECTIONS {{ .hot ALIGN(4096) + {gap} : "
                              "{ *libhdf5_mpich.a:H5Dio.o(.text) } } INSERT AFTER .bss;")
    program = mixed("static-hdf5", f"-Wl,-T,{Path('hot.ld').absolute()}")
    assert execute("readelf", "-lW", program).stdout.count(" R E ") == 2
    result = profile(*MPIEXEC, program).assert_sound()
    assert_right(result)
    assert_predicted(program, result)


def test_a_delay_in_a_system_call_shows_at_all_three_layers():
    delay = ["strace", "-f", "-o/dev/null", "--seccomp-bpf", "-etrace=pwrite64",
             "-einject=pwrite64:delay_enter=200000:when=1"]
    result = profile(*MPIEXEC, *delay, mixed("static-both"))
    for layer in LAYERS:
        assert result.layer("out.h5", layer)["write_seconds"] >= 2 * 0.2


@pytest.mark.slow_unless(mix=["static-both"])
@pytest.mark.parametrize("mix", MIXES)
def test_without_the_search_stripping_hides_exactly_the_static_layers(mix):
    program = stripped(mixed(mix))
    result = profile_beside_strace(
        *MPIEXEC, program, options=["--no-search"],
        expects_unexplained=leaves_metadata_unexplained(static_layers(mix)))
    assert_right(result, static_layers(mix))
    assert_predicted(program, result, "--no-search")
    for finding in result.check["findings"]:
        assert "--symbols" in finding["fix"] and "ioledger cc" in finding["fix"]
        assert ("surely used" in finding["evidence"]) == (finding["layer"] == "hdf5")


@pytest.mark.slow_unless(mix=["static-both"])
@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("hidden", ["hdf5", "mpiio", "posix", "hdf5,mpiio", "hdf5,posix",
                                    "mpiio,posix"])
def test_check_names_exactly_the_hidden_layers(mix, hidden):
    missed = set(hidden.split(","))
    result = profile(*MPIEXEC, mixed(mix), options=["--disable", hidden],
                     expects_unexplained=leaves_metadata_unexplained(missed))
    assert_right(result, missed)


@pytest.mark.parametrize("mix", MIXES)
def test_the_import_route_reaches_the_shared_layers(mix):
    result = profile(*MPIEXEC, mixed(mix), options=["--attach=imports"],
                     expects_unexplained=leaves_metadata_unexplained(static_layers(mix)))
    assert_right(result, static_layers(mix))
    assert_predicted(mixed(mix), result, "--attach=imports")


def test_the_import_route_takes_over_where_code_cannot_be_patched():
    forbid = [build("safety.c"), "forbids_patching"]
    if execute(*forbid, "true", status=None).returncode == 77:
        pytest.skip("this kernel cannot forbid writable code")
    result = profile(*forbid, *MPIEXEC, mixed("static-hdf5"))
    assert_right(result, {"hdf5"})
    assert "code-read-only" in result.findings


@pytest.mark.slow_unless(way=["option", "debug-link"])
@pytest.mark.parametrize("way", ["option", "debug-link", "build-id", "copy-without-build-id"])
def test_symbols_are_found_for_a_stripped_program(way):
    original = mixed("static-both", *["-Wl,--build-id=none"] * way.startswith("copy"))
    program = stripped(original)
    execute("objcopy", "--only-keep-debug", original, "app.debug")
    options = ["--symbols", original if way.startswith("copy") else "app.debug"]
    if way == "debug-link":
        execute("objcopy", "--add-gnu-debuglink=app.debug", program)
        options = []
    elif way == "build-id":
        build_id = execute("readelf", "-n", program).stdout.split("Build ID: ")[1].split()[0]
        os.renames("app.debug", f"store/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        options = ["--symbols", "store"]
    result = profile(*MPIEXEC, program, options=[*options, "--no-search"])
    assert_right(result)
    assert_predicted(program, result, *options, "--no-search")
    assert "parallel.c:" in result.file("out.h5")["sites"][0]["source"]


def test_symbols_of_another_build_are_refused():
    result = profile(*MPIEXEC, stripped(mixed("static-hdf5")),
                     options=["--symbols", mixed("static-both"), "--no-search"])
    assert_right(result, {"hdf5"})
    assert "another build" in result.findings["wrong-symbols"]["evidence"]


@pytest.mark.parametrize("route", ["entry", "imports"])
def test_every_stack(stack, route):
    program = stack.build("parallel.c")
    result = profile_beside_strace(*stack.mpiexec(2), program, env=stack.env,
                                   options=["--attach", route]).assert_sound()
    assert_right(result)
    assert_predicted(program, result)
    assert_right(profile(program, before=stack.mpiexec(2), env=stack.env))


@pytest.mark.slow
def test_the_standard_abi():
    stack = conda_stack("mpich5-hdf5-1.14")
    program = stack.build("mpiio.c", tool="mpicc_abi")
    result = profile(*stack.mpiexec(2), program, "every_call", env=stack.env).assert_sound()
    assert result.bytes("data", "mpiio") == (56000, 56000)
    assert "MPI standard ABI" in {each["library"] for each in result.check["attachments"]}


@pytest.mark.slow
def test_intel_mpi():
    prefix = conda_stack("intel-mpi").prefix
    library = next(prefix.glob("lib/**/libmpi.so.12"))
    program = build("mpiio.c", *PARALLEL_HEADERS, library, f"-Wl,-rpath,{library.parent}")
    result = profile(prefix / "bin/mpiexec", "-n", 2, program, "past_the_end",
                     env={"I_MPI_FABRICS": "shm", "PATH": f"{prefix}/bin:{os.environ['PATH']}"})
    assert result.assert_sound().bytes("data", "mpiio") == (500, 0)
    assert result.job["ranks"] == result.job["processes"] == 2


@pytest.mark.parametrize("binding", [1, 2, 3], ids=["mpif.h", "mpi", "mpi_f08"])
@pytest.mark.parametrize("route", ["entry", "imports"])
def test_fortran_bindings(stack, binding, route):
    if (stack.name, binding) == ("mpich4-hdf5-1.12", 3):
        pytest.skip("that MPICH was built without mpi_f08")
    program = stack.build("bindings.F90", f"-DBINDING={binding}", tool="mpifort")
    result = profile(*stack.mpiexec(2), program, env=stack.env, options=["--attach", route])
    assert result.assert_sound().bytes("data", "mpiio") == result.bytes("data") == (0, 16000)
    assert result.bytes("stream") == (0, 8000)
    assert_predicted(program, result)


@pytest.mark.slow_unless(binding=[3])
@pytest.mark.parametrize("binding", [1, 2, 3], ids=["mpif.h", "mpi", "mpi_f08"])
def test_fortran_with_static_mpi(binding):
    program = build("bindings.F90", f"-DBINDING={binding}", *PARALLEL_HEADERS,
                    "-l:libmpichfort.a", *STATIC_MPICH, compiler=["gfortran"])
    result = profile(*MPIEXEC, program).assert_sound()
    assert result.bytes("data", "mpiio") == result.bytes("data") == (0, 16000)
    assert_predicted(program, result)


@pytest.mark.parametrize("link", ["-noshlib", "-shlib"])
@pytest.mark.parametrize("source, compiler", [("hdf5_api.f90", "h5fc"), ("hdf5_api.cpp", "h5c++")])
def test_hdf5_language_apis(source, compiler, link):
    program = build(source, compiler=[compiler, link])
    result = profile_beside_strace(program).assert_sound()
    assert result.dataset("data.h5", "/d")["bytes_written"] == 8000
    if source.endswith("cpp"):
        assert result.dataset("data.h5", "/h")["bytes_written"] == 8000
        assert result.bytes("stream") == (0, 8000)
    assert_predicted(program, result)


PARALLEL_H5PY = """
import h5py, numpy
from mpi4py import MPI
world = MPI.COMM_WORLD
with h5py.File("out.h5", "w", driver="mpio", comm=world) as file:
    file.create_group("g").create_dataset("x", (2, 1000), "f8")
    file["g/x"][world.rank] = numpy.ones(1000)
file = MPI.File.Open(world, "data", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(world.rank * 800, numpy.ones(100))
file.Close()
"""


@pytest.mark.slow
@pytest.mark.parametrize("route", ["entry", "imports"])
def test_parallel_h5py_and_mpi4py(route):
    stack = conda_stack("mpich5-hdf5-1.14")
    python = stack.tool("python")
    result = profile_beside_strace(*stack.mpiexec(2), python, "-c", PARALLEL_H5PY, env=stack.env,
                                   options=["--attach", route]).assert_sound()
    assert result.states == CAPTURED
    assert result.dataset("out.h5", "/g/x")["bytes_written"] == 16000
    assert result.bytes("data", "mpiio") == (0, 1600)
    assert ask_json("inspect", python)["layers"]["hdf5"] == "run-time"


@pytest.mark.parametrize("route", ["entry", "imports"])
def test_libraries_that_arrive_late(route):
    library = Path(execute("gcc", "-print-file-name=libhdf5_serial.so").stdout.strip()).resolve()
    renamed = library.read_bytes().replace(b"libhdf5_serial.so.", b"libwheel-1a2b3.so.")
    Path("libwheel-1a2b3.so").write_bytes(renamed)
    result = profile(build("loader.c"), library, "unload", library, "./libwheel-1a2b3.so",
                     options=["--attach", route]).assert_sound()
    assert [result.bytes(f"{i}.h5", "hdf5") for i in (1, 3, 4)] == [(0, 8000)] * 3


@pytest.mark.slow_unless(how=["linked", "preloaded-first"])
@pytest.mark.parametrize("how", ["linked", "linked-static", "preloaded-first", "preloaded-last"])
@pytest.mark.parametrize("route", ["entry", "imports"])
def test_the_users_own_wrappers_still_run(how, route):
    tool = [WORKLOADS / "pmpi_tool.c"] * how.startswith("linked")
    program = build("mpiio.c", *tool, *linkage(False, how == "linked-static"))
    preloads = [DEBIAN.build("pmpi_tool.c", "-shared", "-fPIC"), BUILD / "lib/libioledger.so"]
    order = preloads[::-1 if how == "preloaded-last" else 1][len(tool):]
    result = profile(*MPIEXEC, program, "uneven", env={"LD_PRELOAD": ":".join(map(str, order))},
                     options=["--attach", route])
    assert sorted(result.result.stdout.splitlines()) == ["wrapped MPI_File_write_at",
                                                         "wrapped MPI_Send"]
    if (how, route) == ("linked-static", "imports"):
        assert result.faulty_layers() == {"mpiio": "missed"}
    else:
        assert result.assert_sound().bytes("data", "mpiio") == (0, 1000)


def test_unknown_libraries_are_left_alone_and_reported():
    Path("other.c").write_text(
        'const char version[] = "HDF5 library version: 7.0.0";\n' + "".join(
            f"int {name}(void) {{ return 42; }}\n"
            for name in ["H5open", "H5Fopen", "PMPI_File_open", "PMPI_Comm_size"]))
    Path("app.c").write_text("int H5Fopen(void), PMPI_File_open(void);\n"
                             "int main(void) { return H5Fopen() + PMPI_File_open(); }\n")
    execute("gcc", "-shared", "-fPIC", "-o", "libothermpi.so", "other.c")
    execute("gcc", "-o", "app", "app.c", "./libothermpi.so")
    result = profile("./app", status=84)
    assert result.faulty_layers() == {"hdf5": "missed", "mpiio": "missed"}
    assert set(result.findings) == {"unknown-library"}


def test_a_function_that_another_tool_changed_is_refused_and_flagged():
    Path("early.c").write_text(
        "#include <dlfcn.h>\n#include <sys/mman.h>\n"
        "__attribute__((constructor)) static void patch(void) {\n"
        '    char *code = dlsym(dlopen("libc.so.6", RTLD_NOW), "pwrite");\n'
        "    mprotect((void *)((long)code & -4096), 8192, 7);\n"
        "    while (*code != -0x3d || (code[1] != 0x0f && code[1] != 0x66)) code++;\n"
        "    *(short *)code = 0xc3f3;\n"  # `rep ret` for a `ret` before padding: harmless
        f'    dlopen("{BUILD}/lib/libioledger.so", RTLD_NOW);\n}}\n')
    execute("gcc", "-shared", "-fPIC", "-o", "early.so", "early.c")
    execute(build("posix.c"), "every_call", env={"LD_PRELOAD": "./early.so"})
    result = Profile(next(Path().glob("*.iol")))
    assert result.bytes("calls") == (700, 700)
    assert any("pwrite" in note and "not patched" in note for note in result.check["notes"])
