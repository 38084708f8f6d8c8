"""The Viewport panel: the scene's picture, with a toolbar above and tools' overlays on it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.vectors import Vec3
from footlight.editor.asset_index import AssetEntry
from footlight.editor.camera import ViewportCamera
from footlight.editor.placing import point_under
from footlight.editor.tree import TOP
from footlight.editor.window import gui, theme
from footlight.editor.window.assets import drop_asset
from footlight.editor.window.axis_widget import AxisWidget
from footlight.editor.window.brushes.tool import BrushTool
from footlight.editor.window.game_input import GameInput
from footlight.editor.window.gizmo import TransformGizmo
from footlight.editor.window.handle_tool import HandleTool
from footlight.editor.window.navigation import Navigation
from footlight.editor.window.picking import SelectTool
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.shell import ASSET, Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea, game_size
from footlight.editor.window.ui_handles import UiHandles
from footlight.gpu.device import GpuDevice
from footlight.profiling.overlay import ProfilerOverlay
from footlight.scene.cameras import main_camera
from footlight.scene.framing import bounds
from footlight.scene.input import InputEvent
from footlight.scene.view import View


class Viewport:
    def __init__(self, shell: Shell, device: GpuDevice, drawn: Callable[[], None]) -> None:
        self._shell, self._editor = shell, shell.editor
        self.camera, self.picture = ViewportCamera(), ScenePicture(shell, drawn)
        self.gizmo, elements = TransformGizmo(shell), UiHandles(shell, self.picture)
        self._select = SelectTool(shell, self.picture, elements)
        self.axes = AxisWidget(lambda: self.camera, self.picture)
        self.handles = HandleTool(shell, self.picture, self.gizmo)
        self.brushes = BrushTool(shell, device, self.gizmo)
        self.tools: list[Tool] = [
            self.axes,
            self.brushes,
            self.handles,
            self.gizmo,
            elements,
            self._select,
        ]
        self.navigation, self._game_input = Navigation(), GameInput()
        self.area = ViewportArea(self.view, imgui.ImVec2(), imgui.ImVec2(16, 9), 1.0, False)
        self.focused = False
        self.menu: Callable[[Vec3], None] = lambda ground: None
        """Draws the items of the menu that a right click opens, for that point of the scene."""
        self._clicked_ground, self._menu_asked = Vec3(), False
        self._captor: Tool | None = None
        """The tool that had the mouse when the left button went down."""

    @property
    def view(self) -> View:
        return self.picture.view

    @property
    def corner(self) -> imgui.ImVec2:
        return self.area.corner

    @property
    def playing(self) -> bool:
        """Whether the mouse and keys that come here are the game's."""
        return self.picture.playing

    def redraw(self) -> None:
        self.picture.redraw()

    def begin(self) -> None:
        """Show a scene that was just opened: whole, or near its camera if it is 2D or foggy."""
        self.camera, world = ViewportCamera(), self._editor.live.world
        tree = self._editor.tree
        # Seen whole, a terrain would leave what stands on it too small to make out.
        tops = [id for id in tree.children(TOP) if "terrain" not in tree.components(id)]
        apart = len(tops) < len(tree.children(TOP)) and self._bounds(tops) is not None
        self.frame(tops if apart else [TOP])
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

    def frame(self, ids: Sequence[int]) -> None:
        """Bring entities into view."""
        live, world = self._editor.live, self._editor.live.world
        tops, box = [live.row(id) for id in ids], self._bounds(ids)
        if box is None and tops and TOP not in tops:
            points = np.array([world.matrix(row)[:3, 3] for row in tops])
            box = Vec3(*points.min(axis=0) - 1), Vec3(*points.max(axis=0) + 1)
        if box is not None:
            self.camera.frame(*box, self.picture.size[0] / self.picture.size[1])

    def _bounds(self, ids: Sequence[int]) -> tuple[Vec3, Vec3] | None:
        world, tops = self._editor.live.world, map(self._editor.live.row, ids)
        rows = {row for top in tops for row in (top, *world.store.descendants(top))}
        return bounds(world, rows - {0})

    def ground(self, x: float | None = None, y: float | None = None) -> Vec3:
        """Return where to place an entity dropped at a pixel, by default the centre."""
        width, height = self.picture.size
        pixel = width / 2 if x is None else x, height / 2 if y is None else y
        step = self.gizmo.steps["Move"] if self.gizmo.snapping else 0.1
        return point_under(self._editor, self.view, pixel, step, self.camera.distance)

    def forward_input(self, events: Iterable[InputEvent]) -> None:
        runtime = self._editor.engine.runtime
        self._game_input.forward(
            events, runtime, self.area, playing=self.playing, focused=self.focused
        )

    def draw(self) -> None:
        shell, editor, picture = self._shell, self._editor, self.picture
        self._toolbar()
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        size = imgui.ImVec2(max(room.x, 8), max(room.y, 8))
        zoom = imgui.get_io().display_framebuffer_scale.x
        if picture.through_camera:
            self.navigation.button = None
        elif self._captor is None and self.navigation.update(self.camera, self.area):
            shell.defer(self._ask_menu, self.area.mouse.x, self.area.mouse.y)
        if editor.game is None:
            # The interface is then laid out as it will be in Play.
            editor.editing.runtime.size = game_size(size)
            picture.preview()
        self.handles.update(self.camera.pivot)
        texture = picture.render(self.camera, (round(size.x * zoom), round(size.y * zoom)))
        gui.picture(texture, (size.x, size.y))
        self.area = area = ViewportArea(self.view, corner, size, zoom, imgui.is_item_hovered())
        self.focused = imgui.is_window_focused()
        if item := shell.dropped(ASSET):
            shell.defer(self._drop, item, area.mouse.x, area.mouse.y)
        if editor.game is not None:
            border = theme.packed(theme.WARNING if editor.game.paused else theme.GOOD)
            imgui.get_window_draw_list().add_rect(corner, corner + size, border, 0, 3)
            self._profiler(editor.game.profiler)
        if self.playing:
            self._captor = None
            self.gizmo.cancel()
        else:
            imgui.push_clip_rect(corner, corner + size, True)
            self._select.draw_markers(area, self.handles.shown.drawn)
            self._draw_tools(area)
            self.handles.draw_dots()
            imgui.pop_clip_rect()
            self._context_menu()

    def _ask_menu(self, x: float, y: float) -> None:
        self._select.include(x, y)
        self._clicked_ground, self._menu_asked = self.ground(x, y), True

    def _context_menu(self) -> None:
        if self._menu_asked:
            self._menu_asked = False
            imgui.open_popup("menu")
        if gui.begin_popup("menu"):
            self.menu(self._clicked_ground)
            gui.end_popup()

    def _draw_tools(self, area: ViewportArea) -> None:
        free = area.hovered and self.navigation.button is None and self._captor is None
        for tool in self.tools:
            if tool.draw(area, free or tool is self._captor) and free:
                free = False
                if imgui.is_mouse_clicked(LEFT):
                    self._captor = tool
                    imgui.set_window_focus()
            if tool.exclusive:
                break
        if not imgui.is_mouse_down(LEFT):
            self._captor = None

    def _profiler(self, profiler: ProfilerOverlay) -> None:
        if shown := profiler.picture(self._editor.engine.renderer, self.picture.size):
            picture, corner = shown
            start = self.corner + imgui.ImVec2(*corner) / self.area.zoom
            end = start + imgui.ImVec2(*picture.size[:2]) / self.area.zoom
            texture = imgui.ImTextureRef(picture.name)
            imgui.get_window_draw_list().add_image(texture, start, end, (0, 1), (1, 0))

    def _toolbar(self) -> None:
        picture = self.picture
        imgui.set_cursor_pos(imgui.get_cursor_pos() + imgui.ImVec2(gui.em(0.4), gui.em(0.27)))
        self.gizmo.draw_toolbar()
        for tool in self.tools:
            if tool is not self.gizmo:
                tool.draw_toolbar()
        gui.right_aligned(imgui.get_frame_height() * 6.6 + gui.em(1.25))
        self.camera.flat ^= gui.icon_button(
            fa.ICON_FA_VECTOR_SQUARE, "2D view", on=self.camera.flat
        )
        imgui.same_line(0, 2)
        if gui.icon_button(fa.ICON_FA_CROSSHAIRS, "Frame the selection (F)"):
            self.frame(self._editor.selection or [TOP])
        imgui.same_line(0, 2)
        picture.grid_shown ^= gui.icon_button(fa.ICON_FA_BORDER_ALL, "Grid", on=picture.grid_shown)
        imgui.same_line(0, 2)
        name = "Run particle effects"
        picture.previewing ^= gui.icon_button(
            fa.ICON_FA_WAND_MAGIC_SPARKLES, name, on=picture.previewing
        )
        imgui.same_line(0, 2)
        name = "Show the game's interface"
        picture.interface_shown ^= gui.icon_button(
            fa.ICON_FA_FONT, name, on=picture.interface_shown
        )
        imgui.same_line(0, 2)
        name = "Look through the game's camera"
        picture.through_camera ^= gui.icon_button(fa.ICON_FA_VIDEO, name, on=picture.through_camera)

    def _drop(self, item: AssetEntry, x: float, y: float) -> None:
        drop_asset(self._editor, item, self._select.entity_at(x, y), TOP, self.ground(x, y))
        self._shell.focus = "Viewport"
