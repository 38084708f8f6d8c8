"""Nothing passes through anything unnoticed, however fast or thin."""

from itertools import cycle, islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import footlight as fl
from footlight.physics.broad_phase import overlapping

SHAPES = {
    "ball": ("sphere", (1, 1, 1)),
    "box": ("cube", (1, 1, 1)),
    "capsule": ("capsule", (1, 1, 1)),
    "cylinder": ("cylinder", (1, 1, 1)),
    "hull": ("sphere", (1, 0.6, 1.5)),
    "rod": ("cube", (0.2, 0.2, 3)),
}
UNEVEN = [1 / 144, 1 / 37, 1 / 60, 1 / 240, 1 / 22]


@pytest.fixture
def scene(game):
    game.scene.gravity = (0, 0, 0)
    return game.scene


def shot(velocity, shape="ball", size=0.1, bounce=0, type="dynamic", **place):
    source, scale = SHAPES[shape]
    body = fl.Body(type, velocity=velocity, bounce=bounce, layer="shots", ignores="shots")
    return fl.Mesh(f"builtin:{source}", scale=fl.Vec3(*scale) * size, body=body, **place)


def drive(entity, by, velocity):
    """Start an entity on an even motion."""
    velocity = fl.Vec3(*velocity)
    if by == "velocity":
        entity.body.velocity = velocity
    elif by == "tween":
        entity.tween(position=entity.position + velocity * 2, seconds=2)
    else:
        event = getattr(entity.scene.events, by)
        event.add(lambda dt: setattr(entity, "position", entity.position + velocity * dt))


