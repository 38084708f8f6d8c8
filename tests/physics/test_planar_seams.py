"""Flush 2D tiles act as one surface."""

import cmath
import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import footlight as fl

SHAPES = {
    "circle": {"shape": "circle"},
    "box": {},
    "upright box": {"lock_rotation": True},
    "plank": {"size": (3.3, 1)},
    "capsule": {"shape": "capsule", "size": (0.5, 1), "lock_rotation": True},
    "diamond": {"points": [(0, -0.5), (0.5, 0), (0, 0.5), (-0.5, 0)], "lock_rotation": True},
}


def tiles(scene, places, merged=False, type="static", turn=0, **body):
    body = fl.Body2D(type, **body)
    parent = scene.add(fl.Object(rotation=(0, 0, turn), body2d=body if merged else None))
    return [
        scene.add(fl.Mesh(name=f"{x},{y}", x=x, y=y, body2d=None if merged else body), parent)
        for x, y in places
    ]


def row(first, last, y=-0.5):
    return [(x, y) for x in range(first, last + 1)]


def thing(scene, shape, x=0, y=0.5, size=1, turn=0, **body):
    body = fl.Body2D(**SHAPES[shape], **body)
    return scene.add(fl.Object(x=x, y=y, scale=size, rotation=(0, 0, turn), body2d=body))


def ride(floor, turn, shape, size, speed, drop, frames, **body):
    """Return where a body ends, along and above a floor that is turned with gravity."""
    way = cmath.rect(1, math.radians(turn))
    down, start, velocity = -9.81j * way, (size / 2 + drop) * 1j * way, speed * way
    scene = fl.Scene(gravity=(down.real, down.imag, 0))
    if floor == "whole":
        whole = fl.Body2D("static", size=(200, 2), center=(0, -1))
        scene.add(fl.Object(rotation=(0, 0, turn), body2d=whole))
    else:
        tiles(scene, row(-3, 45) + row(-3, 45, -1.5), floor == "merged", turn=turn)
    velocity = velocity.real, velocity.imag
    rider = thing(scene, shape, start.real, start.imag, size, turn, velocity=velocity, **body)
    with fl.Engine(scene) as game:
        left = min(1.5, 40 / speed)
        for dt in itertools.cycle(frames):
            game.advance(min(dt, left))
            if (left := left - dt) <= 0:
                break
        return complex(rider.x, rider.y) / way, complex(*rider.body2d.velocity) / way


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(["separate", "merged"]),
    st.sampled_from([0, 0, 90, 180, 270, 30]),
    st.sampled_from(list(SHAPES)),
    st.sampled_from([0.1, 1, 2]),
    st.sampled_from([0.7, 3, 6, 25, 300]),
    st.sampled_from([0, 0.3, 1.1]),
    st.lists(st.floats(1 / 240, 1 / 25), min_size=1, max_size=3),
    st.sampled_from([0, 0.1]),
)
def test_tiles_are_the_same_as_one_piece(floor, turn, shape, size, speed, drop, frames, friction):
    settings = turn, shape, size, speed, drop, frames
    place, velocity = ride(floor, *settings, friction=friction)
    right_place, right_velocity = ride("whole", *settings, friction=friction)
    assert place == approx(right_place, abs=0.03)
    assert velocity == approx(right_velocity, abs=0.03)


@pytest.mark.parametrize("shape", ["circle", "box", "capsule", "plank"])
@pytest.mark.parametrize("speed", [2, 9, 700])
@pytest.mark.parametrize("x", [0.47, 0.5, 0.8])
def test_a_bounce_on_a_seam_is_straight(game, scene, shape, speed, x):
    scene.gravity = 0, 0, 0
    tiles(scene, row(-4, 4))
    ball = thing(scene, shape, x, 0.81, velocity=(0, -speed), bounce=1)
    game.step(15)
    assert ball.body2d.velocity == approx((0, speed), abs=0.005 * speed)
    assert ball.body2d.angular_velocity == approx(0, abs=speed)


