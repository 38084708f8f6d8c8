"""A camera's `follow` and `orbit`."""

from dataclasses import replace
from typing import Any

from footlight.api.entity import with_entities
from footlight.api.views import ComponentView
from footlight.core.diagnostics import caller


class TrackingHandle(ComponentView):
    """A camera's `follow` or `orbit`. The component's fields are attributes of it."""

    __slots__ = ()

    @property
    def target(self) -> Any:
        """The entity that it tracks."""
        return with_entities(self.entity, self._component.target)

    @target.setter
    def target(self, target: object) -> None:
        self.entity.set(replace(self._component.changed(target=target), where=caller()))
