import dataclasses
import io
import os
import pickle
import re
import tracemalloc
from pathlib import Path
from unittest import mock

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib.numpy_pickle import NumpyArrayWrapper, NumpyPickler
from numpy.testing import assert_equal

from coinrun.errors import CheckpointError
from coinrun.storage.checkpoint import Checkpoint, NewerFormatError, decode, encode, read_checkpoint, write_checkpoint

FULL = Checkpoint(
    args={"run_id": "münze", "levels": (1, 5), "seed": None, "gamma": 0.999, "test": False},
    weights=[np.arange(6, dtype=np.float32).reshape(2, 3), np.zeros(0, np.float32)],
    datapoints=[[8192, 2.5]],
    art={"name": "pack", "digest": "00ff"},
    statistics=[np.ones(2, np.float32)],
    step=8192,
    validation_score=7.5,
    progress={"generator": 2**127 + 1, "games": b"\0\xff", "starts": np.array([True, False])},
)
CLASSIC = {"args": {"use_lstm": 0}, "datapoints": [], "params": {"model": [np.ones((2, 2), np.float32)]}}


def dumped(contents, **options):
    file = io.BytesIO()
    joblib.dump(contents, file, **options)
    return file.getvalue()


def assert_is_full(found, version=FULL.version):
    assert_equal(vars(found), vars(FULL) | {"source": found.source, "version": version})


def assert_refused(path, data, reason):
    path.write_bytes(data)
    with pytest.raises(CheckpointError, match=f"^{re.escape(str(path))} .*{reason}"):
        read_checkpoint(str(path))


def test_a_checkpoint_comes_back_as_it_was_saved(place):
    write_checkpoint(f"{place}/sav_a_0", FULL)
    assert_is_full(read_checkpoint(f"{place}/sav_a_0"))


def test_provenance_and_a_methods_weights_are_stored():
    added = {"provenance": {"coinrun": "1.0"}, "method_weights": [np.ones(3, np.float32)]}
    found = decode(encode(dataclasses.replace(FULL, **added)), "")
    assert_equal(vars(found), vars(FULL) | added)


def test_the_calls_that_a_save_makes_do_not_grow_with_the_runs_levels():
    def values_saved_by_joblib(checkpoint):
        with mock.patch.object(NumpyPickler, "save", autospec=True, side_effect=NumpyPickler.save) as save:
            data = encode(checkpoint)
        found = decode(data, "file")
        assert (found.args, found.datapoints) == (checkpoint.args, checkpoint.datapoints)
        assert {type(found.datapoints[-1][0]), type(found.args["levels"][-1])} == {int}
        return save.call_count

    long = dataclasses.replace(FULL, args=FULL.args | {"levels": tuple(range(3000))})
    assert values_saved_by_joblib(long) == values_saved_by_joblib(FULL)


@pytest.mark.parametrize(("name", "version"), [("format1", 1), ("format1_spliced", 1), ("format3", 3), ("format4", 4)])
def test_a_file_of_each_release_still_opens(name, version):
    """In the spliced one, as in all of format 2, an instruction crosses the end of the pickle's last frame."""
    assert_is_full(read_checkpoint(str(Path(__file__).parent / f"fixtures/sav_{name}_0")), version)


def test_what_is_saved_again_has_the_latest_format_unless_its_agent_is_from_2018():
    assert [decode(encode(dataclasses.replace(FULL, version=old)), "").version for old in (0, 1, 2)] == [0, 4, 4]


def test_plain_joblib_reads_ours_and_may_save_it_again(tmp_path):
    write_checkpoint(str(tmp_path / "ours"), FULL)
    contents = joblib.load(tmp_path / "ours")
    assert_equal(contents["params"], {"model": FULL.weights})
    assert_equal((contents["args"], contents["datapoints"]), (FULL.args, FULL.datapoints))
    assert_is_full(decode(dumped(contents), "again"))


@pytest.mark.parametrize(
    "name", ["agents/impala", "agents/nature", "learner/impala_norm", "learner/impalalarge", "learner/nature_lstm"]
)
def test_files_from_2018_load_as_joblib_loads_them(shared, name):
    path = shared / "reference" / f"{name.replace('/', '/sav_')}_0"
    found, expected = read_checkpoint(str(path)), joblib.load(path)
    assert found.version == 0
    assert_equal([found.args, found.datapoints], [expected["args"], expected["datapoints"]])
    assert_equal(found.weights, expected["params"]["model"])


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_arrays_keep_their_values_in_any_layout(protocol):
    grid = np.arange(6.0).reshape(2, 3)
    weights = [np.asfortranarray(grid), grid.astype(">f4"), grid[:, ::2], np.array(3.0), grid.astype(np.float16)]
    contents = CLASSIC | {"params": {"model": weights}, "datapoints": [[np.int64(3), np.float32(0.5)]]}
    found = decode(dumped(contents, protocol=protocol), "file")
    assert_equal(found.weights, weights)
    assert found.datapoints == [[3, 0.5]]


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("wrap", [lambda call: call, lambda call: np.array([call], object)], ids=["bare", "in array"])
@pytest.mark.parametrize("protocol", [3, 4])
def test_a_file_that_would_call_a_function_is_refused_and_nothing_runs(tmp_path, wrap, protocol):
    witness, path = tmp_path / "ran", tmp_path / "sav_a_0"
    assert_refused(path, dumped(CLASSIC | {"extra": wrap(MakesFolder(witness))}, protocol=protocol), "unsafe")
    assert not witness.exists()
    joblib.load(path)
    assert witness.exists(), "the sample must be one that joblib would run"


