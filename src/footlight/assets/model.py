"""Models: meshes with their materials, on a tree of nodes that clips can move."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData, extent
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import NOWHERE, Diagnostic, Location, suggest
from footlight.core.matrices import Floats, Matrix, compose, transform_points


@dataclass(frozen=True, slots=True)
class Joint:
    """A node's rest pose, relative to its parent, which is earlier in the skeleton (-1: none)."""

    name: str = ""
    parent: int = -1
    position: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Track:
    """Keys for one value of one node. They replace the value at rest.

    `values` has a row per time; for `cubic`, three: in tangent, value, out tangent.
    `weights` are the morph weights of the parts on that node.
    """

    node: int
    target: Literal["position", "rotation", "scale", "weights"]
    times: Floats
    values: Floats
    interpolation: Literal["step", "linear", "cubic"] = "linear"


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    seconds: float
    tracks: tuple[Track, ...]


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A model's nodes, which hold parts or deform a skin, and the clips that animate them."""

    joints: tuple[Joint, ...] = ()
    clips: tuple[Clip, ...] = ()
    shear: bool = True
    """Whether a node's matrix is its parent's times its own, so that uneven scale shears children.

    Otherwise rotations and scales are inherited separately, scales axis by axis. A node's matrix
    then scales along the model's axes, and rotates by the node's change from `rest_rotations`.
    """

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The first node of each name."""
        return {joint.name: n for n, joint in reversed(list(enumerate(self.joints))) if joint.name}

    @cached_property
    def rest(self) -> Matrix:
        """Each node's matrix in the model, of shape (nodes, 4, 4)."""
        matrices = np.empty((len(self.joints), 4, 4))
        for index, joint in enumerate(self.joints):
            rotation = joint.rotation if self.shear else Joint().rotation
            matrix = compose(joint.position, rotation, joint.scale)
            if joint.parent >= 0:
                parent = matrices[joint.parent]
                matrix = parent @ matrix
                if not self.shear:
                    offset = self.rest_rotations[joint.parent] @ parent[:3, :3] @ joint.position
                    matrix[:3, 3] = parent[:3, 3] + offset
            matrices[index] = matrix
        return matrices

    @cached_property
    def rest_rotations(self) -> Matrix:
        """Each node's rotation in the model, of shape (nodes, 3, 3)."""
        joints = (Joint(parent=joint.parent, rotation=joint.rotation) for joint in self.joints)
        return Skeleton(tuple(joints)).rest[:, :3, :3]

    def reach(self) -> tuple[Matrix, Matrix]:
        """Return bounds, over all clips, on each node's distance from the origin and on its scale.

        An extra last entry, at index -1, is the model itself.
        """
        reach = np.array([*(np.linalg.norm(joint.position) for joint in self.joints), 0.0])
        scale = np.array([*(max(map(abs, joint.scale)) for joint in self.joints), 1.0])
        for track in (track for clip in self.clips for track in clip.tracks):
            if track.target == "position":
                longest = np.linalg.norm(track.values, axis=-1).max(initial=0)
                reach[track.node] = max(reach[track.node], longest)
            elif track.target == "scale":
                scale[track.node] = max(scale[track.node], np.abs(track.values).max(initial=0))
        for index, joint in enumerate(self.joints):
            reach[index] = reach[joint.parent] + scale[joint.parent] * reach[index]
            scale[index] *= scale[joint.parent]
        return reach, scale


@dataclass(frozen=True, eq=False)
class Skin:
    """The nodes that a mesh's `joints` attribute numbers, with their inverse bind matrices."""

    nodes: tuple[int, ...]
    inverse_binds: Matrix


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh, or a run of its triangles, with one material."""

    mesh: MeshData
    material: MaterialAsset | str | None = None
    triangles: range | None = None
    node: int = -1
    """The node that places it (-1: none). With a skin, it only names whose weights apply."""
    skin: Skin | None = None
    weights: tuple[float, ...] = ()
    """Morph weights at rest."""
    order: Callable[[Matrix], NDArray[np.uint32]] | None = None
    """Given the eye in the mesh's space, returns this part's triangles, farthest first."""
    name: str = ""
    where: Location = NOWHERE
    variants: Mapping[str, MaterialAsset] = field(default_factory=dict)
    """Its material in each of the model's variants that changes it."""

    @property
    def movable(self) -> bool:
        """Whether a node, a skin or morph targets place its vertices."""
        return self.node >= 0 or self.skin is not None or bool(self.mesh.morphs)

    @property
    def run(self) -> range:
        """The rows of its mesh's `triangles` that it draws."""
        every = range(len(self.mesh.triangles))
        return (
            every if self.triangles is None else every[self.triangles.start : self.triangles.stop]
        )


