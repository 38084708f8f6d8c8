"""The Viewport panel. It draws the scene again only when something has changed."""

import time
from collections.abc import Callable, Iterable
from dataclasses import astuple

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.vectors import Vec3
from footlight.editor.asset_index import AssetEntry
from footlight.editor.camera import ViewportCamera
from footlight.editor.grid import Grid
from footlight.editor.tree import TOP
from footlight.editor.window import gui, theme
from footlight.editor.window.assets import drop_asset
from footlight.editor.window.gizmo import TransformGizmo
from footlight.editor.window.markers import Markers
from footlight.editor.window.shell import ASSET, Shell
from footlight.editor.window.ui_handles import UiHandles
from footlight.profiling.overlay import ProfilerOverlay
from footlight.scene.cameras import main_camera
from footlight.scene.components import CameraComponent
from footlight.scene.framing import all_layers, bounds
from footlight.scene.input import InputEvent

TOOLS = {
    "Move": (fa.ICON_FA_UP_DOWN_LEFT_RIGHT, "W"),
    "Rotate": (fa.ICON_FA_ROTATE, "E"),
    "Scale": (fa.ICON_FA_MAXIMIZE, "R"),
}
MAX_STEP_SECONDS = 0.15
MAX_REFINEMENTS = 120
SLOW_SECONDS, SLOW_PAUSE_FACTOR = 0.07, 3
LEFT, RIGHT, MIDDLE = range(3)


