"""Crystal Space's transforms, and the same as positions, rotations and scales of the engine."""

import math
from typing import NamedTuple

import numpy as np

from footlight.assets.xml import Element
from footlight.core.matrices import Matrix, compose, decompose
from footlight.formats.crystal.definitions import mirrored
from footlight.formats.crystal.source import XmlSource, fits_float32

ENTRIES = {f"m{row + 1}{column + 1}": (row, column) for row in range(3) for column in range(3)}
PLANES = {"rotx": (1, 2), "roty": (0, 2), "rotz": (0, 1)}


class Decomposed(NamedTuple):
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]


def rotation(tag: str, radians: float) -> Matrix:
    """Return the 4×4 matrix of `rotx`, `roty` or `rotz`."""
    first, second = PLANES[tag]
    matrix = np.eye(4)
    matrix[first, first] = matrix[second, second] = math.cos(radians)
    matrix[first, second], matrix[second, first] = -math.sin(radians), math.sin(radians)
    return matrix


def read_move(source: XmlSource, element: Element) -> Matrix:
    """Return the 4×4 matrix of a `<move>` or `<hardmove>`."""
    parts = source.children(element, "v", "matrix")
    matrix = np.eye(4)
    for child in parts.get("matrix", ()):
        if child.tag in PLANES:
            matrix = matrix @ rotation(child.tag, source.number(child))
        elif child.tag in ENTRIES:
            matrix[ENTRIES[child.tag]] = source.number(child)
        elif child.tag == "scale":
            uniform = source.number(child, "all") or 1.0
            matrix[:3, :3] *= [uniform * (factor or 1.0) for factor in source.triple(child)]
        else:
            source.ignore(child)
        if not fits_float32(matrix):
            raise source.error(child, "limit", "the matrix grows past 3e38", "use smaller scales")
    matrix[:3, 3] = source.triple(parts.get("v"))
    return matrix


def decompose_move(move: Matrix) -> list[Decomposed]:
    """Return a file's transform as the engine's: one pose, or for a shear a parent and a child."""
    matrix = mirrored(move)
    parts = [decompose(matrix)]
    if np.abs(compose(*parts[0]) - matrix).max() > 1e-6 * np.abs(matrix[:3, :3]).max():
        left, scale, right = np.linalg.svd(matrix[:3, :3])
        outer, inner = matrix.copy(), np.eye(4)
        outer[:3, :3], inner[:3, :3] = left * np.maximum(scale, 1e-12), right
        parts = [decompose(outer), decompose(inner)]
    return [Decomposed(*(tuple(values.tolist()) for values in part)) for part in parts]
