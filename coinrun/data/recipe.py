"""All that fixes a dataset's contents. Each shard follows from it alone, so an interrupted job can go on."""

import dataclasses
import json
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coinrun.data.manifest import SPLITS, Json, shard_name
from coinrun.env.checks import whole_number
from coinrun.env.held_out import held_out_seeds
from coinrun.env.level_sets import LevelSet
from coinrun.env.options import EnvOptions
from coinrun.env.renderers import art_of
from coinrun.env.seed_lists import MAX_SEED
from coinrun.errors import SettingsError
from coinrun.runs.settings import MAX_EPISODES

MAX_SHARDS = 10_000  # the manifest is written again after each
MAX_SHARD_EPISODES = 10_000
MAX_EPISODE_BYTES = 2**30  # an episode is held in memory, and a protocol buffer ends at 2 GB


class Shard(NamedTuple):
    name: str
    split: str
    episodes: range  # their numbers within the split


@dataclasses.dataclass(frozen=True)
class Recipe:
    options: EnvOptions  # its level set is the training split's
    player: Json  # says who plays
    train_episodes: int
    test_episodes: int
    shard_episodes: int
    file_format: str
    seed: int
    trained_on: np.ndarray | None = None  # an agent's own levels, which the test split also avoids

    def __post_init__(self) -> None:
        whole_number("--episodes", self.train_episodes, 0, MAX_EPISODES)
        whole_number("--test-episodes", self.test_episodes, 0, MAX_EPISODES)
        whole_number("--shard-episodes", self.shard_episodes, 1, MAX_SHARD_EPISODES)
        shards = sum(math.ceil(count / self.shard_episodes) for count in self._counts.values())
        if not shards:
            raise SettingsError("--episodes and --test-episodes are both 0, so there is nothing to record")
        if shards > MAX_SHARDS:
            raise SettingsError(f"a dataset has at most {MAX_SHARDS:,} shards, not {shards:,}: raise --shard-episodes")
        if (self.options.last_step + 1) * math.prod(self.options.observation_shape) > MAX_EPISODE_BYTES:
            raise SettingsError("an episode's frames could pass the limit of 1 GB: lower --obs-size or --time-limit")

    @property
    def _counts(self) -> dict[str, int]:
        return {"train": self.train_episodes, "test": self.test_episodes}

    def as_json(self) -> Json:
        environment, art = dataclasses.asdict(self.options), art_of(self.options)
        levels = {field.name: environment.pop(field.name) for field in dataclasses.fields(LevelSet)}
        del environment["art"]  # a path would tie the dataset to one machine
        settings = {
            "file_format": self.file_format,
            "player": self.player,
            "seed": self.seed,
            "episodes": self._counts,
            "shard_episodes": self.shard_episodes,
            "art": art and {"name": art.name, "digest": art.digest},
            "environment": environment,
            "train_levels": levels,
        }
        return json.loads(json.dumps(settings))

    def shards(self) -> Iterator[Shard]:
        for split, count in self._counts.items():
            for number, first in enumerate(range(0, count, self.shard_episodes)):
                episodes = range(first, min(first + self.shard_episodes, count))
                yield Shard(shard_name(split, number, self.file_format), split, episodes)

    def seeds(self, shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        """Level seeds and noise seeds. Test levels are even and unbounded training levels odd, so they never meet."""
        rng = np.random.default_rng([SPLITS.index(shard.split), shard.episodes.start, self.seed])
        count, levels = len(shard.episodes), self.options.level_set.seeds

        def any_seeds(least: int = 0) -> np.ndarray:
            return rng.integers(least, MAX_SEED + 1, count, np.uint32)

        noise = any_seeds()
        if shard.split == "train" and levels is None:
            return any_seeds(self.options.start_level) | np.uint32(1), noise
        if shard.split == "train" and levels is not None:
            return levels[np.array(shard.episodes) % len(levels)], noise
        return held_out_seeds(rng, count, (levels, self.trained_on), odd=False), noise
