"""Whole levels as maps side by side, and as files to edit."""

import contextlib
import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from coinrun import files
from coinrun.env.games import WORLD_SIDE, Games
from coinrun.env.levels.generation import level_under
from coinrun.env.levels.level_files import SUFFIX
from coinrun.env.levels.seed_lists import MAX_SEED
from coinrun.env.levels.written import level_name
from coinrun.env.options import EnvOptions
from coinrun.errors import SettingsError
from coinrun.files.replacing import SHEET_MARK
from coinrun.view.panel import BACKGROUND, MUTED, TEXT, font

_GAP, _HEADING, _CAPTION = 12, 44, 28
_LARGEST_CELL = 32


def write_level_files(options: EnvOptions, seeds: Sequence[int], folder: str) -> None:
    for seed in seeds:
        level = level_under(options, seed)
        name = f"{level.digest if seed > MAX_SEED else seed}{SUFFIX}"  # a level's own name is no path
        if files.is_file(url := files.join(folder, name)) and files.read(url) != level.to_text().encode():
            raise SettingsError(f"{url} holds another level, perhaps your edit: move it, or name another folder")
        files.write(url, level.to_text().encode())


def write_sheet(options: EnvOptions, seeds: Sequence[int], width: int, heading: str, url: str) -> None:
    height = width // 2 if options.traits.is_wide else width
    columns = math.ceil(math.sqrt(len(seeds) * height / width))
    across, down = width + _GAP, height + _CAPTION + _GAP // 2
    size = (columns * across + _GAP, math.ceil(len(seeds) / columns) * down + _HEADING)
    sheet = Image.new("RGB", size, BACKGROUND)
    draw = ImageDraw.Draw(sheet)
    draw.text((_GAP, _HEADING // 2), heading, TEXT, font(18), "lm")
    with contextlib.closing(Games(options.undrawn, 1)) as games:
        for place, seed in enumerate(seeds):
            games.restart(level_seeds=[seed])
            left, top = _GAP + place % columns * across, _HEADING + place // columns * down
            sheet.paste(_map(games, width, height), (left, top))
            draw.text((left, top + height + _CAPTION // 2), f"level {level_name(seed)}", MUTED, font(15), "lm")
    (notes := PngInfo()).add(b"tEXt", SHEET_MARK)
    sheet.save(file := io.BytesIO(), "PNG", pnginfo=notes)
    files.write(url, file.getvalue())


def extent(games: Games) -> tuple[int, int]:
    """The columns and rows, from the lower left corner, that hold all of the first game's level."""
    inside, player, monsters = games.tiles()[0, 1:-1, 1:-1] != 0, games.players(), games.monsters()[0]
    walls = inside.all(axis=0)  # a course ends at one as high as the world
    if walls.any():
        inside[:, walls.argmax() + 1 :] = False  # Procgen's is earth from there on
    x = np.concatenate([np.flatnonzero(inside.any(axis=0)) + 1, player["x"], monsters["x"]])
    y = np.concatenate([np.flatnonzero(inside[:, ~walls].any(axis=1)) + 1, player["y"], monsters["y"]])
    margin = 0 if games.options.game == "maze" else 1
    return int(x.max()) + 1 + margin, int(y.max()) + 1 + margin


def _map(games: Games, width: int, height: int) -> Image.Image:
    """The part of the world that the level uses, as large as fits."""
    columns, rows = extent(games)
    cell = min(width / columns, height / rows)
    drawn = min(math.ceil(cell) * 2, _LARGEST_CELL)
    world = Image.fromarray(games.render_maps(drawn)[0])
    shown = [min(length / cell, WORLD_SIDE) for length in (width, height)]
    box = (0, world.height - shown[1] * drawn, shown[0] * drawn, world.height)
    return world.resize((round(shown[0] * cell), round(shown[1] * cell)), Image.Resampling.LANCZOS, box)
