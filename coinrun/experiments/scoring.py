"""All that experiments ask of `evaluation`: the scores of a cell, and that of blind play."""

import functools
from typing import Any

from coinrun.cluster.communicator import Communicator
from coinrun.evaluation.evaluator import Evaluator, blind_score
from coinrun.evaluation.players import AgentPlayer
from coinrun.evaluation.results import summary
from coinrun.evaluation.selection import held_out_episodes
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.nets.agent import open_agent
from coinrun.settings.generators import Purpose
from coinrun.settings.settings import Settings, unseen_options
from coinrun.storage.checkpoint import Checkpoint


def score_cell(
    settings: Settings, checkpoint: Checkpoint, episodes: int, comm: Communicator
) -> dict[str, dict[str, Any]]:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""
    as_enjoy = settings.replace(seed=0, precision="float32", test_distribution="same")
    train, test = (EvaluationSpec(as_enjoy.replace(test_eval=unseen), checkpoint) for unseen in (False, True))
    player = AgentPlayer(open_agent(as_enjoy, checkpoint, comm))
    scores = {}
    for spec in (train, test):
        score = Evaluator(player, spec.options, player.efficient_batch, as_enjoy).score(spec.episodes(episodes), comm)
        assert score
        scores[spec.split] = summary(spec, score)
    scores["blind"] = comm.on_root(lambda: blind_score(test.options, test.episodes(episodes)).summary())
    return scores


@functools.cache
def score_blind_play(settings: Settings, episodes: int) -> dict[str, Any]:
    """On the levels of `enjoy --test-eval`."""
    return blind_score(unseen_options(settings), held_out_episodes([], episodes, 0, Purpose.TEST_EPISODES)).summary()