@pytest.mark.parametrize("height", [2, 10])
def test_dropped_balls_stay_on_a_plane(game, scene, height):
    scene.gravity = (0, -9.81, 0)
    scene.add(fl.Mesh("builtin:plane", scale=100, body="static"))
    balls = [scene.add(shot((0, 0, 0), x=n, y=height + n * 0.03)) for n in range(10)]
    game.step(120)
    assert [ball.y for ball in balls] == approx([0.05] * 10, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("wall", ["static", "plane", "kinematic", "dynamic"])
def test_a_thin_wall_stops_everything(game, scene, listen, shape, wall):
    if wall == "plane":
        scene.add(fl.Mesh("builtin:plane", x=20, rotation=(0, 0, 90), scale=900, body="static"))
    else:
        scene.add(fl.Mesh(x=20, scale=(0.02, 900, 900), body=fl.Body(wall, mass=1e9)))
    chance, shots = np.random.default_rng(1), []
    for n, (size, speed, bounce) in enumerate(product((0.03, 0.3, 3), (40, 150, 2000), (0, 0.8))):
        place = {"x": chance.uniform(10, 12), "y": n * 9, "rotation": chance.uniform(0, 360, 3)}
        shots.append(scene.add(shot((speed, 0, 0), shape, size, bounce, **place)))
    heard = [listen(it) for it in shots]
    game.step(22)
    assert max(it.x for it in shots) < 20
    assert all(heard)


@pytest.mark.parametrize("speed", [15, 120, 1000])
@pytest.mark.parametrize("wall", ["static", "kinematic"])
def test_a_fast_ball_keeps_its_speed_and_bounces_by_its_bounce(game, scene, speed, wall):
    scene.add(fl.Mesh(x=3, scale=(0.2, 40, 10), body=wall))
    balls = [scene.add(shot((speed, 0, 0), bounce=0.8, x=-n / 7, y=n)) for n in range(10)]
    free = scene.add(shot((speed, 0, 0), y=99))
    game.step(30)
    assert [ball.body.velocity.x for ball in balls] == approx([-0.8 * speed] * 10, rel=0.01)
    assert free.x == approx(speed / 2, rel=1e-4)


def test_a_small_ball_gains_no_height_by_bouncing(game, scene, floor):
    scene.gravity = (0, -9.81, 0)
    ball = scene.add(shot((0, 0, 0), bounce=1, y=2))
    assert max(game.step() or ball.y for _ in range(600)) < 2.05


@pytest.mark.parametrize("kind", ["kinematic", "dynamic", "character"])
@pytest.mark.parametrize("y", [0, -0.4])
def test_a_bullet_hits_what_stands_in_its_way(game, scene, listen, kind, y):
    targets = [scene.add(fl.Mesh(position=(10, 0, n * 5), body=kind)) for n in range(10)]
    bullets = [scene.add(shot((120, 0, 0), position=(n * 0.2, y, n * 5))) for n in range(10)]
    heard = [listen(bullet) for bullet in bullets]
    game.step(20)
    assert [events[0][0] for events in heard] == ["contact_begin"] * 10
    assert all(bullet.x < target.x for bullet, target in zip(bullets, targets, strict=True))


@pytest.mark.parametrize("speed", [60, 1000])
@pytest.mark.parametrize("fast", [False, True])
def test_two_fast_balls_meet_head_on(game, scene, speed, fast):
    def ball(x, y, speed):
        body = fl.Body(velocity=(speed, 0, 0), fast=fast, bounce=1)
        return scene.add(fl.Mesh("builtin:sphere", x=x, y=y, scale=0.3, body=body))

    pairs = [(ball(-5 - 0.21 * n, 10 * n, speed), ball(5, 10 * n, -speed)) for n in range(10)]
    game.step(30)
    assert [left.body.velocity.x for left, _ in pairs] == approx([-speed] * 10, rel=0.01)


def test_a_glancing_shot_sends_a_ball_along_the_line_of_their_centres(game, scene):
    ball = scene.add(fl.Mesh("builtin:sphere", x=5, y=0.05, scale=0.1, body=fl.Body(friction=0)))
    scene.add(shot((200, 0, 0), bounce=1))
    game.step(5)
    assert ball.body.velocity == approx((150, 150 / 3**0.5, 0), rel=0.03, abs=0.5)


@pytest.mark.parametrize("kind", ["static", "kinematic", "dynamic", "character"])
@pytest.mark.parametrize("speed", [30, 1000])
def test_a_near_miss_is_not_deflected(game, scene, kind, speed):
    post = scene.add(fl.Mesh(x=9, body=kind))
    shots = [scene.add(shot((speed, 0, 0), x=-n / 7, z=0.575)) for n in range(10)]
    game.step(30)
    for it in shots:
        assert it.body.velocity == approx((speed, 0, 0), abs=0.01)
    assert post.position == approx((9, 0, 0), abs=1e-3)


@pytest.mark.parametrize("by", ["velocity", "update", "fixed_update", "tween"])
@pytest.mark.parametrize("speed", [30, 900])
@pytest.mark.parametrize("frames", [[1 / 60], [1 / 30], UNEVEN])
def test_a_fast_paddle_hits_resting_balls(game, scene, by, speed, frames):
    paddle = scene.add(fl.Mesh(scale=(0.1, 30, 2), body="kinematic"))
    balls = [scene.add(shot((0, 0, 0), bounce=0.5, x=2 + n * speed / 80, y=n)) for n in range(8)]
    game.step(40)
    drive(paddle, by, (speed, 0, 0))
    for seconds in islice(cycle(frames), 20):
        game.advance(seconds)
    for ball in balls:
        assert ball.body.velocity.x == approx(1.5 * speed, rel=0.1)


def test_a_swung_bat_hits_a_ball_even_as_it_stops(game, scene):
    hands = scene.add(fl.Object())
    scene.add(fl.Mesh(x=1, scale=(2, 0.1, 0.1), body="kinematic"), hands)
    ball = scene.add(shot((0, 0, 0), position=(0.4, 0, -1.5)))
    game.step(2)
    hands.tween(rotation=(0, 90, 0), seconds=0.05)
    game.step(9)
    assert ball.body.velocity == approx((-np.radians(1800) * 1.55, 0, 0), abs=8)


def test_a_teleported_body_hits_and_passes_nothing(game, scene, listen):
    ball, gate = scene.add(shot((0, 0, 0), x=10)), scene.add(fl.Mesh(x=20, body="trigger"))
    kinds = "kinematic", "dynamic", "character", "trigger"
    heard, movers = (listen(gate), listen(ball)), [fl.Mesh(body=kind) for kind in kinds]
    for n, mover in enumerate(movers):
        scene.add(mover)
        game.step(2)
        mover.x = 40 + 5 * n
        assert scene.overlap((mover.x, 0, 0), 0.1, triggers=True) == [mover]
        game.step(3)
    assert (heard, ball.x) == (([], []), 10)


@pytest.mark.parametrize("ground", ["static", "plane", "kinematic", "dynamic"])
@pytest.mark.parametrize("speed", [60, 1000])
def test_a_fast_character_stops_at_floors_and_walls(game, scene, ground, speed):
    source, kind = ("plane", "static") if ground == "plane" else ("cube", ground)
    for place in ({"y": -20}, {"x": 50, "rotation": (0, 0, 90)}):
        body = fl.Body(kind, mass=1e9)
        scene.add(fl.Mesh(f"builtin:{source}", scale=(30, 0.02, 30), body=body, **place))
    faller, dasher = (
        scene.add(fl.Mesh("builtin:capsule", x=x, body=fl.Body("character", velocity=velocity)))
        for x, velocity in ((0, (0, -speed, 0)), (30, (speed, 0, 0)))
    )
    game.step(40)
    assert (faller.y, dasher.x) == approx((-19, 49.5), abs=0.03)
    assert faller.body.grounded


def test_a_filter_lets_a_bullet_through_one_wall_and_not_the_next(game, scene):
    walls = [scene.add(fl.Mesh(x=x, scale=(0.1, 9, 9), body="static")) for x in (3, 4)]
    bullet = scene.add(shot((600, 0, 0)))
    scene.filter_contacts(lambda a, b, normal: walls[0] not in (a, b))
    game.step(5)
    assert bullet.x == approx(3.9, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "by"),
    [
        ("dynamic", "velocity"),
        ("character", "velocity"),
        *product(["kinematic"], ["velocity", "update", "fixed_update", "tween"]),
        *product(["trigger"], ["update", "fixed_update", "tween"]),
    ],
)
@pytest.mark.parametrize("speed", [20, 60, 1000])
@pytest.mark.parametrize("frames", [[1 / 60], UNEVEN])
def test_a_trigger_notices_each_passage_once(game, scene, listen, kind, by, speed, frames):
    still = "kinematic" if kind == "trigger" else "trigger"
    gates = [scene.add(fl.Mesh(x=2 + n * speed / 97, scale=0.1, body=still)) for n in range(12)]
    beside = scene.add(fl.Mesh(x=3, z=0.2, scale=0.1, body=still))
    heard = [listen(gate) for gate in (*gates, beside)]
    mover = scene.add(fl.Mesh("builtin:sphere", name="It", scale=0.1, body=kind))
    game.step()
    drive(mover, by, (speed, 0, 0))
    for seconds in islice(cycle(frames), 25):
        game.advance(seconds)
    assert heard == [[("trigger_enter", "It"), ("trigger_exit", "It")]] * 12 + [[]]


