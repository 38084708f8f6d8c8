import struct

import numpy as np
import pytest
from pytest import approx


def constant(*values):
    return {"kind": "CONSTANT", "values": list(values)}


def curve(*rows):
    return {"kind": "CURVE", "values": list(rows)}


def burst(*rows):
    return {"kind": "BURST", "values": list(rows)}


LONG = {"lifetime": {"start": constant(9000)}}


def scattered(stage, surface, *values):
    origin = {"surface": surface, "values": list(values)}
    return stage.cubes({"rate": burst([0, 3000]), "origin": origin}).positions


def test_bursts_come_at_their_times_in_each_loop(stage):
    rate = burst([0, 5], [260, 2, 2])
    particles = stage.cubes({"rate": rate}, LONG, steps=0, duration=500, loops=True)
    counts = []
    for _ in range(4):
        stage.game.step(15)
        counts.append(particles.living)
    assert counts == [5, 7, 12, 14]


def test_a_rate_curve_runs_over_the_duration(stage):
    rate = {"rate": curve([0, 0], [1, 200])}
    assert stage.cubes(rate, LONG, steps=120, duration=1000).living == approx(100, abs=2)
    assert stage.cubes(rate, LONG, steps=120, duration=1000, max_particles=9).living == 9


def test_speed_velocity_and_acceleration_add_up(stage):
    particle = {
        "lifetime": {"start": constant(2000)},
        "speed": {"start": constant(4), "over_lifetime": curve([0, 1], [1, 0])},
        "velocity": {"over_lifetime_x": constant(3)},
        "acceleration": {"over_lifetime_y": constant(2)},
    }
    particles = stage.cubes({"translation_x": constant(10)}, particle, steps=61)
    assert particles.positions[0] == approx((13, 1, -3), abs=0.03)


def test_rotation_aims_the_emitter(stage):
    particles = stage.cubes(
        {"rotation_x": constant(90)}, {"speed": {"start": constant(2)}}, steps=31
    )
    assert particles.positions[0] == approx((0, 1, 0), abs=1e-4)


def test_each_particle_keeps_its_place_between_two_curves(stage):
    between = {"kind": "RANDOM_BETWEEN_CURVES", "values": [[[0, 1]], [[0, 3], [1, 3]]]}
    velocity = {"velocity": {"over_lifetime_x": between, "over_lifetime_y": between}}
    x, y, _ = stage.cubes({"rate": burst([0, 1000])}, velocity, steps=31).positions.T
    assert (x.min(), x.max()) == approx((0.5, 1.5), abs=0.02)
    assert abs(np.corrcoef(x, y)[0, 1]) < 0.1


def test_scale_rotation_and_colour_at_half_life(stage):
    particle = {
        "scale": {
            "start": constant(2),
            "start_x": constant(3),
            "over_lifetime": curve([0, 0], [1, 1]),
            "over_lifetime_y": constant(5),
        },
        "rotation": {"over_lifetime_z": curve([0, 0], [1, 180])},
        "color": {
            "start": constant(0, 0, 0, 0.3),
            "over_lifetime": curve([0, 1, 0, 0], [1, 0, 0, 1]),
            "over_lifetime_g": constant(0.7),
        },
    }
    stage.cubes({}, particle, steps=31)
    matrices, colors, _ = stage.drawn()
    assert approx(np.array([(0, 3, 0), (-5, 0, 0), (0, 0, 1)]), abs=0.01) == matrices[0, :, :3].T
    assert colors[0] == approx((0.5, 0.7, 0.5, 0.3), abs=1e-3)


@pytest.mark.parametrize(
    ("surface", "values", "outer", "inner"),
    [
        ("RECTANGLE", (4, 2, 3, 1), (2, 1, 0), (1.5, 0.5, 9)),
        ("CUBOID", (4, 2, 6, 2, 1, 3), (2, 1, 3), (1, 0.5, 1.5)),
        ("CUBOID", (4, 2, 6, 2, 1, 0), (2, 1, 3), (1, 0.5, 9)),
    ],
)
def test_hollow_boxes_fill_their_walls_evenly(stage, surface, values, outer, inner):
    points = np.abs(scattered(stage, surface, *values))
    assert points.max(axis=0) == approx(outer, abs=0.02)
    assert not (points < inner).all(axis=1).any()
    shares = np.minimum(np.divide(inner, np.maximum(outer, 1e-9)), 1)
    in_first_wall = (1 - shares[0]) / (1 - shares.prod())
    assert (points[:, 0] >= inner[0]).mean() == approx(in_first_wall, abs=0.03)


def test_round_origins(stage):
    half = scattered(stage, "SPHERE", 2, 2, 180)
    assert np.linalg.norm(half, axis=1) == approx(2, abs=1e-4)
    assert half[:, 1].min() == approx(0, abs=0.02)
    tube = scattered(stage, "CYLINDER", 6, 2, 1, 360)
    radii = np.hypot(tube[:, 0], tube[:, 1])
    assert (radii.min(), radii.max(), tube[:, 2].max()) == approx((1, 2, 3), abs=0.02)
    cone = scattered(stage, "CONE", 3, 0, 40, 10)
    angles = np.degrees(np.arccos(-cone[:, 2] / np.linalg.norm(cone, axis=1)))
    assert (angles.min(), angles.max()) == approx((10, 40), abs=0.2)


def test_a_translucent_cube_blends_once(stage):
    stage.cubes({}, {"scale": {"start": constant(2)}, "color": {"start": constant(1, 0.4, 0, 0.5)}})
    expected = np.zeros((64, 64, 3))
    expected[24:40, 24:40] = (128, 51, 0)
    assert np.abs(stage.picture() - expected).max() <= 1


def test_a_voxel_mesh_gives_its_shape_and_not_its_colour(stage):
    matrix = b"\x01m" + struct.pack("<3I3i", 2, 1, 1, 0, 0, 0) + bytes((255, 0, 0, 255)) * 2
    (stage.folder / "bar.qb").write_bytes(struct.pack("<6I", 257, 0, 1, 0, 0, 1) + matrix)
    particle = {"color": {"start": constant(0, 1, 0, 1)}}
    stage.cubes({}, particle, mesh={"file": "bar.qb", "offset": {"x": 1, "y": 0, "z": 0}})
    expected = np.zeros((64, 64, 3))
    expected[24:32, 24:40] = (0, 255, 0)
    assert (stage.picture() == expected).all()
