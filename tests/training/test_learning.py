import numpy as np
import pytest

import coinrun
from coinrun.training.hooks import Hooks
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
def test_only_memory_learns_a_task_that_needs_it(tiny):
    assert final_reward(tiny, length=3, use_lstm=1) > 0.9
    assert final_reward(tiny, length=3, use_gated_memory=1) > 0.9
    assert final_reward(tiny, length=3) < 0.6


@pytest.mark.slow
def test_the_leading_preset_for_symbols_solves_unseen_levels_far_better_than_blind_play(tmp_path):
    settings = coinrun.Settings(preset="symbolic-v2", total_timesteps=4_000_000, seed=0, save_dir=tmp_path)
    score = coinrun.evaluate(coinrun.train(settings), episodes=2000)
    assert score.solved > score.blind_solved + 0.1


@pytest.mark.slow
def test_the_leading_preset_for_pixels_learns_to_look_which_way_to_go(tmp_path):
    """The real game would take minutes. Here a saw and the coin change sides, and the test has new backgrounds.

    A wall stands above the saw. With so small a cue as the saw alone, some seeds settle on one direction for good.
    """

    def levels(backgrounds):
        rows = ["....#####", "....#####", "####.####", "##$.P.S##"]
        rooms = [coinrun.Level.from_text("\n".join(row[::way] for row in rows)) for way in (1, -1)]
        return [room.with_looks(background=background) for room in rooms for background in backgrounds]

    settings = coinrun.Settings(preset="laptop-v2", levels=levels(range(12)), total_envs=128, time_limit=30, seed=0)
    agent = coinrun.train(settings.replace(total_timesteps=250_000, save_dir=tmp_path))
    score = coinrun.evaluate(agent, episodes=200, levels=levels(range(12, 16)))
    assert score.solved > 0.85 and score.blind_solved < 0.6
