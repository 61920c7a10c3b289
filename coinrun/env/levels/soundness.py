"""What makes a level well formed. That it can be won is for the solver to say."""

from typing import TYPE_CHECKING, Any

import numpy as np

from coinrun.env.art.layouts import PROCGEN_BACKGROUND_LOOKS
from coinrun.env.art.looks import COUNTS
from coinrun.env.levels import grid
from coinrun.env.levels.grid import COIN, EARTH, EMPTY, INNER, KINDS, WALKER
from coinrun.errors import SettingsError

if TYPE_CHECKING:
    from coinrun.env.levels.level import Level

MAX_MONSTERS = 256
MAX_PROCGEN_WALKERS = 35  # its saved states have room for so many
MAX_TIE_DRAWS = 100_000
MAX_NAME_LETTERS = 100
NO_GOAL = (0, 0)  # of the few generated platform levels that have no coin

_PLATFORMER = {"tiles": range(COIN + 1), "looks": (1, COUNTS["walkers"], 1, 0)}
_GAMES: dict[str, Any] = {  # the tiles that each has, and how many looks of each kind of monster
    "standard": _PLATFORMER,
    "platform": _PLATFORMER,
    "maze": {"tiles": (EMPTY, EARTH, COIN), "looks": (0, 0, 0, 0)},
    "procgen": {"tiles": (EMPTY, EARTH, grid.SURFACE, *range(grid.LAVA, 15)), "looks": (1, COUNTS["walkers"], 0, 4)},
}
_HAS_TILE = {game: np.isin(range(256), list(has["tiles"])) for game, has in _GAMES.items()}


class LevelError(SettingsError):
    """It knows the cell or the header line to blame, so that a file's reader can point there."""

    def __init__(self, problem: str, cell: tuple[int, int] | None = None, key: str = "") -> None:
        super().__init__(problem if cell is None else f"{problem}, at ({cell[0]}, {cell[1]})")
        self.problem, self.cell, self.key = problem, cell, key


def monster_looks(game: str, kind: int) -> int:
    """0 if the game has no such monster."""
    return _GAMES[game]["looks"][kind] if 0 <= kind < len(KINDS) else 0


def background_looks(game: str) -> int:
    return len(PROCGEN_BACKGROUND_LOOKS) if game == "procgen" else COUNTS["backgrounds"]


def require_inside(what: str, x: int, y: int, key: str = "") -> None:
    if not (1 <= x <= INNER and 1 <= y <= INNER):
        raise LevelError(f"{what} must have an x and a y from 1 to {INNER}, not ({x}, {y})", key=key)


def check(level: "Level") -> None:
    tiles, game = level.tiles, level.game
    if not level.name.isprintable() or len(level.name) > MAX_NAME_LETTERS or level.name != level.name.strip():
        raise LevelError(f"a level's name must be one line of at most {MAX_NAME_LETTERS} characters", key="name")
    for y, x in np.argwhere(~_HAS_TILE[game][tiles])[:1].tolist():
        raise LevelError(f"the {game} game has no such tile", (x, y))
    if not (size := grid.room_size(tiles, game)):
        raise LevelError("the walls round the level cannot be changed, and nothing can lie outside them")
    counts = (COUNTS["players"], COUNTS["grounds"], background_looks(game))
    for what, look, count in zip(("player", "ground", "background"), level.looks, counts, strict=True):
        if not 0 <= look < count:
            raise LevelError(f"the {what}'s look must be from 0 to {count - 1}, not {look}", key="looks")
    _check_coins(level)
    _check_start(level, size)
    _check_monsters(level, size)
    is_usual = (level.background_shift, level.ties) == (0, (0, 0))
    if game != "procgen" and not is_usual:
        raise LevelError(
            "only Procgen's game has a shift and ties: remove those header lines",
            key="shift" if level.background_shift else "ties",
        )
    if not 0 <= level.background_shift <= 1:
        raise LevelError("the shift must be from 0 to 1", key="shift")
    if not (0 <= level.ties[0] < 2**32 and 0 <= level.ties[1] <= MAX_TIE_DRAWS):
        raise LevelError(f"ties must be a seed and a count of at most {MAX_TIE_DRAWS:,} draws", key="ties")


def _check_coins(level: "Level") -> None:
    coins = np.argwhere(level.tiles == COIN)[:, ::-1].tolist()
    if not coins and not (level.game == "platform" and level.goal == NO_GOAL):
        raise LevelError("the level has no coin: add one with the character $")
    if len(coins) > 1 and level.game != "platform":
        raise LevelError(f"the {level.game} game has one coin, and this is a second", tuple(coins[1]))
    if level.goal and coins:
        require_inside("the goal", *level.goal, key="goal")
        if level.game in ("platform", "maze"):
            raise LevelError(f"the {level.game} game has no goal apart from its coins: remove the goal", key="goal")


def _check_start(level: "Level", size: tuple[int, int]) -> None:
    x, y = level.spawn
    require_inside("the start", x, y, key="start")
    cells = level.tiles[y : y + 1 + (level.game == "procgen"), x]  # its player is taller than a cell
    if grid.is_solid(cells).any() or grid.is_lava(cells).any() or x > size[0] or y > size[1]:
        raise LevelError("the start is inside a wall or lava, or outside the level", (x, y))


def _check_monsters(level: "Level", size: tuple[int, int]) -> None:
    if len(level.monsters) > MAX_MONSTERS:
        raise LevelError(f"a level has at most {MAX_MONSTERS} monsters", tuple(level.monsters[MAX_MONSTERS, :2]))
    solid, walkers = grid.is_solid(level.tiles), 0
    for x, y, kind, look in level.monsters.tolist():
        require_inside("a monster", x, y)
        if not (looks := monster_looks(level.game, kind)):
            raise LevelError(f"the {level.game} game has no such monster", (x, y))
        if not 0 <= look < looks:
            raise LevelError(f"a {KINDS[kind]}'s look must be from 0 to {looks - 1}, not {look}", (x, y))
        if solid[y, x] or x > size[0]:
            raise LevelError(f"a {KINDS[kind]} is inside a wall, or outside the level", (x, y))
        walkers += kind == WALKER
        if level.game == "procgen" and walkers > MAX_PROCGEN_WALKERS:
            raise LevelError(f"Procgen's game has at most {MAX_PROCGEN_WALKERS} walkers", (x, y))
        if level.game == "standard" and kind == WALKER and not solid[y - 1, x]:  # generated platforms have such
            raise LevelError("a walker needs solid ground under it", (x, y))
