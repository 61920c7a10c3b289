"""The checkpoint file: a joblib dict with the 2018 keys and ours, followed by a checksum that joblib never reads."""

import hashlib
import io
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from coinrun import files
from coinrun.env.levels.written import packed, unpacked, written_among
from coinrun.errors import CheckpointError, SettingsError
from coinrun.settings import classic_flags
from coinrun.settings.upgrades import upgraded

FORMAT_VERSION = 4  # 2 added written levels, 3 holds the list of levels as an array, and 4 added gated memory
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
    version: int = FORMAT_VERSION  # 0 for an agent from the 2018 release, even if it has been saved again
    source: str = ""  # where it was read from; not stored
    provenance: dict[str, str] | None = None  # CoinRun's version, the command, the batch, and users' code by digest
    method_weights: list[np.ndarray] = field(default_factory=list, repr=False)  # a method's own, beside the network's
    ancestry: list[dict[str, Any] | None] | None = field(default=None, repr=False)  # see agents/ancestry.py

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

    contents = classic_contents(checkpoint) | {key: getattr(checkpoint, key) for key in _ADDED_KEYS}
    contents["version"] = checkpoint.version and FORMAT_VERSION
    if levels := checkpoint.args.get("levels"):  # there may be a million, and joblib takes a call for each of a list
        contents["args"] = checkpoint.args | {"levels": np.array(levels)}
    if written := written_among(levels):
        contents["written_levels"] = np.frombuffer(packed(written), np.uint8)
    joblib.dump(contents, file := io.BytesIO(), protocol=4)
    body, source = file.getvalue(), "the checkpoint to be saved"
    _from_contents(_loads(body, source), source)
    return body + _trailer(body)


def decode(data: bytes, source: str) -> Checkpoint:
    # A file with no trailer is from 2018, or was edited and saved again with joblib.
    if data[-_TRAILER_SIZE:].startswith(_CHECKSUM_MARK):
        data, trailer = data[:-_TRAILER_SIZE], data[-_TRAILER_SIZE:]
        if trailer != _trailer(data):
            raise CheckpointError(f"{source} is damaged: its checksum does not match")
    contents = _loads(data, source)
    found = _from_contents(contents, source)
    args = found.args
    if isinstance(args.get("levels"), np.ndarray):
        args["levels"] = tuple(args["levels"].tolist())
    if args.get("levels") and "written_levels" in contents:
        try:
            written = {each: each for each in unpacked(np.asarray(contents["written_levels"]).tobytes())}
            args["levels"] = tuple(written.get(each, each) for each in args["levels"])
        except (SettingsError, TypeError) as error:
            raise CheckpointError(f"{source} holds a level that cannot be read: {error}") from None
    return replace(found, args=upgraded(args) if found.version else classic_flags.tightened(args))


def _loads(data: bytes, source: str) -> Any:
    from coinrun.storage.safe_pickle import loads  # joblib is slow to import

    return loads(data, source)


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
    levels = found.args.get("levels")
    expect(
        not isinstance(levels, np.ndarray) or (levels.ndim, levels.dtype.kind) == (1, "i"), "whole numbers as levels"
    )
    return found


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
