"""2D bodies, and the convex fixtures that they collide with."""

import math
from cmath import rect
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pymunk

from footlight.core.matrices import Matrix
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body2D
from footlight.physics.dim2.geometry import Convex
from footlight.physics.dim2.shapes import pieces
from footlight.physics.dim2.tables import BodyBuffer, SlotTable
from footlight.physics.poses import Pose
from footlight.physics.space import DYNAMIC, KINEMATIC, STATIC, TRIGGER, ContactPoint, PhysicsBody

SUBSTEPS = 2
FLAT = Quat()
_FORM = attrgetter("type", "shape", "size", "center", "points")
_MASS = attrgetter("mass", "density", "lock_rotation")
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
BOUNCY, SEAMED, FLOOR, MOVING, SETTLING, ONE_WAY = 1, 2, 4, 8, 16, 32
"""The bits of a shape's collision type, which say what callbacks its contacts need. A tile may have
seams, and a top that is wholly exposed; a dynamic body may be moving or coming to rest."""
IMMOVABLE = 1
"""The group of static and kinematic bodies, so that pymunk seeks no contacts among them. Any other
body has a group of its own, which lets a ray ignore it."""
_TYPES = {
    "static": pymunk.Body.STATIC,
    "trigger": pymunk.Body.STATIC,
    "kinematic": pymunk.Body.KINEMATIC,
    "dynamic": pymunk.Body.DYNAMIC,
    "character": pymunk.Body.DYNAMIC,
}
_FREE = "dynamic", "character"
_set = object.__setattr__
"""Pymunk's own `__setattr__` only passes a value on, and takes longer than the setter."""


class Pose2D(NamedTuple):
    position: complex
    angle: float


