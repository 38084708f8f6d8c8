"""The entities of one scene. Here an entity is its row; outside, a stable id or a handle."""

import threading
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, repeat
from operator import contains
from threading import get_ident
from typing import Any, ClassVar, TypeVar

import numpy as np

from footlight.assets.library import Library
from footlight.assets.scene_file import MAX_ID
from footlight.core._native import Handle, Store
from footlight.core.data import EntityRef
from footlight.core.diagnostics import Diagnostic
from footlight.core.events import ErrorHandler, Event, RowEvent, Watcher
from footlight.core.fields import Record, migrate
from footlight.core.matrices import Matrix
from footlight.scene.colliders import Colliders
from footlight.scene.components import (
    CameraComponent,
    Component,
    Enabled,
    Environment,
    MeshComponent,
    Transform,
)
from footlight.scene.instances import PrefabInstance
from footlight.scene.internal_rows import InternalRows
from footlight.scene.mesh_places import MeshPlaces
from footlight.scene.names import NameIndex
from footlight.scene.properties import Properties, PropertyTable
from footlight.scene.render_data import RenderData
from footlight.scene.renderables import Renderable, RenderableCache
from footlight.scene.runtime import Events, Runtime
from footlight.scene.schedule import Phase, Schedule
from footlight.scene.scripts import Scripts, ScriptTable, StartLog
from footlight.scene.tables import C, CameraTable, MeshTable, Table, TransformTable

S = TypeVar("S", bound="System")
ROOT = 0
NOT_RUNNING = "this needs a running scene: do it in on_start, or after fl.Engine(scene)"


@dataclass(frozen=True)
class SavedState(Record):
    """A system's part of a saved game, for one entity. Other entities are `EntityRef`s."""

    key: ClassVar[str]


class System:
    """A feature's work on one running scene. The engine makes one of each and calls it."""

    paused = False
    """While set, `update` is not called."""
    while_paused: ClassVar[bool] = False
    """Whether `update` is called, with 0 seconds, while the scene is paused."""
    state: ClassVar[type[SavedState] | None] = None
    """What a saved game keeps of its work on one entity, if anything."""
    components: ClassVar[tuple[type[Component], ...]] = ()
    """If it names any, it sleeps until the scene has one or `World.system` is asked for it.
    No phase of the frame calls a sleeping system."""
    modules: ClassVar[tuple[str, ...]] = ()
    """What it imports only when needed. A game in a window has a worker import them for a scene
    or a preloaded prefab that has one of its `components`."""
    on_demand: ClassVar[bool] = False
    """Whether it sleeps until it is asked for, even though it names no `components`."""
    awake = False

    def __init__(self, world: "World", library: Library) -> None:
        self.world, self.library = world, library

    def overrides(self, phase: Phase) -> bool:
        """Tell whether it has work in a phase of the frame."""
        return getattr(type(self), phase) is not getattr(System, phase)

    def woken(self) -> None:
        """Runs once, before any phase does. That may be in the middle of a frame."""

    def before_steps(self) -> None:
        """Runs once a frame, after input and before any fixed steps."""

    def after_steps(self) -> None:
        """Runs once a frame, when `runtime.interpolation` is known and before `on_update`."""

    def fixed_update(self, dt: float) -> None:
        """Runs after the scripts' `on_fixed_update`."""

    def update(self, dt: float) -> None:
        """Runs between the scripts' `on_update` and `on_post_update`."""

    def update_preview(self, dt: float) -> bool:
        """Runs in the editor in place of the others. Return whether anything is animating."""
        return False

    def prepare(self) -> None:
        """Runs before each drawing, whether or not a frame has passed."""

    def toggled(self, row: int) -> None:
        """Runs for each entity that has joined or left `world.disabled`."""

    def reloaded(self) -> None:
        """Runs after files have changed; handles already hold the new assets."""

    @staticmethod
    def faults_in(world: "World") -> Iterable[Diagnostic]:
        """Return what `footlight check` is to report of a scene that is not running."""
        return ()

    @staticmethod
    def faults_in_assets(world: "World", library: Library) -> Iterable[Diagnostic]:
        """Like `faults_in`, for what shows only once the assets that it names are read."""
        return ()

    def save_state(self) -> Mapping[int, SavedState]:
        """Return, by row, the progress that components do not hold. ROOT has the scene's own."""
        return {}

    def load_state(self, states: Mapping[int, Any]) -> None:
        """Go on from what `save_state` gave, by row, in place of all that it has begun so far.

        It runs before the first frame, when the scripts have started and every entity and
        component is as it was saved. A row may lack its component, if the file was edited.
        """

    def close(self) -> None:
        """Undo what was added to the world, which may run again in another engine."""


