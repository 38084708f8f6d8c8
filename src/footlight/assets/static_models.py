"""What the readers of static models share: from polygons and placements to a `Model`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import EXPORT_AGAIN, describe_model, face_normals, in_range, unit
from footlight.assets.library import Reader
from footlight.assets.mesh import MeshData, Primitive, smooth_normals
from footlight.assets.model import Joint, Model, Part, Skeleton
from footlight.assets.polygons import Indices, triangulate
from footlight.assets.repairs import Locator, MeshRepair, bad_numbers
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.matrices import Floats, Matrix, compose, decompose, transform_points

Node = TypeVar("Node")
Arrays = dict[str, NDArray[Any]]
"""Vertex arrays by attribute name."""
MAX_PARTS = 100_000
MAX_NODES = 1_000_000
"""In a scene graph, where a node counts once for each path to it."""
MAX_UV_SETS = 4
CREASE_COSINE = 0.85
"""A vertex is on a crease if a face's normal there is further than this from the mean normal."""
Z_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
"""Turns a model that stands along Z upright."""


class StaticModelReader(Reader):
    """Reads files that each hold one model. One with nothing to draw is an error."""

    threaded = True

    def model(self, file: File) -> Model:
        raise NotImplementedError

    def read(self, kind: type, file: File, part: str) -> object | None:
        if kind is not Model or part:
            return None
        model = self.model(file)
        if not (parts := tuple(each for each in model.parts if len(each.mesh.triangles))):
            fix = "export it again with its meshes, as polygons"
            raise ContentError(file.at(), "missing-asset", "holds no mesh to draw", fix=fix)
        return replace(model, parts=parts)

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        return [(Model, file.name)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        models = {file.name: self.library.get(Model, file.name) for file in files}
        return {"models": {name: describe_model(m) for name, m in models.items() if m}}


class Placement(NamedTuple):
    name: str
    matrix: Matrix
    """From its parts' space to the model's."""
    parts: Sequence[Part]


def placed_model(placements: Iterable[Placement], where: Location) -> Model:
    """Return a model with a node for each placement. They share their meshes, unless sheared."""
    joints: list[Joint] = []
    parts: list[Part] = []
    for name, matrix, own in placements:
        if not in_range(matrix):
            message = f"{name!r:.60} is scaled or moved too far"
            raise ContentError(where, "limit", message, fix="apply the scales and export it again")
        position, rotation, scale = (tuple(each.tolist()) for each in decompose(matrix))
        error = np.abs(compose(position, rotation, scale) - matrix)[:3, :3].max()
        if error > 1e-4 * np.abs(matrix[:3, :3]).max():
            parts += (replace(part, mesh=_transformed(part.mesh, matrix)) for part in own)
        else:
            parts += (replace(part, node=len(joints)) for part in own)
        joints.append(Joint(name, -1, position, rotation, scale))
        if max(len(parts), len(joints)) > MAX_PARTS:
            message = f"the model has over {MAX_PARTS:,} parts"
            raise ContentError(where, "limit", message, fix="join meshes, or split the file")
    return Model(tuple(parts), Skeleton(tuple(joints)))


def check_scene_graph(
    root: Node, children: Callable[[Node], Iterable[Node]], locate: Callable[[Node], Location]
) -> None:
    """Raise `ContentError` if a walk from the root would take too long, without walking it."""
    graph: dict[Node, list[Node]] = {}
    pending = [root]
    while pending:
        if (node := pending.pop()) not in graph:
            pending += graph.setdefault(node, list(children(node)))
    try:
        leaves_first = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        where = locate(error.args[1][0])
        raise ContentError(where, "cycle", "a node contains itself", fix=EXPORT_AGAIN) from None
    sizes: dict[Node, int] = {}
    for node in leaves_first:
        sizes[node] = 1 + sum(sizes[child] for child in graph[node])
        if sizes[node] > MAX_NODES:
            message = f"the model has over {MAX_NODES:,} nodes"
            raise ContentError(locate(node), "limit", message, fix="join meshes, or split the file")


def axis_rotation(axis: NDArray[np.float64], degrees: float) -> Matrix:
    """Return the matrix that turns about an axis of any length but 0."""
    axis, half = axis / np.abs(axis).max(), np.radians(degrees) / 2
    return compose(0, (*axis / np.linalg.norm(axis) * np.sin(half), np.cos(half)), (1, 1, 1))


def indexed(values: NDArray[Any], indices: Indices) -> NDArray[np.float64]:
    """Return some rows, with NaN for those that do not exist, which is then repaired."""
    known = (indices >= 0) & (indices < len(values))
    rows = np.full((len(indices), values.shape[1]), np.nan)
    with np.errstate(invalid="ignore"):
        rows[known] = values[indices[known]]
    return rows


def weld(arrays: Arrays) -> tuple[Arrays, Indices]:
    """Return arrays that have a row for each corner without repeats, and each corner's row."""
    with np.errstate(over="ignore", invalid="ignore"):
        rows = np.hstack([values.astype(np.float32) for values in arrays.values()])
    keys = np.ascontiguousarray(rows).view(f"V{4 * rows.shape[1]}")[:, 0]
    _, first, corners = np.unique(keys, return_index=True, return_inverse=True)
    return {name: values[first] for name, values in arrays.items()}, corners


def polygon_triangles(
    positions: NDArray[Any], vertices: Indices, sizes: Indices, where: Location
) -> Indices:
    """Like `polygons.triangulate`, for positions and vertex numbers that may be bad."""
    points = np.where(bad_numbers(positions), 0, positions).astype(np.float64)
    known = np.where((vertices >= 0) & (vertices < len(points)), vertices, len(points))
    return triangulate(np.vstack([points, np.zeros(3)]), known, sizes, lambda face: where)


def repaired_mesh(
    arrays: Arrays, corners: Indices, report: Diagnostics, where: Location | Locator
) -> MeshData:
    """Return a mesh of points, lines or triangles, by the width of `corners`.

    Triangles without normals are shaded smooth, except at creases.
    """
    primitives: dict[int, Primitive] = {1: "points", 2: "lines", 3: "triangles"}
    repair = MeshRepair(arrays, report, where)
    corners, arrays = repair.primitives(corners), repair.arrays
    if "normal" in arrays and not (given := arrays["normal"].any(axis=1, keepdims=True)).all():
        made = smooth_normals(arrays["position"], corners.astype(np.uint32))
        arrays["normal"] = np.where(given, arrays["normal"], made)
        if not given.any():  # Some exporters fill the place with zeros.
            del arrays["normal"]
    if "normal" in arrays:
        arrays["normal"] = unit(arrays["normal"], (0, 1, 0))
    elif corners.shape[1] == 3:
        arrays, corners = _with_creased_normals(arrays, corners)
    positions, primitive = arrays.pop("position"), primitives[corners.shape[1]]
    return MeshData(positions, corners, attributes=arrays, primitive=primitive)


def _with_creased_normals(arrays: dict[str, Floats], triangles: Indices) -> tuple[Arrays, Indices]:
    positions, corners = arrays["position"], triangles.ravel()
    smooth = smooth_normals(positions, triangles.astype(np.uint32))
    flat = face_normals(positions[corners])
    creased = np.zeros(len(positions), bool)
    creased[corners[(smooth[corners] * flat).sum(axis=1) < CREASE_COSINE]] = True
    # Each corner on a crease gets a vertex of its own.
    kept, split = np.flatnonzero(~creased), creased[corners]
    rows = np.concatenate([kept, corners[split]])
    renumbered = np.where(split, len(kept) + split.cumsum(), (~creased).cumsum()[corners]) - 1
    made = {name: values[rows] for name, values in arrays.items()}
    return made | {"normal": np.vstack([smooth[kept], flat[split]])}, renumbered.reshape(-1, 3)


def _transformed(mesh: MeshData, matrix: Matrix) -> MeshData:
    arrays: Arrays = dict(mesh.attributes)
    positions = transform_points(matrix, arrays.pop("position").astype(np.float64))
    arrays["normal"] = unit(mesh.normals @ np.linalg.pinv(matrix[:3, :3]), (0, 1, 0))
    corners = mesh.triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else mesh.triangles
    return MeshData(positions, corners, attributes=arrays, primitive=mesh.primitive)
