"""Tone curves, dithering, and backgrounds that are clear."""

import numpy as np
import pytest
from PIL import Image

import footlight as fl

from support import assert_close, flat_scene, footlight, picture, quad, to_display, write

# Light, and its levels by the matrix and the look-up table of AgX's own OpenColorIO configuration.
AGX = {
    (0, 0, 0): (0, 0, 0),
    (0.01, 0.01, 0.01): (24.5, 24.5, 24.5),
    (0.18, 0.18, 0.18): (127.5, 127.5, 127.5),
    (1, 1, 1): (200.8, 200.8, 200.8),
    (8, 8, 8): (249, 249, 249),
    (1, 0, 0): (194.3, 65.4, 65.4),
    (0, 4, 0): (152.2, 236.7, 152.2),
    (0.05, 0.1, 0.6): (100.2, 115.5, 175.8),
    (20, 4, 0): (255, 240.6, 206.3),
}


def showing(pixels, tone_map="default", **environment):
    """Return a scene filled by an image of linear light, from 0 to 32."""
    material = fl.Material(texture=fl.Image.from_array(pixels / 32), shading="blinn")
    sun = fl.Light(type="directional", intensity=32, shadows=False)
    scene = flat_scene(quad(material=material), sun, pipeline="forward", **environment)
    scene.find("Eye").tone_map = tone_map
    return scene


def blocks(colors, side):
    return np.array(colors).reshape(side, side, -1).repeat(8, 0).repeat(8, 1)


def test_agx_gives_its_published_values():
    pixels = picture(showing(blocks(np.array(list(AGX), float), 3), "agx"), 24)
    assert_close(pixels[4::8, 4::8].reshape(9, 3), np.array(list(AGX.values())) / 255, levels=1)


def test_none_only_exposes_and_clips():
    light = np.array(list(AGX), float)
    pixels = picture(showing(blocks(light, 3), "none", exposure=0.9), 24)
    assert_close(pixels[4::8, 4::8].reshape(9, 3), to_display(light * 0.9).clip(0, 1), levels=1)


def test_a_scene_file_names_the_curve(tmp_path):
    text = "format: 1\nenvironment: {background: white}\nentities:\n  - camera: {tone_map: none}"
    write(tmp_path, {"main.scene.yaml": text})
    assert (picture(fl.Scene.load(tmp_path / "main.scene.yaml")) == 1).all()


@pytest.mark.parametrize("source", ["default", "agx", "none"])
def test_a_screen_shows_a_render_texture_unchanged_whatever_the_viewers_curve(source):
    output = fl.RenderTexture(24, 24)
    scene = showing(blocks(np.array(list(AGX), float), 3), source, exposure=0.7)
    camera = scene.find("Eye")
    camera.output = output
    scene.add(quad(material=fl.Material(texture=output, shading="unlit"), x=10))
    viewer = scene.add(fl.Camera(position=(10, 0, 5), size=2))
    with fl.Engine(scene) as game:
        wanted = game.render(24, 24, camera=camera)[4::8, 4::8, :3] / 255
        for viewer.tone_map in ("agx", "none", source):
            # Under AgX, a pure primary is a small difference of large half floats.
            levels = 5 if viewer.tone_map == "agx" != source else 1.01
            assert_close(game.render(24, 24)[4::8, 4::8, :3] / 255, wanted, levels)


def test_a_dim_gradient_does_not_band():
    ramp = np.tile(np.linspace(0.002, 0.0032, 128), (128, 1))
    levels = picture(showing(ramp), 128)[..., 0] * 255
    assert np.abs(levels.mean(0) - to_display(ramp[0]) * 255)[2:-2].max() < 0.15
    assert (picture(showing(ramp), 128)[..., 0] * 255 == levels).all()


@pytest.mark.parametrize(("tone_map", "top"), [("default", 231), ("none", 255)])
def test_eight_bit_colours_stay_exact_even_in_a_gradient(tone_map, top):
    ramp = np.minimum(np.add.outer(np.arange(128), np.arange(128)) + 1, top).astype(np.uint8)
    ramp[:2] = 0
    material = fl.Material(texture=fl.Image.from_array(ramp), shading="unlit")
    scene = flat_scene(quad(material=material), pipeline="forward")
    scene.find("Eye").tone_map = tone_map
    assert (np.round(picture(scene, 128)[..., 1] * 255) == ramp).all()


