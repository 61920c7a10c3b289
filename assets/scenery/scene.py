"""The canvas of one background, with ways to spread things over it."""

import random
from collections.abc import Iterator

import numpy as np

from assets.canvas import Canvas, Gradient
from assets.shapes import Point, Profile, above, below, wave

SIDE = 640
TOP = 6
HORIZON = 470  # just under the ground when play starts; the camera then sees y 388 to 516


class Scene(Canvas):
    """Edges are smoothed rather than supersampled: the camera enlarges backgrounds, and soft edges enlarge well."""

    def __init__(self, seed: str) -> None:
        super().__init__(SIDE, SIDE, top=TOP, supersample=1, wrap=True)
        self._random = random.Random(seed)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self._random.random()

    def pick(self, colours: str) -> str:
        """One of several colours separated by spaces."""
        choices = colours.split()
        return choices[int(self.between(0, len(choices)))]

    def across(self, spacing: float) -> list[float]:
        """Loosely even positions from left to right."""
        count, start = round(SIDE / spacing), self.between(0, SIDE)
        return [(start + (i + self.between(-0.3, 0.3)) * SIDE / count) % SIDE for i in range(count)]

    def scatter(self, spacing: float, top: float = 140, bottom: float = 545) -> Iterator[Point]:
        """Loosely even points, by default over all that the camera can see."""
        rows = max(1, round((bottom - top) / spacing))
        for row in range(rows):
            for x in self.across(spacing):
                yield x, top + (row + self.between(0.1, 0.9)) * (bottom - top) / rows

    def along(self, ground: Profile, spacing: float) -> list[Point]:
        return [(x, float(ground(np.array(x)))) for x in self.across(spacing)]

    def rolling(self, y: float, height: float, crests: int) -> Profile:
        """An uneven line that meets itself at the sides."""
        parts = (crests, 1), (crests // 2 + 1, 0.6), (2 * crests + 1, 0.3)
        waves = [wave(0, height * share, SIDE / count, self.between(0, SIDE)) for count, share in parts]
        return lambda x: y + waves[0](x) + waves[1](x) + waves[2](x)

    def wash(self, paint: Gradient) -> None:
        self.fill(above(wave(2 * SIDE, 0, SIDE)), paint)

    def floor(self, y: float, paint: str | Gradient) -> Profile:
        level = wave(y, 0, SIDE)
        self.fill(below(level), paint)
        return level
