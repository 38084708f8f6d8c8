"""Small immutable values: vectors, rotations and colours."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

from numpy.typing import NDArray

from footlight.core._native import Vec3 as Vec3
from footlight.core._native import (
    color_lerp,
    from_euler,
    quat_about,
    quat_facing,
    quat_multiply,
    quat_slerp,
    quat_turn,
    to_euler,
    use_types,
)

Numbers = Sequence[float] | NDArray[Any]
_new = tuple.__new__  # A named tuple's own constructor takes twice as long.


class Vec2(NamedTuple):
    """An immutable point or direction in a plane."""

    x: float = 0.0
    """The first component."""
    y: float = 0.0
    """The second component."""

    def __add__(self, other: Sequence[float]) -> "Vec2":  # type: ignore[override]
        x, y = other
        return _new(Vec2, (self.x + x, self.y + y))

    def __sub__(self, other: Sequence[float]) -> "Vec2":
        x, y = other
        return _new(Vec2, (self.x - x, self.y - y))

    def __mul__(self, factor: float) -> "Vec2":  # type: ignore[override]
        return _new(Vec2, (self.x * factor, self.y * factor))

    def __rmul__(self, factor: float) -> "Vec2":  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> "Vec2":
        return _new(Vec2, (self.x / divisor, self.y / divisor))

    def __neg__(self) -> "Vec2":
        return _new(Vec2, (-self.x, -self.y))

    def __bool__(self) -> bool:
        return bool(self.x or self.y)

    def length(self) -> float:
        """Return its Euclidean length."""
        return math.hypot(self.x, self.y)

    def normalized(self) -> "Vec2":
        """Return it with length 1; zero stays zero."""
        return self / self.length() if self else self


class Vec4(NamedTuple):
    """Four numbers."""

    x: float = 0.0
    """The first component."""
    y: float = 0.0
    """The second component."""
    z: float = 0.0
    """The third component."""
    w: float = 0.0
    """The fourth component."""


class Quat(NamedTuple):
    """A rotation. `a * b` turns by b and then by a; `a * vector` turns the vector."""

    x: float = 0.0
    """The first component of the vector part."""
    y: float = 0.0
    """The second component of the vector part."""
    z: float = 0.0
    """The third component of the vector part."""
    w: float = 1.0
    """The scalar part."""

    @classmethod
    def from_euler(cls, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Quat":
        """Return the turn by so many degrees about X, then Y, then Z."""
        return from_euler((x, y, z))

    @classmethod
    def about(cls, axis: Numbers, degrees: float) -> "Quat":
        """Return the rotation by so many degrees about an axis."""
        return quat_about(axis, degrees)

    @classmethod
    def facing(cls, forward: Numbers) -> "Quat":
        """Return the upright rotation that points -Z along `forward`."""
        return quat_facing(forward)

    def euler(self) -> Vec3:
        """Return it as degrees about X, then Y, then Z."""
        return to_euler(self)

    def inverse(self) -> "Quat":
        """Return the opposite rotation."""
        x, y, z, w = self
        return _new(Quat, (-x, -y, -z, w))

    @overload  # type: ignore[override]
    def __mul__(self, other: "Quat") -> "Quat": ...  # type: ignore[overload-overlap]
    @overload
    def __mul__(self, other: Sequence[float]) -> Vec3: ...
    def __mul__(self, other: Sequence[float]) -> "Quat | Vec3":
        return quat_multiply(self, other) if isinstance(other, Quat) else quat_turn(self, other)

    def slerp(self, other: "Quat", t: float) -> "Quat":
        """Return the rotation a share `t` of the shorter way to another."""
        return quat_slerp(self, other, t)


class _Channels(NamedTuple):
    r: float
    """Red."""
    g: float
    """Green."""
    b: float
    """Blue."""
    a: float
    """Alpha: 1 is opaque."""


class Color(_Channels):
    """An sRGB colour with straight alpha: channels usually from 0 to 1, a name or `"#rrggbb"`."""

    __slots__ = ()

    def __new__(
        cls, r: float | str | Numbers = 1.0, g: float = 1.0, b: float = 1.0, a: float = 1.0
    ) -> "Color":
        if hasattr(r, "__len__"):
            from footlight.core.kinds import color_from

            r, g, b, opacity = color_from(r)
            a *= opacity
        return _new(cls, (r, g, b, a))

    def linear(self) -> tuple[float, float, float, float]:
        """Return the channels as linear light."""
        return _decode(self.r), _decode(self.g), _decode(self.b), self.a

    def lerp(self, other: Numbers | str, t: float) -> "Color":
        """Return the colour a share `t` of the way to another."""
        if not isinstance(other, Color):
            other = Color(other) if isinstance(other, str) else Color(*other)
        return color_lerp(self, other, t)

    @classmethod
    def from_linear(cls, r: float, g: float, b: float, a: float = 1.0) -> "Color":
        """Return the colour whose channels, as linear light, are these."""
        return cls(_encode(r), _encode(g), _encode(b), a)


use_types(Quat, Color)
WHITE = Color(1.0, 1.0, 1.0)
BLACK = Color(0.0, 0.0, 0.0)


def _decode(value: float) -> float:
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


def _encode(value: float) -> float:
    return value * 12.92 if value <= 0.0031308 else float(1.055 * value ** (1 / 2.4) - 0.055)
