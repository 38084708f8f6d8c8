"""Colliders that other features supply, and the static colliders that they read."""

import numpy as np
import pytest

import footlight as fl
from footlight.scene.colliders import ChunkedCollider, Polygon, Triangles

SIDE = 8


class Strip:
    """Flat ground along +X, in chunks whose heights can be changed."""

    def __init__(self, scene, axes, count, **keywords):
        self.heights, self.built, self.axes = np.zeros(count), [], axes
        self.entity = scene.add(fl.Object(name="Ground", **keywords))
        self.colliders, self.row = scene.world.colliders, scene.row_of(self.entity)
        boxes = [[(i * SIDE, -1, -SIDE), ((i + 1) * SIDE, 0, SIDE)] for i in range(count)]
        self.bounds = np.array(boxes, float)[..., :axes]
        self.colliders.set(self.row, ChunkedCollider(self.bounds, self.build))

    def build(self, index):
        self.built.append(index)
        left, right, y = index * SIDE, (index + 1) * SIDE, self.heights[index]
        if self.axes == 2:
            return [Polygon.box(left, y - 1, right, y)]
        corners = [(left, y, -SIDE), (left, y, SIDE), (right, y, SIDE), (right, y, -SIDE)]
        return Triangles(corners, [(0, 1, 2), (0, 2, 3)])

    def lower(self, index, height):
        self.heights[index] = height
        self.bounds[index, :, 1] = height - 1, height
        self.colliders.update(self.row, [index])


@pytest.fixture
def axes(key):
    return 3 if key == "body" else 2


def crate(scene, key, x, y=0.5, **fields):
    return scene.add(fl.Mesh(name="Crate", x=x, y=y, **{key: fields}))


@pytest.mark.parametrize("count", [8, 1000])
def test_a_box_slides_over_chunks_as_on_one_surface(game, scene, key, axes, listen, count):
    ground = Strip(scene, axes, count)
    box = crate(scene, key, 2, friction=0, velocity=(20, 0, 0)[:axes])
    heard = listen(box)
    game.step(120)
    assert (box.x, box.y) == pytest.approx((42, 0.5), abs=0.02)
    assert heard == [("contact_begin", "Ground")]
    [contact] = getattr(box, key).contacts
    assert contact.other == ground.entity and contact.normal.y == pytest.approx(1)
    assert len(ground.built) <= 8


def test_a_fast_body_is_stopped_by_a_chunk_that_was_far_away(game, scene, key, axes):
    Strip(scene, axes, 100)
    box = crate(scene, key, 404, 30, velocity=(0, -600, 0)[:axes])
    game.step(6)
    assert box.y > 0.4


def test_replacing_a_chunk_builds_only_that_and_wakes_what_rests_on_it(
    game, scene, key, axes, listen
):
    ground = Strip(scene, axes, 4)
    box = crate(scene, key, 12)
    game.step(90)
    heard, ground.built = listen(box), []
    ground.lower(1, -2)
    game.step(90)
    assert box.y == pytest.approx(-1.5, abs=0.02) and ground.built == [1]
    assert heard == [("contact_end", "Ground"), ("contact_begin", "Ground")]


def test_queries_load_only_what_they_reach(scene, axes):
    ground = Strip(scene, axes, 1000, y=1, scale=2)
    hit = scene.raycast((8004, 9, 0)[:axes], (0, -1, 0)[:axes])
    assert (hit.entity, round(hit.distance, 3)) == (ground.entity, 8)
    hits = scene.raycasts([(20, 2, 0)[:axes], (-20, 2, 0)[:axes]], (0, -1, 0)[:axes])
    assert hits.hit.tolist() == [True, False]
    assert scene.overlap((168, 1.2, 0)[:axes], 0.5) == [ground.entity]
    assert scene.raycast((1, 1.01, 0)[:axes], (1, -0.01, 0)[:axes])
    assert ground.built == [500, 1, 10, 0]
    assert not scene.raycast((1, 2, 0)[:axes], (0, -1, 0)[:axes], ignore=ground.entity)


