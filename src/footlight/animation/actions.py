"""The `action` component: an animation that is an entity of its own, and has a target."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from footlight.assets.library import Library
from footlight.core._native import Placed
from footlight.core.data import EntityRef
from footlight.core.fields import Range, Record
from footlight.core.kinds import Choice
from footlight.core.vectors import Quat, Vec3
from footlight.scene.components import Component, Transform
from footlight.scene.world import SavedState, System, World
from footlight.timing.easing import EASINGS

_EPSILON = 1e-9
"""Sums of frame times fall just short of whole lengths."""
_COLORED = ("mesh", "sprite3d", "text3d", "tilemap", "text", "picture", "sprite", "panel", "button")


@dataclass(frozen=True)
class ActionStep(Record):
    """An action's place in a timeline."""

    action: EntityRef | None = None
    """The entity of an action that has no steps itself."""
    at: Annotated[float, Range(0)] = 0.0
    """The seconds into the timeline at which it starts."""
    seconds: Annotated[float | None, Range(0)] = None
    """How long it runs; None is once through."""


class Action(Component):
    """Animates one value of another entity by keyframes, or plays other actions as a timeline."""

    key = "action"
    icon = "play"
    presets: ClassVar = {}
    shared_name = True
    target: EntityRef | None = None
    """The entity that it animates; None is its own. Several actions may have the same."""
    animates: Literal["position", "rotation", "spin", "scale", "color", "alpha", "frame"] = (
        "position"
    )
    """`frame` is a sprite's cell. `spin` has two values: a rotation, and an axis × degrees."""
    values: tuple[tuple[float, ...], ...] = ()
    """The keyframes: three numbers each, or one for `alpha` and `frame`."""
    times: Annotated[tuple[float, ...], Range(0, 1)] = ()
    """Each keyframe's share of `seconds`, ascending. Empty: evenly spaced."""
    easings: tuple[Annotated[str, Choice({name: name for name in EASINGS})], ...] = ()
    """The curve from each keyframe to the next. Those left out are linear."""
    relative: bool = False
    """Whether positions are added to the target's own."""
    steps: tuple[ActionStep, ...] = ()
    """The actions that it plays, which makes it a timeline."""
    seconds: Annotated[float, Range(0)] = 1.0
    """How long it takes."""
    loop: bool = False
    """Whether it repeats."""
    yoyo: bool = False
    """Then play in reverse, which takes the same time again."""
    playing: bool = True
    """False holds it where it is. It becomes false at the end, and true then starts it again."""
    speed: Annotated[float, Range(0, 1000)] = 1.0
    """Multiplies its time."""
    offset: Annotated[float, Range(0)] = 0.0
    """The seconds into it at which it starts."""
    random_offset: bool = False
    """Whether it starts at a random time, so that copies are out of step."""


@dataclass(frozen=True)
class ActionState(SavedState):
    key = "action"
    played: float = 0.0
    """In seconds."""


def _length(action: Action) -> float:
    return max(action.seconds, _EPSILON) * (1 + action.yoyo)


def _share(action: Action, played: float) -> float:
    """Return how far through its keyframes an action is."""
    cycles = (played + _EPSILON) / _length(action)
    share = cycles % 1 if action.loop else min(cycles, 1)
    return 1 - abs(1 - 2 * share) if action.yoyo else share


def _sample(action: Action, played: float) -> tuple[Vec3, Vec3, float]:
    """Return the keyframes before and after a time, and the eased share of the way between."""
    share, count = _share(action, played), len(action.values)
    # The last cell of a sprite shows for as long as the others.
    spans = max(count - (action.animates != "frame"), 1)
    times = action.times if len(action.times) == count else [n / spans for n in range(count)]
    before = max(bisect_right(times, share) - 1, 0)
    if action.animates != "frame":
        before = max(min(before, count - 2), 0)
    after = min(before + 1, count - 1)
    gap, into = times[after] - times[before], share - times[before]
    way = min(max(into / gap, 0), 1) if gap > 0 else float(into >= 0)
    start, end = (Vec3(*(*action.values[n], 0, 0, 0)[:3]) for n in (before, after))
    return start, end, EASINGS[action.easings[before]](way) if before < len(action.easings) else way


