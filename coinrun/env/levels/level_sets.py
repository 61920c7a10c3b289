"""The sets of levels that environments draw from."""

import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from coinrun.env.checks import brief, whole_numbers
from coinrun.env.levels.seed_files import read_seed_file
from coinrun.env.levels.seed_lists import MAX_LISTED, MAX_SEED, parse_numbers
from coinrun.errors import SettingsError

MAX_LEVELS = 100_000_000


@dataclasses.dataclass(frozen=True)
class LevelSet:
    """The fields are those of `EnvOptions`, which checks them."""

    num_levels: int = 0
    set_seed: int = -1
    start_level: int = 0
    levels: tuple[int, ...] | None = None

    @property
    def span(self) -> range | None:
        """The seeds, if they are consecutive by definition."""
        if self.levels is not None or (self.num_levels and self.set_seed >= 0):
            return None
        return range(self.start_level, self.start_level + self.num_levels if self.num_levels else MAX_SEED + 1)

    @functools.cached_property
    def seeds(self) -> np.ndarray | None:
        """A read-only uint32 array, or None if the set is unbounded."""
        if self.levels is not None:
            seeds = np.array(self.levels, np.uint32)
        elif not self.num_levels:
            return None
        elif self.set_seed < 0:
            seeds = np.arange(self.num_levels, dtype=np.uint32) + np.uint32(self.start_level)
        else:  # over the whole range, these are the Mersenne Twister's own outputs
            seeds = np.random.RandomState(self.set_seed).randint(MAX_SEED + 1, size=self.num_levels, dtype=np.uint32)
        seeds.flags.writeable = False
        return seeds

    def describe(self) -> str:
        if self.levels is not None:
            return f"level {self.levels[0]}" if len(self.levels) == 1 else f"{len(self.levels):,} listed levels"
        if not self.num_levels:
            return f"unbounded levels from {self.start_level}" if self.start_level else "unbounded levels"
        if self.set_seed >= 0:
            return f"{self.num_levels:,} level{'s' * (self.num_levels > 1)} of set seed {self.set_seed}"
        last = self.start_level + self.num_levels - 1
        return f"level {last}" if self.num_levels == 1 else f"levels {self.start_level}-{last}"


def parse_levels(text_or_path: str | os.PathLike[str]) -> tuple[int, ...]:
    """Reads seeds and inclusive ranges, such as `1,5,10-20`, or a file of them. A repeated seed counts once."""
    text = os.fspath(text_or_path)
    if isinstance(text_or_path, str) and not re.search(r"[^\W\d]|[/\\]", text):
        seeds, source = parse_numbers(text, "levels"), brief(text)
    elif os.path.exists(path := os.path.expanduser(text)):  # noqa: PTH110, PTH111 (these two never raise)
        seeds, source = read_seed_file(Path(path)), text
    else:
        raise SettingsError(f"levels must be seeds and ranges such as 1,5,10-20, or a file; there is no file {text!r}")
    if not seeds:
        raise SettingsError(f"levels must name at least one seed, but {source} has none")
    return tuple(dict.fromkeys(seeds))


def listed_levels(levels: Any) -> tuple[int, ...]:
    """As `parse_levels`, but also takes the seeds themselves."""
    if isinstance(levels, str | os.PathLike):
        return parse_levels(levels)
    if isinstance(levels, range):
        levels = levels[: MAX_LISTED + 1]
    seeds = whole_numbers("levels", levels, MAX_SEED)
    if not 1 <= len(seeds) <= MAX_LISTED:
        raise SettingsError(f"levels must list from 1 to {MAX_LISTED:,} seeds; use num_levels for more")
    return tuple(dict.fromkeys(seeds.tolist()))
