"""The shadow index and the BSP tree, against brute force."""

import numpy as np
import pytest
from crystal.kit import crossings
from hypothesis import given
from hypothesis import strategies as st

from footlight.formats.crystal import bsp, primitives
from footlight.formats.crystal.occlusion import Occluders


def soup(random, count, size):
    return random.uniform(-4, 4, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))


@given(st.integers(0, 10_000), st.integers(0, 120), st.sampled_from([0.2, 1, 8]))
def test_shadows_match_brute_force(seed, count, size):
    random = np.random.default_rng(seed)
    triangles, light = soup(random, count, size), random.uniform(-3, 3, 3)
    points = np.vstack([random.uniform(-6, 6, (200, 3)), triangles[:20].reshape(-1, 3), [light]])
    a, b, c = triangles.swapaxes(0, 1)
    away = (np.cross(b - a, c - a) * (a - light)).sum(axis=1) > 0
    want = (crossings(light, points - light, triangles[away]) < 1 - 1e-6).any(axis=1)
    assert Occluders(triangles).occluded(light, points).tolist() == want.tolist()


def test_no_light_leaks_through_the_edges_and_corners_of_a_closed_box():
    box = primitives.box((-1, -1, -1), (1, 1, 1))
    rays = np.array([ray for ray in np.ndindex(5, 5, 5) if ray != (2, 2, 2)]) - 2.0
    assert Occluders(box.positions[box.triangles]).occluded(np.zeros(3), 3 * rays).all()
    assert not Occluders(box.positions[box.triangles]).occluded(np.zeros(3), rays / 2).any()


def area(triangles):
    a, b, c = triangles.swapaxes(0, 1)
    return np.cross(b - a, c - a)


@given(st.integers(0, 10_000), st.integers(1, 60), st.sampled_from([0.5, 2]))
def test_every_ray_meets_the_pieces_from_far_to_near(seed, count, size):
    random = np.random.default_rng(seed)
    triangles = soup(random, count, size)
    positions = triangles.reshape(-1, 3)
    tree = bsp.build_tree(positions, np.arange(3 * count).reshape(-1, 3))
    vertices = tree.interpolate(positions)
    whole = np.zeros((count, 3))
    np.add.at(whole, tree.corners[:, 0] // 3, area(vertices.reshape(-1, 3, 3)))
    assert whole == pytest.approx(area(triangles), abs=1e-9)
    for eye in random.uniform(-8, 8, (2, 3)):
        order = tree.order(eye)
        assert sorted(order.ravel()) == list(range(len(vertices)))
        for hits in crossings(eye, random.uniform(-3, 3, (30, 3)) - eye, vertices[order]):
            assert (np.diff(hits[~np.isnan(hits)]) < 1e-4).all()


def test_a_sphere_needs_few_cuts_and_degenerate_triangles_do_no_harm():
    ball = primitives.sphere(1, (0, 0, 0), 48)
    triangles = np.vstack([ball.triangles, [(0, 0, 0), (0, 1, 1)] * 20])
    tree = bsp.build_tree(ball.positions, triangles)
    assert len(triangles) <= len(tree.corners) < 3 * len(triangles)


def test_a_hopeless_tangle_is_refused():
    points = np.random.default_rng(1).normal(size=(3000, 3))
    with pytest.raises(bsp.TooManySplitsError):
        bsp.build_tree(points, np.arange(3000).reshape(-1, 3))
