"""Many entities, read and moved as arrays."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Generic, NamedTuple, Self, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.entity import E, Owner
from footlight.core._native import StaleEntityError
from footlight.core.kinds import color_from
from footlight.core.vectors import Color, Vec3
from footlight.scene.components import LightComponent, MeshComponent


class _Link(NamedTuple):
    """The array that a column and its slices look into, and their way back to the crowd."""

    values: NDArray[Any]
    read: Callable[[], NDArray[Any]]
    write: Callable[[NDArray[Any]], None]


class Column(np.ndarray[Any, np.dtype[np.float64]]):
    """A copy of a crowd's values. Those of them that are changed in place are written back."""

    link: _Link | None = None

    @classmethod
    def linked(cls, read: Callable[[], NDArray[Any]], write: Callable[[NDArray[Any]], None]) -> Any:
        column = (values := read()).view(cls)
        column.link = _Link(values, read, write)
        return column

    def __array_finalize__(self, source: object) -> None:
        shared = isinstance(source, Column) and np.may_share_memory(self, source)
        self.link = cast("Column", source).link if shared else None

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        self.write_back(key)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **keywords: Any) -> Any:
        def plain(values: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(np.asarray(v) if isinstance(v, Column) else v for v in values)

        outputs = inputs[:1] if method == "at" else keywords.get("out", ())
        if "out" in keywords:
            keywords["out"] = plain(outputs)
        result = getattr(ufunc, method)(*plain(inputs), **keywords)
        for output in outputs:
            if isinstance(output, Column):
                output.write_back(inputs[1] if method == "at" else ...)
        return outputs[0] if "out" in keywords and len(outputs) == 1 else result

    def write_back(self, key: Any) -> None:
        if self.link is None:
            return
        values, read, write = self.link
        if key is not ... or self.size < values.size:
            # The rest of the copy may be out of date. This marks what lies where `self[key]` does.
            changed, offset = np.zeros_like(values), self.ctypes.data - values.ctypes.data
            np.ndarray(self.shape, self.dtype, changed, offset, self.strides)[key] = 1
            values = np.where(changed, values, read())
        write(values)


class _ColumnAttribute:
    def __init__(self, column: str, width: int) -> None:
        self._column, self._width = column, width

    @overload
    def __get__(self, crowd: None, owner: type) -> Self: ...
    @overload
    def __get__(self, crowd: "Crowd[Any]", owner: type) -> NDArray[np.float64]: ...
    def __get__(self, crowd: "Crowd[Any] | None", owner: type) -> Any:
        if crowd is None:
            return self
        read = partial(crowd.read, self._column, self._width)
        return Column.linked(read, partial(crowd.write, self._column))

    def __set__(self, crowd: "Crowd[Any]", values: ArrayLike) -> None:
        crowd.write(self._column, shaped(self._column, values, len(crowd), self._width))


def shaped(column: str, values: ArrayLike, count: int, width: int) -> NDArray[np.float64]:
    """Return values as (count, width), given a row each or one row for all."""
    array = np.asarray(_channels(values) if column == "color" else values, dtype=np.float64)
    if column == "color" and array.shape[-1:] == (3,):
        array = np.concatenate([array, np.ones((*array.shape[:-1], 1))], axis=-1)
    # For three members, three numbers could be either: a tuple is x, y, z, and an array one each.
    one_row = array.shape == (3,) == (width,) and isinstance(values, tuple | Vec3)
    if column in ("scale", "visible") and array.shape in ((), (count,), (count, 1)) and not one_row:
        array = np.broadcast_to(array.reshape(-1, 1), (count, width))
    if not count and not array.size:
        array = array.reshape(0, width)
    if array.shape == (width,):
        array = np.broadcast_to(array, (count, width))
    if array.shape != (count, width):
        raise ValueError(f"{column} needs the shape ({count}, {width}), not {array.shape}")
    return np.ascontiguousarray(array)


def _channels(colors: ArrayLike) -> ArrayLike:
    """Return colours as numbers, with the checks that a single one gets."""
    array = np.asarray(colors)
    if array.dtype.kind == "U":
        names, places = np.unique(array, return_inverse=True)
        return np.array([color_from(name) for name in names.tolist()])[places]
    if array.dtype.kind in "iu" and array.size:
        color_from([array.max()] * 3)
    return array


class Crowd(Generic[E]):
    """Ordinary entities with a row each in these arrays, which may be assigned or changed in place.

    A destroyed member keeps its row: it reads as NaN, and what is written to it is ignored.
    """

    positions = _ColumnAttribute("position", 3)
    """Each member's `position`: shape (n, 3)."""
    rotations = _ColumnAttribute("rotation", 3)
    """Each member's `rotation`, in degrees: shape (n, 3)."""
    orientations = _ColumnAttribute("orientation", 4)
    """Each member's `orientation`, as x y z w: shape (n, 4)."""
    scales = _ColumnAttribute("scale", 3)
    """Each member's `scale`: shape (n, 3). It also takes one number for all, or one each."""
    colors = _ColumnAttribute("color", 4)
    """Each member's `color`: shape (n, 4). It also takes names."""
    __slots__ = ("_keys", "scene")

    def __init__(self, scene: Owner, keys: list[int]) -> None:
        self.scene: Owner = scene
        """The scene that its members are in."""
        self._keys = np.array(keys, np.uint64)

    @property
    def alive(self) -> NDArray[np.bool_]:
        """For each member, whether it has not been destroyed."""
        return ~np.isnan(self.read("visible", 1)[:, 0])

    @property
    def visible(self) -> NDArray[np.bool_]:
        """Each member's `visible`."""
        shown: NDArray[np.bool_] = Column.linked(
            lambda: self.read("visible", 1)[:, 0] == 1, partial(setattr, self, "visible")
        )
        return shown

    @visible.setter
    def visible(self, values: ArrayLike) -> None:
        self.write("visible", shaped("visible", values, len(self), 1))

    def destroy(self) -> None:
        """Destroy every member."""
        for member in self:
            member.destroy()

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> E: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "Crowd[E]": ...
    def __getitem__(self, index: Any) -> "E | Crowd[E]":
        """Return a member; for a slice, a mask or several indices, a crowd of those."""
        if (chosen := self._keys[index]).ndim:
            return Crowd(self.scene, chosen.ravel().tolist())
        key = int(chosen)
        if self.scene.world.store.key(row := key & 0xFFFFFFFF) != key:
            raise StaleEntityError(f"member {index} has been destroyed; test `.alive` first")
        return cast("E", self.scene.wrap(row))

    def __iter__(self) -> Iterator[E]:
        """Yield the members that are alive."""
        for index in range(len(self)):
            try:
                member = self[index]
            except StaleEntityError:
                continue
            yield member

    def read(self, column: str, width: int) -> NDArray[np.float64]:
        values = self._stored(column, width)
        if column == "color":
            for index, _, light in self._lights():
                values[index] = light.color
        return values

    def write(self, column: str, values: NDArray[np.float64]) -> None:
        world = self.scene.world
        was_clear = self._stored(column, 4)[:, 3] < 1 if column == "color" else None
        world.store.write(column, self._keys, values)
        if was_clear is not None:
            # Turning translucent or opaque changes which renderable a mesh has.
            for key in self._keys[((values[:, 3] < 1) != was_clear) & self.alive].tolist():
                if mesh := world.get(key & 0xFFFFFFFF, MeshComponent):
                    world.set(key & 0xFFFFFFFF, mesh)
            for index, row, light in self._lights():
                if (color := Color(*values[index].tolist())) != light.color:
                    world.set(row, replace(light, color=color))

    def _stored(self, column: str, width: int) -> NDArray[np.float64]:
        self.scene.world.store.read(column, self._keys, values := np.empty((len(self), width)))
        return values

    def _lights(self) -> Iterator[tuple[int, int, LightComponent]]:
        """Yield the index, row and light of each member whose `color` is its light's."""
        world = self.scene.world
        if lights := world.table(LightComponent).rows:
            keys = np.fromiter(map(world.store.key, lights), np.uint64, len(lights))
            for index in np.flatnonzero(np.isin(self._keys, keys)).tolist():
                if not world.store.renderable(row := int(self._keys[index]) & 0xFFFFFFFF):
                    yield index, row, lights[row]
