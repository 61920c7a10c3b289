"""The figure and tables of a study."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from coinrun.experiments.conditions import spell_out
from coinrun.experiments.figure_flags import Page
from coinrun.experiments.output import figures, overlay, tables
from coinrun.experiments.output.destination import Destination
from coinrun.experiments.results import RETURN, SOLVED, Metric, Result, Series


def publish_study(results: Sequence[Result], metric: Metric, episodes: int, out: Destination, page: Page) -> str:
    steps = {result.step for result in results}
    setting = tables.describe_setting(results) + (f", {results[0].step:,} steps" if len(steps) == 1 else "")
    method = f"{episodes:,} episodes a score; {tables.describe_intervals(results)}"
    art = ", ".join(dict.fromkeys(result.condition["art"] for result in results))
    tests = {result.test: spell_out(result.tested_with, list(result.tested_with)) for result in results if result.test}
    but = "".join(f"; for {name}, with {flags}" for name, flags in tests.items())
    but += ". Each test's train score is under its flags too, if the training levels exist there" if tests else ""
    note = (
        f"{metric.title.capitalize()}: {setting}; art {art}; {method}. Test levels are unseen and of the same "
        f"distribution{but}.{tables.describe_differences(results)} "
        f"{tables.describe_blind_play(results)} It is scored on the same test levels."
    )
    rows = [_row(result, results, metric, show_steps=len(steps) > 1) for result in tables.in_table_order(results)]
    with figures.style():
        figure = _figure(results, metric, [setting, method], page)
        return figures.publish(figure, tables.markdown_table(rows, note), tables.csv_table(results, metric), out)


def _row(result: Result, results: Sequence[Result], metric: Metric, show_steps: bool) -> dict[str, str]:
    normalised, reached_goal = map(result.extras.get, ("normalised", "reached_goal"))
    train = result.scores.get(Series.TRAIN)
    return {
        "tested on": tables.test_name(result, results),
        "variant": result.variant,
        "training levels": tables.size_name(result.size),
        "steps": f"{result.step:,}" if show_steps else "",
        "seeds": str(result.seeds),
        "train": tables.score_text(train, metric) if train else "",
        "test": tables.score_text(result.scores[Series.TEST], metric),
        "normalised": tables.score_text(normalised, RETURN) if normalised else "",
        "ran past the coin": tables.score_text(reached_goal, SOLVED) if reached_goal else "",
        "gap": tables.difference_text(result.extras.get("gap", ""), metric),
        "difference": tables.difference_text(result.difference, metric),
        "blind": tables.number_text(result.blind, metric),
    }


def _figure(results: Sequence[Result], metric: Metric, header: list[str], page: Page) -> Figure:
    """A row of panels for each test."""
    tests = tables.by_test(results)
    figure = Figure(figsize=(8 if overlay.has_differences(results) else 7, len(tests) * overlay.height(tests[0])))
    legend = figures.Legend(results, metric, page)
    for part, of_a_test in zip(figure.subfigures(len(tests), squeeze=False).flat, tests, strict=True):
        overlay.plot_overlay(part, of_a_test, metric, legend)
    figures.finish(figure, header, legend, page)
    return figure
