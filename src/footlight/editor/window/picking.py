"""Selecting in the viewport."""

from collections.abc import Iterable

from imgui_bundle import imgui

from footlight.editor.window.markers import Markers
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea
from footlight.editor.window.ui_handles import UiHandles


class SelectTool(Tool):
    """The last of the tools: it has the clicks that no other takes."""

    def __init__(self, shell: Shell, picture: ScenePicture, elements: UiHandles) -> None:
        self._shell, self._editor = shell, shell.editor
        self._picture, self._elements = picture, elements
        self._icon = 0
        """The row of the icon that the mouse is on."""
        self._pressed = False

    def draw_markers(self, area: ViewportArea, outlined: Iterable[int]) -> None:
        """Draw the icons, which lie under every tool's overlay."""
        markers = Markers(self._editor, area.view, area.corner, area.zoom)
        self._icon = 0 if self._picture.through_camera else markers.draw(outlined)

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        io, mouse = imgui.get_io(), area.mouse
        still = io.mouse_drag_max_distance_sqr[LEFT] < io.mouse_drag_threshold**2
        if self._pressed and imgui.is_mouse_released(LEFT) and still:
            row = self._elements.row_at(area.game_mouse) or self._icon
            self._shell.defer(self._click, row, mouse.x, mouse.y, io.key_ctrl or io.key_shift)
        self._pressed = (
            has_mouse and imgui.is_mouse_down(LEFT) and (self._pressed or io.mouse_clicked[LEFT])
        )
        return self._pressed

    def entity_at(self, x: float, y: float, row: int = 0) -> int:
        """Return the entity that is drawn at a pixel; for a prefab's part, the instance."""
        editor, world = self._editor, self._editor.live.world
        row = row or self._picture.row_at(x, y)
        while world.ids[row] not in editor.tree:
            row = world.store.parent(row)
        return world.ids[row]

    def _click(self, row: int, x: float, y: float, adding: bool) -> None:
        editor, id = self._editor, self.entity_at(x, y, row)
        others = [other for other in editor.selection if other != id] if adding else []
        editor.select(others if adding and id in editor.selection else [*others, id])
