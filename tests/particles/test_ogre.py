import numpy as np
import pytest
from PIL import Image
from pytest import approx

import footlight as fl
from footlight.engine.previews import show

AREA = "emission_rate 3000;width 8;height 4;depth 2;"
R = 0.5**0.5


def test_a_box_lies_along_its_direction(stage):
    # OGRE's `up` for +Y is +Z, and its width then runs along X.
    points = stage.ogre(AREA + "direction 0 1 0;position 10 0 0", kind="Box").positions
    assert points.min(axis=0) == approx((6, -1, -2), abs=0.03)
    assert points.max(axis=0) == approx((14, 1, 2), abs=0.03)


@pytest.mark.parametrize(
    ("kind", "inner", "axes", "least"),
    [
        ("Cylinder", "", 2, 0),
        ("Ellipsoid", "", 3, 0),
        ("Ring", "inner_width 0.7;inner_height 0.7", 2, 0.7),
        ("HollowEllipsoid", "", 3, 0.5),
    ],
)
def test_round_emitters_fill_their_shape(stage, kind, inner, axes, least):
    points = stage.ogre(AREA + inner, kind=kind).positions / (4, 2, 1)
    radii = np.linalg.norm(points[:, :axes], axis=1)
    assert least - 1e-5 <= radii.min() < least + 0.15 and 0.99 < radii.max() <= 1 + 1e-5
    assert np.median(radii) == approx(((1 + least**axes) / 2) ** (1 / axes), abs=0.02)


def test_angle_and_velocity_ranges(stage):
    emitter = "emission_rate 2000;angle 30;velocity_min 1;velocity_max 2;direction 1 0 0"
    points = stage.ogre(emitter, steps=61).positions
    speeds = np.linalg.norm(points, axis=1)
    assert (speeds.min(), speeds.max()) == approx((1, 2), abs=0.01)
    assert np.degrees(np.arccos(points[:, 0] / speeds)).max() == approx(30, abs=0.1)


def test_particles_fly_from_a_reference_point(stage):
    emitter = "position 3 4 0;direction_position_reference 0 0 0 1;velocity 5"
    assert stage.ogre(emitter, steps=61).positions[0] == approx((6, 8, 0), abs=1e-3)


def test_duration_and_repeat_delay(stage):
    particles = stage.ogre("duration 0.5;repeat_delay 1;emission_rate 60", steps=0)
    counts = []
    for _ in range(5):
        stage.game.step(30)
        counts.append(particles.living)
    assert counts == [30, 30, 30, 60, 60]


def test_a_full_quota_is_shared_among_emitters(stage):
    second = "quota 100;emitter Point {;position 9 0 0;duration -1;emission_rate 300;}"
    points = stage.ogre("emission_rate 100", second).positions
    assert ((points[:, 0] < 1).sum(), (points[:, 0] > 1).sum()) == (25, 75)


def test_emitted_emitters_ride_on_unseen_particles(stage):
    tail = "emit_emitter_quota 2;emitter Point {;name tail;velocity 0;emission_rate 60;}"
    head = "emit_emitter tail;emission_rate 5;velocity 60;direction 1 0 0;time_to_live 0.51"
    particles = stage.ogre(head, tail, steps=60)
    assert np.sort(particles.positions[:, 0]) == approx(np.repeat(np.arange(1, 31), 2), abs=1e-3)


def test_iteration_interval(stage):
    particles = stage.ogre("velocity 1", "iteration_interval 0.5", steps=89)
    assert particles.positions[0] == approx((0, 0, 0.5))


@pytest.mark.parametrize(
    ("affector", "expected"),
    [
        ("LinearForce {;force_vector 2 0 0;}", (61 / 60, -2, 0)),
        ("LinearForce {;force_vector 6 0 0;force_application average;}", (5.9, -1 / 30, 0)),
        ("DeflectorPlane {;plane_point 0 -1.01 0;bounce 0.5;}", (0, -1.01 + 0.495, 0)),
        ("DeflectorPlane {;plane_point 0 -1.01 0;bounce 0;}", (0, -1.01, 0)),
        ("DeflectorPlane {;plane_point 0 -1 0;plane_normal 0 -1 0;}", (0, -2, 0)),
    ],
)
def test_forces_and_planes_over_a_second(stage, affector, expected):
    particles = stage.ogre("direction 0 -1 0;velocity 2", f"affector {affector}", steps=61)
    assert particles.positions[0] == approx(expected, abs=1e-3)


def test_direction_randomiser(stage):
    affector = "affector DirectionRandomiser {;randomness 100;keep_velocity true;}"
    particles = stage.ogre("emission_rate 200;velocity 6", affector, steps=30)
    before = particles.positions
    stage.game.step()
    assert np.linalg.norm(particles.positions - before, axis=1) == approx(0.1, abs=1e-4)
    assert before[:, 0].std() > 0.2


@pytest.mark.parametrize(
    ("affector", "expected"),
    [
        ("ColourFader {;red -0.25;green -2;blue 1;}", (0.5, 0, 1, 1)),
        ("ColourFader2 {;red1 -0.5;green2 -0.5;state_change 8.51;}", (0.26, 0.74, 1, 1)),
        (
            "ColourInterpolator {;time0 0;colour0 1 0 0;time1 0.4;colour1 0 0 1 0;}",
            (0.5, 0, 0.5, 0.5),
        ),
        ("ColourImage {;image ramp.png;}", (0.6, 0.4, 0, 1)),
    ],
)
def test_colour_affectors_after_two_seconds(stage, affector, expected):
    Image.fromarray(np.uint8([[(255, 0, 0), (0, 255, 0), (0, 0, 255)]])).save(
        stage.folder / "ramp.png"
    )
    stage.ogre("", f"affector {affector}", steps=121)
    assert stage.drawn()[1][0] == approx(expected, abs=0.01)


