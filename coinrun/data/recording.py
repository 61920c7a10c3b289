"""Filling a folder with shards. A shard gets its name, and then its line in the manifest, only once it is whole."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from coinrun.data import manifest
from coinrun.data.manifest import Json
from coinrun.data.players import Player
from coinrun.data.recipe import Recipe, Shard
from coinrun.data.shards import FORMATS, digest, shard_format
from coinrun.data.trajectories import RecordedEpisode, record
from coinrun.env.checks import brief
from coinrun.env.games import Games
from coinrun.errors import SettingsError, StorageError
from coinrun.runs import storage

_PARTIAL = ".shard.partial"  # one name, so that killed jobs leave no pile


def record_dataset(folder: Path, recipe: Recipe, player: Player, on_shard: Callable[[str, Json], None]) -> Json:
    """Records the shards that `folder` lacks, and returns the manifest."""
    shard_format(recipe.file_format)
    settings = recipe.as_json()
    with _claimed(folder), contextlib.closing(Games(recipe.options, 1)) as game:
        whole = _whole_shards(folder, settings)
        written = manifest.write_manifest(folder, settings, whole)
        for shard in recipe.shards():
            if shard.name not in whole:
                whole[shard.name] = _record_shard(folder, recipe, shard, player, game)
                written = manifest.write_manifest(folder, settings, whole)
                on_shard(shard.name, whole[shard.name])
    return written


def _record_shard(folder: Path, recipe: Recipe, shard: Shard, player: Player, game: Games) -> Json:
    counts = dict.fromkeys(manifest.COUNTS, 0)

    def episodes() -> Iterator[RecordedEpisode]:
        levels, noises = recipe.seeds(shard)
        for level, noise, actions in zip(levels.tolist(), noises.tolist(), player(levels, noises), strict=True):
            if not len(actions):
                counts["skipped"] += 1
                continue
            episode = record(game, level, noise, actions)
            counts["episodes"] += 1
            counts["steps"] += len(episode.actions)
            counts["solved"] += episode.solved
            yield episode

    partial, path = folder / _PARTIAL, folder / shard.name
    with storage.explained("write", str(path)):
        try:
            FORMATS[recipe.file_format].write(partial, episodes())
            with partial.open("ab") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return {"split": shard.split, **counts, "sha256": digest(path)}


def _whole_shards(folder: Path, settings: Json) -> dict[str, Json]:
    names = [name for name in storage.list_names(str(folder)) if not name.startswith(".")]
    if not names:
        return {}
    if manifest.NAME not in names:
        raise StorageError(f"{folder} holds {names[0]} and is not a dataset: name a new or empty folder")
    earlier = manifest.read_manifest(folder)
    if difference := next(_differences(earlier["settings"], settings), None):
        raise SettingsError(f"{folder} holds a dataset with {difference}: repeat its settings, or name a new folder")
    with storage.explained("read", str(folder)):
        shards = earlier["shards"].items()
        return {name: shard for name, shard in shards if name in names and digest(folder / name) == shard["sha256"]}


def _differences(earlier: Json, asked: Json, prefix: str = "") -> Iterator[str]:
    for key, value in asked.items():
        had = earlier.get(key)
        if isinstance(value, dict) and isinstance(had, dict):
            yield from _differences(had, value, f"{prefix}{key}.")
        elif had != value:
            yield f"{prefix}{key} {brief(had)}, not {brief(value)}"


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    import fcntl  # not on Windows, where datasets can still be read

    with storage.explained("write to", str(folder)):
        storage.make_folder(folder)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StorageError(f"another job is recording into {folder}") from None
        except OSError:  # some cluster file systems have no locks
            pass
        yield
    finally:
        os.close(descriptor)
