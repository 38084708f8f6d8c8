"""The system that animates sprites and makes their quads."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.graphics2d.materials import Style
from footlight.graphics2d.placement import BILLBOARDS, QUAD, Group
from footlight.graphics2d.quads import COLOR, EVERYTHING, FRAME, SHAPE, FlatSystem, QuadSystem
from footlight.graphics2d.sprites.components import Sprite3DComponent, SpriteState
from footlight.graphics2d.sprites.sheets import Sheet, cell_count, cell_in, faults, sheet_of
from footlight.scene.renderables import CHECKERS
from footlight.scene.world import World

_WHITE = Image.from_array([[255]])
_EPSILON = 1e-6
"""In frames. Sums of frame times fall just short of whole numbers."""


@dataclass(eq=False, slots=True)
class _Sprite:
    component: Sprite3DComponent
    handle: CacheHandle[Image | None] | None = None
    image: Image = _WHITE
    sheet: Sheet | None = None
    """None while it shows the whole of a plain or a placeholder image."""
    too_small: Image | None = None
    """Its source, if its cells do not fit in that."""
    rectangle: tuple[float, ...] = ()
    """The first six numbers of its quad."""
    grouped: bool = False
    """Whether the quad system has its present group."""
    quads: dict[int, bytes] = field(default_factory=dict)
    """Packed, by the frames that it has shown since its colour or shape changed."""
    frames: Sequence[int] = ()
    loop: bool = False
    rate: float = 0.0
    played: float = 0.0
    """In frames."""
    next_change: float = 1.0

    @property
    def frame(self) -> int:
        if not (frames := self.frames):
            return self.component.frame
        count = int(self.played + _EPSILON)
        return frames[count % len(frames) if self.loop else min(count, len(frames) - 1)]

    def cell(self, frame: int) -> tuple[int, int, int, int]:
        if self.sheet is None:
            return 0, 0, self.image.width, self.image.height
        return cell_in(self.component, self.sheet, frame)

    @property
    def finished(self) -> bool:
        return bool(self.frames) and not self.loop and self.played + _EPSILON >= len(self.frames)


class SpriteSystem(FlatSystem):
    state, components = SpriteState, (Sprite3DComponent,)
    effects: ClassVar = {
        "color": COLOR,
        **dict.fromkeys(("frame", "animations", "playing", "speed"), FRAME),
        **dict.fromkeys(("flip_x", "flip_y", "size", "pivot", "pixels_per_unit", "order"), SHAPE),
        **dict.fromkeys(("y_sort", "parallax", "billboard", "filter", "lit", "layer"), SHAPE),
    }

    def __init__(self, world: World, library: Library) -> None:
        self.sprites: dict[int, _Sprite] = {}
        self._running: dict[int, _Sprite] = {}
        super().__init__(world, library)

    def refresh(self, row: int, component: Sprite3DComponent, effects: int) -> None:
        if (sprite := self.sprites.get(row)) is None:
            sprite = self.sprites[row] = _Sprite(component)
        old, sprite.component = sprite.component, component
        if effects == EVERYTHING:
            self._load(sprite, old)
        if effects & (COLOR | SHAPE):
            sprite.quads = {}
        if effects & SHAPE:
            self._lay_out(row, sprite)
        if effects & FRAME:
            self._animate(row, sprite, restart=old.playing != component.playing)

    def _load(self, sprite: _Sprite, old: Sprite3DComponent) -> None:
        c = sprite.component
        if isinstance(source := c.source, str):
            if sprite.handle is None or old.source != source:
                sprite.handle = self.library.handle(Image, source, c.where)
            source = sprite.handle.value
        else:
            sprite.handle = None
        sprite.sheet = sheet = sheet_of(c, source) if source else None
        sprite.image = source if source and sheet else _WHITE if c.source is None else CHECKERS
        sprite.too_small = None if sheet else source

    def _animate(self, row: int, sprite: _Sprite, *, restart: bool) -> None:
        component = sprite.component
        animation = component.animations.get(component.playing)
        every = range(cell_count(component))
        sprite.frames = (animation.frames or every) if animation else ()
        sprite.loop, sprite.rate = (
            (animation.loop, animation.fps * component.speed) if animation else (False, 0)
        )
        self.seek(row, 0.0 if restart else sprite.played)
        self.report(row, list(faults(component, sprite.too_small)))

    def forget(self, row: int) -> None:
        self.sprites.pop(row, None)
        self._running.pop(row, None)

    def seek(self, row: int, frames: float) -> None:
        sprite, self.dirty[row] = self.sprites[row], None
        sprite.played, sprite.next_change = frames, int(frames + _EPSILON) + 1 - _EPSILON
        if sprite.frames and not sprite.finished:
            self._running[row] = sprite
        else:
            self._running.pop(row, None)

    def update(self, dt: float) -> None:
        world, disabled, ended = self.world, self.world.disabled, []
        for row, sprite in self._running.items():
            if row not in disabled:
                sprite.played = played = sprite.played + sprite.rate * dt
                if played >= sprite.next_change:
                    before, now, length = (
                        round(sprite.next_change) - 1,
                        int(played + _EPSILON),
                        len(sprite.frames),
                    )
                    sprite.next_change, self.dirty[row] = now + 1 - _EPSILON, None
                    if now // length > before // length:
                        ended.append((world.ids[row], row, sprite, sprite.component.playing))
        for _, row, sprite, _ in ended:
            if not sprite.loop:
                del self._running[row]
        for _, row, sprite, name in sorted(ended):
            # An earlier handler may have destroyed it, or given it another animation.
            if self.sprites.get(row) is sprite and sprite.component.playing == name:
                world.emit(row, "animation_loop" if sprite.loop else "animation_end", name)

    def redraw(self, row: int, quads: QuadSystem) -> None:
        sprite = self.sprites[row]
        group, sprite.grouped = None if sprite.grouped else self._group(row, sprite, quads), True
        if (quad := sprite.quads.get(frame := sprite.frame)) is None:
            quad = sprite.quads[frame] = QUAD.pack(
                *sprite.rectangle, *sprite.cell(frame), *sprite.component.color
            )
        quads.set((self, row), group, quad)

    def _group(self, row: int, sprite: _Sprite, quads: QuadSystem) -> bytes:
        c, (w, _, x, _, h, y) = sprite.component, sprite.rectangle
        style = Style(sprite.image, c.filter, c.lit, c.layer, c.on_top, c.cast_shadows)
        [renderable] = quads.use_styles((self, row), (style,))
        # What casts a shadow into the view may lie outside it.
        radius = math.inf if c.cast_shadows else math.hypot(abs(x) + abs(w), abs(y) + abs(h))
        return Group(
            self.world.store.key(row), self.world.ids[row], row, renderable, quads=1,
            order=c.order, y_sort=c.y_sort, billboard=BILLBOARDS[c.billboard],
            snap=c.filter == "pixels", snap_x=x, snap_y=y, radius=radius,
            parallax_x=c.parallax.x, parallax_y=c.parallax.y,
        ).pack()  # fmt: skip

    def save_state(self) -> Mapping[int, SpriteState]:
        return {row: SpriteState(s.played) for row, s in self.sprites.items() if s.played}

    def load_state(self, states: Mapping[int, SpriteState]) -> None:
        for row in self.sprites:
            self.seek(row, max(states[row].played, 0.0) if row in states else 0.0)

    @staticmethod
    def faults_in_assets(world: World, library: Library) -> Iterator[Diagnostic]:
        for sprite in world.table(Sprite3DComponent).rows.values():
            source = sprite.source
            yield from faults(
                sprite, library.get(Image, source) if isinstance(source, str) else source
            )

    def _lay_out(self, row: int, sprite: _Sprite) -> None:
        c, sheet, sprite.grouped = sprite.component, sprite.sheet, False
        width, height = (side / c.pixels_per_unit for side in sheet[2:]) if sheet else (1.0, 1.0)
        width, height = c.size or (width, height)
        width, height = -width if c.flip_x else width, -height if c.flip_y else height
        x, y = -c.pivot.x * width, -c.pivot.y * height
        sprite.rectangle = width, 0, x, 0, height, y
        left, bottom = x + min(width, 0), y + min(height, 0)
        self.world.render.extents[row] = np.array(
            [(left, bottom, 0.0), (left + abs(width), bottom + abs(height), 0.0)]
        )
