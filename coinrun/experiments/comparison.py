"""From a study's cells to its results: a row for each variant and size."""

import collections
import itertools
from collections.abc import Collection, Sequence

import numpy as np

from coinrun.errors import SettingsError
from coinrun.experiments.cells import EXTRA_SHARES, Cell
from coinrun.experiments.conditions import Condition, spell_out, without_size
from coinrun.experiments.grid import unexplained_keys
from coinrun.experiments.results import SOLVED, Metric, Result, Series
from coinrun.experiments.statistics import estimate, with_differences
from coinrun.experiments.variants import Variant


def study_results(cells: Collection[Cell], metric: Metric) -> list[Result]:
    """In the order of the variants."""
    _require_one_study(cells)
    ordered = sorted(cells, key=lambda cell: (cell.variant.position, cell.variant.prefix, cell.seed))
    names = _names([cell.variant for cell in ordered])
    rows = collections.defaultdict(list)
    for cell in ordered:
        rows[names[cell.variant.prefix], cell.size].append(cell)
    return with_differences([_result(name, seeds, metric) for (name, _), seeds in rows.items()])


def _require_one_study(cells: Collection[Cell]) -> None:
    def kind(cell: Cell) -> tuple[Variant, Condition]:
        return cell.variant, without_size(cell.condition) | {"episodes": cell.episodes}

    kinds = {repr(kind(cell)): kind(cell) for cell in cells}.values()
    for pair in itertools.combinations(kinds, 2):
        if keys := unexplained_keys(*pair):
            some, others = (spell_out(condition, keys) for _, condition in pair)
            raise SettingsError(f"these cells are not of one study: some have {some} and some {others}")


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


def _result(name: str, cells: Sequence[Cell], metric: Metric) -> Result:
    def of_each_seed(split: str, key: str = metric.summary_key) -> list[float]:
        return [cell.scores[split].get(key) for cell in cells]  # type: ignore[misc]

    train, test = of_each_seed("train"), of_each_seed("test")
    scores = {Series.TRAIN: estimate(train, metric.limits), Series.TEST: estimate(test, metric.limits)}
    extras = {"gap": estimate(np.subtract(train, test).tolist())}
    for key in EXTRA_SHARES:
        if None not in (shares := of_each_seed("test", key)):
            extras[key] = estimate(shares, SOLVED.limits)
    first, blind = cells[0], float(np.mean(of_each_seed("blind")))
    return Result(name, first.size, first.condition, first.step, scores, blind, extras=extras)
