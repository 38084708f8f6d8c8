import math

import numpy as np
import pytest
from frames import split
from pytest import approx
from saved_games import save_and_load

import footlight as fl

UNEVEN = np.random.default_rng(2).uniform(0.002, 0.05, 40).tolist()
RATES = pytest.mark.parametrize("frames", [[], UNEVEN], ids=["long", "uneven"])


def run(stage, seconds, frames):
    for dt in split(seconds, frames):
        stage.advance(dt)


def heading(entity):
    return math.degrees(math.atan2(-entity.forward.x, -entity.forward.z))


@RATES
@pytest.mark.parametrize("speed", [1, -1.5])
def test_the_entity_travels_and_the_model_stays_in_it(stage, hero, frames, speed):
    hero.rotation, hero.scale = (0, 90, 0), 2
    hero.play("Walk", root_motion=True, speed=speed)
    run(stage, 3.3, frames)
    assert hero.position == approx((13.2 * speed, 0, 0), abs=1e-4)
    assert hero.node_position("Hips") - hero.position == approx((0, 2, 0), abs=1e-4)


@RATES
def test_a_turning_clip_walks_its_circle(stage, hero, frames):
    hero.play("Curve", root_motion=True)
    run(stage, 6.5, frames)
    angle = 6.5 * math.pi / 2
    assert hero.position == approx((2 - 2 * math.cos(angle), 0, 2 * math.sin(angle)), abs=1e-4)
    assert heading(hero) == approx(-135, abs=1e-3)
    assert hero.node_position("Hand") == approx(hero.position + hero.right + (0, 1, 0), abs=1e-4)


@RATES
def test_a_whole_turn_in_place(stage, hero, frames):
    hero.play("Spin", root_motion=True)
    run(stage, 2.3, frames)
    assert hero.position == approx((0, 0, 0), abs=1e-4) and heading(hero) == approx(120, abs=1e-3)


@RATES
def test_blends_and_fades_mix_the_motion(stage, hero, frames):
    hero.blend({"Walk": 1, "Curve": 1}, root_motion=True)
    run(stage, 2, frames)
    radius = (2 + math.pi) / 2 / (math.pi / 4)
    assert hero.position == approx((radius, 0, radius), abs=2e-3)
    hero.play("Walk", root_motion=True)
    hero.play("Run", root_motion=True, fade=0.5)
    hero.play("Swing", layer=1, mask="Spine")
    run(stage, 1, frames)
    assert hero.x - radius == approx(0.5 * 4 + 0.5 * 6, abs=2e-3)


def test_a_layer_takes_over_until_it_ends_and_seeking_moves_nothing(stage, hero):
    hero.play("Walk", root_motion=True)
    hero.play("Run", root_motion=True, layer=1, loop=False)
    stage.step(60)
    hero.clip_time = 0.7
    stage.scene.paused = True
    stage.step(5)
    assert hero.z == approx(3 + 1, abs=1e-4)


@pytest.mark.parametrize("frames", [[1 / 60] * 120, [1 / 144] * 288, UNEVEN * 3])
@pytest.mark.parametrize(("wall", "end"), [(50, 12), (5, 4)])
def test_a_character_walks_it_and_stops_at_walls(stage, frames, wall, end):
    scene = stage.scene
    scene.add(fl.Mesh(y=-0.5, scale=(90, 1, 90), body="static"))
    scene.add(fl.Mesh(z=wall, scale=(9, 9, 1), body="static"))
    body = fl.Body("character", size=(1, 2, 1), center=(0, 1, 0))
    model = scene.add(fl.Mesh("walker.glb", name="Model"), scene.add(fl.Object(body=body)))
    model.play("Run", root_motion=True)
    run(stage, 1, frames)
    model = save_and_load(stage).find("Model")
    for dt in split(1, frames):
        stage.advance(dt)
        assert wall == 5 or model.parent.body.velocity.z == approx(6, abs=1e-2)
    model.stop()
    stage.step(10)
    assert model.parent.position == approx((0, 0, end), abs=0.01) and model.position == (0, 0, 0)
