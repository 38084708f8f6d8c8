"""Only what has changed is synchronised, so every way of changing a body must be noticed."""

import numpy as np
import pytest
from pytest import approx

import footlight as fl
from footlight.physics.system import Physics

MOVES = {
    "x": lambda cube, holder, crowd: setattr(cube, "x", 5),
    "translate": lambda cube, holder, crowd: cube.translate(5),
    "ancestor": lambda cube, holder, crowd: setattr(holder, "x", 5),
    "scale": lambda cube, holder, crowd: setattr(holder, "scale", (11, 1, 1)),
    "parent": lambda cube, holder, crowd: setattr(cube, "parent", cube.scene.add(fl.Object(x=5))),
    "crowd": lambda cube, holder, crowd: setattr(crowd, "positions", crowd.positions + (5, 0, 0)),
}


def down(scene, key, x, **options):
    axes = 3 if key == "body" else 2
    hit = scene.raycast((x, 0.9, 0)[:axes], (0, -1, 0)[:axes], 1, **options)
    return hit and hit.entity


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("kind", ["static", "dynamic"])
def test_a_ray_finds_a_body_however_it_was_moved(scene, key, kind, move):
    holder = scene.add(fl.Object())
    middle = scene.add(fl.Object(parent=holder))
    # So many consecutive rows are written at once.
    crowd = scene.spawn(fl.Mesh(parent=middle), np.zeros((256, 3)))
    setattr(cube := crowd[7], key, kind)
    assert (down(scene, key, 0), down(scene, key, 5)) == (cube, None)
    MOVES[move](cube, holder, crowd)
    assert down(scene, key, 5) == cube


def test_a_turning_trigger_is_found_at_once_and_meets_what_it_turns_into(game, scene, key, listen):
    scene.gravity = (0, 0, 0)
    bar = scene.add(fl.Mesh(rotation=(0, 0, 90), scale=(9, 0.2, 1), **{key: "trigger"}))
    scene.add(fl.Mesh(name="It", x=-3, **{key: "dynamic"}))
    heard = listen(bar)
    game.step(2)
    assert down(scene, key, 3, triggers=True) is None
    bar.rotate(z=-90)
    assert down(scene, key, 3) is None and down(scene, key, 3, triggers=True) == bar
    game.step(2)
    assert heard == [("trigger_enter", "It")]


@pytest.mark.parametrize("whose", ["slope", "box"])
def test_a_resting_box_slides_once_there_is_no_friction(game, scene, key, whose):
    slope = scene.add(fl.Mesh(rotation=(0, 0, -15), scale=(40, 1, 9), **{key: "static"}))
    box = scene.add(fl.Mesh(y=1.04, rotation=(0, 0, -15), **{key: "dynamic"}))
    game.step(150)
    assert abs(box.x) < 0.1
    getattr(slope if whose == "slope" else box, key).friction = 0
    game.step(60)
    assert getattr(box, key).velocity.length() == approx(9.81 * np.sin(np.radians(15)), rel=0.03)


def test_mass_and_locks_change_how_a_body_takes_an_impulse(game, scene, key):
    scene.gravity, axes = (0, 0, 0), 3 if key == "body" else 2
    body = getattr(scene.add(fl.Mesh(**{key: "dynamic"})), key)
    game.step()
    body.mass = 4
    body.apply_impulse((8, 0, 0)[:axes])
    body.apply_angular_impulse((0, 0, 1) if axes == 3 else 1)
    spin = body.angular_velocity.z if axes == 3 else body.angular_velocity
    assert (body.velocity.x, spin) == approx((2, np.degrees(6 / 4)), rel=1e-3)
    body.angular_velocity = (0, 0, 0) if axes == 3 else 0
    body.change(lock_rotation=["z"] if axes == 3 else True, mass=2)
    game.step()
    body.apply_impulse((2, 0, 0)[:axes], at=(0, 1, 0)[:axes])
    game.step(10)
    assert (body.velocity.x, body.entity.rotation.z) == approx((3, 0), abs=1e-3)


def test_a_resting_body_takes_a_new_bounce_and_new_layers(game, scene, key):
    scene.add(fl.Mesh(y=-0.5, scale=(9, 1, 9), **{key: {"type": "static", "layer": "floor"}}))
    box = scene.add(fl.Mesh(y=0.5, **{key: "dynamic"}))
    body = getattr(box, key)
    game.step(90)
    body.bounce, box.y = 1, 2
    heights = [game.step() or box.y for _ in range(70)]
    assert min(heights) < 0.6 and max(heights[50:]) > 1.8
    body.bounce = 0
    game.step(120)
    assert body.touching
    body.ignores = ["floor"]
    game.step(60)
    assert box.y < -3 and not body.touching


def test_sleep_is_not_disturbed_by_velocities_that_stay(game, scene, floor):
    crowd = scene.spawn(fl.Mesh(body="dynamic"), [(0, 0.5, 0), (3, 0.5, 0)])
    game.step(180)
    crowd.velocities[1, 1] = 5
    game.step()
    assert [body.row for body in scene.world.system(Physics).space().awake()] == [
        scene.row_of(crowd[1])
    ]


def test_a_drifting_body_goes_on_while_others_come_and_go(game, scene):
    scene.gravity = (0, 0, 0)
    others = list(scene.spawn(fl.Mesh(body="dynamic"), np.arange(1, 9)[:, None] * (0, 3.0, 0)))
    slow = scene.add(fl.Mesh(body=fl.Body(velocity=(0.01, 0, 0))))
    for frame in range(180):
        others.pop(0).destroy()
        others.append(scene.add(fl.Mesh(y=30 + 3 * frame, body="dynamic")))
        game.step()
    assert slow.x == approx(0.03, rel=0.01)


def test_a_level_far_from_the_origin_is_fitted_exactly(scene):
    level = scene.add(fl.Object(x=1e7, scale=0.001, body="static"))
    scene.add(fl.Mesh(parent=level, y=2000, scale=(8000, 1000, 8000)))
    assert scene.raycast((1e7, 9, 0), (0, -1, 0)).point.y == approx(2.5, abs=1e-3)


def test_a_body_under_a_flattened_parent_stays_finite(game, scene):
    holder = scene.add(fl.Object(scale=(2, 2, 0)))
    cube = scene.add(fl.Mesh(parent=holder, body=fl.Body(velocity=(1, 0, 1), gravity_scale=0)))
    game.step(60)
    assert tuple(cube.position) == approx((0.5, 0, 0), abs=1e-3)
