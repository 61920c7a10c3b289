import dataclasses
import json

import joblib
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import coinrun
from coinrun.cluster import host
from coinrun.ppo.fit import Loss
from coinrun.storage.checkpoint import Checkpoint, write_checkpoint
from coinrun.storage.logs import read_metrics
from coinrun.storage.restoring import recorded_args
from tests.training.test_hooks import dense_trunk

TERMS = ["policy_loss", "value_loss", "policy_entropy", "approxkl", "clipfrac", "l2_loss"]


def trained_weights(settings):
    coinrun.train(settings)
    return np.concatenate([array.ravel() for array in joblib.load(f"{settings.save_dir}/sav_tmp_0")["params"]["model"]])


def last_metrics(settings):
    coinrun.train(settings)
    return {name: column[-1] for name, column in read_metrics(f"{settings.save_dir}/sav_tmp_metrics.csv").items()}


def test_a_run_leaves_a_classic_checkpoint_logs_and_a_status(tiny, tmp_path, capsys, frames):
    agent = coinrun.train(tiny(run_id="my-run", time_limit=4, num_levels=7, keep_every=32))
    saved = joblib.load(tmp_path / "sav_my_run_0")
    assert saved["args"]["num_levels"] == 7
    assert saved["datapoints"] == [[32, 0], [64, 0]]
    assert saved["params"]["model"][1].shape == (1, 32, 1, 1)
    assert joblib.load(tmp_path / "sav_my_run_32steps_0")["step"] == 32
    assert json.loads((tmp_path / "sav_my_run_status.json").read_text())["finished"] is True
    np.testing.assert_equal(coinrun.load_agent(tmp_path / "sav_my_run_0").predict(frames), agent.predict(frames))

    writer = EventAccumulator(str(tmp_path / "logs" / "my_run_0")).Reload()
    assert set(writer.Tags()["scalars"]) >= {"rew_mean", "ep_len_mean", "fps", *TERMS}
    assert [(event.step, event.value) for event in writer.Scalars("ep_len_mean")] == [(32, 4), (64, 4)]
    assert b"num_levels: 7" in writer.Tensors("settings")[0].tensor_proto.string_val[0]
    output = capsys.readouterr().out
    assert all(text in output for text in ("4 environments x 8 steps", "CPU", "steps/s", "left", "finished"))


