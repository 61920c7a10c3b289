"""manifest.json: what a dataset was asked to hold, and which of its shards are whole.

While a job records, it adds each shard to a journal, as writing the manifest each time would cost more and more.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from coinrun import files
from coinrun.data.shards import FORMATS
from coinrun.errors import SettingsError, StorageError

FORMAT_VERSION = 2  # 1 had no extras and no written levels
NAME = "manifest.json"
JOURNAL = "manifest.journal"
SPLITS = ("train", "test", "validation")  # a split's place here goes into its seeds
COUNTS = ("episodes", "steps", "solved", "skipped")
MAX_SHARDS = 100_000  # their numbers have five digits

Json = dict[str, Any]


class Shard(NamedTuple):
    name: str
    split: str
    episodes: range  # their numbers within the split


def local_folder(folder: str | os.PathLike[str]) -> Path:
    name = os.fspath(folder)
    if not name or files.is_remote(name):
        raise SettingsError(f"a dataset needs a local folder, not {name!r}")
    return files.local_path(name).absolute()


def planned_shards(episodes: dict[str, int], shard_episodes: int, file_format: str) -> Iterator[Shard]:
    for split, count in episodes.items():
        for number, first in enumerate(range(0, count, shard_episodes)):
            yield Shard(f"{split}-{number:05}.{file_format}", split, range(first, min(first + shard_episodes, count)))


def video_name(shard_name: str) -> str:
    return str(Path(shard_name).with_suffix(".mp4"))


def digests(name: str, entry: Json) -> dict[str, str]:
    """Of each of a shard's files, by name."""
    video = {video_name(name): entry["mp4_sha256"]} if "mp4_sha256" in entry else {}
    return {name: entry["sha256"]} | video


def first_unlisted(manifest: Json) -> str | None:
    """The name of a shard that the settings call for and that the manifest lacks."""
    settings = manifest["settings"]
    planned = planned_shards(settings["episodes"], settings["shard_episodes"], settings["file_format"])
    return next((shard.name for shard in planned if shard.name not in manifest["shards"]), None)


def write_manifest(folder: Path, settings: Json, shards: dict[str, Json], has_layout: bool = False) -> Json:
    """`shards` maps file names to their split, counts and digests. `has_layout` is of Jafar's or Jasmine's files."""
    manifest = _summed_up(settings, shards, has_layout)
    try:
        files.write(str(folder / NAME), json.dumps(manifest, indent=1).encode() + b"\n")
    except RecursionError:  # json reads deeper than it writes
        raise StorageError(f"{folder / NAME} is damaged: it is nested too deep") from None
    files.remove(str(folder / JOURNAL))
    return manifest


def add_shard(folder: Path, name: str, entry: Json) -> None:
    files.append_locally(str(folder / JOURNAL), json.dumps({name: entry}).encode() + b"\n")


def read_manifest(folder: Path) -> Json:
    path = folder / NAME
    try:
        manifest = json.loads(files.read(str(path)))
        if manifest["format"] > FORMAT_VERSION:
            raise StorageError(
                f"{path} has format version {manifest['format']}, and this CoinRun reads up to {FORMAT_VERSION}: "
                "upgrade CoinRun"
            )
        if not manifest["complete"]:
            manifest = _summed_up(manifest["settings"], manifest["shards"] | _journalled(folder))
        is_sound = _is_sound(manifest)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        is_sound = False
    if not is_sound:
        raise StorageError(f"{path} is damaged, or is not the manifest of a CoinRun dataset")
    return manifest


def _summed_up(settings: Json, shards: dict[str, Json], has_layout: bool = False) -> Json:
    counts = {
        split: {count: sum(entry[count] for entry in shards.values() if entry["split"] == split) for count in COUNTS}
        for split in settings["episodes"]
    }
    played = {split: counts[split]["episodes"] + counts[split]["skipped"] for split in counts}
    return {
        "format": FORMAT_VERSION,
        "complete": played == settings["episodes"] and (has_layout or not settings.get("layout")),
        "counts": counts,
        "settings": settings,
        "shards": dict(sorted(shards.items())),
    }


def _journalled(folder: Path) -> dict[str, Json]:
    url = str(folder / JOURNAL)
    if not files.is_file(url):
        return {}
    *lines, _unfinished = files.read(url).split(b"\n")
    return {name: entry for line in lines for name, entry in json.loads(line).items()}


def _is_sound(manifest: Json) -> bool:
    settings = manifest["settings"]
    sizes = [settings["shard_episodes"], *settings["episodes"].values()]
    entries_are_sound = all(
        Path(name).name == name and name.startswith(entry["split"] + "-") and entry.keys() >= {"sha256", *COUNTS}
        for name, entry in manifest["shards"].items()
    )
    return (
        entries_are_sound
        and isinstance(manifest["complete"], bool)
        and settings["file_format"] in FORMATS
        and all(isinstance(size, int) for size in sizes)
        and settings["shard_episodes"] > 0
    )
