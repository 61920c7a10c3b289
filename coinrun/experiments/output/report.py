"""The figure and tables of `coinrun report`."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from coinrun.experiments.conditions import describe_setting, spell_out, telling_keys, without_size
from coinrun.experiments.estimates import Metric, Row, Series
from coinrun.experiments.output import curve_panels, figures, overlay, tables
from coinrun.experiments.output.figures import Legend
from coinrun.experiments.page import Page
from coinrun.files.replacing import FigureFiles


def publish_report(rows: Sequence[Row], metric: Metric, out: FigureFiles, page: Page) -> str:
    keys = telling_keys([without_size(row.condition) for row in rows])
    setting, method = describe_setting([row.condition for row in rows]), tables.describe_intervals(rows)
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
        csv = tables.csv_table(tables.plain_records(rows, metric), metric)
        return figures.publish(out, figure, tables.markdown_table(records, note), csv)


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
    record |= {series.value: "" for series in Series}  # so that every row has them in one order
    for series, curve in row.curves.items():
        earlier = "" if curve.steps[-1] == row.step else f" at step {curve.steps[-1]:,.0f}"
        record[series.value] = tables.score_text(row.scores[series], metric) + earlier
    record["difference"] = tables.difference_text(row.difference, metric)
    return record | {"blind": tables.number_text(row.blind, metric)}


def _figure(rows: Sequence[Row], metric: Metric, header: list[str], page: Page) -> Figure:
    """The curves at each size of level set and, below them, the final scores of the rows that are finished."""
    finished = [row for row in rows if row.is_finished and overlay.shown_series(row)]
    width, height = curve_panels.extent(rows)
    heights = [height, overlay.height(finished)] if len(finished) > 1 else [height]
    figure = Figure(figsize=(width, sum(heights)))
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    legend = Legend(rows, metric, page)
    curve_panels.plot_curve_panels(parts[0], rows, metric, legend)
    if len(finished) > 1:
        overlay.plot_overlay(parts[1], finished, metric, legend)
    figures.finish(figure, header, legend, page)
    return figure
