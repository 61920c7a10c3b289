"""The figure and tables of a study."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from coinrun.experiments.conditions import spell_out
from coinrun.experiments.estimates import RETURN, SOLVED, Metric, Row, Series
from coinrun.experiments.output import figures, overlay, tables
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles


def publish_study(rows: Sequence[Row], metric: Metric, episodes: int, out: FigureFiles, page: Page) -> str:
    steps = {row.step for row in rows}
    setting = tables.describe_setting(rows) + (f", {rows[0].step:,} steps" if len(steps) == 1 else "")
    method = f"{episodes:,} episodes a score; {tables.describe_intervals(rows)}"
    art = ", ".join(dict.fromkeys(row.condition["art"] for row in rows))
    tests = {row.test: spell_out(row.tested_with, list(row.tested_with)) for row in rows if row.tested_with}
    but = "".join(f"; for {name}, with {flags}" for name, flags in tests.items())
    if doubted := dict.fromkeys(row.test for row in rows if not row.is_unseen):
        but += f". Those of {' and '.join(doubted)} may not be unseen, as they were {tables.NOT_COMPARED}"
    but += ". Each test's train score is under its flags too, if the training levels exist there" if tests else ""
    note = (
        f"{metric.title.capitalize()}: {setting}; art {art}; {method}. Test levels are unseen and of the same "
        f"distribution{but}.{tables.describe_differences(rows)} "
        f"{tables.describe_blind_play(rows)} It is scored on the same test levels."
    )
    records = [_record(row, metric, show_steps=len(steps) > 1) for row in tables.in_table_order(rows)]
    with figures.style():
        figure = _figure(rows, metric, [setting, method], page)
        return figures.publish(figure, tables.markdown_table(records, note), tables.csv_table(rows, metric), out)


def _record(row: Row, metric: Metric, show_steps: bool) -> dict[str, str]:
    normalised, reached_goal = map(row.extras.get, ("normalised", "reached_goal"))
    train = row.scores.get(Series.TRAIN)
    return {
        "tested on": row.test,
        "variant": row.variant,
        "training levels": tables.size_name(row),
        "steps": f"{row.step:,}" if show_steps else "",
        "seeds": str(row.seeds),
        "train": tables.score_text(train, metric) if train else "",
        "test": tables.score_text(row.scores[Series.TEST], metric),
        "normalised": tables.score_text(normalised, RETURN) if normalised else "",
        "ran past the coin": tables.score_text(reached_goal, SOLVED) if reached_goal else "",
        "gap": tables.difference_text(row.extras.get("gap", ""), metric),
        "difference": tables.difference_text(row.difference, metric),
        "blind": tables.number_text(row.blind, metric),
    }


def _figure(rows: Sequence[Row], metric: Metric, header: list[str], page: Page) -> Figure:
    """A row of panels for each test."""
    tests = tables.by_test(rows)
    figure = Figure(figsize=(8 if overlay.has_differences(rows) else 7, len(tests) * overlay.height(tests[0])))
    legend = figures.Legend(rows, metric, page)
    for part, of_a_test in zip(figure.subfigures(len(tests), squeeze=False).flat, tests, strict=True):
        overlay.plot_overlay(part, of_a_test, metric, legend)
    figures.finish(figure, header, legend, page)
    return figure