def described_array(**changes):
    """A file with the description of an array, but with none of its bytes."""
    wrapper = NumpyArrayWrapper(np.ndarray, (1,), "C", np.dtype("f4"))
    vars(wrapper).update(changes)
    return pickle.dumps(wrapper, protocol=3)


class Calls:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (described_array(shape=(2**31,)), "cut short"),
        (described_array(shape=(2**32, 2**32)), "cut short"),
        (described_array(shape=(-1,)), "damaged"),
        (described_array(dtype=np.dtype(object)), "unsafe"),
        (described_array(dtype=Calls(np.dtype, ("f8",), (3, "|", None, None, None, 8, 8, 63))), "damaged"),
        (pickle.dumps(Calls(np.ndarray, ((2**31,),))), "damaged"),
        (pickle.dumps(np.dtype), "unsafe"),
        (pickle.dumps({((1,), (1,)): 1}), "unsafe"),
        (pickle.dumps({1, 2}, protocol=4), "unsafe"),
        (b"\x80\x05" + pickle.BYTEARRAY8 + (2**31).to_bytes(8, "little"), "unsafe"),
        (b"\x80\x04" + pickle.FRAME + (2**31).to_bytes(8, "little"), "cut short"),
        (pickle.dumps(NumpyArrayWrapper, 3)[:-1] + pickle.dumps((None, {"read": 1}), 3)[2:-1] + b"b.", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_cannot_claim_memory_or_alter_a_class(tmp_path, data, reason):
    tracemalloc.start()
    try:
        assert_refused(tmp_path / "sav", data, reason)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
    assert callable(NumpyArrayWrapper.read)


def test_a_list_that_holds_itself_is_refused(tmp_path):
    loop = []
    loop += [loop, loop]
    assert_refused(tmp_path / "sav", pickle.dumps({"args": loop}), "unsafe")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not a checkpoint"),
        *((dumped(CLASSIC, compress=how), "is compressed") for how in (1, 3, 6, 9, "gzip", "bz2", "xz", "lzma")),
        (dumped(CLASSIC)[:-9], "cut short"),
        (encode(FULL)[:-9], "cut short"),
        (encode(FULL).replace(b"gamma", b"gamme"), "checksum"),
        (dumped([1, 2]), "a dict, found list"),
        (dumped(CLASSIC | {"params": {}}), "float arrays"),
        (dumped(CLASSIC | {"step": -1}), "'step'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_by_name(tmp_path, data, reason):
    assert_refused(tmp_path / "sav_a_0", data, reason)


def test_no_truncation_or_changed_byte_gives_other_contents():
    whole = encode(FULL)
    cut = [whole[:size] for size in range(len(whole))]
    changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    accepted = []
    for data in cut + changed:
        try:
            assert_is_full(decode(data, "file"))
        except CheckpointError:
            continue
        accepted.append(data)
    assert accepted == [whole[: whole.index(b"\ncoinrun sha256")]]  # all that joblib wrote


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.integers(0, len(dumped(CLASSIC)) - 1), st.integers(0, 255), min_size=1, max_size=3))
def test_damage_to_a_file_without_a_checksum_raises_only_our_error(changes):
    data = bytes(changes.get(at, byte) for at, byte in enumerate(dumped(CLASSIC)))
    try:
        assert isinstance(decode(data, "file"), Checkpoint)
    except CheckpointError as error:
        assert str(error).startswith("file ")


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(NewerFormatError, match="upgrade"):
        decode(dumped({"version": 5}), "file")


@pytest.mark.parametrize(
    "change", [{"weights": [np.array([np.nan])]}, {"progress": {"folder": Path()}}, {"args": {"levels": [Path()]}}]
)
def test_what_could_not_be_loaded_never_replaces_a_checkpoint(tmp_path, change):
    path = str(tmp_path / "sav_a_0")
    write_checkpoint(path, FULL)
    with pytest.raises(CheckpointError):
        write_checkpoint(path, dataclasses.replace(FULL, **change))
    assert_is_full(read_checkpoint(path))
