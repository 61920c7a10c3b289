"""Maps and frames for the page, as data URLs."""

import base64
import dataclasses
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from coinrun.env.games import WORLD_SIDE, Games
from coinrun.env.levels import grid
from coinrun.env.levels.level import Level
from coinrun.env.options import EnvOptions

_SKY = 7  # rows above the ground, which a jump reaches
_LARGEST_CELL = 32


def game_after(options: EnvOptions, level: int, noise: int, actions: Sequence[int]) -> Games:
    """To be drawn for people."""
    game = Games(dataclasses.replace(options.undrawn, paint_velocity=False), 1)
    list(game.replay(level, noise, actions))
    return game


def frame(games: Games, side: int) -> str:
    return data_url(Image.fromarray(games.render(side)[0]), "JPEG")


def room_shown(level: Level, sky: int = _SKY) -> tuple[int, int]:
    """The room's width, and the rows that hold the level and some sky. Only a maze has a ceiling of its own."""
    width, height = grid.room_size(level._sound().tiles, level.game) or (0, 0)
    if level.game != "maze":
        rows = np.flatnonzero(level.tiles[1:-1, 1 : width + 1].any(axis=1)) + 1
        height = min(int(max([*rows, *level.monsters[:, 1], level.spawn[1]])) + sky, height)
    return width, height


def level_map(games: Games, level: Level, pixels: int, room: tuple[int, int] | None = None) -> dict[str, Any]:
    """The room and its walls, about so many pixels across, and the fences that the game does not draw."""
    columns, rows = (side + 2 for side in room or room_shown(level))
    cell = int(np.clip(-(-pixels // max(columns, rows)), 4, _LARGEST_CELL))
    world = games.render_maps(cell)[0]
    return {
        "picture": data_url(Image.fromarray(world[(WORLD_SIDE - rows) * cell :, : columns * cell]), "JPEG"),
        "size": (columns, rows),
        "fences": np.argwhere(level.tiles == grid.FENCE)[:, ::-1].tolist(),
    }


def data_url(image: Image.Image, kind: str) -> str:
    image.save(file := io.BytesIO(), kind, quality=88)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
