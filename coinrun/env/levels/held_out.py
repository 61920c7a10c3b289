"""Choosing levels outside a training set."""

from collections.abc import Sequence

import numpy as np

from coinrun.env.levels.samplers import LevelSampler


def any_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**32, size=count, dtype=np.uint32)


def held_out_seeds(
    rng: np.random.Generator, count: int, taken: Sequence[np.ndarray | None], odd: bool, limit: int = 2**32
) -> np.ndarray:
    """Seeds outside the finite sets among `taken`. Test seeds are even and validation seeds odd, so they never meet."""
    sets = [np.sort(levels) for levels in taken if levels is not None]
    chosen = np.empty(0, np.uint32)
    while len(chosen) < count:
        drawn = any_seeds(rng, count) << np.uint32(1) | np.uint32(odd)
        drawn = drawn[drawn < limit] if limit < 2**32 else drawn
        for levels in sets:
            drawn = drawn[~are_among(drawn, levels)]
        chosen = np.concatenate([chosen, drawn])
    return chosen[:count]


class OutsideSampler(LevelSampler):
    """Any level but those of a finite training set."""

    def __init__(self, levels: np.ndarray) -> None:
        self._levels = np.sort(levels)

    def sample(self, rng: np.random.Generator) -> int:
        while True:
            drawn = any_seeds(rng, 1)
            if not are_among(drawn, self._levels)[0]:
                return int(drawn[0])


def distinct(seeds: np.ndarray) -> np.ndarray:
    """As `np.unique`, which hashes, and so takes many times as long over millions of scattered seeds."""
    ordered = np.sort(seeds)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def are_among(seeds: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """As `np.isin`, which would call `np.unique` on the whole set."""
    return np.searchsorted(ordered, seeds, "left") < np.searchsorted(ordered, seeds, "right")
