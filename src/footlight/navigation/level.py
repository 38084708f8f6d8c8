"""A scene's navigation meshes, one for each size of agent, and where its entities stand."""

import math
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from footlight.core.events import Event
from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.navigation.components import NavMesh
from footlight.navigation.geometry import StaticGeometry
from footlight.navigation.mesh import AgentSize, Mesh
from footlight.physics.components import Body
from footlight.physics.system import Physics
from footlight.scene.colliders import StaticChanges, StaticCollider
from footlight.scene.world import World

DEFAULT_SETTINGS = NavMesh()
_CHARACTER = Body(type="character")
KEPT_MESHES = 64
"""Older ones than these last only while a walker uses them."""


class Footprint(NamedTuple):
    """Where an entity stands."""

    feet: Vec3
    radius: float = 0.0
    """Of a solid body that is no part of the mesh."""
    reach: float = 0.0
    """How far from `feet` the mesh may be, because a static body covers the ground."""


class Level:
    def __init__(self, world: World) -> None:
        self.world = world
        self.changed: Event[[Matrix]] = Event()
        """Called with the (n, 2, 3) boxes in which static bodies have changed."""
        self._geometry = StaticGeometry()
        self._changes: Callable[[], StaticChanges] | None = None
        self._meshes: WeakValueDictionary[object, Mesh] = WeakValueDictionary()
        self._latest: deque[Mesh] = deque(maxlen=KEPT_MESHES)

    @property
    def settings(self) -> NavMesh:
        return settings_of(self.world)

    def refresh(self) -> None:
        """Take in what has happened to the static bodies."""
        first = self._changes is None
        self._changes = self._changes or self.world.colliders.watch_static()
        if changes := self._changes():
            boxes = self._geometry.apply(changes)
            for mesh in self._meshes.values():
                mesh.invalidate(boxes)
            if not first:
                self.changed(boxes)

    def mesh(self, size: AgentSize, body: Body = _CHARACTER) -> Mesh:
        """Return the mesh for an agent of this size, of what that body collides with."""
        key = size, body.layer, body.collides_with, body.ignores
        if (mesh := self._meshes.get(key)) is None:
            mesh = self._meshes[key] = Mesh(self._geometry, size, partial(self._stops, body))
            self._latest.append(mesh)
        return mesh

    def default_mesh(self) -> Mesh:
        it = self.settings
        return self.mesh(AgentSize(it.radius, it.height, it.step_height, it.max_slope))

    def mesh_for(self, character: Any) -> Mesh:
        """Return a character's mesh. Its size is rounded, so that similar ones share one."""
        return self.mesh(size_of(character), character.component)

    def body(self, row: int) -> Any:
        """Return an entity's 3D physics body, or None."""
        return self.world.system(Physics).find(row) if Physics in self.world.systems else None

    def character(self, row: int) -> Any:
        body = self.body(row)
        return body if body and body.component.type == "character" else None

    def footprint(self, row: int) -> Footprint:
        position, body = Vec3(*self.world.store.matrix(row)[3::4]), self.body(row)
        if body is None or row in self.world.colliders.supplied:
            return Footprint(position)
        if (kind := body.component.type) == "character":
            return Footprint(position + body.feet_offset, body.radius)
        low, high = np.reshape(body.box(), (2, 3))
        feet, sides = Vec3(*(low + high) / 2).replace(y=low[1]), (high - low)[::2].tolist()
        if kind == "static":
            return Footprint(feet, reach=min(sides) / 2)
        return Footprint(position) if kind == "trigger" else Footprint(feet, math.hypot(*sides) / 2)

    def _stops(self, body: Body, collider: StaticCollider) -> bool:
        static = self.world.get(collider.row, Body)
        return meets(body, collider.layer) and (static is None or meets(static, body.layer))


def meets(body: Body, layer: str) -> bool:
    return layer not in body.ignores and (not body.collides_with or layer in body.collides_with)


def settings_of(world: World) -> NavMesh:
    return next(iter(world.enabled_rows(NavMesh).values()), DEFAULT_SETTINGS)


def size_of(character: Any) -> AgentSize:
    radius, height = (
        _rounded(max(it, 0.01), math.ceil) for it in (character.radius, character.height)
    )
    step = _rounded(character.step_height, math.floor)
    return AgentSize(radius, height, step, character.component.max_slope)


@lru_cache(maxsize=256)
def _rounded(length: float, direction: Callable[[float], int]) -> float:
    """Round to 0.05 between 0.24 and 2.4, and likewise in every other decade."""
    unit = 0.05 * 10.0 ** math.floor(math.log10(length / 0.24))
    return round(direction(round(length / unit, 3)) * unit, 9)
