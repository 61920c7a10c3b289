"""The one timing loop for our environments and the peers'."""

import itertools
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

PROCGEN_ACTIONS = 15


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


def procgen_figures(make: Callable[..., Any], num_envs: int, seconds: float) -> tuple[float, float]:
    """For a `ProcgenEnv`: its steps per second on one thread, and the seconds to make and reset one more game."""
    envs = make(num_envs, "coinrun", num_threads=0)
    envs.reset()
    rate = steps_per_second(envs.step, num_envs, PROCGEN_ACTIONS, seconds)
    return rate, statistics.median(timeit.repeat(lambda: make(1, "coinrun").reset(), number=1, repeat=9))
