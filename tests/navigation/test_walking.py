import math
from random import Random

import numpy as np
import pytest
from navigation.levels import (
    across,
    all_arrived,
    block,
    ground,
    person,
    seconds_until,
    two_storeys,
    wall_with_doors,
)

import footlight as fl
from footlight.physics.dim3.character import Character


def heard(entity):
    events = []
    for name in "arrive", "blocked":
        entity.event(name).add(lambda name=name: events.append(name))
    return events


@pytest.mark.parametrize("speed", [0.5, 3, 12])
def test_it_walks_at_its_speed_and_stops_on_the_point(speed):
    hero = person(scene := ground(60), 0, 0)
    with fl.Engine(scene) as game:
        events = heard(hero)
        hero.body.walk_to((2 * speed, 0, 0), speed=speed, face="-z")
        game.step(60)
        assert hero.body.velocity == pytest.approx((speed, 0, 0), abs=0.01)
        assert hero.forward == pytest.approx((1, 0, 0), abs=0.04)
        game.step(100)
        assert across(hero, (2 * speed, 0, 0)) < 0.05 and events == ["arrive"]
        assert hero.body.walk_status == "arrived" and hero.body.path == []


def test_it_climbs_to_the_floor_above_and_comes_down_at_uneven_frame_times():
    hero, random = person(scene := two_storeys(), 2, -4), Random(1)
    with fl.Engine(scene) as game:
        for floor in 3, 0:
            walk, start = hero.body.walk_to((2, floor, -4), 4), scene.time
            while not walk.done and scene.time < start + 7:
                game.advance(random.choice([0.001, 0.007, 0.02, 0.11]))
            assert walk.arrived and hero.position.distance((2, floor + 0.9, -4)) < 0.15


def test_it_climbs_blocks_as_high_as_its_step_height():
    scene = ground()
    for n in range(3):
        block(scene, (n, 0, -2), (6, n + 1, 2))
    hero = person(scene, -3, 0, body=fl.Body("character", step_height=1.1))
    with fl.Engine(scene) as game:
        hero.body.walk_to((4, 3, 0))
        seconds_until(game, all_arrived([hero]), 5)
        assert hero.y == pytest.approx(3.9, abs=0.01)


def test_it_winds_up_a_spiral_stair_that_is_one_body():
    scene = ground()
    tower = scene.add(fl.Object(body="static"))
    scene.add(fl.Mesh("builtin:cylinder", parent=tower, y=5, scale=(1, 10, 1)))
    for n in range(40):
        arm = scene.add(fl.Object(parent=tower, y=0.18 * (n + 1), rotation=(0, 18 * n, 0)))
        scene.add(fl.Mesh(parent=arm, position=(1.3, -0.05, 0), scale=(1.8, 0.1, 0.8)))
    hero = person(scene, 5, 5)
    with fl.Engine(scene) as game:
        for goal in (1.3, 3.78, 0), (5, 0, 5):
            hero.body.walk_to(goal, 3)
            seconds_until(game, all_arrived([hero]), 8)
            assert hero.position.distance(goal) == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize("scale", [0.1, 10])
def test_mice_and_giants(scale):
    scene = ground(20 * scale)
    block(scene, (0, 0, -3 * scale), (0.3 * scale, 3 * scale, 3 * scale))
    hero = person(scene, -2 * scale, 0, 0.9 * (scale - 1), scale=fl.Vec3(0.6, 1.8, 0.6) * scale)
    with fl.Engine(scene) as game:
        hero.body.walk_to((2 * scale, 0, 0), 3 * scale)
        seconds_until(game, all_arrived([hero]), 5)


def test_on_level_ground_it_still_falls_is_thrown_and_steps_on_loose_things():
    scene = fl.Scene()
    tiles = [block(scene, (x, -1, -3), (x + 4, 0, 3)) for x in range(0, 20, 4)]
    block(scene, (5, 0, -1), (6.5, 0.2, 1), body=fl.Body(mass=50))
    hero = person(scene, 1, 0)
    with fl.Engine(scene) as game:
        hero.body.walk_to((19, 0, 0), 3)
        seconds_until(game, lambda: hero.x > 5.6, 3)
        assert hero.y == pytest.approx(1.1, abs=0.02)
        seconds_until(game, lambda: hero.x > 9, 3)
        assert hero.body.ground == tiles[2] and hero.body.jump(1)
        game.step(25)
        assert hero.y > 1.8
        seconds_until(game, lambda: hero.x > 13.5, 3)
        tiles[3].y = -5
        game.step(20)
        assert hero.y < 0.6


