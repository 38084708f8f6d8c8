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
from footlight.core.vectors import Quat, Vec3
from footlight.physics.components import Body
from footlight.physics.fitting import THINNEST
from footlight.physics.impacts import collide
from footlight.physics.poses import SLIDES
from footlight.physics.rigid import Rigid, groups, native
from footlight.physics.shapes import LARGEST, box_of, primitive
from footlight.physics.space import Touch
from footlight.physics.state import Gait
from footlight.scene.runtime import STEP_SECONDS

if TYPE_CHECKING:
    from footlight.physics.rapier import RapierSpace

GRACE_SECONDS = 0.1
"""How long after walking off an edge it can still jump."""
CLIMB_SPEED = 6.0
HEAVIEST_LOAD = 3.0
"""The most that it presses on a loose body, in that body's weights. More would shoot it away."""
GRIP = 6.0
"""A heavy loose body under it speeds it up by at most so many times Earth's gravity."""
BLOCKED_SPEED = 0.05
"""What is slower it steps onto."""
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
        self._coasting = 0.0
        """The level speed that a script gave it, as far as it has kept that."""
        self._gap = 0.0
        self._aloft = math.inf
        self._steep: list[Vec3] = []
        self._lost = True
        self._held = 0
        """For how many steps in a row something has kept it from falling."""
        self._heading = Quat()
        self._torso = self._add_extra(rp.SharedShape.ball(1.0), Vec3())
        [self.torso_handle] = self.solid_handles
        self.collider.solver_groups = rp.InteractionGroups.none()

    def configure(self, body: Body, layer: int, meets: int) -> None:
        super().configure(body, layer, meets)
        self.rigid.gravity_scale, self.rigid.enabled_rotations = 0.0, (False, False, False)
        self._torso.friction = self._torso.restitution = 0.0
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
        given = self.body.center is not None
        middle = Vec3(*(stretch @ center)) if given else UP * float(center[1] * scale[1])
        self._feet = middle - UP * (height / 2)
        self.collider.shape = rp.SharedShape.cylinder(height / 2, radius)
        self.collider.translation_wrt_parent = rp.Vec3(*middle)
        torso = np.array([2 * radius, height - step, 2 * radius])
        self.fitted = primitive("cylinder", torso, middle + UP * (step / 2), rolls=True)
        self._torso.shape = self.fitted.shape
        self._torso.translation_wrt_parent = rp.Vec3(*self.fitted.center)
        self.reach = middle.length() + math.hypot(radius, height / 2)
        self._ball_radius = min(0.9 * radius, 0.45 * (height - step))
        self._ball = rp.SharedShape.ball(self._ball_radius)
        self._reshaped()
        self.place([*self.rigid.translation, *self._heading], sweep=False)

    def place(self, pose: Sequence[float], *, sweep: bool) -> None:
        target = rp.Vec3(*pose[:3])
        if (distance := (target - self.rigid.translation).norm()) > 0:
            self.rigid.translation, self.space.stale, self._lost = target, True, True
        # Only a centre that is off its axis has to turn with it.
        self._heading = Quat.about(UP, math.degrees(2 * math.atan2(pose[4], pose[6])))
        turn = self._heading if self._feet.x or self._feet.z else Quat()
        if turn != self.rigid.rotation.to_tuple():
            self.rigid.rotation, self.space.stale = rp.Rotation3.from_tuple(turn), True
        self.space.sweeper.note(self, [*pose[:3], *turn])
        if distance > 2 * self._radius:
            self.ground, self._aloft, self._carried = None, math.inf, Vec3()

    def extent(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        across = self._radius + math.hypot(self._feet.x, self._feet.z)
        low = self._feet.y + self._step
        return (-across, low, -across), (across, 2 * self.fitted.center.y - low, across)

    def solves(self, point: Vec3) -> bool:
        return bool(point.y > self.rigid.translation.y + self._feet.y + self._step)

    @property
    def freedom(self) -> int:
        return SLIDES

    def velocities(self) -> tuple[Vec3, Vec3]:
        return self._velocity, Vec3()

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        if linear is not None:
            self._velocity, self._coasting = linear, math.hypot(linear.x, linear.z)
            if linear.y > 0:
                self.ground, self._aloft = None, math.inf

    def push(self, linear: Vec3, angular: Vec3, point: Vec3 | None, *, sudden: bool) -> None:
        seconds = 1.0 if sudden else self.space.world.integration_parameters.dt
        if linear:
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
            self._held = 1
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
        elif ground and (speed := level.length()):
            # One that was never told to walk still stops after a shove.
            self._coasting = min(self._coasting, speed)
            level *= max(speed - body.acceleration * dt, self._coasting) / speed
        floor = ground and self.space.by_row.get(ground.row)
        if ground and floor:
            self._ride(floor, ground.point, dt, gravity)
            slope = -level.dot(ground.normal) / ground.normal.y
            self._velocity = level
            motion = level + UP * (slope + min(-self._gap / dt, CLIMB_SPEED))
        else:
            self._carried = self._carried.replace(y=0)
            motion = level + UP * (self._velocity.y + gravity.y * body.gravity_scale * dt)
            self._velocity = motion
        self._asked, self._start_y = motion, self.rigid.translation.y
        self.rigid.linvel = rp.Vec3(*(motion + self._carried))
        self.rigid.wake_up()

    def _ride(self, floor: Rigid, point: Vec3, dt: float, gravity: Vec3) -> None:
        """Take on the motion of what it stands on, and give that its weight."""
        motion = floor.motion_at(point, dt)
        if floor.body.type != "dynamic":
            self._carried = motion
            return
        # A loose body can change a character's speed only as far as its own mass allows.
        share = min(HEAVIEST_LOAD * floor.mass / self.mass, 1.0)
        if floor.fitted.radius < self._radius:
            # What is smaller than its feet is trodden flat, and not tipped or rolled.
            point, share = floor.heart(), share / HEAVIEST_LOAD
            motion = self._carried
        elif floor.fitted.radius < 2 * self._radius and self.wanted:
            motion = self._carried  # It may be what it has just kicked along.
        change, limit = motion - self._carried, max(share * GRIP, 1) * 9.81 * dt
        self._carried += change * min(1, limit / (change.length() or 1))
        weight = gravity * (share * self.mass * dt * self.body.gravity_scale)
        floor.rigid.apply_impulse_at_point(native(weight), native(point))

    def _block(self) -> None:
        """Stop loose bodies that run into its legs, which the solver does not know of."""
        for other in self.touching:
            if other.body.type == "dynamic" and isinstance(other, Rigid):
                middle, moving = other.heart(), Vec3(*other.rigid.linvel) - self._carried
                offset = middle - Vec3(*self.rigid.position.transform_point(native(self._feet)))
                away = offset.replace(y=0).normalized()
                if 0 < offset.y < self._step and moving.dot(away) < -BLOCKED_SPEED:
                    collide(other, self, middle, away)

    def settle(self, dt: float) -> float | None:
        """Take up what the step did; return the speed with which it landed, if it has."""
        self._block()
        motion, flying = Vec3(*self.rigid.linvel) - self._carried, self.ground is None
        falling = self._velocity.y
        rise = motion.y if abs(motion.y - self._asked.y) > 1e-3 else falling
        self._velocity = motion.replace(y=rise if flying else 0)
        self._aloft += dt
        self._find_ground(dt, stepped=True)
        return max(-falling, 0.0) if flying and self.ground else None

    def _find_ground(self, dt: float, *, stepped: bool = False) -> None:
        """Set `ground`, and the gap to whatever it could stand on."""
        self._lost = False
        feet = Vec3(*self.rigid.position.transform_point(native(self._feet)))
        found = self._probe(feet, self._step + 2 * dt * abs(self._velocity.y) + 0.1)
        self._gap, ground = found or (math.inf, None)
        support = self._feel()
        if support is not None and support.normal.y >= self._flattest and self._gap > 0:
            self._gap, ground = 0.0, support
        floor = ground and self.space.by_row[ground.row]
        lift = max(floor.rigid.linvel.y, 0) if floor else 0
        reach = self._step if self.ground else 0.01 + dt * max(-self._velocity.y, 0)
        stands = self._gap <= reach and (self.ground or self._velocity.y <= lift + 1e-3)
        fall = -self.space.gravity.y * self.body.gravity_scale * dt
        held = stepped and not stands and support is not None and self._rests_on(support, fall)
        self._held = self._held + 1 if held else 0
        if stands:
            self.ground, self._aloft, self._steep = ground, 0.0, []
        elif support is not None and self._held > 1:
            # Wedged between slopes. It goes on pressing down, to find out when it no longer is.
            self.ground, self._aloft, self._gap = support._replace(normal=UP), 0.0, fall * dt
        else:
            self.ground = None
        if self.ground:
            self._velocity = self._velocity.replace(y=0)

    def _rests_on(self, support: Touch, fall: float) -> bool:
        """Tell whether it sinks more slowly than the flattest slope that it slides off allows."""
        floor = self.space.by_row[support.row].rigid.velocity_at_point(native(support.point))
        rise = (self.rigid.translation.y - self._start_y) / self.space.dt
        return abs(rise - floor.y) < 0.4 * fall * max(1 - self._flattest**2, 0.05)

    def _probe(self, feet: Vec3, reach: float) -> tuple[float, Touch] | None:
        """Return how far below its feet there is ground that it can stand on, and where."""
        only, passed = self._filter, set[int]()
        while (found := self._cast_down(feet, reach, only)) and self.space.judge is not None:
            gap, (row, point, normal, _) = found
            if self.space.allows(self.space.by_row[row], self, point, normal, -gap):
                break
            passed.add(row)
            only = only.predicate(lambda h, _: self.space.by_collider[h.index].row not in passed)
        return found

    def _cast_down(
        self, feet: Vec3, reach: float, only: rp.QueryFilter
    ) -> tuple[float, Touch] | None:
        queries, step, radius = self.space.queries(), self._step, self._ball_radius
        middle = feet + UP * (step + radius)
        start = rp.Isometry3(native(middle))
        options = rp.ShapeCastOptions(step + reach, stop_at_penetration=False)
        if cast := queries.cast_shape(start, DOWN, self._ball, options, only):
            # On an edge the ball's normal leans, so a ray just beyond it finds the face's own.
            point, lean = Vec3(*cast[1].witness1), Vec3(*cast[1].normal1).replace(y=0)
            above = point + UP * radius - lean.normalized() * (0.02 * radius)
            if (touch := self._ray(above, 1.2 * radius, only)) is not None:
                fall = cast[1].time_of_impact
                if touch.normal.dot(Vec3(*cast[1].normal1)) > 0.999:
                    # On a floor thousands of units wide the cast is rough, and the ray exact.
                    fall = ((middle - touch.point).dot(touch.normal) - radius) / touch.normal.y
                return fall - step, touch._replace(point=point)
        touch = self._ray(feet + UP * step, step + reach, only)
        return None if touch is None else (touch.amount - step, touch)

    def _ray(self, start: Vec3, reach: float, only: rp.QueryFilter) -> Touch | None:
        touch = self.space.cast(start, Vec3(*DOWN), reach, only)
        return touch if touch and touch.normal.y >= self._flattest else None

    def _feel(self) -> Touch | None:
        """Note the slopes that are too steep for it; return the flattest under its torso."""
        self._steep, rest = [], None
        for pair in self.space.world.narrow_phase.contact_pairs_with(self.torso_handle):
            first = pair.collider1 == self.torso_handle
            handle = pair.collider2 if first else pair.collider1
            other = self.space.by_collider.get(handle.index)
            if other is None or handle not in other.solid_handles:
                continue
            for data in (m.data for m in pair.manifolds if m.data.num_active_contacts):
                normal = Vec3(*data.normal) * (-1 if first else 1)
                if normal.y > (rest.normal.y if rest else 0.05):
                    rest = Touch(other.row, Vec3(*self.rigid.translation), normal, 0.0)
                if 0.05 < normal.y < self._flattest and not isinstance(other, Character):
                    self._steep.append(normal.replace(y=0).normalized())
        return rest
