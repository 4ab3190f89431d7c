"""Each dataset keeps its own name, shape and bytes, however it was opened."""

import pytest

from support.harness import DEBIAN, build
from support.profiles import profile, profile_beside_strace, profile_script


def datasets(stack, *words, **options):
    result = profile_beside_strace(stack.build("names.c"), *words, env=stack.env, **options)
    return {each["name"]: (each["shape"], each["bytes_read"], each["bytes_written"])
            for each in result.assert_sound().file("data.h5")["datasets"]}


BOTH = {"/a": ("10", 80, 80), "/b": ("20", 160, 160)}


def test_opened_in_an_iterators_callback(stack):
    assert datasets(stack, "in_callback") == BOTH


def test_iterating_again_and_again_takes_no_memory(stack):
    result = profile(stack.build("names.c"), "in_many_callbacks", 20000, env=stack.env,
                     options=["--memory", "2M"])
    assert not any("IOLEDGER_MEMORY" in note for note in result.check["notes"])
    assert result.dataset("data.h5", "/b")["bytes_read"] == 160


def test_written_and_then_linked(stack):
    assert datasets(stack, "linked_later") == {**BOTH, "(unnamed 3)": ("30", 240, 240)}


def test_opened_by_reference(stack):
    assert datasets(stack, "by_reference", 1) == BOTH


def test_reopening_by_reference_takes_no_memory():
    result = profile(DEBIAN.build("names.c"), "by_reference", 20000, options=["--memory", "512k"])
    assert result.check["notes"] == []
    assert result.dataset("data.h5", "/b")["bytes_read"] == 20000 * 160


def test_an_extended_dataset_has_its_last_shape(stack):
    assert datasets(stack, "extended") == {"/a": ("1000", 0, 80)}


def test_a_name_that_is_used_again_has_the_last_shape():
    assert datasets(DEBIAN, "created_again") == {"/a": ("20", 0, 240)}


def test_reading_all_of_an_unlimited_virtual_dataset(stack):
    assert datasets(stack, "unlimited_virtual")["/v"][1:] == (80 + 8000, 0)


@pytest.mark.parametrize("length", [5000, 20000])
def test_long_names_stay_apart(length):
    found = datasets(DEBIAN, "long_names", length)
    assert sorted(found.values()) == [("10", 0, 80), ("20", 0, 160)]
    assert all(name.startswith("/" + "n" * 4999) for name in found)


def test_a_long_name_that_is_linked_later_has_all_the_calls():
    """h5py makes each dataset without a name, writes it, and then links it."""
    result = profile_script('import h5py\nh5py.File("data.h5", "w")["n" * 1000] = [1.0]')
    assert [(each["name"], each["bytes_written"])
            for each in result.file("data.h5")["datasets"]] == [("/" + "n" * 1000, 8)]


def test_static_hdf5_that_opens_no_file_is_not_called_stripped():
    program = build("idle_hdf5.c", compiler=["h5cc", "-noshlib"])
    assert profile(program).assert_sound().states["hdf5"] == "unused"
