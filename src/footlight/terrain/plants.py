"""The built-in grass, trees and rock. Each stands on its origin, and has its colours by vertex."""

from collections.abc import Callable, Sequence

import numpy as np

from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model, Part
from footlight.assets.program import ShaderSource
from footlight.core.matrices import Matrix
from footlight.core.render_state import RenderState

_WIND = """void vertex(inout Vertex v) {
    vec2 at = v.world[3].xz;
    float gust = sin(1.7 * fl_time + 0.35 * at.x + 0.2 * at.y) + 0.4 * sin(4.1 * fl_time + at.y);
    vec3 downwind = fl_normalize(vec3(0.8, 0.0, 0.6) * mat3(v.world));
    v.position += downwind * 0.3 * gust * v.position.y * v.position.y;
}
"""
_MATTE = MaterialAsset((Pass(Surface(roughness=0.9, specular_strength=0.3)),), name="builtin:plant")
_BARK = (0.33, 0.25, 0.18)
Shape = tuple[Matrix, Matrix]
"""The corners of triangles, of shape (n, 3, 3), and their colours."""


def _grass() -> Model:
    blades = 12
    turn, away, height, facing, shade = np.random.default_rng(4).random((5, blades, 1))
    outward, side = (
        np.hstack([np.cos(a), 0 * a, np.sin(a)]) for a in (turn * 2 * np.pi, facing * np.pi)
    )
    foot, side = outward * np.sqrt(away) * 0.38, side * 0.028
    rise = (0.22 + 0.22 * height) * (np.array([0, 1, 0]) + outward * 0.45)
    knee = foot + rise * (0.3, 0.6, 0.3) - (0, 0.02, 0)
    foot = foot - (0, 0.08, 0)
    points = np.stack(
        [
            foot - side,
            foot + side,
            knee - side * 0.8,
            knee + side * 0.8,
            foot + rise + (0, 0.08, 0),
        ],
        axis=1,
    )
    tips = np.array([0.46, 0.57, 0.27]) + shade * (0.14, 0.06, 0.05)
    along = np.array([0, 0, 0.55, 0.55, 1])[:, None]
    colors = (1 - along) * (0.33, 0.44, 0.2) + along * tips[:, None]
    triangles = 5 * np.arange(blades)[:, None] + (0, 1, 3, 0, 3, 2, 2, 3, 4)
    # Normals that point up light both sides of a blade as the ground is lit, so that it blends in.
    normals = np.tile((0, 1, 0), (5 * blades, 1))
    mesh = MeshData(
        points.reshape(-1, 3), triangles.ravel(), normals=normals, colors=colors.reshape(-1, 3)
    )
    surface = Surface(roughness=0.9, specular_strength=0.3, hook=ShaderSource(_WIND))
    material = MaterialAsset((Pass(surface, RenderState(cull="none")),), cast_shadows=False)
    return Model((Part(mesh, material),))


def _turned(
    profile: Sequence[tuple[float, float]],
    color: Sequence[float],
    seed: int,
    sides: int = 7,
    centre: Sequence[float] = (0, 0, 0),
    uneven: float = 0.12,
) -> Shape:
    """Turn radii and heights, lowest first, about Y. The lower faces are darker."""
    random, (radii, heights) = np.random.default_rng(seed), np.array(profile).T[:, :, None]
    angles = (np.arange(sides) + 0.5 * np.arange(len(profile))[:, None]) * 2 * np.pi / sides + seed
    rings = np.stack(
        np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles)), -1
    )
    rings += random.uniform(-uneven, uneven, rings.shape) * radii[..., None]
    after = np.roll(rings, -1, axis=1)
    faces = np.stack([rings[:-1], after[:-1], rings[1:], after[:-1], after[1:], rings[1:]], axis=2)
    a, b, c = faces.reshape(-1, 3, 3).transpose(1, 0, 2)
    corners = faces.reshape(-1, 3, 3)[np.cross(b - a, c - a).any(axis=1)]
    up = (corners[..., 1:2] - heights.min()) / np.ptp(heights)
    shades = (0.8 + 0.3 * up) * random.uniform(0.95, 1.05, (len(corners), 1, 1))
    return corners + centre, shades * np.array(color)


def _ball(radius: float, squash: float = 1.0) -> list[tuple[float, float]]:
    return [
        (r * radius, y * radius * squash)
        for r, y in ((0, -1), (0.85, -0.5), (1, 0.15), (0.62, 0.75), (0, 1))
    ]


def _faceted(*shapes: Shape) -> Model:
    corners, colors = (np.concatenate(each).reshape(-1, 3) for each in zip(*shapes, strict=True))
    return Model((Part(MeshData(corners, colors=colors), _MATTE),))


def _pine() -> Model:
    tiers = (1.9, 1.3, 4.3), (1.5, 3.0, 5.7), (1.1, 4.6, 7.0), (0.7, 6.1, 8.2)
    return _faceted(
        _turned([(0.28, -0.6), (0.18, 2.0)], _BARK, 0, 5),
        *(
            _turned([(0, low + 0.3), (radius, low), (0, top)], (0.2, 0.36, 0.21), n)
            for n, (radius, low, top) in enumerate(tiers)
        ),
    )


def _tree() -> Model:
    crowns = (1.9, (0, 4.5, 0)), (1.35, (1.3, 3.5, 0.4)), (1.4, (-1.0, 3.6, -0.7))
    return _faceted(
        _turned([(0.38, -0.6), (0.24, 0.8), (0.19, 3.4)], _BARK, 0, 5),
        *(
            _turned(_ball(radius, 0.9), (0.33 + 0.03 * n, 0.5, 0.2), n, 7, centre)
            for n, (radius, centre) in enumerate(crowns)
        ),
    )


def _rock() -> Model:
    return _faceted(_turned(_ball(0.7, 0.65), (0.5, 0.49, 0.46), 2, 6, (0, 0.12, 0), 0.22))


PLANTS: dict[str, Callable[[], Model]] = {
    "builtin:grass": _grass,
    "builtin:pine": _pine,
    "builtin:tree": _tree,
    "builtin:rock": _rock,
}
