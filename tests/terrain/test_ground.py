"""Heights, layers, edits and the collider."""

from itertools import cycle

import numpy as np
import pytest
from pytest import approx

import footlight as fl

DOWN = (0, -1, 0)
PLACES = {
    "plain": {},
    "moved": {"position": (900, -40, 70), "rotation": (0, 33, 0), "scale": (2, 0.5, 1.5)},
    "tilted": {"position": (5, 3, 0), "rotation": (8, 20, -6)},
}


def test_a_plane_has_its_own_heights_and_normal_before_it_is_in_a_scene():
    z, x = np.mgrid[0:1:5j, 0:1:9j]
    land = fl.Terrain(0.75 * x + 0.25 * z, size=(30, 8, 10), y=2)
    assert land.height_at(3, -1) == approx(2 + 6 * 18 / 30 + 2 * 4 / 10)
    assert land.height_at([-15, 15, 99], [[-5], [5]]) == approx(np.array([[2, 8, 8], [4, 10, 10]]))
    assert land.normal_at(15, 0) == approx(fl.Vec3(-0.2, 1, -0.2).normalized(), abs=1e-6)
    with pytest.raises(ValueError, match="finite"):
        land.height_at(float("nan"), 0)


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("shape", [(2, 2), (40, 67), (200, 130)])
def test_rays_meet_the_surface_where_height_at_says(start, bumps, shape, place):
    land = fl.Terrain(bumps(*shape), size=(90, 6, 120), **place)
    scene = start(land).scene
    xs, zs = np.random.default_rng(2).uniform(-30, 30, (2, 12)) + [[land.x], [land.z]]
    hits = [scene.raycast((x, 100, z), DOWN) for x, z in zip(xs, zs, strict=True)]
    assert {hit.entity for hit in hits} == {land}
    assert [hit.point.y for hit in hits] == approx(land.height_at(xs, zs), abs=2e-3)
    assert list(map(land.height_at, xs, zs)) == approx(land.height_at(xs, zs))


def test_the_collider_follows_moving_disabling_and_removal(start):
    land = fl.Terrain(np.ones((2, 2)), size=(10, 1, 10))
    game = start(land)

    def met():
        game.step()
        return (hit := game.scene.raycast((0, 9, 0), DOWN)) and round(hit.point.y, 3)

    land.y = 2
    assert met() == 3
    land.enabled = False
    assert not met()
    land.enabled, land.size = True, (10, 2, 10)
    assert met() == 4
    land.collider = False
    assert not met()
    land.collider = True
    assert met() == 4
    land.destroy()
    assert not met() and not game.diagnostics


def test_a_character_walks_and_a_car_drives_over_many_chunks(start, bumps):
    land = fl.Terrain(bumps(257, 257, 0), size=(256, 3, 256))
    walker = fl.Mesh("builtin:capsule", position=(-40, 5, 20), body="character")
    car = fl.Object(position=(0, land.height_at(0, 90) + 0.5, 90), body={"mass": 900}, vehicle={})
    game = start(land, walker, car, fl.Mesh(parent=car, y=0.75, scale=(1.8, 0.7, 4)))
    for x, z in (-0.9, -1.3), (0.9, -1.3), (-0.9, 1.3), (0.9, 1.3):
        game.scene.add(fl.Mesh("builtin:sphere", parent=car, wheel={}, position=(x, 0.4, z)))
    car.vehicle.throttle, frames = 0.6, cycle((0.007, 0.031, 0.016, 0.046))
    while game.scene.time < 7:
        walker.body.walk((6, 0, 0))
        game.advance(next(frames))
    assert walker.x > -5 and walker.y == approx(land.height_at(walker.x, walker.z) + 1, abs=0.1)
    assert car.z < 50 and car.y == approx(land.height_at(car.x, car.z), abs=0.5)


def test_layers_follow_their_rules_under_the_weight_map():
    heights = np.interp(np.arange(101), [0, 40, 50, 100], [0, 0, 1, 1]) * np.ones((101, 1))
    layers = [
        fl.TerrainLayer("meadow"),
        fl.TerrainLayer("peak", height=(15, 20)),
        fl.TerrainLayer("cliff", slope=(40, 90)),
        fl.TerrainLayer("road"),
    ]
    weights = np.zeros((11, 7, 4))
    weights[:2, :, 3] = 1
    land = fl.Terrain(heights, size=(100, 20, 100), layers=layers, weights=weights)
    found = land.layer_at([-30, -5, 30], [[0], [-45]])
    assert found.tolist() == [["meadow", "cliff", "peak"], ["road"] * 3]
    land.paint(30, 0, 20, "meadow")
    land.paint(-30, -45, 20, None)
    assert [land.layer_at(*at) for at in ((30, 0), (-30, -45), (30, -45))] == ["meadow"] * 2 + [
        "road"
    ]
    with pytest.raises(ValueError, match="did you mean 'road'"):
        land.paint(0, 0, 1, "raod")


