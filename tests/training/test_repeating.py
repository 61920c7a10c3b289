"""Repeating a run from its config file, and carrying on with what earlier releases stored."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import coinrun
from coinrun import train_agent
from coinrun.storage.checkpoint import read_checkpoint
from tests.training.test_hooks import dense_trunk

FIXTURES = Path(__file__).with_name("fixtures")


def test_a_config_file_repeats_the_run_and_flags_win_over_it(tiny, tmp_path):
    coinrun.train(tiny(seed=None, levels=[3, 9], gamma=0.9))
    usual = ["--config", str(tmp_path / "sav_tmp_config.toml"), "--save-dir", str(tmp_path)]
    train_agent.main([*usual, "--run-id", "again"])
    train_agent.main([*usual, "--run-id", "other", "--num-levels", "7", "--total-timesteps", "32"])
    first, again, other = (read_checkpoint(str(tmp_path / f"sav_{run}_0")) for run in ("tmp", "again", "other"))
    np.testing.assert_equal(again.weights, first.weights)
    assert [other.args[name] for name in ("num_levels", "levels", "gamma")] == [7, None, 0.9]


def test_a_config_of_format_1_still_opens_as_editors_save_it(tmp_path):
    expected = coinrun.Settings.from_config(FIXTURES / "sav_format1_config.toml")
    assert (expected.architecture, expected.levels, expected.gamma) == ("mosaic", (3, 9), 0.99)
    text = (FIXTURES / "sav_format1_config.toml").read_text()
    (tmp_path / "saved.toml").write_bytes(text.replace("\n", " \r\n").encode("utf-8-sig"))
    assert coinrun.Settings.from_config(tmp_path / "saved.toml") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gama = 0.9", "'gama', which is not a setting"),
        ("[python]\ngamma = 0.9", "'gamma' under the table .python."),
        ("[ppo]\ngamma = 0.9", "'gamma' under the table .ppo."),
        ("gamma = 0,9", "not TOML"),
        ("gamma = '0.9'", "must be a number"),
        ("format = 3", "reads up to 2"),
        ("num-levels = 1\nnum_levels = 2", "twice"),
    ],
)
def test_a_doubtful_config_is_refused(text, cause, tmp_path):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.Settings.from_config(tmp_path / "run.toml")


def test_replace_respects_presets():
    quick = coinrun.Settings(gamma=0.5).replace(preset="quick")
    assert (quick.architecture, quick.gamma) == ("mosaic", 0.5)
    paper = quick.replace(preset="paper")
    assert (paper.architecture, paper.gamma, paper.total_envs) == ("impala", 0.5, 256)
    assert paper.replace(num_envs=8).total_envs is None


@pytest.mark.parametrize(
    ("run", "network", "tolerance"),
    [
        ("paused", None, 1e-6),
        ("second", dense_trunk, 1e-4),  # with DrAC, PLR and normalised rewards
        ("third", dense_trunk, 1e-4),  # with PPG's kept rollouts, Muon and a sample of each rollout
    ],
)
def test_a_run_that_each_release_began_ends_as_it_would_have(run, network, tolerance, tmp_path):
    for path in FIXTURES.glob(f"sav_{run}_*"):
        shutil.copy(path, tmp_path)
    coinrun.train(coinrun.Settings(run_id=run, resume=True, save_dir=tmp_path), network=network)
    found, expected = read_checkpoint(str(tmp_path / f"sav_{run}_0")), np.load(FIXTURES / f"final_{run}.npz")
    for array, expected_array in zip(found.weights[-4:], expected.values(), strict=True):
        np.testing.assert_allclose(array, expected_array, atol=tolerance)


@pytest.mark.slow
def test_normalised_rewards_and_constant_schedules_change_the_run_and_resume_exactly(tiny, frames):
    usual = {"game_type": "maze", "levels": [0], "total_timesteps": 192, "num_steps": 16, "architecture": "mosaic"}
    constant = usual | {"lr_schedule": "constant", "clip_schedule": "constant"}
    straight = coinrun.train(tiny(**constant, normalize_reward=1)).predict(frames)
    coinrun.train(tiny(**constant, normalize_reward=1, stop_after=2))
    np.testing.assert_equal(coinrun.train(tiny(**usual, resume=True)).predict(frames), straight)
    for other in (constant, usual | {"normalize_reward": 1}):
        assert (coinrun.train(tiny(**other)).predict(frames)[1] != straight[1]).any()
