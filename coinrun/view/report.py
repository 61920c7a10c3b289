"""The figure and table of `coinrun report`."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from coinrun.runs.conditions import differing_keys, spell_out, without_size
from coinrun.view import figures
from coinrun.view.curves import ROLLOUTS, TRAIN, Experiment
from coinrun.view.figures import Series
from coinrun.view.outputs import Metric

_COLUMNS = 3
_PANEL_INCHES = (4.0, 3.1)
_TITLE_LETTERS = 46
_FEW_POINTS = 12


def publish_report(experiments: Sequence[Experiment], metric: Metric, url: str) -> str:
    kinds = [without_size(experiment.condition) for experiment in experiments]
    experiments = sorted(
        experiments,
        key=lambda one: (kinds.index(without_size(one.condition)), figures.size_order(one.condition["num_levels"])),
    )
    keys = differing_keys(kinds)
    setting = "; ".join(dict.fromkeys(figures.describe_training(kind) for kind in kinds))
    note = f"{metric.title.capitalize()} at the last step that all of a row's runs logged: mean and range over seeds."
    rows = [_row(experiment, keys, metric) for experiment in experiments]
    with figures.style():
        figure = _figure(experiments, keys, metric, setting)
        return figures.publish(figure, figures.markdown_table(rows, f"{note} Trained on: {setting}."), url)


def _row(experiment: Experiment, keys: list[str], metric: Metric) -> dict[str, str]:
    row = {"runs": ", ".join(run.name for run in experiment.runs), "levels": _levels(experiment)}
    if keys:
        row["settings"] = spell_out(experiment.condition, keys)
    row["steps"] = f"{experiment.last_step:,}{'' if experiment.is_finished else ' (unfinished)'}"
    for series, (steps, scores) in experiment.curves(metric).items():
        earlier = "" if steps[-1] == experiment.last_step else f" at step {steps[-1]:,.0f}"
        row[series.label] = figures.spread(list(scores[:, -1]), metric) + earlier
    return row


def _levels(experiment: Experiment) -> str:
    listed = experiment.condition["levels"]
    return f"a list {listed}" if listed else figures.size_name(experiment.condition["num_levels"])


def _families(experiments: Sequence[Experiment]) -> list[list[Experiment]]:
    """The sets of finished experiments that differ only in the number of levels."""
    families: dict[str, list[Experiment]] = {}
    for experiment in experiments:
        if experiment.is_finished:
            families.setdefault(repr(without_size(experiment.condition)), []).append(experiment)
    return [family for family in families.values() if len(family) > 1]


def _figure(experiments: Sequence[Experiment], keys: list[str], metric: Metric, setting: str) -> Figure:
    families = _families(experiments)
    count = len(experiments) + len(families)
    columns = 2 if count == 4 else min(count, _COLUMNS)
    rows = -(-count // columns)
    width, height = _PANEL_INCHES
    figure = Figure(figsize=(max(columns, 2) * width, max(rows, 1.3) * height + 1))
    heading = textwrap.fill(f"Learning curves: {setting}", max(columns, 2) * 42)
    figure.suptitle(heading, x=0.01, ha="left", weight="bold")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels[1:]:
        axes.sharey(panels[0])
    for axes, experiment in zip(panels, experiments, strict=False):
        _plot_curves(axes, experiment, metric)
        runs, levels = experiment.runs, _levels(experiment)
        who = runs[0].name if len(runs) == 1 else f"mean and range of {len(runs)} seeds"
        _title(axes, f"levels: {levels}; {who}", spell_out(experiment.condition, keys))
    for axes, family in zip(panels[len(experiments) :], families, strict=True):
        figures.plot_against_size(axes, _final_scores(family, metric))
        _title(axes, "final score against the number of levels", spell_out(family[0].condition, keys))
    for axes in panels[::columns]:
        figures.scale_scores(axes, metric)
    lines = {line.get_label(): line for axes in panels[: len(experiments)] for line in axes.get_lines()}
    figure.legend(handles=list(lines.values()), loc="outside lower center", ncols=max(columns, 2))
    return figure


def _plot_curves(axes: Axes, experiment: Experiment, metric: Metric) -> None:
    for series, (steps, scores) in experiment.curves(metric).items():
        marker = "." if len(steps) < _FEW_POINTS else ""
        axes.plot(steps, scores.mean(0), series.line, marker=marker, color=series.colour, label=series.label)
        axes.fill_between(steps, scores.min(0), scores.max(0), color=series.colour, alpha=figures.BAND_OPACITY, lw=0)
    axes.set_xlim(left=0)
    axes.set_xlabel("steps")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _final_scores(family: Sequence[Experiment], metric: Metric) -> dict[Series, dict[int, list[float]]]:
    scores: dict[Series, dict[int, list[float]]] = {}
    for experiment in family:
        for series, curve in experiment.curves(metric).items():
            scores.setdefault(series, {})[experiment.condition["num_levels"]] = list(curve.scores[:, -1])
    if len(scores.get(TRAIN, ())) == len(family):  # measured as the held-out score is, so the fairer to compare
        scores.pop(ROLLOUTS, None)
    return scores


def _title(axes: Axes, *parts: str) -> None:
    axes.set_title("\n".join(line for part in parts for line in textwrap.wrap(part, _TITLE_LETTERS, max_lines=4)))
