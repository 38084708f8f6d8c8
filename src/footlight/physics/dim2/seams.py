"""Making flush tiles act as one surface.

A body sinks a little into its support, and so meets the buried side or corner of the next tile.
Such a ghost collision is given the normal of the joined surface, or is dropped.
"""

from cmath import rect
from collections.abc import Callable
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
import pymunk

from footlight.core.matrices import Matrix
from footlight.physics.dim2.body import (
    BOUNCY,
    FLOOR,
    MOVING,
    SEAMED,
    SETTLING,
    BodyStore,
    Fixture,
    Pose2D,
    PymunkBody,
)
from footlight.physics.dim2.geometry import Convex, dot, separation
from footlight.physics.dim2.impulses import Trajectory
from footlight.physics.dim2.one_way import CATCH_DEPTH
from footlight.physics.dim2.outline import PARALLEL, Outline
from footlight.physics.dim2.sweeps import Motions, overlapping_pairs
from footlight.physics.layers import layers_collide
from footlight.physics.space import DYNAMIC, STATIC

Handler = Callable[..., None]
AT_REST = 1e-4
SETTLE_AFTER = 6
"""A body that moves less than AT_REST for this many substeps is no longer watched."""
TOGETHER = 0.1
"""Tiles that move past each other at more units a second form no surface."""


def flush_tolerance(place: complex) -> float:
    """Return how far apart flush surfaces may be; world matrices have single precision."""
    return 0.001 + 3e-7 * abs(place)


class Neighbourhood(NamedTuple):
    """A tile's neighbours, in its own axes."""

    neighbours: dict[Fixture, Convex]
    tolerance: float
    outlines: dict[tuple[Fixture, ...], Outline]
    """By the neighbours that count: those that a body passes through bury nothing for it."""
    faces: list[tuple[complex, float | None]]
    """The normals, in the world's axes, that need no closer look. A wholly exposed edge has None;
    a wholly buried one has the height beyond which a body's centre touches another tile instead."""


