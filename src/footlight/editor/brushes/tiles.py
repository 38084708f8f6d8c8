"""Painting a tile map. A stamp is an array of cells, as `Cells` holds them; 0 erases."""

import math
from collections.abc import Hashable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from footlight.assets.tilemap import FLIP_X, FLIP_Y, Cells
from footlight.core.matrices import Matrix, affine_inverse, transform_points
from footlight.core.vectors import Numbers, Vec2, Vec3
from footlight.editor.handles import set_data, set_fields
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.graphics2d.tilemaps.components import TileMapComponent
from footlight.graphics2d.tilemaps.grids import UNCHANGED, EditsKind, window
from footlight.graphics2d.tilemaps.level import Level
from footlight.graphics2d.tilemaps.system import TileMapSystem

MAX_GROWN_SIDE = 2048
"""A map grows to take in what is painted beyond its edge, up to so many cells."""
Cell = tuple[int, int]
ERASER: Cells = np.zeros((1, 1), np.uint32)


def stamp_of(tiles: object) -> Cells:
    """Return the stamp for a tile's number, or for rows of them. -1 is empty."""
    return np.asarray(np.array(tiles, ndmin=2) + 1, np.uint32)


def flipped(stamp: Cells, *, across: bool) -> Cells:
    turned = np.flip(stamp, int(across))
    return np.where(turned, turned ^ np.uint32(FLIP_X if across else FLIP_Y), turned)


class TileLayer:
    """One layer of an entity's tile map; by default the first. Each command is a step of undo."""

    def __init__(self, editor: Editor, id: int, name: str = "") -> None:
        self._editor, self.id = editor, id
        if not (layers := list(self.level.cells)):
            raise CommandError(f"{editor.tree.label(id)} has no layer of tiles")
        self.name = name if name in layers else layers[0]

    @property
    def component(self) -> TileMapComponent:
        return self._editor.live.world.table(TileMapComponent).rows[self._row]

    @property
    def level(self) -> Level:
        return self._editor.live.world.system(TileMapSystem).maps[self._row].level

    @property
    def matrix(self) -> Matrix:
        """From columns and rows to the world."""
        asset, placed = self.level.asset, np.eye(4)
        [offset] = [layer.offset for layer in asset.layers if layer.name == self.name]
        unit = np.array([1, -1]) / self.component.pixels_per_unit
        placed[:2, :2], placed[:2, 3] = np.diag(unit * asset.cell_size), unit * offset
        return np.asarray(self._editor.live.world.matrix(self._row) @ placed)

    def raycast(self, start: Vec3, direction: Vec3) -> Vec2 | None:
        """Return the fractional column and row at which a ray meets its plane."""
        inverse = affine_inverse(self.matrix)
        own, way = transform_points(inverse, tuple(start)), inverse[:3, :3] @ direction
        if own[2] * way[2] >= 0:
            return None
        place = Vec2(*(own - way * own[2] / way[2])[:2].tolist())
        return place if place.length() < 1e8 else None

    def pick(self, first: Cell, last: Cell) -> Cells:
        """Return the stamp of a rectangle."""
        (x, y, width, height), (left, top, _, _) = self._clipped(first, last), self.level.asset.area
        return window(self.level.cells[self.name], x - left, y - top, width or 1, height or 1)

    def rectangle(self, first: Cell, last: Cell, stamp: Cells) -> None:
        x, y, width, height = self._clipped(first, last)
        self.put("Paint Rectangle", x, y, np.ones((height, width), bool), stamp, (x, y))

    def fill(self, at: Cell, stamp: Cells) -> None:
        """Replace the cells that are joined to one by their sides, and have the same tile."""
        (left, top, columns, rows), cells = self.level.asset.area, self.level.cells[self.name]
        if 0 <= (x := at[0] - left) < columns and 0 <= (y := at[1] - top) < rows:
            self.put("Fill Tiles", left, top, _flooded(cells == cells[y, x], x, y), stamp, at)

    def put(
        self,
        name: str,
        x: int,
        y: int,
        where: NDArray[np.bool_],
        stamp: Cells,
        origin: Cell,
        merge: Hashable = None,
    ) -> None:
        """Repeat a stamp, from the cell `origin` on, in a block's chosen cells."""
        rows, columns = np.ogrid[y : y + where.shape[0], x : x + where.shape[1]]
        cells = stamp[(rows - origin[1]) % stamp.shape[0], (columns - origin[0]) % stamp.shape[1]]
        left, top, right, bottom = self.reach
        where = where & (left <= columns) & (columns < right) & (top <= rows) & (rows < bottom)
        if not where.any():
            return
        edits = self.level.painted(self.name, x, y, np.where(where, cells, np.uint32(UNCHANGED)))
        data = {"edits": EditsKind().encode(edits)}
        first, size = np.split(np.array(self.level.asset.area), 2)
        if len(tiles := np.argwhere(where & (cells != 0))[:, ::-1] + (x, y)):
            low, high = tiles.min(axis=0), tiles.max(axis=0) + 1
            if size.all():
                low, high = np.minimum(low, first), np.maximum(high, first + size)
            if (high - low != size).any():
                data["extent"] = [*low.tolist(), *(high - low).tolist()]
        set_data(self._editor, name, self.id, TileMapComponent.key, data, merge)

    @property
    def reach(self) -> tuple[int, int, int, int]:
        """The first column and row that can be painted, and those after the last."""
        left, top, columns, rows = self.level.asset.area
        grows = self.component.source is None
        across, down = (max(MAX_GROWN_SIDE - side, 0) * grows for side in (columns, rows))
        return left - across, top - down, left + columns + across, top + rows + down

    def add_layer(self) -> str:
        """Add an empty layer in front, and return its name."""
        if (c := self.component).source is not None:
            raise CommandError(f"The layers of {c.source} are made in Tiled")
        name = next(name for n in count(2) if (name := f"tiles {n}") not in self.level.cells)
        layers = {"extra_layers": (*c.extra_layers, name)}
        set_fields(self._editor, "Add Layer", self.id, c.key, layers)
        return name

    @property
    def _row(self) -> int:
        live, tree = self._editor.live, self._editor.tree
        if self.id not in tree or not live.world.get(live.row(self.id), TileMapComponent):
            raise CommandError(f"{tree.label(self.id)} has no tile map")
        return live.row(self.id)

    def _clipped(self, first: Cell, last: Cell) -> tuple[int, int, int, int]:
        """Return the corner and size of the part of a rectangle that can be painted."""
        low, high = np.reshape(self.reach, (2, 2))
        start = np.clip(np.minimum(first, last), low, high)
        (x, y), (width, height) = start, np.clip(np.maximum(first, last) + 1, low, high) - start
        return int(x), int(y), int(width), int(height)


