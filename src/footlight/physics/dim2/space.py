"""The space of 2D bodies."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations_with_replacement
from operator import attrgetter
from typing import Any

import numpy as np
import pymunk
from numpy.typing import NDArray

from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.physics.arguments import checked_ray
from footlight.physics.chunks import OUTWARD
from footlight.physics.components import BodyComponent, Shape
from footlight.physics.dim2.body import (
    BOUNCY,
    FLOOR,
    IMMOVABLE,
    MOVING,
    ONE_WAY,
    SEAMED,
    SETTLING,
    SUBSTEPS,
    BodyStore,
    Fixture,
    PymunkBody,
)
from footlight.physics.dim2.casts import cast, convex_of
from footlight.physics.dim2.character import Character2D
from footlight.physics.dim2.chunked import ChunkedBody2D
from footlight.physics.dim2.contacts import LAST, ContactTracker, pair, to_vec3
from footlight.physics.dim2.geometry import Convex, contact_points, separation
from footlight.physics.dim2.impacts import ImpactSolver, may_tunnel
from footlight.physics.dim2.joint import PymunkConstraint
from footlight.physics.dim2.one_way import OneWayContacts
from footlight.physics.dim2.seams import Handler, Seams2D
from footlight.physics.dim2.sweeps import Motions, SweptBoxes
from footlight.physics.dim2.tables import Vectors
from footlight.physics.dim2.triggers import note_passages
from footlight.physics.joints.link import Constraint, Link
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.space import (
    DISABLED,
    DYNAMIC,
    KINEMATIC,
    MAX_SPEED,
    TRIGGER,
    ContactEvent,
    ContactPoint,
    PhysicsBody,
    PreSolveContact,
    Space,
)
from footlight.scene.colliders import Hit

Point = tuple[float, float]
_ROLES = ONE_WAY, 0, SEAMED, SEAMED | FLOOR, MOVING, SETTLING
"""The collision types of shapes that do not bounce."""
_NOTHING = pymunk.ShapeFilter(categories=0)
SLOP = 0.005
"""How deep bodies rest in each other, unless that is over a twentieth of the thinnest's width."""


