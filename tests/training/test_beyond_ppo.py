"""The hooks that let a method act, learn and look at the games in its own way."""

import sys

import keras
import numpy as np
import pytest
from keras import layers, ops

import coinrun
from coinrun.storage.checkpoint import read_checkpoint
from tests import commands
from tests.training.test_hooks import dense_trunk, metrics_of
from tests.training.test_taking_effect import keep_model, method_with

SYMBOLS = {"observation": "centred", "architecture": "mlp-v2"}


def rollouts_of(settings, **hooks):
    seen = []

    def learn(self, rollout, trainer):
        seen.append(rollout.replace(observations=np.array(rollout.observations)))

    return seen, coinrun.train(settings, method=method_with(learn=learn, **hooks))


def test_a_method_chooses_the_actions_and_without_ppos_epochs_nothing_else_learns(tiny):
    def choose_actions(self, logits, progress, rng):
        return np.full(len(logits), int(4 * progress) + 1)

    def build(self, settings, model):
        first.extend(model.get_weights())

    first = []
    seen, agent = rollouts_of(tiny(**SYMBOLS, ppo_epochs=0, env_groups=2), choose_actions=choose_actions, build=build)
    assert [np.unique(rollout.actions).tolist() for rollout in seen] == [[1], [3]]
    np.testing.assert_equal(agent.model.get_weights(), first)


@pytest.mark.parametrize(
    ("hooks", "epochs", "cause"),
    [
        ({"begin_update": lambda self, rng: None}, 0, "needs one that overrides learn"),
        ({"learn": lambda *_: None, "loss": lambda *_: {}}, 0, "loss .* no effect with --ppo-epochs 0"),
        ({"learn": lambda *_: None, "choose_actions": lambda self, logits, *_: logits[:, 0]}, 0, "4 whole numbers"),
        ({"learn": lambda *_: None, "requests": ("coins",)}, 1, "a tuple of next_observations"),
        ({"learn": lambda self, rollout, trainer: trainer.reset_optimizer(np.zeros(1))}, 0, "a trainable variable"),
    ],
)
def test_what_cannot_work_is_refused(hooks, epochs, cause, tiny):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(tiny(ppo_epochs=epochs), network=dense_trunk, method=method_with(**hooks))


def test_requests_hold_each_episodes_last_frame_and_the_true_state_and_change_no_game(tiny):
    settings = tiny(architecture="thumbnail", time_limit=5, frame_stack=2, env_groups=2, ppo_epochs=0)
    requests = ("next_observations", "player", "next_player", "monsters", "tiles", "symbols")
    (rollout, second), _ = rollouts_of(settings, requests=requests)
    np.testing.assert_array_equal(second.observations, rollouts_of(settings.replace(run_id="b"))[0][1].observations)

    extras, env, symbols = rollout.extras, coinrun.VectorEnv(num_envs=4, time_limit=5), {"observation": "centred"}
    start = {"level_seeds": rollout.level_seeds[0]}
    frames = [env.reset(options=start)[0]]
    np.testing.assert_array_equal(
        extras["symbols"][0], coinrun.VectorEnv(num_envs=4, **symbols).reset(options=start)[0]
    )
    np.testing.assert_array_equal(extras["tiles"][0], env.tiles())
    for step in range(5):
        np.testing.assert_array_equal(extras["player"][step, :, 0], env.players()["x"])
        for rows, monsters in zip(extras["monsters"][step], env.monsters(), strict=True):
            np.testing.assert_array_equal(rows[rows[:, 3] >= 0, 0], monsters["x"])
        frames.append(env.step(rollout.actions[step])[0])
        np.testing.assert_array_equal(extras["next_observations"][step], np.concatenate(frames[-2:], axis=-1))
        np.testing.assert_array_equal(extras["next_player"][step, :, 1], env.players()["y"])
    assert rollout.endings[4].all() and (extras["next_observations"][4] != rollout.observations[5]).any()


def test_a_minibatch_has_what_was_requested_beside_what_process_attached(tiny):
    def loss(self, minibatch):
        minibatch.log("mismatch", ops.abs(minibatch.extras["x"] - minibatch.extras["player"][:, 0]))
        minibatch.log("x", minibatch.extras["x"])
        return {}

    def process(self, rollout, trainer):
        return rollout.replace(extras={"x": rollout.extras["player"][..., 0]})

    method = method_with(requests=("player",), process=process, loss=loss)
    first, _ = metrics_of(tiny(), network=dense_trunk, method=method)
    assert first["mismatch"] == 0 and first["x"] >= 1


def test_run_and_forward_give_the_trunks_layers(tiny):
    def of_the_minibatch(minibatch):
        return minibatch.layers["block1"]

    def of_another_pass(minibatch):
        return minibatch.forward(minibatch.extras["observations"]).layers["block1"]

    def learn(self, rollout, trainer):
        expected = keras.Model(self.model.input, self.model.get_layer("block1").output)(rollout.observations[0])
        for function in (of_the_minibatch, of_another_pass):
            errors.append(np.abs(trainer.run(function, observations=rollout.observations)[0] - expected).max())

    errors = []
    coinrun.train(tiny(**SYMBOLS, ppo_epochs=0, total_timesteps=32), method=method_with(build=keep_model, learn=learn))
    assert len(errors) == 2 and max(errors) < 1e-5


