"""Transmission and refraction, against Fresnel's, Snell's and Beer's laws."""

import numpy as np
import pytest

import footlight as fl

from support import assert_close, flat_scene, picture, quad, to_display, to_linear

GLASS = fl.Material(transmission=1, roughness=0)
GREY = np.array([0.8, 0.8, 0.8])
THIN, SOLID = 0.96, 0.96 / 1.04
"""The shares of light that pass a wall and a slab head-on."""
SIZE = 64
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) / SIZE * 2 - 1, 1 - (np.arange(SIZE) + 0.5) / SIZE * 2)
RAMP = fl.Material(
    texture=fl.Image.from_array(np.dstack([X / 2 + 0.5, Y / 2 + 0.5, 0 * X]) * 0.8),
    shading="unlit",
    wrap="clamp",
)


def unlit(*objects, pipeline="forward", **environment):
    return flat_scene(*objects, fl.Light(intensity=0), pipeline=pipeline, **environment)


def centre(scene):
    return picture(scene, 16)[8, 8]


def seen_on_ramp(*objects, z=-1):
    """Return the x and y that each pixel shows of a wall."""
    # A glass that reflects nothing leaves the wall's colours as they are.
    return picture(unlit(quad(material=RAMP, z=z), *objects), SIZE)[..., :2] / 0.8 * 2 - 1


def refracted(direction, normal, ratio):
    cosine = -(direction * normal).sum(-1, keepdims=True)
    return ratio * direction + (ratio * cosine - np.sqrt(1 - ratio**2 * (1 - cosine**2))) * normal


@pytest.mark.parametrize("pipeline", ["forward", "classic"])
def test_any_number_of_panes_tint_what_is_behind_them(pipeline):
    tints = np.array([(1, 0.8, 1), (0.7, 1, 1), (1, 1, 0.5), (1, 1, 1)])
    panes = [quad(material=GLASS.changed(color=tint), z=n) for n, tint in enumerate(tints)]
    wanted = to_linear(GREY) * to_linear(tints).prod(axis=0) * THIN**4
    got = centre(unlit(*panes, quad(GREY, z=-1), pipeline=pipeline))
    assert_close(got, to_display(wanted), 2 if pipeline == "forward" else 4)


@pytest.mark.parametrize("source", ["builtin:quad", "builtin:cube"])
def test_translucent_things_show_behind_glass_and_before_it(source):
    glass = fl.Mesh(source, material=GLASS.changed(color=(1, 0.5, 1)))
    scene = unlit(glass, quad((0, 0.8, 0, 0.5), z=-1), quad((0, 0, 0.8, 0.5), z=1))
    through = (THIN if "quad" in source else SOLID) * to_linear(0.5)
    assert_close(centre(scene), to_display(to_linear(0.8) * np.array([0, through / 4, 0.5])))


def test_solids_absorb_by_the_length_of_the_path():
    ink = GLASS.changed(attenuation_color=(0.9, 0.7, 0.5), attenuation_distance=0.5)
    blocks = [fl.Mesh(material=ink, scale=(1, 1, 0.75)), fl.Mesh(material=ink, z=2, scale=0.25)]
    wanted = to_linear(GREY) * to_linear((0.9, 0.7, 0.5)) ** 2 * SOLID**2
    assert_close(centre(unlit(*blocks, quad(GREY, z=-1))), to_display(wanted))


@pytest.mark.parametrize(("bed", "path"), [(-3, 0.8), (-0.4, 0.4)])
def test_an_open_mesh_is_as_deep_as_its_scaled_thickness_or_its_bed(bed, path):
    half = fl.Image.from_array([[(0, 0.4, 0)]])
    water = GLASS.changed(thickness=1, thickness_map=half, attenuation_color=(0.3, 0.7, 1))
    wanted = to_linear(GREY) * to_linear((0.3, 0.7, 1)) ** path * THIN
    assert_close(centre(unlit(quad(material=water), quad(GREY, z=bed))), to_display(wanted))


