import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import footlight as fl
from footlight.assets.particle_presets import PRESETS
from footlight.particles.components import ParticlesComponent
from footlight.particles.pool import AGE, LIFETIME, SEED, Pool

STILL = {"speed": 0, "gravity": (0, 0, 0)}


@pytest.mark.parametrize("seconds", [1 / 240, 1 / 60, 1 / 8])
def test_rate_holds_at_any_frame_rate(stage, seconds):
    particles = stage.run(rate=37, lifetime=10)
    for _ in range(round(2 / seconds)):
        stage.game.advance(seconds)
    assert particles.living == 74


def test_flight_follows_direction_speed_and_gravity(stage):
    particles = stage.run(
        count=1, lifetime=5, spread=0, direction=(1, 0, 0), speed=3, gravity=(0, -2, 0)
    )
    particles.position = (0, 5, 0)
    stage.game.step(61)
    assert particles.positions[0] == approx((3, 4, 0), abs=0.02)


def test_the_seed_decides(stage):
    def positions(seed, **keywords):
        particles = stage.run("builtin:fire", seed=seed, **keywords)
        stage.game.step(20)
        return particles.positions.tolist()

    assert positions(1) == positions(1) != positions(2)


def test_stop_start_reset_and_burst(stage):
    particles = stage.run(rate=60, lifetime=1)
    stage.game.step(30)
    particles.stop()
    stage.game.step(10)
    assert particles.living == 30
    particles.burst(12)
    assert particles.living == 42
    particles.reset()
    assert particles.finished
    particles.start()
    stage.game.step(5)
    assert particles.living == 5
    with pytest.raises(ValueError, match="whole number"):
        particles.burst(-1)


def test_start_replays_a_spent_effect(stage):
    particles = stage.run(count=5, lifetime=9)
    stage.game.step(3)
    particles.start()
    stage.game.step(3)
    assert particles.living == 10


def test_the_end_is_told_once_and_can_destroy(stage):
    particles, ends = stage.run("builtin:sparks"), []
    particles.event("particles_end").add(lambda: ends.append(stage.game.runtime.time))
    once = stage.game.scene.add(fl.Particles("builtin:sparks", destroy_at_end=True))
    stage.game.step(120)
    assert ends == [approx(0.9, abs=0.1)]
    assert particles.alive and not once.alive
    assert len(stage.game.scene.world.render.instance_batches) == 1


def test_a_moving_emitter_leaves_an_even_trail_unless_local(stage):
    for local, expected in ((False, np.arange(10)), (True, np.full(10, 10))):
        particles = stage.run(rate=600, local=local, emitting=False, **STILL)
        stage.game.step()
        particles.x, particles.emitting = 10, True
        stage.game.step()
        assert np.sort(particles.positions[:, 0]) == approx(expected, abs=1e-4)


def test_scale_scales_everything(stage):
    results = []
    for scale in (1, 0.01):
        stage.run(scale=scale, warm_up=1, position=(0, 0, 0))
        stage.camera.z *= scale
        results.append(stage.drawn()[0] / scale)
    assert results[1] == approx(results[0], abs=1e-3)


def test_colour_and_size_pass_through_their_values(stage):
    stage.run("builtin:sparks", count=1, lifetime=2, size=2, growth=(1, 3), color=("red", "blue"))
    stage.game.step(31)
    matrices, colors, _ = stage.drawn()
    assert colors[0] == approx((0.75, 0, 0.25, 1), abs=1e-3)
    assert np.linalg.norm(matrices[0, :, 0]) == approx(3, abs=1e-3)


def test_extent_lies_in_the_entitys_axes(stage):
    particles = stage.run(count=500, extent=(8, 0, 2), **STILL)
    stage.game.step()
    assert np.ptp(particles.positions, axis=0) == approx((8, 0, 2), abs=0.2)


def test_capacity_bounds_an_absurd_rate(stage):
    particles = stage.run(rate=1e30, capacity=50, speed=1e30)
    stage.game.step(3)
    particles.burst(10**12)
    assert particles.living == len(stage.drawn()[0]) == 50


def test_blended_particles_are_sorted_and_hidden_ones_not_drawn(stage):
    particles = stage.run(warm_up=1)
    depths = stage.drawn()[0][:, 2, 3]
    assert len(depths) > 50 and (np.diff(depths) > -1e-4).all()
    particles.visible = False
    assert not stage.picture().any()


def test_it_saves_and_loads(tmp_path):
    scene = fl.Scene()
    keywords = {"color": ("red", (0, 0, 1, 0.5)), "size": (1, 2), "speed": 3, "growth": (1, 0)}
    made = scene.add(fl.Particles("builtin:fire", name="Fire", extent=2, **keywords))
    scene.save(tmp_path / "a.scene.yaml")
    loaded = fl.Scene.load(tmp_path / "a.scene.yaml")
    assert not loaded.diagnostics
    assert loaded.find("Fire", fl.Particles).get(ParticlesComponent) == made.get(ParticlesComponent)


def test_a_misspelt_effect_names_the_line_and_the_fix(stage):
    particles = stage.run("builtin:fier")
    stage.game.step()
    [fault] = stage.game.diagnostics
    assert "builtin:fire" in fault.fix and fault.file.endswith(".py")
    assert particles.living == 0


