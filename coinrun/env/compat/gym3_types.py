"""The types of gym3's spaces. Its helpers test their classes, so where it is installed they are its own."""

import dataclasses
import importlib
import importlib.util
import math
import sys
from typing import Any


@dataclasses.dataclass(frozen=True)
class Discrete:
    n: int
    dtype_name: str


@dataclasses.dataclass(frozen=True)
class TensorType:
    eltype: Discrete
    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


DictType = dict


def module() -> Any:
    """`gym3.types`, or else this."""
    return importlib.import_module("gym3.types") if importlib.util.find_spec("gym3") else sys.modules[__name__]
