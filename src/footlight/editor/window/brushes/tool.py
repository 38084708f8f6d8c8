"""The viewport's brush tool, with its panel of options."""

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor.brushes.terrain import TerrainBrush, terrains
from footlight.editor.brushes.tiles import tile_maps
from footlight.editor.window import gui, theme
from footlight.editor.window.brushes.base import Brush
from footlight.editor.window.brushes.scatter import ScatterTool
from footlight.editor.window.brushes.terrain import TerrainTool
from footlight.editor.window.brushes.tiles import TileTool
from footlight.editor.window.gizmo import TransformGizmo
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, Tool, ViewportArea
from footlight.gpu.device import GpuDevice

WIDTH_EM = 15.5


class BrushTool(Tool):
    def __init__(self, shell: Shell, device: GpuDevice, gizmo: TransformGizmo) -> None:
        self._editor, self._gizmo = shell.editor, gizmo
        self.brushes: dict[str, Brush] = {
            "Sculpt": TerrainTool(shell, TerrainBrush()),
            "Paint": TerrainTool(shell, TerrainBrush("paint", 5.0, hardness=0.4)),
            "Scatter": ScatterTool(shell),
            "Tiles": TileTool(shell, device),
        }
        self.chosen = "Sculpt"

    @property
    def exclusive(self) -> bool:
        return self._gizmo.suspended

    def toggle(self) -> None:
        """Switch it on, with a brush that suits the selection or else the scene, or off."""
        self._gizmo.suspended, editor = not self.exclusive, self._editor
        grounds, maps = terrains(editor), tile_maps(editor)
        if selected := set(editor.selection).intersection([*grounds, *maps]):
            grounds, maps = (list(selected.intersection(ids)) for ids in (grounds, maps))
        if maps and not grounds:
            self.chosen = "Tiles"
        elif grounds and not maps and self.chosen == "Tiles":
            self.chosen = "Sculpt"

    def draw_toolbar(self) -> None:
        if gui.icon_button(fa.ICON_FA_PAINTBRUSH, "Brushes (B)", on=self.exclusive):
            self.toggle()
        imgui.same_line(0, 2)

    def draw(self, area: ViewportArea, has_mouse: bool) -> bool:
        if not self.exclusive:
            return False
        if has_mouse:
            self.brushes[self.chosen].draw(area)
            if imgui.is_key_pressed(imgui.Key.escape) and not imgui.is_mouse_down(LEFT):
                self.toggle()
        self._panel(area)
        return has_mouse

    def _panel(self, area: ViewportArea) -> None:
        margin, flags = gui.em(0.5), imgui.ChildFlags_
        imgui.set_cursor_screen_pos(area.corner + imgui.ImVec2(margin, margin))
        imgui.set_next_window_size_constraints((0, 0), (area.size.x, area.size.y - 2 * margin))
        imgui.push_style_var(imgui.StyleVar_.window_padding, (margin, margin))
        with gui.colored(child_bg=(*theme.PANEL[:3], 0.96)):
            imgui.begin_child(
                "brushes",
                (gui.em(WIDTH_EM), 0),
                flags.auto_resize_y | flags.always_use_window_padding,
            )
        width = imgui.get_content_region_avail().x / len(self.brushes) - 2
        for name in self.brushes:
            on = name == self.chosen
            with gui.colored(
                button=theme.RAISED if on else theme.CLEAR, text=theme.ACCENT if on else theme.TEXT
            ):
                self.chosen = name if imgui.button(f"{name}##brush", (width, 0)) else self.chosen
            imgui.same_line(0, 2)
        imgui.new_line()
        imgui.separator()
        with gui.scope(self.chosen):
            self.brushes[self.chosen].draw_options()
        imgui.end_child()
        imgui.pop_style_var()
