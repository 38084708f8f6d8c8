"""The system that gives a scene a canvas once it has an element."""

from functools import partial
from typing import TYPE_CHECKING

from footlight.assets.library import Library
from footlight.scene.world import System, World
from footlight.ui.components import ELEMENTS, Element

if TYPE_CHECKING:
    from footlight.ui.canvas import Canvas


class Interface(System):
    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._canvas: Canvas | None = None
        for kind in ELEMENTS:
            world.table(kind).changed.add(partial(self._changed, kind), self)
            for row in world.table(kind).rows:
                self._changed(kind, row)

    @property
    def canvas(self) -> "Canvas":
        if self._canvas is None:
            from footlight.ui.canvas import Canvas

            self._canvas = Canvas(self.world, self.library)
            self.world.overlays[Interface] = self._canvas.overlays
        return self._canvas

    def update(self, dt: float) -> None:
        if self._canvas is not None:
            self._canvas.update(dt)

    def reloaded(self) -> None:
        if self._canvas is not None:
            self._canvas.reloaded()

    def close(self) -> None:
        for kind in ELEMENTS:
            self.world.table(kind).changed.remove(self)
        if self._canvas is not None:
            self._canvas.close()
            del self.world.overlays[Interface]

    def _changed(self, kind: type[Element], row: int) -> None:
        self.canvas.take((row, kind), self.world.get(row, kind))
