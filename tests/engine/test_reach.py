"""The bounds by which the solver says at once that there is no way, against wins that were really played."""

import contextlib

import numpy as np
import pytest

import coinrun
from coinrun.env.engine import Verdict
from coinrun.env.games import Games
from coinrun.env.levels.generation import search
from coinrun.env.levels.written import LevelId
from coinrun.env.options import EnvOptions

ROOMS, ROLLOUTS, STEPS = 150, 100, 100


def is_ruled_out(game, level, time_limit=None, played=()):
    """A budget of one position leaves only the bounds."""
    return search(EnvOptions(game=game, time_limit=time_limit), level, 1, played).verdict == Verdict.NO_WAY


def check_not_ruled_out(game, level, win):
    """From any of its steps, with no time to spare."""
    assert not any(is_ruled_out(game, level, len(win), win[:step]) for step in range(len(win)))


def room(game, rng):
    """Small, roofed and full of corners."""
    things = rng.choice([".#", ".#o", ".#" if game == "procgen" else ".#H"])
    cells = rng.choice(list(things), (6, 8), p=[0.55, 0.45] if len(things) == 2 else [0.45, 0.4, 0.15])
    if game == "procgen":  # whose player is more than a cell tall
        cells = np.repeat(cells[:4], rng.choice([1, 2, 2, 2], 4), axis=0)
    cells[0] = "#"
    (row, coin_row), (column, coin_column) = rng.integers(2, len(cells), size=2), rng.choice(8, 2, replace=False)
    cells[row - 1, column], cells[row, column], cells[coin_row, coin_column] = ".", "P", "$"
    return LevelId(coinrun.Level.from_text("\n".join([f"game: {game}", *map("".join, cells)])))


def quickest_win(games, level, rng):
    games.restart(level_seeds=[level] * ROLLOUTS, noise_seeds=[0] * ROLLOUTS)
    actions = rng.integers(min(games.options.num_actions, 9), size=(STEPS, ROLLOUTS))
    for step in range(STEPS):
        if step:
            actions[step] = np.where(rng.random(ROLLOUTS) < 0.7, actions[step - 1], actions[step])
        if (won := np.flatnonzero(games.step(actions[step]).ending == coinrun.Ending.COIN)).size:
            return actions[: step + 1, won[0]].tolist()
    return None


@pytest.mark.parametrize("game", ["standard", "procgen"])
def test_no_random_win_in_a_random_room_is_ruled_out(game):
    rng, wins, ruled_out = np.random.default_rng(0), 0, 0
    with contextlib.closing(Games(EnvOptions(game=game).undrawn, ROLLOUTS, threads=1)) as games:
        for _ in range(ROOMS):
            level = room(game, rng)
            ruled_out += is_ruled_out(game, level)
            if win := quickest_win(games, level, rng):
                check_not_ruled_out(game, level, win)
                wins += 1
    assert wins and ruled_out


@pytest.mark.parametrize(("game", "count"), [("standard", 100), ("procgen", 100), ("platform", 3)])
def test_no_win_of_the_quick_search_is_ruled_out(game, count):
    wins = {seed: search(EnvOptions(game=game), seed, 200_000, quick_only=True).actions for seed in range(count)}
    assert any(wins.values())
    for seed, win in wins.items():
        check_not_ruled_out(game, seed, win)


@pytest.mark.parametrize("game", ["standard", "platform", "procgen"])
def test_a_coin_that_is_walled_off_or_too_far_is_ruled_out(game):
    def level(picture):
        return LevelId(coinrun.Level.from_text(f"game: {game}\n{picture}"))

    assert is_ruled_out(game, level("....###\nP...#$#"))
    assert not is_ruled_out(game, level("....#.#\nP...#$#"))
    for row in ("P" + "." * 29 + "$", "$" + "." * 29 + "P"):
        assert is_ruled_out(game, level(row), time_limit=57)
        assert not is_ruled_out(game, level(row), time_limit=58)
