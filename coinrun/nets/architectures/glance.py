"""Reads 8 numbers from each patch below, above and ahead of the player, for the layers of `mlp`."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    _, height, width, _ = observations.shape
    window = blocks.Cropping(((height // 10, height // 30), (width // 4, 0)), name="ahead")(observations)
    x = layers.Dense(8, kernel_initializer=Orthogonal(0.5), name="planes")(blocks.patches(window, 24))
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations)]
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128)
