"""95% intervals across seeds. A seed is one observation, however many episodes went into its score."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import stats

from coinrun.experiments.conditions import Condition, completed, kind_of_level
from coinrun.experiments.estimates import MIN_SEEDS, TOO_FEW_SEEDS, Estimate, Metric, Row
from coinrun.settings.settings import overridden

_CONFIDENCE = 0.95
_NO_SPREAD = "all seeds equal"  # an interval of no width would claim certainty
_NO_LIMITS = (-np.inf, np.inf)

Interval = tuple[float, float]


def band(scores: np.ndarray, limits: tuple[float, float]) -> tuple[np.ndarray, np.ndarray] | None:
    """Student's t interval of the mean over the first axis, cut to the limits of the score."""
    if len(scores) < MIN_SEEDS:
        return None
    _, critical = stats.t.interval(_CONFIDENCE, df=len(scores) - 1)
    mean, reach = scores.mean(axis=0), critical * stats.sem(scores, axis=0)
    return np.clip(mean - reach, *limits), np.clip(mean + reach, *limits)


def estimate(scores: Sequence[float], limits: Interval = _NO_LIMITS, of_episodes: Interval | None = None) -> Estimate:
    """`of_episodes` is the first seed's own interval, which stands in if it is the only one."""
    seeds = tuple(map(float, scores))
    mean, ends = float(np.mean(seeds)), band(np.array(seeds), limits)
    if ends is None:
        return Estimate(mean, None, seeds, TOO_FEW_SEEDS, of_episodes if len(seeds) == 1 else None)
    if _all_equal(seeds):
        return Estimate(mean, None, seeds, _NO_SPREAD)
    return Estimate(mean, (float(ends[0]), float(ends[1])), seeds)


def difference(own: Sequence[float], first: Sequence[float], limits: Interval = _NO_LIMITS) -> Estimate:
    """With Welch's interval, which needs neither the same spread nor the same number of seeds on both sides."""
    mean = float(np.mean(own) - np.mean(first))
    if min(len(own), len(first)) < MIN_SEEDS:
        return Estimate(mean, None, remark=TOO_FEW_SEEDS)
    if _all_equal(own) and _all_equal(first):
        return Estimate(mean, None, remark=_NO_SPREAD)
    # SciPy warns of lost precision if one side's scores are all the same, unless they are all zero.
    centred = (np.subtract(scores, scores[0]) for scores in (own, first))
    ends = stats.ttest_ind(*centred, equal_var=False).confidence_interval(_CONFIDENCE)
    shift = own[0] - first[0]
    low, high = np.clip([ends.low + shift, ends.high + shift], *of_a_difference(limits)).tolist()
    return Estimate(mean, (low, high))


def of_a_difference(limits: Interval) -> Interval:
    return limits[0] - limits[1], limits[1] - limits[0]


def with_differences(rows: Sequence[Row], metric: Metric) -> list[Row]:
    """Sets each row against that of the first variant with as many training levels."""
    reference = rows[0].variant
    firsts = {row.size: row for row in rows if row.variant == reference}
    return [
        row
        if row.variant == reference
        else dataclasses.replace(row, difference=_against(row, firsts.get(row.size), metric))
        for row in rows
    ]


def _against(row: Row, first: Row | None, metric: Metric) -> Estimate | str:
    series = row.test_series
    if series is None:
        return ""
    if first is None or first.test_series != series:
        return "nothing to compare with"
    if _test_levels(row) != _test_levels(first):
        return "other test levels"
    if not (row.is_finished and first.is_finished):
        return "unfinished"
    own, other = row.scores[series], first.scores[series]
    found = difference(own.seeds, other.seeds, metric.limits_in(row.condition, own.seeds + other.seeds))
    if not (own.of_episodes and other.of_episodes):
        return found
    # Newcombe's interval, from how far each side's own reaches.
    below, above = np.hypot(np.subtract(own.of_episodes, own.mean), np.subtract(other.of_episodes, other.mean)[::-1])
    return found._replace(of_episodes=(found.mean - below, found.mean + above))


def _test_levels(row: Row) -> Condition:
    return kind_of_level(completed(overridden(row.condition, row.tested_with)))


def _all_equal(scores: Sequence[float]) -> bool:
    return bool(np.ptp(scores) < 1e-12)