def hills():
    z, x = np.mgrid[-16:16:65j, -16:16:65j]
    scene = fl.Scene()
    land = scene.add(fl.Terrain(0.5 + np.sin(x / 5) * np.cos(z / 6) / 2, size=(32, 4, 32)))
    return scene, land, person(scene, -6, 1, y=land.height_at(-6, 1) + 0.05)


def test_on_terrain_it_keeps_to_the_ground_with_few_shape_casts(monkeypatch):
    scene, land, hero = hills()
    with fl.Engine(scene) as game:
        hero.body.walk_to((12, land.height_at(12, 1), 1), 3)
        game.step(30)
        casts, events, cast = [], [], Character._cast_down
        monkeypatch.setattr(Character, "_cast_down", lambda *a: casts.append(1) or cast(*a))
        hero.event("contact_end").add(events.append)
        for _ in range(120):
            game.step()
            assert hero.y - 0.9 == pytest.approx(land.height_at(hero.x, hero.z), abs=0.03)
            assert hero.body.ground == land and hero.body.touching == [land]
            [[own], [lands]] = hero.body.contacts, land.body.contacts
            assert own.normal.y > 0.9 and lands.normal.y < -0.9
        assert hero.x > 1 and len(casts) < 10 and not events


@pytest.mark.parametrize("how", ["jump", "teleport", "lower", "destroy", "disable"])
def test_on_terrain_it_still_leaves_the_ground(how):
    scene, land, hero = hills()
    with fl.Engine(scene) as game:
        hero.body.walk_to((12, land.height_at(12, 1), 1), 3)
        game.step(60)
        y = hero.y
        if how == "jump":
            hero.body.jump(2)
        elif how == "teleport":
            hero.y += 5
        elif how == "lower":
            land.y -= 5
        elif how == "destroy":
            land.destroy()
        else:
            land.enabled = False
        game.step(25)
        assert not hero.body.grounded and hero.body.touching == []
        assert hero.y > y + 1.5 if how in ("jump", "teleport") else hero.y < y - 0.6
        if how not in ("destroy", "disable"):
            seconds_until(game, lambda: hero.body.touching == [land], 2)


def test_on_terrain_it_can_be_disabled_and_taken_over():
    scene, land, hero = hills()
    with fl.Engine(scene) as game:
        hero.body.walk_to((12, land.height_at(12, 1), 1), 3)
        game.step(60)
        hero.enabled = False
        game.step(2)
        assert land.body.touching == []
        hero.enabled = True
        game.step(30)
        assert land.body.touching == [hero]
        hero.body.walk((1, 0, 0))
        game.step(10)
        assert len(hero.body.contacts) == 1 and hero.body.jump(2)
        game.step(10)
        assert land.body.touching == []


def test_on_terrain_it_still_fires_triggers_pushes_and_is_stopped():
    scene, land, hero = hills()
    zone = block(scene, (-4, -5, -3), (-3, 9, 5), body="trigger")
    at = -1, land.height_at(-1, 1) + 0.5, 1
    crate = scene.add(fl.Mesh(position=at, body=fl.Body(mass=1)))
    with fl.Engine(scene) as game:
        hero.body.walk_to((12, land.height_at(12, 1), 1), 3)
        seconds_until(game, lambda: zone in hero.body.touching, 2)
        seconds_until(game, lambda: crate.x > 0, 3)
        crate.destroy()
        game.step(30)
        wall = hero.x + 1
        block(scene, (wall, -5, -20), (wall + 0.02, 9, 20))
        game.step()
        hero.body.velocity = 60, 0, 0
        for _ in range(20):
            game.step()
            assert hero.x < wall - 0.25


def test_awaiting_tells_whether_it_arrived():
    class Guard(fl.Mesh):
        body, scale = "character", (0.6, 1.8, 0.6)

        async def on_start(self):
            self.log = []
            for goal in (-3, 0, 3), (5, 0, 0), (-3, 0, 0), (-9, 0, 9):
                self.log.append(await self.body.walk_to(goal))

    wall_with_doors(scene := ground())
    guard = scene.add(Guard(position=(-5, 2, 0)))
    with fl.Engine(scene) as game:
        seconds_until(game, lambda: len(guard.log) == 3, 4)
        guard.body.stop()
        game.step(20)
        assert guard.log == [True, False, True, False]
        assert guard.body.walk_status == "idle" and guard.body.velocity.length() < 1e-3


def test_walk_takes_over():
    hero = person(scene := ground(), 0, 0)
    with fl.Engine(scene) as game:
        walk = hero.body.walk_to((8, 0, 0))
        game.step(10)
        hero.body.walk((0, 0, 2))
        assert walk.done and not walk.arrived
        game.step(30)
        assert hero.body.velocity == pytest.approx((0, 0, 2), abs=1e-3)


