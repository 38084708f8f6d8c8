"""No speed is too low or too high to count, and what rests still sleeps."""

import pytest
from pytest import approx

import footlight as fl
from footlight.physics.system import Physics


@pytest.mark.parametrize("speed", [0.003, 0.04, 0.1])
@pytest.mark.parametrize("place", ["space", "ice"])
def test_a_slow_body_keeps_drifting(game, scene, floor, speed, place):
    body = fl.Body(velocity=(speed, 0, 0), friction=0, gravity_scale=int(place == "ice"))
    rock = scene.add(fl.Mesh(y=0.5 if place == "ice" else 9, body=body))
    game.step(300)
    assert rock.x == approx(5 * speed, rel=0.02)


@pytest.mark.parametrize("degrees", [0.2, 3, 3600, 20000])
@pytest.mark.parametrize("type", ["dynamic", "kinematic"])
def test_a_body_keeps_turning(game, scene, degrees, type):
    body = fl.Body(type, angular_velocity=(0, degrees, 0), angular_damping=0, gravity_scale=0)
    rock = scene.add(fl.Mesh(body=body))
    game.step(120)
    assert rock.body.angular_velocity == approx((0, degrees, 0), rel=1e-3)
    assert degrees > 3 or rock.rotation.y == approx(2 * degrees, rel=0.01)


def test_a_ball_starts_down_the_gentlest_slope(game, scene, floor):
    scene.gravity = (0.03, -9.81, 0)
    ball = scene.add(fl.Mesh("builtin:sphere", y=0.5, body=fl.Body(angular_damping=0)))
    game.step(300)
    assert ball.x == approx(5 / 7 * 0.03 * 5**2 / 2, rel=0.05)


def test_a_slow_ball_bounces(game, scene):
    scene.add(fl.Mesh(x=1.05, body="static"))
    body = fl.Body(velocity=(0.05, 0, 0), bounce=0.8, gravity_scale=0)
    ball = scene.add(fl.Mesh("builtin:sphere", body=body))
    game.step(150)
    assert ball.body.velocity.x == approx(-0.04, rel=0.02)


def test_a_marble_rolls_fast_on_a_plane(game, scene):
    scene.add(fl.Mesh("builtin:plane", scale=200, body="static"))
    marble = scene.add(fl.Mesh("builtin:sphere", y=0.02, scale=0.04, body={"velocity": (7, 0, 0)}))
    heights = [game.step() or marble.y for _ in range(120)]
    assert (min(heights), max(heights)) == approx((0.02, 0.02), abs=0.015)
    assert marble.body.velocity.x == approx(5, rel=0.2)


def test_a_stack_sleeps(game, scene, floor):
    scene.spawn(fl.Mesh(body="dynamic"), [(0, 0.55 + 1.05 * n, 0) for n in range(8)])
    game.step(150)
    assert list(scene.world.system(Physics).space().awake()) == []


@pytest.mark.parametrize("type", ["static", "kinematic"])
@pytest.mark.parametrize("deed", ["shrink", "sink", "teleport", "trigger", "remove", "filter"])
def test_a_sleeping_stack_follows_its_support(game, scene, type, deed):
    support = scene.add(fl.Mesh(body=type))
    top = [scene.add(fl.Mesh(y=y, body="dynamic")) for y in (1, 2)][-1]
    game.step(90)
    {
        "shrink": lambda: setattr(support, "scale", (1, 0.2, 1)),
        "sink": lambda: support.tween(y=-0.4, seconds=1),
        "teleport": lambda: setattr(support, "x", 50),
        "trigger": lambda: setattr(support.body, "type", "trigger"),
        "remove": lambda: setattr(support, "body", None),
        "filter": lambda: scene.filter_contacts(lambda a, b, _: support not in (a, b)),
    }[deed]()
    game.step(70)
    assert top.y < 1.62
