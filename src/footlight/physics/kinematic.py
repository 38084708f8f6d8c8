"""Turning the moves of a transform into the motion of a kinematic body or a trigger.

Frames and steps do not coincide. A body that followed its transform at once would cover a whole
frame's move in one step and rest in the next, and would jerk and fling whatever it touches.
"""

import math

from footlight.core.vectors import Quat
from footlight.physics.poses import Pose
from footlight.physics.space import ContactEvent, PhysicsBody
from footlight.scene.runtime import STEP_SECONDS

Move = tuple[Pose, Pose, float]
"""From where to where a transform went, and in how many seconds."""
TELEPORT_DISTANCE = 5.0
"""A single move of a transform by so much is a teleport."""
CATCH_UP = 1.05
"""How much faster than its transform a body moves while it is far behind."""


def interpolate(start: Pose, end: Pose, share: float) -> Pose:
    """Return a pose on the even motion from one to another, or beyond if `share` is over 1."""
    (x, y, z), (to_x, to_y, to_z), turn = start[:3], end[:3], end[3:]
    if start[3:] != turn:
        turn = Quat(*start[3:]).slerp(Quat(*turn), share)
    return x + (to_x - x) * share, y + (to_y - y) * share, z + (to_z - z) * share, *turn


def _rate(start: Pose, end: Pose, seconds: float) -> list[float]:
    """Return how fast each number of a pose changes, turning the short way."""
    if sum(a * b for a, b in zip(start[3:], end[3:], strict=True)) < 0:
        start = *start[:3], *(-part for part in start[3:])
    return [(b - a) / seconds for a, b in zip(start, end, strict=True)]


def _alike(last: Move | None, move: Move | None) -> bool:
    """Tell whether a move has about the velocity of the one before."""
    if last is None or move is None:
        return False
    rate = _rate(*move)
    return math.dist(rate, _rate(*last)) < 0.5 * math.hypot(*rate)


class KinematicPath:
    """The motion of one body toward its transform."""

    def __init__(self, body: PhysicsBody, pose: Pose) -> None:
        self.body = body
        self.at = self.goal = pose
        """Where the last step left the body, and where its transform is."""
        self.behind = 0.0
        """The seconds of the transform's motion that the body has yet to make; may be negative."""
        self.stepped = False
        """Whether the transform is moved in fixed steps, rather than in frames."""
        self.repeats: list[PhysicsBody] = []
        """The bodies whose contact events with it the coming step would report a second time."""
        self._left: list[PhysicsBody] = []
        self._before = self._sampled = pose
        self._seconds = STEP_SECONDS
        self._move: Move | None = None
        """What was sampled last, if it moved."""
        self._earlier: Move | None = None
        """The move before that, unless `_move` was a teleport."""
        self._jumped = self._previewed = False
        self._is_trigger = body.component.type == "trigger"

    @property
    def over(self) -> bool:
        return self._move is None and self.at == self.goal == self._sampled

    def aim(self, goal: Pose, *, in_step: bool) -> None:
        self.goal = goal
        if in_step and goal != self._sampled:
            self.stepped = True
        if self._is_trigger:
            self.body.place(goal, sweep=True)
        elif self._move is None and math.dist(goal[:3], self._sampled[:3]) >= TELEPORT_DISTANCE:
            self.body.place(goal, sweep=False)  # Queries find it there at once.
            self._previewed = True

    def lag(self, seconds: float) -> float:
        """Return how far behind it is, counting a move that has not been sampled as `seconds`."""
        return self.behind + seconds * (self.goal != self._sampled)

    def resume(self, goal: Pose, behind: float) -> None:
        """Go on toward a goal, as in a saved game."""
        self.goal = self._sampled = goal
        self.behind = max(behind, 0.0)

    def sample(self, seconds: float, least_lag: float) -> bool:
        """Take the transform's move in the last `seconds`; tell whether that was a teleport."""
        start, end, last, jumped = self._sampled, self.goal, self._move, self._jumped
        if self._previewed:
            self.body.place(self.at, sweep=False)
        self._earlier, self._jumped, self._previewed = None, False, False
        if start == end:
            self._move, self.behind, self.stepped = None, abs(self.behind), False
            return False
        self._move = move = start, end, seconds
        if jumped and _alike(last, move):
            self._retrace()
        elif math.dist(start[:3], end[:3]) >= TELEPORT_DISTANCE:
            self._jumped = jumped or last is None or not _continues(_rate(*last), _rate(*move))
        self._before, self._sampled, self._seconds = start, end, seconds
        if self._jumped:
            self.at, self.behind, self._left = end, 0.0, self._sensed()
            self.body.place(end, sweep=False)
        else:
            self._earlier = last
            self.behind = self.behind + seconds if self.behind else max(seconds, least_lag)
        return self._jumped

    def _retrace(self) -> None:
        """Sweep the last move after all: it looked like a teleport, but began a fast motion."""
        self.repeats = self._left + self._sensed()
        if not self.body.retrace(self._before):
            self.at, self.behind = self._before, self._seconds
            self.body.place(self.at, sweep=False)
            if self._is_trigger:
                self.body.place(self.goal, sweep=True)

    def without_repeats(self, events: list[ContactEvent]) -> list[ContactEvent]:
        """Return a step's contact events, without the duplicates that retracing caused."""
        while self.repeats:
            pair = {self.body, self.repeats.pop()}
            last = [event for event in events if set(event[:2]) == pair][-1:]
            events = [event for event in events if set(event[:2]) != pair]
            if self._is_trigger:  # It has gone on beyond that move.
                events += (event for event in last if not event[2])
        return events

    def _sensed(self) -> list[PhysicsBody]:
        return [other for other, trigger in self.body.touching.items() if trigger]

    def advance(self) -> None:
        """Have the coming step make its share of the motion."""
        if self._is_trigger:
            self.at, self.behind = self.goal, 0.0
            return
        late = self.behind > self._seconds + 2 * STEP_SECONDS
        seconds, was = STEP_SECONDS * (CATCH_UP if late else 1), self.at
        if self.behind > seconds * (1 + 1e-6):
            self.at = interpolate(was, self._sampled, seconds / self.behind)
            self.behind -= seconds
        elif self.behind < seconds * (1 - 1e-6) and _alike(self._earlier, self._move):
            # A long frame has more steps than the last one gave motion for.
            self.behind -= seconds
            self.at = interpolate(self._before, self._sampled, 1 - self.behind / self._seconds)
        else:
            self.at, self.behind = self._sampled, 0.0
        if self.at != was:
            self.body.place(self.at, sweep=True)


def _continues(last: list[float], rate: list[float]) -> bool:
    """Tell whether a velocity could follow another: faster onward, or as fast back."""
    onward = sum(a * b for a, b in zip(last[:3], rate[:3], strict=True)) > 0
    return math.hypot(*rate[:3]) <= (3 if onward else 1.1) * math.hypot(*last[:3])
