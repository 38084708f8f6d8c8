"""The 2D character, and one-way platforms."""

import math
from itertools import cycle

import numpy as np
import pytest
from saved_games import Saved

import footlight as fl
from footlight.scene.colliders import ChunkedCollider, Polygon


def block(scene, left, bottom, right, top, type="static", name="Block", **fields):
    size = right - left, top - bottom, 1
    middle = (left + right) / 2, (bottom + top) / 2, 0
    return scene.add(
        fl.Mesh(name=name, position=middle, scale=size, body2d={"type": type} | fields)
    )


def polygon(scene, *points, **fields):
    return scene.add(fl.Object(body2d=fl.Body2D("static", points=points, **fields)))


def walker(game, x=0, feet=0, **fields):
    body = fl.Body2D("character", **fields)
    hero = game.scene.add(fl.Mesh(name="Hero", x=x, y=feet + 0.5, scale=(0.8, 1, 1), body2d=body))
    game.step(6)
    return hero


def trace(game, hero, steps):
    rows = []
    for _ in range(steps):
        game.step()
        rows.append((hero.x, hero.y - 0.5, hero.body2d.grounded))
    return np.array(rows).T


@pytest.fixture
def ground(scene):
    return block(scene, -50, -1, 50, 0, name="Ground")


@pytest.mark.parametrize("speed", [0.3, 6, -40])
def test_it_walks_over_tiles_at_an_even_speed(game, scene, speed):
    for x in range(-60, 12):
        block(scene, x, -1, x + 1, 0)
    hero = walker(game, x=0.5, acceleration=1e6)
    hero.body2d.walk(speed)
    x, feet, grounded = trace(game, hero, 80)
    assert np.diff(x) == pytest.approx(speed / 60) and grounded.all()
    assert feet == pytest.approx(0, abs=0.004)


def test_it_slides_down_a_wall_of_tiles_that_it_pushes_against(game, scene, ground):
    for y in range(12):
        block(scene, 1, y, 2, y + 1)
    hero = walker(game, x=0.5, feet=10)
    hero.body2d.walk((8, 1))
    x, feet, _ = trace(game, hero, 70)
    assert np.diff(feet, 2) == pytest.approx(-9.81 / 3600, abs=1e-6)
    assert x[10:] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("speed", [1, 5, 15])
