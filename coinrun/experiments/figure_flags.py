"""The flags with which `study` and `report` fit a figure to a page."""

import argparse
import math
from typing import NamedTuple

from coinrun.errors import SettingsError
from coinrun.experiments.estimates import Metric

_INCHES = (2, 40)


class Page(NamedTuple):
    inches: tuple[float, float] | None = None
    title: str | None = None
    limits: tuple[float, float] | None = None  # of the score, as its axis shows it
    has_header: bool = True

    def score_limits(self, metric: Metric) -> tuple[float, float] | None:
        scale = 100 if metric.is_share else 1
        return self.limits and (self.limits[0] / scale, self.limits[1] / scale)


def add_figure_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the figure").add_argument
    add("--figure-size", type=float, nargs=2, metavar=("W", "H"), help="in inches (default: what its panels need)")
    add("--title", metavar="TEXT", help="a title above the figure")
    add("--limits", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of the score's axis, as in 50 100 for percent")
    add("--no-header", action="store_true", help="leave out the lines on how it was made; the table keeps them")


def page_of(flags: argparse.Namespace) -> Page:
    if flags.figure_size and not all(_INCHES[0] <= side <= _INCHES[1] for side in flags.figure_size):
        raise SettingsError(f"each side of --figure-size must be from {_INCHES[0]} to {_INCHES[1]} inches")
    if flags.limits and not -math.inf < flags.limits[0] < flags.limits[1] < math.inf:
        raise SettingsError("--limits takes two finite numbers, the lower first")
    return Page(flags.figure_size, flags.title, flags.limits, not flags.no_header)
