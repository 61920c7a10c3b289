"""The residual network of Espeholt et al. 2018."""

import functools
from collections.abc import Sequence

import keras
from keras import layers

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

WIDTHS = (16, 32, 32)


def trunk(observations: Tensor, settings: Settings, widths: Sequence[int] = WIDTHS) -> Tensor:
    pixels = layers.Rescaling(1 / 255, name="pixels")(observations)
    return stages(pixels, widths, dropout=settings.dropout, batch_norm=bool(settings.use_batch_norm))


large_trunk = functools.partial(trunk, widths=(32, 64, 64, 64, 64))


def stages(
    x: Tensor,
    widths: Sequence[int],
    units: int = 256,
    global_pooling: bool = False,
    dropout: float = 0.0,
    batch_norm: bool = False,
) -> Tensor:
    def convolution(x: Tensor, filters: int, name: str) -> Tensor:
        x = blocks.Convolution(filters, 3, padding="same", name=name)(x)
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
    return blocks.last_layers(x, units, keras.initializers.GlorotUniform())
