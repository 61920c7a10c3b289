"""From runs made by hand to the rows of a report. Runs that differ only in their seed make one row."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from coinrun.errors import SettingsError, warn
from coinrun.evaluation.evaluator import blind_score
from coinrun.evaluation.scores import wilson_interval
from coinrun.evaluation.spec import EvaluationSpec
from coinrun.evaluation.splits import NoSuchLevelsError, Wanted, choose_levels
from coinrun.experiments.conditions import DIGESTS, distinct, game_of, without_digests, without_size
from coinrun.experiments.estimates import BINS, MAX_VARIANTS, METRICS, Curve, Metric, Row, Series
from coinrun.experiments.output.report import publish_report
from coinrun.experiments.page import Page, checked_name
from coinrun.experiments.runs import COLUMNS, Run, points, variant_names
from coinrun.experiments.statistics import band, estimate, with_differences
from coinrun.files.replacing import FigureFiles
from coinrun.settings.code_digest import is_known
from coinrun.settings.settings import DEFAULTS, Settings

BLIND_EPISODES = 1000
_EVALUATED = (Series.EVALUATED, Series.HELD_OUT)


def write_report(
    runs: Sequence[Run],
    metric_name: str | None,
    labels: Sequence[str],
    pool_versions: bool,
    out: FigureFiles,
    page: Page,
) -> str:
    """Returns what to tell the user."""
    has_solved = all("solved_mean" in run.metrics for run in runs)
    metric = METRICS[metric_name or ("solved" if has_solved else "return")]
    return publish_report(_rows(runs, metric, list(map(checked_name, labels)), pool_versions), metric, out, page)


def _rows(runs: Sequence[Run], metric: Metric, labels: Sequence[str], pool_versions: bool) -> list[Row]:
    """In the order in which the runs were named."""
    if pool_versions:
        runs = [run._replace(condition=without_digests(run.condition)) for run in runs]
    runs = [_without_unknown_digests(run, runs) for run in runs]
    conditions = distinct([run.condition for run in runs])
    if len(conditions) > MAX_VARIANTS:
        raise SettingsError(
            f"a figure has room for {MAX_VARIANTS} different settings, not {len(conditions)}: name fewer runs"
        )
    variants = distinct([without_size(condition) for condition in conditions])
    if labels and not len(set(labels)) == len(labels) == len(variants):
        raise SettingsError(f"these runs have {len(variants)} different settings: give a different --label for each")
    of_variants = [[run for run in runs if without_size(run.condition) == each] for each in variants]
    names, rows = labels or variant_names(of_variants), []
    for condition in conditions:
        own = [run for run in runs if run.condition == condition]
        rows.append(_row(names[variants.index(without_size(condition))], own, metric))
    return with_differences(rows, metric)


def _row(variant: str, runs: list[Run], metric: Metric) -> Row:
    names, condition = tuple(run.name for run in runs), runs[0].condition
    seeds = [[run for run in runs if run.seed == seed] for seed in dict.fromkeys(run.seed for run in runs)]
    if len(seeds) < len(runs):
        warn(f"some of {', '.join(names)} have the same seed, so they are averaged and count as one")
    curves, scores, bases = {}, {}, {}
    for series, columns in COLUMNS.items():
        if curve := _curve(seeds, columns[metric.name], metric):
            series = series.under(condition)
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
    blind = _blind(runs[0], curves).get(metric.summary_key, math.nan)
    return Row(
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
        has_own_sampler=bool(runs[0].training.sampler),
    )


def _curve(seeds: list[list[Run]], column: str, metric: Metric) -> Curve | None:
    """At the steps where every run has it, so that a mean is always over the same seeds."""
    logged = [[points(run.metrics, column) for run in runs] for runs in seeds]
    steps = sorted(set.intersection(*(set(run) for runs in logged for run in runs)))
    if not steps:
        return None
    scores = np.array([np.mean([[run[step] for step in steps] for run in runs], axis=0) for runs in logged])
    return Curve(np.array(steps), scores, band(scores, metric.limits))


def _binned(curve: Curve, metric: Metric) -> Curve:
    """A long curve as its means over equal bins of steps, each at the last step that it holds."""
    if len(curve.steps) <= BINS:
        return curve
    bins = np.ceil(curve.steps * BINS / curve.steps[-1])
    ends = np.flatnonzero(np.diff(bins, append=np.inf))
    scores = np.stack([part.mean(axis=1) for part in np.split(curve.scores, ends[:-1] + 1, axis=1)], axis=1)
    return Curve(curve.steps[ends], scores, band(scores, metric.limits))


def _basis(runs: list[Run], series: Series, curve: Curve) -> tuple[int | None, str]:
    """How many episodes a run's last point rests on, if that is known, and the same in words."""
    if series in _EVALUATED:
        episodes = min(run.args.get("eval_episodes", DEFAULTS["eval_episodes"]) for run in runs)
        return episodes, f"{episodes:,} episodes a seed"
    prefix, metrics = "" if series.is_while_learning else "test_", runs[0].metrics
    before, last = np.r_[0, curve.steps][-2:]
    in_bin = (metrics["step"] > before) & (metrics["step"] <= last)
    if f"{prefix}recent_episodes" not in metrics:
        return None, f"the latest episodes of each update in the last {last - before:,.0f} steps"
    # Each update logs its latest episodes, some of which the one before has counted already.
    recent, lengths = (metrics[prefix + name][in_bin] for name in ("recent_episodes", "ep_len_mean"))
    episodes = int(recent[0] + np.nansum(np.minimum(recent[1:], np.diff(metrics["step"][in_bin]) / lengths[1:])))
    return episodes, f"about {episodes:,} episodes a seed, as logged in the last {last - before:,.0f} steps"


def _blind(run: Run, curves: dict[Series, Curve]) -> dict[str, float]:
    """On the kind of level that the row's test score comes from or, without one, would. There may be no such kind."""
    is_harder = Series.TEST_RANKS_HARDER in curves and Series.HELD_OUT not in curves
    settings = Settings(**game_of(run.condition), test_distribution="high" if is_harder else "same")
    try:
        if not any(series.is_unseen for series in curves):
            choose_levels(Wanted.VALIDATION, settings, run.training)
    except NoSuchLevelsError:
        return {}
    return _blind_play(settings.replace(test_eval=True, seed=0))


def _without_unknown_digests(run: Run, runs: Sequence[Run]) -> Run:
    """An unknown digest and a known one may be of the same code. Two of one kind that differ are not."""
    condition, plain = dict(run.condition), without_digests(without_size(run.condition))
    alike = [other.condition for other in runs if without_digests(without_size(other.condition)) == plain]
    for key in DIGESTS:
        versions = {version for other in alike if key in other for version in other[key].split("+")}
        if sorted(map(is_known, versions)) == [False, True]:
            warn(f"these runs may come from different versions of the code of the {key.removesuffix('_digest')}")
            condition.pop(key, None)
    return run._replace(condition=condition)


@functools.cache
def _blind_play(settings: Settings) -> dict[str, float]:
    """On the levels of `enjoy --test-eval`."""
    spec = EvaluationSpec(settings, None)
    return blind_score(spec.options, spec.episodes(BLIND_EPISODES)).summary()
