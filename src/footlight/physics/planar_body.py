"""2D bodies, and the convex parts that they collide with."""

import math
from cmath import rect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pymunk

from footlight.core.matrices import Matrix
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body2D
from footlight.physics.planar_geometry import Convex
from footlight.physics.planar_shapes import pieces
from footlight.physics.planar_tables import Batch, Table
from footlight.physics.poses import STILL, TUMBLES
from footlight.physics.space import Actor, Touch

SUBSTEPS = 2
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
ABSENT, STATIC, KINEMATIC, DYNAMIC, TRIGGER = range(5)
"""A body's kind in the tables. One that is disabled is absent."""
BOUNCY, SEAMED, FLOOR, MOVING, SETTLING = 1, 2, 4, 8, 16
"""The bits of a shape's collision type, which say what callbacks its contacts need. A tile may have
seams, and a top that is wholly exposed; a dynamic body may be moving or coming to rest."""
_KINDS = {"static": STATIC, "kinematic": KINEMATIC, "dynamic": DYNAMIC, "trigger": TRIGGER}
_TYPES = {
    "static": pymunk.Body.STATIC,
    "trigger": pymunk.Body.STATIC,
    "kinematic": pymunk.Body.KINEMATIC,
    "dynamic": pymunk.Body.DYNAMIC,
}


class Pose(NamedTuple):
    position: complex
    angle: float


class Bodies:
    """All the bodies of a space, and what has been done to them since the last step."""

    def __init__(self) -> None:
        self.world = pymunk.Space()
        self.batch = Batch(self.world)
        self.actors: Table[Planar] = Table(
            id=np.uintp,
            kind=np.int8,
            driven=bool,
            center=complex,
            gravity_mass=float,
            damping=float,
            angular_damping=float,
            depth=float,
            tilt=(float, 4),
        )
        self.parts: Table[Part] = Table(
            actor=np.intp,
            kind=np.int8,
            layer=np.uint32,
            meets=np.uint32,
            bouncy=bool,
            middle=complex,
            half=complex,
            radius=float,
            reach=float,
            half_width=float,
            boxed=bool,
            watch=np.int8,
            still=np.intp,
            rest=(complex, 2),
        )
        """`middle` and `half` give the box around a part's points; `reach` is to the furthest.
        It has been at `rest` for `still` substeps, and `watch` is MOVING, SETTLING or 0.
        A static part is `boxed` while its box in the world is known."""
        self.by_shape: dict[pymunk.Shape, Part] = {}
        self.movers: dict[Planar, None] = {}
        self.reordered = True
        self.goals: dict[Planar, Pose] = {}
        """Where the next step takes the kinematic bodies that were moved."""
        self.origins: dict[Planar, Pose] = {}
        """Where the triggers that were moved came from."""
        self.forces: dict[Planar, tuple[complex, float]] = {}
        self.altered: list[pymunk.BB] = []
        """Where static and kinematic parts have appeared or vanished."""
        self.refitted: list[Planar] = []
        self.waiting: dict[Part, None] = {}
        """Parts that pymunk has yet to be given."""

    def flush(self) -> None:
        """Give pymunk the new parts, now that their bodies have been put in place."""
        waiting, self.waiting = list(self.waiting), {}
        # Its tree is never rebalanced, and a row of tiles added in order would make it a list.
        for index in sorted(range(len(waiting)), key=lambda index: index * GOLDEN_RATIO % 1):
            self.world.add(waiting[index].shape)
        self.note_tiles(waiting)

    def note_tiles(self, parts: Iterable["Part"]) -> None:
        self.altered += [it.shape.bb for it in parts if it.is_tile and it not in self.waiting]


