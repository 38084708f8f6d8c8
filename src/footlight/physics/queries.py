"""A scene's physics queries: rays, one at a time or over arrays, and overlaps."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from threading import get_ident
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from footlight.api.crowd import Crowd
from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.core.kinds import MAX_MAGNITUDE
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.physics.arguments import FARTHEST, checked_distance, checked_ray, checked_vector
from footlight.physics.crowds import CrowdPhysics
from footlight.physics.layers import EVERY_LAYER
from footlight.physics.space import PhysicsBody, PreSolveContact, Space
from footlight.physics.system import Physics, Physics2D, PhysicsSystem
from footlight.scene.colliders import Hit


class Hits:
    """What `raycasts` found, as arrays with a row for each ray. `hits[i]` is a `Hit` or None."""

    hit: NDArray[np.bool_]
    """Whether the ray met a body: shape (n,)."""
    ids: NDArray[np.int64]
    """The `id` of that body's entity, or 0: shape (n,)."""
    points: NDArray[np.float64]
    """In the world, or NaN: shape (n, 3), or (n, 2) in 2D."""
    normals: NDArray[np.float64]
    """The surface's unit normal there, or NaN: shaped like `points`."""
    distances: NDArray[np.float64]
    """From the ray's start, or infinity: shape (n,)."""

    def __init__(self, scene: Scene, rays: Matrix, found: Matrix, axes: int) -> None:
        self._scene, count, index = scene, len(rays), found[:, 0].astype(np.intp)
        self.ids, self.distances = np.zeros(count, np.int64), np.full(count, np.inf)
        self.points, self.normals = np.full((2, count, axes), np.nan)
        self.ids[index] = list(map(scene.world.ids.__getitem__, found[:, 1].astype(int).tolist()))
        self.distances[index], self.normals[index] = found[:, 2], found[:, 3 : 3 + axes]
        self.points[index] = rays[index, :axes] + rays[index, 3 : 3 + axes] * found[:, 2:3]
        self.hit = self.ids != 0

    @property
    def entities(self) -> list[Any]:
        """The entity that each ray hit; None if there is none, or it has been destroyed since."""
        return list(map(self._entity, self.ids.tolist()))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Hit | None:
        """Return one ray's hit, unless it missed or its entity has been destroyed since."""
        if (entity := self._entity(self.ids.item(index))) is None:
            return None
        point, normal = Vec3(*self.points[index].tolist()), Vec3(*self.normals[index].tolist())
        return Hit(entity, point, normal, self.distances.item(index))

    def __iter__(self) -> Iterator[Hit | None]:
        """Yield each ray's hit, or None."""
        return map(self.__getitem__, range(len(self)))

    def _entity(self, id: int) -> EntityHandle | None:
        row = self._scene.world.rows.get(id)
        return self._scene.wrap(row) if row else None


class PhysicsQueries(Scene):
    """The physics queries of `Scene`. A point of two numbers queries the 2D bodies."""

    def raycast(
        self,
        start: Numbers,
        direction: Numbers,
        distance: float = FARTHEST,
        *,
        layers: str | Iterable[str] | None = None,
        ignore: EntityHandle | None = None,
        triggers: bool = False,
    ) -> Hit | None:
        """Return the first body along a ray. One that holds `start` is hit at distance 0."""
        world, kind = self.world, Physics2D if len(start) == 2 else Physics
        system: Any = world.systems.get(kind)
        if system is None or world.runtime.thread != get_ident():
            system = world.system(kind)  # It says what is wrong, in several times as long.
        space: Space | None = system.space()
        ignored = None if ignore is None else system.find(self.row_of(ignore))
        if type(distance) is not float or not 0.0 <= distance <= FARTHEST:
            distance = checked_distance("distance", min(distance, FARTHEST))
        bits = EVERY_LAYER if layers is None else _bits(system, layers)
        if space is None:
            checked_ray(start, direction)
            return None
        wrap = self.wrapped.find
        hit = space.raycast(start, direction, distance, bits, triggers, ignored, wrap)
        if system.chunks.lazy:
            origin, way = checked_ray(start, direction)
            while system.chunks.load_along(origin, way, hit.distance if hit else distance):
                hit = space.raycast(start, direction, distance, bits, triggers, ignored, wrap)
        return hit

    def raycasts(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        distance: ArrayLike = FARTHEST,
        *,
        layers: str | Iterable[str] | None = None,
        ignore: EntityHandle | Iterable[EntityHandle | None] | None = None,
        triggers: bool = False,
    ) -> Hits:
        """Do `raycast` for each row of two (n, 3) arrays, or for 2D bodies (n, 2).

        One origin, direction, distance or entity to ignore serves all the rays. `ignore` may be a
        crowd, with a member for each. A ray with NaN in it, as a destroyed member gives, misses.
        """
        rays, axes = _rays(origins, directions, distance)
        system = self.world.system(Physics2D if axes == 2 else Physics)
        space, bits = system.space(), _bits(system, layers)
        ignored: Iterable[PhysicsBody | None]
        valid = np.flatnonzero(~np.isnan(rays).any(axis=1))
        if ignore is None or isinstance(ignore, EntityHandle):
            ignored = repeat(system.find(self.row_of(ignore)))
        elif len(bodies := system.find_all(_rows(self, ignore))) == len(rays):
            ignored = map(bodies.__getitem__, valid.tolist())
        else:
            wanted = f"one entity, or one for each of the {len(rays)} rays"
            raise ValueError(f"ignore needs {wanted}, not {len(bodies)}")
        found = (
            _cast_all(space, rays[valid], bits, triggers, ignored) if space else np.empty((0, 6))
        )
        found[:, 0] = valid[found[:, 0].astype(np.intp)]
        return Hits(self, rays, found, axes)

    def overlap(
        self,
        center: Numbers,
        radius: float,
        *,
        layers: str | Iterable[str] | None = None,
        triggers: bool = False,
    ) -> list[Any]:
        """Return the entities whose bodies reach into a sphere, oldest first."""
        system = self.world.system(Physics2D if len(center) == 2 else Physics)
        space, ball = (
            system.space(),
            (checked_vector("center", center), checked_distance("radius", radius)),
        )
        bits = _bits(system, layers)
        system.chunks.load_around(*ball)
        rows = space.overlap(*ball, bits, triggers) if space else []
        return [self.wrap(row) for row in sorted(rows, key=self.world.ids.__getitem__)]

    def filter_contacts(self, allow: Callable[[Any, Any, Vec3], object] | None) -> None:
        """Ask a function in each step about each pair of solid bodies that press together.

        It gets both entities and the normal from the first to the second, and returns False to
        let them pass through each other. It replaces the last such function.
        """

        def ask(contact: PreSolveContact) -> None:
            result = allow and allow(
                self.wrap(contact.first), self.wrap(contact.second), contact.normal
            )
            contact.allowed &= result is None or bool(result)

        for system in map(self.world.system, (Physics, Physics2D)):
            system.contacts.pre_solve.on_error = self.events.update.on_error
            system.contacts.pre_solve.remove(self)
            system.refilter()
            if allow is not None:
                system.contacts.pre_solve.add(ask, self)


