import math

import pytest
from pytest import approx

import footlight as fl


@pytest.fixture
def ground(scene):
    return scene.add(fl.Mesh(y=-0.5, scale=(60, 1, 1), body2d="static"))


@pytest.mark.parametrize("shape", ["box", "circle", "capsule", "hull"])
def test_a_body_rests_on_the_ground_at_its_own_depth(game, scene, ground, shape):
    body = fl.Body2D(shape=shape, lock_rotation=True)
    thing = scene.add(fl.Mesh(position=(0, 3, 7), scale=(1, 2, 1), body2d=body))
    game.step(120)
    assert thing.position == approx((0, 1, 7), abs=0.015)


def test_capsules_stack(game, scene, ground):
    body = fl.Body2D(shape="capsule", size=(1, 2), lock_rotation=True)
    top = [scene.add(fl.Object(y=y, body2d=body)) for y in (1, 3.2)][1]
    game.step(60)
    assert top.y == approx(3, abs=0.03)


def test_velocities_and_impulses(game, scene):
    body = fl.Body2D(gravity_scale=0, angular_damping=0, angular_velocity=90)
    box = scene.add(fl.Mesh(scale=(2, 1, 1), body2d=body))
    box.body2d.apply_impulse((4, 0))
    box.body2d.apply_force((0, 120))
    game.step(30)
    assert (box.body2d.mass, box.body2d.velocity) == (approx(2, 1e-3), approx((2, 1), 1e-3))
    assert (box.x, box.rotation.z) == approx((1, 45), 1e-3)
    box.body2d.angular_velocity = 0
    box.body2d.apply_angular_impulse(1)
    assert box.body2d.angular_velocity == approx(math.degrees(12 / (2 * 5)), 1e-3)


def test_a_ball_bounces_on_plain_ground(game, scene, ground):
    ball = scene.add(fl.Mesh(y=2.5, body2d=fl.Body2D(shape="circle", bounce=0.8)))
    game.step(45)
    assert max(game.step() or ball.y for _ in range(45)) - 0.5 == approx(2 * 0.8**2, rel=0.1)


def test_a_moved_platform_carries_a_box(game, scene):
    platform = scene.add(fl.Mesh(scale=(4, 1, 1), body2d="kinematic"))
    box = scene.add(fl.Mesh(y=1, body2d="dynamic"))
    platform.tween(x=2, seconds=2)
    game.step(120)
    assert box.x == approx(1.9, abs=0.1)


def test_two_numbers_ask_the_2d_bodies(scene, ground):
    ramp = scene.add(fl.Object(body2d=fl.Body2D("static", points=[(0, 0), (2, 0), (2, 2)])))
    hit = scene.raycast((1, 5), (0, -1))
    assert (hit.entity, hit.distance) == (ramp, approx(4, abs=0.01))
    assert scene.raycast((1, 5), (0, -1), ignore=ramp).entity == ground
    assert scene.raycast((1, 5, 0), (0, -1, 0)) is None
    assert scene.overlap((2.5, 1.5), 1) == [ramp]


@pytest.mark.parametrize("shape", ["box", "circle", "capsule"])
def test_a_pulsing_trigger_reaches_as_far_as_its_scale(game, scene, listen, shape):
    zone = scene.add(fl.Sprite3D(body2d=fl.Body2D("trigger", shape=shape, size=(1, 1.2))))
    for name, y in ("Near", 0), ("Far", 2):
        scene.add(fl.Sprite3D(name=name, y=y, body2d="kinematic"))
    heard = listen(zone)
    for zone.scale in 1, 1.5, 3, 3.5, 2, 1:
        assert (zone in scene.overlap((0, 1.6), 0.01, triggers=True)) == (zone.scale.y >= 3)
        game.step(2)
    assert heard == [("trigger_enter", "Near"), ("trigger_enter", "Far"), ("trigger_exit", "Far")]


@pytest.mark.parametrize("shape", ["box", "circle"])
def test_a_body_that_grows_has_the_mass_and_rests_at_the_height_of_a_new_one(game, scene, shape):
    scene.add(fl.Sprite3D(y=-0.5, scale=(40, 1, 1), body2d="static"))
    body = fl.Body2D("dynamic", shape=shape, center=(0, 0.5))
    grown, new = scene.add(fl.Sprite3D(body2d=body)), fl.Sprite3D(x=9, scale=2, body2d=body)
    scene.add(new)
    grown.tween(scale=2, seconds=0.3)
    game.step(60)
    assert grown.body2d.mass == pytest.approx(new.body2d.mass)
    assert (grown.x, grown.y) == pytest.approx((0, new.y), abs=0.01)
    for each in grown, new:
        each.body2d.apply_angular_impulse(1)
    assert grown.body2d.angular_velocity == pytest.approx(new.body2d.angular_velocity, rel=0.01)


@pytest.mark.parametrize("kind", ["static", "kinematic", "dynamic", "trigger"])
def test_a_query_ignores_one_body_and_no_other_of_its_type(scene, kind):
    own, other, _ = (scene.add(fl.Sprite3D(x=x, body2d=kind)) for x in (0, 3, 6))
    keywords = {"ignore": own, "triggers": kind == "trigger"}
    assert scene.raycast((0, 0), (1, 0), **keywords).entity == other
    assert scene.shapecast(0.2, (0, 0), (1, 0), **keywords).entity == other
