"""Training and scoring the cells of a study: one run for each size of level set and each seed."""

import contextlib

import numpy as np

from coinrun.cluster.team import Team
from coinrun.env.art import load_art
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.evaluation.labels import Exam
from coinrun.evaluation.playing import Evaluator, efficient_batch
from coinrun.evaluation.scores import EPISODE, Score
from coinrun.evaluation.selection import Episodes
from coinrun.nets.policy import open_policy
from coinrun.runs.cells import Cell, cell_name
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.conditions import condition_of, differing_keys, planned_condition, spell_out, without_size
from coinrun.runs.restoring import recorded_args, recorded_art
from coinrun.runs.settings import Settings, changed

_RIGHT, _RIGHT_JUMP = 1, 4
_BLIND_ENVS = 256


def cell_settings(settings: Settings, size: int, seed: int) -> Settings:
    run_id = f"{settings.run_id}_{cell_name(size, seed)}"
    return changed(settings, run_id=run_id, num_levels=size, seed=seed, resume=True)


def require_same_study(settings: Settings, cell: Cell, folder: str) -> None:
    asked = without_size(planned_condition(recorded_args(settings), recorded_art(load_art(settings.art))))
    if keys := differing_keys([asked, cell.condition]):
        raise SettingsError(
            f"{folder} holds a study with {spell_out(cell.condition, keys)}, not {spell_out(asked, keys)}: "
            "give this one another --run-id"
        )


def score_cell(settings: Settings, checkpoint: Checkpoint, episodes: int, team: Team) -> Cell:
    """Plays what `enjoy --train-eval` and `--test-eval --test-distribution same` play, so cells share test levels."""
    as_enjoy = changed(settings, seed=0, precision="float32", test_distribution="same")
    train, test = (Exam(changed(as_enjoy, test_eval=unseen), checkpoint, False) for unseen in (False, True))
    policy = open_policy(as_enjoy, checkpoint, team)
    scores = {}
    for exam in (train, test):
        score = Evaluator(policy, as_enjoy, exam.options, efficient_batch(policy)).score(exam.episodes(episodes), team)
        assert score
        scores[exam.split] = score.summary()
    scores["blind"] = team.on_root(lambda: blind_score(test.options, test.episodes(episodes)).summary())
    return Cell(condition_of(checkpoint), settings.seed or 0, checkpoint.step, scores)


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
