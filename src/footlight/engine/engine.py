"""The engine: a scene that runs on a fixed clock, and draws only when asked."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from random import Random
from types import FrameType
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from footlight.api.entity import EntityHandle
from footlight.api.registry import SYSTEMS
from footlight.api.scene import Scene
from footlight.assets.memo import Handle
from footlight.assets.prefab import Prefab
from footlight.assets.project import open_project, project_root
from footlight.core.diagnostics import Diagnostic, Diagnostics, Location, caller
from footlight.core.events import Event
from footlight.engine.readers import standard_library
from footlight.formats.horde.reader import HordeReader
from footlight.render.statistics import Statistics
from footlight.scene import prefabs
from footlight.scene.framing import current_view
from footlight.scene.input import Happening, Input
from footlight.scene.patching import Origin
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.view import View
from footlight.scripting.host import ScriptHost

if TYPE_CHECKING:
    from footlight.gpu.context import Context
    from footlight.render.frame import Frame
    from footlight.render.renderer import Renderer

PathLike = str | os.PathLike[str]
# After a long stall the game slows down, rather than spend ever longer catching up.
MAX_FRAME_SECONDS = 0.25


def print_diagnostic(diagnostic: Diagnostic) -> None:
    print(diagnostic, file=sys.stderr)


def _check_idle(scene: Scene) -> None:
    if scene.library is not None:
        raise ValueError("the scene is running in another engine; close that one first")


def _check_not_importing() -> None:
    """A scene may name a program's file for its scripts, and must not start that program."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>" and "__footlight_file__" in frame.f_globals:
            raise RuntimeError(
                "this file starts a game while it is loaded for its scripts: "
                'put that under `if __name__ == "__main__":`'
            )
        frame = frame.f_back


