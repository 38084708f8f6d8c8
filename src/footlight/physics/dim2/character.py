"""A 2D body that walks.

It is an upright box that plans each step by moving and sliding among the shapes around it, as they
will be when the step ends. Pymunk then takes it there as a dynamic body, so that triggers notice it
and loose bodies and joints can push it.
"""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

import pymunk

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.characters import HEAVIEST_LOAD, CharacterBody
from footlight.physics.dim2.body import BodyStore, Fixture, PymunkBody
from footlight.physics.dim2.casts import cast
from footlight.physics.dim2.contacts import ContactTracker, to_vec3
from footlight.physics.dim2.geometry import Convex, dot, separation
from footlight.physics.dim2.impacts import ContactFilter
from footlight.physics.dim2.one_way import faces_up
from footlight.physics.dim2.sweeps import Motion, Motions
from footlight.physics.poses import Pose
from footlight.physics.space import DYNAMIC, KINEMATIC, STATIC, ContactPoint
from footlight.physics.state import CharacterState
from footlight.scene.runtime import STEP_SECONDS

SINK = 0.002
"""How deep it rests in what it touches."""
TOLERANCE = 0.008
"""It slides past what it would overlap by less, so that no seam catches it."""
MAX_SLIDES = 4
LOOKOUT = 0.3
"""How far away a moving body can be, and still be planned for."""


class Obstacle(NamedTuple):
    fixture: Fixture
    shape: Convex
    """Where the step will leave it."""
    bounds: tuple[float, float, float, float]
    motion: Motion


class Touch(NamedTuple):
    time: float
    """As a share of the motion. It is negative if the character is too deep already."""
    normal: complex
    obstacle: Obstacle

    @property
    def body(self) -> PymunkBody:
        return self.obstacle.fixture.body


