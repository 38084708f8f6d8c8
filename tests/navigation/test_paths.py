import heapq
import math
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from navigation.levels import (
    block,
    ground,
    length,
    person,
    samples,
    two_storeys,
    wall_with_doors,
)

import footlight as fl
from footlight.core._native import TiledMesh
from footlight.navigation.system import NavigationSystem
from footlight.navigation.walker import AGENT
from footlight.scene.colliders import ChunkedCollider, Triangles


def built(scene):
    return set(scene.world.system(NavigationSystem).level.default_mesh().built)


def test_open_ground_gives_a_straight_line_on_the_floor():
    with fl.Engine(scene := ground()):
        path = scene.navigation.path((-8, 0.9, -7), (8, 0, 5))
        assert path == [(-8, 0, -7), (8, 0, 5)]
        assert length(scene.navigation.path((0, 0, 0), (0, 0, 0))) == 0
        assert scene.navigation.path((0, 0, 0), (30, 0, 0)) is None
        assert scene.navigation.path((0, 30, 0), (3, 0, 0)) is None


def test_a_scene_with_no_ground_has_no_paths_or_points():
    with fl.Engine() as game:
        navigation = game.scene.navigation
        assert navigation.path((0, 0, 0), (1, 0, 0)) is None
        assert navigation.nearest((0, 0, 0)) is navigation.random_point((0, 0, 0)) is None
        assert navigation.polygons().shape == (0, 4, 3)


def test_it_sleeps_until_asked():
    person(scene := ground(), 0, 0)
    with fl.Engine(scene) as game:
        game.step(2)
        assert not scene.world.systems[NavigationSystem].awake


@pytest.mark.parametrize("degrees", [0, 7, 30, 45, 61, 90])
@pytest.mark.parametrize(("width", "passes"), [(1.0, True), (0.69, False)])
def test_doorways_at_any_angle(degrees, width, passes):
    scene = ground(12)
    house = scene.add(fl.Object(rotation=(0, degrees, 0), x=degrees / 997))
    wall_with_doors(scene, 1, width=width, parent=house)
    with fl.Engine(scene):
        start, goal = (house.orientation * fl.Vec3(x, 0, -2) for x in (-2, 2))
        assert (scene.navigation.path(start, goal) is not None) == passes


def test_stairs_lead_to_the_floor_above_and_paths_lie_on_them():
    with fl.Engine(scene := two_storeys()):
        path = scene.navigation.path((5, 0.9, 5), (5, 3.9, 5))
        assert (path[0].y, path[-1].y) == pytest.approx((0, 3), abs=1e-3)
        assert length(path) > 30
        for point in samples(path, 0.1):
            hit = scene.raycast(point + (0, 0.5, 0), (0, -1, 0))
            assert hit.point.y == pytest.approx(point[1], abs=0.45)
        assert len(scene.navigation.path((5, 0, 5), (5, 0, -5))) == 2
        scene.navigation.step_height = 0.15
        assert scene.navigation.path((5, 0, 5), (5, 3, 5)) is None


@pytest.mark.parametrize(("degrees", "passes"), [(20, True), (44, True), (50, False)])
def test_ramps_up_to_the_steepest_slope(degrees, passes):
    scene, run = ground(), 2 / math.tan(math.radians(degrees))
    block(scene, (0, 0, -3), (6, 2, 3))
    corners = [(-run, 0, -1), (-run, 0, 1), (0, 2, 1), (0, 2, -1)]
    scene.add(fl.Mesh(fl.MeshData(corners, [(0, 1, 2), (0, 2, 3)]), body="static"))
    with fl.Engine(scene):
        assert (scene.navigation.path((-8, 0, 5), (3, 2, 0)) is not None) == passes


