"""The one description of a particle effect that every format lowers to.

Times are seconds, angles degrees and colours sRGB.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from footlight.assets import inline
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import NOWHERE, Location
from footlight.core.matrices import Floats
from footlight.core.vectors import WHITE, Color

MAX_PARTICLES = 2_000_000
MAX_CARRIERS = 10_000
CURVE_STEPS = 4096

Span = tuple[float, float]
"""Any number from the first to the second, by chance."""
Triple = tuple[float, float, float]
Points = tuple[tuple[float, float], ...]
"""Pairs of a time from 0 to 1 and the value then, in order of time."""


@dataclass(frozen=True)
class Curve:
    """A number that changes with time. With `other`, each particle keeps a place between both."""

    points: Points
    other: Points | None = None

    @classmethod
    def between(cls, low: float, high: float | None = None) -> "Curve":
        """Return a curve that does not change."""
        return cls(((0.0, low),), None if high in (None, low) else ((0.0, high or 0.0),))

    @classmethod
    def through(cls, values: Sequence[float]) -> "Curve":
        """Return a curve that passes these values at even intervals."""
        return cls(tuple((n / max(len(values) - 1, 1), value) for n, value in enumerate(values)))

    @cached_property
    def tables(self) -> tuple[Floats, Floats | None]:
        """Its values at `CURVE_STEPS` + 1 even times, and how far `other` lies from them."""
        times = np.linspace(0, 1, CURVE_STEPS + 1)
        first = np.interp(times, *np.transpose(self.points)).astype(np.float32)
        if self.other is None or self.other == self.points:
            return first, None
        return first, np.interp(times, *np.transpose(self.other)).astype(np.float32) - first

    @cached_property
    def constant(self) -> float | None:
        """Its one value, if neither time nor chance changes it."""
        values = {value for _, value in (*self.points, *(self.other or ()))}
        return values.pop() if len(values) == 1 else None

    @property
    def highest(self) -> float:
        return max(value for _, value in (*self.points, *(self.other or ())))


ZERO, ONE = Curve.between(0.0), Curve.between(1.0)
Curves = tuple[Curve, Curve, Curve]
ZEROS, ONES = (ZERO, ZERO, ZERO), (ONE, ONE, ONE)


def constant_curves(vector: Sequence[float]) -> Curves:
    """Return curves that keep a vector's values."""
    x, y, z = map(Curve.between, vector)
    return x, y, z


def gradient(times: Sequence[float], colors: Sequence[Sequence[float]]) -> tuple[Curve, ...]:
    """Return a curve for each channel of colours at these times."""
    channels = zip(*colors, strict=True)
    return tuple(Curve(tuple(zip(times, channel, strict=True))) for channel in channels)


@dataclass(frozen=True, slots=True)
class Region:
    """Where particles start, in the emitter's axes. A cylinder stands on Z."""

    shape: Literal["box", "sphere", "cylinder"] = "box"
    size: Triple = (0.0, 0.0, 0.0)
    hollow: Triple = (0.0, 0.0, 0.0)
    """The share of each axis that stays empty."""
    arc: float = 360.0
    """How much of the way around Z a round shape goes."""
    opening: Span = (0.0, 180.0)
    """Cuts a sphere to a cone: the least and greatest angle from Z."""


@dataclass(frozen=True, slots=True)
class Emitter:
    """A source of particles. Its curves run over one `duration`."""

    rate: Curve = ZERO
    """Particles a second."""
    bursts: tuple[Triple, ...] = ()
    """Each a time, and the least and most particles that appear then."""
    duration: Span | None = None
    """None: without end."""
    pause: Span | None = None
    """The wait after a `duration`, before the next. None: there is no next."""
    starts_paused: bool = False
    region: Region = field(default_factory=Region)
    direction: Triple = (0.0, 1.0, 0.0)
    """Its Z axis."""
    up: Triple = (0.0, 0.0, 1.0)
    """Its Y axis."""
    position: Curves = ZEROS
    rotation: Curves = ZEROS
    """Turns its axes about Z, then X, then Y."""
    spread: Curve = ZERO
    """The greatest angle between a particle's way and `direction`."""
    away_from: Triple | None = None
    """A point that particles fly away from, in place of `direction`."""
    speed: Curve = ONE
    lifetime: Curve = ONE
    size: Curve = ONE
    proportions: Curves = ONES
    colors: tuple[Color, Color] = (WHITE, WHITE)
    mix_channels: bool = False
    """Pick each channel between `colors` by itself, not one colour on the line between them."""
    angle: Span = (0.0, 0.0)
    """Of a billboard, counter-clockwise."""
    spin: Span = (0.0, 0.0)
    carries: int | None = None
    """The number of another emitter. Its particles are then unseen, and each holds one of those."""
    carriers: int | None = None
    """If it runs only where particles carry it: how many can at once."""


