"""The options and the cursor of the terrain's brushes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.kinds import color_from
from footlight.core.vectors import Vec3
from footlight.editor import commands
from footlight.editor.brushes.terrain import EditedTerrain, TerrainBrush, TerrainStroke, terrains
from footlight.editor.window import gui, theme
from footlight.editor.window.brushes.base import (
    RoundBrush,
    Stroke,
    hint,
    icon_choice,
    outline,
    slider,
)
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import ViewportArea
from footlight.terrain.components import TerrainComponent

MODES = {
    "Raise": fa.ICON_FA_ARROW_UP,
    "Lower": fa.ICON_FA_ARROW_DOWN,
    "Smooth": fa.ICON_FA_WATER,
    "Flatten": fa.ICON_FA_GRIP_LINES,
}


class TerrainTool(RoundBrush):
    """It works on the selected terrain, or on whichever is under the mouse."""

    def __init__(self, shell: Shell, brush: TerrainBrush) -> None:
        super().__init__(shell)
        self.brush, self.radius = brush, brush.radius
        self._id = 0
        """Of the terrain that the mouse was last on."""

    def draw_options(self) -> None:
        if not (ids := terrains(self.editor)):
            hint("This scene has no terrain.")
            if gui.main_button("Create Terrain", -1):
                self.shell.defer(commands.create_preset, self.editor, TerrainComponent, "Terrain")
            return
        painting = self.brush.mode == "paint"
        if painting:
            self._layers(EditedTerrain(self.editor, self._id if self._id in ids else ids[-1]))
        else:
            mode: Any = icon_choice(self.brush.mode.title(), MODES).lower()
            self.brush = replace(self.brush, mode=mode)
        self.size_slider()
        strength = slider("Strength", self.brush.strength, 0.01, 1)
        hardness = slider("Hardness", self.brush.hardness, 0, 1)
        self.brush = replace(self.brush, strength=strength, hardness=hardness)
        hint("Ctrl erases." if painting else "Ctrl inverts, Shift smooths.")

    def raycast(self, start: Vec3, direction: Vec3) -> Vec3 | None:
        ids = [id for id in terrains(self.editor) if id == self._id or not self.stroking]
        hits = {id: EditedTerrain(self.editor, id).raycast(start, direction) for id in ids}
        if met := [(start.distance(hit), id) for id, hit in hits.items() if hit is not None]:
            self._id = min(met)[1]
        return hits[self._id] if met else None

    def draw_cursor(self, area: ViewportArea, center: Vec3) -> None:
        if self._id in terrains(self.editor):
            terrain = EditedTerrain(self.editor, self._id)
            outline(area, terrain.ring(center, self.radius))
            inner = self.radius * max(self.brush.hardness, 0.03)
            outline(area, terrain.ring(center, inner), (*theme.TEXT[:3], 0.7))

    def new_stroke(self) -> Callable[[], Stroke]:
        io = imgui.get_io()
        mode: Any = self.brush.mode
        if io.key_shift and mode != "paint":
            mode = "smooth"
        elif io.key_ctrl:
            mode = {"raise": "lower", "lower": "raise", "paint": "erase"}.get(mode, mode)
        brush = replace(self.brush, mode=mode, radius=self.radius)
        return partial(TerrainStroke, self.editor, self._id, brush)

    def _layers(self, terrain: EditedTerrain) -> None:
        layers, side = terrain.ground.layers, gui.em()
        chosen = min(self.brush.layer, len(layers) - 1)
        for number, layer in enumerate(layers):
            corner, name = imgui.get_cursor_screen_pos(), layer.name or f"Layer {number}"
            if imgui.selectable(f"       {gui.plain(name)}##{number}", number == chosen)[0]:
                chosen = number
            color = imgui.get_color_u32(imgui.ImVec4(*color_from(layer.color)[:3], 1))
            imgui.get_window_draw_list().add_rect_filled(
                corner, corner + imgui.ImVec2(side, side), color, 3
            )
        self.brush = replace(self.brush, layer=chosen)
