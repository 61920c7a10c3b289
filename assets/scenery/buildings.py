"""Towns, towers and machines."""

from assets.canvas import light, mix, shade
from assets.scenery.scene import SIDE, Scene
from assets.shapes import Profile, box, disc, line, oval, polygon, star, union


def skyline(s: Scene, base: float, height: float, colour: str, mist: str, windows: str) -> None:
    s.floor(base, {base: mist + "00", base + 14: mist})
    for x in s.across(20):
        half, top = 2 * int(s.between(3, 5.9)), base - height * s.between(0.35, 1.15)
        wall = mix(colour, mist, s.between(0, 0.25))
        spire = polygon((x - half, top + 1), (x, top - s.between(2, 12)), (x + half, top + 1))
        mast = box(x - half / 2, top - 4, x + half / 2, top + 1) | line(0.6, (x, top), (x, top - 11))
        s.fill(box(x - half, top, x + half, base + 41) | (spire if half < 8 else mast), {top: wall, base + 40: mist})
        for y in range(int(top) + 4, int(base) + 24, 6):
            for dx in range(2 - half, half - 2, 4):
                if s.between(0, 1) < 0.5:
                    s.fill(box(x + dx + 1, y, x + dx + 2.8, y + 2.6), s.pick(windows), s.between(0.3, 0.7))
    s.floor(base + 40, mist)


def castles(s: Scene, ground: Profile, colour: str, roof: str, windows: str) -> None:
    for x, y in s.along(ground, 125):
        battlements = union(box(x + dx, y - 15, x + dx + 2.4, y) for dx in range(-20, 20, 4))
        s.fill(box(x - 20, y - 12, x + 20, y + 14) | battlements, shade(colour, 0.12))
        for dx, height in (-8, 32), (9, 38), (0, 48), (-21, 22), (21, 24):
            cx, top = x + dx, y - height * s.between(0.85, 1.1)
            s.fill(box(cx - 4, top, cx + 4, y + 14), colour)
            s.fill(box(cx + 1.5, top, cx + 4, y + 14), shade(colour, 0.15))
            s.fill(polygon((cx - 5.5, top), (cx, top - 14), (cx + 5.5, top)), roof)
            s.fill(box(cx - 1.4, top + 4, cx + 0.6, top + 8.5, 1), windows)


def windmills(s: Scene, ground: Profile, colour: str, roof: str) -> None:
    for x, y in s.along(ground, 105):
        s.fill(polygon((x - 7, y + 4), (x - 4, y - 22), (x + 4, y - 22), (x + 7, y + 4)), colour)
        s.fill(
            polygon((x - 5.5, y - 21), (x, y - 29), (x + 5.5, y - 21)) | box(x - 1.5, y - 5, x + 1.5, y + 1, 1), roof
        )
        turn = s.between(15, 75)
        for quarter in range(4):
            for part, paint in (box(0, -19, 4, -5), light(colour, 0.7)), (line(0.9, (0, 0), (0, -19)), roof):
                s.fill(part.turned(turn + 90 * quarter).moved(x, y - 22), paint)


def cottages(s: Scene, ground: Profile, spacing: float, walls: str, roof: str, windows: str) -> None:
    for x, y in s.along(ground, spacing):
        eaves = y - s.between(8, 17)
        gable = polygon((x - 7, y + 8), (x - 7, eaves), (x, eaves - 7), (x + 7, eaves), (x + 7, y + 8))
        s.fill(gable | box(x + 3, eaves - 9, x + 5.5, eaves), s.pick(walls))
        s.fill(line(2.4, (x - 8, eaves + 0.5), (x, eaves - 7.5), (x + 8, eaves + 0.5)), roof)
        s.fill(union(box(x + dx, eaves + 2, x + dx + 2.4, eaves + 5.5) for dx in (-4, 1.6)), windows)


def lighthouses(s: Scene, base: float, colour: str, stripe: str, rock: str) -> None:
    for x in s.across(160):
        tower = polygon((x - 6, base), (x - 3.5, base - 42), (x + 3.5, base - 42), (x + 6, base))
        for side in -1, 1:
            beam = polygon((x, base - 45), (x + 60 * side, base - 55), (x + 60 * side, base - 37))
            s.fill(beam, colour, 0.16, blur=5)
        s.fill(tower, colour)
        s.fill(tower & union(oval(x, base - y, 20, 3.2, -15) for y in (11, 23, 35)), stripe)
        s.fill(box(x - 2.5, base - 48, x + 2.5, base - 42), light(colour, 0.8))
        s.fill(polygon((x - 4.5, base - 48), (x, base - 53), (x + 4.5, base - 48)), stripe)
        s.fill((oval(x, base + 3, 17, 8) | oval(x + 16, base + 3, 11, 4)) & box(x - 30, 0, x + 30, base + 3), rock)


def gears(s: Scene, spacing: float, colour: str) -> None:
    for x, y in s.scatter(spacing):
        radius, turn = spacing * s.between(0.3, 0.5), s.between(0, 60)
        teeth = union(box(-0.12, -1.16, 0.12, 1.16, 0.04).turned(30 * i) for i in range(6))
        holes = union(disc(0, 0.56, 0.22).turned(60 * i) for i in range(6)) | disc(0, 0, 0.12)
        gear = ((disc(0, 0, 1) | teeth) - holes).scaled(radius).turned(turn).moved(x, y)
        s.fill(gear, colour)
        s.fill(gear - gear.moved(0.8, 1.2), light(colour, 0.13))


def arcade(s: Scene, colour: str, panes: str) -> None:
    """A wall of tall stained windows."""
    for x in range(0, SIDE, 40):
        s.fill(box(x + 17, 0, x + 23, SIDE), light(colour, 0.08))
        for sill in range(168, 600, 75):
            window = (
                disc(x - 24, sill - 22, 35) & disc(x + 24, sill - 22, 35) & box(x - 12, sill - 60, x + 12, sill - 22)
            )
            window |= box(x - 10.8, sill - 26, x + 10.8, sill + 6)
            glass = s.pick(panes)
            s.fill(window.grown(2), light(colour, 0.14))
            s.fill(window, {sill - 46: glass, sill + 10: mix(glass, colour, 0.6)})
            leading = line(0.8, (x, sill - 50), (x, sill + 6))
            leading |= union(star(x, y, 11, 7.8, 4).rim(0.7) for y in (sill - 5, sill - 27))
            s.fill(window & leading, colour, 0.8)


def grid(s: Scene, horizon: float, colour: str) -> None:
    for row in range(1, 13):
        y = horizon + 0.8 * row**2
        s.fill(box(0, y - 0.3, SIDE, y + 0.3), colour, 0.45)
    for x in range(0, SIDE, 16):
        s.fill(line(0.6, (x, horizon), (x + 150, SIDE)) | line(0.6, (x, horizon), (x - 150, SIDE)), colour, 0.3)
