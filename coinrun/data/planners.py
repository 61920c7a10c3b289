"""The actions of a shard's episodes. A planner answers for all at once, and their frames are drawn afterwards."""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from coinrun.env.levels.generation import DEFAULT_BUDGET, search
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError

_REPLANNING_BUDGET = 20_000  # small, as a slip may have left no way to win

# From level seeds and noise seeds to enough actions to end each episode; none, for a level that is to be skipped.
Planner = Callable[[np.ndarray, np.ndarray], Iterable[Sequence[int] | np.ndarray]]


def planning_ahead(planner: Planner, seeds: Iterable[tuple[np.ndarray, np.ndarray]]) -> Planner:
    """Plays several shards now. Each alone would end with a few long episodes, for which a batch is nearly empty."""
    levels, noises = map(np.concatenate, zip(*seeds, strict=True))
    played = dict(zip(zip(levels.tolist(), noises.tolist(), strict=True), planner(levels, noises), strict=True))

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> Iterable[Sequence[int] | np.ndarray]:
        asked = list(zip(level_seeds.tolist(), noise_seeds.tolist(), strict=True))
        return map(played.__getitem__, asked) if played.keys() >= set(asked) else planner(level_seeds, noise_seeds)

    return play


def random_planner(options: EnvOptions, random_share: float) -> Planner:
    """Its actions are all random already, whatever the share."""

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> Iterable[np.ndarray]:
        rngs = map(np.random.default_rng, noise_seeds)
        return (rng.integers(options.num_actions, size=options.last_step) for rng in rngs)

    return play


def solving_planner(options: EnvOptions, random_share: float) -> Planner:
    if options.sticky_actions:
        raise SettingsError("the solver cannot plan for sticky actions, so leave out --sticky-actions")

    def play(level_seeds: np.ndarray, noise_seeds: np.ndarray) -> Iterable[list[int]]:
        for level, noise in zip(level_seeds.tolist(), noise_seeds.tolist(), strict=True):
            yield _solution_with_slips(options, level, random_share, np.random.default_rng(noise))

    return play


def _solution_with_slips(options: EnvOptions, level: int, share: float, rng: np.random.Generator) -> list[int]:
    """The solver plans again after each random action. While it sees no win, all its actions are random.

    It keeps to the quick search, so that a dataset that was begun in any release goes on as it would have.
    """
    actions = search(options, level, DEFAULT_BUDGET, quick_only=True).actions
    if not actions or not share:
        return actions
    random_actions = rng.integers(options.num_actions, size=options.last_step).tolist()
    slips = np.flatnonzero(rng.random(options.last_step) < share).tolist()
    for step, next_slip in itertools.pairwise([*slips, options.last_step]):
        if step >= len(actions):
            break
        played = [*actions[:step], random_actions[step]]
        plan = (
            search(options, level, _REPLANNING_BUDGET, played, quick_only=True).actions if next_slip > step + 1 else []
        )
        actions = played + (plan or random_actions[step + 1 :])
    return actions
