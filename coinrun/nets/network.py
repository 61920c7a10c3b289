"""A trunk, an optional LSTM, and the value and policy heads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from coinrun.env.options import NUM_ACTIONS
from coinrun.errors import CheckpointError
from coinrun.nets import trunks
from coinrun.nets.backend import Tensor
from coinrun.nets.layers import ZEROS, Pass, Stack
from coinrun.nets.weights import Shape, flat, orthogonal
from coinrun.runs.checkpoint import Checkpoint
from coinrun.runs.settings import Settings

LSTM_UNITS = 256


class Outputs(NamedTuple):
    logits: Tensor
    values: Tensor
    features: Tensor  # what the heads read
    state: Tensor  # after the last step


class Network:
    def __init__(
        self, settings: Settings, observation_shape: Shape, make_trunk: Callable[[], Any] | None = None
    ) -> None:
        self.observation_shape = observation_shape
        self._trunk = Stack(observation_shape, settings.precision)
        if make_trunk:
            trunks.custom(self._trunk, make_trunk, settings.seed or 0)
        else:
            trunks.built_in(self._trunk, settings)
        self.weights, self.statistics, self.masks = self._trunk.weights, self._trunk.statistics, self._trunk.masks
        self.activations = self._trunk.activations
        self.state_size = 2 * LSTM_UNITS if settings.use_lstm else 0

        (features,) = self._trunk.shape
        if self.state_size:
            self.weights.add((features, 4 * LSTM_UNITS), orthogonal(1), decays=True)
            self.weights.add((LSTM_UNITS, 4 * LSTM_UNITS), orthogonal(1), decays=True)
            self.weights.add((4 * LSTM_UNITS,), ZEROS)
            features = LSTM_UNITS
        for outputs, gain in ((1, 1), (NUM_ACTIONS, 1 if self.state_size else 0.01)):
            self.weights.add((features, outputs), orthogonal(gain), decays=True)
            self.weights.add((outputs,), ZEROS)

    def __call__(self, run: Pass, observations: Tensor, state: Tensor, starts: Tensor) -> Outputs:
        """Runs `steps x n` observations, step-major, from the LSTM `state` of n environments.

        `starts` is 1 for an observation that begins an episode. Without an LSTM neither it nor `state` is read.
        """
        features = ops.cast(self._trunk(observations, run), "float32")
        if self.state_size:
            features, state = _lstm(run.weights[-7:-4], features, state, starts)
        value_kernel, value_bias, policy_kernel, policy_bias = run.weights[-4:]
        values = ops.matmul(features, value_kernel) + value_bias
        return Outputs(ops.matmul(features, policy_kernel) + policy_bias, values[:, 0], features, state)

    def predict(
        self, batch_statistics: bool, weights: Tensor, statistics: Tensor, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        """Logits, values and the next state, without dropout."""
        outputs = self(
            Pass(self.weights.split(weights), self.statistics.split(statistics), [], batch_statistics), *inputs
        )
        return outputs.logits, outputs.values, outputs.state

    def read(self, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray | None]:
        """A checkpoint's weights and running statistics as vectors. A 2018 file has no statistics."""
        lacks_statistics = checkpoint.version == 0 and bool(self.statistics.parts)
        saved = [array.shape for array in checkpoint.weights + checkpoint.statistics]
        needed = self.weights.shapes + ([] if lacks_statistics else self.statistics.shapes)
        if saved != needed:
            detail = f"it has {len(saved)} arrays where the network has {len(needed)}"
            if len(saved) == len(needed):
                detail = next(
                    f"it has the shape {a} where the network has {b}"
                    for a, b in zip(saved, needed, strict=True)
                    if a != b
                )
            raise CheckpointError(f"{checkpoint.source} does not fit the network: {detail}")
        return flat(checkpoint.weights), None if lacks_statistics else flat(checkpoint.statistics)


def _lstm(weights: list[Tensor], inputs: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    input_kernel, recurrent_kernel, bias = weights
    count = state.shape[0]
    driven = ops.reshape(ops.matmul(inputs, input_kernel) + bias, (-1, count, 4 * LSTM_UNITS))
    kept = 1 - ops.reshape(starts, (-1, count, 1))

    def step(state: Tensor, now: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        drive, keep = now
        cell, hidden = ops.split(state * keep, 2, axis=1)
        admit, forget, show, candidate = ops.split(drive + ops.matmul(hidden, recurrent_kernel), 4, axis=1)
        cell = ops.sigmoid(forget) * cell + ops.sigmoid(admit) * ops.tanh(candidate)
        state = ops.concatenate([cell, ops.sigmoid(show) * ops.tanh(cell)], axis=1)
        return state, state  # TensorFlow's scan needs an output shaped like its carry

    if driven.shape[0] == 1:
        state, states = step(state, (driven[0], kept[0]))
    else:
        state, states = ops.scan(step, state, (driven, kept))
    return ops.reshape(states, (inputs.shape[0], 2 * LSTM_UNITS))[:, LSTM_UNITS:], state
