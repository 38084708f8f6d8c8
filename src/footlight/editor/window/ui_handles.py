"""The game's interface in the viewport: its elements are picked, outlined and dragged there."""

from typing import Any

from imgui_bundle import imgui

from footlight.editor import sections
from footlight.editor.window import theme
from footlight.editor.window.scene_picture import ScenePicture
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import Tool, ViewportArea, game_unit, is_cancelled, is_click
from footlight.scene.world import World
from footlight.ui.boxes import Box
from footlight.ui.components import Element, PanelComponent
from footlight.ui.layout import Layout
from footlight.ui.system import UiSystem

MAX_OUTLINES = 64


def is_element_type(kind: type) -> bool:
    return issubclass(kind, Element)


def is_element(world: World, row: int) -> bool:
    return any(row in table.rows for kind, table in world.tables.items() if is_element_type(kind))


class UiHandles(Tool):
    """Points are in the game's units, from the picture's corner."""

    def __init__(self, shell: Shell, picture: ScenePicture) -> None:
        self._shell, self._editor = shell, shell.editor
        self._picture = picture
        self._held: Element | None = None

    def row_at(self, point: imgui.ImVec2) -> int:
        """Return the row of the frontmost element that is seen there, or 0."""
        layout = self._layout()
        boxes = layout.at(point.x, point.y) if layout else ()
        return next((box.row for box in boxes if _seen(box)), 0)

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        """Outline the selected ones, and drag one that is selected alone."""
        editor, layout, corner = self._editor, self._layout(), area.corner
        rows = map(editor.live.row, editor.selection[-MAX_OUTLINES:])
        boxes = [layout.by_row[row] for row in rows if row in layout.by_row] if layout else []
        for x, y, width, height in (box.rect for box in boxes):
            low = corner + imgui.ImVec2(x - 1, y - 1) * game_unit()
            high = low + imgui.ImVec2(width + 2, height + 2) * game_unit()
            imgui.get_window_draw_list().add_rect(low, high, theme.packed(theme.ACCENT), 0, 1.5)
        if self._held is not None and imgui.is_mouse_released(0) and is_click():
            # A click on a selected panel selects the child under the mouse.
            row = self.row_at(area.game_mouse)
            self._shell.defer(editor.select, [editor.live.world.ids[row]] if row else ())
        if self._held is not None and is_cancelled():
            self._held = None
            self._shell.defer(editor.history.cancel_merge)
        elif not imgui.is_mouse_down(0) or len(boxes) != 1:
            self._held = None
        elif has_mouse and imgui.is_mouse_clicked(0) and not imgui.get_io().key_mods:
            mouse = area.game_mouse
            self._held = boxes[0].element if boxes[0].contains(mouse.x, mouse.y) else None
        if self._held is None or not imgui.is_mouse_dragging(0):
            return self._held is not None
        element, way = self._held, imgui.get_mouse_drag_delta(0) / game_unit()
        # A length such as "50%" says something that a number would not.
        offset: list[Any] = [
            old if isinstance(old, str) else round(old + by / boxes[0].area.zoom)
            for old, by in zip(element.offset, (way.x, way.y), strict=True)
        ]
        part = sections.Part(element.key)
        self._shell.defer(sections.change, editor, part, "offset", offset, merge=self)
        return True

    def _layout(self) -> Layout | None:
        world = self._editor.live.world
        if not self._picture.interface_shown or UiSystem not in world.render.overlays:
            return None
        return world.system(UiSystem).canvas.layout()


def _seen(box: Box) -> bool:
    element = box.element
    clear = (
        isinstance(element, PanelComponent) and element.color is not None and not element.color.a
    )
    return bool(box.opacity) and not clear
