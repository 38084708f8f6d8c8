"""Small immutable values: vectors, rotations and colours."""

from typing import NamedTuple

Vec3 = tuple[float, float, float]


class Color(NamedTuple):
    """An sRGB colour with straight alpha, each channel usually from 0 to 1."""

    r: float = 1.0
    g: float = 1.0
    b: float = 1.0
    a: float = 1.0

    def linear(self) -> tuple[float, float, float, float]:
        """Return the channels as linear light."""
        return _decode(self.r), _decode(self.g), _decode(self.b), self.a

    @classmethod
    def from_linear(cls, r: float, g: float, b: float, a: float = 1.0) -> "Color":
        return cls(_encode(r), _encode(g), _encode(b), a)


WHITE = Color(1.0, 1.0, 1.0)
BLACK = Color(0.0, 0.0, 0.0)


def _decode(value: float) -> float:
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


def _encode(value: float) -> float:
    return value * 12.92 if value <= 0.0031308 else float(1.055 * value ** (1 / 2.4) - 0.055)
