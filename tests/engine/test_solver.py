import collections

import numpy as np
import pytest

import coinrun
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions


def count_wins(game, seeds, **options):
    """Replays every answer, and requires it to win on its last action."""
    answers = {seed: actions for seed in seeds if (actions := coinrun.solve(game, seed, **options))}
    games = Games(EnvOptions(game=game, observation="symbolic", **options), len(answers))
    games.restart(level_seeds=list(answers))
    lengths = np.array([len(actions) for actions in answers.values()])
    for step in range(lengths.max()):
        outcome = games.step([actions[step] if step < len(actions) else 0 for actions in answers.values()])
        np.testing.assert_array_equal(outcome.ending, np.where(step + 1 >= lengths, coinrun.Ending.COIN, 0))
    return len(answers)


def test_nearly_every_standard_level_is_won():
    assert count_wins("standard", range(1000)) >= 990


@pytest.mark.parametrize("high_difficulty", [False, True])
def test_every_maze_is_won(high_difficulty):
    assert count_wins("maze", range(1000), high_difficulty=high_difficulty) == 1000


def test_most_platform_levels_are_won():
    assert count_wins("platform", range(30)) >= 27


@pytest.mark.parametrize("seed", range(20))
def test_a_maze_is_won_by_its_shortest_path(seed):
    tiles = coinrun.generate_level("maze", seed).tiles
    steps, frontier = {(1, 1): 0}, collections.deque([(1, 1)])
    while tiles[frontier[0]] != 12:
        y, x = here = frontier.popleft()
        for cell in ((y, x + 1), (y, x - 1), (y + 1, x), (y + 1, x + 1), (y + 1, x - 1), (y - 1, x)):
            if cell not in steps and tiles[cell] != 1:
                steps[cell] = steps[here] + 1
                frontier.append(cell)
    assert len(coinrun.solve("maze", seed)) == max(1, steps[frontier[0]])


def test_too_little_budget_or_time_gives_none():
    assert coinrun.solve("standard", 7) is not None
    assert coinrun.solve("standard", 7, budget=10) is None
    assert coinrun.solve("standard", 7, time_limit=5) is None
