"""The sets of levels that environments draw from."""

import dataclasses
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from coinrun.env.checks import brief
from coinrun.env.levels.level import Level
from coinrun.env.levels.level_files import SUFFIX, holds_levels, is_level_file, read_level_files
from coinrun.env.levels.seed_files import read_seed_file
from coinrun.env.levels.seed_lists import MAX_LISTED, MAX_SEED, parse_numbers
from coinrun.env.levels.written import MAX_WRITTEN, LevelId, id_of_text, level_ids, level_name, written_among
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
        """A read-only array, or None if the set is unbounded. It is of uint32, unless it holds written levels' ids."""
        if self.levels is not None:
            seeds = np.array(self.levels, np.int64 if max(self.levels) > MAX_SEED else np.uint32)
        elif not self.num_levels:
            return None
        elif self.set_seed < 0:
            seeds = np.arange(self.num_levels, dtype=np.uint32) + np.uint32(self.start_level)
        else:  # over the whole range, these are the Mersenne Twister's own outputs
            seeds = np.random.RandomState(self.set_seed).randint(MAX_SEED + 1, size=self.num_levels, dtype=np.uint32)
        seeds.flags.writeable = False
        return seeds

    def first(self, count: int) -> list[int]:
        return [int(seed) for seed in (self.span or self.seeds)[:count]]  # type: ignore[index]

    def has_the_levels_of(self, other: "LevelSet") -> bool:
        """However each names them."""
        if self.seeds is None or other.seeds is None:
            return self.span == other.span
        return self == other or np.array_equal(np.sort(self.seeds), np.sort(other.seeds))

    def describe(self) -> str:
        if self.levels is not None:
            if len(self.levels) == 1:
                return f"level {level_name(self.levels[0])}"
            written = written_among(self.levels)
            such_as = f", {len(written):,} of them written, such as {written[0].level.label}" if written else ""
            return f"{len(self.levels):,} listed levels{such_as}"
        if not self.num_levels:
            return f"unbounded levels from {self.start_level}" if self.start_level else "unbounded levels"
        if self.set_seed >= 0:
            return f"{self.num_levels:,} level{'s' * (self.num_levels > 1)} of set seed {self.set_seed}"
        last = self.start_level + self.num_levels - 1
        return f"level {last}" if self.num_levels == 1 else f"levels {self.start_level}-{last}"


def parse_levels(text_or_path: str | os.PathLike[str]) -> tuple[int, ...]:
    """Reads seeds and inclusive ranges, such as `1,5,10-20`, a file of them, a .level file or a folder of those.

    A repeated level counts once.
    """
    text = os.fspath(text_or_path)
    if isinstance(text_or_path, str) and are_numbers(text):
        seeds, source = parse_numbers(text, "levels"), brief(text)
    elif os.path.exists(path := os.path.expanduser(text)):  # noqa: PTH110, PTH111 (these two never raise)
        is_list = not (Path(path).is_dir() or is_level_file(path))
        seeds, source = (read_seed_file if is_list else read_level_files)(Path(path)), text
    elif "," in text and all(part.strip().lower().endswith(SUFFIX) for part in text.split(",")):
        return listed_levels([part.strip() for part in text.split(",")])
    else:
        raise SettingsError(f"levels must be seeds and ranges such as 1,5,10-20, or a file; there is no file {text!r}")
    if not seeds:
        raise SettingsError(f"levels must name at least one seed, but {source} has none")
    return tuple(dict.fromkeys(seeds))


def are_numbers(text: str) -> bool:
    """Whether it is to be read as seeds, and not as a path. A folder may be named for a year or a date."""
    if re.search(r"[^\W\d]|[/\\]", text):
        return False
    if not (os.path.exists(text) and (Path(text).is_file() or holds_levels(Path(text)))):  # noqa: PTH110
        return True
    try:
        parse_numbers(text, "levels")
    except SettingsError:
        return False
    raise SettingsError(f"levels: {text} may be seeds or a path: write ./{text} for the path, or '{text},' for seeds")


def listed_levels(levels: Any) -> tuple[int, ...]:
    """As `parse_levels`, but also takes a list: of seeds, levels, their texts, or what `parse_levels` takes."""
    if isinstance(levels, str | os.PathLike):
        return parse_levels(levels)
    if isinstance(levels, Level):
        levels = [levels]
    if isinstance(levels, range):
        levels = levels[: MAX_LISTED + 1]
    if isinstance(levels, list | tuple) and any(isinstance(each, str | os.PathLike) for each in levels):
        levels = [level for each in levels for level in _named_by(each)]
    seeds = level_ids("levels", levels)
    if len(written_among(seeds)) > MAX_WRITTEN:
        raise SettingsError(f"a level set holds at most {MAX_WRITTEN:,} written levels")
    if not 1 <= len(seeds) <= MAX_LISTED:
        raise SettingsError(f"levels must list from 1 to {MAX_LISTED:,} seeds; use num_levels for more")
    return tuple(dict.fromkeys(seeds))


def plain_levels(levels: Iterable[int]) -> list[int | str]:
    """Seeds, and the texts of written levels, which `listed_levels` reads back."""
    return [each.level.to_text() if isinstance(each, LevelId) else each for each in levels]


def _named_by(entry: Any) -> Iterable[Any]:
    if isinstance(entry, str) and "\n" in entry:
        return [id_of_text(entry)]
    return parse_levels(entry) if isinstance(entry, str | os.PathLike) else [entry]
