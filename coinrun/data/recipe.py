"""All that fixes a dataset's contents. Each shard follows from it alone, so an interrupted job can go on."""

import dataclasses
import functools
import json
import math
from collections.abc import Iterator

import numpy as np

from coinrun.data.manifest import MAX_SHARDS, SPLITS, Json, Shard, planned_shards
from coinrun.data.other_layouts import LAYOUTS
from coinrun.data.shards import FORMATS
from coinrun.data.trajectories import branch_actions
from coinrun.env.art.renderers import art_of
from coinrun.env.checks import one_of, real_number, switch, whole_number
from coinrun.env.levels.held_out import held_out_seeds
from coinrun.env.levels.layouts import MOST_LEVELS, layouts
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import written_among
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.settings.settings import MAX_EPISODES

SPLIT_BY = ("seed", "layout")
# What a manifest means by leaving one out, which is fixed whatever the defaults become.
_LATER_SETTINGS = {
    "random_share": 0.0,
    "min_steps": 0,
    "mp4": False,
    "layout": None,
    "states": False,
    "split_by": "seed",
    "branches": 0,
    "branch_steps": 1,
    "seed_limit": 2**32,
}
_LAYOUT_SHARES = ("train",) * 8 + ("test", "validation")
_PROCGEN_LAYOUT_VERSION = 2  # 1 told layouts apart by the order of their crates, so its splits cannot be continued
_MOST_DRAWS = 1000
_SHORTEST_FOR_A_LAYOUT = 16
MAX_SHARD_EPISODES = 10_000
MAX_EPISODE_BYTES = 2**30  # an episode is held in memory, and a protocol buffer ends at 2 GB


@dataclasses.dataclass(kw_only=True)
class Contents:
    """What a dataset is asked to hold. Each field is a flag of `coinrun collect`."""

    episodes: int = 100  # of the train split
    test_episodes: int = 0
    validation_episodes: int = 0
    shard_episodes: int = 100
    format: str = "npz"
    random_share: float = 0.0
    min_steps: int | None = None
    mp4: bool = False
    states: bool = False
    split_by: str = "seed"
    branches: int = 0  # moments in each episode
    branch_steps: int = 1


