"""The meshes of each kind of element."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from footlight.assets.material import MaterialAsset
from footlight.core.render_state import ADD, ALPHA
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.ui.components import (
    ButtonComponent,
    PanelComponent,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.glyphs import WHITE_TEXEL, GlyphAtlas
from footlight.ui.layout import ANCHOR_POINTS, Box
from footlight.ui.lengths import Size, to_units
from footlight.ui.resources import Resources
from footlight.ui.shapes import MeshPiece, Quad, glyph_quads, quads, rounded, transparent
from footlight.ui.typesetting import MAX_CHARACTERS

PANEL_COLOR = Color(0.07, 0.08, 0.11, 0.88)
BUTTON_COLOR = Color(0.19, 0.4, 0.86)
DISABLED_COLOR = Color(0.33, 0.35, 0.4, 0.75)
BOLD_STROKE = 0.018
SHADOW_BLUR = 12.0
_SHADOW_STOPS = (0.0, 0.4, 0.7, 1.0)


class VisualState(NamedTuple):
    """The run-time state that affects an element's appearance."""

    state: Literal["normal", "hover", "pressed", "disabled"] = "normal"
    focused: bool = False
    frame: int = 0


@dataclass(frozen=True, slots=True)
class Tessellator:
    """Builds one box's meshes, relative to its top left, at `scale` pixels to the unit."""

    box: Box
    size: Size
    """In pixels."""
    visual: VisualState
    scale: float
    view: Size
    resources: Resources
    atlas: GlyphAtlas

    def pieces(self) -> Iterator[MeshPiece]:
        element = self.box.element
        if isinstance(element, TextComponent):
            yield from self._text(element)
        elif isinstance(element, PictureComponent):
            yield self._picture(element)
        elif isinstance(element, ButtonComponent):
            yield from self._button(element)
        elif isinstance(element, PanelComponent):
            textured = element.image or element.material or element.slice_material
            color = element.color or (WHITE if textured else PANEL_COLOR)
            yield from self._panel(element, color, "image")

    def _picture(self, picture: PictureComponent) -> MeshPiece:
        left, top, right, bottom = picture.region
        if isinstance(picture, SpriteComponent):
            row, column = divmod(
                self.visual.frame % (picture.columns * picture.rows), picture.columns
            )
            across, down = (right - left) / picture.columns, (bottom - top) / picture.rows
            left, top = left + column * across, top + row * down
            right, bottom = left + across, top + down
        if (image := self.resources.image(self.box.key, picture, "source")) is None:
            return quads([(0, 0, *self.size, *WHITE_TEXEL, *WHITE_TEXEL)], picture.color)
        if picture.filter == "smooth" and self.size[0] > abs(right - left) * image.width + 0.5:
            # When magnified, filtering would bleed in the neighbouring cell.
            left, right = _inset(left, right, 0.5 / image.width)
            top, bottom = _inset(top, bottom, 0.5 / image.height)
        if picture.flip_x:
            left, right = right, left
        material = self.resources.image_material(image, picture.filter)
        return quads([(0, 0, *self.size, left, top, right, bottom)], picture.color, material)

    def _button(self, button: ButtonComponent) -> Iterator[MeshPiece]:
        state, textured = self.visual.state, button.image or button.material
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
        yield from self._panel(button, color, field)
        if self.visual.focused:
            yield self._stroke(button, -4 * self.scale, 2 * self.scale, WHITE._replace(a=0.9))
        label = button.text_color
        label = label._replace(a=label.a * 0.5) if state == "disabled" else label
        yield from self._text(TextComponent(color=label, shadow=transparent(BLACK), align="center"))

    def _panel(self, panel: PanelComponent, color: Color, field: str) -> Iterator[MeshPiece]:
        key, resources = self.box.key, self.resources
        material = resources.material(key, panel, "material")
        edges = resources.material(key, panel, "slice_material")
        if image := resources.image(key, panel, field):
            material = material or resources.image_material(image, panel.filter)
        if material or edges:
            texels = (image.width, image.height) if image else self.box.size
            yield from self._nine_slice(panel, color, material, edges or material, texels)
            return
        radius, shade = panel.radius * self.scale, panel.shadow
        if color.a and shade.a and self.visual.state not in ("pressed", "disabled"):
            blur = min(SHADOW_BLUR * self.scale, min(self.size) / 5)
            rings = [(-blur * (1 - n), shade._replace(a=shade.a * n**2.5)) for n in _SHADOW_STOPS]
            yield rounded(self.size, radius, rings, filled=False, drop=0.45)
        if color.a:
            rings = [(-0.5, transparent(color)), (0.5, color)]
            yield rounded(self.size, radius, rings, filled=True)
        # A transparent panel only groups its children, unless it asks for a border.
        bordered = color.a or panel.border_color != PanelComponent.border_color
        if bordered and panel.border and panel.border_color.a:
            yield self._stroke(panel, 0, panel.border * self.scale, panel.border_color)

    def _stroke(self, panel: PanelComponent, inset: float, width: float, color: Color) -> MeshPiece:
        inner = inset + max(round(width), 1)
        rings = [(inset - 0.5, transparent(color)), (inset + 0.5, color)]
        rings += [(inner - 0.5, color), (inner + 0.5, transparent(color))]
        return rounded(self.size, panel.radius * self.scale, rings, filled=False)

    def _nine_slice(
        self,
        panel: PanelComponent,
        color: Color,
        middle: MaterialAsset | None,
        edges: MaterialAsset | None,
        texels: Size,
    ) -> Iterator[MeshPiece]:
        cuts, coordinates = [], []
        for axis in (0, 1):
            near, far = (to_units(side, texels[axis], self.view) for side in panel.slices[axis::2])
            # In a box too small for both edges, they shrink in proportion.
            scale = min(self.scale, self.size[axis] / (near + far or 1))
            cuts.append(
                (0, round(near * scale), self.size[axis] - round(far * scale), self.size[axis])
            )
            (start, end), whole = panel.region[axis::2], texels[axis] or 1
            coordinates.append((start, start + near / whole, end - far / whole, end))
        (xs, ys), (us, vs) = cuts, coordinates
        cells = list(product(range(3), repeat=2))
        regions: list[Quad] = [(us[x], vs[y], us[x + 1], vs[y + 1]) for y, x in cells]
        if len(given := panel.slice_regions) == 8:
            regions = [*given[:4], panel.region, *given[4:]]
        rectangles = [
            (xs[x], ys[y], xs[x + 1], ys[y + 1], *region)
            for (y, x), region in zip(cells, regions, strict=True)
        ]
        centre = rectangles.pop(4)
        if any(panel.slices) and edges:
            yield quads(rectangles, color, edges)
        if middle:
            yield quads([centre], color, middle)

    def _text(self, style: TextComponent) -> Iterator[MeshPiece]:
        if (block := self.box.block) is None:
            return
        size = self.box.text_size * self.scale
        height = block.line_height * size
        fraction, pitch = ANCHOR_POINTS[style.align or style.anchor][0], height * style.line_spacing
        top = (self.size[1] - height - pitch * (len(block.lines) - 1)) / 2
        origins = [
            ((self.size[0] - line.width * size) * fraction, top + number * pitch)
            for number, line in enumerate(block.lines)
        ]
        material = None
        if (image := block.font.image) is not None:
            blend = ADD if (image.pixels[..., 3] == image.pixels[0, 0, 0, 3]).all() else ALPHA
            material = self.resources.image_material(image, "glyphs", blend)
        stroke = BOLD_STROKE * size * style.bold
        rectangles, tops, colored = glyph_quads(block, origins, size, stroke, self.atlas)
        behind = rectangles
        if style.outline and material is None:
            stroke += style.outline * self.scale
            behind = glyph_quads(
                block, origins, size, stroke, self.atlas, silhouette=True
            ).rectangles
        if style.shadow.a:
            shadow = quads(
                behind, style.shadow._replace(a=style.shadow.a * style.color.a), material
            )
            shadow.vertices[:, :2] += max(round(size / 24), 1)
            yield shadow
        if behind is not rectangles:
            yield quads(behind, style.outline_color, material)
        letters = quads(rectangles, style.color, material)
        if style.bottom_color is not None:
            down = np.clip((letters.vertices[:, 1] - np.repeat(tops, 4)) / height, 0, 1)
            letters.vertices[:, 4:] += np.outer(down, np.subtract(style.bottom_color, style.color))
        if any(colored):
            letters.vertices[np.repeat(colored, 4), 4:7] = 1
        yield letters
        self._warn(block.missing)

    def _warn(self, missing: str) -> None:
        overflowed, self.atlas.overflowed = self.atlas.overflowed, False
        if len(getattr(self.box.element, "text", "")) > MAX_CHARACTERS:
            message = f"only the first {MAX_CHARACTERS:,} characters of a text are shown"
            self.resources.warn(self.box.key, "limit", message, "show a part of it at a time")
        elif overflowed:
            message = "there are too many large letters to draw at once"
            self.resources.warn(self.box.key, "limit", message, "use fewer or smaller ones")
        elif missing:
            message = f"the font has no letter for {missing[:12]!r}"
            self.resources.warn(self.box.key, "missing-glyph", message, "set a font that has it")
        else:
            self.resources.warn(self.box.key)


def _mixed(color: Color, other: Color, fraction: float) -> Color:
    r, g, b = (a + (b - a) * fraction for a, b in zip(color[:3], other[:3], strict=True))
    return Color(r, g, b, color.a)


def _inset(start: float, end: float, by: float) -> tuple[float, float]:
    """Return a range of texture coordinates, inset at each end that is not the texture's edge."""
    by = by if end > start else -by
    return start + by * (0 < start < 1), end - by * (0 < end < 1)
