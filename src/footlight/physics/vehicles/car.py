"""The forces on a raycast vehicle.

Each wheel casts a ray, and its spring pushes along the ground's normal. The tyres' friction is then
solved by sequential impulses, which hold a car still on a slope where slip curves would let it
creep. It acts near the height of the centre of mass, so that no turn tips the car over.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from footlight.core.vectors import Quat, Vec3
from footlight.physics.space import STATIC
from footlight.physics.vehicles.components import Vehicle
from footlight.physics.vehicles.wheels import Tyre

if TYPE_CHECKING:
    from footlight.physics.dim3.body import RapierBody

X, Y, Z, ZERO = Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1), Vec3()
ITERATIONS = 3
STEERING_SECONDS = 0.18
"""From straight ahead to full lock."""
TRAILING_GRIP, HANDBRAKE_GRIP = 1.25, 0.6
"""Beside the leading tyres'. With more grip behind, a car runs wide rather than spin."""
COASTING = 1.0
"""How quickly it slows with no throttle, in units a second squared."""
BUMP_STOP = 6.0
"""How much stiffer a spring gets, once its wheel has risen by half its radius."""
STABILITY = 20.0
"""How quickly it loses the part of a spin that no turn accounts for, per second."""
TIPPING = 0.3
"""The tyres give at most this share of the torque that would tip it over."""
STRANDED_SPEED, RIGHTING_SPEED = 5.0, 2.5
"""An overturned car that is slower than the first rolls back at the second, in radians a second."""
MIN_UPRIGHT = 0.3
"""The cosine of the angle to the car's up, beyond which a surface is a wall."""
LEVELLING, AIR_DAMPING = 4.0, 2.5
"""In the air: its angular acceleration toward upright for each radian, and its damping."""


@dataclass(slots=True)
class _Patch:
    """Where a tyre meets the ground."""

    tyre: Tyre
    ground: "RapierBody"
    point: Vec3
    normal: Vec3
    arm: Vec3
    """From the centre of mass."""
    carried: Vec3
    """The ground's velocity."""
    load: float
    ahead: Vec3 = ZERO
    side: Vec3 = ZERO
    along: float = 0.0
    across: float = 0.0
    """The impulses so far."""


def _clamped(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))


