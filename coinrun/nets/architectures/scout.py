"""A map of 7 numbers for each patch, beside the greys of the two velocity squares."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    x = blocks.patches(observations, 96)
    for number, size in enumerate((1, 3), 1):
        x = blocks.rectified_convolution(x, f"conv{number}", 32, size, gain=blocks.RELU_GAIN, padding="same")
    x = blocks.Convolution(7, 1, padding="same", kernel_initializer=Orthogonal(0.3), name="planes")(x)
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations)]
    return blocks.dense_layers(layers.Concatenate(name="sight")(seen), (384, 256, 256))
