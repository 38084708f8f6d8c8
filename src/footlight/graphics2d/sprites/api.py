"""An object that shows a sprite."""

from collections.abc import Mapping

from footlight.api.entity import write_field
from footlight.api.objects import Object
from footlight.core.diagnostics import suggest
from footlight.graphics2d.sprites.components import Sprite3DComponent, SpriteAnimation
from footlight.graphics2d.sprites.system import SpriteSystem


class Sprite3D(Object, component=Sprite3DComponent):
    """An image in the world, or one cell of a sheet, with named animations."""

    __slots__ = ()
    animations: Mapping[str, SpriteAnimation]
    playing: str

    @property
    def frame(self) -> int:
        """The cell that it shows now. Setting it stops the animation."""
        system = self._system
        return system.sprites[self._row].frame if system else self._sprite.frame

    @frame.setter
    def frame(self, frame: int) -> None:
        if self.playing or not write_field(self, Sprite3DComponent, "frame", frame):
            self._set(self._sprite.changed(frame=frame, playing=""))

    @property
    def finished(self) -> bool:
        """Whether it has come to the end of an animation that does not loop."""
        return (system := self._system) is not None and system.sprites[self._row].finished

    def play(self, name: str, *, restart: bool = False) -> None:
        """Show one of its `animations`. Without `restart`, one that is `playing` goes on."""
        if name not in self.animations:
            fix = suggest(name, self.animations, "add it to `animations`")
            raise ValueError(f"{self} has no animation {name!r}: {fix}")
        if name != self.playing:
            self.playing = name
        elif restart and (system := self._system):
            system.seek(self._row, 0.0)

    def stop(self) -> None:
        """Stop on the present cell."""
        self.frame = self.frame

    @property
    def _sprite(self) -> Sprite3DComponent:
        return self.get(Sprite3DComponent) or Sprite3DComponent()

    @property
    def _system(self) -> SpriteSystem | None:
        running = self._row and self.scene.library and self.get(Sprite3DComponent)
        return self._world.system(SpriteSystem) if running else None
