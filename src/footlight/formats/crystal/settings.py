"""A genmesh's settings from Python: validation, and conversion to the form that files parse to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets import inline
from footlight.assets.inline import MaterialSource
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import caller, suggest
from footlight.core.matrices import Matrix
from footlight.formats.crystal.buffers import STANDARD_BUFFERS
from footlight.formats.crystal.definitions import (
    DrawOptions,
    Mixmode,
    Name,
    RenderBuffer,
    SubmeshData,
)
from footlight.formats.crystal.options import ALPHA_TESTS, BLENDS, DEPTH_MODES, FACTORS, PRIORITIES
from footlight.formats.crystal.playback import Control
from footlight.formats.crystal.shapes import RESERVED, attribute_name
from footlight.formats.crystal.source import fits_float32

T = TypeVar("T")


@dataclass(frozen=True)
class Submesh:
    """Some of a factory's triangles, by number.

    On an object, one without `triangles` overrides the factory's submesh of that name.
    """

    name: str | None = None
    """What an object calls it, to change it."""
    triangles: Sequence[int] | NDArray[np.integer] | None = None
    """The numbers of its triangles."""
    material: MaterialSource = None
    """In place of the mesh's."""
    mixmode: str | Mixmode | None = None
    """In place of the mesh's."""


class Settings(TypedDict, total=False):
    """The keywords, and attributes, that factories and objects share. None resets one."""

    material: MaterialSource
    mixmode: str | Mixmode | None
    color: Sequence[float] | None
    lighting: bool | None
    manualcolors: bool | None
    localshadows: bool | None
    noshadows: bool | None
    back2front: bool | None
    depth: str | None
    priority: str | None
    camera: bool | None
    submeshes: Sequence[Submesh] | None
    buffers: Mapping[str, ArrayLike] | None
    animation: Control | None


class Forwarded(Generic[T]):
    """An attribute that reads through its owner's `get` and is assigned through its `update`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        return self if instance is None else instance.get(self._name)  # type: ignore[return-value]

    def __set__(self, instance: Any, value: object) -> None:
        instance.update(**{self._name: value})


@dataclass(frozen=True, slots=True)
class GivenMaterial(Name):
    """A material that is given by value, under a generated name."""

    value: MaterialAsset | inline.Material = field(default_factory=MaterialAsset)

    def lowered(self) -> MaterialAsset:
        return self.value if isinstance(self.value, MaterialAsset) else self.value.lower()


def checked_options(options: DrawOptions, changes: Mapping[str, Any]) -> DrawOptions:
    checked = {k: None if v is None else _checked(k, v) for k, v in changes.items()}
    return replace(options, **checked)


def public_value(value: Any) -> Any:
    """Return a field of a `DrawOptions` as Python gave it."""
    if isinstance(value, Name):
        return value.value if isinstance(value, GivenMaterial) else value.text
    return value


def checked_submesh(submesh: Submesh) -> SubmeshData:
    given = {"material": submesh.material, "mixmode": submesh.mixmode}
    options = checked_options(DrawOptions(), given)
    if submesh.triangles is None:
        return SubmeshData(submesh.name, options, None)
    numbers = np.array(submesh.triangles)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu" or not numbers.size or numbers.min() < 0:
        raise ValueError("a submesh's triangles must be a list of their numbers, from 0")
    return SubmeshData(submesh.name, options, frozen(numbers.astype(np.int64)))


def checked_buffer(name: str, values: ArrayLike) -> RenderBuffer:
    if name in STANDARD_BUFFERS or attribute_name(name) in RESERVED:
        raise ValueError(f"the engine keeps the buffer name {name!r} for itself")
    array = np.asarray(values)
    rows = checked_rows(
        f"buffer {name!r}", array[:, None] if array.ndim == 1 else array, 1, 2, 3, 4
    )
    return RenderBuffer(frozen(rows.astype(np.float32)))


def checked_rows(name: str, values: ArrayLike, *widths: int) -> Matrix:
    rows = np.array(values, np.float64)
    rows = rows.reshape(0, widths[0]) if rows.shape == (0,) else rows
    if rows.ndim != 2 or rows.shape[1] not in widths:
        wanted = " or ".join(f"(n, {width})" for width in widths)
        raise ValueError(f"{name} needs the shape {wanted}, not {rows.shape}")
    if not fits_float32(rows):
        raise ValueError(f"{name} holds NaN, infinity or a number past 3e38")
    return rows


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _checked(key: str, value: Any) -> Any:
    if key == "material":
        if isinstance(value, MaterialAsset | inline.Material):
            return GivenMaterial(f"<material {id(value)}>", caller(), value)
        if not isinstance(value, str) or not value.strip():
            raise TypeError(f"material must be a name or a Material, not {value!r}")
        return Name(value.strip(), caller())
    if key == "mixmode":
        return _checked_mixmode(value if isinstance(value, Mixmode) else Mixmode(value))
    if key == "color":
        return tuple(checked_rows(key, [tuple(value)], 3, 4)[0, :3].tolist())
    if key in ("depth", "priority"):
        return _one_of(key, value, DEPTH_MODES if key == "depth" else PRIORITIES)
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{key} must be True or False, not {value!r}")
    return bool(value)


def _checked_mixmode(mixmode: Mixmode) -> Mixmode:
    _one_of("mixmode", mixmode.name, (*BLENDS, "blendop"))
    _one_of("source", mixmode.source, FACTORS)
    _one_of("destination", mixmode.destination, FACTORS)
    _one_of("alphatest", mixmode.alphatest, ALPHA_TESTS)
    if not 0 <= mixmode.alpha <= 1:
        raise ValueError(f"a mixmode's alpha must be from 0 to 1, not {mixmode.alpha}")
    return replace(mixmode, alpha=float(mixmode.alpha))


def _one_of(key: str, value: object, choices: Iterable[str]) -> object:
    if value not in tuple(choices):
        raise ValueError(f"{key} has no value {value!r}: {suggest(str(value), choices)}")
    return value
