"""Layers as functions of explicit weights, so that one definition serves both back ends."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator

from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets import kernels
from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Initialiser, Layout, Shape, constant

NORM_EPSILON = 1e-3
NORM_MOMENTUM = 0.99
ZEROS, ONES = constant(0.0), constant(1.0)


@dataclasses.dataclass
class Pass:
    """What one forward pass reads. It replaces the entries of `statistics` with their next values."""

    weights: list[Tensor]
    statistics: list[Tensor]
    masks: list[Tensor]  # empty for no dropout
    batch_statistics: bool


Layer = Callable[[Tensor, Pass], Tensor]


class Stack:
    """A trunk under construction: each method appends a layer and declares its parameters."""

    def __init__(self, shape: Shape, dtype: str) -> None:
        self.shape = shape
        self.dtype = dtype
        self.weights, self.statistics, self.masks = Layout(), Layout(), Layout()
        self.activations = 0  # numbers that a sample's forward pass makes
        self._layers: list[Layer] = []

    def __call__(self, x: Tensor, run: Pass) -> Tensor:
        return _through(self._layers, x, run)

    def append(self, layer: Layer, shape: Shape | None = None) -> None:
        self._layers.append(layer)
        self.shape = shape or self.shape
        self.activations += math.prod(self.shape)

    def scale_pixels(self) -> None:
        self.append(lambda x, run: ops.cast(ops.cast(x, "float32") * (1 / 255), self.dtype))

    def relu(self) -> None:
        self.append(lambda x, run: ops.relu(x))

    def convolution(
        self, filters: int, size: int, stride: int, padding: str, initialiser: Initialiser, bias_shape: Shape
    ) -> None:
        *sides, channels = self.shape
        if padding == "valid":
            sides = [(side - size) // stride + 1 for side in sides]
        if min(sides) < 1:
            raise SettingsError("the observation is too small for this network: raise --obs-size")
        kernel = self.weights.add((size, size, channels, filters), initialiser, decays=True)
        bias = self.weights.add(bias_shape, ZEROS)

        def layer(x: Tensor, run: Pass) -> Tensor:
            x = kernels.convolution(x, ops.cast(run.weights[kernel], self.dtype), stride, padding)
            return x + ops.cast(ops.reshape(run.weights[bias], (filters,)), self.dtype)

        self.append(layer, (*sides, filters))

    def max_pool(self) -> None:
        height, width, channels = self.shape
        pooled = (-(-height // 2), -(-width // 2), channels)
        self.append(lambda x, run: ops.max_pool(x, 3, 2, "same", data_format="channels_last"), pooled)

    def dense(self, units: int, initialiser: Initialiser) -> None:
        inputs = math.prod(self.shape)
        kernel = self.weights.add((inputs, units), initialiser, decays=True)
        bias = self.weights.add((units,), ZEROS)

        def layer(x: Tensor, run: Pass) -> Tensor:
            x = ops.matmul(ops.reshape(x, (-1, inputs)), ops.cast(run.weights[kernel], self.dtype))
            return x + ops.cast(run.weights[bias], self.dtype)

        self.append(layer, (units,))

    def dropout(self, rate: float) -> None:
        """One mask for the whole batch. The caller holds it through a rollout and its update."""
        mask = self.masks.add(self.shape, lambda rng, shape: (rng.random(shape) >= rate) / (1 - rate))
        self.append(lambda x, run: x * ops.cast(run.masks[mask], self.dtype) if run.masks else x)

    def batch_norm(self) -> None:
        channels = self.shape[-1:]
        scale, offset = self.weights.add(channels, ONES, decays=True), self.weights.add(channels, ZEROS)
        mean, variance = self.statistics.add(channels, ZEROS), self.statistics.add(channels, ONES)
        mass = self.statistics.add((), ZEROS)  # what the batches so far weigh, so the starting values bias nothing

        def layer(x: Tensor, run: Pass) -> Tensor:
            x = ops.cast(x, "float32")
            averages = run.statistics
            centre, spread = averages[mean], averages[variance]
            if run.batch_statistics:
                centre = ops.mean(x, axis=(0, 1, 2))
                spread = ops.mean(ops.square(x - centre), axis=(0, 1, 2))
                averages[mass] = NORM_MOMENTUM * averages[mass] + (1 - NORM_MOMENTUM)
                for index, moment in ((mean, centre), (variance, spread)):
                    averages[index] += (1 - NORM_MOMENTUM) / averages[mass] * (moment - averages[index])
            gain = run.weights[scale] * ops.rsqrt(spread + NORM_EPSILON)
            return ops.cast((x - centre) * gain + run.weights[offset], self.dtype)

        self.append(layer)

    @contextlib.contextmanager
    def residual(self) -> Iterator[None]:
        """Adds the block's input to the output of the layers appended inside it."""
        start = len(self._layers)
        yield
        block = self._take_from(start)
        self.append(lambda x, run: x + _through(block, x, run))

    @contextlib.contextmanager
    def beside(self, other: Layer, size: int) -> Iterator[None]:
        """Flattens the block's output, and follows it with the `size` numbers that `other` makes of the same input."""
        start = len(self._layers)
        yield
        block, own = self._take_from(start), math.prod(self.shape)

        def layer(x: Tensor, run: Pass) -> Tensor:
            parts = [ops.reshape(_through(block, x, run), (-1, own)), ops.reshape(other(x, run), (-1, size))]
            return ops.concatenate(parts, axis=1)

        self.append(layer, (own + size,))

    def _take_from(self, start: int) -> list[Layer]:
        block = self._layers[start:]
        del self._layers[start:]
        return block


def _through(layers: list[Layer], x: Tensor, run: Pass) -> Tensor:
    for layer in layers:
        x = layer(x, run)
    return x
