"""Learning curves, in a panel for each size of level set."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import EngFormatter, MaxNLocator

from coinrun.experiments.estimates import Curve, Metric, Row, Series, size_order
from coinrun.experiments.output import figures, tables
from coinrun.experiments.output.figures import Legend

_COLUMNS = 3
_PANEL_WIDTH, _PANEL_HEIGHT = 4.0, 3.3
_TITLE_LETTERS = 50
_MARKERS_ON_A_CURVE = 6
_BAND_OPACITY = 0.14


def extent(rows: Sequence[Row]) -> tuple[float, float]:
    """The panels' width and height, in inches."""
    sizes, columns = _layout(rows)
    return max(columns, 2) * _PANEL_WIDTH, math.ceil(len(sizes) / columns) * _PANEL_HEIGHT


def plot_curve_panels(part: FigureBase, rows: Sequence[Row], metric: Metric, legend: Legend) -> None:
    sizes, columns = _layout(rows)
    panels = _curve_panels(part, len(sizes), columns)
    for axes, size in zip(panels, sizes, strict=True):
        _plot_curves(axes, [row for row in rows if row.size == size], legend)
    for axes in panels[::columns]:
        figures.scale_scores(axes, metric, legend.limits)


def _layout(rows: Sequence[Row]) -> tuple[list[int], int]:
    sizes = sorted({row.size for row in rows}, key=size_order)
    return sizes, 2 if len(sizes) == 4 else min(len(sizes), _COLUMNS)


def _curve_panels(part: FigureBase, count: int, columns: int) -> list[Axes]:
    panels = [part.add_subplot(math.ceil(count / columns), columns, place + 1) for place in range(count)]
    for axes in panels[1:]:
        axes.sharey(panels[0])
    return panels


def _plot_curves(axes: Axes, rows: Sequence[Row], legend: Legend) -> None:
    """Where variants overlay, only their test curves have bands, or nothing could be read."""
    is_overlay = len(rows) > 1
    for row in rows:
        hides_learning = is_overlay and Series.EVALUATED in row.curves
        for series in (each for each in row.curves if not (hides_learning and each.is_while_learning)):
            steps, scores, _ = row.curves[series]
            style = legend.style(row.variant, series)
            every = math.ceil(len(steps) / _MARKERS_ON_A_CURVE)
            axes.plot(steps, scores.mean(axis=0), markevery=slice(-1, None, -every), markersize=4, **style)
            if series.is_unseen or not is_overlay or not any(each.is_unseen for each in row.curves):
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
