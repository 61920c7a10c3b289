"""A network's parameters as one flat vector, which makes Adam and the sum over ranks single operations."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from coinrun.nets.backend import Tensor

Shape = tuple[int, ...]
Initialiser = Callable[[np.random.Generator, Shape], np.ndarray]


def orthogonal(gain: float) -> Initialiser:
    def draw(rng: np.random.Generator, shape: Shape) -> np.ndarray:
        rows, columns = math.prod(shape[:-1]), shape[-1]
        q, r = np.linalg.qr(rng.standard_normal((max(rows, columns), min(rows, columns))))
        q *= np.sign(np.diag(r))
        return gain * (q if rows >= columns else q.T).reshape(shape)

    return draw


def glorot_uniform(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1])))
    return rng.uniform(-limit, limit, shape)


def constant(value: float | np.ndarray) -> Initialiser:
    return lambda rng, shape: np.broadcast_to(value, shape)


ZEROS, ONES = constant(0.0), constant(1.0)


class Part(NamedTuple):
    shape: Shape
    initialiser: Initialiser
    decays: bool = False  # counts in the L2 penalty


class Layout:
    """Where each array lies in a flat vector. The order is that of the checkpoint."""

    def __init__(self, parts: Sequence[Part] = ()) -> None:
        self.parts = list(parts)

    def add(self, shape: Shape, initialiser: Initialiser, decays: bool = False) -> int:
        self.parts.append(Part(shape, initialiser, decays))
        return len(self.parts) - 1

    def add_kernel(self, layer: keras.Layer) -> int:
        """It is drawn as the layer says, but with NumPy, so that a seed gives the same on every back end."""
        asked = layer.kernel_initializer
        initialiser = orthogonal(asked.gain) if isinstance(asked, keras.initializers.Orthogonal) else glorot_uniform
        return self.add(tuple(layer.kernel.shape), initialiser, decays=True)

    def add_variable(self, variable: keras.Variable) -> int:
        """It starts from the value that it has now."""
        decays = variable.name not in ("bias", "beta")
        return self.add(tuple(variable.shape), constant(np.array(variable.numpy())), decays)

    @property
    def shapes(self) -> list[Shape]:
        return [part.shape for part in self.parts]

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes))

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        return flat([part.initialiser(rng, part.shape) for part in self.parts])

    def decay_mask(self) -> np.ndarray:
        return flat([np.full(part.shape, part.decays) for part in self.parts])

    def split(self, vector: Tensor) -> list[Tensor]:
        """The arrays in a NumPy vector, or the tensors in a back end's."""
        reshape = np.reshape if isinstance(vector, np.ndarray) else ops.reshape
        bounds = itertools.pairwise(itertools.accumulate(map(math.prod, self.shapes), initial=0))
        return [reshape(vector[start:end], shape) for (start, end), shape in zip(bounds, self.shapes, strict=True)]


class Layouts(NamedTuple):
    weights: Layout
    statistics: Layout  # what is kept but not trained
    masks: Layout  # of dropout

    @classmethod
    def empty(cls) -> "Layouts":
        return cls(Layout(), Layout(), Layout())


@dataclasses.dataclass
class Pass:
    """What one forward pass reads. It replaces `statistics` with their next values, and adds to `penalties`."""

    weights: list[Tensor]
    statistics: list[Tensor]
    masks: list[Tensor]  # empty for no dropout
    training: bool  # batch norm then uses the batch's own statistics
    penalties: list[Tensor] = dataclasses.field(default_factory=list)  # a custom trunk's Keras losses


def flat(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0), *map(np.ravel, arrays)]).astype(np.float32)


def joined(tensors: Sequence[Tensor]) -> Tensor:
    return ops.concatenate([ops.zeros(0), *(ops.reshape(tensor, (-1,)) for tensor in tensors)])
