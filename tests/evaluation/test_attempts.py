"""Playing levels again and again, as a curriculum has its coach do."""

import numpy as np
import pytest

import coinrun
from coinrun.agents.function_player import FunctionPlayer
from coinrun.agents.players import Decision
from coinrun.cluster.communicator import Communicator
from coinrun.cluster.interruption import Abandoned
from coinrun.evaluation.evaluator import Evaluator
from coinrun.evaluation.selection import Episodes
from coinrun.plugins.curriculum import Attempt
from coinrun.settings.settings import env_options

SETTINGS = coinrun.Settings(game_type="maze", observation="symbolic", time_limit=4, reward_scale=0.5)
LEVELS = [coinrun.Level.from_text(f"game: maze\n{row}") for row in ("P.$", "P#$", "P$.")]


class GoingRight(FunctionPlayer):
    """Its value is 1 at an episode's start, and 3 later."""

    def decide(self, now):
        return Decision(np.ones(len(now.slots), int), None, np.where(now.starts, 1.0, 3.0))


def attempts(at_once, **keywords):
    options = env_options(SETTINGS.replace(levels=LEVELS))
    evaluator = Evaluator(GoingRight(len, 7), options, at_once, SETTINGS, **keywords)
    return evaluator.attempts(Episodes(options.level_set.seeds, np.arange(3)), 9, Communicator())


@pytest.mark.parametrize("at_once", [2, 8])
def test_each_level_is_played_for_so_many_steps_and_an_unfinished_episode_is_left_out(at_once):
    assert attempts(at_once) == [
        [Attempt(LEVELS[0].id, True, 10, 4)] * 4,
        [Attempt(LEVELS[1].id, False, 0, 5)] * 2,
        [Attempt(LEVELS[2].id, True, 10, 2)] * 9,
    ]


def test_a_wish_to_stop_gives_no_partial_result():
    with pytest.raises(Abandoned):
        attempts(8, wants_to_stop=lambda: True)
