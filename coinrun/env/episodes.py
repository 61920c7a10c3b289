"""How steps and episodes turn out."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np


class Ending(enum.IntEnum):
    """What ended an episode. Of several on one step the first here counts, so COIN always means solved."""

    NONE = 0
    COIN = 1
    MONSTER = 2
    LAVA = 3
    TIME = 4


@dataclasses.dataclass(frozen=True)
class Episode:
    """A finished episode, as a level sampler is told of it."""

    level_seed: int
    length: int
    episode_return: float
    ending: Ending
    reached_goal: bool = False  # with a random coin, whether the usual goal was touched; otherwise, solved
    slot: int = 0

    @property
    def solved(self) -> bool:
        return self.ending == Ending.COIN


class Outcome(NamedTuple):
    """For each slot, the episode that was just stepped. The arrays are the caller's to keep."""

    reward: np.ndarray  # float32
    ending: np.ndarray  # uint8, an Ending
    level_seed: np.ndarray  # uint32
    length: np.ndarray  # int32
    episode_return: np.ndarray  # float32
