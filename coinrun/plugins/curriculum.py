"""A level sampler that tries levels on the agent between updates."""

import abc
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coinrun.env.checks import whole_number
from coinrun.env.games import MAX_ENVS
from coinrun.env.levels.generation import level_under
from coinrun.env.levels.held_out import any_seeds
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.levels.written import level_ids
from coinrun.errors import SettingsError
from coinrun.settings.generators import Purpose, generator
from coinrun.settings.settings import Settings, env_options


class Attempt(NamedTuple):
    """A finished episode."""

    level_seed: int  # or a written level's `id`
    solved: bool
    episode_return: float
    mean_value: float  # over its steps, without `reward_scale`


class Coach:
    """Given to `Curriculum.revise`. Every rank must make the same calls.

    `update` counts the updates so far, `attempts` holds the training episodes that the last one finished on any rank,
    and `rng` draws the same on every rank.
    """

    def __init__(
        self,
        _settings: Settings,
        _update: int,
        _step: int,
        _attempts: list[Attempt],
        _play: Callable[..., list[list[Attempt]]],
    ) -> None:
        self._options, self._play, self._steps = env_options(_settings), _play, 0
        self._steps_left = _settings.total_timesteps - _step
        self.update, self.attempts = _update, _attempts
        self.rng = generator(_settings.seed or 0, Purpose.CURRICULUM, _update)
        self._noise_rng = generator(_settings.seed or 0, Purpose.CURRICULUM, _update, 1)

    def level(self, seed: int) -> Level:
        """That seed's, under the run's settings."""
        return level_under(self._options, seed)._sound()

    def play(self, levels: Sequence[int | Level], steps: int) -> list[list[Attempt]]:
        """Plays each level again and again for so many steps, which count towards the run's. Returns its episodes.

        If that would use up the run, so that no update could follow, nothing is played and every list is empty.
        """
        ids, steps = level_ids("levels", levels), whole_number("steps", steps, 1, 10**6)
        if len(ids) > MAX_ENVS:
            raise SettingsError(f"a curriculum can play at most {MAX_ENVS:,} levels at once, not {len(ids):,}")
        if self._steps + len(ids) * steps >= self._steps_left:
            return [[] for _ in ids]
        self._steps += len(ids) * steps
        return self._play(np.array(ids, np.int64), any_seeds(self._noise_rng, len(ids)), steps)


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
    def revise(self, coach: Coach) -> None:
        """Called after each update but the last."""
