"""Pictures of the first game of a batch, at full resolution or as the agent sees it."""

import dataclasses
import math

import numpy as np
from PIL import Image

from coinrun.env.filters import black_and_white
from coinrun.env.games import Games
from coinrun.env.options import EnvOptions

_EASING = 0.3  # the share of the way to the wanted zoom that one step covers


class Camera:
    """`is_grey` says that the agent sees one grey channel."""

    def __init__(self, options: EnvOptions, full_resolution: bool, is_grey: bool) -> None:
        self.full_resolution, self._is_grey = full_resolution, is_grey
        self._sees_pixels = options.has_pixels
        self._zoom = self.wanted_zoom = options.camera_zoom
        # The velocity boxes are for the agent, so people are shown a copy of the game that has none.
        self._copy = Games(dataclasses.replace(options.undrawn, paint_velocity=False), 1)

    @property
    def name(self) -> str:
        return "the agent's" if self._shows_observation else "full resolution"

    @property
    def _shows_observation(self) -> bool:
        return self._sees_pixels and not self.full_resolution

    def ease(self) -> None:
        self._zoom *= (self.wanted_zoom / self._zoom) ** _EASING
        if math.isclose(self._zoom, self.wanted_zoom, rel_tol=0.005):
            self._zoom = self.wanted_zoom

    def picture(self, games: Games, side: int) -> np.ndarray:
        if not self._shows_observation:
            self._copy.set_state(games.get_state([0]))
            return self._copy.render(side, self._zoom)[0]
        frame = games.observe(slots=[0])[0]
        frame = black_and_white(frame).repeat(3, axis=-1) if self._is_grey else frame
        return np.asarray(Image.fromarray(frame).resize((side, side), Image.Resampling.NEAREST))
