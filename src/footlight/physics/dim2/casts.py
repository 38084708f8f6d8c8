"""Moving a convex shape in a straight line until it meets another."""

from typing import NamedTuple

from footlight.physics.components import Shape
from footlight.physics.dim2.geometry import Convex, dot, separation
from footlight.physics.dim2.shapes import primitive

MAX_ADVANCES = 64
PRECISION = 1e-7


class Cast(NamedTuple):
    time: float
    """As a share of the motion."""
    normal: complex
    """Out of the other."""
    gap: float
    """Between them at that time."""


def cast(shape: Convex, motion: complex, other: Convex, depth: float = 0.0) -> Cast | None:
    """Return when a shape first sinks so deep into another, if it does and is not leaving.

    It misses what it only slides along less deeply, such as the next tile of a floor.
    """
    time = 0.0
    for _ in range(MAX_ADVANCES):
        gap, normal = separation(other, shape.shifted(motion * time))
        if (closing := -dot(motion, normal)) <= PRECISION:
            break
        if gap + depth <= PRECISION:
            return Cast(time, normal, gap)
        if (time := time + (gap + depth) / closing) > 1:
            break
    return None


def convex_of(shape: Shape, at: complex, angle: float) -> Convex:
    """Return a shape as it is seen along Z."""
    kind = {"sphere": "circle", "cylinder": "box"}.get(shape.shape, shape.shape)
    flat = primitive(kind, abs(shape.size.x), abs(shape.size.y), 0j)
    return flat.moved(at + complex(shape.center.x, shape.center.y), angle)
