"""A panorama's light, and the built-in sky through a day."""

import math

import numpy as np
import pytest

import footlight as fl
from footlight.render.fullscreen import FULLSCREEN_STATE
from footlight.render.panorama import prefilter
from footlight.render.sources import header, read_glsl

from support import assert_close, flat_scene, picture, quad, to_display, to_linear

GREY = fl.Material(color=to_display([0.5] * 3), shading="blinn")
MIRROR = fl.Material(metallic=1, roughness=0)


def unit(*vector):
    return np.array(vector) / np.linalg.norm(vector)


def texels(width):
    """Return the direction and the solid angle of each texel of a panorama."""
    polar = (np.arange(width // 2)[:, None] + 0.5) * 2 * np.pi / width
    turn = (np.arange(width) + 0.5) * 2 * np.pi / width - np.pi
    parts = np.sin(polar) * np.sin(turn), np.cos(polar), -np.sin(polar) * np.cos(turn)
    areas = np.sin(polar) * (2 * np.pi / width) ** 2 * np.ones(width)
    return np.stack(np.broadcast_arrays(*parts), -1), areas


def panorama(*discs, width=256, even=0.1):
    """Each disc is a direction, a radius in degrees, and the light that it gives in all."""
    directions, areas = texels(width)
    sky = np.full(directions.shape, even)
    for toward, radius, color in discs:
        cosines = directions @ unit(*toward)
        inside = cosines >= min(math.cos(math.radians(radius)), cosines.max())
        sky[inside] += np.multiply(color, np.pi / areas[inside].sum())
    return sky


def irradiance(sky, normals):
    directions, areas = texels(sky.shape[1])
    cosines = np.maximum(normals @ directions.reshape(-1, 3).T, 0)
    return cosines @ (sky * areas[..., None]).reshape(-1, 3) / np.pi


def ball_under(sky, *lights, material=GREY, **environment):
    """Return the linear colours and the normals of a ball's pixels, away from its outline."""
    ball = fl.Mesh(source="builtin:sphere", scale=1.9, material=material, cast_shadows=False)
    scene = flat_scene(ball, *lights, ambient=None, sky=fl.Image.from_array(sky), **environment)
    with fl.Engine(scene) as game:
        drawn = game.buffers(20, 20)
    inside = drawn.normal[..., 2] > 0.3
    return to_linear(drawn.color[inside][:, :3] / 255), drawn.normal[inside]


def dark_sun():
    return fl.Light(type="directional", intensity=0)


SUN = (-0.5, 1, 0.6), 0.5, (1.2, 1.0, 0.7)
SKIES = {
    "sun": lambda: panorama(SUN),
    "beyond half floats": lambda: panorama(((0.5, 0.3, 1), 0, (1.3,) * 3), width=1024),
    "at the zenith": lambda: panorama(((0, 1, 0), 2, (1.2,) * 3)),
    "on the seam": lambda: panorama(((0, 0.3, 1), 2, (1.2,) * 3)),
    "two suns": lambda: panorama(SUN, ((1, 0, 0.2), 0, (0.3, 0.5, 0.9))),
    "soft box": lambda: panorama(((1, 1, 1), 20, (1, 1, 1))),
}


@pytest.mark.parametrize("name", SKIES)
def test_matte_surfaces_get_the_sum_of_a_panoramas_light(name):
    colors, normals = ball_under(sky := SKIES[name](), dark_sun())
    assert_close(to_display(colors[::7]), to_display(0.5 * irradiance(sky, normals[::7])))


def test_the_light_is_the_same_with_no_light_and_adds_to_a_scenes_own_sun():
    sky = panorama(SUN)
    colors, normals = ball_under(sky)
    assert_close(to_display(colors), to_display(0.5 * irradiance(sky, normals)))
    own, _ = ball_under(sky, fl.Light(type="directional", intensity=0.3), sky_intensity=0.5)
    assert_close(to_display(own), to_display(colors / 2 + 0.15 * normals[:, 2:]))


def test_a_panorama_in_absolute_units_keeps_its_light():
    sky = panorama(SUN, even=0.3)
    colors, normals = ball_under(sky * 1e6, sky_intensity=1e-6)
    assert_close(to_display(colors), to_display(0.5 * irradiance(sky, normals)))


def test_the_light_follows_a_panorama_that_is_updated_and_then_removed():
    sky = fl.Image.from_array(panorama(SUN))
    scene = flat_scene(quad(material=GREY), dark_sun(), ambient=None, sky=sky)
    with fl.Engine(scene) as game:
        game.draw(8, 8)
        sky.update(panorama(even=0.6))
        assert_close(game.render(8, 8)[..., :3] / 255, to_display(0.3))
        scene.sky = None
        assert_close(game.render(8, 8)[..., :3] / 255, to_display([0.125, 0.145, 0.1825]))


def test_an_ambient_colour_replaces_the_panoramas_sun_too():
    sky = fl.Image.from_array(panorama(SUN))
    assert not picture(flat_scene(quad(material=GREY), dark_sun(), sky=sky)).any()


@pytest.mark.parametrize("lights", [lambda: (), lambda: (dark_sun(),)])
def test_a_panoramas_sun_casts_shadows(lights):
    sky = fl.Image.from_array(panorama(((1, 0, 1), 1, (1, 1, 1))))
    things = quad(material=GREY), fl.Mesh(position=(0.5, 0, 1), scale=0.4), *lights()
    pixels = to_linear(picture(flat_scene(*things, pipeline="forward", ambient=None, sky=sky)))
    assert pixels[16, 8] == pytest.approx(0.05, abs=0.01)
    assert pixels[2, 8] == pytest.approx(0.05 + 0.5 * math.sqrt(0.5), abs=0.01)


def test_the_stand_in_sun_comes_from_the_sun_of_an_eight_bit_panorama():
    sky = (np.minimum(panorama(((1, 1, 0), 5, (9, 9, 9)), even=0.4), 1) * 255).astype(np.uint8)
    _, light = prefilter(fl.Image.from_array(sky))
    assert light.sun_color is None and np.dot(light.sun_direction, unit(1, 1, 0)) > 0.998


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (300, 2), (64, 128), (1100, 2100)])
def test_any_shape_and_values_give_finite_light(shape):
    sky = np.full((*shape, 3), 0.25)
    sky[0, 0] = np.nan, -1, 0.25
    atlas, light = prefilter(fl.Image.from_array(sky))
    assert np.isfinite(atlas).all() and light.mean.z == pytest.approx(0.25, rel=1e-4)
    atlas, light = prefilter(fl.Image.from_array(np.zeros((*shape, 3))[:64]))
    assert not atlas.any() and light.sun_color is None


