"""The system that drives vehicles. It runs just before the bodies' step."""

from collections.abc import Iterator, Mapping
from typing import Any

from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.events import Event
from footlight.core.libraries import missing_library
from footlight.physics.components import Body, Body2D
from footlight.physics.fitting import Fitter
from footlight.physics.space import DYNAMIC
from footlight.physics.state import SavedPose
from footlight.physics.system import Physics
from footlight.physics.vehicles.car import Car
from footlight.physics.vehicles.components import Vehicle, VehicleState, Wheel
from footlight.physics.vehicles.wheels import WheelEntity, corner_tyres, wheel_rows
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import System, World


class Vehicles(System):
    components, state = (Vehicle,), VehicleState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._vehicles = world.table(Vehicle).rows
        self.cars: dict[int, Car] = {}
        self._fitted: dict[int, tuple[str, list[WheelEntity]]] = {}
        """By the vehicles whose cars are up to date: the `front` and the wheels that they have."""
        self._wheels: dict[int, WheelEntity] = {}
        self._steering: dict[int, float] = {}
        """From a saved game, for the cars that are yet to be made."""
        self._fitter = Fitter(world, world.table(Body).rows)
        self._faults = StandingFaults(library.report)
        self._hooks: list[tuple[Event[Any], Any]] = []

    def woken(self) -> None:
        world = self.world
        self._hooks = [
            (world.table(Vehicle).changed, self._changed),
            (world.table(Wheel).changed, self._wheel_changed),
            (world.moved, self._on_moved),
            (world.system(Physics).body_changed, self._refit),
        ]
        for event, callback in self._hooks:
            event.add(callback)

    def close(self) -> None:
        self._faults.clear()
        for wheel in self._wheels.values():
            wheel.take_edits()
            wheel.show_rest()
        for event, callback in self._hooks:
            event.remove(callback)

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        vehicles = world.table(Vehicle).rows
        yield from missing_library("rapier3d", (it.where for it in vehicles.values()))
        yield from filter(None, (_fault(world, row) for row in vehicles))

    def before_steps(self) -> None:
        for row in [row for row in self._vehicles if row not in self._fitted]:
            self._faults.set(row, fault := _fault(self.world, row))
            if not (fault or self.world.get(row, Body)):
                self.world.set(row, Body(where=self._vehicles[row].where))

    def fixed_update(self, dt: float) -> None:
        world, physics = self.world, self.world.system(Physics)
        if physics.paused or not self._vehicles:
            return
        physics.sync()
        for row, vehicle in self._vehicles.items():
            if (body := physics.find(row)) is not None and body.kind == DYNAMIC:
                if row not in self._fitted and not _fault(world, row):
                    self._fit(row, body)
                if row in self._fitted:
                    self.cars[row].step(vehicle, world.environment.gravity, dt)

    def after_steps(self) -> None:
        late = (1 - self.world.runtime.interpolation) * STEP_SECONDS
        for row, (_, wheels) in list(self._fitted.items()):
            if any(wheel.take_edits() for wheel in wheels):
                self._refit(row)
            else:
                for wheel, tyre in zip(wheels, self.cars[row].tyres, strict=False):
                    wheel.show(tyre, late)

    def toggled(self, row: int) -> None:
        if row in self._wheels:
            self._fitted.clear()

    def reloaded(self) -> None:
        self._fitted.clear()

    def save_state(self) -> Mapping[int, VehicleState]:
        states = {row: VehicleState(car.steering) for row, car in self.cars.items()}
        for row, wheel in self._wheels.items():
            wheel.take_edits()
            states[row] = VehicleState(wheel.spin, wheel.rest)
        return states

    def load_state(self, states: Mapping[int, VehicleState]) -> None:
        self.cars, self._fitted, self._wheels, self._steering = {}, {}, {}, {}
        for row, state in states.items():
            if state.rest is None:
                self._steering[row] = state.angle
            elif self.world.get(row, Wheel):
                wheel = self._wheels[row] = WheelEntity(self.world, row)
                wheel.rest, wheel.spin = SavedPose.of(state.rest.numbers), state.angle

    def _fit(self, row: int, body: Any) -> None:
        world, vehicle, wheels, tyres = self.world, self._vehicles[row], [], []
        rows = list(wheel_rows(world, row))
        for member in [it for it in rows if it not in world.disabled]:
            wheel = self._wheels[member] = self._wheels.get(member) or WheelEntity(world, member)
            wheel.take_edits()
            wheel.show_rest()
            wheels.append(wheel)
            tyres.append(wheel.measure(row, world.table(Wheel).rows[member], self._fitter))
        old, car = self.cars.get(row), Car(body, tyres or corner_tyres(body.local_box()), vehicle)
        car.steering = self._steering.pop(row, old.steering if old else 0.0)
        self.cars[row], self._fitted[row] = car, (vehicle.front, wheels)

    def _refit(self, row: int) -> None:
        self._fitted.pop(row, None)

    def _changed(self, row: int) -> None:
        if (vehicle := self._vehicles.get(row)) is None:
            self._refit(row)
            self.cars.pop(row, None)
            self._faults.set(row, None)
        elif row in self._fitted and self._fitted[row][0] != vehicle.front:
            self._refit(row)

    def _wheel_changed(self, row: int) -> None:
        self._fitted.clear()
        if not self.world.get(row, Wheel):
            self._wheels.pop(row, None)

    def _on_moved(self, row: int, former: int) -> None:
        if self.world.get(row, Wheel) or self.world.store.has_children(row):
            self._fitted.clear()


def _fault(world: World, row: int) -> Diagnostic | None:
    body = world.get(row, Body)
    if body.type in ("dynamic", "kinematic") if body else not world.get(row, Body2D):
        return None
    message = f"a vehicle needs a dynamic body, not a {body.type if body else '2D'} one"
    fix = "write `body: dynamic`" if body else "in 2D, hang wheels on hinges with motors"
    return Diagnostic("error", world.table(Vehicle).rows[row].where, "bad-value", message, fix)
