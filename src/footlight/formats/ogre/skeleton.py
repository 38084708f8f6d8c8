"""OGRE skeletons: parsing the binary form, and lowering either form to joints and clips."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from footlight.assets.importing import checked_skeleton, parents_first, unit
from footlight.assets.model import Clip, Joint, Skeleton, Track
from footlight.assets.repairs import BAD_NUMBER, FIX, bad_numbers, finite
from footlight.core.diagnostics import Diagnostics, Location
from footlight.core.matrices import Floats
from footlight.formats.ogre.mesh_definition import (
    Bone,
    MeshAnimation,
    SkeletonDefinition,
    bad_mesh,
    numbers,
)
from footlight.formats.ogre.mesh_stream import ChunkStream

VERSIONS = ("1.10", "1.80")
IDENTITY_ROTATION = (0, 0, 0, 1)
NEUTRAL_REST = (0, 0, 0, *IDENTITY_ROTATION, 1, 1, 1)
MOTION_EPSILON = 1e-6


class SkeletonChunk(IntEnum):
    BLEND_MODE = 0x1010
    BONE = 0x2000
    PARENT = 0x3000
    ANIMATION = 0x4000
    BASE = 0x4010
    TRACK = 0x4100
    KEY = 0x4110
    LINK = 0x5000


@dataclass(frozen=True, eq=False)
class MappedSkeleton:
    skeleton: Skeleton
    nodes: dict[int, int]
    """By OGRE's bone number, which need not put parents first."""


def parse_skeleton(data: bytes, where: Location) -> SkeletonDefinition:
    stream, skeleton = ChunkStream(data, where, "skeleton", VERSIONS), SkeletonDefinition(where)
    for chunk, size in stream.chunks():
        match chunk:
            case SkeletonChunk.BLEND_MODE:
                stream.read("H")
            case SkeletonChunk.BONE:
                name, (number, *rest) = stream.text(), stream.read("H7f")
                # A bone's stated size leaves out its name.
                scale = stream.read("3f") if size > 30 else (1, 1, 1)
                skeleton.bones[number] = Bone(where, name, (*rest, *scale))
            case SkeletonChunk.PARENT:
                child, parent = stream.read("HH")
                if child not in skeleton.bones or parent not in skeleton.bones:
                    raise stream.error(f"bone {child} or its parent {parent} does not exist")
                skeleton.bones[child].parent = parent
            case SkeletonChunk.ANIMATION:
                skeleton.animations.append(_animation(stream, skeleton))
            case SkeletonChunk.LINK:
                skeleton.links.append((stream.text(), stream.read("f")[0], where))
            case _:
                raise stream.error(f"the chunk {chunk:#06x} does not belong here", "syntax")
    return skeleton


def _animation(stream: ChunkStream, skeleton: SkeletonDefinition) -> MeshAnimation:
    animation = MeshAnimation(stream.where, stream.text(), stream.read("f")[0])
    for chunk, _ in stream.chunks(SkeletonChunk.BASE, SkeletonChunk.TRACK):
        if chunk == SkeletonChunk.BASE:
            stream.text(), stream.read("f")
            skeleton.ignored["base key frames"] = stream.where
            continue
        (bone,) = stream.read("H")
        animation.bone_tracks[bone] = [
            stream.read("11f") if size > 32 else (*stream.read("8f"), 1, 1, 1)
            for _, size in stream.chunks(SkeletonChunk.KEY)
        ]
    return animation


