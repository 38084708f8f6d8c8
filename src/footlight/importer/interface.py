"""Text, images, buttons, other controls and containers."""

import math

from PIL import ImageFont

from footlight.importer.document import Fields, srgb
from footlight.importer.materials import filter_of, texture
from footlight.importer.model import Data, Document, Entity, Project
from footlight.importer.primitives import polygon_mesh, polygon_picture
from footlight.importer.sprites import billboard
from footlight.ui.components import ELEMENTS

_ANCHORS = (
    ("top_left", "top", "top_right"),
    ("left", "center", "right"),
    ("bottom_left", "bottom", "bottom_right"),
)
_PRESETS: dict[str, tuple[float | None, float | None] | None] = {
    "none": None,
    "top_left": (0, 0),
    "center_top": (0.5, 0),
    "top_right": (1, 0),
    "center_left": (0, 0.5),
    "center": (0.5, 0.5),
    "center_right": (1, 0.5),
    "bottom_left": (0, 1),
    "center_bottom": (0.5, 1),
    "bottom_right": (1, 1),
    "left_wide": (0, None),
    "vertical_center_wide": (0.5, None),
    "right_wide": (1, None),
    "top_wide": (None, 0),
    "horizontal_center_wide": (None, 0.5),
    "bottom_wide": (None, 1),
    "full_layout": (None, None),
}
"""The anchor on each axis; None where it fills its parent."""
_SIDES = ("Left", "Top", "Right", "Bottom")
_DEFAULT_LINE_HEIGHT = 1.172
"""Of Doriax's default font, in ems."""
_BARE = {"radius": 0, "border": 0, "shadow": [0, 0, 0, 0], "padding": 0}
"""A panel with nothing of the theme's."""
_HOVER_SCALE = b'''import footlight as fl


class HoverScale(fl.Button):
    """Scales a button while the pointer is on it, or holds it down."""

    hover_scale: float = 1.0
    press_scale: float = 1.0
    seconds: float = 0.1

    def on_start(self):
        self._factor, self._held = 1.0, False

    def on_press(self):
        self._held = True

    def on_release(self):
        self._held = False

    def on_update(self, dt):
        goal = self.press_scale if self._held else self.hover_scale if self.hovered else 1.0
        gap = (1.0 if self.disabled else max(goal, 0.01)) - self._factor
        if abs(gap) > 1e-6:
            reach = max(abs(self.hover_scale - 1), abs(self.press_scale - 1))
            step = reach * dt / self.seconds if self.seconds > 0 else abs(gap)
            factor = self._factor + max(-step, min(gap, step))
            self.scale *= factor / self._factor
            self._factor = factor
'''
CONTROLS = {
    "scrollbar": ("bar",),
    "progressbar": ("fill",),
    "textedit": ("text", "selection", "cursor"),
}
"""The keys of the entities that each is made of."""


def absorb_parts(document: Document, entity: Entity) -> None:
    """Mark the entities whose work a control does, before anything refers to them."""
    for key, names in (CONTROLS | {"button": ("label",)}).items():
        for name in names if key in entity.parts else ():
            part = document.entity(entity.parts[key], name)
            if part and part is not entity and not (part.children or "script" in part.parts):
                part.absorbed_by = entity


def _axis(layout: Fields, axis: int, position: float) -> tuple[int, float | str, float | str]:
    """Return the anchor (0 to 2), offset and length on one axis."""
    sides = _SIDES[axis::2]
    start, end = (layout.number(f"anchorPoint{side}") for side in sides)
    low, high = (layout.number(f"anchorOffset{side}") for side in sides)
    length, moved = (
        layout.number(("width", "height")[axis]),
        layout.vector("positionOffset", 0, 0)[axis],
    )
    # Doriax works out the anchors from a preset in every frame, so the saved ones may be stale.
    if preset := _PRESETS[layout.choice("anchorPreset", _PRESETS)]:
        anchor = preset[axis]
        return (0, moved, "100%") if anchor is None else (int(2 * anchor), moved, length)
    if start == end and start in (0, 0.5, 1):
        return int(2 * start), moved + low + start * (high - low), length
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


def _label_placement(label: Entity) -> Data:
    if not (layout := label.part("uilayout")):
        return {"text_anchor": "center", "text_offset": [0, 0]}
    x, y = label.part("transform").vector("position", 0, 0, 0)[:2]
    if layout.flag("usingAnchors"):
        (column, left, _), (row, top, _) = _axis(layout, 0, x), _axis(layout, 1, y)
        offset = [x if isinstance(left, str) else left, y if isinstance(top, str) else top]
        return {"text_anchor": _ANCHORS[row][column], "text_offset": offset}
    return {"text_anchor": "top_left", "text_offset": [x, y]}


def _button(document: Document, entity: Entity, fields: Fields) -> Data:
    made: Data = {"color": _color(fields, "colorNormal"), "disabled": fields.flag("disabled")}
    for ours, theirs in (("hover", "Hovered"), ("pressed", "Pressed"), ("disabled", "Disabled")):
        if f"color{theirs}" in fields:
            made[f"{ours}_color"] = _color(fields, f"color{theirs}")
        made[f"{ours}_image"] = texture(document, fields[f"texture{theirs}"])
    if fields.number("transitionTime") and any(
        made.get(f"{state}_color", made["color"]) != made["color"]
        for state in ("hover", "pressed", "disabled")
    ):
        message = "a button's colours change at once"
        fields.lose("transitionTime", message, "tween its `color` in a script")
    label = document.entity(fields, "label")
    if label and "text" in label.parts and label.absorbed_by:
        made |= _lettering(document, label.parts["text"]) | _label_placement(label)
        made["text_color"] = _color(label.parts.get("ui"))
    return made


