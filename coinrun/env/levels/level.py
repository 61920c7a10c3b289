"""Levels on their own, outside any environment."""

import ctypes
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from coinrun.env import engine
from coinrun.env.batch import Batch
from coinrun.env.checks import whole_number
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.options import EnvOptions

DEFAULT_BUDGET = 1_000_000
MAX_BUDGET = 10_000_000  # which can take about 1 GB


@dataclasses.dataclass(frozen=True, eq=False)
class Level:
    """A level at its start. docs/games.md lists the codes."""

    tiles: np.ndarray  # (64, 64) uint8 by [y, x], with row 0 at the bottom
    spawn: tuple[int, int]  # x, y
    looks: tuple[int, int, int]  # player, ground, background
    monsters: np.ndarray  # (n, 4) int32: x, y, kind, look


def generate_level(game: str, seed: int, high_difficulty: bool = False, **options: Any) -> Level:
    """The level of a seed. Of an environment's other options, those for looks, the coin and the mode change it."""
    checked = EnvOptions.from_keywords(game=game, high_difficulty=high_difficulty, **options)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    world, monsters = Batch(checked, LevelSet(1, start_level=seed), size=1, threads=1).read(0)
    table = np.stack([monsters[field] for field in ("x", "y", "kind", "look")], axis=1).astype(np.int32)
    return Level(world["tiles"].copy(), tuple(world["spawn"].tolist()), tuple(world["looks"].tolist()), table)


def solve(
    game: str, seed: int, high_difficulty: bool = False, *, budget: int = DEFAULT_BUDGET, **options: Any
) -> list[int] | None:
    """A short list of actions that wins the level, or None if none was found among `budget` positions.

    Of an environment's other options, those for the coin, the mode and `time_limit` count. Actions are taken never
    to stick. Other Python threads run during the search.
    """
    checked = EnvOptions.from_keywords(game=game, high_difficulty=high_difficulty, **options)
    seed, budget = whole_number("seed", seed, 0, MAX_SEED), whole_number("budget", budget, 1, MAX_BUDGET)
    return winning_actions(checked, seed, budget) or None


def winning_actions(options: EnvOptions, seed: int, budget: int, played: Sequence[int] = ()) -> list[int]:
    """Those that follow `played`; none if no win is found, or if the episode is over."""
    rules, count = ctypes.byref(engine.rules_of(options)), ctypes.c_int32()
    actions = (ctypes.c_uint8 * options.last_step)(*played)
    engine.check(engine.library().coinrun_solve(rules, seed, budget, actions, len(played), ctypes.byref(count)))
    return list(actions[len(played) : len(played) + count.value])
