"""Meetings, which 3D and 2D bodies report alike."""

import pytest
from pytest import approx

import footlight as fl


@pytest.fixture(params=["body", "body2d"])
def key(request):
    return request.param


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