@pytest.mark.parametrize("name", PRESETS)
def test_each_built_in_effect_shows(stage, name):
    stage.run(name, warm_up=4 if "snow" in name else 0.4, position=(0, -1, 0))
    assert stage.picture().max() > 30
    assert not stage.faults()


@given(st.lists(st.lists(st.integers(1, 5), max_size=6), max_size=12))
def test_a_pool_keeps_exactly_the_living(rounds):
    pool, expected, tag = Pool(), {}, 0
    for lifetimes in rounds:
        new = pool.append(len(lifetimes))
        new[LIFETIME], new[SEED] = lifetimes, range(tag, tag + len(lifetimes))
        expected |= dict(enumerate(lifetimes, tag))
        tag += len(lifetimes)
        pool.age(1)
        expected = {key: left - 1 for key, left in expected.items() if left > 1}
        live = pool.live
        assert dict(zip(live[SEED], live[LIFETIME] - live[AGE], strict=True)) == expected


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("model", [None, "builtin:cube"])
def test_effects_that_run_together_are_drawn_as_each_is_alone(stage, local, model):
    effect = {"rate": 30, "capacity": 9, "lifetime": 5, "speed": 2, "spread": 0, "size": 0.5}
    effect |= {"local": local, "model": model}
    places = [
        {"position": (n, 0, -40 * n), "rotation": (50 * n + 20, 0, 0), "scale": n + 1}
        for n in range(3)
    ]

    def run(chosen):
        made = [stage.run(**effect, **chosen[0])]
        made += [stage.game.scene.add(fl.Particles(**effect, **place)) for place in chosen[1:]]
        for _ in range(25):
            for particles in made:
                particles.x += 0.1
            stage.game.step()
        return [np.hstack([m.reshape(-1, 12), c]) for m, c, _ in map(stage.drawn, made)]

    for together, place in zip(run(places), places, strict=True):
        assert len(together) == 9
        assert together == approx(run([place])[0], abs=1e-3)


def test_one_of_several_can_be_changed_reset_or_destroyed_alone(stage):
    keywords = {"rate": 60, "lifetime": 9, **STILL}
    first = stage.run(**keywords)
    others = [stage.game.scene.add(fl.Particles(x=x, **keywords)) for x in (1, 2, 3, 4)]
    stage.game.step(10)
    first.destroy()
    others[0].rate = 120
    others[1].reset()
    others[2].burst(5)
    others.append(stage.game.scene.add(fl.Particles(x=5, warm_up=1, **keywords)))
    stage.game.step(10)
    assert [particles.living for particles in others] == [30, 10, 25, 20, 70]
    for particles in others:
        expected = [particles.x] * particles.living
        assert particles.positions[:, 0].tolist() == expected
        assert stage.drawn(particles)[0][:, 0, 3].tolist() == expected


def test_a_seeded_effect_is_not_disturbed_by_its_like(stage):
    def positions(company):
        stage.run("builtin:fire")
        scene = stage.game.scene
        made = [scene.add(fl.Particles("builtin:fire", seed=3)) for _ in range(company)]
        stage.game.step(20)
        return made[-1].positions.tolist()

    assert positions(1) == positions(3)


def test_a_field_that_changes_in_every_frame_does_not_repeat_chance_or_stop_time(stage):
    particles = stage.ogre(
        "duration 0; emission_rate 50; angle 90; velocity 1", "iteration_interval 0.05"
    )
    for frame in range(60):
        particles.rate = 50 + frame / 100
        stage.game.step()
    headings = particles.positions / np.linalg.norm(particles.positions, axis=1, keepdims=True)
    assert len(np.unique(headings.round(3), axis=0)) == particles.living > 45


def test_entities_that_share_a_simulation_keep_their_own_emitters(stage):
    common = {"lifetime": 9, "spread": 0, "gravity": (0, 0, 0)}
    slow = stage.run(rate=10, speed=1, direction=(1, 0, 0), **common)
    add = stage.game.scene.add
    quick = add(fl.Particles(rate=40, speed=1, direction=(1, 0, 0), **common))
    burst = add(fl.Particles(count=7, speed=2, direction=(0, 0, 1), **common))
    stage.game.step(60)
    assert (slow.living, quick.living, burst.living) == (10, 40, 7)
    assert burst.positions == approx(np.tile((0, 0, 2), (7, 1)), abs=0.04)
    slow.rate, slow.direction, burst.speed = 20, (0, -1, 0), 5
    stage.game.step(60)
    assert (slow.living, quick.living, burst.living) == (30, 80, 7)
    assert (slow.positions[:, 0] < 0.001).sum() == 20 and quick.positions[:, 1].min() > -0.001
    assert slow._instance.simulation is quick._instance.simulation is burst._instance.simulation


def test_entities_of_one_colour_each_share_a_simulation(stage):
    red = stage.run(count=2, color="red", opacity=[0.5])
    blue = stage.game.scene.add(fl.Particles(count=3, color=(0, 0, 1, 0.5), opacity=[0.5]))
    stage.game.step(2)
    assert stage.drawn(red)[1].tolist() == [[1, 0, 0, 0.5]] * 2
    assert stage.drawn(blue)[1].tolist() == [[0, 0, 1, 0.25]] * 3
    assert red._instance.simulation is blue._instance.simulation
    red.color, blue.color = "lime", ("red", "red")
    assert stage.drawn(red)[1].tolist() == [[0, 1, 0, 0.5]] * 2
    assert stage.drawn(blue)[1].tolist() == [[1, 0, 0, 0.5]] * 3
