"""The built-in trunks, in Keras's own layers, so that a saved model opens without this package.

Each maps observations from 0 to 255 to a layer named `features`. The layers before that are `last_hidden` and
`last_dense`. Layers with weights are made in the order in which a checkpoint stores them.
"""

import functools
import math
from collections.abc import Sequence

import keras
from keras import layers
from keras.initializers import Orthogonal

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

IMPALA_WIDTHS = {"impala": (16, 32, 32), "impalalarge": (32, 64, 64, 64, 64)}
# Until its first coin, an agent's advantages are only its value's errors, and standardised they can ruin its policy.
START_WITH_NO_VALUE = ("mlp", "glance")
_RELU_GAIN = math.sqrt(2)
_TILE = 5  # pixels, at the usual size and zoom
_GAUGE_MARKS = 16
_SYMBOL_PLANES = 13

# A user's Keras configuration may put channels first.
_Convolution = functools.partial(layers.Conv2D, data_format="channels_last")
_Cropping = functools.partial(layers.Cropping2D, data_format="channels_last")
_Flatten = functools.partial(layers.Flatten, data_format="channels_last")


def built_in(observations: Tensor, settings: Settings) -> Tensor:
    if widths := IMPALA_WIDTHS.get(settings.architecture):
        pixels = layers.Rescaling(1 / 255, name="pixels")(observations)
        return impala(pixels, widths, dropout=settings.dropout, batch_norm=bool(settings.use_batch_norm))
    trunks = {"nature": _nature, "mosaic": _mosaic, "scout": _scout, "mlp": _mlp, "glance": _glance}
    return trunks[settings.architecture](observations)


def impala(
    x: Tensor,
    widths: Sequence[int],
    units: int = 256,
    global_pooling: bool = False,
    dropout: float = 0.0,
    batch_norm: bool = False,
) -> Tensor:
    def convolution(x: Tensor, filters: int, name: str) -> Tensor:
        x = _Convolution(filters, 3, padding="same", name=name)(x)
        if dropout:
            x = layers.Dropout(dropout, name=f"{name}_dropout")(x)
        return layers.BatchNormalization(name=f"{name}_norm")(x) if batch_norm else x

    for stage, width in enumerate(widths, 1):
        x = convolution(x, width, f"stage{stage}_conv")
        x = layers.MaxPooling2D(3, 2, "same", data_format="channels_last", name=f"stage{stage}_pool")(x)
        for block in (f"stage{stage}_block1", f"stage{stage}_block2"):
            change = x
            for half in (1, 2):
                change = layers.ReLU(name=f"{block}_relu{half}")(change)
                change = convolution(change, width, f"{block}_conv{half}")
            x = layers.Add(name=block)([x, change])
    x = layers.ReLU(name="maps")(x)
    if global_pooling:
        x = layers.GlobalAveragePooling2D(data_format="channels_last", name="pooled")(x)
    return _features(x, units, keras.initializers.GlorotUniform())


def _nature(observations: Tensor) -> Tensor:
    x = layers.Rescaling(1 / 255, name="pixels")(observations)
    for number, (filters, size, stride) in enumerate(((32, 8, 4), (64, 4, 2), (64, 3, 1)), 1):
        x = _rectified_convolution(x, f"conv{number}", filters, size, stride, _RELU_GAIN)
    return _features(x, 512, Orthogonal(_RELU_GAIN))


def _mosaic(observations: Tensor) -> Tensor:
    """Makes a small map of the picture for two dense layers."""
    x = _rectified_convolution(_patches(observations, 32), "conv1", 16, 3, padding="same")
    return _dense_layers(_Flatten(name="map")(x), (256, 128))


def _scout(observations: Tensor) -> Tensor:
    """A map of 7 numbers for each patch, beside the greys of the two velocity squares."""
    x = _patches(observations, 96)
    for number, size in enumerate((1, 3), 1):
        x = _rectified_convolution(x, f"conv{number}", 32, size, gain=_RELU_GAIN, padding="same")
    x = _Convolution(7, 1, padding="same", kernel_initializer=Orthogonal(0.3), name="planes")(x)
    seen = [_Flatten(name="map")(x), *_velocity_gauges(observations)]
    return _dense_layers(layers.Concatenate(name="sight")(seen), (384, 256, 256))


def _mlp(symbols: Tensor) -> Tensor:
    """For symbolic observations: the map below, above and ahead of the player, and its own place and motion."""
    around = _Cropping(((1, 1), (3, 1)), name="window")(symbols)
    seen = [
        _planes(around, "tiles", range(5), 1),
        _planes(around, "monsters", range(5, 8), 3),  # each is spread over several cells
        _planes(_Cropping(5, name="beside")(symbols), "player", range(8, 9), 4),
        _planes(_Cropping(6, name="centre")(symbols), "motion", range(9, _SYMBOL_PLANES), 8, offset=-4),
    ]
    return _residual_layers(layers.Concatenate(name="sight")(seen), 128)


