import math

import pytest
from frames import FRAMES
from hypothesis import given
from pytest import approx
from saved_games import save_and_load

import footlight as fl
from footlight.core.diagnostics import caller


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
    for text in (file.read_text("utf-8"), short):
        file.write_text(text, "utf-8")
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


@pytest.mark.parametrize("rig", ["follow", "orbit"])
@given(frames=FRAMES)
def test_the_lag_behind_a_steady_target_is_exact_in_any_frames(rig, frames):
    scene = fl.Scene()
    car = scene.add(fl.Object())
    camera = scene.add(fl.Camera(**{rig: {"target": car, "lag": 0.4}}))
    scene.events.update.add(lambda dt: car.translate(20 * dt))
    with fl.Engine(scene) as game:
        for seconds in frames:
            game.advance(seconds)
            assert car.x - camera.x == approx(8 * (1 - math.exp(-scene.time / 0.4)), abs=1e-3)


@given(frames=FRAMES)
def test_the_lag_behind_a_steady_turn_is_exact_in_any_frames(frames):
    scene = fl.Scene()
    car = scene.add(fl.Object())
    camera = scene.add(fl.Camera(follow=fl.Follow(car, lag=0.4, turn=True)))
    scene.events.update.add(lambda dt: car.rotate(0, 50 * dt))
    with fl.Engine(scene) as game:
        for seconds in frames:
            game.advance(seconds)
        yaw = 50 * (scene.time - 0.4 * (1 - math.exp(-scene.time / 0.4)))
        assert camera.position == approx(fl.Quat.from_euler(0, yaw) * (0, 4.5, 8), abs=1e-3)


def test_the_gap_is_steady_when_the_target_is_moved_between_frames(game, scene):
    car = scene.add(fl.Object())
    camera = scene.add(fl.Camera(follow=car))
    gaps = []
    for seconds in [1 / 60, 1 / 10, 0, 1 / 144] * 30:
        car.x += 20 * seconds
        game.advance(seconds)
        gaps.append(car.x - camera.x)
    assert gaps[80:] == approx([3] * 40, abs=1e-3)


def test_a_saved_follower_goes_on_catching_up(game, scene):
    car = scene.add(fl.Object())
    scene.add(fl.Camera(follow=fl.Follow(car, lag=0.5)))
    game.step()
    car.x = 10
    game.step(10)
    camera = save_and_load(game).camera
    game.step(20)
    assert camera.x == approx(10 * (1 - 1 / math.e), abs=1e-4)
    assert camera.follow.target.x == 10


def test_a_saved_orbit_stays_as_the_player_left_it(game, scene):
    camera = scene.add(fl.Camera(orbit={"distance": 10}))
    game.input.hold("look", (1, 0))
    game.input.scroll(2)
    game.step(30)
    game.input.release("look")
    camera.orbit.pitch = 0  # No frame has taken this up yet.
    camera = save_and_load(game).camera
    game.step()
    assert camera.position == approx(fl.Quat.from_euler(0, -75) * (0, 0.5, 7.744), abs=1e-4)


def test_a_saved_camera_whose_target_is_gone_stays(game, scene):
    car = scene.add(fl.Object(x=30))
    scene.add(fl.Camera(follow=car))
    game.step()
    car.destroy()
    camera = save_and_load(game).camera
    game.step(30)
    assert camera.x == 30


@pytest.mark.parametrize("rig", ["follow", "orbit"])
def test_a_target_that_was_not_added_is_reported_at_its_line_until_it_is(rig):
    car = fl.Mesh(x=5)
    with fl.Engine(on_diagnostic=None) as game:
        camera, here = game.scene.add(fl.Camera(**{rig: car})), caller()
        assert game.diagnostics == []
        game.step(2)
        [fault] = game.diagnostics
        assert (fault.where, "scene.add" in fault.fix) == (here, True)
        game.scene.add(car)
        game.step()
        assert (game.diagnostics, camera.x) == ([], 5)


def test_a_target_of_another_scene_is_reported_and_no_stranger_is_followed():
    foreign = fl.Scene().add(fl.Mesh())
    with fl.Engine(on_diagnostic=None) as game:
        assert game.scene.add(fl.Mesh(x=9)).id == foreign.id
        camera = game.scene.add(fl.Camera(follow={}))
        camera.follow.target, here = foreign, caller()
        game.step()
        [fault] = game.diagnostics
        assert (fault.where, "another scene" in fault.message, camera.x) == (here, True, 0)


def test_an_unknown_drag_button_is_refused(scene):
    for rig in ({"orbit": fl.Orbit(drag="mouse_rigth")}, {"fly": {"drag": "mouse_rigth"}}):
        with pytest.raises(ValueError, match="mouse_right"):
            fl.Camera(**rig)
    with pytest.raises(ValueError, match="mouse_left"):
        scene.add(fl.Camera(orbit={})).orbit.drag = "left"


def test_a_body_that_is_followed_holds_its_place_in_uneven_frames():
    scene = fl.Scene(gravity=(0, 0, 0))
    car = scene.add(fl.Mesh(body=fl.Body(velocity=(20, 0, 0))))
    camera = scene.add(fl.Camera(follow=car))
    gaps = []
    with fl.Engine(scene) as game:
        for seconds in [1 / 60, 1 / 30, 1 / 60] * 60:
            game.advance(seconds)
            gaps.append(car.x - camera.x)
    assert max(gaps[120:]) - min(gaps[120:]) < 0.08
