"""The space of 3D bodies."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import numpy as np
import rapier3d as rp

from footlight.core.diagnostics import Diagnostics
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import BodyComponent
from footlight.physics.dim3.body import RapierBody, as_tuple, groups
from footlight.physics.dim3.character import Character
from footlight.physics.dim3.collision_lod import CollisionLod
from footlight.physics.dim3.seams import Seams
from footlight.physics.dim3.shapes import Shapes
from footlight.physics.dim3.sleep import SleepGuard
from footlight.physics.dim3.sweeps import Sweeper
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.space import (
    MAX_SPEED,
    ContactEvent,
    ContactPoint,
    PhysicsBody,
    PreSolveContact,
    Space,
)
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
        self.pipeline = self.world.query_pipeline
        """For queries. It is as fresh as rapier's last step, or the last call of `queries`."""
        self.sweeper, self._seams, self._drift = Sweeper(self), Seams(self), SleepGuard()
        self._lod = CollisionLod(self.sweeper)
        self._events = rp.ChannelEventCollector()
        self.world.event_handler = self._events  # type: ignore[assignment]
        self.shapes = Shapes()
        self.by_row: dict[int, RapierBody] = {}
        self.by_collider: dict[int, RapierBody] = {}
        self.forced: set[RapierBody] = set()
        self.trigger_moved = False
        self.stale = False
        """Whether a collider has changed since queries were last brought up to date."""
        self._by_body: dict[int, RapierBody] = {}
        self._characters: dict[Character, None] = {}
        self._landings: list[tuple[PhysicsBody, float]] = []
        self.gravity, self.dt = Vec3(), STEP_SECONDS
        self._passages: list[tuple[RapierBody, RapierBody]] = []
        """The contacts that sweeps found in the last step. Each ends unless rapier finds it too."""
        self._ended: list[tuple[RapierBody, RapierBody]] = []
        self._filter_results: dict[frozenset[RapierBody], bool] = {}
        self._rigids: list[rp.RigidBody] | None = None
        """The rapier objects of all the bodies, by index."""

    def add(self, row: int, component: BodyComponent) -> PhysicsBody:
        body = Character(row, self) if component.type == "character" else RapierBody(row, self)
        if isinstance(body, Character):
            self._characters[body] = None
        self.by_row[row] = self._by_body[body.handle.index] = body
        self._rigids = None
        self.sweeper.add()
        self._seams.add()
        return body

    def add_collider(self, body: RapierBody, builder: rp.ColliderBuilder) -> rp.ColliderHandle:
        handle = self.world.add_collider(builder.active_hooks(self._hooks), body.handle)
        self.by_collider[handle.index] = body
        return handle

    def remove_collider(self, handle: rp.ColliderHandle) -> None:
        del self.by_collider[handle.index]
        self.world.remove_collider(handle)

    def remove(self, body: RapierBody) -> None:
        for handle in body.rigid.colliders:
            del self.by_collider[handle.index]
        del self.by_row[body.row], self._by_body[body.handle.index]
        if isinstance(body, Character):
            del self._characters[body]
        for character in self._characters:
            if character.ground and character.ground.row == body.row:
                character.ground = None
        self.forced.discard(body)
        self.sweeper.remove(body)
        self._seams.remove(body)
        self._lod.remove(body)
        self._drift.remove(body.index, len(self.by_row))
        self._passages = [pair for pair in self._passages if body not in pair]
        self.world.remove_body(body.handle)
        self._rigids = None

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
            contacts, normal = context.solver_contacts, Vec3(*context.normal)
            if deepest := min(contacts, key=attrgetter("dist"), default=None):
                # A tile's whole shape has buried sides, whose normals must not decide anything.
                ghost = deepest.dist > -GHOST_DEPTH and any(
                    body.surface and handle not in body.solid_handles
                    for body, handle in zip((first, second), handles, strict=True)
                )
                point = Vec3(*deepest.point)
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
        if self.contact_filter is None:
            return True
        if (pair := frozenset((first, second))) in self._filter_results:
            return self._filter_results[pair]
        a, b = (Vec3(*it.rigid.velocity_at_point(as_tuple(point))) for it in (first, second))
        contact = PreSolveContact(first.row, second.row, point, normal, depth, (a - b).dot(normal))
        self.contact_filter(contact)
        if final:
            self._filter_results[pair] = contact.allowed
            self._seams.passed.update(() if contact.allowed else pair)
        return contact.allowed

    def awake(self) -> list[RapierBody]:
        return [self._by_body[handle.index] for handle in self.world.active_bodies()]

    def step(self, dt: float, gravity: Vec3, bodies: Sequence[RapierBody], poses: Matrix) -> bool:
        world = self.world
        if gravity != self.gravity:
            self.gravity, world.gravity = gravity, rp.Vec3(*gravity)
            world.wake_up_all()
        world.integration_parameters.dt = self.dt = dt
        changed = self.sweeper.refresh()
        self._seams.update(changed, bodies)
        self._lod.update(changed, bodies)
        walking = [character for character in self._characters if character.component.enabled]
        for character in walking:
            character.before_step(dt, gravity)
        self._filter_results.clear()
        world.step()
        self.stale = False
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
        stale, self.stale = self.stale, False
        landings = ((character, character.after_step(dt)) for character in walking)
        self._landings = [(c, speed) for c, speed in landings if speed is not None]
        self.stale = stale
        return moved

    def overlapped(self, first: RapierBody, second: RapierBody) -> bool:
        """Tell whether rapier found two bodies touching when the last step began."""
        handles = first.collider_handle, second.collider_handle
        contact = self.world.narrow_phase.contact_pair(*handles)
        inside = self.world.narrow_phase.intersection_pair(*handles)
        return bool(inside or (contact and contact.has_any_active_contact))

    def _read(self, bodies: Sequence[RapierBody], poses: Matrix) -> bool:
        places: slice | list[int] = slice(None)
        if len(self.world.islands) < 0.6 * len(bodies):
            awake = self.awake()
            places, rigids = [body.index for body in awake], [body.rigid for body in awake]
        else:
            rigids = self._rigids = self._rigids or [body.rigid for body in bodies]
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
        return [*found, *((*pair, True) for pair in self._passages)]

    def landings(self) -> Iterable[tuple[PhysicsBody, float]]:
        return self._landings

    def queries(self) -> rp.QueryPipeline:
        if self.stale:
            self.world.update_query_pipeline()
            self.stale = False
        return self.pipeline

    def cast(
        self, start: Vec3, direction: Vec3, reach: float, only: rp.QueryFilter
    ) -> ContactPoint | None:
        ray = rp.Ray(as_tuple(start), as_tuple(direction))
        found = self.queries().cast_ray_and_get_normal(ray, reach, True, only)
        if found is None:
            return None
        handle, hit = found
        normal = Vec3(*hit.normal) or -direction
        normal = -normal if normal.dot(direction) > 0 else normal
        return ContactPoint(
            self.by_collider[handle.index].row, start + direction * hit.toi, normal, hit.toi
        )

    def raycast(
        self,
        start: Vec3,
        direction: Vec3,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: RapierBody | None,
    ) -> ContactPoint | None:
        return self.cast(start, direction, reach, _filter(layers, triggers, ignore))

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        rows = set()

        def note(handle: rp.ColliderHandle) -> bool:
            rows.add(self.by_collider[handle.index].row)
            return True

        place, ball = rp.Isometry3(as_tuple(center)), rp.SharedShape.ball(radius)
        self.queries().intersect_shape(place, ball, note, _filter(layers, triggers, None))
        return list(rows)


def _filter(layers: int, triggers: bool, ignore: RapierBody | None) -> rp.QueryFilter:
    flags = None if triggers else rp.QueryFilterFlags.EXCLUDE_SENSORS
    only = None if layers == EVERY_LAYER else groups(EVERY_LAYER, layers)
    return rp.QueryFilter(flags, only, None, ignore.handle if ignore else None)
