import json
import sys

import joblib
import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun import enjoy
from coinrun.env.episodes import Outcome
from coinrun.ppo.level_replay import LevelReplay, ReplayConstants, episode_means


def small_trunk():
    layers = keras.layers
    return keras.Sequential(
        [layers.AveragePooling2D(8), layers.Flatten(), layers.Dense(16), layers.BatchNormalization()]
    )


def test_a_custom_trunk_is_saved_resumed_and_evaluated_once_named_again(tiny, tmp_path, frames, monkeypatch):
    straight = coinrun.train(tiny(run_id="straight", time_limit=5), network=small_trunk)
    coinrun.train(tiny(time_limit=5, stop_after=1), network=small_trunk)
    with pytest.raises(coinrun.CheckpointError, match="name it again"):
        coinrun.train(tiny(resume=True))
    resumed = coinrun.train(tiny(resume=True), network=small_trunk)
    np.testing.assert_equal(resumed.predict(frames), straight.predict(frames))

    (tmp_path / "my_trunks.py").write_text("from tests.training.test_extending import small_trunk\n")
    monkeypatch.syspath_prepend(tmp_path)
    saved = joblib.load(tmp_path / "sav_tmp_0")
    saved["args"]["network"] = "my_trunks:small_trunk"
    joblib.dump(saved, tmp_path / "sav_tmp_0")
    with pytest.raises(coinrun.CheckpointError, match="name it again"):
        coinrun.load_agent(tmp_path / "sav_tmp_0")
    assert "my_trunks" not in sys.modules

    flags = ["--restore-id", "tmp", "--save-dir", str(tmp_path), "--test-eval", "--json", str(tmp_path / "score.json")]
    enjoy.main([*flags, "--network", "my_trunks:small_trunk", "--episodes", "20"])
    assert json.loads((tmp_path / "score.json").read_text())["episodes"] == 20
    np.testing.assert_equal(
        coinrun.load_agent(tmp_path / "sav_tmp_0", network=small_trunk).predict(frames), straight.predict(frames)
    )


def test_an_extra_loss_is_trained_on_and_a_callback_can_stop_the_run(tiny, frames):
    updates = []

    def prefer_action_3(minibatch):
        return -100 * ops.log_softmax(minibatch.logits)[:, 3]

    def watch(update):
        updates.append(update)
        return update.number == 4

    agent = coinrun.train(tiny(total_timesteps=10_000), extra_loss=prefer_action_3, callbacks=[watch])
    assert [update.step for update in updates] == [32, 64, 96, 128]
    assert updates[-1].metrics["extra_loss"] < updates[0].metrics["extra_loss"]
    assert (agent.predict(frames)[0].argmax(axis=1) == 3).all()
    assert (updates[0].agent.predict(frames)[0] != agent.predict(frames)[0]).any()


def test_a_random_layer_is_refused(tiny):
    with pytest.raises(coinrun.SettingsError, match="random layer"):
        coinrun.train(
            tiny(), network=lambda: keras.Sequential([keras.layers.Flatten(), keras.layers.GaussianNoise(0.5)])
        )


def test_level_replay_mixes_unseen_levels_scores_and_staleness():
    replay = LevelReplay(np.uint32([10, 20, 30, 40]), ReplayConstants(temperature=0.1))
    assert replay.chances().tolist() == [0.25] * 4
    replay.record([(10, 1.0), (30, 5.0)])
    expected = [(0.9 / 1025 + 0.1 * 2 / 3) / 2, 0.25, (0.9 * 1024 / 1025 + 0.1 / 3) / 2, 0.25]
    assert replay.chances() == pytest.approx(expected)
    rng = np.random.default_rng(0)
    drawn = np.array([replay.sample(rng) for _ in range(5000)])
    assert [np.mean(drawn == level) for level in (10, 20, 30, 40)] == pytest.approx(expected, abs=0.02)


def test_an_episodes_score_is_its_mean_absolute_advantage_across_rollouts():
    outcomes = Outcome(None, np.array([[0], [1], [0]]), np.array([[7], [7], [8]]), np.array([[3], [4], [1]]), None)
    scored, carried = episode_means(outcomes, np.array([[1.0], [2.0], [4.0]]), carried=np.array([5.0]))
    assert (scored, carried.tolist()) == ([(7, 2.0)], [4.0])


@pytest.mark.slow
def test_a_run_with_level_replay_uses_it_and_resumes_exactly(tiny, frames):
    usual = {"num_levels": 5, "time_limit": 3, "total_timesteps": 128}
    straight = coinrun.train(tiny(level_sampler="plr", **usual)).predict(frames)
    coinrun.train(tiny(level_sampler="plr", stop_after=2, **usual))
    np.testing.assert_equal(coinrun.train(tiny(resume=True, total_timesteps=128)).predict(frames), straight)
    assert (coinrun.train(tiny(**usual)).predict(frames)[0] != straight[0]).any()