def test_its_body_gives_the_settings_and_it_follows_its_entity(game, scene, key, axes):
    ground, down = Strip(scene, axes, 100), ((4, 9, 0)[:axes], (0, -1, 0)[:axes])
    assert scene.raycast(*down, layers="default")
    setattr(ground.entity, key, {"type": "static", "layer": "soil"})
    ground.entity.position = -400, 3, 0
    assert scene.raycast(*down, layers="soil").distance == pytest.approx(6, abs=1e-3)
    assert not scene.raycast(*down, layers="default")
    ground.entity.body = ground.entity.body2d = None
    for enabled in False, True:
        ground.entity.enabled = enabled
        assert bool(scene.raycast(*down)) == enabled
    ground.entity.destroy()
    game.step()
    assert not scene.raycast(*down)


def test_chunks_that_are_left_behind_are_unloaded(game, scene, key, axes):
    ground = Strip(scene, axes, 400)
    box = crate(scene, key, 4)
    scene.overlap((0, 0, 0)[:axes], 4000)
    game.step(30)
    ground.built = []
    assert scene.raycast((804, 9, 0)[:axes], (0, -1, 0)[:axes])
    assert ground.built == [100] and box.y == pytest.approx(0.5, abs=0.02)


def test_a_character_walks_over_chunks(game, scene):
    ground = Strip(scene, 3, 100)
    hero = scene.add(fl.Mesh(x=2, y=0.5, body="character"))
    hero.body.walk((10, 0, 0))
    game.step(180)
    assert hero.x > 30 and hero.body.ground == ground.entity


def test_a_car_drives_over_chunks(game, scene):
    Strip(scene, 3, 100)
    place = {"position": (4, 0.7, 0), "rotation": (0, -90, 0), "scale": (1.8, 0.7, 4)}
    car = scene.add(fl.Mesh(vehicle={"throttle": 1}, **place))
    game.step(180)
    assert car.x > 40 and car.vehicle.grounded and not car.body.touching


def volume(triangles):
    return np.linalg.det(triangles - triangles.mean(axis=(0, 1))).sum() / 6


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 8),
        ({"shape": "mesh"}, 8),
        ({"shape": "hull"}, 8),
        ({"shape": "sphere"}, 4.19),
        ({"shape": "cylinder"}, 6.28),
        ({"shape": "capsule", "size": (0.5, 1, 0.5)}, 1.31),
        ({"shapes": [{"center": (x, 0, 0), "size": 0.5} for x in (-1, 1)]}, 2),
    ],
)
def test_static_colliders_are_triangles_that_face_outward(scene, fields, expected, mirror):
    scene.add(fl.Mesh(x=5, scale=(2 * mirror, 2, 2), body={"type": "static", **fields}))
    [collider] = scene.world.colliders.watch_static()().values()
    triangles = collider.triangles()
    assert volume(triangles) == pytest.approx(expected, rel=0.08)
    assert collider.bounds.mean(axis=0) == pytest.approx((5, 0, 0))
    assert collider.bounds[:, 0] == pytest.approx(
        (triangles[..., 0].min(), triangles[..., 0].max())
    )


def test_a_watcher_hears_only_of_static_changes(game, scene):
    wall, _ = scene.add(fl.Mesh(body="static")), scene.add(fl.Mesh(y=9, body="dynamic"))
    ground, changes = Strip(scene, 3, 100, y=-5), scene.world.colliders.watch_static()
    assert len(changes()) == 101
    wall.body.friction = 0.1
    game.step(5)
    assert changes() == {}
    wall.x = 3
    [(key, moved)] = changes().items()
    assert moved.bounds[:, 0].tolist() == [2.5, 3.5]
    ground.lower(50, -2)
    [chunk] = changes().values()
    assert (chunk.triangles()[..., 1] == -7).all()
    wall.body.type = "kinematic"
    assert changes() == {key: None}
    ground.entity.destroy()
    assert list(changes().values()) == [None] * 100
