"""Hills, mountains, water and caves. None has an outline, which is what marks things that can be touched."""

from assets.canvas import light, mix, shade
from assets.scenery.scene import SIDE, Scene
from assets.shapes import Profile, above, below, disc, limb, oval, polygon, wave


def hills(s: Scene, y: float, height: float, colour: str, mist: str, crests: int = 5) -> Profile:
    ground = s.rolling(y, height, crests)
    s.fill(below(ground), {y - height: colour, y + height + 40: mist})
    s.fill(below(ground) - below(ground).moved(-2, 1.8), light(colour, 0.3), 0.35)
    return ground


def mountains(s: Scene, base: float, height: float, colour: str, mist: str, snow: str | None = None) -> None:
    outline = (-1.5, 0.5), (-0.62, -0.4), (-0.42, -0.5), (0, -1), (0.3, -0.68), (0.44, -0.62), (1.5, 0.5)
    spine = (0, -1.1), (0.06, -0.7), (-0.08, -0.52), (0.16, -0.25), (0.05, 0.6), (2, 0.6), (2, -1.1)
    sizes = [(height * s.between(0.65, 1.15), x) for x in s.across(height * 0.95)]
    for h, x in sorted(sizes, reverse=True):
        peak, lee = (polygon(*points).scaled(h).moved(x, base) for points in (outline, spine))
        s.fill(peak, {base - h: colour, base + 10: mist})
        if snow:
            s.fill(peak & above(wave(base - 0.66 * h, h / 24, h / 4.5)), snow)
        s.fill(peak & lee, {base - h: shade(colour, 0.5) + "60", base + 10: shade(colour, 0.5) + "00"})
    s.floor(base + 10, mist)


def mesas(s: Scene, base: float, height: float, colour: str, mist: str) -> None:
    butte = (-2.4, 0.1), (-1.15, -0.34), (-0.95, -1), (0.3, -1), (0.4, -0.84), (0.9, -0.84), (1.1, -0.36), (2.4, 0.1)
    for x in s.across(height * 1.05):
        w, h = height * s.between(0.1, 0.3), height * s.between(0.55, 1.1)
        rock = polygon(*((x + w * dx, base + h * dy) for dx, dy in butte)).grown(1)
        s.fill(rock, {base - h: colour, base: mist})
        s.fill(rock - rock.moved(-0.55 * w, 0), {base - h: shade(colour, 0.2), base: mist})
        for y in range(int(base - h) + 6, int(base) - 6, 9):
            s.fill(rock & oval(x, y, 5 * w, 1.1, -3), mist, 0.35)
    s.floor(base, mist)


def pyramids(s: Scene, base: float, colour: str) -> None:
    s.floor(base - 3, light(colour, 0.2))
    for x in s.across(150):
        h = s.between(32, 62)
        s.fill(polygon((x - h, base), (x, base - h), (x + h, base)), colour)
        s.fill(polygon((x + h / 4, base), (x, base - h), (x + h, base)), shade(colour, 0.14))
        for drop in range(7, int(h), 7):
            s.fill(limb((x - drop + 1, base - h + drop), (x + drop - 1, base - h + drop), 0.2, 0.2), shade(colour), 0.4)


def volcanoes(s: Scene, base: float, colour: str, glow: str) -> None:
    for x in s.across(125):
        top = base - s.between(50, 75)
        for puff in range(9):
            smoke = disc(x + puff**1.7 + s.between(-4, 4), top - 6 - 13 * puff, 7 + 2.4 * puff)
            s.fill(smoke, {top - 70: colour, top: glow}, 0.4, blur=2)
        s.fill(disc(x, top, 16), glow, 0.6, blur=30)
        cone = polygon(
            (x - 80, base), (x - 30, top + 32), (x - 8, top), (x + 8, top), (x + 28, top + 34), (x + 80, base)
        )
        s.fill(cone, colour)
        for lean in -15, 2, 14:
            flow = limb((x + lean / 3, top), (x + lean, top + s.between(20, 42)), 2.2, 0.4)
            s.fill(cone & flow, {top: glow, top + 44: colour})
    s.floor(base - 1, colour)


def water(s: Scene, y: float, far: str, near: str, glint: str) -> None:
    s.floor(y, {y: far, y + 70: near})
    for x, ripple in s.scatter(13, y + 2, 560):
        s.fill(oval(x, ripple, s.between(2, 5) + (ripple - y) / 16, 0.55), glint, s.between(0.2, 0.55))


def icebergs(s: Scene, base: float, colour: str) -> None:
    for x in s.across(76):
        size = s.between(16, 40)
        berg = polygon((-0.9, 0), (-0.65, -0.5), (-0.4, -0.55), (-0.1, -1), (0.3, -0.8), (0.5, -0.35), (0.9, 0))
        facet = polygon((-0.1, -1), (0.3, -0.8), (0.5, -0.35), (0.9, 0), (0.15, 0), (0.05, -0.5))
        reflection = polygon((-0.9, 0), (0.9, 0), (0, 0.6))
        for part, paint in (berg, colour), (facet, mix(colour, "#4c8fd0", 0.35)), (reflection, colour + "40"):
            s.fill(part.scaled(size).moved(x, base + size / 6), paint)


def cavern(s: Scene, gap: float, colour: str, mist: str) -> None:
    """One layer of a cave: galleries, one over another, with dripstones that leave about `gap` between them."""
    for middle in 84, 200, 316, 432:
        for side in -1, 1:
            rock = s.rolling(middle + side * (gap / 2 + 24), 3, 9)
            for x, y in s.along(rock, 15):
                stone = limb((x, y), (x, y - side * s.between(6, 34)), s.between(4, 7), 0.4)
                s.fill(stone, colour)
                s.fill(stone - stone.moved(2, 0), mist, 0.25)
            seam = wave(middle + side * 60, 0, SIDE)
            s.fill(below(rock) & above(seam) if side > 0 else above(rock) & below(seam), colour)
    s.floor(490, colour)


def crystals(s: Scene, ground: Profile, spacing: float, height: float, colours: str) -> None:
    prism = polygon((-0.1, 0.1), (-0.15, -0.75), (0, -1), (0.15, -0.75), (0.1, 0.1))
    facet = polygon((-0.1, 0.1), (-0.15, -0.75), (0, -1), (0.02, 0.1))
    for x, y in s.along(ground, spacing):
        colour, size = s.pick(colours), height * s.between(0.6, 1.2)
        s.fill(disc(x, y - size / 2, size / 1.6), colour, 0.25, blur=size)
        for lean, share in (-32, 0.6), (30, 0.7), (s.between(-8, 8), 1):
            for part, paint in (prism, colour), (facet, light(colour, 0.25)):
                s.fill(
                    part.scaled(size * share).turned(lean).moved(x, y + 2), {y - size: paint, y + 12: shade(paint, 0.7)}
                )


def craters(s: Scene, top: float, colour: str) -> None:
    for x, y in s.scatter(26, top):
        radius = s.between(4, 10)
        s.fill(oval(x, y + 0.8, radius + 1, radius / 3 + 0.6), light(colour, 0.2))
        s.fill(oval(x, y, radius, radius / 3), shade(colour))


def bubbles(s: Scene, colour: str) -> None:
    for x, y in s.scatter(48):
        for rise in range(3):
            s.fill(disc(x + s.between(-3, 3), y - 6 * rise, 0.9 + 0.4 * rise).rim(0.5), colour, 0.45)
