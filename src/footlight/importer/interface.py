"""Text, images, buttons and containers."""

from PIL import ImageFont

from footlight.importer.document import Fields, srgb
from footlight.importer.materials import filter_of, texture
from footlight.importer.model import Data, Document, Entity
from footlight.importer.sprites import billboard

_ANCHORS = (
    ("top_left", "top", "top_right"),
    ("left", "center", "right"),
    ("bottom_left", "bottom", "bottom_right"),
)
_SIDES = ("Left", "Top", "Right", "Bottom")
_DEFAULT_LINE_HEIGHT = 1.172
"""Of Doriax's default font, in ems."""
_BARE = {"radius": 0, "border": 0, "shadow": [0, 0, 0, 0], "padding": 0}
"""A panel with nothing of the theme's."""


def _axis(layout: Fields, axis: int, position: float) -> tuple[int, float | str, float | str]:
    """Return the anchor (0 to 2), offset and length on one axis."""
    sides = _SIDES[axis::2]
    start, end = (layout.number(f"anchorPoint{side}") for side in sides)
    low, high = (layout.number(f"anchorOffset{side}") for side in sides)
    length, moved = (
        layout.number(("width", "height")[axis]),
        layout.vector("positionOffset", 0, 0)[axis],
    )
    if start == end and start in (0, 0.5, 1):
        offset = low + start * (high - low)
        # A preset centres an odd length on a whole pixel.
        return int(2 * start), moved + (0 if abs(offset) < 1 else offset), length
    if start < end and not (low or high or (start and moved)):
        return 0, f"{100 * start:g}%" if start else moved, f"{100 * (end - start):g}%"
    return 0, position, length


def _placement(entity: Entity, layout: Fields) -> Data:
    """An element without anchors is placed by its transform, as scripts expect."""
    transform = entity.made.setdefault("transform", {})
    x, y, _ = transform.get("position", (0, 0, 0))
    made: Data = {"anchor": "top_left", "margin": 0, "offset": [0, 0]}
    made |= {"width": layout.number("width") or None, "height": layout.number("height") or None}
    if layout.flag("usingAnchors") and layout.whole("containerBoxIndex", -1) < 0:
        (column, left, width), (row, top, height) = _axis(layout, 0, x), _axis(layout, 1, y)
        made |= {"anchor": _ANCHORS[row][column], "offset": [left, top]}
        made |= {"width": width or None, "height": height or None}
        x = y = 0
    # Here it grows about its centre.
    scale, pivot = transform.get("scale", 1), layout.vector("pivot", 0, 0)
    scale_x, scale_y, _ = scale if isinstance(scale, list) else [scale] * 3
    x += (scale_x - 1) * (0.5 - pivot[0]) * layout.number("width")
    y += (scale_y - 1) * (0.5 - pivot[1]) * layout.number("height")
    transform["position"] = [x, y, 0]
    return made


def _lettering(document: Document, text: Fields) -> Data:
    """Doriax's size is a line's height, and Footlight's the em."""
    listed = isinstance(text.data.get("font"), list)
    written = str(next(iter(text.items("font")), "")) if listed else text.text("font")
    original, line_height = document.original, _DEFAULT_LINE_HEIGHT
    if font := original.asset_at(written, text.at("font")):
        try:
            line_height = sum(ImageFont.truetype(original.files[font], 1000).getmetrics()) / 1000
        except OSError:
            font = None
            text.refuse("font", "a TrueType or OpenType file")
    size = round(text.number("fontSize", 20) / (line_height or 1), 1)
    return {"text": text.text("text"), "font": font, "size": size}


def _color(ui: Fields | None, key: str = "color") -> list[float]:
    return srgb(ui.vector(key, 1, 1, 1, 1)) if ui else [1, 1, 1]


def _button(document: Document, entity: Entity, fields: Fields) -> Data:
    made: Data = {"color": _color(fields, "colorNormal"), "disabled": fields.flag("disabled")}
    for ours, theirs in (("hover", "Hovered"), ("pressed", "Pressed"), ("disabled", "Disabled")):
        if f"color{theirs}" in fields:
            made[f"{ours}_color"] = _color(fields, f"color{theirs}")
    made["hover_image"] = texture(document, fields["textureHovered"])
    made["pressed_image"] = texture(document, fields["texturePressed"])
    label = document.entity(fields, "label")
    if label and "text" in label.parts and not (label.children or "script" in label.parts):
        label.absorbed_by, layout = entity, label.parts.get("uilayout")
        made |= _lettering(document, label.parts["text"])
        made["text_color"] = _color(label.parts.get("ui"))
        if (
            made["text"]
            and layout
            and layout.flag("usingAnchors")
            and {layout.number("anchorPointLeft"), layout.number("anchorPointTop")} != {0.5}
        ):
            layout.lose("anchorPreset", "a button's label is centred", "use a `text` child")
    return made


def _in_world(document: Document, entity: Entity, layout: Fields, ui: Fields) -> None:
    made: Data = {"color": _color(ui), "pivot": [0, 0], "billboard": billboard(entity)}
    if text := entity.parts.get("text"):
        made["pivot"] = [0.5 * text.flag("pivotCentered"), 0]
        entity.made["text3d"] = _lettering(document, text) | made | {"align": "left"}
    else:
        made |= {"source": texture(document, ui["texture"]), "filter": filter_of(ui["texture"])}
        entity.made["sprite3d"] = made | {"size": [layout.number("width"), layout.number("height")]}


def element(document: Document, entity: Entity, layout: Fields) -> None:
    parts = entity.parts
    ui = parts.get("ui") or layout["ui"]
    on_screen = document.kind == "scene_ui" or layout.flag("usingAnchors") or "button" in parts
    nested = any("uilayout" in up.parts for up in entity.ancestors())
    if not (on_screen or nested) and parts.keys() & {"text", "image"}:
        _in_world(document, entity, layout, ui)
        return
    made = _placement(entity, layout)
    if text := parts.get("text"):
        made = _lettering(document, text) | made | {"color": _color(ui)}
        for side in ("width", "height"):
            if not text.flag(f"fixed{side.title()}"):
                made[side] = None
        made["wrap"] = text.flag("multiline", True) and text.flag("fixedWidth")
        made |= {"align": "left", "shadow": [0, 0, 0, 0]}
        entity.made["text"] = made
        return
    if (image := parts.get("image")) is None:
        entity.made["panel"] = made | _BARE | {"color": [0, 0, 0, 0]}
        if container := parts.get("uicontainer"):
            message = "a container's children keep their saved places, and are not laid out again"
            container.lose("type", message, "give the `panel` a `layout`")
        return
    button = parts.get("button")
    picture = button["textureNormal"] if button and "textureNormal" in button else ui["texture"]
    source, slices = texture(document, picture), [image.number(f"patchMargin{s}") for s in _SIDES]
    made |= {"color": _color(ui), "filter": filter_of(picture)}
    framed = made | _BARE | {"image": source, "slices": slices if source else [0] * 4}
    if button is not None:
        entity.made["button"] = framed | _button(document, entity, button)
    elif source and any(slices):
        entity.made["panel"] = framed | {"solid": not layout.flag("ignoreEvents")}
    else:
        entity.made["picture"] = {"source": source} | made