class PymunkSpace(Space):
    def __init__(self) -> None:
        self._store, self._contacts = BodyStore(), ContactTracker()
        self._seams = Seams2D(self._store, self._contacts.allows)
        self._boxes = SweptBoxes(self._store)
        self._one_way = OneWayContacts(self._store, self._contacts)
        self._characters: dict[Character2D, None] = {}
        self._landings: list[tuple[PhysicsBody, float]] = []
        self._filtered = False
        self.world = world = self._store.world
        world.on_collision(begin=self._begin, separate=self._separate)
        platforms = {(ONE_WAY, role): self._one_way.pre_solve for role in (0, MOVING, SETTLING)}
        for first, second in combinations_with_replacement(_ROLES, 2):
            correct = self._seams.handlers.get((first, second)) or platforms.get((first, second))
            if correct is not None:
                world.on_collision(first, second, pre_solve=correct)
            # Two handlers for one pair of types would both be called.
            for a, b in ((BOUNCY, BOUNCY), (BOUNCY, 0), (0, BOUNCY))[: 2 + (first != second)]:
                world.on_collision(first | a, second | b, pre_solve=_bounce, data=correct)

    def add(self, row: int, component: BodyComponent) -> PhysicsBody:
        if component.type != "character":
            return PymunkBody(row, self._store, component.type)
        character = Character2D(row, self._store, self._contacts)
        self._characters[character] = None
        return character

    def add_chunked(self, row: int, component: BodyComponent) -> PhysicsBody:
        return ChunkedBody2D(row, self._store, component.type)

    def remove(self, body: PymunkBody) -> None:
        if isinstance(body, Character2D):
            del self._characters[body]
        for character in self._characters:
            character.forget(body)
        body.remove()

    def join(self, link: Link, body: PymunkBody, other: PymunkBody | None) -> Constraint:
        return PymunkConstraint(self.world, link, body, other)

    def set_contact_filter(self, contact_filter: Callable[[PreSolveContact], None] | None) -> None:
        super().set_contact_filter(contact_filter)
        # The handler stays once set, to re-enable the pairs that the last filter disabled.
        self.world.on_collision(pre_solve=self._pre_solve)
        self._filtered = self._seams.filtered = True

    def step(self, dt: float, gravity: Vec3, table: Sequence[PymunkBody], poses: Matrix) -> bool:
        store = self._store
        if self.chunks.lazy:
            self._explore(dt)
        self._take_changes()
        walking = [character for character in self._characters if character.kind == DYNAMIC]
        self._landings = []
        if store.movers:
            for body in store.previewed:
                body.put(*store.slides[body][:2])
            motions = self._motions()
            disabled = np.flatnonzero(store.table["kind"] == DISABLED)
            held = motions.velocity[disabled], motions.spin[disabled]
            self._drive(motions, dt)
            for character in walking:
                character.filter_contact = self._allows if self._filtered else None
                character.before_step(dt, gravity, motions)
            forces = self._forces(gravity)
            for substep in range(1, SUBSTEPS + 1):
                self._damp(motions, dt / SUBSTEPS)
                store.batch.write(motions.velocity, motions.spin, *forces)
                motions = self._substep(motions, dt / SUBSTEPS, substep / SUBSTEPS)
            if held[0].any() or held[1].any():  # They stood still, but keep their velocities.
                velocity, spin = motions.velocity.copy(), motions.spin.copy()
                velocity[disabled], spin[disabled] = held
                store.batch.write(velocity, spin, np.zeros_like(velocity), np.zeros_like(spin))
            landings = ((character, character.after_step(motions)) for character in walking)
            self._landings = [(it, speed) for it, speed in landings if speed is not None]
            self._write_poses(motions, poses)
        else:
            store.preview_triggers()
        store.goals, store.forces = {}, {}
        store.slides, store.unplaced, store.previewed = {}, {}, {}
        return bool(store.movers)

    def _explore(self, dt: float) -> None:
        """Load the chunks that dynamic bodies are near."""
        self._store.sort()
        fixtures, motions = self._store.fixtures, self._motions()
        slots = np.flatnonzero(fixtures["kind"] == DYNAMIC)
        owners, reach = (
            fixtures["body"][slots],
            fixtures["reach"][slots] + fixtures["radius"][slots],
        )
        centers, velocities = (
            vectors[owners].view(float).reshape(-1, 2)
            for vectors in (motions.center, motions.velocity)
        )
        self.chunks.explore(centers[:, None] + OUTWARD * reach[:, None, None], velocities * dt)

    def _take_changes(self) -> None:
        store, fixtures = self._store, self._store.fixtures
        store.flush()
        self._contacts.begin_step()
        while store.refitted:
            body = store.refitted.pop()
            for other in body.touching:
                assert isinstance(other, PymunkBody)
                self._contacts.recheck(body, other)
        store.sort()
        if store.altered:
            places, store.altered = np.array(store.altered).T, []
            self._seams.prune()
            self._boxes.update(self._motions(), 0.0)
            self._seams.forget(places, self._boxes.boxes)
        thinnest = fixtures["half_width"].min(where=fixtures["kind"] == DYNAMIC, initial=math.inf)
        self.world.collision_slop = min(SLOP, thinnest / 10)

    def _motions(self) -> Motions:
        center, angle, velocity, spin = self._store.batch.read()
        offset = self._store.table["center"]
        slots = np.flatnonzero(offset != 0)
        center[slots] += offset[slots] * np.exp(1j * angle[slots])
        return Motions(center, angle, velocity, spin)

    def _forces(self, gravity: Vec3) -> tuple[Vectors, Matrix]:
        force = self._store.table["gravity_mass"] * complex(gravity.x, gravity.y)
        torque = np.zeros(len(force))
        for body, (push, twist) in self._store.forces.items():
            force[body.slot] += push
            torque[body.slot] = twist
        return force, torque

    def _drive(self, motions: Motions, dt: float) -> None:
        """Give kinematic bodies the velocities that take them to their goals."""
        table, (center, angle, velocity, spin) = self._store.table, motions
        free = (table["kind"] == DYNAMIC) | ((table["kind"] == KINEMATIC) & table["driven"])
        velocity[~free], spin[~free] = 0, 0
        if goals := self._store.goals:
            slots, ends = [body.slot for body in goals], np.array(list(goals.values()))
            velocity[slots] = (ends[:, 0] - center[slots]) / dt
            spin[slots] = (ends[:, 1].real - angle[slots]) / dt

    def _damp(self, motions: Motions, dt: float) -> None:
        table = self._store.table
        slots = np.flatnonzero(table["kind"] == DYNAMIC)
        for rates, name in ((motions.velocity, "damping"), (motions.spin, "angular_damping")):
            rates[slots] /= np.maximum(
                1 + dt * table[name][slots], np.abs(rates[slots]) / MAX_SPEED
            )

    def _substep(self, start: Motions, dt: float, share: float) -> Motions:
        """Advance to that share of the step, and return the next motions."""
        store, seams, contacts, boxes = self._store, self._seams, self._contacts, self._boxes
        kinds, fast = store.fixtures["kind"], may_tunnel(store, start, dt)
        driven = np.flatnonzero(kinds == KINEMATIC)
        owners = store.fixtures["body"][driven]
        driven = driven[(start.velocity[owners] != 0) | (start.spin[owners] != 0)]
        if len(fast) or len(driven):
            boxes.update(start, dt)
        if len(driven):
            seams.forget(boxes.boxes[:, driven], boxes.boxes)
        deflected = []
        if len(fast):
            deflected = ImpactSolver(
                store, seams, contacts, boxes, self._allows, start, dt
            ).resolve(fast)
        seams.watch(start, deflected, dt)
        rest = 1 - share
        for body, (position, angle, goal, last) in store.slides.items():
            body.put(position * rest + goal * share, angle * rest + last * share)
        self.world.step(dt)
        if seams.end_substep() and len(driven):
            seams.forget(boxes.boxes[:, driven], boxes.boxes)
        self._one_way.end_substep()
        end = self._motions()
        if (kinds == TRIGGER).any():
            velocity, spin = (end.center - start.center) / dt, (end.angle - start.angle) / dt
            made = start._replace(velocity=velocity, spin=spin)
            note_passages(store, contacts, boxes, made, deflected, dt)
        contacts.end_substep()
        return end

    def _write_poses(self, motions: Motions, poses: Matrix) -> None:
        store = self._store
        slots = np.array([body.slot for body in store.movers])
        half = motions.angle[slots] / 2
        position = motions.center[slots] - store.table["center"][slots] * np.exp(2j * half)
        sin, cos, (x, y, z, w) = np.sin(half), np.cos(half), store.table["tilt"][slots].T
        turn = cos * x - sin * y, cos * y + sin * x, cos * z + sin * w, cos * w - sin * z
        columns = position.real, position.imag, store.table["depth"][slots], *turn
        poses[[body.index for body in store.movers]] = np.array(columns).T

    def contact_events(self) -> Iterable[ContactEvent]:
        return self._contacts.take()

    def landings(self) -> Iterable[tuple[PhysicsBody, float]]:
        return self._landings

    def raycast(
        self,
        start: Numbers,
        direction: Numbers,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: Any,
        wrap: Callable[[int], object],
    ) -> Hit | None:
        self._prepare_query(triggers=triggers)
        origin, way = checked_ray(start, direction)
        end = origin + way * reach
        if hit := self._cast((origin.x, origin.y), (end.x, end.y), layers, triggers, ignore):
            distance, (x, y) = hit.alpha * reach, hit.normal
            entity = wrap(self._store.by_shape[hit.shape].body.row)
            return Hit(entity, origin + way * distance, Vec3(x, y, 0.0), distance)
        return None

    def raycasts(self, rays: Matrix, layers: int, triggers: bool, ignore: Iterable[Any]) -> Matrix:
        self._prepare_query(triggers=triggers)
        segments = np.hstack([rays[:, :2], rays[:, :2] + rays[:, 3:5] * rays[:, 6:], rays[:, 6:]])
        by_shape, found = self._store.by_shape, list[float]()
        for index, (segment, body) in enumerate(zip(segments.tolist(), ignore, strict=False)):
            x, y, far_x, far_y, reach = segment
            if hit := self._cast((x, y), (far_x, far_y), layers, triggers, body):
                found += index, by_shape[hit.shape].body.row, hit.alpha * reach, *hit.normal, 0.0
        return np.array(found, np.float64).reshape(-1, 6)

    def shapecast(
        self,
        shape: Shape,
        start: Vec3,
        direction: Vec3,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: PymunkBody | None,
    ) -> ContactPoint | None:
        self._prepare_query(triggers=triggers)
        moved = convex_of(shape, complex(start.x, start.y), math.radians(shape.rotation.z))
        motion = complex(direction.x, direction.y) * reach
        path = Convex(moved.points + moved.shifted(motion).points, [], moved.radius)
        (left, right), (bottom, top) = path.extent(1), path.extent(1j)
        only = pymunk.ShapeFilter(mask=layers)
        hits = []
        for it in self.world.bb_query(pymunk.BB(left, bottom, right, top), only):
            fixture = self._store.by_shape[it]
            if fixture.body is not ignore and (triggers or not it.sensor):
                other = fixture.placed(*fixture.body.mass_pose())
                gap, normal = separation(other, moved)
                if found := (0.0, normal) if gap < 0 else cast(moved, motion, other):
                    hits.append((found[0], fixture.slot, found[1], other, fixture.body.row))
        if not hits:
            return None
        time, _, normal, other, row = min(hits)
        points = contact_points(other, moved.shifted(motion * time), normal, SLOP)
        return ContactPoint(row, to_vec3(sum(points) / len(points)), to_vec3(normal), time * reach)

    def _prepare_query(self, *, triggers: bool) -> None:
        self._store.flush()
        if triggers:
            self._store.preview_triggers()

    def _cast(
        self, start: Point, end: Point, layers: int, triggers: bool, ignore: PymunkBody | None
    ) -> pymunk.SegmentQueryInfo | None:
        group = ignore.filter.group if ignore else 0
        only = pymunk.ShapeFilter(0 if group == IMMOVABLE else group, EVERY_LAYER, layers)

        def counts(hit: pymunk.SegmentQueryInfo) -> bool:
            body = self._store.by_shape[hit.shape].body
            return body is not ignore and (triggers or body.kind != TRIGGER)

        # The ray most likely starts in the body that it ignores, whose group others may have too.
        own = ignore.fixtures[:1] if ignore and group == IMMOVABLE else []
        for fixture in own:
            fixture.set_filter(_NOTHING)
        hit = self.world.segment_query_first(start, end, 0, only)
        for fixture in own:
            fixture.set_filter(fixture.body.filter)
        if hit is None or counts(hit):
            return hit
        hits = filter(counts, self.world.segment_query(start, end, 0, only))
        return min(hits, key=attrgetter("alpha"), default=None)

    def velocities(self, bodies: Sequence[PymunkBody], *, angular: bool) -> NDArray[np.floating]:
        self._store.sort()
        *_, velocity, spin = self._store.batch.read()
        slots, values = [body.slot for body in bodies], np.zeros((len(bodies), 3))
        if angular:
            values[:, 2] = spin[slots]
        else:
            values[:, :2] = velocity[slots].view(float).reshape(-1, 2)
            for index, body in enumerate(bodies if self._characters else ()):
                if body in self._characters:
                    values[index] = body.linear_velocity()
        return values

    def set_velocities(
        self, bodies: Sequence[PymunkBody], values: Matrix, *, angular: bool
    ) -> None:
        self._store.sort()
        *_, velocity, spin = self._store.batch.read()
        slots = [body.slot for body in bodies]
        if angular:
            spin[slots] = values[:, 2]
        else:
            velocity[slots] = values[:, 0] + 1j * values[:, 1]
        self._store.batch.write(velocity, spin, np.zeros_like(velocity), np.zeros_like(spin))

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        self._prepare_query(triggers=triggers)
        hits = self.world.point_query((center.x, center.y), radius, pymunk.ShapeFilter(mask=layers))
        bodies = dict.fromkeys([self._store.by_shape[hit.shape].body for hit in hits])
        return [body.row for body in bodies if triggers or body.kind != TRIGGER]

    def _fixtures(self, arbiter: pymunk.Arbiter) -> tuple[Fixture, Fixture]:
        first, second = arbiter.shapes
        return self._store.by_shape[first], self._store.by_shape[second]

    def _begin(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        self._contacts.begin(*self._fixtures(arbiter), filtered=self._filtered)

    def _separate(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        if not arbiter.is_removal:
            self._contacts.separate(*self._fixtures(arbiter))

    def _pre_solve(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        """Run the contact filter. Pymunk calls this after the collision types' handlers."""
        first, second = (fixture.body for fixture in self._fixtures(arbiter))
        if DYNAMIC not in (kinds := (first.kind, second.kind)) or TRIGGER in kinds:
            return
        seamed = any(shape.collision_type & (SEAMED | ONE_WAY) for shape in arbiter.shapes)
        if seamed and not arbiter.process_collision:
            return
        if (allowed := self._contacts.filter_results.get(pair(first, second))) is None:
            at = min(arbiter.contact_point_set.points, key=lambda point: point.distance)
            a, b = (it.rigid.velocity_at_world_point(at.point_a) for it in (first, second))
            point, normal = complex(*at.point_a), complex(*arbiter.normal)
            speed = (a - b).dot(arbiter.normal)
            allowed = self._allows(LAST, first, second, point, normal, -at.distance, speed)
        arbiter.process_collision = allowed

    def _allows(
        self,
        time: float,
        first: PymunkBody,
        second: PymunkBody,
        point: complex,
        normal: complex,
        depth: float,
        speed: float,
    ) -> bool:
        """Tell whether two bodies collide in this step; the filter is called once."""
        if second in first.joined:
            return False
        filter_results, both = self._contacts.filter_results, pair(first, second)
        if self._filtered and both not in filter_results:
            contact = PreSolveContact(
                first.row, second.row, to_vec3(point), to_vec3(normal), depth, speed
            )
            if self.contact_filter is not None:
                self.contact_filter(contact)
            filter_results[both] = contact.allowed
            self._contacts.note(time, first, second, contact.allowed)
        return filter_results.get(both, True)


def _bounce(arbiter: pymunk.Arbiter, _: object, correct: Handler | None) -> None:
    if correct is not None:
        correct(arbiter)
    first, second = arbiter.shapes
    arbiter.restitution = max(first.elasticity, second.elasticity)
