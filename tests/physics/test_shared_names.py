"""A script may use the names `vehicle` and `joint` for values of its own."""

import footlight as fl


class Driver(fl.Mesh):
    vehicle: fl.Object | None = None
    wheel = 0.3
    trail = None

    def on_start(self):
        self.joint = None
        self.began_with = self.joint
        self.joint = [1, 2]


def test_a_scripts_own_vehicle_and_joint_stay_its_own():
    scene = fl.Scene()
    car = scene.add(fl.Mesh())
    driver = scene.add(Driver(vehicle=car))
    with fl.Engine(scene) as game:
        game.step()
        assert (driver.vehicle, driver.began_with, driver.joint) == (car, None, [1, 2])
        assert (driver.wheel, driver.trail) == (0.3, None)
        assert (driver.get(fl.Vehicle), driver.get(fl.Joint), game.diagnostics) == (None, None, [])


def test_a_script_can_still_be_given_the_component_and_lose_it():
    class Door(fl.Mesh):
        body = "dynamic"
        joint = "hinge"

    scene = fl.Scene()
    door = scene.add(Door())
    with fl.Engine(scene):
        assert door.joint.type == "hinge"
        door.joint = None
        assert door.get(fl.Joint) is None
        door.joint = None
        door.joint = fl.Joint("ball")
        assert door.joint.type == door.get(fl.Joint).type == "ball"
