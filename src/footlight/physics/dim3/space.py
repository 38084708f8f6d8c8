"""The space of 3D bodies."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np
import rapier3d as rp
from numpy.typing import NDArray

from footlight.core._native import cast_ray, cast_ray_in_trees
from footlight.core.diagnostics import Diagnostics
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.physics.arguments import checked_ray
from footlight.physics.components import BodyComponent, Shape
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3, query_filter
from footlight.physics.dim3.character import Character
from footlight.physics.dim3.chunked import ChunkedBody
from footlight.physics.dim3.collision_lod import CollisionLod
from footlight.physics.dim3.joint import RapierConstraint
from footlight.physics.dim3.query_index import QueryIndex
from footlight.physics.dim3.seams import Seams
from footlight.physics.dim3.shapes import Shapes, primitive
from footlight.physics.dim3.sleep import SleepGuard
from footlight.physics.dim3.sweeps import Sweeper
from footlight.physics.joints.link import Constraint, Link
from footlight.physics.space import (
    MAX_SPEED,
    ContactEvent,
    ContactPoint,
    PhysicsBody,
    PreSolveContact,
    Space,
)
from footlight.scene.colliders import Hit
from footlight.scene.runtime import STEP_SECONDS

GHOST_DEPTH = 0.005
"""A resting body sinks less, so a deeper contact with a tile's buried side is real."""


