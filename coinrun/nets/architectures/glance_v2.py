"""`glance` with a deeper view, down to the picture's edge, so that it sees more of where a jump will land."""

from keras import layers
from keras.initializers import Orthogonal

from coinrun.nets.architectures import blocks
from coinrun.nets.architectures.blocks import TILE
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    x = blocks.ahead(observations)
    rows, columns, channels = x.shape[1] // TILE, x.shape[2] // TILE, x.shape[3]
    # Without a convolution, XLA can compile all of the network on a CPU too.
    x = layers.Reshape((rows, TILE, columns, TILE * channels), name="strips")(x)
    x = layers.Reshape((rows, columns, -1), name="tiles")(layers.Permute((1, 3, 2, 4), name="gathered")(x))
    x = layers.Rescaling(1 / 64, -2, name="pixels")(x)
    x = layers.ReLU(name="patches_relu")(layers.Dense(32, kernel_initializer=Orthogonal(1), name="patches")(x))
    x = layers.Dense(8, kernel_initializer=Orthogonal(0.5), name="planes")(x)
    seen = [blocks.Flatten(name="map")(x), *blocks.velocity_gauges(observations)]
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128)
