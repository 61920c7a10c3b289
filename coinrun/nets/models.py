"""An agent as an ordinary Keras model: a trunk, an optional LSTM, and the value and policy heads."""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import keras
import numpy as np
from keras import layers, ops
from keras.initializers import Orthogonal

from coinrun.nets import architectures
from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Shape
from coinrun.settings.settings import Settings, env_options

LSTM_UNITS = 256


class Parts(NamedTuple):
    model: keras.Model
    trunk: list[keras.Layer]  # in an order in which they can be run
    heads: list[layers.Dense]  # the LSTM's two, if there is one; the value's; the policy's

    @property
    def layers(self) -> list[keras.Layer]:
        """In the order of a checkpoint."""
        return [*self.trunk, *self.heads]


def assemble(settings: Settings, observation_shape: Shape, custom_trunk: keras.Layer | None = None) -> Parts:
    """A model from observations to (logits, values), or from (observations, state, starts) to those and a state."""
    observations = keras.Input(observation_shape, dtype="uint8", name="observations")
    if custom_trunk is None:
        features = architectures.built_in(observations, settings)
        trunk = keras.Model(observations, features).layers[1:]
    else:
        trunk = [layers.Rescaling(1 / 255, name="observations_scaled"), custom_trunk]
        features = custom_trunk(trunk[0](observations))

    policy_gain = 1 if settings.use_lstm else 0.01
    value_gain = 0 if custom_trunk is None and settings.architecture in architectures.START_WITH_NO_VALUE else 1
    value = layers.Dense(1, kernel_initializer=Orthogonal(value_gain), name="value")
    policy = layers.Dense(env_options(settings).num_actions, kernel_initializer=Orthogonal(policy_gain), name="logits")

    def heads(features: Tensor) -> tuple[Tensor, Tensor]:
        return policy(features), layers.Reshape((), name="values")(value(features))

    if not settings.use_lstm:
        return Parts(keras.Model(observations, heads(features), name="agent"), trunk, [value, policy])
    state = keras.Input((2 * LSTM_UNITS,), name="state")
    starts = keras.Input((), name="starts")
    drive = layers.Dense(4 * LSTM_UNITS, use_bias=False, kernel_initializer=Orthogonal(1), name="lstm_input")
    recur = layers.Dense(4 * LSTM_UNITS, kernel_initializer=Orthogonal(1), name="lstm_recurrent")
    next_state = lstm_cell(state, ops.expand_dims(starts, 1), drive(features), recur)
    outputs = (*heads(next_state[:, LSTM_UNITS:]), next_state)
    model = keras.Model((observations, state, starts), outputs, name="agent")
    return Parts(model, trunk, [drive, recur, value, policy])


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
