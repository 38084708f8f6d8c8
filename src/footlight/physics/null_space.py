"""The backend for when a physics library is missing. Scripts run, and nothing moves or is hit."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from footlight.core.diagnostics import NOWHERE, Diagnostics, Location
from footlight.core.libraries import require_library
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.characters import CharacterBody
from footlight.physics.components import BodyComponent
from footlight.physics.poses import PASSIVE, Pose
from footlight.physics.space import DISABLED, ContactEvent, PhysicsBody, Space
from footlight.scene.colliders import Chunk


class NullBody(CharacterBody):
    """Serves for every type of body, and has what navigation asks of one."""

    radius, height, step_height, feet_offset = 0.5, 1.0, 0.25, Vec3()

    def configure(self, component: Any, layer: int, mask: int) -> None:
        super().configure(component, layer, mask)
        # Navigation reads a supplied collider's triangles with no library.
        if self.row not in self.system.chunks.by_row:
            self.kind = DISABLED

    def tune(self, component: Any) -> None:
        self.component = component

    @property
    def sync_mode(self) -> int:
        return PASSIVE

    @property
    def mass(self) -> float:
        return float(self.component.mass or 1.0)

    def moment(self, axis: Vec3, point: Vec3) -> float:
        return self.mass

    def box(self) -> tuple[float, ...]:
        return self.system.world.store.matrix(self.row)[3::4] * 2

    def drop(self) -> bool:
        return False

    def fit(self, stretch: Matrix) -> None: ...

    def place(self, pose: Pose, *, sweep: bool) -> None: ...

    def set_chunk(self, index: int, chunk: Chunk) -> None: ...

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None: ...

    def contact(self, other: Any) -> None: ...


class NullSpace(Space):
    """Reports its library at the first body or query. A terrain that is only looked at is fine."""

    def __init__(self, module: str, report: Diagnostics) -> None:
        self._module, self._report, self._reported = module, report, False

    def _report_missing(self, where: Location = NOWHERE) -> None:
        if not self._reported:
            self._reported = not require_library(self._module, where, self._report)

    def add(self, row: int, component: BodyComponent) -> PhysicsBody:
        self._report_missing(component.where)
        return NullBody(row)

    def add_chunked(self, row: int, component: BodyComponent) -> NullBody:
        return NullBody(row)

    def remove(self, body: Any) -> None: ...

    def join(self, link: object, body: Any, other: Any) -> NoReturn:
        raise AssertionError("only dynamic bodies are joined, and there is none")

    def step(self, dt: float, gravity: Vec3, bodies: Sequence[Any], poses: Matrix) -> bool:
        return False

    def contact_events(self) -> Iterable[ContactEvent]:
        return ()

    def raycast(self, *query: object, **options: object) -> None:
        self._report_missing()

    shapecast = raycast

    def raycasts(self, *query: object, **options: object) -> Matrix:
        self._report_missing()
        return np.empty((0, 6))

    def overlap(self, *query: object, **options: object) -> list[int]:
        self._report_missing()
        return []

    def velocities(self, bodies: Sequence[Any], *, angular: bool) -> Matrix:
        return np.zeros((len(bodies), 3))

    def set_velocities(self, bodies: Sequence[Any], values: Matrix, *, angular: bool) -> None: ...
