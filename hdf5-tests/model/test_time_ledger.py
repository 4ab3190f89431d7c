"""The ledger of time, against workloads that measure their own states by the kernel's clocks."""

import sys
from pathlib import Path

import pytest

from support.harness import line_of
from support.profiles import first_finding, profile, profile_script
from support.times import (first_screen, need_local_disk, need_samples, own_figures, profile_ranks,
                           seconds_in, time_split)

MIB = 1 << 20


def line_in(result, source, text):
    return next(line for line in result.file("data")["lines"]
                if line["source"].endswith(f"{source}:{line_of(source, text)}"))


@pytest.mark.parametrize("scenario", ["all_states", "short_waits", "short_sleeps"])
def test_each_state_is_within_a_tenth_of_the_whole(scenario):
    result = profile(time_split(), scenario).assert_sound()
    truth = own_figures(result)
    for ledger in result.report["summary"]["time"], result.file("data")["time"]:
        assert seconds_in(ledger) == pytest.approx({**truth, "peer": 0, "unknown": 0},
                                                   abs=sum(truth.values()) / 10)


def test_each_line_has_its_own_states():
    result = profile(time_split(), "all_states")
    locking = seconds_in(line_in(result, "time_split.c", "TIMED(REQUIRE(flock")["time"])
    reading = line_in(result, "time_split.c", "pread(fd, buffer, MEBIBYTE")
    assert locking["blocked"] > 0.2 > 10 * locking["computing"]
    assert reading["time"]["blocked_seconds"] < reading["seconds"] / 10
    assert reading["time"]["runnable_seconds"] > reading["seconds"] / 4
    assert reading["computing"]["copying_seconds"] == reading["time"]["computing_seconds"]


@pytest.mark.parametrize("option", [[], ["by_syscall"]])
def test_a_program_under_its_own_seccomp_filter_is_not_asked_about(option):
    result = profile(time_split(), "sandboxed", *option)
    states = seconds_in(result.file("data")["time"])
    assert states.pop("unknown") > 0.2 and not any(states.values())


def test_measuring_takes_none_of_the_programs_descriptors():
    profile(time_split(), "lowest_descriptor")


def test_bytes_from_storage_and_bytes_that_were_synced():
    need_local_disk()
    result = profile(time_split(), "cache")
    # The kernel does not drop the pages that another processor is still listing.
    assert 14 * MIB <= result.layer("cold")["storage_bytes_read"] <= 16.5 * MIB
    assert result.layer("warm")["storage_bytes_read"] <= 16 * MIB / 50
    assert [result.layer(name)["synced_bytes"] for name in ("cold", "warm")] == [16 * MIB] * 2
    assert result.layer("warm")["bytes_written"] == 19 * MIB


def test_read_ahead_goes_to_the_file_whose_short_read_started_it():
    need_local_disk()
    result = profile(time_split(), "two_cold_files")
    for name, size in ("small", 16 * MIB), ("large", 48 * MIB):
        assert size - 2 * MIB <= result.layer(name)["storage_bytes_read"] <= size + MIB / 2


def test_a_bandwidth_that_is_the_caches_says_so():
    need_local_disk()
    Path("data").write_bytes(bytes(4 * MIB))
    assert "all reads came from the cache" in first_screen(profile("cksum", "data"))
    assert "page cache" not in first_screen(profile("dd", "if=data", "iflag=direct", "bs=1M",
                                                    "of=copy", "conv=fsync"))


@pytest.mark.parametrize("before, after, synced", [
    ("", "", 8192), ("os.write(fd, bytes(4096))", "", None),
    ("", "fcntl.fcntl(fd, fcntl.F_SETFL, 0); os.write(fd, bytes(1))", None),
    ("os.write(fd, bytes(4096))", "os.fsync(fd)", 12288)])
def test_direct_io_may_be_asked_for_after_the_open(before, after, synced):
    need_local_disk()
    result = profile(sys.executable, "-c", f"""
import fcntl, mmap, os
fd = os.open("data", os.O_WRONLY | os.O_CREAT)
{before}
fcntl.fcntl(fd, fcntl.F_SETFL, os.O_DIRECT)
os.write(fd, mmap.mmap(-1, 8192))
{after}""")
    assert result.layer("data")["synced_bytes"] == synced


@pytest.mark.parametrize("then, synced", [("true", 0), ("sync data", 1000), ("sync -f .", None),
                                          ("sync data; echo >> data", 1000)])
def test_another_process_may_sync_the_file(then, synced):
    result = profile("sh", "-c", f"head -c 1000 /dev/zero > data; {then}")
    assert result.layer("data")["synced_bytes"] == synced


