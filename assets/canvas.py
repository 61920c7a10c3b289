"""Painting shapes, and the outline and shading that all sprites share."""

import math

import numpy as np
from PIL import Image, ImageColor

from assets.shapes import Shape, oval

Gradient = dict[float, str]  # colours by y, from the top down

CELL = 128
INK = "#1f1530"
WHITE = "#ffffff"
OUTLINE = 4  # over a pixel wide when a cell spans 40, so it never breaks up


def mix(colour: str, other: str, share: float) -> str:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def shade(colour: str, share: float = 0.27) -> str:
    """Shadows lean to violet and lights to cream, which keeps both from going grey."""
    return mix(colour, "#2c1458", share)


def light(colour: str, share: float = 0.35) -> str:
    return mix(colour, "#fffbe8", share)


class Canvas:
    """A transparent picture from y = `top` down. With `wrap`, what leaves at one side comes back at the other."""

    def __init__(
        self, width: int = CELL, height: int = CELL, *, top: int = 0, supersample: int = 2, wrap: bool = False
    ) -> None:
        self._supersample = supersample
        self._shifts = (-width, 0, width) if wrap else (0,)
        self._x = (np.arange(width * supersample) + 0.5) / supersample
        self._y = top + (np.arange(height * supersample) + 0.5) / supersample
        self._premultiplied = np.zeros((4, len(self._y), len(self._x)), np.float32)

    def fill(self, shape: Shape, paint: str | Gradient, opacity: float = 1, blur: float = 0) -> None:
        stops = {0.0: paint} if isinstance(paint, str) else paint
        channels = np.array([ImageColor.getcolor(colour, "RGBA") for colour in stops.values()]).T / 255
        edge = blur + 1.6 / self._supersample
        left, top, right, bottom = shape.grown(edge).bounds
        rows = slice(*np.searchsorted(self._y, (top, bottom)))
        for shift in self._shifts if math.isfinite(left) else (0,):
            columns = slice(*np.searchsorted(self._x, (left + shift, right + shift)))
            x, y = self._x[None, columns] - shift, self._y[rows, None]
            if x.size and y.size:
                *rgb, alpha = (np.interp(y, list(stops), channel) for channel in channels)
                inside = np.clip(0.5 - shape.distance(x, y) / edge, 0, 1)
                cover = (inside * inside * (3 - 2 * inside) * alpha * opacity).astype(np.float32)
                window = self._premultiplied[:, rows, columns]
                window += (np.array([*rgb, np.ones_like(y)], np.float32) - window) * cover

    def inked(self, shape: Shape, paint: str | Gradient, outline: float = OUTLINE) -> None:
        self.fill(shape.grown(outline), INK)
        self.fill(shape, paint)

    def rounded(self, shape: Shape, colour: str, depth: float = 7) -> None:
        """A body lit from the top left."""
        self.fill(shape, colour)
        self.fill(shape - shape.moved(-depth / 2, -depth), shade(colour, 0.2))
        self.fill(shape - shape.moved(depth / 4, depth / 1.6), light(colour))

    def solid(self, shape: Shape, colour: str, depth: float = 7) -> None:
        """An outlined, rounded body. The outline keeps some of its hue, or it would turn muddy when shrunk."""
        self.fill(shape.grown(OUTLINE), mix(INK, colour, 0.16))
        self.rounded(shape, colour, depth)

    def gleam(self, x: float, y: float, size: float) -> None:
        self.fill(oval(x, y, size, size / 2, -35), WHITE, 0.75)

    def image(self) -> Image.Image:
        n = self._supersample
        pixels = np.mean([self._premultiplied[:, i::n, j::n] for i in range(n) for j in range(n)], axis=0)
        pixels[:3] /= np.maximum(pixels[3], 1e-6)
        return Image.fromarray(np.rint(np.moveaxis(pixels, 0, -1) * 255).astype(np.uint8))
