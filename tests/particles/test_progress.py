"""Effects in uneven frames, and across a saved game."""

import numpy as np
import pytest
from frames import FRAMES, split
from hypothesis import given
from pytest import approx
from saved_games import Saved, save_and_load

import footlight as fl
from footlight.assets.particle_presets import PRESETS

STILL = {"speed": 0, "gravity": (0, 0, 0)}


def loaded(stage):
    [particles] = save_and_load(stage.game).find_all(fl.Particles)
    return particles


@given(frames=FRAMES)
def test_counts_trails_and_ends_are_the_same_in_any_frames(frames):
    with fl.Engine() as game:
        scene, ends = game.scene, []
        lasting = scene.add(fl.Particles(rate=37, lifetime=99, duration=2))
        trail = scene.add(fl.Particles(rate=100, lifetime=0.5, **STILL))
        burst = scene.add(fl.Particles(count=9, lifetime=3.1))
        burst.event("particles_end").add(lambda: ends.append(1))
        assert trail.living == 0
        game.step()
        scene.events.update.add(lambda dt: trail.translate(10 * dt))
        for seconds in split(3.3, frames):
            game.advance(seconds)
        assert (lasting.living, ends) == (74, [1])
        assert trail.living == approx(50, abs=2)
        assert np.sort(trail.positions[:, 0]) == approx(np.linspace(28, 33, trail.living), abs=0.3)


@pytest.mark.parametrize("name", PRESETS)
def test_a_saved_effect_looks_as_it_did(stage, name):
    before = stage.run(name, position=(5, 1, 0), scale=2, rate=400)
    stage.game.step(100)
    count, positions, colors = before.living, before.positions, stage.drawn(before)[1]
    after = loaded(stage)
    assert after.living == count
    assert after.positions.mean(axis=0) == approx(positions.mean(axis=0), abs=0.01)
    assert after.positions.std(axis=0) == approx(positions.std(axis=0), rel=0.2)
    assert stage.drawn(after)[1].mean(axis=0) == approx(colors.mean(axis=0), abs=0.05)
    assert (stage.folder / "slot.scene.yaml").stat().st_size < 6000


def test_a_saved_trail_lies_where_the_emitter_went(stage):
    before = stage.run(rate=120, lifetime=1, **STILL)
    for frame in range(90):
        before.position = 3 * np.cos(frame / 30), 3 * np.sin(frame / 30), 0
        stage.game.step()
    trail = np.sort(before.positions[:, 0])
    assert np.sort(loaded(stage).positions[:, 0]) == approx(trail, abs=0.05)


def test_saved_bursts_stay_each_in_its_place(stage):
    before = stage.run(emitting=False, lifetime=5, **STILL)
    for x in range(20):
        before.x = x * x
        before.burst(5)
        stage.game.step(2)
    assert np.sort(loaded(stage).positions[:, 0]) == approx(np.repeat(np.arange(20) ** 2, 5))


def test_a_saved_burst_does_not_come_again_and_is_destroyed_on_time(stage):
    before = stage.run("builtin:sparks", destroy_at_end=True)
    stage.game.step(35)
    saved, count, left = Saved(stage.game), before.living, 0
    while before.alive:
        stage.game.step()
        left += 1
    [after] = saved.load().find_all(fl.Particles)
    assert 0 < after.living == count < 60
    stage.game.step(left - 1)
    assert after.living < count
    stage.game.step()
    assert not after.alive


def test_an_effect_that_is_over_stays_so_and_warm_up_is_not_repeated(stage):
    stage.run("builtin:sparks", warm_up=0.2)
    stage.game.step(70)
    after, ends = loaded(stage), []
    after.event("particles_end").add(lambda: ends.append(1))
    assert {stage.game.step() or after.living for _ in range(70)} == {0}
    assert ends == []


def test_one_saved_at_its_end_is_still_destroyed(stage):
    saves, ends = [], []
    before = stage.run("builtin:sparks", destroy_at_end=True)
    before.event("particles_end").add(lambda: saves.append(Saved(stage.game)))
    stage.game.step(70)
    [after] = saves[0].load().find_all(fl.Particles)
    after.event("particles_end").add(lambda: ends.append(1))
    stage.game.step()
    assert (after.alive, ends) == (False, [])


def test_a_saved_emitter_keeps_its_place_in_its_duration(stage):
    stage.run(rate=7, duration=2, lifetime=9)
    stage.game.step(50)
    after = loaded(stage)
    stage.game.step(200)
    assert after.living == 14


def test_saved_emitters_that_ride_on_particles_go_on(stage):
    tail = "emit_emitter_quota 2;emitter Point {;name tail;velocity 0;emission_rate 60;}"
    head = "emit_emitter tail;emission_rate 5;velocity 60;direction 1 0 0;time_to_live 0.51"
    stage.ogre(head, tail, steps=15)
    after = loaded(stage)
    stage.game.step(45)
    assert np.sort(after.positions[:, 0]) == approx(np.repeat(np.arange(1, 31), 2), abs=0.01)


def test_saved_particles_stay_in_front_of_a_plane(stage):
    emitter = "duration 0;emission_rate 100;position 0 1 0;velocity 2;angle 180;time_to_live 4"
    forces = "affector LinearForce {;force_vector 0 -9 0;};affector DeflectorPlane {;bounce 0.3;}"
    stage.ogre(emitter, forces, steps=150)
    after = loaded(stage)
    stage.game.step(30)
    assert after.positions[:, 1].min() >= 0
