"""Where a sprite's cells lie in its image, and what may be wrong with them."""

from collections.abc import Iterator
from typing import NamedTuple

from footlight.assets.image import Image
from footlight.core.diagnostics import Diagnostic, suggest
from footlight.graphics2d.sprites.components import Sprite3DComponent


class Sheet(NamedTuple):
    """The first cell, in pixels."""

    left: int
    top: int
    width: int
    height: int


def sheet_of(sprite: Sprite3DComponent, image: Image) -> Sheet | None:
    """Return None if its cells do not fit in the image."""
    left, top, width, height = map(round, sprite.region or (0, 0, image.width, image.height))
    inside = min(left, top) >= 0 and left + width <= image.width and top + height <= image.height
    border, gap = 2 * sprite.margin - sprite.spacing, sprite.spacing
    width, height = (width - border) // sprite.columns - gap, (height - border) // sprite.rows - gap
    sheet = Sheet(left + sprite.margin, top + sprite.margin, width, height)
    return sheet if inside and min(width, height) > 0 else None


def faults(sprite: Sprite3DComponent, image: Image | None) -> Iterator[Diagnostic]:
    def error(message: str, fix: str) -> Diagnostic:
        return Diagnostic("error", sprite.where, "bad-value", f"sprite3d {message}", fix)

    if image is not None and sheet_of(sprite, image) is None:
        fix = "correct its region, columns, rows, margin or spacing"
        yield error(f"has cells that do not fit in its {image.width}×{image.height} image", fix)
    count = sprite.columns * sprite.rows
    last = max([sprite.frame, *(max(a.frames, default=0) for a in sprite.animations.values())])
    if last >= count:
        fix = f"use cells from 0 to {count - 1}, or set columns and rows"
        yield error(f"names cell {last}, past its sheet of {sprite.columns}×{sprite.rows}", fix)
    if sprite.playing and sprite.playing not in sprite.animations:
        fix = suggest(sprite.playing, sprite.animations, "add it to `animations`")
        yield error(f"has no animation {sprite.playing!r}", fix)
