import numpy as np
import pytest
from pytest import approx
from saved_games import save_and_load

import footlight as fl

from support import write

PERSON = {"y": 0.9, "scale": (0.6, 1.8, 0.6)}


def alone(scene, **rig):
    return scene.add(fl.Camera(name="Eye", first_person=rig or True))


def with_target(scene, **rig):
    hero = scene.add(fl.Mesh(**PERSON, visible=False, body="character"))
    return scene.add(fl.Camera(name="Eye", first_person=fl.FirstPerson(hero, **rig)))


def with_bare_target(scene, **rig):
    hero = scene.add(fl.Object())
    return scene.add(fl.Camera(name="Eye", first_person=fl.FirstPerson(hero, **rig)))


def as_child(scene, **rig):
    hero = scene.add(fl.Mesh(**PERSON, body="character"))
    return scene.add(fl.Camera(name="Eye", y=0.4, first_person=rig), hero)


def on_parent(scene, **rig):
    return scene.add(fl.Camera(name="Eye", y=1.62), scene.add(fl.Object(first_person=rig)))


@pytest.fixture(params=[alone, with_target, with_bare_target, as_child, on_parent])
def eye(request, game, scene):
    scene.add(fl.Mesh(y=-0.5, scale=(200, 1, 200), body="static"))
    camera = request.param(scene)
    game.input.move_mouse(500, 300)
    game.step(5)
    return camera


def facing(pitch, yaw):
    return approx(fl.Quat.from_euler(pitch, yaw) * fl.Vec3(0, 0, -1), abs=1e-4)


def test_it_stands_looks_walks_runs_and_jumps(game, eye):
    assert eye.world_position == approx((0, 1.62, 0), abs=0.01) and game.input.mouse_locked
    game.input.move_mouse(500 + 90 / 0.12, 300 + 60 / 0.12)
    game.input.hold("move", (0, 1))
    game.step(30)
    assert eye.forward == facing(-60, -90)
    start = eye.world_position
    game.step(20)
    assert eye.world_position - start == approx((1.5, 0, 0), abs=0.01)
    game.input.hold("run")
    game.step(10)
    start = eye.world_position
    game.input.tap("jump")
    heights = [game.step() or eye.world_position.y for _ in range(60)]
    assert max(heights) == approx(2.62, abs=0.02)
    assert eye.world_position - start == approx((4.5 * 1.7, 0, 0), abs=0.02)
    assert not game.diagnostics


def test_it_moves_evenly_at_uneven_frame_times_while_it_pitches_and_turns(game, eye):
    game.input.hold("move", (0, 1))
    game.input.hold("look", (0.1, 0.1))
    frames = np.random.default_rng(1).uniform(0.002, 0.04, 70)
    for number, seconds in enumerate(frames):
        before = eye.world_position
        game.advance(seconds)
        if number > 20:
            assert eye.world_position.distance(before) == approx(4.5 * seconds, rel=0.01)
    assert eye.forward == facing(15 * frames.sum(), -15 * frames.sum())


def test_a_saved_game_goes_on_alike(game, eye):
    game.input.move_mouse(700, 200)
    game.step(3)
    forward, position = eye.forward, eye.world_position
    eye = save_and_load(game).find("Eye")
    game.step(3)
    assert eye.forward == approx(forward, abs=1e-5) and game.input.mouse_locked
    assert eye.world_position == approx(position, abs=1e-3)


def test_a_script_can_aim_it(game, eye):
    eye.look_at(eye.world_position + (1, 1, 0))
    game.input.hold("move", (0, 1))
    game.step(20)
    assert eye.forward == facing(45, -90) and eye.world_position.x > 1


def test_turning_the_target_turns_the_view(game, scene):
    eye = with_target(scene)
    eye.first_person.target.rotation = 0, 30, 0
    game.step()
    assert eye.forward == facing(0, 30)
    eye.first_person.target.rotate(y=40)
    game.step()
    assert eye.forward == facing(0, 70)


def test_pausing_frees_the_pointer_and_capturing_it_does_not_turn(game, scene, eye):
    scene.events.key_down.add(lambda key: setattr(scene, "paused", not scene.paused))
    for locked in False, True:
        game.input.tap("escape")
        game.input.move_mouse(900 * locked, 10)
        game.step(2)
        assert game.input.mouse_locked == locked and eye.forward == facing(0, 0)


def test_escape_frees_the_pointer_until_a_click_but_a_script_frees_it_for_good(game, scene):
    alone(scene)
    game.step()
    game.input.tap("escape")
    game.step()
    assert not game.input.mouse_locked
    game.input.click(5, 5)
    game.step()
    assert game.input.mouse_locked
    game.input.mouse_locked = False
    game.input.click(5, 5)
    game.step(2)
    assert not game.input.mouse_locked


def test_invert_and_the_limit_of_pitch(game, scene):
    eye = alone(scene, speed=0, invert=True, sensitivity=1)
    for y, pitch in (0, 0), (20, 20), (900, 89):
        game.input.move_mouse(0, y)
        game.step()
        assert eye.forward == facing(pitch, 0)
    assert not eye.body


def test_an_inactive_camera_stops_its_character_and_frees_the_pointer(game, eye):
    game.input.hold("move", (0, 1))
    game.step(10)
    eye.active = False
    game.step(10)
    stopped = [entity.body.velocity for entity, body in game.scene.each(fl.Body)]
    assert all(v.length() < 1e-3 for v in stopped) and not game.input.mouse_locked


def test_two_players_have_their_own_actions(game, scene):
    scene.gravity = 0, 0, 0
    scene.input.bind("second", y=["i"])
    first, second = alone(scene), alone(scene, move="second", mouse=False)
    second.x = 5
    game.input.hold("i")
    game.step(30)
    assert first.z == 0 and second.z < -1


def test_mistakes_are_located(tmp_path):
    text = "entities:\n- {transform: {}, camera: {}, first_person: true, body: dynamic}\n"
    write(tmp_path, {"a.scene.yaml": text + "- {transform: {}, first_person: {jump: spcae}}\n"})
    with fl.Engine(tmp_path / "a.scene.yaml", on_diagnostic=None) as game:
        game.step()
        assert [(d.line, d.fix[:20]) for d in game.diagnostics] == [
            (2, "write body: characte"),
            (3, "did you mean 'space'"),
        ]
