"""Passages through 2D triggers that begin, and perhaps end, within one substep."""

from collections.abc import Iterator

import numpy as np

from footlight.physics.planar_body import DYNAMIC, KINEMATIC, TRIGGER, Bodies, Part, Planar
from footlight.physics.planar_impulses import Path
from footlight.physics.planar_meetings import Meetings
from footlight.physics.planar_sweeps import OVERSHOOT, Motion, Motions, SweptBoxes, touches

CLEAR = OVERSHOOT / 10
"""A body that is nearer than this to a trigger's edge is neither in nor out: pymunk decides."""


def note_passages(
    bodies: Bodies,
    meetings: Meetings,
    boxes: SweptBoxes,
    motions: Motions,
    bent: list[Path],
    dt: float,
) -> None:
    """Note who entered and left a trigger, given how all moved in the substep just taken."""
    parts, kinds = bodies.parts.items, bodies.parts["kind"]
    boxes.update(motions, dt)
    legs = {path.actor: path.legs for path in bent}
    for path in bent:
        corners = [motion.pose(time).position for time, motion in path.legs]
        boxes.enclose(path.actor.parts[0], [*corners, path.motion.pose(dt).position])
    movers = np.flatnonzero((kinds == DYNAMIC) | (kinds == KINEMATIC))
    i, j = boxes.pairs(np.flatnonzero(kinds == TRIGGER), movers)
    kept = boxes.may_meet(i, j, bodies.world.collision_slop, 0.0)
    near: dict[tuple[Part, Planar], list[Part]] = {}
    for a, b in zip(i[kept].tolist(), j[kept].tolist(), strict=True):
        near.setdefault((parts[a], parts[b].actor), []).append(parts[b])
    for (zone, actor), passing in near.items():
        trigger = zone.actor
        inside = actor in trigger.overlaps
        if inside and actor in trigger.touching and actor not in legs:
            continue
        way = legs.get(actor) or [(0.0, motions.of(actor.slot))]
        of_zone = motions.of(trigger.slot)
        stays = sorted(stay for part in passing for stay in _stays(zone, of_zone, part, way, dt))
        for index, (entry, leave) in enumerate(stays):
            meetings.note(entry, trigger, actor, True)
            last = index == len(stays) - 1
            ends = max(leave for _, leave in stays[: index + 1])
            if (last and not inside) or (not last and ends < stays[index + 1][0]):
                meetings.note(ends, trigger, actor, False)


def _stays(
    zone: Part, of_zone: Motion, part: Part, legs: list[tuple[float, Motion]], dt: float
) -> Iterator[tuple[float, float]]:
    """Yield the first and last moments of each leg at which a part is in a zone."""
    stride = max(part.convex.half_width(), zone.convex.half_width()) / 2
    for (start, motion), end in zip(legs, [*(time for time, _ in legs[1:]), dt], strict=True):
        entry = _first_inside(zone, of_zone, part, motion, start, end, stride)
        if entry is not None:
            leave = _first_inside(zone, of_zone, part, motion, end, entry, stride)
            yield entry, entry if leave is None else leave


def _first_inside(
    zone: Part, of_zone: Motion, part: Part, motion: Motion, start: float, end: float, stride: float
) -> float | None:
    for time, _, gap in touches(zone, of_zone, part, motion, start, end, stride):
        if gap < -CLEAR or time != start:
            return time
    return None
