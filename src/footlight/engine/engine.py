"""The engine: a scene that runs on a fixed clock, and draws only when asked."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import get_ident
from typing import Self, cast

from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.prefab import Prefab
from footlight.assets.project import open_project, project_root
from footlight.assets.scene_file import STATE
from footlight.core.diagnostics import (
    Diagnostic,
    Diagnostics,
    Location,
    caller,
    calling_file,
    stack,
)
from footlight.core.events import Event
from footlight.core.garbage import unfreeze
from footlight.engine.drawing import Drawing
from footlight.engine.frame_loop import run_frame
from footlight.engine.plugins import FunctionSystem, load_plugins
from footlight.engine.readers import standard_library
from footlight.engine.scene_loader import SceneFile, SceneLoader
from footlight.features import add_default_features
from footlight.scene.input import Input, InputEvent
from footlight.scene.prefab_system import PrefabSystem
from footlight.scene.preloads import Preloads
from footlight.scene.runtime import STEP_SECONDS, Runtime
from footlight.scene.world import ROOT
from footlight.scripting.host import ScriptHost
from footlight.timing.scheduler import Scheduler
from footlight.user_data.store import UserData

PathLike = str | os.PathLike[str]
MAX_FRAME_SECONDS = 86_400.0


def print_diagnostic(diagnostic: Diagnostic) -> None:
    print(diagnostic, file=sys.stderr)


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


class Engine(Drawing):
    """Runs a `Scene`, a scene file, or a project folder. Its scripts have started on return.

    Assets are sought in the project, which for a `Scene` is that of the calling file (or `root`),
    and then in `assets`. GL is loaded by the first `draw` or `render`, and not before.
    Without `scripts`, no script starts and no function runs as a system; the project's `modules`
    then run only if that is asked for, for what they register. `user_data` is the folder for saved
    games and settings: True is the user's own, and False a temporary one.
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
        user_data: PathLike | bool | UserData = False,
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
        self.root: Path = Path(root).resolve() if root else project_root(path or calling_file())
        """The project's folder."""
        self.settings = open_project(self.library, self.root, recurse=recurse)
        for location in [assets] if isinstance(assets, str | os.PathLike) else assets:
            self.library.files.add(location, recurse=recurse)
        self.runtime = first.world.runtime
        self._rewind(seed)
        self.runtime.audible, self.runtime.pick = audible, self._pick_row
        self.runtime.surface_at = self._surface_at
        self.runtime.size = size or (self.settings.width, self.settings.height)
        self.runtime.snapshot = self._snapshot
        self.runtime.preloads, self.runtime.render = Preloads(), self.render
        self.runtime.window.set_defaults(self.settings.name, self.settings.fullscreen)
        self._user_data = user_data if isinstance(user_data, UserData) else UserData(user_data)
        self._user_data.attach(self.runtime, self.settings, self.root, self.report)
        self._set_up_drawing()
        self.stepped: Event[[float, list[InputEvent]]] = Event()
        """Called after each frame with its real seconds and its input."""
        self._bind_actions()
        self._scripts, hosted = scripts, scripts or bool(modules)
        self._host = ScriptHost(self.library, self.settings, starts=scripts) if hosted else None
        self._loader = SceneLoader(self.library, self.root)
        self.scene: Scene = first
        """The scene that is running."""
        load_plugins(self, self.settings, self.library)
        if self._host is not None and modules is not False:
            self._host.run_modules(self)
        if path is None or scene is first:
            self._begin(first)
        else:
            name = self.settings.scene if path.is_dir() else str(path.absolute())
            self._begin(self._loader.open(name, Location()))

    @property
    def input(self) -> Input:
        """What the scene reads as `scene.input`; a test drives it."""
        return self.runtime.input

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The current faults in content and scripts."""
        return list(self.report)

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
        runtime = self.runtime
        runtime.thread = self.scene.world.store.thread = get_ident()
        if (probe := runtime.probe) is not None:
            probe.begin_frame(self.scene)
            probe.begin("engine", "update")
        input_events = run_frame(self.scene.world, seconds, self.preloader, self._host)
        self.report.announce()
        runtime.frame += 1
        self._finish_starting()
        self.stepped(seconds, input_events)
        if probe is not None:
            probe.end()
        if (following := runtime.next_scene) is not None:
            runtime.next_scene = None
            self.load(cast("Scene | PathLike", following))

    def load(self, scene: Scene | PathLike, *, seed: int | None = None) -> None:
        """End the scene and run another, or the scene file of that name, in its place.

        With a `seed` it begins as in a new engine with that seed: at time 0, with nothing held.
        """
        self._check_open()
        self.runtime.thread = get_ident()
        with self.runtime.span("engine", "load scene"):
            following: Scene | SceneFile
            if isinstance(scene, Scene):
                if (following := scene) is not self.scene:
                    _check_idle(scene)
            elif (following := self._loader.open(os.fspath(scene), caller())).prefab is None:
                self._loader.refuse(os.fspath(scene), following)
                return
            self._end()
            self.runtime.preloads.end_scene()
            if seed is not None:
                self._rewind(seed)
                self.input.reset()
            self._begin(following, replacing=True)
            self.library.collect(keep_faults=True)

    def reload(self) -> bool:
        """Take up changed files now, keeping the game's state; tell whether anything changed."""
        self._check_open()
        with self.runtime.span("engine", "reload"):
            return self._reload()

    def close(self) -> None:
        """Send `shutdown`, stop the scripts and release GL."""
        if self._closed:
            return
        self.runtime.thread = get_ident()
        self.scene.events.shutdown()
        self._end()
        self._closed = True
        if self.context is not None:
            unfreeze()
        self.runtime.closing()
        if self.runtime.probe is not None:
            self.runtime.probe.close()
        if self._renderer is not None:
            self._renderer.close()
        self.library.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _rewind(self, seed: int) -> None:
        runtime = self.runtime
        runtime.random.seed(seed)
        runtime.time, runtime.unscaled_time, runtime.frame, runtime.quit = 0.0, 0.0, 0, False
        runtime.accumulator, runtime.even, runtime.interpolation = 0.0, True, 1.0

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
        world.schedule.arrange(world.systems.values())

    def _reload(self) -> bool:
        world, self.runtime.thread = self.scene.world, get_ident()
        world.renderables.drop_idle()
        changed = self.library.reload()
        if not (self._loader.patch(self.scene) or changed):
            return False
        self._pass_errors.withdraw_running()
        self.preloader.reloaded()
        for system in world.systems.values():
            system.reloaded()
        if self._host is not None:
            known = dict(self.components)
            self._host.reloaded()
            self.replace_classes(self._host.python.modules.present)
            if self.components != known and self._loader.check_again(self.scene):
                world.system(PrefabSystem).reloaded()
        world.mesh_places.update()
        world.renderables.resolve()
        # What the edits have stopped naming goes now, so that a mended name's fault goes too.
        world.renderables.drop_idle()
        self.library.collect()
        self._reloaded = True
        return True

    def _bind_actions(self) -> None:
        for action, binding in self.settings.input.items():
            try:
                self.input.bind(action, x=binding.x, y=binding.y)
            except ValueError as error:
                message, _, fix = str(error).partition(": ")
                self.report.error(binding.where, "unknown-value", message, fix=fix)

    def _snapshot(self) -> Prefab:
        from footlight.saving.snapshot import snapshot

        with self.runtime.span("engine", "save game"):
            return snapshot(self.scene, self._host if self._scripts else None)

    def _finish_starting(self) -> None:
        scene, waiting = self.scene, self.runtime.when_started
        while waiting:
            scene.world.system(Scheduler).call(waiting.pop(0))

    def _begin(self, source: Scene | SceneFile, replacing: bool = False) -> None:
        scene = self._loader.begin(source, self)
        self.scene, world = scene, scene.world
        self.runtime.thread = get_ident()
        self.runtime.time_scale, self.runtime.paused = (
            world.runtime.time_scale,
            world.runtime.paused,
        )
        self.input.begin_scene(world.runtime.input)
        self.runtime.window.adopt(world.runtime.window)
        scene.library, scene.diagnostics, world.runtime = self.library, self.report, self.runtime
        world.renderables.attach(self.library)
        self._running = self._just_loaded = True
        self._registered()
        if self._host is not None and self._scripts and STATE in world.unknown.get(ROOT, {}):
            from footlight.saving.loading import load_state

            with self.report.capture() as faults:
                load_state(scene, self._host, world.unknown[ROOT].pop(STATE), replacing)
            self._loader.faults += faults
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
        self._user_data.flush()
        self._running = False
        scene.world.schedule.arrange(())
        while scene.world.systems:
            scene.world.systems.popitem()[1].close()
        scene.world.renderables.attach(None)
        scene.library, scene.diagnostics = None, Diagnostics()
        for diagnostic in self._loader.faults:
            scene.diagnostics.add(diagnostic)
        # Another engine may run it next, while this one goes on.
        scene.world.runtime = Runtime(
            time=self.runtime.time, time_scale=self.runtime.time_scale, size=self.runtime.size
        )
        scene.input.adopt_bindings(self.input)
        self.input.end_scene()
