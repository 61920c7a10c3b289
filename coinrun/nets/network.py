"""An agent's Keras model as a function of explicit weights, which both back ends can compile and differentiate."""

from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from coinrun.errors import CheckpointError
from coinrun.nets import models
from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.built_in import BuiltInTrunk
from coinrun.nets.custom import CustomTrunk, built_trunk
from coinrun.nets.models import LSTM_UNITS
from coinrun.nets.weights import ZEROS, Layouts, Pass, Shape, flat
from coinrun.settings.settings import Settings
from coinrun.storage.checkpoint import Checkpoint


class Outputs(NamedTuple):
    logits: Tensor
    values: Tensor
    features: Tensor  # what the heads read
    state: Tensor  # after the last step
    layers: dict[str, Tensor]  # the trunk's outputs, by name


class Network:
    def __init__(
        self,
        settings: Settings,
        observation_shape: Shape,
        backend: Backend,
        make_trunk: Callable[[], keras.Layer] | None = None,
    ) -> None:
        self.observation_shape = observation_shape
        self._settings, self._backend, self._make_trunk = settings, backend, make_trunk
        with models.seeded(settings.seed or 0):
            self._custom = make_trunk and built_trunk(make_trunk, observation_shape)
            parts = models.assemble(settings, observation_shape, self._custom)
        self.model = parts.model  # for its shapes: it never holds the agent's weights

        layouts = Layouts.empty()
        self.weights, self.statistics, self.masks = layouts
        self._trunk: BuiltInTrunk | CustomTrunk
        if self._custom is None:
            bias_rank = 4 if settings.architecture == "nature" else 1
            self._trunk = BuiltInTrunk(parts.trunk, layouts, settings.precision, bias_rank)
        else:
            self._trunk = CustomTrunk(self._custom, layouts, observation_shape)
        self._first_head = len(self.weights.parts)
        for head in parts.heads:
            self.weights.add_kernel(head)
            if head.use_bias:
                self.weights.add((head.units,), ZEROS)

        self.num_actions = parts.heads[-1].units
        self.state_size = 2 * LSTM_UNITS if settings.use_lstm else 0
        self.activations = self._trunk.activations  # numbers that a sample's forward pass makes
        self.convolves = bool(make_trunk) or any(isinstance(layer, keras.layers.Conv2D) for layer in parts.trunk)
        self.mixes_samples = self._trunk.mixes_samples  # whether, in training, a sample's results depend on its batch

    def __call__(self, run: Pass, observations: Tensor, state: Tensor, starts: Tensor) -> Outputs:
        """Runs `steps x n` observations, step-major, from the LSTM `state` of n environments.

        `starts` is 1 for an observation that begins an episode. Without an LSTM neither it nor `state` is read.
        """
        if observations.shape[0] == 1:  # without AVX-512, oneDNN takes 100 times as long over one picture as over two
            layers = self._trunk(ops.concatenate([observations, observations]), run)
            layers = {name: output[:1] for name, output in layers.items()}
        else:
            layers = self._trunk(observations, run)
        features = ops.cast(layers["features"], "float32")
        if self.state_size:
            features, state = self._lstm(run, features, state, starts)
        return Outputs(*self.heads(run, features), features, state, layers)

    def heads(self, run: Pass, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        end = len(self.weights.parts)
        value_kernel, value_bias, policy_kernel, policy_bias = run.weights[end - 4 : end]
        values = ops.matmul(features, value_kernel) + value_bias
        return ops.matmul(features, policy_kernel) + policy_bias, values[..., 0]

    def predict(
        self, batch_statistics: bool, weights: Tensor, statistics: Tensor, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        """Logits, values and the next state, without dropout."""
        run = Pass(self.weights.split(weights), self.statistics.split(statistics), [], batch_statistics)
        outputs = self(run, *inputs)
        return outputs.logits, outputs.values, outputs.state

    def read(self, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray | None]:
        """A checkpoint's weights and running statistics as vectors. A 2018 file has no statistics."""
        lacks_statistics = checkpoint.version == 0 and bool(self.statistics.parts)
        saved = [array.shape for array in checkpoint.weights + checkpoint.statistics]
        needed = self.weights.shapes + ([] if lacks_statistics else self.statistics.shapes)
        if len(saved) != len(needed):
            detail = f"it has {len(saved)} arrays where the network has {len(needed)}"
            raise CheckpointError(f"{checkpoint.source} does not fit the network: {detail}")
        for found, expected in zip(saved, needed, strict=True):
            if found != expected:
                detail = f"it has the shape {found} where the network has {expected}"
                raise CheckpointError(f"{checkpoint.source} does not fit the network: {detail}")
        return flat(checkpoint.weights), None if lacks_statistics else flat(checkpoint.statistics)

    def new_model(self) -> "LinkedModel":
        """A Keras model that shares no variable with another."""
        with models.seeded(0):
            trunk = self._make_trunk and built_trunk(self._make_trunk, self.observation_shape)
            if trunk is not None and _share_variables(trunk, self._custom):
                trunk = built_trunk(lambda: keras.models.clone_model(trunk, recursive=True), self.observation_shape)
            return LinkedModel(self, models.assemble(self._settings, self.observation_shape, trunk))

    def _lstm(self, run: Pass, inputs: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        input_kernel, recurrent_kernel, bias = run.weights[self._first_head : self._first_head + 3]
        count = state.shape[0]
        drives = ops.reshape(ops.matmul(inputs, input_kernel) + bias, (-1, count, 4 * LSTM_UNITS))
        starts = ops.reshape(starts, (-1, count, 1))

        def step(state: Tensor, now: tuple[Tensor, Tensor]) -> Tensor:
            return models.lstm_cell(state, *now, lambda hidden: ops.matmul(hidden, recurrent_kernel))

        if drives.shape[0] == 1:
            states = step(state, (starts[0], drives[0]))[None]
        else:
            states = self._backend.scan(step, state, (starts, drives))
        return ops.reshape(states, (inputs.shape[0], 2 * LSTM_UNITS))[:, LSTM_UNITS:], states[-1]


def _share_variables(one: keras.Layer, other: keras.Layer) -> bool:
    return not {*map(id, one.variables)}.isdisjoint(map(id, other.variables))


class LinkedModel:
    """A Keras model, and how its variables lie in a network's two vectors."""

    def __init__(self, network: Network, parts: models.Parts) -> None:
        self.model = parts.model
        self._network = network
        self._weights = [variable for layer in parts.layers for variable in layer.trainable_variables]
        self._statistics: list[keras.Variable | None] = []
        for layer in parts.trunk:
            if isinstance(layer, keras.layers.BatchNormalization):
                self._statistics += [layer.moving_mean, layer.moving_variance, None]  # Keras's own keeps no mass
            elif not isinstance(layer, keras.layers.Dropout):
                self._statistics += layer.non_trainable_variables

    def assign(self, weights: np.ndarray, statistics: np.ndarray) -> None:
        arrays = self._network.weights.split(weights) + self._network.statistics.split(statistics)
        for variable, array in zip([*self._weights, *self._statistics], arrays, strict=True):
            if variable is not None:
                variable.assign(array.reshape(variable.shape))

    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        statistics = [np.ones(()) if variable is None else variable.numpy() for variable in self._statistics]
        return flat([variable.numpy() for variable in self._weights]), flat(statistics)
