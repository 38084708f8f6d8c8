"""The 2D camera: scale, bounds, and following without shimmer."""

import numpy as np
import pytest
from pixel_art import drawn, enlarged, noise, shot, stage
from saved_games import save_and_load

import footlight as fl


@pytest.mark.parametrize(
    ("height", "whole", "scale"),
    [(16, True, 1), (47, True, 2), (48, True, 3), (40, False, 2.5), (8, True, 0.5)],
)
def test_the_scale_is_the_greatest_whole_one_that_fits(height, whole, scale):
    with fl.Engine(stage(whole_scale=whole)) as game:
        view = game.view(60, height)
        assert view.project((1, 0, 0)).x - view.project((0, 0, 0)).x == pytest.approx(4 * scale)


def test_every_level_of_every_channel_reaches_the_screen():
    ramp = np.arange(256).reshape(16, 16)
    art = np.dstack([ramp, 255 - ramp, ramp.T]).astype(np.uint8)
    it = fl.Sprite3D(fl.Image.from_array(art), pixels_per_unit=4)
    assert np.array_equal(drawn(stage(it, pipeline="forward"), 48), enlarged(art, 3))


def test_it_stays_within_a_map_and_centres_on_a_smaller_one():
    level = fl.TileMap(np.zeros((2, 20), int), tile_size=4, pixels_per_unit=4, position=(1, 5, 0))
    hero = fl.Object()
    with fl.Engine(stage(level, hero, target=hero, within=level, lag=0)) as game:
        for hero.x, x in (-50, 5), (9, 9), (99, 17):
            game.step()
            assert game.view(32, 16).eye == (x, 4, 10)


@pytest.mark.parametrize("zone", [0, 3])
def test_neither_the_hero_nor_the_ground_ever_steps_back(zone):
    hero = fl.Sprite3D(fl.Image.from_array(noise(3, 3)), pixels_per_unit=4)
    with fl.Engine(stage(hero, target=hero, dead_zone=(zone, 0))) as game:
        places, eyes = [], []
        for frame in range(100):
            hero.x += 7.3 / 60 * (frame > 0)
            game.step()
            places.append(shot(game, 97, 48).any(axis=(0, 2)).argmax())
            eyes.append(game.view(97, 48).eye.x * 12 + 0.5)
    assert np.allclose(eyes, np.round(eyes)) and (np.diff(eyes) >= 0).all()
    assert len(set(places[50:])) == 1 and places[-1] > places[0]


def test_it_follows_alike_at_any_frame_rate_and_after_loading(tmp_path):
    def run(steps, saving=False):
        hero = fl.Object(name="Hero", x=40)
        with fl.Engine(stage(hero, target=hero, offset=(0, 1), lag=0.3), root=tmp_path) as game:
            game.step()
            assert game.scene.find("Eye").position == (40, 1, 0)
            for seconds in steps:
                game.scene.find("Hero").x += 6 * seconds
                game.advance(seconds)
                if saving:
                    save_and_load(game)
            return game.scene.find("Eye").x

    exact = 43 - 6 * 0.3 * (1 - np.exp(-0.5 / 0.3))
    assert [run([0.01] * 50), run([0.2, 0.07, 0.23], saving=True)] == pytest.approx([exact] * 2)


def test_parallax_scrolls_at_its_share():
    far = fl.Sprite3D(parallax=(0.5, 1))
    level = fl.TileMap([[0]], tile_size=4, pixels_per_unit=4, parallax=(0, 0), position=(-2, 2, 0))
    shown = drawn(stage(far, level, at=(2, 0))).any(axis=2)
    assert np.flatnonzero(shown[8]).tolist() == [2, 3, 4, 5]
    assert shown[:4, :4].all()


@pytest.mark.parametrize("z", [0, -0.1])
def test_particles_and_trails_show_before_a_backdrop_unless_they_begin_behind_it(z):
    backdrop = fl.TileMap(np.zeros((9, 9), int), color="blue", position=(-4.5, 4.5, 0), order=5)
    away = {"direction": (0, 0, -1), "spread": 0, "speed": 3, "gravity": (0, 0, 0)}
    white = fl.Image.from_array([[255]])
    sparks = fl.Particles(count=1, size=1, color="red", texture=white, position=(-1, 0, z), **away)
    comet = fl.Trail(color="lime", width=1, position=(1, -1, z))
    with fl.Engine(stage(backdrop, sparks, comet)) as game:
        game.step(15)
        for _ in range(4):
            game.step()
            comet.y += 0.5
        picture = game.render(16, 16)[..., :3]
        assert (picture[8, 4].argmax(), picture[8, 12].argmax()) == ((2, 2) if z else (0, 1))