def test_a_box_with_no_friction_slides_on(game, scene):
    scene.spawn(fl.Mesh("builtin:quad", body2d="static"), [(x, -3, 0) for x in range(-9, 40)])
    box = thing(scene, "upright box", y=-1.5, friction=0)
    game.step(60)
    box.body2d.velocity = 6, 0
    game.step(180)
    assert box.x == approx(18, rel=1e-3)


@pytest.mark.parametrize("drop", [0, 0.2])
def test_a_box_that_has_rested_on_one_tile_is_pushed_off_it_freely(game, scene, drop):
    tiles(scene, row(-6, 9))
    box = thing(scene, "box", y=0.5 + drop, friction=0)
    game.step(120)
    thing(scene, "upright box", x=-1.3, velocity=(2, 0), friction=0, bounce=1)
    game.step(60)
    assert box.body2d.velocity == approx((2, 0), abs=0.02)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("height", [0.03, 1])
@pytest.mark.parametrize("speed", [4, 400])
def test_a_step_is_felt(game, scene, merged, height, speed):
    tiles(scene, row(-2, 2) + row(3, 5, height - 0.5), merged)
    box = thing(scene, "upright box", velocity=(speed, 0), friction=0)
    game.step(60)
    assert box.x == approx(2, abs=0.02)


