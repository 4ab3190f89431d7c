"""The bounds on what a program touches through mappings, and on its time in page faults."""

import os
import re
from pathlib import Path

import pytest

from support.advice import advice_by_id
from support.harness import build, execute
from support.profiles import data_files, profile, profile_script
from support.times import first_screen, need_local_disk, own_figures

LENGTH = 64 << 20
LARGEST_FOLIO = 2 << 20


def profile_mappings(scenario, *flags, **keywords):
    Path("data").write_bytes(bytes(LENGTH))
    return profile(build("mappings.c", *flags), *scenario.split(), **keywords)


def bytes_dropped_by_the_kernel():
    """The most that all mappings on this host can have lost since it started."""
    counts = Path("/proc/vmstat").read_text()
    scanned = sum(map(int, re.findall(r"^pgscan_\w+ (\d+)", counts, re.MULTILINE)))
    split = sum(map(int, re.findall(r"^thp_split_pmd (\d+)", counts, re.MULTILINE)))
    return scanned * os.sysconf("SC_PAGE_SIZE") + split * LARGEST_FOLIO


def assert_bound_is_near(touched, run, more=2 * LARGEST_FOLIO):
    """Calls `run` for a profile. The bound may include what the kernel drops meanwhile."""
    earlier = bytes_dropped_by_the_kernel()
    result = run()
    slack = more + bytes_dropped_by_the_kernel() - earlier
    assert 0 <= result.layer("data")["mapped_bytes"] - touched <= slack
    return result


@pytest.mark.parametrize("scenario, flags", [
    *((name, "") for name in ("unmapped", "left_mapped", "dropped_early", "in_pieces",
                              "truncated", "hole_punched", "rewritten", "stored_and_cut", "grown",
                              "stored_and_emptied", "in_a_child")),
    ("unmapped", "-static -s")])
def test_the_bound_is_near_what_was_touched(scenario, flags):
    result = assert_bound_is_near(LENGTH // 4, lambda: profile_mappings(scenario, *flags.split()))
    assert result.bytes("data") == (0, 0)
    assert "need not change" in result.findings["mapped-file"]["fix"]


@pytest.mark.parametrize("how", ["dropped", "advised", "protected", "locked", "unmapped"])
def test_a_huge_page_that_a_call_cuts_through_still_counts(how):
    result = assert_bound_is_near(LENGTH // 4,
                                  lambda: profile_mappings(f"huge_pages_{how}_in_part"))
    if not own_figures(result)["huge_kib"]:
        pytest.skip("the kernel maps no huge pages of files here")


def test_pages_that_the_kernel_took_back_still_count():
    Path("vmstat").write_text("pgfault 0\npgscan_direct 0\n")
    mount = ["unshare", "-Urm", "sh", "-c", 'mount --bind vmstat /proc/vmstat && exec "$@"', "sh"]
    if execute(*mount, "true", status=None).returncode:
        pytest.skip("mounting needs a user namespace")
    posix = profile_mappings("reclaimed", before=mount).layer("data")
    assert 0 <= posix["mapped_bytes"] - LENGTH // 4 <= 2 * LARGEST_FOLIO


def test_a_huge_mapping_is_bounded_by_the_faults_and_not_examined():
    result = profile_mappings("for_each_sample")
    assert 50 * 4096 <= result.layer("data")["mapped_bytes"] <= 50 * 50 * LARGEST_FOLIO
    os.remove("data")


def test_a_huge_mapping_is_bounded_by_the_processs_memory():
    assert_bound_is_near(LENGTH // 4, lambda: profile_mappings("with_room"), more=4 * LENGTH)
    os.remove("data")


@pytest.mark.parametrize("option, synced", [("", 10), ("in_part", 0)])
def test_msync_of_a_whole_file_syncs_its_writes(option, synced):
    posix = profile_mappings(f"synced {option}").layer("data")
    assert (posix["syncs"], posix["synced_bytes"]) == (1, synced)


def test_a_killed_process_leaves_the_whole_length_and_no_time():
    posix = profile_mappings("killed", status=-9).layer("data")
    assert (posix["mapped_bytes"], posix["fault_seconds"]) == (LENGTH, None)


@pytest.mark.parametrize("option", ["", "beside_a_thread"])
def test_faults_that_wait_for_storage(option):
    need_local_disk()
    result = profile_mappings(f"from_storage {option}", "-pthread")
    posix = result.layer("data")
    assert posix["mapped_bytes"] == LENGTH
    assert posix["mapped_storage_bytes_read"] == pytest.approx(LENGTH, rel=0.02)
    assert posix["fault_seconds"] == pytest.approx(own_figures(result)["faults"], rel=0.3)
    assert "At most 64.0 MiB was touched through mappings" in first_screen(result)
    if posix["fault_seconds"] > result.report["summary"]["seconds"] / 4:
        assert advice_by_id(result)["page-faults"]["path"] == os.path.abspath("data")


def test_faults_that_wait_for_a_read_ahead():
    need_local_disk()
    result = profile_mappings("read_ahead")
    assert result.layer("data")["fault_seconds"] >= 0.8 * own_figures(result)["off"]


def test_a_sleep_after_a_read_ahead_is_not_taken_for_its_wait():
    need_local_disk()
    result = profile_mappings("then_asleep")
    most = 0.1 * own_figures(result)["major_faults"] + 0.3
    assert result.layer("data")["fault_seconds"] <= most


def test_numpy_memmap():
    Path("data").write_bytes(bytes(LENGTH))
    script = f"import numpy; numpy.memmap('data', mode='r')[:{LENGTH // 2}].sum()"
    assert_bound_is_near(LENGTH // 2, lambda: profile_script(script))


def test_the_index_that_sqlite_maps_is_no_fault():
    result = profile_script("""
import sqlite3
base = sqlite3.connect("base.db")
base.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1);")
base.close()""").assert_sound()
    assert "base.db" in data_files(result) and result.file("base.db-shm")["role"] == "system"


@pytest.mark.parametrize("chunks", [None, (1 << 16,)])
def test_what_a_write_from_a_mapping_fetches_is_the_mappings(chunks):
    """The kernel touches the pages for a contiguous dataset, and HDF5 does for chunks."""
    need_local_disk()
    with open("data", "wb") as file:
        file.write(os.urandom(LENGTH))
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    result = profile_script(f"""if True:
        import h5py, numpy
        with h5py.File("out", "w") as file:
            file.create_dataset("x", data=numpy.memmap("data", "u1", "r"), chunks={chunks})
        """)
    assert result.layer("data")["mapped_storage_bytes_read"] >= LENGTH