def test_headroom_and_radius_can_be_set_and_a_character_brings_its_own():
    wall_with_doors(scene := ground(), 0)
    block(scene, (-0.15, 1.5, -1), (0.15, 3, 1))
    child = person(scene, -5, 0, scale=(0.5, 1, 0.5))
    with fl.Engine(scene):
        navigation, ends = scene.navigation, ((-5, 0, 0), (5, 0, 0))
        assert navigation.path(*ends) is None and navigation.path(child, ends[1])
        navigation.height = 1.4
        assert navigation.path(*ends)
        navigation.radius = 0.55
        assert navigation.path(*ends) is None
        assert [it.nav_mesh.radius for it, _ in scene.each(fl.NavMesh)] == [0.55]


def test_cracks_kerbs_and_rugs_are_crossed_but_gaps_and_thin_fences_are_not():
    scene = fl.Scene()
    for n in range(20):
        block(scene, (n * 0.5, -0.1, -2), (n * 0.5 + 0.46, 0, 2))
    block(scene, (2, 0, -2), (2.02, 0.3, 2))
    block(scene, (4, 0, -2), (6, 0.01, 2))
    block(scene, (10.3, -0.1, -2), (14, 0, 2))
    with fl.Engine(scene):
        assert {point.z for point in scene.navigation.path((1, 0, 0), (9, 0, 0))} == {0}
        assert scene.navigation.path((1, 0, 0), (12, 0, 0)) is None
        scene.add(
            fl.Mesh("builtin:quad", x=7.013, rotation=(0, 90, 0), scale=(5, 1.2, 1), body="static")
        )
        assert scene.navigation.path((1, 0, 0), (9, 0, 0)) is None


def test_goals_by_a_wall_are_reached_but_not_those_in_it_or_behind_it():
    scene = ground()
    chest = block(scene, (4, 0, 4), (6, 1, 6))
    block(scene, (-5.2, 0, 0), (-4.8, 3, 0.4))
    for low, high in (
        ((0, 0), (0.02, 0.4)),
        ((0.38, 0), (0.4, 0.4)),
        ((0, 0), (0.4, 0.02)),
        ((0, 0.38), (0.4, 0.4)),
    ):
        block(scene, (low[0], 0, low[1]), (high[0], 3, high[1]))
    with fl.Engine(scene):
        path = lambda goal: scene.navigation.path((0, 0, -5), goal)  # noqa: E731
        assert path((4, 0.5, 5))[-1].x == pytest.approx(3.6, abs=0.06)
        assert path(chest)[-1].distance((5, 0, 5)) < 1.5
        assert path((-5, 1, 0.2)) is path((0.2, 0, 0.2)) is path((5, 1, 5)) is None


def test_changes_rebuild_only_the_tiles_near_them():
    wall_with_doors(scene := ground(60), 0, 20, half=30)
    with fl.Engine(scene):
        route = lambda: scene.navigation.path((-5, 0, 0), (5, 0, 0))  # noqa: E731
        scene.navigation.polygons()
        before = built(scene)
        door = block(scene, (-0.1, 0, -0.5), (0.1, 2, 0.5))
        scene.navigation.nearest((20, 0, 20))
        assert 1 <= len(before - built(scene)) <= 4 < len(before) / 10
        assert length(route()) > 40
        door.y += 2
        assert length(route()) == pytest.approx(10)
        door.y -= 2
        assert length(route()) > 40
        door.enabled = False
        assert length(route()) == pytest.approx(10)
        door.enabled = True
        assert length(route()) > 40
        door.destroy()
        assert length(route()) == pytest.approx(10)


def test_only_static_bodies_that_the_agent_collides_with_count():
    scene = ground()
    block(scene, (0, 0, -10), (1, 3, 10), body=fl.Body("static", layer="glass"))
    block(scene, (2, 0, -10), (3, 3, 10), body="trigger")
    block(scene, (4, 0, -10), (5, 3, 10), body=fl.Body("static", collides_with=["player"]))
    ghost = person(scene, -5, 0, body=fl.Body("character", ignores=["glass"]))
    with fl.Engine(scene):
        assert scene.navigation.path((-5, 0, 0), (8, 0, 0)) is None
        assert len(scene.navigation.path(ghost, (8, 0, 0))) == 2


