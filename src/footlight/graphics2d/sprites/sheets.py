"""Where a sprite's cells lie in its image, and what may be wrong with them."""

from collections.abc import Iterable, Iterator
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


def _inside(rectangle: Iterable[float], image: Image) -> bool:
    left, top, width, height = map(round, rectangle)
    fits = 0 < width <= image.width - left and 0 < height <= image.height - top
    return fits and min(left, top) >= 0


def named_cells(sprite: Sprite3DComponent) -> list[Sheet]:
    """Return its `cells`, if they are in use."""
    return [] if sprite.region else [Sheet(*map(round, cell)) for cell in sprite.cells.values()]


def cell_count(sprite: Sprite3DComponent) -> int:
    return (0 if sprite.region else len(sprite.cells)) or sprite.columns * sprite.rows


def sheet_of(sprite: Sprite3DComponent, image: Image) -> Sheet | None:
    """Return None if its cells do not fit in the image."""
    if cells := named_cells(sprite):
        return cells[0] if all(_inside(cell, image) for cell in cells) else None
    left, top, width, height = map(round, sprite.region or (0, 0, image.width, image.height))
    inside = _inside((left, top, width, height), image)
    border, gap = 2 * sprite.margin - sprite.spacing, sprite.spacing
    width, height = (width - border) // sprite.columns - gap, (height - border) // sprite.rows - gap
    sheet = Sheet(left + sprite.margin, top + sprite.margin, width, height)
    return sheet if inside and min(width, height) > 0 else None


def cell_in(sprite: Sprite3DComponent, sheet: Sheet, frame: int) -> tuple[int, int, int, int]:
    """Return a cell's left, top, width and height. A frame past the last is the last."""
    frame, (left, top, width, height) = min(frame, cell_count(sprite) - 1), sheet
    if sprite.cells and not sprite.region:
        return named_cells(sprite)[frame]
    (down, across), gap = divmod(frame, sprite.columns), sprite.spacing
    return left + across * (width + gap), top + down * (height + gap), width, height


def cell_of(sprite: Sprite3DComponent, image: Image, frame: int) -> tuple[int, int, int, int]:
    """Like `cell_in`, with the whole image where the cells do not fit."""
    sheet = sheet_of(sprite, image)
    return cell_in(sprite, sheet, frame) if sheet else (0, 0, image.width, image.height)


def faults(sprite: Sprite3DComponent, image: Image | None) -> Iterator[Diagnostic]:
    def error(message: str, fix: str) -> Diagnostic:
        return Diagnostic("error", sprite.where, "bad-value", f"sprite3d {message}", fix)

    if image is not None and sheet_of(sprite, image) is None:
        fix = "correct its region, cells, columns, rows, margin or spacing"
        yield error(f"has cells that do not fit in its {image.width}×{image.height} image", fix)
    count = cell_count(sprite)
    last = max([sprite.frame, *(max(a.frames, default=0) for a in sprite.animations.values())])
    if last >= count:
        fix = f"use cells from 0 to {count - 1}, or set columns and rows"
        size = f"{count} cells" if named_cells(sprite) else f"{sprite.columns}×{sprite.rows}"
        yield error(f"names cell {last}, past its sheet of {size}", fix)
    if sprite.playing and sprite.playing not in sprite.animations:
        fix = suggest(sprite.playing, sprite.animations, "add it to `animations`")
        yield error(f"has no animation {sprite.playing!r}", fix)
