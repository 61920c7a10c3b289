"""An agent's Keras model, and how to run it on two vectors: its weights, and what is kept but not trained."""

import functools
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from coinrun.errors import CheckpointError
from coinrun.nets import custom, layers, models
from coinrun.nets.backend import Backend, Tensor
from coinrun.nets.held_dropout import TrunkDropouts
from coinrun.nets.memory_inputs import MemoryInputs
from coinrun.nets.recurrent import recurrent_of
from coinrun.nets.scope import Scope, normalisers
from coinrun.nets.weights import Layout, Shape, draw_kernel, flat
from coinrun.settings.catalogue import ARCHITECTURES
from coinrun.settings.settings import Settings
from coinrun.storage.checkpoint import Checkpoint

_VIEWS = (keras.layers.Flatten, keras.layers.Reshape, keras.layers.Cropping2D)  # a backward pass keeps nothing of these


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
        self.observation_shape, self.backend = observation_shape, backend
        self._settings, self._make_trunk = settings, make_trunk
        row = None if make_trunk else ARCHITECTURES[settings.architecture]
        with models.seeded(settings.seed or 0):
            self._custom = make_trunk and custom.built_trunk(make_trunk, observation_shape)
            trunk = models.trunk_model(settings, observation_shape, self._custom)
            self.recurrent, value_gain = recurrent_of(settings), 0 if row and row.starts_with_no_value else 1
            self.model, self._heads = models.agent_model(settings, trunk, self.recurrent, value_gain)
        built_in = trunk.layers[1:] if row else []
        training_layers = {layer.name: layers.training_layer(layer, settings.precision) for layer in built_in}
        self._trunks = {
            kind: layers.rewired(trunk, training_layers, kind, settings.precision) for kind in ("uint8", "float32")
        }
        self._value, self._policy = (layers.Dense(head, "float32") for head in self._heads[-2:])
        self._dropouts = [layer for layer in training_layers.values() if isinstance(layer, layers.HeldDropout)]
        self._holding_masks: Callable[[], AbstractContextManager[None]] = nullcontext
        if self._custom is not None:
            own = TrunkDropouts(self._custom, observation_shape)
            self._dropouts, self._holding_masks = own.layers, own.held
        self._drawn = [*built_in, *self._heads]

        stored = [*(training_layers.get(layer.name, layer) for layer in trunk.layers), *self._heads]
        self.weights = Layout(variable for layer in stored for variable in layer.trainable_variables)
        self.statistics = Layout(variable for layer in stored for variable in layers.statistics(layer))
        self.masks = Layout(layer.mask for layer in self._dropouts)
        convolutions = [layer for layer in built_in if isinstance(layer, keras.layers.Conv2D)]
        widened = Layout(layer.bias for layer in convolutions if row and row.bias_rank == 4 and layer.use_bias)
        self._stored_shapes = [
            (1, *variable.shape, 1, 1) if variable in widened else tuple(variable.shape)
            for variable in self.weights.variables
        ]

        self.num_actions = self._heads[-1].units
        self.state_size = self.recurrent.state_size if self.recurrent else 0
        self.convolves = bool(make_trunk or convolutions)
        # The numbers that a sample's forward pass makes.
        self.activations = sum(math.prod(layer.output.shape[1:]) for layer in built_in if not isinstance(layer, _VIEWS))
        if self._custom is not None:
            self.activations = custom.activations(self._custom, math.prod(observation_shape))
        self._predictors = {
            training: backend.compile(functools.partial(self._predicting, training), self.convolves)
            for training in (False, True)
        }

    def __call__(self, observations: Tensor, memory: MemoryInputs | None = None, training: bool = True) -> Outputs:
        """Inside a `Scope`, runs `steps x n` observations, step-major, from the `memory` of n environments."""
        trunk = self._trunks.get(ops.dtype(observations), self._trunks["float32"])
        is_single = observations.shape[0] == 1  # without AVX-512, oneDNN takes 100 times as long over one as over two
        with self._holding_masks():
            outputs = trunk(ops.concatenate([observations] * 2) if is_single else observations, training=training)
        if is_single:
            outputs = {name: output[:1] for name, output in outputs.items()}
        features, state = ops.cast(outputs["features"], "float32"), None
        if self.recurrent and memory:
            features, state = self.recurrent.unroll(features, memory, self.backend.scan)
        return Outputs(*self.heads(features), features, state, outputs)

    def heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values."""
        values = self._value(features)
        return self._policy(features), values[..., 0]

    def predict(
        self, weights: Tensor, statistics: Tensor | None, observations: Tensor, memory: MemoryInputs | None
    ) -> tuple[np.ndarray, ...]:
        """Logits, values and any next state, without dropout. Without `statistics`, batch norm uses the batch's."""
        return tuple(map(np.array, self._predictors[statistics is None](weights, statistics, observations, memory)))

    def draw_weights(self, rng: np.random.Generator) -> None:
        for layer in self._drawn:
            draw_kernel(layer, rng)

    def draw_masks(self, rng: np.random.Generator) -> np.ndarray:
        return flat([layer.draw(rng) for layer in self._dropouts])

    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """What the model's variables hold."""
        return self.weights.read(), self.statistics.read()

    def assign(self, weights: Tensor, statistics: Tensor | None) -> None:
        self.weights.assign(weights)
        if statistics is not None:
            self.statistics.assign(statistics)
        for layer in normalisers([self.model]):
            layer.finalize_state()

    def twin(self) -> "Network":
        """One that shares no variable with this one."""
        make_trunk = self._make_trunk and functools.partial(custom.own_copy, self._make_trunk, self._custom)
        return Network(self._settings, self.observation_shape, self.backend, make_trunk)

    def stored(self, weights: Tensor, statistics: Tensor) -> dict[str, list[np.ndarray]]:
        """The vectors as the fields of a checkpoint. They may go on beyond the network's own numbers."""
        arrays = map(np.reshape, self.weights.split(np.asarray(weights)), self._stored_shapes)
        return {"weights": list(arrays), "statistics": self.statistics.split(np.asarray(statistics))}

    def read(self, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray | None]:
        """A checkpoint's weights and running statistics as vectors. A 2018 file has no statistics."""
        lacks_statistics = checkpoint.version == 0 and bool(self.statistics.size)
        saved = [array.shape for array in checkpoint.weights + checkpoint.statistics]
        needed = self._stored_shapes + ([] if lacks_statistics else self.statistics.shapes)
        if len(saved) != len(needed):
            detail = f"it has {len(saved)} arrays where the network has {len(needed)}"
            raise CheckpointError(f"{checkpoint.source} does not fit the network: {detail}")
        for found, expected in zip(saved, needed, strict=True):
            if found != expected:
                detail = f"it has the shape {found} where the network has {expected}"
                raise CheckpointError(f"{checkpoint.source} does not fit the network: {detail}")
        return flat(checkpoint.weights), None if lacks_statistics else flat(checkpoint.statistics)

    def _predicting(
        self, training: bool, weights: Tensor, statistics: Tensor, observations: Tensor, memory: MemoryInputs | None
    ) -> tuple[Tensor, ...]:
        with Scope(self.weights.bind(weights) + ([] if training else self.statistics.bind(statistics)), [self.model]):
            outputs = self(observations, memory, training)
        return (outputs.logits, outputs.values, outputs.state) if self.recurrent else (outputs.logits, outputs.values)