class Character2D(CharacterBody, PymunkBody):
    def __init__(self, row: int, store: BodyStore, contacts: ContactTracker) -> None:
        super().__init__(row, store, "character")
        self._contacts = contacts
        self.filter_contact: ContactFilter | None = None
        self._supports: list[Touch] = []
        """What it stands on; the first is its ground."""
        self._obstacles: list[Obstacle] = []
        self._at = self._requested = 0j
        self._landing: float | None = None
        self._embedded = False
        self._steep: list[Vec3] = []
        """The ways out of the slopes that it slid down in the last step."""

    @property
    def friction(self) -> float:
        return 0.0

    def _gravity_mass(self) -> float:
        return 0.0

    def fit(self, stretch: Matrix) -> None:
        super().fit(stretch)
        self._box = self.fixtures[0].convex
        self._half = complex(self._box.extent(1)[1], self._box.extent(1j)[1])
        height, step = 2 * self._half.imag, self.component.step_height
        self._step = min(height / 4 if step is None else step, 0.75 * height)

    def place(self, pose: Pose, *, sweep: bool) -> None:
        if abs(complex(*pose[:2]) - complex(*self.rigid.position)) > 2 * self._half.real:
            self._leave_ground()
            self._air_time, self._ground_velocity = math.inf, Vec3()
        super().place((*pose[:3], 0.0, 0.0, 0.0, 1.0), sweep=False)

    def set_velocities(self, linear: Vec3 | None, angular: Vec3 | None) -> None:
        super().set_velocities(None if linear is None else linear.replace(z=0), None)

    def forget(self, body: PymunkBody) -> None:
        """Stop standing on a body that is being removed."""
        if any(touch.body is body for touch in self._supports):
            self._leave_ground()

    def drop(self) -> bool:
        """Fall through the one-way platforms that it stands on, unless anything else holds it."""
        if not (self.ground and self._supports):
            return False
        if not all(touch.obstacle.fixture.one_way for touch in self._supports):
            return False
        lift, slope = self._ground_velocity.y, self.ground.normal.y
        depth = 3 * TOLERANCE / slope + 2 * abs(lift) * STEP_SECONDS
        self.put(complex(*self.rigid.position) - depth * 1j, 0.0)
        self._leave_ground()
        self._velocity, self._air_time = self._velocity.replace(y=min(lift, 0)), math.inf
        return True

    def load_character(self, state: CharacterState) -> None:
        self._leave_ground()
        if state.grounded:
            self.store.flush()
            self._at = self.mass_pose().position
            self._survey(lambda body: Motion(*body.mass_pose(), 0j, 0.0), 0.0, self._step)
            self._settle(self._step)
            # Ground whose chunk is not loaded yet is found in the first step.
            self.ground = self.ground or ContactPoint(self.row, Vec3(), Vec3(0, 1, 0), 0.0)
        super().load_character(state)

    def before_step(self, dt: float, gravity: Vec3, motions: Motions) -> None:
        """Work out where the step is to take it, and give it the velocity for that."""
        start = self._at = motions.center.item(self.slot)
        fall = gravity.y * self.component.gravity_scale * dt
        steep, self._steep = self._steep, []
        self._velocity = self._accelerated(dt, steep).replace(y=self._velocity.y)
        speed = self._velocity.length() + self._ground_velocity.length() + abs(fall)
        reach = self._step + speed * dt * (1 + self._steepest)
        self._survey(lambda body: motions.of(body.slot), dt, reach)
        self._landing, self._air_time = None, self._air_time + dt
        if self.ground and self._supports:
            self._ride(self._supports[0], motions.of(self._supports[0].body.slot), dt)
        self._get_clear()
        if self.ground:
            self._walk(self._velocity.x * dt, dt)
        else:
            self._fly(fall, dt)
        for touch in self._supports:
            self._touch(touch, 0.0)
        if self.ground:
            self._air_time = 0.0
            self._weigh_on(self._supports[0], fall / dt)
        motions.velocity[self.slot] = self._requested = (self._at - start) / dt

    def after_step(self, motions: Motions) -> float | None:
        """Take what pushed it into account; return the speed with which it landed, if it has."""
        under = [touch.body for touch in self._supports]
        loose = (it for it in (*self.overlaps, *self.impacts) if it.kind == DYNAMIC)
        if self.joints or self._embedded or any(it not in under for it in loose):
            change = motions.velocity.item(self.slot) - self._requested
            self._velocity += Vec3(change.real, 0.0 if self.ground else change.imag)
        elif abs(motions.center.item(self.slot) - self._at) > 1e-9:
            motions.center[self.slot] = self._at
            self.put(self._at - self.center, 0.0)
        return self._landing

    @property
    def _steepest(self) -> float:
        return math.tan(math.radians(self.component.max_slope))

    def _leave_ground(self) -> None:
        self.ground, self._supports = None, []

    def _survey(self, motion_of: Callable[[PymunkBody], Motion], dt: float, reach: float) -> None:
        """Gather the solid shapes within reach."""
        self._min_normal_y = math.cos(math.radians(self.component.max_slope)) - 1e-6
        far = self._half + (reach + LOOKOUT) * (1 + 1j)
        low, high = self._at - far, self._at + far
        found = self.store.world.bb_query(
            pymunk.BB(low.real, low.imag, high.real, high.imag), self.filter
        )
        known, self._obstacles = {it.fixture: it for it in self._obstacles}, []
        for fixture in sorted(map(self.store.by_shape.__getitem__, found), key=attrgetter("slot")):
            body = fixture.body
            if body.kind in (STATIC, KINEMATIC, DYNAMIC) and body not in self.joined:
                motion = motion_of(body)
                shape = motion.shape(fixture, dt)
                same = fixture in known and known[fixture].shape is shape
                bounds = known[fixture].bounds if same else (*shape.extent(1), *shape.extent(1j))
                self._obstacles.append(Obstacle(fixture, shape, bounds, motion))

    def _in_the_way(self, motion: complex) -> Iterator[Obstacle]:
        middle = self._at + motion / 2
        across = self._half.real + abs(motion.real) / 2 - TOLERANCE / 2
        up = self._half.imag + abs(motion.imag) / 2 - TOLERANCE / 2
        for obstacle in self._obstacles:
            left, right, bottom, top = obstacle.bounds
            if (
                left - across < middle.real < right + across
                and bottom - up < middle.imag < top + up
            ):
                yield obstacle

    def _cast(self, motion: complex, ignored: PymunkBody | None = None) -> list[Touch]:
        """Return all that a motion would run into, soonest first."""
        box, touches = self._box.shifted(self._at), []
        for obstacle in self._in_the_way(motion):
            if obstacle.fixture.body is not ignored and (
                found := cast(box, motion, obstacle.shape, TOLERANCE)
            ):
                time = found.time - (found.gap + SINK) / dot(motion, found.normal)
                touch = Touch(time, found.normal, obstacle)
                if self._stops(touch, -found.gap):
                    touches.append(touch)
        return sorted(touches, key=attrgetter("time"))

    def _stops(self, touch: Touch, depth: float) -> bool:
        if (fixture := touch.obstacle.fixture).one_way:
            rise = max(dot(touch.obstacle.motion.velocity_at(self._at, 0.0), touch.normal), 0)
            if depth > 1.5 * TOLERANCE + rise * STEP_SECONDS or not faces_up(fixture, touch.normal):
                return False
        if self.filter_contact is None:
            return True
        point, speed = self._point(touch), self._closing(touch)
        return self.filter_contact(0.0, touch.body, self, point, touch.normal, depth, speed)

    def _point(self, touch: Touch) -> complex:
        """Return the middle of where its box touches an obstacle, more or less."""
        left, right, bottom, top = touch.obstacle.bounds
        half, normal = self._half, touch.normal
        x = self._at.real - (abs(normal.real) >= 1e-3) * math.copysign(half.real, normal.real)
        y = self._at.imag - (abs(normal.imag) >= 1e-3) * math.copysign(half.imag, normal.imag)
        return complex(
            left if x < left else right if x > right else x,
            bottom if y < bottom else top if y > top else y,
        )

    def _closing(self, touch: Touch) -> float:
        own = self._velocity + self._ground_velocity
        theirs = touch.obstacle.motion.velocity_at(self._point(touch), 0.0)
        return dot(theirs - complex(own.x, own.y), touch.normal)

    def _advance(self, motion: complex, ignored: PymunkBody | None = None) -> Touch | None:
        """Move until something is in the way; return that, with the share of the motion made."""
        if not (touches := self._cast(motion, ignored) if motion else []):
            self._at += motion
            return None
        touch = touches[0]._replace(time=max(touches[0].time, 0.0))
        self._at += motion * touch.time
        return touch

    def _slide(self, motion: complex, ignored: PymunkBody) -> None:
        for _ in range(MAX_SLIDES):
            if (touch := self._advance(motion, ignored)) is None:
                return
            motion = _along(motion * (1 - touch.time), touch.normal)

    def _ride(self, floor: Touch, motion: Motion, dt: float) -> None:
        carried = motion.velocity_at(self._point(floor), 0.0)
        self._ground_velocity = to_vec3(carried)
        self._slide(carried * dt, floor.body)

    def _get_clear(self) -> None:
        """Give way to the kinematic bodies that run into it."""
        self._embedded = False
        for obstacle in list(self._in_the_way(0j)):
            body = obstacle.fixture.body
            if body.kind == DYNAMIC or obstacle.fixture.one_way:
                continue
            gap, normal = separation(obstacle.shape, self._box.shifted(self._at))
            touch = Touch(0.0, normal, obstacle)
            if gap < -TOLERANCE and self._stops(touch, -gap):
                if body.kind == KINEMATIC:
                    self._slide(normal * (-gap - SINK), body)
                    self._touch(touch, 0.0)
                else:
                    self._embedded |= gap < -3 * TOLERANCE

    def _walk(self, distance: float, dt: float) -> None:
        """Go so far to the right along the ground, and then down to it."""
        normal = self._supports[0].normal if self._supports else 1j
        reach = self._step + abs(distance) * self._steepest
        for _ in range(MAX_SLIDES):
            walkable = normal.imag >= self._min_normal_y
            rise = max(-distance * normal.real / normal.imag, 0) if walkable else 0.0
            if (touch := self._advance(complex(distance, rise))) is None:
                break
            distance, normal = distance * (1 - touch.time), touch.normal
            if normal.imag < self._min_normal_y:
                if not self._step_up(distance):
                    self._collide(touch._replace(normal=-math.copysign(1, distance) + 0j), dt)
                break
        self._settle(reach)

    def _step_up(self, distance: float) -> bool:
        start = self._at
        self._advance((self._step + SINK) * 1j)
        lift = (self._at - start).imag
        onward = math.copysign(max(abs(distance), 2 * TOLERANCE), distance)
        self._advance(onward + 0j)
        found = self._ground_below(lift) if abs((self._at - start).real) > TOLERANCE else []
        if found and found[0].normal.imag >= self._min_normal_y:
            self._at -= 1j * (lift + TOLERANCE) * found[0].time
            return True
        self._at = start
        return False

    def _ground_below(self, reach: float) -> list[Touch]:
        """Return what would hold it within a distance below, flattest first."""
        reach += TOLERANCE
        touches = self._cast(-1j * reach)
        level = [it for it in touches if (it.time - touches[0].time) * reach < 2 * TOLERANCE]
        level.sort(key=lambda it: (-round(it.normal.imag, 6), abs(self._point(it) - self._at)))
        leans = {it.normal.real > 0 for it in level}
        # Slopes that are too steep to stand on hold it if it is wedged between them.
        if level and (level[0].normal.imag >= self._min_normal_y or len(leans) == 2):
            return [it._replace(time=touches[0].time) for it in level]
        return []

    def _settle(self, reach: float) -> None:
        """Stand on the ground, if there is any within a distance below."""
        reach += TOLERANCE
        if not (found := self._ground_below(reach)):
            self._leave_ground()
            return
        self._at -= 1j * max((reach + TOLERANCE) * found[0].time, -self._step)
        self._supports, floor = found, found[0]
        point, normal = to_vec3(self._point(floor)), to_vec3(floor.normal)
        self.ground = ContactPoint(floor.body.row, point, normal, 0.0)
        self._velocity = self._velocity.replace(y=0)

    def _fly(self, fall: float, dt: float) -> None:
        self._leave_ground()
        self._ground_velocity = self._ground_velocity.replace(y=0)
        self._velocity += Vec3(0, fall, 0)
        falling, left, normal = max(-self._velocity.y, 0.0), dt, 0j
        for _ in range(MAX_SLIDES):
            velocity = self._velocity + self._ground_velocity
            motion = complex(velocity.x, velocity.y) * left
            # It keeps some velocity toward a body that it pushes, but must slide along that too.
            motion = _along(motion, normal) if dot(motion, normal) < 0 else motion
            if (touch := self._advance(motion)) is None:
                return
            left *= 1 - touch.time
            normal, lift = touch.normal, touch.obstacle.motion.velocity.imag
            if normal.imag > 0 and velocity.y <= max(lift, 0):
                self._settle(TOLERANCE)
                if self.ground:
                    self._touch(touch, self._push(touch, -falling * normal.imag, dt))
                    self._landing = falling
                    self._walk(velocity.x * left, dt)
                    return
            if normal.imag >= self._min_normal_y:  # It jumps up a slope, and keeps its speed.
                self._at += 1j * SINK
                self._velocity = self._velocity.replace(y=-velocity.x * normal.real / normal.imag)
                continue
            if normal.imag > 0.05:  # Running at a steep slope must not take it up there.
                self._steep.append(away := Vec3(math.copysign(1, normal.real), 0, 0))
                touch = touch._replace(normal=away.x + 0j) if velocity.x * away.x < 0 else touch
            self._collide(touch, dt)

    def _collide(self, touch: Touch, dt: float) -> None:
        """Lose the velocity with which it runs into something, less what that gives way by."""
        closing = max(self._closing(touch), 0.0)
        impulse = self._push(touch, -closing, dt)
        change = to_vec3(touch.normal) * (impulse / self.mass if impulse else closing)
        if not self.ground:
            self._velocity, self._ground_velocity = self._velocity + self._ground_velocity, Vec3()
        self._velocity += change
        self._touch(touch, impulse or closing * self.mass)

    def _push(self, touch: Touch, speed: float, dt: float) -> float:
        """Give a loose body the impulse of an impact at this speed, and return its size."""
        body, point = touch.body, self._point(touch)
        if body.component.type != "dynamic":
            return 0.0
        arm = dot((point - touch.obstacle.motion.center) * 1j, touch.normal)
        impulse = -speed / (1 / self.mass + 1 / body.mass + arm**2 / body.rigid.moment)
        # As a force, pymunk solves it with the body's contacts before the body moves.
        body.push(to_vec3(touch.normal * -impulse / dt), Vec3(), to_vec3(point), as_impulse=False)
        return impulse

    def _weigh_on(self, floor: Touch, gravity: float) -> None:
        if (body := floor.body).component.type == "dynamic":
            weight = Vec3(0, gravity * min(self.mass, HEAVIEST_LOAD * body.mass), 0)
            body.push(weight, Vec3(), to_vec3(self._point(floor)), as_impulse=False)

    def _touch(self, touch: Touch, impulse: float) -> None:
        self._contacts.add_touch(0.0, touch.body, self, self._point(touch), touch.normal, impulse)


def _along(motion: complex, normal: complex) -> complex:
    return motion - normal * dot(motion, normal)
