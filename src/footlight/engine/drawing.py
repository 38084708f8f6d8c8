"""The half of the engine that draws: pictures, views and picking."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from footlight.api.entity import EntityHandle
from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.core.garbage import freeze_survivors
from footlight.core.vectors import Vec3
from footlight.engine.preloading import Preloader
from footlight.formats.horde.reader import HordeReader
from footlight.render.buffers import Buffers
from footlight.render.statistics import Statistics
from footlight.scene.cameras import view_from
from footlight.scene.components import CameraComponent
from footlight.scene.framing import current_view
from footlight.scene.runtime import Runtime
from footlight.scene.view import View
from footlight.scene.world import System, World
from footlight.scripting.faults import ScriptErrors

if TYPE_CHECKING:
    from footlight.gpu.context import GlContext
    from footlight.render.frame import Frame
    from footlight.render.renderer import Renderer


def _checked_size(width: int, height: int) -> tuple[int, int]:
    if not (hasattr(width, "__index__") and hasattr(height, "__index__")):
        raise TypeError(f"a picture's sides need whole numbers, not {width!r} and {height!r}")
    if not (0 < width <= 16384 and 0 < height <= 16384):
        raise ValueError(f"a picture's sides must be from 1 to 16384, not {width}x{height}")
    return width, height


class Drawing(Registry):
    """The base of `Engine`, which gives it the scene, the library and the runtime."""

    scene: Scene
    library: Library
    runtime: Runtime

    def _set_up_drawing(self) -> None:
        self.preloader = Preloader(
            self.runtime.preloads,
            self.library,
            lambda: World(self.components.values()),
            self._modules_for,
        )
        self.pipeline: str | None = None
        """In place of the cameras' own."""
        self._context: GlContext | None = None
        self._commands: dict[str, Callable[[Frame, Mapping[str, str]], None]] = {}
        self._renderer: Renderer | None = None
        self._pass_errors = ScriptErrors(self.library)
        self._closed = self._reloaded = self._just_loaded = False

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

    @property
    def driver(self) -> str:
        """The name of the GPU or software driver that draws; asking for it loads GL."""
        return self.renderer.device.name

    def view(self, width: int, height: int, *, camera: EntityHandle | None = None) -> View:
        """Return what the main camera sees in a picture of that size, or `camera` alone."""
        world, size = self.scene.world, _checked_size(width, height)
        if camera is None:
            view = current_view(world, size)
        elif (lens := world.get(row := self.scene.row_of(camera), CameraComponent)) is None:
            raise TypeError(f"camera needs an fl.Camera, not {camera!r}")
        else:
            view = view_from(world, row, lens, size)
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
        """Draw one frame as a window would and wait for it, without reading it back."""
        self._submit_picture(width, height, view, camera, settle=False)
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
        Light that a pipeline gathers over frames has settled.
        """
        self._submit_picture(width, height, view, camera)
        return self.renderer.read()

    def buffers(self, width: int, height: int, *, camera: EntityHandle | None = None) -> Buffers:
        """Return what `render` does, with the depth, the normal and the entity at each pixel."""
        self._submit_picture(width, height, None, camera)
        return self.renderer.read_buffers(self.scene.world)

    def submit(
        self, what: tuple[int, int] | View, *, interface: bool = True, whole: bool = False
    ) -> None:
        """Hand the GPU the frame at a size, or one view alone, without waiting for it.

        With `whole`, it first waits for whatever is still being loaded.
        """
        self._submit(what, interface=interface, whole=whole)
        if self._just_loaded and self.context is not None:
            self._just_loaded = False
            freeze_survivors()
            self.library.workers.import_ahead(self._modules_for(self.scene.world))

    def _submit(
        self, what: tuple[int, int] | View, *, interface: bool, whole: bool, settle: bool = False
    ) -> None:
        self.scene.world.render.picture = what
        self._prepare(whole or self._just_loaded)
        renderer = self.renderer
        renderer.options.pipeline, renderer.options.added = self.pipeline, self.render_passes
        if (probe := self.runtime.probe) is not None:
            probe.begin_drawing(renderer)
        try:
            renderer.draw(self.scene.world, what, interface=interface, whole=whole, settle=settle)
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

    def _submit_picture(
        self,
        width: int,
        height: int,
        view: View | None,
        camera: EntityHandle | None,
        settle: bool = True,
    ) -> None:
        if isinstance(view, EntityHandle):
            raise TypeError("a camera is given by keyword: write camera=...")
        what = self.view(width, height, camera=camera) if camera is not None else view
        self._submit(
            what or _checked_size(width, height),
            interface=camera is None,
            whole=True,
            settle=settle,
        )

    def _modules_for(self, world: World) -> list[str]:
        """Return the modules that the systems import for a world's components."""
        systems = (entry.system for entry in self.systems.values())
        return [
            module
            for system in systems
            if isinstance(system, type) and issubclass(system, System)
            if any(world.table(kind).rows for kind in system.components)
            for module in system.modules
        ]

    def _prepare(self, whole: bool = True) -> None:
        self.scene.world.render.whole = whole
        for system in self.scene.world.schedule.systems("prepare"):
            system.prepare()

    def _pick_row(self, x: float, y: float, view: View | None = None) -> int:
        with self.runtime.span("engine", "pick"):
            self._prepare()
            return self.renderer.pick(self.scene.world, view or self.runtime.size, x, y)

    def _surface_at(self, view: View, x: float, y: float) -> tuple[int, float, Vec3]:
        with self.runtime.span("engine", "pick"):
            self._prepare()
            return self.renderer.surface_at(self.scene.world, view, x, y)

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("the engine has been closed")
