"""Results as a Markdown table and as CSV. In both, whatever a user named stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from coinrun.experiments.conditions import describe_training
from coinrun.experiments.results import MIN_SEEDS, TOO_FEW_SEEDS, Estimate, Metric, Result, size_order


def in_table_order(results: Sequence[Result]) -> list[Result]:
    """By size, so that the rows to be compared stand together."""
    variants = variant_names(results)
    return sorted(results, key=lambda result: (size_order(result.size), variants.index(result.variant)))


def variant_names(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(result.variant for result in results))


def size_name(size: int) -> str:
    return f"{size:,}" if size else "unbounded"


def describe_setting(results: Sequence[Result]) -> str:
    return "; ".join(dict.fromkeys(describe_training(result.condition) for result in results))


def describe_intervals(results: Sequence[Result]) -> str:
    fewest, most = min(result.seeds for result in results), max(result.seeds for result in results)
    count = f"{most} seed{'s' if most > 1 else ''}" if fewest == most else f"{fewest} to {most} seeds"
    if most < MIN_SEEDS:
        return f"mean over {count}: {TOO_FEW_SEEDS} for an interval, which needs {MIN_SEEDS}"
    but = f"; fewer than {MIN_SEEDS} are {TOO_FEW_SEEDS} for one" if fewest < MIN_SEEDS else ""
    return f"mean over {count}, with its 95% interval across seeds{but}"


def describe_differences(results: Sequence[Result]) -> str:
    if not any(result.difference for result in results):
        return ""
    return f" A difference is that of the test score from the first variant's, {results[0].variant}."


def number_text(number: float, metric: Metric) -> str:
    return f"{number:.1%}" if metric.is_share else f"{number:.2f}"


def score_text(score: Estimate, metric: Metric) -> str:
    if score.interval:
        aside = " to ".join(number_text(end, metric) for end in score.interval)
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
    return f"{signed(difference.mean)}{' points' if metric.is_share else ''} ({aside})"


def markdown_table(rows: Sequence[Mapping[str, str]], note: str) -> str:
    """A column that is empty in every row is left out."""
    columns = [column for column in _columns(rows) if any(row.get(column) for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(map(_as_markdown, line))} |\n" for line in lines) + f"\n{_as_markdown(note)}\n"


def csv_table(results: Sequence[Result], metric: Metric) -> str:
    rows = [_csv_row(result, metric) for result in in_table_order(results)]
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(rows), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _csv_row(result: Result, metric: Metric) -> dict[str, object]:
    row: dict[str, object] = {"variant": _as_spreadsheet_text(result.variant)}
    if result.runs:
        row["runs"] = _as_spreadsheet_text(", ".join(result.runs))
        row["warm_start"] = _as_spreadsheet_text(result.condition["restore_id"] or "")
    row |= {"levels": result.size, "steps": result.step, "seeds": result.seeds, "metric": metric.name}
    estimates = {series.name.lower(): score for series, score in result.scores.items()} | result.extras
    if isinstance(result.difference, Estimate):
        estimates["difference"] = result.difference
    for name, estimate in estimates.items():
        row[name] = _plain(estimate.mean)
        row[f"{name}_low"], row[f"{name}_high"] = map(_plain, estimate.interval) if estimate.interval else ("", "")
    remarks = [result.difference] if isinstance(result.difference, str) else []
    # An extra may be the same for every seed, as the share of seen layouts is, which says nothing about the scores.
    remarks += [estimate.remark for name, estimate in estimates.items() if name not in result.extras]
    remarks += [] if result.is_finished else ["unfinished"]
    return row | {"blind": _plain(result.blind), "remarks": "; ".join(dict.fromkeys(filter(None, remarks)))}


def _columns(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """In the order of the fullest row."""
    return list(dict.fromkeys(column for row in sorted(rows, key=len, reverse=True) for column in row))


def _plain(number: float) -> str:
    return f"{_rounded(number, 6):.6f}"


def _rounded(number: float, digits: int) -> float:
    return round(number, digits) or 0.0  # not -0.0


def _as_markdown(text: str) -> str:
    # An underscore inside a word means nothing to Markdown, and run names are full of them.
    escaped = re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return " ".join(escaped.splitlines())


def _as_spreadsheet_text(text: str) -> str:
    """A spreadsheet would run =1+1 or -x as a formula, and turn 1e-4 or 3-4 into a number or a date."""
    return f"'{text}" if text and not text[0].isalpha() else text
