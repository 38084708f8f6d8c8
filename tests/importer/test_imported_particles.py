"""Emitters, against what Doriax's rules give."""

import numpy as np
import pytest
from doriax_files import GREEN, WHITE, entity, quad, submesh, texture
from pytest import approx

from footlight.particles.drawing import colors, sizes
from footlight.particles.pool import AGE, ANGLE, LIFETIME, VELOCITY, CurveSampler
from footlight.particles.system import ParticleSystem


def between(word, low, high):
    return {f"{word.lower()}Initializer": {f"min{word}": low, f"max{word}": high}}


def modifier(word, begin, end, first, last):
    values = {"fromTime": begin, "toTime": end, f"from{word}": first, f"to{word}": last}
    return {f"{word.lower()}Modifier": values}


def burst(doriax, fields, counts=(400, 400), target=None, speed=1):
    made = {"rate": 0, "loop": False, "maxParticles": 400, **fields}
    made.setdefault("bursts", [{"time": 0, "minCount": counts[0], "maxCount": counts[1]}])
    doriax.picture("dot.png", [[WHITE] * 3] * 2)
    action = {"target": 2, "state": "Running", "speed": speed}
    doriax.scene(
        entity(1, "Emitter", None, action=action, particles=made),
        entity(2, "Points", **(target or {"points": {"texture": texture("dot.png")}})),
    )


def look(game):
    """Return the live particles, their widths and their colours."""
    system = game.scene.world.system(ParticleSystem)
    simulation = system.instance(game.scene.find("Emitter")._row).simulation
    state = (live := simulation.particles.live), simulation.effect, CurveSampler(live)
    return live, sizes(*state)[0], colors(*state)


def test_particles_do_not_fade_by_themselves(doriax, play):
    burst(doriax, between("Life", 1, 1) | between("Alpha", 0.5, 0.5) | between("Size", 2, 4))
    game = play()
    for seconds in 0.01, 0.5, 0.45:
        game.advance(seconds)
        _, widths, color = look(game)
        assert approx(np.tile((1, 1, 1, 0.5), (400, 1))) == color.T
        assert (widths.min(), widths.max()) == approx((2, 4), abs=0.1)


@pytest.mark.parametrize("gradient", [False, True])
def test_modifiers_run_in_seconds_and_a_gradient_over_each_life(doriax, play, gradient):
    fields = between("Life", 0.45, 0.95) | modifier("Alpha", 0.18, 0.95, 1, 0)
    fields |= modifier("Size", 0, 0.6, 2.5, 8) | modifier("Color", 0, 2, [0, 0, 0], [1, 0, 0])
    stops = [{"time": 0, "color": [0, 0, 0]}, {"time": 1, "color": [1, 0, 0]}]
    burst(doriax, fields | {"colorGradient": {"stops": stops * gradient}})
    game = play()
    for seconds in 0.1, 0.31, 0.07, 0.33:
        game.advance(seconds)
        live, widths, color = look(game)
        age = live[AGE]
        assert len(age) and widths == approx(np.interp(age, (0, 0.6), (2.5, 8)), abs=0.01)
        assert color[3] == approx(np.interp(age, (0.18, 0.95), (1, 0)), abs=0.01)
        assert color[0] == approx(age / (live[LIFETIME] if gradient else 2), abs=0.01)


def test_a_burst_ends_and_starts_again_with_a_random_count(doriax, play):
    burst(doriax, between("Life", 0.1, 0.1), counts=(8, 10))
    game, counts = play(), set()
    emitter = game.scene.find("Emitter")
    for _ in range(30):
        game.step()
        counts.add(emitter.living)
        game.advance(0.2)
        assert emitter.finished
        emitter.start()
    assert counts == {8, 9, 10}


def test_velocities_and_accelerations_fill_their_boxes(doriax, play):
    fields = between("Velocity", [-150, 10, 0], [150, 50, 0])
    burst(doriax, fields | between("Acceleration", [0, -3, 0], [0, 1, 0]))
    (game := play()).step()
    start = look(game)[0][VELOCITY].copy()
    assert np.ptp(start, axis=1) == approx((300, 40, 0), rel=0.05)
    assert start.mean(axis=1) == approx((0, 30, 0), abs=15) and start[1].min() >= 10
    game.advance(1)
    gained = look(game)[0][VELOCITY] - start
    assert [*gained.min(axis=1), *gained.max(axis=1)] == approx((0, -3, 0, 0, 1, 0), abs=0.1)


@pytest.mark.parametrize("shape", ["Circle", "Sphere"])
def test_an_inner_radius_stays_empty(doriax, play, shape):
    burst(doriax, {"positionInitializer": {"shape": shape, "radius": 2, "innerRadius": 1.8}})
    (game := play()).step(2)
    distances = np.linalg.norm(points := game.scene.find("Emitter").positions, axis=1)
    assert (distances.min(), distances.max()) == approx((1.8, 2), abs=0.01)
    assert points[:, 1].any() == (shape == "Sphere")


def test_a_full_turn_is_random_and_no_size_is_the_textures(doriax, play):
    burst(doriax, between("Rotation", [1, 0, 0, 0], [-1, 0, 0, 0]) | between("Size", 0, 0))
    (game := play()).step()
    live, widths, _ = look(game)
    assert np.ptp(live[ANGLE]) > 340 and set(widths) == {3}


def test_instanced_particles_keep_their_meshs_material(doriax, play):
    doriax.picture("leaf.png", [[(255, 255, 0)]])
    mesh = quad(submesh("leaf.png", color=(0, 1, 1, 1)))
    burst(doriax, {}, (1, 1), {"mesh": mesh, "instancedmesh": {}})
    doriax.documents["Main.scene"]["mainCamera"] = 9
    doriax.documents["Main.scene"]["entities"].append(entity(9, "Eye", (0, 0, 5), camera={}))
    (game := play()).step()
    assert tuple(game.render(40, 40)[20, 20, :3]) == GREEN


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (between("Color", [1, 0, 0], [1, 1, 1]), "range of colors"),
        (between("Alpha", 0, 1), "range of alphas"),
        (between("Size", 1, 2) | modifier("Size", 1, 2, 2, 3), "range of sizes"),
        (between("Rotation", [1, 0, 0, 0], [0.97, 0, 0, 0.26]), "upright"),
        ({"positionInitializer": {"shape": "Hemisphere"}}, "hemisphere"),
        ({"spriteInitializer": {"frames": [1]}}, "whole texture"),
        ({"loop": True}, "come once"),
        ({}, "normal speed"),
    ],
)
def test_what_differs_is_reported(doriax, fields, words):
    burst(doriax, fields, speed=1 if fields else 2)
    [fault] = doriax.convert()
    assert fault.code == "not-imported" and words in fault.message
