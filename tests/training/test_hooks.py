"""What a program can put into a run, and what the run records of it."""

import functools
import random
import shutil
import sys
from pathlib import Path

import joblib
import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun.env.art.folders import PACK
from coinrun.storage.checkpoint import read_checkpoint
from coinrun.storage.logs import read_metrics
from tests import commands
from tests.marks import long
from tests.training.probe import Probe


def metrics_of(settings, **hooks):
    found = []
    coinrun.train(settings, callbacks=[lambda update: found.append(update.metrics)], **hooks)
    return found


def test_a_methods_weights_and_state_are_trained_logged_and_resumed_exactly(tiny, frames, tmp_path):
    straight = metrics_of(tiny(run_id="straight", num_minibatches=1), method=Probe())
    assert [update["updates_seen"] for update in straight] == [1, 2]
    assert 0.64 < straight[1]["dimming"] < 0.81 and straight[0]["head_bias"] != 0
    assert straight[0]["approxkl"] < 1e-9  # so the transform was the same when acting

    coinrun.train(tiny(stop_after=1, num_minibatches=1), method=Probe())
    with pytest.raises(coinrun.CheckpointError, match="give it again with --method"):
        coinrun.train(tiny(resume=True))
    (resumed,) = metrics_of(tiny(resume=True, num_minibatches=1), method=Probe())
    np.testing.assert_equal(resumed | {"fps": 0}, straight[1] | {"fps": 0})
    assert read_metrics(str(tmp_path / "sav_tmp_metrics.csv"))["updates_seen"].tolist() == [1, 2]


def test_a_method_can_change_the_minibatch_and_replace_ppos_terms(tiny):
    class Rewriter(coinrun.Method):
        def change(self, minibatch):
            return minibatch.replace(advantages=ops.zeros_like(minibatch.advantages))

        def loss(self, minibatch):
            taken = ops.take_along_axis(ops.log_softmax(minibatch.logits), minibatch.actions[:, None], axis=1)[:, 0]
            again = minibatch.forward(ops.cast(minibatch.observations, "float32"))
            minibatch.log("old_error", ops.abs(taken - minibatch.old_log_probs + again.values - minibatch.old_values))
            return {"value_loss": 7.0}

    (metrics,) = metrics_of(tiny(total_timesteps=32, num_minibatches=1), method=Rewriter())
    assert (metrics["policy_loss"], metrics["value_loss"]) == (0, 7)
    assert metrics["old_error"] < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("backend_name", ["tensorflow", long("jax")])
def test_a_users_file_trains_and_resumes_under_mpi(backend_name, tmp_path):
    shutil.copy(Path(__file__).with_name("probe.py"), tmp_path / "mine.py")

    def train(*flags):
        line = [commands.MPIEXEC, "-np", "2", Path(sys.executable).with_name("coinrun"), "train", *commands.TINY]
        line += ["--method", "mine:Probe", "--total-timesteps", "128", "--backend", backend_name, *flags]
        commands.run_line(line, cwd=tmp_path, TMPDIR=str(tmp_path))
        checkpoint = read_checkpoint(str(tmp_path / "saved_models" / "sav_tmp_0"))
        return checkpoint.step, checkpoint.weights, checkpoint.method_weights

    straight = train("--method-options", "weight=2")
    assert train("--method-options", "weight=2", "--stop-after", "1")[0] == 64
    np.testing.assert_equal(train("--resume"), straight)


class Staircase(coinrun.LevelSampler):
    def __init__(self):
        self.played = []

    def sample(self, rng):
        return len(self.played)

    def observe(self, episode):
        self.played.append(episode.level_seed)

    def get_state(self):
        return self.played

    def set_state(self, state):
        self.played = state


def test_a_sampler_chooses_the_levels_and_is_resumed_and_named(tiny):
    straight, resumed = Staircase(), Staircase()
    coinrun.train(tiny(time_limit=3), sampler=straight)
    coinrun.train(tiny(time_limit=3, stop_after=1), sampler=Staircase())
    with pytest.raises(coinrun.CheckpointError, match="the sampler"):
        coinrun.train(tiny(resume=True))
    agent = coinrun.train(tiny(resume=True), sampler=resumed)
    assert resumed.played == straight.played == sorted([0, 4, 8, 12, 16] * 4)
    score = coinrun.evaluate(agent, episodes=2)
    assert score.distribution == "other" and "Staircase" in score.differences[0]


