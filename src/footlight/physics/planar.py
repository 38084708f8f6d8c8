"""The space of 2D bodies."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pymunk

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import Physical
from footlight.physics.planar_body import (
    BOUNCY,
    DYNAMIC,
    FLOOR,
    KINEMATIC,
    MOVING,
    SEAMED,
    SETTLING,
    SUBSTEPS,
    TRIGGER,
    Bodies,
    Part,
    Planar,
    Pose,
)
from footlight.physics.planar_impacts import Impacts, may_tunnel
from footlight.physics.planar_meetings import LAST, Meetings, pair, spatial
from footlight.physics.planar_seams import Handler, Seams
from footlight.physics.planar_sweeps import Motions, SweptBoxes
from footlight.physics.planar_tables import Vectors
from footlight.physics.planar_triggers import note_passages
from footlight.physics.space import Actor, Approach, Space, Touch

_ROLES = 0, SEAMED, SEAMED | FLOOR, MOVING, SETTLING
"""The collision types of shapes that do not bounce."""
FASTEST = 1e6
SLOP = 0.005
"""How deep bodies rest in each other, unless that is over a twentieth of the thinnest's width."""


class PlanarSpace(Space):
    def __init__(self) -> None:
        self._bodies, self._meetings = Bodies(), Meetings()
        self._seams = Seams(self._bodies, self._meetings.allows)
        self._boxes = SweptBoxes(self._bodies)
        self._consulted = False
        self.world = world = self._bodies.world
        world.on_collision(begin=self._begin, separate=self._separate)
        for first, second in combinations_with_replacement(_ROLES, 2):
            mend = self._seams.handlers.get((first, second))
            if mend is not None:
                world.on_collision(first, second, pre_solve=mend)
            # Two handlers for one pair of types would both be called.
            for a, b in ((BOUNCY, BOUNCY), (BOUNCY, 0), (0, BOUNCY))[: 2 + (first != second)]:
                world.on_collision(first | a, second | b, pre_solve=_bounce, data=mend)

    def add(self, row: int, body: Physical) -> Actor:
        return Planar(row, self._bodies, body.type)

    def remove(self, actor: Planar) -> None:
        actor.remove()

    def consult(self, judge: Callable[[Approach], None] | None) -> None:
        super().consult(judge)
        # It stays once set, to let a pair collide again that the last judge kept from it.
        self.world.on_collision(pre_solve=self._press)
        self._consulted = self._seams.filtered = True

    def step(self, dt: float, gravity: Vec3, actors: Sequence[Planar], poses: Matrix) -> bool:
        bodies = self._bodies
        self._take_changes()
        if bodies.movers:
            slides = self._start_triggers()
            motions, forces = self._motions(), self._forces(gravity)
            self._drive(motions, dt)
            for substep in range(1, SUBSTEPS + 1):
                share = substep / SUBSTEPS
                places = {actor: _between(*ends, share) for actor, ends in slides.items()}
                self._damp(motions, dt / SUBSTEPS)
                bodies.batch.write(motions.velocity, motions.spin, *forces)
                motions = self._substep(motions, dt / SUBSTEPS, places)
            self._write_poses(motions, poses)
        bodies.goals, bodies.origins, bodies.forces = {}, {}, {}
        return bool(bodies.movers)

    def _take_changes(self) -> None:
        bodies, parts = self._bodies, self._bodies.parts
        bodies.flush()
        self._meetings.begin_step()
        while bodies.refitted:
            actor = bodies.refitted.pop()
            for other in actor.touching:
                assert isinstance(other, Planar)
                self._meetings.doubt(actor, other)
        if bodies.reordered:
            bodies.batch.sort(bodies.actors["id"])
            bodies.reordered = False
        if bodies.altered:
            places, bodies.altered = np.array(bodies.altered).T, []
            self._seams.prune()
            self._boxes.update(self._motions(), 0.0)
            self._seams.forget(self._seams.near(places, self._boxes.boxes))
        thinnest = parts["half_width"].min(where=parts["kind"] == DYNAMIC, initial=math.inf)
        self.world.collision_slop = min(SLOP, thinnest / 10)

    def _start_triggers(self) -> dict[Planar, tuple[Pose, Pose]]:
        """Put the triggers that were moved back, and return from where to where each slides."""
        slides = {it: (origin, it.mass_pose()) for it, origin in self._bodies.origins.items()}
        for actor, (origin, _) in slides.items():
            actor.put(origin)
        return slides

    def _motions(self) -> Motions:
        center, angle, velocity, spin = self._bodies.batch.read()
        offset = self._bodies.actors["center"]
        slots = np.flatnonzero(offset != 0)
        center[slots] += offset[slots] * np.exp(1j * angle[slots])
        return Motions(center, angle, velocity, spin)

    def _forces(self, gravity: Vec3) -> tuple[Vectors, Matrix]:
        force = self._bodies.actors["gravity_mass"] * complex(gravity.x, gravity.y)
        torque = np.zeros(len(force))
        for actor, (push, twist) in self._bodies.forces.items():
            force[actor.slot] += push
            torque[actor.slot] = twist
        return force, torque

    def _drive(self, motions: Motions, dt: float) -> None:
        """Give kinematic bodies the velocities that take them to their goals."""
        actors, (center, angle, velocity, spin) = self._bodies.actors, motions
        free = (actors["kind"] == DYNAMIC) | ((actors["kind"] == KINEMATIC) & actors["driven"])
        velocity[~free], spin[~free] = 0, 0
        for actor, goal in self._bodies.goals.items():
            velocity[actor.slot] = (goal.position - center[actor.slot]) / dt
            spin[actor.slot] = (goal.angle - angle[actor.slot]) / dt

    def _damp(self, motions: Motions, dt: float) -> None:
        actors = self._bodies.actors
        slots = np.flatnonzero(actors["kind"] == DYNAMIC)
        for rates, name in ((motions.velocity, "damping"), (motions.spin, "angular_damping")):
            rates[slots] /= np.maximum(1 + dt * actors[name][slots], np.abs(rates[slots]) / FASTEST)

    def _substep(self, start: Motions, dt: float, triggers: dict[Planar, Pose]) -> Motions:
        """Advance, with these triggers ending in these places; return the next motions."""
        bodies, seams, meetings, boxes = self._bodies, self._seams, self._meetings, self._boxes
        kinds, fast = bodies.parts["kind"], may_tunnel(bodies, start, dt)
        driven = np.flatnonzero(kinds == KINEMATIC)
        owners = bodies.parts["actor"][driven]
        driven = driven[(start.velocity[owners] != 0) | (start.spin[owners] != 0)]
        if len(fast) or len(driven):
            boxes.update(start, dt)
        disturbed = seams.near(boxes.boxes[:, driven], boxes.boxes) if len(driven) else driven
        seams.forget(disturbed)
        bent = []
        if len(fast):
            bent = Impacts(bodies, seams, meetings, boxes, self._allows, start, dt).resolve(fast)
        seams.watch(start, bent, dt)
        for actor, pose in triggers.items():
            actor.put(pose)
        self.world.step(dt)
        seams.end_substep()
        seams.forget(disturbed)
        end = self._motions()
        if (kinds == TRIGGER).any():
            velocity, spin = (end.center - start.center) / dt, (end.angle - start.angle) / dt
            made = start._replace(velocity=velocity, spin=spin)
            note_passages(bodies, meetings, boxes, made, bent, dt)
        meetings.end_substep()
        return end

    def _write_poses(self, motions: Motions, poses: Matrix) -> None:
        bodies = self._bodies
        slots = np.array([actor.slot for actor in bodies.movers])
        half = motions.angle[slots] / 2
        position = motions.center[slots] - bodies.actors["center"][slots] * np.exp(2j * half)
        sin, cos, (x, y, z, w) = np.sin(half), np.cos(half), bodies.actors["tilt"][slots].T
        turn = cos * x - sin * y, cos * y + sin * x, cos * z + sin * w, cos * w - sin * z
        columns = position.real, position.imag, bodies.actors["depth"][slots], *turn
        poses[[actor.index for actor in bodies.movers]] = np.array(columns).T

    def meetings(self) -> Iterable[tuple[Actor, Actor, bool]]:
        return self._meetings.take()

    def raycast(
        self, start: Vec3, direction: Vec3, reach: float, layers: int, triggers: bool, ignore: Any
    ) -> Touch | None:
        self._bodies.flush()
        end, only = start + direction * reach, pymunk.ShapeFilter(mask=layers)
        hits = self.world.segment_query((start.x, start.y), (end.x, end.y), 0, only)
        for hit in sorted(hits, key=lambda hit: hit.alpha):
            actor = self._bodies.by_shape[hit.shape].actor
            if actor is not ignore and (triggers or not hit.shape.sensor):
                distance = hit.alpha * reach
                return Touch(actor.row, start + direction * distance, Vec3(*hit.normal), distance)
        return None

    def overlap(self, center: Vec3, radius: float, layers: int, triggers: bool) -> list[int]:
        self._bodies.flush()
        hits = self.world.point_query((center.x, center.y), radius, pymunk.ShapeFilter(mask=layers))
        shapes = (hit.shape for hit in hits if triggers or not hit.shape.sensor)
        return list(dict.fromkeys(self._bodies.by_shape[shape].actor.row for shape in shapes))

    def _parts(self, arbiter: pymunk.Arbiter) -> tuple[Part, Part]:
        first, second = arbiter.shapes
        return self._bodies.by_shape[first], self._bodies.by_shape[second]

    def _begin(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        self._meetings.begin(*self._parts(arbiter), judged=self._consulted)

    def _separate(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        if not arbiter.is_removal:
            self._meetings.separate(*self._parts(arbiter))

    def _press(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        """Ask the judge. Pymunk calls this after the handlers of the two collision types."""
        first, second = (part.actor for part in self._parts(arbiter))
        if DYNAMIC not in (kinds := (first.kind, second.kind)) or TRIGGER in kinds:
            return
        seamed = any(shape.collision_type & SEAMED for shape in arbiter.shapes)
        if seamed and not arbiter.process_collision:
            return
        if (allowed := self._meetings.verdicts.get(pair(first, second))) is None:
            at = min(arbiter.contact_point_set.points, key=lambda point: point.distance)
            a, b = (it.rigid.velocity_at_world_point(at.point_a) for it in (first, second))
            point, normal = complex(*at.point_a), complex(*arbiter.normal)
            speed = (a - b).dot(arbiter.normal)
            allowed = self._allows(LAST, first, second, point, normal, -at.distance, speed)
        arbiter.process_collision = allowed

    def _allows(
        self,
        time: float,
        first: Planar,
        second: Planar,
        point: complex,
        normal: complex,
        depth: float,
        speed: float,
    ) -> bool:
        """Tell whether two bodies collide in this step; the judge is asked once."""
        verdicts, both = self._meetings.verdicts, pair(first, second)
        if self._consulted and both not in verdicts:
            met = Approach(first.row, second.row, spatial(point), spatial(normal), depth, speed)
            if self.judge is not None:
                self.judge(met)
            verdicts[both] = met.allowed
            self._meetings.note(time, first, second, met.allowed)
        return verdicts.get(both, True)


def _bounce(arbiter: pymunk.Arbiter, _: object, mend: Handler | None) -> None:
    if mend is not None:
        mend(arbiter)
    first, second = arbiter.shapes
    arbiter.restitution = max(first.elasticity, second.elasticity)


def _between(start: Pose, end: Pose, share: float) -> Pose:
    position = start.position * (1 - share) + end.position * share
    return Pose(position, start.angle * (1 - share) + end.angle * share)
