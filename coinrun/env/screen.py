"""What `render_mode` does, for both kinds of environment."""

import math
import os
import sys
from typing import Any

import numpy as np

from coinrun.env.checks import one_of
from coinrun.env.games import Games
from coinrun.errors import CoinRunError

STEPS_PER_SECOND = 15
RENDER_MODES = ("human", "rgb_array")
RENDER_SIZE = 512
_MOST_IN_WINDOW = 16
_INVISIBLE_DRIVERS = ("offscreen", "dummy")  # SDL falls back on these when it finds no display


def gymnasium_metadata() -> dict[str, Any]:
    return {"render_modes": list(RENDER_MODES), "render_fps": STEPS_PER_SECOND}


def checked_render_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render_mode", mode, RENDER_MODES)


def require_display(advice: str) -> None:
    if not _has_display():
        raise CoinRunError(f"there is no display to open a window on: {advice}")


def _has_display() -> bool:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame
    except ImportError:
        raise CoinRunError("a window needs a package that is missing: pip install pygame-ce") from None

    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # SDL's own search would print an error of Wayland's
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _INVISIBLE_DRIVERS or bool(os.environ.get("SDL_VIDEODRIVER"))


class Screen:
    """A window on the first few games, which opens when it is first shown."""

    def __init__(self) -> None:
        self._window: Any = None
        self._clock: Any = None

    def show(self, games: Games) -> None:
        if self._window is None:
            require_display("use render_mode 'rgb_array'")
        import pygame

        count = min(games.num_envs, _MOST_IN_WINDOW)
        columns = math.ceil(math.sqrt(count))
        side = RENDER_SIZE if count == 1 else RENDER_SIZE // 2
        if self._window is None:
            self._window = pygame.Window("CoinRun", (side * columns, side * math.ceil(count / columns)))
            self._clock = pygame.time.Clock()
        surface = self._window.get_surface()
        for index, frame in enumerate(games.render(side, slots=np.arange(count))):
            picture = pygame.image.frombuffer(frame.data, (side, side), "RGB")
            surface.blit(picture, (index % columns * side, index // columns * side))
        pygame.event.pump()
        self._clock.tick(STEPS_PER_SECOND)
        self._window.flip()

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, ()
