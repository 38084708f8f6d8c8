"""The tiles of a map's tile sets, to choose a stamp from."""

from weakref import WeakKeyDictionary

import numpy as np
from imgui_bundle import imgui

from footlight.assets.image import Image
from footlight.assets.tilemap import FLIP_X, FLIP_Y, TILE_BITS, TRANSPOSE, Cells, TileMapAsset
from footlight.editor.brushes.tiles import stamp_of
from footlight.editor.window import gui, theme
from footlight.editor.window.tools import LEFT
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture

COLUMNS = 8
"""For tiles that do not lie in one picture."""
SHARP_PIXELS = 1024
"""A smaller picture is enlarged to about this, since imgui would blur it."""


class Palette:
    def __init__(self, device: GpuDevice) -> None:
        self._device = device
        self._textures = WeakKeyDictionary[Image, GpuTexture]()
        self._laid_out: tuple[TileMapAsset, Cells] | None = None
        self._anchor = 0, 0

    def draw(self, asset: TileMapAsset, stamp: Cells) -> Cells | None:
        """Return the stamp that a click, or a drag over several tiles, has chosen."""
        rows, columns = (cells := self._layout(asset)).shape
        room = imgui.get_content_region_avail().x - imgui.get_style().scrollbar_size
        side = int(min(max(room / columns, gui.em(1.5)), gui.em(3)))
        height = min(rows * side + imgui.get_style().scrollbar_size, gui.em(12))
        imgui.begin_child("palette", (0, height), 0, imgui.WindowFlags_.horizontal_scrollbar)
        corner, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        imgui.invisible_button("tiles", (columns * side, rows * side))
        mouse, chosen = (imgui.get_mouse_pos() - corner) / side, None
        x, y = int(min(max(mouse.x, 0), columns - 1)), int(min(max(mouse.y, 0), rows - 1))
        gui.tip(f"Tile {int(cells[y, x]) - 1}" if cells[y, x] else "Empty")
        if imgui.is_item_clicked(LEFT):
            self._anchor = x, y
        if imgui.is_item_active():
            (left, right), (top, bottom) = map(sorted, zip(self._anchor, (x, y), strict=True))
            chosen = cells[top : bottom + 1, left : right + 1]
        left, top = int(imgui.get_scroll_x() // side), int(imgui.get_scroll_y() // side)
        seen = cells[top : top + int(height // side) + 2, left : left + int(room // side) + 2]
        held = set((stamp & TILE_BITS).ravel().tolist())
        for (row, column), cell in np.ndenumerate(seen):
            low = corner + imgui.ImVec2(left + column, top + row) * side
            high = low + imgui.ImVec2(side - 1, side - 1)
            canvas.add_rect_filled(low, high, theme.packed(theme.RAISED))
            corners = low, imgui.ImVec2(high.x, low.y), high, imgui.ImVec2(low.x, high.y)
            self.draw_tile(asset, int(cell), corners, 1.0)
            if cell and cell in held:
                canvas.add_rect(low, high, theme.packed(theme.ACCENT), 0, 2.0)
        imgui.end_child()
        return chosen

    def draw_tile(
        self, asset: TileMapAsset, cell: int, corners: tuple[imgui.ImVec2, ...], opacity: float
    ) -> None:
        """Draw a cell's tile between four corners, clockwise from the top left."""
        if (tile := asset.tiles.get((cell & TILE_BITS) - 1)) is None or tile.image is None:
            return
        (left, top, width, height), image, uvs = tile.region, tile.image, []
        for u, v in (0, 0), (1, 0), (1, 1), (0, 1):
            across, down = u ^ bool(cell & FLIP_X), v ^ bool(cell & FLIP_Y)
            across, down = (down, across) if cell & TRANSPOSE else (across, down)
            uvs.append(
                ((left + across * width) / image.width, (top + down * height) / image.height)
            )
        texture, tint = imgui.ImTextureRef(self._texture(image)), theme.packed((1, 1, 1, opacity))
        (a, b, c, d), (e, f, g, h) = corners, uvs
        imgui.get_window_draw_list().add_image_quad(texture, a, b, c, d, e, f, g, h, tint)

    def _layout(self, asset: TileMapAsset) -> Cells:
        """Return the tiles in rows as wide as the first picture has them."""
        if self._laid_out is None or self._laid_out[0] is not asset:
            # Without a tile set all tiles are alike, and the first stands for them.
            firsts = {id(tile): number for number, tile in sorted(asset.tiles.items())[::-1]}
            numbers = sorted(firsts.values()) or [-1]
            tiles = [asset.tiles[number] for number in numbers if number >= 0]
            columns = len({tile.region[0] for tile in tiles if tile.image is tiles[0].image})
            columns = min(columns if columns > 1 else COLUMNS, len(numbers))
            padded = np.reshape(numbers + [-1] * (-len(numbers) % columns), (-1, columns))
            self._laid_out = asset, stamp_of(padded)
        return self._laid_out[1]

    def _texture(self, image: Image) -> int:
        if image not in self._textures:
            factor = min(max(SHARP_PIXELS // max(image.width, image.height), 1), 8)
            pixels = image.pixels[:1].repeat(factor, axis=1).repeat(factor, axis=2)
            size = pixels.shape[2], pixels.shape[1], 1
            self._textures[image] = GpuTexture(self._device, "2d", size, "RGBA8", pixels)
        return self._textures[image].name