@pytest.mark.parametrize(("source", "ior"), [("sphere", 1.5), ("sphere", 1.2), ("cylinder", 1.5)])
def test_a_lens_refracts_twice(source, ior):
    material = GLASS.changed(ior=ior, specular_strength=0)
    seen = seen_on_ramp(fl.Mesh(f"builtin:{source}", material=material, scale=1.6), z=-2)
    curved = np.array([1, source == "sphere", 1])
    inner = (X**2 + Y**2 < 0.45**2) & (np.hypot(X, Y) > 0)
    x, y = X[inner], Y[inner]
    entry = np.column_stack([x, y, np.sqrt(0.64 - x**2 - curved[1] * y**2)])
    inside = refracted(np.array([0, 0, -1.0]), entry * curved / 0.8, 1 / ior)
    leaves = entry - 2 * (entry * inside).sum(-1, keepdims=True) * inside
    outside = refracted(inside, -leaves * curved / 0.8, ior)
    wanted = leaves + outside * (-2 - leaves[:, 2:]) / outside[:, 2:]
    assert abs(seen[inner] - wanted[:, :2]).max() < 0.05


def test_a_tilted_block_shifts_what_is_behind_it_and_a_thin_wall_does_not():
    block = {"rotation": (0, 40, 0), "scale": (2, 2, 0.6), "z": 1}
    material, tilt = GLASS.changed(specular_strength=0), np.radians(40)
    bent = np.arcsin(np.sin(tilt) / 1.5)
    shift = -0.6 * np.sin(tilt - bent) / np.cos(bent)
    for thickness, wanted in (None, shift), (0, 0):
        seen = seen_on_ramp(fl.Mesh(material=material.changed(thickness=thickness), **block))
        assert abs(seen[24:40, 28:44, 0] - X[24:40, 28:44] - wanted).max() < 0.03


def test_a_lens_shows_through_a_block_before_it():
    material = GLASS.changed(specular_strength=0)
    alone = seen_on_ramp(fl.Mesh("builtin:sphere", material=material), z=-2)
    block = fl.Mesh(material=material, z=2, scale=(2, 2, 0.1))
    both = seen_on_ramp(fl.Mesh("builtin:sphere", material=material), block, z=-2)
    assert abs(both - alone)[24:40, 24:40].max() < 0.03 < abs(alone[..., 0] - X)[24:40, 24:40].max()


def test_what_stands_before_glass_is_not_refracted():
    ball = fl.Mesh("builtin:sphere", material=GLASS, scale=1.8)
    post = quad((1, 0, 0), z=2, x=0.3, scale=(0.25, 2, 1))
    pixels = picture(unlit(quad((0, 0.8, 0), z=-2), ball, post), SIZE)
    assert pixels[abs(X - 0.3) > 0.2, 0].max() < 0.25


def test_roughness_blurs_by_the_distance_behind():
    def width(z, **fields):
        pane = quad(material=GLASS.changed(specular_strength=0, **fields))
        halves = quad(GREY, z=z, x=1), quad((0, 0, 0), z=z, x=-1)
        row = to_linear(picture(unlit(pane, *halves), SIZE)[32, :, 0]) / to_linear(0.8)
        return ((row > 0.1) & (row < 0.9)).sum()

    assert width(-2) == width(-2, roughness=0.5, ior=1) == 0
    assert 0 < width(-0.7, roughness=0.3) < width(-2, roughness=0.3) < width(-2, roughness=0.45)


def test_a_lamp_glows_through_frosted_glass_only():
    def glow(roughness):
        pane = quad(material=GLASS.changed(roughness=roughness))
        return centre(flat_scene(pane, fl.Light(z=-1, intensity=0.3), pipeline="forward"))[0]

    assert glow(0) == 0 and glow(0.7) > 0.5


def test_clear_glass_lets_the_sun_in_and_tinted_glass_some_of_it():
    scene = flat_scene(quad(material=fl.Material(shading="blinn"), scale=3), pipeline="forward")
    scene.add(fl.Light("directional", direction=(0, -1, -1), intensity=1))
    for x, level in (-0.66, 1.0), (0, 0.5), (0.66, 0.0):
        material = GLASS.changed(color=[to_display(level).item()] * 3)
        scene.add(quad(material=material, position=(x, 2, 2), scale=0.6))
    lit = to_linear(picture(scene)[..., 0])
    assert lit[16, [5, 16, 27]] / lit[0, 0] == pytest.approx([1, 0.5, 0], abs=0.08)