def hills(x, z):
    return 2 * np.sin(x / 9) * np.cos(z / 7)


def test_a_large_world_is_built_only_where_it_is_asked_about():
    corners = np.indices((64, 64)).reshape(2, -1).T * 32.0 + 100_000
    low = np.insert(corners, 1, -2, axis=1)
    cells = (np.arange(32)[:, None] * 33 + np.arange(32)).reshape(-1, 1)
    indices, asked = (cells + (0, 1, 34, 0, 34, 33)).reshape(-1, 3), set()

    def build(index):
        asked.add(index)
        x, z = (np.indices((33, 33)).reshape(2, -1).T + corners[index]).T
        return Triangles(np.column_stack([x, hills(x, z), z]), indices)

    def on(x, z):
        return fl.Vec3(x + 100_000, hills(x + 100_000, z + 100_000), z + 100_000)

    scene = fl.Scene()
    land = scene.add(fl.Object())
    scene.world.colliders.set(
        scene.row_of(land), ChunkedCollider(np.stack([low, low + (32, 4, 32)], 1), build)
    )
    tower = block(scene, on(950, 950) - (2, 5, 2), on(950, 950) + (2, 8, 2))
    with fl.Engine(scene):
        points = samples(scene.navigation.path(on(900, 900), on(1000, 1000)), 0.5)
        assert abs(points[:, 1] - hills(points[:, 0], points[:, 2])).max() < 0.35
        top = tower.position + (0, 6.5, 0)
        assert (
            scene.navigation.path(on(900, 900), top)
            is scene.navigation.path(top, on(900, 900))
            is None
        )
        assert scene.navigation.path(on(900, 900), (1e300, 0, 0)) is None
        assert len(asked) < 30 and len(built(scene)) < 200


def test_nearest_and_random_points():
    wall_with_doors(scene := ground())
    block(scene, (-8, 0, -8), (-4, 5, -4))
    with fl.Engine(scene):
        navigation = scene.navigation
        assert navigation.nearest((3, 40, 3)) == pytest.approx((3, 0, 3), abs=1e-3)
        assert navigation.nearest((3, 40, 3), 10) is None
        assert navigation.nearest((50, 0, 3)) == pytest.approx((9.6, 0, 3), abs=0.1)
        assert navigation.nearest((-4.5, 0, -6)) == pytest.approx((-3.6, 0, -6), abs=0.06)
        assert navigation.nearest((5, 0, 3), start=(-5, 0, 0)) == pytest.approx(
            (-0.53, 0, 3), abs=0.05
        )
        scene.random.seed(1)
        points = np.array([navigation.random_point((2, 0, 0), 6) for _ in range(200)])
        assert points[:, 0].min() >= 0.5 and np.linalg.norm(points - (2, 0, 0), axis=1).max() <= 6
        assert 0.35 < (points[:, 2] > 0).mean() < 0.65 and points[:, 0].max() > 7
        scene.random.seed(1)
        assert navigation.random_point((2, 0, 0), 6) == tuple(points[0])


@pytest.mark.parametrize("bad", [(0, math.nan, 0), (1, 2), "abc", None, (0, 0, math.inf)])
def test_bad_points_are_named(bad):
    with (
        fl.Engine(scene := ground()),
        pytest.raises(ValueError, match="goal needs an entity or three"),
    ):
        scene.navigation.path((0, 0, 0), bad)


def test_the_native_mesh_survives_misuse():
    def source(x, z):
        return give()

    mesh, point = TiledMesh(source, 0.1, 0.3, 1.8, 0.4, 45), (1, 0, 1)
    for give, error in (  # noqa: B007
        (lambda: mesh.forget(0, 0), RuntimeError),
        (lambda: (np.zeros((2, 3, 3)), np.zeros(1, np.int32)), ValueError),
    ):
        with pytest.raises(error):
            mesh.locate(point, 1, 1, 1, 1)
    wild = np.random.default_rng(0).choice(
        [0, 3, -9, 1e9, -1e300, math.nan, math.inf], (3000, 3, 3)
    )
    give = lambda: (wild, np.zeros(len(wild), np.int32))  # noqa: E731
    assert len(mesh.polygons(0, 0)) % 96 == len(mesh.outline(0, 0)) % 2 == 0
    with pytest.raises(IndexError):
        mesh.steer(np.zeros(2, AGENT), 2, -1, point, 1, 0, 0, point, True)
    assert mesh.search((math.nan, 0, 0), (1e300, 0, 0), 10, 1, 1) == (None, 0)


