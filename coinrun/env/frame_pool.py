"""Memory for observations. Fresh memory costs more than drawing into it, so what nobody holds any more is reused."""

import math
import sys
from typing import Any

import numpy as np

_CACHE_LINE = 64
_KEPT = 3  # a loop holds the last observation while it asks for the next; a replay buffer may hold one more


class _Block:
    def __init__(self, size: int) -> None:
        self.memory = np.empty(size + _CACHE_LINE, np.uint8)
        self.offset = -self.memory.ctypes.data % _CACHE_LINE
        self.unused = self.references()

    def references(self) -> int:
        # Every view of the memory, however derived, keeps it alive through a reference.
        return sys.getrefcount(self.memory)


class FramePool:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._blocks: list[_Block] = []

    def take(self) -> np.ndarray:
        """An array that shares its memory with no other that is alive."""
        for block in self._blocks:
            if block.references() == block.unused:
                break
        else:
            block = _Block(math.prod(self._shape))
            self._blocks = [block, *self._blocks[: _KEPT - 1]]
        return np.ndarray(self._shape, np.uint8, block.memory, block.offset)

    def clear(self) -> None:
        self._blocks = []

    def __reduce__(self) -> tuple[Any, ...]:
        return FramePool, (self._shape,)
