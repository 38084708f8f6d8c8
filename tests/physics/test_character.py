import math

import numpy as np
import pytest
from pytest import approx

import footlight as fl


@pytest.fixture
def hero(scene):
    """Two high and one wide, with its origin at its feet, which are at the world's."""
    body = fl.Body("character", size=(1, 2, 1), center=(0, 1, 0))
    return scene.add(fl.Object(name="Hero", body=body))


@pytest.fixture(params=["box", "mesh"])
def block(request, scene):
    return lambda **place: scene.add(fl.Mesh(body=fl.Body("static", shape=request.param), **place))


def path(game, hero, frames):
    return np.array([game.step() or (*hero.position, hero.body.grounded) for _ in range(frames)])


def ramp(block, degrees):
    """It rises toward +X from x = 2."""
    turn = fl.Quat.from_euler(z=degrees)
    middle = turn * (10, -0.5, 0) + fl.Vec3(2, 0, 0)
    return block(position=middle, rotation=(0, 0, degrees), scale=(20, 1, 9))


def test_it_lands_once_and_stands_still(game, hero, floor, listen):
    hero.y, landings, heard = 5, [], listen(hero)
    hero.event("land").add(landings.append)
    assert not hero.body.grounded
    track = path(game, hero, 120)
    assert track[:, 1].min() > -0.005
    assert track[70:] == approx(np.tile((0, 0, 0, 1), (50, 1)), abs=2e-3)
    assert landings == [approx(math.sqrt(2 * 9.81 * 5), rel=0.03)]
    assert (hero.body.ground, heard) == (floor, [("contact_begin", "Floor")])


def test_it_crosses_tiles_without_a_hitch(game, hero, block):
    for x in range(14):
        block(position=(x, -0.5, 0))
    hero.body.walk((6, 0, 0))
    track = path(game, hero, 120)[10:]
    assert np.diff(track[:, 0]) == approx(0.1, abs=1e-3)
    assert abs(track[:, 1]).max() < 0.005
    assert track[:, 3].all()


def test_it_slides_along_a_wall_and_does_not_cling(game, hero, floor, block, listen):
    block(name="Wall", position=(2, 5, 0), scale=(1, 10, 40))
    heard = listen(hero)
    hero.body.walk((4, 0, 3))
    game.step(90)
    assert (hero.x, hero.body.velocity.z) == approx((1, 3), abs=0.05)
    assert heard[1:] == [("contact_begin", "Wall")]
    hero.body.jump(1)
    track = path(game, hero, 70)
    assert (track[:, 1].max(), track[-1, 1]) == approx((1, 0), abs=0.02)


@pytest.mark.parametrize("height", [0.1, 0.3, 0.48, 0.55, 0.9])
@pytest.mark.parametrize("speed", [1.5, 8])
def test_it_climbs_steps_up_to_its_step_height(game, hero, floor, block, height, speed):
    block(position=(11, height / 2, 0), scale=(20, height, 9))
    hero.body.walk((speed, 0, 0))
    game.step(90)
    if height < 0.5:
        assert (hero.x > 1.4 * speed, hero.y) == (True, approx(height, abs=0.01))
    else:
        assert (hero.x, hero.y) == approx((0.5, 0), abs=0.02)


def test_it_keeps_its_footing_on_stairs(game, hero, floor, block):
    for stair in range(10):
        block(position=(11 + stair * 0.6, stair * 0.3 + 0.15, 0), scale=(20, 0.3, 9))
    hero.body.walk((5, 0, 0))
    up = path(game, hero, 100)
    hero.body.walk((-5, 0, 0))
    down = path(game, hero, 130)
    assert (up[-1, 1], down[-1, 1]) == approx((3, 0), abs=0.01)
    assert up[:, 3].all() and down[:, 3].all()


@pytest.mark.parametrize("degrees", [15, 30, 44])
def test_it_walks_up_stands_on_and_walks_down_a_slope(game, hero, floor, block, degrees):
    ramp(block, degrees)
    hero.body.walk((5, 0, 0))
    up = path(game, hero, 90)
    hero.body.walk((0, 0, 0))
    rest = path(game, hero, 60)[20:]
    assert hero.x > 7
    assert hero.y == approx((hero.x - 2) * math.tan(math.radians(degrees)), abs=0.2)
    assert np.ptp(rest[:, :3], axis=0).max() < 2e-3
    hero.body.walk((-5, 0, 0))
    assert up[:, 3].all() and path(game, hero, 100)[:, 3].all()


