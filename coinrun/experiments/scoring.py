"""All that experiments ask of `evaluation`: the scores of a cell, and that of blind play."""

import functools
from typing import Any

from coinrun.cluster.team import Team
from coinrun.evaluation.labels import Trial
from coinrun.evaluation.players import PolicyPlayer
from coinrun.evaluation.playing import Referee, blind_score
from coinrun.evaluation.results import summary
from coinrun.evaluation.selection import held_out_episodes
from coinrun.nets.policy import open_policy
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.generators import Purpose
from coinrun.runs.settings import Settings, unseen_options


def score_cell(settings: Settings, checkpoint: Checkpoint, episodes: int, team: Team) -> dict[str, dict[str, Any]]:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""
    as_enjoy = settings.replace(seed=0, precision="float32", test_distribution="same")
    train, test = (Trial(as_enjoy.replace(test_eval=unseen), checkpoint) for unseen in (False, True))
    player = PolicyPlayer(open_policy(as_enjoy, checkpoint, team))
    scores = {}
    for trial in (train, test):
        score = Referee(player, trial.options, player.efficient_batch, as_enjoy).score(trial.episodes(episodes), team)
        assert score
        scores[trial.split] = summary(trial, score)
    scores["blind"] = team.on_root(lambda: blind_score(test.options, test.episodes(episodes)).summary())
    return scores


@functools.cache
def score_blind_play(settings: Settings, episodes: int) -> dict[str, Any]:
    """On the levels of `enjoy --test-eval`."""
    return blind_score(unseen_options(settings), held_out_episodes([], episodes, 0, Purpose.TEST_EPISODES)).summary()
