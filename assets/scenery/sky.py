"""Air, weather and space. Discs are large and pale, so that none looks like a coin."""

from assets.canvas import WHITE, light, mix
from assets.scenery.scene import HORIZON, Scene
from assets.shapes import above, below, box, disc, limb, line, oval, polygon, star, union, wave


def air(s: Scene, high: str, middle: str, low: str) -> None:
    s.wash({160: high, 370: middle, HORIZON - 10: low})


def clouds(s: Scene, top: str, underside: str, spacing: float = 75, lowest: float = 440, size: float = 1) -> None:
    for x, y in s.scatter(spacing, bottom=lowest):
        puffs = union(disc(dx + s.between(-1, 1), -r / 3, r * s.between(0.8, 1.2)) for dx, r in _PUFFS)
        scale = size * s.between(0.7, 1.25)
        cloud = puffs.melted(oval(0, 1, 21, 3.5), 2).scaled(scale).moved(x, y)
        s.fill(cloud, {y - 6 * scale: top, y + 6 * scale: underside}, s.between(0.7, 0.95))


_PUFFS = (-12, 4.5), (-4, 8), (5, 6.5), (12, 4)


def cloud_bank(s: Scene, y: float, top: str, underside: str, size: float = 14) -> None:
    paint = {y - 1.6 * size: top, y + 1.4 * size: underside}
    for x, base in s.along(s.rolling(y, size / 3, 5), size):
        s.fill(disc(x, base, size * s.between(0.65, 1.15)), paint)
    s.floor(y, paint)


def wisps(s: Scene, colour: str, spacing: float = 55) -> None:
    for x, y in s.scatter(spacing, bottom=450):
        wisp = oval(x, y, s.between(16, 32), 2.2, -4).melted(oval(x + 10, y - 4, 14, 1.8, -4), 3)
        s.fill(wisp, colour, 0.5, blur=1.5)


def stars(s: Scene, spacing: float = 15, colours: str = "#ffffff #bcd4ff #e6ccff") -> None:
    """Each sits at the centre of a pixel, where it stays a point when enlarged."""
    for x, y in s.scatter(spacing):
        s.fill(disc(int(x) + 0.5, int(y) + 0.5, s.between(0.05, 0.45)), s.pick(colours), s.between(0.3, 0.9))
    for x, y in s.scatter(4 * spacing):
        s.fill(star(int(x) + 0.5, int(y) + 0.5, 2.8, 0.6, 4), s.pick(colours), 0.8)


def glows(s: Scene, colours: str, spacing: float, size: float, opacity: float) -> None:
    for x, y in s.scatter(spacing):
        radius = size * s.between(0.6, 1.3)
        s.fill(oval(x, y, 1.6 * radius, radius, s.between(-45, -10)), s.pick(colours), opacity, blur=1.8 * radius)


def sun(s: Scene, x: float, y: float, radius: float, colour: str) -> None:
    for reach in 2.3, 1.7, 1.3:
        s.fill(disc(x, y, radius * reach), colour, 0.13, blur=3)
    s.fill(disc(x, y, radius), colour)


def moon(s: Scene, x: float, y: float, radius: float, colour: str = "#d5def5") -> None:
    sun(s, x, y, radius, colour)
    craters = disc(-0.4, -0.3, 0.22) | disc(0.35, 0.3, 0.28) | disc(-0.25, 0.5, 0.13) | disc(0.3, -0.5, 0.12)
    s.fill(craters.scaled(radius).moved(x, y), "#50588f", 0.2)


def planet(s: Scene, x: float, y: float, radius: float, colour: str, *, ringed: bool = False) -> None:
    globe, tilt = disc(0, 0, radius), s.between(-28, -10)
    ring = oval(0, 0, 1.9 * radius, 0.5 * radius) - oval(0, -0.03 * radius, 1.4 * radius, 0.3 * radius)
    s.fill(globe.grown(2).moved(x, y), colour, 0.35, blur=10)
    s.fill(globe.moved(x, y), colour)
    for level in -0.6, -0.15, 0.4:
        band = below(wave(level * radius, radius / 25, radius, s.between(0, 50)))
        stripe = globe & band - band.moved(0, radius * s.between(0.12, 0.3))
        s.fill(stripe.turned(tilt).moved(x, y), light(colour, 0.28))
    for offset in 0.2, 0.45:
        s.fill((globe - globe.moved(-offset * radius, -offset * radius / 2)).moved(x, y), "#140e3c", 0.28)
    if ringed:
        s.fill((ring - (globe & box(-radius, -radius, radius, 0))).turned(tilt).moved(x, y), light(colour, 0.5), 0.85)


def aurora(s: Scene, y: float, colour: str) -> None:
    for x, hem in s.along(s.rolling(y, 13, 4), 2.5):
        height = s.between(34, 54)
        s.fill(box(x - 3, hem - height, x + 3, hem), {hem - height: "#8a5cff00", hem: colour}, 0.3, blur=4)


def rays(s: Scene, colour: str, opacity: float = 0.13) -> None:
    for x in s.across(52):
        width = s.between(7, 20)
        s.fill(polygon((x + 70, 60), (x + 74, 60), (x + width - 70, 600), (x - 70, 600)), colour, opacity, blur=5)


def rainbow(s: Scene, x: float, radius: float) -> None:
    for number, colour in enumerate(("#ff9aa8", "#ffc79a", "#fff3b0", "#aef0b8", "#9cd0ff", "#c4aaff")):
        s.fill(disc(x, HORIZON + 10, radius - 4 * number).rim(4.4), colour, 0.75, blur=1)


def rain(s: Scene, colour: str) -> None:
    for x, y in s.scatter(13):
        s.fill(limb((x, y), (x - 3, y + 9), 0.1, 0.4), colour, 0.35)


def lightning(s: Scene, x: float, top: float) -> None:
    bolt = line(1, *((x + (-1) ** i * s.between(1, 7), y) for i, y in enumerate(range(int(top), HORIZON, 13))))
    s.fill(bolt.grown(3), "#b8c4ff", 0.3, blur=12)
    s.fill(bolt, "#e4e8ff", 0.85)


def motes(s: Scene, colours: str, spacing: float = 16) -> None:
    """Snow, petals, spores or sparks: far smaller than any sprite."""
    for x, y in s.scatter(spacing):
        s.fill(disc(x, y, s.between(0.4, 1)), s.pick(colours), s.between(0.4, 0.8))


def balloons(s: Scene, colours: str, haze: str) -> None:
    for x, y in s.scatter(80, bottom=455):
        size, colour = s.between(0.9, 1.4), mix(s.pick(colours), haze, 0.3)
        envelope = disc(0, 0, 11).melted(limb((0, 4), (0, 13), 7, 2.5), 2)
        basket = line(0.3, (-2, 14), (-1.5, 19), (1.5, 19), (2, 14)) | box(-2, 18, 2, 21, 0.8)
        stripes = envelope & oval(0, 2, 7, 14) - oval(0, 2, 2.6, 14)
        for part, paint in (basket, mix("#7a5a50", haze, 0.4)), (envelope, colour), (stripes, mix(colour, WHITE, 0.65)):
            s.fill(part.scaled(size).moved(x, y), paint)


def overcast(s: Scene, y: float, top: str, underside: str) -> None:
    hem = s.rolling(y, 6, 6)
    paint = {y - 50: top, y + 16: underside}
    s.fill(above(hem), paint)
    for x, base in s.along(hem, 20):
        s.fill(oval(x, base, s.between(14, 22), s.between(7, 12)), paint)
