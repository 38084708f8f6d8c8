"""Rays and velocities over arrays give what the single calls give."""

import numpy as np
import pytest
from pytest import approx

import footlight as fl


@pytest.fixture
def axes(key):
    return 3 if key == "body" else 2


def cubes(scene, key, count=4, body="dynamic"):
    scene.gravity = (0, 0, 0)
    return scene.spawn(fl.Mesh(**{key: body}), np.arange(count)[:, None] * (3.0, 0, 0))


@pytest.mark.parametrize("options", [{}, {"triggers": True}, {"layers": "walls"}])
def test_each_ray_finds_what_raycast_does(scene, key, axes, options):
    random = np.random.default_rng(2)
    for n, place in enumerate(random.uniform(-4, 4, (12, 3))):
        body = {"type": ("static", "trigger", "dynamic")[n % 3], "layer": ("walls", "a")[n % 2]}
        scene.add(fl.Mesh(position=place, rotation=(0, 0, 20 * n), scale=2, **{key: body}))
    origins, directions = random.uniform(-4, 4, (2, 80, axes))
    reaches = random.uniform(0, 9, 80)
    hits = scene.raycasts(origins, directions, reaches, **options)
    singly = [
        scene.raycast(*ray, **options) for ray in zip(origins, directions, reaches, strict=True)
    ]
    assert 5 < hits.hit.sum() < 75 and len(hits) == 80
    assert hits.entities == [one and one.entity for one in singly]
    for index, (one, row) in enumerate(zip(singly, hits, strict=True)):
        if one is None:
            assert row is None and hits.ids[index] == 0 and hits.distances[index] == np.inf
            assert np.isnan(hits.points[index]).all() and np.isnan(hits.normals[index]).all()
        else:
            assert hits.ids[index] == one.entity.id and row.entity == one.entity
            assert hits.points[index] == approx(one.point[:axes], abs=1e-5)
            assert (row.distance, *row.normal) == approx((one.distance, *one.normal), abs=1e-5)


def test_each_member_of_a_crowd_looks_past_itself(scene, key, axes):
    crowd = cubes(scene, key)
    crowd[1].destroy()
    hits = scene.raycasts(crowd.positions[:, :axes], (2, 0, 0)[:axes], ignore=crowd)
    assert hits.entities == [crowd[2], None, crowd[3], None]
    assert hits.distances == approx([5.5, np.inf, 2.5, np.inf], abs=1e-3)
    fan = scene.raycasts(
        (6, 0, 0)[:axes], np.array([[1, 0, 0], [-1, 0, 0]])[:, :axes], ignore=crowd[2]
    )
    assert fan.entities == [crowd[3], crowd[0]]
    crowd[3].destroy()
    assert fan[0] is None and fan[1].entity == crowd[0]


def test_no_rays_and_no_bodies_give_no_hits(scene):
    assert list(scene.raycasts([(0, 0, 0)], (1, 0, 0))) == [None]
    cubes(scene, "body")
    assert len(scene.raycasts([], [])) == len(scene.raycasts(np.empty((0, 3)), (1, 0, 0))) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"origins": np.zeros((3, 4))}, r"origins needs the shape \(n, 3\)"),
        ({"origins": "here"}, "origins needs an array of numbers"),
        ({"origins": (np.inf, 0, 0)}, "origins needs finite numbers"),
        ({"directions": np.ones((2, 3))}, "one for each ray"),
        ({"directions": [(1, 0, 0), (0, 0, 0), (1, 0, 0)]}, "ray 1 has none"),
        ({"distance": -1}, "from 0 up"),
        ({"ignore": [None]}, "one for each of the 3 rays"),
    ],
)
def test_bad_rays_are_refused(scene, arguments, message):
    with pytest.raises(ValueError, match=message):
        scene.raycasts(**{"origins": np.zeros((3, 3)), "directions": (1, 0, 0), **arguments})


@pytest.mark.parametrize(
    "start", [(np.nan, 0, 0), fl.Vec3(1e31, 0, 0), (True, 0, 0), (10**40, 0, 0)]
)
def test_a_single_ray_checks_its_start(scene, floor, start):
    with pytest.raises(ValueError, match="start needs"):
        scene.raycast(start, (0, -1, 0))


@pytest.mark.parametrize("body", ["dynamic", "kinematic"])
def test_velocities_move_the_members(game, scene, key, axes, body):
    crowd = cubes(scene, key, body={"type": body, "angular_damping": 0})
    crowd[1].destroy()
    crowd.velocities = (0, 1, 0)[:axes]
    crowd.velocities += np.arange(4)[:, None] * (0, 1, 0)[:axes]
    crowd.velocities[3, 1] = -2
    crowd.angular_velocities = (0, 0, 30) if axes == 3 else 30
    assert crowd.velocities.shape == (4, axes) and np.isnan(crowd.velocities[1]).all()
    assert [getattr(member, key).velocity.y for member in crowd] == [1, 3, -2]
    for seconds in (0.013, 0.4, 0.087, 0.5):
        game.advance(seconds)
    assert crowd.positions[[0, 2, 3], 1] == approx([1, 3, -2], abs=0.06)
    assert crowd.rotations[[0, 2, 3], 2] == approx([30] * 3, abs=0.6)
    assert np.asarray(crowd.angular_velocities)[0] == approx(
        getattr(crowd[0], key).angular_velocity
    )


def test_a_characters_velocity_is_its_own(scene):
    crowd = scene.crowd(
        [scene.add(fl.Mesh(x=3 * n, body=kind)) for n, kind in enumerate(("dynamic", "character"))]
    )
    crowd.velocities = [(1, 0, 0), (0, 5, 0)]
    assert crowd[1].body.velocity == (0, 5, 0) and crowd.velocities.tolist() == [
        [1, 0, 0],
        [0, 5, 0],
    ]


def test_before_the_game_runs_velocities_are_the_starting_ones(key, axes):
    crowd = cubes(scene := fl.Scene(), key)
    crowd.velocities += (2, 0, 0)[:axes]
    assert crowd.velocities[:, 0].tolist() == [2] * 4
    with fl.Engine(scene) as game:
        game.step(30)
        assert crowd[0].x == approx(1, abs=1e-3)


def test_bad_velocities_change_nothing(scene, key, axes):
    wall = scene.add(fl.Mesh(y=9, **{key: "static"}))
    crowd = scene.crowd([*cubes(scene, key, 2), wall])
    with pytest.raises(ValueError, match="has a static one"):
        crowd.velocities = (1, 0, 0)[:axes]
    with pytest.raises(ValueError, match="row 1 is no valid velocity"):
        crowd.velocities = np.array([1, np.nan, 0])[:, None] * np.ones(axes)
    assert not crowd.velocities.any()
    crowd.velocities[:2, 0] = 1
    assert crowd.velocities[:, 0].tolist() == [1, 1, 0]
    with pytest.raises(LookupError, match=f"has no {key}"):
        scene.crowd([wall, scene.add(fl.Mesh())]).velocities  # noqa: B018
