"""The one description of a particle effect that every format lowers to.

Times are seconds, angles degrees and colours sRGB.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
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
"""A range from which a value is drawn at random."""
Triple = tuple[float, float, float]
Points = tuple[tuple[float, float], ...]
"""Pairs of a time from 0 to 1 and the value then, in order of time."""


@dataclass(frozen=True)
class Curve:
    """A value over time. With `other`, each particle keeps a random blend of the two curves."""

    points: Points
    other: Points | None = None
    seconds: float | None = field(default=None, kw_only=True)
    """How much of a particle's age it spans, after which it holds. None: the whole lifetime."""

    @classmethod
    def between(cls, low: float, high: float | None = None) -> "Curve":
        """Return a curve that does not change."""
        return cls(((0.0, low),), None if high in (None, low) else ((0.0, high or 0.0),))

    @staticmethod
    @lru_cache(maxsize=256)  # Its `tables` are slow to make.
    def through(values: tuple[float, ...], seconds: float | None = None) -> "Curve":
        """Return a curve that passes these values at even intervals."""
        points = tuple((n / max(len(values) - 1, 1), value) for n, value in enumerate(values))
        return Curve(points, seconds=seconds)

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
        """Its value if that is the same at all times and for all particles, else None."""
        values = {value for _, value in (*self.points, *(self.other or ()))}
        return values.pop() if len(values) == 1 else None

    @property
    def highest(self) -> float:
        return max(value for _, value in (*self.points, *(self.other or ())))


ZERO, ONE = Curve.between(0.0), Curve.between(1.0)
Curves = tuple[Curve, Curve, Curve]
ZEROS, ONES = (ZERO, ZERO, ZERO), (ONE, ONE, ONE)


def constant_curves(vector: Sequence[float], variance: Sequence[float] = (0, 0, 0)) -> Curves:
    """Return a constant curve for each component of a vector, random within ± its variance."""
    x, y, z = (Curve.between(v - d, v + d) for v, d in zip(vector, variance, strict=True))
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
    """The fraction of each axis, from the centre, in which no particle starts."""
    arc: float = 360.0
    """The angle around Z that a round shape covers."""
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
    """The greatest angle between a particle's initial velocity and `direction`."""
    away_from: Triple | None = None
    """A point that particles fly away from, in place of `direction`."""
    speed: Curve = ONE
    velocity: Curves = ZEROS
    """Added to the initial velocity, in the entity's axes."""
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
    """The index of a sub-emitter. This one's particles are then invisible, and each runs one."""
    carriers: int | None = None
    """For a sub-emitter: the most instances that can run at once."""


@dataclass(frozen=True, slots=True)
class Accelerate:
    by: Curves


@dataclass(frozen=True, slots=True)
class Drag:
    """Damps the velocity toward `wind`: the difference decays as exp(-`rate` × seconds)."""

    rate: float
    wind: Triple = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Jitter:
    """Accelerates a fraction (`share`) of the moving particles at random, redrawn every 1/60 s."""

    strength: float
    share: float = 1.0
    keep_speed: bool = False


@dataclass(frozen=True, slots=True)
class Bounce:
    """A collision plane that reflects particles coming from the side of its normal."""

    point: Triple
    normal: Triple
    keep: float = 1.0
    """Restitution: the fraction of the speed that is kept."""


@dataclass(frozen=True, slots=True)
class Fade:
    """Adds to the colour each second: `late` in the last `late_seconds`, else `rates`."""

    rates: tuple[float, ...]
    late: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    late_seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Grow:
    """Adds `rate` to the width and height each second."""

    rate: float


Affector = Accelerate | Drag | Jitter | Bounce | Fade | Grow


@dataclass(frozen=True, slots=True)
class Billboard:
    """How a particle's quad is oriented.

    `camera` faces the camera. `along` keeps its height along an axis and faces the camera as far as
    that allows; `across` is perpendicular to the axis.
    """

    facing: Literal["camera", "along", "across"] = "camera"
    axis: Triple | None = None
    """None: the particle's velocity."""
    up: Triple = (0.0, 1.0, 0.0)
    """For `across`."""
    toward_eye: bool = False
    """Face the camera's position, not the view plane."""
    centre: tuple[float, float] = (0.0, 0.0)
    """The offset of its centre from the particle, in widths to the right and heights up."""
    rigid: bool = True
    """Whether its angle rotates the quad, or only the texture within it."""


@dataclass(frozen=True, slots=True)
class Frames:
    """Flipbook animation: the cells of the sprite sheet that a particle cycles through."""

    count: int
    first: int = 0
    seconds: float | None = None
    """Of one cycle. None: the particle's lifetime; 0: it keeps its first frame."""
    random_start: bool = False


def sprite_sheet_hook(columns: int, rows: int) -> ShaderSource:
    """Return a surface's hook that shows each particle its frame of the texture, row by row."""
    cell = f"vec2(v.frame % {columns:d}, v.frame / {columns:d})"
    scaled = f"(v.uv + {cell}) / vec2({columns:d}, {rows:d})"
    return ShaderSource(f"void vertex(inout Vertex v) {{ v.uv = {scaled}; }}\n")


@dataclass(frozen=True, eq=False)
class ParticleEffect:
    """Emitters, the affectors that act on their particles, and how those are drawn.

    Its curves run over a particle's lifetime.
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
    """Added to the velocity."""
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
