"""Making a crowd of copies of one description."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from footlight.api.crowd import Crowd, E, shaped
from footlight.api.objects import Object

if TYPE_CHECKING:
    from footlight.api.scene import Scene


def spawn(scene: "Scene", prototype: E, given: Mapping[str, ArrayLike | None]) -> Crowd[E]:
    """Create a copy for each `position`; the other columns that are given have a row each too."""
    world, parts = scene.world, prototype._parts
    points = np.asarray(given["position"])
    count = len(points) if points.ndim > 1 or not points.size else 1
    columns = {
        name: shaped(name, values, count, 4 if name == "color" else 3)
        for name, values in given.items()
        if values is not None
    }
    if prototype._behaviour is not None or "scripts" in parts:
        rows = [scene._create(_copy(prototype), None) for _ in range(count)]
    else:
        name, above = parts.get("name", ""), scene.row_of(parts.get("parent"))
        rows = [world.create(name, above, None, prototype) for _ in range(count)]
        for kind, component in parts.items():
            for row in rows if type(kind) is not str else ():
                world.tables[kind].set(row, component)
    crowd: Crowd[E] = Crowd(scene, list(map(world.store.key, rows)))
    try:
        for column, values in columns.items():
            crowd._write(column, values)
    except ValueError:
        crowd.destroy()
        raise
    world.settled()
    return crowd


def own_copy(value: Any) -> Any:
    """Return an attribute as a copy of its script gets it: with a container of its own."""
    return value.copy() if isinstance(value, list | dict | set | np.ndarray) else value


def _copy(prototype: E) -> E:
    """Return a description with the same values, and lists and scripts of its own."""
    twin = type(prototype).__new__(type(prototype))
    twin._scene = twin._first = None
    twin._parts = dict(prototype._parts)
    pairs: list[tuple[Any, Any]] = [(prototype, twin)]
    if "scripts" in twin._parts:
        twin._parts["scripts"] = list(map(copy.copy, prototype._parts["scripts"]))
        pairs += zip(prototype._parts["scripts"], twin._parts["scripts"], strict=True)
    for original, new in pairs:
        for name, value in vars(original).items() if getattr(original, "_behaviour", None) else ():
            if name != "_hash":
                setattr(new, name, own_copy(value))
    for name in ("position", "rotation", "scale", "visible") if isinstance(twin, Object) else ():
        setattr(twin, name, getattr(prototype, name))
    return twin
