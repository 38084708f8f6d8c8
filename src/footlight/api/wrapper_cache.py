"""The wrappers of meshes and scripts, which queries and events ask for many times a frame."""

from collections.abc import Callable

from footlight.api.entity import EntityHandle
from footlight.scene.components import CameraComponent, MeshComponent
from footlight.scene.world import World


class WrapperCache(dict[int, EntityHandle]):
    """Looking up a row gives what `wrap` does, which stores those that only an event can change."""

    def __init__(self, world: World, wrap: Callable[[int], EntityHandle]) -> None:
        self._world, self._wrap, self._watching = world, wrap, False
        self.find = self.__getitem__

    def __missing__(self, row: int) -> EntityHandle:
        return self._wrap(row)

    def store(self, row: int, wrapper: EntityHandle) -> None:
        if not self._watching:
            self._watching = True
            self._world.destroyed.add(self.forget)
            for kind in CameraComponent, MeshComponent:
                self._world.table(kind).changed.add(self.forget)
        self[row] = wrapper

    def forget(self, row: int) -> None:
        self.pop(row, None)
