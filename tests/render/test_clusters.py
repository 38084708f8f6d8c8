"""The native clusters against a test of every lamp, looked up as glsl/lights.glsl does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footlight.core._native import build_clusters, cull_lights, place_lights
from footlight.core.vectors import Vec3
from footlight.render.light_table import FIELDS, TYPES
from footlight.render.sources import MAX_CLUSTER_GRIDS

GRID = np.dtype(
    [
        ("first_cell", "3f4"),
        ("cells_per_unit", "f4"),
        ("last_cell", "3f4"),
        ("first_bucket", "u4"),
        ("strides", "3u4"),
        ("bucket_mask", "u4"),
    ]
)


def lamps(positions, ranges, directions=None, cosines=None):
    table = np.zeros(len(positions), FIELDS)
    table["position"], table["range"], table["type"] = positions, ranges, TYPES["point"]
    if directions is not None:
        table["type"], table["direction"] = TYPES["spot"], directions
        table["cone"] = np.c_[np.ones(len(table)), -cosines]
    return table


def listed(clusters, point):
    words, found = np.frombuffer(clusters[1], np.int32), []
    for grid in np.frombuffer(clusters[0], GRID):
        cell = np.floor(np.float32(point) * grid["cells_per_unit"])
        if ((grid["first_cell"] <= cell) & (cell <= grid["last_cell"])).all():
            steps = int((cell - grid["first_cell"]).astype(np.int64) @ grid["strides"])
            bucket = grid["first_bucket"] + (steps & int(grid["bucket_mask"]))
            found += words[words[bucket] : words[bucket + 1]].tolist()
    return found


def unit(random, count):
    vectors = random.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@settings(max_examples=60)
@given(
    st.integers(0, 999),
    st.integers(1, 200),
    st.sampled_from([0, 1, 30, 1e4, 1e9]),
    st.sampled_from([(0, 0), (-1, 1), (-6, 9), (20, 29)]),
    st.booleans(),
)
def test_a_cluster_lists_each_lamp_that_reaches_it_once(seed, count, spread, exponents, spots):
    random = np.random.default_rng(seed)
    cones = (unit(random, count), random.uniform(-1, 1, count)) if spots else ()
    positions = random.uniform(-spread, spread, (count, 3)).round(seed % 3)
    table = lamps(positions, 10 ** random.uniform(*exponents, count), *cones)
    clusters = build_clusters(table)
    assert len(clusters[0]) <= MAX_CLUSTER_GRIDS * GRID.itemsize
    for lamp in random.choice(table, 30):
        toward = unit(random, 1)[0] + lamp["direction"] * random.choice([0, 1, 5])
        reach = float(lamp["range"]) * random.choice([0, 0.5, 0.9999]) / np.linalg.norm(toward)
        point = np.float32(lamp["position"] + toward * reach)
        offsets = point.astype(float) - table["position"]
        distances = np.linalg.norm(offsets, axis=1)
        reaching = distances < table["range"]
        if spots:
            reaching &= (offsets * cones[0]).sum(axis=1) >= cones[1] * distances
        found = listed(clusters, point)
        assert len(set(found)) == len(found)
        assert set(np.flatnonzero(reaching)) <= set(found)


@pytest.mark.parametrize("stray", [0, 1e5])
def test_lists_are_as_long_as_the_lamps_nearby_however_many_there_are(stray):
    random = np.random.default_rng(1)
    positions = random.uniform(-200, 200, (20_000, 3)) * (1, 0, 1)
    positions[0] = stray
    clusters = build_clusters(lamps(positions, 3))
    reaching = 20_000 * np.pi * 3**2 / 400**2
    assert np.mean([len(listed(clusters, point)) for point in positions[1:200]]) < 5 * reaching


@pytest.mark.parametrize("reach", [0.1, 30, 1e6, 3e38])
def test_memory_follows_the_count_and_not_the_range(reach):
    positions = np.random.default_rng(1).uniform(-50, 50, (1000, 3))
    assert len(build_clusters(lamps(positions, reach))[1]) <= 1000 * 4 * 100


def test_any_bytes_are_safe_and_short_arrays_are_refused():
    table = np.frombuffer(np.random.default_rng(1).bytes(2000 * FIELDS.itemsize), FIELDS).copy()
    table["type"] = np.arange(2000) % 4
    assert np.frombuffer(build_clusters(table)[1], np.int32).min() >= 0
    with pytest.raises(ValueError, match="whole records"):
        build_clusters(bytes(100))
    with pytest.raises(ValueError, match="4x4"):
        cull_lights(table, np.eye(3), Vec3())
    with pytest.raises(ValueError, match="do not hold"):
        place_lights(table, table, np.zeros((5, 12)), np.ones(6), Vec3())