def test_a_reader_that_the_first_threads_work_hides():
    result = profile(time_split(), "background")
    summary = result.report["summary"]
    assert summary["held_up_seconds"] < summary["io_seconds"] / 2
    assert "hid that" in first_screen(result) and first_finding(result)["id"] is None


def test_a_reader_that_the_first_thread_waits_for():
    result = profile(time_split(), "background", "waiting")
    summary = result.report["summary"]
    assert summary["held_up_seconds"] == pytest.approx(summary["io_seconds"], rel=0.05)
    assert "I/O holds this program up, by" in first_screen(result)


@pytest.mark.parametrize("sampling", ["0", "1"])
def test_waiting_for_a_late_rank(sampling):
    result = profile_ranks("late", env={"IOLEDGER_SAMPLE": sampling})
    slept = own_figures(result)["slept"]
    line = line_in(result, "time_ranks.c", "MPI_File_write_at_all(file, offset")
    assert line["time"]["peer_seconds"] == pytest.approx(slept, abs=line["seconds"] / 5)
    assert result.report["summary"]["time"]["peer_seconds"] > 0.9 * slept
    assert result.report["summary"]["slowest_rank"]["rank"] == 1
    assert "for rank 1, which came last" in first_screen(result)


def test_ranks_that_are_late_in_turn_are_found_by_samples():
    result = profile_ranks("late_in_turn")
    need_samples(result)
    states = seconds_in(result.report["summary"]["time"])
    assert states["peer"] + states["runnable"] > 0.85 * own_figures(result)["slept"]
    assert states["peer"] > 4 * states["computing"]


def test_without_samples_spinning_is_not_taken_for_work():
    result = profile_ranks("late_in_turn", env={"IOLEDGER_SAMPLE": 0})
    states = seconds_in(result.report["summary"]["time"])
    assert states["computing"] < sum(states.values()) / 10 < states["unknown"]


@pytest.mark.parametrize("scenario, turns", [("take_turns", 2), ("unequal_turns", 4)])
def test_ranks_that_take_turns(scenario, turns):
    result = profile_ranks(scenario)
    summary = result.report["summary"]
    true_bandwidth = turns * 600 * 4 * MIB / own_figures(result)["writing"]
    for bandwidth in (summary["bandwidth"], summary["application_bandwidth"],
                      result.layer("data")["write_bandwidth"]):
        assert 0.5 * true_bandwidth < bandwidth < 1.25 * true_bandwidth


def test_a_wait_for_a_nonblocking_write_counts_once():
    result = profile_ranks("nonblocking", ranks=1)
    file, writing = result.file("data"), own_figures(result)["writing"]
    others = file["layers"]["mpiio"]["meta_seconds"]
    assert sum(file["time"].values()) - others == pytest.approx(writing, rel=0.15)
    assert result.job["io_seconds"] - others == pytest.approx(writing, rel=0.15)
    line = line_in(result, "time_ranks.c", "MPI_File_iwrite_at")
    assert line["computing"]["copying_seconds"] == pytest.approx(
        file["computing"]["copying_seconds"], rel=0.3)


def test_a_wait_for_several_helpers_has_its_elapsed_time_and_is_shared_by_bytes():
    result = profile_ranks("nonblocking_to_several", ranks=1)
    layers = [result.layer(name, "mpiio") for name in ("data", "1", "2", "3")]
    others = sum(layer["meta_seconds"] for layer in layers)
    assert result.job["io_seconds"] - others == pytest.approx(own_figures(result)["writing"],
                                                              rel=0.15)
    (tiny,) = [site for site in result.file("3")["sites"] if site["writes"]]
    assert tiny["posix_copying_seconds"] < layers[0]["write_seconds"] / 100


def test_what_hdf5s_computing_was():
    result = profile_script("""if True:
        import h5py, numpy, time
        values = numpy.random.default_rng(1).normal(size=2_000_000)
        def timed(name, action):
            start = time.thread_time()
            action()
            print(f"{name}={time.thread_time() - start}")
        with h5py.File("data", "w", rdcc_nbytes=0) as file:
            packed = file.create_dataset("packed", values.shape, "f8", compression="gzip")
            timed("compression", lambda: packed.write_direct(values))
            short = file.create_dataset("short", values.shape, "f2")
            timed("conversion", lambda: short.write_direct(values))
            space = h5py.h5s.create_simple(values.shape)
            space.select_none()
            timed("selection", lambda: [space.select_hyperslab((7 * i,), (2 + i % 3,), op=1)
                                        for i in range(4000)])
        """)
    truth = own_figures(result)
    found = seconds_in(result.report["summary"]["computing"])
    tenth = sum(truth.values()) / 10
    assert {name: found[name] for name in truth} == pytest.approx(truth, abs=tenth)
    packed, short = (result.dataset("data", name)["computing"] for name in ("/packed", "/short"))
    assert packed["compression_seconds"] == pytest.approx(truth["compression"], rel=0.2)
    assert short["conversion_seconds"] == pytest.approx(truth["conversion"], rel=0.2)
    assert packed["conversion_seconds"] == short["compression_seconds"] == 0


