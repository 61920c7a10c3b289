"""An agent as an ordinary Keras model: a trunk, an optional LSTM, and the value and policy heads."""

import contextlib
import functools
import pkgutil
import random
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from keras.initializers import Orthogonal

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Shape
from coinrun.settings.catalogue import ARCHITECTURES
from coinrun.settings.settings import Settings, env_options

LSTM_UNITS = 256


def trunk_model(settings: Settings, observation_shape: Shape, custom: keras.Layer | None) -> keras.Model:
    observations = keras.Input(observation_shape, dtype="uint8", name="observations")
    if custom is not None:
        return keras.Model(observations, custom(layers.Rescaling(1 / 255, name="observations_scaled")(observations)))
    trunk = pkgutil.resolve_name(f"coinrun.nets.architectures.{ARCHITECTURES[settings.architecture].trunk}")
    return keras.Model(observations, trunk(observations, settings))


def agent_model(settings: Settings, trunk: keras.Model, value_gain: float) -> tuple[keras.Model, list[layers.Dense]]:
    """A model from observations to (logits, values), or from (observations, state, starts) to those and a state.

    With it come its layers after the trunk: the LSTM's two, if there is one, the value's and the policy's.
    """
    observations, features = trunk.input, trunk.output
    policy_gain = 1 if settings.use_lstm else 0.01
    value = layers.Dense(1, kernel_initializer=Orthogonal(value_gain), name="value")
    policy = layers.Dense(env_options(settings).num_actions, kernel_initializer=Orthogonal(policy_gain), name="logits")

    def heads(features: Tensor) -> tuple[Tensor, Tensor]:
        return policy(features), layers.Reshape((), name="values")(value(features))

    if not settings.use_lstm:
        return _refusing_floats(keras.Model(observations, heads(features), name="agent")), [value, policy]
    state = keras.Input((2 * LSTM_UNITS,), name="state")
    starts = keras.Input((), name="starts")
    drive = layers.Dense(4 * LSTM_UNITS, use_bias=False, kernel_initializer=Orthogonal(1), name="lstm_input")
    recur = layers.Dense(4 * LSTM_UNITS, kernel_initializer=Orthogonal(1), name="lstm_recurrent")
    next_state = lstm_cell(state, ops.expand_dims(starts, 1), drive(features), recur)
    outputs = (*heads(next_state[:, LSTM_UNITS:]), next_state)
    model = keras.Model((observations, state, starts), outputs, name="agent")
    return _refusing_floats(model), [drive, recur, value, policy]


def on_floats(model: keras.Model) -> keras.Model:
    """The same layers, behind inputs that are not cast to bytes."""
    inputs = keras.tree.map_structure(lambda given: keras.Input(given.shape[1:], name=given.name), model.input)
    return keras.models.clone_model(model, inputs, lambda layer: layer)


def _refusing_floats(model: keras.Model) -> keras.Model:
    """Keras would cast them to bytes. A subclass would keep a saved model from opening without this package."""
    call = model.call

    @functools.wraps(call)
    def checked(inputs: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        observations = inputs["observations"] if isinstance(inputs, dict) else keras.tree.flatten(inputs)[0]
        if "float" in str(observations.dtype):
            raise SettingsError("this model takes uint8 observations; agent.float_model takes floats from 0 to 255")
        return call(inputs, *arguments, **keywords)

    model.call = checked
    return model


def lstm_cell(state: Tensor, starts: Tensor, drive: Tensor, recur: Callable[[Tensor], Tensor]) -> Tensor:
    """The next state, which is the cell and then the hidden units. It starts from zero where `starts` is 1.

    The gates are `drive + recur(hidden)`, in the order input, forget, output, candidate.
    """
    cell, hidden = ops.split(state * (1 - starts), 2, axis=1)
    admit, forget, show, candidate = ops.split(drive + recur(hidden), 4, axis=1)
    cell = ops.sigmoid(forget) * cell + ops.sigmoid(admit) * ops.tanh(candidate)
    return ops.concatenate([cell, ops.sigmoid(show) * ops.tanh(cell)], axis=1)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras's initialisers take their seeds from Python's generator. It and NumPy's are put back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed % 2**32)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
