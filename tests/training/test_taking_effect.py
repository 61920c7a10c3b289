"""What a user writes in a trunk, a method or a callback takes effect, or is refused by name."""

import functools
import sys
import weakref

import keras
import numpy as np
import pytest
from keras import layers, ops

import coinrun
from coinrun.nets.architectures import blocks, nature
from coinrun.storage.checkpoint import read_checkpoint
from tests import commands
from tests.training.test_hooks import dense_trunk, metrics_of


def method_with(**hooks):
    return type("Mine", (coinrun.Method,), hooks)()


def keep_model(self, settings, model):
    self.model = model


def bias(agent):
    return agent.model.get_layer("logits").bias.numpy()


def test_a_built_in_trunk_trains_as_its_model_says(tiny, frames, monkeypatch):
    def trunk(observations, settings):
        x = layers.Conv2D(4, 8, 8, activation="relu", use_bias=False)(layers.Rescaling(1 / 255)(observations))
        x = layers.SeparableConv2D(4, 3)(layers.Conv2D(4, 3, dilation_rate=2, activation="tanh")(x))
        x = layers.LayerNormalization(axis=[1, 2])(x)
        x = layers.Dense(4, "sigmoid", activity_regularizer="l1")(x)
        return blocks.last_layers(x, 8, keras.initializers.HeNormal())

    monkeypatch.setattr(nature, "trunk", trunk)
    updates = []
    agent = coinrun.train(tiny(), callbacks=[updates.append])
    np.testing.assert_allclose(agent.predict(frames)[1], agent.model(frames)[1], atol=1e-5)
    assert updates[0].metrics["trunk_loss"] > 0


@pytest.mark.parametrize("hook", ["build", "begin_update", "end_update"])
def test_a_weight_that_a_method_assigns_is_trained_on_and_resumed_exactly(hook, tiny):
    def shift(self, *arguments):
        if hook == "build":
            keep_model(self, *arguments)
        self.model.get_layer("logits").bias.assign_add(np.arange(7))

    def train(**changes):
        return coinrun.train(
            tiny(**changes), network=dense_trunk, method=method_with(**{"build": keep_model, hook: shift})
        )

    straight = bias(train())
    assert straight == pytest.approx(np.arange(7) * (1 if hook == "build" else 2), abs=0.01)
    assert train(stop_after=1)._checkpoint.method_weights == []
    np.testing.assert_array_equal(bias(train(resume=True)), straight)


_ON_RANKS = """
import numpy as np, coinrun
from coinrun.cluster.communicator import join

class Perturb(coinrun.Method):
    def build(self, settings, model):
        self.bias = model.get_layer("logits").bias
    def begin_update(self, rng):
        if join().rank == 1:
            self.bias.assign(np.arange(7))

settings = coinrun.Settings(
    preset="symbolic-v2", total_envs=4, num_steps=8, num_minibatches=2, total_timesteps=32, save_dir="."
)
np.save(f"rank{join().rank}", coinrun.train(settings, method=Perturb()).model.get_layer("logits").bias.numpy())
"""


@pytest.mark.slow
def test_under_mpi_one_ranks_write_reaches_all(tmp_path):
    commands.run_line([commands.MPIEXEC, "-np", "2", sys.executable, "-c", _ON_RANKS], cwd=tmp_path)
    first, second = (np.load(tmp_path / f"rank{rank}.npy") for rank in (0, 1))
    np.testing.assert_array_equal(first, second)
    assert first == pytest.approx(np.arange(7), abs=0.01)


def test_a_layer_frozen_in_build_stays_as_it_is(tiny):
    def freeze(self, settings, model):
        model.get_layer("logits").trainable = False
        self.before = model.get_layer("logits").kernel.numpy()

    method = method_with(build=freeze)
    agent = coinrun.train(tiny(l2_weight=0.1), network=dense_trunk, method=method)
    np.testing.assert_array_equal(agent.model.get_layer("logits").kernel.numpy(), method.before)
    assert agent.model.get_layer("value").bias.numpy() != 0


def test_a_methods_layers_have_their_regularisers(tiny):
    def build(self, settings, model):
        self.head = layers.Dense(3, kernel_initializer="ones", kernel_regularizer=keras.regularizers.L2(1))
        self.head.build((None, 2))

    first, second = metrics_of(tiny(num_minibatches=1), network=dense_trunk, method=method_with(build=build))
    assert first["method_layers_loss"] == pytest.approx(6) and second["method_layers_loss"] < 6


@pytest.mark.parametrize(
    ("hooks", "cause"),
    [
        ({}, "overrides none of build"),
        ({"get_state": lambda self: 1}, "both get_state and set_state"),
        ({"change": lambda self, batch: batch.replace(values=batch.returns)}, "cannot replace values"),
        ({"end_update": lambda self, metrics: {"value_loss": -1}}, "already the name"),
        ({"end_update": lambda self, metrics: 0.5}, "must return a dict"),
        ({"build": keep_model, "begin_update": lambda self, rng: setattr(self.model, "trainable", False)}, "froze"),
        ({"begin_update": lambda self, rng: setattr(self, "late", keras.Variable(0.0, name="late"))}, "added.*late"),
        (
            {"build": keep_model, "loss": lambda self, batch: {"x": self.model.weights[-1].assign(ops.zeros(7))}},
            "assigned in compiled code",
        ),
    ],
)
def test_what_could_have_no_effect_is_refused(hooks, cause, tiny):
    with pytest.raises(coinrun.SettingsError, match=cause):
        coinrun.train(tiny(), network=dense_trunk, method=method_with(**hooks))


