"""All that fixes a dataset's contents. Each shard follows from it alone, so an interrupted job can go on."""

import dataclasses
import json
import math
from collections.abc import Iterator

import numpy as np

from coinrun.data.manifest import MAX_SHARDS, SPLITS, Json, Shard, planned_shards
from coinrun.env.art.renderers import art_of
from coinrun.env.checks import real_number, whole_number
from coinrun.env.levels.held_out import held_out_seeds
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.settings.settings import MAX_EPISODES

MAX_SHARD_EPISODES = 10_000
MAX_EPISODE_BYTES = 2**30  # an episode is held in memory, and a protocol buffer ends at 2 GB


@dataclasses.dataclass(frozen=True)
class Recipe:
    options: EnvOptions  # its level set is the training split's
    player: Json  # says who plays
    train_episodes: int
    test_episodes: int
    shard_episodes: int
    file_format: str
    seed: int
    trained_on: np.ndarray | None = None  # an agent's own levels, which the other splits also avoid
    validation_episodes: int = 0
    random_share: float = 0.0
    min_steps: int = 0
    mp4: bool = False

    def __post_init__(self) -> None:
        whole_number("--episodes", self.train_episodes, 0, MAX_EPISODES)
        whole_number("--test-episodes", self.test_episodes, 0, MAX_EPISODES)
        whole_number("--validation-episodes", self.validation_episodes, 0, MAX_EPISODES)
        whole_number("--shard-episodes", self.shard_episodes, 1, MAX_SHARD_EPISODES)
        whole_number("--min-steps", self.min_steps, 0, self.options.last_step)
        real_number("--random-share", self.random_share, 0, 1)
        shards = sum(math.ceil(count / self.shard_episodes) for count in self._counts.values())
        if not shards:
            raise SettingsError("every split has 0 episodes, so there is nothing to record")
        if shards >= MAX_SHARDS:
            raise SettingsError(f"a dataset has under {MAX_SHARDS:,} shards, not {shards:,}: raise --shard-episodes")
        if (self.options.last_step + 1) * math.prod(self.options.observation_shape) > MAX_EPISODE_BYTES:
            raise SettingsError("an episode's frames could pass the limit of 1 GB: lower --obs-size or --time-limit")

    @property
    def _counts(self) -> dict[str, int]:
        return dict(zip(SPLITS, (self.train_episodes, self.test_episodes, self.validation_episodes), strict=True))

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
            "random_share": self.random_share,
            "min_steps": self.min_steps,
            "mp4": self.mp4,
        }
        if written := written_among(self.options.levels):
            settings["written_levels"] = {int(each): each.level.to_text() for each in written}
        return json.loads(json.dumps(settings))

    def shards(self) -> Iterator[Shard]:
        return planned_shards(self._counts, self.shard_episodes, self.file_format)

    def seeds(self, shard: Shard, attempt: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Level seeds and noise seeds. Later attempts give stand-ins for episodes that were too short.

        Unbounded training levels are odd and the other splits' even, so they never meet.
        """
        entropy = [SPLITS.index(shard.split), shard.episodes.start, self.seed]
        rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=[attempt] if attempt else []))
        count, levels = len(shard.episodes), self.options.level_set.seeds

        def any_seeds(least: int = 0) -> np.ndarray:
            return rng.integers(least, MAX_SEED + 1, count, np.uint32)

        noise = any_seeds()
        if shard.split != "train":
            return self._held_out(rng, count, shard.split), noise
        if levels is None:
            return any_seeds(self.options.start_level) | np.uint32(1), noise
        if attempt:
            return rng.choice(levels, count), noise
        return levels[np.array(shard.episodes) % len(levels)], noise

    def _held_out(self, rng: np.random.Generator, count: int, split: str) -> np.ndarray:
        """Beside a validation split, test levels are multiples of 4, and validation levels the other even numbers."""
        chosen = np.empty(0, np.uint32)
        while len(chosen) < count:
            drawn = held_out_seeds(rng, count, (self.options.level_set.seeds, self.trained_on), odd=False)
            if self.validation_episodes:
                drawn = drawn[drawn % 4 == (0 if split == "test" else 2)]
            chosen = np.concatenate([chosen, drawn])
        return chosen[:count]


def unstated_settings() -> Json:
    """What a manifest means by leaving out a setting that is newer than it is."""
    added = {name: getattr(Recipe, name) for name in ("random_share", "min_steps", "mp4")}
    environment = {field.name: field.default for field in dataclasses.fields(EnvOptions)}
    return added | {"episodes": {"validation": 0}, "environment": environment}
