"""Passages through 2D triggers that begin, and perhaps end, within one substep."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from footlight.physics.broad_phase import Indices
from footlight.physics.dim2.body import BodyStore, Fixture, PymunkBody
from footlight.physics.dim2.contacts import ContactTracker
from footlight.physics.dim2.impulses import Trajectory
from footlight.physics.dim2.sweeps import OVERSHOOT, Motion, Motions, SweptBoxes, touches
from footlight.physics.space import DYNAMIC, KINEMATIC, TRIGGER

CLEAR = OVERSHOOT / 10
"""A body that is nearer than this to a trigger's edge is neither in nor out: pymunk decides."""


def note_passages(
    store: BodyStore,
    contacts: ContactTracker,
    boxes: SweptBoxes,
    motions: Motions,
    deflected: list[Trajectory],
    dt: float,
) -> None:
    """Record the trigger entries and exits of the substep just taken, from its motions."""
    fixtures, kinds = store.fixtures.items, store.fixtures["kind"]
    boxes.update(motions, dt)
    segments = {path.body: path.segments for path in deflected}
    for path in deflected:
        corners = [motion.pose(time).position for time, motion in path.segments]
        boxes.enclose(path.body.fixtures[0], [*corners, path.motion.pose(dt).position])
    movers = np.flatnonzero((kinds == DYNAMIC) | (kinds == KINEMATIC))
    i, j = boxes.pairs(np.flatnonzero(kinds == TRIGGER), movers)
    kept = boxes.may_meet(i, j, store.world.collision_slop, 0.0)
    i, j = i[kept], j[kept]
    turned = np.isin(store.fixtures["body"][j], [body.slot for body in segments])
    kept = turned | _circles_meet(store, motions, i, j, dt)
    near: dict[tuple[Fixture, PymunkBody], list[Fixture]] = {}
    for a, b in zip(i[kept].tolist(), j[kept].tolist(), strict=True):
        near.setdefault((fixtures[a], fixtures[b].body), []).append(fixtures[b])
    for (zone, body), passing in near.items():
        trigger = zone.body
        inside = body in trigger.overlaps
        if inside and body in trigger.touching and body not in segments:
            continue
        way = segments.get(body) or [(0.0, motions.of(body.slot))]
        of_zone = motions.of(trigger.slot)
        stays = sorted(
            stay for fixture in passing for stay in _stays(zone, of_zone, fixture, way, dt)
        )
        for index, (entry, leave) in enumerate(stays):
            contacts.note(entry, trigger, body, True)
            last = index == len(stays) - 1
            ends = max(leave for _, leave in stays[: index + 1])
            if (last and not inside) or (not last and ends < stays[index + 1][0]):
                contacts.note(ends, trigger, body, False)


def _circles_meet(
    store: BodyStore, motions: Motions, i: Indices, j: Indices, dt: float
) -> NDArray[np.bool_]:
    """Tell for each pair of fixtures whether their bounding circles meet on the way."""
    owners, reach, radius = (store.fixtures[name] for name in ("body", "reach", "radius"))
    a, b = owners[i], owners[j]
    apart, move = motions.center[b] - motions.center[a], motions.velocity[a] - motions.velocity[b]
    time = np.clip((apart * move.conj()).real / (np.abs(move) ** 2 + 1e-30), 0, dt)
    return np.asarray(np.abs(apart - move * time) <= reach[i] + radius[i] + reach[j] + radius[j])


def _stays(
    zone: Fixture,
    of_zone: Motion,
    fixture: Fixture,
    segments: list[tuple[float, Motion]],
    dt: float,
) -> Iterator[tuple[float, float]]:
    """Yield the first and last moments of each segment at which a fixture is in a zone."""
    stride = max(fixture.convex.half_width(), zone.convex.half_width()) / 2
    for (start, motion), end in zip(
        segments, [*(time for time, _ in segments[1:]), dt], strict=True
    ):
        entry = _first_inside(zone, of_zone, fixture, motion, start, end, stride)
        if entry is not None:
            leave = _first_inside(zone, of_zone, fixture, motion, end, entry, stride)
            yield entry, entry if leave is None else leave


def _first_inside(
    zone: Fixture,
    of_zone: Motion,
    fixture: Fixture,
    motion: Motion,
    start: float,
    end: float,
    stride: float,
) -> float | None:
    for time, _, gap in touches(zone, of_zone, fixture, motion, start, end, stride):
        if gap < -CLEAR or time != start:
            return time
    return None
