"""The options and the cursor of the tile brush."""

import math

import numpy as np
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.assets.image import Image
from footlight.core.matrices import transform_points
from footlight.editor import commands
from footlight.editor.brushes.tiles import (
    ERASER,
    Cell,
    PencilStroke,
    TileLayer,
    flipped,
    stamp_of,
    tile_maps,
)
from footlight.editor.handles import set_fields
from footlight.editor.window import gui, theme
from footlight.editor.window.brushes.base import (
    Brush,
    hint,
    icon_choice,
    is_held,
    label,
    on_screen,
    outline,
)
from footlight.editor.window.brushes.palette import Palette
from footlight.editor.window.shell import Shell
from footlight.editor.window.tools import LEFT, ViewportArea, is_cancelled
from footlight.gpu.device import GpuDevice
from footlight.graphics2d.tilemaps.components import TileMapComponent

MODES = {
    "Pencil": fa.ICON_FA_PENCIL,
    "Rectangle": fa.ICON_FA_SQUARE,
    "Fill": fa.ICON_FA_FILL_DRIP,
    "Erase": fa.ICON_FA_ERASER,
    "Pick": fa.ICON_FA_EYE_DROPPER,
}
MAX_PREVIEWED = 256
"""So many of the cells under the cursor show the tiles that they would get."""
_SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 0)])


class TileTool(Brush):
    """It works on the selected tile map, or else on the first."""

    def __init__(self, shell: Shell, device: GpuDevice) -> None:
        super().__init__(shell)
        self.mode, self.stamp, self.layer_name = "Pencil", stamp_of(0), ""
        self._palette = Palette(device)
        self._pencil: PencilStroke | None = None
        self._pressed: tuple[str, Cell] | None = None
        """The mode and the cell in which the button went down."""

    def draw_options(self) -> None:
        if (layer := self._layer()) is None:
            hint("This scene has no tile map.")
            if gui.main_button("Create Tile Map", -1):
                self.shell.defer(commands.create_preset, self.editor, TileMapComponent, "Tile Map")
            return
        self.mode = icon_choice(self.mode, MODES)
        self._layers(layer)
        if layer.component.source is None:
            self._tileset(layer)
        if (chosen := self._palette.draw(layer.level.asset, self.stamp)) is not None:
            self.stamp, self.mode = (
                chosen,
                "Pencil" if self.mode in ("Erase", "Pick") else self.mode,
            )
        for icon, name in (fa.ICON_FA_LEFT_RIGHT, "Flip X"), (fa.ICON_FA_UP_DOWN, "Flip Y"):
            if gui.icon_button(icon, name):
                self.stamp = flipped(self.stamp, across=name == "Flip X")
            imgui.same_line(0, 2)
        hint("Ctrl erases, Shift picks.")

    def draw(self, area: ViewportArea) -> None:
        io, layer = imgui.get_io(), self._layer()
        if layer is None or (place := layer.raycast(*area.mouse_ray())) is None:
            self._pressed = self._pencil = None
            return
        cell, mode = (
            (math.floor(place.x), math.floor(place.y)),
            "Pick" if io.key_shift else self.mode,
        )
        stamp = ERASER if io.key_ctrl or mode == "Erase" else self.stamp
        if imgui.is_mouse_clicked(LEFT):
            self._pressed = mode, cell
            self._pencil = PencilStroke(layer, stamp) if mode in ("Pencil", "Erase") else None
            if mode == "Fill":
                self.shell.defer(layer.fill, cell, stamp)
        elif not is_held() or is_cancelled():
            if self._pencil is not None and is_held():
                self.shell.defer(self.editor.history.cancel_merge)
            self._pressed = self._pencil = None
        mode, first = self._pressed or (mode, cell)
        if self._pencil is not None:
            self.shell.defer(self._pencil.move, place)
        elif self._pressed and imgui.is_mouse_released(LEFT) and mode == "Rectangle":
            self.shell.defer(layer.rectangle, first, cell, stamp)
        elif self._pressed and imgui.is_mouse_released(LEFT) and mode == "Pick":
            self.stamp = layer.pick(first, cell)
            self.mode = "Pencil" if self.mode == "Pick" else self.mode
        if mode in ("Rectangle", "Pick"):
            corner, size = np.minimum(first, cell), np.abs(np.subtract(cell, first)) + 1
        else:
            corner, size = np.array(cell), np.array((1, 1) if mode == "Fill" else stamp.shape[::-1])
        matrix, asset = layer.matrix, layer.level.asset
        if mode != "Pick" and self._pencil is None and size.prod() <= MAX_PREVIEWED:
            for x, y in np.ndindex(*size):
                square = transform_points(matrix, _SQUARE[:4] + (*corner + (x, y), 0))
                if corners := tuple(on_screen(area, square)):
                    tile = stamp[y % stamp.shape[0], x % stamp.shape[1]]
                    self._palette.draw_tile(asset, int(tile), corners, 0.7)
        color = theme.TEXT if mode == "Pick" else theme.ACCENT if stamp.any() else theme.ERROR
        outline(area, transform_points(matrix, _SQUARE * (*size, 0) + (*corner, 0)), color)

    def _layer(self) -> TileLayer | None:
        ids = tile_maps(self.editor)
        return TileLayer(self.editor, ids[0], self.layer_name) if ids else None

    def _layers(self, layer: TileLayer) -> None:
        def add() -> None:
            self.layer_name = layer.add_layer()

        label("Layer")
        imgui.set_next_item_width(-imgui.get_frame_height() * 1.1 - 2)
        if imgui.begin_combo("##Layer", gui.plain(layer.name)):
            for name in reversed(layer.level.cells):
                if imgui.selectable(f"{gui.plain(name)}##layer", name == layer.name)[0]:
                    self.layer_name = name
            imgui.end_combo()
        imgui.same_line(0, 2)
        if gui.icon_button(fa.ICON_FA_PLUS, "Add a layer"):
            self.shell.defer(add)

    def _tileset(self, layer: TileLayer) -> None:
        label("Tile set")
        present, chosen = layer.component.tileset, None
        if imgui.begin_combo(
            "##Tile set", gui.plain(present) if isinstance(present, str) else "None"
        ):
            names = self.shell.asset_index.names(Image)
            for name in map(names.__getitem__, gui.visible(len(names))):
                chosen = name if imgui.selectable(gui.plain(name), name == present)[0] else chosen
            imgui.end_combo()
        gui.tip("Choose a picture, or drop one here. Properties has its tile size")
        if chosen := self.shell.dropped_asset(Image) or chosen:
            values = {"tileset": chosen}
            self.shell.defer(set_fields, self.editor, "Change Tileset", layer.id, "tilemap", values)
