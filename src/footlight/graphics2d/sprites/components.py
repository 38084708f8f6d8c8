"""A sprite's fields, and its animations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from footlight.core.conditions import Unless, When
from footlight.core.fields import Range, Record
from footlight.core.vectors import Vec2, Vec4
from footlight.graphics2d.components import (
    Billboard,
    Filter,
    Flat,
    ImageSource,
    Pixels,
    PixelsPerUnit,
)
from footlight.scene.world import SavedState


@dataclass(frozen=True)
class SpriteAnimation(Record):
    """Cells of a sheet to show in turn. A list of cells alone stands for one."""

    shorthand: ClassVar[str] = "frames"
    frames: Annotated[tuple[int, ...], Range(0)] = ()
    """The cells, in order. Empty: all."""
    fps: Annotated[float, Range(0, 1000)] = 12.0
    """Cells a second."""
    loop: bool = True
    """Whether it repeats. If not, it stays on its last cell and sends `animation_end`."""


class Sprite3DComponent(Flat):
    """Shows an image, or one cell of a sheet, in its entity's XY plane."""

    key = "sprite3d"
    icon = "images"
    presets: ClassVar = {"Sprite 3D": {}}
    shorthand = "source"
    events = ("animation_end", "animation_loop")
    source: ImageSource = None
    """An image; None is a square of one unit."""
    pixels_per_unit: Annotated[PixelsPerUnit, When("source")] = 16.0
    """How many of the image's pixels make one unit."""
    size: Vec2 | None = None
    """A width and height in units, to which every cell is stretched. None: its first cell's."""
    pivot: Vec2 = Vec2(0.5, 0.5)
    """The point that lies at the entity's position, from the bottom left (0, 0) to (1, 1)."""
    flip_x: bool = False
    """Whether it is mirrored left to right, about the pivot."""
    flip_y: bool = False
    """Whether it is mirrored top to bottom, about the pivot."""
    billboard: Billboard = "none"
    """`camera` faces each camera that draws it, and `upright` does so by turning about Y."""
    filter: Annotated[Filter, When("source")] = "pixels"
    """Nearest (`pixels`) or linear (`smooth`) texture filtering."""
    region: Annotated[Vec4 | None, When("source")] = None
    """The left, top, width and height of the part of the image that is the sheet, in pixels."""
    columns: Annotated[int, Range(1, 4096), When("source")] = 1
    """Cells across the sheet."""
    rows: Annotated[int, Range(1, 4096), When("source")] = 1
    """Cells down the sheet."""
    margin: Annotated[Pixels, When("source")] = 0
    """The pixels around the sheet's cells."""
    spacing: Annotated[Pixels, When("source")] = 0
    """The pixels between the sheet's cells."""
    cells: Mapping[str, Vec4] = field(default_factory=dict, hash=False)
    """By name, the left, top, width and height of cells that lie on no grid. `region` wins."""
    frame: Annotated[int, Range(0), Unless("playing")] = 0
    """The cell that it shows when nothing is `playing`. Cells count from 0, row by row."""
    animations: Mapping[str, SpriteAnimation] = field(default_factory=dict, hash=False)
    """By name."""
    playing: Annotated[str, When("animations")] = ""
    """The name of the animation that it shows, if any."""
    speed: Annotated[float, Range(0, 1000), When("animations")] = 1.0
    """Multiplies the rate of its animations."""
    y_sort: bool = False
    """Whether, within one `order`, it is in front of those that stand higher."""
    parallax: Vec2 = Vec2(1, 1)
    """How fast it scrolls as the camera moves in X and Y; at 0 it moves with the camera."""
    on_top: bool = False
    """Whether it shows through whatever is in front of it."""
    cast_shadows: bool = False
    """Whether it casts shadows."""


@dataclass(frozen=True)
class SpriteState(SavedState):
    key = "sprite3d"
    played: float = 0.0
    """In frames."""
