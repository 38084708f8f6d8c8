"""Where a trail's entity has been."""

import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from footlight.core.vectors import Vec3

STEPS = 24
"""No segment lasts longer than this share of the lifetime, unless one frame does."""
STRAIGHT = math.cos(math.radians(3.0))
SUDDEN = 4.0
"""A move that is so many times as quick as those before and after it may be a teleport."""
POSITION, AXIS, TIME, DISTANCE, JOINED = slice(0, 3), slice(3, 6), 6, 7, 8
WIDTH = 9


class Point(NamedTuple):
    position: Vec3
    axis: Vec3
    """The entity's Y."""
    time: float
    distance: float
    """Along the path."""
    joined: bool
    """Whether the ribbon runs to it from the point before."""

    def values(self) -> tuple[float, ...]:
        return *self.position, *self.axis, self.time, self.distance, self.joined


class Path:
    """Points, oldest first. One that lies in line with its neighbours is left out."""

    def __init__(self, values: Sequence[float] = ()) -> None:
        self.values = array("d", values[: len(values) - len(values) % WIDTH])
        self._before: Point | None = None
        self._last: Point | None = None
        """None while it is not emitting."""
        self._velocity = Vec3()
        self._jumped = False

    @property
    def interrupted(self) -> bool:
        """Whether the next point starts a new piece."""
        return self._last is None

    def resume(self) -> None:
        """Join the next point to the last of those that it was made with."""
        if last := self.values[-WIDTH:]:
            place = Vec3(*last[POSITION]), Vec3(*last[AXIS])
            self._last = Point(*place, last[TIME], last[DISTANCE], bool(last[JOINED]))

    def interrupt(self) -> None:
        self._before = self._last = None
        self._velocity, self._jumped = Vec3(), False

    def head(self, position: Vec3, axis: Vec3, seconds: float, teleport: float) -> Point | None:
        """Return a point for a move made since the last was added, if the ribbon follows that."""
        last = self._last
        if last is None or (position == last.position and axis == last.axis):
            return None
        length = position.distance(last.position)
        if length >= max(teleport, SUDDEN * self._velocity.length() * seconds * (not self._jumped)):
            return None
        return Point(position, axis, last.time, last.distance + length, True)

    def add(
        self, position: Vec3, axis: Vec3, time: float, lifetime: float, teleport: float
    ) -> None:
        before, last = self._before, self._last
        point = Point(position, axis, time, 0.0, False)
        if last is not None:
            move = position - last.position
            velocity, earlier = move / max(time - last.time, 1e-9), self._velocity
            goes_on = velocity.dot(earlier) * SUDDEN > max(earlier.dot(earlier), 0.0)
            if self._jumped and goes_on and len(self.values) > WIDTH:
                # What looked like a teleport was the start of a quick motion.
                self.values[-1], last = True, last._replace(joined=True)
            sudden = velocity.length() > SUDDEN * earlier.length() or (self._jumped and not goes_on)
            self._velocity, self._jumped = velocity, sudden and move.length() >= teleport
            point = Point(position, axis, time, last.distance + move.length(), not self._jumped)
        if (
            before is not None
            and last is not None
            and last.joined
            and point.joined
            and _in_line(before, last, point, lifetime)
        ):
            del self.values[-WIDTH:]
        else:
            self._before = last
        self._last = point
        self.values.extend(point.values())

    def expire(self, oldest: float) -> None:
        """Drop the points from before a time, but for the one that the tail runs toward."""
        values, count = self.values, 0
        while count + WIDTH < len(values) and values[count + WIDTH + TIME] <= oldest:
            count += WIDTH
        if self._last is None and values and values[TIME - WIDTH] <= oldest:
            count = len(values)
        del values[:count]


def _in_line(before: Point, middle: Point, after: Point, lifetime: float) -> bool:
    if before.axis.dot(after.axis) < STRAIGHT:
        return False
    first, second = middle.position - before.position, after.position - middle.position
    if not (first or second):
        return True
    short = after.time - before.time <= lifetime / STEPS
    return short and first.normalized().dot(second.normalized()) >= STRAIGHT
