"""Every fourth pixel of every fourth row, which is enough for a picture in large, flat colours, such as the maze's."""

from keras import layers

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

_STRIDE = 4


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    _, height, width, channels = observations.shape
    x = blocks.Cropping(((0, height % _STRIDE), (0, width % _STRIDE)), name="window")(observations)
    x = layers.Reshape((height // _STRIDE, _STRIDE, -1), name="strips")(x)
    to_the_middle = (_STRIDE // 2, _STRIDE // 2 - 1)
    x = blocks.Cropping(((0, 0), to_the_middle), name="rows")(x)
    x = layers.Reshape((-1, _STRIDE, channels), name="runs")(x)
    x = blocks.Flatten(name="thumbnail")(blocks.Cropping(((0, 0), to_the_middle), name="columns")(x))
    return blocks.residual_layers(layers.Rescaling(1 / 128, -1, name="pixels")(x), 128, count=1)
