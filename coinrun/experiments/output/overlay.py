"""The panels that set variants against each other: their final scores, and their differences from the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import FuncFormatter

from coinrun.experiments.estimates import Estimate, Metric, Row, Series, size_order
from coinrun.experiments.output import figures, tables
from coinrun.experiments.output.figures import Legend

_NAME_LETTERS = 30
_ROW_INCHES = 0.42


def has_differences(rows: Sequence[Row]) -> bool:
    return any(isinstance(row.difference, Estimate) for row in rows)


def has_sizes(rows: Sequence[Row]) -> bool:
    return len({row.size for row in rows}) > 1


def height(rows: Sequence[Row]) -> float:
    """Of the panels, in inches."""
    if has_sizes(rows):
        return 3.6
    lines = max(figures.wrapped(row.variant, _NAME_LETTERS).count("\n") + 1 for row in rows)
    return 1.1 + _ROW_INCHES * max(lines / 2, 1) * max(len(rows), 2)


def plot_overlay(figure: FigureBase, rows: Sequence[Row], metric: Metric, legend: Legend) -> None:
    """A panel of scores and, if there are any, one of differences."""
    widths = [4, 3] if has_differences(rows) else [1]
    panels = list(figure.subplots(ncols=len(widths), width_ratios=widths, squeeze=False).flat)
    plot = _against_size if has_sizes(rows) else _in_rows
    plot(panels, rows, metric, legend)
    if len(panels) > 1:
        first = figures.wrapped(f"{'' if metric.is_logged else 'test '}score minus that of {legend.variants[0]}", 40)
        panels[1].set_title(first)
        axis = panels[1].yaxis if has_sizes(rows) else panels[1].xaxis
        axis.set_label_text("difference in points" if metric.is_share else f"difference in {metric.title}")
        scale = 100 if metric.is_share else 1
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{scale * value:+g}" if round(value, 9) else "0"))


def shown_series(row: Row) -> list[Series]:
    """Those that are fair to compare. An evaluated train score is measured as the test score is, so it wins."""
    hidden = (Series.CURRICULUM, Series.LEARNING if Series.EVALUATED in row.scores else None)
    return [series for series in row.scores if series not in hidden]


def _in_rows(panels: Sequence[Axes], rows: Sequence[Row], metric: Metric, legend: Legend) -> None:
    scores = panels[0]
    for place, row in enumerate(rows):
        shown = shown_series(row)
        for series, offset in zip(shown, _offsets(len(shown), 0.3), strict=True):
            style = legend.style(row.variant, series, explain_variant=False)
            _plot_estimate(scores, place + offset, row.scores[series], style, sideways=True)
        if isinstance(row.difference, Estimate) and row.test_series:
            style = legend.style(row.variant, row.test_series, explain_variant=False)
            _plot_estimate(panels[1], place, row.difference, style, sideways=True)
        elif len(panels) > 1 and row.difference:
            panels[1].text(0.05, place, str(row.difference), transform=panels[1].get_yaxis_transform(), va="center")
        scores.plot([row.blind] * 2, [place - 0.5, place + 0.5], **figures.BLIND)
    figures.scale_scores(scores, metric, legend.limits, "x")
    scores.set_title(_title(rows, f", on {tables.size_name(*rows)} training levels"))
    for axes in panels:
        axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
        axes.set_yticks(np.arange(len(rows) - 1) + 0.5, minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(axis="y", which="major", visible=False)
        axes.grid(axis="y", which="minor", visible=True)
    scores.set_yticks(range(len(rows)), [figures.wrapped(row.variant, _NAME_LETTERS) for row in rows])
    for axes in panels[1:]:
        axes.axvline(0, color=figures.MUTED, linewidth=1)


def _against_size(panels: Sequence[Axes], rows: Sequence[Row], metric: Metric, legend: Legend) -> None:
    places = _places({row.size for row in rows})
    gap = np.diff(list(places.values())).min()
    offsets = _offsets(len(legend.variants), gap * min(0.07, 0.5 / len(legend.variants)))
    for variant, offset in zip(legend.variants, offsets, strict=True):
        own = [row for row in rows if row.variant == variant]
        shifted = {size: place + offset for size, place in places.items()}
        for series in dict.fromkeys(series for row in own for series in shown_series(row)):
            scores = {row.size: row.scores[series] for row in own if series in row.scores}
            style = legend.style(variant, series)
            _plot_line(panels[0], shifted, scores, style)
            differences = {
                row.size: row.difference
                for row in own
                if isinstance(row.difference, Estimate) and row.test_series is series
            }
            if differences:
                _plot_line(panels[1], shifted, differences, style)
    legend.draw_blind(panels[0], rows)
    figures.scale_scores(panels[0], metric, legend.limits)
    panels[0].set_title(_title(rows, " against the number of levels"))
    is_crowded = gap < np.ptp(list(places.values())) / 8
    names = [tables.size_name(*(row for row in rows if row.size == size)) for size in places]
    for axes in panels:
        axes.set_xticks(list(places.values()), names, rotation=90 if is_crowded else 0)
        axes.set_xlabel("training levels (log scale)" if np.count_nonzero(list(places)) > 2 else "training levels")
    for axes in panels[1:]:
        axes.axhline(0, color=figures.MUTED, linewidth=1)


def _title(rows: Sequence[Row], rest: str) -> str:
    doubt = "" if all(row.is_unseen for row in rows) else f" ({tables.NOT_COMPARED})"
    return figures.wrapped(f"tested on {rows[0].test}{doubt}", 40) if rows[0].tested_with else f"final score{rest}"


def _places(sizes: set[int]) -> dict[int, float]:
    """In order along a log scale. An unbounded set has no place on one, so it stands a little beyond the end."""
    places = {size: float(np.log10(size)) for size in sorted(sizes) if size}
    low, high = min(places.values()), max(places.values())
    return places | ({0: high + max((high - low) / 2, 0.3)} if 0 in sizes else {})


def _offsets(count: int, step: float) -> np.ndarray:
    """Around 0, so that neighbours' intervals do not hide each other."""
    return (np.arange(count) - (count - 1) / 2) * step


def _plot_line(axes: Axes, places: dict[int, float], scores: dict[int, Estimate], style: dict[str, Any]) -> None:
    """The line to an unbounded set is faint, as its slope means nothing."""
    sizes = sorted(scores, key=size_order)
    x, means = [places[size] for size in sizes], [scores[size].mean for size in sizes]
    finite = np.count_nonzero(sizes)
    line: dict[str, Any] = style | {"marker": ""}
    axes.plot(x[:finite], means[:finite], **line)
    if 0 in scores:
        axes.plot(x[-2:], means[-2:], alpha=0.35, **line)
    for size in sizes:
        _plot_estimate(axes, places[size], scores[size], style)


def _plot_estimate(axes: Axes, place: float, score: Estimate, style: dict[str, Any], sideways: bool = False) -> None:
    """A marker at the mean, with a bar for the interval across seeds or one seed's episodes, or else a dot for each."""

    def plot(values: Sequence[float], **changes: Any) -> None:
        across = [place] * len(values)
        axes.plot(*((values, across) if sideways else (across, values)), **style | changes)

    if interval := score.interval or score.of_episodes:
        plot(interval, linestyle="-", marker="|" if sideways else "_", linewidth=1, markersize=4)
    else:
        plot(score.seeds, marker=".", linestyle="none", markersize=3, markerfacecolor=style["color"])
    plot([score.mean], linestyle="none", zorder=3)