@pytest.mark.parametrize("how", ["once", "entity each frame", "point each frame", "component"])
def test_it_hunts_a_target_through_rooms(how):
    wall_with_doors(scene := ground(), 6)
    prey, hunter = person(scene, -3, 0), person(scene, -8, -8)
    with fl.Engine(scene) as game:
        events = heard(hunter)
        prey.body.walk_to((5, 0, -5), 5)
        if how == "once":
            hunter.body.walk_to(prey)
        elif how == "component":
            hunter.nav_agent = fl.NavAgent(target=prey)
        for _ in range(600):
            if how == "entity each frame":
                hunter.body.walk_to(prey)
            elif how == "point each frame":
                hunter.body.walk_to(prey.position, stop_distance=0.75)
            game.step()
        assert 0.6 < hunter.distance(prey) < 0.85 and across(prey, (5, 0, -5)) < 0.1
        assert events == ["arrive"]
        if "frame" not in how:
            prey.position = 8, 0.9, 2
            game.step(180)
            prey.destroy()
            game.step(5)
            assert events == ["arrive", "arrive", "blocked"] and hunter.body.walk_status == "idle"


def test_it_replans_when_the_way_closes_and_opens():
    wall_with_doors(scene := ground(), 0, 8)
    hero = person(scene, -6, 0)
    with fl.Engine(scene) as game:
        events = heard(hero)
        hero.body.walk_to((3, 0, 0))
        game.step(20)
        near = block(scene, (-0.1, 0, -0.5), (0.1, 2, 0.5))
        game.step(30)
        assert max(point.z for point in hero.body.path) > 7
        block(scene, (-0.1, 0, 7.5), (0.1, 2, 8.5))
        game.step(90)
        assert events == ["blocked"] and hero.body.velocity.length() < 1e-3
        near.destroy()
        seconds_until(game, all_arrived([hero]), 4)
        assert events == ["blocked", "arrive"]


def test_it_takes_a_shorter_way_that_opens():
    wall_with_doors(scene := ground(), 0, 9)
    door, hero = block(scene, (-0.1, 0, -0.5), (0.1, 2, 0.5)), person(scene, -3, 0)
    with fl.Engine(scene) as game:
        hero.body.walk_to((3, 0, 0))
        game.step(15)
        door.body.enabled = False
        assert seconds_until(game, all_arrived([hero]), 6) < 3


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("z", [-3, 0, 3])
def test_it_pushes_through_a_hinged_door(side, z):
    wall_with_doors(scene := ground(), 0)
    hinge = fl.Joint("hinge", anchor=(0, 0, -0.5), limits=(-100, 100), stiffness=3)
    block(scene, (-0.04, 0.05, -0.46), (0.04, 2, 0.46), body="dynamic", joint=hinge)
    hero = person(scene, 3 * side, 1)
    with fl.Engine(scene) as game:
        hero.body.walk_to((-2 * side, 0, z))
        seconds_until(game, all_arrived([hero]), 6)


def test_it_feels_its_way_around_a_heavy_crate_and_reports_a_shut_gate():
    wall_with_doors(scene := ground(), 0)
    block(scene, (-5, 0, -0.7), (-4, 1.5, 0.7), body=fl.Body(mass=5000))
    gate, hero = (
        block(scene, (-0.1, 0, -0.5), (0.1, 2, 0.5), body="kinematic"),
        person(scene, -7, 0),
    )
    with fl.Engine(scene) as game:
        events = heard(hero)
        hero.body.walk_to((3, 0, 0))
        seconds_until(game, lambda: hero.x > -1, 4)
        game.step(600)
        assert events == ["blocked"]
        gate.y += 2.5
        seconds_until(game, all_arrived([hero]), 4)


def closest_pair(walkers):
    at = np.array([(it.x, it.z) for it in walkers])
    return np.linalg.norm(at[:, None] - at, axis=2)[np.triu_indices(len(at), 1)].min()


def test_two_pass_in_a_corridor_without_touching():
    scene = ground()
    for z in -1.9, 0.9:
        block(scene, (-10, 0, z), (10, 3, z + 1))
    pair = [person(scene, x, 0) for x in (-5, 5)]
    with fl.Engine(scene) as game:
        for it in pair:
            it.body.walk_to((-it.x, 0, 0))
        for _ in range(200):
            game.step()
            assert closest_pair(pair) > 0.6
        assert all_arrived(pair)()


