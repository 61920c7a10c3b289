"""The figure and tables of `coinrun report`."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import EngFormatter, MaxNLocator

from coinrun.experiments.conditions import spell_out, telling_keys, without_size
from coinrun.experiments.estimates import Curve, Metric, Row, size_order
from coinrun.experiments.output import figures, overlay, tables
from coinrun.experiments.output.figures import Legend
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles

_COLUMNS = 3
_PANEL_WIDTH, _PANEL_HEIGHT = 4.0, 3.3
_TITLE_LETTERS = 50
_MARKERS_ON_A_CURVE = 6
_BAND_OPACITY = 0.14


def publish_report(rows: Sequence[Row], metric: Metric, out: FigureFiles, page: Page) -> str:
    keys = telling_keys([without_size(row.condition) for row in rows])
    setting, method = tables.describe_setting(rows), tables.describe_intervals(rows)
    bases = _describe_bases(rows)
    note = (
        f"{metric.title.capitalize()} at the last step that all of a row's runs logged; {method}. {bases}. Trained on: "
        f"{setting}.{tables.describe_differences(rows)} {tables.describe_blind_play(rows)} It is scored on "
        "unseen levels of the test score's kind, and is unknown where a run has no such levels."
    )
    # Names that are only flags would repeat the column of settings.
    are_named = not all(row.variant.startswith(("-", "no -")) for row in rows)
    records = [_record(row, keys, metric, are_named) for row in tables.in_table_order(rows)]
    with figures.style():
        figure = _figure(rows, metric, [setting, method, bases], page)
        return figures.publish(figure, tables.markdown_table(records, note), tables.csv_table(rows, metric), out)


def _describe_bases(rows: Sequence[Row]) -> str:
    bases: dict[str, dict[str, None]] = {}
    for row in rows:
        for series, basis in row.bases.items():
            bases.setdefault(series.value, {})[basis] = None
    return "Final scores rest on: " + "; ".join(f"{', or '.join(each)} ({name})" for name, each in bases.items())


def _record(row: Row, keys: list[str], metric: Metric, is_named: bool) -> dict[str, str]:
    record = {
        "variant": row.variant if is_named else "",
        "runs": ", ".join(row.runs),
        "levels": f"a list of {row.size:,}"
        if row.condition["levels"] and not row.has_own_sampler
        else tables.size_name(row),
        "settings": spell_out(row.condition, keys),
        "warm start from": row.condition["restore_id"] or "",
        "steps": f"{row.step:,}{'' if row.is_finished else ' (unfinished)'}",
        "seeds": str(row.seeds),
    }
    for series, curve in row.curves.items():
        earlier = "" if curve.steps[-1] == row.step else f" at step {curve.steps[-1]:,.0f}"
        record[series.value] = tables.score_text(row.scores[series], metric) + earlier
    record["difference"] = tables.difference_text(row.difference, metric)
    return record | {"blind": tables.number_text(row.blind, metric)}


def _figure(rows: Sequence[Row], metric: Metric, header: list[str], page: Page) -> Figure:
    """The curves at each size of level set and, below them, the final scores of the rows that are finished."""
    sizes = sorted({row.size for row in rows}, key=size_order)
    finished = [row for row in rows if row.is_finished]
    columns = 2 if len(sizes) == 4 else min(len(sizes), _COLUMNS)
    heights = [math.ceil(len(sizes) / columns) * _PANEL_HEIGHT]
    heights += [overlay.height(finished)] if len(finished) > 1 else []
    figure = Figure(figsize=(max(columns, 2) * _PANEL_WIDTH, sum(heights)))
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    legend = Legend(rows, metric, page)
    panels = _curve_panels(parts[0], len(sizes), columns)
    for axes, size in zip(panels, sizes, strict=True):
        _plot_curves(axes, [row for row in rows if row.size == size], legend)
    for axes in panels[::columns]:
        figures.scale_scores(axes, metric, legend.limits)
    if len(finished) > 1:
        overlay.plot_overlay(parts[1], finished, metric, legend)
    figures.finish(figure, header, legend, page)
    return figure


def _curve_panels(part: FigureBase, count: int, columns: int) -> list[Axes]:
    panels = [part.add_subplot(math.ceil(count / columns), columns, place + 1) for place in range(count)]
    for axes in panels[1:]:
        axes.sharey(panels[0])
    return panels


def _plot_curves(axes: Axes, rows: Sequence[Row], legend: Legend) -> None:
    """Where variants overlay, only their test curves have bands, or nothing could be read."""
    is_overlay = len(rows) > 1
    for row in rows:
        for series in overlay.shown_series(row) if is_overlay else row.curves:
            steps, scores, _ = row.curves[series]
            style = legend.style(row.variant, series)
            every = math.ceil(len(steps) / _MARKERS_ON_A_CURVE)
            axes.plot(steps, scores.mean(axis=0), markevery=slice(-1, None, -every), markersize=4, **style)
            if series.is_unseen or not is_overlay or not row.test_series:
                _plot_spread(axes, row.curves[series], style["color"])
    legend.draw_blind(axes, rows)
    runs = [name for row in rows for name in row.runs]
    title = f"training levels: {tables.size_name(*rows)}" + (f"; {runs[0]}" if len(runs) == 1 else "")
    axes.set_title(figures.wrapped(title, _TITLE_LETTERS))
    axes.set_xlim(left=0)
    axes.set_xlabel("steps")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _plot_spread(axes: Axes, curve: Curve, colour: str) -> None:
    """The interval as a band or, with too few seeds for one, a faint line for each."""
    if curve.band:
        axes.fill_between(curve.steps, *curve.band, color=colour, alpha=_BAND_OPACITY, linewidth=0)
    elif len(curve.scores) > 1:
        axes.plot(curve.steps, curve.scores.T, color=colour, alpha=2 * _BAND_OPACITY, linewidth=0.7)
