import math

import pytest
from pytest import approx

import footlight as fl


def looks_at(camera, point):
    return camera.forward == approx(
        (fl.Vec3(*point) - camera.world_position).normalized(), abs=1e-5
    )


def test_a_follower_starts_in_place_before_any_step():
    scene = fl.Scene()
    camera = scene.add(fl.Camera(follow=scene.add(fl.Mesh(x=5))))
    with fl.Engine(scene):
        assert camera.position == approx((5, 4.5, 8))
        assert looks_at(camera, (5, 0.5, 0))


@pytest.mark.parametrize("rate", [30, 120])
def test_it_lags_the_same_at_any_frame_rate(game, scene, rate):
    target = scene.add(fl.Object())
    camera = scene.add(fl.Camera(follow={"target": target, "lag": 0.5}))
    game.step()
    target.x = 10
    for _ in range(rate // 2):
        game.advance(1 / rate)
    assert camera.x == approx(10 * (1 - 1 / math.e))


def test_it_turns_with_its_target_under_any_parent_and_outlives_it(game, scene):
    car = scene.add(fl.Object(rotation=(0, 90, 0)))
    parent = scene.add(fl.Object(x=3, rotation=(10, 20, 30), scale=2))
    camera = scene.add(fl.Camera(follow=fl.Follow(car, offset=(0, 2, 6), turn=True)), parent)
    game.step()
    car.destroy()
    game.step()
    assert camera.world_position == approx((6, 2, 0), abs=1e-5)
    assert looks_at(camera, (0, 0.5, 0))


def test_a_target_saves_and_can_be_written_short(tmp_path):
    file = tmp_path / "a.scene.yaml"
    scene = fl.Scene()
    scene.add(fl.Camera(follow=scene.add(fl.Object(x=7))))
    scene.save(file)
    short = (
        "format: 1\nentities:\n- {id: 4, transform: {position: [7, 0, 0]}}\n"
        "- {transform: {}, camera: {}, follow: {entity: 4}}\n"
    )
    for text in (file.read_text(), short):
        file.write_text(text)
        with fl.Engine(file) as game:
            assert (game.scene.camera.x, game.diagnostics) == (7, [])


def test_an_orbit_turns_only_when_dragged_and_zooms(game, scene):
    camera = scene.add(fl.Camera(orbit={"distance": 10, "pitch": 0, "aim": (0, 0, 0)}))
    game.input.move_mouse(0, 0)
    game.input.move_mouse(50, 0)
    game.step()
    assert camera.position == approx((0, 0, 10))
    game.input.hold("mouse_left")
    game.input.move_mouse(350, 0)
    game.input.scroll(1)
    game.step()
    assert camera.position == approx((-8.8, 0, 0), abs=1e-6)
    game.input.move_mouse(350, 5000)
    game.step()
    assert camera.y == approx(8.8 * math.sin(math.radians(85)))
    assert looks_at(camera, (0, 0, 0))
    camera.orbit.distance = 2
    game.step()
    assert camera.position.length() == approx(2)


def test_a_flier_goes_the_way_it_looks(game, scene):
    camera = scene.add(fl.Camera(rotation=(0, 90, 0), fly=4))
    game.input.hold("move", (0, 1))
    game.input.hold("e")
    game.step(30)
    assert camera.position == approx((-2, 2, 0), abs=1e-4)
    game.input.hold("look", (1, 0))
    game.step(36)
    assert camera.forward == approx((0, 0, -1), abs=1e-4)
