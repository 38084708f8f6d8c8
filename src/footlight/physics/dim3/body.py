"""One rapier body."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import rapier3d as rp

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import Body
from footlight.physics.dim3.shapes import FittedShape
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.space import ContactPoint, PhysicsBody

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


def as_tuple(vector: Vec3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def only_colliders(handles: Sequence[rp.ColliderHandle]) -> rp.QueryFilter:
    return rp.QueryFilter().predicate(lambda handle, _: handle in handles)


def groups(layer: int, mask: int) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(layer), rp.Group(mask))


class RapierBody(PhysicsBody):
    component: Body
    fitted: FittedShape
    """The shape that the solver keeps out of others."""
    reach: float
    """The radius of a sphere around it, about its origin."""

    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row)
        self.space, world = space, space.world
        self.handle = world.add_body(rp.RigidBody.dynamic().allow_fast_rotation(True))
        self.rigid = world.rigid_bodies[self.handle]
        self.collider_handle = space.add_collider(self, rp.Collider.ball(1.0))
        self.collider = world.colliders[self.collider_handle]
        self.collider.active_events = rp.ActiveEvents.COLLISION_EVENTS
        self.surface: rp.SharedShape | None = None
        """Its exposed faces, if some are buried."""
        self.coarse = False
        """Whether `FittedShape.coarse` stands in for its triangles."""
        self._extras: list[rp.ColliderHandle] = []
        """Colliders that the solver uses in place of the main one, which serves for queries."""

    def configure(self, component: Body, layer: int, mask: int) -> None:
        rigid, collider = self.rigid, self.collider
        if self.component is None or component.type != self.component.type:
            rigid.body_type, self._driven = _TYPES[component.type], False
            if component.type != "dynamic":
                rigid.linvel = rigid.angvel = rp.Vec3.zeros()
        super().configure(component, layer, mask)
        rigid.is_enabled = component.enabled
        self.static_filter = rp.QueryFilter(_STATIC_SOLIDS, groups(layer, mask))
        rigid.gravity_scale = component.gravity_scale
        dampings = (
            (0.0, 0.0)
            if component.type == "kinematic"
            else (component.damping, component.angular_damping)
        )
        rigid.linear_damping, rigid.angular_damping = dampings
        free: Any = tuple(axis not in component.lock_position for axis in "xyz")
        rigid.enabled_translations = free
        free = tuple(axis not in component.lock_rotation for axis in "xyz")
        rigid.enabled_rotations = free
        for handle in rigid.colliders:
            self._apply_material(self.space.world.colliders[handle])
        if component.type == "trigger":
            collider.is_sensor, collider.active_collision_types = True, _SENSES
        if component.shape == "mesh" and component.type == "dynamic":
            message = "a dynamic body cannot have the shape 'mesh', and gets its hull"
            fix = "write shape: hull, or build it from several `shapes`"
            self.space.report.warning(component.where, "unsupported", message, fix=fix)

    def _apply_material(self, collider: rp.Collider) -> None:
        collider.friction, collider.restitution = self.component.friction, self.component.bounce
        collider.restitution_combine_rule = rp.CoefficientCombineRule.MAX
        collider.friction_combine_rule = rp.CoefficientCombineRule.GEOMETRIC_MEAN
        collider.collision_groups = groups(*self.layers)

    @property
    def solid_handles(self) -> list[rp.ColliderHandle]:
        """The colliders that the solver keeps out of others."""
        return self._extras or [self.collider_handle]

    def set_surface(self, surface: rp.SharedShape | None) -> None:
        """Have the solver use these faces in place of its shape's flat ones."""
        if surface is self.surface:
            return
        self.surface, self.space.stale = surface, True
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
            self.coarse, self.space.stale, fitted = coarse, True, self.fitted
            self.collider.shape = fitted.coarse if coarse else self.surface or fitted.shape

    def _add_extra(self, shape: rp.SharedShape, center: Vec3) -> rp.Collider:
        builder = rp.Collider.new(shape).translation(as_tuple(center)).density(0.0)
        self._extras.append(self.space.add_collider(self, builder))
        return self.space.world.colliders[self._extras[-1]]

    def inner_point(self) -> Vec3:
        """Return a point of the world that is deep inside it."""
        return Vec3(*self.rigid.position.transform_point(as_tuple(self.fitted.inner_center)))

    def fit(self, stretch: Matrix) -> None:
        fitted = self.space.shapes.of(self.component, self.geometry, stretch)
        if self.surface is not None and fitted is not self.fitted:
            self.set_surface(None)
        self.fitted, self.coarse = fitted, False
        self.collider.shape = (fitted.is_mesh and self.surface) or fitted.shape
        self.collider.translation_wrt_parent = rp.Vec3(*fitted.center)
        self.reach = fitted.center.length() + fitted.radius
        self._reshaped(fitted.mass_shape)

    def _reshaped(self, mass_shape: rp.SharedShape | None = None) -> None:
        component = self.component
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
        self.rigid.wake_up()
        self.space.stale = True
        self.space.sweeper.note(self)

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        x, y, z, i, j, k, w = pose
        target, rigid = rp.Isometry3((x, y, z), (i, j, k, w)), self.rigid
        if sweep and self.component.type == "kinematic":
            rigid.set_next_kinematic_position(target)
        else:
            rigid.position, self.space.stale = target, True
            if sweep:
                self.space.trigger_moved = True
            else:
                self.space.sweeper.note(self, pose)

    def stop_at(self, pose: Sequence[float]) -> None:
        """Put it back where it ran into something."""
        x, y, z, i, j, k, w = pose
        self.rigid.position, self.space.stale = rp.Isometry3((x, y, z), (i, j, k, w)), True
        # The solver holds a body's inertia still for a step. A rod that an impact has set whirling
        # gains energy from that without end, unless it is kept to an eighth of a turn a step.
        if self.fitted.radius > SLENDER * self.fitted.thickness and not self._rolls():
            self.rigid.allow_fast_rotation = False

    def _rolls(self) -> bool:
        """Tell whether it is a cylinder or a capsule that spins about its own axis."""
        spin = Vec3(*self.rigid.rotation.inverse().transform_vector(self.rigid.angvel))
        return not self.fitted.faces and abs(spin.y) >= 0.9 * spin.length()

    def retrace(self, start: Sequence[float]) -> bool:
        self.space.sweeper.note(self, start)
        return True

    def box(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return the least and the greatest corner of the box around it."""
        pose = self.rigid.position * rp.Isometry3(as_tuple(self.fitted.center))
        box = self.fitted.shape.compute_aabb(pose)
        return tuple(box.mins), tuple(box.maxs)

    def extent(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return a box around its solid shape, measured from its origin, however it turns."""
        return (-self.reach,) * 3, (self.reach,) * 3

    def solves(self, point: Vec3) -> bool:
        """Tell whether the solver keeps others out of it at a point of its surface."""
        return True

    def undo_gravity_gain(self, distance: Vec3, normal: Vec3) -> None:
        """Remove the speed that gravity added over the distance by which it was put back."""
        velocity = Vec3(*self.rigid.linvel)
        closing = -velocity.dot(normal)
        gained = 2 * self.space.gravity.dot(distance) * self.rigid.gravity_scale
        if closing > 0 and gained < closing**2:
            self.rigid.linvel = rp.Vec3(
                *(velocity + normal * (closing - math.sqrt(closing**2 - gained)))
            )

    @property
    def mass(self) -> float:
        return self.collider.mass

    def velocities(self) -> tuple[Vec3, Vec3]:
        return Vec3(*self.rigid.linvel), Vec3(*self.rigid.angvel)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        rigid = self.rigid
        if self.component.type == "kinematic":
            kept = self.velocities() if self._driven else (Vec3(), Vec3())
            linear, angular = (
                old if new is None else new
                for new, old in zip((linear, angular), kept, strict=True)
            )
            self._driven = bool(linear or angular)
            by_velocity = rp.RigidBodyType.KINEMATIC_VELOCITY_BASED
            rigid.body_type = by_velocity if self._driven else _TYPES["kinematic"]
        if linear is not None:
            rigid.linvel = rp.Vec3(*linear)
        if angular is not None:
            rigid.angvel, rigid.allow_fast_rotation = rp.Vec3(*angular), True

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, as_impulse: bool) -> None:
        rigid = self.rigid
        if point is not None:
            angular += (point - Vec3(*rigid.center_of_mass)).cross(linear)
        if angular:
            rigid.allow_fast_rotation = True
        if as_impulse:
            rigid.apply_impulse(as_tuple(linear))
            rigid.apply_torque_impulse(as_tuple(angular))
        else:
            rigid.add_force(as_tuple(linear))
            rigid.add_torque(as_tuple(angular))
            self.space.forced.add(self)

    def contact(self, other: "RapierBody") -> ContactPoint | None:
        pair = self.space.world.narrow_phase.contact_pair(
            self.collider_handle, other.collider_handle
        )
        manifolds = [m for m in pair.manifolds if m.data.solver_contacts] if pair else []
        if pair is None or not manifolds:
            return None
        data = min(manifolds, key=lambda m: min(point.dist for point in m.points)).data
        first = pair.collider1 == other.collider_handle
        bodies = self.space.world.rigid_bodies
        ends = [data.solver_contact_world_points(c, bodies) for c in data.solver_contacts]
        point = sum((Vec3(*end[not first]) for end in ends), Vec3()) / len(ends)
        normal = Vec3(*data.normal) * (1 if first else -1)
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
            return Vec3(*rigid.velocity_at_point(as_tuple(point)))
        then = rigid.predict_position_using_velocity(dt) if self._driven else rigid.next_position
        within = rigid.position.inverse().transform_point(as_tuple(point))
        return (Vec3(*then.transform_point(within)) - point) / dt
