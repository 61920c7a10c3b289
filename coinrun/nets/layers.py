"""What training needs and Keras lacks, as layers that replace stock ones and share their variables."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from coinrun.nets.backend import Tensor


class TrainingLayer(keras.Layer):
    def __init__(self, stock: keras.Layer, dtype: str) -> None:
        super().__init__(name=stock.name, dtype=dtype, activity_regularizer=stock.activity_regularizer)
        self.stock = stock

    def compute_output_shape(self, input_shape: Any) -> Any:
        return self.stock.compute_output_shape(input_shape)


class Dense(TrainingLayer):
    """Adds the bias in float32. Its gradient is a sum over all samples and places, which bfloat16 would cut short."""

    def call(self, x: Tensor) -> Tensor:
        x = self.product(x, ops.cast(self.stock.kernel, self.compute_dtype))
        if self.stock.use_bias:
            x = ops.cast(ops.cast(x, "float32") + self.stock.bias.value, self.compute_dtype)
        return self.stock.activation(x)

    def product(self, x: Tensor, kernel: Tensor) -> Tensor:
        rows = ops.reshape(x, (-1, x.shape[-1]))  # JAX's gradient is slow over more axes
        return ops.reshape(ops.matmul(rows, kernel), (*x.shape[:-1], -1))


class Convolution(Dense):
    """Does an unpadded, strided convolution as an unstrided one over stride x stride patches.

    Three channels leave most of a vector unit idle; 48 do not.
    """

    def product(self, x: Tensor, kernel: Tensor) -> Tensor:
        stock, size, stride = self.stock, kernel.shape[0], self.stock.strides[0]
        is_usual = (stock.kernel_size, stock.strides, stock.groups) == ((size, size), (stride, stride), 1)
        if not is_usual or stock.padding != "valid" or stride <= 2 or size % stride:
            return stock.convolution_op(x, kernel)
        _, height, width, channels = x.shape
        rows, columns, taps, depth = height // stride, width // stride, size // stride, stride * stride * channels
        x = ops.reshape(x[:, : rows * stride, : columns * stride], (-1, rows, stride, columns, stride * channels))
        x = ops.reshape(ops.transpose(x, (0, 1, 3, 2, 4)), (-1, rows, columns, depth))
        kernel = ops.transpose(ops.reshape(kernel, (taps, stride, taps, stride * channels, -1)), (0, 2, 1, 3, 4))
        return ops.conv(x, ops.reshape(kernel, (taps, taps, depth, -1)), data_format="channels_last")


class HeldDropout(TrainingLayer):
    """One mask for the whole batch, which the learner holds through a rollout and its update."""

    def __init__(self, stock: keras.Layer, dtype: str, shape: Sequence[int]) -> None:
        super().__init__(stock, dtype)
        self.mask = self.add_weight(tuple(shape), "ones", "float32", trainable=False)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return (rng.random(self.mask.shape) >= self.stock.rate) / (1 - self.stock.rate)

    def call(self, x: Tensor, training: bool | None = None) -> Tensor:
        return x * ops.cast(self.mask, self.compute_dtype) if training else x


class LayerNorm(TrainingLayer):
    """Works in float32, whatever the precision."""

    def call(self, x: Tensor) -> Tensor:
        x = ops.cast(x, "float32")
        x -= ops.mean(x, axis=-1, keepdims=True)
        x *= ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + self.stock.epsilon)
        return ops.cast(x * self.stock.gamma.value + self.stock.beta.value, self.compute_dtype)


class DebiasedBatchNorm(TrainingLayer):
    """Keeps what the batches so far weigh, so that the running averages' starting values bias nothing."""

    def __init__(self, stock: keras.Layer, dtype: str) -> None:
        super().__init__(stock, dtype)
        self.mass = self.add_weight((), "zeros", "float32", trainable=False)

    def call(self, x: Tensor, training: bool | None = None) -> Tensor:
        stock, x = self.stock, ops.cast(x, "float32")
        centre, spread = stock.moving_mean.value, stock.moving_variance.value
        if training and stock.trainable:
            others = tuple(range(len(x.shape) - 1))
            centre = ops.mean(x, axis=others)
            spread = ops.mean(ops.square(x - centre), axis=others)
            self.mass.assign(stock.momentum * self.mass.value + (1 - stock.momentum))
            for average, moment in ((stock.moving_mean, centre), (stock.moving_variance, spread)):
                average.assign(average.value + (1 - stock.momentum) / self.mass.value * (moment - average.value))
        gain = stock.gamma.value * ops.rsqrt(spread + stock.epsilon)
        return ops.cast((x - centre) * gain + stock.beta.value, self.compute_dtype)


def training_layer(layer: keras.Layer, dtype: str) -> keras.Layer:
    """The layer itself, unless a class here does all that it is configured to do."""
    if not type(layer).__module__.startswith("keras."):  # a subclass may have a `call` of its own
        return layer
    last = (-1, len(getattr(layer.output, "shape", ())) - 1)
    match layer:
        case layers.Dense():
            return Dense(layer, dtype)
        case layers.Conv2D(data_format="channels_last"):
            return Convolution(layer, dtype)
        case layers.Dropout(noise_shape=None):
            return HeldDropout(layer, dtype, layer.output.shape[1:])
        case layers.LayerNormalization(axis=[axis], center=True, scale=True, rms_scaling=False) if axis in last:
            return LayerNorm(layer, dtype)
        case layers.BatchNormalization(axis=axis, center=True, scale=True) if axis in last:
            return layer if getattr(layer, "renorm", False) else DebiasedBatchNorm(layer, dtype)
    return layer


def statistics(layer: keras.Layer) -> list[keras.Variable]:
    """What a checkpoint keeps of it beside its weights."""
    if isinstance(layer, DebiasedBatchNorm):
        return [*layer.stock.non_trainable_variables, layer.mass]
    return [] if isinstance(layer, HeldDropout) else layer.non_trainable_variables


def rewired(
    trunk: keras.Model, training_layers: dict[str, keras.Layer], input_dtype: str, precision: str
) -> keras.Model:
    """The trunk with these layers for those of their names, as a model that gives each layer's output by name."""
    outputs = {}

    def call(stock: keras.Layer, *inputs: Any, **keywords: Any) -> Tensor:
        layer = training_layers.get(stock.name, stock)
        if layer is not stock:
            output = layer(*inputs)
        elif type(layer) is layers.Rescaling:  # where bytes become floats
            output = ops.cast(layer(*inputs), precision)
        elif keras.tree.flatten(inputs)[0].dtype == "bfloat16" and isinstance(layer, keras.Layer) and not layer.weights:
            output = layer.from_config(layer.get_config() | {"dtype": precision})(*inputs, **keywords)
        else:
            output = layer(*inputs, **keywords)
        outputs[stock.name] = output
        return output

    observations = keras.Input(trunk.input.shape[1:], dtype=input_dtype)
    clone = keras.models.clone_model(trunk, observations, lambda layer: layer, call)
    return keras.Model(observations, outputs | {"features": clone.output}, name="trunk")