def test_a_dataset_has_none_of_the_work_that_its_neighbour_caused():
    """HDF5 passes large contiguous writes, and fill values, straight to the kernel."""
    result = profile_script("""if True:
        import h5py, numpy
        values = numpy.ones(8 << 20)
        early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        with h5py.File("data", "w") as file:
            file.create_dataset("filled", values.shape, "f8", fillvalue=1, dcpl=early)
            large = file.create_dataset("large", (2, len(values)), "f8")
            small = file.create_dataset("small", (20_000,), "f8", chunks=(1000,))
            for row in range(2):
                large[row] = values
                for i in range(10_000):
                    small[row * 10_000 + i] = i
        """)
    for name in "/large", "/filled":
        dataset = result.dataset("data", name)
        assert dataset["computing"]["copying_seconds"] > 0.9 * dataset["time"]["computing_seconds"]
    small = result.dataset("data", "/small")
    assert small["computing"]["copying_seconds"] < 0.5 * small["time"]["computing_seconds"]


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT_DATA"])
def test_a_variables_first_write_has_the_kernels_copying(kind):
    result = profile_script(f"""if True:
        import netCDF4, numpy
        with netCDF4.Dataset("data", "w", format="{kind}") as file:
            file.set_fill_off()
            file.createVariable("v", "i1", [file.createDimension("x", 64 << 20)])[:] = 1
        """)
    (site,) = [site for site in result.file("data")["sites"] if site["bytes_written"]]
    in_posix = result.layer("data")["write_seconds"] + result.layer("data")["read_seconds"]
    waits = result.file("data")["time"]
    least = 0.8 * in_posix - waits["blocked_seconds"] - waits["runnable_seconds"]
    assert max(least, 0) < site["posix_copying_seconds"] <= in_posix


@pytest.mark.slow
def test_selections_that_netcdf_builds_are_not_charged_with_waits_for_a_processor():
    """The program shares its processor with a child, and loses it in some of HDF5's calls."""
    result = profile_script("""if True:
        import netCDF4, os, signal
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        child = os.fork()
        while not child:
            pass
        with netCDF4.Dataset("data", "w") as file:
            variable = file.createVariable("v", "f4", [file.createDimension("x", 10)])
            variable[:] = 1
            for _ in range(400_000):
                variable._get([0], [1], [1])
        os.kill(child, signal.SIGKILL)
        """, env={"IOLEDGER_SAMPLE": 0})
    file = result.file("data")
    in_calls = sum(each["seconds"] for each in file["operations"]
                   if each["function"].startswith("H5S"))
    assert 0 < file["computing"]["selection_seconds"] < in_calls - 1e-4


def test_a_call_keeps_the_time_that_it_waited_on_a_pipe():
    """netCDF 4.9.3 waits so for getfattr, in every open. Here a callback inside HDF5 does."""
    result = profile_script("""if True:
        import ctypes, os, subprocess
        import h5py
        hdf5 = ctypes.CDLL(h5py.defs.__file__)
        @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int64, ctypes.c_void_p)
        def on_flush(dataset, data):
            os.read(child.stdout.fileno(), 1)
            return 0
        access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        hdf5.H5Pset_object_flush_cb(ctypes.c_int64(access.id), on_flush, None)
        with h5py.File(h5py.h5f.create(b"data", fapl=access)) as file:
            dataset = file.create_dataset("d", data=[1])
            child = subprocess.Popen(["sleep", "0.4"], stdout=subprocess.PIPE)
            dataset.flush()
        child.wait()
        """)
    flushing = next(site for site in result.file("data")["sites"] if site["call"] == "H5Dflush")
    assert flushing["seconds"] > 0.1
    assert result.job["io_seconds"] >= flushing["seconds"]
    assert result.file("data")["time"]["blocked_seconds"] > flushing["seconds"] / 2


def test_the_applications_bandwidth_leaves_out_what_the_library_added():
    result = profile(sys.executable, "-c", """if True:
        import h5py, numpy
        with h5py.File("data", "w") as file:
            file.create_dataset("x", data=numpy.ones((1000, 1000)), chunks=(1000, 1000),
                                fletcher32=True)
        with h5py.File("data") as file:
            [file["x"][0, i] for i in range(10)]
        """)
    summary = result.report["summary"]
    assert summary["application_bytes"] == 8_000_000 + 10 * 8
    assert summary["bandwidth"] == pytest.approx(11 * summary["application_bandwidth"], rel=0.01)
