"""The systems that run bodies. They load their library when the first body appears."""

import math
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, ClassVar

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.events import Event, RowEvent
from footlight.core.fields import schema_of, with_values
from footlight.core.libraries import has_library, missing_library
from footlight.core.vectors import Vec3
from footlight.physics.chunks import BodyChunks, ChunkLoader
from footlight.physics.components import Body, Body2D, BodyComponent
from footlight.physics.contacts import ContactTracker
from footlight.physics.driver import BodyDriver
from footlight.physics.fitting import UNIT_CUBE, Fitter
from footlight.physics.layers import Layers
from footlight.physics.null_space import NullSpace
from footlight.physics.poses import Poses
from footlight.physics.saving import load_bodies, save_bodies
from footlight.physics.space import STATIC, TUNING, PhysicsBody, Space
from footlight.physics.state import Body2DState, BodyState
from footlight.physics.static_colliders import StaticWatcher
from footlight.scene.colliders import ChunkedCollider
from footlight.scene.components import MeshComponent
from footlight.scene.renderables import Renderable
from footlight.scene.world import System, World


class PhysicsSystem(System):
    """Synchronises a space with one kind of body component and with the transforms."""

    component: ClassVar[type[BodyComponent]]
    state: ClassVar[type[BodyState]]
    axes: ClassVar[int]
    chunked_types: ClassVar[tuple[str, ...]]
    """The types of body that a supplied collider can have."""

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.solving = False
        self._table = world.table(self.component)
        self._space: Space | None = None
        self._bodies: list[PhysicsBody] = []
        self._by_row: dict[int, PhysicsBody] = {}
        self.ready: dict[int, PhysicsBody] = {}
        """By row, the bodies that have no change waiting."""
        self.body_changed = RowEvent()
        """Called with a row whose body is changing or going, or is static and has moved."""
        self.chunks = ChunkLoader()
        self.contacts = ContactTracker(world, self._bodies, self._by_row)
        self.poses = Poses(world.store)
        self._any_moved, self._library_version = self.poses.any_moved, library.version
        self.driver = BodyDriver(world, self.poses)
        self.fitter = Fitter(world, self._table.rows)
        self._pending = dict.fromkeys(self._table.rows, True)
        """The rows whose component or geometry has changed, and whether their geometry may have."""
        self._pending |= {row: True for row in world.colliders.supplied if self._supplied(row)}
        self._structure_of = attrgetter(*sorted(schema_of(self.component).fields.keys() - TUNING))
        self._renderables: set[int] = set()
        self.layers = Layers(library.report)
        self._stale_chunks: dict[BodyChunks, set[int]] = {}
        """Rebuilt at the next step or query, so that many edits of one chunk cost one."""
        self._late: list[int] = []
        """Rows whose component changed inside a step."""
        self._interpolated = False
        self._hooks: list[tuple[Event[Any], Any]] = [
            (world.table(MeshComponent).changed, self._mesh_changed),
            (world.renderables.changed, self._renderable_changed),
            (world.colliders.chunks_changed, self._chunks_changed),
        ]
        self._table.changed.add(self._changed)
        world.destroying.add(self._on_destroying)  # Now, so that it comes before scripts stop.
        world.destroying.suspend(self._on_destroying, True)
        world.colliders.changed.add(self._collider_changed)
        if any(map(self._supplied, world.colliders.supplied)):
            world.schedule.wake(self)

    def woken(self) -> None:
        self.world.destroying.suspend(self._on_destroying, False)
        for event, callback in self._hooks:
            event.add(callback)
        if (stepping := self.world.schedule.stepping) is not None:
            self.driver.stepping, self.driver.frame_seconds = stepping, self.world.runtime.dt

    def open(self) -> Space:
        raise NotImplementedError

    @property
    def bodies(self) -> Sequence[PhysicsBody]:
        return self._bodies

    def body(self, row: int) -> PhysicsBody:
        """Return the body of an entity that has one."""
        return self.find(row) or self._by_row[row]

    def find(self, row: int) -> PhysicsBody | None:
        """Return the entity's body if it has one, synchronising first if that has changed."""
        if row not in self._table.rows and not self._supplied(row):
            return None
        if row in self._pending or row not in self._by_row:
            self.sync()
        return self._by_row[row]

    def find_all(self, rows: list[int]) -> list[PhysicsBody | None]:
        """Return `find` for each row."""
        waiting = self._pending or self._late
        return list(map(self.find if waiting else self.ready.get, rows))

    def space(self) -> Space | None:
        """Return the space, ready for queries, or None if there has never been a body."""
        if self.solving:
            self.require_idle()
        if self.world.renderables.pending or self._library_version != self.library.version:
            self._library_version = self.library.version
            self.world.renderables.resolve()
        if self._renderables:
            self._refit_users()
        if self._pending or self._any_moved():
            self._apply_changes()
        if self._stale_chunks:
            self._rebuild_chunks()
        return self._space

    @property
    def opened(self) -> Space:
        """The space as it stands, which is made if there is none."""
        if self._space is None:
            self._space = self.open()
            self._space.chunks = self.chunks
        return self._space

    def before_steps(self) -> None:
        driver = self.driver
        if self._interpolated:
            self._end_interpolation()
        if self._bodies:
            driver.interpolation.begin_frame()
            if driver.followers:
                self.sync()
            driver.end_frame(paused=self.paused)
        driver.stepping = True

    def _end_interpolation(self) -> None:
        self.sync()
        self.driver.interpolation.end()
        self.poses.show()
        self._interpolated = False

    def fixed_update(self, dt: float) -> None:
        if not (self._bodies or self._pending) or self.paused:
            return
        space, poses, contacts = self.space(), self.poses, self.contacts
        assert space is not None
        poses.begin_step()
        self.driver.begin_step()
        contacts.begin_step()
        if (filtered := contacts.filtering) != (space.contact_filter is not None):
            space.set_contact_filter(contacts.filter if filtered else None)
        if (self._step_filtered if filtered else self._step)(space, dt):
            poses.show()
        events = list(space.contact_events())
        for path in self.driver.paths.values():
            if path.repeats:
                events = path.without_repeats(events)
        contacts.end_step(space, events)

    def _step(self, space: Space, dt: float) -> bool:
        return space.step(dt, self.world.environment.gravity, self._bodies, self.poses.current)

    def _step_filtered(self, space: Space, dt: float) -> bool:
        """Step, deferring the filter's changes to entities and components until afterwards."""
        with self.world.deferring_destruction():
            self.solving = True
            try:
                moved = self._step(space, dt)
            finally:
                self.solving = False
            while self._late:
                self._changed(self._late.pop())
            self.sync()
        return moved

    def after_steps(self) -> None:
        runtime, driver = self.world.runtime, self.driver
        interpolating = self._bodies and runtime.interpolation != 1 and not self.paused
        if interpolating or driver.followers:
            self.sync()
        driver.stepping, driver.frame_seconds = False, runtime.dt
        if interpolating:
            driver.interpolation.show(runtime.interpolation)
            self.poses.show(runtime.interpolation)
            self._interpolated = True

    def save_state(self) -> Mapping[int, BodyState]:
        if not self.solving and (self._bodies or self._pending):
            self.sync()
        return save_bodies(self)

    def load_state(self, states: Mapping[int, BodyState]) -> None:
        if self._bodies or self._pending:
            load_bodies(self, states)

    def toggled(self, row: int) -> None:
        if row in self._table.rows or self._supplied(row):
            self._changed(row)

    def close(self) -> None:
        if self._interpolated:
            self._end_interpolation()
        if self._space is not None and self._space.contact_filter is not None:
            # The garbage collector cannot see rapier's reference to its hooks.
            self._space.set_contact_filter(None)
        self._table.changed.remove(self._changed)
        self.world.colliders.changed.remove(self._collider_changed)
        self.world.destroying.remove(self._on_destroying)
        for event, callback in self._hooks:
            event.remove(callback)

    def refilter(self) -> None:
        """Have the next step run the contact filter on sleeping pairs too."""
        if self._space is not None and self._space.contact_filter is not None and not self.solving:
            self._space.set_contact_filter(None)

    def require_idle(self) -> None:
        if self.solving:
            raise RuntimeError(
                "a contact filter runs inside the physics step, and can only read bodies: "
                "do this when the contact begins"
            )

    def sync(self) -> None:
        """Apply every change of components, meshes and transforms to the bodies."""
        self.space()

    def _refit_users(self) -> None:
        changed, self._renderables, store = self._renderables, set(), self.world.store
        for row in self._table.rows:
            members = [row] if store.renderable(row) else store.descendants(row)
            if not changed.isdisjoint(map(store.renderable, members)):
                self._remesh(row)

    def _apply_changes(self) -> None:
        poses, driver, bodies, by_row = self.poses, self.driver, self._bodies, self._by_row
        pending, self._pending = self._pending, {}
        for row in pending:
            if row not in by_row:
                self._add(row)
        # One that has only now been made or enabled did not travel to its place.
        arrived = {by_row[row] for row in pending} - driver.followers
        moves = poses.take_moves()
        refit = {index for index, _, _, resized in moves if resized}
        for row, remeshed in pending.items():
            if self._configure(body := by_row[row], remeshed=remeshed):
                refit.add(body.index)
            self.ready[row] = body
        for index in sorted(refit):
            bodies[index].fit(poses.stretch(index))
        for index, old, pose, _ in moves:
            body = bodies[index]
            body.place(pose, sweep=False) if body in arrived else driver.follow(body, old, pose)
        if self.chunks.by_row or self.body_changed:
            moved = (index for index, *_ in moves if bodies[index].kind == STATIC)
            for index in sorted({*refit, *moved, *(by_row[row].index for row in pending)}):
                self._announce(bodies[index], refitted=index in refit)
        self.layers.check()

    def _announce(self, body: PhysicsBody, *, refitted: bool) -> None:
        if body.row in self.chunks.by_row:
            matrix, static = self.world.matrix(body.row), body.component.type == "static"
            self.chunks.place(body.row, matrix, refitted=refitted, static=static)
        self.body_changed(body.row)

    def _supplied(self, row: int) -> ChunkedCollider | None:
        collider = self.world.colliders.supplied.get(row)
        return (
            collider if collider and collider.axes == self.axes and len(collider.bounds) else None
        )

    def _component(self, row: int) -> BodyComponent | None:
        """Return the settings of an entity's body, which a supplied collider implies."""
        component = self._table.rows.get(row)
        if not (self.world.colliders.supplied and self._supplied(row)):
            return component
        component = component or self.component(type="static")
        if component.type not in self.chunked_types:
            message = f"this entity's collider cannot be {component.type}, and stays static"
            fix = f"write {component.key}: {' or '.join(self.chunked_types)}"
            self.library.report.error(component.where, "unsupported", message, fix=fix)
            return component.changed(type="static")
        return component

    def _collider_changed(self, row: int) -> None:
        if row in self.chunks.by_row or row in self._pending or self._supplied(row):
            self.world.schedule.wake(self)
            self._changed(row)

    def _chunks_changed(self, row: int, indices: list[int]) -> None:
        if row in self.chunks.by_row:
            self.require_idle()
            self._stale_chunks.setdefault(self.chunks.by_row[row], set()).update(indices)

    def _rebuild_chunks(self) -> None:
        stale, self._stale_chunks = self._stale_chunks, {}
        for row, chunks in self.chunks.by_row.items():
            if chunks in stale:
                self.chunks.rebuild(row, sorted(stale[chunks]))
                self._by_row[row].chunks_changed()

    def _add(self, row: int) -> None:
        component, collider = self._component(row), self._supplied(row)
        assert component is not None
        if collider is None:
            body = self.opened.add(row, component)
        else:
            body = self.opened.add_chunked(row, component)
            self.chunks.by_row[row] = BodyChunks(body, collider)
        self._by_row[row] = body
        body.system, body.index = self, self.poses.add(row)
        self._bodies.append(body)

    def _configure(self, body: PhysicsBody, *, remeshed: bool) -> bool:
        """Give a body its component and geometry; tell whether its shape must be fitted."""
        old, new = body.component, self._component(body.row)
        assert new is not None
        if body.row in self.world.disabled or self.fitter.is_empty(body.row, new):
            new = with_values(new, {"enabled": False})
        tuned = old is new or (
            old is not None and self._structure_of(old) == self._structure_of(new)
        )
        if tuned and old is not new:
            body.tune(new)
        refit = not tuned
        if remeshed or refit:
            chunked = body.row in self.chunks.by_row
            geometry = UNIT_CUBE if chunked else self.fitter.geometry(body.row)
            refit, body.geometry = refit or geometry is not body.geometry, geometry
        if not tuned:
            if body.joints:
                self.body_changed(body.row)
            body.configure(new, *self.layers.of_body(new))
            if not new.enabled:
                self.contacts.end_next_step(body)
        linear, angular = _initial_velocities(old, new)
        if not (tuned and linear is None and angular is None):
            body.set_velocities(linear, angular)
            self.driver.classify(body)
        return refit

    def _on_destroying(self, row: int) -> None:
        if (body := self._by_row.get(row)) is not None and body.touching:
            self.contacts.end(body)

    def _changed(self, row: int) -> None:
        self.ready.pop(row, None)
        if self.solving:
            self._late.append(row)
            return
        new, body = self._component(row), self._by_row.get(row)
        remeshed = self._pending.pop(row, False)
        if new is not None:
            self._pending[row] = remeshed
        if body is None:
            return
        kind, chunks = body.component.type, self.chunks.by_row.get(row)
        same = new is not None and (new.type == kind or _family(new.type) == _family(kind))
        if same and (chunks and chunks.collider) is self._supplied(row):
            return
        self.body_changed.send(row)
        if chunks is not None:
            self.chunks.remove(row)
        del self._by_row[row]
        self.driver.remove(body)
        self.opened.remove(body)
        self.poses.remove(body.index)
        if (last := self._bodies.pop()) is not body:
            self._bodies[body.index], last.index = last, body.index
        if body.touching:
            self.contacts.end(body)

    def _remesh(self, row: int) -> None:
        self._pending[row] = True
        self.ready.pop(row, None)

    def _mesh_changed(self, row: int) -> None:
        if row in self._table.rows:
            self._remesh(row)
        elif self._table.rows and (owner := self.fitter.owner(row)):
            self._remesh(owner)

    def _renderable_changed(self, renderable: Renderable) -> None:
        if self._bodies and self.fitter.has_used(renderable.id):
            self._renderables.add(renderable.id)


