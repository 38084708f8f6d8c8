"""A terrain's present heights and paint, in its own axes, and what follows from them.

A place on the grid is (v, u): a row and a column of the heights, which may be fractional.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from operator import ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.embedded import to_text
from footlight.core.matrices import Floats, Matrix, affine_inverse, transform_points
from footlight.terrain.components import TerrainComponent, TerrainLayer, default_layers
from footlight.terrain.maps import (
    CHUNK,
    MAX_LAYERS,
    Heightmap,
    Patches,
    WeightMap,
    full_scale,
    patch_key,
    patch_place,
    patch_values,
    steps_text,
)

MIN_PAINT_CELLS = 512
"""Without a weight map, paint has the heights' resolution, doubled until it has so many cells."""
MAX_PAINT_DOUBLINGS = 2
MAX_REGIONS = 64
"""An edit of more patches counts as one of the rectangle around them."""
BLEND_DEGREES, BLEND_RELIEF = 20.0, 0.15
"""How far a layer with a `blend` of 1 fades on each side of a limit."""
Area = tuple[slice, slice]


class Region(NamedTuple):
    """A rectangle of the grid, with its edges."""

    top: float
    bottom: float
    left: float
    right: float

    def touches(self, other: "Region") -> bool:
        return (
            self.top <= other.bottom
            and other.top <= self.bottom
            and self.left <= other.right
            and other.left <= self.right
        )


