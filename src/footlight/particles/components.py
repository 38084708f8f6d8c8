"""The `particles` component: an effect, and this entity's overrides of it."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from footlight.assets import inline
from footlight.assets.model import Model
from footlight.assets.particle_presets import sprite
from footlight.assets.particles import (
    MAX_PARTICLES,
    ZERO,
    Accelerate,
    Curve,
    Drag,
    Emitter,
    ParticleEffect,
    Region,
    constant_curves,
)
from footlight.core.conditions import Unless, When
from footlight.core.data import resolved
from footlight.core.fields import Range
from footlight.core.kinds import (
    Asset,
    ColorKind,
    Kind,
    ListOf,
    Nullable,
    Number,
    ReadContext,
    ValidationError,
    Vector,
)
from footlight.core.vectors import WHITE, Color, Vec2, Vec3
from footlight.scene.components import DEFAULT_LAYER, Component


@dataclass(frozen=True)
class RandomRange(Kind):
    """A number, or the two ends of a random range."""

    number: Number

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        ends = ListOf(self.number).convert(value)
        if len(ends) not in (1, 2):
            raise ValidationError("a number, or the least and the greatest", list(ends))
        return ends[0] if len(ends) == 1 else Vec2(*ends)

    def encode(self, value: Any) -> object:
        return list(value) if isinstance(value, tuple) else value

    def zero(self) -> float:
        return 1.0


class Gradient(Kind):
    """A colour, or several to interpolate over a particle's lifetime."""

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        plain = resolved(value)
        if not (isinstance(plain, list) and plain and isinstance(plain[0], str | list)):
            return ColorKind().convert(value)
        return ListOf(ColorKind()).convert(value)

    def encode(self, value: Any) -> object:
        return (ColorKind() if isinstance(value, Color) else ListOf(ColorKind())).encode(value)

    def zero(self) -> Color:
        return Color()


Amount = Annotated[float | Vec2 | None, Nullable(RandomRange(Number(low=0)))]
Signed = Annotated[float | Vec2 | None, Nullable(RandomRange(Number()))]
Seconds = Annotated[float | None, Range(0.001)]
TIMING = "rate", "count", "count_variance", "duration"
"""The fields that say when particles are emitted."""
LAUNCH = (
    *("lifetime", "speed", "direction", "spread", "velocity", "velocity_variance"),
    *("shape", "extent", "hollow", "size", "spin"),
)
"""The fields that give a particle its first values."""