def test_scaler_adds_to_both_sides(stage):
    stage.ogre("", "affector Scaler {;rate 3;scale_range 2 2;}", steps=61)
    assert stage.drawn()[0][0].diagonal()[:2] == approx((7, 5), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "width", "height", "centre"),
    [
        ("", (2, 0, 0), (0, 1, 0), (0, 0, 0)),
        ("billboard_origin top_left", (2, 0, 0), (0, 1, 0), (1, -0.5, 0)),
        ("billboard_type oriented_common;common_direction 1 0 0", (0, -2, 0), (1, 0, 0), (0, 0, 0)),
        ("billboard_type oriented_self", (2 * R, -2 * R, 0), (R, R, 0), (0, 0, 0)),
        (
            "billboard_type perpendicular_common;common_direction 0 1 0;common_up_vector 0 0 1",
            *((-2, 0, 0), (0, 0, 1), (0, 0, 0)),
        ),
        ("billboard_type perpendicular_self", (0, 0, -2), (-R, R, 0), (0, 0, 0)),
        ("TURN", (0, 1, 0), (-2, 0, 0), (0, 0, 0)),
        ("TURN;billboard_rotation_type vertex", (0, -2, 0), (1, 0, 0), (0, 0, 0)),
    ],
)
def test_billboards(stage, settings, width, height, centre):
    turn = "affector Rotator {;rotation_range_start 90;rotation_range_end 90;}"
    stage.ogre("direction 1 1 0;velocity 1", settings.replace("TURN", turn))
    assert stage.drawn()[0][0].T[[0, 1, 3]] == approx(np.array((width, height, centre)), abs=1e-5)


def test_accurate_facing_turns_toward_the_eye(stage):
    stage.ogre("position 50 0 0", "accurate_facing on")
    assert stage.drawn()[0][0, :, 0] == approx((2 * R, 0, 2 * R), abs=1e-5)


def test_pixels_add_up_where_particles_overlap(stage):
    emitter = "emission_rate 2;colour 0.2 0.4 0.1;position 1 1.5 0"
    stage.ogre(emitter, material="lighting off\nscene_blend add\ndepth_write off")
    expected = np.zeros((64, 64, 3))
    expected[16:24, 32:48] = (102, 204, 51)
    assert np.abs(stage.picture() - expected).max() <= 1


def test_a_program_reads_the_particles_colour(stage):
    (stage.folder / "a.vert").write_text(
        "#version 150\nin vec4 vertex; in vec4 colour; uniform mat4 m; out vec4 c;\n"
        "void main() { gl_Position = m * vertex; c = colour; }"
    )
    (stage.folder / "a.frag").write_text(
        "#version 150\nin vec4 c; out vec4 o; void main() { o = c.bgra; }"
    )
    (stage.folder / "a.program").write_text(
        "vertex_program V glsl {\nsource a.vert\n"
        "default_params { param_named_auto m worldviewproj_matrix }\n}\n"
        "fragment_program F glsl { source a.frag }"
    )
    stage.ogre("colour 1 0.2 0", material="vertex_program_ref V {}\nfragment_program_ref F {}")
    assert stage.picture()[32, 32].tolist() == [0, 51, 255]


def test_texture_animator_steps_through_the_sheet(stage):
    cells = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])
    Image.fromarray(cells).save(stage.folder / "sheet.png")
    animator = "affector TextureAnimator {;texcoord_start 1;texcoord_count 3;duration 0.3;}"
    unit = "lighting off\ntexture_unit {\ntexture sheet.png\nfiltering none\n}"
    stage.ogre("", f"texture_sheet_size 2 2;{animator}", material=unit, steps=4)
    for frame in (1, 2, 3, 1):
        assert (stage.picture()[29:35, 25:39] == cells.reshape(4, 3)[frame]).all()
        stage.game.step(6)


def test_a_save_keeps_the_particles_and_a_broken_one_the_effect(stage):
    particles = stage.ogre("duration 0;emission_rate 60", steps=10)
    stage.write_ogre("duration 0;emission_rate 120;colour 1 0 0")
    assert stage.game.reload()
    stage.game.step(10)
    assert particles.living == 30
    assert (stage.drawn()[1][:, 1] == 0).sum() == 20
    (stage.folder / "fx.particle").write_text("particle_system Fx {")
    stage.game.reload()
    stage.game.step(10)
    assert particles.living == 50 and stage.game.report.errors


@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        ("cull_each true", ("warning", "ignored", 13)),
        ("quota 99999999", ("error", "limit", 13)),
        ("material Gone", ("warning", "missing-asset", 13)),
        ("affector ColourImage {;image gone.png;}", ("warning", "missing-asset", 14)),
        ("emitter Point {;emit_emitter gone;}", ("warning", "unknown-value", 14)),
    ],
)
def test_faults_have_their_line_and_the_effect_still_runs(stage, rest, fault):
    assert stage.ogre("", rest).living == 1
    assert stage.faults() == [fault]


def test_the_stage_shows_it_framed_and_under_way(stage):
    stage.write_ogre(
        "duration 0;emission_rate 50;velocity 3;angle 40;position 900 0 0;time_to_live 2"
    )
    with fl.Engine(root=stage.folder) as game:
        show(game, game.library.find("fx.particle"))
        rows, columns = (game.render(80, 60)[..., 0] > 200).nonzero()
    assert np.ptp(columns) > 30 and np.ptp(rows) > 25
    assert (columns.mean(), rows.mean()) == approx((40, 30), abs=8)
