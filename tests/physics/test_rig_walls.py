import math

import pytest
from pytest import approx
from saved_games import save_and_load

import footlight as fl

LEVEL = {"offset": (0, 0.5, 8), "lag": 0}


def wall(scene, z=4.1, body="static"):
    return scene.add(fl.Mesh(name="Wall", z=z, scale=(9, 9, 0.2), body=body))


@pytest.mark.parametrize("rate", [20, 144])
@pytest.mark.parametrize("key", ["follow", "orbit"])
def test_it_comes_in_at_once_and_eases_out(game, scene, key, rate):
    rig = LEVEL if key == "follow" else {"pitch": 0, "distance": 8}
    hero = scene.add(fl.Mesh(body="kinematic"))
    camera = scene.add(fl.Camera(name="Eye", **{key: {"target": hero, **rig}}))
    game.step()
    blocker = wall(scene)
    game.step()
    assert camera.position == approx((0, 0.5, 3.75), abs=0.01)
    blocker.destroy()
    camera = save_and_load(game).find("Eye")
    for _ in range(rate // 4):
        game.advance(1 / rate)
    assert camera.z == approx(8 - 4.25 * math.exp(-0.25 / 0.3), abs=0.01)


def test_it_passes_its_targets_parts_triggers_and_loose_things(game, scene):
    scene.gravity = 0, 0, 0
    hero = scene.add(fl.Mesh(body="kinematic"))
    scene.add(fl.Mesh(z=0.5, y=0.5, body="kinematic"), hero)
    scene.add(fl.Mesh(z=0.7, y=0.5, body="kinematic"), hero)
    wall(scene, 2, "trigger"), wall(scene, 3, "dynamic"), wall(scene, 6.1)
    camera = scene.add(fl.Camera(follow=fl.Follow(hero, **LEVEL)))
    free = scene.add(fl.Camera(follow=fl.Follow(hero, **LEVEL, avoid_walls=False)))
    game.step()
    assert (camera.z, free.z) == approx((5.75, 8), abs=0.01)


@pytest.mark.parametrize(("offset", "z"), [((0, 1, 8), 3.75), ((0, 1, -8), -8), ((0, 0, 8), 3.75)])
def test_an_aim_on_the_floor_of_a_level_that_is_one_body(game, scene, offset, z):
    level = scene.add(fl.Object(body="static"))
    scene.add(fl.Mesh(y=-0.5, scale=(30, 1, 30)), level)
    scene.add(fl.Mesh(z=4.1, scale=(9, 9, 0.2)), level)
    hero = scene.add(fl.Object(y=0.01), level)
    camera = scene.add(fl.Camera(follow=fl.Follow(hero, aim=(0, 0, 0), offset=offset)))
    game.step()
    assert camera.z == approx(z, abs=0.02)


def test_each_car_of_a_split_screen_is_chased_from_behind_at_any_speed(game, scene):
    scene.add(fl.Mesh(y=-0.5, scale=(900, 1, 900), body="static"))
    cameras = []
    for half, front in enumerate(["-z", "+z"]):
        vehicle = fl.Vehicle(front=front, throttle=1)
        car = scene.add(fl.Mesh(y=1, z=20 * half, rotation=(0, 90, 0), vehicle=vehicle))
        car.scale = 1.8, 0.7, 4
        cameras.append(scene.add(fl.Camera(viewport=(half / 2, 0, 0.5, 1), follow=car)))
    game.step(120)
    for camera, behind in zip(cameras, (8, -8), strict=True):
        car = camera.follow.target
        assert car.vehicle.speed > 10
        assert camera.position - car.position == approx((behind, 4.5, 0), abs=0.1)
    car.rotation = 180, 90, 0
    game.step(3)
    assert camera.x - car.x == approx(-8, abs=0.1)


@pytest.mark.parametrize(
    "rig", ["follow: {target: {entity: 1}, radius: 5e9}", "first_person: {eye_height: 1e30}"]
)
def test_a_size_that_physics_cannot_take_is_a_fault_of_the_file(tmp_path, rig):
    text = f"entities:\n- {{id: 1, mesh: {{}}, body: static}}\n- {{transform: {{}}, camera: {{}}, {rig}}}"
    (tmp_path / "main.scene.yaml").write_text(text, "utf-8")
    with fl.Engine(tmp_path / "main.scene.yaml", on_diagnostic=None) as game:
        game.step(2)
        assert [(fault.line, fault.code) for fault in game.diagnostics] == [(3, "bad-value")]
