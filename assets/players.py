"""Five animals on one skeleton. Heads and tails are drawn about the origin, then placed by the pose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PIL import Image

from assets.canvas import CELL, INK, WHITE, Canvas, light, shade
from assets.shapes import Point, Shape, box, curve, disc, limb, oval, polygon, union

CREAM = "#fff6e4"


@dataclass(frozen=True)
class Pose:
    head: Point
    body: Point
    hands: tuple[Point, Point]  # left then right in the picture, as are the feet
    feet: tuple[Point, Point]
    tilt: float = 0
    mood: str = "calm"  # or "glad", "braced", or "away" for a view from behind


POSES = {
    "stand": Pose((66, 159), (63, 213), ((37, 220), (91, 217)), ((50, 244), (80, 244))),
    "walk0": Pose((68, 161), (63, 214), ((30, 211), (99, 206)), ((35, 241), (93, 244)), 4),
    "walk1": Pose((68, 156), (64, 209), ((52, 220), (88, 216)), ((49, 234), (72, 244)), 1),
    "climb0": Pose((64, 160), (64, 211), ((17, 172), (104, 205)), ((47, 244), (83, 231)), -4, "away"),
    "climb1": Pose((64, 160), (64, 211), ((24, 205), (111, 172)), ((45, 231), (81, 244)), 4, "away"),
    "jump": Pose((66, 156), (63, 208), ((23, 196), (110, 188)), ((41, 243), (90, 230)), -7, "glad"),
    "duck": Pose((68, 189), (60, 226), ((27, 230), (103, 233)), ((42, 244), (85, 244)), 6, "braced"),
}


@dataclass(frozen=True)
class Part:
    """A canvas seen from a body part's own origin."""

    canvas: Canvas
    origin: Point
    tilt: float = 0

    def fill(self, shape: Shape, colour: str, opacity: float = 1) -> None:
        self.canvas.fill(shape.turned(self.tilt).moved(*self.origin), colour, opacity)

    def solid(self, shape: Shape, colour: str, depth: float = 6) -> None:
        self.canvas.solid(shape.turned(self.tilt).moved(*self.origin), colour, depth)


def face(p: Part, mood: str, eyes_y: float = -2, mouth_width: float = 7) -> None:
    for x in -7, 23:
        if mood == "braced":
            p.fill(curve((x - 7, eyes_y + 2), (x, eyes_y - 7), (x + 7, eyes_y + 2), 2.8, 2.8), INK)
        else:
            p.fill(oval(x, eyes_y, 6.5, 9), INK)
            p.fill(disc(x + 1.5, eyes_y - 3.5, 2.9), WHITE)
    p.fill(oval(-20, 13, 7, 4.5) | oval(33, 12, 4.5, 4), "#ff6f8e", 0.6)
    if mood == "glad":
        mouth = oval(9, 15, mouth_width + 1, 12) & box(-30, 16, 40, 40)
        p.fill(mouth, INK)
        p.fill(mouth.grown(-1.5) & disc(9, 28, 7), "#ff6f8e")
    else:
        p.fill(curve((9 - mouth_width, 17), (9, 25), (9 + mouth_width, 17), 2, 2), INK)


def fox(p: Part, fur: str, mood: str) -> None:
    ears = polygon((-34, -14), (-33, -54), (-6, -30)) | polygon((8, -30), (31, -54), (34, -14))
    p.solid(ears.grown(3), fur)
    skull = oval(0, 0, 40, 34).melted(polygon((-46, 12), (0, -8), (46, 12), (0, 30)).grown(1), 6)
    p.fill(ears.grown(3) & box(-50, -70, 50, -44), "#5a2c34")
    p.solid(skull, fur)
    if mood != "away":
        p.fill(ears.grown(-4) - skull.grown(4), CREAM)
        p.fill(skull & oval(-16, 22, 30, 19).melted(oval(32, 22, 22, 19), 6), CREAM)
        p.fill(oval(9, 10, 5.5, 4), INK)
        face(p, mood)


def rabbit(p: Part, fur: str, mood: str) -> None:
    ears = oval(-19, -42, 11, 24, -16) | oval(13, -43, 11, 24, 8)
    p.solid(oval(0, 2, 41, 33).melted(ears, 4), fur)
    if mood != "away":
        p.fill(oval(-20, -45, 5, 15, -16) | oval(13, -46, 5, 15, 8), "#ff9db8")
        p.fill(oval(9, 10, 5, 3.5), "#f0587e")
        face(p, mood)


