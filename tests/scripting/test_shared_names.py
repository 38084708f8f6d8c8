"""A game may use the ordinary words that features use, for values and methods of its own."""

import pytest

import footlight as fl

from support import faults, write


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


@pytest.mark.parametrize("value", ["swamp", {"hills": 3}, False, 2])
@pytest.mark.parametrize(
    "key",
    ["bone", "decal", "first_person", "joint", "nav_agent", "terrain", "theme", "trail", "vehicle"],
)
def test_a_value_that_describes_no_component_is_the_scripts_own(key, value):
    with fl.Engine() as game:
        preset = game.scene.add(type("Preset", (fl.Panel,), {key: value})())
        later = game.scene.add(type("Later", (fl.Panel,), {})())
        setattr(later, key, value)
        game.step()
        for script in preset, later:
            assert getattr(script, key) == value and script.get(game.components[key]) is None
        assert game.diagnostics == []


def test_first_person_is_switched_on_and_off():
    class Eye(fl.Camera):
        first_person = True

    with fl.Engine() as game:
        hero, eye = game.scene.add(fl.Mesh()), game.scene.add(Eye())
        assert eye.get(fl.FirstPerson)
        eye.first_person = False
        assert not eye.get(fl.FirstPerson)
        eye.first_person = hero
        assert eye.first_person.target == hero
        assert not game.scene.add(fl.Camera(first_person=False)).first_person


BAG = """
import footlight as fl

class Bag(fl.Panel):
    enabled: bool = True
    columns: int = 4
    scroll: float = 0.0

    def on_update(self, dt):
        self.scroll += 1
        self.on_charge()

    def on_charge(self):
        self.scene.debug = self.scene.navigation = "mine"

    def on_arrived(self): ...
"""
SCENE = """
entities:
  - name: Bag
    panel: {}
    scripts: [{path: bag.py, properties: {enabled: false, columns: 6}}]
"""


def test_declared_fields_methods_and_attributes_of_the_scene_stay_the_games(tmp_path):
    write(tmp_path, {"bag.py": BAG, "main.scene.yaml": SCENE})
    with fl.Engine(tmp_path, on_diagnostic=None) as game:
        game.step(2)
        game.scene.save_game(1)
        game.scene.load_game(1)
        game.step()
        bag = game.scene.find("Bag")
        assert (bag.enabled, bag.enabled_in_hierarchy, bag.columns) == (False, True, 6)
        assert (bag.scroll, game.scene.debug, game.scene.navigation) == (2, "mine", "mine")
        assert faults(game) == [("bag.py", 15, "ignored")]
        assert game.diagnostics[0].fix == "name it on_arrive"
