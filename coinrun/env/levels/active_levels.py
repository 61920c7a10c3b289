"""Keeps a sampler told of what becomes of its levels."""

import collections
from collections.abc import Callable, Iterable

import numpy as np

from coinrun.env.episodes import Ending, Episode
from coinrun.env.levels.samplers import LevelSampler
from coinrun.env.levels.written import LevelId, level_id, written_among


class ActiveLevels:
    """The levels that slots are playing. Each goes back to the sampler once, observed or abandoned."""

    def __init__(self, sampler: LevelSampler) -> None:
        self._sampler = sampler
        self._levels: dict[int, int] = {}  # by slot
        self._finished: collections.deque[Episode] = collections.deque()  # left over if the sampler raises

    @property
    def slots(self) -> list[int]:
        return list(self._levels)

    def sample(
        self, slots: np.ndarray, rngs: Iterable[np.random.Generator], write: Callable[[list[LevelId]], None]
    ) -> np.ndarray:
        """A level for each of these slots, or for none if the sampler fails."""
        try:
            for slot, rng in zip(slots.tolist(), rngs, strict=True):
                self._levels[slot] = level_id("a sampler's level", self._sampler.sample(rng))
            write(written_among(self._levels[slot] for slot in slots.tolist()))
        except BaseException:
            self.abandon(slots)
            raise
        return np.array([self._levels[slot] for slot in slots.tolist()], np.int64)

    def adopt(self, slots: np.ndarray, levels: np.ndarray) -> None:
        """For levels that the sampler did not choose."""
        for slot, level in zip(slots.tolist(), levels.tolist(), strict=True):
            self._levels[slot] = level
            self._sampler.adopt(level)

    def abandon(self, slots: np.ndarray) -> None:
        self._report()
        for slot in slots.tolist()[::-1]:  # backwards, so that a sampler can put levels back at the front of a queue
            if slot in self._levels:
                self._sampler.abandon(self._levels.pop(slot))

    def observe(self, outcomes: np.ndarray) -> None:
        """Call it after each step."""
        for slot in np.flatnonzero(outcomes["ending"]).tolist():
            if self._levels.pop(slot, None) is not None:
                self._finished.append(_episode(outcomes[slot], slot))
        self._report()

    def _report(self) -> None:
        while self._finished:
            episode = self._finished.popleft()
            try:
                self._sampler.observe(episode)
            except BaseException:
                self._sampler.abandon(episode.level_seed)
                raise


def _episode(outcome: np.void, slot: int) -> Episode:
    seed, length, total = int(outcome["level_seed"]), int(outcome["length"]), float(outcome["episode_return"])
    return Episode(seed, length, total, Ending(outcome["ending"]), bool(outcome["reached_goal"]), slot)
