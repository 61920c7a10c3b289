"""Trees and other things that grow."""

from assets.canvas import light, mix, shade
from assets.scenery.scene import Scene
from assets.shapes import Profile, box, curve, disc, limb, line, oval, polar, polygon, union


def pines(s: Scene, ground: Profile, spacing: float, height: float, colour: str, snow: str | None = None) -> None:
    for x, y in s.along(ground, spacing):
        h = height * s.between(0.7, 1.2)
        s.fill(box(x - h / 30, y - h / 4, x + h / 30, y + 3), shade(colour, 0.2))
        for tier in range(4):
            hem, reach = y - h * (0.08 + 0.19 * tier), h * (0.28 - 0.052 * tier)
            boughs = polygon((x - reach, hem), (x, hem - 0.38 * h), (x + reach, hem))
            s.fill(boughs, {hem - 0.26 * h: snow or light(colour, 0.14), hem: colour})


def trees(s: Scene, ground: Profile, spacing: float, height: float, leaves: str, bark: str) -> None:
    for x, y in s.along(ground, spacing):
        h, colour = height * s.between(0.75, 1.2), s.pick(leaves)
        crown = disc(x, y - 0.66 * h, 0.26 * h)
        for turn in range(0, 360, 52):
            crown |= disc(*polar(x, y - 0.64 * h, 0.22 * h, turn), h * s.between(0.12, 0.18))
        s.fill(limb((x, y + 2), (x, y - h / 2), h / 20, h / 34), bark)
        s.fill(crown, shade(colour, 0.13))
        s.fill(crown & crown.moved(-h / 14, -h / 9), {y - h: light(colour, 0.25), y - h / 2: colour})


def trunks(s: Scene, spacing: float, width: float, bark: str, mist: str, leaves: str | None = None) -> None:
    """Trees too tall for the picture."""
    for x in s.across(spacing):
        lean, radius = s.between(-0.05, 0.05), width * s.between(0.35, 0.6)
        trunk = limb((x, 560), (x + 500 * lean, 60), 1.15 * radius, 0.6 * radius)
        s.fill(trunk, {400: bark, 520: mist})
        for number, y in enumerate(range(int(s.between(100, 150)), 450, 46)):
            fork, reach = x + (560 - y) * lean, (-1) ** number * s.between(14, 24)
            s.fill(curve((fork, y), (fork + reach, y - 5), (fork + 1.2 * reach, y - 24), radius / 2.6, 0.4), bark)
            if leaves:
                tuft = union(oval(dx, dy, 8, 5) for dx, dy in ((-7, 1), (0, -3), (7, 0), (0, 3)))
                s.fill(tuft.moved(fork + 1.2 * reach, y - 24), {y - 32: light(leaves, 0.15), y - 18: leaves})


def bamboo(s: Scene, spacing: float, width: float, colour: str) -> None:
    for x in s.across(spacing):
        lean = s.between(-0.04, 0.04)
        for y in range(int(s.between(80, 104)), 580, 24):
            joint = x + lean * y
            s.fill(box(joint - width / 2, y, joint + width / 2, y + 23.4, 1), {y: light(colour, 0.2), y + 24: colour})
            if s.between(0, 1) < 0.45:
                turn = s.between(-110, 110)
                leaves = union(oval(0, -9, 1.5, 8).turned(turn + fan) for fan in (-28, 0, 30))
                s.fill(leaves.moved(joint, y), colour)


def palms(s: Scene, ground: Profile, spacing: float, height: float, leaves: str, bark: str) -> None:
    for x, y in s.along(ground, spacing):
        h = height * s.between(0.75, 1.2)
        cx, cy = x + h * s.between(-0.3, 0.3), y - h
        s.fill(curve((x, y + 3), (x, y - h / 2), (cx, cy), h / 24, h / 48), bark)
        for dx, dy in (-0.42, 0.2), (-0.46, -0.04), (-0.22, -0.24), (0.2, -0.25), (0.46, -0.05), (0.4, 0.22):
            frond = curve(
                (cx, cy), (cx + 0.6 * dx * h, cy + (dy / 2 - 0.16) * h), (cx + dx * h, cy + dy * h), h / 17, 0.3
            )
            s.fill(frond, {cy - h / 4: light(leaves, 0.12), cy + h / 8: leaves})


