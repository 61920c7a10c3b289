"""What a study's cell is scored on under each --test-on."""

import pytest

import coinrun
from coinrun.cluster.communicator import Communicator
from coinrun.experiments.studies.cell_scores import CellScorer, rescore_blind
from coinrun.experiments.studies.testing import require_testable


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    usual = {"architecture": "mosaic", "num_envs": 4, "num_steps": 8, "total_timesteps": 32, "seed": 1}
    settings = coinrun.Settings(num_levels=5, time_limit=30, save_dir=tmp_path_factory.mktemp("runs"), **usual)
    return settings, CellScorer(settings, coinrun.train(settings)._checkpoint, 10, Communicator())


def test_training_levels_are_scored_under_a_test_only_if_they_are_the_same_levels(cell):
    _, scorer = cell
    score = scorer.train(time_limit=2, looks="test")["train"]
    assert (score["distinct_levels"], score["mean_length"]) == (5, 2)
    for changes in ({"high_difficulty": True}, {"game_type": "maze"}, {"levels": (9,)}, {"coin_placement": "random"}):
        assert scorer.train(**changes) == {}


@pytest.mark.parametrize("changes", [{}, {"high_difficulty": True}, {"start_level": 50, "num_levels": 3}])
def test_blind_play_is_scored_again_without_the_agent(cell, changes):
    settings, scorer = cell
    assert rescore_blind(settings, changes, 10) == scorer.test(**changes)["blind"]


def test_a_test_on_training_levels_is_refused_before_training(cell):
    trained, _ = cell
    fresh = coinrun.Settings(num_levels=5)
    for changes in ({"levels": (4, 5)}, {"levels": (0, 1, 2, 3, 4)}, {"start_level": 0, "num_levels": 5}):
        with pytest.raises(coinrun.SettingsError, match="are training levels"):
            require_testable(fresh, changes)
    require_testable(fresh, {"levels": (5, 6)})
    child = coinrun.Settings(restore_id="tmp", save_dir=trained.save_dir, start_level=100, num_levels=5)
    with pytest.raises(coinrun.SettingsError, match="warm-started from"):
        require_testable(child, {"levels": (4,)})
