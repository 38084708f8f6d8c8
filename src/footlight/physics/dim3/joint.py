"""Joints as rapier's generic impulse joints."""

import math
from typing import TYPE_CHECKING, Any

import rapier3d as rp

from footlight.core.vectors import Quat, Vec3
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3
from footlight.physics.joints.component import ANGULAR, DISTANCE
from footlight.physics.joints.link import YIELD, Constraint, Link
from footlight.scene.runtime import STEP_SECONDS

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

EXTRA_SUBSTEPS = 12
"""For the islands that have joints. With rapier's own four, a loaded chain stretches."""
RIGID = 1e9
"""The damping of a motor that nothing but its greatest force holds back."""
RECOVERY = 30.0
"""How quickly a breakable joint closes a gap, per second."""
_Axis, _Mask = rp.JointAxis, rp.JointAxesMask
_LINEAR, _ANGULAR = (_Axis.LIN_X, _Axis.LIN_Y, _Axis.LIN_Z), (_Axis.ANG_X, _Axis.ANG_Y, _Axis.ANG_Z)
_AXES = *_LINEAR, *_ANGULAR
_FREE = {
    "hinge": (3,),
    "fixed": (),
    "ball": (3, 4, 5),
    "slider": (0,),
    "spring": (0,),
    "rope": (0,),
}
"""The indices of the axes that a type's limits, motor and spring act on."""


class RapierConstraint(Constraint):
    def __init__(
        self, space: "RapierSpace", link: Link, body: RapierBody, other: RapierBody | None
    ) -> None:
        super().__init__(link, body, other)
        joint, frames = self.joint, link.frames
        self._space, self._rigids = space, [it.rigid for it in (body, other) if it]
        self._free = [_AXES[index] for index in _FREE[joint.type]]
        self._spring, self._middle = self.spring, link.middle
        self._driven: tuple[float, float] | None = None
        self._parting = 0.0
        data = self._locked()
        # Rapier's angles end at half a turn, so its zero is the middle of the limits.
        turn = frames.other.orientation * Quat.about((1, 0, 0), math.degrees(self._middle))
        data.local_frame1 = as_tuple(frames.other.position), tuple(turn)
        data.local_frame2 = as_tuple(frames.own.position), tuple(frames.own.orientation)
        data.contacts_enabled = joint.collide
        self._powered = joint.motor is not None and joint.type not in DISTANCE
        for axis in self._free:
            if limits := link.limits:
                data.set_limits(axis, limits[0] - self._middle, limits[1] - self._middle)
            if self._powered:
                data.set_motor_max_force(axis, self.motor_force)
            elif self._spring:
                data.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
        first = other.handle if other else space.ground
        self._handle = space.world.impulse_joints.insert(first, body.handle, data)
        for rigid in self._rigids:
            rigid.additional_solver_iterations = EXTRA_SUBSTEPS

    def _locked(self) -> rp.GenericJoint:
        """Return the joint without its limits, motor and spring."""
        joint = self.joint
        if joint.type in DISTANCE:
            data = rp.GenericJoint(_Mask.empty())
            data.coupled_axes = _Mask.LIN_AXES
            return data
        held = [index for index in range(6) if index not in _FREE[joint.type]]
        # A lock reports only the last substep's impulse, and so would hide a blow. A motor that
        # yields is still straining then. It cannot hold the axes of a turning hinge, though.
        torque = None if joint.type in ANGULAR else joint.break_torque
        most = [joint.break_force] * 3 + [torque] * 3
        data = rp.GenericJoint(_Mask(sum(1 << index for index in held if most[index] is None)))
        for index in held:
            if (limit := most[index]) is not None:
                data.set_motor(_AXES[index], 0.0, 0.0, RIGID * RECOVERY, RIGID)
                data.set_motor_max_force(_AXES[index], limit * YIELD + 1e-6)
        return data

    def remove(self) -> None:
        super().remove()
        self._space.world.impulse_joints.remove(self._handle)
        for body, rigid in zip(self.bodies, self._rigids, strict=True):
            rigid.additional_solver_iterations = EXTRA_SUBSTEPS if body.joints else 0

    def before_step(self) -> None:
        super().before_step()
        if self.joint.type in DISTANCE and self.joint.break_force is not None:
            self._parting = self._parting_speed()

    def drive(self, speed: float, target: float) -> None:
        if (speed, target) == self._driven:
            return
        self._driven, data = (speed, target), self._space.world.impulse_joints[self._handle].data
        target = self.link.length if self.joint.type == "spring" else target - self._middle
        for axis in self._free:
            if self._powered:
                data.set_motor(axis, 0.0, speed, 0.0, RIGID)
            elif self._spring:
                data.set_motor(axis, target, 0.0, *self._spring)
            speed = target = 0.0
        for rigid in self._rigids:
            rigid.wake_up()

    def loads(self) -> tuple[float, float]:
        world = self._space.world
        solved = world.impulse_joints[self._handle]
        data, impulses = solved.data, solved.impulses
        for index, axis in enumerate(_AXES):
            parts: tuple[Any, ...] = data.limits(axis), data.motor(axis)
            impulses[index] += sum(part.impulse for part in parts if part)
        rate = (world.integration_parameters.num_solver_iterations + EXTRA_SUBSTEPS) / STEP_SECONDS
        force, torque = math.hypot(*impulses[:3]) * rate, math.hypot(*impulses[3:]) * rate
        if self._parting > 0 and (limits := self.link.limits):
            # The jerk of a rope that comes taut is over before the last substep.
            taut = self.link.position > limits[1] - self._parting * STEP_SECONDS
            jerk = self._mass() * (self._parting - self._parting_speed()) / STEP_SECONDS
            force = max(force, jerk * taut)
        return force, torque

    def _parting_speed(self) -> float:
        own, other = (frame.position for frame in self.link.placed())
        velocity = Vec3()
        for rigid, point, sign in zip(self._rigids, (own, other), (1, -1), strict=False):
            velocity += as_vec3(rigid.velocity_at_point(as_tuple(point))) * sign
        return velocity.dot((own - other).normalized())
