"""The space of 2D bodies."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pymunk
from pymunk.batch import BodyFields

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
from footlight.physics.planar_seams import Seams
from footlight.physics.planar_sweeps import Motions, SweptBoxes
from footlight.physics.planar_tables import Vectors
from footlight.physics.planar_triggers import note_passages
from footlight.physics.space import Actor, Approach, Space, Touch

FASTEST = 1e6
SLOP = 0.005
"""How deep bodies rest in each other, unless that is over a twentieth of the thinnest's width."""


class PlanarSpace(Space):
    def __init__(self) -> None:
        self._bodies, self._meetings = Bodies(), Meetings()
        self._seams = Seams(self._bodies, self._meetings.allows)
        self._consulted = False
        self.world = world = self._bodies.world
        world.on_collision(begin=self._begin, separate=self._separate)
        for bits in (0, SEAMED, SEAMED | FLOOR, MOVING, SETTLING):
            world.on_collision(BOUNCY | bits, pre_solve=_bounce)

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
            force, torque = self._drive(dt, gravity)
            for substep in range(1, SUBSTEPS + 1):
                bodies.batch.write(BodyFields.FORCE, force)
                bodies.batch.write(BodyFields.TORQUE, torque)
                share = substep / SUBSTEPS
                places = {actor: _between(*ends, share) for actor, ends in slides.items()}
                self._substep(dt / SUBSTEPS, places)
            self._write_poses(poses)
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
            self._seams.forget(places, SweptBoxes(bodies, self._motions(), 0.0).boxes)
        thinnest = parts["half_width"].min(where=parts["kind"] == DYNAMIC, initial=math.inf)
        self.world.collision_slop = min(SLOP, thinnest / 10)

    def _start_triggers(self) -> dict[Planar, tuple[Pose, Pose]]:
        """Put the triggers that were moved back, and return from where to where each slides."""
        slides = {it: (origin, it.mass_pose()) for it, origin in self._bodies.origins.items()}
        for actor, (origin, _) in slides.items():
            actor.put(origin)
        return slides

    def _drive(self, dt: float, gravity: Vec3) -> tuple[Vectors, Matrix]:
        """Give kinematic bodies the step's velocities; return the forces and torques on all."""
        bodies, actors = self._bodies, self._bodies.actors
        center, angle, velocity, spin = self._motions()
        free = (actors["kind"] == DYNAMIC) | ((actors["kind"] == KINEMATIC) & actors["driven"])
        velocity[~free], spin[~free] = 0, 0
        for actor, goal in bodies.goals.items():
            velocity[actor.slot] = (goal.position - center[actor.slot]) / dt
            spin[actor.slot] = (goal.angle - angle[actor.slot]) / dt
        bodies.batch.write(BodyFields.VELOCITY, velocity)
        bodies.batch.write(BodyFields.ANGULAR_VELOCITY, spin)
        force, torque = (
            actors["gravity_mass"] * complex(gravity.x, gravity.y),
            np.zeros(len(actors)),
        )
        for actor, (push, twist) in bodies.forces.items():
            force[actor.slot] += push
            torque[actor.slot] = twist
        return force, torque

    def _motions(self) -> Motions:
        read = self._bodies.batch.read
        angle = read(BodyFields.ANGLE)
        center = read(BodyFields.POSITION) + self._bodies.actors["center"] * np.exp(1j * angle)
        return Motions(center, angle, read(BodyFields.VELOCITY), read(BodyFields.ANGULAR_VELOCITY))

    def _substep(self, dt: float, triggers: dict[Planar, Pose]) -> None:
        bodies, seams, meetings = self._bodies, self._seams, self._meetings
        start = self._damp(dt)
        owners, kinds = bodies.parts["actor"], bodies.parts["kind"]
        driven = (kinds == KINEMATIC) & ((start.velocity != 0) | (start.spin != 0))[owners]
        boxes = SweptBoxes(bodies, start, dt).boxes if driven.any() else None
        if boxes is not None:
            seams.forget(boxes[:, driven], boxes)
        bent = []
        if len(fast := may_tunnel(bodies, start, dt)):
            bent = Impacts(bodies, seams, meetings, self._allows, start, dt).resolve(fast)
        seams.watch(start, bent, dt)
        for actor, pose in triggers.items():
            actor.put(pose)
        self.world.step(dt)
        seams.end_substep()
        if boxes is not None:
            seams.forget(boxes[:, driven], boxes)
        if (kinds == TRIGGER).any():
            end = self._motions()
            velocity, spin = (end.center - start.center) / dt, (end.angle - start.angle) / dt
            note_passages(bodies, meetings, start._replace(velocity=velocity, spin=spin), bent, dt)
        meetings.end_substep()

    def _damp(self, dt: float) -> Motions:
        actors, motions = self._bodies.actors, self._motions()
        for field, rates, damping in (
            (BodyFields.VELOCITY, motions.velocity, actors["damping"]),
            (BodyFields.ANGULAR_VELOCITY, motions.spin, actors["angular_damping"]),
        ):
            rates /= np.maximum(1 + dt * damping, np.abs(rates) / FASTEST)
            self._bodies.batch.write(field, rates)
        return motions

    def _write_poses(self, poses: Matrix) -> None:
        bodies = self._bodies
        slots = np.array([actor.slot for actor in bodies.movers])
        position = bodies.batch.read(BodyFields.POSITION)[slots]
        half = bodies.batch.read(BodyFields.ANGLE)[slots] / 2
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


def _bounce(arbiter: pymunk.Arbiter, *_: object) -> None:
    first, second = arbiter.shapes
    arbiter.restitution = max(first.elasticity, second.elasticity)


def _between(start: Pose, end: Pose, share: float) -> Pose:
    position = start.position * (1 - share) + end.position * share
    return Pose(position, start.angle * (1 - share) + end.angle * share)
