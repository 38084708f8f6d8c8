"""A body that walks.

It is a frictionless dynamic cylinder that hovers one step's height over the ground, so the solver
stops it at walls, lets it push and be pushed, and never catches it on a seam. A ball cast downward
stands for its legs. A second cylinder, of full height, is what rays, triggers and events meet.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.components import Body
from footlight.physics.fitting import THINNEST
from footlight.physics.poses import SLIDES
from footlight.physics.rigid import Rigid, groups, native
from footlight.physics.shapes import LARGEST, box_of
from footlight.physics.space import Touch
from footlight.physics.state import Gait
from footlight.scene.runtime import STEP_SECONDS

if TYPE_CHECKING:
    from footlight.physics.rapier import RapierSpace

GRACE_SECONDS = 0.1
"""How long after walking off an edge it can still jump."""
CLIMB_SPEED = 6.0
UP, DOWN = Vec3(0, 1, 0), (0.0, -1.0, 0.0)


class Character(Rigid):
    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row, space)
        self.wanted: Vec3 | None = None
        """The level velocity that it accelerates toward."""
        self.ground: Touch | None = None
        self._velocity = Vec3()
        self._carried = Vec3()
        """The velocity of what it stands on, or last stood on."""
        self._gap = 0.0
        self._aloft = math.inf
        self._steep: list[Vec3] = []
        self._lost = True
        self.torso_handle = space.world.add_collider(rp.Collider.ball(1.0), self.handle)
        self._torso = space.world.colliders[self.torso_handle]
        self._torso.density, self._torso.friction = 0.0, 0.0
        self._torso.friction_combine_rule = rp.CoefficientCombineRule.GEOMETRIC_MEAN
        self.collider.solver_groups = rp.InteractionGroups.none()

    def configure(self, body: Body, layer: int, meets: int) -> None:
        super().configure(body, layer, meets)
        self.rigid.gravity_scale, self.rigid.enabled_rotations = 0.0, (False, False, False)
        self._torso.collision_groups = groups(layer, meets)
        self._filter = rp.QueryFilter(
            rp.QueryFilterFlags.EXCLUDE_SENSORS, groups(layer, meets), None, self.handle
        )
        self._flattest = math.cos(math.radians(body.max_slope))

    def fit(self, stretch: Matrix) -> None:
        size, center = box_of(self.body, self.geometry)
        scale = np.linalg.norm(stretch, axis=0)
        width, height, depth = np.clip(size * scale, 10 * THINNEST, LARGEST).tolist()
        # Outstretched arms and tails should not make it wide.
        self._radius = radius = min(width, depth) / 2
        step = height / 4 if self.body.step_height is None else self.body.step_height
        self._step = step = min(max(step, 0.04 * height), 0.75 * height)
        middle = float(center[1] * scale[1])
        self._feet = middle - height / 2
        self.collider.shape = rp.SharedShape.cylinder(height / 2, radius)
        self.collider.translation_wrt_parent = rp.Vec3(0, middle, 0)
        self._torso.shape = rp.SharedShape.cylinder((height - step) / 2, radius)
        self._torso.translation_wrt_parent = rp.Vec3(0, middle + step / 2, 0)
        self._ball_radius = min(0.9 * radius, 0.45 * (height - step))
        self._ball = rp.SharedShape.ball(self._ball_radius)
        self.rigid.soft_ccd_prediction = radius
        self._reshaped()

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        target = rp.Vec3(*pose[:3])
        if (distance := (target - self.rigid.translation).norm()) > 0:
            self.rigid.translation, self.space.stale, self._lost = target, True, True
        if distance > 2 * self._radius:
            self.ground, self._aloft, self._carried = None, math.inf, Vec3()

    @property
    def freedom(self) -> int:
        return SLIDES

    def velocities(self) -> tuple[Vec3, Vec3]:
        return self._velocity, Vec3()

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        if linear is not None:
            self._velocity = linear
            if linear.y > 0:
                self.ground, self._aloft = None, math.inf

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        seconds = 1.0 if sudden else self.space.world.integration_parameters.dt
        self.set_velocities(self._velocity + linear * (seconds / self.mass), None)

    def jump(self, height: float, gravity: Vec3, dt: float, *, in_air: bool) -> bool:
        if self._aloft > GRACE_SECONDS and not in_air:
            return False
        pull = abs(gravity.y * self.body.gravity_scale)
        speed = math.sqrt(2 * pull * height) + pull * dt / 2 + max(self._carried.y, 0)
        self._carried = self._carried.replace(y=0)
        self.set_velocities(self._velocity.replace(y=speed), None)
        return True

    def save_gait(self) -> Gait:
        aloft = self._aloft if self._aloft <= GRACE_SECONDS else None
        return Gait(self.wanted, self.ground is not None, aloft, self._carried)

    def load_gait(self, gait: Gait) -> None:
        velocity, self.ground = self._velocity, None
        if gait.grounded:
            # Whatever it stood on, it finds again within a step's height.
            self.ground = Touch(self.row, Vec3(), UP, 0.0)
            self._find_ground(STEP_SECONDS)
        self.wanted, self._carried, self._velocity = gait.walk, gait.carried, velocity
        self._aloft, self._lost = math.inf if gait.aloft is None else gait.aloft, False

    def steer(self, dt: float, gravity: Vec3) -> None:
        """Give the solver its velocity for the coming step."""
        if self._lost:
            self._find_ground(dt)
        body, ground = self.body, self.ground
        level = self._velocity.replace(y=0)
        if self.wanted is not None:
            change = self.wanted - level
            for away in self._steep:
                change -= away * min(change.dot(away), 0)
            limit = body.acceleration * dt * (1 if ground else body.air_control)
            level += change * min(1, limit / (change.length() or 1))
        floor = ground and self.space.by_row.get(ground.row)
        if ground and floor:
            self._carried = floor.motion_at(ground.point, dt)
            slope = -level.dot(ground.normal) / ground.normal.y
            self._velocity = level
            motion = level + UP * (slope + min(-self._gap / dt, CLIMB_SPEED))
            if floor.body.type == "dynamic":
                weight = gravity * (self.mass * dt * body.gravity_scale)
                floor.rigid.apply_impulse_at_point(native(weight), native(ground.point))
        else:
            self._carried = self._carried.replace(y=0)
            motion = level + UP * (self._velocity.y + gravity.y * body.gravity_scale * dt)
            self._velocity = motion
        self._asked = motion
        self.rigid.linvel = rp.Vec3(*(motion + self._carried))
        self.rigid.wake_up()

    def settle(self, dt: float) -> float | None:
        """Take up what the step did; return the speed with which it landed, if it has."""
        motion, flying = Vec3(*self.rigid.linvel) - self._carried, self.ground is None
        falling = self._velocity.y
        rise = motion.y if abs(motion.y - self._asked.y) > 1e-3 else falling
        self._velocity = motion.replace(y=rise if flying else 0)
        self._aloft += dt
        self._find_ground(dt)
        return max(-falling, 0.0) if flying and self.ground else None

    def _find_ground(self, dt: float) -> None:
        """Set `ground`, and the gap to whatever it could stand on."""
        self._lost = False
        feet = Vec3(*self.rigid.translation) + UP * self._feet
        found = self._probe(feet, self._step + 2 * dt * abs(self._velocity.y) + 0.1)
        self._gap, ground = found or (math.inf, None)
        rest = self._feel()
        if rest is not None and self._gap > 0:
            self._gap, ground = 0.0, rest
        floor = ground and self.space.by_row[ground.row]
        lift = max(floor.rigid.linvel.y, 0) if floor else 0
        reach = self._step if self.ground else 0.01 + dt * max(-self._velocity.y, 0)
        if self._gap <= reach and (self.ground or self._velocity.y <= lift + 1e-3):
            self.ground, self._aloft, self._steep = ground, 0.0, []
            self._velocity = self._velocity.replace(y=0)
        else:
            self.ground = None

    def _probe(self, feet: Vec3, reach: float) -> tuple[float, Touch] | None:
        """Return how far below its feet there is ground that it can stand on, and where."""
        queries, step, radius = self.space.queries(), self._step, self._ball_radius
        start = rp.Isometry3(native(feet + UP * (step + radius)))
        options = rp.ShapeCastOptions(step + reach, stop_at_penetration=False)
        if cast := queries.cast_shape(start, DOWN, self._ball, options, self._filter):
            # On an edge the ball's normal leans, so a ray just beyond it finds the face's own.
            point, lean = Vec3(*cast[1].witness1), Vec3(*cast[1].normal1).replace(y=0)
            above = point + UP * radius - lean.normalized() * (0.02 * radius)
            if (touch := self._ray(above, 1.2 * radius)) is not None:
                return cast[1].time_of_impact - step, touch._replace(point=point)
        touch = self._ray(feet + UP * step, step + reach)
        return None if touch is None else (touch.amount - step, touch)

    def _ray(self, start: Vec3, reach: float) -> Touch | None:
        touch = self.space.cast(start, Vec3(*DOWN), reach, self._filter)
        return touch if touch and touch.normal.y >= self._flattest else None

    def _feel(self) -> Touch | None:
        """Note the slopes that are too steep for it; return any ledge that its torso rests on."""
        self._steep, rest = [], None
        for pair in self.space.world.narrow_phase.contact_pairs_with(self.torso_handle):
            first = pair.collider1 == self.torso_handle
            other = self.space.by_collider.get((pair.collider2 if first else pair.collider1).index)
            if other is None or other is self or isinstance(other, Character):
                continue
            for data in (m.data for m in pair.manifolds if m.data.num_active_contacts):
                normal = Vec3(*data.normal) * (-1 if first else 1)
                if normal.y >= self._flattest:
                    rest = Touch(other.row, Vec3(*self.rigid.translation), normal, 0.0)
                elif normal.y > 0.05:
                    self._steep.append(normal.replace(y=0).normalized())
        return rest