class RapierSpace(Space):
    def __init__(self, report: Diagnostics) -> None:
        self.report = report
        self.world = rp.PhysicsWorld()
        # The same results whatever the number of cores.
        self.world.set_num_threads(1)
        # Clustered contacts, which meshes would get, cannot be read back.
        self.world.integration_parameters.contact_clustering = False
        # `Sweeper` does continuous collision detection, and needs no speed limit.
        self.world.integration_parameters.max_ccd_substeps = 0
        self.world.integration_parameters.normalized_max_linear_velocity = MAX_SPEED
        self.index = QueryIndex(self.world)
        self.pipeline, self._rows = self.index.pipeline, self.index.rows
        self.sweeper = Sweeper(self)
        self._seams = Seams(self, self.sweeper.columns)
        self._drift = SleepGuard(self.sweeper.columns)
        self._lod = CollisionLod(self.sweeper)
        self._events = rp.ChannelEventCollector()
        self.world.event_handler = self._events  # type: ignore[assignment]
        self.shapes = Shapes()
        self.by_row: dict[int, RapierBody] = {}
        self.by_collider: dict[int, RapierBody] = {}
        self.forced: set[RapierBody] = set()
        self.trigger_moved = False
        self.kinematic_moved = False
        """Whether a kinematic body has been given a move or a velocity for the coming step."""
        self.driven: set[RapierBody] = set()
        """The kinematic bodies that have been given a velocity."""
        self.platforms_moving = False
        """Whether any kinematic body moves in the present step."""
        self._cast_ray = self.pipeline.cast_ray_and_get_normal
        self._by_body: dict[int, RapierBody] = {}
        self._characters: dict[Character, None] = {}
        self._landings: list[tuple[PhysicsBody, float]] = []
        self.gravity, self.dt = Vec3(), STEP_SECONDS
        self._passages: list[tuple[RapierBody, RapierBody]] = []
        """The contacts that sweeps found in the last step. Each ends unless rapier finds it too."""
        self._ended: list[tuple[RapierBody, RapierBody]] = []
        self._unsure: dict[tuple[RapierBody, RapierBody], None] = {}
        """Pairs with a chunked body whose contact may have begun or ended."""
        self._filter_results: dict[frozenset[RapierBody], bool] = {}
        self._rigids: list[rp.RigidBody] = []
        """The rapier objects of all the bodies, by index."""

    def add(self, row: int, component: BodyComponent) -> PhysicsBody:
        body = Character(row, self) if component.type == "character" else RapierBody(row, self)
        if type(body) is Character:
            self._characters[body] = None
        return self._enter(body)

    def add_chunked(self, row: int, component: BodyComponent) -> PhysicsBody:
        return self._enter(ChunkedBody(row, self))

    def _enter(self, body: RapierBody) -> RapierBody:
        self.by_row[body.row] = self._by_body[body.handle.index] = body
        self._rigids.append(body.rigid)
        self.sweeper.add()
        return body

    def add_collider(self, body: RapierBody, builder: rp.ColliderBuilder) -> rp.ColliderHandle:
        handle = self.world.add_collider(builder, body.handle)
        if self.contact_filter is not None:
            self.world.colliders[handle].active_hooks = self._hooks
        self.by_collider[index := handle.index], self._rows[index] = body, body.row
        return handle

    def remove_collider(self, handle: rp.ColliderHandle) -> None:
        del self.by_collider[handle.index], self._rows[handle.index]
        self.world.remove_collider(handle)

    def remove(self, body: RapierBody) -> None:
        for handle in body.handles:
            del self.by_collider[index := handle.index], self._rows[index]
        del self.by_row[body.row], self._by_body[body.handle.index]
        if type(body) is Character:
            del self._characters[body]
        for character in self._characters:
            if character.ground and character.ground.row == body.row:
                character.ground = None
        self.forced.discard(body)
        self.driven.discard(body)
        self.index.remove(body)
        self.sweeper.remove(body)
        self._seams.remove(body)
        self._lod.remove(body)
        if self._passages:
            self._passages = [pair for pair in self._passages if body not in pair]
        if self._unsure:
            self._unsure = {pair: None for pair in self._unsure if body not in pair}
        self.world.remove_body(body.handle)
        self._rigids[body.index] = self._rigids[-1]
        self._rigids.pop()

    @cached_property
    def ground(self) -> rp.RigidBodyHandle:
        """What joints to the world are fixed to."""
        return self.world.add_body(rp.RigidBody.fixed())

    def join(self, link: Link, body: RapierBody, other: RapierBody | None) -> Constraint:
        return RapierConstraint(self, link, body, other)

    def set_contact_filter(self, contact_filter: Callable[[PreSolveContact], None] | None) -> None:
        super().set_contact_filter(contact_filter)
        self.world.wake_up_all()
        self.world.physics_hooks = None if contact_filter is None else self  # type: ignore[assignment]
        for body in self.by_row.values():
            for handle in body.rigid.colliders:
                self.world.colliders[handle].active_hooks = self._hooks

    @property
    def _hooks(self) -> rp.ActiveHooks:
        return (
            rp.ActiveHooks.NONE
            if self.contact_filter is None
            else rp.ActiveHooks.MODIFY_SOLVER_CONTACTS
        )

    def modify_solver_contacts(self, context: rp.ContactModificationContext) -> None:
        """Rapier calls this for each patch of contact, on its own thread while the game's waits."""
        try:
            handles = context.collider1, context.collider2
            first, second = (self.by_collider[handle.index] for handle in handles)
            contacts, normal = context.solver_contacts, as_vec3(context.normal)
            if deepest := min(contacts, key=attrgetter("dist"), default=None):
                # A tile's whole shape has buried sides, whose normals must not decide anything.
                ghost = deepest.dist > -GHOST_DEPTH and any(
                    body.surface and handle not in body.solid_handles
                    for body, handle in zip((first, second), handles, strict=True)
                )
                point = as_vec3(deepest.point)
                if not self.allows(first, second, point, normal, -deepest.dist, final=not ghost):
                    context.clear_solver_contacts()
        finally:
            del context  # A traceback may keep this frame, and no other thread may drop it.

    def allows(
        self,
        first: RapierBody,
        second: RapierBody,
        point: Vec3,
        normal: Vec3,
        depth: float,
        *,
        final: bool = True,
    ) -> bool:
        """Tell whether two bodies collide. A `final` answer holds for the rest of the step."""
        if second in first.joined:
            return False
        if self.contact_filter is None:
            return True
        if (pair := frozenset((first, second))) in self._filter_results:
            return self._filter_results[pair]
        a, b = (as_vec3(it.rigid.velocity_at_point(as_tuple(point))) for it in (first, second))
        contact = PreSolveContact(first.row, second.row, point, normal, depth, (a - b).dot(normal))
        self.contact_filter(contact)
        if final:
            self._filter_results[pair] = contact.allowed
            self._seams.passed.update(() if contact.allowed else pair)
        return contact.allowed

    def awake(self) -> list[RapierBody]:
        found = (self._by_body.get(handle.index) for handle in self.world.active_bodies())
        return [body for body in found if body is not None]  # `ground` is none.

    def step(self, dt: float, gravity: Vec3, bodies: Sequence[RapierBody], poses: Matrix) -> bool:
        world = self.world
        if gravity != self.gravity:
            self.gravity, world.gravity = gravity, as_tuple(gravity)
            world.wake_up_all()
        world.integration_parameters.dt = self.dt = dt
        changed = self.sweeper.refresh()
        if self.chunks.lazy:
            movers = [bodies[index] for index in self.sweeper.dynamic.tolist()]
            moves = self.velocities(movers, angular=False) * dt
            self.chunks.explore(self.sweeper.bounds(self.sweeper.dynamic), moves.astype(float))
        self._seams.update(changed, bodies)
        self._lod.update(changed, bodies)
        walking = [character for character in self._characters if character.component.enabled]
        for character in walking:
            character.before_step(dt, gravity)
        self._filter_results.clear()
        # Otherwise a platform that starts off aslant tips its load up. It slows the solver.
        world.integration_parameters.friction_in_bias_pass = self.kinematic_moved
        self.platforms_moving = self.kinematic_moved or bool(self.driven)
        self.kinematic_moved = False
        world.step()
        self.index.reset()
        while self.forced:
            rigid = self.forced.pop().rigid
            rigid.reset_forces(False)
            rigid.reset_torques(False)
        moved = self._read(bodies, poses)
        self._ended = [pair for pair in self._passages if not self.overlapped(*pair)]
        anything_moved, self.trigger_moved = moved or self.trigger_moved, False
        self._passages = self.sweeper.sweep(bodies, poses) if anything_moved else []
        if moved:
            self._drift.watch(bodies, poses, self.sweeper.unfixed)
        # Bringing queries up to date costs by the scene, and the ground has not moved far.
        put_back, self.index.changed = self.index.changed, {}
        self._landings = [
            (character, speed)
            for character in walking
            if not character.sole_contact and (speed := character.after_step(dt)) is not None
        ]
        self.index.changed = put_back
        return moved

    def overlapped(self, first: RapierBody, second: RapierBody) -> bool:
        """Tell whether rapier found two bodies touching when the last step began."""
        if first.assumed_contact is second or second.assumed_contact is first:
            return True
        handles = first.collider_handle, second.collider_handle
        return bool(self.world.narrow_phase.intersection_pair(*handles)) or any(
            pair.has_any_active_contact for pair in self.contact_pairs(first, second)
        )

    def contact_pairs(self, first: RapierBody, second: RapierBody) -> list[rp.ContactPair]:
        for body, other in (first, second), (second, first):
            if isinstance(body, ChunkedBody):
                return body.pairs_with(other)
        pair = self.world.narrow_phase.contact_pair(first.collider_handle, second.collider_handle)
        return [pair] if pair else []

    def recheck(self, first: Any, second: Any) -> None:
        """Have the step end by finding out whether two bodies touch."""
        self._unsure[first, second] = None

    def _read(self, bodies: Sequence[RapierBody], poses: Matrix) -> bool:
        places: slice | list[int] | NDArray[np.intp] = slice(None)
        unfixed, count = self.sweeper.unfixed, len(self.world.islands)
        if not isinstance(unfixed, slice) and count > 0.6 * len(unfixed):
            places, rigids = unfixed, list(map(self._rigids.__getitem__, unfixed.tolist()))
        elif count < 0.6 * len(bodies):
            awake = self.awake()
            places, rigids = [body.index for body in awake], [body.rigid for body in awake]
        else:
            rigids = self._rigids
        # Rapier gives no poses in bulk, and their serialised form is twice as quick to gather as
        # their numbers. It is nine floats: a header of two, the quaternion, the position.
        data = b"".join(map(rp.Isometry3.to_bytes, map(attrgetter("position"), rigids)))
        floats = np.frombuffer(data, "<f4").reshape(-1, 9)
        poses[places, :3], poses[places, 3:] = floats[:, 6:], floats[:, 2:6]
        return bool(rigids)

    def contact_events(self) -> Iterable[ContactEvent]:
        find, found = self.by_collider.get, [(*pair, False) for pair in self._ended]
        for event in self._events.drain_collision_events():
            first, second = find(event.collider1.index), find(event.collider2.index)
            # Extra colliders repeat the main one's events; a removed body's contacts have ended.
            if (
                first
                and second
                and first.collider_handle == event.collider1
                and second.collider_handle == event.collider2
            ):
                found.append((first, second, event.started))
                tile, body = (first, second) if first.surface else (second, first)
                if event.started and tile.surface and body.rigid.is_dynamic:
                    self._seams.lift_out(body, tile)
            elif first and second and ChunkedBody in (type(first), type(second)):
                self.recheck(first, second)
        unsure, self._unsure = self._unsure, {}
        found += ((*pair, self.overlapped(*pair)) for pair in unsure)
        return [*found, *((*pair, True) for pair in self._passages)]

    def landings(self) -> Iterable[tuple[PhysicsBody, float]]:
        return self._landings

    def cast(
        self, start: Vec3, direction: Vec3, reach: float, only: rp.QueryFilter
    ) -> ContactPoint | None:
        """Return the first thing along a ray that a filter admits. Refresh the index first."""
        found = cast_ray(
            start, direction, reach, None, ContactPoint, self._cast_ray, rp.Ray, self._rows, only
        )
        return None if found is NotImplemented else found

    def raycast(
        self,
        start: Numbers,
        direction: Numbers,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: RapierBody | None,
        wrap: Callable[[int], object] | None,
    ) -> Hit | None:
        sweeper = self.sweeper
        hit: Any = False
        if not (triggers or sweeper.retracing):
            static, moving = sweeper.ray_trees or sweeper.update_ray_trees()
            ignored = 0 if ignore is None else ignore.row
            hit = cast_ray_in_trees(
                start, direction, reach, wrap, Hit, static, moving, layers, ignored
            )
        if hit is False:
            hit, only = None, query_filter(layers, triggers)
            for pipeline, each, rows in self.index.searches(only, ignore, triggers=triggers):
                cast = pipeline.cast_ray_and_get_normal
                found = cast_ray(start, direction, reach, wrap, Hit, cast, rp.Ray, rows, each)
                if hit is None or (type(found) is Hit and found.distance < hit.distance):
                    hit = found
        if hit is NotImplemented:
            start, direction = checked_ray(start, direction)
            return self.raycast(start, direction, reach, layers, triggers, ignore, wrap)
        return hit  # type: ignore[no-any-return]

    def raycasts(
        self, rays: Matrix, layers: int, triggers: bool, ignore: Iterable[RapierBody | None]
    ) -> Matrix:
        x, y, z, u, v, w, reaches = rays.T.tolist()
        starts, ways = zip(x, y, z, strict=True), zip(u, v, w, strict=True)
        alike = repeat(layers), repeat(triggers)
        hits = map(self.raycast, starts, ways, reaches, *alike, ignore, repeat(None))
        numbers: list[float] = []
        for index, hit in enumerate(hits):
            if hit:
                row, _, normal, distance = hit
                numbers += index, row, distance, normal.x, normal.y, normal.z
        return np.array(numbers, float).reshape(-1, 6)

    def shapecast(
        self,
        shape: Shape,
        start: Vec3,
        direction: Vec3,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: RapierBody | None,
    ) -> ContactPoint | None:
        solid = primitive(shape.shape, map(abs, shape.size), Vec3()).shape
        pose = as_tuple(start + shape.center), Quat.from_euler(*shape.rotation)
        options = rp.ShapeCastOptions(max(reach, 1e-6))  # With 0 it would find no overlap.
        searches = self.index.searches(query_filter(layers, triggers), ignore, triggers=triggers)
        hits = [
            (rows[found[0].index], found[1])
            for pipeline, only, rows in searches
            if (found := pipeline.cast_shape(pose, as_tuple(direction), solid, options, only))
        ]
        if not hits:
            return None
        row, hit = min(hits, key=lambda it: it[1].time_of_impact)
        point, normal = as_vec3(hit.witness1), as_vec3(hit.normal1)
        if not normal.length() > 0.5:  # Two shapes with one centre have no normal.
            point, normal = start, -direction
        return ContactPoint(row, point, normal, hit.time_of_impact)

    def velocities(self, bodies: Sequence[RapierBody], *, angular: bool) -> NDArray[np.floating]:
        values = _vectors([body.rigid.angvel if angular else body.rigid.linvel for body in bodies])
        if self._characters:
            for index, body in enumerate(bodies):
                if body in self._characters:
                    values[index] = body.angular_velocity() if angular else body.linear_velocity()
        return values

    def set_velocities(
        self, bodies: Sequence[RapierBody], values: Matrix, *, angular: bool
    ) -> None:
        triples: Iterable[Any] = zip(*values.T.tolist(), strict=True)
        if angular:
            for body, value in zip(bodies, triples, strict=True):
                body.rigid.angvel, body.rigid.allow_fast_rotation = value, True
        else:
            for body, value in zip(bodies, triples, strict=True):
                body.rigid.linvel = value

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        found, handles = set[int](), list[rp.ColliderHandle]()

        def note(handle: rp.ColliderHandle) -> bool:
            handles.append(handle)
            return True

        place, ball = (as_tuple(center), (0.0, 0.0, 0.0, 1.0)), rp.SharedShape.ball(radius)
        searches = self.index.searches(query_filter(layers, triggers), None, triggers=triggers)
        for pipeline, only, rows in searches:
            pipeline.intersect_shape(place, ball, note, only)
            while handles:
                found.add(rows[handles.pop().index])
        return list(found)


def _vectors(vectors: Iterable[rp.Vec3]) -> NDArray[np.float32]:
    """Return rapier's vectors as rows. Serialised, each is a header of two floats and its three."""
    data = b"".join(map(rp.Vec3.to_bytes, vectors))
    return np.frombuffer(data, "<f4").reshape(-1, 5)[:, 2:].copy()
