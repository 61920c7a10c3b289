"""A resizable window that shows pictures at the game's pace and reports keys by their names."""

import os
from typing import NamedTuple

import numpy as np
from typing_extensions import Self

from coinrun.env.screen import STEPS_PER_SECOND
from coinrun.view.panel import BACKGROUND, PANEL_WIDTH, SIDE

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

_SMALLEST_SIDE, _LARGEST_SIDE = 128, 1280  # a larger picture would slow the game down


class Keys(NamedTuple):
    struck: list[str]  # since the last look
    held: set[str]  # now, or at any moment since then, so that a quick tap is not lost


class Window:
    def __init__(self, title: str, side: int = SIDE) -> None:
        if pygame.display.get_driver() == "x11":  # or SDL loads OpenGL, and replaces the window to use it
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        self._window = pygame.Window(title, (side * (SIDE + PANEL_WIDTH) // SIDE, side), resizable=True)
        self._clock = pygame.time.Clock()
        self._held: set[str] = set()
        self.is_open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._window.destroy()

    @property
    def side(self) -> int:
        """Of the largest picture of the game that fits beside its panel."""
        width, height = self._window.size
        return max(min(height, width * SIDE // (SIDE + PANEL_WIDTH), _LARGEST_SIDE), _SMALLEST_SIDE)

    def keys(self) -> Keys:
        struck = []
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                struck.append(pygame.key.name(event.key))
                self._held.add(struck[-1])
            elif event.type == pygame.KEYUP:
                self._held.discard(pygame.key.name(event.key))
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or "escape" in struck:
                self.is_open = False
        return Keys(struck, self._held | set(struck))

    def show(self, frame: np.ndarray) -> None:
        picture = pygame.image.frombuffer(frame.tobytes(), (frame.shape[1], frame.shape[0]), "RGB")
        surface = self._window.get_surface()
        surface.fill(BACKGROUND)
        surface.blit(picture, picture.get_rect(center=surface.get_rect().center))
        self._window.flip()
        self._clock.tick(STEPS_PER_SECOND)