def lower_skeleton(
    own: SkeletonDefinition, linked: Iterable[tuple[SkeletonDefinition, float]], report: Diagnostics
) -> MappedSkeleton:
    """Return the bones with their clips, and with those borrowed at a scale from others."""
    bones = list(own.bones.items())
    listed = {number: index for index, (number, _) in enumerate(bones)}
    order = parents_first([-1 if b.parent is None else listed[b.parent] for _, b in bones])
    nodes = {bones[index][0]: node for node, index in enumerate(order)}
    for number, bone in bones:
        if number not in nodes:
            raise bad_mesh(bone.where, f"the parents of bone {bone.name!r} form a loop", "cycle")
    joints = tuple(_joint(own.bones[number], nodes, report) for number in nodes)

    clips: dict[str, Clip] = {}
    for source, scale in ((own, 1.0), *linked):
        (factor,) = finite(np.array([scale]), 1, "a link's scale", own.where, report).tolist()
        for animation in source.animations:
            tracks = tuple(_tracks(animation, joints, nodes, factor, report))
            seconds = length_of(animation, tracks, report)
            clips.setdefault(animation.name, Clip(animation.name, seconds, tracks))
    skeleton = Skeleton(joints, tuple(clips.values()), shear=False)
    return MappedSkeleton(checked_skeleton(skeleton, own.where), nodes)


def length_of(animation: MeshAnimation, tracks: Iterable[Track], report: Diagnostics) -> float:
    """Return a clip's stated length or, if that is a bad number, the time of its last key."""
    last = max((float(track.times.max(initial=0)) for track in tracks), default=0.0)
    what = f"the length of {animation.name!r}"
    return max(float(finite(np.array(animation.seconds), last, what, animation.where, report)), 0.0)


def _joint(bone: Bone, nodes: dict[int, int], report: Diagnostics) -> Joint:
    given = np.array(bone.rest, np.float64)
    if bad_numbers(given[3:7]).any():  # The rest of a quaternion means nothing.
        given[3:7] = np.nan
    rest = finite(given, NEUTRAL_REST, f"bone {bone.name!r}", bone.where, report).astype(np.float32)
    position, rotation, scale = rest[:3], unit(rest[3:7], IDENTITY_ROTATION), rest[7:]
    parent = -1 if bone.parent is None else nodes[bone.parent]
    return Joint(bone.name, parent, *(tuple(part.tolist()) for part in (position, rotation, scale)))


def _tracks(
    animation: MeshAnimation,
    joints: tuple[Joint, ...],
    nodes: dict[int, int],
    factor: float,
    report: Diagnostics,
) -> Iterator[Track]:
    """Yield tracks for only what moves, so that clips for different limbs can be layered."""
    what = f"clip {animation.name!r}"
    for bone, rows in animation.bone_tracks.items():
        if bone not in nodes:
            raise bad_mesh(animation.where, f"{what} moves bone {bone}, which does not exist")
        keys = np.array(rows, np.float32).reshape(-1, 11)
        if (bad := bad_numbers(keys).any(axis=1)).any():
            message = f"{what} has a value that is {BAD_NUMBER}; that key is left out"
            report.warning(animation.where, "bad-value", message, fix=FIX)
        if not len(keys := keys[~bad]):
            continue
        keys = keys[np.argsort(keys[:, 0], kind="stable")]
        node, joint, times = nodes[bone], joints[nodes[bone]], keys[:, 0].copy()
        rotations = unit(keys[:, 1:5], IDENTITY_ROTATION)
        translations, growth = keys[:, 5:8], keys[:, 8:] - 1
        if np.abs(translations).max() > MOTION_EPSILON:
            positions = translations * factor + joint.position
            yield Track(node, "position", times, numbers(positions, what, animation.where))
        if np.abs(rotations[:, :3]).max() > MOTION_EPSILON:
            yield Track(node, "rotation", times, _rotated(joint.rotation, rotations))
        if np.abs(growth).max() > MOTION_EPSILON:
            scales = (1 + growth * factor) * joint.scale
            yield Track(node, "scale", times, numbers(scales, what, animation.where))


def _rotated(rest: tuple[float, ...], rotations: Floats) -> Floats:
    """Return the quaternion products rest · turn."""
    x, y, z, w = rest
    product = [[w, z, -y, -x], [-z, w, x, -y], [y, -x, w, -z], [x, y, z, w]]
    return rotations @ np.array(product, np.float32)
