"""The architectures that turn pixels into features."""

import math
from collections.abc import Callable

import keras
import numpy as np
from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.layers import Pass, Stack
from coinrun.nets.weights import constant, glorot_uniform, orthogonal
from coinrun.runs.settings import Settings

SCOUT_PLANES = 7
_GAUGE_STEP = 16  # of grey
_TILE = 5  # pixels, at the usual size and zoom
_IMPALA_WIDTHS = {"impala": (16, 32, 32), "impalalarge": (32, 64, 64, 64, 64)}


def built_in(stack: Stack, settings: Settings) -> None:
    if settings.architecture == "mosaic":
        _mosaic(stack)
    elif settings.architecture == "scout":
        scout_eyes(stack)
        scout_mind(stack)
    elif settings.architecture == "nature":
        _nature(stack)
    else:
        _impala(stack, settings)


def _nature(stack: Stack) -> None:
    stack.scale_pixels()
    initialiser = orthogonal(math.sqrt(2))
    for filters, size, stride in ((32, 8, 4), (64, 4, 2), (64, 3, 1)):
        stack.convolution(filters, size, stride, "valid", initialiser, bias_shape=(1, filters, 1, 1))
        stack.relu()
    stack.dense(512, initialiser)
    stack.relu()


def _mosaic(stack: Stack) -> None:
    """Makes a small map of the picture for two dense layers."""
    _patches(stack, 32)
    stack.convolution(16, 3, 1, "same", orthogonal(1), bias_shape=(16,))
    stack.relu()
    _dense_layers(stack, (256, 128))


def scout_eyes(stack: Stack) -> None:
    """A map of SCOUT_PLANES numbers for each patch, then the greys of the two velocity squares as gauges."""
    middle = stack.shape[0] // 10  # of the first square
    marks = np.arange(0, 256, _GAUGE_STEP, dtype=np.float32)

    def gauges(x: Tensor, run: Pass) -> Tensor:
        greys = ops.cast(ops.stack([x[:, middle, middle, -1:], x[:, middle, 3 * middle, -1:]], axis=1), "float32")
        return ops.cast(ops.clip((greys - marks) / _GAUGE_STEP, 0, 1) - 0.5, stack.dtype)

    with stack.beside(gauges, 2 * len(marks)):
        _patches(stack, 96)
        for size in (1, 3):
            stack.convolution(32, size, 1, "same", orthogonal(math.sqrt(2)), bias_shape=(32,))
            stack.relu()
        stack.convolution(SCOUT_PLANES, 1, 1, "same", orthogonal(0.3), bias_shape=(SCOUT_PLANES,))


def scout_mind(stack: Stack) -> None:
    _dense_layers(stack, (384, 256, 256))


def _patches(stack: Stack, filters: int) -> None:
    """Reads the picture in patches the size of a tile."""
    height, width, channels = stack.shape
    top, left = height % _TILE, width % _TILE  # the player needs to see below and ahead
    stack.append(
        lambda x, run: ops.cast(ops.cast(x[:, top:, left:], "float32") * (1 / 64) - 2, stack.dtype),
        (height - top, width - left, channels),
    )
    stack.convolution(filters, _TILE, _TILE, "valid", orthogonal(1), bias_shape=(filters,))
    stack.relu()


def _dense_layers(stack: Stack, widths: tuple[int, ...]) -> None:
    for units in widths:
        stack.dense(units, orthogonal(math.sqrt(2)))
        stack.relu()


def _impala(stack: Stack, settings: Settings) -> None:
    def convolution(filters: int) -> None:
        stack.convolution(filters, 3, 1, "same", glorot_uniform, bias_shape=(filters,))
        if settings.dropout:
            stack.dropout(settings.dropout)
        if settings.use_batch_norm:
            stack.batch_norm()

    stack.scale_pixels()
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
