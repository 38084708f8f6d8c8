"""Checking the vectors and distances that scripts give to physics."""

from typing import Any

from footlight.core._native import convert
from footlight.core.kinds import Number, ValidationError, Vector
from footlight.core.vectors import Vec3

FARTHEST = 1e6
_VECTORS = {size: Vector(Vec3, size) for size in (2, 3)}
_DISTANCE = Number(low=0, high=FARTHEST)
_VECTOR_RULE, _DISTANCE_RULE = _VECTORS[3].rule(), _DISTANCE.rule()
_FLAT_RULE, TRIPLE_RULE = Vector(tuple, 2).rule(), Vector(tuple, 3).rule()


def checked_vector(name: str, value: Any) -> Vec3:
    """Return two or three numbers as a vector, or raise ValueError."""
    vector: Vec3 = convert(_VECTOR_RULE, value)
    if vector is NotImplemented:
        if (flat := convert(_FLAT_RULE, value)) is not NotImplemented:
            return Vec3(flat[0], flat[1], 0.0)
        size = 2 if hasattr(value, "__len__") and len(value) == 2 else 3
        try:
            vector = _VECTORS[size].convert(value)
        except ValidationError as invalid:
            raise ValueError(f"{name} {invalid}") from None
    return vector


def checked_ray(start: Any, direction: Any) -> tuple[Vec3, Vec3]:
    """Return a ray's start and its unit direction."""
    if not (way := checked_vector("direction", direction).normalized()):
        raise ValueError("a ray needs a direction that is not zero")
    return checked_vector("start", start), way


def checked_distance(name: str, value: float) -> float:
    distance: float = convert(_DISTANCE_RULE, value)
    try:
        return _DISTANCE.convert(value) if distance is NotImplemented else distance
    except ValidationError as invalid:
        raise ValueError(f"{name} {invalid}") from None
