"""What a network with memory is given beside its observations."""

from typing import NamedTuple

import numpy as np

from coinrun.nets.backend import Tensor


class MemoryInputs(NamedTuple):
    state: Tensor  # a row for each environment, from before the first of its observations
    starts: Tensor  # 1 for an observation that begins an episode, where the other two count for nothing
    last_actions: Tensor  # chosen just before each observation

    @classmethod
    def at_the_start(cls, count: int, state_size: int) -> "MemoryInputs":
        return cls(np.zeros((count, state_size), np.float32), np.ones(count, np.float32), np.zeros(count, np.int32))
