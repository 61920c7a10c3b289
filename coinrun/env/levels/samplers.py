"""Ways of choosing the next level, in place of drawing uniformly from a fixed set."""

import abc
import collections
import dataclasses
import os
from collections.abc import Collection
from typing import Any

import numpy as np

from coinrun.env.episodes import Ending, Episode
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_sets import listed_levels, plain_levels
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.overrides import warn_of_near_misses
from coinrun.errors import StateError

Levels = Collection[int | Level | str | os.PathLike[str]] | str | os.PathLike[str]


class LevelSampler(abc.ABC):
    """Chooses each level that an environment starts. Only `sample` has to be overridden."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        warn_of_near_misses(cls, LevelSampler)

    @abc.abstractmethod
    def sample(self, rng: np.random.Generator) -> int | Level:
        """The next level, or its seed. Draw from `rng`, so that seeding and saving the environment cover the choice."""

    def observe(self, episode: Episode) -> None:  # noqa: B027
        """Called once for each finished episode, before its slot's next level is sampled."""

    def abandon(self, level_seed: int) -> None:  # noqa: B027
        """Called when a reset, `set_state` or `close` cuts an episode short, or when `observe` has raised for it."""

    def adopt(self, level_seed: int) -> None:  # noqa: B027
        """Called when a slot takes up a level that `sample` did not give it: from a state, or named in a reset."""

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

    def get_state(self) -> list[int | str]:
        return plain_levels(self._levels)

    def set_state(self, state: list[int | str]) -> None:
        self.levels = state


class OrderedLevels(LevelSampler):
    """Plays each level once, in order, and keeps the results.

    When none is left to start, slots play a level from outside the list, whose results are ignored.
    """

    def __init__(self, levels: Levels) -> None:
        self._levels = listed_levels(levels)
        listed = self._listed = frozenset(self._levels)
        self._spare = next(seed for seed in range(MAX_SEED, -1, -1) if seed not in listed)
        # How many slots are playing each level. This describes the environments, so it is no part of the state.
        self._playing: collections.Counter[int] = collections.Counter()
        self.set_state({"waiting": self._levels, "episodes": []})

    @property
    def levels(self) -> tuple[int, ...]:
        return self._levels

    @property
    def finished(self) -> bool:
        """Whether every level has its result."""
        return len(self._episodes) == len(self._levels)

    @property
    def episodes(self) -> list[Episode]:
        """Those that have finished, in the order of the levels."""
        return [self._episodes[seed] for seed in self._levels if seed in self._episodes]

    def sample(self, rng: np.random.Generator) -> int:
        while self._waiting and not self._is_due(self._waiting[0]):
            self._waiting.popleft()
        level = self._waiting.popleft() if self._waiting else self._spare
        self._playing[level] += 1
        return level

    def adopt(self, level_seed: int) -> None:
        self._playing[level_seed] += 1

    def observe(self, episode: Episode) -> None:
        self._release(episode.level_seed)
        if episode.level_seed in self._listed:
            self._episodes.setdefault(episode.level_seed, episode)

    def abandon(self, level_seed: int) -> None:
        self._release(level_seed)
        if self._is_due(level_seed):
            self._waiting.appendleft(level_seed)

    def _release(self, level: int) -> None:
        self._playing[level] -= 1
        if self._playing[level] <= 0:
            del self._playing[level]

    def _is_due(self, level: int) -> bool:
        return level in self._listed and level not in self._episodes and level not in self._playing

    def get_state(self) -> dict[str, Any]:
        episodes = [dataclasses.asdict(episode) | {"ending": int(episode.ending)} for episode in self.episodes]
        return {
            "waiting": [int(level) for level in dict.fromkeys(self._waiting) if self._is_due(level)],
            "episodes": episodes,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        episodes = [Episode(**fields | {"ending": Ending(fields["ending"])}) for fields in state["episodes"]]
        if not self._listed.issuperset([*state["waiting"], *(episode.level_seed for episode in episodes)]):
            raise StateError("this state was saved by an OrderedLevels with other levels: make one with the same list")
        self._continue_from(state["waiting"], {episode.level_seed: episode for episode in episodes})

    def _continue_from(self, waiting: Collection[int], episodes: dict[int, Episode]) -> None:
        """Levels that were being played come last, for the case that no environment is restored to finish them."""
        self._episodes = episodes
        self._waiting = collections.deque(dict.fromkeys([*waiting, *self._levels]))

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._listed = frozenset(self._levels)
        self._playing = collections.Counter()  # an environment that is copied with it says again what it is playing
        self._continue_from(self._waiting, self._episodes)
