"""A network's parameters as one flat vector, which makes a gradient step and the sum over ranks single operations."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence

import keras
import numpy as np
from keras import ops

from coinrun.nets.backend import Tensor

Shape = tuple[int, ...]


class Layout:
    """Where each variable lies in a flat vector. Only floats do: the rest are counts and the states of generators."""

    def __init__(self, variables: Iterable[keras.Variable]) -> None:
        self.variables = list({id(each): each for each in variables if "float" in each.dtype}.values())
        self.shapes = [tuple(variable.shape) for variable in self.variables]
        self.size = sum(map(math.prod, self.shapes))

    def __contains__(self, variable: keras.Variable) -> bool:
        return any(variable is own for own in self.variables)

    def place_of(self, variable: keras.Variable) -> int:
        return [*map(id, self.variables)].index(id(variable))

    def split(self, vector: Tensor) -> list[Tensor]:
        """The arrays in a NumPy vector, or the tensors in a back end's."""
        reshape = np.reshape if isinstance(vector, np.ndarray) else ops.reshape
        bounds = itertools.pairwise(itertools.accumulate(map(math.prod, self.shapes), initial=0))
        return [reshape(vector[start:end], shape) for (start, end), shape in zip(bounds, self.shapes, strict=True)]

    def bind(self, vector: Tensor) -> list[tuple[keras.Variable, Tensor]]:
        return list(zip(self.variables, self.split(vector), strict=True))

    def by_id(self, vector: Tensor) -> dict[int, Tensor]:
        return {id(variable): tensor for variable, tensor in self.bind(vector)}

    def part_of(self, whole: "Layout", vector: Tensor) -> Tensor:
        """This layout's vector, out of one that holds all the variables of `whole`."""
        if self is whole:
            return vector
        return joined([tensor for variable, tensor in whole.bind(vector) if variable in self])

    def put_into(self, whole: "Layout", vector: Tensor, part: Tensor) -> Tensor:
        """The vector of `whole`, with `part` in the place of this layout's variables."""
        return part if self is whole else joined(list((whole.by_id(vector) | self.by_id(part)).values()))

    def read(self) -> np.ndarray:
        return flat([variable.numpy() for variable in self.variables])

    def assign(self, vector: Tensor) -> None:
        for variable, array in self.bind(np.asarray(vector)):
            variable.assign(array)

    def mask(self, chosen: Callable[[keras.Variable], bool]) -> np.ndarray:
        return flat([np.full(variable.shape, chosen(variable)) for variable in self.variables])


def draw_kernel(layer: keras.Layer, rng: np.random.Generator) -> None:
    """Draws the usual two kinds again with NumPy, so that a seed gives the same on every back end."""
    asked = getattr(layer, "kernel_initializer", None)
    if isinstance(asked, keras.initializers.Orthogonal):
        layer.kernel.assign(np.float32(asked.gain * orthogonal(rng, layer.kernel.shape)))
    elif isinstance(asked, keras.initializers.GlorotUniform):
        layer.kernel.assign(np.float32(glorot_uniform(rng, layer.kernel.shape)))


def orthogonal(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    rows, columns = math.prod(shape[:-1]), shape[-1]
    q, r = np.linalg.qr(rng.standard_normal((max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return (q if rows >= columns else q.T).reshape(shape)


def glorot_uniform(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1])))
    return rng.uniform(-limit, limit, shape)


def flat(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0), *map(np.ravel, arrays)]).astype(np.float32)


def joined(tensors: Sequence[Tensor]) -> Tensor:
    return ops.concatenate([ops.zeros(0), *(ops.reshape(tensor, (-1,)) for tensor in tensors)])