def _cast_all(
    space: Space, rays: Matrix, bits: int, triggers: bool, ignored: Iterable[Any]
) -> Matrix:
    """Return `space.raycasts`, having loaded the chunks that the rays need."""
    if not space.chunks.lazy:
        return space.raycasts(rays, bits, triggers, ignored)
    ignored, load = list(islice(ignored, len(rays))), space.chunks.load_along
    starts, ways = rays[:, :3].tolist(), rays[:, 3:6].tolist()
    while True:
        found, reached = space.raycasts(rays, bits, triggers, ignored), rays[:, 6].copy()
        reached[found[:, 0].astype(np.intp)] = found[:, 2]
        if not sum(map(load, starts, ways, reached.tolist())):
            return found


def _bits(system: PhysicsSystem, layers: str | Iterable[str] | None) -> int:
    if layers is None:
        return EVERY_LAYER
    return system.layers.of_query([layers] if isinstance(layers, str) else layers)


def _rows(scene: Scene, entities: Iterable[EntityHandle | None]) -> list[int]:
    if isinstance(entities, Crowd) and entities.scene is scene:
        return cast("CrowdPhysics", entities).member_rows()
    return list(map(scene.row_of, entities))


def _rays(origins: ArrayLike, directions: ArrayLike, distance: ArrayLike) -> tuple[Matrix, int]:
    """Return rows of a start, a unit direction and a reach, and how many numbers a start had."""
    starts, ways = _vectors("origins", origins), _vectors("directions", directions)
    reaches = np.minimum(_numbers("distance", distance), FARTHEST)
    counts = {len(part) for part in (starts, ways) if part.ndim == 2} | {*reaches.shape}
    if len(counts - {1}) > 1 or reaches.ndim > 1:
        raise ValueError(
            "origins, directions and distance each need one value or one for each ray, not the "
            f"shapes {starts.shape}, {ways.shape} and {reaches.shape}"
        )
    if (reaches < 0).any():
        raise ValueError(f"distance needs numbers from 0 up, not {np.nanmin(reaches):g}")
    rays = np.zeros((max(counts - {1}, default=1), 7))
    rays[:, : starts.shape[-1]], rays[:, 3 : 3 + ways.shape[-1]], rays[:, 6] = starts, ways, reaches
    lengths = np.linalg.norm(rays[:, 3:6], axis=1, keepdims=True)
    if not lengths.all():
        first = (lengths == 0).argmax()
        raise ValueError(f"a ray needs a direction that is not zero, and ray {first} has none")
    rays[:, 3:6] /= lengths
    return rays, starts.shape[-1]


def _vectors(name: str, values: ArrayLike) -> Matrix:
    array = _numbers(name, values)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.ndim not in (1, 2) or array.shape[-1] not in (2, 3):
        raise ValueError(f"{name} needs the shape (n, 3), or in 2D (n, 2), not {array.shape}")
    if (np.abs(array) > MAX_MAGNITUDE).any():
        raise ValueError(f"{name} needs finite numbers, up to 1e30")
    return array


def _numbers(name: str, values: ArrayLike) -> Matrix:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} needs an array of numbers, not {values!r:.80}") from None
