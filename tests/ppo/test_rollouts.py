"""What the learner is given, under each flag that changes it."""

import numpy as np
import pytest

from coinrun.ppo.fit import Loss
from coinrun.ppo.rollouts import Rollouts
from coinrun.training.hooks import Hooks
from coinrun.training.launch import launch


@pytest.fixture
def rollouts_of(tiny, monkeypatch):
    def train(**changes):
        seen = []
        with_targets = Rollouts.with_targets

        def spy(self, played):
            played, samples = with_targets(self, played)
            shape = played.rollout.actions.shape
            arrays = {
                "observations": np.asarray(samples.observations)[: played.rollout.actions.size],
                **samples.targets._asdict(),
            }
            arrays = {name: np.array(array).reshape(*shape, *array.shape[1:]) for name, array in arrays.items()}
            seen.append(arrays | played.outcomes._asdict())
            return played, samples

        with monkeypatch.context() as patch:
            patch.setattr(Rollouts, "with_targets", spy)
            patch.setattr(Loss, "gradient", lambda self, *arguments: self._zeros)
            launch(tiny(**{"time_limit": 5} | changes), Hooks())
        return {name: np.concatenate([rollout[name] for rollout in seen]) for name in seen[0]}

    return train


def test_the_frame_stack_holds_whole_frames_newest_last_and_zeros_before_an_episode(rollouts_of):
    stacked = rollouts_of(frame_stack=2)
    older, newer = np.split(stacked["observations"], 2, axis=-1)
    started = stacked["ending"][:-1] != 0
    assert started.any() and not older[0].any() and not older[1:][started].any()
    np.testing.assert_array_equal(older[1:][~started], newer[:-1][~started])
    np.testing.assert_array_equal(newer[0], rollouts_of()["observations"][0])


def test_black_and_white_is_the_mean_rounded_down(rollouts_of):
    expected = rollouts_of()["observations"][0].mean(axis=-1, keepdims=True).astype(np.uint8)
    np.testing.assert_array_equal(rollouts_of(use_black_white=1)["observations"][0], expected)


def test_cutout_and_velocity_squares_change_the_pixels_but_not_the_levels(rollouts_of):
    plain, cut, bare = rollouts_of(), rollouts_of(use_data_augmentation=1), rollouts_of(paint_vel_info=0)
    np.testing.assert_array_equal(cut["level_seed"], plain["level_seed"])
    assert 0.02 < np.mean(cut["observations"][0] != plain["observations"][0]) < 0.5
    assert (plain["observations"][0, :, :12, :12] == 127).all()
    rows, columns = np.nonzero((bare["observations"][0] != plain["observations"][0]).any(axis=(0, 3)))
    assert (rows.max(), columns.max()) == (12, 25)


def test_epsilon_changes_what_is_played_but_not_what_the_learner_is_told(rollouts_of):
    plain, noisy = rollouts_of(), rollouts_of(epsilon_greedy=1.0)
    np.testing.assert_array_equal(noisy["actions"][0], plain["actions"][0])
    assert (noisy["observations"][:4] != plain["observations"][:4]).any()


def test_level_flags_choose_the_levels(rollouts_of):
    assert set(rollouts_of(num_levels=3)["level_seed"].ravel()) == {0, 1, 2}
    assert set(rollouts_of(num_levels=1, set_seed=5489)["level_seed"].ravel()) == {3499211612}
    assert set(rollouts_of(levels="7,9")["level_seed"].ravel()) == {7, 9}


def test_game_and_difficulty_flags_reach_the_games(rollouts_of):
    usual, hard = (
        rollouts_of(game_type="maze", levels=[0], high_difficulty=high)["observations"][0] for high in (0, 1)
    )
    assert (usual == 150).any() and (usual != hard).any()


def test_gamma_and_lambda_shape_the_returns(rollouts_of):
    myopic, one_step = rollouts_of(gamma=0.0), rollouts_of(gamma=0.5, gae_lambda=0.0)
    np.testing.assert_allclose(myopic["returns"], myopic["reward"], atol=1e-6)
    following = np.where(one_step["ending"][:-1], 0, one_step["values"][1:])
    np.testing.assert_allclose(one_step["returns"][:-1], one_step["reward"][:-1] + following / 2, atol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [
        {"env_groups": 2},
        {"use_lstm": 1, "env_groups": 3},
        {"use_gated_memory": 1, "env_groups": 2},
        {"architecture": "impala", "dropout": 0.5, "obs_size": 16},
    ],
)
def test_the_data_is_on_policy(tiny, changes):
    metrics = []
    launch(
        tiny(learning_rate=0.0, time_limit=5, **changes),
        Hooks(callbacks=[lambda update: metrics.append(update.metrics)]),
    )
    assert [row["approxkl"] for row in metrics] == pytest.approx([0, 0], abs=1e-11)


@pytest.mark.parametrize("changes", [{"env_groups": 2}, {"env_groups": 1, "frame_stack": 2}])
def test_the_gpu_way_of_keeping_frames_gives_the_same_rollout(rollouts_of, changes):
    expected, found = rollouts_of(**changes), rollouts_of(device="gpu-on-cpu", **changes)
    for name in ("log_probs", "values", "returns"):  # XLA rounds differently
        np.testing.assert_allclose(found.pop(name), expected.pop(name), atol=1e-5)
    np.testing.assert_equal(found, expected)