@dataclass(frozen=True, slots=True)
class Accelerate:
    by: Curves


@dataclass(frozen=True, slots=True)
class Drag:
    """Brings the velocity toward the wind's: the gap shrinks by e to the `rate` each second."""

    rate: float
    wind: Triple = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Jitter:
    """Accelerates a `share` of the moving particles at random, anew each 1/60 s."""

    strength: float
    share: float = 1.0
    keep_speed: bool = False


@dataclass(frozen=True, slots=True)
class Bounce:
    """A plane that turns back what comes from the side of its normal."""

    point: Triple
    normal: Triple
    keep: float = 1.0
    """The share of the speed that is left."""


@dataclass(frozen=True, slots=True)
class Fade:
    """Adds to the colour each second: `late` in the last `late_seconds`, else `rates`."""

    rates: tuple[float, ...]
    late: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    late_seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Grow:
    """Adds to each side each second."""

    rate: float


Affector = Accelerate | Drag | Jitter | Bounce | Fade | Grow


@dataclass(frozen=True, slots=True)
class Billboard:
    """How a flat particle is turned.

    `camera` faces the eye. `along` keeps its height along an axis and faces the eye as far as that
    allows; `across` lies square to the axis.
    """

    facing: Literal["camera", "along", "across"] = "camera"
    axis: Triple | None = None
    """None: the way that the particle moves."""
    up: Triple = (0.0, 1.0, 0.0)
    """For `across`."""
    toward_eye: bool = False
    """Face the eye's position, not the plane of the picture."""
    centre: tuple[float, float] = (0.0, 0.0)
    """Where its middle lies from the particle, in widths to the right and heights up."""
    rigid: bool = True
    """Whether its angle turns the whole shape, or only the picture within its proportions."""


@dataclass(frozen=True, slots=True)
class Frames:
    """Which cells of the material's sheet a particle shows in turn."""

    count: int
    first: int = 0
    seconds: float | None = None
    """For one round. None: the particle's life; 0: it keeps its first."""
    random_start: bool = False


def sprite_sheet_hook(columns: int, rows: int) -> ShaderSource:
    """Return a surface's hook that shows each particle its frame of the texture, row by row."""
    cell = f"vec2(v.frame % {columns:d}, v.frame / {columns:d})"
    scaled = f"(v.uv + {cell}) / vec2({columns:d}, {rows:d})"
    return ShaderSource(f"void vertex(inout Vertex v) {{ v.uv = {scaled}; }}\n")


@dataclass(frozen=True, eq=False)
class ParticleEffect:
    """Emitters, what then acts on their particles, and how those look.

    Its curves run over a particle's life.
    """

    emitters: tuple[Emitter, ...] = ()
    affectors: tuple[Affector, ...] = ()
    capacity: int = 100_000
    local: bool = False
    """Whether particles move with the entity, or stay behind in the world."""
    step_seconds: float = 0.0
    """Advance only in steps of this length; 0: each frame."""
    speed: Curve | None = None
    """Multiplies the speed that a particle started with."""
    drift: Curves = ZEROS
    """A further velocity."""
    scale: Curve = ONE
    proportions: Curves = ONES
    color: tuple[Curve | None, ...] = (None, None, None, None)
    """Each replaces one channel."""
    opacity: Curve = ONE
    """Multiplies the alpha."""
    rotation: Curves = ZEROS
    """Of a model: about Z, then X, then Y."""
    material: str | MaterialAsset | inline.Material | None = None
    model: str | Model | None = None
    """None: a billboard."""
    billboard: Billboard = field(default_factory=Billboard)
    frames: Frames | None = None
    sorted: bool = False
    where: Location = NOWHERE
