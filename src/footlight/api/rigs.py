"""A camera's `follow`, `orbit` and `fly`."""

from dataclasses import replace
from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.parts import ComponentAttribute, ComponentView
from footlight.core.data import EntityRef
from footlight.core.diagnostics import caller
from footlight.scene.rigs import Fly, Follow, Orbit


class TrackingHandle(ComponentView):
    __slots__ = ()

    @property
    def target(self) -> Any:
        """The entity that it tracks, also where a file named that by its id."""
        target = self._component.target
        if isinstance(target, EntityRef) and self.entity.alive:
            return self.entity.scene.by_id(target.id)
        return target

    @target.setter
    def target(self, target: object) -> None:
        self.entity.set(replace(self._component.changed(target=target), where=caller()))


class FollowHandle(TrackingHandle):
    __slots__ = ()
    _kind = Follow


class OrbitHandle(TrackingHandle):
    __slots__ = ()
    _kind = Orbit


class FlyHandle(ComponentView):
    __slots__ = ()
    _kind = Fly


class Rigged(EntityHandle):
    __slots__ = ()
    follow = ComponentAttribute(FollowHandle)
    orbit = ComponentAttribute(OrbitHandle)
    fly = ComponentAttribute(FlyHandle)
