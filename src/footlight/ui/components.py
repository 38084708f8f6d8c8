"""The five kinds of element. Lengths are in the units of the mouse's position, Y down."""

from typing import Annotated, ClassVar, Literal

from footlight.assets import inline
from footlight.assets.font import Font
from footlight.assets.material import MaterialAsset
from footlight.core.fields import Range
from footlight.core.kinds import Asset, Maybe
from footlight.core.vectors import BLACK, WHITE, Color, Vec2, Vec4
from footlight.scene.components import Component
from footlight.ui.lengths import MAX_LENGTH, Length, Lengths, OneLength

Anchor = Literal[
    "top_left",
    "top",
    "top_right",
    "left",
    "center",
    "right",
    "bottom_left",
    "bottom",
    "bottom_right",
]
Extent = Annotated[Length | None, Maybe(OneLength(0))]
Amount = Annotated[float, Range(0, MAX_LENGTH)]
FontSource = Annotated[str | Font | None, Asset(Font)]
MaterialName = Annotated[str | MaterialAsset | None, Asset(MaterialAsset)]
WHOLE = Vec4(0.0, 0.0, 1.0, 1.0)
Key = tuple[int, type["Element"]]
"""An entity's row, and which of its elements."""
POINTER_EVENTS = (
    *("click", "double_click", "right_click", "drag_start", "drag", "drag_end"),
    *("pointer_enter", "pointer_leave", "pointer_move", "pointer_down", "pointer_up"),
    "pointer_scroll",
)
"""Each comes with the pointer's x and y in the view, but the last with the wheel's notches."""


class Element(Component):
    """A rectangle within its nearest ancestor that is an element, or else within the view."""

    anchor: Anchor = "center"
    offset: Annotated[tuple[Length, Length], Lengths(2)] = Vec2()
    width: Extent = None
    height: Extent = None
    """None: as its content needs."""
    pivot: Anchor | None = None
    """Which of its own points lies on the anchor. None: the one of the same name."""
    margin: Annotated[float | None, Range(0, MAX_LENGTH)] = None
    """Kept from the edges that it is anchored to. None: 16 in the view, 0 in an element."""
    order: float = 0.0
    """Among siblings, a higher one is in front; among equals, a later one."""
    opacity: Annotated[float, Range(0, 1)] = 1.0
    """Of its descendants too."""
    solid: bool | None = None
    """Whether it stops the pointer. None: panels, buttons, and whatever handles pointer events."""


class TextComponent(Element):
    key = "text"
    icon = "font"
    presets: ClassVar = {"Text": {"text": "Text"}}
    shorthand = "text"
    text: str = ""
    font: FontSource = None
    size: Annotated[Length, OneLength(0)] = 24.0
    color: Color = WHITE
    bottom_color: Color | None = None
    """Shades each line from `color` to this."""
    bold: bool = False
    align: Literal["left", "center", "right"] | None = None
    """None: as it is anchored."""
    wrap: bool = True
    line_spacing: Annotated[float, Range(0, 100)] = 1.0
    space_width: Extent = None
    shadow: Color = Color(0.0, 0.0, 0.0, 0.55)
    outline: Annotated[float, Range(0, 100)] = 0.0
    outline_color: Color = BLACK


class PictureComponent(Element):
    key = "picture"
    icon = "image"
    shorthand = "source"
    source: inline.Picture = None
    color: Color = WHITE
    region: Vec4 = WHOLE
    """The left, top, right and bottom of what is shown, from 0 to 1."""
    filter: Literal["smooth", "pixels"] = "smooth"
    flip_x: bool = False


class SpriteComponent(PictureComponent):
    """A picture that shows one cell of a sheet at a time. Cells count from 0, row by row."""

    key = "sprite"
    icon = "images"
    presets: ClassVar = {}
    events = ("sprite_end",)
    columns: Annotated[int, Range(1, 4096)] = 1
    rows: Annotated[int, Range(1, 4096)] = 1
    frame: Annotated[int, Range(0)] = 0
    """What it shows while `fps` is 0."""
    frames: Annotated[tuple[int, ...], Range(0)] = ()
    """What it plays. Empty: all."""
    fps: Annotated[float, Range(0, 1000)] = 0.0
    loop: bool = True


class PanelComponent(Element):
    """A rounded box, or an image cut in nine, that holds other elements."""

    key = "panel"
    icon = "window-maximize"
    shorthand = "color"
    events: ClassVar[tuple[str, ...]] = POINTER_EVENTS
    color: Color | None = None
    """None: a dark glass, or an image's own colours."""
    radius: Amount = 12.0
    border: Amount = 1.0
    border_color: Color = Color(1.0, 1.0, 1.0, 0.12)
    shadow: Color = Color(0.0, 0.0, 0.0, 0.25)
    padding: Amount = 20.0
    layout: Literal["free", "column", "row"] = "free"
    gap: Amount = 12.0
    image: inline.Picture = None
    material: MaterialName = None
    """In place of an image."""
    region: Vec4 = WHOLE
    slices: Annotated[tuple[Length, ...], Lengths(4, 0)] = (0.0, 0.0, 0.0, 0.0)
    """The left, top, right and bottom edges of the image that do not stretch, in its pixels."""
    slice_material: MaterialName = None
    slice_regions: tuple[Vec4, ...] = ()
    """Where the eight outer pieces lie, row by row; `region` is then the middle one."""
    filter: Literal["smooth", "pixels"] = "smooth"


class ButtonComponent(PanelComponent):
    """A panel with a label. Its other colours follow from `color` unless they are given."""

    key = "button"
    icon = "hand-pointer"
    presets: ClassVar = {"Button": {"text": "Button"}}
    shorthand = "text"
    events = ("press", "release", "focus", "blur")
    radius: Amount = 10.0
    padding: Amount = 11.0
    text: str = ""
    font: FontSource = None
    size: Annotated[Length, OneLength(0)] = 22.0
    text_color: Color = WHITE
    hover_color: Color | None = None
    pressed_color: Color | None = None
    disabled_color: Color | None = None
    hover_image: inline.Picture = None
    pressed_image: inline.Picture = None
    disabled: bool = False
    autofocus: bool = False
    """Take the keyboard and gamepad whenever it appears."""


ELEMENTS: tuple[type[Element], ...] = (
    ButtonComponent,
    PanelComponent,
    SpriteComponent,
    PictureComponent,
    TextComponent,
)
"""Of several on one entity, the first holds the others."""
