"""What several trunks are made of."""

import functools
import math
from collections.abc import Sequence

import keras
from keras import layers
from keras.initializers import Orthogonal

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor

RELU_GAIN = math.sqrt(2)
TILE = 5  # pixels, at the usual size and zoom

# A user's Keras configuration may put channels first.
Convolution = functools.partial(layers.Conv2D, data_format="channels_last")
Cropping = functools.partial(layers.Cropping2D, data_format="channels_last")
Flatten = functools.partial(layers.Flatten, data_format="channels_last")


def patches(observations: Tensor, filters: int) -> Tensor:
    """Reads the picture in patches the size of a tile."""
    _, height, width, _ = observations.shape
    spare = ((height % TILE, 0), (width % TILE, 0))  # the player needs to see below and ahead
    pixels = layers.Rescaling(1 / 64, -2, name="pixels")(Cropping(spare, name="window")(observations))
    return rectified_convolution(pixels, "patches", filters, TILE, TILE)


def ahead(observations: Tensor) -> Tensor:
    """Whole tiles, up to the picture's right and lower edges: 11 x 10 of them at the usual size."""
    _, height, width, _ = observations.shape
    rows, columns = height * 7 // 8 // TILE, width * 4 // 5 // TILE
    return Cropping(((height - rows * TILE, 0), (width - columns * TILE, 0)), name="ahead")(observations)


def velocity_gauges(observations: Tensor, count: int = 16) -> list[Tensor]:
    """The grey of each velocity square, as `count` `marks`."""
    _, height, width, channels = observations.shape
    row = height // 10
    gauges = []
    for name, column in (("vx", row), ("vy", 3 * row)):
        x = Cropping(((row, height - row - 1), (column, width - column - 1)), name=f"{name}_pixel")(observations)
        x = layers.Reshape((channels, 1), name=f"{name}_channels")(x)
        x = layers.Cropping1D((channels - 1, 0), name=f"{name}_grey")(x)
        gauges.append(marks(x, name, count))
    return gauges


def marks(column: Tensor, name: str, count: int) -> Tensor:
    """Each byte of a column as a row of marks, which rise in turn from -0.5 to 0.5 as it grows."""
    x = Flatten(name=f"{name}_row")(layers.UpSampling1D(count, name=f"{name}_copies")(column))
    offsets = [-mark for mark in range(count)] * column.shape[1]
    x = layers.ReLU(max_value=1, name=f"{name}_filled")(layers.Rescaling(count / 256, offsets, name=f"{name}_marks")(x))
    return layers.Rescaling(1, -0.5, name=name)(x)


def rectified_convolution(
    x: Tensor, name: str, filters: int, size: int, stride: int = 1, gain: float = 1, padding: str = "valid"
) -> Tensor:
    if padding == "valid" and min(x.shape[1:3]) < size:
        raise SettingsError("the observation is too small for this network: raise --obs-size, or take another network")
    x = Convolution(filters, size, stride, padding, kernel_initializer=Orthogonal(gain), name=name)(x)
    return layers.ReLU(name=f"{name}_relu")(x)


def dense_layers(x: Tensor, widths: Sequence[int]) -> Tensor:
    for number, units in enumerate(widths[:-1], 1):
        x = layers.Dense(units, kernel_initializer=Orthogonal(RELU_GAIN), name=f"dense{number}")(x)
        x = layers.ReLU(name=f"dense{number}_relu")(x)
    return last_layers(x, widths[-1], Orthogonal(RELU_GAIN))


def residual_layers(x: Tensor, units: int, count: int = 2) -> Tensor:
    x = layers.Dense(units, kernel_initializer=Orthogonal(RELU_GAIN), name="embedding")(x)
    for block in (f"block{number + 1}" for number in range(count)):
        change = layers.LayerNormalization(name=f"{block}_norm")(x)
        change = layers.ReLU(name=f"{block}_relu")(change)
        change = layers.Dense(units, kernel_initializer=Orthogonal(1), name=f"{block}_dense")(change)
        x = layers.Add(name=block)([x, change])
    x = layers.ReLU(name="last_relu")(layers.LayerNormalization(name="last_norm")(x))
    return last_layers(x, units, Orthogonal(RELU_GAIN))


def last_layers(x: Tensor, units: int, initialiser: keras.Initializer) -> Tensor:
    x = Flatten(name="last_hidden")(x)
    x = layers.Dense(units, kernel_initializer=initialiser, name="last_dense")(x)
    return layers.ReLU(name="features")(x)
