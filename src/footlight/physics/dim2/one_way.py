"""Platforms that hold only what comes onto them from above."""

from cmath import rect

import pymunk

from footlight.physics.dim2.body import SUBSTEPS, BodyStore, Fixture
from footlight.physics.dim2.contacts import LAST, ContactTracker
from footlight.physics.dim2.geometry import dot
from footlight.physics.space import DYNAMIC
from footlight.scene.runtime import STEP_SECONDS

MIN_UPWARD = 0.5
"""A face holds if it leans less than 60 degrees from the platform's top."""
CATCH_DEPTH = 0.02
"""A body that is no deeper than this when it stops rising has got on top."""


def faces_up(platform: Fixture, normal: complex) -> bool:
    return dot(normal, 1j * rect(1, platform.body.rigid.angle)) > MIN_UPWARD


class OneWayContacts:
    """Decides pymunk's contacts of dynamic bodies with them. Characters see to their own."""

    def __init__(self, store: BodyStore, contacts: ContactTracker) -> None:
        self._store, self._contacts = store, contacts
        self._held: set[tuple[Fixture, Fixture]] = set()
        self._before: set[tuple[Fixture, Fixture]] = set()

    def pre_solve(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        platform, fixture = both = tuple(self._store.by_shape[it] for it in arbiter.shapes)
        body = fixture.body
        if body.kind != DYNAMIC:
            return
        holds = body.component.type == "dynamic" and faces_up(platform, complex(*arbiter.normal))
        if holds and both not in self._before:
            at = min(arbiter.contact_point_set.points, key=lambda point: point.distance)
            a, b = (it.body.rigid.velocity_at_world_point(at.point_a) for it in both)
            sunk = (a - b).dot(arbiter.normal) * STEP_SECONDS / SUBSTEPS
            if holds := sunk > -1e-3 and -at.distance < CATCH_DEPTH + sunk:
                self._contacts.note(LAST, platform.body, body, True)
        if holds:
            self._held.add((platform, fixture))
        arbiter.process_collision = holds

    def end_substep(self) -> None:
        self._before, self._held = self._held, set()