def _planes(symbols: Tensor, name: str, planes: range, gain: float, offset: float = 0) -> Tensor:
    x = layers.Reshape((-1, _SYMBOL_PLANES, 1), name=f"{name}_cells")(symbols)
    x = _Cropping(((0, 0), (planes.start, _SYMBOL_PLANES - planes.stop)), name=f"{name}_planes")(x)
    return layers.Rescaling(gain / 255, offset, name=name)(_Flatten(name=f"{name}_row")(x))


def _glance(observations: Tensor) -> Tensor:
    """Reads 8 numbers from each patch below, above and ahead of the player, for the layers of `_mlp`."""
    _, height, width, _ = observations.shape
    window = _Cropping(((height // 10, height // 30), (width // 4, 0)), name="ahead")(observations)
    x = layers.Dense(8, kernel_initializer=Orthogonal(0.5), name="planes")(_patches(window, 24))
    seen = [_Flatten(name="map")(x), *_velocity_gauges(observations)]
    return _residual_layers(layers.Concatenate(name="sight")(seen), 128)


def _patches(observations: Tensor, filters: int) -> Tensor:
    """Reads the picture in patches the size of a tile."""
    _, height, width, _ = observations.shape
    spare = ((height % _TILE, 0), (width % _TILE, 0))  # the player needs to see below and ahead
    pixels = layers.Rescaling(1 / 64, -2, name="pixels")(_Cropping(spare, name="window")(observations))
    return _rectified_convolution(pixels, "patches", filters, _TILE, _TILE)


def _velocity_gauges(observations: Tensor) -> list[Tensor]:
    """Each square's grey as a row of marks, which rise in turn from -0.5 to 0.5 as it brightens."""
    _, height, width, channels = observations.shape
    row = height // 10
    gauges = []
    for name, column in (("vx", row), ("vy", 3 * row)):
        x = _Cropping(((row, height - row - 1), (column, width - column - 1)), name=f"{name}_pixel")(observations)
        x = layers.Reshape((channels, 1), name=f"{name}_channels")(x)
        x = layers.Cropping1D((channels - 1, 0), name=f"{name}_grey")(x)
        x = layers.UpSampling1D(_GAUGE_MARKS, name=f"{name}_copies")(x)
        offsets = [-mark for mark in range(_GAUGE_MARKS)]
        x = layers.Rescaling(_GAUGE_MARKS / 256, offsets, name=f"{name}_marks")(_Flatten(name=f"{name}_row")(x))
        x = layers.ReLU(max_value=1, name=f"{name}_filled")(x)
        gauges.append(layers.Rescaling(1, -0.5, name=name)(x))
    return gauges


def _rectified_convolution(
    x: Tensor, name: str, filters: int, size: int, stride: int = 1, gain: float = 1, padding: str = "valid"
) -> Tensor:
    if padding == "valid" and min(x.shape[1:3]) < size:
        raise SettingsError("the observation is too small for this network: raise --obs-size, or take another network")
    x = _Convolution(filters, size, stride, padding, kernel_initializer=Orthogonal(gain), name=name)(x)
    return layers.ReLU(name=f"{name}_relu")(x)


def _dense_layers(x: Tensor, widths: Sequence[int]) -> Tensor:
    for number, units in enumerate(widths[:-1], 1):
        x = layers.Dense(units, kernel_initializer=Orthogonal(_RELU_GAIN), name=f"dense{number}")(x)
        x = layers.ReLU(name=f"dense{number}_relu")(x)
    return _features(x, widths[-1], Orthogonal(_RELU_GAIN))


def _residual_layers(x: Tensor, units: int) -> Tensor:
    x = layers.Dense(units, kernel_initializer=Orthogonal(_RELU_GAIN), name="embedding")(x)
    for block in ("block1", "block2"):
        change = layers.LayerNormalization(name=f"{block}_norm")(x)
        change = layers.ReLU(name=f"{block}_relu")(change)
        change = layers.Dense(units, kernel_initializer=Orthogonal(1), name=f"{block}_dense")(change)
        x = layers.Add(name=block)([x, change])
    x = layers.ReLU(name="last_relu")(layers.LayerNormalization(name="last_norm")(x))
    return _features(x, units, Orthogonal(_RELU_GAIN))


def _features(x: Tensor, units: int, initialiser: keras.Initializer) -> Tensor:
    x = _Flatten(name="last_hidden")(x)
    x = layers.Dense(units, kernel_initializer=initialiser, name="last_dense")(x)
    return layers.ReLU(name="features")(x)
