"""The page's pictures, as data URLs: maps, frames, and what an agent saw with its attribution."""

import base64
import dataclasses
import io
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from coinrun.env.games import WORLD_SIDE, Games
from coinrun.env.levels import grid
from coinrun.env.levels.level import Level
from coinrun.env.options import EnvOptions
from coinrun.inspector.traces import Trace, replay
from coinrun.nets.attribution import attribute

_SKY = 6  # rows above the ground, which a jump reaches
_LARGEST_CELL = 24
_RAISES, _LOWERS = (255, 150, 30), (70, 160, 255)
_GROUND, _CRATE, _LADDER, _LAVA, _COIN = (130, 140, 155), (170, 110, 60), (90, 190, 170), (255, 90, 20), (255, 210, 50)
_SAW, _WALKER, _PLAYER = (240, 60, 90), (190, 110, 255), (255, 255, 255)
_PLANES = {  # the colours of the first planes
    "centred": (_GROUND, _CRATE, _LAVA, _SAW, _WALKER, _WALKER, _COIN, _LADDER),
    "symbolic": (_GROUND, _CRATE, _LADDER, _LAVA, _COIN, _SAW, _WALKER, _WALKER, _PLAYER),
}


def for_people(options: EnvOptions) -> EnvOptions:
    return dataclasses.replace(options.undrawn, paint_velocity=False)


def frame(games: Games, side: int) -> str:
    return _url(Image.fromarray(games.render(side)[0]), "JPEG")


def extent(level: Level) -> tuple[int, int]:
    """The columns and rows that show the level, its walls and the sky above it."""
    width, height = grid.room_size(level._sound().tiles, level.game) or (0, 0)
    if level.game != "maze":
        used = [
            *np.flatnonzero(level.tiles[1:-1, 1 : width + 1].any(axis=1)) + 1,
            *level.monsters[:, 1],
            level.spawn[1],
        ]
        height = min(int(max(used)) + _SKY, height)
    return width + 2, height + 2


def level_map(options: EnvOptions, level: int, size: tuple[int, int], pixels: int) -> str:
    """That many cells from the lower left corner, about so many pixels across."""
    cell = int(np.clip(-(-pixels // max(size)), 4, _LARGEST_CELL))
    world = next(replay(for_people(options), level, 0, [])).render_maps(cell)[0]
    return _url(Image.fromarray(world[(WORLD_SIDE - size[1]) * cell :, : size[0] * cell]), "JPEG")


def sight(trace: Trace, step: int, target: Any) -> dict[str, str]:
    """What the agent saw and, in orange and blue, what raised and lowered the target."""
    seen, state = trace.moment(step)
    settings = trace.seat.spec.settings
    newest = np.split(seen[0], settings.frame_stack, axis=-1)[-1]
    baseline: Any = 0
    if trace.options.has_pixels:  # against a blur, things stand out and mere brightness does not
        picture = np.broadcast_to(newest, (*newest.shape[:2], 3))
        planes = (
            Image.fromarray(plane).filter(ImageFilter.GaussianBlur(len(plane) / 12))
            for plane in np.moveaxis(seen[0], -1, 0)
        )
        baseline = np.stack([np.asarray(plane) for plane in planes], axis=-1)
    else:
        picture = (_planes(newest, settings.observation) / 255 @ np.array(_PLANES[settings.observation]) + 24).clip(
            0, 255
        )
    shares = attribute(trace.seat.agent, seen, target, baseline=baseline, steps=32, state=state)[0]
    parts = np.split(shares, settings.frame_stack, axis=-1)
    heat = np.sum(
        [(part if trace.options.has_pixels else _planes(part, settings.observation)).sum(axis=-1) for part in parts],
        axis=0,
    )
    strength = np.sqrt(np.abs(heat) / (np.abs(heat).max() or 1))[..., None]
    coloured = np.where(heat[..., None] > 0, _RAISES, _LOWERS) * strength + 0.3 * picture.mean(-1, keepdims=True) * (
        1 - strength
    )
    return {
        name: _url(Image.fromarray(array.astype(np.uint8)), "PNG")
        for name, array in (("seen", picture), ("attribution", coloured))
    }


def _planes(symbols: np.ndarray, observation: str) -> np.ndarray:
    """By row, column and plane, without the player's motion."""
    count = len(_PLANES[observation])
    return np.moveaxis(symbols[:-6].reshape(count, 15, 12), 0, -1) if observation == "centred" else symbols[..., :count]


def _url(image: Image.Image, kind: str) -> str:
    image.save(file := io.BytesIO(), kind, quality=88)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
