"""Runs the Keras layers of a built-in trunk as training needs them, on explicit weights.

Keras's own call would give the same features. This one adds what PPO needs and Keras lacks: a dropout mask that is
held, running averages without a starting bias, and the arithmetic of `kernels`.
"""

import functools
import math
from collections.abc import Callable

import keras
import numpy as np
from keras import layers, ops

from coinrun.nets import kernels
from coinrun.nets.backend import Tensor
from coinrun.nets.weights import ONES, ZEROS, Layouts, Pass, Shape

NORM_MOMENTUM = 0.99
_VIEWS = (layers.Flatten, layers.Reshape, layers.Cropping2D)  # a backward pass needs nothing kept of these

Step = Callable[[Tensor, Pass], Tensor]


class BuiltInTrunk:
    def __init__(self, trunk: list[keras.Layer], layouts: Layouts, dtype: str, bias_rank: int) -> None:
        """`bias_rank` is that of a convolution's bias in a checkpoint."""
        self._layouts, self._dtype, self._bias_rank = layouts, dtype, bias_rank
        self._steps = [(layer, self._step(layer)) for layer in trunk]
        self._input = trunk[0].input
        self.activations = sum(math.prod(layer.output.shape[1:]) for layer in trunk if not isinstance(layer, _VIEWS))
        self.mixes_samples = bool(layouts.statistics.parts)

    def __call__(self, observations: Tensor, run: Pass) -> dict[str, Tensor]:
        """The output of each layer, by name."""
        made = {id(self._input): observations}
        for layer, step in self._steps:
            inputs = keras.tree.map_structure(lambda source: made[id(source)], layer.input)
            made[id(layer.output)] = step(inputs, run)
        return {layer.name: made[id(layer.output)] for layer, _ in self._steps}

    def _step(self, layer: keras.Layer) -> Step:
        match layer:
            case layers.Conv2D():
                convolve = functools.partial(kernels.convolution, stride=layer.strides[0], padding=layer.padding)
                bias_shape = (layer.filters,) if self._bias_rank == 1 else (1, layer.filters, 1, 1)
                return self._affine(layer, convolve, bias_shape)
            case layers.Dense():
                return self._affine(layer, ops.matmul, (layer.units,))
            case layers.Dropout():
                return self._dropout(layer)
            case layers.BatchNormalization():
                return self._batch_norm(layer)
            case layers.LayerNormalization():
                return self._layer_norm(layer)
            case layers.Rescaling():
                return lambda x, run: ops.cast(layer.call(x), self._dtype)
        return lambda x, run: layer.call(x)

    def _affine(self, layer: keras.Layer, product: Callable[[Tensor, Tensor], Tensor], bias_shape: Shape) -> Step:
        kernel = self._layouts.weights.add_kernel(layer)
        bias = self._layouts.weights.add(bias_shape, ZEROS)

        def step(x: Tensor, run: Pass) -> Tensor:
            x = product(x, ops.cast(run.weights[kernel], self._dtype))
            return kernels.biased(x, ops.reshape(run.weights[bias], (-1,)))

        return step

    def _dropout(self, layer: layers.Dropout) -> Step:
        """One mask for the whole batch. The caller holds it through a rollout and its update."""

        def draw(rng: np.random.Generator, shape: Shape) -> np.ndarray:
            return (rng.random(shape) >= layer.rate) / (1 - layer.rate)

        mask = self._layouts.masks.add(layer.output.shape[1:], draw)
        return lambda x, run: x * ops.cast(run.masks[mask], self._dtype) if run.masks else x

    def _scale_and_offset(self, layer: keras.Layer) -> tuple[int, int]:
        channels = layer.output.shape[-1:]
        return self._layouts.weights.add(channels, ONES, decays=True), self._layouts.weights.add(channels, ZEROS)

    def _layer_norm(self, layer: layers.LayerNormalization) -> Step:
        scale, offset = self._scale_and_offset(layer)

        def step(x: Tensor, run: Pass) -> Tensor:
            x = ops.cast(x, "float32")
            x -= ops.mean(x, axis=-1, keepdims=True)
            x *= ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + layer.epsilon)
            return ops.cast(x * run.weights[scale] + run.weights[offset], self._dtype)

        return step

    def _batch_norm(self, layer: layers.BatchNormalization) -> Step:
        scale, offset = self._scale_and_offset(layer)
        statistics, channels = self._layouts.statistics, layer.output.shape[-1:]
        mean, variance = statistics.add(channels, ZEROS), statistics.add(channels, ONES)
        mass = statistics.add((), ZEROS)  # what the batches so far weigh, so the starting values bias nothing

        def step(x: Tensor, run: Pass) -> Tensor:
            x = ops.cast(x, "float32")
            averages = run.statistics
            centre, spread = averages[mean], averages[variance]
            if run.training:
                centre = ops.mean(x, axis=(0, 1, 2))
                spread = ops.mean(ops.square(x - centre), axis=(0, 1, 2))
                averages[mass] = NORM_MOMENTUM * averages[mass] + (1 - NORM_MOMENTUM)
                for index, moment in ((mean, centre), (variance, spread)):
                    averages[index] += (1 - NORM_MOMENTUM) / averages[mass] * (moment - averages[index])
            gain = run.weights[scale] * ops.rsqrt(spread + layer.epsilon)
            return ops.cast((x - centre) * gain + run.weights[offset], self._dtype)

        return step