def test_a_swung_trigger_notices_what_it_passes(game, scene, listen):
    hands = scene.add(fl.Object())
    heard = listen(scene.add(fl.Mesh(x=1, scale=(2, 0.05, 0.05), body="trigger"), hands))
    scene.add(shot((0, 0, 0), name="Apple", position=(1.3, 0, -1.3)))
    game.step(40)
    hands.tween(rotation=(0, 90, 0), seconds=0.05)
    game.step(9)
    assert heard == [("trigger_enter", "Apple"), ("trigger_exit", "Apple")]


def test_a_trigger_behind_a_shield_hears_nothing(game, scene, listen):
    scene.add(fl.Mesh(x=3, scale=(0.1, 2, 2), body=fl.Body(mass=1e6)))
    heard = listen(scene.add(fl.Mesh(x=4, scale=(0.1, 1, 1), body="trigger")))
    scene.add(shot((600, 0, 0)))
    game.step(5)
    assert heard == []


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(0, 120), st.integers(0, 120))
def test_the_broad_phase_finds_each_overlap_once(seed, count, others):
    chance = np.random.default_rng(seed)
    a, b = (np.sort(chance.integers(0, 9, (n, 2, 3)), axis=1) * 1.0 for n in (count, others))
    meets = ((a[:, None, 0] <= b[:, 1]) & (a[:, None, 1] >= b[:, 0])).all(axis=2)
    assert sorted(zip(*overlapping(a, b), strict=True)) == [*zip(*meets.nonzero(), strict=True)]


@pytest.mark.parametrize("kinds", [("trigger", "kinematic"), ("kinematic", "trigger")])
@pytest.mark.parametrize("by", ["update", "fixed_update"])
def test_the_first_move_of_a_fast_motion_counts_once(game, scene, listen, key, by, kinds):
    heard = [listen(scene.add(fl.Mesh(x=x, **{key: kinds[0]}))) for x in (0, 5, 10, 20)]
    mover = scene.add(fl.Mesh(name="It", scale=0.1, **{key: kinds[1]}))
    game.step(2)
    drive(mover, by, (600, 0, 0))
    game.step(9)
    assert heard == [[("trigger_enter", "It"), ("trigger_exit", "It")]] * 4


@pytest.mark.parametrize("seed", range(3))
def test_nothing_leaves_a_room_of_thin_walls(game, scene, seed):
    chance = np.random.default_rng(seed)
    for axis, side in product(np.eye(3), (-2, 2)):
        scene.add(fl.Mesh(position=axis * side, scale=4.1 - 4.08 * axis, body="static"))
    things = []
    for shape in [*SHAPES] * 4:
        place = {"position": chance.uniform(-1.5, 1.5, 3), "rotation": chance.uniform(0, 360, 3)}
        velocity, size = chance.normal(0, 150, 3), chance.uniform(0.05, 0.4)
        things.append(scene.add(shot(velocity, shape, size, 0.9, **place)))
        things[-1].body.ignores = ()
    for _ in range(60):
        game.step()
        assert np.abs([it.position for it in things]).max() < 2


def test_a_paddle_does_not_carry_a_body_along_a_locked_axis(game, scene):
    scene.add(fl.Mesh(scale=(0.1, 2, 2), body=fl.Body("kinematic", velocity=(300, 0, 0))))
    post = scene.add(fl.Mesh(x=7, body=fl.Body(lock_position=["x"])))
    game.step(5)
    assert post.x == 7
