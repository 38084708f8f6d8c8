"""Meetings, which 3D and 2D bodies report alike."""

import gc
import weakref

import numpy as np
import pytest
from pytest import approx

import footlight as fl


@pytest.fixture
def add(scene, key):
    def add(name, body, kind=fl.Mesh, parent=None, **place):
        return scene.add(kind(name=name, **{key: body}, **place), parent)

    return add


def test_a_contact_begins_and_ends_for_both(game, add, listen, key):
    floor, box = add("Floor", "static", scale=(9, 1, 9)), add("Box", {"mass": 2}, y=1.3)
    below, above = listen(floor), listen(box)
    game.step(25)
    body = getattr(box, key)
    [contact] = body.contacts
    assert (contact.other, body.touching) == (floor, [floor])
    assert contact.normal == approx((0, 1, 0), abs=1e-3)
    assert contact.point == approx((0, 0.5, 0), abs=0.05)
    assert contact.impulse == approx(2 * 9.81 / 60, rel=0.3)
    assert getattr(floor, key).contacts[0].normal == approx((0, -1, 0), abs=1e-3)
    game.step(200)
    box.y = 9
    game.step(2)
    assert above == [("contact_begin", "Floor"), ("contact_end", "Floor")]
    assert below == [("contact_begin", "Box"), ("contact_end", "Box")]


def test_a_trigger_notices_what_moves_and_stops_nothing(game, add, listen):
    zone, box = add("Zone", "trigger"), add("Box", "dynamic", y=2)
    add("Wall", "static", x=0.7, scale=(0.5, 1, 1))
    add("Other zone", "trigger", x=-0.8)
    box.scale = 0.5
    door = add("Door", "kinematic", y=3, x=-3, scale=0.2)
    heard = listen(zone)
    game.step(70)
    door.position = (0, 0, 0)
    game.step(3)
    assert heard == [("trigger_enter", "Box"), ("trigger_exit", "Box"), ("trigger_enter", "Door")]


def test_a_moved_trigger_finds_a_sleeping_body(game, add, listen):
    add("Floor", "static", scale=(9, 1, 9))
    heard, zone = listen(add("Box", "dynamic", y=1)), add("Zone", "trigger", y=9)
    game.step(300)
    zone.y = 1.5
    game.step(2)
    assert heard[1:] == [("trigger_enter", "Zone")]


def test_a_trigger_rides_on_its_parent(game, add, listen):
    carrier = add("Carrier", "dynamic", y=3)
    add("Probe", "trigger", parent=carrier, x=3)
    heard = listen(add("Target", "kinematic", x=3))
    game.step(70)
    assert heard == [("trigger_enter", "Probe"), ("trigger_exit", "Probe")]


@pytest.mark.parametrize("bullet_first", [True, False])
def test_a_body_that_destroys_itself_is_still_heard_of(game, add, bullet_first):
    heard = []

    class Bullet(fl.Mesh):
        def on_contact_begin(self, other):
            self.destroy()

    class Target(fl.Mesh):
        def on_contact_begin(self, other):
            heard.append(("begin", type(other), other.name))

        def on_contact_end(self, other):
            heard.append(("end", type(other), other.name))

    makers = [lambda: add("Shot", "dynamic", Bullet, y=1.5), lambda: add("", "static", Target)]
    made = [make() for make in (makers if bullet_first else reversed(makers))]
    game.step(40)
    assert heard == [("begin", Bullet, "Shot"), ("end", Bullet, "Shot")]
    assert sum(entity.alive for entity in made) == 1


def test_a_coin_goes_at_once_and_is_collected_once(game, add, listen):
    taken = []

    class Coin(fl.Mesh):
        def on_trigger_enter(self, other):
            self.destroy()
            taken.append(self.alive)

    add("Coin", "trigger", Coin, scale=(5, 1, 1))
    heard = [listen(add("Box", "dynamic", x=x, y=1.5)) for x in (-1, 1)]
    game.step(40)
    assert taken == [False]
    assert sorted(heard) == [[], [("trigger_enter", "Coin"), ("trigger_exit", "Coin")]]


