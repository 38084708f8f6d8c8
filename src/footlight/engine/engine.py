"""The engine: a scene that runs on a fixed clock, and draws only when asked."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from pathlib import Path
from threading import get_ident
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from footlight.api.entity import EntityHandle
from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.api.scene_files import read_scene, scene_path
from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.prefab import Prefab
from footlight.assets.project import open_project, project_root
from footlight.assets.scene_file import STATE
from footlight.core.diagnostics import (
    ContentError,
    Diagnostic,
    Diagnostics,
    Location,
    caller,
    stack,
)
from footlight.core.events import Event
from footlight.engine.plugins import FunctionSystem, load_plugins
from footlight.engine.preloading import Preloader
from footlight.engine.readers import standard_library
from footlight.features import add_default_features
from footlight.formats.horde.reader import HordeReader
from footlight.render.buffers import Buffers
from footlight.render.statistics import Statistics
from footlight.scene.components import CameraComponent
from footlight.scene.framing import current_view
from footlight.scene.input import Input, InputEvent
from footlight.scene.prefab_system import PrefabSystem
from footlight.scene.preloads import Preloads
from footlight.scene.runtime import STEP_SECONDS, Runtime
from footlight.scene.view import View
from footlight.scene.world import ROOT, World
from footlight.scripting.faults import ScriptErrors
from footlight.scripting.host import ScriptHost
from footlight.timing.scheduler import Scheduler

if TYPE_CHECKING:
    from footlight.gpu.context import GlContext
    from footlight.render.frame import Frame
    from footlight.render.renderer import Renderer

PathLike = str | os.PathLike[str]
MAX_FRAME_SECONDS = 86_400.0
Method = TypeVar("Method", bound=Callable[..., Any])


class _SceneFile(NamedTuple):
    prefab: Prefab | None
    path: Path | None
    handle: CacheHandle[Prefab | None] | None
    """None for one that is not reloaded."""


def print_diagnostic(diagnostic: Diagnostic) -> None:
    print(diagnostic, file=sys.stderr)


def _checked_size(width: int, height: int) -> tuple[int, int]:
    if not (hasattr(width, "__index__") and hasattr(height, "__index__")):
        raise TypeError(f"a picture's sides need whole numbers, not {width!r} and {height!r}")
    if not (0 < width <= 16384 and 0 < height <= 16384):
        raise ValueError(f"a picture's sides must be from 1 to 16384, not {width}x{height}")
    return width, height


def _check_idle(scene: Scene) -> None:
    if scene.library is not None:
        raise ValueError("the scene is running in another engine; close that one first")


def _check_not_importing() -> None:
    """A scene may name a program's file for its scripts, and must not start that program."""
    for frame in stack():
        if frame.f_code.co_name == "<module>" and "__footlight_file__" in frame.f_globals:
            raise RuntimeError(
                "this file starts a game while it is loaded for its scripts: "
                'put that under `if __name__ == "__main__":`'
            )


