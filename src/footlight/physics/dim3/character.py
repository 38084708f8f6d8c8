"""A body that walks.

It is a frictionless dynamic cylinder that hovers one step's height over the ground, so the solver
stops it at walls, lets it push and be pushed, and never catches it on a seam. A ball cast downward
stands for its legs. A second cylinder, of full height, serves for rays, triggers and events.
One that navigation steers does with less: no probe on a level floor, and one ray on a smooth slope.
One ray also serves any that stands still, with nothing near its legs and no platform in motion.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import rapier3d as rp

from footlight.core.matrices import Matrix
from footlight.core.vectors import Vec3
from footlight.physics.characters import HEAVIEST_LOAD, CharacterBody
from footlight.physics.components import Body
from footlight.physics.dim3.body import RapierBody, as_tuple, as_vec3, groups
from footlight.physics.dim3.chunked import ALL_PAIRS, UNFIXED_PAIRS, ChunkedBody
from footlight.physics.dim3.impacts import collide
from footlight.physics.dim3.shapes import character_cylinder, primitive, ray_target
from footlight.physics.space import STATIC, TRIGGER, ContactPoint
from footlight.physics.state import CharacterState
from footlight.scene.runtime import STEP_SECONDS

if TYPE_CHECKING:
    from footlight.physics.dim3.space import RapierSpace

CLIMB_SPEED = 6.0
GRIP = 6.0
"""A heavy loose body under it speeds it up by at most so many times Earth's gravity."""
BLOCKED_SPEED = 0.05
"""It steps onto a loose body that is slower than this, rather than blocking it."""
MAX_HOVER_ERROR = 1e-4
"""With no more of a gap than this under its feet, its torso rests on nothing."""
LEVEL_NORMAL_Y = 0.99999
SMOOTH_COSINE = 0.98
"""Faces whose normals are within 11 degrees of each other are one slope."""
UP, DOWN, STILL = Vec3(0, 1, 0), (0.0, -1.0, 0.0), Vec3()
UPRIGHT = 0.0, 0.0, 0.0, 1.0


def _heading(pose: Any) -> tuple[float, float, float, float]:
    """Return the part of a pose's rotation that is about the vertical."""
    half = math.atan2(pose[4], pose[6])
    return 0.0, math.sin(half), 0.0, math.cos(half)


