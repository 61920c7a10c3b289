"""How `study` and `report` fit a figure, and the names in it, to a page."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from coinrun.errors import SettingsError

_INCHES = (2, 40)
_MAX_NAME_LETTERS = 200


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


def _is_pair(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> bool:
    pair = np.asarray(values)
    return pair.shape == (2,) and pair.dtype.kind in "iuf" and all(np.isfinite(pair) & (least <= pair) & (pair <= most))


def checked_name(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > _MAX_NAME_LETTERS:
        raise SettingsError(f"a name must be one line of at most {_MAX_NAME_LETTERS} characters, not {name[:80]!r}")
    return name