@pytest.mark.parametrize(
    ("base", "name", "meant"),
    [
        (coinrun.Method, "losses", "loss"),
        (coinrun.Method, "on_update_end", "end_update"),
        (coinrun.LevelSampler, "observed", "observe"),
    ],
)
def test_a_misspelt_hook_is_named(base, name, meant):
    with pytest.warns(coinrun.CoinRunWarning, match=f"Mine.{name} is not the name of a hook.*did you mean {meant}"):
        type("Mine", (base,), {name: lambda self: None})


def test_a_layer_that_nothing_trains_is_named(tiny):
    stray = layers.Dense(1, name="stray")
    stray.build((None, 4))
    with pytest.warns(coinrun.CoinRunWarning, match="stray.* is neither trained nor saved"):
        coinrun.train(tiny(total_timesteps=32), network=dense_trunk, extra_loss=lambda batch: stray(batch.features))


def test_a_callbacks_change_to_its_agent_is_refused_unless_it_is_for_a_copy(tiny, tmp_path):
    def edit(update):
        update.agent.model.get_layer("logits").bias.assign(np.arange(7))

    def edit_and_save(update):
        edit(update)
        update.agent.save(tmp_path / "variant")

    with pytest.raises(coinrun.SettingsError, match="assign weights in a Method"):
        coinrun.train(tiny(), network=dense_trunk, callbacks=[edit])
    with pytest.warns(coinrun.CoinRunWarning, match="does not affect training"):
        coinrun.train(tiny(total_timesteps=32), network=dense_trunk, callbacks=[edit_and_save])
    assert read_checkpoint(str(tmp_path / "variant")).weights[-1].tolist() == list(range(7))


def test_a_constraint_holds(tiny):
    network = functools.partial(dense_trunk, kernel_constraint=keras.constraints.NonNeg())
    kernel = coinrun.train(tiny(), network=network).model.get_weights()[0]
    assert kernel.min() == 0 < kernel.max()


class Nested(keras.Layer):
    """Its `call` takes no `training`, which must reach the batch norm all the same."""

    def build(self, shape):
        self.norm = layers.BatchNormalization(momentum=0.5)
        self.norm.build((None, 3))

    def call(self, x):
        return self.norm(ops.mean(x, axis=(1, 2)))


def test_a_layer_without_a_training_argument_passes_it_on(tiny):
    moving_mean, _ = coinrun.train(tiny(), network=Nested)._checkpoint.statistics
    assert moving_mean.min() > 0.1


def test_adapted_and_recurrent_layers_are_not_random_and_are_restored(tiny, frames, tmp_path):
    def network(data=None):
        normalisation = layers.Normalization()
        trunk = keras.Sequential(
            [
                keras.Input((64, 64, 3)),
                layers.AveragePooling2D(32),
                normalisation,
                layers.Reshape((4, 3)),
                layers.GRU(4),
            ]
        )
        if data is not None:
            normalisation.adapt(data)
        return trunk

    data = np.random.default_rng(0).normal(0.4, 0.1, (8, 2, 2, 3))
    agent = coinrun.train(tiny(total_timesteps=32), network=functools.partial(network, data))
    loaded = coinrun.load_agent(tmp_path / "sav_tmp_0", network=network)
    np.testing.assert_allclose(agent.predict(frames)[1], agent.model(frames)[1], atol=1e-5)
    np.testing.assert_allclose(loaded.predict(frames)[1], agent.model(frames)[1], atol=1e-5)
    np.testing.assert_allclose(loaded.model(frames)[1], agent.model(frames)[1], atol=1e-5)


def test_the_float_model_shares_the_weights_and_has_a_gradient_in_its_pixels(tiny, frames, backend):
    agent = coinrun.train(tiny(total_timesteps=32))
    pixels = ops.array(frames, "float32")
    with pytest.raises(coinrun.SettingsError, match="float_model"):
        agent.model(pixels / 255)
    agent.float_model.get_layer("value").bias.assign([5])
    np.testing.assert_allclose(agent.float_model(pixels)[1], agent.predict(frames)[1], atol=1e-5)
    np.testing.assert_array_equal(agent.model(frames.astype(int))[1], agent.model(frames)[1])

    def total(inputs):
        return ops.sum(agent.float_model(inputs[0])[1]), ()

    gradient = np.asarray(backend.differentiate(total, [pixels])[0][0])
    step = np.sign(gradient) / 10
    rise = float(total([pixels + step])[0] - total([pixels - step])[0])
    assert rise > 0 and rise == pytest.approx(2 * (gradient * step).sum(), rel=0.05)


def test_the_model_can_first_be_asked_for_in_a_compiled_function(tiny, frames, backend):
    agent = coinrun.train(tiny(total_timesteps=32))
    values = backend.compile(lambda pixels: agent.float_model(pixels)[1])(frames.astype(np.float32))
    np.testing.assert_allclose(values, agent.predict(frames)[1], atol=1e-5)


def test_a_run_is_freed_by_the_next(tiny):
    method = method_with(build=keep_model)
    coinrun.train(tiny(total_timesteps=32), network=dense_trunk, method=method)
    model = weakref.ref(method.model)
    del method
    coinrun.train(tiny(total_timesteps=32), network=dense_trunk)
    assert model() is None
