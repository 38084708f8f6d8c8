"""Checked vertex and index arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.voxels import voxel_arrays
from footlight.core import _native
from footlight.core.events import Event
from footlight.core.matrices import Floats, Matrix

Primitive = Literal["triangles", "lines", "points"]
CORNERS: dict[Primitive, int] = {"triangles": 3, "lines": 2, "points": 1}
KEYWORDS = {
    "positions": "position",
    "normals": "normal",
    "uvs": "uv",
    "colors": "color",
    "tangents": "tangent",
}
WIDTHS = {
    "position": (3,),
    "normal": (3,),
    "uv": (2, 3, 4),
    "color": (3, 4),
    "tangent": (3, 4),
    "joints": (4,),
    "weights": (4,),
}


@dataclass(frozen=True, eq=False)
class Morph:
    """A morph target: per-vertex offsets, scaled by a weight."""

    positions: Floats
    normals: Floats | None = None
    name: str = ""
    tangents: Floats | None = None


class MeshData:
    """Geometry. Fronts are counter-clockwise, and v = 0 is an image's top row.

    Without `triangles`, vertices are taken in order; without `normals`, smooth ones are made.
    `attributes` holds further arrays by name: `uv1`, `joints`, `weights`, or a shader's own.
    The arrays are read-only copies: assign to one, or call `update`, to change what is drawn.
    """

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        morphs: tuple[Morph, ...] = (),
        primitive: Primitive = "triangles",
    ) -> None:
        if primitive not in CORNERS:
            raise ValueError(f"primitive must be one of {', '.join(CORNERS)}, not {primitive!r}")
        self.primitive: Primitive = primitive
        """What the rows of `triangles` are drawn as."""
        self.morphs: tuple[Morph, ...] = morphs
        """Its morph targets."""
        self.version = 0
        self.changed: Event[[MeshData]] = Event()
        """Called with the mesh after each change."""
        self._attributes: dict[str, Floats] = {}
        self._triangles: NDArray[np.uint32] | None = None
        self._indices: NDArray[np.uint32]
        self._box: Matrix | None = None
        self.has_own_normals = False
        self.update(
            positions=positions,
            triangles=triangles,
            normals=normals,
            uvs=uvs,
            colors=colors,
            tangents=tangents,
            **(attributes or {}),
        )

    @classmethod
    def from_voxels(
        cls,
        blocks: ArrayLike,
        colors: Sequence[Any] | NDArray[Any] | None = None,
        *,
        region: slice | tuple[slice, ...] = (),
        tiles: Sequence[int | Sequence[int]] | None = None,
        atlas: tuple[int, int] = (1, 1),
        occlusion: float = 0.5,
    ) -> "MeshData":
        """Return the exposed faces of `blocks[x, y, z]`: unit cubes, where 0 is empty.

        `colors` and `tiles` have an entry for each kind of block, from 1 on. `region`, such as
        `np.s_[:16, :, :16]`, chooses one chunk. `occlusion` is how much inner corners darken.
        """
        return cls(**voxel_arrays(blocks, colors, region, tiles, atlas, occlusion))

    def update(self, *, triangles: ArrayLike | None = None, **arrays: ArrayLike | None) -> None:
        """Replace several arrays at once, by keyword or attribute name; None removes one.

        Raises ValueError, and changes nothing, unless they fit together.
        """
        merged, box = dict(self._attributes), self._box
        own_normals = self.has_own_normals
        for keyword, values in arrays.items():
            name = KEYWORDS.get(keyword, keyword)
            own_normals = values is not None if name == "normal" else own_normals
            if values is None:
                merged.pop(name, None)
            elif name == "position":
                merged[name], box = _position_array(keyword, values)
            else:
                merged[name] = _vertex_array(keyword, values, WIDTHS.get(name, (1, 2, 3, 4)))
        if "position" not in merged:
            raise ValueError("a mesh needs positions")
        if not own_normals:
            merged.pop("normal", None)
        count = len(merged["position"])
        offsets = [array for m in self.morphs for array in (m.positions, m.normals, m.tangents)]
        for name, array in (*merged.items(), *(("a morph", a) for a in offsets if a is not None)):
            if len(array) != count:
                raise ValueError(f"{name} has {len(array)} rows for {count} positions")
        given = self._triangles if triangles is None else triangles
        if triangles is None and self.version and count == len(self.positions):
            indices = self._indices
        else:
            indices = _index_array(given, count, CORNERS[self.primitive])
        unchanged = self.version and not self.has_own_normals and count == len(self.positions)
        if not own_normals and unchanged and self.primitive != "triangles":
            merged["normal"] = self.normals
        elif not own_normals:
            merged["normal"] = _frozen(smooth_normals(merged["position"], indices))
        self._attributes, self.has_own_normals, self._indices = merged, own_normals, indices
        self._triangles, self._box = None if given is None else indices, box
        self.version += 1
        self.changed(self)

    @property
    def box(self) -> Matrix:
        """The lowest and the highest corner of the box around its vertices, if it has any."""
        return extent(self.positions) if self._box is None else self._box.copy()

    @property
    def morphs_tangents(self) -> bool:
        return any(morph.tangents is not None for morph in self.morphs)

    @property
    def attributes(self) -> Mapping[str, Floats]:
        """Every vertex array by attribute name, each of shape (vertices, 1 to 4)."""
        return MappingProxyType(self._attributes)

    @property
    def triangles(self) -> NDArray[np.uint32]:
        """Vertex numbers: three a row, or two for lines and one for points."""
        return self._indices

    @triangles.setter
    def triangles(self, values: ArrayLike) -> None:
        self.update(triangles=values)

    @property
    def positions(self) -> Floats:
        """Of shape (vertices, 3)."""
        return self._attributes["position"]

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        self.update(positions=values)

    @property
    def normals(self) -> Floats:
        """Of shape (vertices, 3). Set None to have smooth ones made."""
        return self._attributes["normal"]

    @normals.setter
    def normals(self, values: ArrayLike | None) -> None:
        self.update(normals=values)

    @property
    def uvs(self) -> Floats | None:
        """Texture coordinates, a row for each vertex, or None."""
        return self._attributes.get("uv")

    @uvs.setter
    def uvs(self, values: ArrayLike | None) -> None:
        self.update(uvs=values)

    @property
    def colors(self) -> Floats | None:
        """Vertex colours, a row for each vertex, or None."""
        return self._attributes.get("color")

    @colors.setter
    def colors(self, values: ArrayLike | None) -> None:
        self.update(colors=values)

    def __repr__(self) -> str:
        return f"<MeshData: {len(self.positions)} vertices, {len(self.triangles)} {self.primitive}>"


def smooth_normals(positions: Floats, triangles: NDArray[np.uint32]) -> Floats:
    """Return unit normals, each the mean of its triangles' weighted by area; +Y where none."""
    points = np.ascontiguousarray(positions, np.float32)
    faces = np.ascontiguousarray(triangles if triangles.shape[1] == 3 else (), np.uint32)
    return np.frombuffer(_native.smooth_normals(points, faces), np.float32).reshape(-1, 3)