def test_where_its_map_is_black_it_hides_what_is_behind():
    half = fl.Image.from_array([[(0, 0, 0), (255, 255, 255)]])
    material = GLASS.changed(transmission_map=half, filter="pixels", specular_strength=0)
    # The smoke is sorted last, so only the depth buffer can hide it.
    smoke = quad((0, 0.8, 0, 0.5), z=-0.1)
    scene = unlit(quad(material=material, x=0, y=2, scale=(2, 8, 1)), smoke, pipeline="classic")
    assert_close(picture(scene, 16)[8, [2, 13]], [(0, 0, 0), (0, 0.4, 0)])


def test_alpha_is_coverage():
    pane = quad(material=GLASS.changed(color=(1, 0, 0, 0.25)))
    wanted = to_linear(GREY) * (0.75 + 0.25 * THIN * np.array([1, 0, 0]))
    assert_close(centre(unlit(pane, quad(GREY, z=-1))), to_display(wanted))


def test_fog_is_not_counted_twice():
    fog = {"fog": {"color": (0.2, 0.4, 0.8), "mode": "exp", "density": 0.15}}
    clear = quad(material=GLASS.changed(specular_strength=0))
    wall = quad(GREY, z=-2)
    assert_close(centre(unlit(clear, wall, **fog)), centre(unlit(quad(GREY, z=-2), **fog)), 1)


def test_the_picture_is_copied_only_in_views_that_show_glass():
    scene = unlit(ball := fl.Mesh("builtin:sphere", material=GLASS, x=5))
    with fl.Engine(scene) as game:
        for x, copied in (5, False), (0, True):
            ball.x = x
            game.render(8, 8)
            (view,) = game.renderer.views.drawn
            assert any("glass" in name for name in view.targets.used) == copied


def test_a_render_texture_shows_refraction_too():
    lens = fl.Mesh("builtin:sphere", material=GLASS, scale=1.6)
    scene = unlit(quad(material=RAMP, z=-2), lens)
    output = fl.RenderTexture(32, 32)
    scene.add(fl.Camera(z=5, size=2, output=output))
    screen = quad(material=fl.Material(texture=output, shading="unlit"), z=4, layer="screen")
    scene.find("Eye").layers = "default", "screen"
    with fl.Engine(scene) as game:
        direct = game.render(32, 32) / 255
        scene.add(screen)
        assert_close(game.render(32, 32) / 255, direct, 3)


def test_over_a_clear_background_it_covers_what_it_does_not_pass():
    dark = GLASS.changed(color=[to_display(0.5).item()] * 3)
    things = fl.Mesh(material=GLASS, x=-0.5), quad(material=dark, x=1)
    with fl.Engine(unlit(*things, background=(0, 0, 0, 0))) as game:
        assert_close(game.render(16, 16)[8, [4, 12], 3] / 255, (1 - SOLID, 1 - THIN / 2))


def test_a_mirror_shows_glass_refracting():
    def scene_of(side):
        lens = GLASS.changed(specular_strength=0)
        wall = quad(material=RAMP.changed(two_sided=True), z=side * 12, scale=8)
        scene = fl.Scene(background="black")
        for each in wall, fl.Mesh("builtin:sphere", material=lens, z=side * 8, scale=4):
            scene.add(each)
        scene.add(fl.Camera(z=2, fov=30))
        return scene

    mirrored, output = scene_of(1), fl.RenderTexture(128, 128)
    mirror = mirrored.add(quad(material=fl.Material(texture=output, shading="unlit"), scale=1.2))
    mirrored.add(fl.Camera(mirror=True, output=output), mirror)
    assert_close(picture(mirrored)[10:22, 10:22], picture(scene_of(-1))[10:22, 10:22], 5)


def test_a_ray_that_leaves_the_picture_sees_the_sky():
    sky = np.zeros((32, 64, 3))
    sky[:13] = 0.5  # Only what is more than 17 degrees up, and so out of view, is bright.
    scene = fl.Scene(sky=fl.Image.from_array(sky))
    lens = fl.Mesh("builtin:sphere", material=GLASS.changed(specular_strength=0))
    for each in lens, fl.Light(intensity=0), fl.Camera(z=6, fov=10):
        scene.add(each)
    assert_close(picture(scene)[[5, 26], 16], to_display([[0] * 3, [0.5] * 3]), 4)