class Physics(PhysicsSystem):
    component, components, state = Body, (Body,), BodyState
    modules = ("footlight.physics.dim3.space",)
    axes, chunked_types = 3, ("static",)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        world.colliders.watch_static = lambda: StaticWatcher(world.system(Physics))

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        bodies = world.table(Body).rows.values()
        yield from missing_library("rapier3d", (body.where for body in bodies))
        for body in bodies:
            if body.fast:
                message = "body.fast changes nothing, since every body is swept"
                yield Diagnostic("warning", body.where, "ignored", message, "remove it")

    def open(self) -> Space:
        if not has_library("rapier3d"):
            return NullSpace("rapier3d", self.library.report)
        from footlight.physics.dim3.space import RapierSpace

        return RapierSpace(self.library.report)


class Physics2D(PhysicsSystem):
    component, components, state = Body2D, (Body2D,), Body2DState
    modules = ("footlight.physics.dim2.space",)
    axes, chunked_types = 2, ("static", "kinematic", "trigger")

    @staticmethod
    def faults_in(world: World) -> list[Diagnostic]:
        return missing_library("pymunk", (body.where for body in world.table(Body2D).rows.values()))

    def open(self) -> Space:
        if not has_library("pymunk"):
            return NullSpace("pymunk", self.library.report)
        from footlight.physics.dim2.space import PymunkSpace

        return PymunkSpace()


def _family(kind: str) -> str:
    """Return the group of types within which a body is reused, and keeps its contacts."""
    return kind if kind in ("trigger", "character") else "rigid"


def _initial_velocities(old: Any, new: Any) -> tuple[Vec3 | None, Vec3 | None]:
    """Return a component's starting velocities in the space's terms; None if they are as before."""
    linear, angular = new.velocity, new.angular_velocity
    if old is None:  # A new body is still already.
        return Vec3(*linear) if linear else None, angular_of(angular) if angular else None
    return (
        None if linear == old.velocity else Vec3(*linear),
        None if angular == old.angular_velocity else angular_of(angular),
    )


def angular_of(degrees: Any) -> Vec3:
    """Return radians about each axis; one number is a turn about Z."""
    return (Vec3(0, 0, degrees) if isinstance(degrees, float) else degrees) * math.radians(1)
