"""Definitions of fonts, overlays and their elements."""

import re
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar

from footlight.core.diagnostics import ContentError
from footlight.formats.ogre.compiler import Attribute, Compiler, Object
from footlight.formats.ogre.materials import material_reference
from footlight.formats.ogre.syntax import MAX_DEPTH
from footlight.formats.ogre.values import (
    HIDDEN,
    WHITE,
    BadValue,
    Boolean,
    Colour,
    Definition,
    Name,
    Quad,
    Real,
    UInt,
    Values,
    choice,
    colour,
    count,
    fill,
    integer,
    name,
    number,
    text,
)

MAX_GLYPH_COORDINATE = 1000
MAX_ELEMENTS = 100_000
"""In one script, copies of templates included."""
MAX_TEMPLATE_ELEMENTS = 2_000
_WHOLE_TEXTURE = (0.0, 0.0, 1.0, 1.0)
_OLD_HEADER = re.compile(r"(\w+)\((.+)\)")


@dataclass(eq=False)
class FontDefinition(Definition):
    IGNORED: ClassVar = {
        "antialias_colour": "letters are always smoothed by their alpha",
        "character_spacer": "letters are packed as they are needed",
    }

    name: str = field(default="", metadata=HIDDEN)
    type: Annotated[str, choice("truetype", "image")] = "truetype"
    source: Name = None
    size: Real = 0.0
    resolution: UInt = 0
    antialias_colour: Boolean = False
    character_spacer: UInt = 0
    code_points: list[tuple[int, int]] = field(default_factory=list)
    glyphs: dict[int, tuple[float, ...]] = field(default_factory=dict)
    """By code: u1, v1, u2, v2."""
    merge_fonts: list[str] = field(default_factory=list)

    def read_glyph(self, values: Values) -> None:
        count(values, "a character or uCODE, then u1 v1 u2 v2", 5)
        glyph = values[0] or " "
        code = integer(glyph[1:]) if glyph[0] == "u" and glyph[1:] else ord(glyph[0])
        if max(map(abs, corners := tuple(map(number, values[1:])))) > MAX_GLYPH_COORDINATE:
            raise BadValue("lies far outside its image", "give coordinates from 0 to 1")
        self.glyphs[code] = corners

    def read_code_points(self, values: Values) -> None:
        ranges = [word.split("-") for word in values]
        if any(len(ends) != 2 for ends in ranges):
            raise BadValue("needs ranges of codes", "write, say, 33-126 160-255")
        self.code_points += [(integer(first), integer(last)) for first, last in ranges]

    def link_merge_fonts(self, attribute: Attribute, compiler: Compiler) -> None:
        self.merge_fonts += [_font(word, attribute, compiler) for word in attribute.values]


def _font(wanted: str, attribute: Attribute, compiler: Compiler) -> str:
    if not compiler.exists(FontDefinition, wanted):
        raise compiler.missing(FontDefinition, "font", wanted, attribute.where)
    return str(wanted)


@dataclass(eq=False)
class ElementDefinition(Definition):
    """What every overlay element has. It is the kind by which all of them are looked up."""

    name: str = field(default="", metadata=HIDDEN)
    type: str = ""
    metrics_mode: Annotated[str, choice("relative", "pixels", "relative_aspect_adjusted")] = (
        "relative"
    )
    horz_align: Annotated[str, choice("left", "center", "right")] = "left"
    vert_align: Annotated[str, choice("top", "center", "bottom")] = "top"
    left: Real = 0.0
    top: Real = 0.0
    width: Real = 1.0
    height: Real = 1.0
    material: str | None = None
    caption: Annotated[str, text] = ""
    visible: Boolean = True
    copied: bool = field(default=False, metadata=HIDDEN)
    """It came with a template, and is not written in the script."""

    def link_material(self, attribute: Attribute, compiler: Compiler) -> None:
        self.material = material_reference(attribute, compiler)


@dataclass(eq=False)
class OverlayPanel(ElementDefinition):
    uv_coords: Quad = _WHOLE_TEXTURE
    tiling: tuple[tuple[int, float, float], ...] = ()
    """Texture layer, repeats across, repeats down."""
    transparent: Boolean = False
    children: list[ElementDefinition] = field(default_factory=list, metadata=HIDDEN)

    def read_tiling(self, values: Values) -> None:
        count(values, "a texture layer, and its repeats across and down", 3)
        tiling = integer(values[0]), number(values[1]), number(values[2])
        self.tiling = (*(old for old in self.tiling if old[0] != tiling[0]), tiling)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"children": sorted(child.name for child in self.children)}


@dataclass(eq=False)
class BorderPanel(OverlayPanel):
    border_size: Quad = (0.0, 0.0, 0.0, 0.0)
    """Left, right, top, bottom."""
    border_material: str | None = None
    border_topleft_uv: Quad = _WHOLE_TEXTURE
    border_top_uv: Quad = _WHOLE_TEXTURE
    border_topright_uv: Quad = _WHOLE_TEXTURE
    border_left_uv: Quad = _WHOLE_TEXTURE
    border_right_uv: Quad = _WHOLE_TEXTURE
    border_bottomleft_uv: Quad = _WHOLE_TEXTURE
    border_bottom_uv: Quad = _WHOLE_TEXTURE
    border_bottomright_uv: Quad = _WHOLE_TEXTURE

    def link_border_material(self, attribute: Attribute, compiler: Compiler) -> None:
        self.border_material = material_reference(attribute, compiler)


