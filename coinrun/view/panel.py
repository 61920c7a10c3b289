"""The picture in a window or a video: the game, with a panel of facts beside it."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from coinrun.env.episodes import Ending
from coinrun.env.games import Games
from coinrun.env.levels.written import level_name, level_of

SIDE = 512  # of the game at its usual size; lengths below are in these pixels
PANEL_WIDTH = 256
BACKGROUND, TEXT, MUTED = "#151a23", "#f1f3f7", "#96a0b3"
_RAISED, _GOLD, _BLUE, _RED = "#283142", "#ffc83d", "#5b8fd1", "#ff6b6b"
_LEFT, _RIGHT = 20, PANEL_WIDTH - 20
_BARS_HEIGHT = 154
_VERDICTS = {
    Ending.COIN: "solved",
    Ending.MONSTER: "hit a monster",
    Ending.LAVA: "fell in lava",
    Ending.TIME: "out of time",
}


class Readout(NamedTuple):
    """What an agent makes of a moment."""

    probabilities: np.ndarray
    action: int
    value: float
    is_normalised: bool = False  # if so, the value is not in the game's reward


class Panel(NamedTuple):
    facts: Mapping[str, str]  # shown after the level, score and step
    keys: Sequence[tuple[str, str]] = ()
    readout: Readout | None = None
    alert: str = ""


@functools.lru_cache(maxsize=32)
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def describe_ending(games: Games) -> str:
    seed, ending, length, total = (games.live[name][0] for name in ("level_seed", "ending", "length", "episode_return"))
    return f"level {level_name(seed)}: {_VERDICTS[ending]} after {length} steps, score {total:g}"


def with_panel(picture: np.ndarray, games: Games, panel: Panel) -> np.ndarray:
    """The square `picture` of the first game, and a panel half as wide on its right."""
    side = len(picture)
    ending = games.live["ending"][0]
    pen = _Pen(side)
    pen.text(_LEFT, 30, games.options.traits.title, 22, _GOLD)
    level = level_of(games.level_seeds[0])
    facts = {
        "level": (level.name or level.digest)[:16] if level else str(games.level_seeds[0]),
        "score": f"{games.live['episode_return'][0]:g}",
        "step": str(games.live["length"][0]),
    }
    y = 66
    for name, value in (facts | dict(panel.facts)).items():
        pen.fact(y, name, value)
        y += 23
    if panel.readout:
        y = _draw_readout(pen, pen.rule(y), panel.readout, games.options.action_names)
    if panel.keys:
        _draw_keys(pen, pen.rule(y), panel.keys)
    if ending:
        pen.text(PANEL_WIDTH / 2, SIDE - 24, _VERDICTS[ending], 20, _GOLD if ending == Ending.COIN else _RED, "mm")
    elif panel.alert:
        pen.text(PANEL_WIDTH / 2, SIDE - 24, panel.alert, 16, _RED, "mm")
    return np.hstack([picture, pen.pixels()])


class _Pen:
    """Draws a panel of any height, from lengths that suit the usual one."""

    def __init__(self, height: int) -> None:
        self._fineness = 2 if height < 1.5 * SIDE else 1  # small text is spaced badly unless it is drawn larger
        self._scale = self._fineness * height / SIDE
        size = (self._fineness * (height * PANEL_WIDTH // SIDE), self._fineness * height)
        self._image = Image.new("RGB", size, BACKGROUND)
        self._draw = ImageDraw.Draw(self._image)

    def pixels(self) -> np.ndarray:
        return np.asarray(self._image.reduce(self._fineness))

    def text(self, x: float, y: float, text: str, size: int, colour: str, anchor: str = "lm") -> None:
        scale = self._scale
        self._draw.text((round(x * scale), round(y * scale)), text, colour, font(round(size * scale)), anchor)

    def box(self, left: float, right: float, y: float, height: float, colour: str) -> None:
        corners = [round(length * self._scale) for length in (left, y - height / 2, right, y + height / 2)]
        self._draw.rounded_rectangle(corners, round(3 * self._scale), colour)

    def fact(self, y: int, name: str, value: str) -> None:
        self.text(_LEFT, y, name, 15, MUTED)
        self.text(_RIGHT, y, value, 16, TEXT, "rm")

    def rule(self, y: int) -> int:
        self.box(_LEFT, _RIGHT, y, 1, _RAISED)
        return y + 23


def _draw_readout(pen: _Pen, y: int, readout: Readout, names: Sequence[str]) -> int:
    start, length = 100, 94
    chances = dict.fromkeys(names, 0.0)  # actions that do the same have one name, and one bar
    for name, probability in zip(names, readout.probabilities, strict=True):
        chances[name] += probability
    for name, probability in chances.items():
        chosen = name == names[readout.action]
        pen.text(_LEFT, y, name, 14, TEXT if chosen else MUTED)
        pen.box(start, start + length, y, 12, _RAISED)
        if probability * length >= 1:
            pen.box(start, start + probability * length, y, 12, _GOLD if chosen else _BLUE)
        pen.text(_RIGHT, y, f"{probability:.0%}", 14, TEXT if chosen else MUTED, "rm")
        y += _BARS_HEIGHT // len(chances)
    pen.fact(y + 6, "value, normalised" if readout.is_normalised else "value", f"{readout.value:.2f}")
    return y + 29


def _draw_keys(pen: _Pen, y: int, keys: Sequence[tuple[str, str]]) -> None:
    for key, effect in keys:
        if key:
            pen.box(_LEFT, _LEFT + 72, y, 20, _RAISED)
            pen.text(_LEFT + 36, y, key, 13, TEXT, "mm")
        pen.text(_LEFT + 82, y, effect, 14, MUTED)
        y += 26
