"""Turns groups of quads into one view's instances: facing, snapping, culling and order."""

import struct
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from footlight.core.matrices import Floats, Matrix
from footlight.graphics2d.components import Billboard
from footlight.scene.render_data import RUN, InstanceRuns
from footlight.scene.view import View

QUAD = struct.Struct("14f")
"""Two rows of three that map the unit square into its entity's plane; the left, top, width and
height of its cell, in texels; and its colour. quad.glsl describes what else the height holds."""
QUAD_FLOATS = QUAD.size // 4
BILLBOARDS = {name: number for number, name in enumerate(get_args(Billboard))}
ROUNDING = 0.487
"""Added before rounding down to a pixel. Things often lie on half pixels, so it is not 0.5."""
PLANE_THICKNESS = 1 / 8192
"""Parallel planes that are closer than this are taken as one."""
FLAT_DEPTH_BIAS = 1 / 256
"""How far back a 2D view draws quads, so that particles and trails in their plane show."""


class Group(NamedTuple):
    """Some quads of one entity, with one renderable."""

    key: int
    """The store's."""
    id: int
    row: int
    renderable: int
    quads: int
    rank: int = 0
    """Settles the order of one entity's groups. Below 0, it is behind all else of its `order`."""
    order: float = 0.0
    y_sort: bool = False
    billboard: int = 0
    snap: bool = False
    """Whether an orthographic view draws it on whole pixels."""
    snap_x: float = 0.0
    """With `snap_y`: a corner of one of its texels."""
    snap_y: float = 0.0
    far_x: float = 0.0
    """With `far_y`: the point by which it is sorted."""
    far_y: float = 0.0
    radius: float = np.inf
    """Around its entity's origin, for culling."""
    parallax_x: float = 1.0
    parallax_y: float = 1.0

    def pack(self) -> bytes:
        return _GROUP.pack(*self)


_FORMAT = "Qqiiiid?i?fffffff"
_GROUP = struct.Struct(f"={_FORMAT}")
GROUP = np.dtype(list(zip(Group._fields, _FORMAT, strict=True)))


def place(
    groups: NDArray[Any], matrices: Matrix, quads: Floats, shown: NDArray[np.bool_], view: View
) -> InstanceRuns | None:
    """`matrices` has the top three rows of each group's world matrix, and is changed."""
    eye = np.array(view.eye)
    matrices[:, 0, 3] += eye[0] * (1 - groups["parallax_x"])
    matrices[:, 1, 3] += eye[1] * (1 - groups["parallax_y"])
    heights = matrices[:, 1, 3].copy()
    matrices[:, :, 3] -= eye - np.array(view.forward) * (FLAT_DEPTH_BIAS * view.flat)
    scales = np.sqrt(np.einsum("nij,nij->nj", matrices[:, :, :2], matrices[:, :, :2]))
    shown = shown & _in_frustum(matrices[:, :, 3], groups["radius"], np.maximum(*scales.T), view)
    if not shown.all():
        kept = np.flatnonzero(shown)
        quads = quads.compress(np.repeat(shown, groups["quads"]), axis=0)
        groups, matrices, scales, heights = (
            a.take(kept, axis=0) for a in (groups, matrices, scales, heights)
        )
    if not len(quads):
        return None
    right, up, origin = matrices[:, :, 0], matrices[:, :, 1], matrices[:, :, 3]
    _face_camera(groups["billboard"], right, up, scales, view)
    order, depths = _back_to_front(groups, right, up, origin, heights, view)
    if view.camera.size is not None:
        _snap(groups, right, up, origin, view)
    counts = groups["quads"]
    runs = np.empty(len(groups), RUN)
    runs["row"], runs["renderable"], runs["count"] = groups["row"], groups["renderable"], counts
    runs["first"] = counts.cumsum() - counts
    runs = runs.take(order)
    runs["depth"] = depths
    return InstanceRuns(_instances(matrices, counts, quads), view.eye, runs)


def _in_frustum(centres: Matrix, radii: Floats, scales: Matrix, view: View) -> NDArray[np.bool_]:
    rows = view.view_projection
    planes = rows[3] + np.concatenate([rows[:2], -rows[:2]])
    planes /= np.sqrt((planes[:, :3] ** 2).sum(axis=1, keepdims=True))
    distances = planes[:, :3] @ centres.T + (planes @ (*view.eye, 1))[:, None]
    inside: NDArray[np.bool_] = distances.min(axis=0) >= -radii * (scales + 1e-30)
    return inside


