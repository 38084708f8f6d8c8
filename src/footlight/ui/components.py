"""The kinds of element. Y runs down. A look that is None comes from the theme."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from footlight.assets import inline
from footlight.assets.font import Font
from footlight.assets.material import MaterialAsset
from footlight.core.conditions import Unless, When
from footlight.core.diagnostics import suggest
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
ThemedAmount = Annotated[float | None, Range(0, MAX_LENGTH)]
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
CONTROL_EVENTS = "press", "release", "focus", "blur"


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
    """Whether it blocks the pointer. None: panels, controls, and whatever handles its events."""
    tooltip: str = ""
    """Shown when the pointer, or the focus, rests on it."""


class TextComponent(Element):
    """Shows text, in a font, a size and a colour."""

    key = "text"
    icon = "font"
    presets: ClassVar = {"Text": {"text": "Text"}}
    shorthand = "text"
    text: str = ""
    """What it shows."""
    font: FontSource = None
    """A font's name or file; None is the theme's."""
    size: Annotated[Length, OneLength(0)] = 24.0
    """The font size, as a length."""
    color: Color | None = None
    """Of the letters; None is the theme's."""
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
    outline_color: Annotated[Color, When("outline")] = BLACK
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
    frame: Annotated[int, Range(0), Unless("fps")] = 0
    """What it shows while `fps` is 0."""
    frames: Annotated[tuple[int, ...], Range(0), When("fps")] = ()
    """The cells to play. Empty: all."""
    fps: Annotated[float, Range(0, 1000)] = 0.0
    """Cells a second; 0 shows `frame`."""
    loop: Annotated[bool, When("fps")] = True
    """Whether it repeats."""


class Frame(Element):
    """A rounded box, or a nine-slice image."""

    events: ClassVar[tuple[str, ...]] = POINTER_EVENTS
    color: Color | None = None
    """None: the theme's, or an image's own colours."""
    radius: ThemedAmount = None
    """Of its corners; None is the theme's."""
    border: Annotated[ThemedAmount, Unless("image", "material")] = None
    """The width of its border; None is the theme's."""
    border_color: Annotated[Color | None, Unless("image", "material")] = None
    """Of its border; None is the theme's."""
    shadow: Color = Color(0.0, 0.0, 0.0, 0.25)
    """The colour of its drop shadow."""
    padding: Amount = 11.0
    """Between its edges and its content."""
    image: Annotated[inline.Picture, Unless("material")] = None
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


class Labelled(Element):
    """An element that shows text of its own."""

    font: FontSource = None
    """The font of its text; None is the theme's."""
    size: Extent = None
    """The font size, as a length; None is the theme's."""
    text_color: Color | None = None
    """Of its text; None is the theme's."""


class ControlComponent(Element):
    """An element that takes the focus."""

    disabled: bool = False
    """Whether it cannot be clicked or focused."""
    autofocus: bool = False
    """Whether it takes keyboard and gamepad focus whenever it appears."""


class Valued(Element):
    """An element with a `value`, which sends `change`."""

    shorthand = "value"
    events: ClassVar[tuple[str, ...]] = (*POINTER_EVENTS, "change")

    def current(self) -> Any:
        """Return `value` as far as the other fields allow it."""
        return vars(self)["value"]

    def fault(self) -> tuple[str, str] | None:
        """Return a message and a fix, if its fields contradict each other."""
        return None


class PanelComponent(Frame):
    """A rounded box, or a nine-slice image, that holds other elements."""

    key = "panel"
    icon = "window-maximize"
    shorthand = "color"
    padding: Amount = 20.0
    layout: Literal["free", "column", "row", "grid"] = "free"
    """`column`, `row` and `grid` line up its children; `free` leaves them at their anchors."""
    gap: Annotated[Amount, Unless(layout="free")] = 12.0
    """Between children that it lines up."""
    columns: Annotated[int | None, Range(1, 100_000), When(layout="grid")] = None
    """Of a grid. None: as many as fit its `width`, or with no width a square."""
    clip: Annotated[bool, Unless("scroll")] = False
    """Whether its descendants are cut off at its edges."""
    scroll: bool = False
    """Whether it clips its children, and scrolls when they do not fit."""
    scroll_offset: Annotated[Vec2, When("scroll")] = Vec2()
    """How far it is scrolled, right and down."""


class ButtonComponent(ControlComponent, Labelled, PanelComponent):
    """A panel with a label. Its other colours follow from `color` unless they are given."""

    key = "button"
    icon = "hand-pointer"
    presets: ClassVar = {"Button": {"text": "Button"}}
    shorthand = "text"
    events = CONTROL_EVENTS
    padding: Amount = 11.0
    text: str = ""
    """Its label."""
    text_anchor: Anchor = "center"
    """Where its label lies, within its padding."""
    text_offset: Vec2 = Vec2()
    """Moves its label from there: right and down."""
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
    disabled_image: inline.Picture = None
    """Its image while it is disabled. Its label then does not fade."""


