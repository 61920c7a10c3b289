"""What a cell keeps of the scalars that its run logged, and their curves over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from coinrun.experiments.estimates import BINS, Curve
from coinrun.experiments.statistics import band

Curves = dict[str, list[list[float]]]  # for each scalar, its steps and its values


def condensed(metrics: Mapping[str, np.ndarray]) -> Curves:
    """Each scalar's means over equal bins of the run, each at the last step that it holds."""
    curves = {}
    for name in metrics.keys() - {"step"}:
        if (is_known := np.isfinite(metrics[name])).any():
            steps, values = metrics["step"][is_known], metrics[name][is_known]
            bins = np.ceil(steps * BINS / max(metrics["step"].max(), 1))
            ends = np.flatnonzero(np.diff(bins, append=np.inf))
            curves[name] = [steps[ends].tolist(), [float(part.mean()) for part in np.split(values, ends[:-1] + 1)]]
    return dict(sorted(curves.items()))


def over_seeds(seeds: Sequence[Curves], name: str, limits: tuple[float, float]) -> Curve | None:
    """At the first seed's steps, as far as all seeds have values there. None unless all of them logged it."""
    if not all(name in curves for curves in seeds):
        return None
    own = [np.array(curves[name]) for curves in seeds]
    first, last = max(steps[0] for steps, _ in own), min(steps[-1] for steps, _ in own)
    if first > last:
        return None
    shared = np.unique(np.clip(own[0][0], first, last))
    scores = np.array([np.interp(shared, steps, values) for steps, values in own])
    return Curve(shared, scores, band(scores, limits))
