"""Levels on their own, outside any environment: generating one, and solving it."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coinrun.env import engine
from coinrun.env.batch import Batch, engine_form
from coinrun.env.checks import whole_number
from coinrun.env.levels.grid import COIN, WALKER
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_sets import LevelSet
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import LevelId, level_id
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError

DEFAULT_BUDGET = 1_000_000
MAX_BUDGET = 10_000_000  # which can take about 1 GB


class Solution(NamedTuple):
    verdict: engine.Verdict
    actions: list[int]  # none, unless it won


def generate_level(game: str, seed: int, high_difficulty: bool = False, **options: Any) -> Level:
    """Generates the level that a seed stands for, so that you can inspect or edit it.

    Args:
        game: `"standard"`, `"platform"`, `"maze"` or `"procgen"`.
        seed: The level seed, from 0 to 4,294,967,295.
        high_difficulty: Whether to generate it at the highest difficulty, which gives the seed another level.
        **options: Options of the environments. The ones that affect a level are `looks`, `distribution_mode` and those
            that move the coin.

    Returns:
        A `Level`.

    Example:
        import coinrun

        level = coinrun.generate_level("standard", 7)
        print(level.spawn, level.coins)
        print(level.to_text())
    """
    checked = EnvOptions.from_keywords(game=game, high_difficulty=high_difficulty, **options)
    return level_under(checked, whole_number("seed", seed, 0, MAX_SEED))


def level_under(options: EnvOptions, seed: int) -> Level:
    if isinstance(written := level_id("seed", seed), LevelId):
        return written.level
    world, monsters = Batch(options, LevelSet(1, start_level=seed), size=1, threads=1).read(0)
    table = np.stack([monsters[field] for field in ("x", "y", "kind", "look")], axis=1).astype(np.int32)
    spawn, goal, looks = (tuple(world[field].tolist()) for field in ("spawn", "goal", "looks"))
    rightward = (monsters["vx"] > 0) & (monsters["kind"] == WALKER) & options.traits.is_procgen
    return Level(
        world["tiles"].copy(),
        spawn,
        looks,
        table,
        options.game,
        goal=None if world["tiles"][goal[::-1]] == COIN else goal,
        heading_right=tuple(np.flatnonzero(rightward).tolist()),
        background_shift=float(world["background_shift"]),
        ties=(int(world["tie_seed"]), int(world["tie_draws"])),
    )


def solve(
    game: str | Level,
    seed: int | Level | None = None,
    high_difficulty: bool = False,
    *,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> list[int] | None:
    """Searches for a short sequence of actions that wins a level.

    The search assumes that actions are not sticky. It releases the GIL, so other Python threads can run meanwhile.

    Args:
        game: The name of a game, or a `Level`.
        seed: The level seed. Leave it out if `game` is a `Level`.
        high_difficulty: Whether the seed's level is generated at the highest difficulty.
        budget: The most game states to examine before giving up.
        **options: Options of the environments. The ones that affect the search are `time_limit`, `distribution_mode`
            and those that move the coin.

    Returns:
        The list of actions, or None if the search found no win. None does not prove that there is none, since the
        budget may have run out.

    Example:
        import coinrun

        env = coinrun.Env()
        env.reset(options={"level_seed": 7})
        for action in coinrun.solve("standard", 7):
            *_, info = env.step(action)
        assert info["solved"]
    """
    if isinstance(game, Level):
        if seed is not None:
            raise SettingsError("solve takes a level, or a game and a seed: leave out the seed when you give a Level")
        seed = game
        game = seed.game
    checked = EnvOptions.from_keywords(game=game, high_difficulty=high_difficulty, **options)
    return search(checked, level_id("seed", seed), whole_number("budget", budget, 1, MAX_BUDGET)).actions or None


def search(
    options: EnvOptions, seed: int, budget: int, played: Sequence[int] = (), *, quick_only: bool = False
) -> Solution:
    """For actions that follow `played`. The quick search may miss a way, but its answers never change."""
    rules, count, verdict = ctypes.byref(engine.rules_of(options)), ctypes.c_int32(), ctypes.c_int32()
    actions = (ctypes.c_uint8 * options.last_step)(*played)
    seed = level_id("seed", seed)
    world, monsters = engine_form(seed.level, options.game) if isinstance(seed, LevelId) else (None, None)
    level = (seed % 2**32, engine.address(world), engine.address(monsters))
    engine.check(
        engine.library().coinrun_solve(
            rules, *level, budget, actions, len(played), ctypes.byref(count), quick_only, ctypes.byref(verdict)
        )
    )
    return Solution(engine.Verdict(verdict.value), list(actions[len(played) : len(played) + count.value]))
