"""Where a vehicle's wheels are, and posing the entities that show them."""

import math
from collections.abc import Iterator

import numpy as np

from footlight.core._native import Placed, split_matrix
from footlight.core.matrices import Matrix, affine_inverse, compose, transform_points
from footlight.core.vectors import Quat, Vec3
from footlight.physics.fitting import Fitter
from footlight.physics.state import SavedPose
from footlight.physics.vehicles.components import Vehicle, Wheel
from footlight.scene.world import World

DEFAULT_RADIUS = 0.35


class Tyre:
    """One wheel, in the axes of its vehicle's body, which have no scale."""

    def __init__(self, center: Vec3, radius: float, wheel: Wheel) -> None:
        self.center, self.radius, self.wheel = center, radius, wheel
        self.lift = self.steering = self.spin = self.spin_rate = 0.0
        """How far it has risen, its two angles in radians, and how quickly it spins."""


class WheelEntity:
    """Poses an entity as its tyre is, and remembers the transform that it was given."""

    def __init__(self, world: World, row: int) -> None:
        self._world, self.row, self._at = world, row, Placed()
        world.store.bind(self._at, row)
        self.rest = self._shown = SavedPose(self._at.position, self._at.orientation)
        self.spin = 0.0

    def take_edits(self) -> bool:
        """Take a transform that someone else has set as its rest pose; tell whether one was."""
        at, shown, rest = self._at, self._shown, self.rest
        if (at.position, at.orientation) == (shown.position, shown.orientation):
            return False
        parts = zip(at.position, shown.position, rest.position, strict=True)
        position = Vec3(*(old if now == drawn else now for now, drawn, old in parts))
        turn = rest.orientation if at.orientation == shown.orientation else at.orientation
        self.rest = SavedPose(position, turn)
        self.show_rest()
        return True

    def show_rest(self) -> None:
        self._write(self.rest.position, self.rest.orientation)

    def measure(self, vehicle_row: int, wheel: Wheel, fitter: Fitter) -> Tyre:
        """Return its tyre. It must be at rest."""
        world = self._world
        pose = split_matrix(world.store.matrix(vehicle_row))[0]
        to_body = affine_inverse(compose(pose[:3], pose[3:], (1, 1, 1)))
        parent, own = (
            to_body @ world.matrix(it) for it in (world.store.parent(self.row), self.row)
        )
        center, radius = Vec3(*own[:3, 3]), DEFAULT_RADIUS
        if world.store.renderable(self.row) or world.store.has_children(self.row):
            radius = (
                float(np.ptp(transform_points(own, fitter.geometry(self.row).points)[:, 1])) / 2
            )
        to_parent = np.linalg.pinv(parent[:3, :3])
        self._axle, self._up = Vec3(*to_parent[:, 0]).normalized(), Vec3(*to_parent[:, 1])
        self._handedness = math.copysign(1, np.linalg.det(to_parent))
        tyre = Tyre(center, wheel.radius or max(radius, 1e-3), wheel)
        tyre.spin = self.spin
        return tyre

    def show(self, tyre: Tyre, late: float) -> None:
        """Pose it as its tyre was so many seconds before the last step's end."""
        self.spin, degrees = tyre.spin, math.degrees(self._handedness)
        steered = Quat.about(self._up, tyre.steering * degrees)
        spun = Quat.about(self._axle, (tyre.spin - tyre.spin_rate * late) * degrees)
        self._write(
            self.rest.position + self._up * tyre.lift, steered * spun * self.rest.orientation
        )

    def _write(self, position: Vec3, orientation: Quat) -> None:
        at = self._at
        at.position, at.orientation = position, orientation
        self._shown = SavedPose(at.position, at.orientation)


def wheel_rows(world: World, row: int) -> Iterator[int]:
    """Yield a vehicle's wheels, and not those of a vehicle under it."""
    wheels, vehicles = world.table(Wheel).rows, world.table(Vehicle).rows
    for child in world.store.children(row):
        if child in wheels and world.store.placed(child):
            yield child
        elif child not in vehicles:
            yield from wheel_rows(world, child)


def corner_tyres(box: Matrix) -> list[Tyre]:
    """Return four wheels for a chassis with these least and greatest corners."""
    middle, (width, _, length) = Vec3(*box.mean(axis=0)), (box[1] - box[0]).tolist()
    radius = 0.09 * max(width, length)
    return [
        Tyre(Vec3(middle.x + x * width, box.item(0, 1), middle.z + z * length), radius, Wheel())
        for z in (-0.35, 0.35)
        for x in (-0.45, 0.45)
    ]
