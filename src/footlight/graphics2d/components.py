"""The fields that sprites, text and tile maps share."""

from typing import Annotated, ClassVar, Literal

from footlight.assets.image import Image
from footlight.core.fields import Range
from footlight.core.kinds import Asset
from footlight.core.vectors import WHITE, Color
from footlight.scene.components import DEFAULT_LAYER, Component

Billboard = Literal["none", "camera", "upright"]
Filter = Literal["pixels", "smooth"]
ImageSource = Annotated[str | Image | None, Asset(Image)]
PixelsPerUnit = Annotated[float, Range(1e-3, 1e6)]
Pixels = Annotated[int, Range(0, 16384)]


class Flat(Component):
    presets: ClassVar = {}
    color: Color = WHITE
    """Multiplies its colours; an alpha below 1 makes it translucent."""
    order: float = 0.0
    """Among sprites, text and tile maps in one plane, a higher one is in front."""
    lit: bool = False
    """Whether lights and shadows fall on it."""
    layer: str = DEFAULT_LAYER
    """Only cameras with this among their `layers` draw it."""