def test_changing_a_body_keeps_its_contacts_but_disabling_it_ends_them(game, add, listen, key):
    add("Floor", "static", scale=(9, 1, 9))
    box = add("Box", "dynamic", y=1)
    heard, body = listen(box), getattr(box, key)
    game.step(10)
    body.friction, box.color = 0.9, "red"
    game.step(10)
    assert heard == [("contact_begin", "Floor")]
    body.enabled = False
    game.step(10)
    assert (heard[1:], box.y) == ([("contact_end", "Floor")], approx(1, abs=0.02))
    body.enabled = True
    game.step(10)
    setattr(box, key, None)
    game.step(2)
    assert heard[2:] == [("contact_begin", "Floor"), ("contact_end", "Floor")]


def test_absurd_numbers_do_not_stop_the_game(game, scene, add, key):
    add("Floor", "static", scale=(9, 1, 9))
    box = add("Box", {"mass": 1e-6}, y=1)
    for _ in range(5):
        getattr(box, key).apply_impulse((1e30, -1e30), at=(3, 1))
        game.step(5)
    add("Far", "dynamic", x=1e29)
    game.step(5)
    assert abs(box.x) <= 1e30


def test_a_filter_makes_a_platform_that_holds_only_from_above(game, scene, add, listen, key):
    platform = add("Platform", "static", scale=(9, 0.2, 9))
    heard = listen(ball := add("Ball", {"velocity": (0, 9, 0)[: 3 if key == "body" else 2]}, y=-2))
    scene.filter_contacts(lambda a, b, normal: ball.y > 0.5 and getattr(ball, key).velocity.y < 0.1)
    game.step(25)
    assert (ball.y > 0.6, heard) == (True, [])
    game.step(80)
    assert (ball.y, heard) == (approx(0.6, abs=0.02), [("contact_begin", "Platform")])
    scene.filter_contacts(lambda a, b, normal: normal.y * (1 if a == platform else -1) < 0.99)
    getattr(ball, key).velocity = 0, 0.1
    game.step(8)
    assert (ball.y < 0.58, heard[1:]) == (True, [("contact_end", "Platform")])
    scene.filter_contacts(None)
    game.step(60)
    assert (ball.y, len(heard)) == (approx(0.6, abs=0.02), 3)


@pytest.mark.parametrize("deed", ["destroy", "remove", "move", "add", "push", "ask"])
def test_what_a_filter_does_to_bodies_waits_or_is_refused(tmp_path, key, deed):
    scene = fl.Scene()
    scene.add(fl.Mesh(scale=(9, 1, 9), **{key: "static"}))
    box = scene.add(fl.Mesh(y=1.1, **{key: "dynamic"}))
    deeds = {
        "destroy": box.destroy,
        "remove": lambda: setattr(box, key, None),
        "move": lambda: setattr(box, "x", 20),
        "add": lambda: scene.add(fl.Mesh(x=20, **{key: "static"})),
        "push": lambda: getattr(box, key).apply_impulse((1, 0)),
        "ask": lambda: scene.overlap((0, 0, 0)[: 3 if key == "body" else 2], 1),
    }
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as game:
        scene.filter_contacts(lambda *_: deeds[deed]())
        game.step(20)
        refusals = ["can only read" in fault.message for fault in game.diagnostics]
    assert refusals == [True] * (deed in ("push", "ask"))
    assert not box.alive if deed == "destroy" else box.x == approx(20 * (deed == "move"), abs=0.1)


@pytest.mark.parametrize("event", ["fixed_update", "update"])
def test_a_kinematic_body_moves_evenly_whichever_handler_moves_it(game, scene, add, event):
    lift, seen, drawn = add("Lift", "kinematic", x=0.1), [], []

    def move(dt):
        seen.append(lift.x)
        lift.x += 3 * dt
        lift.rotation = 0, 0, lift.rotation.z + 90 * dt

    getattr(scene.events, event).add(move)
    for _ in range(40):
        game.advance(1 / 144)
        drawn.append((lift.x, lift.rotation.z))
    assert np.diff(drawn[5:], axis=0) == approx(np.tile((3 / 144, 90 / 144), (34, 1)), rel=1e-3)
    assert np.diff(seen) == approx(3 / (144 if event == "update" else 60), rel=1e-12)
    lift.y = 2
    game.advance(1 / 144)
    assert lift.y == 2


def test_a_filtered_scene_is_freed(game, add):
    add("Box", "dynamic")
    game.scene.filter_contacts(print)
    game.step()
    spaces = [
        weakref.ref(s._space) for s in game.scene.world.systems.values() if vars(s).get("_space")
    ]
    game.load(fl.Scene())
    gc.collect()
    assert [space() for space in spaces] == [None]
