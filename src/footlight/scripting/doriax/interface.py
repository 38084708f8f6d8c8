"""Text, images and buttons, all of which lie flat on the view."""

from typing import Any

from footlight.api.objects import Object
from footlight.core.vectors import WHITE
from footlight.graphics2d.text.api import Text3D
from footlight.scripting.doriax.model import Class, Function, alias, event, method, value
from footlight.scripting.doriax.session import Session
from footlight.ui import api as ui
from footlight.ui.components import (
    ELEMENTS,
    POINTER_EVENTS,
    ButtonComponent,
    PanelComponent,
    PictureComponent,
    TextComponent,
)


def element_finder(what: str, *kinds: type[Object]) -> Any:
    def find(s: Session, id: int) -> Object:
        kind = s.scene.wrapper_class(s.row(id))
        if not issubclass(kind, kinds):
            raise LookupError(f"{s.scene.by_id(id)} is no {what}: give it that component")
        return s.wrap(id, kind)

    return find


def color_members(name: str, attribute: str) -> list[Function]:
    setter = f"set{name[0].upper()}{name[1:]}"
    return [
        *value(f"{name}: Vector4", attribute, unset=WHITE),
        *alias(f"{setter}(r g b: float)", attribute),
        *alias(f"{setter}(r g b a: float)", attribute),
    ]


def side_of(it: ui.Widget, name: str) -> int:
    given = getattr(it, name)
    return round(given if isinstance(given, int | float) else getattr(it.rect, name) / it.ui_scale)


def _side(name: str) -> list[Function]:
    return value(
        f"{name}: int", lambda s, it: side_of(it, name), lambda s, it, new: setattr(it, name, new)
    )


def _set_pivot(s: Session, it: ui.Widget, x: float, y: float) -> None:
    if (x, y) != (0.5, 0.5):
        raise ValueError("an element scales and turns about its centre: use the pivot 0.5, 0.5")


def _offset(axis: int) -> list[Function]:
    def put(s: Session, it: ui.Widget, length: float) -> None:
        it.offset = [length if at == axis else old for at, old in enumerate(it.offset)]

    return value(f"position{'XY'[axis]}Offset: float", lambda s, it: it.offset[axis], put)


def _alpha(s: Session, it: Any) -> float:
    return float((it.color or WHITE).a if s.settings.doriax else it.opacity)


def _set_alpha(s: Session, it: Any, alpha: float) -> None:
    """Doriax's is that of its own colour, which its children do not inherit."""
    if s.settings.doriax:
        it.color = (it.color or WHITE)._replace(a=alpha)
    else:
        it.opacity = alpha


def _letters(it: Any) -> str:
    """Return the field with the colour of its text. A button stands for its label too."""
    return "text_color" if isinstance(it, ui.Button) else "color"


def _text_color(s: Session, it: Any) -> Any:
    return getattr(it, _letters(it)) or WHITE


def _set_text_color(s: Session, it: Any, *color: Any) -> None:
    setattr(it, _letters(it), color[0] if len(color) == 1 else color)


def _focus(s: Session, it: Any) -> None:
    if not hasattr(type(it), "focused"):
        raise LookupError(f"{it} cannot take the focus: use a button or another control")
    it.focused = True


def _set_size(s: Session, it: ui.Widget, width: int, height: int) -> None:
    it.width, it.height = width, height


def _set_texture(s: Session, it: ui.Widget, file: str) -> None:
    setattr(it, "image" if isinstance(it, ui.Panel) else "source", file)


CLASSES = (
    Class(
        "UIComponent",
        "component",
        "An element's events. Points are in the view, from its top left.",
        [
            *(
                event(f"on{name.title().replace('_', '')}(x y: float)", name)
                for name in POINTER_EVENTS
            ),
            event("onGetFocus()", "focus"),
            event("onLostFocus()", "blur"),
        ],
        needs=ELEMENTS,
    ),
    Class(
        "ButtonComponent",
        "component",
        "A button's own events.",
        [event("onPress()", "press"), event("onRelease()", "release")],
        needs=(ButtonComponent,),
    ),
    Class(
        "UILayout",
        "handle",
        "Any element of the interface.",
        [
            _side("width"),
            _side("height"),
            method("setSize(width height: int)", _set_size),
            _offset(0),
            _offset(1),
            value("positionOffset: Vector2", "offset"),
            method("setPivot(x y: float)", _set_pivot, "Only the centre, which it always is."),
            method("setFocus()", _focus, "For a control."),
            color_members("color", "color"),
            value("alpha: float", _alpha, _set_alpha),
            method("getUIComponent() -> UIComponent", lambda s, it: it),
        ],
        base="Object",
        needs=ELEMENTS,
        find=element_finder("element of the interface", ui.Widget),
        make=lambda s: ui.Panel(),
    ),
    Class(
        "Text",
        "handle",
        "An entity's `text`.",
        [
            value("text: string", "text"),
            value("fontSize: int", "size"),
            alias("setFont(file: string)", "font"),
            value("color: Vector4", _text_color, _set_text_color),
            method("setColor(r g b a?: float)", _set_text_color),
        ],
        base="UILayout",
        wrapper=ui.Text,
        needs=(TextComponent,),
        find=element_finder("text", ui.Text, ui.Button, Text3D),
    ),
    Class(
        "Image",
        "handle",
        "An entity's `picture` or `panel`.",
        [method("setTexture(file: string)", _set_texture)],
        base="UILayout",
        wrapper=ui.Picture,
        needs=(PictureComponent, PanelComponent),
        find=element_finder("picture or panel", ui.Picture, ui.Panel),
    ),
    Class("Panel", "handle", "An entity's `panel`.", base="Image", wrapper=ui.Panel),
    Class(
        "Button",
        "handle",
        "An entity's `button`.",
        [
            value("label: string", "text"),
            value("labelFontSize: int", "size"),
            color_members("labelColor", "text_color"),
            color_members("colorNormal", "color"),
            color_members("colorHovered", "hover_color"),
            color_members("colorPressed", "pressed_color"),
            color_members("colorDisabled", "disabled_color"),
            value("disabled: bool", "disabled"),
            alias("getDisabled() -> bool", "disabled"),
            method("getLabelObject() -> Text", lambda s, it: it),
            method("getButtonComponent() -> ButtonComponent", lambda s, it: it),
        ],
        base="Image",
        wrapper=ui.Button,
        find=element_finder("button", ui.Button),
    ),
)