_RESETTING = """
import numpy as np, coinrun
from coinrun.cluster.communicator import join

class Reset(coinrun.Method):
    def build(self, settings, model):
        self.bias = model.get_layer("logits").bias
    def learn(self, rollout, trainer):
        if join().rank == join().size - 1:
            trainer.reset_optimizer(self.bias, np.arange(7) < 2)

settings = coinrun.Settings(preset="symbolic-v2", total_envs=4, num_steps=8, num_minibatches=2, save_dir=".")
agent = coinrun.train(settings.replace(stop_after=2), method=Reset())
np.save(f"rank{join().rank}", agent.model.get_layer("logits").bias.numpy())
"""


@pytest.mark.slow
def test_one_ranks_reset_clears_the_chosen_moments_on_all(tmp_path):
    commands.run_line([commands.MPIEXEC, "-np", "2", sys.executable, "-c", _RESETTING], cwd=tmp_path)
    for moment in read_checkpoint(str(tmp_path / "sav_tmp_0")).progress["adam"]["moments"]:
        assert (moment[-7:] == 0).tolist() == [True] * 2 + [False] * 5
    np.testing.assert_array_equal(*(np.load(tmp_path / f"rank{rank}.npy") for rank in (0, 1)))


class Twice(keras.Layer):
    """One Dropout layer, used on two shapes."""

    def build(self, shape):
        self.dropout, self.dense = layers.Dropout(0.5), layers.Dense(32)
        self.dense.build((None, 12))

    def call(self, x):
        return self.dropout(self.dense(self.dropout(x)))


def vsop_trunk():
    inner = layers.Dense(16, kernel_initializer=keras.initializers.Orthogonal(5))
    stack = [layers.AveragePooling2D(32), layers.SpatialDropout2D(0.1), layers.Flatten(), Twice()]
    return keras.Sequential([*stack, layers.SpectralNormalization(inner)])


def test_a_trunks_dropout_is_held_through_an_update_and_its_spectral_norm_takes_effect(tiny, frames):
    def loss(self, minibatch):
        minibatch.log("moved", ops.abs(minibatch.values - minibatch.old_values))
        return {}

    def learn(self, rollout, trainer):
        without_dropout = np.asarray(self.model(rollout.observations[0])[1])
        differences.append(np.abs(without_dropout - rollout.values[0]).max())

    differences, updates, method = [], [], method_with(build=keep_model, loss=loss, learn=learn)
    agent = coinrun.train(tiny(learning_rate=0), network=vsop_trunk, method=method, callbacks=[updates.append])
    assert max(update.metrics["moved"] for update in updates) < 1e-5 and min(differences) > 1e-3
    (kernel,) = (each for each in agent.model.get_weights() if each.shape == (32, 16))
    assert np.linalg.norm(kernel, 2) == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(agent.predict(frames)[1], agent.model(frames)[1], atol=1e-5)


def test_pqn_has_its_settings_over_a_config_and_names_those_of_ppo_that_it_ignores(tiny, tmp_path):
    (tmp_path / "ppo.toml").write_text("gamma = 0.999\nppo_epochs = 3")
    settings = coinrun.Settings.from_config(tmp_path / "ppo.toml", method="pqn")
    assert (settings.ppo_epochs, settings.gamma, settings.gae_lambda) == (0, 0.99, 0.65)
    warns = pytest.warns(coinrun.CoinRunWarning, match="--entropy-coeff has no effect on pqn")
    with warns, pytest.raises(coinrun.SettingsError, match="give all three to a copy"):
        coinrun.train(tiny(**SYMBOLS, method="pqn", entropy_coeff=0.5))


def test_a_level_with_the_most_monsters_fits_the_request_for_them(tiny):
    crowded = coinrun.Level.from_text("\n".join(["S" * 32] * 8 + [".", ".", "P...$"]))
    (rollout,), _ = rollouts_of(tiny(**SYMBOLS, levels=[crowded], ppo_epochs=0, stop_after=1), requests=("monsters",))
    assert (rollout.extras["monsters"][..., 3] == 0).all()


def test_pqn_learns_from_the_targets_of_q_lambda(tiny):
    from coinrun.methods.pqn import PQN

    class Watched(PQN):
        def learn(self, rollout, trainer):
            best = rollout.logits.max(axis=-1)
            following = rollout.values[-1]
            for step in reversed(range(8)):
                target = rollout.rewards[step] + (rollout.endings[step] == 0) * 0.9 * following
                errors.append(np.abs(rollout.returns[step] - target).max())
                following = 0.5 * target + 0.5 * best[step]
            super().learn(rollout, trainer)

    errors = []
    coinrun.train(tiny(**SYMBOLS, ppo_epochs=0, gamma=0.9, gae_lambda=0.5, time_limit=5), method=Watched())
    assert len(errors) == 16 and max(errors) < 1e-6


@pytest.mark.slow
def test_pqn_learns_which_way_to_go_and_is_scored_greedily(tmp_path):
    levels = [coinrun.Level.from_text(f"game: maze\n{row}") for row in ("...P..$", "$..P...")]
    settings = coinrun.Settings(preset="maze", method="pqn", use_gated_memory=0, levels=levels, total_envs=32, seed=0)
    coinrun.train(settings.replace(time_limit=8, gamma=0.9, total_timesteps=40_000, save_dir=tmp_path))
    score = coinrun.evaluate(coinrun.load_agent(tmp_path / "sav_tmp_0"), episodes=50, split="train")
    assert (score.solved, score.mean_length) == (1, 3)
