"""The network of Mnih et al. 2015."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    x = layers.Rescaling(1 / 255, name="pixels")(observations)
    for number, (filters, size, stride) in enumerate(((32, 8, 4), (64, 4, 2), (64, 3, 1)), 1):
        x = blocks.rectified_convolution(x, f"conv{number}", filters, size, stride, blocks.RELU_GAIN)
    return blocks.last_layers(x, 512, Orthogonal(blocks.RELU_GAIN))
