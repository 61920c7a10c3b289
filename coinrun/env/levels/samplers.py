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
    """The base class for objects that choose the level of each new episode.

    Subclass it and override `sample`; the other methods are optional. Pass an instance as `sampler` to an environment
    or to `train`. If your sampler has state that should survive resuming a run, override both `get_state` and
    `set_state`.

    Example:
        import coinrun


        class Unlocking(coinrun.LevelSampler):
            unlocked = 1

            def sample(self, rng):
                return rng.integers(self.unlocked)

            def observe(self, episode):
                self.unlocked += episode.solved  # each win unlocks one more level


        envs = coinrun.VectorEnv(num_envs=4, sampler=Unlocking())
        observations, info = envs.reset(seed=0)
    """

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        warn_of_near_misses(cls, LevelSampler)

    @abc.abstractmethod
    def sample(self, rng: np.random.Generator) -> int | Level:
        """Chooses the level of the next episode.

        Args:
            rng: A NumPy generator. Use it for every random choice, so that seeding or restoring the environment
                reproduces the choice.

        Returns:
            A level seed or a `Level`.
        """

    def observe(self, episode: Episode) -> None:  # noqa: B027
        """Receives each finished `Episode` once, before the next level is sampled for its slot."""

    def abandon(self, level_seed: int) -> None:  # noqa: B027
        """Is called when an episode on this level is dropped without a result.

        That happens when the environment's `reset`, `set_state` or `close` cuts the episode short, or when `observe`
        has raised an exception for it.
        """

    def adopt(self, level_seed: int) -> None:  # noqa: B027
        """Is called when a slot starts playing a level that `sample` did not choose.

        That happens when a saved game is restored, or when `reset` is told which level to play.
        """

    def get_state(self) -> Any:
        """Returns the sampler's state as plain data: numbers, strings, lists, dicts and NumPy arrays.

        `train` saves it in checkpoints. An environment's own `get_state` does not include it.
        """
        return None

    def set_state(self, state: Any) -> None:  # noqa: B027
        """Restores a state that `get_state` returned."""


class LevelPool(LevelSampler):
    """A sampler that draws uniformly from a list of levels, which you can replace at any time.

    Args:
        levels: A list of seeds or `Level`s, a string such as `"1,5,10-20"`, or the path of a file or folder of levels.

    Example:
        import coinrun

        pool = coinrun.LevelPool([1, 2, 3])
        envs = coinrun.VectorEnv(num_envs=4, sampler=pool)
        envs.reset(seed=0)
        pool.levels = range(100)  # later episodes draw from these
    """

    def __init__(self, levels: Levels) -> None:
        self._levels = listed_levels(levels)

    @property
    def levels(self) -> tuple[int, ...]:
        """The seeds or ids of the levels. Assign to it to replace them; episodes in progress are not interrupted."""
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
    """A sampler that plays each level once, in order, and keeps the results.

    Once every level has been started, free slots play a level from outside the list, and its results are ignored.

    Args:
        levels: A list of seeds or `Level`s, a string such as `"1,5,10-20"`, or the path of a file or folder of levels.

    Example:
        import coinrun

        sampler = coinrun.OrderedLevels(range(10))
        envs = coinrun.VectorEnv(num_envs=4, sampler=sampler, time_limit=20)
        envs.reset(seed=0)
        while not sampler.finished:
            envs.step(envs.action_space.sample())
        print([episode.solved for episode in sampler.episodes])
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
        """The seeds or ids of the levels, in order."""
        return self._levels

    @property
    def finished(self) -> bool:
        """Whether every level has been played to its end."""
        return len(self._episodes) == len(self._levels)

    @property
    def episodes(self) -> list[Episode]:
        """The `Episode`s that have finished so far, in the order of the levels."""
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
