"""The system that lays out text and makes the quads of its glyphs."""

import math
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.font import Font
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.libraries import missing_library, require_library
from footlight.graphics2d.materials import FIELD_RANGE, Style
from footlight.graphics2d.placement import BILLBOARDS, Group
from footlight.graphics2d.quads import COLOR, FlatSystem, QuadSystem
from footlight.graphics2d.text.atlas import EM, DistanceAtlas, Glyph
from footlight.graphics2d.text.components import Text3DComponent
from footlight.scene.world import World

if TYPE_CHECKING:
    from footlight.text.typesetting import TextBlock, Typesetter

_BUILT_IN_FONT = Font()
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
_shape, _color = struct.Struct("10f").pack, struct.Struct("4f").pack
"""The two parts of a `QUAD`."""
_LETTER, _PICTURE, _OUTLINE = range(3)
_Shapes = list[tuple[bytes, int]]
"""Quads without their colours, and which of those three each is."""


class TextSystem(FlatSystem):
    components = (Text3DComponent,)
    modules = "footlight.text.typesetting", "uniseg.graphemecluster", "uniseg.linebreak"
    effects: ClassVar = {"color": COLOR, "outline_color": COLOR}

    def __init__(self, world: World, library: Library) -> None:
        self._fonts: dict[int, tuple[str, CacheHandle[Font | None]]] = {}
        self._blocks: dict[int, TextBlock] = {}
        self._shapes: dict[int, _Shapes] = {}
        super().__init__(world, library)

    @cached_property
    def _typesetter(self) -> "Typesetter":
        from footlight.text.typesetting import Typesetter  # It loads HarfBuzz and Pillow.

        return Typesetter()

    @cached_property
    def _atlas(self) -> DistanceAtlas:
        return DistanceAtlas()

    def refresh(self, row: int, component: Text3DComponent, effects: int) -> None:
        if effects == COLOR:
            return
        self._shapes.pop(row, None)
        c, font = component, component.font
        if isinstance(font, str):
            if row not in self._fonts or self._fonts[row][0] != font:
                self._fonts[row] = font, self.library.handle(Font, font, c.where)
            font = self._fonts[row][1].value
        else:
            self._fonts.pop(row, None)
        if self._typesetter.blank:
            require_library("uharfbuzz", c.where, self.library.report)
        limit = None if c.width is None else c.width / c.size
        block = self._blocks[row] = self._typesetter.layout(
            c.text, font or _BUILT_IN_FONT, limit, None
        )
        width = block.width * c.size
        height = block.line_height * (1 + c.line_spacing * (len(block.lines) - 1)) * c.size
        left, bottom = -c.pivot.x * width, -c.pivot.y * height
        self.world.render.extents[row] = np.array(
            [(left, bottom, 0), (left + width, bottom + height, 0)]
        )
        message = f"the font has no letter for {block.missing[:12]!r}"
        fix = "set a font that has it"
        self.report(
            row,
            [Diagnostic("warning", c.where, "missing-glyph", message, fix)]
            if block.missing
            else [],
        )

    @staticmethod
    def faults_in(world: World) -> list[Diagnostic]:
        texts = world.table(Text3DComponent).rows.values()
        return missing_library("uharfbuzz", (text.where for text in texts))

    def forget(self, row: int) -> None:
        self._fonts.pop(row, None)
        self._blocks.pop(row, None)
        self._shapes.pop(row, None)

    def prepare(self) -> None:
        if self.dirty:
            super().prepare()
            self._atlas.publish()

    def redraw(self, row: int, quads: QuadSystem) -> None:
        c, groups = self.table.rows[row], None
        if row not in self._shapes:
            groups, self._shapes[row] = self._shape(row, c, quads)
        alpha, (r, g, b, a) = c.color.a, c.outline_color
        colors = _color(*c.color), _color(1, 1, 1, alpha), _color(r, g, b, a * alpha)
        packed = b"".join([shape + colors[kind] for shape, kind in self._shapes[row]])
        quads.set((self, row), groups, packed)

    def _shape(self, row: int, c: Text3DComponent, quads: QuadSystem) -> tuple[bytes, _Shapes]:
        """Return a text's packed groups, and their quads."""
        block, size = self._blocks[row], c.size
        (left, bottom, _), (right, top, _) = self.world.render.extents[row].tolist()
        dilation = 0 if block.font.image else round(c.outline * EM / FIELD_RANGE * 255) << 15
        outlines: dict[Image, _Shapes] = {}
        letters: dict[Image, _Shapes] = {}
        em = size * (1 if block.font.image else block.font.em)
        for (image, (u, v, w, h), x0, y0, width, height, colored), x, y in self._glyphs(c, block):
            x, y = left + x * size + x0 * em, top + y * size + y0 * em
            quad = width * em, 0, x, 0, height * em, y, u, v, w
            kind = _PICTURE if colored else _LETTER
            letters.setdefault(image, []).append((_shape(*quad, h), kind))
            if dilation:
                outlines.setdefault(image, []).append((_shape(*quad, h + dilation), _OUTLINE))
        # All outlines come first, or one would cover the letter beside it.
        parts, filter = (
            [*outlines.items(), *letters.items()],
            "smooth" if block.font.image else "distance",
        )
        styles = [
            Style(image, filter, c.lit, c.layer, c.on_top, c.cast_shadows) for image, _ in parts
        ]
        renderables = quads.use_styles((self, row), styles)
        radius = (
            math.inf if c.cast_shadows else math.hypot(max(-left, right), max(-bottom, top)) + size
        )
        entity = self.world.store.key(row), self.world.ids[row], row
        groups = (
            Group(
                *entity,
                renderables[rank],
                len(packed),
                rank,
                c.order,
                False,
                BILLBOARDS[c.billboard],
                radius=radius,
            ).pack()
            for rank, (_, packed) in enumerate(parts)
        )
        return b"".join(groups), [shape for _, shapes in parts for shape in shapes]

    def _glyphs(
        self, c: Text3DComponent, block: "TextBlock"
    ) -> Iterator[tuple[Glyph, float, float]]:
        """Yield each glyph with its pen, from the top left and relative to the font size."""
        for number, line in enumerate(block.lines):
            left = (block.width - line.width) * _ALIGNMENTS[c.align]
            baseline = -block.baseline - number * block.line_height * c.line_spacing
            for face, ids, xs, ys in line.runs:
                for id, x, y in zip(ids, xs, ys, strict=True):
                    if glyph := self._atlas[face, id] if face else _image_glyph(block, chr(id)):
                        yield glyph, left + x, baseline + y


def _image_glyph(block: "TextBlock", character: str) -> Glyph | None:
    from footlight.text.typesetting import cell_width

    if (image := block.font.image) is None or character not in block.font.cells:
        return None
    sides = image.width, image.height
    left, top, right, bottom = map(round, np.multiply(block.font.cells[character], sides * 2))
    cell = left, top, right - left, max(bottom - top, 0)
    return Glyph(image, cell, 0, block.baseline - 1, cell_width(block.font, character), 1, False)