@pytest.mark.parametrize("speed", [7, 30, 200])
def test_a_ramp_of_uneven_thickness_is_smooth(game, scene, speed):
    way = cmath.rect(1, math.radians(17))
    scene.gravity = 9.81 * way.imag, -9.81 * way.real, 0
    for tile in tiles(scene, row(-2, 25), turn=17)[::3]:
        tile.y, tile.scale = -1, (1, 2, 1)
    velocity = speed * way.real, speed * way.imag
    box = thing(scene, "box", -way.imag / 2, way.real / 2, turn=17, velocity=velocity, friction=0)
    game.step(1200 // speed)
    assert box.body2d.velocity == approx(velocity, abs=0.01)


def test_a_ball_rolls_round_the_end_of_a_floor(game, scene):
    tiles(scene, row(-3, 0))
    ball = thing(scene, "circle", x=0.6)
    game.step(90)
    assert ball.x > 1 and ball.y < -1


def test_a_box_slides_down_a_wall_that_it_is_pressed_to(game, scene):
    tiles(scene, [(x, -y) for x in (1, 2) for y in range(-1, 9)])
    box = thing(scene, "upright box", y=0, friction=0)
    scene.events.fixed_update.add(lambda dt: box.body2d.apply_force((30, 0)))
    game.step(60)
    assert box.body2d.velocity == approx((0, -9.81), abs=0.01)


def test_a_ramp_of_wedges_joins_its_floors(game, scene):
    tiles(scene, row(-3, 12) + row(6, 12, 0.5))
    for x in range(4):
        low, high = x / 4, (x + 1) / 4
        wedge = fl.Body2D("static", points=[(0, 0), (1, 0), (1, high), (0, low)])
        scene.add(fl.Object(x=1.5 + x, body2d=wedge))
    ball = thing(scene, "circle", velocity=(5, 0), friction=0)
    game.step(150)
    # It loses what it had across the ramp at its foot, and what the climb takes.
    slope = math.cos(math.atan(1 / 4))
    assert ball.body2d.velocity.x == approx(math.sqrt((5 * slope) ** 2 - 19.62) * slope, abs=0.1)
    assert ball.y == approx(1.5, abs=0.01)


def test_events_and_rays_name_each_tile(game, scene, listen):
    floor = tiles(scene, row(0, 5))
    heard = listen(thing(scene, "circle", velocity=(4, 0), friction=0))
    game.step(60)
    assert [name for event, name in heard if event == "contact_begin"] == [
        tile.name for tile in floor[:5]
    ]
    assert [scene.raycast((x, -3), (0, 1)).entity for x in (1.4, 1.6)] == floor[1:3]


def test_each_tile_keeps_its_friction(game, scene):
    tiles(scene, row(-1, 3), friction=0), tiles(scene, row(4, 12), friction=0.5)
    box = thing(scene, "upright box", size=0.2, y=0.1, velocity=(5, 0))
    game.step(120)
    assert box.x == approx(3.5 + 25 / 9.81, abs=0.15)


@pytest.mark.parametrize("how", ["destroy", "move", "disable", "layer", "filter"])
def test_a_tile_that_goes_bares_its_neighbours_sides(game, scene, how):
    floor = tiles(scene, row(-3, 3))
    tiles(scene, row(-3, 3, -1.5))
    ball = thing(scene, "circle", x=-1, y=0.2, size=0.4, velocity=(1, 0), friction=0, ignores="air")
    game.step(60)
    ball.body2d.velocity = 0, 0
    game.step(60)
    {
        "destroy": floor[3].destroy,
        "move": lambda: setattr(floor[3], "y", 9),
        "disable": lambda: setattr(floor[3].body2d, "enabled", False),
        "layer": lambda: setattr(floor[3].body2d, "layer", "air"),
        "filter": lambda: scene.filter_contacts(lambda a, b, _: floor[3] not in (a, b)),
    }[how]()
    game.step(40)
    ball.body2d.velocity = 2, 0
    game.step(40)
    assert ball.position == approx((0.3, -0.8, 0), abs=0.02)


def test_a_tile_that_fills_a_gap_joins_the_floor(game, scene):
    tiles(scene, row(-2, 1) + row(3, 9))
    box = thing(scene, "upright box", x=1, y=0.8, friction=0)
    game.step(90)
    tiles(scene, row(2, 2))
    box.body2d.velocity = 3, 0
    game.step(60)
    assert box.x == approx(4, abs=0.01)


@pytest.mark.parametrize("merged", [False, True])
def test_tiles_that_move_together_are_one_platform(game, scene, merged):
    tiles(scene, row(-2, 9), merged, "kinematic", velocity=(-1, 0.5))
    box = thing(scene, "upright box", y=0.8, velocity=(3, 0), friction=0)
    game.step(90)
    assert box.position == approx((4.5, 1.25, 0), abs=0.01)


def test_a_one_way_platform_of_tiles_is_smooth_on_top(game, scene, listen):
    tiles(scene, row(-2, 9))
    box = thing(scene, "upright box", y=-2, velocity=(3, 8), friction=0)
    heard = listen(box)
    scene.filter_contacts(lambda a, b, normal: box.y > 0.45 and box.body2d.velocity.y < 0.1)
    game.step(40)
    assert heard == []
    game.step(110)
    assert box.position == approx((7.5, 0.5, 0), abs=0.01)


def test_a_merged_tile_can_be_dug_out(game, scene, listen):
    floor = tiles(scene, row(-2, 2), merged=True)
    stays, falls = thing(scene, "circle", x=-2), thing(scene, "circle", x=1, size=0.9)
    heard = listen(stays)
    game.step(30)
    floor[3].destroy()
    game.step(60)
    assert (stays.y, len(heard)) == (approx(0.5, abs=0.01), 1)
    assert falls.y < -3


def test_a_wedge_does_not_work_its_way_out_through_a_corner(game, scene):
    for size, center in (((6, 0.02), (3, 0)), ((0.02, 6), (0, 3))):
        scene.add(fl.Object(body2d=fl.Body2D("static", size=size, center=center)))
    wedge = fl.Body2D(points=[(-0.4, -0.4), (0.6, 0), (0, 0.6)], friction=0, lock_rotation=True)
    wedge = scene.add(fl.Object(x=0.3, y=0.3, body2d=wedge))
    scene.gravity = -9, -9, 0
    game.step(120)
    assert wedge.position == approx((0.4, 0.4, 0), abs=0.03)


def test_merged_children_are_solid_as_their_outline(game, scene):
    level = tiles(scene, [*row(-2, 2), (-2, 0.5), (2, 0.5), (2, 1.5)], merged=True)[0].parent
    ball = thing(scene, "circle", y=3)
    game.step(90)
    assert (ball.y, ball.body2d.touching) == (approx(0.5, abs=0.01), [level])
    assert scene.raycast((-2, 5), (0, -1)).distance == approx(4, abs=0.01)
    assert scene.overlap((1.5, -0.5), 0.2) == [level]
