"""Makes a small map of the picture for two dense layers."""

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    x = blocks.rectified_convolution(blocks.patches(observations, 32), "conv1", 16, 3, padding="same")
    return blocks.dense_layers(blocks.Flatten(name="map")(x), (256, 128))
