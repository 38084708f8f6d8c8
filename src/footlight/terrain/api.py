"""The terrain object: asking about the ground, and changing it, in the world's coordinates."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.entity import stored
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.assets.library import Library
from footlight.assets.project import open_project, project_root
from footlight.core.diagnostics import caller, suggest
from footlight.core.kinds import Number, ValidationError
from footlight.core.matrices import (
    Floats,
    Matrix,
    affine_inverse,
    compose,
    transform_points,
    translation,
)
from footlight.core.vectors import Vec3
from footlight.terrain import brushes
from footlight.terrain.components import TerrainComponent
from footlight.terrain.ground import Ground
from footlight.terrain.maps import Heightmap, WeightMap, finite_array, full_scale
from footlight.terrain.reader import TerrainReader
from footlight.terrain.system import FLAT, TerrainSystem

_TILT_STEPS = 40


class Terrain(Object, component=TerrainComponent):
    """Ground from an array, a picture or a `.npy` file: `Terrain(heights, size=(x, y, z))`.

    Its methods take and give places in the world, and work before the scene runs too. Those that
    ask about a place take arrays as well. Beyond the edge they answer for the nearest place on it.
    Given lists of places, `sculpt`, `flatten` and `paint` make one stroke along that path.
    """

    __slots__ = ("_unplayed",)
    sculpted: Mapping[str, str]
    painted: Mapping[str, str]

    @overload
    def height_at(self, x: float, z: float) -> float: ...
    @overload
    def height_at(self, x: ArrayLike, z: ArrayLike) -> Any: ...
    def height_at(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Return the y of the surface, exactly as the collider and the finest triangles have it."""
        ground, matrix = self._ground(), self._matrix()
        d, up, e, lift = matrix[4:8]
        if place := ground.under_one(matrix, x, z):
            return ground.height_of_one(*place) * up + lift
        v, u = _under(ground, matrix, x, z)
        own_x, own_z = ground.from_grid(v, u)
        heights = d * own_x + up * ground.height(v, u) + e * own_z + lift
        return heights if heights.ndim else float(heights)

    @overload
    def normal_at(self, x: float, z: float) -> Vec3: ...
    @overload
    def normal_at(self, x: ArrayLike, z: ArrayLike) -> Any: ...
    def normal_at(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Return the surface's unit normal, smoothed across triangles; for arrays, (..., 3)."""
        ground, matrix = self._ground(), self._matrix()
        if (place := ground.under_one(matrix, x, z)) and (up := matrix[5]):
            (a, _, c, _, _, _, _, _, f, _, h, _), (along_x, along_z) = (
                matrix,
                ground.gradient(*place),
            )
            area = a * h - c * f
            across, down = (f * along_z - h * along_x) / area, (c * along_x - a * along_z) / area
            return Vec3(across, 1 / up, down).normalized()
        normals = ground.normals(*_under(ground, matrix, x, z)) @ _inverse(matrix)[:3, :3]
        normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-30)
        return normals if normals.ndim > 1 else Vec3(*normals)

    @overload
    def layer_at(self, x: float, z: float) -> str: ...
    @overload
    def layer_at(self, x: ArrayLike, z: ArrayLike) -> Any: ...
    def layer_at(self, x: ArrayLike, z: ArrayLike) -> Any:
        """Return the name of the layer that has the greatest share there."""
        ground = self._ground()
        v, u = _under(ground, self._matrix(), x, z)
        weights = ground.weights(v, u, ground.height(v, u), ground.normals(v, u))
        names = np.array([layer.name for layer in ground.layers])[weights.argmax(axis=0)]
        return names if names.ndim else str(names)

    def sculpt(
        self, x: ArrayLike, z: ArrayLike, radius: float, amount: float, hardness: float = 0
    ) -> None:
        """Raise the ground in a circle by `amount`, or lower it with a negative one.

        The effect is full within `hardness` of the radius, and fades from there to the rim.
        """
        amount = _number("amount", amount, -1e9, 1e9) / (self._scales()[1] or 1)
        self.sculpted = brushes.sculpt(self._ground(), self._brush(x, z, radius, hardness), amount)

    def flatten(
        self,
        x: ArrayLike,
        z: ArrayLike,
        radius: float,
        height: ArrayLike | None = None,
        strength: float = 1,
        hardness: float = 0.5,
    ) -> None:
        """Level the ground in a circle at the y `height`, by default that of its centre."""
        height = self.height_at(*_path(x=x, z=z)) if height is None else height
        xs, zs, ys = _path(x=x, z=z, height=height)
        brush, strength = self._brush(xs, zs, radius, hardness), _number("strength", strength, 0, 1)
        own = _inverse(self._matrix())[1] @ np.array([xs, ys, zs, np.ones_like(xs)])
        self.sculpted = brushes.flatten(self._ground(), brush, own, strength)

    def paint(
        self,
        x: ArrayLike,
        z: ArrayLike,
        radius: float,
        layer: str | int | None,
        strength: float = 1,
        hardness: float = 0.5,
    ) -> None:
        """Paint a circle with a layer, by name or number. None erases, so the rules show again."""
        ground = self._ground()
        names = [each.name for each in ground.layers]
        if isinstance(layer, str):
            if layer not in names:
                raise ValueError(f"the terrain has no layer {layer!r}: {suggest(layer, names)}")
            layer = names.index(layer)
        elif layer is not None:
            layer = int(_number("layer", layer, 0, len(names) - 1, whole=True))
        brush, strength = self._brush(x, z, radius, hardness), _number("strength", strength, 0, 1)
        self.painted = brushes.paint(ground, brush, layer, strength)

    def get_heights(self) -> Floats:
        """Return its present heights, edits included, in units of `size.y`: a read-only view."""
        view = self._ground().heights.view()
        view.flags.writeable = False
        return view

    def set_heights(self, heights: ArrayLike, row: int = 0, column: int = 0) -> None:
        """Replace a rectangle of its heights, from that row and column on."""
        ground = self._ground()
        try:
            values = finite_array(heights)
        except ValueError as error:
            raise ValueError(f"set_heights needs rows of finite numbers, but {error}") from None
        top, left = (int(_number("a row or column", n, whole=True)) for n in (row, column))
        area = np.s_[top : top + values.shape[0], left : left + values.shape[1]]
        if min(top, left) < 0 or ground.heights[area].shape != values.shape:
            raise ValueError(
                f"heights of the shape {values.shape} at row {top}, column {left} "
                f"do not fit into the terrain's {ground.heights.shape}"
            )
        self.sculpted = ground.with_heights(area, values / full_scale(values))

    def scattered(self, number: int, x: float, z: float, radius: float) -> Matrix:
        """Return where the copies of `scatter[number]` stand within a circle, of shape (n, 3)."""
        self.scene.require_running()
        placement = self._world.system(TerrainSystem).placements(self._row)[number]
        brush = self._brush(_number("x", x), _number("z", z), radius, 0)
        (at_x,), (at_z,), across, down, _ = brush
        cells = placement.cells_in(at_x - across, at_x + across, at_z - down, at_z + down)
        feet = [np.zeros((0, 3)), *(placement.copies(cell).positions for cell in cells)]
        places = transform_points(self.world_matrix, np.concatenate(feet))
        return np.asarray(places[np.hypot(places[:, 0] - x, places[:, 2] - z) <= radius])

    def _brush(self, x: ArrayLike, z: ArrayLike, radius: float, hardness: float) -> brushes.Brush:
        ground, (across, _, down) = self._ground(), self._scales()
        radius, hardness = _number("radius", radius, 1e-6), _number("hardness", hardness, 0, 1)
        own_x, own_z = ground.from_grid(*_under(ground, self._matrix(), *_path(x=x, z=z)))
        return brushes.Brush(own_x, own_z, radius / (across or 1), radius / (down or 1), hardness)

    def _matrix(self) -> tuple[float, ...]:
        if self._row:
            return self._world.store.matrix(self._row)
        return tuple(compose(self.position, self.orientation, self.scale)[:3].ravel().tolist())

    def _scales(self) -> list[float]:
        return list(np.linalg.norm(np.reshape(self._matrix(), (3, 4))[:, :3], axis=0))

    def _ground(self) -> Ground:
        if (terrain := stored(self, TerrainComponent)) is None:
            raise LookupError(f"{self} has no terrain any more")
        if self._row and TerrainSystem in self._world.systems:
            return self._world.system(TerrainSystem).ground(self._row)
        # With no engine, it keeps what it has made of its maps for as long as they are the same.
        given = terrain.heights, terrain.weights
        known, ground = getattr(self, "_unplayed", (None, None))
        if ground is None or known != given:
            ground = Ground(terrain, _read(Heightmap, given[0]) or FLAT, _read(WeightMap, given[1]))
        elif not ground.fits(terrain, ground.heightmap, ground.weight_map):
            ground = Ground(terrain, ground.heightmap, ground.weight_map)
        ground.follow(terrain)
        self._unplayed = given, ground
        return ground


