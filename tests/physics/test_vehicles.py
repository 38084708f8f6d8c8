import math
from itertools import cycle

import numpy as np
import pytest
from pytest import approx
from saved_games import Saved

import footlight as fl

CORNERS = [(-0.9, -1.3), (0.9, -1.3), (-0.9, 1.3), (0.9, 1.3)]


@pytest.fixture
def road(scene):
    return scene.add(fl.Mesh(y=-0.5, scale=(900, 1, 900), body="static"))


def add_car(scene, height=0.7, mass=1200, vehicle=(), **keywords):
    """Its origin is on the ground when it stands."""
    car = scene.add(fl.Object(name="Car", body={"mass": mass}, vehicle=dict(vehicle), **keywords))
    scene.add(fl.Mesh(parent=car, y=0.4 + height / 2, scale=(1.8, height, 4)))
    for x, z in CORNERS:
        place = {"position": (x, 0.4, z), "rotation": (0, 0, 90), "scale": (0.8, 0.3, 0.8)}
        scene.add(fl.Mesh("builtin:cylinder", parent=car, wheel={}, **place))
    return car


def drive(game, car, seconds, **controls):
    """Drive at uneven frame times; return the least upright that it was, and its most slip."""
    car.vehicle.change(**{"throttle": 0, "steering": 0, "brake": 0, "handbrake": False} | controls)
    upright, slip, end = 1, 0, game.scene.time + seconds
    for dt in cycle((0.007, 0.031, 0.016, 0.046)):
        if game.scene.time > end - 1e-6:
            break
        game.advance(dt)
        upright, slip = min(upright, car.up.y), max(slip, car.vehicle.slip)
    return upright, slip


def hills(height):
    x, z = np.mgrid[-160:161:4, -160:161:4].reshape(2, -1).astype(float)
    y = height * (np.sin(x / 11) * np.cos(z / 13) + 0.3 * np.sin(x / 5 + z / 4))
    at = (np.arange(80)[:, None] * 81 + np.arange(80)).ravel()
    return fl.MeshData(np.c_[x, y, z], np.r_[np.c_[at, at + 1, at + 81], at[:, None] + [1, 82, 81]])


@pytest.mark.parametrize("mass", [1, 1200])
def test_it_stands_as_built_speeds_up_brakes_and_reverses(game, scene, road, mass):
    car = add_car(scene, mass=mass)
    drive(game, car, 1)
    assert car.position == approx((0, 0, 0), abs=1e-3) and car.vehicle.grounded
    drive(game, car, 1, throttle=1)
    assert car.vehicle.speed == approx(9, abs=0.4) and car.z < -4 and abs(car.x) < 0.02
    drive(game, car, 7, throttle=1)
    assert car.vehicle.speed == approx(35, abs=0.5)
    start = car.z
    drive(game, car, 2.5, brake=1)
    assert start - car.z == approx(35**2 / 2 / 16, rel=0.05) and abs(car.vehicle.speed) < 0.01
    drive(game, car, 3, throttle=-1)
    assert car.vehicle.speed == approx(-35 / 3, abs=0.3)


@pytest.mark.parametrize("front", ["-z", "+z"])
def test_it_steers_right_on_the_circle_of_its_wheels(game, scene, road, front):
    car, sign = add_car(scene, vehicle={"front": front}), 1 if front == "-z" else -1
    drive(game, car, 1.5, throttle=0.3, steering=0.5)
    turn = -math.radians(car.body.angular_velocity.y)
    assert car.x * sign > 0 > car.z * sign
    assert car.vehicle.speed / turn == approx(2.6 / math.tan(math.radians(17.5)), rel=0.03)


@pytest.mark.parametrize("height", [0.7, 2.6])
def test_no_turn_tips_it_and_only_the_handbrake_makes_it_skid(game, scene, road, height):
    car = add_car(scene, height)
    drive(game, car, 3, throttle=1)
    for steering in 1, -1, 1:
        upright, slip = drive(game, car, 1, throttle=1, steering=steering)
        assert upright > 0.99 and slip < 2
    upright, slip = drive(game, car, 0.6, steering=1, handbrake=True)
    assert upright > 0.99 and slip > 10
    drive(game, car, 2, throttle=1)
    assert car.vehicle.speed > 25 and car.vehicle.slip < 0.5


def test_it_races_over_hills_and_parks_on_one(game, scene):
    scene.add(fl.Mesh(hills(2), body="static"))
    car = add_car(scene, y=1)
    drive(game, car, 2, brake=1)
    parked = car.position
    drive(game, car, 1, handbrake=True)
    assert car.up.y < 0.97 and car.position == approx(parked, abs=0.005)
    for steering in 0, 1, -1, 0.4, 1:
        assert drive(game, car, 2, throttle=1, steering=steering)[0] > 0.8
        assert car.vehicle.speed > 8


