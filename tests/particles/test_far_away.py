"""Effects far from the origin, and far from their own particles."""

import numpy as np
import pytest
from frames import split
from pytest import approx
from saved_games import Saved, save_and_load

import footlight as fl

FAR = fl.Vec3(100_000.37, -2_345.678, -9_876_543.21)
DRIFTING = {
    "speed": 0.01,
    "spread": 0,
    "direction": (1, 0, 0),
    "gravity": (0, 0, 0),
    "lifetime": 99,
}
STILL = DRIFTING | {"speed": 0}
FALLING = "emission_rate 300;velocity 2;angle 180;duration 1"
GRAVITY = "affector LinearForce {;force_vector 0 -9 0;}"


@pytest.mark.parametrize("scale", [1, 0.03, 7])
def test_slow_particles_drift(stage, scale):
    particles = stage.run(position=FAR, scale=scale, count=1, **DRIFTING)
    stage.game.step()
    for seconds in split(2, [0.004, 0.13, 0.021]):
        stage.game.advance(seconds)
    assert particles.positions[0] - FAR == approx((0.02 * scale, 0, 0), abs=1e-5)


def test_particles_drift_on_where_their_emitter_left_them(stage):
    particles = stage.run(position=FAR, emitting=False, **DRIFTING)
    particles.burst(1)
    particles.position = -FAR
    particles.burst(1)
    stage.game.step(60)
    places = np.array([FAR, -FAR]) + (0.01, 0, 0)
    assert particles.positions == approx(places, abs=1e-5)
    for number, place in enumerate(places):
        stage.camera.position = place + (0, 0, 50)
        assert stage.drawn()[0][number, :, 3] == approx(place, abs=1e-5)


def test_a_trail_of_kilometres_is_even(stage):
    particles = stage.run(position=FAR, rate=120, **STILL)
    stage.game.step()
    for _ in range(120):
        particles.x += 100.1
        stage.game.step()
    gaps = np.diff(np.sort(particles.positions[:, 0]))[2:]
    assert gaps == approx(np.full(239, 50.05), abs=1e-6)


def test_a_long_trail_is_sorted_near_the_camera(stage):
    particles = stage.run(emitting=False, **STILL)
    depths = [0.002, 0.004, 60, 0.001, 0.003, 51, -100_000]
    for particles.z in depths:
        particles.burst(1)
    assert stage.drawn()[0][:, 2, 3] == approx(sorted(depths), abs=1e-4)


def test_far_apart_emitters_of_one_effect_are_each_exact_and_sorted(stage):
    cloud = {"count": 50, "shape": "box", "extent": (1, 1, 1), **STILL}
    emitters = [stage.run(**cloud)]
    emitters += (stage.game.scene.add(fl.Particles(position=at, **cloud)) for at in (FAR, -FAR))
    stage.game.step(3)
    for particles in emitters:
        stage.camera.position = particles.position + (0, 0, 5)
        positions = particles.positions
        assert np.abs(positions - particles.position).max() <= 0.5
        back_to_front = positions[positions[:, 2].argsort()]
        assert stage.drawn(particles)[0][..., 3] == approx(back_to_front, abs=1e-5)


def test_a_change_of_scale_leaves_particles_in_place(stage):
    particles = stage.run(position=FAR, count=20, shape="box", extent=(1, 1, 1), **STILL)
    stage.game.step()
    before = particles.positions
    particles.scale = 0.37
    assert particles.positions == approx(before, abs=1e-6)


def test_carried_emitters_are_exact(stage):
    carried = "emitter Point {;name Tail;emission_rate 30;velocity 0.01;time_to_live 10;}"
    stage.write_ogre("velocity 0.3;emit_emitter Tail", carried)
    results = []
    for at in fl.Vec3(), FAR:
        particles = stage.run("Fx", position=at)
        stage.game.step(60)
        results.append(particles.positions - at)
    assert len(results[0]) > 20
    assert results[1] == approx(results[0], abs=1e-5)


@pytest.mark.parametrize("normal", [(0, 1, 0), (0.3, 1, -0.2)])
@pytest.mark.parametrize("at", [fl.Vec3(), FAR])
def test_planes_stay_in_the_world_and_nothing_leaks(stage, at, normal):
    point, up = (" ".join(map(str, numbers)) for numbers in (at, normal))
    plane = f"affector DeflectorPlane {{;plane_point {point};plane_normal {up};bounce 0.3;}}"
    stage.write_ogre(FALLING, f"{GRAVITY};{plane}")
    particles = stage.run("Fx", position=at + (0.1, 2.3, 0.2))
    stage.game.step(400)
    heights = (particles.positions - at) @ normal
    assert len(heights) == 300
    assert heights.min() > 0 and heights.max() < 0.01
    [loaded] = save_and_load(stage.game).find_all(fl.Particles)
    stage.game.step(30)
    assert ((loaded.positions - at) @ normal).min() > 0


def test_a_saved_trail_keeps_its_place(stage):
    particles = stage.run(position=FAR, rate=120, **STILL)
    for _ in range(60):
        stage.game.step()
        particles.z += 0.02
    trail = np.sort(particles.positions, axis=0)
    [loaded] = save_and_load(stage.game).find_all(fl.Particles)
    assert np.sort(loaded.positions, axis=0) == approx(trail, abs=0.02)


def test_saved_means_are_places_in_the_world(stage):
    stage.run(position=(300, 2, 1), count=5, **STILL)
    stage.game.step()
    saved = Saved(stage.game)
    text = saved.file.read_text("utf-8")
    assert text.count("mean: [300, 2, 1]") == 1
    saved.file.write_text(text.replace("mean: [300, 2, 1]", "mean: [100000.125, 2, 1]"), "utf-8")
    [loaded] = saved.load().find_all(fl.Particles)
    assert loaded.positions == approx(np.tile((100_000.125, 2, 1), (5, 1)), abs=1e-6)
