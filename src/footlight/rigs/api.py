"""A camera's `follow`, `orbit` and `first_person`."""

from dataclasses import replace
from typing import Any

from footlight.api.entity import with_entities
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.api.views import ComponentView
from footlight.core.diagnostics import caller
from footlight.rigs.first_person import BODY_SIZE, EYE_SHARE


class TrackingHandle(ComponentView):
    """A `follow`, `orbit` or `first_person` rig. The component's fields are attributes of it."""

    __slots__ = ()

    @property
    def target(self) -> Any:
        """The entity that it tracks."""
        return with_entities(self.entity, self._component.target)

    @target.setter
    def target(self, target: object) -> None:
        self.entity.set(replace(self._component.changed(target=target), where=caller()))


def draw_first_person(entity: Object, rig: Any, gizmos: Gizmos) -> None:
    """Draw a line to the target, or else to the feet."""
    eye = entity.world_position
    if isinstance(rig.target, Object):
        gizmos.line(eye, rig.target.world_position)
    else:
        feet = eye - (0, rig.eye_height or BODY_SIZE.y * EYE_SHARE, 0)
        gizmos.line(eye, feet)
        gizmos.circle(feet, BODY_SIZE.x / 2)
