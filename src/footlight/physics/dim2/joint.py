"""Joints as sets of pymunk's constraints."""

import math
from typing import TypeVar

import pymunk

from footlight.core.vectors import Vec3
from footlight.physics.dim2.body import SUBSTEPS, PymunkBody
from footlight.physics.joints.component import ANGULAR, DISTANCE
from footlight.physics.joints.link import YIELD, Constraint, Link
from footlight.scene.runtime import STEP_SECONDS

Part = TypeVar("Part", bound=pymunk.Constraint)
SUBSTEP = STEP_SECONDS / SUBSTEPS
ITERATIONS = 40
"""Once a space has a joint. With pymunk's own ten, a loaded chain stretches."""
ERROR_LEFT = 0.8 ** (1 / SUBSTEP)
"""The share of a gap that remains after a second."""
GIVE = 0.005
FAR = 1e5
"""Pymunk has no linear motor or spring. A rod to a point so far along the axis serves as one."""


def _flat(point: Vec3) -> tuple[float, float]:
    return point.x, point.y


class PymunkConstraint(Constraint):
    def __init__(
        self, world: pymunk.Space, link: Link, body: PymunkBody, other: PymunkBody | None
    ) -> None:
        super().__init__(link, body, other)
        self._world, world.iterations = world, ITERATIONS
        # The space's own static body would turn up in `BodyBuffer`.
        a = other.rigid if other else pymunk.Body(body_type=pymunk.Body.STATIC)
        self._pair = a, b = a, body.rigid
        self._linear: list[pymunk.Constraint] = []
        self._angular: list[pymunk.Constraint] = []
        self._drive: pymunk.Constraint | None = None
        self._turns = any(it.body_type == it.DYNAMIC and it.moment < math.inf for it in (a, b))
        own, far = link.frames.own, link.frames.other
        self._anchors = _flat(far.position), _flat(own.position)
        # Pymunk's angles count whole turns, which the frames do not.
        rest, now = far.orientation * own.orientation.inverse(), b.angle - a.angle - link.middle
        self._zero = now - math.remainder(now - 2 * math.atan2(rest.z, rest.w), math.tau)
        if self.joint.type in DISTANCE:
            self._add_distance()
        elif self.joint.type == "slider":
            self._add_slider(far.orientation * Vec3(1, 0, 0))
        else:
            self._hold(pymunk.PivotJoint(a, b, *self._anchors), self._linear)
        if self._turns and self.joint.type in ANGULAR:
            self._add_hinge()
        elif self._turns and self.joint.type not in DISTANCE:
            self._hold(pymunk.GearJoint(a, b, self._zero, 1), self._angular)

    def _add(self, part: Part, group: list[pymunk.Constraint]) -> Part:
        part.collide_bodies, part.error_bias = self.joint.collide, ERROR_LEFT
        group.append(part)
        self._world.add(part)
        return part

    def _hold(self, part: pymunk.Constraint, group: list[pymunk.Constraint]) -> None:
        most = self.joint.break_force if group is self._linear else self.joint.break_torque
        self._add(part, group).max_force = math.inf if most is None else most * YIELD + 1e-9

    def _stable_spring(self, inertia: float) -> tuple[float, float] | None:
        """Pymunk's springs are explicit, and one that is too stiff for a substep would blow up."""
        spring = self.spring
        return spring and (min(spring[0], inertia / SUBSTEP**2), spring[1])

    def _add_distance(self) -> None:
        ends = *self._pair, *self._anchors
        if spring := self._stable_spring(self._mass()):
            self._add(pymunk.DampedSpring(*ends, self.link.length, *spring), self._linear)
        if limits := self.link.limits:
            # One that starts at its length must be taut, or it would begin with a jerk.
            taut = limits[0], max(limits[0], limits[1] - 1e-6)
            self._hold(pymunk.SlideJoint(*ends, *taut), self._linear)

    def _add_hinge(self) -> None:
        if self.joint.motor is not None:
            self._drive = self._add(pymunk.SimpleMotor(*self._pair, 0), self._angular)
            self._drive.max_force = self.motor_force
        elif spring := self._stable_spring(self._inertia()):
            self._drive = self._add(
                pymunk.DampedRotarySpring(*self._pair, 0, *spring), self._angular
            )
        if limits := self.link.limits:
            low, high = (self._zero + limit for limit in limits)
            self._hold(pymunk.RotaryLimitJoint(*self._pair, low, high), self._angular)

    def _add_slider(self, axis: Vec3) -> None:
        start, anchor = Vec3(*self._anchors[0]), self._anchors[1]
        ends = *self._pair, _flat(start - axis * FAR), anchor
        if self.joint.motor is not None:
            self._drive = self._add(pymunk.PinJoint(*ends), self._linear)
            self._drive.max_force = self.motor_force
        elif spring := self._stable_spring(self._mass()):
            self._drive = self._add(pymunk.DampedSpring(*ends, FAR, *spring), self._linear)
        low, high = self.link.limits or (-FAR / 2, FAR / 2)
        groove = _flat(start + axis * low), _flat(start + axis * max(high, low + 1e-6))
        self._hold(pymunk.GrooveJoint(*self._pair, *groove, anchor), self._linear)

    def remove(self) -> None:
        super().remove()
        for part in *self._linear, *self._angular:
            self._world.remove(part)
            # A body would refuse to become static until the garbage collector had run.
            for rigid in self._pair:
                rigid._constraints.pop(part, None)  # noqa: SLF001

    def drive(self, speed: float, target: float) -> None:
        match drive := self._drive:
            case pymunk.SimpleMotor():
                drive.rate = -speed
            case pymunk.DampedRotarySpring():
                drive.rest_angle = -(self._zero + target)
            case pymunk.PinJoint():  # It corrects a length that is far off, at a limited speed.
                drive.distance, drive.max_bias = FAR + math.copysign(FAR, speed), abs(speed)
            case pymunk.DampedSpring():
                drive.rest_length = FAR + target

    def loads(self) -> tuple[float, float]:
        force, torque = (
            max((abs(part.impulse) for part in parts), default=0.0) / SUBSTEP
            for parts in (self._linear, self._angular)
        )
        limits, most = self.link.limits, self.joint.break_force
        if self.joint.type in DISTANCE and limits and most is not None and force > most:
            # A taut rope takes its load in tiny jerks, which count only if it gives way.
            length = self.link.position
            force = force if length > limits[1] + GIVE or length < limits[0] - GIVE else most
        return force, torque
