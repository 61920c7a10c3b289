"""The layers with memory that can stand between a trunk and the heads."""

import abc
from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops
from keras.initializers import Orthogonal

from coinrun.nets.architectures.blocks import RELU_GAIN
from coinrun.nets.backend import Tensor
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.settings.settings import Settings, env_options

Recur = Callable[[Tensor], Tensor]

_ACTION_GAIN = 4.0  # one unit has to be heard among a hundred features


class Recurrent(abc.ABC):
    """All that does not depend on the state is one product over all steps, outside the loop."""

    state_size: int
    policy_gain: float  # of the policy head's first weights
    reads_last_actions: bool
    recur: layers.Dense  # from the last step's units to this one's gates
    layers: list[layers.Dense]  # in the order of a checkpoint

    @abc.abstractmethod
    def drive(self, features: Tensor, starts: Tensor, last_actions: Tensor) -> Tensor:
        """The part of the gates that comes from the inputs."""

    @abc.abstractmethod
    def cell(self, state: Tensor, drive: Tensor, recur: Recur) -> Tensor:
        """The next state."""

    @abc.abstractmethod
    def readout(self, features: Tensor, states: Tensor) -> Tensor:
        """What the heads read."""

    def keras_inputs(self) -> MemoryInputs:
        last_actions = keras.Input((), dtype="int32", name="last_actions") if self.reads_last_actions else None
        return MemoryInputs(keras.Input((self.state_size,), name="state"), keras.Input((), name="starts"), last_actions)

    def step(self, features: Tensor, inputs: MemoryInputs) -> tuple[Tensor, Tensor]:
        """The heads' features and the next state, in stock layers for a Keras model."""
        starts = ops.expand_dims(inputs.starts, 1)
        state = self.cell(inputs.state * (1 - starts), self.drive(features, starts, inputs.last_actions), self.recur)
        return self.readout(features, state), state

    def unroll(self, features: Tensor, inputs: MemoryInputs, scan: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
        """The same for `steps x n` features, step-major, with the state after the last step."""
        count, kernel, starts = inputs.state.shape[0], self.recur.kernel.value, ops.expand_dims(inputs.starts, 1)
        drives = self.drive(features, starts, inputs.last_actions) + self.recur.bias.value
        rows = ops.reshape(starts, (-1, count, 1)), ops.reshape(drives, (-1, count, kernel.shape[1]))

        def step(state: Tensor, row: Any) -> Tensor:
            return self.cell(state * (1 - row[0]), row[1], lambda units: ops.matmul(units, kernel))

        is_one_step = features.shape[0] == count
        states = step(inputs.state, [each[0] for each in rows])[None] if is_one_step else scan(step, inputs.state, rows)
        return self.readout(features, ops.reshape(states, (features.shape[0], self.state_size))), states[-1]


class LSTM(Recurrent):
    """That of 2018. The state is the cell and then the hidden units; the gates are input, forget, output, candidate."""

    units = 256
    state_size, policy_gain, reads_last_actions = 2 * units, 1, False

    def __init__(self) -> None:
        self._input = _dense("lstm_input", 4 * self.units, use_bias=False)
        self.recur = _dense("lstm_recurrent", 4 * self.units)
        self.layers = [self._input, self.recur]

    def drive(self, features: Tensor, starts: Tensor, last_actions: Tensor) -> Tensor:
        return self._input(features)

    def cell(self, state: Tensor, drive: Tensor, recur: Recur) -> Tensor:
        cell, hidden = ops.split(state, 2, axis=1)
        admit, forget, show, candidate = ops.split(drive + recur(hidden), 4, axis=1)
        cell = ops.sigmoid(forget) * cell + ops.sigmoid(admit) * ops.tanh(candidate)
        return ops.concatenate([cell, ops.sigmoid(show) * ops.tanh(cell)], axis=1)

    def readout(self, features: Tensor, states: Tensor) -> Tensor:
        return states[:, self.units :]


class GatedMemory(Recurrent):
    """h ← h + sigmoid(g - 1) (tanh(c) - h), where g and c are linear in h, the features and the last action.

    The heads' layer reads the features beside h, so the network works from the start without its memory.
    """

    state_size, policy_gain, reads_last_actions = 128, 0.01, True

    def __init__(self, num_actions: int) -> None:
        self._num_actions = num_actions
        self._input = _dense("memory_input", 2 * self.state_size, use_bias=False)
        self.recur = _dense("memory_recurrent", 2 * self.state_size)
        self._output = _dense("memory_output", self.state_size, RELU_GAIN, activation="relu")
        self.layers = [self._input, self.recur, self._output]

    def drive(self, features: Tensor, starts: Tensor, last_actions: Tensor) -> Tensor:
        action = ops.one_hot(last_actions, self._num_actions, dtype="float32") * (1 - starts)
        return self._input(ops.concatenate([features, _ACTION_GAIN * action], axis=1))

    def cell(self, state: Tensor, drive: Tensor, recur: Recur) -> Tensor:
        gate, candidate = ops.split(drive + recur(state), 2, axis=1)
        return state + ops.sigmoid(gate - 1) * (ops.tanh(candidate) - state)

    def readout(self, features: Tensor, states: Tensor) -> Tensor:
        return self._output(ops.concatenate([features, 2 * states], axis=1))


def recurrent_of(settings: Settings) -> Recurrent | None:
    if settings.use_gated_memory:
        return GatedMemory(env_options(settings).num_actions)
    return LSTM() if settings.use_lstm else None


def _dense(name: str, units: int, gain: float = 1, **options: Any) -> layers.Dense:
    return layers.Dense(units, kernel_initializer=Orthogonal(gain), name=name, dtype="float32", **options)