def hover_scale(document: Document, entity: Entity, fields: Fields) -> None:
    """Add a script that scales a button under the pointer, if Doriax's is."""
    scales = {
        "hover_scale": fields.number("scaleHovered", 1),
        "press_scale": fields.number("scalePressed", 1),
    }
    if set(scales.values()) != {1}:
        entry: Data = {"path": document.output.generate("hover_scale", ".py", _HOVER_SCALE)}
        entry["properties"] = scales | {"seconds": fields.number("transitionTime")}
        entity.made.setdefault("scripts", []).append(entry)


def _gauge(document: Document, entity: Entity, key: str, made: Data) -> None:
    fields, is_slider = entity.parts[key], key == "scrollbar"
    part = document.entity(fields, *CONTROLS[key])
    vertical = fields.text("type", "vertical" if is_slider else "").lower() == "vertical"
    made |= {"vertical": vertical, "value": fields.number("step" if is_slider else "value")}
    made |= {
        "color": _color(part.part("ui") if part else None),
        "track_color": _color(entity.part("ui")),
    }
    if any(each and "texture" in each.part("ui") for each in (entity, part)):
        fields.lose(
            "type", f"a {key} has its colours, but not its textures", "style it with a `theme`"
        )
    if is_slider and vertical:
        # Doriax's starts at the top.
        x, y, z = entity.part("transform").vector("scale", 1, 1, 1)
        entity.made["transform"]["scale"] = [x, -y, z]
    entity.made["slider" if is_slider else "progress_bar"] = made


def _text_input(document: Document, fields: Fields) -> Data:
    made: Data = {"placeholder": fields.text("placeholder"), "padding": 4}
    made |= {key: fields.flag(key) for key in ("disabled", "password")}
    if text := document.entity(fields, "text"):
        made |= _lettering(document, text.part("text")) | {"text_color": _color(text.part("ui"))}
        made["value"] = made.pop("text")
    return made


def _clips(entity: Entity, layout: Fields) -> bool:
    """Tell whether Doriax cuts off a child where it was saved. A panel clips all or none."""
    size, overflowing = (layout.number("width"), layout.number("height")), {}
    for child in entity.children:
        if child.fields and not child.absorbed_by and (inner := child.part("uilayout")):
            corner = child.part("transform").vector("position", 0, 0, 0)
            sides = zip(corner, (inner.number("width"), inner.number("height")), size, strict=False)
            if all(size) and any(at < -1 or at + side > room + 1 for at, side, room in sides):
                overflowing[inner.flag("ignoreScissor")] = inner
    if len(overflowing) == 2:
        message, fix = (
            "it is not clipped, since a sibling must not be",
            "put it in a `panel` with `clip`",
        )
        overflowing[False].lose("ignoreScissor", message, fix)
    return set(overflowing) == {False}


def order_elements(project: Project, scenes: list[Document]) -> None:
    """Stack top-level elements as Doriax draws them: scene over scene, each in its file's order.

    The orders are negative, so that what a script adds is in front.
    """
    places = {child: n for scene in scenes for n, child in enumerate(scene.child_scenes, 1)}

    def layer(scene: Document) -> float:
        if scene.target == f"{project.doriax.loading_scene}.scene.yaml":
            return math.inf
        is_overlay = scene.kind == "scene_ui" and not scene.child_scenes
        return places.get(scene, len(scenes) * is_overlay)

    tops = [
        made
        for scene in sorted(scenes, key=layer)
        for entity in scene.root.walk()
        if not any(_elements(above) for above in entity.ancestors())
        for made in _elements(entity)
    ]
    for order, made in enumerate(tops, -len(tops)):
        made["order"] = order


def _elements(entity: Entity) -> list[Data]:
    return [entity.made[kind.key] for kind in ELEMENTS if kind.key in entity.made]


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
    ui = entity.part("ui")
    on_screen = (
        document.kind == "scene_ui"
        or layout.flag("usingAnchors")
        or parts.keys() & {"button", *CONTROLS}
    )
    nested = any("uilayout" in up.parts for up in entity.ancestors())
    if not (on_screen or nested) and parts.keys() & {"text", "image"}:
        _in_world(document, entity, layout, ui)
        return
    if not (on_screen or nested) and "polygon" in parts:
        polygon_mesh(document, entity, parts["polygon"])
        return
    made = _placement(entity, layout)
    if gauge := next((key for key in ("scrollbar", "progressbar") if key in parts), None):
        _gauge(document, entity, gauge, made)
        return
    if "polygon" in parts:
        shape = polygon_picture(document, entity, parts["polygon"])
        entity.made["picture"] = made | shape | {"color": _color(ui)}
        return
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
        entity.made["panel"] = (
            made | _BARE | {"color": [0, 0, 0, 0], "clip": _clips(entity, layout)}
        )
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
    elif "textedit" in parts:
        entity.made["text_input"] = framed | _text_input(document, parts["textedit"])
    elif (clips := _clips(entity, layout)) or (source and any(slices)):
        entity.made["panel"] = framed | {"solid": not layout.flag("ignoreEvents"), "clip": clips}
    else:
        solid = None if layout.flag("ignoreEvents") else True
        entity.made["picture"] = {"source": source, "solid": solid} | made
