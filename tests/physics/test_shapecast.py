import math

import pytest

import footlight as fl


@pytest.fixture
def point(key):
    return lambda x, y: (x, y, 0) if key == "body" else (x, y)


@pytest.fixture
def wall(scene, key):
    """Its face is at x = 5, and its top at y = 2."""
    return scene.add(fl.Mesh(x=5.5, scale=(1, 4, 4), **{key: {"type": "static", "layer": "walls"}}))


@pytest.mark.parametrize(
    ("shape", "reach"),
    [
        (0.5, 0.5),
        (fl.Shape("box", size=(2, 1, 1)), 1),
        (fl.Shape("box", rotation=(0, 0, 45)), math.sqrt(0.5)),
        (fl.Shape("capsule", size=(1, 3, 1), rotation=(0, 0, 90)), 1.5),
        (fl.Shape("cylinder", center=(1, 0, 0)), 1.5),
    ],
)
def test_a_shape_stops_at_its_own_surface(scene, wall, point, shape, reach):
    hit = scene.shapecast(shape, point(0, 0), point(3, 0))
    assert hit.entity == wall and hit.distance == pytest.approx(5 - reach, abs=2e-3)
    assert (hit.point.x, *hit.normal) == pytest.approx((5, -1, 0, 0), abs=5e-3)
    assert not scene.shapecast(shape, point(0, 0), point(1, 0), 4.99 - reach)
    assert not scene.shapecast(shape, point(0, 0), point(-1, 0))


def test_a_ball_meets_an_edge_that_a_ray_misses(scene, wall, point):
    assert not scene.raycast(point(0, 2.6), point(1, 0))
    hit = scene.shapecast(1, point(0, 2.6), point(1, 0))
    assert (hit.distance, *hit.point, *hit.normal) == pytest.approx(
        (4.2, 5, 2, 0, -0.8, 0.6, 0), abs=0.01
    )


def test_what_it_skips(scene, wall, key, point):
    own, zone = (scene.add(fl.Mesh(x=x, **{key: it})) for x, it in ((0, "dynamic"), (3, "trigger")))
    line = 0.2, point(0, 0), point(1, 0)
    assert (scene.shapecast(*line).entity, scene.shapecast(*line).distance) == (own, 0)
    assert scene.shapecast(*line, ignore=own).entity == wall
    assert scene.shapecast(*line, layers="walls").entity == wall
    assert scene.shapecast(*line, ignore=own, triggers=True).entity == zone


@pytest.mark.parametrize(
    ("shape", "direction", "message"),
    [(-1, 1, "radius"), (math.nan, 1, "radius"), ((0, 0, 0), 1, "fl.Shape"), (1, 0, "not zero")],
)
def test_bad_arguments(scene, shape, direction, message):
    with pytest.raises(ValueError, match=message):
        scene.shapecast(shape, (0, 0, 0), (direction, 0, 0))


def test_a_cast_of_no_length_finds_what_the_shape_overlaps(game, scene, key):
    block, axes = scene.add(fl.Mesh(**{key: "static"})), 3 if key == "body" else 2
    assert scene.shapecast(0.5, (0, 0.9, 0)[:axes], (0, 1, 0)[:axes], 0).entity == block
    assert scene.shapecast(0.5, (0, 1.1, 0)[:axes], (0, 1, 0)[:axes], 0) is None


def test_a_body_is_found_as_soon_as_it_is_enabled(game, scene, key):
    block, axes = scene.add(fl.Mesh(**{key: "static"})), 3 if key == "body" else 2
    for enabled in False, True, False, True:
        block.enabled = enabled
        assert bool(scene.shapecast(0.1, (0, 5, 0)[:axes], (0, -1, 0)[:axes])) == enabled
        game.step()
