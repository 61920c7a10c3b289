"""For the maze: the walls and coins of the 9 x 9 centred squares round the player, which its picture also spans."""

from keras import layers

from coinrun.env.observations import CENTRED
from coinrun.errors import SettingsError
from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings, env_options

_REACH = 4  # squares on each side of the player
_PLANES = {"solid": (2 / 255, -1), "coin": (4 / 255, 0)}  # the gain and offset of each: a coin is rare


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    if env_options(settings).traits.is_wide:
        raise SettingsError(f"--architecture nearby sees only walls and coins, so it cannot play {settings.game_type}")
    (row, column), depth = CENTRED.in_the_middle, settings.frame_stack
    window = ((row - _REACH, CENTRED.rows - 1 - row - _REACH), (column - _REACH, CENTRED.columns - 1 - column - _REACH))
    frames = layers.Permute((2, 1), name="frames")(layers.Reshape((depth, -1), name="stack")(observations))
    seen = []
    for name, scale in _PLANES.items():
        first = CENTRED.planes.index(name) * CENTRED.squares
        x = layers.Cropping1D((first, frames.shape[1] - first - CENTRED.squares), name=f"{name}_squares")(frames)
        x = layers.Reshape((CENTRED.rows, CENTRED.columns, depth), name=f"{name}_grid")(x)
        x = blocks.Flatten(name=f"{name}_row")(blocks.Cropping(window, name=f"{name}_window")(x))
        seen.append(layers.Rescaling(*scale, name=name)(x))
    return blocks.residual_layers(layers.Concatenate(name="sight")(seen), 128, count=1)
