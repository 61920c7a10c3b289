"""The saw, the flyer and nine walkers. Each takes its frame's `beat`, -1 or 1, and faces left."""

from collections.abc import Iterator

from PIL import Image

from assets.canvas import INK, WHITE, Canvas, light, shade
from assets.shapes import box, curve, disc, limb, line, oval, polar, polygon, star, union

BONE = "#fff4dc"


def glare(c: Canvas, x: float, y: float, size: float = 10) -> None:
    """A pair of scowling eyes."""
    for side in -1, 1:
        brow = box(-20, -2 * size, 20, -0.5 * size).turned(-24 * side).moved(x + side * size * 1.2, y)
        eye = oval(x + side * size * 1.2, y, size, size * 1.15) - brow
        c.inked(eye, WHITE, 3)
        c.fill(eye & disc(x + side * size * 1.05 - 2, y + 1, size * 0.52), INK)


def fangs(c: Canvas, x: float, y: float, width: float = 13) -> None:
    mouth = oval(x, y, width, 10) & box(0, y - 2, 128, 128)
    c.fill(mouth.grown(1.5), INK)
    for tooth in x - width / 2, x + width / 2:
        c.fill(polygon((tooth - 4.5, y - 1), (tooth + 4.5, y - 1), (tooth, y + 8)), WHITE)


def feet(c: Canvas, beat: int, colour: str) -> None:
    for side in -1, 1:
        lifted = 5 * (side == beat)
        c.solid(oval(62 + side * (22 + 4 * beat), 116 - lifted, 14, 8, 3 * lifted), colour, 3)


def saw(c: Canvas, beat: int) -> None:
    """A blade in a housing: it stands well clear of the ground, so that it is more than a speck in 64 x 64."""
    x, y = 64, 88
    turns = [36 * tooth + 9 * beat for tooth in range(10)]
    blade = polygon(*(polar(x, y, r, turn + lean) for turn in turns for r, lean in ((58, 0), (44, 3))))
    c.inked(blade.grown(1), {40: WHITE, 128: "#c4cee2"})
    c.inked(disc(x, y, 36), "#ff1f30", 2.5)
    c.fill(union(disc(*polar(x, y, 24, 60 * i + 15 * beat), 4) for i in range(6)), "#b01030")
    c.solid(polygon((x, y), (x + 30, 124), (x - 30, 124)).grown(4), "#e01c34", 4)
    c.inked(disc(x, y, 8), "#e4eaf6", 3)


def bat(c: Canvas, beat: int) -> None:
    wing = polygon((0, -8), (28, -26), (40, -12), (45, 14), (36, 9), (30, 24), (22, 17), (12, 30), (0, 20)).grown(2)
    wing = wing.turned(14 * beat - 8).moved(74, 62 + 4 * beat)
    c.solid(wing | wing.mirrored(64), "#c070ff", 5)
    ear = polygon((42, 56), (42, 22), (60, 42)).grown(2)
    c.solid(oval(64, 72, 30, 34) | ear | ear.mirrored(64), "#ff3cb4")
    glare(c, 61, 66, 9.5)
    fangs(c, 61, 87, 11)


def urchin(c: Canvas, beat: int) -> None:
    c.solid(star(64, 72, 55, 36, 11, 6 * beat).grown(1.5) & box(0, 0, 128, 114), "#e2b4ff", 4)
    feet(c, beat, "#ff6fae")
    c.solid(disc(64, 74, 38), "#b23cff")
    c.gleam(48, 49, 9)
    glare(c, 56, 72)
    fangs(c, 56, 93)


def crab(c: Canvas, beat: int) -> None:
    red = "#f7372f"
    for side in -1, 1:
        for reach in 24, 42:
            c.inked(line(7, (64, 96), (64 + side * reach, 107), (64 + side * (reach + 5) + 4 * beat, 120)), shade(red))
        x, y = 64 + side * 40, 50 + 6 * side * beat
        claw = oval(x, y, 18, 21) - polygon((x, y + 3), (x - 12, y - 28), (x + 9, y - 28))
        c.solid(claw | line(9, (x, y + 18), (64 + side * 32, 86)), red, 5)
    c.solid(oval(64, 85, 44, 30), red)
    glare(c, 60, 68, 11)
    fangs(c, 58, 96)


def toadstool(c: Canvas, beat: int) -> None:
    feet(c, beat, "#8c4a6a")
    c.solid(box(34, 56, 92, 114, 20), BONE)
    glare(c, 57, 85, 9)
    c.fill(curve((48, 105), (57, 98), (66, 105), 2.2, 2.2), INK)
    cap = (oval(0, 0, 50, 38) & box(-60, -60, 60, -2)).grown(6).turned(5 * beat).moved(64, 64)
    c.solid(cap, "#ff2478")
    c.fill(cap & union(disc(x + 2 * beat, y, r) for x, y, r in ((36, 46, 9), (68, 35, 10), (96, 52, 8))), "#c8ff5c")