def frog(p: Part, fur: str, mood: str) -> None:
    skull = oval(0, 4, 45, 30).melted(disc(-10, -27, 18) | disc(24, -27, 17), 6)
    p.solid(skull, fur)
    if mood == "away":
        p.fill(disc(-18, 2, 6) | disc(4, 12, 7) | disc(18, -6, 5), shade(fur))
    else:
        p.fill(skull & oval(9, 32, 38, 18), "#ecffc4")
        p.fill(disc(-9, -27, 13) | disc(23, -27, 12.5), WHITE)
        face(p, mood, eyes_y=-26, mouth_width=17)


def axolotl(p: Part, fur: str, mood: str) -> None:
    gills = oval(-25, -36, 7, 17, -28) | oval(-39, -19, 7, 15, -58) | oval(-41, 3, 6, 12, -95)
    p.solid(gills | gills.mirrored(-1), "#f2408c", 4)
    p.solid(oval(0, 1, 40, 34), fur)
    p.fill(disc(-6, -22, 3.5) | disc(6, -24, 3) | disc(15, -20, 2.5), "#f77fae")
    if mood != "away":
        face(p, mood, mouth_width=10)


def penguin(p: Part, fur: str, mood: str) -> None:
    skull = oval(0, 0, 41, 35)
    p.solid(skull, fur)
    if mood != "away":
        p.fill(skull.grown(-2) & (oval(-9, 6, 21, 24) | oval(23, 6, 18, 24) | oval(8, 22, 30, 14)), WHITE)
        face(p, mood, eyes_y=1, mouth_width=4)
        p.fill(oval(11, 15, 12, 7.5), "#8c3c1c")
        p.fill(oval(11, 14.5, 10, 5.5), "#ffa132")
    p.solid(disc(-8, -51, 9), WHITE, 4)
    p.solid(oval(-2, -20, 35, 24) & box(-50, -60, 50, -24), "#2c58ff", 4)
    p.solid(box(-37, -28, 35, -19, 4.5), WHITE, 3)


@dataclass(frozen=True)
class Animal:
    head: Callable[[Part, str, str], None]
    fur: str
    coat: str
    scarf: str
    boots: str
    tail: Shape
    tail_tip: str


ANIMALS = [
    Animal(fox, "#ff8733", "#ff8733", "#fff0d0", "#a8503c", oval(-34, -2, 13, 25, -42), CREAM),
    Animal(rabbit, "#fbf7ff", "#ff5a5f", "#4384f5", "#fbf7ff", disc(-30, 12, 11), WHITE),
    Animal(frog, "#78e04c", "#78e04c", "#ffffff", "#f2484e", disc(-21, 12, 7), "#78e04c"),
    Animal(axolotl, "#ffb9d2", "#ffb9d2", "#6f6bf2", "#f77fae", oval(-32, 8, 10, 23, -65), "#f2408c"),
    Animal(penguin, "#38a4ff", "#38a4ff", "#2c58ff", "#ffa132", oval(-27, 14, 7, 14, -110), "#38a4ff"),
]


def draw(animal: Animal, pose: Pose) -> Image.Image:
    c = Canvas(CELL, 2 * CELL)
    x, y = pose.body
    away = pose.mood == "away"
    arms = [limb((x + side, y - 9), hand, 7, 8) for side, hand in zip((-19, 19), pose.hands, strict=True)]
    legs = union(limb((x + side, y + 10), foot, 10, 6) for side, foot in zip((-10, 10), pose.feet, strict=True))

    def tail(part: Part) -> None:
        part.solid(animal.tail, animal.fur, 4)
        part.fill(animal.tail - disc(0, 12, 45), animal.tail_tip)

    if not away:
        tail(Part(c, pose.body))
    c.solid(arms[0] | arms[1] if away else arms[1], animal.fur, 4)
    c.solid(oval(x, y, 28, 25).melted(legs, 4), animal.coat)
    if not away:
        c.fill(oval(x + 6, y + 4, 16, 16), light(animal.coat, 0.85))
    for foot_x, foot_y in pose.feet:
        c.solid(oval(foot_x + (0 if away else 2), foot_y, 13, 7.5), animal.boots, 3)
    if away:
        tail(Part(c, (x + 18, y + 8), 15))
    else:
        c.solid(arms[0], animal.fur, 4)
    head = Part(c, pose.head, pose.tilt)
    flutter = 16 if pose.mood == "glad" else 26
    head.solid(oval(-2, 31, 30, 11) | curve((-24, 33), (-38, 36), (-50, flutter), 5, 6.5), animal.scarf, 4)
    animal.head(head, animal.fur, pose.mood)
    return c.image()


def sprites() -> Iterator[tuple[str, Image.Image]]:
    for number, animal in enumerate(ANIMALS):
        for name, pose in POSES.items():
            yield f"players/{number}/{name}", draw(animal, pose)