class PencilStroke:
    """It stamps each cell that its path crosses."""

    def __init__(self, layer: TileLayer, stamp: Cells) -> None:
        self._layer, self._stamp = layer, stamp
        self._origin: Cell | None = None
        self._last: Matrix | None = None

    def move(self, to: Numbers) -> None:
        """Go on to a fractional column and row."""
        left, top, right, bottom = self._layer.reach
        height, width = self._stamp.shape
        end = np.clip(tuple(to), (left - width, top - height), (right, bottom))
        start, self._last = end if self._last is None else self._last, end
        self._origin = self._origin or (math.floor(end[0]), math.floor(end[1]))
        crossings = [
            (np.arange(math.ceil(min(a, b)), math.floor(max(a, b)) + 1) - a) / (b - a)
            for a, b in zip(start, end, strict=True)
            if a != b
        ]
        shares = np.unique(np.concatenate([(0.0, 1.0), *crossings]))
        between = np.append((shares[:-1] + shares[1:]) / 2, 1)[:, None]
        cells = np.floor(start + (end - start) * between).astype(int)
        corner = cells.min(axis=0)
        where = np.zeros(np.ptp(cells, axis=0)[::-1] + (height, width), bool)
        for x, y in (cells - corner).tolist():
            where[y : y + height, x : x + width] = True
        name = "Paint Tiles" if self._stamp.any() else "Erase Tiles"
        self._layer.put(
            name, int(corner[0]), int(corner[1]), where, self._stamp, self._origin, self
        )


def tile_maps(editor: Editor) -> list[int]:
    """Return the tile maps that have a layer to paint, the last selected first."""
    world = editor.live.world
    rows = list(world.table(TileMapComponent).rows)
    maps = world.system(TileMapSystem).maps if rows else {}
    every = [world.ids[row] for row in rows if maps[row].level.cells]
    chosen = [id for id in reversed(editor.selection) if id in every]
    return chosen or [id for id in every if id in editor.tree]


def _flooded(alike: NDArray[np.bool_], x: int, y: int) -> NDArray[np.bool_]:
    """Return the cells that are joined to one, found run by run along the rows."""
    starts = alike & np.diff(alike, axis=1, prepend=False)
    runs = starts.cumsum().reshape(alike.shape) * alike
    # Two runs that touch do so where one of them starts.
    touching = alike[:-1] & alike[1:] & (starts[:-1] | starts[1:])
    neighbours: dict[int, list[int]] = {}
    for upper, lower in zip(runs[:-1][touching].tolist(), runs[1:][touching].tolist(), strict=True):
        neighbours.setdefault(upper, []).append(lower)
        neighbours.setdefault(lower, []).append(upper)
    reached, waiting = np.zeros(runs.max() + 1, bool), [int(runs[y, x])]
    while waiting:
        if not reached[run := waiting.pop()]:
            reached[run] = True
            waiting += neighbours.get(run, ())
    return np.asarray(reached[runs])
