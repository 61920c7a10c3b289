"""The architectures that turn pixels into features."""

import math
from collections.abc import Callable

import keras
from keras import ops

from coinrun.errors import SettingsError
from coinrun.learn.backend import Tensor
from coinrun.learn.layers import Pass, Stack
from coinrun.learn.weights import constant, glorot_uniform, orthogonal
from coinrun.runs.settings import Settings

_TILE = 5  # pixels, at the usual size and zoom
_IMPALA_WIDTHS = {"impala": (16, 32, 32), "impalalarge": (32, 64, 64, 64, 64)}


def built_in(stack: Stack, settings: Settings) -> None:
    if settings.architecture == "mosaic":
        _mosaic(stack)
        return
    stack.scale_pixels()
    if settings.architecture in _IMPALA_WIDTHS:
        _impala(stack, settings)
    else:
        _nature(stack)


def _nature(stack: Stack) -> None:
    initialiser = orthogonal(math.sqrt(2))
    for filters, size, stride in ((32, 8, 4), (64, 4, 2), (64, 3, 1)):
        stack.convolution(filters, size, stride, "valid", initialiser, bias_shape=(1, filters, 1, 1))
        stack.relu()
    stack.dense(512, initialiser)
    stack.relu()


def _mosaic(stack: Stack) -> None:
    """Reads the picture in patches the size of a tile, making a small map for two dense layers."""
    height, width, channels = stack.shape
    top, left = height % _TILE, width % _TILE  # the player needs to see below and ahead
    stack.append(
        lambda x, run: ops.cast(ops.cast(x[:, top:, left:], "float32") * (1 / 64) - 2, stack.dtype),
        (height - top, width - left, channels),
    )
    for filters, size, stride, padding in ((32, _TILE, _TILE, "valid"), (16, 3, 1, "same")):
        stack.convolution(filters, size, stride, padding, orthogonal(1), bias_shape=(filters,))
        stack.relu()
    for units in (256, 128):
        stack.dense(units, orthogonal(math.sqrt(2)))
        stack.relu()


def _impala(stack: Stack, settings: Settings) -> None:
    def convolution(filters: int) -> None:
        stack.convolution(filters, 3, 1, "same", glorot_uniform, bias_shape=(filters,))
        if settings.dropout:
            stack.dropout(settings.dropout)
        if settings.use_batch_norm:
            stack.batch_norm()

    for width in _IMPALA_WIDTHS[settings.architecture]:
        convolution(width)
        stack.max_pool()
        for _ in range(2):
            with stack.residual():
                stack.relu()
                convolution(width)
                stack.relu()
                convolution(width)
    stack.relu()
    stack.dense(256, glorot_uniform)
    stack.relu()


def custom(stack: Stack, make_trunk: Callable[[], keras.Layer], seed: int) -> None:
    """A user's Keras layer or model, which maps pixels in [0, 1] to a vector of features."""
    keras.utils.set_random_seed(seed % 2**32)  # Keras's initialisers have no other source of seeds
    trunk = make_trunk()
    if not isinstance(trunk, keras.Layer):
        raise SettingsError(f"the network function must return a Keras layer or model, not {type(trunk).__name__}")
    shape = tuple(trunk(ops.zeros((1, *stack.shape))).shape[1:])
    if len(shape) != 1:
        raise SettingsError(f"the network must give one vector of features per frame, not the shape {shape}")
    if any("float" not in variable.dtype for variable in trunk.non_trainable_variables):
        raise SettingsError("the network has a random layer, such as Dropout, which would falsify PPO's ratio")
    for variable in trunk.trainable_variables:
        stack.weights.add(
            tuple(variable.shape), constant(variable.numpy()), decays=variable.name not in ("bias", "beta")
        )
    for variable in trunk.non_trainable_variables:
        stack.statistics.add(tuple(variable.shape), constant(variable.numpy()))

    def layer(x: Tensor, run: Pass) -> Tensor:
        weights = run.weights[: len(trunk.trainable_variables)]
        features, statistics = trunk.stateless_call(weights, run.statistics, x, training=run.batch_statistics)
        run.statistics[:] = statistics
        return features

    stack.scale_pixels()
    stack.append(layer, shape)
