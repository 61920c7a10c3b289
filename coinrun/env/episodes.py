"""How steps and episodes turn out."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np

from coinrun.env.levels.level import Level
from coinrun.env.levels.written import level_of


class Ending(enum.IntEnum):
    """An integer enum that says why an episode ended.

    If several things happen on the same step, the one with the lowest number counts.

    Attributes:
        NONE: 0. The episode has not ended.
        COIN: 1. The player collected the last coin, so the level is solved.
        MONSTER: 2. The player touched a monster or a saw.
        LAVA: 3. The player fell into lava.
        TIME: 4. The episode reached its time limit.

    Example:
        import coinrun

        env = coinrun.Env(time_limit=1)
        env.reset(seed=0)
        *_, info = env.step(0)
        assert info["ending"] == coinrun.Ending.TIME
    """

    NONE = 0
    COIN = 1
    MONSTER = 2
    LAVA = 3
    TIME = 4


@dataclasses.dataclass(frozen=True)
class Episode:
    """The result of a finished episode, as `LevelSampler.observe` receives it.

    Attributes:
        level_seed: The seed of the level, or the `id` of a written level.
        length: The number of steps.
        episode_return: The sum of the rewards.
        ending: Why the episode ended, as an `Ending`.
        reached_goal: If the coin was moved, whether the player touched its usual place. Otherwise it equals `solved`.
        slot: The index of the game in the vector environment.

    Example:
        import coinrun

        sampler = coinrun.OrderedLevels([7])
        env = coinrun.Env(sampler=sampler, time_limit=1)
        env.reset()
        env.step(0)
        episode = sampler.episodes[0]
        print(episode.level_seed, episode.length, episode.solved)  # 7 1 False
    """

    level_seed: int
    length: int
    episode_return: float
    ending: Ending
    reached_goal: bool = False
    slot: int = 0

    @property
    def level(self) -> Level | None:
        """The written `Level` that was played, or None if the level was generated or is no longer in use."""
        return level_of(self.level_seed)

    @property
    def solved(self) -> bool:
        """Whether the player collected the last coin."""
        return self.ending == Ending.COIN


class Outcome(NamedTuple):
    """For each slot, the episode that was just stepped. The arrays are the caller's to keep."""

    reward: np.ndarray  # float32
    ending: np.ndarray  # uint8, an Ending
    level_seed: np.ndarray  # int64
    length: np.ndarray  # int32
    episode_return: np.ndarray  # float32
