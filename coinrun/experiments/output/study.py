"""The figure and tables of a study."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from coinrun.experiments.output import figures, overlay, tables
from coinrun.experiments.results import Metric, Result, Series


def publish_study(results: Sequence[Result], metric: Metric, episodes: int, url: str) -> str:
    steps = {result.step for result in results}
    setting = tables.describe_setting(results) + (f", {results[0].step:,} steps" if len(steps) == 1 else "")
    method = f"{episodes:,} episodes a score; {tables.describe_intervals(results)}"
    art = ", ".join(dict.fromkeys(result.condition["art"] for result in results))
    note = (
        f"{metric.title.capitalize()}: {setting}; art {art}; {method}. Test levels are unseen and of the same "
        f"distribution.{tables.describe_differences(results)} Blind play mixes right and right-jump at random, on the "
        "same test levels."
    )
    rows = [_row(result, metric, show_steps=len(steps) > 1) for result in tables.in_table_order(results)]
    with figures.style():
        figure = _figure(results, metric, [setting, method])
        return figures.publish(figure, tables.markdown_table(rows, note), tables.csv_table(results, metric), url)


def _row(result: Result, metric: Metric, show_steps: bool) -> dict[str, str]:
    return {
        "variant": result.variant,
        "training levels": tables.size_name(result.size),
        "steps": f"{result.step:,}" if show_steps else "",
        "seeds": str(result.seeds),
        "train": tables.score_text(result.scores[Series.TRAIN], metric),
        "test": tables.score_text(result.scores[Series.TEST], metric),
        "gap": tables.difference_text(result.extras["gap"], metric),
        "difference": tables.difference_text(result.difference, metric),
        "blind": tables.number_text(result.blind, metric),
    }


def _figure(results: Sequence[Result], metric: Metric, heading: list[str]) -> Figure:
    figure = Figure(figsize=(8 if overlay.has_differences(results) else 7, overlay.height(results)))
    legend = figures.Legend(results, metric)
    overlay.plot_overlay(figure, results, metric, legend)
    figures.add_heading(figure, *heading)
    legend.add_to(figure)
    return figure
