"""The checkpoint file: a joblib dict with the 2018 keys and ours, followed by a checksum that joblib never reads."""

import hashlib
import io
import pickle
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from coinrun.env.levels.written import packed, unpacked, written_among
from coinrun.errors import CheckpointError, SettingsError
from coinrun.settings import classic_flags
from coinrun.storage import files, safe_pickle

FORMAT_VERSION = 2  # only a file that holds written levels has it; the others have 1
_CHECKSUM_MARK = b"\ncoinrun sha256 "
_TRAILER_SIZE = len(_CHECKSUM_MARK) + hashlib.sha256().digest_size
_ADDED_KEYS = (
    *("version", "art", "statistics", "step", "validation_score"),
    *("progress", "provenance", "method_weights", "ancestry"),
)


class NewerFormatError(CheckpointError):
    """The file is whole, so it must be neither passed over nor replaced as if it were damaged."""


@dataclass(frozen=True)
class Checkpoint:
    args: dict[str, Any]  # keyword -> plain value
    weights: list[np.ndarray] = field(repr=False)
    datapoints: list[list[float]] = field(default_factory=list, repr=False)  # [step, mean reward]
    art: dict[str, str] | None = None  # name, digest, path
    statistics: list[np.ndarray] = field(default_factory=list, repr=False)  # batch norm's running averages
    step: int = 0
    validation_score: float | None = None
    progress: dict[str, Any] | None = field(default=None, repr=False)  # what resuming needs: plain data and arrays
    version: int = 1  # 0 for a file from the 2018 release
    source: str = ""  # where it was read from; not stored
    provenance: dict[str, str] | None = None  # CoinRun's version, the command, the batch, and users' code by digest
    method_weights: list[np.ndarray] = field(default_factory=list, repr=False)  # a method's own, beside the network's
    ancestry: list[dict[str, Any] | None] | None = field(default=None, repr=False)  # see storage/ancestry.py

    @property
    def digest(self) -> str:
        """Of the weights. It identifies an agent, whatever its file or its run is called."""
        return hashlib.sha256(b"".join(array.tobytes() for array in self.weights)).hexdigest()[:16]


def write_checkpoint(url: str, checkpoint: Checkpoint) -> None:
    files.write(url, encode(checkpoint))


def read_checkpoint(url: str) -> Checkpoint:
    if not files.is_file(url):
        raise CheckpointError(f"there is no checkpoint file at {url}")
    return decode(files.read(url), url)


def classic_contents(checkpoint: Checkpoint) -> dict[str, Any]:
    return {"args": checkpoint.args, "datapoints": checkpoint.datapoints, "params": {"model": checkpoint.weights}}


def encode(checkpoint: Checkpoint) -> bytes:
    """The file's bytes. They are read back first, so that what could not be loaded never replaces what can."""
    import joblib

    # joblib and our reader take a Python call for each number, so the two long lists are checked and added apart.
    contents = classic_contents(checkpoint) | {"args": checkpoint.args | {"levels": None}, "datapoints": []}
    file = io.BytesIO()
    added, levels = {key: getattr(checkpoint, key) for key in _ADDED_KEYS}, checkpoint.args.get("levels")
    if written := written_among(levels):
        added |= {"version": FORMAT_VERSION, "written_levels": np.frombuffer(packed(written), np.uint8)}
        checkpoint = replace(checkpoint, args=checkpoint.args | {"levels": tuple(map(int, levels or ()))})
    joblib.dump(contents | added, file, protocol=4)
    decode(file.getvalue(), "the checkpoint to be saved")
    if not all(type(seed) is int for seed in checkpoint.args.get("levels") or ()):
        raise CheckpointError("the checkpoint to be saved has levels that are not plain whole numbers")
    datapoints = [[int(step), float(reward)] for step, reward in checkpoint.datapoints]
    body = _with_items(file.getvalue(), {"args": checkpoint.args, "datapoints": datapoints})
    return body + _trailer(body)


