"""The space of 3D bodies."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import numpy as np
import rapier3d as rp

from footlight.core.diagnostics import Diagnostics
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.character import Character
from footlight.physics.collision_lod import CollisionLod
from footlight.physics.components import Physical
from footlight.physics.rigid import Rigid, groups, native
from footlight.physics.seams import Seams
from footlight.physics.shapes import Shapes
from footlight.physics.sleep import DriftWatch
from footlight.physics.space import EVERY_LAYER, Actor, Approach, Space, Touch
from footlight.physics.sweeps import Sweeper
from footlight.scene.runtime import STEP_SECONDS

FASTEST = 1e6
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
        # The sweeper does this, and no speed needs a limit for it.
        self.world.integration_parameters.max_ccd_substeps = 0
        self.world.integration_parameters.normalized_max_linear_velocity = FASTEST
        self.pipeline = self.world.query_pipeline
        """Finds the bodies where rapier's last step, or the last call of `queries`, left them."""
        self.sweeper, self._seams, self._drift = Sweeper(self), Seams(self), DriftWatch()
        self._lod = CollisionLod(self.sweeper)
        self._events = rp.ChannelEventCollector()
        self.world.event_handler = self._events  # type: ignore[assignment]
        self.shapes = Shapes()
        self.by_row: dict[int, Rigid] = {}
        self.by_collider: dict[int, Rigid] = {}
        self.forced: set[Rigid] = set()
        self.trigger_moved = False
        self.stale = False
        """Whether a collider has changed since queries were last brought up to date."""
        self._by_body: dict[int, Rigid] = {}
        self._characters: dict[Character, None] = {}
        self._landings: list[tuple[Actor, str, float]] = []
        self.gravity, self.dt = Vec3(), STEP_SECONDS
        self._passages: list[tuple[Rigid, Rigid]] = []
        """The meetings that sweeps found in the last step. Each ends unless rapier finds it too."""
        self._ended: list[tuple[Rigid, Rigid]] = []
        self._verdicts: dict[frozenset[Rigid], bool] = {}
        self._rigids: list[rp.RigidBody] | None = None
        """Those of all the actors, in the simulation's order."""

    def add(self, row: int, body: Physical) -> Actor:
        actor = Character(row, self) if body.type == "character" else Rigid(row, self)
        if isinstance(actor, Character):
            self._characters[actor] = None
        self.by_row[row] = self._by_body[actor.handle.index] = actor
        self._rigids = None
        self.sweeper.add()
        self._seams.add()
        return actor

    def add_collider(self, actor: Rigid, builder: rp.ColliderBuilder) -> rp.ColliderHandle:
        handle = self.world.add_collider(builder.active_hooks(self._hooks), actor.handle)
        self.by_collider[handle.index] = actor
        return handle

    def remove_collider(self, handle: rp.ColliderHandle) -> None:
        del self.by_collider[handle.index]
        self.world.remove_collider(handle)

    def remove(self, actor: Rigid) -> None:
        for handle in actor.rigid.colliders:
            del self.by_collider[handle.index]
        del self.by_row[actor.row], self._by_body[actor.handle.index]
        if isinstance(actor, Character):
            del self._characters[actor]
        for character in self._characters:
            if character.ground and character.ground.row == actor.row:
                character.ground = None
        self.forced.discard(actor)
        self.sweeper.remove(actor)
        self._seams.remove(actor)
        self._lod.remove(actor)
        self._drift.remove(actor.index, len(self.by_row))
        self._passages = [pair for pair in self._passages if actor not in pair]
        self.world.remove_body(actor.handle)
        self._rigids = None

    def consult(self, judge: Callable[[Approach], None] | None) -> None:
        super().consult(judge)
        self.world.wake_up_all()
        self.world.physics_hooks = None if judge is None else self  # type: ignore[assignment]
        for actor in self.by_row.values():
            for handle in actor.rigid.colliders:
                self.world.colliders[handle].active_hooks = self._hooks

    @property
    def _hooks(self) -> rp.ActiveHooks:
        return rp.ActiveHooks.NONE if self.judge is None else rp.ActiveHooks.MODIFY_SOLVER_CONTACTS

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
        first: Rigid,
        second: Rigid,
        point: Vec3,
        normal: Vec3,
        depth: float,
        *,
        final: bool = True,
    ) -> bool:
        """Tell whether two bodies collide. A `final` answer holds for the rest of the step."""
        if self.judge is None:
            return True
        if (pair := frozenset((first, second))) in self._verdicts:
            return self._verdicts[pair]
        a, b = (Vec3(*it.rigid.velocity_at_point(native(point))) for it in (first, second))
        contact = Approach(first.row, second.row, point, normal, depth, (a - b).dot(normal))
        self.judge(contact)
        if final:
            self._verdicts[pair] = contact.allowed
            self._seams.passed.update(() if contact.allowed else pair)
        return contact.allowed

    def awake(self) -> list[Rigid]:
        return [self._by_body[handle.index] for handle in self.world.active_bodies()]

    def step(self, dt: float, gravity: Vec3, actors: Sequence[Rigid], poses: Matrix) -> bool:
        world = self.world
        if gravity != self.gravity:
            self.gravity, world.gravity = gravity, rp.Vec3(*gravity)
            world.wake_up_all()
        world.integration_parameters.dt = self.dt = dt
        changed = self.sweeper.refresh()
        self._seams.update(changed, actors)
        self._lod.update(changed, actors)
        walking = [character for character in self._characters if character.body.enabled]
        for character in walking:
            character.steer(dt, gravity)
        self._verdicts.clear()
        world.step()
        self.stale = False
        while self.forced:
            rigid = self.forced.pop().rigid
            rigid.reset_forces(False)
            rigid.reset_torques(False)
        moved = self._read(actors, poses)
        self._ended = [pair for pair in self._passages if not self.overlapped(*pair)]
        stirred, self.trigger_moved = moved or self.trigger_moved, False
        self._passages = self.sweeper.sweep(actors, poses) if stirred else []
        if moved:
            self._drift.watch(actors, poses, self.sweeper.unfixed)
        # Bringing queries up to date costs by the scene, and the ground has not moved far.
        stale, self.stale = self.stale, False
        landings = ((character, character.settle(dt)) for character in walking)
        self._landings = [(c, "land", speed) for c, speed in landings if speed is not None]
        self.stale = stale
        return moved

    def overlapped(self, first: Rigid, second: Rigid) -> bool:
        """Tell whether rapier found two bodies touching when the last step began."""
        handles = first.collider_handle, second.collider_handle
        contact = self.world.narrow_phase.contact_pair(*handles)
        inside = self.world.narrow_phase.intersection_pair(*handles)
        return bool(inside or (contact and contact.has_any_active_contact))

    def _read(self, actors: Sequence[Rigid], poses: Matrix) -> bool:
        places: slice | list[int] = slice(None)
        if len(self.world.islands) < 0.6 * len(actors):
            awake = self.awake()
            places, rigids = [actor.index for actor in awake], [actor.rigid for actor in awake]
        else:
            rigids = self._rigids = self._rigids or [actor.rigid for actor in actors]
        # Rapier gives no poses in bulk, and their serialised form is twice as quick to gather as
        # their numbers. It is nine floats: a header of two, the quaternion, the position.
        data = b"".join(map(rp.Isometry3.to_bytes, map(attrgetter("position"), rigids)))
        floats = np.frombuffer(data, "<f4").reshape(-1, 9)
        poses[places, :3], poses[places, 3:] = floats[:, 6:], floats[:, 2:6]
        return bool(rigids)

    def meetings(self) -> Iterable[tuple[Actor, Actor, bool]]:
        find, found = self.by_collider.get, [(*pair, False) for pair in self._ended]
        for event in self._events.drain_collision_events():
            first, second = find(event.collider1.index), find(event.collider2.index)
            # Further colliders repeat what the main one says; a removed body has said goodbye.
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

    def happenings(self) -> Iterable[tuple[Actor, str, float]]:
        return self._landings

    def queries(self) -> rp.QueryPipeline:
        if self.stale:
            self.world.update_query_pipeline()
            self.stale = False
        return self.pipeline

    def cast(
        self, start: Vec3, direction: Vec3, reach: float, only: rp.QueryFilter
    ) -> Touch | None:
        ray = rp.Ray(native(start), native(direction))
        found = self.queries().cast_ray_and_get_normal(ray, reach, True, only)
        if found is None:
            return None
        handle, hit = found
        normal = Vec3(*hit.normal) or -direction
        normal = -normal if normal.dot(direction) > 0 else normal
        return Touch(
            self.by_collider[handle.index].row, start + direction * hit.toi, normal, hit.toi
        )

    def raycast(
        self,
        start: Vec3,
        direction: Vec3,
        reach: float,
        layers: int,
        triggers: bool,
        ignore: Rigid | None,
    ) -> Touch | None:
        return self.cast(start, direction, reach, _filter(layers, triggers, ignore))

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        rows = set()

        def note(handle: rp.ColliderHandle) -> bool:
            rows.add(self.by_collider[handle.index].row)
            return True

        place, ball = rp.Isometry3(native(center)), rp.SharedShape.ball(radius)
        self.queries().intersect_shape(place, ball, note, _filter(layers, triggers, None))
        return list(rows)


def _filter(layers: int, triggers: bool, ignore: Rigid | None) -> rp.QueryFilter:
    flags = None if triggers else rp.QueryFilterFlags.EXCLUDE_SENSORS
    only = None if layers == EVERY_LAYER else groups(EVERY_LAYER, layers)
    return rp.QueryFilter(flags, only, None, ignore.handle if ignore else None)