class Character(CharacterBody, RapierBody):
    def __init__(self, row: int, space: "RapierSpace") -> None:
        super().__init__(row, space)
        self._gap = 0.0
        self._steep: list[Vec3] = []
        self._needs_probe = True
        self._held = 0
        """For how many steps in a row something has kept it from falling."""
        self.level_steps = 0
        """For so many steps, navigation knows the static ground around it to be level."""
        self._gliding, self._start_y = False, 0.0
        self.sole_contact: RapierBody | None = None
        """The floor, while it glides and nothing else can change its velocity. It then needs
        no `after_step`."""
        self._followed = False
        """Whether one ray found the ground after the last step."""
        self._heading = UPRIGHT
        self._torso = self._add_extra(rp.SharedShape.ball(1.0), Vec3())
        [self.torso_handle] = self.solid_handles
        self.collider.solver_groups = rp.InteractionGroups.none()

    def configure(self, component: Body, layer: int, mask: int) -> None:
        super().configure(component, layer, mask)
        self.rigid.enabled_rotations = False, False, False
        self._filter = rp.QueryFilter(
            rp.QueryFilterFlags.EXCLUDE_SENSORS, groups(layer, mask), None, self.handle
        )

    def _apply_tuning(self) -> None:
        super()._apply_tuning()
        self.rigid.gravity_scale = self._torso.friction = self._torso.restitution = 0.0
        self._min_normal_y = math.cos(math.radians(self.component.max_slope))

    @property
    def _mass_shape(self) -> None:
        return None

    def fit(self, stretch: Matrix) -> None:
        radius, height, middle = character_cylinder(self.component, self.geometry, stretch)
        self.radius, self.height = radius, height
        step = height / 4 if self.component.step_height is None else self.component.step_height
        self.step_height = step = min(max(step, 0.04 * height), 0.75 * height)
        self.feet_offset = middle - UP * (height / 2)
        self.collider.shape = rp.SharedShape.cylinder(height / 2, radius)
        self.collider.translation_wrt_parent = as_tuple(middle)
        torso = np.array([2 * radius, height - step, 2 * radius])
        self.fitted = primitive("cylinder", torso, middle + UP * (step / 2), rolls=True)
        self._torso.shape = self.fitted.shape
        self._torso.translation_wrt_parent = as_tuple(self.fitted.center)
        self.reach = middle.length() + math.hypot(radius, height / 2)
        self._ball_radius = min(0.9 * radius, 0.45 * (height - step))
        self._ball = rp.SharedShape.ball(self._ball_radius)
        self._reshaped()
        self.place((*self.rigid.translation, *self._heading), sweep=False)

    def place(self, pose: Any, *, sweep: bool) -> None:
        rigid, target = self.rigid, pose[:3]
        if distance := math.dist(rp.Vec3(*target).to_tuple(), rigid.translation.to_tuple()):
            self.level_steps = 0
            rigid.translation, self._needs_probe = target, True
            self.note_change()
        self._heading = _heading(pose)
        # Only a centre that is off its axis has to turn with it.
        turn: Any = self._heading if self.feet_offset.x or self.feet_offset.z else UPRIGHT
        if turn != rigid.rotation.to_tuple():
            rigid.rotation = turn
            self.note_change()
        self.space.sweeper.teleport(self, target + turn)
        if distance > 2 * self.radius:
            self.ground, self._air_time, self._ground_velocity = None, math.inf, Vec3()

    def turn(self, pose: Any) -> None:
        if self.feet_offset.x or self.feet_offset.z:
            self.place(pose, sweep=False)
        else:
            self._heading = _heading(pose)

    def ray_target(self) -> tuple[float, ...]:
        return ray_target(self.collider.shape, as_vec3(self.collider.translation_wrt_parent))

    def extent(self) -> tuple[float, ...]:
        across = self.radius + math.hypot(self.feet_offset.x, self.feet_offset.z)
        low = self.feet_offset.y + self.step_height
        return -across, low, -across, across, 2 * self.fitted.center.y - low, across

    def solves(self, point: Vec3) -> bool:
        return bool(point.y > self.rigid.translation.y + self.feet_offset.y + self.step_height)

    def load_character(self, state: CharacterState) -> None:
        velocity, self.ground = self._velocity, None
        if state.grounded:
            # Whatever it stood on, it finds again within a step's height.
            self.ground = ContactPoint(self.row, Vec3(), UP, 0.0)
            self._find_ground(STEP_SECONDS)
            self._held = 1
        super().load_character(state)
        self._velocity, self._needs_probe = velocity, False

    def before_step(self, dt: float, gravity: Vec3) -> None:
        """Give the solver its velocity for the coming step."""
        if self._needs_probe:
            self._find_ground(dt)
        if self.on_course or (self.navigating and not self._gliding):
            self._check_course()
        if self.level_steps > 0:
            self.level_steps -= 1
            unchanged = self._velocity is self.target_velocity and len(self.touching) == 1
            if unchanged and self.sole_contact in self.touching and self.ground:
                return  # The solver still has that velocity.
            if self._glide(dt):
                self._gliding = True
                return
        self._gliding, self.sole_contact = False, None
        component, ground = self.component, self.ground
        level = self._accelerated(dt, self._steep)
        floor = ground and self.space.by_row.get(ground.row)
        if ground and floor:
            self._ride(floor, ground.point, dt, gravity)
            slope = -level.dot(ground.normal) / ground.normal.y
            self._velocity = level
            motion = level + UP * (slope + min(-self._gap / dt, CLIMB_SPEED))
        else:
            self._ground_velocity = self._ground_velocity.replace(y=0)
            motion = level + UP * (self._velocity.y + gravity.y * component.gravity_scale * dt)
            self._velocity = motion
        self._requested, self._start_y = motion, self.rigid.translation.y
        self.rigid.linvel = as_tuple(motion + self._ground_velocity)
        self.rigid.wake_up()

    def _glide(self, dt: float) -> bool:
        """Take a step that needs no look at the ground, if only walls and characters are near."""
        ground, wanted, touching = self.ground, self.target_velocity, self.touching
        if ground is None or wanted is None or abs(self._gap) > 1e-3 or self._ground_velocity:
            return False
        floor = self.space.by_row.get(ground.row)
        if floor not in touching or floor.kind != STATIC or self.space.contact_filter is not None:
            return False
        alone = len(touching) == 1
        if not alone and any(it.kind > TRIGGER and type(it) is not Character for it in touching):
            return False
        if wanted.distance(self._velocity) > self.component.acceleration * dt:
            wanted = self._accelerated(dt)
        self._requested = self._velocity = wanted
        self.rigid.linvel = as_tuple(wanted)
        self.rigid.wake_up()
        self.sole_contact = floor if alone and not (self.joints or self.component.damping) else None
        return True

    def _check_course(self) -> None:
        """Set `on_course` and `assumed_contact` for the coming step."""
        ground, terrain = self.ground, None
        if self.navigating and ground and ground.normal.y < LEVEL_NORMAL_Y:
            floor = self.space.by_row.get(ground.row)
            self.on_course = floor is not None and self._is_undisturbed(floor)
            if self.on_course and self._followed and type(floor) is ChunkedBody:
                terrain = floor if floor in self.touching else None
        else:
            self.on_course = False
        if terrain is not (old := self.assumed_contact):
            # A cylinder's contacts with triangles cost more than all the rest of its step.
            self.collider.active_collision_types = UNFIXED_PAIRS if terrain else ALL_PAIRS
            self.assumed_contact = terrain
            if (changed := terrain or old) in self.touching:
                self.space.recheck(self, changed)

    def contact(self, other: RapierBody) -> ContactPoint | None:
        if other is self.assumed_contact and self.ground and self.ground.row == other.row:
            return self.ground._replace(amount=0.0)
        return super().contact(other)

    def _is_undisturbed(self, floor: RapierBody) -> bool:
        """Tell whether it goes about where navigation steers it, on static ground and no more."""
        wanted = self.target_velocity
        if wanted is None or not self._is_alone_on(floor):
            return False
        return wanted.distance(self._velocity) <= wanted.length() / 2

    def _is_alone_on(self, floor: RapierBody) -> bool:
        """Tell whether its ground is static, and it touches nothing else that it could step on."""
        if floor.kind != STATIC or self.space.contact_filter is not None:
            return False
        for other in self.touching:
            tall = type(other) is Character and other.height > self.step_height
            if not (other is floor or tall or other.kind == TRIGGER):
                return False
        return not self.joints

    def _stands_still(self, last: ContactPoint) -> bool:
        """Tell whether neither it nor a platform has moved, which its contacts would show late."""
        if self._requested.length() > BLOCKED_SPEED or self.space.platforms_moving:
            return False
        floor = self.space.by_row.get(last.row)
        return floor is not None and not self._ground_velocity and self._is_alone_on(floor)

    def _follow_slope(self, last: ContactPoint) -> bool:
        """Find the ground with one ray, if nothing held it up and the slope goes on as before."""
        velocity = as_vec3(self.rigid.linvel)
        if velocity.distance(self._requested) > 1e-3:
            return False
        step, radius = self.step_height, self._ball_radius
        middle = self._world_feet() + UP * (step + radius)
        # The ray goes through the point at which the ball would touch that slope.
        touch = self._ray(middle - last.normal * radius, 2 * step, self._filter)
        if touch is None or touch.row != last.row or touch.normal.dot(last.normal) < SMOOTH_COSINE:
            return False
        gap = ((middle - touch.point).dot(touch.normal) - radius) / touch.normal.y - step
        if abs(gap) > 0.05 * radius:
            return False
        self.ground, self._gap, self._velocity = touch, gap, velocity.replace(y=0)
        self._followed = True
        return True

    def _ride(self, floor: RapierBody, point: Vec3, dt: float, gravity: Vec3) -> None:
        """Take on the motion of what it stands on, and give that its weight."""
        motion = STILL if floor.kind == STATIC else floor.motion_at(point, dt)
        if floor.component.type != "dynamic":
            self._ground_velocity = motion
            return
        # A loose body can change a character's speed only as far as its own mass allows.
        share = min(HEAVIEST_LOAD * floor.mass / self.mass, 1.0)
        if floor.fitted.radius < self.radius:
            # A body smaller than its feet is pressed at its centre, so as not to tip or roll.
            point, share = floor.inner_point(), share / HEAVIEST_LOAD
            motion = self._ground_velocity
        elif floor.fitted.radius < 2 * self.radius and self.target_velocity:
            motion = self._ground_velocity  # It may be what it has just kicked along.
        change, limit = motion - self._ground_velocity, max(share * GRIP, 1) * 9.81 * dt
        self._ground_velocity += change * min(1, limit / (change.length() or 1))
        weight = gravity * (share * self.mass * dt * self.component.gravity_scale)
        floor.rigid.apply_impulse_at_point(as_tuple(weight), as_tuple(point))

    def _world_feet(self) -> Vec3:
        return as_vec3(self.rigid.position.transform_point(as_tuple(self.feet_offset)))

    def _block_legs(self) -> None:
        """Stop loose bodies that run into its legs, which the solver does not know of."""
        for other in self.touching:
            if other.component.type == "dynamic" and isinstance(other, RapierBody):
                middle, moving = (
                    other.inner_point(),
                    as_vec3(other.rigid.linvel) - self._ground_velocity,
                )
                offset = middle - self._world_feet()
                away = offset.replace(y=0).normalized()
                if 0 < offset.y < self.step_height and moving.dot(away) < -BLOCKED_SPEED:
                    collide(other, self, middle, away)

    def after_step(self, dt: float) -> float | None:
        """Read back the step's result; return the speed with which it landed, if it has."""
        last = self.ground
        if self._gliding:
            self._velocity = as_vec3(self.rigid.linvel)
            if abs(self._velocity.y) < 1e-4:
                return None
        elif last and (self.on_course or self._stands_still(last)) and self._follow_slope(last):
            return None
        self._block_legs()
        motion, flying = as_vec3(self.rigid.linvel) - self._ground_velocity, self.ground is None
        falling = self._velocity.y
        rise = motion.y if abs(motion.y - self._requested.y) > 1e-3 else falling
        self._velocity = motion.replace(y=rise if flying else 0)
        self._air_time += dt
        self._find_ground(dt, stepped=True)
        return max(-falling, 0.0) if flying and self.ground else None

    def _find_ground(self, dt: float, *, stepped: bool = False) -> None:
        """Set `ground`, and the gap to whatever it could stand on."""
        self._needs_probe = self._followed = False
        feet = self._world_feet()
        found = self._probe(feet, self.step_height + 2 * dt * abs(self._velocity.y) + 0.1)
        self._gap, ground = found or (math.inf, None)
        standing = self.ground and self._gap <= MAX_HOVER_ERROR
        support = None if standing else self._scan_contacts()
        if support is not None and support.normal.y >= self._min_normal_y and self._gap > 0:
            self._gap, ground = 0.0, support
        floor = ground and self.space.by_row[ground.row]
        lift = max(floor.rigid.linvel.y, 0) if floor and floor.kind != STATIC else 0
        reach = self.step_height if self.ground else 0.01 + dt * max(-self._velocity.y, 0)
        stands = self._gap <= reach and (self.ground or self._velocity.y <= lift + 1e-3)
        fall = -self.space.gravity.y * self.component.gravity_scale * dt
        held = stepped and not stands and support is not None and self._rests_on(support, fall)
        self._held = self._held + 1 if held else 0
        if stands:
            self.ground, self._air_time, self._steep = ground, 0.0, []
        elif support is not None and self._held > 1:
            # Wedged between slopes. It goes on pressing down, to find out when it no longer is.
            self.ground, self._air_time, self._gap = support._replace(normal=UP), 0.0, fall * dt
        else:
            self.ground = None
        if self.ground:
            self._velocity = self._velocity.replace(y=0)

    def _rests_on(self, support: ContactPoint, fall: float) -> bool:
        """Tell whether it sinks more slowly than the flattest slope that it slides off allows."""
        floor = self.space.by_row[support.row].rigid.velocity_at_point(as_tuple(support.point))
        rise = (self.rigid.translation.y - self._start_y) / self.space.dt
        return abs(rise - floor.y) < 0.4 * fall * max(1 - self._min_normal_y**2, 0.05)

    def _probe(self, feet: Vec3, reach: float) -> tuple[float, ContactPoint] | None:
        """Return how far below its feet there is ground that it can stand on, and where."""
        if self.space.contact_filter is None:
            return self._cast_down(feet, reach, self._filter)
        only, passed = self._filter, set[int]()
        while found := self._cast_down(feet, reach, only):
            gap, (row, point, normal, _) = found
            if self.space.allows(self.space.by_row[row], self, point, normal, -gap):
                break
            passed.add(row)
            only = only.predicate(lambda h, _: self.space.by_collider[h.index].row not in passed)
        return found

    def _cast_down(
        self, feet: Vec3, reach: float, only: rp.QueryFilter
    ) -> tuple[float, ContactPoint] | None:
        queries, step, radius = self.space.index.refreshed(), self.step_height, self._ball_radius
        middle = feet + UP * (step + radius)
        options = rp.ShapeCastOptions(step + reach, stop_at_penetration=False)
        if cast := queries.cast_shape((as_tuple(middle), UPRIGHT), DOWN, self._ball, options, only):
            # On an edge the ball's normal leans, so a ray just beyond it finds the face's own.
            hit = cast[1]
            point, lean = as_vec3(hit.witness1), as_vec3(hit.normal1)
            above = point + UP * radius - lean.replace(y=0).normalized() * (0.02 * radius)
            if touch := self._ray(above, 1.2 * radius, only):
                (row, on_face, normal, distance), fall = touch, hit.time_of_impact
                if normal.dot(lean) > 0.999:
                    # On a floor thousands of units wide the cast is rough, and the ray exact.
                    fall = ((middle - on_face).dot(normal) - radius) / normal.y
                return fall - step, ContactPoint(row, point, normal, distance)
        touch = self._ray(feet + UP * step, step + reach, only)
        return None if touch is None else (touch.amount - step, touch)

    def _ray(self, start: Vec3, reach: float, only: rp.QueryFilter) -> ContactPoint | None:
        touch = self.space.cast(start, -UP, reach, only)
        return touch if touch and touch.normal.y >= self._min_normal_y else None

    def _scan_contacts(self) -> ContactPoint | None:
        """Note the slopes that are too steep for it; return the flattest under its torso."""
        self._steep, rest = [], None
        for pair in self.space.world.narrow_phase.contact_pairs_with(self.torso_handle):
            first = pair.collider1 == self.torso_handle
            handle = pair.collider2 if first else pair.collider1
            other = self.space.by_collider.get(handle.index)
            if other is None or handle not in other.solid_handles:
                continue
            for manifold in pair.manifolds:
                if not (data := manifold.data).num_active_contacts:
                    continue
                normal = as_vec3(data.normal) * (-1 if first else 1)
                if normal.y > (rest.normal.y if rest else 0.05):
                    rest = ContactPoint(other.row, as_vec3(self.rigid.translation), normal, 0.0)
                if 0.05 < normal.y < self._min_normal_y and not isinstance(other, Character):
                    self._steep.append(normal.replace(y=0).normalized())
        return rest
