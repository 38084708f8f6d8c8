"""A scene: its entities, and what its scripts can ask of the game."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.crowd import Crowd
from footlight.api.entity import E, EntityHandle, ScriptBase, bind, fits, is_a, is_wrapper
from footlight.api.objects import Camera, Mesh, Object
from footlight.api.preload import Preload
from footlight.api.registry import DEFAULTS, Registry, view_of
from footlight.api.scene_files import SceneFiles, read_scene
from footlight.api.screenshots import write_screenshot
from footlight.api.spawning import create, spawn
from footlight.api.timing import JobOwner
from footlight.api.wrapper_cache import WrapperCache
from footlight.assets.library import Library
from footlight.assets.prefab import Node, Prefab
from footlight.assets.project import project_root
from footlight.core.diagnostics import Diagnostics, Location, caller, closest, suggest
from footlight.core.garbage import collection_paused
from footlight.core.handles import row_of
from footlight.core.kinds import ReadContext
from footlight.core.vectors import Color, Vec3
from footlight.scene import prefabs
from footlight.scene.cameras import camera_at, camera_view, covers_window, main_camera
from footlight.scene.components import CameraComponent, Component, Environment, Fog, Transform
from footlight.scene.framing import current_view
from footlight.scene.input import Input
from footlight.scene.preloads import Preloads
from footlight.scene.runtime import Events
from footlight.scene.window import Window
from footlight.scene.world import NOT_RUNNING, ROOT, World

T = TypeVar("T")
S = TypeVar("S", bound=EntityHandle | ScriptBase)
_SETTABLE = (
    "background",
    "ambient",
    "exposure",
    "gravity",
    "sky_intensity",
    "time_scale",
    "paused",
)


class _EnvironmentField(Generic[T]):
    """An attribute that is one field of the environment."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, scene: "Scene", owner: type) -> T:
        return cast("T", self if scene is None else getattr(scene.world.environment, self._name))

    def __set__(self, scene: "Scene", value: object) -> None:
        changed = scene.world.environment.changed(**{self._name: value})
        scene.world.environment = (
            replace(changed, where=caller()) if self._name == "sky" else changed
        )