def test_it_walks_around_one_who_stands():
    bystander, hero = person(scene := ground(), 0, 0), person(scene, -4, 0)
    with fl.Engine(scene) as game:
        hero.body.walk_to((4, 0, 0))
        seconds_until(game, all_arrived([hero]), 3)
        assert across(bystander, (0, 0, 0)) < 0.01


def test_it_walks_around_one_who_comes_while_others_go():
    others = [person(scene := ground(), 0, 6), person(scene, 2, 6)]
    hero = person(scene, -6, 0)
    with fl.Engine(scene) as game:
        for it in others:
            it.body.walk_to((it.x, 0, 9))
        hero.body.walk_to((4, 0, 0), face="-z")
        game.step(10)
        others[0].destroy()
        bystander = person(scene, 0, 0)
        game.step(10)
        others[1].enabled = False
        seconds_until(game, all_arrived([hero]), 4)
        assert across(bystander, (0, 0, 0)) < 0.01 and hero.forward.x > 0.9


@pytest.mark.parametrize(("count", "limit"), [(1, 6), (3, 14), (8, 30)])
def test_groups_pass_each_other_through_one_doorway(count, limit):
    wall_with_doors(scene := ground(), 0)
    walkers = [
        person(scene, s * (3 + n // 3), n % 3 - (count > 1)) for n in range(count) for s in (-1, 1)
    ]
    with fl.Engine(scene) as game:
        for it in walkers:
            it.body.walk_to((-1.6 * it.x, 0, 1.6 * it.z))
        seconds_until(game, all_arrived(walkers), limit)
        assert all(abs(it.x) > 3 for it in walkers)


def test_a_ring_crosses_itself():
    scene, angles = ground(), np.linspace(0, math.tau, 20, endpoint=False)
    walkers = [person(scene, 7 * math.cos(a), 7 * math.sin(a)) for a in angles]
    with fl.Engine(scene) as game:
        for it in walkers:
            it.body.walk_to((-it.x, 0, -it.z))
        seconds_until(game, all_arrived(walkers), 9)


@pytest.mark.parametrize("to_entity", [False, True])
def test_a_crowd_at_one_goal_comes_to_rest(to_entity):
    scene = ground()
    walkers = [person(scene, n % 6 - 9, n // 6 * 1.5 - 4) for n in range(30)]
    goal = person(scene, 4, 0) if to_entity else (4, 0, 0)
    with fl.Engine(scene) as game:
        for it in walkers:
            it.body.walk_to(goal)
        seconds_until(game, all_arrived(walkers), 10)
        game.step(30)
        before = [it.position for it in walkers]
        game.step(60)
        assert (
            max(it.position.distance(old) for it, old in zip(walkers, before, strict=True)) < 0.01
        )
        assert max(across(it, (4, 0, 0)) for it in walkers) < 3.6


def test_pausing_and_disabling_hold_it():
    hero = person(scene := ground(), 0, 0)
    with fl.Engine(scene) as game:
        events = heard(hero)
        hero.body.walk_to((6, 0, 0))
        for owner, name, held in (scene, "paused", True), (hero, "enabled", False):
            game.step(20)
            setattr(owner, name, held)
            x = hero.x
            game.step(300)
            assert hero.x == x and hero.body.walk_status == "walking"
            setattr(owner, name, not held)
        game.step(120)
        assert events == ["arrive"]


def test_handlers_may_destroy_walkers_and_bodies_may_change():
    walkers = [person(scene := ground(), 0, 0)] + [person(scene, 0, z) for z in (2, 4, 6)]
    with fl.Engine(scene) as game:
        walks = [it.body.walk_to((3, 0, it.z)) for it in walkers]
        walkers[0].event("arrive").add(lambda: [it.destroy() for it in walkers[:2]])
        game.step(10)
        walkers[2].body.type = "dynamic"
        walkers[3].scale = 1, 1.8, 1
        game.step(120)
        assert all(walk.done for walk in walks) and walks[3].arrived and not walks[2].arrived


def test_bad_orders_are_refused_and_change_nothing():
    hero, crate = person(scene := ground(), 0, 0), scene.add(fl.Mesh(z=5, body="dynamic"))
    with fl.Engine(scene) as game:
        walk = hero.body.walk_to((2, 0, 0))
        for call, message in (
            (lambda: crate.body.walk_to(hero), "needs a 3D character body"),
            (lambda: hero.body.walk_to(hero), "cannot walk to itself"),
            (lambda: hero.body.walk_to((1, math.nan, 0)), "target needs"),
            (lambda: hero.body.walk_to(crate, speed=-1), "speed"),
            (lambda: hero.body.walk_to(crate, face="up"), "face needs"),
        ):
            with pytest.raises(ValueError, match=message):
                call()
        game.step(60)
        assert walk.arrived
