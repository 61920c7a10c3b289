"""Ways of choosing the next level, in place of drawing uniformly from a fixed set."""

import abc
import collections
import dataclasses
import os
from collections.abc import Collection
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending, Episode
from coinrun.env.level_sets import listed_levels
from coinrun.env.seed_lists import MAX_SEED

Levels = Collection[int] | str | os.PathLike[str]


class LevelSampler(abc.ABC):
    """Chooses each level that an environment starts. Only `sample` has to be overridden."""

    @abc.abstractmethod
    def sample(self, rng: np.random.Generator) -> int:
        """The next level's seed. Draw from `rng`, so that seeding and saving the environment cover the choice."""

    def observe(self, episode: Episode) -> None:  # noqa: B027
        """Called once for each finished episode, before its slot's next level is sampled."""

    def abandon(self, level_seed: int) -> None:  # noqa: B027
        """Called when a reset cuts an episode short."""

    def get_state(self) -> Any:
        """What `set_state` needs to continue from here, as plain data. An environment's state does not include it."""
        return None

    def set_state(self, state: Any) -> None:  # noqa: B027
        """Continues from what `get_state` returned."""


class LevelPool(LevelSampler):
    """Draws uniformly from `levels`, which may be replaced at any time. Episodes in progress play on."""

    def __init__(self, levels: Levels) -> None:
        self._levels = listed_levels(levels)

    @property
    def levels(self) -> tuple[int, ...]:
        return self._levels

    @levels.setter
    def levels(self, levels: Levels) -> None:
        self._levels = listed_levels(levels)

    def sample(self, rng: np.random.Generator) -> int:
        return self._levels[rng.integers(len(self._levels))]

    def get_state(self) -> list[int]:
        return list(self._levels)

    def set_state(self, state: list[int]) -> None:
        self.levels = state


class OrderedLevels(LevelSampler):
    """Plays each level once, in order, and keeps the results.

    When none is left to start, slots play a level from outside the list, whose results are ignored.
    """

    def __init__(self, levels: Levels) -> None:
        self._levels = listed_levels(levels)
        self.set_state({"waiting": self._levels, "episodes": []})

    @property
    def finished(self) -> bool:
        return len(self._episodes) == len(self._levels)

    @property
    def episodes(self) -> list[Episode]:
        """Those that have finished, in the order of the levels."""
        return [self._episodes[seed] for seed in self._levels if seed in self._episodes]

    def sample(self, rng: np.random.Generator) -> int:
        if not self._waiting:
            return self._spare
        self._playing.add(self._waiting[0])
        return self._waiting.popleft()

    def observe(self, episode: Episode) -> None:
        if episode.level_seed in self._playing:
            self._playing.remove(episode.level_seed)
            self._episodes[episode.level_seed] = episode

    def abandon(self, level_seed: int) -> None:
        if level_seed in self._playing:
            self._playing.remove(level_seed)
            self._waiting.appendleft(level_seed)

    def get_state(self) -> dict[str, Any]:
        episodes = [dataclasses.asdict(episode) | {"ending": int(episode.ending)} for episode in self.episodes]
        return {"waiting": list(self._waiting), "episodes": episodes}

    def set_state(self, state: dict[str, Any]) -> None:
        listed = set(self._levels)
        episodes = [Episode(**fields | {"ending": Ending(fields["ending"])}) for fields in state["episodes"]]
        self._waiting = collections.deque(state["waiting"])
        self._episodes = {episode.level_seed: episode for episode in episodes}
        self._playing = listed - set(self._waiting) - set(self._episodes)
        self._spare = next(seed for seed in range(MAX_SEED, -1, -1) if seed not in listed)
