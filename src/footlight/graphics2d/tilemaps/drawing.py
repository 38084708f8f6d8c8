"""The quads of the tiles that a view sees, made again only when it has moved by several cells."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.tilemap import TILE_BITS, TRANSPOSE, Cells, MapLayer, Point
from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Color
from footlight.graphics2d.placement import QUAD_FLOATS, Group
from footlight.graphics2d.quads import ViewedQuads
from footlight.graphics2d.tilemaps.components import TileMapComponent
from footlight.graphics2d.tilemaps.level import FLIP_SHIFT, FLIPS, Level, Window
from footlight.graphics2d.tilemaps.overview import MAX_TILES_IN_VIEW, MIN_PIXELS, Overview
from footlight.scene.view import View

WINDOW_STEP = 8
"""The cells that are drawn begin and end at multiples of this."""
MAX_REPEATS = 256
"""Of an image, along each axis."""


class _Drawn(NamedTuple):
    window: Window
    animated: list[int]
    """The tiles in it that have frames, by their values in cells."""
    shown: list[int]
    """What those showed."""
    quads: bytes
    runs: list[tuple[int, int]]
    """The index of an image, and how many quads in a row have it."""


class MapPainter:
    """Quads are in pixels, with Y up."""

    def __init__(self, level: Level) -> None:
        self._level, tiles = level, level.asset.tiles
        self.overview = Overview(level)
        self.images = list(dict.fromkeys(tile.image for tile in tiles.values() if tile.image))
        places = {image: index for index, image in enumerate(self.images)}
        # By a cell's value. The last row is for every number past the tilesets.
        self._table = np.zeros((max(tiles, default=0) + 3, 9))
        self._table[:, 8] = -1
        for number, tile in tiles.items():
            if tile.image:
                self._table[number + 1] = *tile.size, *tile.offset, *tile.region, places[tile.image]
        self._reach = (self._table[:, :2].max(axis=1) + abs(self._table[:, 2:4]).max(axis=1)).max()
        self._animations = {
            number + 1: ([frame + 1 for frame, _ in tile.frames], ends)
            for number, tile in tiles.items()
            if tile.frames and (ends := list(accumulate(s for _, s in tile.frames)))[-1] > 0
        }
        self._drawn: dict[tuple[str, int], _Drawn] = {}
        """By layer and camera."""

    def invalidate(self) -> None:
        self._drawn.clear()

    def quads(
        self,
        c: TileMapComponent,
        entity: Group,
        renderables: Sequence[int],
        matrix: Matrix,
        view: View,
        time: float,
    ) -> ViewedQuads:
        """Yield what a view sees of each layer. `entity` has the groups' key, id and row.

        `renderables` are those of `images`, and then of the overview's pages.
        """
        asset, matrix = self._level.asset, matrix * (*[1 / c.pixels_per_unit] * 3, 1)
        (x, y), eye = asset.parallax_origin, np.array(view.eye)[:2]
        # Its own parallax is about the world's origin, and its layers' about the map's.
        from_origin = eye * c.parallax - matrix[:2] @ (x, -y, 0, 1)
        matrix[:2, 3] += eye - eye * c.parallax
        for rank, layer in enumerate(asset.layers, -len(asset.layers)):
            if not layer.visible or layer.name in c.hidden_layers:
                continue
            placed = matrix.copy()
            placed[:, 3] = matrix @ (layer.offset[0], -layer.offset[1], 0, 1)
            placed[:2, 3] += from_origin - from_origin * layer.parallax
            to_clip = view.view_projection @ placed
            frustum = to_clip[3] + np.concatenate([to_clip[:3], -to_clip[:3]])
            if not (seen := _clipped(self._outline(layer, placed, view), frustum.tolist())):
                continue
            color = Color(*(a * b for a, b in zip(c.color, layer.color, strict=True)))
            if layer.name in self._level.cells and self.overview.pages and not self.overview.stale:
                # A cell has MIN_PIXELS where the clip coordinate w has this value.
                farthest = self.cell_pixels(matrix, view) / MIN_PIXELS
                near, pages = self._split(layer, seen, (0, 0, 0, farthest) - to_clip[3], color)
            else:
                near, pages = seen, []
            runs, quads = [(len(self.images) + page, 1) for page, _ in pages], [q for _, q in pages]
            if near:
                # The renderer's origin is within 512 units of the eye.
                extent = (min(max(map(abs, view.eye)), 512) + 16) * c.pixels_per_unit
                drawn = self._layer(layer, near, view.id, time, color, extent)
                runs, quads = runs + drawn.runs, [*quads, drawn.quads]
            points = np.array(seen) @ placed[:3, :2].T + (placed[:3, 3] - view.eye)
            far_x, far_y = seen[int((points * points).sum(axis=1).argmax())]
            groups = (
                Group(
                    *entity[:3], renderables[image], count, rank, c.order + layer.order,
                    snap=c.filter == "pixels", far_x=far_x, far_y=far_y,
                ).pack()
                for image, count in runs
            )  # fmt: skip
            yield b"".join(groups), b"".join(quads), placed[:3]

    def cell_pixels(self, matrix: Matrix, view: View) -> float:
        """Return a cell's size on screen (in perspective, at distance 1). `matrix` takes pixels."""
        size = np.linalg.norm(matrix[:3, :2] * self._level.asset.cell_size, axis=0).max()
        return float(size * abs(view.projection[1, 1]) * view.size[1] / 2)

    def _split(
        self, layer: MapLayer, seen: list[Point], plane: Matrix, color: Color
    ) -> tuple[list[Point], list[tuple[int, bytes]]]:
        """Return the part that needs tiles, and the overview's quads for the rest."""
        left, top, right, bottom = outer = self._window(layer, seen)
        if (right - left) * (bottom - top) <= MAX_TILES_IN_VIEW:
            return seen, []
        near = _clipped(seen, [plane.tolist()])
        inner = self._window(layer, near) if near else (left, top, left, top)
        return near, list(self.overview.quads(layer.name, outer, inner, color))

    def _outline(self, layer: MapLayer, placed: Matrix, view: View) -> list[Point]:
        """Return the corners of a rectangle around all that a layer can draw."""
        asset = self._level.asset
        if layer.cells is None:
            drawn = self._drawn.get((layer.name, view.id))
            if drawn is None:
                points = [point for each in layer.objects if each.cell for point in each.points]
                if not points:
                    return []
                return _corners(*np.min(points, axis=0), *np.max(points, axis=0))
            return _corners(*drawn.window)
        if layer.image_size is None:
            (x, y, columns, rows), (width, height), reach = asset.area, asset.cell_size, self._reach
            return _corners(
                x * width - reach,
                y * height - reach,
                (x + columns) * width + reach,
                (y + rows) * height + reach,
            )
        eye = np.linalg.pinv(placed[:3, :2]) @ (view.eye - placed[:3, 3]) * (1, -1)
        (left, right), (top, bottom) = (
            (middle - side * MAX_REPEATS / 2, middle + side * MAX_REPEATS / 2)
            if repeats
            else (0, side)
            for middle, side, repeats in zip(eye, layer.image_size, layer.repeat, strict=True)
        )
        return _corners(left, top, right, bottom)

    def _layer(
        self,
        layer: MapLayer,
        seen: list[Point],
        camera: int,
        time: float,
        color: Color,
        extent: float,
    ) -> _Drawn:
        """`extent` is the greatest coordinate that the GPU will round, in pixels."""
        drawn, cells = self._drawn.get((layer.name, camera)), self._level.cells_of(layer)
        window = self._window(layer, seen) if cells is not None else drawn and drawn.window
        if drawn and drawn.window == window and drawn.shown == self._frames(drawn.animated, time):
            return drawn
        if cells is None or window is None:
            objects = [each for each in layer.objects if each.cell]
            values = np.array([each.cell for each in objects], np.uint32)
            corners = np.array([each.points for each in objects])
            low, high = np.floor(corners.min(axis=(0, 1))), np.ceil(corners.max(axis=(0, 1)))
            window = int(low[0]), int(low[1]), int(high[0]), int(high[1])
        else:
            values, places = self._cells_in(layer, cells, window)
        numbers = np.minimum(values & TILE_BITS, len(self._table) - 1)
        animated = (
            [n for n in np.unique(numbers).tolist() if n in self._animations]
            if self._animations
            else []
        )
        if shown := self._frames(animated, time):
            swapped = np.arange(len(self._table))
            swapped[animated] = np.minimum(shown, len(self._table) - 1)
            numbers = swapped[numbers]
        tiles, quads = self._table[numbers], np.empty((len(values), QUAD_FLOATS), np.float32)
        quads[:, 6:10], quads[:, 10:] = tiles[:, 4:8], color
        flips = FLIPS[values >> FLIP_SHIFT]
        if cells is None:
            corners = corners * (1, -1)
            placed = (corners[:, [1, 3]] - corners[:, :1]).transpose(0, 2, 1) @ flips
            placed[:, :, 2] += corners[:, 0]
            quads[:, 13] *= [each.opacity for each in objects]
        else:
            # Neighbours overlap by a few rounding errors, so that no crack can open between them.
            overlap = float(abs(places).max(initial=0) + extent) * 2**-22
            sizes = np.where((values & TRANSPOSE)[:, None], tiles[:, 1::-1], tiles[:, :2])
            placed = flips * (sizes + 2 * overlap)[:, :, None]
            placed[:, :, 2] += (places + tiles[:, 2:4]) * (1, -1) - overlap
        quads[:, :6] = placed.reshape(-1, 6)
        drawn = self._drawn[layer.name, camera] = _Drawn(
            window, animated, shown, *_by_image(quads, tiles[:, 8])
        )
        return drawn

    def _window(self, layer: MapLayer, seen: list[Point]) -> Window:
        xs, ys = [x for x, _ in seen], [-y for _, y in seen]
        width, height = layer.image_size or self._level.asset.cell_size
        step, reach = (1, 0) if layer.image_size else (WINDOW_STEP, self._reach)
        return (
            math.floor((min(xs) - reach) / width / step) * step,
            math.floor((min(ys) - reach) / height / step) * step,
            math.ceil((max(xs) + reach) / width / step) * step,
            math.ceil((max(ys) + reach) / height / step) * step,
        )

    def _cells_in(self, layer: MapLayer, cells: Cells, window: Window) -> tuple[Cells, Matrix]:
        """Return the tiles in drawing order, and the bottom left of each one's cell, Y down."""
        asset, (left, top, right, bottom) = self._level.asset, window
        if layer.image_size:
            left, right = (left, right) if layer.repeat[0] else (0, 1)
            top, bottom = (top, bottom) if layer.repeat[1] else (0, 1)
            part = np.broadcast_to(cells, (bottom - top, right - left))
        else:
            x, y = asset.area[:2]
            left, top = max(left, x), max(top, y)
            part = cells[top - y : max(bottom - y, 0), left - x : max(right - x, 0)]
        rows, columns = np.nonzero(part)
        if asset.draw_order != (1, 1):
            order = np.lexsort((columns * asset.draw_order[0], rows * asset.draw_order[1]))
            rows, columns = rows[order], columns[order]
        places = np.column_stack([columns + left, rows + top + 1]) * np.array(
            layer.image_size or asset.cell_size
        )
        return part[rows, columns], places

    def _frames(self, animated: list[int], time: float) -> list[int]:
        return [
            frames[bisect_right(ends, (time + 1e-6) % ends[-1])]
            for frames, ends in map(self._animations.__getitem__, animated)
        ]


def _by_image(quads: Floats, images: NDArray[np.float64]) -> tuple[bytes, list[tuple[int, int]]]:
    """Return the quads that have an image, and their runs."""
    quads, images = quads[images >= 0], images[images >= 0].astype(int)
    starts = np.flatnonzero(np.diff(images, prepend=-1))
    counts = np.diff(starts, append=len(images))
    return quads.tobytes(), list(zip(images[starts].tolist(), counts.tolist(), strict=True))


def _corners(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, -bottom), (right, -bottom), (right, -top), (left, -top)]


def _clipped(polygon: list[Point], planes: list[list[float]]) -> list[Point]:
    """Return the part of a polygon at z = 0 that is above all planes (Sutherland-Hodgman)."""
    for a, b, _, c in planes:
        inside, sides = [], [a * x + b * y + c for x, y in polygon]
        for index, ((x, y), side) in enumerate(zip(polygon, sides, strict=True)):
            (x0, y0), before = polygon[index - 1], sides[index - 1]
            if (side >= 0) != (before >= 0):
                share = before / (before - side)
                inside.append((x0 + (x - x0) * share, y0 + (y - y0) * share))
            if side >= 0:
                inside.append((x, y))
        polygon = inside
    return polygon
