"""Flush tiles act as one slab."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx

import footlight as fl
from footlight.physics.dim3 import seams

CELLS = list(product(range(-2, 24), (-1, 0, 1, 2)))
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE = CORNERS[[corner for a, b, c, d in QUADS for corner in (a, b, c, a, c, d)]]
# Their shape, size, speed and the height that they are dropped from.
MOVERS = [
    *product(["sphere", "cube", "wheel", "cylinder"], [1], [3, 8], [0]),
    *product(["sphere", "cube"], [0.1, 0.5], [8, 25], [0, 0.5]),
]


def soup(corners):
    return fl.MeshData(corners, np.arange(len(corners)).reshape(-1, 3))


def tiles(kind):
    """Return the entities of a floor whose top is at y = 0."""
    if kind == "slab":
        return [fl.Mesh(x=11, y=-0.5, scale=(28, 1, 9), body="static")]
    if kind in ("cubes", "models", "merged"):
        source = soup(CUBE) if kind == "models" else "builtin:cube"
        own = {} if kind == "merged" else {"body": "static"}
        return [fl.Mesh(source, position=(x, -0.5, z), **own) for x, z in CELLS]
    if kind == "planes":
        return [fl.Mesh("builtin:plane", x=x, z=z, body="static") for x, z in CELLS]
    if kind == "bricks":
        rows = [(x, x % 3 * 0.1, z + x % 2 * 0.37) for x, z in CELLS]
        sources = ["builtin:plane", "builtin:cube", "builtin:cube"]
        return [
            fl.Mesh(sources[x % 3], position=(x, -y, z), scale=(1, 2 * y or 1, 1), body="static")
            for x, y, z in rows
        ]
    if kind == "overlapping":
        return [
            fl.Mesh(x=x, y=-0.5, rotation=(0, 7 * x, 0), scale=(4, 1, 4), body="static")
            for x in range(-2, 24, 2)
        ]
    if kind == "compound":
        shapes = [fl.Shape(center=(x, -0.5, z)) for x, z in CELLS]
        return [fl.Object(body=fl.Body("static", shapes=shapes))]
    faces = {"joined": CUBE, "flat mesh": CUBE[18:24]}[kind]
    corners = np.concatenate([faces + (x, -0.5, z) for x, z in CELLS])
    return [fl.Mesh(soup(corners), body="static")]


@cache
def travel(kind, rotation):
    """Return each mover's greatest height, and its last distance and speed as shares."""
    turn = fl.Quat.from_euler(*rotation)
    scene, movers = fl.Scene(gravity=turn * (0, -9.81, 0)), []
    root = scene.add(fl.Object(rotation=rotation))
    level = scene.add(fl.Object(body="static"), root) if kind == "merged" else root
    for tile in tiles(kind):
        scene.add(tile, level)
    for shape, size, speed, drop in MOVERS:
        body = fl.Body(velocity=turn * (speed, 0, 0), bounce=1.4 * drop, layer="a", ignores="a")
        mover = fl.Mesh(
            f"builtin:{shape.replace('wheel', 'cylinder')}",
            position=(0, size / 2 + drop, 0.4),
            rotation=(90 * (shape == "wheel"), 0, 0),
            scale=size,
            body=body.changed(friction=0.5 * (shape in ("sphere", "wheel"))),
        )
        movers.append(scene.add(mover, root))
    with fl.Engine(scene) as game:
        heights = np.max([game.step() or [it.y for it in movers] for _ in range(45)], axis=0)
        ends = [(it.x, it.body.velocity.length()) for it in movers]
    return heights, np.array(ends) / [[speed] for _, _, speed, _ in MOVERS]


@pytest.mark.parametrize(
    "kind",
    [
        "cubes",
        "models",
        "merged",
        "planes",
        "bricks",
        "overlapping",
        "compound",
        "joined",
        "flat mesh",
    ],
)
@pytest.mark.parametrize("rotation", [(0, 0, 0), (70, 20, 10)])
def test_seams_are_not_felt(kind, rotation):
    (heights, ends), (slab_heights, slab_ends) = travel(kind, rotation), travel("slab", rotation)
    assert heights == approx(slab_heights, abs=0.02)
    assert ends == approx(slab_ends, abs=0.04)


@pytest.fixture
def row(scene):
    return [scene.add(fl.Mesh(name=str(x), x=x, y=-0.5, body="static")) for x in range(9)]


def test_contacts_and_rays_name_the_tile(game, scene, row, listen):
    ball = scene.add(fl.Mesh("builtin:sphere", y=0.25, scale=0.5, body=fl.Body(mass=2, friction=0)))
    heard = listen(ball)
    ball.body.velocity = (3, 0, 0)
    game.step(60)
    assert [name for event, name in heard if event == "contact_begin"] == list("0123")
    [contact] = ball.body.contacts
    assert (contact.other, contact.impulse) == (row[3], approx(2 * 9.81 / 60, rel=0.1))
    assert scene.raycast((6, 5, 0), (0, -1, 0)).entity == row[6]
    assert scene.overlap((6, -0.5, 0), 0.1) == [row[6]]