class Part:
    """One convex piece of a body."""

    def __init__(self, actor: "Planar", convex: Convex) -> None:
        self.actor, self.convex = actor, convex
        """In the body's axes, from its centre of mass."""
        self.slot = actor.bodies.parts.add(self)
        points = [(point.real, point.imag) for point in convex.points]
        self.shape: pymunk.Shape
        if len(points) == 1:
            self.shape = pymunk.Circle(actor.rigid, convex.radius, points[0])
        elif len(points) == 2:
            self.shape = pymunk.Segment(actor.rigid, points[0], points[1], convex.radius)
        else:
            self.shape = pymunk.Poly(actor.rigid, points, radius=convex.radius)
        self.is_tile = len(points) > 2 and actor.kind in (STATIC, KINEMATIC)
        """Whether it can form one surface with others."""
        self.key = _key(convex)
        self.overlaps: dict[Part, None] = {}
        """The parts that pymunk finds it touching."""
        self._placed = 0j, 0.0, convex
        shape, body = self.shape, actor.body
        # Pymunk multiplies the two bodies' friction.
        shape.friction, shape.elasticity = math.sqrt(body.friction), body.bounce
        shape.collision_type = BOUNCY * (body.bounce > 0) | SEAMED * self.is_tile
        shape.sensor, shape.filter = body.type == "trigger", actor.filter

    def meet(self, other: "Part") -> None:
        if other not in self.overlaps:
            self.overlaps[other] = other.overlaps[self] = None
            a, b = self.actor, other.actor
            a.overlaps[b] = b.overlaps[a] = a.overlaps.get(b, 0) + 1

    def leave(self, other: "Part") -> None:
        if other in self.overlaps:
            del self.overlaps[other], other.overlaps[self]
            a, b = self.actor, other.actor
            a.overlaps[b] = b.overlaps[a] = a.overlaps[b] - 1
            if not a.overlaps[b]:
                del a.overlaps[b], b.overlaps[a]

    def center_on(self, center: complex) -> None:
        """Measure it from its body's centre of mass, and enter it in the table."""
        actor = self.actor
        self.convex = convex = self.convex.moved(-center, 0)
        self._placed = 0j, 0.0, convex
        self.reach = max(map(abs, convex.points))
        xs, ys = [p.real for p in convex.points], [p.imag for p in convex.points]
        low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
        actor.bodies.parts.set(
            self.slot,
            actor=actor.slot,
            kind=actor.kind,
            layer=actor.filter.categories,
            meets=actor.filter.mask,
            bouncy=actor.body.bounce > 0,
            middle=(low + high) / 2,
            half=(high - low) / 2,
            radius=convex.radius,
            reach=self.reach,
            half_width=convex.half_width() if actor.kind == DYNAMIC else math.inf,
        )

    def placed(self, center: complex, angle: float) -> Convex:
        """Return its shape with its body's centre of mass there."""
        if self._placed[0] != center or self._placed[1] != angle:
            self._placed = center, angle, self.convex.moved(center, angle)
        return self._placed[2]


def _key(convex: Convex) -> tuple[complex, ...]:
    return *convex.points, convex.radius


