"""Shapes as signed distance fields, in pixels with y downward: negative inside, positive outside."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

Point = tuple[float, float]
Bounds = tuple[float, float, float, float]  # left, top, right, bottom
Profile = Callable[[np.ndarray], np.ndarray]  # y for each x


@dataclass(frozen=True)
class Shape:
    """Combine shapes with `|` (either), `&` (both) and `-` (cut out)."""

    distance: Callable[[np.ndarray, np.ndarray], np.ndarray]
    bounds: Bounds

    def __or__(self, other: Shape) -> Shape:
        a, b = self.bounds, other.bounds
        bounds = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        return Shape(lambda x, y: np.minimum(self.distance(x, y), other.distance(x, y)), bounds)

    def __and__(self, other: Shape) -> Shape:
        return Shape(lambda x, y: np.maximum(self.distance(x, y), other.distance(x, y)), self.bounds)

    def __sub__(self, other: Shape) -> Shape:
        return Shape(lambda x, y: np.maximum(self.distance(x, y), -other.distance(x, y)), self.bounds)

    def melted(self, other: Shape, radius: float) -> Shape:
        """Both shapes, with the creases between them rounded."""

        def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            a, b = self.distance(x, y), other.distance(x, y)
            return np.minimum(a, b) - np.maximum(radius - abs(a - b), 0) ** 2 / (4 * radius)

        return Shape(distance, (self | other).grown(radius / 4).bounds)

    def grown(self, by: float) -> Shape:
        left, top, right, bottom = self.bounds
        return Shape(lambda x, y: self.distance(x, y) - by, (left - by, top - by, right + by, bottom + by))

    def rim(self, width: float) -> Shape:
        return self.grown(width / 2) - self.grown(-width / 2)

    def moved(self, dx: float, dy: float) -> Shape:
        left, top, right, bottom = self.bounds
        return Shape(lambda x, y: self.distance(x - dx, y - dy), (left + dx, top + dy, right + dx, bottom + dy))

    def scaled(self, by: float) -> Shape:
        """Enlarged about the origin."""
        left, top, right, bottom = self.bounds
        return Shape(lambda x, y: self.distance(x / by, y / by) * by, (left * by, top * by, right * by, bottom * by))

    def turned(self, degrees: float) -> Shape:
        """Turned clockwise about the origin."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        corners = [(x * cos - y * sin, x * sin + y * cos) for x in self.bounds[::2] for y in self.bounds[1::2]]
        return Shape(lambda x, y: self.distance(x * cos + y * sin, y * cos - x * sin), _around(corners))

    def mirrored(self, axis: float) -> Shape:
        left, top, right, bottom = self.bounds
        return Shape(lambda x, y: self.distance(2 * axis - x, y), (2 * axis - right, top, 2 * axis - left, bottom))


def _around(points: Sequence[Point]) -> Bounds:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def polar(x: float, y: float, radius: float, degrees: float) -> Point:
    """The point at that distance from (x, y), clockwise from straight up."""
    return x + radius * math.sin(math.radians(degrees)), y - radius * math.cos(math.radians(degrees))


def union(shapes: Iterable[Shape]) -> Shape:
    return reduce(Shape.__or__, shapes)


def disc(cx: float, cy: float, radius: float) -> Shape:
    return Shape(lambda x, y: np.hypot(x - cx, y - cy), (cx, cy, cx, cy)).grown(radius)


def oval(cx: float, cy: float, rx: float, ry: float, tilt: float = 0) -> Shape:
    def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        level = np.hypot(x / rx, y / ry) + 1e-6
        return level * (level - 1) / (np.hypot(x / rx**2, y / ry**2) + 1e-9)

    return Shape(distance, (-rx, -ry, rx, ry)).turned(tilt).moved(cx, cy)


def box(left: float, top: float, right: float, bottom: float, corner: float = 0) -> Shape:
    def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        dx, dy = np.maximum(left - x, x - right) + corner, np.maximum(top - y, y - bottom) + corner
        return np.hypot(np.maximum(dx, 0), np.maximum(dy, 0)) + np.minimum(np.maximum(dx, dy), 0) - corner

    return Shape(distance, (left, top, right, bottom))


def limb(start: Point, end: Point, radius: float, end_radius: float) -> Shape:
    """A round-ended stroke that tapers from one radius to the other."""
    dx, dy = end[0] - start[0], end[1] - start[1]

    def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        x, y = x - start[0], y - start[1]
        along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
        return np.hypot(x - along * dx, y - along * dy) - radius - along * (end_radius - radius)

    return Shape(distance, (disc(*start, radius) | disc(*end, end_radius)).bounds)


def line(width: float, *points: Point) -> Shape:
    return union(limb(a, b, width / 2, width / 2) for a, b in pairwise(points))


def curve(start: Point, bend: Point, end: Point, radius: float, end_radius: float) -> Shape:
    """A tapering stroke along a quadratic Bézier curve."""
    t = np.linspace(0, 1, 9)
    points = np.outer((1 - t) ** 2, start) + np.outer(2 * t * (1 - t), bend) + np.outer(t**2, end)
    knots = zip(points.tolist(), np.linspace(radius, end_radius, len(t)).tolist(), strict=True)
    return union(limb(a, b, ra, rb) for (a, ra), (b, rb) in pairwise(knots))


def polygon(*points: Point) -> Shape:
    closed = (*points, points[0])
    edge = line(0, *closed)

    def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        inside = np.zeros(np.broadcast(x, y).shape, bool)
        for (ax, ay), (bx, by) in pairwise(closed):
            if ay != by:
                inside ^= ((ay > y) != (by > y)) & (x < ax + (y - ay) * (bx - ax) / (by - ay))
        return edge.distance(x, y) * np.where(inside, -1, 1)

    return Shape(distance, edge.bounds)


def star(x: float, y: float, outer: float, inner: float, points: int, turn: float = 0) -> Shape:
    return polygon(*(polar(x, y, inner if i % 2 else outer, turn + 180 * i / points) for i in range(2 * points)))


def below(profile: Profile) -> Shape:
    """Everything under a line that runs across the whole picture."""

    def distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (profile(x) - y) / np.hypot(1, profile(x + 0.5) - profile(x - 0.5))

    return Shape(distance, (-math.inf, -math.inf, math.inf, math.inf))


def above(profile: Profile) -> Shape:
    under = below(profile)
    return Shape(lambda x, y: -under.distance(x, y), under.bounds)


def wave(y: float, height: float, length: float, shift: float = 0) -> Profile:
    return lambda x: y + height * np.sin((x + shift) * math.tau / length)
