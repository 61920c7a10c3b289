"""Convolutions that work out the visible part of a centred observation, then the layers of `mlp-v2`."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    x = layers.Rescaling(1 / 64, -2, name="pixels")(blocks.ahead(observations))
    x = blocks.rectified_convolution(x, "patches", 96, blocks.TILE, blocks.TILE)
    for number, size in enumerate((1, 3), 1):
        x = blocks.rectified_convolution(x, f"conv{number}", 32, size, gain=blocks.RELU_GAIN, padding="same")
    x = blocks.Convolution(8, 1, padding="same", kernel_initializer=Orthogonal(0.3), name="planes")(x)
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations, 12)]
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128)