# The reference: exact distances to rotated boxes, and Dijkstra's search of a visibility graph.


def clearance(points, boxes):
    nearest = 10 - abs(points[..., [0, -1]]).max(axis=-1)
    for centre, half, turn in boxes:
        local = (points[..., 0] + 1j * points[..., -1] - centre) * turn
        outside = (
            np.maximum(abs(local.real) - half.real, 0),
            np.maximum(abs(local.imag) - half.imag, 0),
        )
        nearest = np.minimum(nearest, np.hypot(*outside))
    return nearest


def shortest(start, goal, boxes, radius):
    arc = 1.03 * radius * np.exp(1j * np.linspace(0, math.pi / 2, 5))
    rim = [
        c + ((h + arc).real * x + 1j * (h + arc).imag * z) / t
        for c, h, t in boxes
        for x in (-1, 1)
        for z in (-1, 1)
    ]
    nodes = np.concatenate([[complex(start.x, start.z), complex(goal.x, goal.z)], *rim])
    nodes = np.column_stack([nodes.real, nodes.imag])
    nodes = nodes[(clearance(nodes, boxes) >= radius) | (np.arange(len(nodes)) < 2)]
    waiting, left = [(0.0, 0.0, 0)], np.ones(len(nodes), bool)
    while waiting:
        _, so_far, node = heapq.heappop(waiting)
        if node == 1:
            return so_far
        if left[node]:
            left[node], others = False, np.flatnonzero(left)
            lines = np.linspace(nodes[node], nodes[others], 80)
            for other in others[clearance(lines, boxes).min(axis=0) >= radius].tolist():
                cost = so_far + math.dist(nodes[node], nodes[other])
                heapq.heappush(waiting, (cost + math.dist(nodes[other], nodes[1]), cost, other))
    return None


def random_level(random):
    scene, boxes = ground(), []
    for _ in range(random.randint(4, 12)):
        x, z, width, depth = (random.uniform(*r) for r in ((-9, 9), (-9, 9), (0.05, 2), (1, 14)))
        yaw = random.choice([0, 90, random.uniform(0, 180)])
        scene.add(
            fl.Mesh(
                position=(x, 1, z), scale=(width, 2, depth), rotation=(0, yaw, 0), body="static"
            )
        )
        boxes.append((complex(x, z), complex(width, depth) / 2, np.exp(1j * math.radians(yaw))))
    return scene, boxes


def free_point(random, boxes):
    points = (fl.Vec3(random.uniform(-9, 9), 0, random.uniform(-9, 9)) for _ in range(999))
    return next(point for point in points if clearance(np.array(point), boxes) > 0.5)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_paths_agree_with_a_brute_force_search(seed):
    scene, boxes = random_level(random := Random(seed))
    with fl.Engine(scene):
        for _ in range(3):
            start, goal = free_point(random, boxes), free_point(random, boxes)
            path = scene.navigation.path(start, goal)
            roomy = shortest(start, goal, boxes, 0.46)
            if path is None:
                assert roomy is None
                continue
            points = samples(path)
            assert np.allclose([path[0], path[-1]], [start, goal], atol=2e-3)
            assert abs(points[:, 1]).max() < 1e-3 and abs(points).max() < 9.7
            assert clearance(points * (1, 0, 1), boxes)[abs(points).max(axis=1) < 9.6].min() > 0.349
            assert roomy is None or length(path) <= 1.03 * roomy
