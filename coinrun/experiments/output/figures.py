"""What the figures of `report` and `study` share. Markers tell variants apart, and dashes train from test."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from coinrun.experiments.estimates import Metric, Row, Series
from coinrun.experiments.output import tables
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles

MUTED = "#6b7280"
_INK = "#222222"
_COLOURS = (_INK, "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for any eyes
_MARKERS = "osD^vPX<>p"
_SERIES: dict[Series, tuple[str, Any]] = {  # its colour where there is one variant, and its line
    Series.TRAIN: ("#1f6fb5", "--"),
    Series.TEST: ("#e2711d", "-"),
    Series.LEARNING: ("#5f9fd3", (0, (2, 1))),
    Series.CURRICULUM: ("#5f9fd3", (0, (1, 3))),
    Series.EVALUATED: ("#1f6fb5", "--"),
    Series.HELD_OUT: ("#e2711d", "-"),
    Series.TEST_RANKS: ("#2a9d6f", "-."),
    Series.TEST_RANKS_HARDER: ("#b0305c", (0, (6, 1.5, 1, 1.5, 1, 1.5))),
    Series.LOGGED: ("#1f6fb5", "-"),
}
BLIND: dict[str, Any] = {"color": "#b4b9c2", "linewidth": 3, "zorder": 1.6, "solid_capstyle": "butt"}
_LETTERS_AN_INCH = 13
_LINE_INCHES = 0.19
_LEGEND_LETTERS = 50
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a run's name is only a $
    "svg.fonttype": "none",
    "svg.hashsalt": "coinrun",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 9,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.07,
    "savefig.dpi": 200,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "grid.color": "#e8eaee",
    "lines.linewidth": 1.4,
    "lines.markersize": 5.5,
    "legend.frameon": False,
    "legend.handlelength": 3,
}
_NO_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that the same rows give one file


class Legend:
    """Gives each line its style, and remembers what must be explained."""

    def __init__(self, rows: Sequence[Row], metric: Metric, page: Page) -> None:
        self.limits = None if page.limits is None else np.divide(page.limits, 100 if metric.is_share else 1).tolist()
        self._has_tests = any(row.test for row in rows)
        self.variants = tables.variant_names(rows)
        self._metric = metric
        self._series: dict[str, dict[str, Any]] = {}
        self._variants: dict[str, dict[str, Any]] = {}
        self._blind = dict.fromkeys(tables.number_text(row.blind, metric) for row in rows if not math.isnan(row.blind))
        self._names = {} if all(row.is_unseen for row in rows) else {Series.TEST: "test levels"}

    def style(self, variant: str, series: Series, explain_variant: bool = True) -> dict[str, Any]:
        colour, line = _SERIES[series]
        place, is_overlay = self.variants.index(variant), len(self.variants) > 1
        colour = _COLOURS[place % len(_COLOURS)] if is_overlay else colour
        style = {"color": colour, "linestyle": line, "marker": _MARKERS[place % len(_MARKERS)]}
        fill = {} if series.is_unseen else {"markerfacecolor": "white"}
        self._series[self._names.get(series, series.value)] = (
            style | fill | ({"color": MUTED, "marker": "o"} if is_overlay else {})
        )
        if is_overlay and explain_variant:
            self._variants[variant] = style | {"linestyle": "none"}
        return style | fill

    def draw_blind(self, axes: Axes, rows: Sequence[Row]) -> None:
        if any(math.isnan(row.blind) for row in rows):  # another row's would be taken for its own
            return
        for score in {tables.number_text(row.blind, self._metric): row.blind for row in rows}.values():
            axes.axhline(score, **BLIND)

    def add_to(self, figure: Figure) -> None:
        """Below the panels. The figure grows to hold it."""
        entries = [*self._variants.items(), *self._series.items(), *[(self._blind_label(), BLIND)] * bool(self._blind)]
        labels = [wrapped(label, _LEGEND_LETTERS) for label, _ in entries]
        columns = max(
            int(figure.get_figwidth() * _LETTERS_AN_INCH / min(max(map(len, labels)) + 8, _LEGEND_LETTERS) + 0.3), 1
        )
        handles = [Line2D([], [], **style) for _, style in entries]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        lines = sum(label.count("\n") + 1 for label in labels)
        figure.set_figheight(figure.get_figheight() + _LINE_INCHES * math.ceil(lines / columns))

    def _blind_label(self) -> str:
        if self._has_tests:
            return "blind play on the test levels"
        by_variant = ", by variant" if len(self._blind) > 1 else ""
        return f"blind play on the test levels: {' or '.join(self._blind)}{by_variant}"


def style() -> Any:
    return mpl.rc_context(_STYLE)


def wrapped(text: str, letters: int) -> str:
    return "\n".join(textwrap.wrap(text, letters, break_on_hyphens=False))


def finish(figure: Figure, header: Sequence[str], legend: Legend, page: Page) -> None:
    """Adds the title, the header and the legend. The figure grows to hold them, unless the page has a size."""
    if page.figure_size is not None:
        figure.set_figwidth(page.figure_size[0])
    letters = int(figure.get_figwidth() * (_LETTERS_AN_INCH + 1))
    lines = [str(page.title)] * bool(page.title) + ([] if page.no_header else list(header))
    if text := "\n".join(wrapped(line, letters) for line in lines):
        figure.suptitle(text, x=0.012, ha="left", color=_INK if page.title else MUTED, fontsize="medium")
        figure.set_figheight(figure.get_figheight() + _LINE_INCHES * (text.count("\n") + 1))
    legend.add_to(figure)
    if page.figure_size is not None:
        figure.set_figheight(page.figure_size[1])


def scale_scores(axes: Axes, metric: Metric, limits: Sequence[float] | None, direction: str = "y") -> None:
    """Call it once all is drawn."""
    axes.autoscale(axis="x" if direction == "x" else "y")
    axis = axes.xaxis if direction == "x" else axes.yaxis
    axis.set_label_text(metric.title)
    if metric.is_share:
        low, high = axis.get_view_interval()
        axes.set(**{f"{direction}lim": (max(low, -0.02), min(high, 1.02))})
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%"))
    if limits:
        axes.set(**{f"{direction}lim": limits})


def publish(out: FigureFiles, figure: Figure, markdown: str, *csv: str) -> str:
    """Writes the figure, and the tables beside it. Returns what to tell the user."""
    picture = io.BytesIO()
    figure.savefig(picture, format=out.format, metadata=_NO_DATE[out.format])
    out.write(picture.getvalue(), markdown.encode(), *(each.encode() for each in csv))
    return f"\n{markdown}\nwrote {', '.join(out.urls)}"
