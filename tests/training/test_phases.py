"""Methods that change the rollout, take gradient steps of their own, or have a say in how their agent plays."""

import errno
import re
import shutil
import tempfile

import keras
import numpy as np
import pytest
from keras import ops

import coinrun
from coinrun import enjoy, files
from coinrun.env.blind_policies import BlindPolicy
from coinrun.env.options import EnvOptions
from coinrun.storage.checkpoint import read_checkpoint
from coinrun.training import recorder
from tests import commands
from tests.marks import long
from tests.training.test_hooks import dense_trunk, metrics_of
from tests.training.test_taking_effect import method_with


class Doubler(coinrun.Method):
    """Learns in a phase of its own that its target is twice its input, from the last three rollouts."""

    per_sample = True

    def build(self, settings, model):
        self.line = keras.layers.Dense(1, use_bias=False, kernel_initializer="ones", kernel_regularizer="l1")
        self.line.build((None, 1))

    def learn(self, rollout, trainer):
        trainer.keep(3, frames=rollout.observations[:-1], x=rollout.actions[..., None] / 3)
        targets = 2 * np.concatenate(trainer.kept["x"])
        trainer.fit(self.error, epochs=10, learning_rate=0.03, targets=targets, **trainer.kept)

    def error(self, minibatch):
        return {"error": ops.square(self.line(minibatch.extras["x"]) - minibatch.extras["targets"])}


def weights_of(agent):
    return [*agent._checkpoint.weights, *agent._checkpoint.method_weights]


@pytest.mark.parametrize("device", ["cpu", "gpu-on-cpu"])
def test_a_rollout_is_in_time_order_and_what_is_attached_arrives_with_its_sample(device, tiny):
    seen = []

    def process(self, rollout, trainer):
        seen.append((rollout.observations.copy(), rollout.endings, rollout.level_seeds))
        extras = {"frames": rollout.observations[:-1], "actions": rollout.actions.astype(np.int64)}
        return rollout.replace(values=np.full((9, 4), 3), rewards=rollout.actions, extras=extras)

    def loss(self, batch):
        batch.log("wrong", ops.any(batch.extras["frames"] != batch.observations, axis=(1, 2, 3)))
        batch.log("wrong_return", ops.abs(batch.returns - ops.cast(batch.extras["actions"], "float32")))
        batch.log("old", batch.old_values)
        return {}

    settings = tiny(device=device, gamma=0, time_limit=5)
    metrics = metrics_of(settings, network=dense_trunk, method=method_with(process=process, loss=loss))
    assert {(each["wrong"], each["wrong_return"], each["old"]) for each in metrics} == {(0, 0, 3)}
    (first, endings, levels), (second, _, _) = seen
    np.testing.assert_array_equal(first[-1], second[0])
    assert endings[:, 0].tolist() == [0, 0, 0, 0, coinrun.Ending.TIME, 0, 0, 0]
    np.testing.assert_array_equal(first[5, 0], coinrun.Env().reset(options={"level_seed": int(levels[5, 0])})[0])


def test_a_method_that_returns_the_rollout_as_it_is_trains_as_ppo_does_and_other_advantages_do_not(tiny):
    def train(**hooks):
        return weights_of(coinrun.train(tiny(), network=dense_trunk, method=method_with(**hooks)))

    plain = train(begin_update=lambda self, rng: None)
    np.testing.assert_equal(train(process=lambda self, rollout, trainer: rollout), plain)

    def favour_right(self, rollout, trainer):
        return rollout.replace(advantages=rollout.actions == 1, returns=rollout.values[:-1])

    assert train(process=favour_right)[-1].argmax() == 1  # the policy's bias


def test_a_phase_trains_only_what_it_reads_and_ppos_penalty_leaves_that_alone(tiny):
    settings = tiny(total_timesteps=256, l2_weight=1e-3)
    plain, agent = (coinrun.train(settings, network=dense_trunk, method=each) for each in (None, Doubler()))
    assert agent._checkpoint.method_weights[0].item() == pytest.approx(2, abs=0.03)
    for found, expected in zip(agent._checkpoint.weights, plain._checkpoint.weights, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_trainers_advantages_take_the_runs_constants_unless_told_otherwise(tiny):
    def process(self, rollout, trainer):
        rewards, values, endings = np.ones((2, 1), np.float32), np.zeros((3, 1)), np.uint8([[1], [0]])
        found = [trainer.advantages(rewards, values, *rest)[0, 0] for rest in ([endings], [None], [None, 1.0])]
        assert found == pytest.approx([1, 1 + 0.5 * 0.2, 1 + 0.2])
        raise coinrun.SettingsError("checked")

    with pytest.raises(coinrun.SettingsError, match="checked"):
        coinrun.train(tiny(gamma=0.5, gae_lambda=0.2), network=dense_trunk, method=method_with(process=process))


@pytest.mark.slow
def test_kept_rollouts_are_written_once_beside_the_checkpoint_and_resume_exactly(tiny, tmp_path):
    def train(**changes):
        return coinrun.train(
            tiny(total_timesteps=256, save_interval=1, **changes), network=dense_trunk, method=Doubler()
        )

    def kept():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("*kept*")}

    straight = weights_of(train())
    assert kept() == {}
    train(stop_after=2)
    before, size = kept(), (tmp_path / "sav_tmp_0").stat().st_size
    train(stop_after=1, resume=True)
    assert len(before) == 2 and before.items() < kept().items()
    assert (tmp_path / "sav_tmp_0").stat().st_size < size + 10_000  # a rollout is 400,000 bytes
    train(stop_after=3, resume=True)
    assert len(kept()) == 4  # the previous checkpoint needs one more
    needed = tmp_path / f"sav_tmp_kept-{read_checkpoint(str(tmp_path / 'sav_tmp_0')).progress['kept'][0][0]}.npz"
    needed.rename(tmp_path / "away")
    with pytest.raises(coinrun.CheckpointError, match="missing or damaged"):
        train(resume=True)
    (tmp_path / "away").rename(needed)
    np.testing.assert_equal(weights_of(train(resume=True)), straight)


