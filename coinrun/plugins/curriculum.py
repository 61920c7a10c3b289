"""A level sampler that tries levels on the agent between updates."""

import abc
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.samplers import LevelSampler
from coinrun.settings.settings import Settings

if TYPE_CHECKING:
    from coinrun.ppo.coach import Coach


class Attempt(NamedTuple):
    """A finished episode."""

    level_seed: int  # or a written level's `id`
    solved: bool
    episode_return: float
    mean_value: float  # over its steps, without `reward_scale`


class Curriculum(LevelSampler):
    """Pass one as `train(sampler=...)`. All ranks are told the same, so their copies stay alike."""

    _level_set = LevelSet()

    def fresh(self, rng: np.random.Generator) -> int:
        """A uniform draw from the run's level set."""
        if (span := self._level_set.span) is not None:
            return int(rng.integers(span.start, span.stop))
        return int(rng.choice(self._level_set.seeds))  # type: ignore[arg-type]

    def start(self, settings: Settings) -> None:
        """Called before the first `sample`, on resuming too. It may raise `SettingsError`."""

    @abc.abstractmethod
    def revise(self, coach: "Coach") -> None:
        """Called after each update but the last."""
