import numpy as np
import pytest

import coinrun
from coinrun.experiments.scoring import score_blind_play
from coinrun.ppo.hooks import Hooks
from coinrun.training.launch import launch
from tests.training.toy_tasks import Cue


def final_reward(tiny, length, **changes):
    settings = tiny(
        num_envs=16, num_steps=12, ppo_epochs=2, total_timesteps=192 * 60, learning_rate=1e-3, gamma=0.9, **changes
    )
    datapoints = launch(settings, Hooks(envs=Cue(16, length))).checkpoint.datapoints
    return np.mean([reward for _, reward in datapoints[-10:]])


def test_ppo_learns_to_follow_a_cue_that_it_can_see(tiny):
    assert final_reward(tiny, length=1) > 0.9


@pytest.mark.slow
def test_only_the_lstm_learns_a_task_that_needs_memory(tiny):
    assert final_reward(tiny, length=3, use_lstm=1) > 0.9
    assert final_reward(tiny, length=3) < 0.6


@pytest.mark.slow
def test_ppo_learns_coinrun_far_beyond_blind_play(tmp_path):
    settings = coinrun.Settings(preset="symbolic-v2", total_timesteps=3_000_000, seed=0, save_dir=tmp_path)
    score = coinrun.evaluate(coinrun.train(settings), episodes=2000)
    assert score.solved > score_blind_play(settings.replace(test_distribution="same"), 2000)["solved"] + 0.1
