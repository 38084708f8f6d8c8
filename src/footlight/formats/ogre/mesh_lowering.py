"""OGRE meshes as models."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.importing import assemble, limit_influences
from footlight.assets.mesh import WIDTHS, MeshData, Morph, Primitive
from footlight.assets.model import Clip, Joint, Level, Model, Part, Skeleton, Skin, Track
from footlight.assets.repairs import MeshRepair, finite
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest
from footlight.core.matrices import Floats
from footlight.formats.ogre.mesh_definition import (
    OPERATIONS,
    LevelDefinition,
    MeshDefinition,
    SubmeshDefinition,
    VertexData,
    VertexPose,
    VertexTrack,
    bad_mesh,
    checked_indices,
    numbers,
)
from footlight.formats.ogre.skeleton import MappedSkeleton, length_of

MAX_UNPACKED_ROWS = 1 << 24
"""Of triangles, morph offsets and key weights, which a file can imply without storing them."""


@dataclass
class VertexSet:
    """One set of vertices, with the morph targets and index lists that use it."""

    arrays: dict[str, Floats]
    repair: MeshRepair
    morphs: list[Morph] = field(default_factory=list)
    node: int = -1
    corners: dict[Primitive, list[NDArray[Any]]] = field(default_factory=dict)
    lengths: dict[Primitive, int] = field(default_factory=dict)


class MeshLowering:
    """Bad vertices are repaired; anything else wrong in the mesh raises `ContentError`."""

    def __init__(
        self, mesh: MeshDefinition, rig: MappedSkeleton | None, report: Diagnostics
    ) -> None:
        self._report = report
        self._mesh, self._rig, self._unpacked = mesh, rig, 0
        self._joints = list(rig.skeleton.joints if rig else ())
        self._vertex_sets: dict[VertexData, VertexSet] = {}
        self._poses: list[tuple[VertexSet, int]] = []
        self._parts: dict[int, Part] = {}
        """By the submesh's number; one with nothing to draw has none."""

    def model(self) -> Model:
        mesh = self._mesh
        runs = [self._run(number, submesh) for number, submesh in enumerate(mesh.submeshes, 1)]
        for pose in mesh.poses:
            self._add_pose(pose)
        skeleton = self._skeleton()
        meshes = {
            (id(verts), primitive): MeshData(
                verts.arrays["position"],
                np.concatenate(corners),
                normals=verts.arrays.get("normal"),
                attributes={
                    k: v for k, v in verts.arrays.items() if k not in ("position", "normal")
                },
                morphs=tuple(verts.morphs),
                primitive=primitive,
            )
            for verts in self._vertex_sets.values()
            for primitive, corners in verts.corners.items()
        }
        skin = _skin(self._rig.skeleton) if self._rig else None
        self._parts = {
            number: Part(
                meshes[id(verts), primitive],
                submesh.material or None,
                None if len(run) == verts.lengths[primitive] else run,
                verts.node,
                skin if "joints" in verts.arrays else None,
                weights=(0.0,) * len(verts.morphs),
                name=submesh.name,
                where=submesh.where,
            )
            for number, (submesh, (verts, primitive, run)) in enumerate(
                zip(mesh.submeshes, runs, strict=True)
            )
            if run
        }
        return Model(tuple(self._parts.values()), skeleton)

    def generated_level(self, level: LevelDefinition) -> Level:
        """Return a level's triangles for each part of `model`, which must have been called."""
        submeshes = self._mesh.submeshes
        checked_indices(np.array([*level.indices]), len(submeshes), "submesh", level.where)
        triangles = []
        for number, part in self._parts.items():
            submesh, own = submeshes[number], part.mesh.triangles[part.run.start : part.run.stop]
            if number in level.indices and len(submesh.indices):
                count = len(part.mesh.positions)
                self._spend(len(level.indices[number]) // 3, level.where)
                indices = checked_indices(level.indices[number], count, "vertex", level.where)
                own = assemble(submesh.operation, indices)[1].astype(np.uint32)
            triangles.append(own)
        return Level(tuple(triangles))

    def _finite(self, rows: ArrayLike, what: str, where: Location) -> Floats:
        return finite(np.array(rows, np.float64), 0, what, where, self._report).astype(np.float32)

    def _spend(self, rows: int, where: Location) -> None:
        self._unpacked += rows
        if self._unpacked > MAX_UNPACKED_ROWS:
            message = f"the mesh has over {MAX_UNPACKED_ROWS:,} vertex offsets, weights or faces"
            raise ContentError(where, "limit", message, fix="split it, or use fewer poses")

    def _vertex_set(self, target: int, where: Location) -> VertexSet:
        geometry = self._mesh.target(target, where)
        if geometry not in self._vertex_sets:
            if geometry.count and "position" not in geometry.arrays:
                raise bad_mesh(geometry.where, "the vertices have no positions", "missing-key")
            given = {"position": np.zeros((0, 3), np.float32), **geometry.arrays}
            fitted = {name: _fitted(name, values) for name, values in given.items()}
            repair = MeshRepair(fitted, self._report, geometry.locate)
            arrays = repair.arrays
            shared = geometry is self._mesh.shared
            rows = (self._mesh if shared else self._mesh.submeshes[target - 1]).assignments
            if rows and self._rig:
                arrays |= _influences(
                    self._finite(rows, "a bone assignment", geometry.where), geometry, self._rig
                )
            self._vertex_sets[geometry] = VertexSet(arrays, repair)
        return self._vertex_sets[geometry]

    def _run(self, target: int, submesh: SubmeshDefinition) -> tuple[VertexSet, Primitive, range]:
        if submesh.operation not in OPERATIONS:
            message = f"a submesh has the operation {submesh.operation}"
            fix = suggest(submesh.operation, OPERATIONS)
            raise ContentError(submesh.where, "unsupported", message, fix=fix)
        verts = self._vertex_set(target, submesh.where)
        count = len(verts.arrays["position"])
        indices = submesh.indices.astype(np.intp)
        if not len(indices):
            self._spend(count, submesh.where)
            indices = np.arange(count)
        primitive, corners = assemble(submesh.operation, indices)
        corners = verts.repair.primitives(corners, submesh.where)
        verts.corners.setdefault(primitive, []).append(corners)
        start = verts.lengths.get(primitive, 0)
        verts.lengths[primitive] = start + len(corners)
        return verts, primitive, range(start, start + len(corners))

    def _add_pose(self, pose: VertexPose) -> None:
        verts = self._vertex_set(pose.target, pose.where)
        count = len(verts.arrays["position"])
        self._spend(count, pose.where)
        rows = self._finite(pose.offsets or np.zeros((0, 4)), f"pose {pose.name!r}", pose.where)
        moved = checked_indices(rows[:, 0], count, "vertex", pose.where)
        d_positions, d_normals = np.zeros((count, 3), np.float32), None
        d_positions[moved] = rows[:, 1:4]
        if rows.shape[1] == 7 and "normal" in verts.arrays:
            d_normals = np.zeros_like(d_positions)
            d_normals[moved] = rows[:, 4:] - verts.arrays["normal"][moved]
        self._poses.append((verts, len(verts.morphs)))
        verts.morphs.append(
            Morph(d_positions, d_normals, pose.name or f"pose{len(self._poses) - 1}")
        )

    def _skeleton(self) -> Skeleton:
        """Return the bones and their clips, with a node and tracks for vertices that morph."""
        clips = {clip.name: clip for clip in self._rig.skeleton.clips} if self._rig else {}
        keyed = [
            (
                animation,
                [list(self._keys(track, animation.name)) for track in animation.vertex_tracks],
            )
            for animation in self._mesh.animations
        ]
        for verts in self._vertex_sets.values():
            if verts.morphs:
                verts.node = len(self._joints)
                self._joints.append(Joint(f"poses{verts.node}"))
        for animation, key_lists in keyed:
            clip = clips.get(animation.name, Clip(animation.name, 0.0, ()))
            tracks = [
                self._track(track, keys)
                for track, keys in zip(animation.vertex_tracks, key_lists, strict=True)
                if keys and self._vertex_set(track.target, track.where).morphs
            ]
            seconds = max(clip.seconds, length_of(animation, tracks, self._report))
            clips[clip.name] = Clip(clip.name, seconds, (*clip.tracks, *tracks))
        return Skeleton(tuple(self._joints), tuple(clips.values()), shear=False)

    def _keys(self, track: VertexTrack, clip: str) -> Iterator[tuple[float, dict[int, float]]]:
        """Yield weights by morph. A key that places every vertex becomes a morph of its own."""
        verts = self._vertex_set(track.target, track.where)
        for time, references in track.pose_keys:
            rows = self._finite(references, "a key", track.where).reshape(-1, 2)
            poses = [
                self._poses[n]
                for n in checked_indices(rows[:, 0], len(self._poses), "pose", track.where)
            ]
            if any(owner is not verts for owner, _ in poses):
                raise bad_mesh(track.where, f"clip {clip!r} applies a pose to another submesh")
            yield time, dict(zip((morph for _, morph in poses), rows[:, 1].tolist(), strict=True))
        positions, normals = verts.arrays["position"], verts.arrays.get("normal")
        for number, (time, values) in enumerate(track.morph_keys):
            if len(values) != len(positions):
                raise bad_mesh(
                    track.where, f"a key places {len(values)} of {len(positions)} vertices"
                )
            at_rest = np.hstack([positions, positions if normals is None else normals])
            values = finite(
                values, at_rest[:, : values.shape[1]], "a key", track.where, self._report
            )
            values = values.astype(np.float32)
            d_normals = None if normals is None or values.shape[1] == 3 else values[:, 3:] - normals
            yield time, {len(verts.morphs): 1.0}
            verts.morphs.append(Morph(values[:, :3] - positions, d_normals, f"{clip}{number}"))

    def _track(self, track: VertexTrack, keys: list[tuple[float, dict[int, float]]]) -> Track:
        verts = self._vertex_set(track.target, track.where)
        self._spend(len(keys) * len(verts.morphs), track.where)
        times = numbers([time for time, _ in keys], "a key's time", track.where)
        values = np.zeros((len(keys), len(verts.morphs)), np.float32)
        for row, (_, weights) in zip(values, keys, strict=True):
            row[list(weights)] = list(weights.values())
        order = np.argsort(times, kind="stable")
        return Track(verts.node, "weights", times[order], values[order])


def _fitted(name: str, values: Floats) -> Floats:
    """Pad or cut an array to a width that meshes take."""
    widths = WIDTHS.get(name, (1, 4))
    return np.pad(values, ((0, 0), (0, max(widths[0] - values.shape[1], 0))))[:, : widths[-1]]


def _skin(skeleton: Skeleton) -> Skin:
    # A bone that is scaled to nothing has no inverse.
    singular = np.linalg.det(skeleton.rest) == 0
    inverses = np.linalg.inv(np.where(singular[:, None, None], np.identity(4), skeleton.rest))
    return Skin(tuple(range(len(skeleton.joints))), inverses.clip(-1e18, 1e18).astype(np.float64))


def _influences(rows: Floats, geometry: VertexData, rig: MappedSkeleton) -> dict[str, Floats]:
    rows = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
    vertices = checked_indices(rows[:, 0], geometry.count, "vertex", geometry.where)
    bones = rows[:, 1].astype(int).tolist()
    if absent := set(bones) - rig.nodes.keys():
        message = f"vertices follow bone {min(absent)}, which the skeleton lacks"
        fix = "export the mesh and its skeleton together"
        raise ContentError(geometry.where, "bad-value", message, fix=fix)
    nodes = np.array([rig.nodes[bone] for bone in bones])
    # As in OGRE, a vertex keeps its four strongest bones.
    rank = np.arange(len(vertices)) - np.searchsorted(vertices, vertices)
    kept = rank < 4
    joints, weights = np.zeros((2, geometry.count, 4), np.float32)
    joints[vertices[kept], rank[kept]] = nodes[kept]
    weights[vertices[kept], rank[kept]] = rows[kept, 2]
    return limit_influences(joints, weights, rig.nodes[min(bones)])
