"""Holds the masks of the Dropout layers in a user's trunk, however deep they lie in it."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import keras
from keras import ops

from coinrun.nets.backend import Tensor
from coinrun.nets.layers import HeldDropout
from coinrun.nets.weights import Shape


class TrunkDropouts:
    """A mask for each use of each such layer, in the order of a forward pass."""

    def __init__(self, trunk: keras.Layer, observation_shape: Shape) -> None:
        nested = trunk._flatten_layers()
        self._stock = [each for each in nested if isinstance(each, keras.layers.Dropout) and _has_keras_call(each)]
        self.layers: list[HeldDropout] = []

        def note(layer: keras.Layer, inputs: Tensor, training: bool | None = None) -> Tensor:
            noise = layer.noise_shape or inputs.shape
            shape = [size or whole for size, whole in zip(noise[1:], inputs.shape[1:], strict=True)]
            self.layers.append(HeldDropout(layer, layer.compute_dtype, shape))
            return inputs

        if self._stock:
            with self._calling(note):
                trunk(ops.zeros((2, *observation_shape)))

    def held(self) -> contextlib.AbstractContextManager[None]:
        """For one forward pass, inside a `Scope`, which keeps other threads out."""
        uses = itertools.cycle(self.layers)
        return self._calling(lambda layer, inputs, training=None: next(uses).call(inputs, training))

    @contextlib.contextmanager
    def _calling(self, call: Callable[..., Any]) -> Iterator[None]:
        for layer in self._stock:
            vars(layer)["call"] = functools.partial(call, layer)
        try:
            yield
        finally:
            for layer in self._stock:
                del vars(layer)["call"]


def _has_keras_call(layer: keras.Layer) -> bool:
    return type(layer).call.__module__.startswith("keras.")
