"""A spatial sound's gizmo."""

from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos

NEAR_COLOR, FAR_COLOR = (0.75, 0.55, 1.0), (0.75, 0.55, 1.0, 0.5)


def draw_ranges(entity: EntityHandle, sound: Any, gizmos: Gizmos) -> None:
    """Draw where it starts to fade, and where it is silent."""
    center = entity.scene.world.matrix(entity.scene.row_of(entity))[:3, 3].tolist()
    for field, color in ("near", NEAR_COLOR), ("far", FAR_COLOR):
        gizmos.sphere(center, getattr(sound, field), color=color)
        gizmos.radius_handles(field, center)
