"""Checks a user's Keras layer or model as a trunk, from pixels in [0, 1] to a vector of features."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets.weights import Shape

_UNSEEN_ACTIVATIONS = 32  # for each number in an observation; a guess at layers that do not say, near IMPALA's own


def built_trunk(make_trunk: Callable[[], keras.Layer], observation_shape: Shape) -> keras.Layer:
    """One that is returned already built keeps its weights."""
    trunk = make_trunk()
    if not isinstance(trunk, keras.Layer):
        raise SettingsError(f"the network function must return a Keras layer or model, not {type(trunk).__name__}")
    expected = getattr(trunk, "input_shape", None)
    if isinstance(expected, tuple) and not _fits(expected[1:], observation_shape):
        raise SettingsError(
            f"the network takes inputs of shape {expected[1:]}, and observations are {observation_shape}"
        )
    if isinstance(trunk, keras.Sequential) and not trunk.built:  # a call would tie its clones to one batch size
        trunk.build((None, *observation_shape))
    shape = tuple(trunk(ops.zeros((2, *observation_shape))).shape[1:])
    if len(shape) != 1:
        raise SettingsError(f"the network must give one vector of features per frame, not the shape {shape}")
    return trunk


def own_copy(make_trunk: Callable[[], keras.Layer], in_use: keras.Layer) -> keras.Layer:
    """The function may return the same trunk, or parts of it, each time."""
    trunk = make_trunk()
    if {*map(id, trunk.variables)}.isdisjoint(map(id, in_use.variables)):
        return trunk
    return keras.models.clone_model(trunk, recursive=True) if isinstance(trunk, keras.Model) else copy.deepcopy(trunk)


def _fits(expected: tuple[int | None, ...], shape: Shape) -> bool:
    return len(expected) == len(shape) and all(side in (None, real) for side, real in zip(expected, shape, strict=True))


def _leaves(layer: keras.Layer) -> Iterator[keras.Layer]:
    if isinstance(layer, keras.Sequential | keras.Function):
        for inner in layer.layers:
            yield from _leaves(inner)
    else:
        yield layer


def activations(trunk: keras.Layer, observation_size: int) -> int:
    """About how many numbers a sample's forward pass makes."""
    leaves = list(_leaves(trunk))
    shapes: list[Any] = [getattr(getattr(layer, "output", None), "shape", (None, None))[1:] for layer in leaves]
    if len(leaves) == 1 or any(None in shape for shape in shapes):
        return _UNSEEN_ACTIVATIONS * observation_size
    return observation_size + 2 * sum(map(math.prod, shapes))  # a layer may hold an activation function too
