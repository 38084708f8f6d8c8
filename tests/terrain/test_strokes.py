"""Brushes that are drawn along a path."""

import numpy as np
import pytest
from pytest import approx

import footlight as fl


@pytest.mark.parametrize("place", [{}, {"position": (7, -3, 5), "rotation": (0, 90, 0)}])
def test_a_road_climbs_evenly_and_is_level_across(place):
    land = fl.Terrain(np.random.default_rng(1).random((129, 129)), size=(128, 9, 128), **place)
    beside = land.height_at(0, 9)
    land.flatten([-40, 0, 30], 0, radius=8, height=[0, 4, 13])
    x, z = np.meshgrid(np.linspace(-40, 30, 71), [-4, 0, 2.5])
    assert land.height_at(x, z) == approx(np.maximum(4 + 0.1 * x, 4 + 0.3 * x), abs=1e-4)
    assert land.height_at(0, 9) == beside


def test_a_stroke_is_even_where_its_places_crowd_or_it_leaves_the_terrain():
    land = fl.Terrain("builtin:flat", size=(256, 1, 256))
    x, z = [-900, 0, 0, 1, 2, 50, 50], [0, 0, 0, 0, 0, 0, 50]
    land.sculpt(x, z, radius=4, amount=-2)
    land.paint(x, z, radius=4, layer="sand")
    x, z = [-128, -60, 1, 50, 50, 20, 25], [0, 0, 0, 0, 30, 2, 25]
    assert land.height_at(x, z) == approx([-2, -2, -2, -2, -2, -1, 0])
    assert land.layer_at(x, z).tolist() == ["sand"] * 6 + ["grass"]
    assert len(land.sculpted) < 16, "the ground that the path only surrounds is not stored"


@pytest.mark.parametrize(
    ("x", "z", "height", "message"),
    [
        ([], [], None, "for each place"),
        ([1, 2], [1, 2, 3], None, "for each place"),
        ([1, 2], [1, 2], [1, 2, 3], "height"),
        ([1, np.nan], [1, 2], 0, "x"),
        ([[1, 2]], [1], 0, "x"),
    ],
)
def test_a_bad_path_changes_nothing(x, z, height, message):
    land = fl.Terrain("builtin:flat")
    with pytest.raises((ValueError, TypeError), match=message):
        land.flatten(x, z, 5, height)
    assert not land.sculpted