@dataclass(frozen=True, eq=False)
class Level:
    """An authored level of detail, drawn from where it starts until the next one does.

    All the levels of a model start by `distance`, or all by `pixel_size`.
    """

    triangles: tuple[NDArray[np.uint32], ...] = ()
    """For each part of the model, the triangles to draw over its vertices; or nothing."""
    parts: tuple[Part, ...] = ()
    """Parts of its own, on the model's nodes."""
    distance: float = 0.0
    """From the camera to the entity's origin."""
    pixel_size: float = 0.0
    """How many of the model's units one pixel covers."""


@dataclass(frozen=True, eq=False)
class Model:
    """What one entity draws.

    A *palette* is one pose of it: rows of 12 floats, each the top of a 4×4 matrix. There is one
    for each node, then one for each joint of each skin, then the morph weights of each part.
    """

    parts: tuple[Part, ...]
    """Its meshes, each with a material."""
    skeleton: Skeleton = field(default_factory=Skeleton)
    """Its nodes and animation clips."""
    animate: Callable[[float], None] | None = None
    """Called once a frame with the game time while the model is in use; may update its meshes."""
    levels: tuple[Level, ...] = ()
    """Its own levels of detail, finest first. Without any, a heavy model gets automatic ones."""
    variants: tuple[str, ...] = ()
    """The names of its material variants."""

    def missing_variant(self, name: str, where: Location) -> Diagnostic:
        """Return the warning for a name that is not among `variants`."""
        fix = suggest(name, self.variants) if self.variants else "remove material_variant"
        message = f"the model has no material variant {name!r}"
        return Diagnostic("warning", where, "unknown-value", message, fix)

    @cached_property
    def all_parts(self) -> tuple[Part, ...]:
        """Its parts, and then those of its levels of detail."""
        return (*self.parts, *(part for level in self.levels for part in level.parts))

    @cached_property
    def slots(self) -> dict[Skin | Part | None, int]:
        """The first palette row of each skin and morphing part; under None, the row count."""
        slots: dict[Skin | Part | None, int] = {}
        row = len(self.skeleton.joints)
        for skin in dict.fromkeys(part.skin for part in self.all_parts if part.skin):
            slots[skin], row = row, row + len(skin.nodes)
        for part in (part for part in self.all_parts if part.mesh.morphs):
            slots[part], row = row, row + -(-len(part.mesh.morphs) // 12)
        slots[None] = row
        return slots

    def palette(self, nodes: NDArray[np.floating]) -> Floats:
        """Return palettes (..., rows, 12) for node matrices (..., nodes, 4, 4), weights at rest."""
        lead = nodes.shape[:-3]
        palette = np.zeros((*lead, self.slots[None], 3, 4), np.float32)
        palette[..., : nodes.shape[-3], :, :] = nodes[..., :3, :]
        flat = palette.reshape(*lead, -1)
        for owner, row in self.slots.items():
            if isinstance(owner, Skin):
                joints = nodes[..., owner.nodes, :3, :] @ owner.inverse_binds.astype(nodes.dtype)
                palette[..., row : row + len(owner.nodes), :, :] = joints
            elif isinstance(owner, Part):
                weights = owner.weights[: len(owner.mesh.morphs)]
                flat[..., row * 12 : row * 12 + len(weights)] = weights
        return palette.reshape(*lead, self.slots[None], 12)

    @cached_property
    def rest_palette(self) -> Floats:
        return self.palette(self.skeleton.rest)

    def rest_positions(self, part: Part) -> Matrix:
        """Return where a part's vertices are in the model when no clip plays."""
        return self.positions(part, None)

    def positions(self, part: Part, palette: Floats | None) -> Matrix:
        """Return where a part's vertices are in the model in a pose, or with None at rest."""
        points, weights = part.mesh.positions.astype(np.float64), part.weights
        if palette is not None and part.mesh.morphs:
            weights = tuple(palette[self.slots[part] :].flat[: len(part.mesh.morphs)])
        for morph, weight in zip(part.mesh.morphs, weights, strict=False):
            points += weight * morph.positions
        if part.skin is not None:
            rows = self.slots[part.skin] + part.mesh.attributes["joints"].astype(int)
            joints = (self.rest_palette if palette is None else palette)[rows]
            blend = np.einsum("vj,vjk->vk", part.mesh.attributes["weights"], joints).reshape(
                -1, 3, 4
            )
            return np.asarray(np.einsum("vij,vj->vi", blend[..., :3], points) + blend[..., 3])
        if part.node < 0:
            return points
        nodes = self.skeleton.rest if palette is None else palette.reshape(-1, 3, 4)
        return transform_points(nodes[part.node], points)

    def bounds(self, palette: Floats | None = None) -> Matrix | None:
        """Return the lowest and highest corner, at rest or in a pose, or None if it is empty."""
        if palette is not None:
            return self._bounds(self.parts, palette)
        versions, known = tuple(part.mesh.version for part in self.parts), self._boxes
        if versions not in known:
            known.clear()
            known[versions] = self._bounds(self.parts, None)
        return None if (box := known[versions]) is None else box.copy()

    @cached_property
    def _boxes(self) -> dict[tuple[int, ...], Matrix | None]:
        """The last box at rest, by the versions of the meshes."""
        return {}

    def _bounds(self, parts: tuple[Part, ...], palette: Floats | None) -> Matrix | None:
        placed = {(part.mesh, part.node, part.skin): part for part in parts}.values()
        boxes = [
            extent(self.positions(part, palette)) if part.movable else part.mesh.box
            for part in placed
            if len(part.mesh.positions)
        ]
        return extent(np.concatenate(boxes)) if boxes else None

    def sphere(self) -> tuple[float, float, float, float]:
        """Return the centre and radius of a bounding sphere for every pose of its clips."""
        versions, known = tuple(part.mesh.version for part in self.all_parts), self._spheres
        if (sphere := known.get(versions)) is None:
            known.clear()
            sphere = known[versions] = self._sphere()
        return sphere

    @cached_property
    def _spheres(self) -> dict[tuple[int, ...], tuple[float, float, float, float]]:
        """The last sphere, by the versions of the meshes."""
        return {}

    def _sphere(self) -> tuple[float, float, float, float]:
        bounds = self._bounds(self.all_parts, None) if self.levels else self.bounds()
        if bounds is None:
            return 0.0, 0.0, 0.0, 0.0
        x, y, z = bounds.mean(axis=0)
        radius = float(np.linalg.norm(bounds[1] - bounds[0])) / 2
        if not self.skeleton.clips:
            return x, y, z, radius
        reach, scale = self.skeleton.reach()
        radius = 0.0
        for part in (part for part in self.all_parts if len(part.mesh.positions)):
            offsets = (np.linalg.norm(m.positions, axis=1).max() for m in part.mesh.morphs)
            points = part.mesh.positions
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            size = np.linalg.norm(points - centre, axis=1).max() + sum(offsets)
            nodes = list(part.skin.nodes) if part.skin else [part.node]
            binds = part.skin.inverse_binds if part.skin else np.eye(4)[None]
            away = np.linalg.norm(binds[:, :3, :3] @ centre + binds[:, :3, 3], axis=1)
            away += size * np.linalg.norm(binds[:, :3, :3], axis=1).max(axis=1)
            radius = max(radius, float((reach[nodes] + scale[nodes] * away).max(initial=0)))
        return 0.0, 0.0, 0.0, radius


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelPrefab(Prefab):
    """A prefab with an entity for each node of a model, which that model's clips can move."""

    model: Model
    nodes: tuple[int, ...]
    """The node of each entity, depth first. Entities for the meshes of `skinned` nodes follow."""
    skinned: tuple[int, ...]

    @cached_property
    def palette_rows(self) -> dict[int, NDArray[np.intp]]:
        """By node: the rows of `model`'s palette that make up the palette of its mesh alone."""
        slots, found = self.model.slots, dict[int, list[int]]()
        spans = {owner: range(slots[owner], slots[after]) for owner, after in pairwise(slots)}
        for part in self.model.parts:
            found.setdefault(part.node, []).extend(spans.get(part, ()))
        for node, skin in {part.node: part.skin for part in self.model.parts if part.skin}.items():
            found[node][:0] = *range(len(self.model.skeleton.joints)), *spans[skin]
        return {node: np.array(rows) for node, rows in found.items() if rows}
