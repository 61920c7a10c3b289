"""From runs made by hand to the results of a report. Runs that differ only in their seed make one row."""

import collections
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coinrun.env.game_table import GAME_TABLE
from coinrun.errors import SettingsError, StorageError, warn
from coinrun.evaluation.scores import wilson_interval
from coinrun.experiments.conditions import (
    DIGESTS,
    Condition,
    condition_of,
    differing_keys,
    game_of,
    spell_out,
    without_digests,
    without_size,
)
from coinrun.experiments.results import MAX_VARIANTS, METRICS, Curve, Metric, Result, Series
from coinrun.experiments.scoring import score_blind_play
from coinrun.experiments.statistics import band, estimate, with_differences
from coinrun.settings.presets import PRESETS
from coinrun.settings.settings import DEFAULTS, Settings
from coinrun.storage import files
from coinrun.storage.checkpoint import Checkpoint
from coinrun.storage.logs import read_metrics

BLIND_EPISODES = 1000
_BINS = 40
_COLUMNS = {
    Series.LEARNING: {"solved": "solved_mean", "return": "rew_mean"},
    Series.EVALUATED: {"solved": "train_solved", "return": "train_return"},
    Series.HELD_OUT: {"solved": "heldout_solved", "return": "heldout_return"},
    Series.TEST_RANKS: {"solved": "test_solved_mean", "return": "test_rew_mean"},
}
_EVALUATED = (Series.EVALUATED, Series.HELD_OUT)


class Run(NamedTuple):
    name: str
    seed: int | None
    size: int
    condition: Condition
    metrics: dict[str, np.ndarray]
    args: dict[str, Any]


def read_run(name: str, checkpoint: Checkpoint) -> Run:
    """With the metrics beside the checkpoint or, failing those, the one curve that it holds itself."""
    url, named_as_a_run = re.subn(r"(_previous)?_0$", "_metrics.csv", checkpoint.source)
    if named_as_a_run and checkpoint.version and files.is_file(url):
        metrics = read_metrics(url)
    else:
        steps, returns = np.array(checkpoint.datapoints, float).reshape(-1, 2).T
        url, metrics = checkpoint.source, {"step": steps, "rew_mean": returns}
    if not len(metrics["step"]):
        raise StorageError(f"the run {name!r} has logged no update, so there is nothing to draw")
    _require_possible_scores(metrics, url)
    condition = condition_of(checkpoint)
    size = len(checkpoint.args.get("levels") or ()) or condition["num_levels"]
    return Run(name, checkpoint.args.get("seed"), size, condition, metrics, checkpoint.args)


def report_results(runs: Sequence[Run], metric: Metric, labels: Sequence[str], pool_versions: bool) -> list[Result]:
    """In the order in which the runs were named."""
    if pool_versions:
        runs = [run._replace(condition=without_digests(run.condition)) for run in runs]
    conditions = _distinct([run.condition for run in runs])
    if len(conditions) > MAX_VARIANTS:
        raise SettingsError(f"a figure has room for {MAX_VARIANTS} different settings, not {len(conditions)}")
    variants = _distinct([without_size(condition) for condition in conditions])
    if labels and not len(set(labels)) == len(labels) == len(variants):
        raise SettingsError(f"these runs have {len(variants)} different settings: give a different --label for each")
    presets = [next(run for run in runs if without_size(run.condition) == each).args.get("preset") for each in variants]
    names, results = labels or _variant_names(variants, presets), []
    for condition in conditions:
        own = [run for run in runs if run.condition == condition]
        results.append(_result(names[variants.index(without_size(condition))], own, metric))
    return with_differences(results, metric)


def _require_possible_scores(metrics: dict[str, np.ndarray], url: str) -> None:
    """NaN passes: it marks a step at which that score was not measured."""
    steps = metrics["step"]
    if not (np.isfinite(steps) & (steps >= 0)).all():
        raise StorageError(f"{url} is damaged: a step is negative, or is not a number")
    for columns in _COLUMNS.values():
        for name, column in columns.items():
            scores, (least, most) = metrics.get(column, np.empty(0)), METRICS[name].limits
            for row in np.flatnonzero(np.isinf(scores) | (scores < least) | (scores > most)):
                raise StorageError(f"{url} is damaged: {column} cannot be {scores[row]:g}, at step {steps[row]:,.0f}")


def _distinct(conditions: list[Condition]) -> list[Condition]:
    return [condition for place, condition in enumerate(conditions) if conditions.index(condition) == place]


def _variant_names(variants: list[Condition], presets: list[str | None]) -> list[str]:
    """What sets each apart from the first, and the first from all others. A preset's name stands for its flags."""
    names = []
    for variant, preset in zip(variants, presets, strict=True):
        keys = differing_keys(variants if variant == variants[0] else [variants[0], variant])
        if len(set(presets)) == 1 or preset not in PRESETS:
            names.append(spell_out(variant, keys))
            continue
        usual = DEFAULTS | PRESETS[preset]
        first = variants[presets.index(preset)]
        keys = [
            key
            for key in differing_keys(variants)
            if key in differing_keys([first, variant]) or _departs(variant, usual, key)
        ]
        names.append(", ".join(filter(None, [preset, spell_out(variant, keys)])))
    return names


