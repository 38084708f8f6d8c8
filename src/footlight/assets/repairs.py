"""Drawing the rest of a model whose file has bad numbers, with a warning for each kind."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.assets.importing import EXPORT_AGAIN, MAX_MAGNITUDE, in_range
from footlight.assets.mesh import smooth_normals
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.matrices import Floats

BAD_NUMBER = f"not a number within ±{MAX_MAGNITUDE:g}"
FIX = f"correct the number, or {EXPORT_AGAIN}"
Locator = Callable[[str, int], Location]
"""Gives the place of an attribute's row; for "index", of a row of corners."""
_DEFAULTS = {"color": (1, 1, 1, 1), "tangent": (1, 0, 0, 1), "normal": (0, 1, 0, 0)}


def to_float(word: str | bytes) -> float:
    """Return a word as a number, or NaN, as for the `1.#QNAN` that Windows programs write."""
    try:
        return float(word)
    except ValueError:
        return math.nan


def to_floats(words: Iterable[Any]) -> NDArray[np.float64]:
    """Return `to_float` of each word."""
    rest, parts = iter(words), [np.zeros(0)]
    while batch := list(islice(rest, 4096)):  # Between batches, a worker lets go of the GIL.
        try:
            parts.append(np.fromiter(map(float, batch), np.float64, len(batch)))
        except ValueError:
            parts.append(np.fromiter(map(to_float, batch), np.float64, len(batch)))
    return np.concatenate(parts)


def to_indices(values: NDArray[Any]) -> NDArray[np.intp]:
    """Return numbers as indices, with -1 for those that cannot be one."""
    if values.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            values = np.where((np.abs(values) < 1 << 31) & (values % 1 == 0), values, -1)
    return values.astype(np.intp)


def bad_numbers(values: NDArray[Any]) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        return np.asarray(~(np.abs(values) <= MAX_MAGNITUDE))


def finite(
    values: NDArray[Any], default: ArrayLike, what: str, where: Location, report: Diagnostics
) -> NDArray[Any]:
    """Return the values with `default` in place of bad numbers, and warn if there are any."""
    if in_range(values):
        return values
    message = f"{what} has a value that is {BAD_NUMBER}; a default is used"
    report.warning(where, "bad-value", message, fix=FIX)
    return np.where(bad_numbers(values), default, values).astype(values.dtype)


def known_corners(
    corners: NDArray[Any], count: int, report: Diagnostics, where: Location | Locator
) -> NDArray[Any]:
    """Return the rows of vertex numbers that are all below `count`; raise if there are none."""
    if not corners.size or 0 <= corners.min() <= corners.max() < count:
        return corners
    outside = ((corners < 0) | (corners >= count)).any(axis=1)
    place = where("index", int(outside.argmax())) if callable(where) else where
    fact = f"names a vertex that is not among the {count:,}"
    if outside.all():
        raise ContentError(place, "bad-value", f"every face {fact}", fix=EXPORT_AGAIN)
    message = f"a face {fact}; {outside.sum():,} of {len(corners):,} are left out"
    report.warning(place, "bad-value", message, fix=FIX)
    return corners[np.flatnonzero(~outside)]


class MeshRepair:
    """Vertex arrays by attribute name, made fit to draw. Raises `ContentError` if no vertex is."""

    def __init__(
        self,
        arrays: Mapping[str, NDArray[Any]],
        report: Diagnostics,
        where: Location | Locator,
        prefix: str = "",
    ) -> None:
        self._report, self._where, self._prefix = report, where, prefix
        self._bad: dict[str, NDArray[np.bool_]] = {}
        self.arrays: dict[str, Floats] = {n: self._repaired(n, v) for n, v in arrays.items()}

    def primitives(self, corners: NDArray[Any], where: Location | None = None) -> NDArray[Any]:
        """Return those rows of vertex numbers that can be drawn, and mend their bad normals."""
        positions = self.arrays["position"]
        corners = known_corners(corners, len(positions), self._report, where or self._where)
        if "position" in self._bad:
            corners = corners[self.drawable(corners)]
        if "normal" in self._bad:
            rows = corners[self._bad["normal"][corners]]
            self.arrays["normal"][rows] = smooth_normals(positions, corners)[rows]
        return corners

    def drawable(self, corners: NDArray[Any]) -> NDArray[np.bool_]:
        """Tell for each row of vertex numbers whether they all exist and have a position."""
        count = len(self.arrays["position"])
        lost = np.append(self._bad.get("position", np.zeros(count, bool)), True)
        return np.asarray(
            ~lost[np.where((corners >= 0) & (corners < count), corners, count)].any(axis=1)
        )

    def _repaired(self, name: str, given: NDArray[Any]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            values = given.astype(np.float32, copy=False)
            if in_range(values):
                return values
        bad = self._bad[name] = np.asarray(bad_numbers(values).any(axis=1))
        where = self._where(name, int(bad.argmax())) if callable(self._where) else self._where
        which = f"{self._prefix}the {name} of {bad.sum():,} of {len(bad):,} vertices"
        message = f"{which} is missing or {BAD_NUMBER}"
        default: Any = _DEFAULTS.get(name, (0,) * 4)[: values.shape[1]]
        if name == "position":
            if bad.all():
                raise ContentError(where, "bad-value", message, fix=EXPORT_AGAIN)
            default = values[bad.argmin()]  # Unused from now on, but it counts in the bounds.
        outcome = "what uses them is left out" if name == "position" else "it is replaced"
        self._report.warning(where, "bad-value", f"{message}; {outcome}", fix=FIX)
        return np.where(bad[:, None], default, values).astype(np.float32)
