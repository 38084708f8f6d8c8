"""A camera's `follow`, `orbit` and `fly`."""

from footlight.api.entity import EntityHandle
from footlight.api.parts import Part, PartAttribute
from footlight.scene.rigs import Fly, Follow, Orbit


class FollowHandle(Part):
    __slots__ = ()
    _kind = Follow


class OrbitHandle(Part):
    __slots__ = ()
    _kind = Orbit


class FlyHandle(Part):
    __slots__ = ()
    _kind = Fly


class Rigged(EntityHandle):
    __slots__ = ()
    follow = PartAttribute(FollowHandle)
    orbit = PartAttribute(OrbitHandle)
    fly = PartAttribute(FlyHandle)
