"""Which episodes an evaluation plays. All are chosen before any is played, so that short ones are not favoured."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from coinrun.env.level_sets import LevelSet
from coinrun.env.options import EnvOptions
from coinrun.env.samplers import LevelSampler
from coinrun.learn.seeds import Purpose, generator
from coinrun.runs.settings import Settings, env_options


class Episodes(NamedTuple):
    level_seeds: np.ndarray
    noise_seeds: np.ndarray  # of sticky actions and of the agent's own choices

    def share(self, rank: int, ranks: int) -> Self:
        return type(self)(self.level_seeds[rank::ranks], self.noise_seeds[rank::ranks])


def training_episodes(level_set: LevelSet, count: int, seed: int) -> Episodes:
    """Shuffled passes over a finite set, so that its levels count equally; any levels if it is unbounded."""
    level_rng, noise_rng = generator(seed, Purpose.TRAIN_EPISODES).spawn(2)
    if (levels := level_set.seeds) is None:
        return Episodes(
            level_rng.integers(level_set.start_level, 2**32, count, np.uint32), _any_seeds(noise_rng, count)
        )
    passes = [level_rng.permutation(levels) for _ in range(-(-count // len(levels)))]
    return Episodes(np.concatenate(passes)[:count], _any_seeds(noise_rng, count))


def held_out_episodes(trained_on: Sequence[np.ndarray | None], count: int, seed: int, purpose: Purpose) -> Episodes:
    """Levels outside the sets `trained_on`. Test seeds are even and validation seeds odd, so the two never meet."""
    level_rng, noise_rng = generator(seed, purpose).spawn(2)
    chosen = np.empty(0, np.uint32)
    while len(chosen) < count:
        drawn = _any_seeds(level_rng, count) << np.uint32(1) | np.uint32(purpose == Purpose.VALIDATION_EPISODES)
        for levels in trained_on:
            drawn = drawn if levels is None else drawn[~np.isin(drawn, levels)]
        chosen = np.concatenate([chosen, drawn])
    return Episodes(chosen[:count], _any_seeds(noise_rng, count))


def unseen_options(settings: Settings) -> EnvOptions:
    """The unbounded levels of --test and --test-eval."""
    high = settings.high_difficulty or settings.test_distribution == "high"
    return dataclasses.replace(
        env_options(settings), num_levels=0, set_seed=-1, start_level=0, levels=None, high_difficulty=high
    )


def describe_distribution(options: EnvOptions) -> str:
    if options.game == "platform":
        return "the game's one difficulty"
    return "high difficulty only" if options.high_difficulty else "all difficulties"


class OutsideSampler(LevelSampler):
    """Any level but those of a finite training set."""

    def __init__(self, levels: np.ndarray) -> None:
        self._levels = np.sort(levels)

    def sample(self, rng: np.random.Generator) -> int:
        while True:
            (seed,) = _any_seeds(rng, 1)
            if self._levels[np.searchsorted(self._levels, seed) % len(self._levels)] != seed:
                return int(seed)


def _any_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**32, size=count, dtype=np.uint32)
