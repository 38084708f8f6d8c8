"""Lengths on the screen: a number of units, or a percentage of the parent or the view."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from footlight.core.data import resolved
from footlight.core.kinds import Form, Kind, ListOf, Number, ReadContext, Rule, ValidationError
from footlight.core.vectors import Vec2

Length = float | str
"""Units, or `50%` of the parent, `50vw` of the view's width or `50vh` of its height."""
Size = tuple[float, float]
MAX_LENGTH = 1e6
_PERCENTAGE = re.compile(r"([-+]?(?:[0-9]{1,6}\.?[0-9]*|\.[0-9]+))(%|vw|vh)")


class Rect(NamedTuple):
    """A rectangle in the view, counted from its top left."""

    x: float
    """Its left edge."""
    y: float
    """Its top edge."""
    width: float
    """From left to right."""
    height: float
    """From top to bottom."""

    @property
    def right(self) -> float:
        """Its right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """Its bottom edge."""
        return self.y + self.height

    @property
    def center(self) -> Vec2:
        """Its middle."""
        return Vec2(self.x + self.width / 2, self.y + self.height / 2)

    def contains(self, x: float, y: float) -> bool:
        """Tell whether a point is in it."""
        return self.x <= x < self.right and self.y <= y < self.bottom

    def scaled(self, factor: float) -> "Rect":
        """Return it with all four numbers multiplied."""
        return Rect(self.x * factor, self.y * factor, self.width * factor, self.height * factor)


@dataclass(frozen=True)
class OneLength(Kind):
    low: float = -MAX_LENGTH

    @cached_property
    def _number(self) -> Number:
        return Number(low=self.low, high=MAX_LENGTH)

    def rule(self) -> Rule | None:
        return self._number.rule()

    def convert(self, value: object, reading: ReadContext | None = None) -> Length:
        number = self._number
        if not isinstance(text := resolved(value), str):
            return number.convert(value)
        if (match := _PERCENTAGE.fullmatch(text)) is None:
            raise ValidationError('a number, or a share such as "50%", "50vw" or "50vh"', value)
        number.convert(float(match[1]))
        return text

    def zero(self) -> Length:
        return 0.0


@dataclass(frozen=True)
class Lengths(Kind):
    """`count` lengths. If that is more than two, a single value applies to all."""

    count: int
    low: float = -MAX_LENGTH

    def rule(self) -> Rule | None:
        unsigned = self.low > -MAX_LENGTH
        return None if self.count != 2 or unsigned else Rule(Form.VECTOR, Vec2, 2, MAX_LENGTH)

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        parts = ListOf(OneLength(self.low)).convert(value)
        if len(parts) == 1 and self.count > 2:
            return parts * self.count
        if len(parts) != self.count:
            raise ValidationError(f"{self.count} lengths", list(parts))
        return Vec2(*parts) if [type(part) for part in parts] == [float, float] else parts

    def encode(self, value: Any) -> object:
        return list(value)

    def zero(self) -> Any:
        return self.convert([0] * self.count)


def to_units(length: Length, whole: float, view: Size) -> float:
    """Return a length in units; `whole` is what 100% is."""
    if not isinstance(length, str):
        return length
    if length[-1] == "%":
        return float(length[:-1]) * whole / 100
    return float(length[:-2]) * view[length[-1] == "h"] / 100