def test_each_tile_keeps_its_own_friction(game, scene, row):
    box = scene.add(fl.Mesh(y=0.1, scale=0.2, body=fl.Body(velocity=(3, 0, 0))))
    for tile in row[:4]:
        tile.body.friction = 0
    game.step(150)
    assert box.x == approx(3.5 + 3**2 / (2 * 0.5 * 9.81), abs=0.15)


@pytest.mark.parametrize("deed", ["destroy", "move", "disable", "layer", "filter"])
def test_a_tile_that_goes_leaves_a_pit_with_walls(game, scene, row, deed):
    body = fl.Body(ignores="ghosts")
    ball = scene.add(fl.Mesh("builtin:sphere", x=4, y=0.2, scale=0.4, body=body))
    game.step(60)
    {
        "destroy": row[4].destroy,
        "move": lambda: setattr(row[4], "z", 9),
        "disable": lambda: setattr(row[4].body, "enabled", False),
        "layer": lambda: setattr(row[4].body, "layer", "ghosts"),
        "filter": lambda: scene.filter_contacts(lambda a, b, _: row[4] not in (a, b)),
    }[deed]()
    game.step(18)
    ball.body.velocity = (3, 1, 0)
    game.step(15)
    assert (ball.x, ball.y < -0.2) == (approx(4.3, abs=0.02), True)


def test_the_corner_beside_a_seam_is_solid(game, scene):
    scene.gravity = (0, 0, 0)
    scene.add(fl.Mesh(y=-0.5, scale=(1, 1, 9), body="static"))
    scene.add(fl.Mesh(x=1, y=-0.5, body="static"))
    body = fl.Body(velocity=(-1, -1, 0), bounce=1)
    ball = scene.add(fl.Mesh("builtin:sphere", position=(1.5, 1, 3), body=body))
    game.step(60)
    assert ball.body.velocity == approx((1, 1, 0), abs=0.02)


@pytest.mark.parametrize("y", [0, -0.2])
def test_a_body_that_starts_inside_the_tiles_comes_out_on_top(game, scene, row, y):
    boxes = [scene.add(fl.Mesh(x=x, y=y, scale=0.6, body="dynamic")) for x in (2, 4.5)]
    game.step(60)
    assert [box.y for box in boxes] == approx([0.3, 0.3], abs=0.01)


def test_a_character_runs_along_a_tiled_wall(game, scene, floor):
    scene.spawn(fl.Mesh(body="static"), [(x, y + 0.5, 1) for x in range(-1, 20) for y in (0, 1)])
    hero = scene.add(fl.Mesh("builtin:capsule", y=1, body="character"))
    hero.body.walk((6, 0, 4))
    game.step(30)
    assert np.diff([game.step() or hero.x for _ in range(90)]) == approx(0.1, abs=0.003)


@pytest.mark.parametrize("shape", ["builtin:cube", "builtin:sphere"])
def test_one_way_tiles_are_one_surface_again_once_a_body_is_through(game, scene, row, shape):
    body = fl.Body(velocity=(0, 8, 0), friction=0)
    mover = scene.add(fl.Mesh(shape, y=-2, scale=0.8, body=body))
    scene.filter_contacts(
        lambda a, b, normal: (
            normal.y * (1 if b == mover else -1) > 0.7 and mover.body.velocity.y < 0.1
        )
    )
    game.step(100)
    mover.body.velocity = (4, 0, 0)
    assert [game.step() or mover.y for _ in range(100)] == approx([0.4] * 100, abs=0.005)
    assert mover.body.velocity == approx((4, 0, 0), abs=0.01)


def test_a_large_level_is_clipped_only_where_bodies_go(game, scene, monkeypatch):
    clipped, exposed = [], seams.exposed
    monkeypatch.setattr(seams, "exposed", lambda *pieces: clipped.append(1) or exposed(*pieces))
    for n, (x, z) in enumerate(product(range(20), repeat=2)):
        depth = 1 + n / 100
        scene.add(fl.Mesh(position=(x, -depth / 2, z), scale=(1, depth, 1), body="static"))
    box = scene.add(fl.Mesh(y=0.1, z=5, scale=0.2, body=fl.Body(velocity=(30, 0, 0), friction=0)))
    game.step(30)
    box.position = 0, 0.1, 15
    game.step(30)
    assert box.position == approx((15, 0.1, 15), abs=0.005)
    assert 30 <= len(clipped) < 40


@pytest.mark.parametrize("turn", [0, 30])
def test_only_what_reaches_an_edge_of_the_ground_has_it_clipped_again(game, monkeypatch, turn):
    town = game.scene.add(fl.Object(rotation=(0, turn, 0), x=7))
    ground = game.scene.add(fl.Mesh(y=-0.5, scale=(20, 1, 20), body="static"), town)
    game.scene.add(fl.Mesh(y=99, body="dynamic"))
    game.step()
    clipped, surface = {}, seams.Seams._surface

    def spy(self, body, others):
        clipped[body.row] = found = surface(self, body, others)
        return found

    monkeypatch.setattr(seams.Seams, "_surface", spy)
    house = game.scene.add(fl.Mesh(y=0.5, body="static"), town)
    game.step()
    assert list(clipped) == [house._row]
    house.position = 10.5, -0.5, 0
    game.step()
    assert clipped[ground._row] is not None
    house.position = 0, 0.5, 0
    game.step()
    assert clipped[ground._row] is None
