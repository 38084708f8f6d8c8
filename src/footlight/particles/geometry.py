"""Vector arithmetic on arrays of shape (3, particles). A shape of (3, 1) broadcasts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from footlight.core.matrices import Floats


def column(vector: Any) -> Floats:
    return np.array(vector, np.float32)[:, None]


def length(vectors: Floats) -> Floats:
    return np.sqrt((vectors * vectors).sum(axis=0))  # type: ignore[no-any-return]


def unit(vectors: Floats) -> Floats:
    """Return them normalised; zero stays zero."""
    return vectors / np.maximum(length(vectors), 1e-30)  # type: ignore[return-value]


def cross(a: Floats, b: Floats) -> Floats:
    parts = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    return np.array(parts)


def transformed(bases: Floats, vectors: Floats) -> Floats:
    """Return each vector times its matrix; those have the shape (3, 3, particles or 1)."""
    if bases.shape[2] == 1:
        return bases[..., 0] @ vectors
    return (bases * vectors).sum(axis=1)  # type: ignore[no-any-return]


def perpendicular(vectors: Floats) -> Floats:
    """Return a unit vector perpendicular to each."""
    x, y, z = vectors
    return unit(np.where(abs(x) > abs(z), [-y, x, 0 * x], [0 * x, -z, y]))


def rotate(vectors: Floats, degrees: Sequence[Any]) -> None:
    """Rotate them in place about Z, then X, then Y. An angle is a number or one for each."""
    for axis in (2, 0, 1):
        if np.any(degrees[axis]):
            angle = np.radians(degrees[axis], dtype=np.float32)
            cos, sin, a, b = np.cos(angle), np.sin(angle), (axis + 1) % 3, (axis + 2) % 3
            first, second = vectors[a], vectors[b]
            vectors[a], vectors[b] = first * cos - second * sin, first * sin + second * cos
