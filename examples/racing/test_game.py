"""Run with `pytest`. A game needs no display to be tested."""

import math
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

import footlight as fl


@pytest.fixture
def game():
    with fl.Engine(Path(__file__).parent) as game:
        yield game
        assert not game.diagnostics


def cars(game):
    return [game.scene.find(name).find("Car") for name in ("Red", "Blue")]


def press(game, control, frames=2):
    game.input.tap(control)
    game.step(frames)


def drive(game, car, speed):
    """Work a car's gamepad as a player would, who keeps to one side of the road."""
    road = game.scene.find("Track").road[:-1]
    nearest = np.linalg.norm(road - car.world_position, axis=1).argmin()
    way = fl.Vec3(*road[(nearest + 4) % len(road)]) - car.world_position
    way += car.right * (2 if car.player == 2 else -2)
    angle = math.atan2(way.dot(car.right), way.dot(car.forward))
    excess = car.vehicle.speed - speed * (1 - min(abs(angle), 0.5))
    game.input.hold(f"pad{car.player}_left_x", np.clip(4 * angle, -1, 1))
    game.input.hold(f"pad{car.player}_right_trigger", float(excess < 0))
    game.input.hold(f"pad{car.player}_left_trigger", float(excess > 3))


def test_a_race_to_its_end_and_another(game):
    game.scene.find("Race").laps = 1
    red, blue = cars(game)
    frames = cycle([1 / 20, 1 / 9, 1 / 60, 1 / 14])
    while not game.scene.find("Menu").enabled:
        drive(game, red, 24)
        drive(game, blue, 30)
        game.advance(next(frames))
        assert game.scene.time < 70
    assert 25 < blue.lap_times[0] < red.lap_times[0]
    assert (red.label("Place").text, game.scene.find("Title").text) == ("2nd", "Blue wins")
    table = [cell.text for cell in game.scene.find("Results").children]
    assert table[4:7] == ["1st", "Blue", blue.label("Time").text]

    press(game, "pad2_a")
    assert not game.scene.find("Menu").enabled
    assert [car.lap_times for car in cars(game)] == [[], []]


def test_each_has_its_own_keys_and_waits_for_the_start(game):
    red, blue = cars(game)
    game.input.hold("w")
    game.step(235)
    assert red.label("Notice").text == "1" and abs(red.vehicle.speed) < 0.1
    game.step(100)
    assert red.vehicle.speed > 10 and red.gates_passed == 0 and abs(blue.vehicle.speed) < 0.1
    game.input.hold("up")
    game.input.hold("space")
    game.step(30)
    assert blue.vehicle.speed > 3 and red.find("Skid").strips and not blue.find("Skid").strips


def test_pausing_stops_the_cars_and_the_clock(game):
    red, _ = cars(game)
    game.input.hold("w")
    game.step(300)
    press(game, "escape")
    before = red.position, red.time
    game.step(30)
    assert (red.position, red.time) == before and game.scene.find("Menu").enabled
    press(game, "enter")
    assert red.time > before[1] and not game.scene.find("Menu").enabled
    press(game, "pad2_start")
    assert game.scene.paused
    press(game, "pad2_start")
    assert not game.scene.paused


def test_a_lost_car_is_put_back_at_its_last_gate(game):
    red, _ = cars(game)
    line = game.scene.find("Finish")
    game.input.hold("w")
    game.step(340)
    press(game, "r", 1)
    assert red.distance(line) < 3 and abs(red.vehicle.speed) < 1
    game.input.hold("a")
    game.step(50)
    game.input.release("a")
    while red.label("Notice").text != "Off the track":
        game.step()
        assert game.scene.time < 15
    assert red.distance(line) < 3 and red.forward.dot(line.forward) > 0.99


def test_the_map_shows_both_cars(game):
    pixels = game.render(64, 64, camera=game.scene.find("Map camera"))
    for car, strongest in zip(cars(game), (0, 2), strict=True):
        x, _, z = car.world_position * 64 / 310 + (32, 0, 32)
        near = pixels[int(z) - 1 : int(z) + 2, int(x) - 1 : int(x) + 2, :3].astype(int)
        assert (near[..., strongest] - near[..., 2 - strongest]).max() > 150
