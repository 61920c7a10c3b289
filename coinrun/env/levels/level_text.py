"""A level as text: header lines of `key: value`, and then a picture. docs/formats.md states the format."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from coinrun.env.checks import brief
from coinrun.env.game_table import GAME_TABLE
from coinrun.env.levels import grid
from coinrun.env.levels.grid import INNER, KINDS, LOOSE_CRATE
from coinrun.env.levels.soundness import MAX_MONSTERS, LevelError
from coinrun.errors import SettingsError

if TYPE_CHECKING:
    from coinrun.env.levels.level import Level

FORMAT = 1
MAX_LETTERS = 65_536
CRATES = "o123"  # by look
_CHARACTERS = ".%=()" + CRATES + "H~~$|?"  # by tile code
TILES = {character: code for code, character in enumerate(_CHARACTERS)} | {"#": grid.EARTH, " ": grid.EMPTY}
_MONSTERS, _START = "SWF", "P"
_KNOWN = [*sorted(TILES.keys() - {" "}), *_MONSTERS, _START]
_HEADER = re.compile(r"\s*([^:]*?)\s*:\s*(.*)")
_PAIR = r"([0-9]{1,10})(?:\s*,\s*|\s+)([0-9]{1,10})"
_VALUES = {  # each key's form, and an example
    "format": (r"([0-9]{1,9})", "1"),
    "game": (f"({'|'.join(GAME_TABLE)})", " or ".join(GAME_TABLE)),
    "name": (r"(.+)", "first steps"),
    "looks": (_PAIR + r"(?:\s*,\s*|\s+)([0-9]{1,10})", "0, 2, 11"),
    "start": (_PAIR, "1, 1"),
    "goal": (_PAIR, "20, 3"),
    "holes": (r"([0-9]{1,2}(?:[,\s]+[0-9]{1,2}){0,61})", "28, 35"),
    "shift": (r"([0-9]{1,3}(?:\.[0-9]{1,60})?(?:e-[0-9]{1,2})?)", "0.25"),
    "ties": (_PAIR, "7, 30"),
    **dict.fromkeys(KINDS, (_PAIR + r"(?:[,\s]+look\s+([0-9]{1,2}))?(?:[,\s]+(right))?", "12, 3, look 1")),
}

Monster = tuple[int, int, int, int, bool]  # x, y, kind, look, and whether it heads right


def write(level: "Level") -> str:
    tiles, size = level.tiles, grid.room_size(level.tiles, level.game)
    assert size
    picture = np.array(list(_CHARACTERS))[tiles]
    picture[tiles == grid.usual_ground(tiles, level.game)] = "#"
    header = {"format": FORMAT, "game": level.game, "name": level.name, "looks": any(level.looks) and level.looks}
    if picture[level.spawn[::-1]] == ".":
        picture[level.spawn[::-1]] = _START
    else:
        header["start"] = level.spawn
    shift = level.background_shift and str(np.float32(level.background_shift))
    header["holes"] = ", ".join(map(str, grid.holes(tiles, level.game)))
    header |= {"goal": level.goal, "shift": shift, "ties": any(level.ties) and level.ties}
    lines = [
        f"{key}: {str(value).strip('()') if isinstance(value, tuple) else value}"
        for key, value in header.items()
        if value
    ]
    lines += _monster_lines(level, picture)
    rows = ["".join(row) for row in picture[size[1] : 0 : -1, 1 : size[0] + 1]]
    while level.game != "maze" and not rows[0].strip("."):
        del rows[0]
    return "\n".join([*lines, "", *rows, ""])


def _monster_lines(level: "Level", picture: np.ndarray) -> Iterator[str]:
    """Draws the monsters, and lists those that the picture cannot tell of."""
    monsters = [(*row, place in level.heading_right) for place, row in enumerate(level.monsters.tolist())]
    needs_a_line = []
    for x, y, kind, look, heads_right in monsters:
        is_drawn = picture[y, x] == "."
        if is_drawn:
            picture[y, x] = CRATES[look] if kind == LOOSE_CRATE else _MONSTERS[kind]
        needs_a_line.append(not is_drawn or heads_right or (look and kind != LOOSE_CRATE))
    shared = {monster[:2] for monster, needs in zip(monsters, needs_a_line, strict=True) if needs}
    listed = [monster for monster in monsters if monster[:2] in shared]
    if level.game == "procgen":  # whose order counts: the listed come first, and then the rest from the left
        listed = list(monsters)
        while listed and listed[-1][:2] not in shared and listed[-1] <= min(monsters[len(listed) - 1 :]):
            listed.pop()
    for x, y, kind, look, heads_right in listed:
        yield f"{KINDS[kind]}: {x}, {y}" + f", look {look}" * bool(look) + ", right" * heads_right


def parse(text: str, name: str, make: Callable[[dict[str, Any]], "Level"]) -> "Level":
    if not isinstance(text, str) or len(text) > MAX_LETTERS:
        raise SettingsError(f"a level's text must be a string of at most {MAX_LETTERS:,} characters, not {brief(text)}")
    reader = _Reader(text)
    try:
        return make({"name": name} | reader.fields())
    except LevelError as error:
        raise reader.refusal(error) from None


class _Reader:
    def __init__(self, text: str) -> None:
        typed = [line.rstrip() for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))]
        self._lines = textwrap.dedent("\n".join(typed)).split("\n")
        self._indent = max(len(one) - len(other) for one, other in zip(typed, self._lines, strict=True))
        self._header: dict[str, tuple[int, Any]] = {}  # each key's line, from 0, and values
        self._listed: list[tuple[int, Monster]] = []
        used = [number for number, line in enumerate(self._lines) if line]
        for place, number in enumerate(used):
            if not (match := _HEADER.fullmatch(self._lines[number])):
                self._top, self._bottom = used[place], used[-1]
                return
            self._read_header(number, *match.groups())
        raise self._error(used[-1] if used else 0, 0, "the level has no picture")

    def fields(self) -> dict[str, Any]:
        fields = {key: values[0] if len(values) == 1 else values for key, (_, values) in self._header.items()}
        game = fields.setdefault("game", "standard")
        picture = self._picture()
        height, width = picture.shape
        tiles = grid.room(game, width, height)
        for x in map(int, re.findall("[0-9]+", fields.pop("holes", ""))):
            if game != "platform" or not 1 <= x <= INNER:
                raise LevelError(f"only the platform game's ceiling has holes, from 1 to {INNER}", key="holes")
            tiles[-1, x] = grid.EMPTY
        inside, monsters, starts = tiles[1 : height + 1, 1 : width + 1], [], []
        for character in set(picture.ravel().tolist()):
            cells = (
                [(x + 1, y + 1) for y, x in np.argwhere(picture == character).tolist()]
                if character not in ". #"
                else []
            )
            if character == _START:
                starts = cells
            elif character in _MONSTERS:
                monsters += [(*cell, _MONSTERS.index(character), 0, False) for cell in cells]
            elif character in CRATES and game == "procgen":
                monsters += [(*cell, LOOSE_CRATE, CRATES.index(character), False) for cell in cells]
            else:
                inside[picture == character] = TILES[character]
        inside[picture == "#"] = grid.usual_ground(tiles, game)[1 : height + 1, 1 : width + 1][picture == "#"]
        starts += [fields.pop("start")] if "start" in fields else []
        if len(starts) > 1:
            raise LevelError("the level has a second start", starts[0])
        monsters = self._with_the_listed(sorted(monsters), picture)
        fields.pop("format", None)
        return (
            {"looks": (0, 0, 0)}
            | fields
            | {
                "tiles": tiles,
                "spawn": starts[0] if starts else (1, 1),
                "monsters": np.array([monster[:4] for monster in monsters], int).reshape(-1, 4),
                "heading_right": tuple(place for place, monster in enumerate(monsters) if monster[4]),
            }
        )

    def refusal(self, error: LevelError) -> SettingsError:
        if error.cell and self._bottom + 1 - error.cell[1] >= self._top:
            return self._error(self._bottom + 1 - error.cell[1], error.cell[0] - 1, error.problem)
        key = {"shift": "background_shift"}.get(error.key, error.key)
        return self._error(self._header[key][0] if key in self._header else self._top, 0, str(error))

    def _read_header(self, number: int, typed_key: str, value: str) -> None:
        key, column = typed_key.lower(), len(self._lines[number]) - len(value)
        if key not in _VALUES:
            raise self._error(number, 0, f"there is no key {brief(typed_key)}; the keys are {', '.join(_VALUES)}")
        form, example = _VALUES[key]
        if not (match := re.fullmatch(form, value if key == "name" else value.lower())):
            raise self._error(number, column, f"expected {key}: {example}")
        if key == "format" and int(value) != FORMAT:
            raise self._error(number, column, f"the level has format {value}, and this release reads format {FORMAT}")
        if key in KINDS:
            if len(self._listed) == MAX_MONSTERS:
                raise self._error(number, 0, f"a level has at most {MAX_MONSTERS} monsters")
            x, y, look, right = match.groups()
            self._listed.append((number, (int(x), int(y), KINDS.index(key), int(look or 0), bool(right))))
            return
        kind: Any = {"game": str, "holes": str, "name": str, "shift": float}.get(key, int)
        key = "background_shift" if key == "shift" else key
        if key in self._header:
            raise self._error(number, 0, f"{typed_key} is given twice")
        self._header[key] = number, tuple(map(kind, match.groups()))

    def _picture(self) -> np.ndarray:
        """Its characters by [y - 1, x - 1]."""
        rows = self._lines[self._top : self._bottom + 1]
        for number, row in enumerate(rows, self._top):
            if unknown := set(row) - {*_KNOWN, " "}:
                column = min(map(row.index, unknown))
                problem = f"{row[column]!r} is not among a picture's characters: {' '.join(_KNOWN)}"
                raise self._error(number, column, "header lines go above the picture" if ":" in row else problem)
            if len(row) > INNER or number == self._top + INNER:
                raise self._error(number, INNER * (len(row) > INNER), f"a picture is at most {INNER} wide and high")
        width = max(map(len, rows))
        return np.array([list(row.ljust(width)) for row in reversed(rows)])

    def _with_the_listed(self, drawn: list[Monster], picture: np.ndarray) -> list[Monster]:
        """A line tells more of the monster drawn in its cell, or adds one to a cell that shows another thing."""
        for number, (x, y, kind, _, heads_right) in self._listed:
            if not (1 <= y <= len(picture) and 1 <= x <= picture.shape[1]) or picture[y - 1, x - 1] in ". ":
                raise self._error(
                    number, 0, f"the picture has no {KINDS[kind]} at ({x}, {y}): draw it, or remove this line"
                )
            if heads_right and (kind != grid.WALKER or self._header.get("game", (0, ()))[1] != ("procgen",)):
                raise self._error(number, 0, "only a walker of Procgen's game can set off to the right")
        told = {monster[:3] for _, monster in self._listed}
        return [monster for _, monster in self._listed] + [monster for monster in drawn if monster[:3] not in told]

    def _error(self, number: int, column: int, problem: str) -> SettingsError:
        return SettingsError(f"line {number + 1}, column {self._indent + column + 1}: {problem}")