def test_an_extra_loss_is_added_to_all_that_a_method_does(tiny):
    settings = tiny(num_minibatches=1)
    alone, both = metrics_of(settings, method=Probe()), metrics_of(settings, method=Probe(), extra_loss=constant_loss)
    assert [update["extra_loss"] for update in both] == [3, 3]
    for name in ("probe", "dimming", "head_bias", "updates_seen"):
        assert [update[name] for update in both] == pytest.approx([update[name] for update in alone])


def constant_loss(minibatch):
    return 3 + 0 * minibatch.values


def no_loss(minibatch):
    return 0 * minibatch.values


def test_a_checkpoint_says_what_made_it_and_is_not_resumed_without_it(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/home/me/run.py", "--name", "a b"])
    coinrun.train(tiny(stop_after=1), extra_loss=no_loss)
    made = read_checkpoint(str(tmp_path / "sav_tmp_0")).provenance
    assert len(made.pop("loss_digest")) == 8
    assert made.pop("batch") == "32"
    assert made == {"version": made["version"], "command": "run.py --name 'a b'", "loss": f"{__name__}:no_loss"}
    assert made["version"][0].isdigit()
    with pytest.raises(coinrun.CheckpointError, match="extra_loss"):
        coinrun.train(tiny(resume=True))
    assert coinrun.train(tiny(resume=True), extra_loss=no_loss)._checkpoint.provenance["batch"] == "32"


def test_a_warm_start_stays_one_when_it_is_resumed(tiny, tmp_path):
    coinrun.train(tiny(run_id="first", total_timesteps=32))
    coinrun.train(tiny(restore_id="first", stop_after=1))
    coinrun.train(tiny(resume=True))
    assert joblib.load(tmp_path / "sav_tmp_0")["args"]["restore_id"] == "first"


def dense_trunk(**options):
    layers = keras.layers
    return keras.Sequential([layers.AveragePooling2D(32), layers.Flatten(), layers.Dense(4, **options)])


def test_a_trunks_regularisers_are_trained_on(tiny):
    network = functools.partial(dense_trunk, kernel_initializer="ones", kernel_regularizer=keras.regularizers.L2(10))
    first, second = metrics_of(tiny(num_minibatches=1), network=network)
    assert first["trunk_loss"] == pytest.approx(10 * 12 * 4)
    assert second["trunk_loss"] == pytest.approx(10 * 12 * 4 * (1 - 5e-4) ** 2, abs=0.01)


def test_a_pretrained_trunk_keeps_its_weights_and_is_left_as_it_was(tiny):
    trunk = dense_trunk(name="dense")
    trunk.build((None, 64, 64, 3))
    trunk.set_weights([np.full((12, 4), 0.5), np.ones(4)])
    agent = coinrun.train(tiny(total_timesteps=32), network=lambda: trunk)
    kernel = agent.model.get_weights()[0]
    assert kernel == pytest.approx(0.5, abs=0.002) and (kernel != 0.5).any()
    assert (trunk.get_weights()[0] == 0.5).all()


def test_loading_leaves_the_callers_generators_and_names_the_art_of_training(tiny, tmp_path):
    art = shutil.copytree(PACK, tmp_path / "art")
    shutil.copy(*sorted(art.rglob("*.png"))[:2])
    coinrun.train(tiny(total_timesteps=32, art=art))
    before = random.getstate(), np.random.get_state()
    agent = coinrun.load_agent(tmp_path / "sav_tmp_0")
    agent.model.summary()
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)
    assert agent.settings.art == str(art)


def test_a_callback_stops_the_run_with_numpys_true_and_not_with_a_count(tiny, tmp_path):
    callbacks = [lambda update: 12, lambda update: np.int64(update.number) == 2]
    coinrun.train(tiny(total_timesteps=1000), callbacks=callbacks)
    assert read_checkpoint(str(tmp_path / "sav_tmp_0")).step == 64
