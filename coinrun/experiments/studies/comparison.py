"""From a study's cells to a row for each variant and size."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from coinrun.env.game_table import GAME_TABLE
from coinrun.errors import SettingsError, warn
from coinrun.experiments.conditions import Condition, blind_policy, game_of, spell_out, without_digests, without_size
from coinrun.experiments.estimates import METRICS, SOLVED, Estimate, Metric, Row, Series
from coinrun.experiments.runs import COLUMNS
from coinrun.experiments.statistics import estimate, of_a_difference, with_differences
from coinrun.experiments.studies.cell_curves import over_seeds
from coinrun.experiments.studies.cell_scores import rescore_blind
from coinrun.experiments.studies.cells import EXTRA_SHARES, Cell, Scoring
from coinrun.experiments.studies.grid import unexplained_keys
from coinrun.experiments.studies.testing import USUAL_TEST, names_levels, stored_test
from coinrun.experiments.studies.variants import Variant
from coinrun.settings.settings import LEVEL_SET, Settings, overridden

_UNKNOWN_FLOOR = {"solved": math.nan, "mean_score": math.nan}


def study_rows(cells: Collection[Cell], metric: Metric, given_tests: Sequence[Variant] = ()) -> list[Row]:
    """Of cells with one number of episodes, by test and then variant. A test that some cell lacks is left out."""
    _require_one_study(cells)
    cells = [_with_current_floors(cell, given_tests) for cell in cells]
    ordered = sorted(cells, key=lambda cell: (cell.variant.position, cell.variant.prefix, cell.seed))
    names = _names([cell.variant for cell in ordered])
    groups = collections.defaultdict(list)
    for cell in ordered:
        groups[names[cell.variant.prefix], cell.size].append(cell)
    if metric.is_logged:
        return with_differences(_logged_rows(groups, metric), metric)
    tests = {scoring.test.prefix: scoring.test for cell in ordered for scoring in cell.scorings}
    common = set.intersection(*({scoring.test.prefix for scoring in cell.scorings} for cell in cells))
    test_names, rows = _names([test for test in tests.values() if test.changes]), []
    for test in sorted(tests.values(), key=lambda test: (bool(test.changes), test.position)):
        if test.prefix not in common:
            warn(f"the test {test.name!r} is left out, as some cells lack it; run the study with it to score them")
            continue
        test = dataclasses.replace(test, name=test_names.get(test.prefix, USUAL_TEST if len(common) > 1 else ""))
        rows += with_differences([_row(name, seeds, metric, test) for (name, _), seeds in groups.items()], metric)
    return rows


def _with_current_floors(cell: Cell, tests: Sequence[Variant]) -> Cell:
    """Blind play is scored again where its policy has changed. A test's list of levels can come only from `tests`."""
    given = {stored_test(test).prefix: test.changes for test in tests}

    def current(scoring: Scoring) -> Scoring:
        policy = blind_policy(cell.condition, scoring.test.changes)
        if scoring.blind_policy == policy:
            return scoring
        changes = given.get(scoring.test.prefix, scoring.test.changes)
        settings = Settings(**game_of(cell.condition) | {keyword: cell.condition[keyword] for keyword in LEVEL_SET})
        is_known = not isinstance(changes.get("levels"), str)
        blind = _blind(settings, tuple(changes.items()), scoring.episodes) if is_known else _UNKNOWN_FLOOR
        return Scoring(scoring.test, scoring.scores | {"blind": blind}, policy)

    return dataclasses.replace(cell, scorings=list(map(current, cell.scorings)))


@functools.cache  # seeds and most variants share their test levels
def _blind(settings: Settings, changes: tuple[tuple[str, Any], ...], episodes: int) -> dict[str, Any]:
    return rescore_blind(settings, dict(changes), episodes)


def _require_one_study(cells: Collection[Cell]) -> None:
    def kind(cell: Cell) -> tuple[Variant, Condition]:
        return cell.variant, without_digests(without_size(cell.condition))

    kinds = {repr(kind(cell)): kind(cell) for cell in cells}.values()
    for pair in itertools.combinations(kinds, 2):
        if keys := unexplained_keys(*pair):
            some, others = (spell_out(condition, keys) for _, condition in pair)
            raise SettingsError(f"the results in this folder are not of one study: some have {some} and some {others}")