class Car:
    """A vehicle's state. `steering` is the front wheels' angle in radians, to the right."""

    def __init__(self, body: "RapierBody", tyres: list[Tyre], vehicle: Vehicle) -> None:
        self.body, self.tyres = body, tyres
        self.speed = self.slip = self.steering = 0.0
        self.grounded = False
        self._center = center = body.center_of_mass
        self._moments = Vec3(*(body.moment(axis, center) for axis in (X, Y, Z)))
        self._front = Z if vehicle.front == "+z" else -Z
        along = [tyre.center.dot(self._front) for tyre in tyres]
        middle, self._wheelbase = (min(along) + max(along)) / 2, max(max(along) - min(along), 0.1)
        self._rear = {tyre for tyre, at in zip(tyres, along, strict=True) if at < middle}
        self._steered = {
            tyre: -1 if tyre in self._rear else 1
            for tyre in tyres
            if (tyre not in self._rear if tyre.wheel.steers is None else tyre.wheel.steers)
        }
        across = [tyre.center.x for tyre in tyres]
        self._support = min(max(across) - min(across), self._wheelbase) / 2
        """How far its wheels reach around its middle, where that is least."""
        # The share of its weight that each spring bears, such that it stands level.
        arms = np.array([(1, it.center.x - center.x, it.center.z - center.z) for it in tyres])
        shares = np.maximum(np.linalg.pinv(arms.T) @ (1, 0, 0), 0.05 / len(tyres))
        self._shares: list[float] = (shares / shares.sum()).tolist()

    def step(self, vehicle: Vehicle, gravity: Vec3, dt: float) -> None:
        """Push the body for the coming step."""
        body, mass = self.body, self.body.mass
        position, turn = body.pose()
        center, up, ahead = position + turn * self._center, turn * Y, turn * self._front
        velocity, spin = body.linear_velocity(), body.angular_velocity()
        gravity *= body.component.gravity_scale
        weight = gravity.length()
        patches = []
        for tyre, share in zip(self.tyres, self._shares, strict=True):
            if patch := self._touch(tyre, position, turn, center, vehicle, weight, dt):
                closing = (patch.carried - velocity - spin.cross(patch.arm)).dot(patch.normal)
                patch.load = self._load(patch, share * mass, closing, turn, vehicle, weight, dt)
                patches.append(patch)
        carried = sum((patch.carried for patch in patches), ZERO) / max(len(patches), 1)
        self.speed, self.grounded = (velocity - carried).dot(ahead), bool(patches)
        self._steer(vehicle, weight, dt)
        force = sum((patch.normal * patch.load for patch in patches), ZERO)
        self._grip(patches, vehicle, velocity + (gravity + force / mass) * dt, spin, turn, dt)
        force, torque = ZERO, ZERO if patches else self._level(turn, spin, gravity)
        if vehicle.self_righting and self.body.touching and velocity.length() < STRANDED_SPEED:
            torque += self._right(turn, spin, gravity)
        if patches:
            torque += self._stabilise(vehicle, up, velocity - carried, spin, weight)
        longest = TIPPING * self._support / max(vehicle.grip, 0.1)
        for patch in patches:
            friction = (patch.ahead * patch.along + patch.side * patch.across) / dt
            height = patch.arm.dot(up)
            lever = patch.arm + up * (_clamped(height * vehicle.roll, longest) - height)
            push = patch.normal * patch.load
            force += push + friction
            torque += patch.arm.cross(push) + lever.cross(friction)
            if patch.ground.component.type == "dynamic":
                # A light thing would be shot from under the wheel.
                share = min(patch.ground.mass / mass * len(self.tyres), 1)
                patch.ground.push((push + friction) * -share, ZERO, patch.point, as_impulse=False)
        body.push(force, torque, None, as_impulse=False)
        self._roll(patches, vehicle, velocity, spin, dt)

    def _touch(
        self,
        tyre: Tyre,
        position: Vec3,
        turn: Quat,
        center: Vec3,
        vehicle: Vehicle,
        weight: float,
        dt: float,
    ) -> _Patch | None:
        """Find the ground under a wheel, and set its `lift`."""
        up, radius = turn * Y, tyre.radius
        droop = min(weight / (math.tau * vehicle.suspension) ** 2, radius) + radius / 4
        above = max(radius, self._center.y - tyre.center.y)
        start = position + turn * tyre.center + up * above
        hit = self.body.probe(start, -up, above + radius + droop)
        if hit is None or hit.normal.dot(up) < MIN_UPRIGHT or not hit.amount:
            tyre.lift += (-droop - tyre.lift) * min(10 * dt, 1)
            return None
        tyre.lift = min(above + radius - hit.amount, radius)
        ground = self.body.space.by_row[hit.row]
        loose = ground.component.type == "dynamic" and ground.mass < self.body.mass
        carried = ZERO if ground.kind == STATIC or loose else ground.motion_at(hit.point, dt)
        return _Patch(tyre, ground, hit.point, hit.normal, hit.point - center, carried, 0.0)

    def _load(
        self,
        patch: _Patch,
        sprung: float,
        closing: float,
        turn: Quat,
        vehicle: Vehicle,
        weight: float,
        dt: float,
    ) -> float:
        """Return the force of a spring that bears so much mass at rest."""
        rate, tyre = math.tau * vehicle.suspension, patch.tyre
        squeeze = tyre.lift + BUMP_STOP * max(tyre.lift - tyre.radius / 2, 0)
        # More than these would overshoot within a step, for a chassis that turns easily.
        lever = turn.inverse() * patch.arm.cross(patch.normal)
        give = 1 / self.body.mass + sum(
            a * a / b for a, b in zip(lever, self._moments, strict=True)
        )
        most = 1 / (give * len(self.tyres) * dt)
        stiffness = min(sprung * rate**2, most / dt / 2)
        damping = min(2 * vehicle.suspension_damping * sprung * rate, most)
        return max(sprung * weight + stiffness * squeeze + damping * closing, 0.0)

    def _steer(self, vehicle: Vehicle, weight: float, dt: float) -> None:
        lock = math.radians(vehicle.max_steering)
        pull = vehicle.grip * weight * (1 if self.speed > 0 else 0.5) * (1 + vehicle.handbrake)
        lock = min(lock, math.atan2(self._wheelbase * pull, self.speed**2))
        wanted = _clamped(vehicle.steering, 1) * lock
        rate = max(lock, abs(self.steering)) / STEERING_SECONDS
        self.steering += _clamped(wanted - self.steering, rate * dt)
        slope, base = math.tan(self.steering), self._wheelbase
        for tyre, sign in self._steered.items():
            # Ackermann steering: the inner wheel turns further, so that neither scrubs.
            inward = (self._center.x - tyre.center.x) * self._front.z * slope
            tyre.steering = -sign * math.atan2(base * slope, max(base - inward, base / 2))

    def _pedals(self, vehicle: Vehicle) -> tuple[float, float]:
        """Return the acceleration of the engine, and that of the brakes."""
        throttle, brake = _clamped(vehicle.throttle, 1), min(max(vehicle.brake, 0), 1)
        if throttle * self.speed < -0.5 * abs(throttle):
            throttle, brake = 0.0, max(brake, abs(throttle))
        top = vehicle.top_speed / (1 if throttle > 0 else 3)
        engine = throttle * vehicle.acceleration * max(1 - abs(self.speed / top) ** 3, -1)
        return engine, max(brake * vehicle.braking, 0.0 if throttle else COASTING)

    def _grip(
        self,
        patches: list[_Patch],
        vehicle: Vehicle,
        velocity: Vec3,
        spin: Vec3,
        turn: Quat,
        dt: float,
    ) -> None:
        """Work out the tyres' impulses, given the velocities that the step would end with."""
        mass, up, moment = self.body.mass, turn * Y, self._moments.y
        engine, braking = self._pedals(vehicle)
        total = sum(patch.load for patch in patches) or 1.0
        driven = sum(patch.load for patch in patches if patch.tyre.wheel.driven) or 1.0
        rows = []
        for patch in patches:
            tyre = patch.tyre
            heading = turn * (Quat.about(Y, math.degrees(tyre.steering)) * self._front)
            patch.side = heading.cross(patch.normal).normalized()
            patch.ahead = patch.normal.cross(patch.side)
            grip = vehicle.grip * math.sqrt(2 * patch.ground.component.friction) * patch.load * dt
            drive = mass * engine * dt * patch.load / driven * tyre.wheel.driven
            brake = mass * braking * dt * patch.load / total
            if tyre in self._rear and vehicle.handbrake:
                drive, brake, grip = 0.0, grip * HANDBRAKE_GRIP, grip * HANDBRAKE_GRIP
            elif (tyre in self._rear) == (self.speed >= 0):
                grip *= TRAILING_GRIP
            lever = up.cross(patch.arm)
            rows.append((patch, grip, drive, brake, lever.dot(patch.ahead), lever.dot(patch.side)))
        yaw = spin.dot(up)
        for _ in range(ITERATIONS):
            for patch, grip, drive, brake, ahead_lever, side_lever in rows:
                sliding = (velocity - patch.carried).dot(patch.side) + yaw * side_lever
                wanted = patch.across - sliding / (1 / mass + side_lever**2 / moment)
                change = _clamped(wanted, grip) - patch.across
                patch.across += change
                velocity += patch.side * (change / mass)
                yaw += change * side_lever / moment
                # Cornering has the first call on a tyre's grip, as with traction control and ABS.
                spare = max(math.sqrt(max(grip**2 - patch.across**2, 0)), grip / 2)
                rolling = (velocity - patch.carried).dot(patch.ahead) + yaw * ahead_lever
                wanted = patch.along - rolling / (1 / mass + ahead_lever**2 / moment)
                change = _clamped(drive + _clamped(wanted - drive, brake), spare) - patch.along
                patch.along += change
                velocity += patch.ahead * (change / mass)
                yaw += change * ahead_lever / moment

    def _stabilise(
        self, vehicle: Vehicle, up: Vec3, velocity: Vec3, spin: Vec3, weight: float
    ) -> Vec3:
        """Return the torque that checks a spin which is quicker than any turn at this speed."""
        pull = vehicle.grip * weight * (2 if vehicle.handbrake else 1.1)
        yaw = spin.dot(up)
        excess = yaw - _clamped(yaw, pull / max(velocity.length(), 0.1))
        return up * (-excess * STABILITY * self._moments.y)

    def _level(self, turn: Quat, spin: Vec3, gravity: Vec3) -> Vec3:
        """Return the torque that helps it land on its wheels."""
        tilt = (turn * Y).cross(-gravity.normalized())
        wanted = turn.inverse() * (tilt * LEVELLING - spin * AIR_DAMPING)
        return turn * Vec3(*(a * b for a, b in zip(wanted, self._moments, strict=True)))

    def _right(self, turn: Quat, spin: Vec3, gravity: Vec3) -> Vec3:
        """Return the torque that rolls it back onto its wheels, if it has overturned."""
        up, upward = turn * Y, -gravity.normalized()
        if up.dot(upward) > 0.6:
            return ZERO
        tilt = up.cross(upward)
        axis = tilt.normalized() if tilt.length() > 0.2 else turn * Z
        effort = _clamped(RIGHTING_SPEED - spin.dot(axis), 1)
        return axis * (effort * self.body.mass * gravity.length() * self.body.fitted.radius)

    def _roll(
        self, patches: list[_Patch], vehicle: Vehicle, velocity: Vec3, spin: Vec3, dt: float
    ) -> None:
        """Spin the wheels, and measure `slip`."""
        self.slip = 0.0
        for patch in patches:
            tyre, moving = patch.tyre, velocity + spin.cross(patch.arm) - patch.carried
            locked = vehicle.handbrake and tyre in self._rear
            rolling = moving.dot(patch.ahead)
            tyre.spin_rate = 0.0 if locked else rolling / tyre.radius * self._front.z
            self.slip = max(self.slip, math.hypot(moving.dot(patch.side), rolling * locked))
        for tyre in self.tyres:
            tyre.spin = (tyre.spin + tyre.spin_rate * dt) % math.tau