@pytest.mark.parametrize("degrees", [50, 60, 75])
def test_it_cannot_climb_a_steep_slope_and_slides_off_it(game, hero, floor, block, degrees):
    ramp(block, degrees)
    hero.body.walk((5, 0, 0))
    assert path(game, hero, 120)[:, 1].max() < 0.5
    hero.position = (2 + 5 / math.tan(math.radians(degrees)) - 0.6, 5, 0)
    game.step(150)
    assert (hero.y < 0.3, hero.body.grounded) == (True, True)


def test_it_jumps_as_high_as_asked_and_only_from_the_ground(game, hero, floor):
    game.step(2)
    assert hero.body.jump(1.5)
    assert not hero.body.jump(1.5)
    track = path(game, hero, 80)
    assert track[:, 1].max() == approx(1.5, abs=0.01)
    assert not track[:60, 3].any() and track[-1, 3]


def test_a_ceiling_ends_a_jump(game, hero, floor, block):
    block(y=3, scale=(9, 1, 9))
    game.step(2)
    hero.body.jump(3)
    track = path(game, hero, 32)
    assert (track[:, 1].max(), track[-1, 3]) == approx((0.5, 1), abs=0.05)


def test_it_can_jump_just_after_an_edge(game, hero, block):
    block(y=-0.5)
    hero.body.walk((5, 0, 0))
    game.step(2)
    while hero.body.grounded:
        game.step()
    game.step(3)
    assert hero.body.jump()
    game.step(20)
    assert not hero.body.jump()
    assert hero.body.jump(in_air=True)


@pytest.mark.parametrize("velocity", [(3, 0, 0), (0, 4, 0), (0, -4, 0), (2, 1, -2)])
@pytest.mark.parametrize("by", ["tween", "velocity"])
def test_it_rides_a_platform_and_lands_on_it_again(game, scene, hero, velocity, by):
    platform = scene.add(fl.Mesh(y=-0.5, scale=(3, 1, 3), body="kinematic"))
    hero.body.walk((0, 0, 0))
    game.step(2)
    if by == "tween":
        platform.tween(position=platform.position + fl.Vec3(*velocity) * 9, seconds=9)
    else:
        platform.body.velocity = velocity
    assert path(game, hero, 60)[:, 3].all()
    assert hero.position - platform.position == approx((0, 0.5, 0), abs=0.08)
    assert hero.body.jump(0.5)
    track = path(game, hero, 110)
    assert not track[5, 3] and track[-1, 3]
    assert hero.position - platform.position == approx((0, 0.5, 0), abs=0.15)


def test_a_turntable_takes_it_round(game, scene, hero):
    body = fl.Body("kinematic", angular_velocity=(0, 90, 0))
    scene.add(fl.Mesh(x=-3, y=-0.5, scale=(9, 1, 9), body=body))
    game.step(60)
    assert hero.position == approx((-3, 0, -3), abs=0.05)


def test_it_pushes_a_crate_and_is_pushed_by_a_door(game, scene, hero, floor):
    crate = scene.add(fl.Mesh(x=2, y=0.5, body="dynamic"))
    hero.body.walk((3, 0, 0))
    game.step(60)
    assert crate.x > 3
    hero.body.walk((0, 0, 0))
    door = fl.Body("kinematic", velocity=(0, 0, 3))
    scene.add(fl.Mesh(y=1, z=-2, scale=(20, 2, 1), body=door))
    game.step(60)
    assert hero.z == approx(2, abs=0.05)


def test_it_stands_on_a_crate(game, scene, hero, floor):
    crate = scene.add(fl.Mesh(y=0.5, scale=(1.5, 1, 1.5), body="dynamic"))
    hero.y = 1.5
    game.step(120)
    assert (hero.body.ground, hero.y) == (crate, approx(1, abs=0.02))
    crate.destroy()
    game.step(40)
    assert hero.body.ground == floor


def test_its_feet_set_off_a_flat_trigger(game, scene, hero, floor, listen):
    heard = listen(scene.add(fl.Mesh(x=2, scale=(1, 0.1, 1), body="trigger")))
    hero.body.walk((4, 0, 0))
    game.step(60)
    assert heard == [("trigger_enter", "Hero"), ("trigger_exit", "Hero")]