def _names(variants: Sequence[Variant]) -> dict[str, str]:
    """A name for each prefix. Cells that several commands made may have none, or the same one for other settings."""
    by_prefix: dict[str, Variant] = {}
    for variant in sorted(variants, key=lambda variant: not variant.name):
        by_prefix.setdefault(variant.prefix, variant)
    uses = collections.Counter(variant.name for variant in by_prefix.values())

    def name(variant: Variant) -> str:
        changes = spell_out(variant.changes, list(variant.changes)) or "nothing varied"
        if not variant.name:
            return changes if len(by_prefix) > 1 else ""
        return variant.name if uses[variant.name] == 1 else f"{variant.name} ({changes})"

    return {prefix: name(variant) for prefix, variant in by_prefix.items()}


def _logged_rows(groups: Mapping[tuple[str, int], list[Cell]], metric: Metric) -> list[Row]:
    """Each seed's score is the last point of its curve. Variants that did not log the scalar are left out."""
    rows, lacking = [], []
    for (name, _), cells in groups.items():
        if all(metric.name in (cell.curves or {}) for cell in cells):
            score = estimate([cell.curves[metric.name][1][-1] for cell in cells])  # type: ignore[index]
            rows.append(_bare_row(name, cells, {Series.LOGGED: score}, {Series.LOGGED: metric.name}, metric))
        else:
            lacking.append(name or "some cells")
    if not rows:
        logged = sorted({name for cells in groups.values() for cell in cells for name in cell.curves or ()})
        raise SettingsError(
            f"--metric must be {', '.join(dict.fromkeys([*METRICS, *logged]))}, not {metric.name!r}; the results are "
            "saved, so repeating the command with another --metric trains nothing"
        )
    if lacking:
        warn(f"{metric.name} was not logged by {' or '.join(dict.fromkeys(lacking))}, so the table leaves that out")
    return rows


def _bare_row(
    name: str, cells: Sequence[Cell], scores: dict[Series, Estimate], columns: dict[Series, str], metric: Metric
) -> Row:
    """With the curves of those columns, and nothing of an evaluation but the scores."""
    logged, steps = [cell.curves or {} for cell in cells], {cell.seed: cell.step for cell in cells}
    curves = {series: curve for series, it in columns.items() if (curve := over_seeds(logged, it, metric.limits))}
    first, most = cells[0], max(steps.values())
    return Row(name, first.size, first.condition, most, scores, math.nan, curves=curves, steps_by_seed=steps)


def _row(name: str, cells: Sequence[Cell], metric: Metric, test: Variant) -> Row:
    first, tested = cells[0], overridden(cells[0].condition, test.changes)
    of_seeds = [scoring.scores for cell in cells for scoring in cell.scorings if scoring.test.prefix == test.prefix]
    has_train = all("train" in scores for scores in of_seeds)

    def of_each_seed(split: str, key: str = metric.summary_key) -> list[float]:
        return [scores[split].get(key) for scores in of_seeds]  # type: ignore[misc]

    def score(split: str) -> Estimate:
        ends, scale = of_seeds[0][split].get("solved_interval"), metric.per_solved(tested)
        return estimate(of_each_seed(split), limits, (scale * ends[0], scale * ends[1]) if ends and scale else None)

    splits = {Series.TRAIN: "train", Series.TEST: "test"} if has_train else {Series.TEST: "test"}
    limits = metric.limits_in(tested, [value for split in splits.values() for value in of_each_seed(split)])
    extras = {}
    if has_train:
        gaps = np.subtract(of_each_seed("train"), of_each_seed("test")).tolist()
        extras["gap"] = estimate(gaps, of_a_difference(limits))
    for key in EXTRA_SHARES:
        if None not in (shares := of_each_seed("test", key)):
            extras[key] = estimate(shares, SOLVED.limits)
    if GAME_TABLE[first.condition["game_type"]].is_procgen:
        extras["normalised"] = estimate([(score - 5) / 5 for score in of_each_seed("test", "mean_score")], (-1, 1))
    scores, blind = {series: score(split) for series, split in splits.items()}, float(np.mean(of_each_seed("blind")))
    columns = {each.under(first.condition): COLUMNS[each][metric.name] for each in (Series.LEARNING, Series.HELD_OUT)}
    return dataclasses.replace(
        _bare_row(name, cells, scores, {} if test.changes else columns, metric),
        blind=blind,
        extras=extras,
        test=test.name,
        tested_with=test.changes,
        is_unseen=not names_levels(test.changes) or all(each["test"].get("split") == "test" for each in of_seeds),
    )