@pytest.mark.parametrize("degrees", [20, 45])
def test_it_keeps_to_the_ground_over_a_hill(game, scene, ground, degrees, speed, one_way):
    top = 2 * math.tan(math.radians(degrees))
    polygon(scene, (1, 0), (3, 0), (3, top), one_way=one_way)
    block(scene, 3, 0, 4, top, one_way=one_way)
    polygon(scene, (4, 0), (6, 0), (4, top), one_way=one_way)
    hero = walker(game, acceleration=1e6)
    hero.body2d.walk(speed)
    x, feet, grounded = trace(game, hero, 440 // speed)
    assert grounded.all() and np.diff(x) == pytest.approx(speed / 60, abs=1e-3)
    assert feet == pytest.approx(np.interp(x, (0.6, 2.6, 4.4, 6.4), (0, top, top, 0)), abs=0.02)


def test_it_stands_still_on_a_slope_and_slides_off_a_steep_one(game, scene, ground):
    polygon(scene, (0, 0), (8, 0), (8, 6))
    polygon(scene, (-4, 0), (-8, 0), (-8, 8))
    stander, slider = walker(game, x=4, feet=3.4), walker(game, x=-6, feet=5)
    slider.body2d.walk(-5)
    game.step(150)
    assert stander.x == pytest.approx(4) and stander.body2d.grounded
    x, feet, grounded = trace(game, slider, 30)
    assert grounded.all() and feet.max() < 0.03 and x == pytest.approx(-3.6, abs=0.03)


def test_it_can_jump_out_from_between_steep_slopes(game, scene):
    for side in (1, -1):
        polygon(scene, (0, 0), (3 * side, 0), (3 * side, 6))
    hero = walker(game, x=0.2, feet=2)
    game.step(60)
    assert trace(game, hero, 10)[2].all() and hero.body2d.jump(1)


@pytest.mark.parametrize(("height", "climbs"), [(0.24, True), (0.3, False)])
@pytest.mark.parametrize("speed", [0.4, 6])
def test_steps(game, scene, ground, height, climbs, speed):
    block(scene, 0.6, 0, 40, height)
    hero = walker(game)
    hero.body2d.walk(speed)
    x, feet, grounded = trace(game, hero, 60)
    assert grounded.all() and (x[-1] > 0.3) == climbs
    assert feet[-1] == pytest.approx(height * climbs, abs=0.01)


def test_it_fits_through_a_tunnel_of_its_own_height(game, scene, ground):
    block(scene, 1, 1, 3, 2)
    hero = walker(game)
    hero.body2d.walk(5)
    game.step(60)
    assert hero.x > 4


def test_a_jump_is_as_high_as_asked_and_a_ceiling_ends_it(game, scene, ground, listen):
    hero, landings = walker(game, gravity_scale=3), []
    heard = listen(hero)
    hero.event("land").add(landings.append)
    assert hero.body2d.jump(2) and not hero.body2d.jump(2)
    assert trace(game, hero, 60)[1].max() == pytest.approx(2, abs=0.02)
    assert landings == [pytest.approx(math.sqrt(2 * 3 * 9.81 * 2), rel=0.05)]
    assert heard == [("contact_end", "Ground"), ("contact_begin", "Ground")]
    block(scene, -1, 1.5, 1, 2, name="Roof")
    hero.body2d.jump(2)
    _, feet, grounded = trace(game, hero, 20)
    assert feet.max() == pytest.approx(0.5, abs=0.01) and grounded[-1]
    assert heard.count(("contact_begin", "Roof")) == 1


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("velocity", [(3, 0), (0, 4), (0, -6), (-2, 2)])
def test_it_rides_a_platform_at_uneven_frame_times(game, scene, velocity, one_way):
    lift = block(scene, -1, -0.3, 1, 0, "kinematic", one_way=one_way)
    hero, way = walker(game), fl.Vec3(*velocity)
    scene.events.update.add(lambda dt: setattr(lift, "position", lift.position + way * dt))
    for _, dt in zip(range(90), cycle((0.007, 0.03, 0.016, 0.021))):
        game.advance(dt)
        assert hero.body2d.ground == lift
    way = fl.Vec3()
    game.step(10)
    assert hero.position - lift.position == pytest.approx((0, 0.65, 0), abs=0.01)
    assert hero.body2d.drop() == one_way
    game.step(30)
    assert (hero.y < lift.y) == one_way


def test_a_kinematic_wall_pushes_it_and_a_rising_platform_picks_it_up(game, scene, ground):
    wall = block(scene, -2, 0, -1, 2, "kinematic", velocity=(3, 0))
    lift = block(scene, 19, -0.6, 21, -0.4, "kinematic", velocity=(0, 2), one_way=True)
    hero, other = walker(game), walker(game, x=20)
    hero.body2d.walk(-4)
    game.step(60)
    assert hero.x - wall.x == pytest.approx(0.9, abs=0.02)
    assert other.body2d.ground == lift


@pytest.mark.parametrize("thickness", [0.02, 1])
def test_it_jumps_up_through_a_one_way_platform_and_drops_back(
    game, scene, ground, listen, thickness
):
    ledge = block(scene, -2, 2 - thickness, 2, 2, name="Ledge", one_way=True)
    hero = walker(game)
    heard = listen(ledge)
    assert not hero.body2d.drop()
    hero.body2d.jump(1.8)
    game.step(90)
    assert hero.body2d.ground == ground and heard == []
    hero.body2d.jump(2.3)
    game.step(90)
    assert hero.body2d.ground == ledge and hero.y == pytest.approx(2.5, abs=0.01)
    assert [it.normal for it in hero.body2d.contacts] == [(0, 1, 0)]
    assert hero.body2d.drop()
    game.step(60)
    assert hero.body2d.ground == ground
    assert heard == [("contact_begin", "Hero"), ("contact_end", "Hero")]


def test_it_walks_through_the_side_of_a_one_way_platform(game, scene, ground):
    block(scene, 1, 0.2, 3, 0.6, one_way=True)
    hero = walker(game)
    hero.body2d.walk(5)
    x, feet, _ = trace(game, hero, 60)
    assert x[-1] > 4 and feet.max() < 0.01


@pytest.mark.parametrize("shape", ["box", "circle"])
@pytest.mark.parametrize("speed", [9, 60])
def test_a_dynamic_body_passes_up_through_one_and_lands_on_it(game, scene, listen, shape, speed):
    block(scene, -2, 1.9, 2, 2, name="Ledge", one_way=True)
    fields = fl.Body2D(shape=shape, velocity=(0, speed), gravity_scale=(speed / 9) ** 2)
    heard = listen(ball := scene.add(fl.Mesh(body2d=fields)))
    game.step(150)
    assert ball.y == pytest.approx(2.5, abs=0.02) and heard == [("contact_begin", "Ledge")]


def test_a_box_slides_between_solid_and_one_way_tiles(game, scene):
    for x in range(14):
        block(scene, x, -1, x + 1, 0, one_way=x % 3 > 0)
    box = scene.add(fl.Mesh(x=1, y=0.5, body2d=fl.Body2D(friction=0, velocity=(5, 0))))
    game.step(120)
    assert (box.x, box.y) == pytest.approx((11, 0.5), abs=0.02)


def test_it_pushes_a_crate_as_far_as_a_wall(game, scene, ground, listen):
    block(scene, 6, 0, 7, 3)
    crate = block(scene, 1, 0, 2, 1, "dynamic", name="Crate")
    hero = walker(game)
    heard = listen(hero)
    hero.body2d.walk(4)
    game.step(180)
    assert (hero.x, crate.x, crate.y) == pytest.approx((4.6, 5.5, 0.5), abs=0.03)
    assert heard == [("contact_begin", "Crate")]
    hero.body2d.jump(0.8)
    assert trace(game, hero, 60)[1].max() == pytest.approx(0.8, abs=0.02) and hero.body2d.grounded


def test_it_stands_on_a_crate_and_carries_one(game, scene, ground):
    under = block(scene, -0.5, 0, 0.5, 1, "dynamic")
    hero = walker(game, feet=2)
    over = block(scene, -0.5, 5, 0.5, 6, "dynamic", mass=5)
    game.step(180)
    assert (under.y, hero.y, over.y) == pytest.approx((0.5, 1.5, 2.5), abs=0.05)
    assert hero.body2d.ground == under and np.ptp(trace(game, hero, 60), axis=1).max() < 0.005


def test_characters_block_and_land_on_each_other_and_set_off_triggers(game, scene, ground, listen):
    coin = block(scene, 1, 0, 1.2, 1, "trigger")
    hero, enemy, heard = walker(game), walker(game, x=5), listen(coin)
    hero.body2d.walk(4)
    enemy.body2d.walk(-2)
    game.step(90)
    assert enemy.x - hero.x == pytest.approx(0.8, abs=0.03)
    assert heard == [("trigger_enter", "Hero"), ("trigger_exit", "Hero")]
    for each in hero, enemy:
        each.body2d.walk(0)
    hero.position = enemy.position + fl.Vec3(0, 3, 0)
    game.step(60)
    assert hero.body2d.ground == enemy
    enemy.destroy()
    game.step(60)
    assert hero.body2d.ground == ground


def test_it_comes_out_of_tiles_that_it_was_put_into(game, scene):
    for x in range(-3, 3):
        block(scene, x, -1, x + 1, 0)
    hero = walker(game, feet=-0.5)
    game.step(60)
    assert hero.position == pytest.approx((0, 0.5, 0), abs=0.02) and hero.body2d.grounded


@pytest.mark.parametrize("flip", [{"scale": (-0.8, 1, 1)}, {"rotation": (0, 180, 0)}])
def test_flipping_it_disturbs_nothing(game, ground, listen, flip):
    hero = walker(game)
    heard, [(name, value)] = listen(hero), flip.items()
    setattr(hero, name, value)
    hero.body2d.walk(-3)
    x, feet, grounded = trace(game, hero, 30)
    assert grounded.all() and x[-1] < -1.3 and abs(feet).max() < 0.01 and heard == []
    assert getattr(hero, name) == pytest.approx(value)


def test_it_walks_a_supplied_chain_and_drops_through_its_one_way_part(game, scene):
    chain = [(-2, 0), (2, 0), (4, 1), (6, 1), (12, 1)]
    pieces = [Polygon(chain[n : n + 2], one_way=n == 3) for n in range(4)]
    collider = ChunkedCollider(np.array([[(-2.0, 0), (12, 1)]]), lambda index: pieces)
    scene.world.colliders.set(scene.row_of(scene.add(fl.Object())), collider)
    hero = walker(game)
    hero.body2d.walk(4)
    x, feet, grounded = trace(game, hero, 120)
    assert grounded.all() and x[-1] > 7.5 and feet[-1] == pytest.approx(1, abs=0.01)
    assert hero.body2d.drop()
    assert trace(game, hero, 30)[1, -1] < 0


def test_a_saved_game_goes_on_as_the_first_does(game, scene, ground):
    block(scene, -2, 1, 2, 1.2, "kinematic", one_way=True, velocity=(1, 0.5))
    walker(game, feet=1.3).body2d.walk(1)
    game.step(20)
    saved, ends = Saved(game), []
    for _ in range(2):
        hero = game.scene.find("Hero")
        assert hero.body2d.grounded
        game.step(20)
        assert hero.body2d.drop()
        game.step(20)
        ends.append(hero.position)
        saved.load()
    assert ends[1] == pytest.approx(ends[0], abs=1e-3)


def test_a_contact_filter_lets_it_through(game, scene, ground):
    wall, hero = block(scene, 1, 0, 2, 3), walker(game)
    scene.filter_contacts(lambda a, b, normal: wall not in (a, b))
    hero.body2d.walk(5)
    game.step(60)
    assert hero.x > 4 and hero.body2d.touching == [ground]
