"""Written levels among seeds. Each has an id, which stands wherever a seed does and is far above them all."""

import weakref
import zlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from coinrun.env.checks import brief, whole_number
from coinrun.env.levels.level import FIRST_ID, Level
from coinrun.env.levels.level_text import MAX_LETTERS
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.errors import SettingsError

MAX_WRITTEN = 100_000  # in a level set; each takes 5 KB in every batch of games

_IN_USE: "weakref.WeakValueDictionary[int, Level]" = weakref.WeakValueDictionary()


class LevelId(int):
    """Keeps its level alive, in another process too, so that the bare number can be looked up."""

    level: Level

    def __new__(cls, level: Level) -> "LevelId":
        level = level._sound()
        made = super().__new__(cls, level.id)
        made.level = _IN_USE.setdefault(int(made), level)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return id_of_text, (self.level.to_text(),)

    def __deepcopy__(self, memo: Any) -> "LevelId":
        return self


def id_of_text(text: str) -> LevelId:
    return LevelId(Level.from_text(text))


def level_of(level_id: int) -> Level | None:
    """None for a seed, or for a level that nothing holds any more."""
    return _IN_USE.get(int(level_id))


def level_id(name: str, value: Any) -> int:
    """Of a seed, a level, or the id of a level that is still in use."""
    if isinstance(value, LevelId):
        return value
    if isinstance(value, int | np.integer) and value >= FIRST_ID:
        value = level_of(int(value)) or value
    return LevelId(value) if isinstance(value, Level) else whole_number(name, value, 0, MAX_SEED)


def level_ids(name: str, values: Any) -> list[int]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.ndim == 1:
        values = values.tolist()
    if isinstance(values, str | bytes) or not isinstance(values, Collection) or getattr(values, "ndim", 1) != 1:
        raise SettingsError(f"{name} must be a list of whole numbers or of levels, not {brief(values)}")
    return [
        each if type(each) is int and 0 <= each <= MAX_SEED else level_id(f"each of {name}", each) for each in values
    ]


def written_among(ids: Iterable[int] | None) -> list[LevelId]:
    return [each for each in ids or () if isinstance(each, LevelId)]


def level_name(level_id: int) -> str:
    level = level_of(level_id)
    return level.label if level else str(level_id)


def packed(ids: Iterable[LevelId]) -> bytes:
    """The levels' texts, for a file that must carry them."""
    return zlib.compress("\0".join(each.level.to_text() for each in dict.fromkeys(ids)).encode(), 1)


def unpacked(data: bytes) -> list[LevelId]:
    try:
        texts = zlib.decompressobj().decompress(data, MAX_WRITTEN * MAX_LETTERS // 8).decode()
    except (zlib.error, UnicodeDecodeError) as error:
        raise SettingsError(f"its levels are damaged: {brief(str(error))}") from None
    return [id_of_text(text) for text in texts.split("\0")]
