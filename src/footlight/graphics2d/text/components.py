"""The fields of text in the world."""

from typing import Annotated, ClassVar, Literal

from footlight.assets.font import Font
from footlight.core.conditions import When
from footlight.core.fields import Range
from footlight.core.kinds import Asset
from footlight.core.vectors import BLACK, Color, Vec2
from footlight.graphics2d.components import Billboard, Flat


class Text3DComponent(Flat):
    """Shows text in its entity's XY plane, or facing the camera."""

    key = "text3d"
    icon = "font"
    presets: ClassVar = {"Text 3D": {"text": "Text"}}
    shorthand = "text"
    text: str = ""
    """What it shows."""
    font: Annotated[str | Font | None, Asset(Font)] = None
    """A font's name or file; None is the built-in one."""
    size: Annotated[float, Range(1e-6, 1e6)] = 0.5
    """The font size, in units."""
    width: Annotated[float | None, Range(0)] = None
    """The width at which lines break, in units."""
    align: Literal["left", "center", "right"] = "center"
    """How its lines lie below one another."""
    line_spacing: Annotated[float, Range(0, 100)] = 1.0
    """Multiplies the distance between lines."""
    pivot: Vec2 = Vec2(0.5, 0.5)
    """The point that lies at the entity's position, from the bottom left (0, 0) to (1, 1)."""
    outline: Annotated[float, Range(0, 0.15)] = 0.0
    """The width of an outline around the letters, as a share of `size`."""
    outline_color: Annotated[Color, When("outline")] = BLACK
    """Of the outline."""
    billboard: Billboard = "none"
    """`camera` faces each camera that draws it, and `upright` does so by turning about Y."""
    on_top: bool = False
    """Whether it shows through whatever is in front of it."""
    cast_shadows: bool = False
    """Whether it casts shadows."""
