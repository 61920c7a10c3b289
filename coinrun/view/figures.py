"""What the figures and tables of `report` and `study` share."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from coinrun.runs import storage
from coinrun.runs.conditions import Condition
from coinrun.view.outputs import FIGURE_FORMATS, Metric, file_format

TRAIN_COLOUR, TEST_COLOUR, MUTED = "#1f6fb5", "#e2711d", "#6b7280"
BAND_OPACITY = 0.16
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a run's name is only a $
    "svg.fonttype": "none",
    "svg.hashsalt": "coinrun",
    "font.size": 10,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.dpi": 130,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#e8eaee",
    "legend.frameon": False,
}


class Series(NamedTuple):
    label: str
    colour: str
    line: str = "-"


def style() -> Any:
    return mpl.rc_context(_STYLE)


def scale_scores(axes: Axes, metric: Metric) -> None:
    """Call it once all is drawn."""
    axes.set_ylabel(metric.title)
    if metric.name == "solved":
        axes.set_ylim(max(axes.get_ylim()[0], -0.02), 1.015)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def plot_against_size(axes: Axes, scores: Mapping[Series, Mapping[int, Sequence[float]]]) -> None:
    """The seeds' scores at each size. An unbounded set has no place on the scale, so a dotted line leads to it."""
    sizes = sorted({size for by_size in scores.values() for size in by_size}, key=size_order)
    places = {size: np.log10(size) for size in sizes if size}
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    places[0] = high + max((high - low) / 3, 0.3)
    for series, by_size in scores.items():
        own = sorted(by_size, key=size_order)
        x = [places[size] for size in own]
        least, mean, most = ([summary(by_size[size]) for size in own] for summary in (np.min, np.mean, np.max))
        finite = np.count_nonzero(own)
        axes.fill_between(x, least, most, color=series.colour, alpha=BAND_OPACITY, linewidth=0)
        axes.vlines(x, least, most, color=series.colour, linewidth=1)
        axes.plot(x[:finite], mean[:finite], series.line, marker="o", color=series.colour, label=series.label)
        if 0 in own:
            axes.plot(x[-2:], mean[-2:], ":o", color=series.colour)
    crowded = len(sizes) > 1 and np.diff([places[size] for size in sizes]).min() < (places[0] - low) / 12
    axes.set_xticks([places[size] for size in sizes], map(size_name, sizes), rotation=90 if crowded else 0)
    axes.set_xlabel("training levels (log scale)")


def size_order(size: int) -> float:
    return size or np.inf


def size_name(size: int) -> str:
    return f"{size:,}" if size else "unbounded"


def describe_training(condition: Condition) -> str:
    game, network = condition["game_type"], condition["network"] or condition["architecture"]
    difficulty = "high difficulty only" if condition["high_difficulty"] else "all difficulties"
    return f"{game} game{'' if game == 'platform' else f', {difficulty}'}, {network} network"


def spread(scores: Sequence[float], metric: Metric) -> str:
    mean, least, most = (metric.form.format(summary(scores)) for summary in (np.mean, np.min, np.max))
    return f"{mean} ({least} to {most})" if len(scores) > 1 else mean


def markdown_table(rows: Sequence[Mapping[str, str]], note: str) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(map(_as_text, line))} |\n" for line in lines) + f"\n{_as_text(note)}\n"


def publish(figure: Figure, table: str, url: str) -> str:
    """Writes the figure, and the table beside it. Returns what to tell the user."""
    picture, table_url = io.BytesIO(), url.rpartition(".")[0] + ".md"
    figure.savefig(picture, format=file_format(url, FIGURE_FORMATS), metadata={"Date": None})
    storage.write(url, picture.getvalue())
    storage.write(table_url, table.encode())
    return f"\n{table}\nwrote {url} and {table_url}"


def _as_text(text: str) -> str:
    # An underscore inside a word means nothing to Markdown, and run names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
