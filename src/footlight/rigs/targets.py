"""Finding a rig's target, and placing what a rig moves."""

from typing import cast

from footlight.core._native import Placed
from footlight.core.diagnostics import Diagnostic
from footlight.core.kinds import Referable
from footlight.core.matrices import affine_inverse, transform_points, transform_rotation
from footlight.core.vectors import Quat, Vec3
from footlight.rigs.components import Targeted, TargetObject, target_reference
from footlight.scene.world import ROOT, World


def target_row(world: World, rig: Targeted) -> int | None:
    """Return the target's row: ROOT if it names none, and None if that is not in the scene."""
    if rig.target is None:
        return ROOT
    if target_error(world, rig):
        return None
    return world.rows.get(target_reference(rig.target).id)


def target_error(world: World, rig: Targeted) -> Diagnostic | None:
    """Return the error for a target that is not in this scene. It may still be added."""
    if not isinstance(rig.target, Referable):
        return None
    target = cast("TargetObject", rig.target)
    try:
        if target.__reference__() is None or target.__entity_row__()[0] is world:
            return None
        cause, fix = "belongs to another scene", "give it an entity of this scene"
    except RuntimeError:
        cause, fix = "was never added to a scene", "call scene.add with the target"
    message = f"the target of {rig.key}, a {type(target).__name__}, {cause}"
    return Diagnostic("error", rig.where, "bad-value", message, fix)


def set_world_pose(world: World, row: int, position: Vec3 | None, facing: Quat | None) -> None:
    """Set an entity's position in the world, its orientation, or both."""
    if (parent := world.store.parent(row)) != ROOT:
        inverse = affine_inverse(world.matrix(parent))
        position = None if position is None else Vec3(*transform_points(inverse, position))
        facing = None if facing is None else transform_rotation(inverse, facing)
    world.store.bind(place := Placed(), row)
    if position is not None:
        place.position = position
    if facing is not None:
        place.orientation = facing