class Scene(JobOwner):
    """Entities and their surroundings. Keywords are the keys of a scene file's `environment`."""

    background = _EnvironmentField[Color | None]()
    ambient = _EnvironmentField[Color | None]()
    sky = _EnvironmentField[Any]()
    sky_intensity = _EnvironmentField[float]()
    exposure = _EnvironmentField[float]()
    fog = _EnvironmentField[Fog | None]()
    gravity = _EnvironmentField[Vec3]()
    inputs = _EnvironmentField[dict[str, tuple[float, ...]]]()

    def __init__(self, **environment: object) -> None:
        self._initialise(DEFAULTS)
        self.world.environment = Environment(where=caller()).changed(**environment)

    def _initialise(self, registry: Registry) -> None:
        self.world: World = World(registry.components.values())
        """The layer beneath the wrappers, for tools and systems."""
        self.path: Path | None = None
        """The file that it was loaded from or last saved to."""
        self.origin = SceneFiles(self.world)
        """The files that it has been read from and written to."""
        self.diagnostics: Diagnostics = Diagnostics()
        """The faults in its file, or while it runs all of its engine's."""
        self.library: Library | None = None
        """The assets of the engine that runs it."""
        self.registry = registry
        """Its engine's, or while it has none the default features'."""
        self._tested: tuple[object, int, list[tuple[type[EntityHandle], Any]]] = None, 0, []
        """The wrapper classes and the number of tables, and each class with its test of a row."""
        self.wrapped = WrapperCache(self.world, self.wrap)
        """By row, what `wrap` gives."""
        self._wrappers: dict[int, EntityHandle] = {}
        self.world.wrap = self.by_id
        self.world.destroyed.add(lambda row: self._wrappers.pop(row, None))

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            """Attributes of the game's own are welcome, but not misspellings of these."""
            if not hasattr(self, "_wrappers") or hasattr(type(self), name) or hasattr(self, name):
                return super().__setattr__(name, value)
            if meant := closest(name, _SETTABLE, cutoff=0.85):
                raise AttributeError(f"a scene has no {name!r}: did you mean {meant!r}?")
            return super().__setattr__(name, value)

    @classmethod
    def with_registry(cls, registry: Registry) -> Self:
        """Return an empty scene that knows an engine's components, and no others."""
        scene = cls.__new__(cls)
        scene._initialise(registry)  # noqa: SLF001
        return scene

    def use_registry(self, registry: Registry) -> None:
        """Know an engine's components too, and read what the scene's file had for them."""
        self.registry, reading = registry, ReadContext(Location(self.world.file), self.diagnostics)
        prefabs.use_components(self.world, registry.components.values(), reading)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a scene file without running its scripts; faults are in `diagnostics`.

        Raises `ContentError` if it cannot be read whole.
        """
        path = Path(path)
        if not path.is_file():
            raise FileNotFoundError(f"scene file {str(path)!r} does not exist")
        scene = cls()
        scene.origin.load(read_scene(path, project_root(path)), path, scene.diagnostics)
        scene.path = path.absolute()
        return scene

    @collection_paused()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the scene file, and of a running game all that it takes to go on from here.

        While it runs, a name means the file that `switch` would load, or else a new one in the
        project. Raises `ContentError` rather than replace a file that is no readable scene, or
        has changed since this scene read it. If it fails at any step, the old file is left whole.
        """
        world, library, runtime = self.world, self.library, self.world.runtime
        world.check_thread()
        if library is None or runtime.snapshot is None:
            self.origin.write(target := Path(path).absolute(), prefabs.snapshot(world), [])
        elif runtime.loading:
            return
        else:
            target = self.origin.write_game(library, path, runtime.snapshot())
            # What is half started, or half destroyed, cannot go on from there.
            if world.start_log is not None or world.destruction_pending:
                runtime.when_started.append(lambda: self.save(target))
        self.path = target

    def add(self, new: S, parent: EntityHandle | None = None) -> S:
        """Create the entity that an object describes, or an empty one for a `ScriptBase`."""
        if isinstance(new, ScriptBase):
            self.add(EntityHandle(name=type(new).__name__, scripts=[new]), parent)
        else:
            create(self, new, parent)
            self.world.flush()
        return new

    def spawn(
        self,
        prototype: E,
        positions: ArrayLike,
        *,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> Crowd[E]:
        """Create a copy of an object that is in no scene for each row of `positions`."""
        given = {"position": positions, "rotation": rotations, "scale": scales, "color": colors}
        return spawn(self, prototype, given)

    def crowd(self, members: Iterable[E]) -> Crowd[E]:
        """Return existing entities as a crowd."""
        return Crowd(self, [self.world.store.key(self.row_of(member)) for member in members])

    def instantiate(self, prefab: str, parent: EntityHandle | None = None, **place: Any) -> Any:
        """Copy a file's entities into the running scene, and return the top one.

        Several top entities are put under a new one. Keywords, such as `position`, are set on it
        before its scripts start.
        """
        library, world = self.require_running(), self.world
        found = library.require(Prefab, prefab, caller()) or Prefab()
        library.derive((Scene, prefab), lambda: _report_faults(library, prefab, self.registry))
        if len(found.entities) != 1:
            top = Node(prefab, {"transform": {}}, found.entities)
            found = Prefab((top,), found.settings, found.where)
        [row] = prefabs.instantiate(world, found, Diagnostics(), self.row_of(parent))
        for key, value in place.items():
            setattr(self.wrap(row, Object), key, value)
        return self.started(row)

    def started(self, row: int) -> EntityHandle:
        """Let new entities' scripts start, and return one's wrapper or subclass script."""
        plain = self.wrap(row)
        self.world.flush()
        return self.wrap(row) if plain.alive else plain

    @overload
    def find(self, name: str, kind: None = None, *, under: EntityHandle | None = None) -> Any: ...
    @overload
    def find(self, name: str, kind: type[T], *, under: EntityHandle | None = None) -> T: ...
    def find(
        self, name: str, kind: type | None = None, *, under: EntityHandle | None = None
    ) -> Any:
        """Return the first entity of that name, as a wrapper or script of that class.

        Raises LookupError if there is none.
        """
        rows = self.world.named(name, self.row_of(under))
        for row in rows:
            if (found := self.view_as(row, kind)) is not None:
                return found
        if not rows:
            fix = suggest(name, {*self.world.names} - {"", name}, "check its name")
            raise LookupError(f"no entity {'there ' if under else ''}is named {name!r}: {fix}")
        hint = "" if self.library or is_wrapper(kind) else "; a file's scripts start in fl.Engine"
        raise LookupError(f"{self.wrap(next(iter(rows)))} is no {kind and kind.__name__}{hint}")

    def find_all(self, kind: type[T], name: str | None = None) -> list[T]:
        """Return every entity that is, or has a script of, that class, in hierarchy order."""
        if name is None and kind is not None and not is_wrapper(kind):
            return self._scripts(kind)
        rows = self._candidates(kind) if name is None else self.world.named(name)
        return [found for row in rows if (found := self.view_as(row, kind)) is not None]

    def _scripts(self, kind: type) -> list[Any]:
        """Return each entity's first script of that class, in hierarchy order."""
        scripts, found = self.world.scripts, dict[int, Any]()
        for alike in scripts.by_class.values():
            if is_a(next((i.script for i in alike if i.script is not None), None), kind):
                for row, script in ((i.row, i.script) for i in alike if i.script is not None):
                    found[row] = self.view_as(row, kind) if row in found else script
        return [found[row] for row in self.world.store.depth_first(found)]

    def _candidates(self, kind: type) -> list[int]:
        """Return the rows that may be of a wrapper class, in hierarchy order."""
        world = self.world
        if (component := getattr(kind, "__component__", None)) is None:
            return world.store.descendants(ROOT)
        if (table := world.table(component)).in_rows:
            return world.store.depth_first(table.rows)
        return list(filter(table.has, world.store.descendants(ROOT)))

    def each(
        self, *components: type[Component], disabled: bool = False
    ) -> Iterator[tuple[Any, ...]]:
        """Yield each entity that has all of these components, oldest first, with a view of each.

        Setting a field of a view changes the component. An entity that is destroyed during the
        loop is skipped, and one that is added waits for the next. Disabled entities are skipped
        too, unless `disabled` is true.
        """
        for kind in components:
            if not (isinstance(kind, type) and issubclass(kind, Component)):
                raise TypeError(f"each needs component classes, such as fl.Body, not {kind!r}")
        world = self.world
        tables = [world.table(kind) for kind in components]
        by_id, wrap, tests = world.rows, self.wrap, [table.has for table in tables]
        rows = min((t.rows for t in tables if t.in_rows), key=len, default=by_id.values())
        views: dict[type, list[tuple[Any, type[Component]]]] = {}
        skipped = () if disabled else world.disabled
        for id in sorted(map(world.ids.__getitem__, rows)):
            if not (row := by_id.get(id)) or row in skipped:
                continue
            for has in tests:
                if not has(row):
                    break
            else:
                found = [entity := wrap(row)]
                if (makers := views.get(type(entity))) is None:
                    makers = [(type(view_of(entity, kind)), kind) for kind in components]
                    views[type(entity)] = makers
                for view, kind in makers:
                    found.append(view(entity, kind))
                yield tuple(found)

    def by_id(self, id: int) -> EntityHandle | None:
        """Return the entity with that `id`, or None."""
        return self.wrap(self.world.rows[id]) if id in self.world.rows else None

    def __iter__(self) -> Iterator[EntityHandle]:
        return iter(self.find_all(EntityHandle))

    def __len__(self) -> int:
        return len(self.world.rows)

    def __bool__(self) -> bool:
        return True

    @property
    def camera(self) -> Camera | None:
        """The main camera. Setting it makes the others that would fill the window inactive."""
        return self.wrap(row, Camera) if (row := main_camera(self.world)) else None

    @camera.setter
    def camera(self, camera: Camera) -> None:
        chosen = self.row_of(camera)
        for row, component in list(self.world.table(CameraComponent).rows.items()):
            if row == chosen or covers_window(component):
                self.world.set(row, replace(component, active=row == chosen))

    @property
    def input(self) -> Input:
        """The keyboard, mouse and gamepads, and the actions that are bound to them."""
        return self.world.runtime.input

    @property
    def events(self) -> Events:
        """For plain functions: `scene.events.update.add(function)`."""
        return self.world.events

    @property
    def random(self) -> Random:
        """Random numbers that follow the engine's seed, so that a run can be repeated."""
        return self.world.runtime.random

    @property
    def time(self) -> float:
        """Game seconds since the engine started. Loading a saved game sets it back."""
        return self.world.runtime.time

    @property
    def time_scale(self) -> float:
        """Game seconds to each real one; 0 stops time while scripts still run."""
        return self.world.runtime.time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        if not 0 <= scale <= 100:
            raise ValueError(f"time_scale needs a number from 0 to 100, not {scale}")
        self.world.runtime.time_scale = scale

    @property
    def paused(self) -> bool:
        """While true, game time and sounds stop. Scripts, buttons and `unscaled` jobs go on."""
        return self.world.runtime.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.world.runtime.paused = bool(paused)

    @property
    def unscaled_dt(self) -> float:
        """This frame's seconds, whatever `time_scale` and `paused` are."""
        return self.world.runtime.unscaled_dt

    @property
    def size(self) -> tuple[int, int]:
        """The view's width and height, in the units of the mouse's position."""
        return self.world.runtime.size

    @property
    def window(self) -> Window:
        """The window's size, title and cursor, and whether it is fullscreen."""
        return self.world.runtime.window

    def screenshot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        size: tuple[int, int] | None = None,
        camera: EntityHandle | None = None,
    ) -> NDArray[np.uint8]:
        """Return the window's picture, as `Engine.render` does, and write it to `path` if given.

        That is a PNG or JPEG file; a relative path starts at the project.
        """
        library, runtime = self.require_running(), self.world.runtime
        assert runtime.render is not None
        self.world.check_thread()
        pixels = runtime.render(*(size or runtime.window.pixels or self.size), camera=camera)
        if path is not None and not runtime.loading:
            write_screenshot(library.files.roots[0].path / path, pixels)
        return pixels

    def mouse_ray(self) -> tuple[Vec3, Vec3]:
        """Return the start and direction of the ray under the mouse, in the viewport there."""
        world, (x, y) = self.world, self.input.mouse_position
        row = camera_at(world, self.size, x, y)
        view = camera_view(world, row, self.size) if row else current_view(world, self.size)
        return view.ray(x, y)

    def pick(self, x: float | None = None, y: float | None = None) -> Any:
        """Return the entity that is drawn at a point of the view, or under the mouse, or None."""
        if (pick := self.world.runtime.pick) is None:
            raise RuntimeError(NOT_RUNNING)
        mouse = self.input.mouse_position
        row = pick(mouse.x if x is None else x, mouse.y if y is None else y)
        return self.wrap(row) if row else None

    def switch(self, scene: "Scene | str | os.PathLike[str]") -> None:
        """Go on with another scene, or scene file, when this frame ends."""
        if not isinstance(scene, Scene | str | os.PathLike):
            hint = f": write {scene.__name__}()" if hasattr(scene, "__name__") else ""
            raise TypeError(f"switch needs a scene or a file's name, not {scene!r}{hint}")
        self.world.runtime.next_scene = scene

    def preload(self, names: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Preload:
        """Start loading assets, scenes or prefabs, with all that they name.

        They are kept until the scene after this one ends, or until they are released.
        """
        self.require_running()
        given = [names] if isinstance(names, str | os.PathLike) else names
        self.preloads.add(wanted := tuple(os.fspath(name) for name in given), caller())
        return Preload(self.preloads, wanted)

    @property
    def preloads(self) -> Preloads:
        return self.world.runtime.preloads

    def quit(self) -> None:
        """End the game when this frame ends."""
        self.world.runtime.quit = True

    def __entity_row__(self) -> tuple[World, int]:
        return self.world, ROOT

    def require_running(self) -> Library:
        if self.library is None:
            raise RuntimeError(NOT_RUNNING)
        return self.library

    def row_of(self, entity: EntityHandle | None) -> int:
        """Return an entity's row in `world`, or ROOT for None."""
        if entity is None:
            return ROOT
        if not isinstance(entity, EntityHandle):
            raise TypeError(f"an entity is needed here, not {entity!r}")
        if entity.scene is not self:
            raise ValueError(f"{entity} belongs to another scene")
        return row_of(entity)

    @overload
    def wrap(self, row: int) -> EntityHandle: ...
    @overload
    def wrap(self, row: int, kind: type[E]) -> E: ...
    def wrap(self, row: int, kind: type[EntityHandle] | None = None) -> EntityHandle:
        """Return a row's subclass script, or else a wrapper: of that class, or the narrowest."""
        if kind is None and (known := self.wrapped.get(row)) is not None:
            return known
        known = self._wrappers.get(row)
        if known is not None and known.__behaviour__ and kind is None:
            self.wrapped.store(row, known)
            return known
        wanted = kind or self.wrapper_class(row)
        if not isinstance(known, wanted):
            self.bind(known := wanted.__new__(wanted), row)
        elif kind is None and wanted is Mesh:
            self.wrapped.store(row, known)
        return known

    def wrapper_class(self, row: int) -> type[EntityHandle]:
        """Return the narrowest class of wrapper that fits a row."""
        wrappers, world = self.registry.wrappers, self.world
        if self._tested[0] is not wrappers or self._tested[1] != len(world.tables):
            tests = [(kind, world.table(kind.__component__ or Transform).has) for kind in wrappers]
            self._tested = wrappers, len(world.tables), [*tests, (Object, world.store.placed)]
        for kind, has in self._tested[2]:
            if has(row):
                return kind
        return EntityHandle

    def unbind(self, script: object, row: int) -> None:
        """Have a plain wrapper stand for a row again, if this script, which has ended, does."""
        if self._wrappers.get(row) is script:
            kind = self.wrapper_class(row)
            self.bind(plain := kind.__new__(kind), row)
            self._wrappers[row] = plain

    def view_as(self, row: int, kind: type | None) -> Any:
        """Return a row as a wrapper or script of that class, or None if it is not one."""
        if kind is None or kind is EntityHandle:
            return self.wrap(row)
        if is_wrapper(kind):
            return self.wrap(row, kind) if fits(kind, self.world, row) else None
        attached = self.world.scripts.attached.get(row, ())
        return next((item.script for item in attached if is_a(item.script, kind)), None)

    def bind(self, wrapper: EntityHandle, row: int) -> None:
        """Make a wrapper stand for a row; all of a row's wrappers are equal."""
        known = self._wrappers.get(row)
        bind(wrapper, self, row, known)
        self.wrapped.pop(row, None)
        if known is None or known.__behaviour__ is None:
            self._wrappers[row] = wrapper


def _report_faults(library: Library, name: str, registry: Registry) -> None:
    """Report what is wrong in a prefab, once for all copies and until its file is mended."""
    if (prefab := library.get(Prefab, name)) is not None:
        prefabs.instantiate(World(registry.components.values()), prefab, library.report)