def _profiled(name: str) -> Callable[[Method], Method]:
    """Have a method of the engine show in profiles. It is for those that not every frame calls."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def timed(engine: "Engine", *arguments: object, **keywords: object) -> object:
            with engine.runtime.span("engine", name):
                return method(engine, *arguments, **keywords)

        return cast("Method", timed)

    return decorate


class Engine(Registry):
    """Runs a `Scene`, a scene file, or a project folder. Its scripts have started on return.

    Assets are sought in the project, which for a `Scene` is that of the calling file (or `root`),
    and then in `assets`. GL is loaded by the first `draw` or `render`, and not before.
    Without `scripts`, no script starts and no function runs as a system; the project's `modules`
    then run only if that is asked for, for what they register.
    """

    def __init__(
        self,
        scene: Scene | PathLike | None = None,
        *,
        assets: Iterable[PathLike] | PathLike = (),
        seed: int = 0,
        size: tuple[int, int] | None = None,
        root: PathLike | None = None,
        recurse: bool = True,
        scripts: bool = True,
        modules: bool | None = None,
        on_diagnostic: Callable[[Diagnostic], object] | None = print_diagnostic,
        audible: bool = False,
    ) -> None:
        super().__init__()
        self._running = False
        add_default_features(self)
        first = scene if isinstance(scene, Scene) else Scene.with_registry(self)
        path = first.path if scene is None or isinstance(scene, Scene) else Path(scene)
        if path is not None and scene is not first and not path.exists():
            raise FileNotFoundError(f"scene or project {str(path)!r} does not exist")
        _check_idle(first)
        _check_not_importing()
        self.report = Diagnostics()
        if on_diagnostic is not None:
            self.report.listeners.append(on_diagnostic)
        self.library: Library = standard_library(self.report)
        """Finds, loads and reloads the assets."""
        self.root: Path = (
            Path(root).resolve() if root else project_root(path or Path(caller().file))
        )
        """The project's folder."""
        self.settings = open_project(self.library, self.root, recurse=recurse)
        for location in [assets] if isinstance(assets, str | os.PathLike) else assets:
            self.library.files.add(location, recurse=recurse)
        self.runtime = first.world.runtime
        self.runtime.random.seed(seed)
        self.runtime.audible, self.runtime.pick = audible, self._pick_row
        self.runtime.size = size or (self.settings.width, self.settings.height)
        self.runtime.time, self.runtime.frame, self.runtime.quit = 0.0, 0, False
        self.runtime.accumulator, self.runtime.even = 0.0, True
        self.runtime.snapshot = self._snapshot
        self.runtime.preloads = Preloads()
        self.preloader = Preloader(
            self.runtime.preloads, self.library, lambda: World(self.components.values())
        )
        self.stepped: Event[[float, list[InputEvent]]] = Event()
        """Called after each frame with its real seconds and its input."""
        self.pipeline: str | None = None
        """In place of the cameras' own."""
        self._bind_actions()
        self._context: GlContext | None = None
        self._commands: dict[str, Callable[[Frame, Mapping[str, str]], None]] = {}
        self._renderer: Renderer | None = None
        self._pass_errors = ScriptErrors(self.library)
        self._scripts, hosted = scripts, scripts or bool(modules)
        self._host = ScriptHost(self.library, self.settings, starts=scripts) if hosted else None
        self._file: CacheHandle[Prefab | None] | None = None
        self._applied: Prefab | None = None
        self._scene_reports: list[Diagnostic] = []
        self._refused: dict[str, CacheHandle[Prefab | None] | None] = {}
        """Scenes that could not be switched to; their faults stand while these are held."""
        self._closed = self._reloaded = self._just_loaded = False
        self.scene: Scene = first
        """The scene that is running."""
        load_plugins(self, self.settings, self.library)
        if self._host is not None and modules is not False:
            self._host.run_modules(self)
        if path is None or scene is first:
            self._begin(first)
        else:
            name = self.settings.scene if path.is_dir() else str(path.absolute())
            self._begin(self._open(name, Location()))

    @property
    def input(self) -> Input:
        """What the scene reads as `scene.input`; a test drives it."""
        return self.runtime.input

    @property
    def context(self) -> "GlContext | None":
        """A window's GL context, if set before the first drawing; else one is made.

        With one the engine runs in real time, and `submit` does not wait for new files.
        """
        return self._context

    @context.setter
    def context(self, context: "GlContext | None") -> None:
        self._context, self.library.workers.real_time = context, context is not None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The current faults in content and scripts."""
        return list(self.report)

    @property
    def stats(self) -> Statistics:
        """Of the last frame drawn."""
        return Statistics() if self._renderer is None else self._renderer.statistics

    @property
    def renderer(self) -> "Renderer":
        """Its renderer; asking for it loads GL. Set its `explain` to fill `stats.breaks`."""
        self._check_open()
        if self._renderer is None:
            from footlight.render.renderer import Renderer

            self._renderer = Renderer(self.library, self.context)
            self._renderer.options.commands = self._commands
            self._renderer.options.on_error = self._pass_errors
        return self._renderer

    def step(self, frames: int = 1) -> None:
        """Run frames of 1/60 s, stopping early if a script quits."""
        for _ in range(frames):
            if not self.runtime.quit:
                self.advance(STEP_SECONDS)

    def advance(self, seconds: float) -> None:
        """Run one frame of that length, with as many fixed steps as have fallen due."""
        self._check_open()
        if not 0 <= seconds <= MAX_FRAME_SECONDS:
            raise ValueError(f"a frame lasts from 0 seconds to a day, not {seconds}")
        runtime, world = self.runtime, self.scene.world
        runtime.thread = get_ident()
        events, systems = world.events, list(world.systems.values())
        if (probe := runtime.probe) is not None:
            probe.begin_frame(self.scene)
            probe.begin("engine", "update")
            systems = probe.timed(systems)
        for kind, *size in runtime.input.queue:
            if kind == "resize":
                runtime.size = size[0], size[1]
        progress = self.preloader.update(runtime.input.queue)
        input_events = progress + runtime.input.begin_frame(events.by_name(), seconds)
        dt = runtime.dt = seconds * runtime.time_scale
        runtime.time += dt
        runtime.accumulator += dt
        for system in systems:
            system.before_steps()
        while runtime.accumulator > STEP_SECONDS * (1 - 1e-6):
            runtime.accumulator -= STEP_SECONDS
            if probe is not None:
                probe.begin("engine", "fixed step")
            runtime.input.begin_step()
            events.fixed_update(STEP_SECONDS)
            for system in systems:
                system.fixed_update(STEP_SECONDS)
            runtime.input.end_step()
            if probe is not None:
                probe.end()
        if not dt:  # What is pressed while time stands still must not act when it goes on.
            runtime.input.end_step()
        # While every frame is exactly one step, it shows that step; else it lies between two.
        runtime.even &= dt in (0, STEP_SECONDS)
        runtime.interpolation = (
            1.0 if runtime.even else max(runtime.accumulator / STEP_SECONDS, 0.0)
        )
        for system in systems:
            system.after_steps()
        events.update(dt)
        if self._host is not None:
            self._host.update(dt)
        for system in systems:
            if not system.paused:
                system.update(dt)
        world.renderables.animate(runtime.time, events.update.on_error)
        events.post_update(dt)
        events.draw()
        world.renderables.resolve()
        world.renderables.take_loaded()
        self.report.announce()
        runtime.frame += 1
        self._finish_starting()
        self.stepped(seconds, input_events)
        if probe is not None:
            probe.end()
        if (following := runtime.next_scene) is not None:
            runtime.next_scene = None
            self.load(cast("Scene | PathLike", following))

    @_profiled("load scene")
    def load(self, scene: Scene | PathLike) -> None:
        """End the scene and run another, or the scene file of that name, in its place."""
        self._check_open()
        self.runtime.thread = get_ident()
        following = scene if isinstance(scene, Scene) else self._open(os.fspath(scene), caller())
        if isinstance(following, _SceneFile) and following.prefab is None:
            self._refused[os.fspath(cast("PathLike", scene))] = following.handle
            return
        if isinstance(following, Scene) and following is not self.scene:
            _check_idle(following)
        self._end()
        self.runtime.preloads.end_scene()
        self._begin(following)
        self.library.collect(keep_faults=True)

    def view(self, width: int, height: int, *, camera: EntityHandle | None = None) -> View:
        """Return what the main camera sees in a picture of that size, or `camera` alone."""
        world, size = self.scene.world, _checked_size(width, height)
        if camera is None:
            view = current_view(world, size)
        elif (lens := world.get(row := self.scene.row_of(camera), CameraComponent)) is None:
            raise TypeError(f"camera needs an fl.Camera, not {camera!r}")
        else:
            view = View.from_matrix(lens, world.store.matrix(row), size, id=camera.id)
        if self.pipeline is None:
            return view
        return replace(view, camera=replace(view.camera, pipeline=self.pipeline))

    def draw(
        self,
        width: int,
        height: int,
        view: View | None = None,
        *,
        camera: EntityHandle | None = None,
    ) -> None:
        """Draw the frame as `render` does and wait for it, without reading it back."""
        self._submit_picture(width, height, view, camera)
        self.renderer.finish()

    def render(
        self,
        width: int,
        height: int,
        view: View | None = None,
        *,
        camera: EntityHandle | None = None,
    ) -> NDArray[np.uint8]:
        """Return the frame as RGBA pixels of shape (height, width, 4), top row first.

        With `camera`, that camera alone fills the picture, active or not, with no interface.
        """
        self._submit_picture(width, height, view, camera)
        return self.renderer.read()

    def buffers(self, width: int, height: int, *, camera: EntityHandle | None = None) -> Buffers:
        """Return what `render` does, with the depth, the normal and the entity at each pixel."""
        self._submit_picture(width, height, None, camera)
        return self.renderer.read_buffers(self.scene.world)

    def submit(self, what: tuple[int, int] | View, *, interface: bool = True) -> None:
        """Hand the GPU the frame at a size, or one view alone, without waiting for it."""
        self._submit(what, interface=interface, whole=False)
        if self._just_loaded and self.context is not None:
            # What loading made has brought a full collection near, which would come during play.
            self._just_loaded = False
            gc.collect()

    def _submit(self, what: tuple[int, int] | View, *, interface: bool, whole: bool) -> None:
        self._prepare()
        renderer = self.renderer
        renderer.options.pipeline, renderer.options.added = self.pipeline, self.render_passes
        if (probe := self.runtime.probe) is not None:
            probe.begin_drawing(renderer)
        try:
            renderer.draw(self.scene.world, what, interface=interface, whole=whole)
            self.preloader.upload(renderer)
        finally:
            if probe is not None:
                probe.end_drawing()
        if self._reloaded:  # Only now has the renderer let go of what the edits stopped naming.
            self._reloaded = False
            self.library.collect()

    def pick(self, x: float, y: float, view: View | None = None) -> EntityHandle | None:
        """Return the entity that is drawn at a point of the window, counted from its top left."""
        row = self._pick_row(x, y, view)
        return self.scene.wrap(row) if row else None

    def add_command(
        self, name: str, function: "Callable[[Frame, Mapping[str, str]], None]"
    ) -> None:
        """Let pipeline files say `<NAME .../>`; the function gets the frame and the attributes."""
        self.library.reader(HordeReader).commands.add(name)
        self._commands[name] = function

    @_profiled("reload")
    def reload(self) -> bool:
        """Take up changed files now, keeping the game's state; tell whether anything changed."""
        self._check_open()
        world, self.runtime.thread = self.scene.world, get_ident()
        world.renderables.drop_idle()
        changed = self.library.reload()
        if not (self._patch_scene() or changed):
            return False
        self._pass_errors.withdraw_running()
        self.preloader.reloaded()
        for system in world.systems.values():
            system.reloaded()
        if self._host is not None:
            known = dict(self.components)
            self._host.reloaded()
            self.replace_classes(self._host.python.modules.present)
            if self.components != known and self._applied is not None:
                with self._reporting_scene():
                    self.scene.origin.check(self._applied, self.report, afresh=True)
                world.system(PrefabSystem).reloaded()
        world.mesh_places.update()
        world.renderables.resolve()
        # What the edits have stopped naming goes now, so that a mended name's fault goes too.
        world.renderables.drop_idle()
        self.library.collect()
        self._reloaded = True
        return True

    def close(self) -> None:
        """Send `shutdown`, stop the scripts and release GL."""
        if self._closed:
            return
        self.runtime.thread = get_ident()
        self.scene.events.shutdown()
        self._end()
        self._closed = True
        if self.runtime.probe is not None:
            self.runtime.probe.close()
        if self._renderer is not None:
            self._renderer.close()
        self.library.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _registered(self) -> None:
        """Give the running scene the components and systems that are registered now."""
        if not self._running:
            return
        self.scene.use_registry(self)
        world = self.scene.world
        order = {e.system if isinstance(e.system, type) else n: e for n, e in self.systems.items()}
        for key, entry in order.items():
            if key not in world.systems and isinstance(key, type):
                world.systems[key] = key(world, self.library)
            elif key not in world.systems and self._scripts:
                world.systems[key] = FunctionSystem(self.scene, entry)
        for removed in world.systems.keys() - order.keys():
            world.systems[removed].close()
        world.systems = {key: world.systems[key] for key in order if key in world.systems}

    def _knows_key(self, fault: Diagnostic) -> bool:
        """Tell whether a fault is only that a scene was loaded without one of the components."""
        return any(
            fault.message.startswith(f"no component is named {k!r}") for k in self.components
        )

    def _submit_picture(
        self, width: int, height: int, view: View | None, camera: EntityHandle | None
    ) -> None:
        if isinstance(view, EntityHandle):
            raise TypeError("a camera is given by keyword: write camera=...")
        if camera is not None:
            self._submit(self.view(width, height, camera=camera), interface=False, whole=True)
        else:
            self._submit(view or _checked_size(width, height), interface=True, whole=True)

    def _prepare(self) -> None:
        systems, probe = self.scene.world.systems.values(), self.runtime.probe
        for system in systems if probe is None else probe.timed(list(systems)):
            system.prepare()

    @_profiled("pick")
    def _pick_row(self, x: float, y: float, view: View | None = None) -> int:
        self._prepare()
        return self.renderer.pick(self.scene.world, view or self.runtime.size, x, y)

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("the engine has been closed")

    def _bind_actions(self) -> None:
        for action, binding in self.settings.input.items():
            try:
                self.input.bind(action, x=binding.x, y=binding.y)
            except ValueError as error:
                message, _, fix = str(error).partition(": ")
                self.report.error(binding.where, "unknown-value", message, fix=fix)

    @_profiled("save game")
    def _snapshot(self) -> Prefab:
        from footlight.saving.snapshot import snapshot

        return snapshot(self.scene, self._host if self._scripts else None)

    def _finish_starting(self) -> None:
        scene, waiting = self.scene, self.runtime.when_started
        while waiting:
            scene.world.system(Scheduler).call(waiting.pop(0))

    def _open(self, name: str, where: Location) -> _SceneFile:
        """Read a scene file as it is now, whether or not files are being watched."""
        library, path = self.library, scene_path(self.library, name)
        library.reload_file(path)
        file = library.files.on_disk(path)
        if not path.is_file() or (file and library.reader_of(file)):
            handle, found = library.handle(Prefab, name, where), library.find(name)
            return _SceneFile(handle.value, found.path if found else None, handle)
        try:  # A game may be saved anywhere, and under any name.
            return _SceneFile(read_scene(path, self.root), path, None)
        except ContentError as error:
            self.report.add(error.diagnostic)
            return _SceneFile(None, path, None)

    def _patch_scene(self) -> bool:
        path = self.scene.origin.path
        file = self.library.files.on_disk(path) if path and not self._file else None
        if file and self.library.reader_of(file):
            self._file = self.library.handle(Prefab, str(path), Location())
        if self._file is None or (edited := self._file.value) in (None, self._applied):
            return False
        assert edited is not None
        self._applied = edited
        with self._reporting_scene():
            self.scene.origin.check(edited, self.report)
        return self.scene.origin.patch(edited)

    @contextmanager
    def _reporting_scene(self) -> Iterator[None]:
        """Have what is reported meanwhile replace the faults of the scene's file."""
        outdated = self._scene_reports
        with self.report.capture() as self._scene_reports:
            yield
        self.report.retract(outdated)

    def _begin(self, scene: Scene | _SceneFile) -> None:
        self._file = self._applied = None
        if isinstance(file := scene, _SceneFile):
            self._file, self._applied = file.handle, file.prefab or Prefab()
            scene = Scene.with_registry(self)
            with self._reporting_scene():
                scene.origin.load(self._applied, file.path, self.report)
            scene.path = file.path
        else:
            (scene := file).use_registry(self)
            scene.origin.share(self.library)
            outdated, self._scene_reports = (
                self._scene_reports,
                [f for f in scene.diagnostics if not self._knows_key(f)],
            )
            for diagnostic in self._scene_reports:
                self.report.add(diagnostic)
            self.report.retract(outdated)
        self.scene, world = scene, scene.world
        self.runtime.thread = get_ident()
        self.runtime.time_scale = world.runtime.time_scale
        self.input.begin_scene(world.runtime.input)
        scene.library, scene.diagnostics, world.runtime = self.library, self.report, self.runtime
        world.renderables.attach(self.library)
        self._running = self._just_loaded = True
        self._registered()
        if self._host is not None and self._scripts and STATE in world.unknown.get(ROOT, {}):
            from footlight.saving.loading import load_state

            with self.report.capture() as faults:
                load_state(scene, self._host, world.unknown[ROOT].pop(STATE))
            self._scene_reports += faults
        else:
            if self._host is not None:
                self._host.begin(scene)
            world.events.scene_loaded()
        self._finish_starting()
        world.renderables.resolve()

    def _end(self) -> None:
        scene, self.runtime.thread = self.scene, get_ident()
        if self._host is not None:
            self._host.end()
        self._running = False
        while scene.world.systems:
            scene.world.systems.popitem()[1].close()
        scene.world.renderables.attach(None)
        scene.library, scene.diagnostics = None, Diagnostics()
        for diagnostic in self._scene_reports:
            scene.diagnostics.add(diagnostic)
        # Another engine may run it next, while this one goes on.
        scene.world.runtime = Runtime(
            time=self.runtime.time, time_scale=self.runtime.time_scale, size=self.runtime.size
        )
        scene.input.adopt_bindings(self.input)
        self.input.end_scene()
