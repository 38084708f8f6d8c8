"""Convex 2D shapes. A point or a vector is a complex number, and multiplying by one turns it."""

import math
from cmath import rect
from collections.abc import Iterable
from typing import NamedTuple

SKIN = 0.0001
"""Boxes that are laid exactly side by side touch, rather than flicker."""


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1j


class Convex(NamedTuple):
    """All that lies within `radius` of a point, a segment or an anticlockwise polygon."""

    points: list[complex]
    normals: list[complex]
    """Of the edge that starts at each point."""
    radius: float

    @classmethod
    def of(cls, points: list[complex], radius: float) -> "Convex":
        return cls(points, [unit(b - a) * -1j for a, b in edges(points) if a != b], radius)

    def moved(self, position: complex, angle: float) -> "Convex":
        turn = rect(1, angle)
        points = [position + point * turn for point in self.points]
        normals = [normal * turn for normal in self.normals] if angle else self.normals
        return Convex(points, normals, self.radius)

    def shifted(self, offset: complex) -> "Convex":
        return Convex([point + offset for point in self.points], self.normals, self.radius)

    @property
    def middle(self) -> complex:
        return sum(self.points) / len(self.points)

    def extent(self, axis: complex) -> tuple[float, float]:
        """Return where it starts and ends along a unit axis."""
        back = axis.conjugate()
        along = [(point * back).real for point in self.points]
        return min(along) - self.radius, max(along) + self.radius

    def half_width(self) -> float:
        """Return half of its width where that is least."""
        spans = map(self.extent, self.normals or [1j])
        return min(high - low for low, high in spans) / 2


def edges(points: list[complex]) -> Iterable[tuple[complex, complex]]:
    return zip(points, points[1:] + points[:1], strict=True)


def area(points: list[complex]) -> float:
    return sum(cross(a - points[0], b - points[0]) for a, b in edges(points)) / 2


def hull(points: Iterable[complex]) -> list[complex]:
    """Return the corners of the convex hull, anticlockwise (Andrew's monotone chain)."""
    ordered = sorted(set(points), key=lambda point: (point.real, point.imag))
    corners: list[complex] = []
    for run in (ordered, ordered[::-1]):
        chain: list[complex] = []
        for point in run:
            while len(chain) > 1 and cross(chain[-1] - chain[-2], point - chain[-1]) <= 0:
                chain.pop()
            chain.append(point)
        corners += chain[:-1]
    return corners or ordered


def separation(a: Convex, b: Convex) -> tuple[float, complex]:
    """Return the widest gap on any separating axis, and that axis from `a` to `b`.

    The gap is negative if they overlap, and never more than their distance.
    """
    if len(a.points) == len(b.points) == 1:
        between = b.points[0] - a.points[0]
        return abs(between) - a.radius - b.radius, unit(between)
    gap, axis = -math.inf, 1j
    for one, other, sign in ((a, b.points, 1), (b, a.points, -1)):
        for corner, normal in zip(one.points, one.normals, strict=False):
            back = normal.conjugate()
            if (found := min([((point - corner) * back).real for point in other])) > gap:
                gap, axis = found, normal * sign
    gap -= a.radius + b.radius
    if len(a.points) < 3 or len(b.points) < 3:
        between = unit(min([q - p for p in a.points for q in b.points], key=abs))
        if (found := b.extent(between)[0] - a.extent(between)[1]) > gap:
            return found, between
    return gap, axis


def contact_points(a: Convex, b: Convex, normal: complex, margin: float) -> list[complex]:
    """Return the one or two points at which they are nearest along a normal from `a` to `b`.

    A second point is given if its gap is under `margin`.
    """
    if len(a.points) == 1:
        return [a.points[0] + normal * a.radius]
    if len(b.points) == 1:
        return [b.points[0] - normal * b.radius]
    # In this frame the normal is the real axis.
    back = normal.conjugate()
    front = _leading_edge([point * back + a.radius for point in a.points], 1)
    rear = _leading_edge([point * back - b.radius for point in b.points], -1)
    low = max(min(point.imag for point in edge) for edge in (front, rear))
    high = min(max(point.imag for point in edge) for edge in (front, rear))
    ends = [(_height(rear, at) - _height(front, at), at) for at in (low, high)]
    (_, nearest), (gap, other) = sorted(ends)
    chosen = [nearest, other] if gap < margin and high - low > SKIN else [nearest]
    return [complex(_height(front, at), at) * normal for at in chosen]


def _leading_edge(points: list[complex], sign: int) -> tuple[complex, complex]:
    """Return the furthest point along the real axis, and the neighbour most nearly level."""
    index = max(range(len(points)), key=lambda index: points[index].real * sign)
    tip, sides = points[index], (points[index - 1], points[(index + 1) % len(points)])
    return tip, min(sides, key=lambda side: abs(unit(side - tip).real))


def _height(edge: tuple[complex, complex], at: float) -> float:
    tip, end = edge
    run = end - tip
    share = (at - tip.imag) / run.imag if abs(run.imag) > 1e-9 else 0.0
    return tip.real + run.real * min(max(share, 0.0), 1.0)