def _value(action: Action, played: float) -> Vec3:
    start, end, way = _sample(action, played)
    return start + (end - start) * way


class Actions(System):
    state, components = ActionState, (Action,)

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.played: dict[int, float] = {}
        """By row, the seconds of each that has begun and not ended."""
        self._cursor = Placed()
        world.table(Action).changed.add(self._changed)

    def update(self, dt: float) -> None:
        for row, action in list(self.world.enabled_rows(Action).items()):
            if action.playing:
                self.advance(row, action, dt)

    def advance(self, row: int, action: Action, dt: float) -> None:
        if row not in self.played:
            chance = self.world.runtime.random.random() if action.random_offset else 0
            self.played[row] = action.offset + chance * _length(action)
        before = self.played[row]
        self.played[row] = now = before + dt * action.speed
        if not action.loop and now + _EPSILON >= _length(action):
            del self.played[row]
            self.world.set(row, action.changed(playing=False))
        self._apply(action, row, before, now)
        if action.steps:
            self._play_steps(action, before, now)

    def save_state(self) -> Mapping[int, ActionState]:
        return {row: ActionState(played) for row, played in self.played.items()}

    def load_state(self, states: Mapping[int, ActionState]) -> None:
        self.played = {row: state.played for row, state in states.items()}

    def close(self) -> None:
        self.world.table(Action).changed.remove(self._changed)

    def _changed(self, row: int) -> None:
        if self.world.get(row, Action) is None:
            self.played.pop(row, None)

    def _play_steps(self, timeline: Action, *span: float) -> None:
        before, now = (_share(timeline, played) * timeline.seconds for played in span)
        wrapped = now < before and not timeline.yoyo
        for first, last in ((before, timeline.seconds), (0, now)) if wrapped else ((before, now),):
            for step in timeline.steps:
                row = self.world.rows.get(step.action.id, 0) if step.action else 0
                if not row or (action := self.world.get(row, Action)) is None:
                    continue
                length = step.seconds or _length(action) / (action.speed or 1)
                if max(first, last) >= step.at and min(first, last) <= step.at + length:
                    times = (min(max(t - step.at, 0), length) * action.speed for t in (first, last))
                    self._apply(action, row, *times)

    def _apply(self, action: Action, own: int, before: float, now: float) -> None:
        row = self.world.rows.get(action.target.id, 0) if action.target else own
        if not row or not action.values:
            return
        start, end, way = _sample(action, now)
        value, cursor = start + (end - start) * way, self._cursor
        if action.animates == "frame":
            self._show_frame(row, max(int(start.x), 0))
        elif action.animates in ("color", "alpha"):
            if (drawn := self._component(row, _COLORED)) is not None:
                r, g, b, a = drawn.color or (1, 1, 1, 1)
                color = (*value, a) if action.animates == "color" else (r, g, b, value.x)
                self.world.set(row, drawn.changed(color=[max(part, 0) for part in color]))
        elif self.world.get(row, Transform) is not None:
            self.world.store.bind(cursor, row)
            if action.animates == "rotation":
                cursor.orientation = Quat.from_euler(*start).slerp(Quat.from_euler(*end), way)
            elif action.animates == "spin":
                turn = Quat.about(end, end.length() * way) if end else Quat()
                cursor.orientation = Quat.from_euler(*start) * turn
            elif action.animates == "position" and action.relative:
                cursor.position += value - _value(action, before)
            else:
                setattr(cursor, action.animates, value)

    def _show_frame(self, row: int, frame: int) -> None:
        if (sprite := self._component(row, ("sprite3d", "sprite"))) is not None:
            hiding = {"region": None} if getattr(sprite, "cells", None) and sprite.region else {}
            if frame != sprite.frame or hiding:
                self.world.set(row, sprite.changed(frame=frame, **hiding))

    def _component(self, row: int, keys: tuple[str, ...]) -> Any:
        kinds = (self.world.component_types.get(key) for key in keys)
        found = (self.world.get(row, kind) for kind in kinds if kind is not None)
        return next((component for component in found if component is not None), None)
