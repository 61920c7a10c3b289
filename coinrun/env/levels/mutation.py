"""Small random edits of a level, near its ground."""

import contextlib

import numpy as np

from coinrun.env.levels import grid
from coinrun.env.levels.grid import EMPTY, KINDS
from coinrun.env.levels.level import Level
from coinrun.env.levels.soundness import LevelError, monster_looks

_TRIES = 100


def mutated(level: Level, rng: np.random.Generator) -> Level:
    """The level itself, if it has no room for any edit."""
    for _ in range(_TRIES):
        with contextlib.suppress(LevelError):
            if (edited := (_edit_maze if level.game == "maze" else _edit_ground)(level, rng)) != level:
                return edited
    return level


def _edit_maze(level: Level, rng: np.random.Generator) -> Level:
    x, y = (1 + rng.integers(grid.room_size(level.tiles, level.game) or 1)).tolist()
    if rng.random() < 0.1:
        return level.with_coin(x, y)
    return level.with_tiles("#" if level.tiles[y, x] == EMPTY else ".", x, y)


def _edit_ground(level: Level, rng: np.random.Generator) -> Level:
    width, _ = grid.room_size(level.tiles, level.game) or (0, 0)
    solid = grid.is_solid(level.tiles[:, 1 : width + 1])
    ground = solid | grid.is_lava(level.tiles[:, 1 : width + 1])
    spots = np.argwhere(ground[:-1] & ~ground[1:]) + 1
    y, x = spots[rng.integers(len(spots))].tolist()  # a cell to stand in
    edit = rng.choice(["raise", "lower", "lava", "crate", "clear", "saw", "walker", "spare"])
    if edit == "spare" and len(level.monsters):
        return level.without_monster(*level.monsters[rng.integers(len(level.monsters)), :2])
    if edit in ("raise", "clear"):
        return level.with_tiles("#" if edit == "raise" else ".", x, y)
    if abs(x - level.spawn[0]) < 2 and abs(y - level.spawn[1]) < 2:  # a hazard there would leave no chance
        return level
    if edit in ("lower", "lava") and y > 1:
        return level.with_tiles("." if edit == "lower" else "~", x, y - 1)
    if edit == "crate" and level.game != "procgen":
        return level.with_tiles("o", x, y)
    is_free = level.tiles[y, x] == EMPTY and not (level.monsters[:, :2] == (x, y)).all(axis=1).any()
    if edit in KINDS and is_free:
        return level.with_monster(edit, x, y, rng.integers(monster_looks(level.game, KINDS.index(edit))).item())
    return level
