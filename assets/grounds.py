"""Six grounds: each is an earth texture and a topping, from which its four tiles are cut."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageChops

from assets.canvas import CELL, INK, WHITE, Canvas, light, mix, shade
from assets.shapes import Shape, above, below, box, disc, limb, line, oval, polygon, union, wave

SQUARE = box(-8, -8, CELL + 8, CELL + 8)


def soil(c: Canvas) -> None:
    colour = "#8e5830"
    c.fill(SQUARE, colour)
    for x, y, r in (20, 70, 20), (88, 24, 22), (84, 106, 16):
        c.fill(oval(x, y, r * 1.4, r * 0.75), shade(colour, 0.06))
    for x, y, r in (34, 26, 10), (92, 78, 12), (40, 106, 6):
        c.rounded(oval(x, y, r * 1.25, r * 0.9, x), light(colour, 0.11), 4)


def sandstone(c: Canvas) -> None:
    colour = "#c08448"
    c.fill(SQUARE, colour)
    for y, thickness, shift, tint in (18, 18, 0, light), (58, 12, 40, shade), (92, 20, 76, light):
        band = below(wave(y, 4, CELL, shift)) & above(wave(y + thickness, 4, CELL, shift + 20))
        c.fill(band, tint(colour, 0.1))
    for x, y in (30, 80), (96, 46), (84, 120):
        c.fill(oval(x, y, 8, 3.5), shade(colour, 0.2))


def glacier(c: Canvas) -> None:
    colour = "#3478c4"
    c.fill(SQUARE, colour)
    c.fill(polygon((8, 50), (44, 8), (84, 22), (56, 62)).grown(2), light(colour, 0.09))
    c.fill(polygon((66, 78), (100, 40), (132, 76), (104, 120)).grown(2), shade(colour, 0.08))
    c.fill(polygon((4, 110), (26, 76), (62, 96), (50, 120)).grown(2), light(colour, 0.05))
    c.fill(line(5, (30, 44), (46, 26)) | line(5, (88, 90), (102, 72)), light(colour, 0.3))


def masonry(c: Canvas) -> None:
    c.fill(SQUARE, "#4c4c66")
    bricks = (0, 0, 76, "#808399"), (76, 0, 52, "#74768f"), (-34, 64, 68, "#797c94"), (34, 64, 60, "#898ca1")
    for x, y, width, colour in bricks:
        c.rounded(box(x + 3, y + 3, x + width - 3, y + 61, 10), colour, 5)
    c.fill(disc(24, 40, 4) | disc(76, 90, 4) | disc(66, 102, 3), "#686a84")


def amethyst(c: Canvas) -> None:
    colour = "#8c48ac"
    c.fill(SQUARE, colour)
    for x, y, r in (96, 30, 22), (28, 98, 20):
        c.fill(oval(x, y, r * 1.2, r), shade(colour, 0.1))
    for x, y, size, tilt in (34, 34, 1, -25), (90, 88, 1.3, 30), (112, 104, 0.6, 70):
        gem = polygon((0, -16), (8, -6), (8, 6), (0, 16), (-8, 6), (-8, -6))
        for part, tint in (gem, light(colour, 0.1)), (gem & box(-9, -17, 0, 17), light(colour, 0.22)):
            c.fill(part.scaled(size).turned(tilt).moved(x, y), tint)


def plating(c: Canvas) -> None:
    c.fill(SQUARE, "#2c5c60")
    c.rounded(box(3, 3, 125, 125, 10), "#408884", 5)
    for x in 20, 108:
        for y in 20, 108:
            c.rounded(disc(x, y, 6), "#74b0ac", 3)
    c.fill(union(line(7, (44, y), (84, y)) for y in (62, 78, 94)), "#347472")


def _topping(c: Canvas, shape: Shape, colour: str) -> None:
    c.fill(shape.moved(0, 9), INK, 0.28)
    c.fill(shape.grown(3), shade(colour, 0.6))
    c.fill(shape, colour)
    c.fill(shape - shape.moved(0, -7), shade(colour, 0.16))
    c.fill(above(wave(15, 1.5, 64)), light(colour, 0.4))


def grass(c: Canvas) -> None:
    _topping(c, above(lambda x: 52 - 18 * abs((x * 3 / CELL) % 1 * 2 - 1) ** 1.6), "#62c246")
    c.fill(line(4, (26, 25), (30, 31), (35, 24)) | line(4, (90, 24), (94, 30), (99, 23)), "#48a23e")


def sand(c: Canvas) -> None:
    _topping(c, above(wave(42, 5, 64)), "#f1d9a4")
    c.fill(union(disc(x, y, 2.8) for x, y in ((18, 28), (58, 23), (84, 31), (110, 24))), "#d2ad78")


def snow(c: Canvas) -> None:
    icicles = limb((32, 34), (32, 60), 11, 4) | limb((92, 34), (92, 52), 9, 4)
    _topping(c, above(wave(38, 3, 64)).melted(icicles, 12), "#eef7ff")


def coping(c: Canvas) -> None:
    _topping(c, above(wave(42, 0, CELL)), "#d3d2dc")
    c.fill(line(5, (64, 0), (64, 41)), "#77748f")
    c.fill(oval(26, 8, 22, 13).melted(oval(36, 20, 7, 10), 8), "#86ad62")


def lichen(c: Canvas) -> None:
    _topping(c, above(lambda x: 40 + 5 * np.sin(x * np.pi / 64) + 6 * np.cos(x * np.pi * 3 / 64)), "#3fd6bb")
    c.fill(disc(24, 27, 4.5) | disc(80, 26, 3.5), "#c6fff0")


def walkway(c: Canvas) -> None:
    _topping(c, above(wave(44, 0, CELL)), "#a9c9cc")
    for x in range(0, CELL, 32):
        c.fill(polygon((x + 10, 19), (x + 26, 19), (x + 16, 35), (x, 35)), mix("#408884", WHITE, 0.1))


Painter = Callable[[Canvas], None]
GROUNDS: list[tuple[Painter, Painter]] = [
    (soil, grass),
    (sandstone, sand),
    (glacier, snow),
    (masonry, coping),
    (amethyst, lichen),
    (plating, walkway),
]


def _cut(texture: Image.Image, shape: Shape) -> Image.Image:
    """The part of a texture within a shape, outlined on the inside."""
    mask, edge = Canvas(), Canvas()
    mask.fill(shape, WHITE)
    edge.fill(SQUARE - shape.moved(0, -12), INK, 0.2)
    edge.fill(SQUARE - shape.grown(-4.5), INK, 0.9)
    return ImageChops.multiply(Image.alpha_composite(texture, edge.image()), mask.image())


def sprites() -> Iterator[tuple[str, Image.Image]]:
    ledge = box(0, 0, 200, 52, 18).melted(oval(132, 30, 122, 100) & box(0, 16, 200, 200), 6)
    for number, (earth, topping) in enumerate(GROUNDS):
        c = Canvas(wrap=True)
        earth(c)
        yield f"grounds/{number}/earth", c.image()
        topping(c)
        c.fill(above(wave(4.5, 0, CELL)), INK, 0.9)
        surface = c.image()
        yield f"grounds/{number}/surface", surface
        yield f"grounds/{number}/ledge_left", _cut(surface, ledge)
        yield f"grounds/{number}/ledge_right", _cut(surface, ledge.mirrored(CELL / 2))
