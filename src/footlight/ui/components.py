"""The five kinds of element. Lengths are in the same units as the mouse position, Y down."""

from typing import Annotated, ClassVar, Literal

from footlight.assets import inline
from footlight.assets.font import Font
from footlight.assets.material import MaterialAsset
from footlight.core.fields import Range
from footlight.core.kinds import Asset, Nullable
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
ANCHOR_POINTS = {
    "_".join(filter(None, (vertical, horizontal))) or "center": (across / 2, down / 2)
    for down, vertical in enumerate(("top", "", "bottom"))
    for across, horizontal in enumerate(("left", "", "right"))
}
Extent = Annotated[Length | None, Nullable(OneLength(0))]
Amount = Annotated[float, Range(0, MAX_LENGTH)]
FontSource = Annotated[str | Font | None, Asset(Font)]
MaterialName = Annotated[str | MaterialAsset | None, Asset(MaterialAsset)]
FULL_REGION = Vec4(0.0, 0.0, 1.0, 1.0)
Key = tuple[int, type["Element"]]
"""An entity's row, and which of its elements."""
POINTER_EVENTS = (
    *("click", "double_click", "right_click", "drag_start", "drag", "drag_end"),
    *("pointer_enter", "pointer_leave", "pointer_move", "pointer_down", "pointer_up"),
    "pointer_scroll",
)
"""Each comes with the pointer's x and y in the view, but `pointer_scroll` with wheel notches."""


class Element(Component):
    """A rectangle within its nearest ancestor that is an element, or a viewport, or the window."""

    anchor: Anchor = "center"
    """The point of its parent that it is placed at."""
    offset: Annotated[tuple[Length, Length], Lengths(2)] = Vec2()
    """Two lengths from the anchor: right and down."""
    width: Extent = None
    """A length: units, or a percentage such as `50%`, `50vw` or `50vh`. None: fit the content."""
    height: Extent = None
    """A length, as `width` is. None: fit the content."""
    pivot: Anchor | None = None
    """Its own point that is placed on the anchor. None: the same as `anchor`."""
    margin: Annotated[float | None, Range(0, MAX_LENGTH)] = None
    """The gap to the edges that it is anchored to. None: 16 in the view, 0 in an element."""
    order: float = 0.0
    """Among siblings, a higher one is in front; among equals, a later one."""
    opacity: Annotated[float, Range(0, 1)] = 1.0
    """It multiplies its descendants' opacity too."""
    solid: bool | None = None
    """Whether it blocks the pointer. None: panels, buttons, and whatever handles pointer events."""


class TextComponent(Element):
    """Shows text, in a font, a size and a colour."""

    key = "text"
    icon = "font"
    presets: ClassVar = {"Text": {"text": "Text"}}
    shorthand = "text"
    text: str = ""
    """What it shows."""
    font: FontSource = None
    """A font's name or file; None is the built-in one."""
    size: Annotated[Length, OneLength(0)] = 24.0
    """The font size, as a length."""
    color: Color = WHITE
    """Of the letters."""
    bottom_color: Color | None = None
    """Gives each line a vertical gradient from `color` to this."""
    bold: bool = False
    """Whether the letters are bold."""
    align: Literal["left", "center", "right"] | None = None
    """Horizontal alignment. None: the same side as `anchor`."""
    wrap: bool = True
    """Whether lines break to fit the width."""
    line_spacing: Annotated[float, Range(0, 100)] = 1.0
    """Multiplies the distance between lines."""
    space_width: Extent = None
    """The width of a space; None is the font's."""
    shadow: Color = Color(0.0, 0.0, 0.0, 0.55)
    """The colour of its drop shadow."""
    outline: Annotated[float, Range(0, 100)] = 0.0
    """The width of an outline around the letters."""
    outline_color: Color = BLACK
    """Of the outline."""


