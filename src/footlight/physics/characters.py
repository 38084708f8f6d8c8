"""What 3D and 2D characters have in common: walking, jumping and their saved state."""

import math
from collections.abc import Iterable

from footlight.core.vectors import Vec3
from footlight.physics.poses import POSITION_ONLY
from footlight.physics.space import ContactPoint, PhysicsBody
from footlight.physics.state import CharacterState
from footlight.scene.runtime import STEP_SECONDS

GRACE_SECONDS = 0.1
"""How long after walking off an edge it can still jump."""
HEAVIEST_LOAD = 3.0
"""The most that it presses on a loose body, in that body's weights. More would shoot it away."""


class CharacterBody(PhysicsBody):
    """It comes before a backend's body among a class's bases."""

    target_velocity: Vec3 | None = None
    """The level velocity that it accelerates toward."""
    navigating = False
    """Whether navigation sets that. `walk` takes it back."""
    ground: ContactPoint | None = None
    _velocity = Vec3()
    _ground_velocity = Vec3()
    """The velocity of what it stands on, or last stood on."""
    _coasting = 0.0
    """The level speed that a script gave it, as far as it has kept that."""
    _air_time = math.inf

    @property
    def sync_mode(self) -> int:
        return POSITION_ONLY

    def linear_velocity(self) -> Vec3:
        return self._velocity

    def angular_velocity(self) -> Vec3:
        return Vec3()

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        if linear is not None:
            self._velocity, self._coasting = linear, math.hypot(linear.x, linear.z)
            if linear.y > 0:
                self.ground, self._air_time = None, math.inf

    def set_linear_velocity(self, triple: tuple[float, float, float]) -> None:
        self.set_velocities(Vec3(*triple), None)

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, as_impulse: bool) -> None:
        seconds = 1.0 if as_impulse else STEP_SECONDS
        if linear:
            self.set_velocities(self._velocity + linear * (seconds / self.mass), None)

    def jump(self, height: float, gravity: Vec3, dt: float, *, in_air: bool) -> bool:
        if self._air_time > GRACE_SECONDS and not in_air:
            return False
        pull = abs(gravity.y * self.component.gravity_scale)
        speed = math.sqrt(2 * pull * height) + pull * dt / 2 + max(self._ground_velocity.y, 0)
        self._ground_velocity = self._ground_velocity.replace(y=0)
        self.set_velocities(self._velocity.replace(y=speed), None)
        return True

    def save_character(self) -> CharacterState:
        aloft = self._air_time if self._air_time <= GRACE_SECONDS else None
        return CharacterState(
            self.target_velocity, self.ground is not None, aloft, self._ground_velocity
        )

    def load_character(self, state: CharacterState) -> None:
        self.target_velocity, self._ground_velocity = state.walk, state.carried
        self._air_time = math.inf if state.aloft is None else state.aloft

    def _accelerated(self, dt: float, steep: Iterable[Vec3] = ()) -> Vec3:
        """Return its level velocity for the coming step. It gains none against `steep` normals."""
        component, level = self.component, self._velocity.replace(y=0)
        if self.target_velocity is not None:
            change = self.target_velocity - level
            for away in steep:
                change -= away * min(change.dot(away), 0)
            limit = component.acceleration * dt * (1 if self.ground else component.air_control)
            level += change * min(1, limit / (change.length() or 1))
        elif self.ground and (speed := level.length()):
            # One that was never told to walk still stops after a shove.
            self._coasting = min(self._coasting, speed)
            level *= max(speed - component.acceleration * dt, self._coasting) / speed
        return level