def test_logs_lie_beside_the_checkpoints_by_default_and_the_run_says_how_to_see_them(
    tiny, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    coinrun.train(tiny(save_dir=None, total_timesteps=32), network=dense_trunk)
    assert "tensorboard --logdir saved_models/logs\n" in capsys.readouterr().out
    assert len(EventAccumulator("saved_models/logs/tmp_0").Reload().Scalars("policy_loss")) == 1


@pytest.mark.parametrize("resume", [True, False])
def test_a_run_is_neither_adopted_nor_moved_by_another_with_the_same_file_names(resume, tiny, tmp_path):
    settings = tiny(run_id="lr-1", total_timesteps=32)
    write_checkpoint(str(tmp_path / "sav_lr_1_0"), Checkpoint(recorded_args(settings), [np.zeros(1)], step=32))
    with pytest.raises(coinrun.SettingsError, match="is the run 'lr-1'"):
        coinrun.train(settings.replace(run_id="lr_1", resume=resume))
    assert [path.name for path in tmp_path.rglob("sav_*")] == ["sav_lr_1_0"]


@pytest.mark.slow
def test_the_seed_alone_decides_the_run_and_scoring_does_not_disturb_it(tiny):
    usual = {"time_limit": 6, "epsilon_greedy": 0.2, "use_data_augmentation": 1}
    first = trained_weights(tiny(**usual))
    np.testing.assert_array_equal(trained_weights(tiny(**usual, eval_interval=1, eval_episodes=2)), first)
    assert (trained_weights(tiny(**usual, seed=2)) != first).any()


def test_eval_interval_logs_both_scores_and_a_clip_and_keeps_the_best(tiny, tmp_path):
    coinrun.train(
        tiny(game_type="maze", num_levels=5, time_limit=20, total_timesteps=96, eval_interval=2, eval_episodes=30)
    )
    metrics = read_metrics(str(tmp_path / "sav_tmp_metrics.csv"))
    for split in ("train", "heldout"):
        assert np.isnan(metrics[f"{split}_solved"]).tolist() == [True, False, False]
        np.testing.assert_allclose(metrics[f"{split}_return"], 10 * metrics[f"{split}_solved"])
    assert joblib.load(tmp_path / "sav_tmp_best_0")["validation_score"] == np.nanmax(metrics["heldout_return"]) > 0
    clips = EventAccumulator(str(tmp_path / "logs" / "tmp_0")).Reload().Images("heldout_episode")
    assert clips[0].encoded_image_string.startswith(b"GIF")


def test_rate_and_clip_range_fall_linearly_over_shuffled_epochs(tiny, monkeypatch):
    steps, rates = [], []

    def gradient(self, state, samples, indices, context):
        steps.append((indices.ravel().tolist(), context.clip_range))
        return self._zeros

    step = Loss.step
    monkeypatch.setattr(Loss, "gradient", gradient)
    monkeypatch.setattr(Loss, "step", lambda *arguments: rates.append(arguments[3]) or step(*arguments))
    coinrun.train(tiny(ppo_epochs=3, num_minibatches=4, learning_rate=0.01, total_timesteps=128))
    assert rates == pytest.approx(np.repeat([0.01, 0.0075, 0.005, 0.0025], 12))
    assert [clip for _, clip in steps] == pytest.approx(np.repeat([0.2, 0.15, 0.1, 0.05], 12))
    epochs = np.reshape([indices for indices, _ in steps], (12, 32))
    assert (np.sort(epochs) == np.arange(32)).all() and len(np.unique(epochs, axis=0)) == 12


def test_loss_weights_move_their_own_terms(tiny):
    usual = tiny(total_timesteps=160, learning_rate=2e-3, entropy_coeff=0.0)
    plain = last_metrics(usual)
    assert last_metrics(dataclasses.replace(usual, l2_weight=1.0))["l2_loss"] < 0.8 * plain["l2_loss"]
    assert last_metrics(dataclasses.replace(usual, entropy_coeff=100.0))["policy_entropy"] > plain["policy_entropy"]


def test_save_interval_counts_updates(tiny, tmp_path):
    def saved_steps(interval):
        steps = []
        path = tmp_path / "sav_tmp_0"
        settings = tiny(save_interval=interval, total_timesteps=128)
        coinrun.train(
            settings, callbacks=[lambda update: steps.append(joblib.load(path)["step"] if path.exists() else None)]
        )
        return [*steps, joblib.load(path)["step"]]

    assert saved_steps(2) == [None, None, 64, 64, 128]
    assert saved_steps(0) == [None, None, None, None, 128]


def test_restore_starts_from_the_weights_and_levels_of_another_run(tiny, tmp_path, frames):
    first = coinrun.train(tiny(run_id="first", num_levels=9, high_difficulty=True))
    again = coinrun.Settings(restore_id="first", save_dir=tmp_path, num_steps=8, total_timesteps=32, learning_rate=0.0)
    second = coinrun.train(again)
    assert (second.settings.num_levels, second.settings.high_difficulty, second.settings.num_envs) == (9, True, 4)
    np.testing.assert_equal(second.predict(frames), first.predict(frames))


def test_the_paper_preset_has_256_environments_and_says_that_the_art_is_not_the_papers(tmp_path, capsys):
    settings = coinrun.Settings(
        preset="paper", architecture="nature", num_steps=1, ppo_epochs=1, total_timesteps=1, save_dir=tmp_path
    )
    with pytest.warns(coinrun.CoinRunWarning, match="not the paper's"):
        coinrun.train(settings)
    assert "256 environments" in capsys.readouterr().out


def test_a_minibatch_that_batch_norm_needs_whole_is_refused_if_it_cannot_fit(tiny, monkeypatch):
    monkeypatch.setattr(host, "available_memory", lambda: 10**9)
    with pytest.raises(coinrun.TrainingError, match="--num-minibatches"):
        coinrun.train(tiny(architecture="impala", use_batch_norm=1, num_steps=1024))