class BodyStore:
    """All the bodies of a space, and what has been done to them since the last step."""

    def __init__(self) -> None:
        self.world = pymunk.Space()
        self.batch = BodyBuffer(self.world)
        self.table: SlotTable[PymunkBody] = SlotTable(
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
        self.fixtures: SlotTable[Fixture] = SlotTable(
            body=np.intp,
            kind=np.int8,
            layer=np.uint32,
            mask=np.uint32,
            bouncy=bool,
            middle=complex,
            half=complex,
            radius=float,
            reach=float,
            half_width=float,
            boxed=bool,
            surveyed=bool,
            watch=np.int8,
            still=np.intp,
            rest=(complex, 2),
        )
        """`middle` and `half` give the box around a fixture's points; `reach` is to the furthest.
        It has been at `rest` for `still` substeps, and `watch` is MOVING, SETTLING or 0.
        A static fixture is `boxed` while its box in the world is known, and a tile is `surveyed`
        while its neighbours are."""
        self.by_shape: dict[pymunk.Shape, Fixture] = {}
        self.movers: dict[PymunkBody, None] = {}
        self.reordered = True
        self.goals: dict[PymunkBody, tuple[complex, float]] = {}
        """Where the next step takes the kinematic bodies that were moved."""
        self.slides: dict[PymunkBody, tuple[complex, float, complex, float]] = {}
        """From what position and angle to what the next step takes the triggers that were moved."""
        self.unplaced: dict[PymunkBody, None] = {}
        """Those of them that queries would not yet find at the end."""
        self.previewed: dict[PymunkBody, None] = {}
        """Those that have left the start for a query."""
        self.forces: dict[PymunkBody, tuple[complex, float]] = {}
        self.altered: list[pymunk.BB] = []
        """Where static and kinematic fixtures have appeared or vanished."""
        self.refitted: list[PymunkBody] = []
        self.waiting: dict[Fixture, None] = {}
        """Fixtures that pymunk has yet to be given."""

    def sort(self) -> None:
        """Make `batch` ready, after bodies have come or gone."""
        if self.reordered:
            self.batch.sort(self.table["id"])
            self.reordered = False

    def flush(self) -> None:
        """Give pymunk the new fixtures, now that their bodies have been put in place."""
        if not self.waiting:
            return
        waiting, self.waiting = list(self.waiting), {}
        # Its tree is never rebalanced, and a row of tiles added in order would make it a list.
        for index in sorted(range(len(waiting)), key=lambda index: index * GOLDEN_RATIO % 1):
            self.world.add(waiting[index].shape)
        self.note_tiles(waiting)

    def preview_triggers(self) -> None:
        """Put the triggers that were moved where their slides end, for a query."""
        for body in self.unplaced:
            body.put(*self.slides[body][2:])
        self.previewed |= self.unplaced
        self.unplaced.clear()

    def cancel_slide(self, body: "PymunkBody") -> None:
        for held in (self.slides, self.unplaced, self.previewed):
            held.pop(body, None)

    def note_tiles(self, fixtures: Iterable["Fixture"]) -> None:
        self.altered += [it.shape.bb for it in fixtures if it.is_tile and it not in self.waiting]


class Fixture:
    """One convex piece of a body."""

    def __init__(self, body: "PymunkBody", convex: Convex, *, one_way: bool = False) -> None:
        self.body, self.convex = body, convex
        """In the body's axes, from its centre of mass."""
        self.one_way = (one_way or body.component.one_way) and body.kind in (STATIC, KINEMATIC)
        self.slot = body.store.fixtures.add(self)
        points = [(point.real, point.imag) for point in convex.points]
        self.shape: pymunk.Shape
        if len(points) == 1:
            self.shape = pymunk.Circle(body.rigid, convex.radius, points[0])
        elif len(points) == 2:
            self.shape = pymunk.Segment(body.rigid, points[0], points[1], convex.radius)
        else:
            self.shape = pymunk.Poly(body.rigid, points, radius=convex.radius)
        self.is_tile = len(points) > 2 and body.kind in (STATIC, KINEMATIC)
        """Whether it can form one surface with others."""
        self.key = _key(convex)
        self.overlaps: dict[Fixture, None] = {}
        """The fixtures that pymunk finds it touching."""
        self._placed = 0j, 0.0, convex
        shape, component = self.shape, body.component
        self.apply_material(ONE_WAY if self.one_way else SEAMED * self.is_tile)
        _set(shape, "sensor", component.type == "trigger")

    def reshape(self, convex: Convex) -> None:
        """Take another outline with as many points, and keep its contacts."""
        shape, points = self.shape, [(point.real, point.imag) for point in convex.points]
        if isinstance(shape, pymunk.Circle):
            shape.unsafe_set_offset(*points)
        elif isinstance(shape, pymunk.Segment):
            shape.unsafe_set_endpoints(*points)
        else:
            assert isinstance(shape, pymunk.Poly)
            shape.unsafe_set_vertices(points)
        shape.unsafe_set_radius(convex.radius)
        self.convex, self.key = convex, _key(convex)

    def apply_material(self, role: int | None = None) -> None:
        """Apply the body's friction and bounce. `role` is the other bits of its collision type."""
        shape, component = self.shape, self.body.component
        bouncy = component.bounce > 0
        role = shape.collision_type & ~BOUNCY if role is None else role
        # Pymunk multiplies the two bodies' friction. At 0 it goes on applying the last impulse.
        _set(shape, "friction", math.sqrt(self.body.friction) or 1e-30)
        _set(shape, "elasticity", component.bounce)
        _set(shape, "collision_type", BOUNCY * bouncy | role)
        self.body.store.fixtures.set(self.slot, bouncy=bouncy)

    def apply_layers(self) -> None:
        """Apply the body's layers, and whether it is enabled."""
        body = self.body
        self.set_filter(body.filter)
        body.store.fixtures.set(
            self.slot,
            kind=body.kind,
            layer=body.filter.categories,
            mask=body.filter.mask,
            half_width=self._half_width if body.kind == DYNAMIC else math.inf,
            still=0,
        )

    def set_filter(self, filter: pymunk.ShapeFilter) -> None:
        _set(self.shape, "filter", filter)

    def begin_overlap(self, other: "Fixture") -> None:
        if other not in self.overlaps:
            self.overlaps[other] = other.overlaps[self] = None
            a, b = self.body, other.body
            a.overlaps[b] = b.overlaps[a] = a.overlaps.get(b, 0) + 1

    def end_overlap(self, other: "Fixture") -> None:
        if other in self.overlaps:
            del self.overlaps[other], other.overlaps[self]
            a, b = self.body, other.body
            a.overlaps[b] = b.overlaps[a] = a.overlaps[b] - 1
            if not a.overlaps[b]:
                del a.overlaps[b], b.overlaps[a]

    def center_on(self, center: complex) -> None:
        """Measure it from its body's centre of mass, and enter it in the table."""
        body = self.body
        self.convex = convex = self.convex.moved(-center, 0) if center else self.convex
        self._placed = 0j, 0.0, convex
        self.reach = max(map(abs, convex.points))
        xs, ys = [p.real for p in convex.points], [p.imag for p in convex.points]
        low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
        body.store.fixtures.set(
            self.slot,
            body=body.slot,
            middle=(low + high) / 2,
            half=(high - low) / 2,
            radius=convex.radius,
            reach=self.reach,
        )
        self._half_width = convex.half_width() if body.component.type in _FREE else math.inf
        self.apply_layers()

    def placed(self, center: complex, angle: float) -> Convex:
        """Return its shape with its body's centre of mass there."""
        if self._placed[0] != center or self._placed[1] != angle:
            self._placed = center, angle, self.convex.moved(center, angle)
        return self._placed[2]


def _key(convex: Convex) -> tuple[complex, ...]:
    return *convex.points, convex.radius


class PymunkBody(PhysicsBody):
    component: Body2D

    def __init__(self, row: int, store: BodyStore, kind: str) -> None:
        super().__init__(row)
        self.store, self.slot = store, store.table.add(self)
        self.rigid = pymunk.Body(1, 1, _TYPES[kind])
        self.fixtures: list[Fixture] = []
        self.center = 0j
        """Of mass, in its own axes."""
        self.overlaps: dict[PymunkBody, int] = {}
        """For each body that pymunk finds it touching, how many pairs of fixtures do."""
        self.impacts: dict[PymunkBody, ContactPoint] = {}
        """What the last step's sweeps ran it into."""
        self._mass = 1.0
        self._out_of_plane: tuple[float, Quat] | None = None
        """Its `depth` and `tilt` in the table."""
        self._put = 0j, 0.0
        """Where it was last put, which is where a trigger is."""
        self._fitted: Body2D | None = None
        self._form: object = None
        """What its fixtures' shapes were made from."""
        self._toggled = False
        """Whether the last `configure` enabled or disabled it."""
        store.world.add(self.rigid)
        store.table.set(self.slot, id=self.rigid.id)
        store.reordered = True

    def remove(self) -> None:
        store = self.store
        self._drop_fixtures(self.fixtures)
        store.world.remove(self.rigid)
        store.table.remove(self.slot)
        for held in (store.movers, store.goals, store.forces):
            held.pop(self, None)
        store.cancel_slide(self)
        store.reordered = True

    def configure(self, component: Body2D, layer: int, mask: int) -> None:
        store = self.store
        if self.rigid.body_type != _TYPES[component.type]:
            self.rigid.body_type, self._driven, store.reordered = (
                _TYPES[component.type],
                False,
                True,
            )
            store.goals.pop(self, None)
        self._toggled = self.component is not None and self.component.enabled != component.enabled
        super().configure(component, layer, mask)
        group = (
            IMMOVABLE if component.type in ("static", "kinematic") else IMMOVABLE + 1 + self.slot
        )
        self.filter = pymunk.ShapeFilter(group, *((layer, mask) if component.enabled else (0, 0)))
        if component.type in (*_FREE, "kinematic"):
            store.movers[self] = None
        else:
            store.movers.pop(self, None)
        store.table.set(
            self.slot,
            kind=self.kind,
            driven=self._driven,
            damping=component.damping,
            angular_damping=component.angular_damping,
        )

    def tune(self, component: Body2D) -> None:
        old, self.component = self.component, component
        if self._fitted is old:
            self._fitted = component
        if component.friction != old.friction or component.bounce != old.bounce:
            for fixture in self.fixtures:
                fixture.apply_material()
        if component.mass != old.mass or component.density != old.density:
            self._mass, was = self._given_mass(), self._mass
            if component.type in _FREE:
                _set(self.rigid, "mass", self._mass)
                _set(self.rigid, "moment", self.rigid.moment * (self._mass / was))
        self.store.table.set(
            self.slot,
            gravity_mass=self._gravity_mass(),
            damping=component.damping,
            angular_damping=component.angular_damping,
        )

    def _given_mass(self) -> float:
        component = self.component
        return component.mass or component.density * sum(it.shape.area for it in self.fixtures)

    def _gravity_mass(self) -> float:
        return self.component.gravity_scale * self._mass * (self.kind == DYNAMIC)

    def fit(self, stretch: Matrix) -> None:
        component, store = self.component, self.store
        form = _FORM(component), self.geometry, stretch.tobytes()
        if form == self._form and self._keeps_fixtures():
            was, self._fitted = self._fitted, component
            if _MASS(was) != _MASS(component):
                self._weigh()
            store.table.set(self.slot, gravity_mass=self._gravity_mass())
            for fixture in self.fixtures:
                fixture.apply_material()
                fixture.apply_layers()
            return
        self._form, outlines = form, pieces(component, self.geometry, stretch[:2, :2])
        if component is self._fitted and self._can_reshape(outlines):
            [fixture] = self.fixtures
            fixture.reshape(*outlines)
            self._weigh()
            fixture.center_on(self.center)
            store.world.reindex_shapes_for_body(self.rigid)
            return
        # A level of merged tiles keeps the fixtures of those that have not changed.
        same = component is self._fitted and component.type not in _FREE
        old = {fixture.key: fixture for fixture in self.fixtures} if same else {}
        kept = {key: old[key] for it in outlines if (key := _key(it)) in old}
        self._drop_fixtures([fixture for fixture in self.fixtures if fixture.key not in kept])
        new = [Fixture(self, outline) for outline in outlines if _key(outline) not in kept]
        self.fixtures, self._fitted = [*kept.values(), *new], component
        self._weigh()
        self._enter(new)

    def _enter(self, new: list[Fixture]) -> None:
        store = self.store
        for fixture in new:
            fixture.center_on(self.center)
            store.by_shape[fixture.shape], store.waiting[fixture] = fixture, None
        if self.touching:
            store.refitted.append(self)

    def _keeps_fixtures(self) -> bool:
        """Tell whether new settings can be given to the fixtures that it has."""
        # A tile's seams depend on its layers, and a new fixture's contacts begin anew.
        return self.component.type in (*_FREE, "trigger") and not (self._toggled and self.overlaps)

    def _can_reshape(self, outlines: list[Convex]) -> bool:
        """Tell whether it has only been scaled, as by a tween, and its one fixture can follow."""
        counts = [len(fixture.convex.points) for fixture in self.fixtures]
        placed = bool(counts) and self.fixtures[0] not in self.store.waiting
        return placed and self._keeps_fixtures() and counts == [len(it.points) for it in outlines]

    def _weigh(self) -> None:
        component, rigid = self.component, self.rigid
        self._mass = self._given_mass()
        center = 0j
        if component.type in _FREE:
            locked = component.lock_rotation or component.type == "character"
            shape = self.fixtures[0].shape
            _set(shape, "mass", self._mass)
            center, moment = complex(*shape.center_of_gravity), shape.moment
            _set(shape, "mass", 0)  # Or adding it to the space would undo the lock on rotation.
            _set(rigid, "mass", self._mass)
            _set(rigid, "moment", math.inf if locked else moment)
            if locked:
                rigid.angular_velocity = 0
        if center or self.center:
            self.center, position = center, rigid.position
            _set(rigid, "center_of_gravity", (center.real, center.imag))
            _set(rigid, "position", position)
        self.store.table.set(self.slot, center=self.center, gravity_mass=self._gravity_mass())

    def _drop_fixtures(self, fixtures: list[Fixture]) -> None:
        store = self.store
        store.note_tiles(fixtures)
        for fixture in fixtures:
            if fixture in store.waiting:
                del store.waiting[fixture]
            else:
                store.world.remove(fixture.shape)
            for other in list(fixture.overlaps):
                fixture.end_overlap(other)
            del store.by_shape[fixture.shape]
            store.fixtures.remove(fixture.slot)
            fixture.shape.body = None

    def place(self, pose: Pose, *, sweep: bool) -> None:
        x, y, depth, i, j, k, w = pose
        store, rigid, tilt = self.store, self.rigid, FLAT
        if i or j:
            about_x, about_y, about_z = Quat(i, j, k, w).euler()
            tilt, angle = Quat.from_euler(about_x, about_y), math.radians(about_z)
        else:
            angle = 2 * math.atan2(k, w)
        if (depth, tilt) != self._out_of_plane:
            self._out_of_plane = depth, tilt
            store.table.set(self.slot, depth=depth, tilt=tuple(tilt))
        slide, position = store.slides.get(self), complex(x, y)
        was = slide[3] if slide else self._put[1] if self.kind == TRIGGER else rigid.angle
        angle = was + math.remainder(angle - was, math.tau)
        if sweep and self.kind == TRIGGER:
            store.slides[self] = *(slide or self._put)[:2], position, angle
            store.unplaced[self] = None
            return
        if sweep and self.kind == KINEMATIC and not self._driven:
            store.goals[self] = position, angle
            return
        if slide:
            store.cancel_slide(self)
        store.goals.pop(self, None)
        if self.kind in (STATIC, KINEMATIC):
            store.note_tiles(self.fixtures)
            self.put(position, angle)
            store.note_tiles(self.fixtures)
        else:
            self.put(position, angle)

    def put(self, position: complex, angle: float) -> None:
        """Have it there at once, also for queries."""
        rigid = self.rigid
        if self.kind != TRIGGER or angle != self._put[1]:
            _set(rigid, "angle", angle)
        self._put = position, angle
        _set(rigid, "position", (position.real, position.imag))
        self.store.world.reindex_shapes_for_body(rigid)
        if self.kind == STATIC:
            for fixture in self.fixtures:
                self.store.fixtures.set(fixture.slot, boxed=False)

    def mass_pose(self) -> Pose2D:
        """Return where its centre of mass is now."""
        angle = self.rigid.angle
        return Pose2D(complex(*self.rigid.position) + self.center * rect(1, angle), angle)

    @property
    def mass(self) -> float:
        return self._mass

    def moment(self, axis: Vec3, point: Vec3) -> float:
        return self.rigid.moment + self._mass * abs(complex(point.x, point.y) - self.center) ** 2

    @property
    def friction(self) -> float:
        return self.component.friction

    def linear_velocity(self) -> Vec3:
        x, y = self.rigid.velocity
        return Vec3(x, y, 0.0)

    def angular_velocity(self) -> Vec3:
        return Vec3(0.0, 0.0, self.rigid.angular_velocity)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        rigid = self.rigid
        if self.component.type in ("static", "trigger"):
            return
        if linear is not None:
            _set(rigid, "velocity", (linear.x, linear.y))
        if angular is not None:
            _set(rigid, "angular_velocity", angular.z)
        if self.component.type == "kinematic" and (linear is not None or angular is not None):
            self._driven = bool(rigid.velocity.length or rigid.angular_velocity)
            self.store.table.set(self.slot, driven=self._driven)

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, as_impulse: bool) -> None:
        rigid = self.rigid
        if point is not None:
            center = rigid.local_to_world(rigid.center_of_gravity)
            angular += (point - Vec3(*center)).cross(linear)
        if as_impulse:
            (x, y), mass = rigid.velocity, self._mass
            _set(rigid, "velocity", (x + linear.x / mass, y + linear.y / mass))
            if angular:
                rigid.angular_velocity += angular.z / rigid.moment
        elif self.kind == DYNAMIC:
            force, torque = self.store.forces.get(self, (0j, 0.0))
            self.store.forces[self] = force + complex(linear.x, linear.y), torque + angular.z

    def contact(self, other: "PymunkBody") -> ContactPoint | None:
        found = [self.impacts[other]] if other in self.impacts else []

        def note(arbiter: pymunk.Arbiter) -> None:
            if arbiter.bodies[1] is other.rigid and (points := arbiter.contact_point_set.points):
                point = sum((Vec3(*p.point_b) for p in points), Vec3()) / len(points)
                impulse = arbiter.total_impulse.length * SUBSTEPS
                found.append(ContactPoint(other.row, point, -Vec3(*arbiter.normal), impulse))

        self.rigid.each_arbiter(note)
        if not found:
            return None
        strongest = max(found, key=lambda touch: touch.amount)
        return strongest._replace(amount=sum(touch.amount for touch in found))
