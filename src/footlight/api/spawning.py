"""Creating the entities that objects describe."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from footlight.api.crowd import Crowd, shaped
from footlight.api.entity import (
    E,
    EntityHandle,
    Owner,
    attach_described,
    copy_description,
    description,
)
from footlight.api.views import ComponentView, add_attribute
from footlight.core.diagnostics import is_built_in
from footlight.scene.components import Component
from footlight.scene.world import World


def create(scene: Owner, new: EntityHandle, parent: EntityHandle | None) -> int:
    """Return the row of the entity that `new` describes, and from now on is."""
    world, parts = scene.world, description(new)
    above = scene.row_of(parent or parts.get("parent"))
    scene.bind(new, row := world.create(parts.get("name", ""), above, None, new))
    try:
        _set_components(world, [row], parts)
        if new.__behaviour__ is not None or "attached" in parts:
            attach_described(new, parts.get("attached", ()))
    except Exception:
        world.destroy(row)
        raise
    return row


def _set_components(world: World, rows: list[int], parts: Mapping[str, object]) -> None:
    for key, part in parts.items():
        if isinstance(part, Component):
            if key not in world.component_types and not is_built_in(type(part)):
                add_attribute(EntityHandle, key, ComponentView)
            for row in rows:
                world.set(row, part)


def spawn(scene: Owner, prototype: E, given: Mapping[str, ArrayLike | None]) -> Crowd[E]:
    """Create a copy for each `position`; the other columns that are given have a row each too."""
    world, parts = scene.world, description(prototype)
    points = np.asarray(given["position"])
    count = len(points) if points.ndim > 1 or not points.size else 1
    columns = {
        name: shaped(name, values, count, 4 if name == "color" else 3)
        for name, values in given.items()
        if values is not None
    }
    if prototype.__behaviour__ is not None or "attached" in parts:
        rows = [create(scene, copy_description(prototype), None) for _ in range(count)]
    else:
        name, above = parts.get("name", ""), scene.row_of(parts.get("parent"))
        rows = [world.create(name, above, None, prototype) for _ in range(count)]
        _set_components(world, rows, parts)
    crowd: Crowd[E] = Crowd(scene, list(map(world.store.key, rows)))
    try:
        for column, values in columns.items():
            crowd.write(column, values)
    except ValueError:
        crowd.destroy()
        raise
    world.flush()
    return crowd
