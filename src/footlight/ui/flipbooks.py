"""The progress of sprites' animations."""

from collections.abc import Callable, Sequence

from footlight.scene.world import World
from footlight.ui.components import SpriteComponent


class Flipbooks:
    """`repaint` is called with the row of each sprite that comes to show another cell."""

    def __init__(self, world: World, repaint: Callable[[int], None]) -> None:
        self._world, self._repaint = world, repaint
        self._sprites = world.table(SpriteComponent).rows
        self.played: dict[int, float] = {}
        """By the row of each sprite that has been started: how many frames it has played."""
        self._frames: dict[int, tuple[int, ...]] = {}

    def follow(self, row: int) -> None:
        """Start, restart or stop a sprite's animation, as its component now says."""
        if (sprite := self._sprites.get(row)) is None or not sprite.fps:
            self.played.pop(row, None)
            self._frames.pop(row, None)
        elif self._frames.get(row) != sprite.frames:
            self._frames[row] = sprite.frames
            self.seek(row, 0.0)

    def seek(self, row: int, frames: float) -> None:
        self.played[row] = frames
        self._repaint(row)

    def frame(self, row: int) -> int:
        """Return the cell that a sprite shows now."""
        sprite = self._sprites[row]
        if row not in self.played:
            return sprite.frame
        frames, count = _sequence(sprite), int(self.played[row] + 1e-6)
        return frames[count % len(frames) if sprite.loop else min(count, len(frames) - 1)]

    def playing(self, row: int) -> bool:
        sprite, played = self._sprites[row], self.played.get(row)
        return played is not None and (sprite.loop or played + 1e-6 < len(_sequence(sprite)))

    def update(self, dt: float) -> None:
        played, sprites = self.played, self._sprites
        for row in list(played):
            if (before := played.get(row)) is None:  # A handler has stopped it.
                continue
            if row in self._world.disabled:
                continue
            if (sprite := sprites[row]).loop or self.playing(row):
                now = played[row] = before + sprite.fps * dt
                if (now + 1e-6) // 1 != (before + 1e-6) // 1:
                    self._repaint(row)
                    if not (sprite.loop or self.playing(row)):
                        self._world.emit(row, "sprite_end")


def _sequence(sprite: SpriteComponent) -> Sequence[int]:
    return sprite.frames or range(sprite.columns * sprite.rows)
