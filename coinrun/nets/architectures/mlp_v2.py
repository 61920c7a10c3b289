"""For centred observations: their planes, and the player's motion as marks, into the layers of `mlp`."""

import numpy as np
from keras import layers

from coinrun.env.observations import CENTRED
from coinrun.nets.architectures import blocks
from coinrun.nets.backend import Tensor
from coinrun.settings.settings import Settings

_GAINS = (1, 1, 1, 3, 3, 3, 1, 1)  # of the planes: a monster is small, and matters most
_MARKS = 12


def trunk(observations: Tensor, settings: Settings) -> Tensor:
    depth = settings.frame_stack
    frames = layers.Permute((2, 1), name="frames")(layers.Reshape((depth, -1), name="stack")(observations))
    planes = blocks.Flatten(name="planes_row")(layers.Cropping1D((0, CENTRED.scalars), name="squares")(frames))
    planes = layers.Rescaling((np.repeat(_GAINS, CENTRED.squares * depth) / 255).tolist(), name="planes")(planes)
    scalars = layers.Cropping1D((len(_GAINS) * CENTRED.squares, 0), name="scalars")(frames)
    motion = blocks.marks(layers.Reshape((-1, 1), name="scalars_column")(scalars), "motion", _MARKS)
    return blocks.residual_layers(layers.Concatenate(name="sight")([planes, motion]), 128)
