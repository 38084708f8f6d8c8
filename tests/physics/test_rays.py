"""Rays that the engine answers itself agree with rapier's, which `triggers=True` always asks."""

import numpy as np
import pytest

import footlight as fl

SHAPES = "cube", "cube", "sphere", "sphere", "capsule", "cylinder", "cone"
TYPES = "static", "static", "dynamic", "kinematic"


def add_body(scene, random):
    source, kind = f"builtin:{random.choice(SHAPES)}", str(random.choice(TYPES))
    return scene.add(
        fl.Mesh(
            source,
            position=random.uniform(-8, 8, 3),
            rotation=random.uniform(-180, 180, 3) * random.integers(2),
            scale=random.uniform(0.5, 2.5, 3 if "cube" in source else None),
            body=fl.Body(
                kind,
                layer=str(random.choice(["default", "wall"])),
                center=random.uniform(-1, 1, 3) * random.integers(2),
            ),
        )
    )


def disturb(scene, bodies, random):
    body = bodies[random.integers(len(bodies))]
    match random.integers(6):
        case 0:
            body.position += random.uniform(-2, 2, 3)
        case 1:
            body.scale *= 1.3
        case 2:
            body.body.type = str(random.choice(TYPES))
        case 3:
            body.body.enabled = not body.body.enabled
        case 4:
            bodies.remove(body)
            body.destroy()
        case 5:
            bodies.append(add_body(scene, random))


def test_rays_follow_every_change():
    random, hits = np.random.default_rng(3), 0
    with fl.Engine(on_diagnostic=None) as game:
        scene = game.scene
        scene.gravity = 0, -1, 0
        bodies = [add_body(scene, random) for _ in range(60)]
        scene.add(fl.Mesh(scale=(1, 3, 1), body="character"))
        for turn in range(150):
            disturb(scene, bodies, random)
            if turn % 3 == 0:
                game.advance(random.uniform(0.005, 0.05))
            for _ in range(20):
                ray = random.uniform(-9, 9, 3), random.normal(size=3), random.uniform(2, 30)
                only = {"layers": "wall" if turn % 4 == 0 else None, "ignore": bodies[turn % 9]}
                own = scene.raycast(*ray, **only)
                other = scene.raycast(*ray, **only, triggers=True)
                assert (own is None) == (other is None)
                if own and own.distance + other.distance:
                    hits += 1
                    assert own.entity == other.entity
                    assert own.distance == pytest.approx(other.distance, abs=1e-3)
                    assert own.normal.distance(other.normal) < 0.01
    assert hits > 300


@pytest.mark.parametrize("direction", [(0, -1, 0), (0, -1, 0.3)])
def test_no_ray_slips_between_tiles(direction):
    with fl.Engine() as game:
        for number in range(40):
            game.scene.add(fl.Mesh(x=100 + 0.7 * number, scale=(0.7, 1, 9), body="static"))
        for number in range(39):
            hit = game.scene.raycast((100.35 + 0.7 * number, 2, 0), direction)
            assert (hit.point.y, hit.normal) == (pytest.approx(0.5), (0, 1, 0))


def test_a_ray_from_a_surface_or_from_inside():
    with fl.Engine() as game:
        game.scene.add(fl.Mesh(body="static"))
        cast = game.scene.raycast
        assert cast((0, 0.5, 0), (1, -1, 0))[2:] == ((0, 1, 0), 0)
        assert cast((0, 0.2, 0), (1, 0, 0))[2:] == ((-1, 0, 0), 0)
        assert cast((0, 0.50001, 0), (1, 1, 0)) is None
        assert cast((0, 2, 0), (0, -1, 0), 1.5).distance == 1.5
        assert cast((0, 2, 0), (0, -1, 0), 1.499) is None


def every_query(scene, place, way, only):
    solid = {key: value for key, value in only.items() if key != "ignore"}
    hits = scene.raycast(place, way, 9, **only), scene.shapecast(0.4, place, way, 9, **only)
    # Of several bodies that it starts inside, any may come first.
    nearest = [hit and (hit.distance and hit.entity.id, round(hit.distance, 2)) for hit in hits]
    return nearest, [entity.id for entity in scene.overlap(place, 2, **solid)]


def test_queries_between_changes_agree_with_a_small_scene():
    """In a large scene changed bodies are searched apart; in a small one all is built anew."""
    answers = []
    for padding in None, "static":
        random, found = np.random.default_rng(5), []
        with fl.Engine(on_diagnostic=None) as game:
            scene = game.scene
            scene.gravity = 0, 0, 0
            bodies = [add_body(scene, random) for _ in range(30)]
            bodies += [scene.add(fl.Mesh(x=n, body="trigger")) for n in range(-6, 6, 2)]
            bodies += [scene.add(fl.Mesh(z=n, body="character")) for n in range(-6, 6, 4)]
            far = [(100 + 2 * (n % 64), 0, 2 * (n // 64)) for n in range(4000)]
            scene.spawn(fl.Mesh(body=padding), far)
            for turn in range(400):
                disturb(scene, bodies, random)
                near = bodies[random.integers(len(bodies))]
                if turn % 2:
                    near.rotate(y=40)
                only = {"triggers": turn % 3 == 0, "ignore": near if turn % 5 < 2 else None}
                only["layers"] = "default" if turn % 7 == 0 else None
                away = random.normal(size=3) * 2
                found.append(every_query(scene, near.position + away, -away, only))
        answers.append(found)
    assert answers[0] == answers[1]
    assert sum(all(hits) and len(around) > 1 for hits, around in answers[0]) > 30


def test_a_ray_finds_each_of_many_bodies_where_it_has_just_been_put(scene):
    bodies = [scene.add(fl.Mesh(x=3 * n, body=TYPES[n % 3])) for n in range(200)]
    for height in 5, 10:
        for body in bodies:
            body.y = height
            hit = scene.raycast((body.x, 20, 0), (0, -1, 0))
            assert (hit.entity, hit.point.y) == (body, height + 0.5)
            assert scene.raycast((body.x, height - 1, 0), (0, -1, 0)) is None
