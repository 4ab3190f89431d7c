"""Formatting, compressors and bindings, against the workloads' own clocks."""

import resource
import sys
from pathlib import Path

import h5py
import numpy
import pytest

from support.advice import advice_by_id
from support.harness import IOLEDGER, PRELOAD, build, execute
from support.profiles import Profile, profile, profile_script
from support.requirements import conda_stack, need
from support.times import first_screen, need_samples, own_figures, seconds_in, time_split

NOTHING_KNOWN = dict.fromkeys(["formatting", "compression", "binding"])


def around(result):
    return seconds_in(result.report["summary"]["around_io"])


def assert_finds_formatting_and_compression(result):
    need_samples(result)
    truth = own_figures(result)
    assert around(result) == pytest.approx({**truth, "binding": 0}, abs=sum(truth.values()) / 5)


def test_formatting_and_compression_are_told_from_other_work():
    result = profile(time_split(), "around")
    assert_finds_formatting_and_compression(result)
    assert "text-format" in advice_by_id(result)


def test_the_detached_collector_samples_too():
    result = execute(time_split(), "around", env={**PRELOAD, "IOLEDGER_LOG": "job.iol"})
    assert_finds_formatting_and_compression(Profile("job.iol", result))


def test_plain_computing_is_not_io():
    result = profile(time_split(), "only_computing")
    need_samples(result)
    assert sum(around(result).values()) < 0.02
    assert "I/O does not hold this program up." in first_screen(result)


@pytest.mark.parametrize("scenario, share", [("formatted", 1), ("unformatted", 1), ("matmul", 0)])
def test_fortrans_statements_are_told_from_its_other_functions(scenario, share):
    result = profile(build("statements.f90", compiler=["gfortran"]), scenario)
    need_samples(result)
    time = own_figures(result)["time"]
    in_calls = result.report["summary"]["time"]["computing_seconds"]
    assert sum(around(result).values()) + in_calls == pytest.approx(share * time, abs=time / 4)


def profile_reader(way, *flags):
    Path("data").write_text("".join(f"{number / 7}\n" for number in range(100_000)))
    return profile(build("readers.cpp", *flags, compiler=["g++"]), way)


def assert_all_its_time_is_found(result):
    need_samples(result)
    in_calls = result.report["summary"]["time"]["computing_seconds"]
    assert sum(around(result).values()) + in_calls == pytest.approx(own_figures(result)["time"],
                                                                    rel=0.35)


@pytest.mark.parametrize("way", ["words", "pieces", "lines", "numbers"])
def test_the_usual_ways_of_reading_a_stream(way):
    assert_all_its_time_is_found(profile_reader(way))


def test_a_fully_static_program_is_unwound():
    assert_all_its_time_is_found(profile_reader("numbers", "-static"))


def test_a_stripped_static_programs_time_around_its_calls_is_unknown():
    result = profile_reader("numbers", "-static", "-s")
    assert around(result) == NOTHING_KNOWN
    assert "stripped" in result.report["summary"]["around_io_unknown_because"]


def test_formatting_in_the_callback_of_an_iteration():
    """h5dump prints each dataset from inside H5Literate."""
    need("h5dump")
    with h5py.File("data", "w") as file:
        file["x"] = numpy.arange(1_000_000) / 7
    result = profile("h5dump", "-o", "text", "data")
    need_samples(result)
    assert around(result)["formatting"] > 0.05


def test_a_compressor_in_a_child_process():
    result = profile_script("""if True:
        import random, resource, subprocess
        text = random.randbytes(1 << 20).hex().encode() * 6
        with open("data.gz", "wb") as output:
            subprocess.run("gzip", input=text, stdout=output)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"compression={usage.ru_utime + usage.ru_stime}")
        """)
    need_samples(result)
    truth = own_figures(result)["compression"]
    assert around(result)["compression"] == pytest.approx(truth, rel=0.2)


SCALAR_WRITES = """if True:
    import h5py, time
    with h5py.File("data", "w") as file:
        probe = file.create_dataset("probe", (30000,), "f8")
        start = time.thread_time()
        for i in range(30000):
            probe[i] = i
        print(f"writing={time.thread_time() - start}")
        while time.thread_time() < start + 2.4:
            sum(range(10000))
    """


@pytest.mark.parametrize("stack", [None, pytest.param("mpich5-hdf5-1.14", marks=pytest.mark.slow)])
def test_a_bindings_python_code_is_told_from_the_users(stack):
    Path("script.py").write_text(SCALAR_WRITES)
    python = conda_stack(stack).prefix / "bin/python" if stack else sys.executable
    result = profile(python, "script.py")
    need_samples(result)
    summary = result.report["summary"]
    assert around(result)["binding"] + summary["time"]["computing_seconds"] == pytest.approx(
        own_figures(result)["writing"], rel=0.2)
    assert summary["around_io_lines"][0]["source"].endswith("script.py:7")


def test_pandas_writes_text():
    result = profile_script("""if True:
        import numpy, pandas, time
        table = pandas.DataFrame(numpy.random.default_rng(1).normal(size=(60000, 10)))
        start = time.thread_time()
        table.to_csv("data")
        print(f"writing={time.thread_time() - start}")
        """)
    need_samples(result)
    assert around(result)["formatting"] + result.report["summary"]["time"]["computing_seconds"] \
        == pytest.approx(own_figures(result)["writing"], rel=0.2)


def limit_locked_memory():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))


@pytest.mark.parametrize("reason, keywords", [
    ("turned off", {"env": {"IOLEDGER_SAMPLE": 0}}),
    ("locked memory", {"preexec_fn": limit_locked_memory}),
    ("perf_event_open", None)])
def test_without_samples_the_time_is_unknown_with_the_reason(reason, keywords):
    keywords = keywords or {"before": [time_split(), "without_perf"]}
    result = profile(time_split(), "around", **keywords).assert_sound()
    assert around(result) == NOTHING_KNOWN
    assert reason in result.report["summary"]["around_io_unknown_because"]
    assert reason in first_screen(result) and "I/O does not hold" not in first_screen(result)


def test_a_short_job_is_not_said_to_have_none():
    execute(IOLEDGER, "run", "-o", "job.iol", "--", "touch", "data")
    assert around(Profile("job.iol")) == NOTHING_KNOWN


def test_a_program_that_is_replaced_in_place_is_read_anew():
    busy_shell = "./program -c 'i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done'"
    result = profile("sh", "-c", f"cp /bin/bash program; {busy_shell}; "
                                 f"cp {time_split()} program; ./program around")
    need_samples(result)
    assert around(result)["compression"] == pytest.approx(own_figures(result)["compression"],
                                                          rel=0.5)
