"""How far a camera can get from its target before a wall is in the way."""

from typing import Any

from footlight.core.vectors import Vec3
from footlight.scene.world import World

MAX_STEPS = 24
"""Through bodies that are no walls, on the whole way."""
TOUCHING = 1e-3


def clear_distance(world: World, target: int, start: Vec3, end: Vec3, radius: float) -> float:
    """Return how far a sphere gets from `start` toward `end`.

    It passes what is no wall. It may start against a wall, or within one, and leave that.
    """
    reach, way = start.distance(end), (end - start).normalized()
    kind = world.component_types.get("body")
    if kind is None or not (world.table(kind).rows or world.colliders.supplied):
        return reach
    ignored: Any = world.wrap(world.ids[target])
    scene, step = ignored.scene, max(radius, reach / MAX_STEPS)
    done = 0.0
    while done < reach:
        hit = scene.shapecast(radius, start + way * done, way, reach - done, ignore=ignored)
        if hit is None:
            break
        done += float(hit.distance)
        if not _is_wall(world, hit.entity, target):
            ignored = hit.entity
        elif hit.distance > TOUCHING:
            return done
        # The sphere overlaps something here, so only a ray can tell what the next step crosses.
        hit = scene.raycast(start + way * done, way, step, ignore=ignored)
        if hit and hit.distance > TOUCHING and _is_wall(world, hit.entity, target):
            ahead = done + float(hit.distance)
            return max(ahead - radius, ahead / 2)
        done += step
    return reach


def _is_wall(world: World, entity: Any, target: int) -> bool:
    """Tell whether it is static or kinematic, and no part of the target."""
    row = world.rows[entity.id]
    if row == target or world.descends(row, target):
        return False
    kind = getattr(world.get(row, world.component_types["body"]), "type", "static")
    return kind == "static" or (kind == "kinematic" and not world.descends(target, row))
