"""One rapier body."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import rapier3d as rp

from footlight.core._native import vector_from_rapier, vector_to_tuple
from footlight.core.matrices import Matrix
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body
from footlight.physics.dim3.shapes import FittedShape
from footlight.physics.dim3.tessellation import triangles_of
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.poses import Pose
from footlight.physics.space import DISABLED, ContactPoint, PhysicsBody

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

SLENDER = 3.0
_TYPES = {
    "static": rp.RigidBodyType.FIXED,
    "trigger": rp.RigidBodyType.FIXED,
    "kinematic": rp.RigidBodyType.KINEMATIC_POSITION_BASED,
    "dynamic": rp.RigidBodyType.DYNAMIC,
    "character": rp.RigidBodyType.DYNAMIC,
}
_SENSES = rp.ActiveCollisionTypes.DYNAMIC_FIXED | rp.ActiveCollisionTypes.KINEMATIC_FIXED
_STATIC_SOLIDS = rp.QueryFilterFlags.ONLY_FIXED | rp.QueryFilterFlags.EXCLUDE_SENSORS
_NEW = Body()
"""The type, the locks and the damping that `_BODY` has."""
_BODY = rp.RigidBody.dynamic().allow_fast_rotation(True).angular_damping(_NEW.angular_damping)
as_tuple, as_vec3 = vector_to_tuple, vector_from_rapier
"""Rapier is slow to read its own vectors, and to iterate them."""


def _builder(shape: rp.SharedShape) -> rp.ColliderBuilder:
    rules = rp.CoefficientCombineRule
    builder = rp.Collider.new(shape).restitution_combine_rule(rules.MAX)
    return builder.friction_combine_rule(rules.GEOMETRIC_MEAN)


_COLLIDER = _builder(rp.SharedShape.ball(1.0)).active_events(rp.ActiveEvents.COLLISION_EVENTS)


def only_colliders(handles: Sequence[rp.ColliderHandle]) -> rp.QueryFilter:
    return rp.QueryFilter().predicate(lambda handle, _: handle in handles)


@lru_cache(256)
def groups(layer: int, mask: int) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(layer), rp.Group(mask))


@lru_cache(256)
def query_filter(layers: int, triggers: bool) -> rp.QueryFilter:
    flags = None if triggers else rp.QueryFilterFlags.EXCLUDE_SENSORS
    return rp.QueryFilter(flags, groups(EVERY_LAYER, layers))


@lru_cache(256)
def _static_filter(layer: int, mask: int) -> rp.QueryFilter:
    return rp.QueryFilter(_STATIC_SOLIDS, groups(layer, mask))


def _free(locked: tuple[str, ...]) -> tuple[bool, bool, bool]:
    return "x" not in locked, "y" not in locked, "z" not in locked


class RapierBody(PhysicsBody):
    component: Body
    fitted: FittedShape
    """The shape that the solver keeps out of others."""
    reach: float
    """The radius of a sphere around it, about its origin."""

    on_course = False
    """Whether it follows a navigation path over a slope in this step. The path keeps it off walls,
    so it is swept against static bodies only if it is fast."""
    assumed_contact: "RapierBody | None" = None
    """The terrain that a ray shows it to stand on, and that rapier finds no contacts with."""

    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row)
        self.space, world = space, space.world
        self.handle = world.add_body(_BODY)
        self.rigid = world.rigid_bodies[self.handle]
        self.collider_handle = space.add_collider(self, _COLLIDER)
        self.collider = world.colliders[self.collider_handle]
        self.surface: rp.SharedShape | None = None
        """Its exposed faces, if some are buried."""
        self._motion = _NEW.gravity_scale, _NEW.damping, _NEW.angular_damping
        """What rapier has of these. Each of its setters takes as long as ten lines of Python."""
        self.coarse = False
        """Whether `FittedShape.coarse` stands in for its triangles."""
        self._extras: list[rp.ColliderHandle] = []
        """Colliders that the solver uses in place of the main one, which serves for queries."""

    def configure(self, component: Body, layer: int, mask: int) -> None:
        rigid, collider = self.rigid, self.collider
        old = self.component or _NEW
        if component.type != old.type:
            rigid.body_type, self._driven = _TYPES[component.type], False
            self.space.driven.discard(self)
            if component.type != "dynamic":
                rigid.linvel = rigid.angvel = as_tuple((0, 0, 0))
        super().configure(component, layer, mask)
        if component.enabled != old.enabled:
            rigid.is_enabled = component.enabled
            # Rapier would enable its colliders, and let queries find them, only in the next step.
            for each in self._colliders() if component.enabled else ():
                each.is_enabled = False
                each.is_enabled = True
        if component.lock_position != old.lock_position:
            rigid.enabled_translations = _free(component.lock_position)
        if component.lock_rotation != old.lock_rotation:
            rigid.enabled_rotations = _free(component.lock_rotation)
        self._apply_tuning()
        if component.type == "trigger":
            collider.is_sensor, collider.active_collision_types = True, _SENSES
        if component.shape == "mesh" and component.type == "dynamic":
            message = "a dynamic body cannot have the shape 'mesh', and gets its hull"
            fix = "write shape: hull, or build it from several `shapes`"
            self.space.report.warning(component.where, "unsupported", message, fix=fix)

    def tune(self, component: Body) -> None:
        old = self.component
        if component.friction != old.friction or component.bounce != old.bounce:
            # Rapier works out a contact's friction anew, and wakes its bodies, if a shape changes.
            for collider in self._colliders():
                collider.shape = collider.shape
        self.component = component
        self._apply_tuning()
        if component.mass != old.mass or component.density != old.density:
            self._weigh()
        self.rigid.wake_up()

    def _apply_tuning(self) -> None:
        rigid, component = self.rigid, self.component
        damped = component.type != "kinematic"
        damping = component.damping * damped, component.angular_damping * damped
        if (motion := (component.gravity_scale, *damping)) != self._motion:
            rigid.gravity_scale, rigid.linear_damping, rigid.angular_damping = self._motion = motion
        for collider in self._colliders():
            self._apply_material(collider)

    def _colliders(self) -> list[rp.Collider]:
        if not self._extras:
            return [self.collider]
        return [self.collider, *map(self.space.world.colliders.__getitem__, self._extras)]

    def _apply_material(self, collider: rp.Collider) -> None:
        collider.friction, collider.restitution = self.component.friction, self.component.bounce
        # Rapier's queries would find a disabled body until the next step.
        collider.collision_groups = groups(0, 0) if self.kind == DISABLED else groups(*self.layers)

    @property
    def static_filter(self) -> rp.QueryFilter:
        """Admits the static bodies that it collides with."""
        return _static_filter(*self.layers)

    @property
    def handles(self) -> list[rp.ColliderHandle]:
        return [self.collider_handle, *self._extras]

    @property
    def solid_handles(self) -> list[rp.ColliderHandle]:
        """The colliders that the solver keeps out of others."""
        return self._extras or [self.collider_handle]

    def set_surface(self, surface: rp.SharedShape | None) -> None:
        """Have the solver use these faces in place of its shape's flat ones."""
        if surface is self.surface:
            return
        self.surface = surface
        self.note_change()
        if self.fitted.is_mesh:
            self.collider.shape, self.coarse = surface or self.fitted.shape, False
            return
        while self._extras:
            self.space.remove_collider(self._extras.pop())
        for shape in filter(None, (surface, self.fitted.rest) if surface else ()):
            self._apply_material(self._add_extra(shape, self.fitted.center))
        self.collider.solver_groups = groups(0, 0) if surface else groups(EVERY_LAYER, EVERY_LAYER)

    def set_coarse(self, coarse: bool) -> None:
        if coarse != self.coarse:
            self.coarse, fitted = coarse, self.fitted
            self.note_change()
            self.collider.shape = fitted.coarse if coarse else self.surface or fitted.shape

    def _add_extra(self, shape: rp.SharedShape, center: Vec3) -> rp.Collider:
        builder = _builder(shape).translation(as_tuple(center)).density(0.0)
        self._extras.append(self.space.add_collider(self, builder))
        return self.space.world.colliders[self._extras[-1]]

    def inner_point(self) -> Vec3:
        """Return a point of the world that is deep inside it."""
        return as_vec3(self.rigid.position.transform_point(as_tuple(self.fitted.inner_center)))

    def fit(self, stretch: Matrix) -> None:
        fitted = self.space.shapes.of(self.component, self.geometry, stretch)
        if self.surface is not None and fitted is not self.fitted:
            self.set_surface(None)
        self.fitted, self.coarse = fitted, False
        self.collider.shape = (fitted.is_mesh and self.surface) or fitted.shape
        self.collider.translation_wrt_parent = as_tuple(fitted.center)
        if fitted.center:  # Or queries would find it there only after the next step.
            self.collider.position = self.rigid.position * rp.Isometry3(as_tuple(fitted.center))
        self.reach = fitted.center.length() + fitted.radius
        self._reshaped()

    def _reshaped(self) -> None:
        self._weigh()
        self.rigid.wake_up()
        self.note_change()
        self.space.sweeper.note(self)

    def note_change(self) -> None:
        """Have queries take in its present pose and colliders."""
        self.space.index.changed[self] = None

    @property
    def _mass_shape(self) -> rp.SharedShape | None:
        return self.fitted.mass_shape

    def _weigh(self) -> None:
        component, mass_shape = self.component, self._mass_shape
        if mass_shape is not None:
            volume = mass_shape.mass_properties(1.0).mass
            density = (
                component.density if component.mass is None else component.mass / max(volume, 1e-20)
            )
            self.collider.mass_properties = mass_shape.mass_properties(density)
        elif component.mass is None:
            self.collider.density = component.density
        else:
            self.collider.mass = component.mass
        self.rigid.recompute_mass_properties_from_colliders(self.space.world.colliders)

    def place(self, pose: Any, *, sweep: bool) -> None:
        rigid, space = self.rigid, self.space
        if sweep and self.component.type == "kinematic":
            rigid.set_next_kinematic_translation(pose[:3])
            rigid.set_next_kinematic_rotation(pose[3:])
            space.kinematic_moved = True
            return
        rigid.translation, rigid.rotation = pose[:3], pose[3:]
        if sweep:
            space.trigger_moved, space.index.moved_triggers[self] = True, None
        else:
            self.note_change()
            space.sweeper.teleport(self, pose)

    def stop_at(self, pose: Any) -> None:
        """Put it back where it ran into something."""
        self.rigid.translation, self.rigid.rotation = pose[:3], pose[3:]
        self.note_change()
        # The solver holds a body's inertia still for a step. A rod that an impact has set whirling
        # gains energy from that without end, unless it is kept to an eighth of a turn a step.
        if self.fitted.radius > SLENDER * self.fitted.thickness and not self._rolls():
            self.rigid.allow_fast_rotation = False

    def _rolls(self) -> bool:
        """Tell whether it is a cylinder or a capsule that spins about its own axis."""
        spin = as_vec3(self.rigid.rotation.inverse().transform_vector(self.rigid.angvel))
        return not self.fitted.faces and abs(spin.y) >= 0.9 * spin.length()

    def retrace(self, start: Pose) -> bool:
        self.space.sweeper.teleport(self, start)
        self.space.sweeper.retracing = True
        return True

    def box(self) -> tuple[float, ...]:
        """Return the least and the greatest corner of the box around it."""
        pose = self.rigid.position * rp.Isometry3(as_tuple(self.fitted.center))
        box = self.fitted.shape.compute_aabb(pose)
        return box.mins.to_tuple() + box.maxs.to_tuple()

    def triangles_now(self) -> Callable[[], Matrix]:
        """Return a function that gives its triangles in the world, as it stands now."""
        pose = self.rigid.position * rp.Isometry3(as_tuple(self.fitted.center))
        mirrored = bool(np.linalg.det(self.system.world.matrix(self.row)) < 0)
        return partial(triangles_of, self.fitted.shape, pose, mirrored=mirrored)

    def ray_target(self) -> tuple[float, ...]:
        """Return `shapes.ray_target` of what queries find."""
        return self.fitted.ray_target

    def extent(self) -> tuple[float, ...]:
        """Return a box around its solid shape, measured from its origin, however it turns."""
        return (-self.reach,) * 3 + (self.reach,) * 3

    def solves(self, point: Vec3) -> bool:
        """Tell whether the solver keeps others out of it at a point of its surface."""
        return True

    def undo_gravity_gain(self, distance: Vec3, normal: Vec3) -> None:
        """Remove the speed that gravity added over the distance by which it was put back."""
        velocity = as_vec3(self.rigid.linvel)
        closing = -velocity.dot(normal)
        gained = 2 * self.space.gravity.dot(distance) * self.rigid.gravity_scale
        if closing > 0 and gained < closing**2:
            self.rigid.linvel = as_tuple(
                velocity + normal * (closing - math.sqrt(closing**2 - gained))
            )

    @property
    def mass(self) -> float:
        return self.collider.mass

    @property
    def center_of_mass(self) -> Vec3:
        """In its own axes."""
        return as_vec3(self.rigid.local_center_of_mass)

    def moment(self, axis: Vec3, point: Vec3) -> float:
        properties = self.rigid.mass_properties
        along = properties.principal_inertia_local_frame.inverse().transform_vector(as_tuple(axis))
        central = sum(a * a * b for a, b in zip(along, properties.principal_inertia, strict=True))
        return max(
            central + self.mass * (self.center_of_mass - point).cross(axis).length() ** 2, 1e-12
        )

    def pose(self) -> tuple[Vec3, Quat]:
        return as_vec3(self.rigid.translation), Quat(*self.rigid.rotation.to_tuple())

    def local_box(self) -> Matrix:
        """Return the least and the greatest corner of its shape, in its own axes."""
        box = self.fitted.shape.compute_aabb(rp.Isometry3(as_tuple(self.fitted.center)))
        return np.array([box.mins.to_tuple(), box.maxs.to_tuple()])

    def probe(self, start: Vec3, direction: Vec3, reach: float) -> ContactPoint | None:
        """Return the first thing along a ray that it collides with."""
        space, flags = self.space, rp.QueryFilterFlags.EXCLUDE_SENSORS
        only = rp.QueryFilter(flags, groups(*self.layers), None, self.handle)
        if self.joined:
            only = only.predicate(lambda it, _: space.by_collider[it.index] not in self.joined)
        space.index.refreshed()
        return space.cast(start, direction, reach, only)

    def linear_velocity(self) -> Vec3:
        return as_vec3(self.rigid.linvel)

    def angular_velocity(self) -> Vec3:
        return as_vec3(self.rigid.angvel)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        rigid = self.rigid
        if self.component.type == "kinematic":
            if linear is None:
                linear = self.linear_velocity() if self._driven else Vec3()
            if angular is None:
                angular = self.angular_velocity() if self._driven else Vec3()
            self._driven, self.space.kinematic_moved = bool(linear or angular), True
            (self.space.driven.add if self._driven else self.space.driven.discard)(self)
            by_velocity = rp.RigidBodyType.KINEMATIC_VELOCITY_BASED
            rigid.body_type = by_velocity if self._driven else _TYPES["kinematic"]
        if linear is not None:
            rigid.linvel = as_tuple(linear)
        if angular is not None:
            rigid.angvel, rigid.allow_fast_rotation = as_tuple(angular), True

    def set_linear_velocity(self, triple: Any) -> None:
        self.rigid.linvel = triple

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, as_impulse: bool) -> None:
        rigid = self.rigid
        if point is not None:
            angular += (point - as_vec3(rigid.center_of_mass)).cross(linear)
        if angular:
            rigid.allow_fast_rotation = True
            (rigid.apply_torque_impulse if as_impulse else rigid.add_torque)(as_tuple(angular))
        if linear:
            (rigid.apply_impulse if as_impulse else rigid.add_force)(as_tuple(linear))
        if not as_impulse:
            self.space.forced.add(self)

    def contact(self, other: "RapierBody") -> ContactPoint | None:
        if other.assumed_contact is self and (touch := other.contact(self)):
            return touch._replace(row=other.row, normal=-touch.normal)
        pairs = self.space.contact_pairs(self, other)
        manifolds = [(p, m) for p in pairs for m in p.manifolds if m.data.solver_contacts]
        if not manifolds:
            return None
        pair, deepest = min(manifolds, key=lambda it: min(point.dist for point in it[1].points))
        data, first = deepest.data, pair.collider1 in other.handles
        bodies = self.space.world.rigid_bodies
        ends = [data.solver_contact_world_points(c, bodies) for c in data.solver_contacts]
        point = sum((as_vec3(end[not first]) for end in ends), Vec3()) / len(ends)
        normal = as_vec3(data.normal) * (1 if first else -1)
        find = self.space.world.narrow_phase.contact_pair
        solid = (
            find(one, another) for one in self.solid_handles for another in other.solid_handles
        )
        return ContactPoint(
            other.row, point, normal, sum(p.total_impulse_magnitude() for p in solid if p)
        )

    def motion_at(self, point: Vec3, dt: float) -> Vec3:
        """Return how fast a point of it will move in the coming step."""
        rigid = self.rigid
        if self.component.type != "kinematic":
            return as_vec3(rigid.velocity_at_point(as_tuple(point)))
        then = rigid.predict_position_using_velocity(dt) if self._driven else rigid.next_position
        within = rigid.position.inverse().transform_point(as_tuple(point))
        return (as_vec3(then.transform_point(within)) - point) / dt
