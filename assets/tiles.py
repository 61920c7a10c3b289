"""Crates, ladder, lava and coin."""

from collections.abc import Iterator

from PIL import Image

from assets.canvas import CELL, INK, WHITE, Canvas, light, shade
from assets.grounds import SQUARE
from assets.shapes import Shape, below, box, disc, line, oval, polygon, star, union, wave

LAVA = "#f5401a"


def crate(wood: str, frame: str, brace: Shape) -> Canvas:
    c = Canvas()
    c.fill(SQUARE, INK)
    panel = box(20, 20, 108, 108, 3)
    c.rounded(box(4, 4, 124, 124, 5), frame, 5)
    c.fill(panel.grown(2), shade(wood, 0.6))
    for x in 21, 50.5, 80:
        c.fill(box(x, 21, x + 27, 107, 2), {21: shade(wood), 40: wood})
    c.fill(brace.grown(3) & panel, shade(wood, 0.6))
    c.rounded(brace & panel, frame, 3)
    c.fill(union(disc(x, y, 3.5) for x in (13, 115) for y in (13, 115)), shade(frame, 0.6))
    return c


def ladder() -> Canvas:
    c = Canvas()
    for y in 32, 96:
        c.solid(box(20, y - 8, 108, y + 8), "#ecc48a", 4)
    for x in 22, 106:
        c.solid(box(x - 8, -20, x + 8, 148), "#c48a52", 8)
        c.fill(disc(x, 32, 3.5) | disc(x, 96, 3.5), "#5c3a34")
    return c


def lava(surface: float) -> Canvas:
    """Molten rock under a crest at y = `surface`, which may lie above the tile."""
    c = Canvas(wrap=True)
    body = below(wave(surface, 7, 64))
    c.fill(body.grown(4.5), "#5c0f1e")
    c.fill(body, "#ffe27a")
    c.fill(body.moved(0, 10), "#ff9424")
    c.fill(body.moved(0, 24), LAVA)
    for y, shift in (24, 0), (88, 64):
        if y > surface + 30:
            c.fill(below(wave(y - 4, 8, CELL, shift)) - below(wave(y + 8, 9, CELL, shift + 14)), "#ff7420")
            c.fill(oval(96 - shift, y + 22, 20, 7), "#d62718")
            c.fill(disc(32 + shift, y - 14, 7), "#ffa531")
            c.fill(disc(30 + shift, y - 16, 3), "#ffe27a")
    return c


def coin() -> Canvas:
    c = Canvas()
    gold = "#ffd60f"
    c.fill(disc(64, 64, 57), "#ffe860", 0.5, blur=12)
    c.fill(disc(64, 64, 55), "#5c2c0c")
    c.fill(disc(64, 64, 50), {14: light(gold, 0.5), 60: gold, 110: "#ffab0a"})
    c.fill(disc(64, 64, 39), "#e89208")
    c.fill(disc(64, 64, 39) & disc(66, 68, 38), gold)
    emblem = star(64, 65, 25, 12, 5).grown(3)
    c.fill(emblem.moved(2, 4), "#e89208")
    c.fill(emblem, "#fff478")
    c.fill(star(101, 26, 19, 5.5, 4), WHITE)
    return c


def sprites() -> Iterator[tuple[str, Image.Image]]:
    diamond = polygon((64, 30), (98, 64), (64, 98), (30, 64))
    tiles = {
        "crate0": crate("#b0713e", "#dca463", line(18, (16, 112), (112, 16))),
        "crate1": crate("#9c5f3a", "#cd9058", line(15, (16, 112), (112, 16)) | line(15, (16, 16), (112, 112))),
        "crate2": crate("#b87c48", "#9aa6b8", box(0, 55, 128, 73)),
        "crate3": crate("#a3653c", "#e2b880", diamond.rim(13)),
        "ladder": ladder(),
        "lava": lava(-CELL),
        "lava_top": lava(30),
        "coin": coin(),
    }
    for name, canvas in tiles.items():
        yield f"tiles/{name}", canvas.image()
