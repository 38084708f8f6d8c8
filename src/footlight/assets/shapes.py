"""The built-in shapes, one unit across and centred on the origin; the capsule is two high."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.library import Reader
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part

SEGMENTS = 48
GRID_CELLS = 32
TUBE_RADIUS = 0.125
"""Of the torus."""
X, Y, Z = np.eye(3)


def _faces(normals_and_rights: Iterable[tuple[ArrayLike, ArrayLike]], distance: float) -> MeshData:
    normal, right = np.array(list(normals_and_rights), dtype=float).transpose(1, 0, 2)[:, :, None]
    uv = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = normal * distance + right * (uv[:, :1] - 0.5)
    corners += np.cross(normal, right) * (0.5 - uv[:, 1:])
    return MeshData(
        corners.reshape(-1, 3),
        (4 * np.arange(len(normal))[:, None] + (0, 1, 2, 0, 2, 3)).ravel(),
        normals=np.repeat(normal, 4, axis=1).reshape(-1, 3),
        uvs=np.tile(uv, (len(normal), 1)),
    )


def _lathe(profile: ArrayLike) -> MeshData:
    """Turn rows of (radius, height, degrees from the normal to +Y), top first, about Y."""
    radius, height, tilt = np.asarray(profile, dtype=float).T[:, :, None]
    u = np.linspace(0, 1, SEGMENTS + 1)
    x, z = -np.sin(u % 1 * 2 * np.pi), -np.cos(u % 1 * 2 * np.pi)
    outward, upward = np.sin(np.radians(tilt)), np.cos(np.radians(tilt))
    path = np.cumsum(np.hypot(*np.diff([radius, height], axis=1, prepend=[radius[:1], height[:1]])))

    def grid(*parts: ArrayLike) -> ArrayLike:
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, len(parts))

    positions = np.asarray(grid(radius * x, height, radius * z))
    corner = np.arange(len(positions)).reshape(len(radius), -1)[:-1, :-1].reshape(-1, 1)
    below = SEGMENTS + 1
    triangles = (corner + np.array([0, below, below + 1, 0, below + 1, 1])).reshape(-1, 3)
    a, b, c = positions[triangles].transpose(1, 0, 2)
    return MeshData(
        positions,
        triangles[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9],
        normals=grid(outward * x, upward, outward * z),
        uvs=grid(u, path[:, None] / path[-1]),
    )


def _arc(start: float, end: float, height: float) -> list[tuple[float, float, float]]:
    tilts = np.linspace(start, end, round((end - start) / 360 * SEGMENTS) + 1)
    return [(np.sin(np.radians(t)) / 2, np.cos(np.radians(t)) / 2 + height, t) for t in tilts]


def cone(base_radius: float, top_radius: float, height: float) -> MeshData:
    """Return a cone, or with a `top_radius` above 0 a truncated one."""
    tilt, top = np.degrees(np.arctan2(height, base_radius - top_radius)), height / 2
    # One row of triangles would show as stripes, since the normal varies around the tip.
    shares = 0, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 1
    side = [(top_radius + (base_radius - top_radius) * t, top - t * height, tilt) for t in shares]
    return _lathe(
        [(0, top, 0), (top_radius, top, 0), *side, (base_radius, -top, 180), (0, -top, 180)]
    )


def torus(radius: float, tube_radius: float) -> MeshData:
    """Return a ring about Y. `radius` reaches to the middle of its tube."""
    tilts = np.linspace(0, 360, SEGMENTS // 2 + 1)
    outward, upward = np.sin(np.radians(tilts % 360)), np.cos(np.radians(tilts % 360))
    return _lathe(np.column_stack([radius + tube_radius * outward, tube_radius * upward, tilts]))


def _grid() -> MeshData:
    side = GRID_CELLS + 1
    v, u = np.indices((side, side)).reshape(2, -1) / GRID_CELLS
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return MeshData(
        np.column_stack([u - 0.5, 0 * u, v - 0.5]),
        (corner + np.array([0, side, side + 1, 0, side + 1, 1])).ravel(),
        normals=np.tile(Y, (len(u), 1)),
        uvs=np.column_stack([u, v]),
    )


SHAPES: dict[str, Callable[[], MeshData]] = {
    "builtin:cube": lambda: _faces([(Z, X), (X, -Z), (-Z, -X), (-X, Z), (Y, X), (-Y, X)], 0.5),
    "builtin:quad": lambda: _faces([(Z, X)], 0.0),
    "builtin:plane": lambda: _faces([(Y, X)], 0.0),
    "builtin:sphere": lambda: _lathe(_arc(0, 180, 0.0)),
    "builtin:capsule": lambda: _lathe(_arc(0, 90, 0.5) + _arc(90, 180, -0.5)),
    "builtin:cylinder": lambda: _lathe(
        [
            (0, 0.5, 0),
            (0.5, 0.5, 0),
            (0.5, 0.5, 90),
            (0.5, -0.5, 90),
            (0.5, -0.5, 180),
            (0, -0.5, 180),
        ]
    ),
    "builtin:cone": lambda: cone(0.5, 0, 1),
    "builtin:torus": lambda: torus(0.5 - TUBE_RADIUS, TUBE_RADIUS),
    "builtin:grid": _grid,
}


class ShapeReader(Reader):
    def lookup(self, kind: type, name: str) -> Model | None:
        return Model((Part(SHAPES[name]()),)) if kind is Model and name in SHAPES else None

    def names(self, kind: type) -> Iterable[str]:
        return SHAPES if kind is Model else ()
