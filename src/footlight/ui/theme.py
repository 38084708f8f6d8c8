"""The theme: the looks of all elements that do not give their own."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.font import Font
from footlight.assets.library import Library
from footlight.core.conditions import When
from footlight.core.fields import Range, schema_of, with_values
from footlight.core.vectors import BLACK, WHITE, Color
from footlight.scene.components import Component
from footlight.scene.world import World
from footlight.ui.components import (
    ELEMENTS,
    Amount,
    ButtonComponent,
    Element,
    FontSource,
    Frame,
    PanelComponent,
    TextComponent,
)
from footlight.ui.lengths import Size

BUILT_IN_FONT = Font()
INK = Color(0.08, 0.09, 0.12)
PANEL_RADIUS = 1.2
"""Times that of the controls."""


class Theme(Component):
    """The looks of a scene's interface, or on a panel, of that and its descendants."""

    key = "theme"
    shared_name = True
    icon = "palette"
    shorthand = "accent"
    presets: ClassVar = {"Theme": {}}
    accent: Color = Color(0.19, 0.4, 0.86)
    """Of buttons, filled tracks, checked boxes and selections."""
    panel_color: Color = Color(0.07, 0.08, 0.11, 0.88)
    """Of panels, lists and tooltips."""
    text_color: Color | None = None
    """Of texts, labels and the focus ring. None: white, or on light panels near black."""
    accent_text_color: Color | None = None
    """Of what lies on the accent. None: white, or on a light accent near black."""
    field_color: Color | None = None
    """Of text inputs, dropdowns and empty tracks. None: between the panels' and the text's."""
    border_color: Color | None = None
    """None: the text's colour, faintly."""
    border: Amount = 1.0
    """The width of borders."""
    radius: Amount = 10.0
    """Of the controls' corners. A panel's is a fifth more."""
    font: FontSource = None
    """Of texts and labels; None is the built-in one."""
    size: Annotated[float, Range(0, 1000)] = 22.0
    """The font size of controls, which their own sizes follow."""
    reference_size: Annotated[tuple[float, ...], Range(1, 100_000)] = ()
    """A window's width and height. In a window of another size, the interface scales to fit."""
    whole_scale: Annotated[bool, When("reference_size")] = False
    """Whether that enlarges by whole numbers only, as a 2D camera does. For pixel art."""

    def fault(self) -> tuple[str, str] | None:
        """Return a message and a fix, if it cannot be used as it is."""
        if len(self.reference_size) in (0, 2):
            return None
        return "reference_size needs a width and a height", "write, say, [1280, 720]"


@dataclass(frozen=True)
class Style:
    """A theme with nothing left open."""

    theme: Theme
    font: Font
    size: float
    accent: Color
    panel_color: Color
    text_color: Color
    accent_text_color: Color
    field_color: Color
    border_color: Color
    border: float
    radius: float
    dark: bool
    """Whether its text is light."""

    def of(self, element: Element, name: str) -> Any:
        """Return an element's field, or where that is None, what the theme gives it."""
        if (own := getattr(element, name)) is not None:
            return own
        if isinstance(element, ButtonComponent) and name == "text_color":
            # The theme's is meant for its accent, and may be lost on another colour.
            return WHITE if element.color or element.image else self.accent_text_color
        if type(element) is PanelComponent and name == "radius":
            return self.radius * PANEL_RADIUS
        return self.text_color if isinstance(element, TextComponent) else getattr(self, name)

    def drawn_border(self, frame: Frame) -> float:
        """Return the border's width. A transparent panel only groups, unless it asks for one."""
        clear = frame.color is not None and not frame.color.a and frame.border_color is None
        bare = clear or frame.image or frame.material or not self.of(frame, "border_color").a
        return 0.0 if bare else float(self.of(frame, "border"))


def is_light(color: Color) -> bool:
    return 0.2126 * color.r + 0.7152 * color.g + 0.0722 * color.b > 0.58


def mixed(color: Color, other: Color, fraction: float) -> Color:
    """Return a colour moved towards another, with its own alpha."""
    r, g, b = (a + (b - a) * fraction for a, b in zip(color[:3], other[:3], strict=True))
    return Color(r, g, b, color.a)


def faded(color: Color, factor: float) -> Color:
    return color._replace(a=color.a * factor)


def highlighted(color: Color) -> Color:
    """Return a colour as it is under the pointer. A very light one cannot become lighter."""
    return mixed(color, WHITE if min(color[:3]) < 0.85 else BLACK, 0.15)


def resolve(theme: Theme, font: Font | None = None) -> Style:
    text = theme.text_color or (INK if is_light(theme.panel_color) else WHITE)
    return Style(
        theme,
        font or BUILT_IN_FONT,
        theme.size,
        theme.accent,
        theme.panel_color,
        text,
        theme.accent_text_color or (INK if is_light(theme.accent) else WHITE),
        theme.field_color or mixed(theme.panel_color, text, 0.15)._replace(a=0.92),
        theme.border_color or faded(text, 0.12),
        theme.border,
        theme.radius,
        is_light(text),
    )


DEFAULT_STYLE = resolve(Theme())


def scene_theme(world: World) -> int:
    """Return the row of the scene's theme: the newest that is enabled and on no element; or 0."""
    rows = (r for r in world.enabled_rows(Theme) if not any(world.get(r, k) for k in ELEMENTS))
    return max(rows, key=world.ids.__getitem__, default=0)


class Themes:
    """A world's themes as styles."""

    def __init__(self, world: World, library: Library) -> None:
        self._world, self._library, self._themes = world, library, world.table(Theme).rows
        self._fonts: dict[str, CacheHandle[Font | None]] = {}
        self.of_scene = DEFAULT_STYLE

    def refresh(self) -> None:
        self._fonts = {
            theme.font: self._library.handle(Font, theme.font, theme.where)
            for theme in self._themes.values()
            if isinstance(theme.font, str)
        }
        self.of_scene = self.at(scene_theme(self._world), DEFAULT_STYLE)

    def at(self, row: int, above: Style) -> Style:
        """Return an entity's style: that above it, with whatever its own theme sets."""
        if (own := self._themes.get(row)) is None:
            return above
        values = {f.name: v for f in schema_of(Theme) if (v := getattr(own, f.name)) != f.default}
        font = self._fonts[own.font].value if isinstance(own.font, str) else own.font
        return resolve(with_values(above.theme, values), font or above.font)

    def zoom(self, window: Size) -> float:
        """Return the window's units for each of the interface's."""
        if len(reference := self.of_scene.theme.reference_size) != 2 or not all(window):
            return 1.0
        zoom = min(window[0] / reference[0], window[1] / reference[1])
        return zoom // 1 if self.of_scene.theme.whole_scale and zoom >= 1 else zoom