def test_a_flat_colour_between_two_levels_stays_flat():
    pixels = picture(flat_scene(quad([20.4 / 255] * 3, scale=1), pipeline="forward"))
    assert set(np.unique(np.round(pixels * 255))) == {0, 20}


def on_clear(*objects, pipeline="forward", background=(0, 1, 0, 0), **camera):
    scene = flat_scene(*objects, pipeline=pipeline, background=background)
    for name, value in camera.items():
        setattr(scene.find("Eye"), name, value)
    with fl.Engine(scene) as game:
        first = game.render(32, 32)
        game.render(16, 16)
        assert (game.render(32, 32) == first).all()
    return first.astype(int)


@pytest.mark.parametrize(
    "camera",
    [
        {},
        {"pipeline": "classic"},
        {"pipeline": "forward_postprocess"},
        {"pipeline": "classic", "effects": ["fxaa", "bloom", "fxaa"]},
        {"viewport": (0.05, 0.05, 0.9, 0.9)},
    ],
    ids=str,
)
def test_a_clear_background_stays_clear_and_edges_keep_their_colour(camera):
    pixels = on_clear(quad((0.8, 0.4, 0.2), scale=1, rotation=(0, 0, 20)), **camera)
    alpha = pixels[..., 3]
    assert (alpha[0, 0], alpha[3, 3], alpha[16, 16]) == (0, 0, 255)
    side = 16 * camera.get("viewport", (1,))[-1]
    assert alpha.sum() / 255 == pytest.approx(side**2, rel=0.07)
    assert np.abs(pixels[alpha > 100][:, :3] - (204, 102, 51)).max() <= 5


def test_translucent_things_add_their_cover_and_opaque_ones_cover_all():
    pane = (0.8, 0.4, 0.2, 0.5)
    holed = fl.Image.from_array([[(0, 0, 200, 30)]])
    solid = fl.Material(texture=holed, blend="opaque", shading="unlit")
    pixels = on_clear(quad(pane, x=1), quad(pane, y=1, z=1), quad(material=solid, x=-1, y=-1))
    assert np.abs(pixels[24, 24] - (204, 102, 51, 128)).max() <= 1
    assert np.abs(pixels[8, 24] - (204, 102, 51, 191)).max() <= 1
    assert tuple(pixels[24, 8]) == (0, 0, 200, 255)


def test_an_overlay_camera_adds_its_cover():
    above = fl.Camera(z=5, size=2, layers=["gun"])
    pixels = on_clear(quad((0.8, 0, 0), x=-1.5), quad((0, 0.8, 0), x=1.5, layer="gun"), above)
    assert pixels[16, [2, 16, 29]].tolist() == [[204, 0, 0, 255], [0] * 4, [0, 204, 0, 255]]


def test_added_light_is_as_opaque_as_it_is_bright():
    glow = fl.Material(color=(0.4, 0.2, 0), blend="add", shading="unlit")
    assert np.abs(on_clear(quad(material=glow))[16, 16] - (255, 128, 0, 102)).max() <= 1


def test_a_translucent_background_keeps_its_colour():
    pixels = on_clear(background=(0.8, 0.4, 0.2, 0.5))
    assert np.abs(pixels - (204, 102, 51, 128)).max() <= 1


def test_the_render_command_writes_the_alpha(tmp_path):
    text = "format: 1\nenvironment: {background: [0, 0, 0, 0]}\nentities:\n  - mesh: builtin:cube"
    write(tmp_path, {"main.scene.yaml": text})
    done = footlight("render", "main.scene.yaml", "--size", "32x32", "-o", "a.png", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    with Image.open(tmp_path / "a.png") as image:
        assert (image.getpixel((0, 0))[3], image.getpixel((16, 16))[3]) == (0, 255)
