"""What neighbours leave exposed of a tile, which tells real contacts from ghost collisions."""

from collections.abc import Sequence
from typing import NamedTuple

from footlight.physics.dim2.geometry import Convex, dot, edges, unit

PARALLEL = 1e-4
"""Directions that differ by fewer radians are the same."""


class Span(NamedTuple):
    """An exposed stretch of an edge."""

    start: complex
    length: float
    normal: complex

    def local(self, point: complex) -> complex:
        """Return the height above it as the real part, and the distance along it."""
        return (point - self.start) * self.normal.conjugate()

    def beside(self, body: Convex, slack: float) -> bool:
        """Tell whether any of a body is straight above or below it."""
        along = self.normal * 1j
        low, high = body.extent(along)
        return low - self.length - slack < dot(self.start, along) < high + slack


class Outline:
    """A polygon among those that lie against it or overlap it. Normals point out of it."""

    def __init__(self, tile: Convex, neighbours: Sequence[Convex], tolerance: float) -> None:
        self._tile, self._tolerance = tile, tolerance
        self._spans: list[Span] = []
        self.open_normals: list[complex] = []
        """Of the edges that are wholly exposed."""
        self.buried: list[Span] = []
        """The edges that are not exposed at all."""
        for (start, end), normal in zip(edges(tile.points), tile.normals, strict=True):
            edge = Span(start, abs(end - start), normal)
            spans = self._exposed(edge, neighbours)
            self._spans += spans
            if spans == [edge]:
                self.open_normals.append(normal)
            elif not spans:
                self.buried.append(edge)
        self._onward = [
            [way for neighbour in neighbours for way in self._ways_into(neighbour, corner)]
            for corner in tile.points
        ]
        """For each corner, the directions in which solid goes on from it."""

    def is_real(self, normal: complex, body: Convex) -> bool:
        """Tell whether the joined surface faces this way where the body touches the tile."""
        points, face = self._tile.points, max(self._tile.normals, key=lambda it: dot(it, normal))
        if abs(normal - face) >= PARALLEL:
            index = max(range(len(points)), key=lambda index: dot(points[index], normal))
            low, high = body.extent(normal * 1j)
            # A body that is all but square to an edge may be nowhere near the leading corner.
            if low - self._tolerance < dot(points[index], normal * 1j) < high + self._tolerance:
                return all(dot(way, normal) < PARALLEL for way in self._onward[index])
        return any(span.normal == face and span.beside(body, 0.0) for span in self._spans)

    def grazes(self, body: Convex, depth: float) -> bool:
        """Tell whether a body reaches less than that far over a seam, so that others support it."""
        return any(
            dot(corner, normal) - body.extent(normal)[0] < depth and not self.is_real(normal, body)
            for corner, normal in zip(self._tile.points, self._tile.normals, strict=True)
            if normal not in self.open_normals
        )

    def facing(self, body: Convex) -> Span | None:
        """Return the exposed span by which the body would soonest get out, if there is one."""
        middle, best, least = body.middle, None, 0.0
        inside = self.contains(middle)
        for span in self._spans:
            if inside or (span.local(middle).real > 0 and span.beside(body, self._tolerance)):
                depth = dot(span.start, span.normal) - body.extent(span.normal)[0]
                if best is None or depth < least:
                    best, least = span, depth
        return best

    def contains(self, point: complex) -> bool:
        sides = zip(self._tile.points, self._tile.normals, strict=True)
        return all(dot(point - corner, normal) < self._tolerance for corner, normal in sides)

    def support(self, span: Span, body: Convex) -> tuple[complex, float] | None:
        """Return the point of a span that supports the body, and how deep the body is there.

        As on a surface of one piece, that is under a corner of the body or where the flat ends.
        """
        points, slack = [span.local(point) for point in body.points], self._tolerance
        borne = [point for point in points if -slack <= point.imag <= span.length + slack]
        for end in (0.0, span.length):
            if not self._goes_on(span, end):
                for a, b in edges(points):
                    if a.imag < end < b.imag or b.imag < end < a.imag:
                        borne.append(a + (b - a) * (end - a.imag) / (b.imag - a.imag))
        if not borne:
            return None
        lowest = min(borne, key=lambda point: point.real)
        depth = body.radius + self._tile.radius - lowest.real
        point = span.start + complex(self._tile.radius, lowest.imag) * span.normal
        return (point, depth) if depth > 0 else None

    def _goes_on(self, span: Span, distance: float) -> bool:
        """Tell whether a neighbour continues a span in a straight line from one of its ends."""
        for corner, onward in zip(self._tile.points, self._onward, strict=True):
            if onward and abs(span.local(corner) - distance * 1j) < self._tolerance:
                return abs(max(dot(way, span.normal) for way in onward)) < PARALLEL
        return False

    def _exposed(self, edge: Span, neighbours: Sequence[Convex]) -> list[Span]:
        """Return what is left of an edge where no neighbour lies just outside it."""
        along, slack = edge.normal * 1j, self._tolerance
        covered = []
        for neighbour in neighbours:
            if near := _clip(edge.start + edge.normal * slack, along, neighbour):
                # Two parallel lines tell where a slanted side would cross the edge itself.
                far = _clip(edge.start + edge.normal * 2 * slack, along, neighbour) or near
                low, high = 2 * near[0] - far[0], 2 * near[1] - far[1]
                if low < edge.length - slack and high > slack:
                    covered.append((low, high))
        spans, reached = [], 0.0
        for low, high in [*sorted(covered), (edge.length, edge.length)]:
            if low - reached > slack:
                spans.append(Span(edge.start + along * reached, low - reached, edge.normal))
            reached = max(reached, high)
        return spans

    def _ways_into(self, neighbour: Convex, point: complex) -> list[complex]:
        """Return directions that span those which lead from a point into a neighbour."""
        corners, near = neighbour.points, 2 * self._tolerance
        heights = [dot(point - a, n) for a, n in zip(corners, neighbour.normals, strict=True)]
        if max(heights) > self._tolerance:
            return []
        for index, corner in enumerate(corners):
            if abs(corner - point) < near:
                sides = corners[index - 1], corners[(index + 1) % len(corners)]
                return [unit(side - corner) for side in sides]
        if max(heights) < -self._tolerance:
            return [1, 1j, -1, -1j]
        normal = neighbour.normals[heights.index(max(heights))]
        return [normal * 1j, normal * -1j, -normal]


def _clip(start: complex, direction: complex, polygon: Convex) -> tuple[float, float] | None:
    """Return the distances at which a line enters and leaves a polygon."""
    low, high = -float("inf"), float("inf")
    for corner, normal in zip(polygon.points, polygon.normals, strict=True):
        height, rate = dot(start - corner, normal), dot(direction, normal)
        if abs(rate) < 1e-9:
            if height > 0:
                return None
        elif rate > 0:
            high = min(high, -height / rate)
        else:
            low = max(low, -height / rate)
    return (low, high) if low < high else None