def _face_camera(
    modes: NDArray[Any], right: Matrix, up: Matrix, scales: Matrix, view: View
) -> None:
    if not modes.any():
        return
    across, upward = view.matrix[:2, :3]
    level = np.array([-view.forward.z, 0, view.forward.x])
    level = level / length if (length := np.linalg.norm(level)) > 1e-6 else across
    for mode, axes in ("camera", (across, upward)), ("upright", (level, (0, 1, 0))):
        chosen = (modes == BILLBOARDS[mode])[:, None]
        np.multiply(scales[:, :1], axes[0], out=right, where=chosen)
        np.multiply(scales[:, 1:], axes[1], out=up, where=chosen)


def _snap(groups: NDArray[Any], right: Matrix, up: Matrix, origin: Matrix, view: View) -> None:
    """Move groups onto whole pixels.

    The origin is rounded apart from the pivot, so that it agrees with the 2D camera's target.
    """
    axes, half = view.matrix[:2, :3], np.array(view.size) / 2
    scale = view.projection[1, 1] * half[1]
    centre = origin @ axes.T * scale + half
    corner = (right * groups["snap_x"][:, None] + up * groups["snap_y"][:, None]) @ axes.T * scale
    error = np.floor(centre + ROUNDING) - centre + np.floor(corner + ROUNDING) - corner
    origin += error * groups["snap"][:, None] @ (axes / scale)


def _back_to_front(
    groups: NDArray[Any], right: Matrix, up: Matrix, origin: Matrix, heights: Matrix, view: View
) -> tuple[NDArray[np.intp], Matrix]:
    """Return the order in which to draw groups, and in that order the depths of their runs.

    All that lie in one plane take the depth of the farthest, so that `order` decides among them
    from wherever they are seen.
    """
    points = origin + right * groups["far_x"][:, None] + up * groups["far_y"][:, None]
    depths = points @ np.array(view.forward)
    planes = _planes(right, up, origin)
    farthest = np.full(len(planes), -np.inf)
    np.maximum.at(farthest, planes, depths)
    rank, heights = groups["rank"], np.where(groups["y_sort"], -heights, -np.inf)
    order = np.lexsort(
        (rank, groups["id"], heights, rank >= 0, groups["order"], planes, -farthest[planes])
    )
    if view.camera.size is None:
        depths = np.sqrt(np.einsum("ni,ni->n", points, points))
    # The queue sorts again, with other translucent things. It must find these in order already.
    return order, np.maximum.accumulate(depths[order[::-1]])[::-1]


def _planes(right: Matrix, up: Matrix, origin: Matrix) -> NDArray[np.intp]:
    """Return a number for each group, below their count, that it shares with those in its plane."""
    (a, b, c), (d, e, f) = right.T, up.T
    normals = np.array([b * f - c * e, c * d - a * f, a * e - b * d])
    lengths = np.sqrt((normals * normals).sum(axis=0)) + 1e-30
    normals /= np.copysign(
        lengths, (0.31, 0.57, 0.76) @ normals
    )  # A flipped one has the same plane.
    directions = (1 << 22, 1 << 11, 1) @ np.floor(normals * 512 + ROUNDING)
    offsets = np.einsum("in,ni->n", normals, origin)
    order = np.lexsort((offsets, directions))
    directions, offsets = directions[order], offsets[order]
    apart = (directions[1:] != directions[:-1]) | (offsets[1:] - offsets[:-1] > PLANE_THICKNESS)
    planes = np.zeros(len(order), np.intp)
    planes[order[1:]] = apart.cumsum()
    return planes


def _instances(matrices: Matrix, counts: NDArray[Any], quads: Floats) -> Floats:
    # By columns, since NumPy is slow along short rows.
    world = matrices.reshape(-1, 12).T.astype(np.float32).repeat(counts, axis=1).reshape(3, 4, -1)
    local, out = np.ascontiguousarray(quads.T), np.empty((17, len(quads)), np.float32)
    matrix = out[:12].reshape(3, 4, -1)
    for column, source in (0, 0), (1, 1), (3, 2):
        matrix[:, column] = world[:, 0] * local[source] + world[:, 1] * local[source + 3]
    matrix[:, 3] += world[:, 3]
    matrix[:, 2], out[16], out[12:16] = local[6:9], local[9], local[10:]
    return np.ascontiguousarray(out.T)
