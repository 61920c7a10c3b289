"""Distant wildlife: faint and without outlines, so that none looks like a monster."""

from assets.scenery.scene import Scene
from assets.shapes import box, curve, disc, line, oval, polygon, union


def birds(s: Scene, colour: str) -> None:
    wing = curve((0, 0), (1.5, -2.4), (4, -1.2), 0.5, 0.15)
    for x, y in s.scatter(85, bottom=440):
        for place in range(3):
            bird = (wing | wing.mirrored(0)).turned(s.between(-20, 20))
            s.fill(bird.moved(x + 9 * place, y + s.between(-6, 6)), colour, 0.6)


def shoals(s: Scene, colours: str) -> None:
    fish = oval(0, 0, 3.4, 1.5) | polygon((-2, 0), (-5.4, -1.8), (-5.4, 1.8))
    for x, y in s.scatter(62, bottom=465):
        colour, heading = s.pick(colours), s.between(-20, 20) + 180 * (s.between(0, 1) < 0.5)
        for dx, dy in (0, 0), (-9, -5), (-11, 4), (-20, -1), (-23, 8):
            s.fill(fish.moved(dx, dy + s.between(-1, 1)).turned(heading).moved(x, y), colour, 0.6)


def jellyfish(s: Scene, colours: str) -> None:
    bell = (oval(0, 0, 9, 8) & box(-9, -9, 9, 0)).grown(1)
    for x, y in s.scatter(66, bottom=470):
        colour, size, tilt = s.pick(colours), s.between(0.7, 1.3), s.between(-25, 25)
        arms = union(
            curve((dx, 1), (dx + s.between(-5, 5), 11), (dx, s.between(17, 26)), 0.7, 0.2) for dx in (-6, -2, 2, 6)
        )
        s.fill(disc(x, y, 13 * size), colour, 0.14, blur=20)
        for part in arms, bell, bell - bell.moved(1, 2), line(1.2, (-9, 1), (9, 1)):
            s.fill(part.scaled(size).turned(tilt).moved(x, y), colour, 0.36)
