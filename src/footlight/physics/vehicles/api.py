"""An entity's `vehicle`, and the gizmos of vehicles and wheels."""

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos
from footlight.api.views import ComponentView
from footlight.core.vectors import Vec3
from footlight.physics.components import Body
from footlight.physics.fitting import Fitter
from footlight.physics.joints.ends import pose_of
from footlight.physics.vehicles.car import Car
from footlight.physics.vehicles.components import Vehicle, Wheel
from footlight.physics.vehicles.system import Vehicles
from footlight.physics.vehicles.wheels import WheelEntity, wheel_rows


class VehicleHandle(ComponentView):
    """An entity's `vehicle`. The component's fields are attributes of it too."""

    __slots__ = ()

    @property
    def speed(self) -> float:
        """Over the ground and ahead, in units a second; negative in reverse."""
        return car.speed if (car := self._car) else 0.0

    @property
    def slip(self) -> float:
        """How fast the tyre that slides most does so, in units a second. Above 2 it skids."""
        return car.slip if (car := self._car) else 0.0

    @property
    def grounded(self) -> bool:
        """Whether any wheel is on the ground."""
        return car.grounded if (car := self._car) else False

    @property
    def _car(self) -> Car | None:
        running = self._component and self._row and Vehicles in self._world.systems
        return self._world.system(Vehicles).cars.get(self._row) if running else None


def draw_vehicle(entity: EntityHandle, vehicle: ComponentView, gizmos: Gizmos) -> None:
    """Draw an arrow ahead, and its wheels."""
    world, row = entity.scene.world, entity.scene.row_of(entity)
    pose = pose_of(world, row, planar=False)
    ahead = 1 if world.table(Vehicle).rows[row].front == "+z" else -1
    arrow = (0, 0), (0, 3), (0.4, 2.5), (-0.4, 2.5), (0, 3)
    gizmos.line(*(pose.position + pose.orientation * Vec3(x, 0, z * ahead) for x, z in arrow))
    for wheel in wheel_rows(world, row):
        draw_wheel(entity.scene.wrap(wheel), vehicle, gizmos)


def draw_wheel(entity: EntityHandle, view: ComponentView, gizmos: Gizmos) -> None:
    world = entity.scene.world
    row = car = entity.scene.row_of(entity)
    while car and not world.get(car, Vehicle):
        car = world.store.parent(car)
    if world.store.placed(row):
        fitter, wheel = Fitter(world, world.table(Body).rows), world.table(Wheel).rows[row]
        tyre = WheelEntity(world, row).measure(car or row, wheel, fitter)
        axle = pose_of(world, car or row, planar=False).orientation * Vec3(1, 0, 0)
        hub = world.matrix(row)[:3, 3].tolist()
        gizmos.circle(hub, tyre.radius, axle)
        if gizmos.component is not None and gizmos.component.key == Wheel.key:
            up = pose_of(world, car or row, planar=False).orientation * Vec3(0, 1, 0)
            for along in up, -up:
                gizmos.length_handle("radius", hub, along, value=tyre.radius)
