"""Bodies do the same whatever the length of the frames, in 3D and 2D."""

from itertools import cycle

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

import footlight as fl

frames = st.lists(st.floats(1 / 300, 1 / 20) | st.just(1 / 60), min_size=1, max_size=8)
quick = settings(max_examples=6, derandomize=True, deadline=None)
keys = pytest.mark.parametrize("key", ["body", "body2d"])
movers = pytest.mark.parametrize("by", ["update", "fixed_update", "tween", "parent", "velocity"])


def play(game, lengths, seconds):
    for length in cycle(lengths):
        if seconds <= 0:
            return
        game.advance(length)
        seconds -= length


def move(entity, key, by, velocity):
    """Start an entity on an even motion in the XY plane."""
    scene, step = entity.scene, fl.Vec3(*velocity)
    if by == "parent":
        entity.parent = entity = scene.add(fl.Object())
    if by == "velocity":
        getattr(entity, key).velocity = velocity
    elif by in ("tween", "parent"):
        entity.tween(position=entity.position + step * 9, seconds=9)
    else:
        event = getattr(scene.events, by)
        event.add(lambda dt: setattr(entity, "position", entity.position + step * dt))


@pytest.mark.parametrize("hertz", [59.9, 75, 144, 240])
def test_a_script_flies_a_kinematic_body(game, scene, key, hertz):
    drone = scene.add(fl.Mesh(**{key: "kinematic"}))
    move(drone, key, "update", (3, 1))
    for _ in range(60):
        game.advance(1 / hertz)
    assert drone.x == approx(180 / hertz)


@keys
@movers
@quick
@given(frames)
@example([1 / 20])
@example([1 / 144])
@example([0.0390625, 0.0078125])
def test_a_lift_carries_a_box_without_throwing_it(key, by, lengths):
    scene, speeds = fl.Scene(), []
    lift = scene.add(fl.Mesh(scale=(9, 1, 9), **{key: "kinematic"}))
    box = scene.add(fl.Mesh(y=1, **{key: "dynamic"}))
    with fl.Engine(scene) as game:
        play(game, lengths, 0.1)
        move(lift, key, by, (1, 2))
        scene.events.fixed_update.add(lambda dt: speeds.append(getattr(box, key).velocity[:2]))
        play(game, lengths, 1)
        assert game.diagnostics == []
        assert box.y - lift.world_position.y == approx(1, abs=0.2)
    assert np.max(speeds, axis=0)[1] < 2.3
    assert speeds[-1] == approx((1, 2), rel=0.06)


@keys
@pytest.mark.parametrize("event", ["update", "fixed_update"])
@quick
@given(frames)
@example([1 / 20])
def test_a_steady_force_holds_a_body_up_and_breaks_no_friction(key, event, lengths):
    scene, speeds = fl.Scene(), []
    scene.add(fl.Mesh(y=-0.5, scale=(9, 1, 9), **{key: "static"}))
    crate, drone = (getattr(scene.add(fl.Mesh(y=y, **{key: {"mass": 1}})), key) for y in (0.5, 9))

    def push(dt):
        crate.apply_force((3.5, 0))
        drone.apply_force((0, 9.81))

    getattr(scene.events, event).add(push)
    scene.events.fixed_update.add(lambda dt: speeds.append(drone.velocity.y))
    with fl.Engine(scene) as game:
        play(game, lengths, 1)
        assert crate.entity.x == approx(0, abs=0.01)
    assert np.ptp(speeds[10:]) < 1e-3


@keys
@quick
@given(frames)
def test_a_force_for_one_frame_gives_that_frames_impulse(key, lengths):
    scene = fl.Scene(gravity=(0, 0, 0))
    body = getattr(scene.add(fl.Mesh(**{key: {"mass": 2}})), key)
    with fl.Engine(scene) as game:
        game.advance(lengths[-1])
        body.apply_force((100, 0))
        play(game, lengths, 0.2)
        assert body.velocity.x == approx(50 * lengths[-1], rel=1e-3)


@pytest.mark.parametrize("rate", [25, 144])
def test_a_force_at_a_point_turns_a_moving_body_by_its_lever(game, scene, key, rate):
    scene.gravity = (0, 0, 0)
    box = scene.add(fl.Mesh(**{key: {"mass": 6, "angular_damping": 0}}))
    body = getattr(box, key)
    body.velocity = (20, 0)
    scene.events.update.add(lambda dt: body.apply_force((0, 1), at=box.position + (1, 0, 0)))
    play(game, [1 / rate], 1)
    assert np.radians(np.max(body.angular_velocity)) == approx(1, rel=0.06)


@quick
@given(frames)
def test_a_character_walks_and_turns_as_far(lengths):
    scene = fl.Scene()
    scene.add(fl.Mesh(y=-0.5, scale=(30, 1, 30), body="static"))
    hero = scene.add(fl.Mesh("builtin:capsule", y=1, body="character"))
    scene.events.update.add(lambda dt: hero.body.walk((4, 0, 0), face="-z"))
    with fl.Engine(scene) as game:
        play(game, lengths, 1)
        assert hero.x == approx(4 * (scene.time - lengths[0]) - 4**2 / 120, abs=0.12)
        assert hero.forward == approx((1, 0, 0), abs=1e-3)


@pytest.mark.parametrize("event", ["update", "fixed_update"])
@quick
@given(frames)
@example([1 / 20])
def test_a_character_rides_a_rising_turntable(event, lengths):
    scene = fl.Scene()
    table = scene.add(fl.Mesh(y=-0.5, scale=(9, 1, 9), body="kinematic"))
    hero = scene.add(fl.Mesh("builtin:capsule", x=3, y=1, body="character"))
    landings = []
    hero.event("land").add(landings.append)

    def turn(dt):
        table.y += dt
        table.orientation = fl.Quat.about((0, 1, 0), 60 * dt) * table.orientation

    getattr(scene.events, event).add(turn)
    with fl.Engine(scene) as game:
        play(game, lengths, 1.5)
        aboard = table.orientation.inverse() * (hero.position - table.position)
        assert (aboard, landings) == (approx((3, 1.5, 0), abs=0.25), [])


def test_a_body_stops_where_it_is_drawn(game, scene, key):
    lift = scene.add(fl.Mesh(**{key: "kinematic"}))
    getattr(lift, key).velocity = (30, 0)
    play(game, [1 / 144], 0.1)
    getattr(lift, key).velocity = (0, 0)
    play(game, [1 / 144], 0.1)
    start = (-9, 0, 0)[: 3 if key == "body" else 2]
    assert scene.raycast(start, (1, 0)).point.x == approx(lift.x - 0.5, abs=1e-3)
