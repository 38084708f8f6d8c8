"""The velocities of a crowd's bodies, as arrays."""

import math
from itertools import compress
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.crowd import Column, Crowd, shaped
from footlight.core.kinds import MAX_MAGNITUDE
from footlight.core.matrices import Matrix
from footlight.physics.api import require_type
from footlight.physics.broad_phase import Indices
from footlight.physics.components import Body, Body2D
from footlight.physics.space import PhysicsBody
from footlight.physics.system import Physics, Physics2D, PhysicsSystem
from footlight.scene.world import World


class CrowdPhysics(Crowd[Any]):
    """What physics adds to `Crowd`."""

    __slots__ = ()

    @property
    def velocities(self) -> NDArray[np.float64]:
        """Each member's `body.velocity`: shape (n, 3). For `body2d` it is (n, 2)."""
        return _Velocities(self, "velocity").column()

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        _Velocities(self, "velocity").write(values)

    @property
    def angular_velocities(self) -> NDArray[np.float64]:
        """Each member's `body.angular_velocity`: shape (n, 3). For `body2d` it is (n,)."""
        return _Velocities(self, "angular_velocity").column()

    @angular_velocities.setter
    def angular_velocities(self, values: ArrayLike) -> None:
        _Velocities(self, "angular_velocity").write(values)

    def member_rows(self) -> list[int]:
        """Return each member's row, or 0 if it has been destroyed."""
        rows: list[int] = ((self._keys & 0xFFFFFFFF) * self.alive).tolist()
        return rows


class _Velocities:
    """The linear or the angular velocities of a crowd. Its first live member says if it is 2D."""

    def __init__(self, crowd: CrowdPhysics, field: str) -> None:
        self._crowd, self._field, self._angular = crowd, field, field == "angular_velocity"
        self._world = world = crowd.scene.world
        if (first := next(iter(crowd), None)) is not None:
            flat = first.get(Body) is None and first.get(Body2D) is not None
        else:
            flat = not _is_used(world, Physics) and _is_used(world, Physics2D)
        self._system_type: type[PhysicsSystem] = Physics2D if flat else Physics
        self._axes: Any = slice(3) if not flat else 2 if self._angular else slice(2)
        """Selects what scripts see of the space's three numbers."""
        self._unit = math.degrees(1) if self._angular else 1.0
        self._last_read: Matrix | None = None

    def column(self) -> NDArray[np.float64]:
        column: NDArray[np.float64] = Column.linked(self.read, self.write)
        return column

    def read(self) -> Matrix:
        live, bodies = self._bodies()
        values: Matrix = np.full((len(self._crowd), 3), np.nan)
        if bodies:
            values[live] = bodies[0].system.opened.velocities(bodies, angular=self._angular)
            self._last_read = values
        values = np.ascontiguousarray(values[:, self._axes]) * self._unit
        if bodies is None:
            for index in live.tolist():
                values[index] = getattr(self._view(index), self._field)
        return values

    def write(self, given: ArrayLike) -> None:
        """Set those that differ, so that a body that is left as it was goes on sleeping."""
        (live, bodies), values = self._bodies(), self._shaped(given)
        wanted = np.zeros((len(live), 3))
        wanted[:, self._axes] = values[live]
        if not (valid := (np.abs(wanted) <= MAX_MAGNITUDE).all(axis=1)).all():
            row = live[valid.argmin()]
            raise ValueError(f"row {row} is no valid {self._field}: it has NaN or infinity")
        singly = live.tolist() if bodies is None else self._write_dynamic(live, bodies, wanted)
        for index in singly:
            setattr(self._view(index), self._field, values[index].tolist())

    def _write_dynamic(self, live: Indices, bodies: list[PhysicsBody], wanted: Matrix) -> list[int]:
        """Set the dynamic bodies' at once; return the indices of the others that are to change."""
        if not bodies:
            return []
        system, wanted = bodies[0].system, wanted / self._unit
        system.require_idle()
        changed = self._differing(live, bodies, wanted)
        chosen = list(compress(bodies, changed.tolist()))
        others = []
        if {body.component.type for body in chosen} - {"dynamic"}:
            places = np.flatnonzero(changed).tolist()
            others = [place for place in places if bodies[place].component.type != "dynamic"]
            changed[others] = False
            chosen = list(compress(bodies, changed.tolist()))
        for place in others:
            require_type(self._crowd[int(live[place])], bodies[place], self._field)
        if chosen:
            system.opened.set_velocities(chosen, wanted[changed], angular=self._angular)
        return list(live[others].tolist())

    def _differing(
        self, live: Indices, bodies: list[PhysicsBody], wanted: Matrix
    ) -> NDArray[np.bool_]:
        """Tell which are to change. A row that was edited since it was read needs no new look."""
        changed = np.zeros(len(live), bool)
        if self._last_read is not None:
            changed[:] = ~np.isclose(wanted, self._last_read[live], rtol=1e-12, atol=0).all(axis=1)
        if rest := list(compress(bodies, (~changed).tolist())):
            now = rest[0].system.opened.velocities(rest, angular=self._angular)
            changed[~changed] = (wanted[~changed].astype(now.dtype) != now).any(axis=1)
        return changed

    def _shaped(self, given: ArrayLike) -> Matrix:
        count = len(self._crowd)
        if isinstance(self._axes, slice):
            return shaped(self._field, given, count, self._axes.stop)
        if (values := np.asarray(given, float)).shape not in ((), (count,)):
            raise ValueError(f"{self._field} needs the shape ({count},), not {values.shape}")
        return np.broadcast_to(values, count)

    def _bodies(self) -> tuple[Indices, list[PhysicsBody] | None]:
        """Return the indices of the live members, and their bodies if the scene is running."""
        rows = self._crowd.member_rows()
        live = np.flatnonzero(self._crowd.alive)
        if self._system_type not in self._world.systems:
            return live, None
        bodies = self._world.system(self._system_type).find_all(list(filter(None, rows)))
        if None in bodies:
            entity, key = (
                self._crowd[int(live[bodies.index(None)])],
                self._system_type.component.key,
            )
            raise LookupError(f"{entity} has no {key}: give it one with {key}=...")
        return live, cast("list[PhysicsBody]", bodies)

    def _view(self, index: int) -> Any:
        return getattr(self._crowd[index], self._system_type.component.key)


def _is_used(world: World, kind: type[PhysicsSystem]) -> bool:
    return kind in world.systems and world.system(kind).space() is not None