def _departs(variant: Condition, usual: Condition, key: str) -> bool:
    return key not in ("batch", "art", *DIGESTS) and variant.get(key) != usual.get(key)


def _result(variant: str, runs: list[Run], metric: Metric) -> Result:
    names, condition = tuple(run.name for run in runs), runs[0].condition
    seeds = _by_seed(runs)
    if len(seeds) < len(runs):
        warn(f"some of {', '.join(names)} have the same seed, so they are averaged and count as one")
    curves, scores, bases = {}, {}, {}
    for series, columns in _COLUMNS.items():
        if curve := _curve(seeds, columns[metric.name], metric):
            is_harder = series is Series.TEST_RANKS and _has_harder_test_ranks(condition)
            series = Series.TEST_RANKS_HARDER if is_harder else series
            curves[series] = curve = _binned(curve, metric) if series not in _EVALUATED else curve
            episodes, bases[series] = _basis(runs, series, curve)
            last, scale = curve.scores[:, -1].tolist(), metric.per_solved(condition)
            limits, of_episodes = metric.limits_in(condition, last), None
            if episodes and scale and limits[1] == scale:
                low, high = wilson_interval(last[0] / scale * episodes, episodes)
                of_episodes = (scale * low, scale * high)
            scores[series] = estimate(last, limits, of_episodes)
    if not curves:
        raise SettingsError(
            f"there is no curve of {metric.title} for {', '.join(names)}: try another --metric, or more steps"
        )
    step = int(min(run.metrics["step"].max() for run in runs))
    is_from_2018 = condition["batch"] is None  # such a file does not say how long its run was to be
    is_finished = is_from_2018 or step >= condition["total_timesteps"]
    blind = _blind(condition, curves)[metric.summary_key]
    return Result(
        variant,
        runs[0].size,
        condition,
        step,
        scores,
        blind,
        is_finished=is_finished,
        runs=names,
        curves=curves,
        bases=bases,
    )


def _by_seed(runs: list[Run]) -> list[list[Run]]:
    seeds = collections.defaultdict(list)
    for run in runs:
        seeds[run.name if run.seed is None else run.seed].append(run)
    return list(seeds.values())


def _curve(seeds: list[list[Run]], column: str, metric: Metric) -> Curve | None:
    """At the steps where every run has it, so that a mean is always over the same seeds."""
    points = [[_points(run, column) for run in runs] for runs in seeds]
    steps = sorted(set.intersection(*(set(run) for runs in points for run in runs)))
    if not steps:
        return None
    scores = np.array([np.mean([[run[step] for step in steps] for run in runs], axis=0) for runs in points])
    return Curve(np.array(steps), scores, band(scores, metric.limits))


def _binned(curve: Curve, metric: Metric) -> Curve:
    """A long curve as its means over equal bins of steps, each at the last step that it holds."""
    if len(curve.steps) <= _BINS:
        return curve
    bins = np.ceil(curve.steps * _BINS / curve.steps[-1])
    ends = np.flatnonzero(np.diff(bins, append=np.inf))
    scores = np.stack([part.mean(axis=1) for part in np.split(curve.scores, ends[:-1] + 1, axis=1)], axis=1)
    return Curve(curve.steps[ends], scores, band(scores, metric.limits))


def _basis(runs: list[Run], series: Series, curve: Curve) -> tuple[int | None, str]:
    """How many episodes a run's last point rests on, if that is known, and the same in words."""
    if series in _EVALUATED:
        episodes = min(run.args.get("eval_episodes", DEFAULTS["eval_episodes"]) for run in runs)
        return episodes, f"{episodes:,} episodes a seed"
    prefix, metrics = "" if series is Series.LEARNING else "test_", runs[0].metrics
    before, last = np.r_[0, curve.steps][-2:]
    rows = (metrics["step"] > before) & (metrics["step"] <= last)
    if f"{prefix}recent_episodes" not in metrics:
        return None, f"the latest episodes of each update in the last {last - before:,.0f} steps"
    # Each update logs its latest episodes, some of which the one before has counted already.
    recent, lengths = (metrics[prefix + name][rows] for name in ("recent_episodes", "ep_len_mean"))
    episodes = int(recent[0] + np.nansum(np.minimum(recent[1:], np.diff(metrics["step"][rows]) / lengths[1:])))
    return episodes, f"about {episodes:,} episodes a seed, from the last {last - before:,.0f} steps"


def _points(run: Run, column: str) -> dict[float, float]:
    pairs = zip(run.metrics["step"], run.metrics.get(column, ()), strict=False)
    return {step: score for step, score in pairs if not np.isnan(score)}


def _has_harder_test_ranks(condition: Condition) -> bool:
    has_easy_levels = GAME_TABLE[condition["game_type"]].has_difficulties and not condition["high_difficulty"]
    return has_easy_levels and condition["test_distribution"] == "high"


def _blind(condition: Condition, curves: dict[Series, Curve]) -> dict[str, float]:
    """On the kind of level that the row's test score comes from."""
    is_harder = Series.TEST_RANKS_HARDER in curves and Series.HELD_OUT not in curves
    settings = Settings(**game_of(condition), test_distribution="high" if is_harder else "same")
    return score_blind_play(settings, BLIND_EPISODES)
