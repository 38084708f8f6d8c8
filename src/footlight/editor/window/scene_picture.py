"""The viewport's picture of the scene, which is drawn again only when something has changed."""

import time
from collections.abc import Callable
from dataclasses import astuple, replace

from imgui_bundle import imgui

from footlight.editor.camera import ViewportCamera
from footlight.editor.grid import Grid
from footlight.editor.window.navigation import MAX_STEP_SECONDS
from footlight.editor.window.shell import Shell
from footlight.scene.cameras import main_camera
from footlight.scene.components import CameraComponent
from footlight.scene.framing import all_layers

MAX_REFINEMENTS = 120
SLOW_SECONDS, SLOW_PAUSE_FACTOR = 0.07, 3


class ScenePicture:
    def __init__(self, shell: Shell, drawn: Callable[[], None]) -> None:
        self._shell, self._editor, self._drawn = shell, shell.editor, drawn
        self.grid_shown = self.interface_shown = self.previewing = True
        self.through_camera = False
        self.size = 16, 9
        """In pixels. The game's main camera may have only a part of it."""
        self.view = ViewportCamera().view(self.size)
        self._grid = Grid()
        self._previewed = self._preview_due = 0.0
        self._shown: object = None
        self._refinements = 0
        """How many more frames a picture that has not settled may be given."""
        self._outlined: object = None

    @property
    def playing(self) -> bool:
        """Whether it shows the running game as a player would see it."""
        return self._editor.running and self.through_camera

    def redraw(self) -> None:
        self._shown = None

    def preview(self) -> None:
        """Run the systems' previews, but not while the user is in another window."""
        now = time.perf_counter()
        waited, frame = now - self._previewed, imgui.get_io().delta_time
        # Where a frame takes long, drawing all the time would leave the panels hard to use.
        if waited < 2 * frame and frame > SLOW_SECONDS:
            self._preview_due = now + SLOW_PAUSE_FACTOR * frame
        if self.previewing and self._shell.has_focus and self._idle():
            self._previewed = now
            if self._editor.preview(min(waited, MAX_STEP_SECONDS)):
                self._shell.busy = True
                self.redraw()

    def render(self, camera: ViewportCamera, size: tuple[int, int]) -> int:
        """Return its GL texture."""
        editor, engine, world = self._editor, self._editor.engine, self._editor.live.world
        outlining = editor.selection, editor.live, editor.live.structure, self.playing
        wanted = (
            editor.version,
            size,
            astuple(camera),
            self.through_camera,
            self.grid_shown,
            self.interface_shown,
            outlining,
        )
        self._shell.busy |= bool(self._refinements)
        if wanted != self._shown or (self._refinements and self._idle()):
            left = self._refinements - 1 if wanted == self._shown else MAX_REFINEMENTS
            self._shown = wanted
            if outlining != self._outlined:
                self._outlined = outlining
                tops = () if self.playing else map(editor.live.row, editor.selection)
                rows = {row for top in tops for row in (top, *world.store.descendants(top))}
                # Only meshes: a line around each particle would hide the effect being edited.
                engine.renderer.outlined = sorted(filter(world.store.renderable, rows))
            self._grid.show(world, self.grid_shown and not self.through_camera)
            # A prefab's lamp is seldom its only light where it is used.
            world.render.preview_sun = editor.game is None and ".prefab." in editor.name.lower()
            scene_camera = world.get(main_camera(world), CameraComponent)
            own_view = camera.view(size, scene_camera, all_layers(world))
            self.view, self.size = engine.view(*size) if self.through_camera else own_view, size
            overlays, environment = world.render.overlays, world.environment
            if camera.orthographic and not self.through_camera and environment.fog is not None:
                world.environment = replace(environment, fog=None)  # The eye is far back.
            world.render.overlays = overlays if self.interface_shown or self.playing else {}
            try:
                # Unless the game runs, no later frame would add what this one left out.
                engine.submit(size if self.through_camera else self.view, whole=not editor.running)
            finally:
                world.render.overlays, world.environment = overlays, environment
            self._refinements = 0 if engine.renderer.views.settled else left
            self._drawn()
        assert engine.renderer.output is not None
        return engine.renderer.output.colors[0].name

    def row_at(self, x: float, y: float) -> int:
        """Return the row of the entity that is drawn at a pixel, or 0."""
        what = self.size if self.through_camera else self.view
        return self._editor.engine.renderer.pick(self._editor.live.world, what, x, y)

    def _idle(self) -> bool:
        waiting = len(imgui.get_current_context().input_events_queue)
        return time.perf_counter() >= self._preview_due and not waiting