@dataclass(eq=False)
class TextArea(ElementDefinition):
    font_name: str | None = None
    char_height: Real = 0.02
    space_width: Real = 0.0
    colour_top: Colour = WHITE
    colour_bottom: Colour = WHITE
    alignment: Annotated[str, choice("left", "center", "right")] = "left"

    def read_colour(self, values: Values) -> None:
        self.colour_top = self.colour_bottom = colour(values)

    def link_font_name(self, attribute: Attribute, compiler: Compiler) -> None:
        self.font_name = _font(name(attribute.values), attribute, compiler)


ELEMENTS: dict[str, type[ElementDefinition]] = {
    "Panel": OverlayPanel,
    "BorderPanel": BorderPanel,
    "TextArea": TextArea,
}


@dataclass(eq=False)
class OverlayDefinition(Definition):
    name: str = field(default="", metadata=HIDDEN)
    zorder: UInt = 100
    elements: list[OverlayPanel] = field(default_factory=list, metadata=HIDDEN)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"elements": [element.name for element in self.elements]}


def translate_font(compiler: Compiler, node: Object) -> None:
    wanted = _name(compiler, node, "font")
    fill(compiler.define(wanted, FontDefinition(name=wanted), node), node, compiler)


def translate_overlay(compiler: Compiler, node: Object) -> None:
    wanted = _name(compiler, node, "overlay")
    fill(compiler.define(wanted, OverlayDefinition(name=wanted), node), node, compiler)


def _name(compiler: Compiler, node: Object, keyword: str) -> str:
    if node.keyword == keyword:
        return node.name
    fix = compiler.suggest(node.keyword, [keyword], f"write {keyword} {node.keyword}")
    compiler.error(node.where, "syntax", f"this block lacks the keyword {keyword}", fix=fix)
    return str(node.keyword)


def translate_element(compiler: Compiler, node: Object) -> None:
    kind, wanted = _header(compiler, node)
    around = node.owner
    element = compiler.define(
        wanted, ELEMENTS[kind](name=wanted, type=kind), node, ElementDefinition
    )
    for base in node.bases[:1]:
        if (template := compiler.find(ElementDefinition, base)) is None or template is element:
            error = compiler.missing(ElementDefinition, "overlay element", base, node.where)
            compiler.report(error.diagnostic)
        else:
            _check_size(template, node, compiler)
            _copy(template, element, node, compiler)
    if isinstance(around, OverlayPanel):
        around.children.append(element)
    elif around and isinstance(element, OverlayPanel):
        around.elements.append(element)
    elif around:
        message = f"an overlay holds only panels, and {wanted!r} is a {kind}"
        compiler.error(node.where, "bad-value", message, fix="put it inside a Panel")
    fill(element, node, compiler)


def _header(compiler: Compiler, node: Object) -> tuple[str, str]:
    """Return an element's type and name."""
    words = [node.name, *node.values][node.keyword == "template" :]
    if old := _OLD_HEADER.fullmatch(" ".join(words)):
        words = [old[2], old[1]]
        fix = f"write overlay_element {old[2]} {old[1]}"
        compiler.warning(node.where, "deprecated", f"{old[0]} is an old form", fix=fix)
    wanted, kind, *_ = *words, "", ""
    if kind not in ELEMENTS:
        message = f"no element has the type {kind!r}" if kind else "an element needs a type"
        fix = compiler.suggest(kind, ELEMENTS) if kind else "write overlay_element NAME Panel"
        raise ContentError(node.where, "unknown-value", message, fix=fix)
    return kind, str(wanted)


def _check_size(template: ElementDefinition, node: Object, compiler: Compiler) -> None:
    size, depth, level = 0, 0, [template]
    while level and size <= MAX_TEMPLATE_ELEMENTS:
        size, depth = size + len(level), depth + 1
        level = [
            child for each in level if isinstance(each, OverlayPanel) for child in each.children
        ]
    total = size + len(compiler.defined[ElementDefinition])
    if size > MAX_TEMPLATE_ELEMENTS or depth > MAX_DEPTH or total > MAX_ELEMENTS:
        message = (
            f"copying {template.name!r} passes a limit: {MAX_TEMPLATE_ELEMENTS:,} elements or "
            f"{MAX_DEPTH} levels in a template, {MAX_ELEMENTS:,} elements in a script"
        )
        fix = "look for templates that hold copies of one another"
        raise ContentError(node.where, "limit", message, fix=fix)


def _copy(
    template: ElementDefinition, element: ElementDefinition, node: Object, compiler: Compiler
) -> None:
    element.where, element.written = template.where, template.written.copy()
    for each in fields(template):
        if each.metadata != HIDDEN and each.name != "type" and hasattr(element, each.name):
            setattr(element, each.name, getattr(template, each.name))
    if isinstance(template, OverlayPanel) and isinstance(element, OverlayPanel):
        for child in template.children:
            copy = type(child)(name=f"{element.name}/{child.name}", type=child.type, copied=True)
            _copy(child, compiler.define(copy.name, copy, node, ElementDefinition), node, compiler)
            element.children.append(copy)
