"""The split-screen example."""

from itertools import cycle
from pathlib import Path

import numpy as np

import footlight as fl

EXAMPLE = Path(__file__).parents[2] / "examples" / "bumpers"
SIZE, SHRINK = (1440, 810), 3
NAMES = "Coral", "Sky", "Lime", "Amber"


def hue(pixel):
    """Return which player's colour it is nearest to in hue, or 4 for the floor's."""
    colors = np.array(
        [(255, 90, 79), (56, 182, 255), (126, 224, 74), (255, 166, 43), (106, 98, 184)]
    )
    return np.argmax(colors @ pixel[:3] / np.linalg.norm(colors, axis=1))


def test_each_player_sees_their_kart_its_reflection_and_its_place_on_the_map():
    with fl.Engine(EXAMPLE, size=SIZE) as game:
        scene = game.scene
        players = [scene.find(name) for name in NAMES]
        for player in players:
            player.find("Kart").z, player.find("Eye").follow.lag = -7, 0
        game.step()
        pixels = game.render(*(side // SHRINK for side in SIZE))
        pixels = pixels.repeat(SHRINK, axis=0).repeat(SHRINK, axis=1)
        assert game.stats.views == 9
        glass, chart = scene.find("Glass"), scene.find("Map").children[0].rect
        for number, player in enumerate(players):
            kart, eye = player.find("Kart"), player.find("Eye")
            x, y = eye.project(kart.position + fl.Vec3(0, 0.4, 0.7))
            assert (x // 720, y // 405) == (number % 2, number // 2)
            assert hue(pixels[int(y), int(x)]) == number
            nose = kart.position + fl.Vec3(0, 0.5, -0.6)
            reflected = nose - glass.forward * 2 * (nose - glass.world_position).dot(glass.forward)
            x, y = eye.project(reflected)
            assert game.pick(x, y) == glass and hue(pixels[int(y), int(x)]) == number
            x, y = scene.find("Map camera").project(kart.position + fl.Vec3(0, 0, 0.4))
            x, y = chart.x + x / 320 * chart.width, chart.y + y / 320 * chart.height
            assert hue(pixels[int(y), int(x)]) == number
        assert game.diagnostics == []


def test_a_player_takes_over_and_a_round_ends():
    with fl.Engine(EXAMPLE) as game:
        first, frames = game.scene, cycle((0.05, 0.02, 0.1))
        kart, verdict = (first.find("Sky").find(name) for name in ("Kart", "Verdict"))
        game.input.hold("down")
        game.step(30)
        assert kart.z > 0 and abs(kart.x + 1.1) < 0.1
        first.find("Coral").find("Kart").score = 9
        while not verdict.text and first.time < 120:
            game.advance(next(frames))
        assert verdict.text == "Coral wins"
        for _ in range(75):
            game.advance(next(frames))
        assert game.scene is not first and game.diagnostics == []