def test_a_smooth_mirror_is_as_sharp_as_the_sky():
    stripes = np.tile([0.7, 0.7, 0.05, 0.05], (512, 256))
    scene = fl.Scene(sky=fl.Image.from_array(stripes))
    scene.add(dark_sun())
    scene.add(fl.Camera(z=3, fov=5))
    seen = picture(scene, 96)[48]
    scene.add(quad(material=MIRROR))
    assert np.ptp(seen) > 0.55
    assert_close(picture(scene, 96)[48], seen[::-1], levels=5)


def test_a_small_mirror_ball_shows_the_mean_of_detail_that_is_finer_than_its_pixels():
    noise = np.random.default_rng(1).choice([0.0, 0.6], (256, 512))
    colors, _ = ball_under(noise, dark_sun(), material=MIRROR)
    assert np.abs(colors - 0.3).max() < 0.05


@pytest.mark.parametrize("level", [2, 4, 6])
def test_rough_reflections_are_the_ggx_lobes_sum(level):
    sky = panorama(((1, 0.4, 0), 0, (2, 2, 2)), ((0, 1, -1), 1, (0.2, 0.1, 0.3)))
    atlas, light = prefilter(fl.Image.from_array(sky))
    width = 256 if level == 2 else 128
    tile = atlas[130 * (level - 1) + 1 :, 1:, :3][: width // 2, :width] * light.scale
    (directions, areas), row = texels(256), width // 8
    cosines = texels(width)[0][row] @ directions.reshape(-1, 3).T
    weights = (
        cosines.clip(0) * areas.ravel() / ((1 + cosines) / 2 * ((level / 8) ** 4 - 1) + 1) ** 2
    )
    rest = panorama(((0, 1, -1), 1, (0.2, 0.1, 0.3))).reshape(-1, 3)
    wanted = weights @ rest / weights.sum(1, keepdims=True)
    np.testing.assert_allclose(tile[row], wanted, rtol=0.05)


def travelling(elevation):
    """Return the direction of the light of a sun that stands ahead of the camera."""
    return 0, -math.sin(math.radians(elevation)), math.cos(math.radians(elevation))


def test_the_sky_and_its_light_follow_the_sun_into_night_and_back():
    scene = fl.Scene()
    scene.add(fl.Camera(y=1, fov=60))
    scene.add(fl.Mesh(source="builtin:plane", scale=10, material=GREY))
    sun = scene.add(fl.Light(type="directional", shadows=False))
    with fl.Engine(scene) as game:

        def at(elevation):
            sun.direction = travelling(elevation)
            return to_linear(game.render(64, 64)[..., :3] / 255)

        noon, *_, sunset, _, _, night = day = [at(e) for e in (60, 15, 6, 1, -3, -8, -25)]
        assert (at(60) == noon).all() and sun.color == fl.Color(1, 1, 1)
    for place in ((0, 0), (63, 32)):
        assert (np.diff([pixels[place].sum() for pixels in day]) < 0).all()
    red, green, blue = sunset[31, 24]
    assert red > 1.5 * green > 1.5 * blue and noon[31, 24].argmax() == 2
    assert np.median(night) < 0.01 and (night[:24].max(-1) > 0.03).sum() > 5


@pytest.mark.parametrize(("background", "lit"), [(None, False), ("black", True)])
def test_a_sun_below_the_built_in_horizon_gives_no_light(background, lit):
    sun = fl.Light(type="directional", direction=(0, 0.1, -1))
    pixels = picture(flat_scene(quad(material=GREY), sun, background=background))
    assert_close(pixels, to_display(0.5 * 0.995 * lit))


def test_a_second_directional_light_shines_at_night():
    sun, moon = (fl.Light(type="directional", direction=(0, y, -1)) for y in (1, 0))
    assert_close(picture(flat_scene(quad(material=GREY), sun, moon, background=None)), 188 / 255)


@pytest.mark.parametrize("elevation", [50, 1])
def test_the_built_in_skys_irradiance_is_the_integral_of_its_radiance(elevation):
    main = """
        in vec2 uv; out vec4 result;
        uniform bool summed;
        void main() {
            float polar = (1.0 - uv.y) * PI, turn = (uv.x - 0.5) * 2.0 * PI;
            vec3 d = vec3(sin(polar) * sin(turn), cos(polar), -sin(polar) * cos(turn));
            result = vec4(summed ? fl_sky_irradiance(d) : fl_sky_radiance(d, 0.0), 1.0);
        }"""
    scene = fl.Scene()
    scene.add(fl.Light(type="directional", direction=travelling(elevation)))
    with fl.Engine(scene) as game:
        game.draw(64, 32)
        renderer, maps = game.renderer, []
        vertex = f"#version 330 core\n{read_glsl('screen.vert')}"
        fragment = "\n".join((header({}), read_glsl("sky.glsl"), main))
        program = renderer.passes.programs.link({"vertex": vertex, "fragment": fragment})
        for summed in (False, True):
            renderer.output.bind()
            renderer.device.set_state(FULLSCREEN_STATE)
            program.use()
            program.set("summed", summed)
            renderer.device.draw_fullscreen_triangle()
            maps.append(renderer.read()[..., :3] / 255)
    normals = texels(64)[0].reshape(-1, 3)
    assert_close(maps[1].reshape(-1, 3), irradiance(maps[0], normals), levels=1.2)
