"""How steps and episodes turn out."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np

from coinrun.env.levels.level import Level
from coinrun.env.levels.written import level_of


class Ending(enum.IntEnum):
    """What ended an episode: `NONE`, `COIN`, `MONSTER`, `LAVA` or `TIME`. Of several on one step, the first counts."""

    NONE = 0
    COIN = 1
    MONSTER = 2
    LAVA = 3
    TIME = 4


@dataclasses.dataclass(frozen=True)
class Episode:
    """A finished episode, as a level sampler is told of it.

    It has `level_seed`, `length`, `episode_return`, `ending`, `solved`, `reached_goal` and `slot`.
    """

    level_seed: int  # or a written level's id
    length: int
    episode_return: float
    ending: Ending
    reached_goal: bool = False  # with a random coin, whether the usual goal was touched; otherwise, solved
    slot: int = 0

    @property
    def level(self) -> Level | None:
        """The written level that was played, if it was one and is still in use."""
        return level_of(self.level_seed)

    @property
    def solved(self) -> bool:
        return self.ending == Ending.COIN


class Outcome(NamedTuple):
    """For each slot, the episode that was just stepped. The arrays are the caller's to keep."""

    reward: np.ndarray  # float32
    ending: np.ndarray  # uint8, an Ending
    level_seed: np.ndarray  # int64
    length: np.ndarray  # int32
    episode_return: np.ndarray  # float32
