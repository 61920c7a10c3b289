"""Learning from the part of a rollout that has most to teach, without changing the gradient's mean."""

import numpy as np

from coinrun.nets.backend import Dataflow

_FLOOR = 0.3  # of the mean size of an advantage; it keeps a sample's importance below 1 + 1 / _FLOOR


def chances(advantages: np.ndarray) -> np.ndarray:
    """Each sample's, in proportion to |A| + 0.3 mean|A| for standardised advantages A, with a mean of 1."""
    sizes = np.abs(advantages - advantages.mean(dtype=float), dtype=float)
    sizes += _FLOOR * sizes.mean()
    return sizes / sizes.mean() if sizes.mean() > 0 else np.ones(len(sizes))


def draw_systematically(chances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices at equal steps along the summed chances, so each comes as often as it should, rounded up or down."""
    bounds = np.cumsum(chances)
    points = (rng.random() + np.arange(count)) * (bounds[-1] / count)
    return np.searchsorted(bounds[:-1], points, side="right")


def lost_importance(flow: Dataflow, importance: int, columns: int) -> list[bool]:
    """For each result, whether the samples reach it without ever meeting their importance, so that it is biased.

    The function's first `columns` arguments are the samples', and the one at `importance` is that.
    """
    weighted, unweighted = {flow.arguments[importance]}, set(flow.arguments[:columns])
    for inputs, outputs in flow.operations:
        if not weighted.isdisjoint(inputs):  # a mean that has been taken can weight nothing further
            weighted.update(output for output, has_axes in outputs.items() if has_axes)
        elif not unweighted.isdisjoint(inputs):
            unweighted.update(outputs)
    return [result in unweighted for result in flow.results]