def draw_bounds(terrain: Object, _: object, gizmos: Gizmos) -> None:
    """Draw the box around a terrain."""
    if (box := terrain.scene.world.render.extents.get(terrain.scene.row_of(terrain))) is not None:
        gizmos.box(terrain.world_matrix @ translation(box.mean(axis=0)), box[1] - box[0])


def _read(kind: type, given: object) -> Any:
    """Return a map with no engine, from the project that `Engine` would find for the caller."""
    if not isinstance(given, str):
        return given
    library, where = Library(), caller()
    library.register(TerrainReader)
    try:
        if not given.startswith("builtin:"):
            open_project(library, project_root(Path(where.file)))
        if (found := library.require(kind, given, where)) is None:
            raise ValueError(str(list(library.report)[-1]))
        return found
    finally:
        library.close()


def _number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, whole: bool = False
) -> float:
    try:
        return Number(whole, low, high).convert(value)
    except ValidationError as invalid:
        raise invalid.in_python(name) from None


def _path(**given: Any) -> list[Matrix]:
    """Return numbers, or lists of them, as arrays of one length."""
    lists = [
        np.array([_number(name, n, -1e9, 1e9) for n in (values if np.ndim(values) else [values])])
        for name, values in given.items()
    ]
    lengths = [len(each) for each in lists]
    if not {*lengths} <= {1, max(*lengths, 1)}:
        raise ValueError(f"{', '.join(given)} need a number for each place, but have {lengths}")
    return list(np.broadcast_arrays(*lists))


def _inverse(matrix: tuple[float, ...]) -> Matrix:
    return affine_inverse(np.reshape((*matrix, 0, 0, 0, 1), (4, 4)))


def _under(
    ground: Ground, matrix: tuple[float, ...], x: ArrayLike, z: ArrayLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the places on the grid that lie straight above or below places of the world."""
    a, b, c, left, _, _, _, _, f, g, h, front = matrix
    xs, zs = np.broadcast_arrays(np.asarray(x, float) - left, np.asarray(z, float) - front)
    if not (np.isfinite(xs).all() and np.isfinite(zs).all()):
        raise ValueError("x and z need finite numbers")
    area = a * h - c * f or 1.0

    def at(height: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        across, down = xs - b * height, zs - g * height
        v, u = ground.to_grid((h * across - c * down) / area, (a * down - f * across) / area)
        return np.asarray(v), np.asarray(u)

    if not (b or g):
        return at(0.0)
    # A tilted terrain meets the vertical at a height of its own that bisection finds.
    low, high = (np.full(xs.shape, limit * ground.size.y) for limit in ground.limits)
    for _ in range(_TILT_STEPS):
        above = ground.height(*at(middle := (low + high) / 2)) > middle
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return at(low)
