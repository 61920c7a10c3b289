"""Rows as a Markdown table and as CSV. In both, whatever a user named stays text."""

import csv
import io
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from coinrun.experiments.conditions import blind_policy
from coinrun.experiments.estimates import MIN_SEEDS, TOO_FEW_SEEDS, Estimate, Metric, Row, Series, size_order

NOT_COMPARED = "not compared with the training levels"
OVER_BUDGET = "over the budget"


def in_table_order(rows: Sequence[Row]) -> list[Row]:
    """By test and size, so that the rows to be compared stand together."""
    variants = variant_names(rows)
    return [
        row
        for of_a_test in by_test(rows)
        for row in sorted(of_a_test, key=lambda row: (size_order(row.size), variants.index(row.variant)))
    ]


def by_test(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(of_a_test) for _, of_a_test in itertools.groupby(rows, lambda row: row.test)]


def variant_names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row.variant for row in rows))


def size_name(*rows: Row) -> str:
    """Of rows with one size."""
    names = ("a sampler's" if row.has_own_sampler else f"{row.size:,}" if row.size else "unbounded" for row in rows)
    return " or ".join(dict.fromkeys(names))


def describe_intervals(rows: Sequence[Row]) -> str:
    fewest, most = min(row.seeds for row in rows), max(row.seeds for row in rows)
    count = f"{most} seed{'s' if most > 1 else ''}" if fewest == most else f"{fewest} to {most} seeds"
    if most == 1 and any(score.of_episodes for row in rows for score in row.scores.values()):
        return "one seed, with the 95% interval of its episodes; another seed may well lie outside that"
    if most < MIN_SEEDS:
        single = "; a single seed has the interval of its episodes" if fewest < most else ""
        return f"mean over {count}: {TOO_FEW_SEEDS} for an interval, which needs {MIN_SEEDS}{single}"
    but = f"; fewer than {MIN_SEEDS} are {TOO_FEW_SEEDS} for one" if fewest < MIN_SEEDS else ""
    but += ", and a single seed has that of its episodes" if fewest == 1 else ""
    return f"mean over {count}, with its 95% interval across seeds{but}"


def describe_differences(rows: Sequence[Row]) -> str:
    if not any(row.difference for row in rows):
        return ""
    score = "logged value" if Series.LOGGED in rows[0].scores else "test score"
    return f" A difference is a row's {score} minus that of {rows[0].variant}."


def describe_blind_play(rows: Sequence[Row]) -> str:
    """It depends on the game, and on where the coin is."""
    by_policy: dict[str, list[Row]] = {}
    for row in rows:
        by_policy.setdefault(blind_policy(row.condition, row.tested_with), []).append(row)
    if len(by_policy) == 1:
        return f"Blind play {next(iter(by_policy))}."
    return " ".join(f"Blind play {policy} ({_name_rows(own, rows)})." for policy, own in by_policy.items())


def _name_rows(some: Sequence[Row], every: Sequence[Row]) -> str:
    """By their tests alone, where those tell them from the rest."""
    tests = dict.fromkeys(row.test for row in some)
    if sum(row.test in tests for row in every) == len(some):
        return "; ".join(tests)
    return "; ".join(dict.fromkeys(" on ".join(filter(None, [row.variant, row.test])) for row in some))


def number_text(number: float, metric: Metric) -> str:
    if math.isnan(number):
        return "unknown"
    return format(number, ".4g" if metric.is_logged else ".1%" if metric.is_share else ".2f")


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
        if metric.is_logged:
            return f"{number:+.4g}"
        return f"{_rounded(100 * number, 1):+.1f}" if metric.is_share else f"{_rounded(number, 2):+.2f}"

    aside = " to ".join(map(signed, difference.interval)) if difference.interval else difference.remark
    if difference.of_episodes:
        aside = "one seed; episodes " + " to ".join(map(signed, difference.of_episodes))
    return f"{signed(difference.mean)}{' points' if metric.is_share else ''} ({aside})"


