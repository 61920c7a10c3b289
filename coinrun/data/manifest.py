"""manifest.json: what a dataset was asked to hold, and which of its shards are whole."""

import json
import os
from pathlib import Path
from typing import Any

from coinrun.data.shards import FORMATS
from coinrun.errors import SettingsError, StorageError
from coinrun.runs import storage

FORMAT_VERSION = 1
NAME = "manifest.json"
SPLITS = ("train", "test")
COUNTS = ("episodes", "steps", "solved", "skipped")

Json = dict[str, Any]


def local_folder(folder: str | os.PathLike[str]) -> Path:
    name = os.fspath(folder)
    if not name or storage.is_remote(name):
        raise SettingsError(f"a dataset needs a local folder, not {name!r}")
    return storage.local_path(name).absolute()


def shard_name(split: str, number: int, file_format: str) -> str:
    return f"{split}-{number:05}.{file_format}"


def write_manifest(folder: Path, settings: Json, shards: dict[str, Json]) -> Json:
    """`shards` maps file names to their split, counts and digest."""
    counts = {
        split: {count: sum(shard[count] for shard in shards.values() if shard["split"] == split) for count in COUNTS}
        for split in SPLITS
    }
    complete = all(
        counts[split]["episodes"] + counts[split]["skipped"] == settings["episodes"][split] for split in SPLITS
    )
    manifest = {
        "format": FORMAT_VERSION,
        "complete": complete,
        "counts": counts,
        "settings": settings,
        "shards": dict(sorted(shards.items())),
    }
    storage.write(str(folder / NAME), json.dumps(manifest, indent=1).encode() + b"\n")
    return manifest


def read_manifest(folder: Path) -> Json:
    path = folder / NAME
    try:
        manifest = json.loads(storage.read(str(path)))
        if manifest["format"] > FORMAT_VERSION:
            raise StorageError(
                f"{path} has format version {manifest['format']}, and this CoinRun reads up to {FORMAT_VERSION}: "
                "upgrade CoinRun"
            )
        sound = (
            isinstance(manifest["complete"], bool)
            and manifest["settings"]["file_format"] in FORMATS
            and all(
                Path(name).name == name and shard.keys() >= {"split", "sha256", *COUNTS}
                for name, shard in manifest["shards"].items()
            )
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise StorageError(f"{path} is damaged, or is not the manifest of a CoinRun dataset")
    return manifest
