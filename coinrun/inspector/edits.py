"""What each of the editor's tools does to a level."""

import numpy as np

from coinrun.env.levels import grid
from coinrun.env.levels.level import Level
from coinrun.env.levels.soundness import LevelError, monster_looks

Cell = tuple[int, int]

_BRUSHES = {"ground": "#", "lava": "~", "crate": "o", "ladder": "H", "fence": "|", "erase": "."}
_MONSTERS = {"saw": "S", "walker": "W", "flyer": "F"}
_LACKING = {
    "standard": {"fence"},
    "platform": {"fence"},
    "procgen": {"ladder"},
    "maze": {"lava", "crate", "ladder", "fence"},
}


def tools(game: str) -> dict[str, str]:
    """Each with the character that it writes."""
    monsters = {kind: letter for kind, letter in _MONSTERS.items() if monster_looks(game, grid.KINDS.index(kind))}
    every = _BRUSHES | monsters | {"coin": "$", "start": "P"}
    return {tool: character for tool, character in every.items() if tool not in _LACKING[game]}


def character_key(game: str) -> dict[str, str]:
    key = {character: "empty" if tool == "erase" else tool for tool, character in tools(game).items()}
    if game == "maze":
        return key
    rarer = {"?": "a moved coin's twin"} if game == "procgen" else {"( )": "ledges"}
    return key | {"1 2 3": "other crates", "% =": "earth, surface"} | rarer


def blank(game: str) -> Level:
    rows = ["........$", *["." * 9] * 7, "P........"] if game == "maze" else ["P" + "." * 22 + "$"]
    return Level.from_text("\n".join([f"game: {game}", *rows]))


def stroked(level: Level, tool: str, cells: list[Cell]) -> tuple[Level, dict[Cell, str]]:
    """Also returns the cells that had to be skipped, each with the reason."""
    places_one = tool == "start" or (tool == "coin" and level.game != "platform")
    skipped = {}
    for cell in cells[-1:] if places_one else cells:
        try:
            level = _painted(level, tool, *cell)
        except LevelError as error:
            skipped[cell] = error.problem
    return level, skipped


def with_coin_moved(level: Level, source: Cell, target: Cell) -> Level:
    if source not in level.coins:
        raise LevelError("there is no coin to move", source)
    if source == target:
        return level
    if level.game != "platform":
        return level.with_coin(*target)
    if target in level.coins:
        raise LevelError("the coin needs an empty cell", target)
    return _painted(level, "coin", *target).with_tiles(".", *source)


def resized(level: Level, width: int, height: int) -> Level:
    """What lies outside the new room goes, but never the start or a coin."""
    for what, (x, y) in [("the start", level.spawn), *(("a coin", coin) for coin in level.coins)]:
        if x > width or y > height:
            raise LevelError(f"{what} would be outside the room, so move it first", (x, y))
    old_width, old_height = grid.room_size(level.tiles, level.game) or (0, 0)
    tiles, kept = (
        grid.room(level.game, width, height),
        np.s_[1 : min(height, old_height) + 1, 1 : min(width, old_width) + 1],
    )
    tiles[kept] = level.tiles[kept]
    return level._without((level.monsters[:, 0] > width) | (level.monsters[:, 1] > height), tiles=tiles)


def _painted(level: Level, tool: str, x: int, y: int) -> Level:
    has_monster = bool((level.monsters[:, :2] == (x, y)).all(axis=1).any())
    if tool == "start":
        return level.with_start(x, y)
    if tool == "erase" and has_monster:
        return level.without_monster(x, y)
    if (x, y) in level.coins and tool != "coin" and (tool != "erase" or len(level.coins) == 1):
        raise LevelError("the coin is there", (x, y))
    if tool == "coin" and level.game != "platform":
        return level.with_coin(x, y)
    if tool == "coin" and level.tiles[y, x] not in (grid.EMPTY, grid.COIN):
        raise LevelError("the coin needs an empty cell", (x, y))
    if tool in _MONSTERS or (tool, level.game) == ("crate", "procgen"):
        return level if has_monster else level.with_monster(tool, x, y)
    return level.with_tiles(tools(level.game)[tool], x, y)
