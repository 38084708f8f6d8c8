"""What other features exchange with physics: colliders that they supply, and those they read."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from footlight.core.events import Event
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3


class Hit(NamedTuple):
    """Where a ray met a body, or the pointer a surface."""

    entity: Any
    """The entity that was hit."""
    point: Vec3
    """In the world."""
    normal: Vec3
    """The surface's unit normal there."""
    distance: float
    """From the ray's start."""


class Triangles(NamedTuple):
    """A chunk of a 3D collider."""

    points: ArrayLike
    """Shape (n, 3)."""
    indices: ArrayLike
    """Shape (m, 3), anticlockwise as seen from outside."""


class Polygon(NamedTuple):
    """A convex piece of a chunk of a 2D collider."""

    points: Sequence[Sequence[float]]
    """Its corners, in any order. Two make a segment of a chain."""
    one_way: bool = False
    """Whether it holds only what comes from above."""

    @classmethod
    def box(
        cls, left: float, bottom: float, right: float, top: float, one_way: bool = False
    ) -> "Polygon":
        return cls(((left, bottom), (right, bottom), (right, top), (left, top)), one_way)


Chunk = Triangles | Sequence[Polygon] | None


@dataclass(frozen=True, eq=False)
class ChunkedCollider:
    """An entity's collider, in its own axes. A chunk is built when something comes near it."""

    bounds: Matrix
    """The least and the greatest corner of each chunk: shape (n, 2, 3), or in 2D (n, 2, 2)."""
    build: Callable[[int], Chunk]
    """Returns the chunk with an index, or None if it is empty. It may be asked again."""

    @property
    def axes(self) -> int:
        return int(self.bounds.shape[2])


class StaticCollider(NamedTuple):
    """A static 3D body, or one chunk of a supplied collider."""

    row: int
    layer: str
    bounds: Matrix
    """The least and the greatest corner of a box around it, in the world."""
    triangles: Callable[[], Matrix]
    """Returns its (n, 3, 3) corners in the world, anticlockwise as seen from outside."""


StaticChanges = dict[Hashable, StaticCollider | None]
"""By a key that lasts, what is new or has changed, and None for what has gone."""


class Colliders:
    """One scene's supplied colliders, and the way to its static ones."""

    def __init__(self) -> None:
        self.supplied: dict[int, ChunkedCollider] = {}
        """By row."""
        self.changed: Event[[int]] = Event()
        """Called with a row whose collider has been set or removed."""
        self.chunks_changed: Event[[int, list[int]]] = Event()
        self.watch_static: Callable[[], Callable[[], StaticChanges]] = lambda: dict
        """Physics sets this. It returns a function that gives the changes since its last call;
        the first call gives every static collider."""

    def set(self, row: int, collider: ChunkedCollider) -> None:
        """Give an entity's body this shape. Without a body, it gets a static one."""
        self.supplied[row] = collider
        self.changed(row)

    def update(self, row: int, indices: Iterable[int]) -> None:
        """Have these chunks built again. Their rows of `bounds` may have been changed in place."""
        self.chunks_changed(row, [int(index) for index in indices])

    def remove(self, row: int) -> None:
        if self.supplied.pop(row, None) is not None:
            self.changed(row)
