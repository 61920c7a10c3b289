"""The figure and table of a study."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from coinrun.errors import SettingsError
from coinrun.runs.cells import SPLITS, Cell
from coinrun.runs.conditions import differing_keys, spell_out, without_size
from coinrun.view import figures
from coinrun.view.figures import Series
from coinrun.view.outputs import Metric

_SERIES = {
    "train": Series("train: the agent's own levels", figures.TRAIN_COLOUR),
    "test": Series("test: unseen levels of the same distribution", figures.TEST_COLOUR),
}

Scores = dict[str, dict[int, list[float]]]  # split -> size -> a score for each seed


def publish_study(cells: Sequence[Cell], metric: Metric, url: str) -> str:
    conditions = [without_size(cell.condition) | {"episodes": cell.episodes} for cell in cells]
    if keys := differing_keys(conditions):
        kinds = dict.fromkeys(spell_out(condition, keys) for condition in conditions)
        raise SettingsError(f"these cells are not of one study: some have {' and some '.join(kinds)}")
    sizes = sorted({cell.size for cell in cells}, key=figures.size_order)
    scores = {
        split: {size: [cell.scores[split][metric.summary_key] for cell in cells if cell.size == size] for size in sizes}
        for split in SPLITS
    }
    setting = f"{figures.describe_training(cells[0].condition)}, {cells[0].step:,} steps"
    method = f"{cells[0].episodes:,} episodes a score; mean and range over seeds"
    note = (
        f"{metric.title.capitalize()}: {setting}; art {cells[0].condition['art']}; {method}. Test levels are unseen "
        "and of the same distribution. Blind play mixes right and right-jump at random, on the same test levels."
    )
    table = figures.markdown_table([_row(scores, size, metric) for size in sizes], note)
    with figures.style():
        return figures.publish(_figure(scores, metric, f"{setting}\n{method}"), table, url)


def _row(scores: Scores, size: int, metric: Metric) -> dict[str, str]:
    train, test, blind = (scores[split][size] for split in SPLITS)
    return {
        "training levels": figures.size_name(size),
        "seeds": str(len(train)),
        "train": figures.spread(train, metric),
        "test": figures.spread(test, metric),
        "gap": metric.form.format(np.mean(train) - np.mean(test)).replace("%", " points"),
        "blind": metric.form.format(np.mean(blind)),
    }


def _figure(scores: Scores, metric: Metric, subtitle: str) -> Figure:
    figure = Figure(figsize=(7.2, 5.2))
    figure.suptitle("Train and test score against the number of training levels", x=0.02, ha="left", weight="bold")
    axes = figure.subplots()
    axes.set_title(subtitle, color=figures.MUTED)
    figures.plot_against_size(axes, {series: scores[split] for split, series in _SERIES.items()})
    blind = float(np.concatenate(list(scores["blind"].values())).mean())
    label = f"blind play on the test levels: {metric.form.format(blind)}"
    axes.axhline(blind, color=figures.MUTED, linestyle="--", linewidth=1.2, label=label)
    axes.autoscale(axis="y")
    figures.scale_scores(axes, metric)
    figure.legend(loc="outside lower center", ncols=2)
    return figure