def test_wheels_turn_spin_and_hang(game, scene, road):
    car = add_car(scene)
    front, _, rear, _ = car.children[1:]
    drive(game, car, 0.5, steering=1, brake=1)
    outer = math.degrees(math.atan(2.6 / (2.6 / math.tan(math.radians(35)) + 0.9)))
    assert front.up == approx(fl.Quat.from_euler(y=-outer) * (-1, 0, 0), abs=1e-3)
    assert rear.up == approx((-1, 0, 0), abs=1e-3)
    drive(game, car, 0.5, throttle=0.5)
    assert rear.right == approx(fl.Quat.from_euler(math.degrees(car.z / 0.4)) * (0, 1, 0), abs=0.1)
    car.y = 9
    drive(game, car, 0.5)
    assert rear.y < 0.25 and not car.vehicle.grounded


def test_a_bare_mesh_drives_and_rights_itself(game, scene, road):
    car = scene.add(fl.Mesh(y=1, rotation=(0, 0, 180), scale=(1.8, 0.7, 4), vehicle={}))
    drive(game, car, 4)
    assert car.up.y > 0.99 and not car.body.touching
    drive(game, car, 1, throttle=1)
    assert car.vehicle.speed > 8


def test_it_rides_a_platform_and_slides_on_ice(game, scene, road):
    ferry = fl.Body("kinematic", velocity=(2, 0, 0))
    deck = scene.add(fl.Mesh(y=4.5, scale=(9, 1, 9), body=ferry))
    passenger, skater = add_car(scene, y=5), add_car(scene, x=50)
    road.body.friction, skater.vehicle.throttle = 0.005, 1
    drive(game, passenger, 2, brake=1)
    assert passenger.x == approx(deck.x, abs=0.2) and abs(passenger.vehicle.speed) < 0.01
    assert 2 < skater.vehicle.speed < 4.5


def test_pausing_and_disabling_hold_it(game, scene, road):
    car = add_car(scene)
    for owner, name, off in (scene, "paused", True), (car, "enabled", False):
        drive(game, car, 0.5, throttle=1)
        setattr(owner, name, off)
        game.step(2)
        before = car.position, car.children[1].rotation
        game.step(10)
        assert (car.position, car.children[1].rotation) == before
        setattr(owner, name, not off)
    drive(game, car, 0.5, throttle=1)
    assert car.z < before[0].z - 1


def test_it_loses_a_wheel_and_tows_a_trailer(game, scene, road):
    car = add_car(scene)
    trailer = add_car(scene, z=5, mass=400, joint=fl.Joint("ball", car, anchor=(0, 0.6, -2.5)))
    drive(game, car, 2, throttle=1, steering=0.2)
    assert trailer.vehicle.speed == approx(car.vehicle.speed, abs=0.5) and car.vehicle.speed > 10
    car.children[1].destroy()
    assert drive(game, car, 1, throttle=1)[0] > 0.9


def test_a_saved_game_drives_on_as_the_first_does(game, scene, road):
    add_car(scene, vehicle={"throttle": 1, "steering": 0.7})
    game.step(60)
    saved, ends = Saved(game), []
    for _ in range(2):
        game.step(60)
        car = game.scene.find("Car")
        ends.append([*car.position, *car.children[1].position, *car.children[1].right])
        saved.load()
    assert ends[1] == approx(ends[0], abs=0.02)


def test_the_same_input_gives_the_same_state():
    ends = []
    for _ in range(2):
        scene = fl.Scene()
        scene.add(fl.Mesh(hills(1), body="static"))
        car = add_car(scene, y=1)
        load = scene.add(fl.Mesh(y=2, z=5, body="dynamic", joint=fl.Joint("rope", car)))
        with fl.Engine(scene) as game:
            drive(game, car, 1.5, throttle=1, steering=0.3)
            ends.append((car.position, car.rotation, load.position))
    assert ends[0] == ends[1]


def test_a_static_vehicle_is_a_located_error_until_it_is_mended(game, scene):
    car = scene.add(fl.Mesh(body="static", vehicle={}))
    game.step()
    [fault] = game.diagnostics
    assert "needs a dynamic body" in fault.message and fault.file.endswith("test_vehicles.py")
    car.body.type = "dynamic"
    game.step()


def test_the_gizmo_shows_the_wheels(game, scene):
    circles = [points for points, _ in game.draw_gizmos(add_car(scene)).lines[-4:]]
    assert np.ptp(circles, axis=1) == approx(np.tile((0, 0.8, 0.8), (4, 1)), abs=1e-3)
