"""For symbolic observations: the map below, above and ahead of the player, and its own place and motion."""

from keras import layers

from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

_SYMBOL_PLANES = 13


def trunk(symbols: Tensor, settings: Settings) -> Tensor:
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