class _Tables(dict[type[Component], Table[Any]]):
    """Each engine, and each reload, makes a plug-in's classes anew; the key says which is which."""

    def __init__(self) -> None:
        self.types: dict[str, type[Component]] = {}
        self._rows: list[Container[int]] = []

    def add(self, kind: type[Component], table: Table[Any]) -> Table[Any]:
        self.pop(self.types.get(kind.key, kind), None)
        self[kind], self.types[kind.key] = table, kind
        self._rows = [each.holders for each in self.values()]
        return table

    def holding(self, row: int) -> Iterator[Table[Any]]:
        """Yield those that may have the row. There are dozens, so no Python runs for the others."""
        return compress(self.values(), map(contains, self._rows, repeat(row)))

    def __missing__(self, kind: type[Component]) -> Table[Any]:
        known = self.types.get(kind.key)
        return Table() if known is None else self[known]


class World:
    def __init__(self, component_types: Iterable[type[Component]]) -> None:
        self.store = Store()
        self.renderables = RenderableCache(self.store)
        self.meshes = MeshTable(self.store, self.renderables)
        self.mesh_places = MeshPlaces(self.store, self.renderables)
        self.scripts = ScriptTable()
        self.properties = PropertyTable()
        self.tables = _Tables()
        self.component_types = self.tables.types
        """By key."""
        self.tables.add(Enabled, Table()).changed.add(self._enabled_changed)
        self.tables.add(Transform, TransformTable(self.store))
        self.tables.add(MeshComponent, self.meshes)
        self.tables.add(CameraComponent, CameraTable(self.store))
        for kind in component_types:
            if kind not in (Properties, Scripts, *self.tables):
                self.tables.add(kind, Table())
        self.tables.add(Properties, self.properties)
        self.tables.add(Scripts, self.scripts)
        self.environment = Environment()
        self.ids = [0]
        self.names = [""]
        self.internal_rows = InternalRows(self.store, self.ids, self.names)
        self.rows: dict[int, int] = {}
        """By id."""
        self.next_id = 1
        self._high_ids: set[int] = set()
        self.unknown: dict[int, dict[str, object]] = {}
        """Components that could not be read, by row, as they were written; ROOT has settings."""
        self.instances: dict[int, PrefabInstance] = {}
        """By the row of each prefab use that is filled."""
        self.disabled: set[int] = set()
        """The rows that are disabled, or lie under one that is."""
        self.start_log: StartLog | None = None
        """Of the script that is starting now."""
        self.file = ""
        """The name of the file that its settings came from."""
        self.structure = 0
        """Grows whenever an entity is created, renamed, moved in the hierarchy or destroyed."""

        self.render = RenderData()
        self.colliders = Colliders()
        self.runtime = Runtime()
        self.wrap: Callable[[int], object] = EntityRef
        """Returns what scripts know the entity with an id as."""
        self.systems: dict[object, System] = {}
        """By their classes, or for functions by their names, in the order in which they run."""
        self.schedule = Schedule(self)
        self.events = Events()
        self.flush: Event[[]] = Event()
        """Called when a batch of new entities is complete, so that their scripts can start."""
        self.destroying = RowEvent()
        """Called with each row of a tree that is being destroyed, while it is still whole."""
        self.destroyed = RowEvent()
        self.moved: Event[[int, int]] = Event()
        """Called with a row that has moved in the hierarchy, and its former parent."""
        self.toggled: Event[[int]] = Event()
        """Called with each row that has joined or left `disabled`, after the systems."""
        self.signal_added: Event[[int, str]] = Event()
        """Called with a row and the name of an event, when that is first asked of the entity."""
        self._on_error: ErrorHandler | None = None
        self._watcher: Watcher | None = None
        self._signals: dict[int, dict[str, Event[...]]] = {}
        self._named = NameIndex(self.ids)
        self._destroy_queue: list[int] = []
        self._moves = 0

    def check_thread(self) -> None:
        """Raise RuntimeError in any Python thread but the one that runs the scene."""
        if (thread_id := self.runtime.thread) and thread_id != (own := get_ident()):
            # A library's own thread, such as rapier's in a contact filter, has the game waiting.
            thread = next((each for each in threading.enumerate() if each.ident == own), None)
            if thread is not None and not thread.name.startswith("Dummy-"):
                raise RuntimeError(
                    f"a running scene was used from the thread {thread.name!r}: put the result "
                    "in a queue.Queue, and take it from there in on_update"
                )

    def create(
        self, name: str = "", parent: int = ROOT, id: int | None = None, place: Handle | None = None
    ) -> int:
        """Return the row of a new entity, which takes its transform from `place`."""
        if self.runtime.thread != get_ident():
            self.check_thread()
        if id is None:
            id = self.new_id(name)
        elif id in self.rows:
            raise ValueError(f"id {id} is in use")
        row = self.store.create(parent) if place is None else self.store.create(parent, place)
        if row == len(self.ids):
            self.ids.append(id)
            self.names.append("")
        self.ids[row], self.rows[id] = id, row
        if parent in self.disabled:
            self.disabled.add(row)
        if id >= self.next_id:
            self.reserve_id(id)
        self.structure += 1
        if name:
            self.rename(row, name)
        return row

    def new_id(self, name: str = "") -> int:
        """Return an unused id for an entity of that name."""
        log = self.start_log
        if log is None or (id := log.former_id(name)) is None or id in self.rows:
            self.reserve_id(id := self.next_id)
        if log is not None:
            log.made[id] = name
        return id

    def reserve_id(self, id: int) -> None:
        """Keep new entities off an id. They count on from it, unless few would be left for them."""
        if id > self.next_id and id > MAX_ID // 2:
            self._high_ids.add(id)
        elif id >= self.next_id:
            self.next_id = id + 1
            while self.next_id in self._high_ids:
                self.next_id += 1

    def destroy(self, row: int) -> None:
        """Remove an entity and its descendants; one asked for meanwhile follows right after."""
        if self.runtime.thread != get_ident():
            self.check_thread()
        self.store.key(row)
        self._destroy_queue.append(self.ids[row])
        if len(self._destroy_queue) == 1:
            self._flush_destroy_queue()

    @contextmanager
    def deferring_destruction(self) -> Iterator[None]:
        """Put off destroying entities until the block ends."""
        outermost = not self._destroy_queue
        self._destroy_queue.append(0)  # No entity has this id.
        try:
            yield
        finally:
            if outermost:
                self._flush_destroy_queue()

    @property
    def destruction_pending(self) -> bool:
        """Whether some entity is waiting to be destroyed."""
        return any(self._destroy_queue)

    def _flush_destroy_queue(self) -> None:
        try:
            for id in self._destroy_queue:
                if id in self.rows:
                    self._destroy_tree(self.rows[id])
        finally:
            self._destroy_queue.clear()

    def _destroy_tree(self, top: int) -> None:
        notified: set[int] = set()
        store, waiting = self.store, [top, *self.store.descendants(top)]
        tree = waiting
        # A handler may add or move children, so look again until all have been notified.
        while waiting:
            moves, structure = self._moves, self.structure
            for row in waiting:
                if moves == self._moves or row == top or self.descends(row, top):
                    notified.add(row)
                    self.destroying.send(row)
            if structure == self.structure:
                break
            tree = [top, *store.descendants(top)]
            waiting = [row for row in tree if row not in notified]
        if len(notified) != len(tree):
            # One that has been notified cannot escape by moving: its scripts have ended.
            self._destroy_queue += sorted(self.ids[row] for row in notified.difference(tree))
        if self.disabled:  # First, so that losing `Enabled` below enables none of them.
            self.disabled.difference_update(tree)
        for row in reversed(tree):
            for table in self.tables.holding(row):
                table.remove(row)
            if self.names[row]:
                self.rename(row, "")
            self.structure += 1
            self.unknown.pop(row, None)
            self.render.poses.pop(row, None)
            self._signals.pop(row, None)
            self.mesh_places.forget(row)
            self.colliders.remove(row)
            self.internal_rows.forget(row)
            del self.rows[self.ids[row]]
            self.store.destroy(row)
            self.destroyed.send(row)

    def rename(self, row: int, name: str) -> None:
        if old := self.names[row]:
            self._named.remove(old, row)
        self.names[row] = name
        if name:
            self._named.add(name, row)
        self.structure += 1

    def set_parent(self, row: int, parent: int, before: int = ROOT) -> None:
        """Move an entity, keeping its local transform, to the end of a parent or before a child."""
        self.check_thread()
        former = self.store.parent(row)
        self.store.set_parent(row, parent, before)
        if former != parent:
            self._moves += 1
        self.structure += 1
        self.moved(row, former)
        if self.disabled:
            self._propagate_enabled(row)

    def is_enabled(self, row: int) -> bool:
        """Tell whether an entity itself is enabled, whatever its ancestors are."""
        own = self.tables[Enabled].rows.get(row)
        return own is None or bool(own.value)

    def enabled_rows(self, kind: type[C]) -> Mapping[int, C]:
        """Return a table's `rows` without the disabled entities."""
        rows, disabled = self.table(kind).rows, self.disabled
        return {row: c for row, c in rows.items() if row not in disabled} if disabled else rows

    def _enabled_changed(self, row: int) -> None:
        self.store.mark_disabled(row, not (enabled := self.is_enabled(row)))
        if not enabled or row in self.disabled:
            self._propagate_enabled(row)

    def _propagate_enabled(self, top: int) -> None:
        store, disabled = self.store, self.disabled
        off = not self.is_enabled(top) or store.parent(top) in disabled
        if off == (top in disabled):
            return
        rows = []
        for row in (top, *store.descendants(top)):
            if (not self.is_enabled(row) or store.parent(row) in disabled) != (row in disabled):
                (disabled.add if off else disabled.remove)(row)
                rows.append(row)
        ids = [self.ids[row] for row in rows]
        for row in rows:
            for system in self.systems.values():
                system.toggled(row)
            self.toggled(row)
        for id, row in zip(ids, rows, strict=True):
            # A handler may have destroyed the later ones, or switched them back.
            if id in self.rows and off == (row in disabled) and not self.runtime.loading:
                self.emit(row, "disable" if off else "enable")

    def named(self, name: str, under: int = ROOT) -> Collection[int]:
        """Return the descendants with exactly that name, lowest id first, for use at once."""
        found = self._named.rows(name)
        if found and under != ROOT:
            # Whichever is less work: looking through its descendants, or up from the namesakes.
            if self.store.count_descendants(under, most := 8 * len(found)) < most:
                found = [row for row in self.store.descendants(under) if row in found]
                found.sort(key=self.ids.__getitem__)
            else:
                found = [row for row in found if self.descends(row, under)]
        if found and self.start_log is not None:
            self.start_log.found.add(self.ids[next(iter(found))])
        return found

    def descends(self, row: int, ancestor: int) -> bool:
        while ROOT not in (row, ancestor):
            if (row := self.store.parent(row)) == ancestor:
                return True
        return ancestor == ROOT

    def table(self, kind: type[C]) -> Table[C]:
        return self.tables[kind]

    def get(self, row: int, kind: type[C]) -> C | None:
        return self.table(kind).get(row)

    def set(self, row: int, component: Component) -> None:
        """Add or replace a component, whose values must already be of their fields' types."""
        if self.runtime.thread != get_ident():
            self.check_thread()
        if (kind := type(component)) not in self.tables:
            self.use_component(kind := self.component_types.get(kind.key, kind))
            component = migrate(component, kind)
        self.tables[kind].set(row, component)

    def use_component(self, kind: type[Component]) -> None:
        """Know a component by this class from now on, in place of any other with its key."""
        if kind not in self.tables:
            table = self.tables.add(kind, self.tables[kind])
            for row, component in list(table.rows.items()):
                table.set(row, migrate(component, kind))

    def renderable(self, row: int) -> Renderable | None:
        """Return what the entity draws, resolved if the scene is running."""
        self.renderables.resolve()
        return self.renderables.by_id.get(self.store.renderable(row))

    def matrix(self, row: int) -> Matrix:
        """Return the entity's current world matrix."""
        if row == ROOT:
            return np.eye(4)
        return np.array((*self.store.matrix(row), 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)

    def system(self, kind: type[S]) -> S:
        if self.runtime.thread != get_ident():
            self.check_thread()
        system = self.systems.get(kind)
        if not isinstance(system, kind):
            absent = f"this engine lacks the feature {kind.__module__.rpartition('.')[0]}"
            raise RuntimeError(absent if self.systems else NOT_RUNNING)
        if not system.awake:
            self.schedule.wake(system)
        return system

    def signal(self, row: int, name: str) -> Event[...]:
        """Return one of the entity's own events; see `Component.events`."""
        events = self._signals.setdefault(row, {})
        if name not in events:
            events[name] = Event(self._on_error)
            events[name].watcher = self._watcher
            self.signal_added(row, name)
        return events[name]

    def signals(self, row: int) -> Mapping[str, Event[...]]:
        """Return those of the entity's events that anyone has asked for."""
        return self._signals.get(row, {})

    def every_signal(self) -> Iterator[tuple[int, str, Event[...]]]:
        """Yield the scene's events, under ROOT, and then the entities' own, with rows and names."""
        for row, events in ((ROOT, self.events.by_name()), *self._signals.items()):
            yield from ((row, name, event) for name, event in events.items())

    def emit(self, row: int, name: str, *arguments: object) -> None:
        """Send an event to an entity. Give other entities as `EntityRef`s; they arrive wrapped."""
        if (event := self.signals(row).get(name)) is not None:
            event(*[self.wrap(a.id) if type(a) is EntityRef else a for a in arguments])

    def send_errors_to(self, on_error: ErrorHandler | None) -> None:
        """Have an exception in one handler go there, and not stop the others."""
        self._on_error = on_error
        for _, _, event in self.every_signal():
            event.on_error = on_error

    def watch_events(self, watcher: Watcher | None) -> None:
        """Have the callbacks of the scene's and the entities' events pass through a profiler."""
        self._watcher = watcher
        for _, _, event in self.every_signal():
            event.watcher = watcher
