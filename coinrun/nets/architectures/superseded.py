"""The trunks that their `-v2` kin replace. They stay because checkpoints name them."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

_SYMBOL_PLANES = 13


def mlp(symbols: Tensor, settings: Settings) -> Tensor:
    """For symbolic observations: the map below, above and ahead of the player, and its own place and motion."""
    around = blocks.Cropping(((1, 1), (3, 1)), name="window")(symbols)
    seen = [
        _planes(around, "tiles", range(5), 1),
        _planes(around, "monsters", range(5, 8), 3),  # each is spread over several cells
        _planes(blocks.Cropping(5, name="beside")(symbols), "player", range(8, 9), 4),
        _planes(blocks.Cropping(6, name="centre")(symbols), "motion", range(9, _SYMBOL_PLANES), 8, offset=-4),
    ]
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128)


def _planes(symbols: Tensor, name: str, planes: range, gain: float, offset: float = 0) -> Tensor:
    x = layers.Reshape((-1, _SYMBOL_PLANES, 1), name=f"{name}_cells")(symbols)
    x = blocks.Cropping(((0, 0), (planes.start, _SYMBOL_PLANES - planes.stop)), name=f"{name}_planes")(x)
    return layers.Rescaling(gain / 255, offset, name=name)(blocks.Flatten(name=f"{name}_row")(x))


def glance(observations: Tensor, settings: Settings) -> Tensor:
    """Reads 8 numbers from each patch below, above and ahead of the player, for the layers of `mlp`."""
    _, height, width, _ = observations.shape
    window = blocks.Cropping(((height // 10, height // 30), (width // 4, 0)), name="ahead")(observations)
    x = layers.Dense(8, kernel_initializer=Orthogonal(0.5), name="planes")(blocks.patches(window, 24))
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations)]
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128)


def scout(observations: Tensor, settings: Settings) -> Tensor:
    """A map of 7 numbers for each patch, beside the greys of the two velocity squares."""
    x = blocks.patches(observations, 96)
    for number, size in enumerate((1, 3), 1):
        x = blocks.rectified_convolution(x, f"conv{number}", 32, size, gain=blocks.RELU_GAIN, padding="same")
    x = blocks.Convolution(7, 1, padding="same", kernel_initializer=Orthogonal(0.3), name="planes")(x)
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations)]
    return blocks.dense_layers(layers.Concatenate(name="sight")(seen), (384, 256, 256))
