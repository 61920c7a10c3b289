"""All that experiments ask of `evaluation`: the scores of a cell, and that of blind play."""

import contextlib
import functools
from typing import Any

import numpy as np

from coinrun.cluster.team import Team
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes, held_out_episodes
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.generators import Purpose
from coinrun.runs.settings import Settings, changed, unseen_options

_RIGHT, _RIGHT_JUMP = 1, 4
_BLIND_ENVS = 256


def score_cell(settings: Settings, checkpoint: Checkpoint, episodes: int, team: Team) -> dict[str, dict[str, Any]]:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""
    from coinrun.evaluation.labels import Exam
    from coinrun.evaluation.playing import Evaluator, efficient_batch
    from coinrun.nets.policy import open_policy

    as_enjoy = changed(settings, seed=0, precision="float32", test_distribution="same")
    train, test = (Exam(changed(as_enjoy, test_eval=unseen), checkpoint, False) for unseen in (False, True))
    policy = open_policy(as_enjoy, checkpoint, team)
    scores = {}
    for exam in (train, test):
        score = Evaluator(policy, as_enjoy, exam.options, efficient_batch(policy)).score(exam.episodes(episodes), team)
        assert score
        scores[exam.split] = score.summary()
    scores["blind"] = team.on_root(lambda: blind_score(test.options, test.episodes(episodes)).summary())
    return scores


@functools.cache
def score_blind_play(settings: Settings, episodes: int) -> dict[str, Any]:
    """On the levels of `enjoy --test-eval`."""
    return blind_score(unseen_options(settings), held_out_episodes([], episodes, 0, Purpose.TEST_EPISODES)).summary()


def blind_score(options: EnvOptions, episodes: Episodes) -> Score:
    """The score of a player who never looks, and tosses a coin between right and right-jump at every step."""
    results = np.zeros(len(episodes.level_seeds), EPISODE)
    rng = np.random.default_rng(episodes.noise_seeds[0])
    for first in range(0, len(results), _BLIND_ENVS):
        batch = slice(first, first + _BLIND_ENVS)
        playing = np.ones(len(results[batch]), bool)
        with contextlib.closing(Games(options, len(playing), threads=1)) as games:
            games.restart(playing, episodes.level_seeds[batch], episodes.noise_seeds[batch])
            while playing.any():
                outcome = games.step(rng.choice([_RIGHT, _RIGHT_JUMP], len(playing)))
                for slot in np.flatnonzero(playing & (outcome.ending != 0)):
                    fields = (outcome.level_seed, outcome.episode_return, outcome.length, outcome.ending)
                    results[first + slot] = tuple(field[slot] for field in fields)
                    playing[slot] = False
    return Score(results)
