"""Who chooses the actions. A player answers for a whole shard at once, with actions only, which are small."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from coinrun.env.levels import solve
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError

# From level seeds and noise seeds to enough actions to end each episode; none, for a level that is to be skipped.
Player = Callable[[np.ndarray, np.ndarray], Iterable[Sequence[int] | np.ndarray]]


def random_player(options: EnvOptions, random_share: float) -> Player:
    """Its actions are all random already, whatever the share."""

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> Iterable[np.ndarray]:
        rngs = map(np.random.default_rng, noise_seeds)
        return (rng.integers(options.num_actions, size=options.last_step) for rng in rngs)

    return play


def solving_player(options: EnvOptions, random_share: float) -> Player:
    if options.sticky_actions:
        raise SettingsError("the solver's actions win only if none of them sticks, so leave out --sticky-actions")
    rules = dataclasses.asdict(options)
    del rules["levels"]  # a long list would be checked again for each level

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> Iterable[list[int]]:
        return (solve(seed=seed, **rules) or [] for seed in level_seeds)

    return play