def clockwork(c: Canvas, beat: int) -> None:
    c.solid(line(6, (92, 68), (108, 68)) | oval(113, 68, 7, 13 + 6 * beat), "#d8deec", 3)
    c.inked(line(4, (62, 40), (62 + 5 * beat, 24)), "#d8deec")
    c.solid(disc(62 + 5 * beat, 21, 7), "#ff2438", 3)
    c.solid(box(20, 38, 98, 102, 14), "#ff5230")
    c.fill(box(24, 52, 82, 76, 10), INK)
    for x, tilt in (40, 18), (66, -18):
        c.fill(oval(x, 64, 10, 5.5, tilt), "#8cffff")
    c.inked(union(box(x, 84, x + 7, 91) for x in range(34, 74, 11)), WHITE, 2.5)
    c.solid(box(12, 102, 108, 123, 10.5), "#4c4868", 3)
    c.fill(union(disc(x + 3 * beat, 112.5, 6) for x in (27, 49, 71, 93)), "#d8deec")


def cactus(c: Canvas, beat: int) -> None:
    feet(c, beat, "#c2552e")
    body = box(34, 30, 94, 113, 28)
    for side in -1, 1:
        body |= line(15, (64, 88), (64 + side * 44, 86), (64 + side * 46, 64 + 7 * side * beat))
    c.inked(union(limb(polar(64, 58, 24, a), polar(64, 58, 40, a), 4, 1) for a in (-70, -38, 38, 70)), BONE, 3)
    c.solid(body, "#2ce85c")
    c.fill(line(4, (84, 78), (84, 98)) | line(4, (66, 38), (66, 46)), "#0f8444")
    c.solid(star(64, 24, 13, 7, 5, 12 * beat).grown(3), "#ff3d8b", 3)
    glare(c, 58, 64)
    fangs(c, 58, 88)


def beetle(c: Canvas, beat: int) -> None:
    for number, x in enumerate((46, 74, 100)):
        c.inked(line(7, (x, 100), (x + 3, 112), (x + 7 * beat * (-1) ** number, 120)), "#6a5cb0")
    c.solid((oval(75, 84, 45, 56) & box(0, 0, 128, 104)).grown(1), "#2f74ff")
    c.fill(curve((70, 34), (98, 52), (98, 102), 2, 2), "#1a2a9c")
    c.gleam(62, 50, 10)
    c.solid(curve((30, 76), (8, 58), (20 + 3 * beat, 32), 10, 3), "#ff4a3c", 4)
    c.solid(oval(38, 89, 29, 22), "#38c4f5", 5)
    glare(c, 35, 87, 9)


def ember(c: Canvas, beat: int) -> None:
    feet(c, beat, "#8e1030")
    flame = disc(62, 80, 36)
    for x, tip in (36, 38 + 6 * beat), (64, 14), (90, 36 - 6 * beat):
        flame = flame.melted(curve((x, 80), (x - 8, tip + 22), (x + 8 + 5 * beat, tip), 15, 2), 6)
    c.inked(flame, {20: "#ff1f4b", 110: "#ff5a1a"})
    c.fill(flame.grown(-12).moved(-1, 7), "#ff9b2e", blur=3)
    glare(c, 56, 78)
    fangs(c, 56, 98)


def snapper(c: Canvas, beat: int) -> None:
    teal = "#10dcc4"
    feet(c, beat, shade(teal))
    c.solid(union(star(*polar(66, 72, 41, a), 15, 7, 3, a) for a in (8, 44, 80, 114)).grown(1), "#ff3d6b", 3)
    body = oval(60, 72, 48, 43)
    gape = polygon((72, 88), (0, 68 - 6 * beat), (0, 104 + 4 * beat))
    c.solid(body, teal)
    c.fill(body & gape.grown(3.5), INK)
    c.fill(body & gape, "#b0123e")
    for x in 22, 37, 52:
        c.fill(body & gape & star(x, 88 - (72 - x) * (20 + 6 * beat) / 72, 11, 6, 3, 180), WHITE)
        c.fill(body & gape & star(x + 7, 88 + (65 - x) * (16 + 4 * beat) / 72, 9, 5, 3), WHITE)
    glare(c, 58, 55, 9.5)


def cyclops(c: Canvas, beat: int) -> None:
    lime = "#7cec24"
    horn = curve((42, 50), (24, 42), (25, 22), 9, 2)
    c.solid(horn | horn.mirrored(64), "#a03cf0", 4)
    legs = union(curve((x, 90), (x, 116), (x + 7 * beat, 116), 11, 7) for x in (30, 53, 76, 98))
    c.solid(oval(64, 72, 42, 36 + 2 * beat).melted(legs, 4), lime)
    eye = disc(56, 68, 19) & box(0, 55, 128, 128)
    c.inked(eye, WHITE, 3.5)
    c.fill(eye & disc(51, 67, 11), "#f01c48")
    c.fill(disc(50, 67, 5.5), INK)
    c.fill(line(6, (34, 54), (78, 50)), INK)
    c.fill(disc(90, 64, 5) | disc(92, 80, 3.5), light(lime))
    fangs(c, 56, 96, 12)


WALKERS = [urchin, crab, toadstool, clockwork, cactus, beetle, ember, snapper, cyclops]


def sprites() -> Iterator[tuple[str, Image.Image]]:
    monsters = {"saw": saw, "flyer": bat} | {f"walker{number}": draw for number, draw in enumerate(WALKERS)}
    for name, draw in monsters.items():
        for frame, beat in enumerate((-1, 1)):
            c = Canvas()
            draw(c, beat)
            yield f"monsters/{name}_{frame}", c.image()
