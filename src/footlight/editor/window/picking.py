"""Selecting in the viewport."""

from collections.abc import Iterable

from imgui_bundle import imgui

from footlight.core.vectors import Numbers
from footlight.editor import applying
from footlight.editor.box_selection import entities_within
from footlight.editor.tree import TOP
from footlight.editor.window import theme
from footlight.editor.window.markers import Markers, has_marker
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea, is_cancelled, is_click
from footlight.editor.window.ui_handles import UiHandles


class SelectTool(Tool):
    """The last of the tools: it has the clicks and drags that no other takes."""

    def __init__(self, shell: Shell, picture: ScenePicture, elements: UiHandles) -> None:
        self._shell, self._editor = shell, shell.editor
        self._picture, self._elements = picture, elements
        self._icon = 0
        """The row of the icon that the mouse is on."""
        self._start: imgui.ImVec2 | None = None
        """The pixel at which the button went down."""

    def draw_markers(self, area: ViewportArea, outlined: Iterable[int]) -> None:
        """Draw the icons, which lie under every tool's overlay."""
        markers = Markers(self._editor, area.view, area.corner, area.zoom)
        self._icon = 0 if self._picture.through_camera else markers.draw(outlined)

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        io, mouse, start = imgui.get_io(), area.mouse, self._start
        if has_mouse and imgui.is_mouse_clicked(LEFT):
            self._start = mouse
        elif not (has_mouse and imgui.is_mouse_down(LEFT)) or is_cancelled():
            self._start = None
        if start is None or not has_mouse:
            return self._start is not None
        if not imgui.is_mouse_released(LEFT):
            if not is_click():
                _draw_box(area.corner + start / area.zoom, imgui.get_mouse_pos())
        elif is_click():
            row = self._elements.row_at(area.game_mouse) or self._icon
            self._shell.defer(self._click, row, mouse.x, mouse.y, io.key_ctrl or io.key_shift)
        else:
            corners = (start.x, start.y), (mouse.x, mouse.y)
            self._shell.defer(self._box, corners, adding=io.key_shift, removing=io.key_ctrl)
        return True

    def entity_at(self, x: float, y: float, row: int = 0) -> int:
        """Return the entity that is drawn at a pixel."""
        editor, world = self._editor, self._editor.live.world
        row = row or self._picture.row_at(x, y)
        while world.ids[row] not in editor.tree:
            row = world.store.parent(row)
        return world.ids[row]

    def include(self, x: float, y: float) -> None:
        """Select what is under the mouse, unless it belongs to the selection already."""
        editor, id = self._editor, self.entity_at(x, y, self._icon)
        if id != TOP and {id, *editor.tree.ancestors(id)}.isdisjoint(editor.selection):
            editor.select([id])

    def _click(self, row: int, x: float, y: float, adding: bool) -> None:
        editor, id = self._editor, self.entity_at(x, y, row)
        # Each further click on a prefab's part selects the next use around it, and then it again.
        nested = [*applying.uses_around(editor, id), id] if editor.tree.is_part(id) else []
        if not adding and len(editor.selection) == 1 and editor.selection[0] in nested:
            id = nested[nested.index(editor.selection[0]) - 1]
        others = [other for other in editor.selection if other != id] if adding else []
        editor.select(others if adding and id in editor.selection else [*others, id])

    def _box(self, corners: tuple[Numbers, Numbers], *, adding: bool, removing: bool) -> None:
        editor, world = self._editor, self._editor.live.world
        kinds = filter(has_marker, world.component_types.values())
        icons = [row for kind in kinds for row in world.table(kind).rows]
        shown = () if self._picture.through_camera else icons
        found = entities_within(editor, self._picture.view, *corners, shown)
        if removing:
            gone = set(found)
            editor.select(id for id in editor.selection if id not in gone)
        else:
            editor.select([*editor.selection, *found] if adding else found)


def _draw_box(start: imgui.ImVec2, end: imgui.ImVec2) -> None:
    low, high = ((pick(start.x, end.x), pick(start.y, end.y)) for pick in (min, max))
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(low, high, theme.packed((*theme.ACCENT[:3], 0.15)))
    canvas.add_rect(low, high, theme.packed(theme.ACCENT))