class Planar(Actor):
    body: Body2D

    def __init__(self, row: int, bodies: Bodies, kind: str) -> None:
        super().__init__(row)
        self.bodies, self.slot = bodies, bodies.actors.add(self)
        self.rigid = pymunk.Body(1, 1, _TYPES[kind])
        self.parts: list[Part] = []
        self.center = 0j
        """Of mass, in its own axes."""
        self.overlaps: dict[Planar, int] = {}
        """For each body that pymunk finds it touching, how many pairs of parts do."""
        self.impacts: dict[Planar, Touch] = {}
        """What the last step's sweeps ran it into."""
        self._mass = 1.0
        self._fitted: Body2D | None = None
        self._driven = False
        bodies.world.add(self.rigid)
        bodies.actors.set(self.slot, id=self.rigid.id)
        bodies.reordered = True

    def remove(self) -> None:
        bodies = self.bodies
        self._drop_parts(self.parts)
        bodies.world.remove(self.rigid)
        bodies.actors.remove(self.slot)
        for held in (bodies.movers, bodies.goals, bodies.origins, bodies.forces):
            held.pop(self, None)
        bodies.reordered = True

    def configure(self, body: Body2D, layer: int, meets: int) -> None:
        bodies = self.bodies
        if self.rigid.body_type != _TYPES[body.type]:
            self.rigid.body_type, self._driven, bodies.reordered = _TYPES[body.type], False, True
            bodies.goals.pop(self, None)
        self.body, self.kind = body, _KINDS[body.type] if body.enabled else ABSENT
        self.filter = pymunk.ShapeFilter(0, *((layer, meets) if body.enabled else (0, 0)))
        if body.type in ("dynamic", "kinematic"):
            bodies.movers[self] = None
        else:
            bodies.movers.pop(self, None)
        bodies.actors.set(
            self.slot,
            kind=self.kind,
            driven=self._driven,
            damping=body.damping,
            angular_damping=body.angular_damping,
        )

    def fit(self, stretch: Matrix) -> None:
        body, bodies = self.body, self.bodies
        outlines = pieces(body, self.geometry, stretch[:2, :2])
        # A level of merged tiles keeps the parts of those that have not changed.
        same = body is self._fitted and body.type != "dynamic"
        old = {part.key: part for part in self.parts} if same else {}
        kept = {key: old[key] for it in outlines if (key := _key(it)) in old}
        self._drop_parts([part for part in self.parts if part.key not in kept])
        new = [Part(self, outline) for outline in outlines if _key(outline) not in kept]
        self.parts, self._fitted = [*kept.values(), *new], body
        self._weigh()
        for part in new:
            part.center_on(self.center)
            bodies.by_shape[part.shape], bodies.waiting[part] = part, None
        if self.touching:
            bodies.refitted.append(self)

    def _weigh(self) -> None:
        body, rigid = self.body, self.rigid
        self._mass = body.mass or body.density * sum(part.shape.area for part in self.parts)
        position, center = rigid.position, pymunk.Vec2d(0, 0)
        if body.type == "dynamic":
            shape = self.parts[0].shape
            shape.mass = self._mass
            center, moment = shape.center_of_gravity, shape.moment
            shape.mass = 0  # Or adding it to the space would undo the lock on rotation.
            rigid.mass, rigid.moment = self._mass, math.inf if body.lock_rotation else moment
            if body.lock_rotation:
                rigid.angular_velocity = 0
        rigid.center_of_gravity, rigid.position, self.center = center, position, complex(*center)
        gravity_mass = body.gravity_scale * self._mass * (self.kind == DYNAMIC)
        self.bodies.actors.set(self.slot, center=self.center, gravity_mass=gravity_mass)

    def _drop_parts(self, parts: list[Part]) -> None:
        bodies = self.bodies
        bodies.note_tiles(parts)
        for part in parts:
            if part in bodies.waiting:
                del bodies.waiting[part]
            else:
                bodies.world.remove(part.shape)
            for other in list(part.overlaps):
                part.leave(other)
            del bodies.by_shape[part.shape]
            bodies.parts.remove(part.slot)
            part.shape.body = None

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        x, y, depth, i, j, k, w = pose
        about_x, about_y, about_z = Quat(i, j, k, w).euler()
        bodies, now = self.bodies, Pose(complex(*self.rigid.position), self.rigid.angle)
        bodies.actors.set(self.slot, depth=depth, tilt=tuple(Quat.from_euler(about_x, about_y)))
        turn = math.remainder(math.radians(about_z) - now.angle, math.tau)
        goal, origin = Pose(complex(x, y), now.angle + turn), bodies.origins.pop(self, now)
        if sweep and self.kind == KINEMATIC and not self._driven:
            bodies.goals[self] = goal
            return
        if sweep and self.kind == TRIGGER:
            bodies.origins[self] = origin
        bodies.goals.pop(self, None)
        bodies.note_tiles(self.parts)
        self.put(goal)
        bodies.note_tiles(self.parts)

    def put(self, pose: Pose) -> None:
        """Have it there at once, also for queries."""
        self.rigid.angle, self.rigid.position = pose.angle, (pose.position.real, pose.position.imag)
        self.bodies.world.reindex_shapes_for_body(self.rigid)
        for part in self.parts:
            self.bodies.parts.set(part.slot, boxed=False)

    def mass_pose(self) -> Pose:
        """Return where its centre of mass is now."""
        angle = self.rigid.angle
        return Pose(complex(*self.rigid.position) + self.center * rect(1, angle), angle)

    def meets(self, other: "Planar") -> bool:
        mine, theirs = self.filter, other.filter
        return bool(mine.categories & theirs.mask and theirs.categories & mine.mask)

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
            self.bodies.actors.set(self.slot, driven=self._driven)

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        rigid = self.rigid
        if point is not None:
            center = rigid.local_to_world(rigid.center_of_gravity)
            angular += (point - Vec3(*center)).cross(linear)
        if sudden:
            rigid.velocity += (linear.x / rigid.mass, linear.y / rigid.mass)
            rigid.angular_velocity += angular.z / rigid.moment
        elif self.kind == DYNAMIC:
            force, torque = self.bodies.forces.get(self, (0j, 0.0))
            self.bodies.forces[self] = force + complex(linear.x, linear.y), torque + angular.z

    def contact(self, other: "Planar") -> Touch | None:
        found = [self.impacts[other]] if other in self.impacts else []

        def note(arbiter: pymunk.Arbiter) -> None:
            if arbiter.bodies[1] is other.rigid and (points := arbiter.contact_point_set.points):
                point = sum((Vec3(*p.point_b) for p in points), Vec3()) / len(points)
                impulse = arbiter.total_impulse.length * SUBSTEPS
                found.append(Touch(other.row, point, -Vec3(*arbiter.normal), impulse))

        self.rigid.each_arbiter(note)
        if not found:
            return None
        strongest = max(found, key=lambda touch: touch.amount)
        return strongest._replace(amount=sum(touch.amount for touch in found))