def _with_items(pickled_dict: bytes, items: dict[str, Any]) -> bytes:
    """The pickle goes on to set these items of its dict. They hold no arrays, so the C pickler can write them."""

    def pushed(value: Any) -> bytes:
        return pickle.dumps(value, protocol=3)[2:-1]  # without PROTO and STOP; this protocol has no frames

    setting = b"".join(pushed(key) + pushed(value) + pickle.SETITEM for key, value in items.items())
    return pickled_dict.removesuffix(pickle.STOP) + setting + pickle.STOP


def decode(data: bytes, source: str) -> Checkpoint:
    # A file with no trailer is from 2018, or was edited and saved again with joblib.
    if data[-_TRAILER_SIZE:].startswith(_CHECKSUM_MARK):
        data, trailer = data[:-_TRAILER_SIZE], data[-_TRAILER_SIZE:]
        if trailer != _trailer(data):
            raise CheckpointError(f"{source} is damaged: its checksum does not match")
    try:
        contents, rest = safe_pickle.loads(data)
    except safe_pickle.UnreadableError as error:
        raise CheckpointError(f"{source} {error}") from error
    if rest:
        raise CheckpointError(f"{source} is damaged or cut short: it does not end with a checksum")
    return _from_contents(contents, source)


def _trailer(body: bytes) -> bytes:
    return _CHECKSUM_MARK + hashlib.sha256(body).digest()


def _from_contents(contents: Any, source: str) -> Checkpoint:
    def expect(condition: bool, what: str) -> None:
        if not condition:
            raise CheckpointError(f"{source} is not a usable checkpoint: expected {what}")

    expect(isinstance(contents, dict), f"a dict, found {type(contents).__name__}")
    added: dict[str, Any] = {"version": 0} | {key: contents[key] for key in _ADDED_KEYS if key in contents}
    version = added["version"]
    expect(_is_count(version), "a whole number as 'version'")
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{source} has format version {version}, and this CoinRun reads up to {FORMAT_VERSION}: upgrade CoinRun"
        )
    params = contents.get("params")
    weights: Any = params.get("model") if isinstance(params, dict) else None
    found = Checkpoint(contents.get("args"), weights, contents.get("datapoints", []), source=source, **added)

    expect(_is_dict_of(found.args, object), "a dict of settings as 'args'")
    expect(_are_float_arrays(found.weights) and len(found.weights) > 0, "a list of float arrays as params['model']")
    expect(_are_float_arrays(found.statistics), "a list of float arrays as 'statistics'")
    expect(_are_float_arrays(found.method_weights), "a list of float arrays as 'method_weights'")
    finite = all(np.isfinite(array).all() for array in [*found.weights, *found.statistics, *found.method_weights])
    expect(finite, "finite weights, found NaN or infinity")
    expect(_are_number_pairs(found.datapoints), "a list of [step, mean reward] as 'datapoints'")
    expect(found.art is None or _is_dict_of(found.art, str), "a dict of text as 'art'")
    expect(found.provenance is None or _is_dict_of(found.provenance, str), "a dict of text as 'provenance'")
    expect(_is_count(found.step), "a whole number as 'step'")
    expect(isinstance(found.validation_score, int | float | None), "a number as 'validation_score'")
    expect(isinstance(found.progress, dict | None), "a dict as 'progress'")
    ancestry = found.ancestry or []
    is_listed = isinstance(ancestry, list) and all(isinstance(entry, dict | None) for entry in ancestry)
    expect(is_listed, "a list of dicts as 'ancestry'")
    if found.args.get("levels") and "written_levels" in contents:
        try:
            written = {each: each for each in unpacked(np.asarray(contents["written_levels"]).tobytes())}
            found.args["levels"] = tuple(written.get(each, each) for each in found.args["levels"])
        except (SettingsError, TypeError) as error:
            raise CheckpointError(f"{source} holds a level that cannot be read: {error}") from None
    return found if version else replace(found, args=classic_flags.tightened(found.args))


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and 0 <= value < 2**63


def _is_dict_of(value: Any, kind: type) -> bool:
    return isinstance(value, dict) and all(isinstance(key, str) and isinstance(value[key], kind) for key in value)


def _are_float_arrays(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, np.ndarray) and item.dtype.kind == "f" for item in value)


def _are_number_pairs(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(number, int | float) for number in pair)
        for pair in value
    )
