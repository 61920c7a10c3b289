"""Choosing levels outside a training set."""

from collections.abc import Sequence

import numpy as np

from coinrun.env.samplers import LevelSampler


def any_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**32, size=count, dtype=np.uint32)


def held_out_seeds(rng: np.random.Generator, count: int, taken: Sequence[np.ndarray | None], odd: bool) -> np.ndarray:
    """Seeds outside the finite sets among `taken`. Test seeds are even and validation seeds odd, so they never meet."""
    chosen = np.empty(0, np.uint32)
    while len(chosen) < count:
        drawn = any_seeds(rng, count) << np.uint32(1) | np.uint32(odd)
        for levels in taken:
            drawn = drawn if levels is None else drawn[~np.isin(drawn, levels)]
        chosen = np.concatenate([chosen, drawn])
    return chosen[:count]


class OutsideSampler(LevelSampler):
    """Any level but those of a finite training set."""

    def __init__(self, levels: np.ndarray) -> None:
        self._levels = np.sort(levels)

    def sample(self, rng: np.random.Generator) -> int:
        while True:
            (seed,) = any_seeds(rng, 1)
            if self._levels[np.searchsorted(self._levels, seed) % len(self._levels)] != seed:
                return int(seed)
