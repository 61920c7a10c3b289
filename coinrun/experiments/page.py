"""How `study` and `report` fit a figure to a page."""

import argparse
import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from coinrun.errors import SettingsError

_INCHES = (2, 40)


@dataclasses.dataclass(kw_only=True)
class Page:
    figure_size: Sequence[float] | None = None
    title: str | None = None
    limits: Sequence[float] | None = None  # of the score, as its axis shows it
    no_header: bool = False

    def __post_init__(self) -> None:
        if self.figure_size is not None and not _is_pair(self.figure_size, *_INCHES):
            raise SettingsError(f"each side of --figure-size must be from {_INCHES[0]} to {_INCHES[1]} inches")
        if self.limits is not None and not (_is_pair(self.limits) and self.limits[0] < self.limits[1]):
            raise SettingsError("--limits takes two finite numbers, the lower first")


def add_page_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the figure").add_argument
    add("--figure-size", type=float, nargs=2, metavar=("W", "H"), help="in inches (default: what its panels need)")
    add("--title", metavar="TEXT", help="a title above the figure")
    add("--limits", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of the score's axis, as in 50 100 for percent")
    add("--no-header", action="store_true", help="leave out the lines on how it was made; the table keeps them")


def _is_pair(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> bool:
    pair = np.asarray(values)
    return pair.shape == (2,) and pair.dtype.kind in "iuf" and all(np.isfinite(pair) & (least <= pair) & (pair <= most))
