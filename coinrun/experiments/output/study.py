"""The figure and tables of a study."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from coinrun.experiments.conditions import describe_setting, spell_out
from coinrun.experiments.estimates import BINS, RETURN, SOLVED, Metric, Row, Series
from coinrun.experiments.output import curve_panels, figures, overlay, tables
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles


def publish_study(rows: Sequence[Row], metric: Metric, episodes: int, out: FigureFiles, page: Page) -> str:
    steps = {step for row in rows for step in row.steps_by_seed.values()}
    setting = describe_setting([row.condition for row in rows])
    setting += f", after {rows[0].step:,} steps" if len(steps) == 1 else ""
    if metric.is_logged:
        method = f"the mean of its last {100 / BINS:g}% of steps with a value; {tables.describe_intervals(rows)}"
        note = f"{metric.title}, as logged in training: {setting}; {method}.{tables.describe_differences(rows)}"
    else:
        method = f"{episodes:,} episodes a score; {tables.describe_intervals(rows)}"
        note = _describe_scores(rows, metric, setting, method)
    show_steps = len(steps) > 1 or any(row.has_own_trainer for row in rows)
    records = [_record(row, metric, show_steps) for row in tables.in_table_order(rows)]
    csv = [tables.csv_table(of(rows, metric), metric) for of in (tables.plain_records, tables.seed_records)]
    with figures.style():
        figure = _figure(rows, metric, [setting, method], page)
        return figures.publish(out, figure, tables.markdown_table(records, note), *csv)


def _describe_scores(rows: Sequence[Row], metric: Metric, setting: str, method: str) -> str:
    art = ", ".join(dict.fromkeys(row.condition["art"] for row in rows))
    tests = {row.test: spell_out(row.tested_with, list(row.tested_with)) for row in rows if row.tested_with}
    but = "".join(f"; for {name}, with {flags}" for name, flags in tests.items())
    if doubted := dict.fromkeys(row.test for row in rows if not row.is_unseen):
        but += f". Those of {' and '.join(doubted)} may not be unseen, as they were {tables.NOT_COMPARED}"
    but += ". Each test's train score is under its flags too, if the training levels exist there" if tests else ""
    return (
        f"{metric.title.capitalize()}: {setting}; art {art}; {method}. Test levels are unseen and of the same "
        f"distribution{but}.{tables.describe_differences(rows)} "
        f"{tables.describe_blind_play(rows)} It is scored on the same test levels."
    )


def _record(row: Row, metric: Metric, show_steps: bool) -> dict[str, str]:
    normalised, reached_goal = map(row.extras.get, ("normalised", "reached_goal"))
    scores = {series: tables.score_text(score, metric) for series, score in row.scores.items()}
    steps = " to ".join(f"{step:,}" for step in sorted({min(row.steps_by_seed.values()), row.step}))
    steps += f" ({tables.OVER_BUDGET} of {row.condition['total_timesteps']:,})" * row.is_over_budget
    return {
        "tested on": row.test,
        "variant": row.variant,
        "training levels": tables.size_name(row),
        "steps": steps if show_steps else "",
        "seeds": str(row.seeds),
        "train": scores.get(Series.TRAIN, ""),
        "test": scores.get(Series.TEST, ""),
        "logged": scores.get(Series.LOGGED, ""),
        **_layout_columns(row),
        "normalised": tables.score_text(normalised, RETURN) if normalised else "",
        "ran past the coin": tables.score_text(reached_goal, SOLVED) if reached_goal else "",
        "gap": tables.difference_text(row.extras.get("gap", ""), metric),
        "difference": tables.difference_text(row.difference, metric),
        "blind": "" if metric.is_logged else tables.number_text(row.blind, metric),
    }


def _layout_columns(row: Row) -> dict[str, str]:
    """A new seed may repeat a training level's layout, which can be solved from memory."""
    seen, solved = map(row.extras.get, ("seen_layouts", "solved_new_layouts"))
    repeats = seen.mean if seen else 0
    return {
        "layouts seen in training": tables.number_text(repeats, SOLVED) if repeats else "",
        "new layouts solved": tables.score_text(solved, SOLVED) if repeats and solved else "",
    }


def _figure(rows: Sequence[Row], metric: Metric, header: list[str], page: Page) -> Figure:
    """The learning curves, and below them a row of panels for each test."""
    tests, curved = tables.by_test(rows), [row for row in rows if row.curves]
    width, heights = 8.0 if overlay.has_differences(rows) else 7.0, [overlay.height(tests[0])] * len(tests)
    if curved:
        width, height = curve_panels.extent(curved)
        heights.insert(0, height)
    figure, legend = Figure(figsize=(width, sum(heights))), figures.Legend(rows, metric, page)
    parts = list(figure.subfigures(len(heights), height_ratios=heights, squeeze=False).flat)
    if curved:
        curve_panels.plot_curve_panels(parts.pop(0), curved, metric, legend)
    for part, of_a_test in zip(parts, tests, strict=True):
        overlay.plot_overlay(part, of_a_test, metric, legend)
    figures.finish(figure, header, legend, page)
    return figure
