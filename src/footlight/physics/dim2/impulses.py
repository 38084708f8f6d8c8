"""The impulse of one impact between two 2D bodies, with restitution and friction."""

import math
from cmath import rect

from footlight.physics.dim2.body import PymunkBody
from footlight.physics.dim2.geometry import cross, dot
from footlight.physics.dim2.sweeps import Motion
from footlight.physics.space import DYNAMIC

ITERATIONS = 12


class Trajectory:
    """A body's path through a substep: a straight segment after each impact."""

    def __init__(self, body: PymunkBody, motion: Motion) -> None:
        self.body, self.motion = body, motion
        self.segments = [(0.0, motion)]
        """Each motion, after the time at which it begins."""
        self.movable = body.kind == DYNAMIC

    def redirect(self, time: float, velocity: complex, spin: float) -> None:
        self.motion = self.motion.redirected(time, velocity, spin)
        self.segments.append((time, self.motion))
        self.body.rigid.velocity = velocity.real, velocity.imag
        self.body.rigid.angular_velocity = spin

    def halt(self, time: float) -> None:
        """Keep it where it is for the rest of the substep, without taking its velocity."""
        self.motion, self.movable = self.motion.redirected(time, 0j, 0.0), False
        self.segments.append((time, self.motion))

    def finish(self, dt: float) -> None:
        """Put the body where pymunk's straight step will take it to the end of its path."""
        rigid, end = self.body.rigid, self.motion.pose(dt)
        rigid.angle = angle = end.angle - rigid.angular_velocity * dt
        start = end.position - complex(*rigid.velocity) * dt - self.body.center * rect(1, angle)
        rigid.position = start.real, start.imag


def collide(
    time: float, paths: tuple[Trajectory, Trajectory], normal: complex, points: list[complex]
) -> float:
    """Redirect those of two paths that are movable, and return the size of the impulse.

    They meet at one or two points, and the normal leads from the first to the second.
    """
    one, other = (path.body.component for path in paths)
    bounce = max(one.bounce, other.bounce)
    friction = math.sqrt(paths[0].body.friction * paths[1].body.friction)
    a, b = (path.motion for path in paths)
    inv_mass_a, inv_mass_b = (path.movable / path.body.rigid.mass for path in paths)
    inv_moment_a, inv_moment_b = (path.movable / path.body.rigid.moment for path in paths)
    center_a, center_b, tangent = a.pose(time).position, b.pose(time).position, normal * 1j
    # The rows are the two points along the normal, then the tangent, which both points share.
    rows = (points[0], normal), (points[-1], normal), (points[0], tangent)
    arms = [(cross(at - center_a, way), cross(at - center_b, way)) for at, way in rows]
    response = [
        [
            (inv_mass_a + inv_mass_b) * dot(way, also) + inv_moment_a * p * r + inv_moment_b * q * s
            for (_, also), (r, s) in zip(rows, arms, strict=True)
        ]
        for (_, way), (p, q) in zip(rows, arms, strict=True)
    ]
    closing = [dot(a.velocity_at(at, time) - b.velocity_at(at, time), way) for at, way in rows]
    wanted = [speed * (1 + bounce) for speed in closing[:2]]
    first = second = slide = 0.0
    for _ in range(ITERATIONS):
        left = wanted[0] - response[0][2] * slide, wanted[1] - response[1][2] * slide
        first, second = _push(response[0][0], response[0][1], response[1][1], *left)
        stick = (closing[2] - response[2][0] * first - response[2][1] * second) / response[2][2]
        grip, before = friction * (first + second), slide
        if abs((slide := min(max(stick, -grip), grip)) - before) <= 1e-6 * grip:
            break
    impulse = normal * (first + second) + tangent * slide
    twist_a, twist_b = (first * p + second * q + slide * r for p, q, r in zip(*arms, strict=True))
    if paths[0].movable:
        paths[0].redirect(time, a.velocity - impulse * inv_mass_a, a.spin - twist_a * inv_moment_a)
    if paths[1].movable:
        paths[1].redirect(time, b.velocity + impulse * inv_mass_b, b.spin + twist_b * inv_moment_b)
    return abs(impulse)


def _push(own: float, shared: float, other: float, x: float, y: float) -> tuple[float, float]:
    """Return the least impulses at two points, neither a pull, that give speeds of x and y."""
    if (determinant := own * other - shared * shared) > 1e-9 * own * other:
        first, second = (other * x - shared * y) / determinant, (own * y - shared * x) / determinant
        if first >= 0 and second >= 0:
            return first, second
    first, second = max(x, 0) / own, max(y, 0) / other
    return (first, 0.0) if first * x >= second * y else (0.0, second)
