"""Runs a user's Keras layer or model as a trunk, from pixels in [0, 1] to a vector of features."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from coinrun.errors import SettingsError
from coinrun.nets.backend import Tensor
from coinrun.nets.weights import Layouts, Pass, Shape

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
    shape = tuple(trunk(ops.zeros((2, *observation_shape))).shape[1:])
    if len(shape) != 1:
        raise SettingsError(f"the network must give one vector of features per frame, not the shape {shape}")
    if any("float" not in variable.dtype for variable in trunk.non_trainable_variables):
        raise SettingsError("the network has a random layer, such as Dropout, which would falsify PPO's ratio")
    return trunk


class CustomTrunk:
    def __init__(self, trunk: keras.Layer, layouts: Layouts, observation_shape: Shape) -> None:
        self.layer = trunk
        for variable in trunk.trainable_variables:
            layouts.weights.add_variable(variable)
        for variable in trunk.non_trainable_variables:
            layouts.statistics.add_variable(variable)
        self._weight_count = len(trunk.trainable_variables)
        self._statistics_count = len(trunk.non_trainable_variables)
        leaves = list(_leaves(trunk))
        self.activations = _activations(leaves, math.prod(observation_shape))
        # A frozen layer keeps no running statistics. A loss beyond the weights' penalties may be of the whole batch.
        self.mixes_samples = any(layer.trainable and layer.non_trainable_variables for layer in leaves)
        self.mixes_samples |= len(trunk.losses) > sum(bool(weight.regularizer) for weight in trunk.trainable_weights)

    def __call__(self, observations: Tensor, run: Pass) -> dict[str, Tensor]:
        pixels = ops.cast(observations, "float32") * (1 / 255)
        own = slice(self._statistics_count)
        features, run.statistics[own], penalties = self.layer.stateless_call(
            run.weights[: self._weight_count], run.statistics[own], pixels, training=run.training, return_losses=True
        )
        run.penalties += penalties
        return {"features": features}


def _fits(expected: tuple[int | None, ...], shape: Shape) -> bool:
    return len(expected) == len(shape) and all(side in (None, real) for side, real in zip(expected, shape, strict=True))


def _leaves(layer: keras.Layer) -> Iterator[keras.Layer]:
    if isinstance(layer, keras.Sequential | keras.Function):
        for inner in layer.layers:
            yield from _leaves(inner)
    else:
        yield layer


def _activations(leaves: list[keras.Layer], observation_size: int) -> int:
    """About how many numbers a sample's forward pass makes."""
    shapes: list[Any] = [getattr(getattr(layer, "output", None), "shape", (None, None))[1:] for layer in leaves]
    if len(leaves) == 1 or any(None in shape for shape in shapes):
        return _UNSEEN_ACTIVATIONS * observation_size
    return observation_size + 2 * sum(map(math.prod, shapes))  # a layer may hold an activation function too