def test_edits_reach_the_collider_leave_the_array_alone_and_can_be_undone(start, bumps):
    heights = bumps(161, 161)
    land = fl.Terrain(heights, size=(160, 10, 160), scale=(1, 2, 1))
    scene, before = start(land).scene, land.height_at([16, 26], 16)
    assert scene.raycast((16, 90, 16), DOWN).point.y == approx(before[0])
    land.sculpt(16, 16, 6, 30)
    raised = land.sculpted
    assert len(raised) == 4, "it lies on the corner of four patches"
    assert land.height_at([16, 26], 16) == approx(before + (30, 0))
    assert scene.raycast((-70, before[0] + 28, 16), (1, 0, 0)).point.x == approx(15, abs=1)
    land.flatten(16, 16, 8, height=3)
    assert scene.raycast((17.3, 90, 15.1), DOWN).point.y == approx(3, abs=1e-3)
    land.sculpted = raised
    assert land.height_at(16, 16) == approx(before[0] + 30)
    land.set_heights([[0.5, 0.25]], 160, 159)
    assert land.height_at(80, 80) == approx(5)
    land.sculpt(500, 0, 3, 1)
    land.sculpted = {}
    assert np.array_equal(land.get_heights(), heights.astype(np.float32))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda land: land.set_heights([[0, np.nan]]), "nan at row 0, column 1"),
        (lambda land: land.set_heights(np.ones((2, 2)), 2, 0), "do not fit"),
        (lambda land: land.sculpt(0, 0, 5, np.inf), "amount"),
        (lambda land: land.sculpt(0, 0, -5, 1), "radius"),
        (lambda land: land.paint(0, 0, 5, 7), "layer"),
        (lambda land: setattr(land, "heights", [[0, 1], [np.inf, 0]]), "inf at row 1, column 0"),
        (lambda land: setattr(land, "heights", [0, 1, 2]), "rows"),
        (lambda land: setattr(land, "size", (0, 1, 1)), "above 0"),
        (lambda land: setattr(land, "layers", [{}] * 9), "at most 8"),
        (lambda land: setattr(land, "scatter", [{"slope": (9, 1)}]), "least"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(start, call, words):
    land = fl.Terrain(np.full((3, 3), 0.5), size=(9, 4, 9))
    start(land)
    with pytest.raises(ValueError, match=words):
        call(land)
    assert (land.height_at(0, 0), land.sculpted, land.painted) == (2, {}, {})


def test_plants_keep_to_their_rules_and_their_seed(start):
    ramp = np.linspace(0, 1, 65) * np.ones((65, 1))
    scatter = fl.Scatter("builtin:tree", 0.5, "grass", height=(5, 10), clumping=0)
    land = fl.Terrain(ramp, size=(100, 20, 100), scatter=[scatter], x=7)
    start(land)
    x, y, z = (places := land.scattered(0, 0, 0, 99)).T
    assert len(places) == approx(0.5 * 25 * 100, rel=0.05)
    assert y == approx(land.height_at(x, z)) and 5 <= y.min() < y.max() <= 10
    land.paint(-5, 0, 10, "sand", hardness=1)
    assert not len(land.scattered(0, -5, 0, 9))
    land.painted, land.scatter = {}, [scatter.changed(distance=5)]
    assert np.array_equal(land.scattered(0, 0, 0, 99), places)
    land.scatter = [scatter.changed(seed=1)]
    assert not np.isin(land.scattered(0, 0, 0, 99), places).any()


def test_trunks_are_solid_with_no_camera_and_go_with_their_trees(start):
    trees = fl.Scatter("builtin:pine", 0.002, "grass", scale=2, collider=0.25)
    land = fl.Terrain("builtin:flat", scatter=[trees])
    scene = start(land).scene
    for x, _, z in land.scattered(0, 0, 0, 60):
        hit = scene.raycast((x + 1, 9, z), (-1, 0, 0), 2)
        assert (hit.entity, hit.distance) == (land, approx(0.5, abs=1e-3))
    land.paint(x, z, 4, "dirt")
    assert not scene.raycast((x + 1, 9, z), (-1, 0, 0), 2)


def test_paths_go_round_a_mountain(start):
    land = fl.Terrain(np.zeros((41, 41)), size=(40, 1, 40))
    land.sculpt(0, 0, 7, 20, hardness=0.6)
    path = np.array(start(land).scene.navigation.path((-12, 0, 0), (12, 0, 0)))
    assert abs(path[:, 2]).max() > 6 and path[:, 1].max() < 2


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, 0.5, 3), (-1, 2, 1), (1, -1, 1)])
def test_one_normal_is_that_of_an_array(scale):
    random, scene = np.random.default_rng(2), fl.Scene()
    terrain = fl.Terrain(random.random((9, 13)), size=(24, 5, 8), scale=scale, rotation=(0, 35, 0))
    scene.add(terrain).position = 3, 1, -2
    with fl.Engine(scene):
        xs, zs = random.uniform(-25, 25, (2, 200))
        singly = [
            tuple(terrain.normal_at(x, z)) for x, z in zip(xs.tolist(), zs.tolist(), strict=True)
        ]
        assert np.array(singly) == pytest.approx(terrain.normal_at(xs, zs), abs=1e-5)