class Engine:
    """Runs a `Scene`, a scene file, or a project folder. Its scripts have started on return.

    Assets are sought in the project, which for a `Scene` is that of the calling file (or `root`),
    and then in `assets`. GL is loaded by the first `draw` or `render`, and not before.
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
        on_diagnostic: Callable[[Diagnostic], object] | None = print_diagnostic,
        audible: bool = False,
    ) -> None:
        first = scene if isinstance(scene, Scene) else Scene()
        path = first.path if scene is None or isinstance(scene, Scene) else Path(scene)
        if path is not None and scene is not first and not path.exists():
            raise FileNotFoundError(f"scene or project {str(path)!r} does not exist")
        _check_idle(first)
        _check_not_importing()
        self.report = Diagnostics()
        if on_diagnostic is not None:
            self.report.listeners.append(on_diagnostic)
        self.library = standard_library(self.report)
        self.root = Path(root).resolve() if root else project_root(path or Path(caller().file))
        self.settings = open_project(self.library, self.root, recurse=recurse)
        for location in [assets] if isinstance(assets, str | os.PathLike) else assets:
            self.library.files.add(location, recurse=recurse)
        self.runtime = first.world.runtime
        self.runtime.random.seed(seed)
        self.runtime.audible, self.runtime.pick = audible, self._pick_row
        self.runtime.size = size or (self.settings.width, self.settings.height)
        self.runtime.time, self.runtime.frame, self.runtime.quit = 0.0, 0, False
        self.stepped: Event[[float, list[Happening]]] = Event()
        """Called after each frame with its real seconds and its input."""
        self.pipeline: str | None = None
        """In place of the camera's."""
        self._bind_actions()
        self.context: Context | None = None
        """A window's GL context, if set before the first drawing; else one is made."""
        self._commands: dict[str, Callable[[Frame, Mapping[str, str]], None]] = {}
        self._renderer: Renderer | None = None
        self._host = ScriptHost(self.library, self.settings) if scripts else None
        self._file: Handle[Prefab | None] | None = None
        self._applied: Prefab | None = None
        self._scene_reports: list[Diagnostic] = []
        self._refused: dict[str, Handle[Prefab | None]] = {}
        """Scenes that could not be switched to; their faults stand while these are held."""
        self._unstepped = 0.0
        self._closed = self._reloaded = False
        self.scene = first
        if self._host is not None:
            self._host.run_modules(self)
        if path is None or scene is first:
            self._begin(first)
        else:
            self._begin(self.settings.scene if path.is_dir() else str(path.absolute()))

    @property
    def input(self) -> Input:
        return self.runtime.input

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The faults in content and scripts that stand now."""
        return list(self.report)

    @property
    def stats(self) -> Statistics:
        """Of the last frame drawn."""
        return Statistics() if self._renderer is None else self._renderer.statistics

    @property
    def renderer(self) -> "Renderer":
        self._check_open()
        if self._renderer is None:
            from footlight.render.renderer import Renderer

            self._renderer = Renderer(self.library, self.context)
            self._renderer.commands = self._commands
        return self._renderer

    def step(self, frames: int = 1) -> None:
        """Run frames of 1/60 s, stopping early if a script quits."""
        for _ in range(frames):
            if not self.runtime.quit:
                self.advance(STEP_SECONDS)

    def advance(self, seconds: float) -> None:
        """Run one frame of that length, with as many fixed steps as have fallen due."""
        self._check_open()
        if not seconds >= 0:
            raise ValueError(f"a frame lasts 0 seconds or more, not {seconds}")
        runtime, world = self.runtime, self.scene.world
        events, systems = world.events, world.systems.values()
        for kind, *size in runtime.input.queue:
            if kind == "resize":
                runtime.size = size[0], size[1]
        happenings = runtime.input.begin_frame(events.by_name(), seconds)
        dt = runtime.dt = min(seconds, MAX_FRAME_SECONDS) * runtime.time_scale
        runtime.time += dt
        self._unstepped += dt
        for system in systems:
            system.before_steps()
        while self._unstepped > STEP_SECONDS * (1 - 1e-6):
            self._unstepped -= STEP_SECONDS
            runtime.input.begin_step()
            events.fixed_update(STEP_SECONDS)
            for system in systems:
                system.fixed_update(STEP_SECONDS)
            runtime.input.end_step()
        if not dt:  # What is pressed while time stands still must not act when it goes on.
            runtime.input.end_step()
        # A frame of exactly one step shows that step; any other lies between the last two.
        runtime.between = 1.0 if dt == STEP_SECONDS else max(self._unstepped / STEP_SECONDS, 0.0)
        for system in systems:
            system.after_steps()
        events.update(dt)
        if self._host is not None:
            self._host.update(dt)
        for system in systems:
            if not system.paused:
                system.update(dt)
        world.looks.animate(runtime.time, events.update.on_error)
        events.post_update(dt)
        events.draw()
        world.looks.resolve()
        runtime.frame += 1
        self.stepped(seconds, happenings)
        if (following := runtime.next_scene) is not None:
            runtime.next_scene = None
            self.load(following if isinstance(following, Scene) else str(following))

    def load(self, scene: Scene | PathLike) -> None:
        """End the scene and run another, or the scene file of that name, in its place."""
        self._check_open()
        if not isinstance(scene, Scene):
            wanted = self.library.handle(Prefab, scene := os.fspath(scene), caller())
            if wanted.value is None:
                self._refused[scene] = wanted
                return
        elif scene is not self.scene:
            _check_idle(scene)
        self._end()
        self._begin(scene)
        self.library.collect(keep_faults=True)

    def view(self, width: int, height: int) -> View:
        """Return what the scene's camera sees in a picture of that size."""
        if not (0 < width <= 16384 and 0 < height <= 16384):
            raise ValueError(f"a picture's sides must be from 1 to 16384, not {width}x{height}")
        view = current_view(self.scene.world, (width, height))
        if self.pipeline is None:
            return view
        return replace(view, camera=replace(view.camera, pipeline=self.pipeline))

    def draw(self, width: int, height: int, view: View | None = None) -> None:
        """Draw the frame and wait for it, without reading it back."""
        self.submit(view or self.view(width, height))
        self.renderer.finish()

    def render(self, width: int, height: int, view: View | None = None) -> NDArray[np.uint8]:
        """Return the frame as RGBA pixels of shape (height, width, 4), top row first."""
        self.submit(view or self.view(width, height))
        return self.renderer.read()

    def submit(self, view: View) -> None:
        """Hand the frame to the GPU without waiting for it."""
        self._prepare()
        self.renderer.draw(self.scene.world, view)
        if self._reloaded:  # Only now has the renderer let go of what the edits stopped naming.
            self._reloaded = False
            self.library.collect()

    def pick(self, x: float, y: float, view: View | None = None) -> EntityHandle | None:
        """Return the entity that is drawn at a point of the view, counted from its top left."""
        row = self._pick_row(x, y, view)
        return self.scene.wrap(row) if row else None

    def add_command(
        self, name: str, function: "Callable[[Frame, Mapping[str, str]], None]"
    ) -> None:
        """Let pipeline files say `<NAME .../>`; the function gets the frame and the attributes."""
        self.library.reader(HordeReader).commands.add(name)
        self._commands[name] = function

    def reload(self) -> bool:
        """Take up changed files now, keeping the game's state; tell whether anything changed."""
        self._check_open()
        world = self.scene.world
        world.looks.drop_idle()
        changed = self.library.reload()
        if not (self._patch_scene() or changed):
            return False
        for system in world.systems.values():
            system.reloaded()
        if self._host is not None:
            self._host.reloaded()
        world.looks.resolve()
        # What the edits have stopped naming goes now, so that a mended name's fault goes too.
        world.looks.drop_idle()
        self.library.collect()
        self._reloaded = True
        return True

    def close(self) -> None:
        """Send `shutdown`, stop the scripts and release GL."""
        if self._closed:
            return
        self.scene.events.shutdown()
        self._end()
        self._closed = True
        if self._renderer is not None:
            self._renderer.close()
        self.library.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prepare(self) -> None:
        for system in self.scene.world.systems.values():
            system.prepare()

    def _pick_row(self, x: float, y: float, view: View | None = None) -> int:
        self._prepare()
        return self.renderer.pick(self.scene.world, view or self.view(*self.runtime.size), x, y)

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

    def _patch_scene(self) -> bool:
        if (origin := self.scene.origin) is None:
            return False
        if self._file is None and origin.path and self.library.files.on_disk(origin.path):
            self._file = self.library.handle(Prefab, str(origin.path), Location())
        if self._file is None or (edited := self._file.value) in (None, self._applied):
            return False
        assert edited is not None
        self._applied = edited
        self._report_scene(edited, Scene())
        return origin.patch(edited)

    def _report_scene(self, prefab: Prefab, into: Scene) -> None:
        """Load a prefab into an empty scene, its faults replacing those of the last one."""
        outdated = self._scene_reports
        with self.report.capture() as self._scene_reports:
            prefabs.load(into.world, prefab, self.report)
        self.report.retract(outdated)

    def _begin(self, scene: Scene | str) -> None:
        self._file = self._applied = None
        if isinstance(scene, str):
            self._file = self.library.handle(Prefab, scene, Location())
            file, scene = self.library.find(scene), Scene()
            self._applied = prefab = self._file.value or Prefab()
            self._report_scene(prefab, scene)
            scene.path = file.path if file else None
            scene.origin = Origin(scene.world, prefab, scene.path and scene.path.resolve())
        else:
            outdated, self._scene_reports = self._scene_reports, list(scene.diagnostics)
            for diagnostic in self._scene_reports:
                self.report.add(diagnostic)
            self.report.retract(outdated)
        self.scene, world = scene, scene.world
        self.runtime.time_scale = world.runtime.time_scale
        self.input.begin_scene(world.runtime.input)
        scene.library, scene.diagnostics, world.runtime = self.library, self.report, self.runtime
        world.looks.attach(self.library)
        for system in SYSTEMS:
            world.systems[system] = system(world, self.library)
        if self._host is not None:
            self._host.begin(scene)
        world.events.scene_loaded()
        world.looks.resolve()

    def _end(self) -> None:
        scene = self.scene
        if self._host is not None:
            self._host.end()
        while scene.world.systems:
            scene.world.systems.popitem()[1].close()
        scene.world.looks.attach(None)
        scene.library, scene.diagnostics = None, Diagnostics()
        for diagnostic in self._scene_reports:
            scene.diagnostics.add(diagnostic)
        # Another engine may run it next, while this one goes on.
        scene.world.runtime = replace(
            self.runtime, input=Input(), random=Random(), pick=None, next_scene=None
        )
        scene.input.adopt_bindings(self.input)
        self.input.end_scene()