class Seams2D:
    def __init__(self, store: BodyStore, allows: Callable[[PymunkBody, PymunkBody], bool]) -> None:
        self._store, self._allows = store, allows
        self.filtered = False
        """Whether a contact filter may let a body through some of the tiles."""
        self._known: dict[pymunk.Shape, Neighbourhood] = {}
        self._surveyed: list[tuple[pymunk.Shape, int]] = []
        self.handlers: dict[tuple[int, int], Handler] = {
            (SEAMED, MOVING): self._on_contact,
            (SEAMED | FLOOR, MOVING): self._on_floor,
            (SEAMED, SETTLING): self._on_settling,
            (SEAMED | FLOOR, SETTLING): self._on_settling,
        }
        """What pymunk is to call before it solves a contact of these collision types."""

    def forget(self, places: Matrix, boxes: Matrix) -> None:
        """Invalidate the outlines of the tiles that reach these places, and check the contacts of
        the bodies there again. `boxes` are those of all fixtures."""
        fixtures = self._store.fixtures
        slots = np.flatnonzero(fixtures["surveyed"] | (fixtures["kind"] == DYNAMIC))
        slack = 2 * flush_tolerance(1) + 1e-6 * np.abs(places).max(axis=0)
        places = places + np.outer([-1, -1, 1, 1], slack)
        slots = slots[np.unique(overlapping_pairs(places, boxes[:, slots])[1])]
        for slot in slots[fixtures["surveyed"][slots]].tolist():
            del self._known[shape := fixtures.items[slot].shape]
            shape.collision_type = shape.collision_type & BOUNCY | SEAMED
        fixtures["still"][slots], fixtures["surveyed"][slots] = 0, False

    def prune(self) -> None:
        """Drop what is known of tiles that are gone."""
        for shape in list(filterfalse(self._store.by_shape.__contains__, self._known)):
            del self._known[shape]

    def watch(self, motions: Motions, deflected: list[Trajectory], dt: float) -> None:
        """Choose the bodies whose contacts the substep checks. A resting one keeps its own."""
        fixtures = self._store.fixtures
        slots = np.flatnonzero(fixtures["kind"] == DYNAMIC)
        owners = fixtures["body"][slots]
        center = motions.center[owners] + motions.velocity[owners] * dt
        rim = (
            np.exp(1j * (motions.angle[owners] + motions.spin[owners] * dt))
            * fixtures["reach"][slots]
        )
        now = np.stack([center, rim], axis=1)
        moved = (np.abs(now - fixtures["rest"][slots]) > AT_REST).any(axis=1) | self.filtered
        fixtures["rest"][slots[moved]] = now[moved]
        fixtures["still"][slots] += 1
        fixtures["still"][[path.body.fixtures[0].slot for path in deflected]] = 0
        fixtures["still"][slots[moved]] = 0
        # Bodies that stop together settle in turn, to spread the work.
        wait = SETTLE_AFTER + slots % SETTLE_AFTER - fixtures["still"][slots]
        watch = (wait > 0) * MOVING + (wait == 0) * SETTLING
        changed = watch != fixtures["watch"][slots]
        fixtures["watch"][slots] = watch
        for slot, bits in zip(slots[changed].tolist(), watch[changed].tolist(), strict=True):
            shape = fixtures.items[slot].shape
            shape.collision_type = shape.collision_type & BOUNCY | bits

    def end_substep(self) -> bool:
        """Give the tiles that were surveyed the collision types that they need; tell if any was."""
        surveyed, self._surveyed = self._surveyed, []
        for shape, bits in surveyed:
            shape.collision_type = shape.collision_type & BOUNCY | bits
        return bool(surveyed)

    def _on_floor(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        x, y = arbiter.normal
        if y > 0 and -PARALLEL < x < PARALLEL:
            arbiter.process_collision = True
        else:
            self._on_contact(arbiter)

    def _on_contact(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        shape, other = arbiter.shapes
        tile, fixture = self._store.by_shape[shape], self._store.by_shape[other]
        known, normal = self._known.get(shape) or self._survey(tile), complex(*arbiter.normal)
        for face, height in known.faces:
            if abs(normal - face) < PARALLEL:
                if height is None:
                    arbiter.process_collision = True
                    return
                if not self.filtered and dot(fixture.body.mass_pose().position, face) > height:
                    arbiter.process_collision = False
                    return
        arbiter.process_collision = self._correct(arbiter, tile, fixture, settling=False)

    def _on_settling(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        tile, fixture = (self._store.by_shape[shape] for shape in arbiter.shapes)
        arbiter.process_collision = self._correct(arbiter, tile, fixture, settling=True)

    def _correct(
        self, arbiter: pymunk.Arbiter, tile: Fixture, fixture: Fixture, *, settling: bool
    ) -> bool:
        """Correct a contact if it needs that; tell whether it is to be kept."""
        if not (outline := self._outline(tile, fixture.body)):
            return True
        pose, normal = tile.body.mass_pose(), complex(*arbiter.normal)
        turn, body = rect(1, pose.angle), _relative(fixture, fixture.body.mass_pose(), pose)
        # Unwatched, so slight a contact could turn into a ghost collision.
        if settling and outline.grazes(body, 2 * self._store.world.collision_slop):
            return False
        if outline.is_real(normal / turn, body):
            return True
        if (span := outline.facing(body)) is None:
            return outline.contains(body.middle)
        if (support := outline.support(span, body)) is None:
            return False
        normal, depth = span.normal * turn, support[1]
        point, contacts = pose.position + support[0] * turn, arbiter.contact_point_set
        contacts.normal = _vector(normal)
        for contact in contacts.points:
            contact.point_a, contact.point_b = _vector(point), _vector(point - normal * depth)
            contact.distance = -depth
        arbiter.contact_point_set = contacts
        self._store.fixtures.set(fixture.slot, still=0)
        return True

    def normal(
        self, tile: Fixture, pose: Pose2D, fixture: Fixture, at: Pose2D, found: complex
    ) -> complex | None:
        """Return which way the joined surface faces a fixture that touches a tile, if it does."""
        if not (outline := self._outline(tile, fixture.body)):
            return found
        turn, body = rect(1, pose.angle), _relative(fixture, at, pose)
        if outline.is_real(found / turn, body):
            return found
        span = outline.facing(body)
        return None if span is None else span.normal * turn

    def _outline(self, tile: Fixture, body: PymunkBody) -> Outline | None:
        known = self._known.get(tile.shape) or self._survey(tile)
        solid = tuple(
            fixture
            for fixture in known.neighbours
            if layers_collide(fixture.body.layers, body.layers)
            and self._allows(fixture.body, body)
            and not (fixture.one_way and _is_under(body, fixture))
        )
        if solid and solid not in known.outlines:
            shapes = [known.neighbours[fixture] for fixture in solid]
            known.outlines[solid] = Outline(tile.convex, shapes, known.tolerance)
        return known.outlines[solid] if solid else None

    def _survey(self, tile: Fixture) -> Neighbourhood:
        store, box, pose = self._store, tile.shape.bb, tile.body.mass_pose()
        middle = box.center()
        slack, velocity = (
            flush_tolerance(complex(*middle)),
            tile.body.rigid.velocity_at_world_point,
        )
        around = pymunk.BB(box.left - slack, box.bottom - slack, box.right + slack, box.top + slack)
        neighbours: dict[Fixture, Convex] = {}
        for shape in store.world.bb_query(around, pymunk.ShapeFilter()):
            if (fixture := store.by_shape[shape]).is_tile and fixture is not tile:
                drift = fixture.body.rigid.velocity_at_world_point(middle) - velocity(middle)
                convex = _relative(fixture, fixture.body.mass_pose(), pose)
                if drift.length < TOGETHER and separation(tile.convex, convex)[0] < slack:
                    neighbours[fixture] = convex
        known = self._known[tile.shape] = Neighbourhood(neighbours, slack, {}, [])
        store.fixtures.set(tile.slot, surveyed=True)
        bits, turn = 0, rect(1, pose.angle)
        if neighbours:
            outline = Outline(tile.convex, list(neighbours.values()), slack)
            known.outlines[tuple(neighbours)] = outline
            known.faces.extend((normal * turn, None) for normal in outline.open_normals)
            bits = SEAMED | FLOOR * any(abs(face - 1j) < PARALLEL for face, _ in known.faces)
            kinds = {(fixture.body.kind, fixture.body.layers) for fixture in (tile, *neighbours)}
            if kinds == {(STATIC, tile.body.layers)} and not any(it.one_way for it in neighbours):
                for start, _, normal in outline.buried:
                    height = dot(pose.position + start * turn, normal * turn) + slack
                    known.faces.append((normal * turn, height))
        self._surveyed.append((tile.shape, bits))
        return known


def _is_under(body: PymunkBody, platform: Fixture) -> bool:
    """Tell whether a body is too low for a one-way platform to hold it."""
    at = _relative(body.fixtures[0], body.mass_pose(), platform.body.mass_pose())
    return at.extent(1j)[0] < platform.convex.extent(1j)[1] - CATCH_DEPTH


def _relative(fixture: Fixture, at: Pose2D, frame: Pose2D) -> Convex:
    offset = (at.position - frame.position) * rect(1, -frame.angle)
    return fixture.convex.moved(offset, at.angle - frame.angle)


def _vector(point: complex) -> pymunk.Vec2d:
    return pymunk.Vec2d(point.real, point.imag)
