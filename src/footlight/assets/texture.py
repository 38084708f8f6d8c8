"""A material's use of an image: its sampler, UV transform and texture combiners."""

import math
from dataclasses import dataclass, field
from typing import Literal

from footlight.assets.image import Image, Shape
from footlight.assets.render_texture import RenderTexture
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.render_state import Sampler
from footlight.core.vectors import WHITE, Color

SHADOW_MAPS = "@shadows"
"""As a `Texture.buffer`'s target: the depth map of the pass's light of that number."""

UvMatrix = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f): u' = a·u + b·v + c and v' = d·u + e·v + f."""
UV_IDENTITY: UvMatrix = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)

Channel = Literal["scroll_u", "scroll_v", "scale_u", "scale_v", "rotate"]
Operand = Literal["current", "texture", "diffuse", "specular", "constant"]
Operation = Literal[
    "first",
    "second",
    "modulate",
    "modulate_x2",
    "modulate_x4",
    "add",
    "add_signed",
    "add_smooth",
    "subtract",
    "blend_diffuse_alpha",
    "blend_texture_alpha",
    "blend_current_alpha",
    "blend_diffuse_color",
    "blend_constant",
    "dot",
]


@dataclass(frozen=True, slots=True)
class Wave:
    """A value that replaces one channel of a `UvTransform` over time.

    It is base + amplitude × shape(frequency × time + phase), and a shape runs from 0 to 1.
    A steady scroll or turn is a sawtooth.
    """

    channel: Channel
    shape: Literal["sine", "triangle", "square", "sawtooth", "inverse_sawtooth"] = "sawtooth"
    base: float = 0.0
    frequency: float = 1.0
    phase: float = 0.0
    amplitude: float = 1.0

    def at(self, time: float) -> float:
        cycle = (self.frequency * time + self.phase) % 1.0
        level = {
            "sine": 0.5 + 0.5 * math.sin(cycle * math.tau),
            "triangle": 1 - abs((cycle + 0.25) % 1.0 * 2 - 1),
            "square": float(cycle <= 0.5),
            "sawtooth": cycle,
            "inverse_sawtooth": 1 - cycle,
        }[self.shape]
        return self.base + self.amplitude * level


@dataclass(frozen=True, slots=True)
class UvTransform:
    """uv' = turn((uv - 0.5) / scale + scroll) + 0.5, with `rotate` in degrees."""

    scroll_u: float = 0.0
    scroll_v: float = 0.0
    scale_u: float = 1.0
    scale_v: float = 1.0
    rotate: float = 0.0
    waves: tuple[Wave, ...] = ()

    def at(self, time: float) -> UvMatrix:
        waved = {wave.channel: wave.at(time) for wave in self.waves}
        u = 1 / (waved.get("scale_u", self.scale_u) or 1e-9)
        v = 1 / (waved.get("scale_v", self.scale_v) or 1e-9)
        x = waved.get("scroll_u", self.scroll_u) - u / 2
        y = waved.get("scroll_v", self.scroll_v) - v / 2
        angle = math.radians(waved.get("rotate", self.rotate))
        cos, sin = math.cos(angle), math.sin(angle)
        return cos * u, -sin * v, cos * x - sin * y + 0.5, sin * u, cos * v, sin * x + cos * y + 0.5


@dataclass(frozen=True, slots=True)
class Texture:
    """An image, by name or by value, and how to read it. With no image it is white."""

    image: str | Image | RenderTexture | None = None
    sampler: Sampler = field(default_factory=Sampler)
    name: str = ""
    """The sampler uniform that it feeds in a program."""
    shape: Shape = "2d"
    srgb: bool = False
    """For programs: decode sRGB to linear when sampling. Surfaces decide by the map's role."""
    frames: tuple[str, ...] = ()
    """Images shown in turn in place of `image`, each for `frame_seconds` (0: only the first)."""
    frame_seconds: float = 0.0
    buffer: tuple[str, int] | None = None
    """A pipeline's target and its buffer number, in place of an image."""
    coordinates: str = "uv"
    """A mesh attribute (`uv`, `uv1`, ...), or sphere, planar, reflection, direction, normal,
    or triplanar_x, _y or _z."""
    transform: UvTransform | UvMatrix = UV_IDENTITY
    as_stored: bool = True
    """Leave a named file's EXIF orientation and colour profile unapplied."""
    opacity: bool = False
    """Whether alpha is opacity, so that clear texels must give no colour when it is filtered."""
    cutoff: float | None = None
    """With `opacity`: mip levels hold the share of texels whose alpha reaches this."""
    where: Location = field(default=NOWHERE, compare=False)

    @property
    def animated(self) -> bool:
        waved = isinstance(self.transform, UvTransform) and bool(self.transform.waves)
        return waved or (len(self.frames) > 1 and self.frame_seconds > 0)

    def uv_matrix(self, time: float) -> UvMatrix:
        transform = self.transform
        return transform.at(time) if isinstance(transform, UvTransform) else transform


@dataclass(frozen=True, slots=True)
class Combine:
    """One operation of a texture stage. A blend gives first × factor + second × (1 - factor)."""

    operation: Operation = "modulate"
    first: Operand = "texture"
    second: Operand = "current"
    first_constant: Color = WHITE
    second_constant: Color = WHITE
    factor: float = 0.0


@dataclass(frozen=True, slots=True)
class TextureStage:
    """Stages apply in order, starting from the lit colour. `alpha` reads its operands' alpha."""

    texture: Texture
    color: Combine = field(default_factory=Combine)
    alpha: Combine = field(default_factory=Combine)
