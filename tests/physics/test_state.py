"""A game that is saved and loaded goes on as the first would have."""

from itertools import cycle, islice

import pytest
from pytest import approx

import footlight as fl
from footlight.core.fields import Nested
from footlight.physics.components import CONTACT_EVENTS
from footlight.physics.system import Physics, Physics2D


def build(key, heard):
    scene = fl.Scene()

    def add(name, body, **place):
        entity = scene.add(fl.Mesh(name=name, **{key: body}, **place))
        for event in (*CONTACT_EVENTS, "land"):
            entity.event(event).add(lambda _, event=event: heard.append((name, event)))
        return entity

    add("Floor", "static", y=-0.5, scale=(90, 1, 9))
    add("Zone", "trigger", x=1, y=1, scale=(4, 1, 1))
    add("Slider", {"friction": 0}, y=0.5)
    add("Faller", "dynamic", x=-9, y=30)
    add("Drone", {"mass": 1}, x=-12, y=5)
    add("Driven", "kinematic", x=-15, y=5)
    lifts = add("Lift", "kinematic", x=-20, y=5), add("Stepped lift", "kinematic", x=-25, y=5)
    for lift, event in zip(lifts, (scene.events.update, scene.events.fixed_update), strict=True):
        event.add(lambda dt, lift=lift: setattr(lift, "y", lift.y + dt))
        add("Load", "dynamic", x=lift.x, y=6)
    drone = getattr(scene.find("Drone"), key)
    scene.events.update.add(lambda dt: drone.apply_force((1, 9.81)))
    if key == "body":
        add("Walker", "character", x=10, y=0.5)
        add("Jumper", "character", x=10, y=0.5, z=3)
    return scene


def load(first, second, kind):
    """Do to the second scene what loading the first one's save does."""
    states = first.world.system(kind).save_state()
    for saved, entity in zip(first, second, strict=True):
        entity.position, entity.rotation = saved.position, saved.rotation
    second.world.system(kind).load_state(
        {row: Nested(type(state)).convert(state) for row, state in states.items()}
    )


@pytest.mark.parametrize("frames", [[1 / 60], [1 / 120], [1 / 120, 1 / 40]])
def test_a_loaded_game_moves_and_meets_as_the_first(key, frames):
    heard = [], []
    first, second = (build(key, it) for it in heard)
    with fl.Engine(first) as game, fl.Engine(second) as loaded:
        getattr(first.find("Slider"), key).velocity = (4, 0)
        getattr(first.find("Driven"), key).velocity = (0, 2)
        getattr(second.find("Faller"), key).apply_impulse((9, 9))  # As on_start might.
        for seconds in islice(cycle(frames), 30):
            game.advance(seconds)
        if key == "body":
            first.find("Walker").body.walk((2, 0, 0))
            assert first.find("Jumper").body.jump(0.5)
        for seconds in islice(cycle(frames), 4):
            game.advance(seconds)
        load(first, second, Physics if key == "body" else Physics2D)
        assert [it.name for it in getattr(second.find("Zone"), key).touching] == ["Slider"]
        assert key == "body2d" or second.find("Walker").body.ground.name == "Floor"
        heard[0].clear()
        for seconds in islice(cycle(frames), 100):
            game.advance(seconds)
            loaded.advance(seconds)
        for one, other in zip(first, second, strict=True):
            assert other.position == approx(one.position, abs=0.03), one.name
    assert ("Zone", "trigger_exit") in heard[0]
    assert sorted(heard[1]) == sorted(heard[0])


def test_a_saved_file_holds_the_motion(key, tmp_path):
    scene = fl.Scene()
    scene.add(fl.Mesh(name="Floor", y=-0.5, scale=(90, 1, 9), **{key: "static"}))
    scene.add(fl.Mesh(name="Slider", y=0.5, **{key: {"friction": 0}}))
    scene.add(fl.Mesh(name="Faller", x=-5, y=30, **{key: "dynamic"}))
    scene.add(fl.Mesh(name="Walker", y=0.5, z=3, body="character"))

    def places():
        game.advance(1 / 120)
        game.step(30)
        return [number for entity in game.scene for number in entity.position]

    with fl.Engine(scene, root=tmp_path) as game:
        getattr(scene.find("Slider"), key).velocity = (4, 0)
        scene.find("Walker").body.walk((2, 0, 0))
        for _ in range(41):
            game.advance(1 / 120)
        scene.save(tmp_path / "quick.scene.yaml")
        expected = places()
        game.load(tmp_path / "quick.scene.yaml")
        assert [it.name for it in getattr(game.scene.find("Slider"), key).touching] == ["Floor"]
        assert places() == approx(expected, abs=0.01)
        assert game.diagnostics == []


def test_a_meeting_that_ended_just_before_the_save_still_ends(key):
    heard = [], []
    first, second = (build(key, it) for it in heard)
    with fl.Engine(first) as game, fl.Engine(second) as loaded:
        game.step(5)
        first.find("Slider").y = 20
        load(first, second, Physics if key == "body" else Physics2D)
        loaded.step(2)
    assert [event for name, event in heard[1] if name == "Zone"] == ["trigger_exit"]