@dataclasses.dataclass
class Recipe(Contents):
    options: EnvOptions  # its level set is the training split's
    player: Json  # says who plays
    seed: int = 0
    avoided: np.ndarray | None = None  # the seeds that the other splits keep away from
    seed_limit: int = 2**32

    def __post_init__(self) -> None:
        one_of("--format", self.format, (*FORMATS, *LAYOUTS))
        self.layout = self.format if self.format in LAYOUTS else None  # another project's, written beside the shards
        self.file_format = "npz" if self.layout else self.format
        steps, least = self.options.last_step, _SHORTEST_FOR_A_LAYOUT * bool(self.layout)
        self.episodes = whole_number("--episodes", self.episodes, 0, MAX_EPISODES)
        self.test_episodes = whole_number("--test-episodes", self.test_episodes, 0, MAX_EPISODES)
        self.validation_episodes = whole_number("--validation-episodes", self.validation_episodes, 0, MAX_EPISODES)
        self.shard_episodes = whole_number("--shard-episodes", self.shard_episodes, 1, MAX_SHARD_EPISODES)
        self.min_steps: int = whole_number("--min-steps", least if self.min_steps is None else self.min_steps, 0, steps)
        self.random_share = real_number("--random-share", self.random_share, 0, 1)
        self.branches = whole_number("--branches", self.branches, 0, steps)
        self.branch_steps = whole_number("--branch-steps", self.branch_steps, 1, steps)
        self.mp4, self.states = switch("--mp4", self.mp4), switch("--states", self.states)
        one_of("--split-by", self.split_by, SPLIT_BY)
        if self.branch_steps != 1 and not self.branches:
            raise SettingsError("--branch-steps has no effect without --branches")
        if not self.options.has_pixels and (self.mp4 or self.layout):
            raise SettingsError(
                f"--observation {self.options.observation} makes no video: leave it out to record pixels"
            )
        if self.min_steps < least:
            raise SettingsError(f"{self.layout} trains on 16 frames at a time, so it needs --min-steps 16 or more")
        if self.split_by == "layout" and np.size(self.options.level_set.seeds) > MOST_LEVELS:  # type: ignore[arg-type]
            raise SettingsError(f"--split-by layout takes a level set of at most {MOST_LEVELS:,}, or an unbounded one")
        shards = sum(math.ceil(count / self.shard_episodes) for count in self._counts.values())
        if not shards:
            raise SettingsError("every split has 0 episodes, so there is nothing to record")
        if shards >= MAX_SHARDS:
            raise SettingsError(f"a dataset has under {MAX_SHARDS:,} shards, not {shards:,}: raise --shard-episodes")
        frames = self.options.last_step + 1 + self.branches * len(branch_actions(self.options)) * self.branch_steps
        if frames * math.prod(self.options.observation_shape) > MAX_EPISODE_BYTES:
            raise SettingsError(
                "an episode's frames could pass the limit of 1 GB: lower --obs-size, --time-limit or --branches"
            )

    @property
    def _counts(self) -> dict[str, int]:
        return dict(zip(SPLITS, (self.episodes, self.test_episodes, self.validation_episodes), strict=True))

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
            **{name: getattr(self, name) for name in _LATER_SETTINGS},
        }
        if self.split_by == "layout" and self.options.traits.is_procgen:
            settings["layout_version"] = _PROCGEN_LAYOUT_VERSION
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

        noise = rng.integers(0, MAX_SEED + 1, count, np.uint32)
        if shard.split == "train" and levels is not None:
            return rng.choice(levels, count) if attempt else levels[np.array(shard.episodes) % len(levels)], noise
        chosen = np.empty(0, np.uint32)
        for _ in range(_MOST_DRAWS):
            chosen = np.concatenate(
                [chosen, self._of_the_splits_layouts(self._drawn(rng, count, shard.split), shard.split)]
            )
            if len(chosen) >= count:
                return chosen[:count], noise
        raise SettingsError(
            f"hardly any level has a layout that is left for the {shard.split} split: try --split-by seed"
        )

    def _drawn(self, rng: np.random.Generator, count: int, split: str) -> np.ndarray:
        if split != "train":
            return self._held_out(rng, count, split)
        limit = self.seed_limit if self.options.start_level < self.seed_limit else 2**32
        return rng.integers(self.options.start_level, limit, count, np.uint32) | np.uint32(1)

    def _of_the_splits_layouts(self, seeds: np.ndarray, split: str) -> np.ndarray:
        """A layout's digest gives it to one split, so no shard needs to know what another holds."""
        if self.split_by != "layout":
            return seeds
        wanted = _LAYOUT_SHARES if self.options.level_set.seeds is None else ("test", "validation")
        shares = tuple(share for share in wanted if self._counts[share])
        found = layouts(self.options, seeds)
        return seeds[
            [
                shares[int.from_bytes(each, "little") % len(shares)] == split and each not in self._training_layouts
                for each in found
            ]
        ]

    @functools.cached_property
    def _training_layouts(self) -> set[bytes]:
        seeds = self.options.level_set.seeds
        return set() if seeds is None else set(layouts(self.options, seeds))

    def _held_out(self, rng: np.random.Generator, count: int, split: str) -> np.ndarray:
        """Beside a validation split, test levels are multiples of 4, and validation levels the other even numbers."""
        chosen = np.empty(0, np.uint32)
        while len(chosen) < count:
            drawn = held_out_seeds(rng, count, [self.avoided], False, self.seed_limit)
            if self.validation_episodes:
                drawn = drawn[drawn % 4 == (0 if split == "test" else 2)]
            chosen = np.concatenate([chosen, drawn])
        return chosen[:count]


def unstated_settings() -> Json:
    """What a manifest means by leaving out a setting that is newer than it is."""
    environment = {field.name: field.default for field in dataclasses.fields(EnvOptions)}
    return _LATER_SETTINGS | {"episodes": {"validation": 0}, "environment": environment, "layout_version": 1}
