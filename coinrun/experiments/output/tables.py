"""Results as a Markdown table and as CSV. In both, whatever a user named stays text."""

import csv
import io
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from coinrun.experiments.conditions import blind_policy, describe_training
from coinrun.experiments.results import MIN_SEEDS, TOO_FEW_SEEDS, Estimate, Metric, Result, size_order
from coinrun.experiments.testing import USUAL_TEST


def in_table_order(results: Sequence[Result]) -> list[Result]:
    """By test and size, so that the rows to be compared stand together."""
    variants = variant_names(results)
    return [
        result
        for of_a_test in by_test(results)
        for result in sorted(of_a_test, key=lambda result: (size_order(result.size), variants.index(result.variant)))
    ]


def by_test(results: Sequence[Result]) -> list[list[Result]]:
    return [list(of_a_test) for _, of_a_test in itertools.groupby(results, lambda result: result.test)]


def test_name(result: Result, results: Sequence[Result]) -> str:
    """Empty if there is only the usual test."""
    return result.test or (USUAL_TEST if results[-1].test else "")


def variant_names(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(result.variant for result in results))


def size_name(size: int) -> str:
    return f"{size:,}" if size else "unbounded"


def describe_setting(results: Sequence[Result]) -> str:
    return "; ".join(dict.fromkeys(describe_training(result.condition) for result in results))


def describe_intervals(results: Sequence[Result]) -> str:
    fewest, most = min(result.seeds for result in results), max(result.seeds for result in results)
    count = f"{most} seed{'s' if most > 1 else ''}" if fewest == most else f"{fewest} to {most} seeds"
    if most == 1 and any(score.of_episodes for result in results for score in result.scores.values()):
        return "one seed, with the 95% interval of its episodes; another seed may well lie outside that"
    if most < MIN_SEEDS:
        single = "; a single seed has the interval of its episodes" if fewest < most else ""
        return f"mean over {count}: {TOO_FEW_SEEDS} for an interval, which needs {MIN_SEEDS}{single}"
    but = f"; fewer than {MIN_SEEDS} are {TOO_FEW_SEEDS} for one" if fewest < MIN_SEEDS else ""
    but += ", and a single seed has that of its episodes" if fewest == 1 else ""
    return f"mean over {count}, with its 95% interval across seeds{but}"


def describe_differences(results: Sequence[Result]) -> str:
    if not any(result.difference for result in results):
        return ""
    return f" A difference is that of the test score from the first variant's, {results[0].variant}."


def describe_blind_play(results: Sequence[Result]) -> str:
    """It depends on the game, and on where the coin is."""
    rows: dict[str, list[Result]] = {}
    for result in results:
        rows.setdefault(blind_policy(result.condition, result.tested_with), []).append(result)
    if len(rows) == 1:
        return f"Blind play {next(iter(rows))}."
    return " ".join(f"For {_name_rows(own, results)}, blind play {policy}." for policy, own in rows.items())


def _name_rows(some: Sequence[Result], results: Sequence[Result]) -> str:
    names = (" tested on ".join(filter(None, [row.variant or "the agent", test_name(row, results)])) for row in some)
    return " and ".join(dict.fromkeys(names))


def number_text(number: float, metric: Metric) -> str:
    if math.isnan(number):
        return "unknown"
    return f"{number:.1%}" if metric.is_share else f"{number:.2f}"


def score_text(score: Estimate, metric: Metric) -> str:
    if score.interval:
        aside = " to ".join(number_text(end, metric) for end in score.interval)
    elif score.of_episodes:
        aside = "one seed; episodes " + " to ".join(number_text(end, metric) for end in score.of_episodes)
    elif score.remark == TOO_FEW_SEEDS and len(score.seeds) > 1:
        aside = f"{score.remark}: {', '.join(number_text(seed, metric) for seed in score.seeds)}"
    else:
        aside = score.remark
    return f"{number_text(score.mean, metric)} ({aside})"


def difference_text(difference: Estimate | str, metric: Metric) -> str:
    if isinstance(difference, str):
        return difference

    def signed(number: float) -> str:
        return f"{_rounded(100 * number, 1):+.1f}" if metric.is_share else f"{_rounded(number, 2):+.2f}"

    aside = " to ".join(map(signed, difference.interval)) if difference.interval else difference.remark
    if difference.of_episodes:
        aside = "one seed; episodes " + " to ".join(map(signed, difference.of_episodes))
    return f"{signed(difference.mean)}{' points' if metric.is_share else ''} ({aside})"


def markdown_table(rows: Sequence[Mapping[str, str]], note: str) -> str:
    """A column that is empty in every row is left out."""
    columns = [column for column in _columns(rows) if any(row.get(column) for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(map(_as_markdown, line))} |\n" for line in lines) + f"\n{_as_markdown(note)}\n"


def plain_rows(results: Sequence[Result], metric: Metric) -> list[dict[str, Any]]:
    """The rows of the CSV, with numbers as numbers and NaN where there is none."""
    rows = [_plain_row(result, test_name(result, results), metric) for result in in_table_order(results)]
    return [dict.fromkeys(_columns(rows), math.nan) | row for row in rows]


def csv_table(results: Sequence[Result], metric: Metric) -> str:
    rows = [{name: _as_cell(value) for name, value in row.items()} for row in plain_rows(results, metric)]
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _plain_row(result: Result, test: str, metric: Metric) -> dict[str, Any]:
    row: dict[str, Any] = {"variant": result.variant} | ({"test_on": test} if test else {})
    if result.runs:
        row |= {"runs": ", ".join(result.runs), "warm_start": result.condition["restore_id"] or ""}
    row |= {"levels": result.size, "steps": result.step, "seeds": result.seeds, "metric": metric.name}
    estimates = {series.name.lower(): score for series, score in result.scores.items()} | result.extras
    if isinstance(result.difference, Estimate):
        estimates["difference"] = result.difference
    for name, estimate in estimates.items():
        row[name] = estimate.mean
        row[f"{name}_low"], row[f"{name}_high"] = estimate.interval or (math.nan, math.nan)
    remarks = [result.difference] if isinstance(result.difference, str) else []
    # An extra may be the same for every seed, as the share of seen layouts is, which says nothing about the scores.
    remarks += [estimate.remark for name, estimate in estimates.items() if name not in result.extras]
    remarks += [] if result.is_finished else ["unfinished"]
    return row | {"blind": result.blind, "remarks": "; ".join(dict.fromkeys(filter(None, remarks)))}


def _as_cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{_rounded(value, 6):.6f}"
    return _as_spreadsheet_text(value) if isinstance(value, str) else value


def _columns(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """In the order of the fullest row."""
    return list(dict.fromkeys(column for row in sorted(rows, key=len, reverse=True) for column in row))


def _rounded(number: float, digits: int) -> float:
    return round(number, digits) or 0.0  # not -0.0


def _as_markdown(text: str) -> str:
    # An underscore inside a word means nothing to Markdown, and run names are full of them.
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def _as_spreadsheet_text(text: str) -> str:
    """A spreadsheet would run =1+1 or -x as a formula, and turn 1e-4 or 3-4 into a number or a date."""
    return f"'{text}" if text and not text[0].isalpha() else text