def test_two_numbers_walk_as_the_camera_sees_it(game, scene, hero, floor):
    scene.add(fl.Camera(position=(9, 9, 0), target=(0, 0, 0)))
    for _ in range(60):
        hero.body.walk(fl.Vec2(3, 4), face="+z")
        game.step()
    assert hero.body.velocity == approx((-4, 0, -3), abs=1e-3)
    assert -hero.forward == approx((-0.8, 0, -0.6), abs=1e-3)


def test_an_impulse_throws_it(game, hero, floor):
    game.step(2)
    hero.body.apply_impulse(fl.Vec3(2, 5, 0) * hero.body.mass)
    game.step(30)
    assert (hero.x, hero.y) == approx((1, 5 * 0.5 - 9.81 / 8), abs=0.05)


@pytest.mark.parametrize("shape", ["cube", "sphere", "cylinder"])
@pytest.mark.parametrize("mass", [None, 80])
def test_it_and_small_props_do_not_fling_each_other(game, scene, floor, shape, mass):
    heroes, props = [], []
    for n, side in enumerate([0.05, 0.1, 0.2, 0.3, 0.45, 0.6]):
        body = fl.Body("character", mass=mass)
        heroes.append(scene.add(fl.Mesh("builtin:capsule", y=1, z=4 * n, body=body)))
        place = {"position": (2, side / 2, 4 * n + 0.1), "scale": side}
        props.append(scene.add(fl.Mesh(f"builtin:{shape}", body="dynamic", **place)))
        heroes[-1].body.walk((3, 0, 0))
    track = [game.step() or [(it.x, it.z) for it in heroes + props] for _ in range(100)]
    speeds = 60 * np.linalg.norm(np.diff(track, axis=0), axis=2).max(axis=0)
    assert speeds[:6].max() < 4.5 and speeds[6:].max() < 6
    assert min(hero.x for hero in heroes) > 4


@pytest.mark.parametrize("speed", [2, 10, 300])
def test_its_legs_stop_a_ball_and_it_stays_put(game, scene, hero, floor, speed):
    body = fl.Body(velocity=(speed, 0, 0))
    ball = scene.add(fl.Mesh("builtin:sphere", x=-1.5, y=0.1, scale=0.2, body=body))
    game.step(90)
    assert ball.x < -0.3
    assert hero.position == approx((0, 0, 0), abs=0.05)


def slopes(*rotations):
    return [fl.Mesh(y=-3, rotation=turn, scale=(20, 0.1, 9), body="static") for turn in rotations]


PERCHES = {
    "groove": lambda: slopes((0, 0, 55), (0, 0, -55)),
    "crack": lambda: slopes((0, 0, 80), (0, 0, -80)),
    "slope and wall": lambda: slopes((0, 0, 60), (0, 0, 90)),
    "boulders": lambda: [
        fl.Mesh("builtin:sphere", x=x, y=-2, scale=4, body="static") for x in (-1.6, 2.8)
    ],
    "edge": lambda: [fl.Mesh(x=-0.33, y=-1, body="static")],
    "point": lambda: [fl.Mesh(x=0.4, y=-1, rotation=(45, 0, 35), body="static")],
    "pebble": lambda: [fl.Mesh(x=0.6, y=-3.9, scale=0.2, body="dynamic")],
    "character": lambda: [fl.Mesh("builtin:capsule", y=-3, body="character")],
}


@pytest.mark.parametrize("perch", PERCHES)
def test_it_can_jump_wherever_it_rests(game, scene, hero, floor, perch):
    floor.y, hero.position = -4.5, (0.6, 2, 0)
    for entity in PERCHES[perch]():
        scene.add(entity)
    game.step(150)
    rest = path(game, hero, 20)
    assert rest[:, 3].all() and hero.y > -3.9
    assert hero.body.jump(1)
    assert path(game, hero, 30)[:, 1].max() - rest[-1, 1] == approx(1, abs=0.03)


@pytest.mark.parametrize("type", ["character", "dynamic"])
@pytest.mark.parametrize("holder", [fl.Camera, fl.Object])
def test_what_it_carries_does_not_move_a_shape_of_a_given_size(game, scene, floor, type, holder):
    player = scene.add(fl.Object(y=1, body=fl.Body(type, size=(0.7, 1.8, 0.7))))
    eye = scene.add(holder(y=0.7), player)
    scene.add(fl.Mesh(position=(0.3, -0.25, -0.6), scale=(0.1, 0.1, 0.7)), eye)
    game.step(60)
    assert player.y == approx(0.9, abs=0.01)