class Viewport:
    def __init__(self, shell: Shell, drawn: Callable[[], None]) -> None:
        self._shell, self._editor, self._drawn = shell, shell.editor, drawn
        self.camera, self.gizmo, self._grid = ViewportCamera(), TransformGizmo(shell), Grid()
        self._elements = UiHandles(shell)
        self.grid_shown = self._previewing = True
        self._previewed = self._preview_due = 0.0
        self.through_camera = False
        self._size = 16, 9
        """Of the picture, of which the game's main camera may have only a part."""
        self.view = self.camera.view(self._size)
        self.corner = imgui.ImVec2()
        self.focused = self._hovered = False
        self._zoom = 1.0
        """Pixels of the picture to each of the window's units."""
        self._button: int | None = None
        """The mouse button that went down here, and moves the camera."""
        self._shown: object = None
        self._refinements = 0
        """How many more frames a picture that has not settled may be given."""
        self._outlined: object = None
        self._held: set[str] = set()

    @property
    def flying(self) -> bool:
        return self._button == RIGHT

    @property
    def playing(self) -> bool:
        """Whether the mouse and keys that come here are the game's."""
        return self._editor.running and self.through_camera

    def redraw(self) -> None:
        self._shown = None

    def begin(self) -> None:
        """Show a scene that was just opened: whole, or near its camera if it is 2D or foggy."""
        self.camera, world = ViewportCamera(), self._editor.live.world
        self.frame([TOP])
        if (view := self._editor.engine.view(*self._editor.engine.scene.size)).flat:
            self.camera.match(view)
        elif (fog := world.environment.fog) is not None:
            clear = (
                (fog.start + fog.end) / 6 if fog.mode == "linear" else 0.3 / (fog.density or 1e-9)
            )
            if 0 < clear < self.camera.distance:
                self.camera.distance = clear
                if scene_camera := main_camera(world):
                    self.camera.pivot = Vec3(*world.matrix(scene_camera)[:3, 3])

    def frame(self, ids: Iterable[int]) -> None:
        """Bring entities into view."""
        live, world = self._editor.live, self._editor.live.world
        tops = [live.row(id) for id in ids]
        box = bounds(
            world, {row for top in tops for row in (top, *world.store.descendants(top))} - {0}
        )
        if box is None and tops and TOP not in tops:
            points = np.array([world.matrix(row)[:3, 3] for row in tops])
            box = Vec3(*points.min(axis=0) - 1), Vec3(*points.max(axis=0) + 1)
        if box is not None:
            self.camera.frame(*box, self._size[0] / self._size[1])

    def ground(self, x: float | None = None, y: float | None = None) -> Vec3:
        """Return where to place an entity dropped at a pixel, by default the centre.

        That is on the bounding box of the entity there, or else on the ground if it is near.
        In a 2D view it is at z = 0.
        """
        world, (width, height) = self._editor.live.world, self._size
        x, y = width / 2 if x is None else x, height / 2 if y is None else y
        start, way = self.view.ray(x, y)
        step = self.gizmo.steps["Move"] if self.gizmo.snapping else 0.1
        if self.view.flat:
            return Vec3(round(start.x / step) * step, round(start.y / step) * step, 0)
        reach = -start.y / way.y if way.y * start.y < 0 else np.inf
        reach = reach if reach < 4 * self.camera.distance else self.camera.distance
        if (row := self._row_at(x, y)) and (box := bounds(world, [row])):
            entering = ((np.array(box) - start) / np.where(way, way, 1e-12)).min(axis=0).max()
            reach = entering if entering > 0 else reach
        point = start + way * float(reach)
        return Vec3(round(point.x / step) * step, round(point.y, 3), round(point.z / step) * step)

    def forward_input(self, events: Iterable[InputEvent]) -> None:
        """Queue the game's input events, with the cursor relative to the viewport."""
        runtime = self._editor.engine.runtime
        queue, listening = runtime.input.queue, self.playing and self.focused
        size = round(self._size[0] / self._zoom), round(self._size[1] / self._zoom)
        if size != runtime.size:
            queue.append(("resize", *size))
        if not listening:
            queue += (("control", name, 0.0, 0) for name in self._held)
            self._held.clear()
        inside = self._hovered or runtime.input.mouse_locked
        for kind, *values in events:
            if kind == "cursor" and runtime.input.mouse_locked and not listening:
                runtime.input.forget_cursor()  # The pointer is the editor's for now.
            elif kind == "cursor" and self.playing:
                queue.append((kind, values[0] - self.corner.x, values[1] - self.corner.y))
            elif kind == "control" and listening:
                name, value, _ = values
                if inside or not (value and name.startswith("mouse")):
                    (self._held.add if value else self._held.discard)(name)
                    queue.append((kind, *values))
            elif kind == "pad" or (
                listening
                and kind in ("text", "key_repeat", "clipboard", "key_label", *["scroll"] * inside)
            ):
                queue.append((kind, *values))

    def draw(self) -> None:
        shell, editor = self._shell, self._editor
        self._tools()
        self.corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        size = max(room.x, 8), max(room.y, 8)
        self._zoom = imgui.get_io().display_framebuffer_scale.x
        self._navigate(size[1])
        if editor.game is None:
            # The interface is then laid out as it will be in Play.
            editor.editing.runtime.size = round(size[0]), round(size[1])
            self._preview()
        gui.picture(self._render((round(size[0] * self._zoom), round(size[1] * self._zoom))), size)
        self._hovered, self.focused = imgui.is_item_hovered(), imgui.is_window_focused()
        mouse = (imgui.get_mouse_pos() - self.corner) * self._zoom
        if item := shell.dropped(ASSET):
            shell.defer(self._drop, item, mouse.x, mouse.y)
        far = self.corner + imgui.ImVec2(*size)
        if editor.game is not None:
            border = theme.packed(theme.WARNING if editor.game.paused else theme.GOOD)
            imgui.get_window_draw_list().add_rect(self.corner, far, border, 0, 3)
            self._profiler(editor.game.profiler)
        if self.playing:
            return
        imgui.push_clip_rect(self.corner, far, True)
        icon = (
            0 if self.through_camera else Markers(editor, self.view, self.corner, self._zoom).draw()
        )
        start, room = (
            imgui.ImVec2(*pair) / self._zoom for pair in (self.view.corner, self.view.size)
        )
        on_gizmo = self.gizmo.draw(self.view, self.corner + start, (room.x, room.y))
        if self._elements.draw(self.corner, self._hovered):
            self._button = None
        imgui.pop_clip_rect()
        self._mouse(on_gizmo, icon, mouse)

    def _profiler(self, profiler: ProfilerOverlay) -> None:
        if shown := profiler.picture(self._editor.engine.renderer, self._size):
            picture, corner = shown
            start = self.corner + imgui.ImVec2(*corner) / self._zoom
            end = start + imgui.ImVec2(*picture.size[:2]) / self._zoom
            texture = imgui.ImTextureRef(picture.name)
            imgui.get_window_draw_list().add_image(texture, start, end, (0, 1), (1, 0))

    def _preview(self) -> None:
        """Run the systems' previews, but not while the user is in another window."""
        now = time.perf_counter()
        waited, frame = now - self._previewed, imgui.get_io().delta_time
        # Where a frame takes long, drawing all the time would leave the panels hard to use.
        if waited < 2 * frame and frame > SLOW_SECONDS:
            self._preview_due = now + SLOW_PAUSE_FACTOR * frame
        if self._previewing and self._shell.has_focus and self._idle():
            self._previewed = now
            if self._editor.preview(min(waited, MAX_STEP_SECONDS)):
                self._shell.busy = True
                self.redraw()

    def _idle(self) -> bool:
        waiting = len(imgui.get_current_context().input_events_queue)
        return time.perf_counter() >= self._preview_due and not waiting

    def _tools(self) -> None:
        gizmo = self.gizmo
        imgui.set_cursor_pos(imgui.get_cursor_pos() + imgui.ImVec2(gui.em(0.4), gui.em(0.27)))
        for tool, (icon, key) in TOOLS.items():
            if gui.icon_button(icon, f"{tool} ({key})", on=gizmo.tool == tool):
                gizmo.tool = tool
            imgui.same_line(0, 2)
        imgui.same_line(0, gui.em())
        gizmo.local ^= gui.icon_button(
            fa.ICON_FA_CUBE, "Along the entity's own axes", on=gizmo.local
        )
        imgui.same_line(0, 2)
        gizmo.snapping ^= gui.icon_button(
            fa.ICON_FA_MAGNET, "Snap (or hold Ctrl)", on=gizmo.snapping
        )
        imgui.same_line(0, 2)
        imgui.set_next_item_width(gui.em(3.2))
        shape, clamped = "%g°" if gizmo.tool == "Rotate" else "%g", imgui.SliderFlags_.always_clamp
        gizmo.steps[gizmo.tool] = imgui.drag_float(
            "##step", gizmo.steps[gizmo.tool], 0.05, 0.001, 1000, shape, clamped
        )[1]
        gui.tip("The step to snap by")
        gui.right_aligned(imgui.get_frame_height() * 6.6 + gui.em(1.25))
        self.camera.flat ^= gui.icon_button(
            fa.ICON_FA_VECTOR_SQUARE, "2D view", on=self.camera.flat
        )
        imgui.same_line(0, 2)
        if gui.icon_button(fa.ICON_FA_CROSSHAIRS, "Frame the selection (F)"):
            self.frame(self._editor.selection or [TOP])
        imgui.same_line(0, 2)
        self.grid_shown ^= gui.icon_button(fa.ICON_FA_BORDER_ALL, "Grid", on=self.grid_shown)
        imgui.same_line(0, 2)
        name = "Run particle effects"
        self._previewing ^= gui.icon_button(
            fa.ICON_FA_WAND_MAGIC_SPARKLES, name, on=self._previewing
        )
        imgui.same_line(0, 2)
        name, elements = "Show the game's interface", self._elements
        elements.shown ^= gui.icon_button(fa.ICON_FA_FONT, name, on=elements.shown)
        imgui.same_line(0, 2)
        name = "Look through the game's camera"
        self.through_camera ^= gui.icon_button(fa.ICON_FA_VIDEO, name, on=self.through_camera)

    def _navigate(self, height: float) -> None:
        io, camera, key = imgui.get_io(), self.camera, imgui.Key
        if self.through_camera:
            return
        if self._hovered and io.mouse_wheel:
            camera.zoom(io.mouse_wheel)
        if self._button is None:
            return
        across, down = io.mouse_delta.x, io.mouse_delta.y
        if self._button == RIGHT and not camera.flat:
            camera.look(across, down)
            pace = min(io.delta_time, MAX_STEP_SECONDS) * (2.5 if io.key_shift else 0.8)
            pairs = (key.d, key.a), (key.e, key.q), (key.w, key.s)
            camera.fly(*((imgui.is_key_down(a) - imgui.is_key_down(b)) * pace for a, b in pairs))
        elif imgui.is_mouse_dragging(self._button):
            if self._button == MIDDLE or io.key_shift or camera.flat:
                camera.pan(across, down, height)
            else:
                camera.orbit(across, down)

    def _mouse(self, on_gizmo: bool, icon: int, mouse: imgui.ImVec2) -> None:
        io = imgui.get_io()
        if self._button is not None and not imgui.is_mouse_down(self._button):
            still = io.mouse_drag_max_distance_sqr[LEFT] < io.mouse_drag_threshold**2
            if self._button == LEFT and still:
                icon = self._elements.row_at(mouse / self._zoom) or icon
                self._shell.defer(self._click, icon, mouse.x, mouse.y, io.key_ctrl or io.key_shift)
            self._button = None
        for button in (LEFT, RIGHT, MIDDLE) if self._hovered and self._button is None else ():
            if imgui.is_mouse_clicked(button) and not (on_gizmo and button == LEFT):
                self._button = button
                imgui.set_window_focus()

    def _render(self, size: tuple[int, int]) -> int:
        editor, engine, world = self._editor, self._editor.engine, self._editor.live.world
        outlining = editor.selection, editor.live, editor.live.structure, self.playing
        wanted = (
            editor.version,
            size,
            astuple(self.camera),
            self.through_camera,
            self.grid_shown,
            self._elements.shown,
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
            scene_camera = world.get(main_camera(world), CameraComponent)
            own_view = self.camera.view(size, scene_camera, all_layers(world))
            self.view, self._size = engine.view(*size) if self.through_camera else own_view, size
            overlays = world.render.overlays
            world.render.overlays = overlays if self._elements.shown or self.playing else {}
            try:
                # Unless the game runs, no later frame would add what this one left out.
                engine.submit(size if self.through_camera else self.view, whole=not editor.running)
            finally:
                world.render.overlays = overlays
            self._refinements = 0 if engine.renderer.views.settled else left
            self._drawn()
        assert engine.renderer.output is not None
        return engine.renderer.output.colors[0].name

    def _row_at(self, x: float, y: float) -> int:
        what = self._size if self.through_camera else self.view
        return self._editor.engine.renderer.pick(self._editor.live.world, what, x, y)

    def _entity_at(self, x: float, y: float, row: int = 0) -> int:
        """Return the entity that is drawn at a point; for a prefab's part, the instance."""
        editor, world = self._editor, self._editor.live.world
        row = row or self._row_at(x, y)
        while world.ids[row] not in editor.tree:
            row = world.store.parent(row)
        return world.ids[row]

    def _click(self, icon: int, x: float, y: float, adding: bool) -> None:
        editor, id = self._editor, self._entity_at(x, y, icon)
        others = [other for other in editor.selection if other != id] if adding else []
        editor.select(others if adding and id in editor.selection else [*others, id])

    def _drop(self, item: AssetEntry, x: float, y: float) -> None:
        drop_asset(self._editor, item, self._entity_at(x, y), TOP, self.ground(x, y))
        self._shell.focus = "Viewport"
