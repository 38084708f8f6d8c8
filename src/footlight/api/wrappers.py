"""Which wrapper class an entity gets."""

from footlight.api.entity import EntityHandle
from footlight.api.objects import Camera, Light, Mesh, Object
from footlight.api.particles import Particles
from footlight.api.ui import Button, Panel, Picture, Sprite, Text
from footlight.scene.world import World

WRAPPERS: tuple[type[EntityHandle], ...] = (
    Camera,
    Mesh,
    Light,
    Button,
    Panel,
    Sprite,
    Picture,
    Text,
    Particles,
    Object,
    EntityHandle,
)
"""The narrowest first."""


def fits(kind: type[EntityHandle], world: World, row: int) -> bool:
    """Tell whether an entity has what a wrapper class needs."""
    if kind._primary is not None:
        return world.get(row, kind._primary) is not None
    return not issubclass(kind, Object) or world.store.placed(row)


def narrowest(world: World, row: int) -> type[EntityHandle]:
    return next(kind for kind in WRAPPERS if fits(kind, world, row))
