"""One joint of a running scene, and what a backend needs to know of it."""

import math
from abc import ABC, abstractmethod

from footlight.core.vectors import Vec3
from footlight.physics.joints.component import ANGULAR, DISTANCE, Frames, Joint
from footlight.physics.joints.ends import Ends, composed, frames_in_world, pose_of, relative
from footlight.physics.space import DYNAMIC, PhysicsBody
from footlight.physics.state import SavedPose
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import World

MOTOR_ACCELERATION = 1000.0
"""A motor with no `motor_force` can give both bodies together so many units a second squared."""
SPRING_HZ = 2.0
"""A spring with no `stiffness` swings its load so many times a second."""
SPRING_DAMPING = 0.1
"""The damping ratio of a spring with no `damping`. That of a hinge or slider is critical."""
SLIP = 0.002
"""How far a braked joint can be forced before it takes its new position, in units or radians."""
YIELD = 1.01
"""A joint gives way just above its breaking load, so that a blow shows at the step's end."""


class Link:
    """A joint with its bodies' rows and its frames. Angles are in radians."""

    def __init__(self, world: World, row: int, joint: Joint, ends: Ends) -> None:
        self.world, self.row, self.joint, self.ends = world, row, joint, ends
        self.constraint: Constraint | None = None
        """None while there is no dynamic body for it to hold."""
        self.frames = self.frames_now()

    def frames_now(self) -> Frames:
        """Return the frames that it would get from where its bodies are now."""
        ends = self.ends
        placed = frames_in_world(self.world, self.row, self.joint, ends.other, planar=ends.planar)
        own, other = self._poses()
        return Frames(relative(own, placed.own), relative(other, placed.other), placed.length)

    def _poses(self) -> list[SavedPose]:
        return [pose_of(self.world, row, planar=self.ends.planar) for row in self.ends[:2]]

    def placed(self) -> tuple[SavedPose, SavedPose]:
        """Return its own and its other frame in the world."""
        own, other = self._poses()
        return composed(own, self.frames.own), composed(other, self.frames.other)

    @property
    def unit(self) -> float:
        """What takes the component's angles to radians, and leaves its distances alone."""
        return math.radians(1) if self.joint.type in ANGULAR else 1.0

    @property
    def limits(self) -> tuple[float, float] | None:
        joint = self.joint
        if joint.type == "rope" and (joint.limits is None or joint.length is not None):
            return min(max(joint.limits.x, 0) if joint.limits else 0, self.length), self.length
        if joint.limits is None or joint.type == "fixed":
            return None
        low, high = (limit * self.unit for limit in joint.limits)
        if joint.type in DISTANCE:
            return max(low, 0), max(high, 0)
        return None if joint.type in ANGULAR and high - low >= math.tau else (low, high)

    @property
    def middle(self) -> float:
        """The angle that it is never more than half a turn from."""
        return sum(limits) / 2 if self.joint.type == "hinge" and (limits := self.limits) else 0.0

    @property
    def length(self) -> float:
        return self.frames.length if self.joint.length is None else self.joint.length

    @property
    def position(self) -> float:
        """Its angle about its axis, its offset along it, or its length."""
        own, other = self.placed()
        within = relative(other, own)
        if self.joint.type in ANGULAR:
            angle = 2 * math.atan2(within.orientation.x, within.orientation.w)
            return self.middle + math.remainder(angle - self.middle, math.tau)
        return within.position.length() if self.joint.type in DISTANCE else within.position.x

    @property
    def error(self) -> float:
        """How far its anchors are from where it holds them."""
        own, other = self.placed()
        apart = relative(other, own).position
        if self.joint.type in DISTANCE:
            return 0.0
        return (apart.replace(x=0) if self.joint.type == "slider" else apart).length()


class Constraint(ABC):
    """A link as a backend solves it. `other` is None for the world."""

    def __init__(self, link: Link, body: PhysicsBody, other: PhysicsBody | None) -> None:
        self.link, self.joint = link, link.joint
        self.bodies = [body] if other is None else [body, other]
        self._held: float | None = None
        """Where a motor with a speed of 0 holds it."""
        self._apart = not self.joint.collide and other is not None
        for one, another in zip(self.bodies, reversed(self.bodies), strict=True):
            one.joints[self] = None
            one.joined += [another] * self._apart

    def remove(self) -> None:
        for one, another in zip(self.bodies, reversed(self.bodies), strict=True):
            del one.joints[self]
            if self._apart:
                one.joined.remove(another)

    @abstractmethod
    def drive(self, speed: float, target: float) -> None:
        """Set the motor's speed and the spring's target."""

    @abstractmethod
    def loads(self) -> tuple[float, float]:
        """Return the force and the torque that it bore in the last step."""

    def before_step(self) -> None:
        """Give the motor its speed. It stops at a limit, rather than fight it."""
        link, joint = self.link, self.link.joint
        speed = (joint.motor or 0.0) * link.unit
        if joint.motor == 0 and joint.type in ("hinge", "slider"):
            # A motor that only cancels velocity lets a load creep.
            position = link.position
            gap = 0.0 if self._held is None else min(max(self._held - position, -SLIP), SLIP)
            self._held, speed = position + gap, round(gap / STEP_SECONDS / 2, 3)
        else:
            self._held = None
        if speed and joint.type != "ball" and (limits := link.limits):
            low, high = ((limit - link.position) / STEP_SECONDS for limit in limits)
            speed = min(max(speed, low), high)
        self.drive(speed, joint.target * link.unit)

    @property
    def motor_force(self) -> float:
        if self.joint.motor_force is not None:
            return self.joint.motor_force
        mass = sum(body.mass for body in self._movable())
        lever = math.sqrt(self._inertia() / self._mass()) if self.joint.type in ANGULAR else 1.0
        return MOTOR_ACCELERATION * mass * lever

    @property
    def spring(self) -> tuple[float, float] | None:
        """Its stiffness and damping, if it has a spring. A motor takes the spring's place."""
        joint, stiffness = self.joint, self.joint.stiffness
        inertia = self._inertia() if joint.type in ANGULAR else self._mass()
        if joint.type == "spring":
            stiffness = inertia * (math.tau * SPRING_HZ) ** 2 if stiffness is None else stiffness
        elif joint.type in ("fixed", "rope") or joint.motor is not None:
            return None
        if not (stiffness or joint.damping):
            return None
        ratio, stiffness = SPRING_DAMPING if joint.type == "spring" else 1.0, stiffness or 0.0
        usual = 2 * ratio * math.sqrt(stiffness * inertia)
        return stiffness, usual if joint.damping is None else joint.damping

    def _movable(self) -> list[PhysicsBody]:
        return [body for body in self.bodies if body.kind == DYNAMIC]

    def _mass(self) -> float:
        """Return the reduced mass."""
        return 1 / sum(1 / body.mass for body in self._movable())

    def _inertia(self) -> float:
        """Return the reduced moment of inertia about its axis."""
        frames, inverse = (self.link.frames.own, self.link.frames.other), 0.0
        for body, frame in zip(self.bodies, frames, strict=False):
            if body.kind == DYNAMIC:
                inverse += 1 / body.moment(frame.orientation * Vec3(1, 0, 0), frame.position)
        return 1 / (inverse or 1.0)
