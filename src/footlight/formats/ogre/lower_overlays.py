"""Overlays and their elements as prefabs of panels and text, and fonts as neutral fonts."""

from dataclasses import replace
from itertools import chain, islice
from typing import Any

from footlight.assets.font import Font, open_face
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.prefab import Node, Prefab
from footlight.core.diagnostics import ContentError
from footlight.formats.ogre.overlays import (
    BorderPanel,
    ElementDefinition,
    FontDefinition,
    OverlayDefinition,
    OverlayPanel,
    TextArea,
)
from footlight.formats.ogre.sources import find_near
from footlight.formats.ogre.values import ignored

MAX_MEASURED_LETTERS = 1000
_CLEAR = [0, 0, 0, 0]
_BARE = {"margin": 0, "padding": 0, "color": _CLEAR}
_PIECES = ("topleft", "top", "topright", "left", "right", "bottomleft", "bottom", "bottomright")


def lower_overlay(overlay: OverlayDefinition, library: Library) -> Prefab:
    sheet = {**_BARE, "width": "100%", "height": "100%", "order": overlay.zorder}
    children = tuple(_node(element, library) for element in overlay.elements)
    top = Node(overlay.name, {"transform": {}, "panel": sheet}, children, where=overlay.where)
    return Prefab((top,), where=overlay.where)


def lower_element(element: ElementDefinition, library: Library) -> Prefab:
    return Prefab((_node(element, library),), where=element.where)


def _node(element: ElementDefinition, library: Library) -> Node:
    words = (word for word in (element.vert_align, element.horz_align) if word != "center")
    place = {
        "anchor": "_".join(words) or "center",
        "offset": [_length(element, element.left, "vw"), _length(element, element.top, "vh")],
        "pivot": "top_left",
        "margin": 0,
    }
    components: dict[str, object] = {"transform": {"visible": element.visible}}
    if isinstance(element, TextArea):
        components["text"] = place | _text(element, library)
    elif isinstance(element, OverlayPanel):
        components["panel"] = place | _panel(element, library)
    children = tuple(_node(child, library) for child in getattr(element, "children", ()))
    return Node(element.name, components, children, where=element.where)


def _length(element: ElementDefinition, value: float, unit: str) -> float | str:
    """Return a length along the axis whose viewport unit (`vw` or `vh`) is `unit`."""
    if element.metrics_mode == "pixels":
        return value
    if element.metrics_mode == "relative":
        return f"{value * 100:f}{unit}"
    return f"{value / 100:f}vh"


def _extent(element: ElementDefinition, word: str, unit: str) -> float | str:
    value: float = getattr(element, word)
    return _length(element, max(value, 0), unit)


def _panel(panel: OverlayPanel, library: Library) -> dict[str, Any]:
    panel.report_ignored(library.report, {"caption": "a panel shows no text"})
    left, top, right, bottom = panel.uv_coords
    for layer, across, down in panel.tiling:
        if layer == 0:
            right, bottom = right * across, bottom * down
        else:
            ignored(library.report, panel.at("tiling"), "tiling", "only layer 0 has its own")
    data: dict[str, Any] = {
        "width": _extent(panel, "width", "vw"),
        "height": _extent(panel, "height", "vh"),
        "padding": 0,
        "region": [left, top, right, bottom],
        "material": None if panel.transparent else panel.material,
    }
    if isinstance(panel, BorderPanel):
        left, right, top, bottom = (max(side, 0) for side in panel.border_size)
        sides = (left, "vw"), (top, "vh"), (right, "vw"), (bottom, "vh")
        data["slices"] = [_length(panel, *side) for side in sides]
        data["slice_material"] = panel.border_material
        data["slice_regions"] = [list(getattr(panel, f"border_{name}_uv")) for name in _PIECES]
    return data if data["material"] or data.get("slice_material") else data | _BARE


def _text(area: TextArea, library: Library) -> dict[str, Any]:
    area.report_ignored(library.report, {"material": "text is drawn by its font"})
    return {
        "text": area.caption,
        "font": area.font_name,
        "size": _extent(area, "char_height", "vh"),
        "space_width": _extent(area, "space_width", "vh") if area.space_width else None,
        "color": list(area.colour_top),
        "bottom_color": None if area.colour_bottom == area.colour_top else list(area.colour_bottom),
        "align": area.alignment,
        "pivot": {"left": "top_left", "center": "top", "right": "top_right"}[area.alignment],
        "wrap": False,
        "shadow": _CLEAR,
    }


def lower_font(font: FontDefinition, library: Library) -> Font:
    """Return the font, or the built-in one if its file is missing."""
    font.report_ignored(library.report)
    where = font.at("source")
    if not font.source:
        message = f"font {font.name!r} has no source"
        raise ContentError(font.where, "missing-key", message, fix="add source FILE")
    file = find_near(library, font.source, where.file)
    name = file.name if file else font.source
    if font.type == "image":
        words = "merge_fonts", "size", "resolution", "code_points"
        font.report_ignored(library.report, dict.fromkeys(words, "an image font has only glyphs"))
        image = library.require(Image, name, where, "warning")
        cells = {chr(code): cell for code, cell in font.glyphs.items() if 0 <= code < 0x110000}
        return Font(image=image, cells=cells) if image else Font()
    if font.glyphs:
        ignored(library.report, font.at("glyph"), "glyph", "a truetype font has its own")
    if (own := library.require(Font, name, where, "warning")) is None or not own.faces:
        return Font()
    others = (library.get(FontDefinition, other) for other in font.merge_fonts)
    merged = [(o, library.get(Font, o.name)) for o in others if o and o is not font]
    fonts = [(font, own), *((o, made) for o, made in merged if made and made.faces)]
    pixels = _pixels(font)
    measures = [_measure(definition, made.faces[0]) for definition, made in fonts]
    above, cell = (max(column) for column in zip(*measures, strict=True))
    faces = tuple(dict.fromkeys(face for _, made in fonts for face in made.faces))
    return replace(own, faces=faces, em=pixels / cell, line=(above / cell, 1.0))


def _pixels(font: FontDefinition) -> float:
    return min(max(font.size * (font.resolution or 72) / 72, 4), 256) if font.size > 0 else 32


def _measure(font: FontDefinition, data: bytes) -> tuple[float, float]:
    """Return the height of the tallest letter, and of the cell that OGRE's `char_height` sets."""
    face = open_face(data, _pixels(font), font.at("source"))
    ranges = (range(max(a, 32), min(b, 0x10FFFF) + 1) for a, b in font.code_points or [(32, 126)])
    codes = islice(chain.from_iterable(ranges), MAX_MEASURED_LETTERS)
    # Control characters have no shape, and U+0085 alone makes Pillow's layout fail.
    boxes = [face.getbbox(c, anchor="ls") for c in map(chr, codes) if c.isprintable()]
    above = max((-top for _, top, _, _ in boxes), default=0)
    return above, max((2 * bottom - top for _, top, _, bottom in boxes), default=0) or _pixels(font)