@pytest.mark.parametrize("failing", ["kept-", "metrics.csv"])
def test_a_run_is_rescued_with_its_kept_rollouts_whichever_file_meets_a_full_disk(failing, tiny, tmp_path, monkeypatch):
    def train(callbacks=(), **changes):
        settings = tiny(total_timesteps=128, save_interval=3, quiet=True, **changes)
        return coinrun.train(settings, network=dense_trunk, method=Doubler(), callbacks=callbacks)

    def write(path, mode, data):
        if failing in path.name and path.parent == tmp_path:
            raise OSError(errno.ENOSPC, "No space left on device")
        write_and_sync(path, mode, data)

    write_and_sync, straight = files._write_and_sync, weights_of(train(run_id="straight"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(coinrun.StorageError, match=r"No space left.*safe in") as raised:
        patch.setattr(recorder, "_FLUSH_SECONDS", 0)
        train([lambda update: patch.setattr(files, "_write_and_sync", write)])
    spare = re.search(r"safe in (.*?): ", str(raised.value))[1]
    assert read_checkpoint(f"{spare}/sav_tmp_0").step == (96 if failing == "kept-" else 64)
    shutil.copytree(spare, tmp_path, dirs_exist_ok=True)
    np.testing.assert_equal(weights_of(train(resume=True)), straight)


@pytest.mark.parametrize(
    ("process", "cause"),
    [
        (lambda r, t: None, "must return the rollout"),
        (lambda r, t: r.replace(actions=r.actions + 1), "not actions"),
        (lambda r, t: r.replace(values=r.values[:-1]), r"of shape \(9, 4\)"),
        (lambda r, t: r.replace(rewards=r.rewards + 1, advantages=r.rewards), "would have no effect"),
        (lambda r, t: r.replace(extras={"a": r.observations}), r"axes are \[step, environment\]"),
        (lambda r, t: t.run(lambda batch: batch.extras["a"], a=r.rewards), "define it in the method's class"),
        (lambda r, t: t.fit(print, a=r.rewards, b=r.values), "same steps"),
        (lambda r, t: t.fit(print, a=r.rewards, minibatches=33), "33 minibatches"),
    ],
)
def test_what_could_not_take_effect_is_refused(process, cause, tiny):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(tiny(), network=dense_trunk, method=method_with(process=lambda self, *given: process(*given)))


class Stubborn(coinrun.Method):
    """Waits until its fourth update, and from then on tosses a coin between right and right-jump."""

    def build(self, settings, model):
        self.updates = keras.Variable(0.0, trainable=False)

    def end_update(self, metrics):
        self.updates.assign_add(1)

    def play(self, observations, forward, rngs):
        actions = [(1, 4)[rng.random() < 0.5] * (self.updates.numpy() >= 4) for rng in rngs]
        return forward(observations / 2)[0] + 99 * np.eye(7)[actions]


def test_a_method_has_a_say_in_how_its_agent_plays_and_must_be_given_again(tiny, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(EnvOptions, "blind_policy", BlindPolicy("plays as Stubborn does", ((4,), (1,))))

    def score(player):
        return coinrun.evaluate(player, episodes=20, time_limit=60, greedy=True)

    updates, path = [], tmp_path / "sav_tmp_0"
    last = coinrun.train(tiny(total_timesteps=128), method=Stubborn(), callbacks=[updates.append])
    first, blind = score(updates[0].agent), score(last).blind_solved
    assert first.solved == 0 < blind == score(last).solved == score(coinrun.load_agent(path, method=Stubborn())).solved
    with pytest.raises(coinrun.CheckpointError, match="give it again"):
        score(coinrun.load_agent(path))
    flags = f"--test-eval --test-distribution same --greedy --time-limit 60 -rep 1 --method {__name__}:Stubborn"
    enjoy.main(["--restore-id", str(path), *flags.split()])
    assert f"{blind:.1%} (95%" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--method ppg --method-options rollouts=2,minibatches=2,epochs=1 --total-envs 5 -ne 32 --backend tensorflow",
        long("--method rnd --test --backend jax --device gpu-on-cpu"),
    ],
)
def test_phases_and_kept_rollouts_resume_exactly_under_mpi(flags, tmp_path):
    def train(*more):
        commands.train(tmp_path, *flags.split(), "--total-timesteps", 160, *more, ranks=2)
        checkpoint = read_checkpoint(str(tmp_path / "sav_tmp_0"))
        return checkpoint.weights + checkpoint.method_weights

    straight = train()
    train("--stop-after", 3)
    np.testing.assert_equal(train("--resume"), straight)