class Gauge(Valued):
    """A track that is filled up to a number."""

    value: float = 0.0
    """From `min` to `max`; one beyond them counts as that end."""
    min: float = 0.0
    """The value of an empty track."""
    max: float = 1.0
    """The value of a full track."""
    vertical: bool = False
    """Whether it fills upwards."""
    color: Color | None = None
    """Of the filled part; None is the theme's accent."""
    track_color: Color | None = None
    """Of the rest; None is the theme's."""
    radius: ThemedAmount = None
    """Of its corners; None is the theme's."""

    def current(self) -> float:
        return self.constrained(self.value)

    def constrained(self, value: float) -> float:
        """Return the nearest value that it can have."""
        return max(min(value, self.max), self.min)

    def fraction(self) -> float:
        """Return how full it is, from 0 to 1."""
        return (self.current() - self.min) / (self.max - self.min) if self.max > self.min else 0.0

    def fault(self) -> tuple[str, str] | None:
        message = f"{self.key} has a min of {self.min:g}, above its max of {self.max:g}"
        return (message, "raise max, or swap the two") if self.min > self.max else None


class SliderComponent(ControlComponent, Gauge):
    """Chooses a number, by dragging or with the arrows."""

    key = "slider"
    shared_name = True
    icon = "sliders"
    events = (*Valued.events, *CONTROL_EVENTS)
    step: Annotated[float, Range(0)] = 0.0
    """Values are `min` plus a multiple of this, or `max`. 0 allows any."""

    def constrained(self, value: float) -> float:
        value = super().constrained(value)
        if not self.step or (steps := (value - self.min) / self.step) > 1e15:
            return value
        # In decimals, so that three steps of 0.1 are 0.3.
        snapped = float(Decimal(repr(self.min)) + int(steps + 0.5) * Decimal(repr(self.step)))
        nearer_end = self.max - value < abs(snapped - value)
        return super().constrained(self.max if nearer_end else snapped)


class ProgressBarComponent(Labelled, Gauge):
    """Shows a number as a bar, such as health or loading."""

    key = "progress_bar"
    shared_name = True
    icon = "bars-progress"
    presets: ClassVar = {"Progress Bar": {"value": 0.5}}
    text: str = ""
    """Shown over the bar."""


class CheckboxComponent(ControlComponent, Labelled, Valued):
    """Switches something on and off."""

    key = "checkbox"
    shared_name = True
    icon = "square-check"
    presets: ClassVar = {"Checkbox": {"text": "Checkbox"}}
    shorthand = "text"
    events = SliderComponent.events
    text: str = ""
    """Its label."""
    value: bool = False
    """Whether it is checked."""
    color: Color | None = None
    """Of the box while it is checked; None is the theme's accent."""


class DropdownComponent(ControlComponent, Labelled, Frame, Valued):
    """Chooses one of a list of texts."""

    key = "dropdown"
    shared_name = True
    icon = "square-caret-down"
    presets: ClassVar = {"Dropdown": {"options": ["One", "Two", "Three"]}}
    shorthand = "options"
    events = SliderComponent.events
    options: tuple[str, ...] = ()
    """The texts to choose from."""
    value: str = ""
    """The chosen option. Any other text counts as the first, or with a `placeholder` as none."""
    placeholder: str = ""
    """Shown until an option is chosen."""

    def current(self) -> str:
        if self.value in self.options:
            return self.value
        return self.options[0] if self.options and not self.placeholder else ""

    def fault(self) -> tuple[str, str] | None:
        if not (self.value and self.options) or self.value in self.options:
            return None
        return f"dropdown has no option {self.value!r}", suggest(self.value, self.options)


class TextInputComponent(ControlComponent, Labelled, Frame, Valued):
    """One line of text that the player edits."""

    key = "text_input"
    shared_name = True
    icon = "i-cursor"
    presets: ClassVar = {"Text Input": {"placeholder": "Name"}}
    shorthand = "value"
    events = (*SliderComponent.events, "submit")
    value: str = ""
    """Its text."""
    placeholder: str = ""
    """Shown while it is empty."""
    password: bool = False
    """Whether it shows dots, and cannot be copied from."""
    max_length: Annotated[int, Range(1, 10_000)] = 1000
    """The most characters that the player can enter. An accented letter or an emoji is one."""


CONTROLS: tuple[type[ControlComponent], ...] = (
    ButtonComponent,
    SliderComponent,
    CheckboxComponent,
    DropdownComponent,
    TextInputComponent,
)
ELEMENTS: tuple[type[Element], ...] = (
    *CONTROLS,
    PanelComponent,
    ProgressBarComponent,
    SpriteComponent,
    PictureComponent,
    TextComponent,
)
"""If an entity has several, the first in this order is the parent of the others."""
VALUED = tuple(kind for kind in ELEMENTS if issubclass(kind, Valued))


def has_text(element: Element) -> bool:
    return isinstance(element, DropdownComponent | TextInputComponent) or bool(
        getattr(element, "text", "")
    )