class ParticlesComponent(Component):
    """Runs an effect at the entity. A field that is None keeps the effect's own setting."""

    key = "particles"
    icon = "wand-magic-sparkles"
    shorthand = "source"
    events = ("particles_end",)
    source: Annotated[str | ParticleEffect | None, Asset(ParticleEffect)] = "builtin:fountain"
    """A built-in effect such as `builtin:fire`, or one from a file."""
    emitting: bool = True
    """Whether new particles are emitted."""
    warm_up: Annotated[float, Range(0, 120)] = 0.0
    """Seconds to simulate in advance (prewarm) when it starts."""
    seed: Annotated[int | None, Range(0)] = None
    """A fixed random seed, so that it looks the same in every run."""
    destroy_at_end: bool = False
    """Whether the entity is destroyed when the effect has finished."""
    rate: Annotated[float | None, Range(0)] = None
    """Particles a second."""
    count: Annotated[int | None, Range(0, MAX_PARTICLES)] = None
    """The size of a burst at the start. No more are emitted unless there is a `rate`."""
    count_variance: Annotated[int, Range(0, MAX_PARTICLES), When("count")] = 0
    """How many more or fewer than `count` a burst may have."""
    duration: Annotated[float | None, Range(0)] = None
    """Seconds of emitting."""
    lifetime: Amount = None
    """A particle's lifetime in seconds: one number, or a random range."""
    speed: Signed = None
    """In units a second at the start: one number, or a random range."""
    direction: Vec3 | None = None
    """The direction of emission."""
    spread: Annotated[float | None, Range(0, 180)] = None
    """The greatest angle from `direction`, in degrees."""
    velocity: Vec3 | None = None
    """Added to what `speed` and `direction` give, in the entity's axes."""
    velocity_variance: Annotated[Vec3, When("velocity")] = Vec3()
    """How far each particle's may lie from `velocity`, on each axis."""
    shape: Literal["box", "sphere", "cylinder"] | None = None
    """The volume that particles start in."""
    extent: Annotated[Vec3 | None, Nullable(Vector(Vec3, 3, uniform=True))] = None
    """The size of the shape that particles start in; Y is along `direction`."""
    hollow: Annotated[float, Range(0, 1), When("shape")] = 0.0
    """The fraction of `shape`, from its middle, in which none start. A cylinder becomes a ring."""
    gravity: Vec3 | None = None
    """The particles' acceleration."""
    gravity_variance: Annotated[Vec3, When("gravity")] = Vec3()
    """How far each particle's may lie from `gravity`, on each axis."""
    drag: Annotated[float | None, Range(0)] = None
    """How quickly they slow, per second."""
    size: Amount = None
    """In units across: one number, or a random range."""
    growth: Annotated[tuple[float, ...] | None, Range(0)] = None
    """Size factors, interpolated over a particle's lifetime."""
    growth_seconds: Annotated[Seconds, When("growth")] = None
    """The time that `growth` spans, in place of the lifetime."""
    spin: Signed = None
    """Degrees a second, from a random angle: one number, or a random range."""
    color: Annotated[Color | tuple[Color, ...] | None, Nullable(Gradient())] = None
    """A colour, or several to interpolate over a particle's lifetime."""
    color_seconds: Annotated[Seconds, When("color")] = None
    """The time that `color` spans, in place of the lifetime."""
    opacity: Annotated[tuple[float, ...] | None, Range(0, 1)] = None
    """Alpha factors, interpolated over a particle's lifetime, in place of the effect's fading."""
    opacity_seconds: Annotated[Seconds, When("opacity")] = None
    """The time that `opacity` spans, in place of the lifetime."""
    texture: Annotated[inline.Picture, Unless("material")] = None
    """An image in place of the soft dot."""
    blend: Annotated[Literal["alpha", "add"] | None, Unless("material")] = None
    """Alpha or additive blending."""
    material: inline.MaterialSource = None
    """Any material, in place of the effect's."""
    model: Annotated[str | Model | None, Asset(Model)] = None
    """A model in place of a flat sprite."""
    local: bool | None = None
    """Whether particles move with the entity, or stay behind in the world."""
    capacity: Annotated[int | None, Range(0, MAX_PARTICLES)] = None
    """The most particles that live at once."""
    layer: str = DEFAULT_LAYER
    """Only cameras with this among their `layers` draw it."""

    @property
    def tint(self) -> Color:
        """What multiplies the `gradient`. It has a lone `color`, so that those share an effect."""
        return self.color if isinstance(self.color, Color) else WHITE

    @property
    def gradient(self) -> tuple[Color, ...] | None:
        return (WHITE,) if isinstance(self.color, Color) else self.color

    def applied(self, effect: ParticleEffect) -> ParticleEffect:
        """Return the effect with this component's overrides, apart from `emitters` and `tint`."""
        affectors = list(effect.affectors)
        if self.gravity is not None:
            pull = Accelerate(constant_curves(self.gravity, self.gravity_variance))
            affectors = [pull, *(a for a in affectors if not isinstance(a, Accelerate))]
        if self.drag is not None:
            affectors = [Drag(self.drag), *(a for a in affectors if not isinstance(a, Drag))]
        overrides: dict[str, Any] = {"local": self.local, "capacity": self.capacity}
        if self.growth:
            overrides["scale"] = Curve.through(self.growth, self.growth_seconds)
        if self.opacity:
            overrides["opacity"] = Curve.through(self.opacity, self.opacity_seconds)
        if self.gradient:
            channels = zip(*self.gradient, strict=True)
            overrides["color"] = tuple(Curve.through(c, self.color_seconds) for c in channels)
        if self.model is not None:
            effect = replace(effect, model=self.model, material=None)
        if self.texture or self.blend:
            overrides["material"] = sprite(self.blend or "alpha", self.texture)
            effect = replace(effect, frames=None, sorted=self.blend != "add")
        overrides["material"] = self.material or overrides.get("material")
        return replace(
            effect,
            affectors=tuple(affectors),
            **{name: value for name, value in overrides.items() if value is not None},
        )

    def emitters(self, effect: ParticleEffect) -> tuple[Emitter, ...]:
        """Return an effect's emitters with this component's `TIMING` and `LAUNCH`."""
        return tuple(e if e.carries is not None else self._emitter(e) for e in effect.emitters)

    def _emitter(self, emitter: Emitter) -> Emitter:
        overrides: dict[str, Any] = {
            name: Curve.between(*_span(value))
            for name in ("lifetime", "speed", "spread", "size")
            if (value := getattr(self, name)) is not None
        }
        if self.count is not None:
            bursts = ((0, self.count - self.count_variance, self.count + self.count_variance),)
            overrides |= {"rate": ZERO, "bursts": bursts, "duration": (0, 0), "pause": None}
        if self.rate is not None:
            overrides["rate"] = Curve.between(self.rate)
            if self.rate and overrides.get("duration", emitter.duration) == (0, 0):
                overrides["duration"] = None
        if self.duration is not None:
            overrides |= {"duration": _span(self.duration), "pause": None}
        if self.direction is not None and (forward := self.direction.normalized()).length():
            up = Vec3(1, 0, 0).cross(forward).normalized()
            overrides |= {
                "direction": tuple(forward),
                "up": tuple(up) if up.length() else (0, 0, 1),
            }
        if self.velocity is not None:
            overrides["velocity"] = constant_curves(self.velocity, self.velocity_variance)
        if self.shape or self.extent is not None:
            x, y, z = Vec3(1, 1, 1) if self.extent is None else self.extent
            overrides["region"] = Region(self.shape or "box", (x, z, y), (self.hollow,) * 3)
        if self.spin is not None:
            overrides |= {"spin": _span(self.spin), "angle": (0, 360)}
        return replace(emitter, **overrides) if overrides else emitter


def _span(value: float | Vec2) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)
