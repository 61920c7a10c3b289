"""The one timing loop for our environments and the peers'."""

import itertools
import time
from collections.abc import Callable

import numpy as np


def steps_per_second(step: Callable[[np.ndarray], object], num_envs: int, num_actions: int, seconds: float) -> float:
    """Under uniform random actions, after a fifth as long to warm up."""
    actions = itertools.cycle(np.random.default_rng().integers(num_actions, size=(997, num_envs), dtype=np.int32))

    def rate(duration: float) -> float:
        start, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < duration:
            _held = step(next(actions))  # as a real loop does, it holds one observation while it gets the next
            steps += num_envs
        return steps / elapsed

    rate(seconds / 5)
    return rate(seconds)