class PictureComponent(Element):
    """Shows an image, or with none a rectangle of its colour."""

    key = "picture"
    icon = "image"
    shorthand = "source"
    source: inline.Picture = None
    """An image; None is a plain rectangle."""
    color: Color = WHITE
    """Multiplies the image."""
    region: Vec4 = FULL_REGION
    """The left, top, right and bottom of what is shown, from 0 to 1."""
    filter: Literal["smooth", "pixels"] = "smooth"
    """Linear (`smooth`) or nearest (`pixels`) texture filtering."""
    flip_x: bool = False
    """Whether it is mirrored left to right."""


class SpriteComponent(PictureComponent):
    """A picture that shows one cell of a sheet at a time. Cells count from 0, row by row."""

    key = "sprite"
    icon = "images"
    presets: ClassVar = {}
    events = ("sprite_end",)
    columns: Annotated[int, Range(1, 4096)] = 1
    """Cells across the sheet."""
    rows: Annotated[int, Range(1, 4096)] = 1
    """Cells down the sheet."""
    frame: Annotated[int, Range(0)] = 0
    """What it shows while `fps` is 0."""
    frames: Annotated[tuple[int, ...], Range(0)] = ()
    """The cells to play. Empty: all."""
    fps: Annotated[float, Range(0, 1000)] = 0.0
    """Cells a second; 0 shows `frame`."""
    loop: bool = True
    """Whether it repeats."""


class PanelComponent(Element):
    """A rounded box, or a nine-slice image, that holds other elements."""

    key = "panel"
    icon = "window-maximize"
    shorthand = "color"
    events: ClassVar[tuple[str, ...]] = POINTER_EVENTS
    color: Color | None = None
    """None: translucent dark grey, or an image's own colours."""
    radius: Amount = 12.0
    """Of its corners."""
    border: Amount = 1.0
    """The width of its border."""
    border_color: Color = Color(1.0, 1.0, 1.0, 0.12)
    """Of its border."""
    shadow: Color = Color(0.0, 0.0, 0.0, 0.25)
    """The colour of its drop shadow."""
    padding: Amount = 20.0
    """Between its edges and its content."""
    layout: Literal["free", "column", "row"] = "free"
    """`column` and `row` line up its children; `free` leaves them at their anchors."""
    gap: Amount = 12.0
    """Between children in a column or row."""
    image: inline.Picture = None
    """Shown in place of the rounded box; see `slices`."""
    material: MaterialName = None
    """In place of an image."""
    region: Vec4 = FULL_REGION
    """The left, top, right and bottom of the image's part that is shown, from 0 to 1."""
    slices: Annotated[tuple[Length, ...], Lengths(4, 0)] = (0.0, 0.0, 0.0, 0.0)
    """The left, top, right and bottom edges of the image that do not stretch, in its pixels."""
    slice_material: MaterialName = None
    """The material of the eight outer pieces."""
    slice_regions: tuple[Vec4, ...] = ()
    """The regions of the eight outer slices, row by row; `region` is then the middle one."""
    filter: Literal["smooth", "pixels"] = "smooth"
    """Linear (`smooth`) or nearest (`pixels`) texture filtering."""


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
    """Its label."""
    font: FontSource = None
    """The label's font; None is the built-in one."""
    size: Annotated[Length, OneLength(0)] = 22.0
    """The label's font size, as a length."""
    text_color: Color = WHITE
    """Of the label."""
    hover_color: Color | None = None
    """Its colour under the pointer."""
    pressed_color: Color | None = None
    """Its colour while it is held down."""
    disabled_color: Color | None = None
    """Its colour while it is disabled."""
    hover_image: inline.Picture = None
    """Its image under the pointer."""
    pressed_image: inline.Picture = None
    """Its image while it is held down."""
    disabled: bool = False
    """Whether it cannot be clicked or focused."""
    autofocus: bool = False
    """Whether it takes keyboard and gamepad focus whenever it appears."""


ELEMENTS: tuple[type[Element], ...] = (
    ButtonComponent,
    PanelComponent,
    SpriteComponent,
    PictureComponent,
    TextComponent,
)
"""If an entity has several, the first in this order is the parent of the others."""
