"""The outlines of bodies, read from the physics libraries, so that they show what collides."""

from typing import Any

from footlight.core.vectors import Color, Vec3
from footlight.debug.lines import Lines
from footlight.physics.dim2.wireframe import rounded_outline
from footlight.physics.null_space import NullSpace
from footlight.physics.system import Physics, Physics2D
from footlight.scene.world import World

DYNAMIC, KINEMATIC, STATIC = Color(1, 0.6, 0), Color(0, 0.8, 1), Color(0.2, 1, 0.2)


def sync_colliders(world: World) -> None:
    for system in _systems(world):
        if (space := system.space()) is not None:
            space.overlap(Vec3(), 0.0, 0, True)  # A query makes the library take in new shapes.


def collider_lines(world: World) -> list[Lines]:
    return [
        lines
        for system in _systems(world)
        if system.ready and not isinstance(system.opened, NullSpace)
        for lines in (_of_rapier if isinstance(system, Physics) else _of_pymunk)(system.opened)
    ]


def _systems(world: World) -> list[Physics | Physics2D]:
    return [each for each in world.systems.values() if isinstance(each, Physics | Physics2D)]


def _of_rapier(space: Any) -> list[Lines]:
    import rapier3d as rp

    pipeline = rp.DebugRenderPipeline(
        rp.DebugRenderMode.COLLIDER_SHAPES | rp.DebugRenderMode.JOINTS
    )
    style, world = pipeline.style, space.world
    style.collider_dynamic_color = rp.DebugColor.from_rgba(*DYNAMIC)
    style.collider_kinematic_color = rp.DebugColor.from_rgba(*KINEMATIC)
    style.collider_fixed_color = style.collider_parentless_color = rp.DebugColor.from_rgba(*STATIC)
    style.sleep_color_multiplier = rp.DebugColor(1, 1, 0.6, 1)
    style.sleep_eligible_color_multiplier = rp.DebugColor(1, 1, 1, 1)
    style.disabled_color_multiplier = rp.DebugColor(1, 1, 1, 0)
    sets = world.rigid_bodies, world.colliders, world.impulse_joints, world.multibody_joints
    ends, colors, _ = pipeline.render_to_arrays(*sets, world.narrow_phase)
    enabled = colors[:, 3] > 0
    return [Lines(ends[enabled].astype(float), colors[enabled])]


def _of_pymunk(space: Any) -> list[Lines]:
    import pymunk

    colors = {pymunk.Body.DYNAMIC: DYNAMIC, pymunk.Body.KINEMATIC: KINEMATIC}
    lines = []
    for shape in space.world.shapes:
        if shape.filter.categories:  # Else it is disabled.
            if isinstance(shape, pymunk.Poly):
                points = shape.get_vertices()
            else:
                points = [shape.offset] if isinstance(shape, pymunk.Circle) else [shape.a, shape.b]
            corners = [complex(*shape.body.local_to_world(point)) for point in points]
            color = colors.get(shape.body.body_type, STATIC)
            lines.append(Lines.of(rounded_outline(corners, shape.radius), color, on_top=True))
    return lines
