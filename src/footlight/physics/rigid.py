"""One rapier body."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import rapier3d as rp

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import Body
from footlight.physics.poses import STILL, TUMBLES
from footlight.physics.space import Actor, Touch

if TYPE_CHECKING:
    from footlight.physics.rapier import RapierSpace

_TYPES = {
    "static": rp.RigidBodyType.FIXED,
    "trigger": rp.RigidBodyType.FIXED,
    "kinematic": rp.RigidBodyType.KINEMATIC_POSITION_BASED,
    "dynamic": rp.RigidBodyType.DYNAMIC,
    "character": rp.RigidBodyType.DYNAMIC,
}
_SENSES = rp.ActiveCollisionTypes.DYNAMIC_FIXED | rp.ActiveCollisionTypes.KINEMATIC_FIXED


def native(vector: Vec3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def groups(layer: int, meets: int) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(layer), rp.Group(meets))


class Rigid(Actor):
    body: Body

    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row)
        self.space, world = space, space.world
        self.handle = world.add_body(rp.RigidBody.dynamic())
        self.rigid = world.rigid_bodies[self.handle]
        self.collider_handle = world.add_collider(rp.Collider.ball(1.0), self.handle)
        self.collider = world.colliders[self.collider_handle]
        self.collider.active_events = rp.ActiveEvents.COLLISION_EVENTS
        self.collider.restitution_combine_rule = rp.CoefficientCombineRule.MAX
        self.collider.friction_combine_rule = rp.CoefficientCombineRule.GEOMETRIC_MEAN
        self._driven = False

    def configure(self, body: Body, layer: int, meets: int) -> None:
        rigid, collider = self.rigid, self.collider
        if self.body is None or body.type != self.body.type:
            rigid.body_type, self._driven = _TYPES[body.type], False
            if body.type != "dynamic":
                rigid.linvel = rigid.angvel = rp.Vec3.zeros()
        self.body = body
        rigid.is_enabled, rigid.ccd_enabled = body.enabled, body.fast
        rigid.gravity_scale = body.gravity_scale
        dampings = (0.0, 0.0) if body.type == "kinematic" else (body.damping, body.angular_damping)
        rigid.linear_damping, rigid.angular_damping = dampings
        free: Any = tuple(axis not in body.lock_position for axis in "xyz")
        rigid.enabled_translations = free
        free = tuple(axis not in body.lock_rotation for axis in "xyz")
        rigid.enabled_rotations = free
        collider.friction, collider.restitution = body.friction, body.bounce
        collider.collision_groups = groups(layer, meets)
        if body.type == "trigger":
            collider.is_sensor, collider.active_collision_types = True, _SENSES
        if body.mass is None:
            collider.density = body.density
        else:
            collider.mass = body.mass
        if body.shape == "mesh" and body.type == "dynamic":
            message = "a dynamic body cannot have the shape 'mesh', and gets its hull"
            fix = "write shape: hull, or build it from several `shapes`"
            self.space.report.warning(body.where, "unsupported", message, fix=fix)

    def fit(self, stretch: Matrix) -> None:
        shape, center = self.space.shapes.of(self.body, self.geometry, stretch)
        self.collider.shape, self.collider.translation_wrt_parent = shape, rp.Vec3(*center)
        self._reshaped()

    def _reshaped(self) -> None:
        self.rigid.recompute_mass_properties_from_colliders(self.space.world.colliders)
        self.rigid.wake_up()
        self.space.stale = True

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        x, y, z, i, j, k, w = pose
        target, rigid = rp.Isometry3((x, y, z), (i, j, k, w)), self.rigid
        if sweep and self.body.type == "kinematic":
            rigid.set_next_kinematic_position(target)
        else:
            rigid.position, self.space.stale = target, True

    @property
    def freedom(self) -> int:
        return TUMBLES if self._driven or self.body.type == "dynamic" else STILL

    @property
    def mass(self) -> float:
        return self.collider.mass

    def velocities(self) -> tuple[Vec3, Vec3]:
        return Vec3(*self.rigid.linvel), Vec3(*self.rigid.angvel)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        rigid = self.rigid
        if self.body.type == "kinematic":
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
            rigid.angvel = rp.Vec3(*angular)

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        rigid = self.rigid
        if point is not None:
            angular += (point - Vec3(*rigid.center_of_mass)).cross(linear)
        if sudden:
            rigid.apply_impulse(native(linear))
            rigid.apply_torque_impulse(native(angular))
        else:
            rigid.add_force(native(linear))
            rigid.add_torque(native(angular))
            self.space.forced.add(self)

    def contact(self, other: "Rigid") -> Touch | None:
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
        return Touch(other.row, point, normal, pair.total_impulse_magnitude())

    def motion_at(self, point: Vec3, dt: float) -> Vec3:
        """Return how fast a point of it will move in the coming step."""
        rigid = self.rigid
        if self.body.type != "kinematic":
            return Vec3(*rigid.velocity_at_point(native(point)))
        then = rigid.predict_position_using_velocity(dt) if self._driven else rigid.next_position
        within = rigid.position.inverse().transform_point(native(point))
        return (Vec3(*then.transform_point(within)) - point) / dt
