"""The space of 2D bodies."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pymunk

from footlight.core.matrices import Matrix
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body2D, Physical
from footlight.physics.fitting import THINNEST
from footlight.physics.poses import STILL, TUMBLES
from footlight.physics.space import LONGEST_SWEEP, Actor, Approach, Space, Touch

SUBSTEPS = 2
FASTEST = 1e6
BOUNCY = 1
SKIN = 0.0001
"""Boxes that are laid exactly side by side touch, rather than flicker."""
_TYPES = {
    "static": pymunk.Body.STATIC,
    "trigger": pymunk.Body.STATIC,
    "kinematic": pymunk.Body.KINEMATIC,
    "dynamic": pymunk.Body.DYNAMIC,
}


class Planar(Actor):
    body: Body2D

    def __init__(self, row: int, space: "PlanarSpace") -> None:
        super().__init__(row)
        self.space = space
        self.rigid = pymunk.Body(1, 1)
        self.shape: pymunk.Shape | None = None
        self.goal: tuple[float, float, float] | None = None
        """Where the next step takes a kinematic body that a script has moved."""
        self.force, self.torque = Vec3(), 0.0
        self._depth, self._tilt, self._mass = 0.0, Quat(), 1.0
        self._driven = False
        space.world.add(self.rigid)

    def configure(self, body: Body2D, layer: int, meets: int) -> None:
        if self.rigid.body_type != _TYPES[body.type]:
            self.rigid.body_type, self._driven = _TYPES[body.type], False
        self.body = body
        self._filter = pymunk.ShapeFilter(0, *((layer, meets) if body.enabled else (0, 0)))

    def fit(self, stretch: Matrix) -> None:
        body, rigid = self.body, self.rigid
        self.drop_shape()
        self.shape = shape = self._shape(stretch[:2, :2])
        # Pymunk multiplies the two bodies' friction.
        shape.friction, shape.elasticity = math.sqrt(body.friction), body.bounce
        shape.collision_type = BOUNCY if body.bounce else 0
        shape.sensor, shape.filter = body.type == "trigger", self._filter
        shape.mass = self._mass = body.mass or body.density * shape.area
        self.space.world.add(shape)
        self.space.by_shape[shape] = self
        if body.lock_rotation and body.type == "dynamic":
            rigid.moment, rigid.angular_velocity = math.inf, 0
        self.space.parted |= {(self, other): None for other in self.touching}

    def _shape(self, stretch: Matrix) -> pymunk.Shape:
        body, geometry = self.body, self.geometry
        corners = np.array(body.points) if body.points else geometry.points[:, :2]
        if body.points or body.shape == "hull":
            corners = corners @ stretch.T
            # Points in one line would have no area, and so no centre of mass.
            corners = np.concatenate([corners, corners[:1] + np.eye(2) * SKIN])
            return pymunk.Poly(self.rigid, [(x, y) for x, y in corners.tolist()], radius=SKIN)
        size = geometry.size[:2] if body.size is None else np.abs(body.size)
        x, y = stretch @ (geometry.center[:2] if body.center is None else body.center)
        across, up = np.maximum(size * np.linalg.norm(stretch, axis=0), THINNEST) / 2
        if body.shape == "box":
            signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
            box = [(x + i * across, y + j * up) for i, j in signs]
            return pymunk.Poly(self.rigid, box, radius=SKIN)
        if body.shape == "capsule" and up > across:
            return pymunk.Segment(self.rigid, (x, y - up + across), (x, y + up - across), across)
        return pymunk.Circle(self.rigid, max(across, up), (x, y))

    def drop_shape(self) -> None:
        if self.shape is not None:
            del self.space.by_shape[self.shape]
            self.space.world.remove(self.shape)
            self.shape.body = None

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        x, y, self._depth, i, j, k, w = pose
        about_x, about_y, about_z = Quat(i, j, k, w).euler()
        self._tilt, rigid = Quat.from_euler(about_x, about_y), self.rigid
        angle = rigid.angle + math.remainder(math.radians(about_z) - rigid.angle, math.tau)
        swept = sweep and self.body.type == "kinematic" and not self._driven
        if swept and math.dist(rigid.position, (x, y)) < LONGEST_SWEEP:
            self.goal = x, y, angle
        else:
            rigid.angle, rigid.position, self.goal = angle, (x, y), None
            self.space.world.reindex_shapes_for_body(rigid)

    def pose(self) -> tuple[float, ...]:
        half = self.rigid.angle / 2
        turn = Quat(0, 0, math.sin(half), math.cos(half)) * self._tilt
        return *self.rigid.position, self._depth, *turn

    @property
    def freedom(self) -> int:
        return TUMBLES if self._driven or self.body.type == "dynamic" else STILL

    @property
    def mass(self) -> float:
        return self._mass

    def velocities(self) -> tuple[Vec3, Vec3]:
        return Vec3(*self.rigid.velocity), Vec3(0, 0, self.rigid.angular_velocity)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        rigid = self.rigid
        if self.body.type in ("static", "trigger"):
            return
        if linear is not None:
            rigid.velocity = linear.x, linear.y
        if angular is not None:
            rigid.angular_velocity = angular.z
        if linear is not None or angular is not None:
            self._driven = bool(rigid.velocity.length or rigid.angular_velocity)

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        rigid = self.rigid
        if point is not None:
            center = rigid.local_to_world(rigid.center_of_gravity)
            angular += (point - Vec3(*center)).cross(linear)
        if sudden:
            rigid.velocity += (linear.x / rigid.mass, linear.y / rigid.mass)
            rigid.angular_velocity += angular.z / rigid.moment
        else:
            self.force, self.torque = self.force + linear, self.torque + angular.z

    def drive(self, dt: float, gravity: Vec3, remaining: int) -> None:
        """Prepare it for one of the `remaining` substeps."""
        body, rigid = self.body, self.rigid
        if body.type == "dynamic" and body.enabled:
            force = self.force + gravity * (body.gravity_scale * self._mass)
            rigid.force, rigid.torque = (force.x, force.y), self.torque
            velocity, spin = rigid.velocity, rigid.angular_velocity
            rigid.velocity = velocity / max(1 + dt * body.damping, velocity.length / FASTEST)
            rigid.angular_velocity = spin / max(1 + dt * body.angular_damping, abs(spin) / FASTEST)
        elif self.goal is not None:
            x, y, angle = self.goal
            rigid.velocity = (pymunk.Vec2d(x, y) - rigid.position) / (dt * remaining)
            rigid.angular_velocity = (angle - rigid.angle) / (dt * remaining)
        elif not (self._driven and body.enabled):
            rigid.velocity, rigid.angular_velocity = (0, 0), 0

    def contact(self, other: "Planar") -> Touch | None:
        found: list[Touch] = []

        def note(arbiter: pymunk.Arbiter) -> None:
            if arbiter.shapes[1] is other.shape and (points := arbiter.contact_point_set.points):
                point = sum((Vec3(*p.point_b) for p in points), Vec3()) / len(points)
                impulse = arbiter.total_impulse.length * SUBSTEPS
                found.append(Touch(other.row, point, -Vec3(*arbiter.normal), impulse))

        self.rigid.each_arbiter(note)
        return found[0] if found else None


class PlanarSpace(Space):
    def __init__(self) -> None:
        self.world = pymunk.Space()
        self.world.collision_slop = 0.005
        self.world.on_collision(begin=self._begin, separate=self._separate)
        self.world.on_collision(BOUNCY, pre_solve=_bounce)
        self.by_shape: dict[pymunk.Shape, Planar] = {}
        self.parted: dict[tuple[Actor, Actor], None] = {}
        """Pairs that have parted, unless they begin anew within the step."""
        self._meetings: list[tuple[Actor, Actor, bool]] = []
        self._verdicts: dict[frozenset[Actor], tuple[Actor, Actor, bool]] = {}

    def add(self, row: int, body: Physical) -> Actor:
        return Planar(row, self)

    def remove(self, actor: Planar) -> None:
        actor.drop_shape()
        self.world.remove(actor.rigid)

    def consult(self, judge: Callable[[Approach], None] | None) -> None:
        super().consult(judge)
        # It stays once set, to let a pair collide again that the last judge kept from it.
        self.world.on_collision(pre_solve=self._press)

    def step(self, dt: float, gravity: Vec3, actors: Sequence[Planar], poses: Matrix) -> bool:
        moving = [actor for actor in actors if actor.body.type in ("dynamic", "kinematic")]
        for remaining in range(SUBSTEPS, 0, -1):
            for actor in moving:
                actor.drive(dt / SUBSTEPS, gravity, remaining)
            self.world.step(dt / SUBSTEPS)
        for actor in moving:
            actor.force, actor.torque, actor.goal = Vec3(), 0.0, None
            poses[actor.index] = actor.pose()
        return bool(moving)

    def meetings(self) -> Iterable[tuple[Actor, Actor, bool]]:
        unjudged = (met for met in self._meetings if frozenset(met[:2]) not in self._verdicts)
        meetings = [*unjudged, *self._verdicts.values(), *((a, b, False) for a, b in self.parted)]
        self.parted, self._meetings, self._verdicts = {}, [], {}
        return meetings

    def raycast(
        self, start: Vec3, direction: Vec3, reach: float, layers: int, triggers: bool, ignore: Any
    ) -> Touch | None:
        end, only = start + direction * reach, pymunk.ShapeFilter(mask=layers)
        hits = self.world.segment_query((start.x, start.y), (end.x, end.y), 0, only)
        for hit in sorted(hits, key=lambda hit: hit.alpha):
            if (actor := self.by_shape[hit.shape]) is not ignore and (
                triggers or not hit.shape.sensor
            ):
                distance = hit.alpha * reach
                return Touch(actor.row, start + direction * distance, Vec3(*hit.normal), distance)
        return None

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        hits = self.world.point_query((center.x, center.y), radius, pymunk.ShapeFilter(mask=layers))
        return [self.by_shape[hit.shape].row for hit in hits if triggers or not hit.shape.sensor]

    def _begin(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        first, second = (self.by_shape[shape] for shape in arbiter.shapes)
        self.parted.pop((first, second), None)
        self.parted.pop((second, first), None)
        if "dynamic" in (kinds := {first.body.type, second.body.type}) or "trigger" in kinds:
            self._meetings.append((first, second, True))

    def _press(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        first, second = (self.by_shape[shape] for shape in arbiter.shapes)
        if "dynamic" not in (kinds := {first.body.type, second.body.type}) or "trigger" in kinds:
            return
        if (pair := frozenset((first, second))) not in self._verdicts:
            at = min(arbiter.contact_point_set.points, key=lambda point: point.distance)
            a, b = (it.rigid.velocity_at_world_point(at.point_a) for it in (first, second))
            point, normal = Vec3(*at.point_a), Vec3(*arbiter.normal)
            speed = (a - b).dot(arbiter.normal)
            met = Approach(first.row, second.row, point, normal, -at.distance, speed)
            if self.judge is not None:
                self.judge(met)
            self._verdicts[pair] = first, second, met.allowed
        arbiter.process_collision = self._verdicts[pair][2]

    def _separate(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        if not arbiter.is_removal:
            first, second = (self.by_shape[shape] for shape in arbiter.shapes)
            self.parted[first, second] = None


def _bounce(arbiter: pymunk.Arbiter, *_: object) -> None:
    arbiter.restitution = max(shape.elasticity for shape in arbiter.shapes)
