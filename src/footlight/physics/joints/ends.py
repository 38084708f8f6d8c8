"""Which bodies a joint links, and where it lies in them."""

import math
from typing import Any, NamedTuple

from footlight.core._native import split_matrix
from footlight.core.data import EntityRef
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import transform_points
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body, Body2D
from footlight.physics.joints.component import ANGULAR, DISTANCE, Frames, Joint
from footlight.physics.state import SavedPose
from footlight.scene.world import ROOT, World

X, Z = Vec3(1, 0, 0), Vec3(0, 0, 1)


class Ends(NamedTuple):
    """Rows; ROOT is the world."""

    body: int
    other_body: int
    other: int
    """The entity that the joint names, which may lie under `other_body`."""
    planar: bool


def fault(joint: Joint, message: str, fix: str) -> ContentError:
    return ContentError(joint.where, "bad-joint", message, fix=fix)


def referenced_row(world: World, joint: Joint, reference: Any) -> int:
    """Return the row of an entity that a joint names, or raise ContentError."""
    if isinstance(reference, EntityRef):
        if row := world.rows.get(reference.id):
            return row
        cause, fix = f"the id {reference.id}, which no entity has", "give another entity's `id`"
    else:
        cause, fix = "an entity that has been destroyed", "give it a live one"
        try:
            if reference.__reference__() is not None:
                if (found := reference.__entity_row__())[0] is world:
                    return int(found[1])
                cause, fix = "an entity of another scene", "give it one of this scene"
        except RuntimeError:
            cause, fix = "an entity that was never added to a scene", "call scene.add with it"
    raise fault(joint, f"this joint names {cause}", f"{fix}; with no `other` it joins the world")


def body_above(world: World, row: int) -> tuple[int, set[bool]]:
    """Return the nearest of an entity and its ancestors with a body, and whether that is 2D."""
    while row:
        planar = {kind is Body2D for kind in (Body, Body2D) if row in world.table(kind).rows}
        if collider := world.colliders.supplied.get(row):
            planar.add(collider.axes == 2)
        if planar:
            return row, planar
        row = world.store.parent(row)
    return ROOT, set()


def find_ends(world: World, row: int, joint: Joint) -> Ends:
    """Raise ContentError if it links nothing."""
    held = row if joint.body is None else referenced_row(world, joint, joint.body)
    other = ROOT if joint.other is None else referenced_row(world, joint, joint.other)
    (body, planar), (other_body, other_planar) = body_above(world, held), body_above(world, other)
    if not body:
        fix = "give it `body: dynamic` or `body2d: dynamic`, or a parent with one"
        raise fault(joint, f"{_label(world, held)} has a joint but no body", fix)
    if other and not other_body:
        fix = "give it a body, such as a static one; with no `other` it joins the world"
        raise fault(joint, f"this joint's other end, {_label(world, other)}, has no body", fix)
    if body == other_body:
        raise fault(joint, "this joint links a body to itself", "give `other` another body")
    if other and not (planar := planar & other_planar):
        raise fault(joint, "this joint links a 3D body to a 2D one", "give both the same kind")
    return Ends(body, other_body, other, min(planar))


def _label(world: World, row: int) -> str:
    return repr(world.names[row]) if world.names[row] else f"entity {world.ids[row]}"


def pose_of(world: World, row: int, *, planar: bool) -> SavedPose:
    """Return an entity's pose in the world, as its body has it."""
    if row == ROOT:
        return SavedPose()
    pose = SavedPose.of(split_matrix(world.store.matrix(row))[0])
    if planar:
        return SavedPose(pose.position.replace(z=0), Quat.about(Z, pose.orientation.euler().z))
    return pose


def composed(outer: SavedPose, inner: SavedPose) -> SavedPose:
    turn = outer.orientation
    return SavedPose(outer.position + turn * inner.position, turn * inner.orientation)


def relative(outer: SavedPose, pose: SavedPose) -> SavedPose:
    back = outer.orientation.inverse()
    return SavedPose(back * (pose.position - outer.position), back * pose.orientation)


def frames_in_world(world: World, row: int, joint: Joint, other: int, *, planar: bool) -> Frames:
    """Return where a joint would have its two frames, if it were made now."""
    matrix = world.matrix(row)
    anchor = far = Vec3(*transform_points(matrix, [tuple(joint.anchor)])[0])
    if joint.other_anchor is not None or (other and joint.type in DISTANCE):
        far = Vec3(*transform_points(world.matrix(other), [tuple(joint.other_anchor or Vec3())])[0])
    axis = pose_of(world, row, planar=False).orientation * joint.axis.normalized()
    if planar:
        anchor, far = anchor.replace(z=0), far.replace(z=0)
        axis = Z if joint.type in ANGULAR else axis.replace(z=0).normalized() or X
    normal = X.cross(axis)
    angle = math.degrees(math.atan2(normal.length(), axis.x))
    turn = Quat.about(normal if normal.length() > 1e-9 else Z, angle)
    return Frames(SavedPose(anchor, turn), SavedPose(far, turn), (far - anchor).length())