def markdown_table(records: Sequence[Mapping[str, str]], note: str) -> str:
    """A column that is empty in every row is left out."""
    columns = [column for column in _columns(records) if any(record.get(column) for record in records)]
    lines = [columns, ["---"] * len(columns), *([record.get(column, "") for column in columns] for record in records)]
    return "".join(f"| {' | '.join(map(_as_markdown, line))} |\n" for line in lines) + f"\n{_as_markdown(note)}\n"


def plain_records(rows: Sequence[Row], metric: Metric) -> list[dict[str, Any]]:
    """The rows of the CSV, with numbers as numbers and NaN where there is none."""
    return _filled([_plain_record(row, metric) for row in in_table_order(rows)])


def seed_records(rows: Sequence[Row], metric: Metric) -> list[dict[str, Any]]:
    """The same with a row for each seed of a study."""
    records = []
    for row in in_table_order(rows):
        for place, (seed, step) in enumerate(row.steps_by_seed.items()):
            labels = _labels(row) | {"seed": seed, "steps": step, "metric": metric.name}
            scores = {name: estimate.seeds[place] for name, estimate in _estimates(row).items()}
            records.append(labels | scores | {"blind": row.blind})
    return _filled(records)


def _filled(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [dict.fromkeys(_columns(records), math.nan) | record for record in records]


def csv_table(plain: Sequence[Mapping[str, Any]], metric: Metric) -> str:
    records = [{name: _as_cell(value, metric) for name, value in record.items()} for record in plain]
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _labels(row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {"variant": row.variant} | ({"test_on": row.test} if row.test else {})
    if row.runs:
        record |= {"runs": ", ".join(row.runs), "warm_start": row.condition["restore_id"] or ""}
    return record | {"levels": math.nan if row.has_own_sampler else row.size}


def _estimates(row: Row) -> dict[str, Estimate]:
    return {series.name.lower(): score for series, score in row.scores.items()} | row.extras


def _plain_record(row: Row, metric: Metric) -> dict[str, Any]:
    record, estimates = _labels(row) | {"steps": row.step, "seeds": row.seeds, "metric": metric.name}, _estimates(row)
    if isinstance(row.difference, Estimate):
        estimates["difference"] = row.difference
    for name, estimate in estimates.items():
        record[name] = estimate.mean
        record[f"{name}_low"], record[f"{name}_high"] = estimate.interval or (math.nan, math.nan)
    remarks = [row.difference] if isinstance(row.difference, str) else []
    # An extra may be the same for every seed, as the share of seen layouts is, which says nothing about the scores.
    remarks += [estimate.remark for name, estimate in estimates.items() if name not in row.extras]
    remarks += ["unfinished"] * (not row.is_finished) + [NOT_COMPARED] * (not row.is_unseen)
    remarks += [OVER_BUDGET] * row.is_over_budget
    return record | {"blind": row.blind, "remarks": "; ".join(dict.fromkeys(filter(None, remarks)))}


def _as_cell(value: object, metric: Metric) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.8g}" if metric.is_logged else f"{_rounded(value, 6):.6f}"
    return _as_spreadsheet_text(value) if isinstance(value, str) else value


def _columns(records: Sequence[Mapping[str, object]]) -> list[str]:
    """In the order of the fullest row."""
    return list(dict.fromkeys(column for record in sorted(records, key=len, reverse=True) for column in record))


def _rounded(number: float, digits: int) -> float:
    return round(number, digits) or 0.0  # not -0.0


def _as_markdown(text: str) -> str:
    # An underscore inside a word means nothing to Markdown, and run names are full of them.
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def _as_spreadsheet_text(text: str) -> str:
    """A spreadsheet would run =1+1 or -x as a formula, and turn 1e-4 or 3-4 into a number or a date."""
    return f"'{text}" if text and not text[0].isalpha() else text
