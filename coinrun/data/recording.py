"""Filling a folder with shards. A shard gets its name, and then its line in the manifest, only once it is whole."""

import contextlib
import importlib
import itertools
import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import numpy as np

from coinrun import files
from coinrun.data import manifest
from coinrun.data.dataset import Dataset
from coinrun.data.manifest import Json, Shard
from coinrun.data.other_layouts import LAYOUTS
from coinrun.data.planners import Planner, planning_ahead
from coinrun.data.recipe import Recipe, unstated_settings
from coinrun.data.shards import FORMATS, digest, shard_format
from coinrun.data.trajectories import RecordedEpisode, branches, record, true_states
from coinrun.env.checks import brief
from coinrun.env.games import Games
from coinrun.errors import SettingsError, StorageError
from coinrun.files.locking import locked
from coinrun.files.video_encoder import Encoder

_Episodes = Generator[RecordedEpisode, None, None]

_MOST_MISSES = 1000  # episodes in a row that --min-steps may reject
_LEAST_STAND_INS = 16  # played at once, as an agent is quicker in a batch


def fill_folder(
    folder: Path, recipe: Recipe, planner: Planner, on_shard: Callable[[str, Json], None], ahead: int = 0
) -> Json:
    """Records the shards that `folder` lacks, and returns the manifest. About `ahead` episodes are played in one go."""
    shard_format(recipe.file_format)
    for package in ["isal"] + ["imageio_ffmpeg"] * recipe.mp4 + ["array_record"] * (recipe.layout == "jasmine"):
        importlib.import_module(package)  # so that its absence is found before anything is written
    asked = recipe.as_json()
    if (names := _visible_names(folder)) and manifest.NAME not in names:  # before the lock leaves its file there
        raise StorageError(f"{folder} holds {min(names)} and is not a dataset: name a new or empty folder")
    with (
        locked(folder, f"another job is recording into {folder}"),
        contextlib.closing(Games(recipe.options, 1)) as game,
    ):
        settings, whole = _recorded_so_far(folder, asked)
        manifest.write_manifest(folder, settings, whole)
        shards = recipe.shards()
        while group := list(itertools.islice(shards, max(ahead // recipe.shard_episodes, 1))):
            lacking = [shard for shard in group if shard.name not in whole]
            # All of the group is played, so that a resumed job has the same batches, which round alike.
            play = planning_ahead(planner, map(recipe.seeds, group)) if lacking and len(group) > 1 else planner
            for shard in lacking:
                whole[shard.name] = _record_shard(folder, recipe, shard, play, game)
                manifest.add_shard(folder, shard.name, whole[shard.name])
                on_shard(shard.name, whole[shard.name])
        if recipe.layout:
            with files.explained("write to", str(folder)):
                LAYOUTS[recipe.layout](Dataset(folder), folder)
        return manifest.write_manifest(folder, settings, whole, has_layout=True)


def begun_with(folder: Path) -> Json:
    """The settings of the job that began the folder, if one did."""
    if not files.is_file(str(folder / manifest.NAME)):
        return {}
    return unstated_settings() | manifest.read_manifest(folder)["settings"]


def _record_shard(folder: Path, recipe: Recipe, shard: Shard, planner: Planner, game: Games) -> Json:
    entry: Json = {"split": shard.split} | dict.fromkeys(manifest.COUNTS, 0)
    path, video_path = folder / shard.name, folder / manifest.video_name(shard.name)
    episodes = _counted(_long_enough(recipe, shard, planner, game), entry)
    if recipe.mp4:
        episodes = _filmed(episodes, video_path)
    with files.explained("write", str(path)):
        with _draft_of(path, ".shard.partial") as draft, contextlib.closing(episodes):
            FORMATS[recipe.file_format].write(draft, episodes)
        entry["sha256"] = digest(path)
        if recipe.mp4 and entry["episodes"]:
            entry["mp4_sha256"] = digest(video_path)
    return entry


def _long_enough(recipe: Recipe, shard: Shard, planner: Planner, game: Games) -> Iterator[RecordedEpisode | None]:
    """One for each of the shard's episodes; None where the planner skips the level."""
    wanted, misses = len(shard.episodes), 0
    for attempt in itertools.count():
        levels, noises = (seeds[: max(wanted, _LEAST_STAND_INS)] for seeds in recipe.seeds(shard, attempt))
        for level, noise, actions in zip(levels.tolist(), noises.tolist(), planner(levels, noises), strict=True):
            episode = record(game, level, noise, actions) if len(actions) else None
            if episode is None or len(episode.actions) >= recipe.min_steps:
                yield episode and episode._with(_extras(recipe, game, episode))
                wanted, misses = wanted - 1, 0
            else:
                misses += 1
            if not wanted:
                return
            if misses == _MOST_MISSES:
                raise SettingsError(
                    f"{misses:,} episodes in a row were shorter than --min-steps {recipe.min_steps}: lower it"
                )


def _extras(recipe: Recipe, game: Games, episode: RecordedEpisode) -> dict[str, np.ndarray]:
    extras = true_states(game, episode) if recipe.states else {}
    return extras | (branches(game, episode, recipe.branches, recipe.branch_steps) if recipe.branches else {})


def _counted(episodes: Iterator[RecordedEpisode | None], counts: Json) -> _Episodes:
    for episode in episodes:
        if episode is None:
            counts["skipped"] += 1
            continue
        counts["episodes"] += 1
        counts["steps"] += len(episode.actions)
        counts["solved"] += episode.solved
        yield episode


def _filmed(episodes: _Episodes, path: Path) -> _Episodes:
    """Passes the episodes on, and writes their frames as one video, unless there are none."""
    if (first := next(episodes, None)) is None:
        return
    _, height, width, _ = first.frames.shape
    with _draft_of(path, ".video.partial") as draft, contextlib.closing(Encoder(draft, "mp4", height, width)) as video:
        for episode in itertools.chain([first], episodes):
            video.add(episode.frames)
            yield episode
        video.finish()


@contextlib.contextmanager
def _draft_of(path: Path, name: str) -> Iterator[Path]:
    """A file that becomes `path` when it is whole. Drafts have fixed names, so that killed jobs leave no pile."""
    draft = path.with_name(name)
    try:
        draft.unlink(missing_ok=True)  # a killed job's ffmpeg may still be writing to it
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _visible_names(folder: Path) -> set[str]:
    return {name for name in files.list_names(str(folder)) if not name.startswith(".")}


def _recorded_so_far(folder: Path, asked: Json) -> tuple[Json, dict[str, Json]]:
    """The settings as the manifest words them, and the entries of the shards that are whole."""
    if not (names := _visible_names(folder)):
        return asked, {}
    earlier = manifest.read_manifest(folder)
    if difference := next(_differences(earlier["settings"], asked, unstated_settings()), None):
        raise SettingsError(f"{folder} holds a dataset with {difference}: repeat its settings, or name a new folder")

    def is_whole(name: str, entry: Json) -> bool:
        named = manifest.digests(name, entry)
        return all(file in names and digest(folder / file) == named[file] for file in named)

    with files.explained("read", str(folder)):
        return earlier["settings"], {name: entry for name, entry in earlier["shards"].items() if is_whole(name, entry)}


def _differences(earlier: Json, asked: Json, unstated: Json, prefix: str = "") -> Iterator[str]:
    for key, value in asked.items():
        had = earlier.get(key, unstated.get(key))
        if isinstance(value, dict) and isinstance(had, dict):
            yield from _differences(had, value, unstated.get(key) or {}, f"{prefix}{key}.")
        elif had != value:
            yield f"{prefix}{key} {brief(had)}, not {brief(value)}"