class Ground:
    def __init__(
        self, terrain: TerrainComponent, heightmap: Heightmap, weights: WeightMap | None
    ) -> None:
        self.heightmap, self.weight_map, self.size = heightmap, weights, terrain.size
        self.heights: Floats = self._original(np.s_[:, :])
        """In units of `size.y`. They are the heightmap's own array until they are edited."""
        self.cells = self.heights.shape[0] - 1, self.heights.shape[1] - 1
        self.dz, self.dx = self.size.z / self.cells[0], self.size.x / self.cells[1]
        self.limits = float(self.heights.min()), float(self.heights.max())
        """No height has been beyond these."""
        self.low, self.high = (limit * self.size.y for limit in self.limits)
        """Of the heightmap, whatever the edits."""
        self._given_layers = terrain.layers
        self.layers = terrain.layers or default_layers(self.low, self.high)
        doublings = min(
            ((MIN_PAINT_CELLS - 1) // max(self.cells)).bit_length(), MAX_PAINT_DOUBLINGS
        )
        rows, columns = ((cells << doublings) + 1 for cells in self.cells)
        self.paint_shape = weights.samples.shape[:2] if weights else (rows, columns)
        self.paint_scale = tuple((self.paint_shape[n] - 1) / self.cells[n] for n in (0, 1))
        """The paint's cells to one of the heights', down and across."""
        self.paint = weights.samples if weights else None
        self._sculpted: Mapping[str, str] = {}
        self._painted: Mapping[str, str] = {}
        self.follow(terrain)

    def fits(self, terrain: TerrainComponent, heightmap: Heightmap, weights: object) -> bool:
        """Tell whether a terrain differs from this one in no more than its edits."""
        own = self.heightmap, self.weight_map, self.size, self._given_layers
        return own == (heightmap, weights, terrain.size, terrain.layers)

    def follow(self, terrain: TerrainComponent) -> list[Region]:
        """Take up a terrain's edits, and return the regions that they have changed."""
        regions = []
        for area, patch in _changes(self._sculpted, terrain.sculpted, self.heights.shape):
            if not self.heights.flags.writeable:
                self.heights = self.heights.copy()
            heights = np.asarray(self._original(area) + patch, np.float32)
            regions += _write(self.heights, area, heights, (1, 1))
            (low, high), new = self.limits, self.heights[area]
            self.limits = min(low, float(new.min())), max(high, float(new.max()))
        for area, patch in _changes(self._painted, terrain.painted, self.paint_shape):
            paint = self._editable_paint()
            values = self._original_paint(area) if np.isscalar(patch) else patch
            regions += _write(paint, area, values[..., : paint.shape[2]], self.paint_scale)
        self._sculpted, self._painted = terrain.sculpted, terrain.painted
        if len(regions) > MAX_REGIONS:
            tops, bottoms, lefts, rights = zip(*regions, strict=True)
            return [Region(min(tops), max(bottoms), min(lefts), max(rights))]
        return regions

    def with_heights(
        self, area: Area, heights: NDArray[Any], exponent: int | None = None
    ) -> Patches:
        """Return `sculpted` as it would be with these heights in an area.

        With `exponent`, the edits are rounded to steps of that power of two, and saved compactly.
        """
        patches = Patches(self._sculpted)
        for key, whole, values in _overwritten(self.heights, area, heights):
            if exponent is None:
                patches[key] = _padded_text(values - self._original(whole), (CHUNK, CHUNK))
            elif (steps := np.rint((values - self._original(whole)) * 2.0**-exponent)).any():
                patches[key] = steps_text(steps, exponent)
            else:
                patches.pop(key, None)
        return patches

    def with_paint(self, area: Area, paint: NDArray[Any]) -> Patches:
        """Return `painted` as it would be with this paint in an area."""
        patches = Patches(self._painted)
        for key, whole, values in _overwritten(self._editable_paint(), area, paint):
            if np.array_equal(values, self._original_paint(whole)):
                patches.pop(key, None)
            else:
                patches[key] = _padded_text(values, (CHUNK, CHUNK, MAX_LAYERS))
        return patches

    def paint_in(self, area: Area) -> NDArray[np.uint8]:
        """Return the paint in an area of its own grid, with a channel for each layer."""
        return self._editable_paint()[area]

    def to_grid(self, x: Any, z: Any) -> tuple[Any, Any]:
        return (z + self.size.z / 2) / self.dz, (x + self.size.x / 2) / self.dx

    def under_one(self, matrix: Sequence[float], x: Any, z: Any) -> tuple[float, float] | None:
        """Return the place on the grid below one point of the world, given a matrix's top rows.

        Return None for arrays, and if the terrain is tilted or flattened.
        """
        a, b, c, left, d, _, e, _, f, g, h, front = matrix
        if not (isinstance(x, float | int) and isinstance(z, float | int)) or b or d or e or g:
            return None
        if not ((area := a * h - c * f) and math.isfinite(x + z)):
            return None
        x, z = x - left, z - front
        return self.to_grid((h * x - c * z) / area, (a * z - f * x) / area)

    def from_grid(self, v: Any, u: Any) -> tuple[Any, Any]:
        """Return x and z."""
        return u * self.dx - self.size.x / 2, v * self.dz - self.size.z / 2

    def height(self, v: Matrix, u: Matrix) -> Matrix:
        """Return heights on the finest triangles. Beyond the edge, the edge's."""
        (row, down), (column, across) = _cells(v, self.cells[0]), _cells(u, self.cells[1])
        heights, lower = self.heights, down > across
        first, last = heights[row, column], heights[row + 1, column + 1]
        corner = heights[row + lower, column + ~lower].astype(float)
        rise = (corner - first) * np.maximum(down, across) + (last - corner) * np.minimum(
            down, across
        )
        return np.asarray((first + rise) * self.size.y)

    def height_of_one(self, v: float, u: float) -> float:
        """Return what `height` does, in a tenth of the time."""
        (rows, columns), at = self.cells, self.heights.item
        v, u = min(max(v, 0), rows), min(max(u, 0), columns)
        row, column = min(int(v), rows - 1), min(int(u), columns - 1)
        down, across, first = v - row, u - column, at(row, column)
        corner = at(row + 1, column) if down > across else at(row, column + 1)
        rise = (corner - first) * max(down, across)
        return (first + rise + (at(row + 1, column + 1) - corner) * min(down, across)) * self.size.y

    def raycast(self, start: ArrayLike, direction: ArrayLike, matrix: Matrix) -> float | None:
        """Return how far a ray of the world goes to the surface, which `matrix` places there."""
        inverse = affine_inverse(matrix)
        origin, way = transform_points(inverse, start), inverse[:3, :3] @ np.asarray(direction)
        low, high = (limit * self.size.y for limit in self.limits)
        half = self.size / 2
        box = np.array([(-half.x, low - self.dx, -half.z), (half.x, high + self.dx, half.z)])
        ends = (box - origin) / np.where(way, way, 1e-30)
        near, far = max(ends.min(axis=0).max(), 0), ends.max(axis=0).min()
        if not near < far < 1e20:
            return None
        count = int((far - near) * max(abs(way[0]) / self.dx, abs(way[2]) / self.dz))
        for samples in 2 * count + 3, 33:
            along = np.linspace(near, far, samples)
            x, y, z = origin[:, None] + way[:, None] * along
            gaps = y - self.height(*self.to_grid(x, z))
            if not len(crossings := np.flatnonzero((gaps[:-1] > 0) != (gaps[1:] > 0))):
                return None
            (near, far), (above, below) = (each[crossings[0] :][:2] for each in (along, gaps))
        return float(near + (far - near) * above / (above - below))

    def normals(self, v: Matrix, u: Matrix) -> Matrix:
        """Return the smooth unit normals that the surface is shaded with, along a last axis."""
        v, u = np.clip(v, 0, self.cells[0]), np.clip(u, 0, self.cells[1])
        vs = np.clip([v - 1, v + 1, v, v], 0, self.cells[0])
        us = np.clip([u, u, u - 1, u + 1], 0, self.cells[1])
        north, south, west, east = _bilinear(self.heights, vs, us) * self.size.y
        along_x = (east - west) / ((us[3] - us[2]) * self.dx)
        along_z = (south - north) / ((vs[1] - vs[0]) * self.dz)
        return np.stack(unit_normals(along_x, along_z), axis=-1)

    def gradient(self, v: float, u: float) -> tuple[float, float]:
        """Return the rise along X and along Z that one of the `normals` is made from."""
        (rows, columns), at = self.cells, self.heights.item

        def bilinear(v: float, u: float) -> float:
            row, column = min(int(v), rows - 1), min(int(u), columns - 1)
            down, across = v - row, u - column
            top = at(row, column) * (1 - across) + at(row, column + 1) * across
            bottom = at(row + 1, column) * (1 - across) + at(row + 1, column + 1) * across
            return (top + (bottom - top) * down) * self.size.y

        v, u = min(max(v, 0), rows), min(max(u, 0), columns)
        north, south, west, east = (
            max(v - 1, 0),
            min(v + 1, rows),
            max(u - 1, 0),
            min(u + 1, columns),
        )
        return (
            (bilinear(v, east) - bilinear(v, west)) / ((east - west) * self.dx),
            (bilinear(south, u) - bilinear(north, u)) / ((south - north) * self.dz),
        )

    def weights(self, v: Matrix, u: Matrix, height: Matrix, normals: Matrix) -> Floats:
        """Return each layer's share of the ground at these places, along a first axis."""
        paint = None
        if self.paint is not None:
            paint = _bilinear(self.paint, v * self.paint_scale[0], u * self.paint_scale[1])
        return self.mix(height, normals[..., 1], paint)

    def mix(self, height: NDArray[Any], upward: NDArray[Any], paint: NDArray[Any] | None) -> Floats:
        """Return the layers' shares, given heights, the normals' y and any paint."""
        weights = np.zeros((len(self.layers), *height.shape), np.float32)
        left, slope = np.ones(height.shape, np.float32), slope_degrees(upward)
        if paint is not None:
            count = min(paint.shape[-1], len(weights))
            weights[:count] = np.moveaxis(paint[..., :count], -1, 0) / 255
            weights /= np.maximum(weights.sum(axis=0), 1)
            left = np.maximum(left - weights.sum(axis=0), 0)
        for number in range(len(weights) - 1, 0, -1):
            if (layer := self.layers[number]).height or layer.slope:
                share = left * self._cover(layer, height, slope)
                weights[number] += share
                left = left - share
        weights[0] += left
        return weights

    def _cover(self, layer: TerrainLayer, height: NDArray[Any], slope: NDArray[Any]) -> Any:
        fade = layer.blend * BLEND_RELIEF * (self.high - self.low or self.size.y)
        by_height = _band(height, layer.height, fade, self.low, self.high)
        return by_height * _band(slope, layer.slope, layer.blend * BLEND_DEGREES, 0, 90)

    def _original(self, area: Area) -> Floats:
        samples = self.heightmap.samples[area]
        if samples.dtype == np.float32:
            return samples
        return np.asarray(np.divide(samples, full_scale(samples), dtype=np.float32))

    def _original_paint(self, area: Area) -> NDArray[np.uint8]:
        rows, columns = (len(range(n)[s]) for n, s in zip(self.paint_shape, area, strict=True))
        paint = np.zeros((rows, columns, len(self.layers)), np.uint8)
        if self.weight_map is not None:
            given = self.weight_map.samples[area][..., : len(self.layers)]
            paint[..., : given.shape[2]] = given
        return paint

    def _editable_paint(self) -> NDArray[np.uint8]:
        if self.paint is None or not self.paint.flags.writeable:
            self.paint = self._original_paint(np.s_[:, :])
        return self.paint


def slope_degrees(upward: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.arccos(np.minimum(upward, 1)) * (180 / np.pi))


def unit_normals(along_x: NDArray[Any], along_z: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Return the x, y and z of the normals of a surface with these gradients."""
    upward = 1 / np.sqrt(along_x * along_x + along_z * along_z + 1)
    return -along_x * upward, upward, -along_z * upward


def resample(array: NDArray[Any], v: Matrix, u: Matrix) -> Floats:
    """Return an array at each of these rows and columns, interpolated bilinearly."""
    (rows, down), (columns, across) = _cells(v, len(array) - 1), _cells(u, array.shape[1] - 1)
    if not ((down % 1).any() or (across % 1).any()):
        rows, columns = rows + down.astype(int), columns + across.astype(int)
        return np.asarray(array[rows[:, None], columns], np.float32)
    needed, places = np.unique([rows, rows + 1], return_inverse=True)
    channels = (1,) * (array.ndim - 2)
    lower, further = (share.astype(np.float32).reshape(-1, *channels) for share in (down, across))
    left = array[needed[:, None], columns].astype(np.float32)
    wide = left + (array[needed[:, None], columns + 1] - left) * further
    above, below = wide[places.reshape(2, -1)]
    return np.asarray(above + (below - above) * lower[:, None])


def _cells(places: Matrix, count: int) -> tuple[NDArray[np.intp], Matrix]:
    """Return the cell that each place is in, and how far through it."""
    places = np.minimum(np.maximum(places, 0), count)
    cells = np.minimum(places.astype(np.intp), count - 1)
    return cells, places - cells


def _bilinear(array: NDArray[Any], v: Matrix, u: Matrix) -> Matrix:
    (row, down), (column, across) = _cells(v, len(array) - 1), _cells(u, array.shape[1] - 1)
    if array.ndim == 3:
        down, across = down[..., None], across[..., None]
    above, below = (
        array[each, column] * (1 - across) + array[each, column + 1] * across
        for each in (row, row + 1)
    )
    return np.asarray(above + (below - above) * down)


def _band(
    values: NDArray[Any], limits: Sequence[float] | None, fade: float, least: float, most: float
) -> Any:
    """Return 1 within limits and 0 beyond. One that takes in an extreme value covers it fully."""
    if limits is None:
        return 1.0
    fade = max(fade, 1e-4)
    low, high = limits[0] - fade * (limits[0] <= least), limits[1] + fade * (limits[1] >= most)
    inside = np.clip(np.minimum(values - low, high - values), -fade, fade) / (2 * fade) + 0.5
    return inside * inside * (3 - 2 * inside)


def _patch_area(row: int, column: int) -> Area:
    return np.s_[row * CHUNK : (row + 1) * CHUNK, column * CHUNK : (column + 1) * CHUNK]


def _changes(
    old: Mapping[str, str], new: Mapping[str, str], shape: Sequence[int]
) -> Iterator[tuple[Area, Any]]:
    """Yield the area of each patch that differs, with its values, or 0 if it has gone."""
    if old is new:
        return
    changed = list(compress(new, map(ne, map(old.get, new), new.values())))
    if len(old) + sum(key not in old for key in changed) > len(new):
        changed += old.keys() - new.keys()
    for key in sorted(changed):
        row, column = patch_place(key)
        rows, columns = shape[0] - row * CHUNK, shape[1] - column * CHUNK
        if min(rows, columns) > 0:
            yield (
                _patch_area(row, column),
                patch_values(new[key])[:rows, :columns] if key in new else 0,
            )


def _write(
    array: NDArray[Any], area: Area, values: NDArray[Any], scale: Sequence[float]
) -> list[Region]:
    """Put values into an array, and return the region that this affects, if any."""
    rows, columns = np.nonzero(array[area] != values)[:2]
    if not len(rows):
        return []
    array[area] = values
    rows, columns = rows + area[0].start, columns + area[1].start
    # A sample reaches into the cells around it, and through their slopes into the next ones.
    top, bottom = (rows.min() - 2) / scale[0], (rows.max() + 2) / scale[0]
    return [Region(top, bottom, (columns.min() - 2) / scale[1], (columns.max() + 2) / scale[1])]


def _overwritten(
    array: NDArray[Any], area: Area, values: NDArray[Any]
) -> Iterator[tuple[str, Area, NDArray[Any]]]:
    """Yield the key, the area and the new values of each patch that writing these would change."""
    rows, columns = (range(s.start // CHUNK, (s.stop - 1) // CHUNK + 1) for s in area)
    top, left = rows.start * CHUNK, columns.start * CHUNK
    block = array[top : rows.stop * CHUNK, left : columns.stop * CHUNK].copy()
    block[area[0].start - top : area[0].stop - top, area[1].start - left : area[1].stop - left] = (
        values
    )
    for row in rows:
        for column in columns:
            whole = _patch_area(row, column)
            patch = block[_patch_area(row - rows.start, column - columns.start)]
            if not np.array_equal(patch, array[whole]):
                yield patch_key(row, column), whole, patch


def _padded_text(values: NDArray[Any], shape: tuple[int, ...]) -> str:
    padded = np.zeros(shape, values.dtype)
    padded[tuple(map(slice, values.shape))] = values
    return to_text(padded)