def extent(points: NDArray[np.floating]) -> Matrix:
    """Return the lowest and the highest corner of the box around points of shape (n, 3)."""
    axes = points.T.astype(float, order="C")  # NumPy reduces along rows ten times as quickly.
    return np.array([axes.min(axis=1), axes.max(axis=1)])


def tangents(mesh: MeshData) -> Floats:
    """Return vertex tangents. w is the handedness: 1 where v grows against normal × tangent."""
    corners, uvs = (mesh.attributes[name].take(mesh.triangles, 0) for name in ("position", "uv"))
    (first, second), (a, b) = (np.moveaxis(v[:, 1:] - v[:, :1], 1, 0) for v in (corners, uvs))
    turn = np.sign(a[:, :1] * b[:, 1:2] - b[:, :1] * a[:, 1:2])
    faces = np.hstack([(first * b[:, 1:2] - second * a[:, 1:2]) * turn, -turn])
    vertices, count = mesh.triangles.ravel().astype(np.intp), len(mesh.positions)
    sums = np.column_stack([np.bincount(vertices, part.repeat(3), count) for part in faces.T])
    along = sums[:, :3] - mesh.normals * (sums[:, :3] * mesh.normals).sum(axis=1, keepdims=True)
    along[~along.any(axis=1)] = (1, 0, 0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    return np.column_stack([along, np.where(sums[:, 3] < 0, -1, 1)]).astype(np.float32)


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _position_array(name: str, values: ArrayLike) -> tuple[Floats, Matrix | None]:
    """Return a checked copy and, unless it is empty, the box around it."""
    with np.errstate(over="ignore", invalid="ignore"):
        given = np.ascontiguousarray(values, np.float32)
    if given.size and given.shape[1:] == (3,):
        array = np.empty_like(given)
        if box := _native.copy_points(given, array):
            return _frozen(array), np.array(box)
    return _vertex_array(name, values, WIDTHS["position"]), None


def _vertex_array(name: str, values: ArrayLike, widths: tuple[int, ...]) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.array(values, dtype=np.float32, order="C")
    if array.ndim == 1 and (1 in widths or not array.size):
        array = array.reshape(-1, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        wanted = " or ".join(f"(n, {width})" for width in widths)
        raise ValueError(f"{name} needs the shape {wanted}, not {array.shape}")
    if not np.isfinite(array).all():
        row = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
        raise ValueError(f"{name} has NaN or infinity in row {row}")
    return _frozen(array)


def _index_array(values: ArrayLike | None, count: int, corners: int) -> NDArray[np.uint32]:
    array = np.arange(count) if values is None else np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"triangles must be whole numbers, not {array.dtype}")
    if array.size % corners or (array.ndim != 1 and array.shape[1:] != (corners,)):
        raise ValueError(f"triangles needs the shape (n, {corners}), not {array.shape}")
    if array.size and not 0 <= array.min() <= array.max() < count:
        bad = array.min() if array.min() < 0 else array.max()
        raise ValueError(f"triangles names vertex {bad}, but the mesh has {count} vertices")
    return _frozen(array.astype(np.uint32, order="C").reshape(-1, corners))
