"""Pictures of the first game of a batch, at full resolution or as the agent sees it."""

import dataclasses
import math

import numpy as np
from PIL import Image

from coinrun.env.filters import black_and_white
from coinrun.env.games import Games

_EASING = 0.3  # the share of the way to the wanted zoom that one step covers
_LARGEST_DRAWN = 1024  # a larger picture is stretched from this, to keep up the pace


@dataclasses.dataclass
class Camera:
    full_resolution: bool
    zoom: float
    is_grey: bool = False  # whether the agent sees one grey channel
    wanted_zoom: float | None = None

    @property
    def name(self) -> str:
        return "full resolution" if self.full_resolution else "the agent's"

    def ease(self) -> None:
        if self.wanted_zoom:
            self.zoom *= (self.wanted_zoom / self.zoom) ** _EASING
            if math.isclose(self.zoom, self.wanted_zoom, rel_tol=0.005):
                self.zoom = self.wanted_zoom

    def picture(self, games: Games, side: int) -> np.ndarray:
        if self.full_resolution:
            frame, smoothing = games.render(min(side, _LARGEST_DRAWN), self.zoom, [0])[0], Image.Resampling.BILINEAR
        else:
            frame, smoothing = games.observe(slots=[0])[0], Image.Resampling.NEAREST
            frame = black_and_white(frame).repeat(3, axis=-1) if self.is_grey else frame
        return np.asarray(Image.fromarray(frame).resize((side, side), smoothing))