def acacias(s: Scene, ground: Profile, spacing: float, height: float, colour: str) -> None:
    boughs = union(curve((0, 0.1), (0, -0.5), (x, -0.85), 0.04, 0.015) for x in (-0.4, 0.05, 0.42))
    crown = oval(-0.35, -0.85, 0.34, 0.08).melted(oval(0, -0.96, 0.42, 0.11) | oval(0.42, -0.84, 0.3, 0.08), 0.08)
    for x, y in s.along(ground, spacing):
        s.fill((boughs | crown).scaled(height * s.between(0.7, 1.2)).moved(x, y), colour)


def mushrooms(s: Scene, ground: Profile, spacing: float, height: float, caps: str, stalk: str) -> None:
    for x, y in s.along(ground, spacing):
        h, colour, lean = height * s.between(0.55, 1.3), s.pick(caps), s.between(-14, 14)
        cx, cy = polar(x, y, h, lean)
        dome = (oval(0, 0, 0.36, 0.27) & box(-1, -1, 1, 0)).grown(0.04)
        spots = oval(-0.2, -0.1, 0.06, 0.04) | oval(0.02, -0.2, 0.07, 0.04) | oval(0.21, -0.08, 0.05, 0.035)
        s.fill(disc(cx, cy, 0.45 * h), colour, 0.22, blur=0.7 * h)
        s.fill(curve((x, y + 5), (x, y - h / 2), (cx, cy), h / 14, h / 22), stalk)
        for part, paint in (oval(0, 0.04, 0.35, 0.07), shade(colour, 0.4)), (dome, colour), (spots, light(colour, 0.3)):
            s.fill(part.scaled(h).turned(lean).moved(cx, cy), paint)


def kelp(s: Scene, ground: Profile, spacing: float, height: float, colour: str) -> None:
    for x, y in s.along(ground, spacing):
        sway, joints = s.between(2, 4), int(height * s.between(0.5, 1.3) / 8)
        stem = [(x + sway * abs((i + x) % 6 - 3), y + 6 - 8 * i) for i in range(joints + 2)]
        s.fill(line(1.2, *stem), colour)
        for number, joint in enumerate(stem):
            s.fill(oval(0, -5, 1.9, 6).turned(42 * (-1) ** number).moved(*joint), colour)


def corals(s: Scene, ground: Profile, spacing: float, height: float, colours: str, water: str) -> None:
    for x, y in s.along(ground, spacing):
        h, colour = height * s.between(0.6, 1.2), s.pick(colours)
        paint = {y - h: colour, y + 4: mix(colour, water, 0.7)}
        for turn in -52, -18, 16, 50:
            fork = polar(x, y, h * s.between(0.45, 0.65), turn)
            twigs = union(limb(fork, polar(*fork, 0.4 * h, turn / 2 + fan), h / 20, h / 18) for fan in (-24, 22))
            s.fill(limb((x, y + 3), fork, h / 14, h / 20) | twigs, paint)


def lollipops(s: Scene, ground: Profile, spacing: float, height: float, colours: str) -> None:
    for x, y in s.along(ground, spacing):
        top, colour = y - height * s.between(0.7, 1.3), s.pick(colours)
        s.fill(line(1.8, (x, y + 3), (x, top)), light(colour, 0.8))
        s.fill(disc(x, top, 12), colour)
        s.fill(line(1.8, *(polar(x, top, turn / 85, turn) for turn in range(0, 900, 25))), light(colour, 0.65))
