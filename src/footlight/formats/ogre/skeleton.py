"""OGRE skeletons: parsing the binary form, and lowering either form to joints and clips."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from footlight.assets.importing import checked, parents_first, unit
from footlight.assets.model import Clip, Joint, Skeleton, Track
from footlight.core.diagnostics import Location
from footlight.core.matrices import Floats
from footlight.formats.ogre.mesh_definition import (
    Animation,
    Bone,
    SkeletonDefinition,
    bad,
    numbers,
)
from footlight.formats.ogre.mesh_stream import Stream

VERSIONS = ("1.10", "1.80")
NO_TURN = (0, 0, 0, 1)
STILL = 1e-6


class Chunk(IntEnum):
    BLEND_MODE = 0x1010
    BONE = 0x2000
    PARENT = 0x3000
    ANIMATION = 0x4000
    BASE = 0x4010
    TRACK = 0x4100
    KEY = 0x4110
    LINK = 0x5000


@dataclass(frozen=True, eq=False)
class Rig:
    skeleton: Skeleton
    nodes: dict[int, int]
    """By OGRE's bone number, which need not put parents first."""


def parse_skeleton(data: bytes, where: Location) -> SkeletonDefinition:
    stream, skeleton = Stream(data, where, "skeleton", VERSIONS), SkeletonDefinition(where)
    for chunk, size in stream.chunks():
        match chunk:
            case Chunk.BLEND_MODE:
                stream.read("H")
            case Chunk.BONE:
                name, (number, *rest) = stream.text(), stream.read("H7f")
                # A bone's stated size leaves out its name.
                scale = stream.read("3f") if size > 30 else (1, 1, 1)
                skeleton.bones[number] = Bone(where, name, (*rest, *scale))
            case Chunk.PARENT:
                child, parent = stream.read("HH")
                if child not in skeleton.bones or parent not in skeleton.bones:
                    raise stream.fault(f"bone {child} or its parent {parent} does not exist")
                skeleton.bones[child].parent = parent
            case Chunk.ANIMATION:
                skeleton.animations.append(_animation(stream, skeleton))
            case Chunk.LINK:
                skeleton.links.append((stream.text(), stream.read("f")[0], where))
            case _:
                raise stream.fault(f"the chunk {chunk:#06x} does not belong here", "syntax")
    return skeleton


def _animation(stream: Stream, skeleton: SkeletonDefinition) -> Animation:
    animation = Animation(stream.where, stream.text(), stream.read("f")[0])
    for chunk, _ in stream.chunks(Chunk.BASE, Chunk.TRACK):
        if chunk == Chunk.BASE:
            stream.text(), stream.read("f")
            skeleton.ignored["base key frames"] = stream.where
            continue
        (bone,) = stream.read("H")
        animation.bone_tracks[bone] = [
            stream.read("11f") if size > 32 else (*stream.read("8f"), 1, 1, 1)
            for _, size in stream.chunks(Chunk.KEY)
        ]
    return animation


def lower_skeleton(
    own: SkeletonDefinition, linked: Iterable[tuple[SkeletonDefinition, float]]
) -> Rig:
    """Return the bones with their clips, and with those borrowed at a scale from others."""
    bones = list(own.bones.items())
    listed = {number: index for index, (number, _) in enumerate(bones)}
    order = parents_first([-1 if b.parent is None else listed[b.parent] for _, b in bones])
    nodes = {bones[index][0]: node for node, index in enumerate(order)}
    for number, bone in bones:
        if number not in nodes:
            raise bad(bone.where, f"the parents of bone {bone.name!r} form a loop", "cycle")
    joints = tuple(_joint(own.bones[number], nodes) for number in nodes)

    clips: dict[str, Clip] = {}
    for source, scale in ((own, 1.0), *linked):
        (factor,) = numbers([scale], "a link's scale", own.where).tolist()
        for animation in source.animations:
            tracks = tuple(_tracks(animation, joints, nodes, factor))
            clips.setdefault(animation.name, Clip(animation.name, length_of(animation), tracks))
    return Rig(checked(Skeleton(joints, tuple(clips.values())), own.where), nodes)


def length_of(animation: Animation) -> float:
    what = f"the length of {animation.name!r}"
    return max(float(numbers(animation.seconds, what, animation.where)), 0.0)


def _joint(bone: Bone, nodes: dict[int, int]) -> Joint:
    rest = numbers(bone.rest, f"bone {bone.name!r}", bone.where)
    position, rotation, scale = rest[:3], unit(rest[3:7], NO_TURN), rest[7:]
    parent = -1 if bone.parent is None else nodes[bone.parent]
    return Joint(bone.name, parent, *(tuple(part.tolist()) for part in (position, rotation, scale)))


def _tracks(
    animation: Animation, joints: tuple[Joint, ...], nodes: dict[int, int], factor: float
) -> Iterator[Track]:
    """Yield tracks for only what moves, so that clips for different limbs can be layered."""
    what = f"clip {animation.name!r}"
    for bone, rows in animation.bone_tracks.items():
        if bone not in nodes:
            raise bad(animation.where, f"{what} moves bone {bone}, which does not exist")
        if not rows:
            continue
        keys = numbers(rows, what, animation.where)
        keys = keys[np.argsort(keys[:, 0], kind="stable")]
        node, joint, times = nodes[bone], joints[nodes[bone]], keys[:, 0].copy()
        turns, moves, growth = unit(keys[:, 1:5], NO_TURN), keys[:, 5:8], keys[:, 8:] - 1
        if np.abs(moves).max() > STILL:
            positions = moves * factor + joint.position
            yield Track(node, "position", times, numbers(positions, what, animation.where))
        if np.abs(turns[:, :3]).max() > STILL:
            yield Track(node, "rotation", times, _turned(joint.rotation, turns))
        if np.abs(growth).max() > STILL:
            scales = (1 + growth * factor) * joint.scale
            yield Track(node, "scale", times, numbers(scales, what, animation.where))


def _turned(rest: tuple[float, ...], turns: Floats) -> Floats:
    """Return the quaternion products rest · turn."""
    x, y, z, w = rest
    product = [[w, z, -y, -x], [-z, w, x, -y], [y, -x, w, -z], [x, y, z, w]]
    return turns @ np.array(product, np.float32)
