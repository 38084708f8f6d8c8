"""The contents of a .mesh or .skeleton, whether it is binary or XML."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.importing import EXPORT_AGAIN, MAX_MAGNITUDE, TOPOLOGIES, in_range
from footlight.core.diagnostics import ContentError, Location
from footlight.core.matrices import Floats

Rows = Sequence[Sequence[float]]
OPERATIONS = tuple(topology for topology in TOPOLOGIES if topology != "line_loop")
"""A submesh's operation types, in the order of their numbers from 1."""


@dataclass(eq=False)
class VertexData:
    where: Location
    count: int
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """They may hold bad numbers."""
    lines: list[int] = field(default_factory=list)
    """Of each vertex's position, in XML."""

    def locate(self, attribute: str, vertex: int) -> Location:
        return self.where._replace(line=self.lines[vertex]) if self.lines else self.where


@dataclass
class SubmeshDefinition:
    where: Location
    material: str
    indices: NDArray[Any]
    geometry: VertexData | None = None
    """None: the shared one."""
    operation: str = "triangle_list"
    assignments: list[Sequence[float]] = field(default_factory=list)
    """Rows of vertex, bone and weight."""
    name: str = ""


@dataclass
class VertexPose:
    where: Location
    name: str
    target: int
    """0 for the shared geometry, else a submesh's number plus 1."""
    offsets: Rows
    """Rows of vertex, offset and perhaps normal."""


@dataclass
class VertexTrack:
    """A key is either rows of pose and influence, or every vertex's position and perhaps normal."""

    where: Location
    target: int
    pose_keys: list[tuple[float, Rows]] = field(default_factory=list)
    morph_keys: list[tuple[float, NDArray[Any]]] = field(default_factory=list)


@dataclass
class MeshAnimation:
    where: Location
    name: str
    seconds: float
    vertex_tracks: list[VertexTrack] = field(default_factory=list)
    bone_tracks: dict[int, Rows] = field(default_factory=dict)
    """By bone: rows of time, rotation (x, y, z, w), translation and scale, all relative to rest."""


@dataclass
class LevelDefinition:
    where: Location
    value: float
    """A distance or a count of pixels, by the mesh's strategy."""
    manual: str | None = None
    """The name of a mesh to draw instead."""
    indices: dict[int, NDArray[Any]] = field(default_factory=dict)
    """Otherwise, by the submesh's number."""


@dataclass
class Bone:
    where: Location
    name: str
    rest: Sequence[float]
    """Position, rotation (x, y, z, w) and scale."""
    parent: int | None = None


@dataclass(eq=False)
class MeshDefinition:
    where: Location
    shared: VertexData | None = None
    assignments: list[Sequence[float]] = field(default_factory=list)
    submeshes: list[SubmeshDefinition] = field(default_factory=list)
    skeleton: tuple[str, Location] | None = None
    poses: list[VertexPose] = field(default_factory=list)
    animations: list[MeshAnimation] = field(default_factory=list)
    levels: list[LevelDefinition] = field(default_factory=list)
    strategy: str = "default"
    radius: float = 0.0
    """Of its bounding sphere about the origin; 0 where the file gives none."""
    ignored: dict[str, Location] = field(default_factory=dict)

    def target(self, number: int, where: Location) -> VertexData:
        """Return the vertices that a pose or track moves, or raise `ContentError`."""
        if not 0 <= number <= len(self.submeshes):
            raise bad_mesh(
                where, f"submesh {number - 1} is named, but there are {len(self.submeshes)}"
            )
        geometry = (self.submeshes[number - 1].geometry if number else None) or self.shared
        if geometry is None:
            raise bad_mesh(where, "shared vertices are used, but the mesh has none")
        return geometry


@dataclass(eq=False)
class SkeletonDefinition:
    where: Location
    bones: dict[int, Bone] = field(default_factory=dict)
    animations: list[MeshAnimation] = field(default_factory=list)
    links: list[tuple[str, float, Location]] = field(default_factory=list)
    """Skeletons whose clips this one borrows, each with a scale."""
    ignored: dict[str, Location] = field(default_factory=dict)


def bad_mesh(where: Location, message: str, code: str = "bad-value") -> ContentError:
    return ContentError(where, code, message, fix=EXPORT_AGAIN)


def numbers(values: ArrayLike, what: str, where: Location) -> Floats:
    """Return the values as floats, or raise `ContentError` if one is out of range."""
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.array(values, np.float32)
        if in_range(array):
            return array
    raise bad_mesh(where, f"{what} holds NaN, infinity or a number beyond {MAX_MAGNITUDE:g}")


def checked_indices(
    values: NDArray[Any], count: int, what: str, where: Location
) -> NDArray[np.intp]:
    """Return the values as indices, or raise `ContentError` if one is not below `count`."""
    if len(values) and not 0 <= values.min() <= values.max() < count:
        wrong = values.min() if values.min() < 0 else values.max()
        raise bad_mesh(where, f"{what} {wrong:.0f} is named, but there are {count}")
    return values.astype(np.intp)
