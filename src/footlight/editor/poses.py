"""The transforms of many entities as arrays, which are read from and written to the store."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import Store
from footlight.core.matrices import Matrix

Keys = NDArray[np.uint64]
POLE_TOLERANCE = 1e-6


class Poses(NamedTuple):
    """Transforms' fields, each with a row of three numbers for each entity."""

    position: Matrix
    rotation: Matrix
    scale: Matrix

    @classmethod
    def read(cls, store: Store, keys: Keys) -> "Poses":
        return cls(*(column(store, name, keys, 3) for name in cls._fields))

    def write(self, store: Store, keys: Keys) -> None:
        for name, values in zip(self._fields, self, strict=True):
            store.write(name, keys, values)

    def take(self, which: NDArray[np.bool_] | NDArray[np.intp]) -> "Poses":
        return Poses(*(values[which] for values in self))


def keys_of(store: Store, rows: Iterable[int]) -> Keys:
    return np.fromiter(map(store.key, rows), np.uint64)


def column(store: Store, name: str, keys: Keys, *shape: int) -> Matrix:
    store.read(name, keys, values := np.empty((len(keys), *shape)))
    return values


def nearest_angles(rotations: Matrix, near: Matrix) -> Matrix:
    """Return the Euler angles of quaternions that differ least from `near`.

    So turning past 90° about Y reads as just that, and not as half a turn about X and Z too.
    """
    x, y, z, w = rotations.T
    along, across = np.hypot(w - y, x + z), np.hypot(w + y, z - x)
    # Half the sum and half the difference of X and Z. At a pole one is free, and Z stays.
    total, difference = np.degrees(np.arctan2(x + z, w - y)), np.degrees(np.arctan2(z - x, w + y))
    total = np.where(along < POLE_TOLERANCE, near[:, 2] - difference, total)
    difference = np.where(across < POLE_TOLERANCE, near[:, 2] - total, difference)
    pitch = 2 * np.degrees(np.arctan2(across, along)) - 90
    angles = np.column_stack([total - difference, pitch, total + difference])
    both = np.stack([angles, angles * (1, -1, 1) + 180])
    both -= 360 * np.round((both - near) / 360)
    first, second = abs(both - near) @ np.ones(3)
    return np.asarray(np.where((first <= second + 1e-6)[:, None], *both))
