"""Fast 2D bodies: nothing tunnels, bounces keep time, and triggers notice each passage."""

import cmath
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import footlight as fl
from footlight.physics.dim2.sweeps import overlapping_pairs

SHAPES = {
    "circle": {"shape": "circle"},
    "box": {},
    "capsule": {"shape": "capsule", "size": (0.5, 1)},
    "polygon": {"points": [(-0.5, -0.4), (0.5, -0.3), (0.1, 0.5)]},
}
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)
shapes, sizes = st.sampled_from(list(SHAPES)), st.sampled_from([0.01, 0.05, 0.2, 1, 3])
speeds, angles = st.floats(8, 3000), st.floats(0, 360)
frames = st.lists(st.floats(1 / 240, 1 / 25), min_size=1, max_size=4)


@pytest.fixture
def space(scene):
    scene.gravity = 0, 0, 0
    return scene


def thing(scene, shape="circle", size=0.2, at=(0, 0), turn=0, **body):
    body = fl.Body2D(**SHAPES[shape], **body)
    return scene.add(fl.Object(x=at[0], y=at[1], scale=size, rotation=(0, 0, turn), body2d=body))


def slab(scene, x, y=0, size=(0.02, 400), type="static", name="Wall", **body):
    return scene.add(fl.Object(name=name, x=x, y=y, body2d=fl.Body2D(type, size=size, **body)))


def play(game, frames, seconds):
    for dt in itertools.cycle(frames):
        game.advance(dt)
        yield dt
        if (seconds := seconds - dt) <= 0:
            return


@seeded
@given(shapes, sizes, speeds, angles, st.sampled_from([0, 0.5, 1]), frames)
def test_nothing_leaves_a_room_with_thin_walls(shape, size, speed, angle, bounce, frames):
    scene, velocity = fl.Scene(), cmath.rect(speed, math.radians(angle + 45))
    for side, type in ((-4, "static"), (4, "kinematic")):
        slab(scene, side, size=(0.01, 8), type=type)
        slab(scene, 0, side, size=(8, 0.01), type=type)
    velocity = velocity.real, velocity.imag
    shot = thing(scene, shape, size, turn=angle * 7, velocity=velocity, bounce=bounce)
    with fl.Engine(scene) as game:
        for _ in play(game, frames, 0.7):
            assert max(abs(shot.x), abs(shot.y)) < 4


@seeded
@given(shapes, shapes, sizes, sizes, speeds, st.floats(0, 1), frames)
def test_two_bodies_meet_head_on(first, second, size, other_size, speed, share, frames):
    scene, plain = fl.Scene(gravity=(0, 0, 0)), {"lock_rotation": True, "friction": 0}
    a = thing(scene, first, size, (-3, 0), velocity=(speed, 0), mass=1, **plain)
    b = thing(scene, second, other_size, (3, 0), velocity=(-speed * share, 0), mass=2, **plain)
    heard = []
    a.event("contact_begin").add(heard.append)
    with fl.Engine(scene) as game:
        list(play(game, frames, 6 / speed + 0.05))
        assert heard
        assert a.body2d.velocity.x < speed * 0.99
        momentum = a.body2d.velocity + b.body2d.velocity * 2
        assert momentum == approx((speed * (1 - 2 * share), 0), abs=1e-6 * speed)


@seeded
@given(shapes, sizes, speeds, st.booleans(), frames)
def test_a_fast_paddle_sends_a_resting_body_off(shape, size, speed, scripted, frames):
    scene = fl.Scene(gravity=(0, 0, 0))
    paddle = slab(scene, -3, type="kinematic", velocity=(speed * (not scripted), 0))
    ball = thing(scene, shape, size)
    with fl.Engine(scene) as game:
        game.step()
        for dt in play(game, frames, 3 / speed + 0.1):
            if scripted:
                paddle.x += speed * dt
        game.step(9)
        assert ball.x > paddle.x > 0


@pytest.mark.parametrize("spin", [3000, 20000])
def test_a_flipper_hits_a_ball(game, space, spin):
    slab(space, 0, size=(3, 0.05), center=(1.5, 0), type="kinematic", angular_velocity=spin)
    ball = thing(space, size=0.1, at=(1.5, 2), friction=0, bounce=1)
    game.step(2)
    assert ball.body2d.velocity.length() == approx(2 * 2.5 * math.radians(spin), rel=0.05)
    assert ball.body2d.velocity.x < 0 < ball.body2d.velocity.y


def test_a_spinning_rod_does_not_turn_through_a_pin(game, space):
    rod = slab(space, 0, size=(4, 0.05), type="dynamic", angular_velocity=9000)
    thing(space, size=0.05, at=(1, 1), type="static")
    game.step()
    assert abs(rod.body2d.angular_velocity) < 7000


