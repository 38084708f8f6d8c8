"""The triangles of each kind of element, in pixels from its top left."""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from footlight.assets.font import Font
from footlight.core._native import BoxTree, place_glyphs
from footlight.core.vectors import BLACK, WHITE, Color, Vec4
from footlight.text.glyphs import WHITE_TEXEL, GlyphAtlas
from footlight.text.typesetting import MAX_CHARACTERS, TextBlock, cell_width
from footlight.ui.boxes import Box
from footlight.ui.components import (
    ANCHOR_POINTS,
    ButtonComponent,
    PanelComponent,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.lengths import Length, Size, to_units
from footlight.ui.materials import ATLAS, BoxTextures, Source
from footlight.ui.resources import Resources

PANEL_COLOR = Color(0.07, 0.08, 0.11, 0.88)
BUTTON_COLOR = Color(0.19, 0.4, 0.86)
DISABLED_COLOR = Color(0.33, 0.35, 0.4, 0.75)
BOLD_STROKE = 0.018
SHADOW_BLUR = 12.0
_SHADOW_STOPS = (0.0, 0.4, 0.7, 1.0)
_CELLS = list(product(range(3), repeat=2))
_LABEL = TextComponent(shadow=Color(0.0, 0.0, 0.0, 0.0), align="center")
_quad = struct.Struct("10f").pack
"""Its left, top, right and bottom; the same in the texture; and a letter's line top and flag."""
_ring = struct.Struct("5f").pack
"""An inset from a rounded box's edge, and the colour there. The outermost ring comes first."""


class VisualState(NamedTuple):
    """The run-time state that affects an element's appearance."""

    state: Literal["normal", "hover", "pressed", "disabled"] = "normal"
    focused: bool = False


class Tessellator:
    """Gives boxes their triangles, at `scale` pixels to the unit."""

    def __init__(
        self,
        tree: BoxTree,
        resources: Resources,
        textures: BoxTextures,
        visual: Callable[[Box], VisualState],
        frame: Callable[[int], int],
    ) -> None:
        self._tree, self._resources, self._textures = tree, resources, textures
        self._visual, self._frame = visual, frame
        self.atlas, self.scale = GlyphAtlas(), 1.0
        # Of the box that is being filled.
        self._size, self._scale = (0.0, 0.0), 1.0

    def fill(self, box: Box, width: float, height: float) -> None:
        """Add the triangles of a box of that size in pixels."""
        if not (box.block or (width and height)):
            return
        element, kind = box.table[box.row], box.kind
        self._size, self._scale = (width, height), 1.0 if box.area.region.texture else self.scale
        box.textures = []
        if kind is TextComponent:
            self._text(box, element, element.color)
        elif kind is ButtonComponent:
            self._button(box, element)
        elif kind is PanelComponent:
            textured = element.image or element.material or element.slice_material
            color = element.color or (WHITE if textured else PANEL_COLOR)
            self._panel(box, element, color, "image", shadow=True)
        else:
            self._picture(box, element)

    def _texture(self, box: Box, source: Source, filter: str, part: bool = False) -> int:
        box.textures.append(texture := self._textures.get(source, filter, part))
        return texture.number

    def _picture(self, box: Box, picture: PictureComponent) -> None:
        width, height = self._size
        if (image := self._resources.image(box.key, picture, "source")) is None:
            quad = _quad(0, 0, width, height, *WHITE_TEXEL, *WHITE_TEXEL, 0, 0)
            self._tree.add_quads(box.number, ATLAS, quad, picture.color)
            return
        left, top, right, bottom = picture.region
        if isinstance(picture, SpriteComponent):
            columns, rows = picture.columns, picture.rows
            row, column = divmod(self._frame(box.row) % (columns * rows), columns)
            across, down = (right - left) / columns, (bottom - top) / rows
            left, top = left + column * across, top + row * down
            right, bottom = left + across, top + down
        part = (left, top, right, bottom) != (0, 0, 1, 1)
        if picture.flip_x:
            left, right = right, left
        quad = _quad(0, 0, width, height, left, top, right, bottom, 0, 0)
        texture = self._texture(box, image, picture.filter, part)
        self._tree.add_quads(box.number, texture, quad, picture.color)

    def _button(self, box: Box, button: ButtonComponent) -> None:
        (state, focused), textured = self._visual(box), button.image or button.material
        color, field = button.color or (WHITE if textured else BUTTON_COLOR), "image"
        if getattr(button, f"{state}_image", None):
            color, field = getattr(button, f"{state}_color") or color, f"{state}_image"
        elif state == "hover":
            # A white or very light button cannot become lighter.
            lighter = _mixed(color, WHITE if min(color[:3]) < 0.85 else BLACK, 0.15)
            color = button.hover_color or lighter
        elif state == "pressed":
            color = button.pressed_color or _mixed(color, BLACK, 0.25)
        elif state == "disabled":
            color = button.disabled_color or DISABLED_COLOR
        self._panel(box, button, color, field, shadow=state not in ("pressed", "disabled"))
        if focused:
            self._stroke(box, button, -4 * self._scale, 2 * self._scale, WHITE._replace(a=0.9))
        label = button.text_color
        self._text(box, _LABEL, label._replace(a=label.a * 0.5) if state == "disabled" else label)

    def _panel(
        self, box: Box, panel: PanelComponent, color: Color, field: str, *, shadow: bool
    ) -> None:
        if panel.material or panel.slice_material or getattr(panel, field):
            self._nine_slice(box, panel, color, field)
            return
        radius, (r, g, b, a) = panel.radius * self._scale, panel.shadow
        if shadow and color.a and a:
            blur = min(SHADOW_BLUR * self._scale, min(self._size) / 5)
            rings = [_ring(-blur * (1 - n), r, g, b, a * n**2.5) for n in _SHADOW_STOPS]
            self._tree.add_rounded(box.number, radius, b"".join(rings), False, 0.45)
        if color.a:
            edge = _ring(-0.5, *color[:3], 0) + _ring(0.5, *color)
            self._tree.add_rounded(box.number, radius, edge, True, 0)
        # A transparent panel only groups its children, unless it asks for a border.
        bordered = color.a or panel.border_color != PanelComponent.border_color
        if bordered and panel.border and panel.border_color.a:
            self._stroke(box, panel, 0, panel.border * self._scale, panel.border_color)

    def _stroke(
        self, box: Box, panel: PanelComponent, inset: float, width: float, color: Color
    ) -> None:
        inner, (r, g, b, a) = inset + max(round(width), 1), color
        rings = _ring(inset - 0.5, r, g, b, 0) + _ring(inset + 0.5, r, g, b, a)
        rings += _ring(inner - 0.5, r, g, b, a) + _ring(inner + 0.5, r, g, b, 0)
        self._tree.add_rounded(box.number, panel.radius * self._scale, rings, False, 0)

    def _nine_slice(self, box: Box, panel: PanelComponent, color: Color, field: str) -> None:
        resources, tree = self._resources, self._tree
        image = resources.image(box.key, panel, field)
        middle = resources.material(box.key, panel, "material") or image
        edges = resources.material(box.key, panel, "slice_material") or middle
        texels = (image.width, image.height) if image else box.size
        slicing = panel.slices, panel.region, panel.slice_regions
        outer, centre = _slice_quads(self._size, self._scale, texels, box.area.size, *slicing)
        if any(panel.slices) and edges:
            tree.add_quads(box.number, self._texture(box, edges, panel.filter, True), outer, color)
        if middle:
            tree.add_quads(
                box.number, self._texture(box, middle, panel.filter, True), centre, color
            )

    def _text(self, box: Box, style: TextComponent, color: Color) -> None:
        if (block := box.block) is None:
            return
        tree, number, size = self._tree, box.number, box.text_size * self._scale
        image, stroke = block.font.image, BOLD_STROKE * size if style.bold else 0.0
        texture = ATLAS if image is None else self._texture(box, image, "glyphs")
        behind = letters = self._glyph_quads(block, style, size, stroke, False)
        if outlined := style.outline and image is None:
            behind = self._glyph_quads(
                block, style, size, stroke + style.outline * self._scale, True
            )
        r, g, b, a = style.shadow
        if a:
            tree.add_quads(number, texture, behind, (r, g, b, a * color[3]), round(size / 24) or 1)
        if outlined:
            tree.add_quads(number, texture, behind, style.outline_color)
        bottom = style.bottom_color or color
        tree.add_letters(number, texture, letters, color, bottom, block.line_height * size)
        self._warn(box, block.missing)

    def _glyph_quads(
        self, block: TextBlock, style: TextComponent, size: float, stroke: float, silhouette: bool
    ) -> bytes:
        font, lines, (width, room) = block.font, block.lines, self._size
        quads: list[bytes] = []
        height = block.line_height * size
        fraction, pitch = ANCHOR_POINTS[style.align or style.anchor][0], height * style.line_spacing
        first, below = (room - height - pitch * (len(lines) - 1)) / 2, 0
        for line in lines:
            left, top = (width - line.width * size) * fraction, first + below * pitch
            baseline, below = top + block.baseline * size, below + 1
            for face, ids, xs, ys in line.runs:
                if face is None:
                    quads += _cell_quads(font, ids, xs, size, left, top)
                    continue
                strike, stretch = self.atlas.strike(face, size * font.em, stroke, silhouette)
                quads.append(
                    place_glyphs(
                        strike, strike.steps, stretch, ids, xs, ys, size, left, top, baseline
                    )
                )
        return b"".join(quads)

    def _warn(self, box: Box, missing: str) -> None:
        resources = self._resources
        if len(box.table[box.row].text) > MAX_CHARACTERS:
            message = f"only the first {MAX_CHARACTERS:,} characters of a text are shown"
            resources.warn(box.key, "limit", message, "show a part of it at a time")
        elif self.atlas.overflowed:
            message = "there are too many large letters to draw at once"
            resources.warn(box.key, "limit", message, "use fewer or smaller ones")
        elif missing:
            message = f"the font has no letter for {missing[:12]!r}"
            resources.warn(box.key, "missing-glyph", message, "set a font that has it")
        elif resources.warnings:
            resources.warn(box.key)
        self.atlas.overflowed = False


@lru_cache(256)
def _slice_quads(
    size: Size,
    scale: float,
    texels: Size,
    view: Size,
    slices: tuple[Length, ...],
    region: Vec4,
    outer_regions: tuple[Vec4, ...],
) -> tuple[bytes, bytes]:
    """Return the eight outer quads of a nine-slice image, and the middle one."""
    cuts, coordinates = [], []
    for axis in (0, 1):
        near, far = (to_units(side, texels[axis], view) for side in slices[axis::2])
        # In a box too small for both edges, they shrink in proportion.
        factor = min(scale, size[axis] / (near + far or 1))
        cuts.append((0, round(near * factor), size[axis] - round(far * factor), size[axis]))
        (start, end), whole = region[axis::2], texels[axis] or 1
        coordinates.append((start, start + near / whole, end - far / whole, end))
    (xs, ys), (us, vs) = cuts, coordinates
    regions: list[Sequence[float]] = [(us[x], vs[y], us[x + 1], vs[y + 1]) for y, x in _CELLS]
    if len(outer_regions) == 8:
        regions = [*outer_regions[:4], region, *outer_regions[4:]]
    quads = [
        _quad(xs[x], ys[y], xs[x + 1], ys[y + 1], *own, 0, 0)
        for (y, x), own in zip(_CELLS, regions, strict=True)
    ]
    centre = quads.pop(4)
    return b"".join(quads), centre


def _cell_quads(
    font: Font, ids: list[int], xs: list[float], size: float, left: float, top: float
) -> Iterator[bytes]:
    """Yield the letters of a run in an image font."""
    for character, pen in zip(map(chr, ids), xs, strict=True):
        if character in font.cells:
            x, y = round(left) + pen * size, round(top)
            right = x + cell_width(font, character) * size
            yield _quad(x, y, right, y + size, *font.cells[character], top, 0)


def _mixed(color: Color, other: Color, fraction: float) -> Color:
    r, g, b = (a + (b - a) * fraction for a, b in zip(color[:3], other[:3], strict=True))
    return Color(r, g, b, color.a)