def test_a_centre_off_its_axis_turns_with_it(game, scene, floor):
    body = fl.Body("character", size=(1, 2, 1), center=(2, 1, 0))
    hero = scene.add(fl.Object(body=body))
    game.step(5)
    assert scene.overlap((2, 1, 0), 0.1) == [hero]
    hero.rotation = (0, 90, 0)
    game.step(5)
    assert scene.overlap((0, 1, -2), 0.1) == [hero]
    assert (hero.position, hero.body.grounded) == (approx((0, 0, 0), abs=0.01), True)


RULES = {
    "feet": lambda hero, normal: hero.y > 2.9,
    "normal": lambda hero, normal: normal.y > 0.7 and hero.body.velocity.y <= 0,
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["static", "kinematic"])
@pytest.mark.parametrize("height", [2.4, 3.5])
def test_one_way_platforms_hold_it_only_from_above(game, scene, hero, floor, rule, kind, height):
    tiles = [scene.add(fl.Mesh(x=x, y=2.9, scale=(1, 0.2, 3), body=kind)) for x in range(-1, 9)]
    dropping = []

    def allow(a, b, normal):
        upward = normal if b == hero else -normal
        return floor in (a, b) or (not dropping and RULES[rule](hero, upward))

    scene.filter_contacts(allow)
    game.step(5)
    hero.body.jump(height)
    assert path(game, hero, 110)[:, 1].max() == approx(height, abs=0.1)
    level = 3 * (height > 3)
    assert (hero.y, hero.body.ground in tiles) == (approx(level, abs=0.01), height > 3)
    hero.body.walk((4, 0, 0))
    assert path(game, hero, 90)[:, 1::2] == approx(np.tile((level, 1), (90, 1)), abs=0.01)
    dropping.append(hero.body.walk((0, 0, 0)))
    game.step(70)
    assert (hero.y, hero.body.ground) == (approx(0, abs=0.01), floor)


def test_one_that_stands_still_falls_when_its_floor_goes(game, floor):
    hero = game.scene.add(fl.Mesh(y=0.5, body="character"))
    game.step(20)
    floor.y = -0.6
    game.step(20)
    assert hero.body.grounded and hero.y == approx(0.4, abs=1e-3)
    floor.x = 99
    game.step(20)
    assert not hero.body.grounded and hero.y < 0


def lag(game, hero, edge, frames):
    """Return the most by which its legs reached over a low box's edge before it began to rise."""
    reaches = []
    for _ in range(frames):
        game.step()
        if hero.y > 1e-3:
            # Its legs are a ball of radius 0.45, which meets the edge once it is over it.
            return max(reaches)
        reaches.append(hero.x + 0.45 - edge())
    raise AssertionError("it never rose")


@pytest.mark.parametrize("speed", [3, 5, 7])
def test_it_rises_as_soon_as_its_legs_meet_a_kerb(scene, game, hero, floor, speed):
    scene.add(fl.Mesh(position=(12.03, 0.24, 0), scale=(20, 0.48, 9), body="static"))
    hero.body.walk((speed, 0, 0))
    assert lag(game, hero, lambda: 2.03, 60) < speed / 60


@pytest.mark.parametrize("by_velocity", [False, True])
def test_it_rises_as_soon_as_a_platform_slides_under_it(scene, game, hero, floor, by_velocity):
    body = fl.Body("kinematic", velocity=(-6 * by_velocity, 0, 0))
    platform = scene.add(fl.Mesh(position=(7.03, 0.24, 0), scale=(10, 0.48, 9), body=body))
    if not by_velocity:
        platform.tween(x=1.03, seconds=1)
    steps = 1 if by_velocity else 2  # A tween's move reaches physics in the next frame.
    assert lag(game, hero, lambda: platform.x - 5, 60) < steps * 6 / 60


def test_it_steps_over_a_character_lower_than_its_legs(scene, game, hero, floor):
    scene.add(fl.Mesh(position=(2, 0.15, 0), scale=(0.6, 0.3, 0.6), body="character"))
    hero.body.walk((2, 0, 0))
    assert path(game, hero, 90)[:, 1].max() == approx(0.3, abs=0.02)
