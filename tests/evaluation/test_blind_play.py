"""The floor that a score is read against."""

import numpy as np
import pytest

from coinrun.agents.players import BlindPlayer
from coinrun.cluster.communicator import Communicator
from coinrun.env.blind_policies import BlindPolicy
from coinrun.env.options import EnvOptions
from coinrun.evaluation.evaluator import Evaluator, blind_score
from coinrun.evaluation.selection import training_episodes

COIN_TOSS = BlindPolicy("mixes right and right-jump", ((4,), (1,)))


def episodes_of(options, count):
    return training_episodes(options.level_set, count, seed=0)


def score_of(policy, options, count, num_envs=256):
    return Evaluator(BlindPlayer(policy), options.undrawn, num_envs).score(episodes_of(options, count), Communicator())


@pytest.mark.parametrize(
    ("changes", "expected"), [({}, 0.62), ({"high_difficulty": True}, 0.24), ({"num_levels": 20}, 0.72)]
)
def test_a_coin_toss_scores_as_it_does_in_the_2018_game(changes, expected):
    assert score_of(COIN_TOSS, EnvOptions(**changes), 2000).solved == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("changes", "mean_return"),
    [
        ({}, 6.8),
        ({"high_difficulty": True}, 3.5),
        ({"coin_placement": "random"}, 6.5),
        ({"game": "maze"}, 5.4),
        ({"game": "platform"}, 1.7),
        ({"game": "procgen"}, 6.7),
        ({"game": "procgen", "random_percent": 100}, 7.1),
    ],
)
def test_the_floor_is_as_the_manual_says_and_above_uniform_random_play(changes, mean_return):
    options = EnvOptions(**changes)
    uniform = BlindPolicy("takes any action", tuple((action,) for action in range(options.num_actions)))
    floor = blind_score(options, episodes_of(options, 600)).mean_return
    assert floor == pytest.approx(mean_return, abs=0.5)
    assert floor > score_of(uniform, options, 300).mean_return


def test_an_episode_does_not_inherit_the_move_of_the_one_before_it():
    options = EnvOptions(game="maze", time_limit=41)
    alone, together = (score_of(options.blind_policy, options, 30, num_envs) for num_envs in (1, 30))
    assert alone.actions == together.actions
    np.testing.assert_array_equal(alone.episodes, together.episodes)