@pytest.mark.parametrize("shape", ["circle", "box", "capsule"])
@pytest.mark.parametrize("speed", [13, 97, 1013])
def test_a_bouncing_body_keeps_its_speed_and_its_time(game, space, listen, shape, speed):
    half = 0.05 if shape == "capsule" else 0.1
    slab(space, -2.01 - half, name="Left"), slab(space, 2.01 + half, name="Right")
    ball = thing(space, shape, velocity=(speed, 3), bounce=1, friction=0)
    heard = listen(ball)
    game.step(60)
    assert ball.x == approx(abs((speed + 6) % 8 - 4) - 2, abs=0.1)
    assert (ball.y, ball.body2d.velocity.length()) == approx((3, math.hypot(speed, 3)))
    if speed < 900:
        hits = [name for event, name in heard if event == "contact_begin"]
        assert hits == (["Right", "Left"] * 99)[: (speed + 2) // 4]


def test_fast_elastic_boxes_neither_gain_nor_lose_energy(game, space):
    for side in (-3, 3):
        slab(space, side), slab(space, 0, side, size=(9, 0.02))
    plain = {"bounce": 1, "friction": 0, "angular_damping": 0, "mass": 1}
    boxes = [
        thing(space, "box", 0.6, (x, 0), 20 * x, velocity=(300, 170 * x), **plain).body2d
        for x in (-1, 0, 1)
    ]
    game.step(15)
    spins = sum(math.radians(box.angular_velocity) ** 2 for box in boxes) * 0.6**2 / 6
    speeds = sum(box.velocity.length() ** 2 for box in boxes)
    assert spins > 1000
    assert speeds + spins == approx(3 * 300**2 + 2 * 170**2, rel=0.02)


def test_small_balls_dropped_from_high_up_stay_on_a_thin_floor(game, scene):
    slab(scene, 0, -0.01, size=(40, 0.02))
    balls = [thing(scene, size=0.05, at=(n, 20 + n / 7)) for n in range(10)]
    game.step(150)
    assert [ball.y for ball in balls] == approx([0.025] * 10, abs=0.003)


def test_a_wall_stops_a_ball_whenever_in_a_step_it_arrives(game, space):
    slab(space, 5, size=(0.2, 40))
    balls = [thing(space, at=(-0.05 * n, n), velocity=(30, 0)) for n in range(10)]
    game.step(40)
    assert [ball.x for ball in balls] == approx([4.8] * 10, abs=0.01)


def test_a_handler_can_ask_how_a_fast_ball_hit(game, space):
    wall, ball = slab(space, 3), thing(space, velocity=(600, 0), bounce=0.5, mass=2)
    seen = []
    ball.event("contact_begin").add(lambda _: seen.extend(ball.body2d.contacts))
    game.step(2)
    [contact] = seen
    assert (contact.other, contact.impulse) == (wall, approx(1800))
    assert (*contact.point, *contact.normal) == approx((2.99, 0, 0, -1, 0, 0), abs=1e-3)
    assert ball.x == approx(2.89 - (20 - 2.89) / 2, abs=1e-3)
    assert ball.body2d.touching == []


@pytest.mark.parametrize("shape", ["circle", "box"])
@pytest.mark.parametrize("type", ["static", "dynamic", "trigger"])
def test_a_near_miss_is_a_miss(game, space, listen, shape, type):
    thing(space, shape, 1, (7, 0.602), type=type)
    heard = listen(shot := thing(space, shape, velocity=(1200, 0)))
    game.step(2)
    assert (shot.position, heard) == (approx((40, 0, 0)), [])


def test_a_fast_ball_passes_its_speed_down_a_row(game, space):
    balls = [thing(space, at=(x, 0), bounce=1) for x in (0, 1, 2, 3)]
    balls[0].body2d.velocity = 900, 0
    game.step()
    assert [ball.body2d.velocity.x for ball in balls] == approx([0, 0, 0, 900], abs=1e-6)


@pytest.mark.parametrize("speed", [1, 4, 20, 1000])
@pytest.mark.parametrize("mass", [1, 100])
def test_a_heavy_crate_does_not_press_a_pebble_through_a_wall(game, space, speed, mass):
    slab(space, 0.06)
    pebble = thing(space, size=0.1)
    crate = thing(space, "box", 1, (-0.7, 0), velocity=(speed, 0), mass=mass)
    game.step(60)
    assert crate.x < pebble.x < 0.06


def test_sweeps_keep_to_layers(game, space):
    slab(space, 2, layer="glass"), slab(space, 3, enabled=False), slab(space, 5)
    shot = thing(space, velocity=(1000, 0), ignores=["glass"])
    game.step(2)
    assert shot.x == approx(4.89, abs=0.01)


@pytest.mark.parametrize("way", [1, -1])
def test_a_one_way_platform_holds_a_fast_ball_from_one_side(game, space, listen, way):
    platform = slab(space, 0, size=(9, 0.05))
    heard = listen(ball := thing(space, at=(0, -3 * way), velocity=(0, 600 * way)))
    space.filter_contacts(lambda a, b, normal: normal.y * (1 if a == platform else -1) > 0.5)
    game.step(3)
    assert ball.y == approx(27 if way > 0 else 0.125, abs=0.01)
    assert heard == [("contact_begin", "Wall")] * (way < 0)


@seeded
@given(shapes, sizes, speeds, st.sampled_from(["dynamic", "kinematic"]), angles, frames)
def test_triggers_notice_each_passage_once_and_in_order(shape, size, speed, type, turn, frames):
    scene, heard = fl.Scene(gravity=(0, 0, 0)), []
    for x in (8, 3):
        gate = slab(scene, x, size=(0.01, 9), type="trigger")
        for event in ("enter", "exit"):
            gate.event(f"trigger_{event}").add(lambda _, it=(event, x): heard.append(it))
    thing(scene, shape, size, turn=turn, type=type, velocity=(speed, 0))
    with fl.Engine(scene) as game:
        list(play(game, frames, 11 / speed + 0.05))
    assert heard == [("enter", 3), ("exit", 3), ("enter", 8), ("exit", 8)]


def test_a_ball_that_bounces_back_through_a_trigger_passes_twice(game, space, listen):
    slab(space, 2)
    heard = listen(slab(space, 1, type="trigger"))
    thing(space, velocity=(1000, 0), bounce=1)
    game.step(3)
    assert [event for event, _ in heard] == ["trigger_enter", "trigger_exit"] * 2


def test_a_trigger_behind_a_wall_hears_nothing(game, space, listen):
    slab(space, 2)
    heard = listen(slab(space, 2.2, type="trigger"))
    thing(space, velocity=(1000, 0))
    game.step(3)
    assert heard == []


@seeded
@given(shapes, speeds, st.sampled_from(["dynamic", "kinematic"]), frames)
def test_a_moving_trigger_notices_a_still_body_once(shape, speed, type, frames):
    scene, heard = fl.Scene(gravity=(0, 0, 0)), []
    beam = slab(scene, 0, size=(0.01, 2), type="trigger")
    for event in ("enter", "exit"):
        beam.event(f"trigger_{event}").add(lambda _, event=event: heard.append(event))
    thing(scene, shape, 0.05, (3.3, 0), type=type)
    with fl.Engine(scene) as game:
        game.step()
        for dt in play(game, frames, 4 / speed + 0.1):
            beam.x += speed * dt
        game.step(2)
    assert heard == ["enter", "exit"]


def test_a_swung_trigger_notices_what_its_tip_passes(game, space, listen):
    heard = listen(sword := slab(space, 0, size=(3, 0.05), center=(1.5, 0), type="trigger"))
    thing(space, size=0.1, at=(2, 1))
    game.step()
    sword.rotation = 0, 0, 120
    game.step(2)
    assert [event for event, _ in heard] == ["trigger_enter", "trigger_exit"]


def test_a_teleport_is_no_passage(game, space, listen):
    heard = listen(gate := slab(space, 1, type="trigger"))
    ball, door = thing(space), thing(space, at=(0, 3), type="kinematic")
    game.step()
    ball.x, door.x = 2, 30
    game.step(2)
    gate.x = 60
    game.step(2)
    assert heard == []


@pytest.mark.parametrize("speed", [1e-4, 0.02, 5000])
def test_no_speed_or_spin_is_too_low_or_too_high(game, space, speed):
    box = thing(space, "box", velocity=(speed, 0), angular_velocity=speed * 9, angular_damping=0)
    game.step(300)
    assert (box.x, box.body2d.angular_velocity) == approx((5 * speed, 9 * speed))


@pytest.mark.parametrize("shape", ["circle", "box"])
def test_a_tiny_body_rests_on_a_thin_floor(game, scene, shape):
    slab(scene, 0, -0.001, size=(9, 0.002))
    grain = thing(scene, shape, 0.004, (0, 0.3))
    game.step(90)
    assert grain.y == approx(0.002, abs=0.0005)


@pytest.mark.parametrize("count", [3, 40, 300])
def test_the_broad_phase_finds_each_overlap_once(count):
    random = np.random.default_rng(count)
    lows = random.uniform(-30, 30, (2, 2, count))
    a, b = (np.concatenate([low, low + random.lognormal(0, 1.5, low.shape)]) for low in lows)
    expected = [
        (i, j)
        for i, (x, y, far_x, far_y) in enumerate(a.T.tolist())
        for j, other in enumerate(b.T.tolist())
        if x <= other[2] and other[0] <= far_x and y <= other[3] and other[1] <= far_y
    ]
    assert sorted(zip(*overlapping_pairs(a, b), strict=True)) == expected


@pytest.mark.parametrize(("y", "passes"), [(4.09, True), (4.11, False), (1.91, True)])
def test_a_round_trigger_notices_a_ball_that_only_grazes_it(game, space, listen, y, passes):
    heard = listen(thing(space, size=2, type="trigger", center=(0, 1.5)))
    thing(space, at=(-7.3, y), type="dynamic", velocity=(500, 0))
    game.step(3)
    assert [event for event, _ in heard] == ["trigger_enter", "trigger_exit"] * passes
