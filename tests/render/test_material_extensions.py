"""Energy conservation, clearcoat, sheen and specular, against values computed here."""

from dataclasses import replace

import numpy as np
import pytest

import footlight as fl
from footlight.assets.material import MAPS

from support import assert_close, flat_scene, picture, quad, to_display, to_linear

SIZE = 32
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) / SIZE * 2 - 1, 1 - (np.arange(SIZE) + 0.5) / SIZE * 2)
LIGHT = np.array([0.6, 0.0, 0.8])


def lit(material, toward=LIGHT, **more):
    sun = fl.Light("directional", direction=-np.array(toward), intensity=0.5, shadows=False)
    return flat_scene(quad(material=material, **more), sun, pipeline="forward")


def cosines(light):
    """Return NoL, NoV, NoH and VoH at each pixel of the quad."""
    view = np.dstack([-X, -Y, np.full_like(X, 5)])
    view /= np.linalg.norm(view, axis=-1, keepdims=True)
    half = (view + light) / np.linalg.norm(view + light, axis=-1, keepdims=True)
    return light[2], view[..., 2:], half[..., 2:], (view * half).sum(-1, keepdims=True)


def flat(*channels):
    return fl.Image.from_array([[channels]])


@pytest.mark.parametrize(
    "extended",
    [
        {},
        {"clearcoat": 1, "sheen": "white", "ior": 2, "specular_strength": 0.7},
        {"transmission": 1},
        {"transmission": 0.5, "thickness": 0},
    ],
)
def test_white_balls_vanish_in_even_light(extended):
    grey = (0.7, 0.7, 0.7)
    scene = flat_scene(fl.Light(intensity=0), pipeline="forward", ambient=grey, background=grey)
    for x, roughness in (-0.66, 0), (0, 0.5), (0.66, 1):
        for y, metallic in (-0.66, 0), (0, 0.5), (0.66, 1):
            material = fl.Material(roughness=roughness, metallic=metallic, **extended)
            scene.add(fl.Mesh("builtin:sphere", position=(x, y, 0), scale=0.6, material=material))
    assert_close(picture(scene, 48), grey, 1.6)


@pytest.mark.parametrize(
    ("fields", "reflectance"),
    [
        ({}, 0.04),
        ({"ior": 3}, 0.25),
        ({"ior": 3, "specular_strength": 0.5, "specular_tint": (1, 0, 1)}, (0.125, 0, 0.125)),
        ({"specular_strength": 0, "clearcoat": 0.5}, 0.02),
        ({"clearcoat": 1}, 0.04 + 0.96 * 0.04),
    ],
)
def test_what_black_reflects_head_on(fields, reflectance):
    black = quad(material=fl.Material(color="black", roughness=0, **fields))
    scene = flat_scene(black, fl.Light(intensity=0), pipeline="forward", ambient=(1, 1, 1))
    assert_close(picture(scene)[14:18, 14:18], to_display(reflectance))


def test_clearcoat_is_a_ggx_lobe_that_the_normal_map_leaves_smooth():
    material = fl.Material(
        color="black", specular_strength=0, normal_map=flat(0.1, 0.5, 0.8),
        clearcoat=0.8, clearcoat_roughness=0.45,
    )  # fmt: skip
    light, a2 = np.array([0.28, 0, 0.96]), 0.45**4
    nl, nv, nh, vh = cosines(light)
    spread = a2 / (nh**2 * (a2 - 1) + 1) ** 2
    masking = 0.5 / (nl * np.sqrt(nv**2 * (1 - a2) + a2) + nv * np.sqrt(nl**2 * (1 - a2) + a2))
    lobe = (0.04 + 0.96 * (1 - vh) ** 5) * spread * masking
    assert_close(picture(lit(material, light)), to_display(0.8 * lobe * nl * 0.5))


def test_sheen_is_the_charlie_lobe():
    color, light = np.array([1, 0.6, 0.2]), np.array([0.96, 0, 0.28])
    material = fl.Material(color="black", specular_strength=0, sheen=color, sheen_roughness=0.7)
    (nl, nv, nh, _), power = cosines(light), 1 / 0.7**2
    lobe = (2 + power) * (1 - nh**2) ** (power / 2) / 2 / (4 * (nl + nv - nl * nv))
    assert_close(picture(lit(material, light)), to_display(to_linear(color) * lobe * nl * 0.5))


def test_each_map_multiplies_by_its_own_channel():
    red, green, alpha = 0.2, 0.6, 0.8
    packed, tint = flat(51, 153, 0, 204), (1.0, 0.4, 0.6)
    base = fl.Material(color="teal", roughness=0.4, ior=2)
    mapped = base.changed(
        transmission=1, clearcoat=1, clearcoat_roughness=1, sheen="white", sheen_roughness=1,
        transmission_map=packed, clearcoat_map=packed, clearcoat_roughness_map=packed,
        sheen_roughness_map=packed, specular_strength_map=packed,
        sheen_map=flat(255, 102, 153), specular_tint_map=flat(255, 102, 153),
    )  # fmt: skip
    plain = base.changed(
        transmission=red, clearcoat=red, clearcoat_roughness=green, sheen_roughness=alpha,
        specular_strength=alpha, sheen=tint, specular_tint=tint,
    )  # fmt: skip
    assert_close(picture(lit(mapped)), picture(lit(plain)), 1)


def test_the_clearcoats_own_normal_map_moves_its_highlight():
    half = (LIGHT + np.array([0, 0, 1])) / np.linalg.norm(LIGHT + np.array([0, 0, 1]))
    smooth = fl.Material(color="black", specular_strength=0, clearcoat=1, clearcoat_roughness=0.3)
    tilted = smooth.changed(clearcoat_normal_map=flat(*half / 2 + 0.5))
    assert picture(lit(smooth))[16, 16, 0] < 0.1 < 0.7 < picture(lit(tilted))[16, 16, 0]


@pytest.mark.parametrize("inputs", [{}, {"unused": 1}])
def test_changing_their_values_plans_nothing_again(inputs):
    material = fl.Material(transmission=0.2, clearcoat=0.1, sheen="red", thickness=0.1)
    changed = material.changed(
        transmission=0.7, ior=1.2, thickness=0.5, attenuation_color="lime", attenuation_distance=2,
        specular_strength=0.5, specular_tint="blue", clearcoat=1, clearcoat_roughness=0.5,
        sheen="cyan", sheen_roughness=0.9,
    )  # fmt: skip

    def scene_of(material, **more):
        scene = lit(material, **more)
        scene.add(quad((1, 1, 1), z=-2))
        return scene

    with fl.Engine(scene_of(material, inputs=inputs, name="It")) as game:
        before, planned = game.render(SIZE, SIZE), dict(game.renderer.geometry.planner.tokens)
        game.scene.find("It").material = changed
        after = game.render(SIZE, SIZE)[..., :3] / 255
        assert game.renderer.geometry.planner.tokens == planned
        game.scene.find("It").material = fl.Material(color="black", specular_strength=0)
        assert game.render(SIZE, SIZE)[..., :3].max() == 0
    assert_close(after, picture(scene_of(changed.lower())), 0)
    assert abs(after - before[..., :3] / 255).mean() > 0.05


def test_they_are_saved(tmp_path):
    material = fl.Material(
        transmission=1, thickness=0, ior=1.33, sheen="red", clearcoat_map="a.png"
    )
    flat_scene(quad(material=material, name="It")).save(tmp_path / "a.scene.yaml")
    assert fl.Scene.load(tmp_path / "a.scene.yaml").find("It").material == material


def test_the_least_important_maps_are_dropped_with_a_warning():
    lowered = fl.Material(
        texture=flat(1, 1, 1.0), transmission=0.1, clearcoat=1, sheen="red"
    ).lower()
    (only,) = lowered.passes
    texture = only.surface.stages[0].texture
    flat_maps = (name for name in MAPS if name != "environment_map")  # That is a cube.
    maps = {name: replace(texture, image=flat(0.5, 0.5, 1.0)) for name in flat_maps}
    material = replace(lowered, passes=(replace(only, surface=replace(only.surface, **maps)),))
    scene = flat_scene(quad(material=material), pipeline="forward", sky=flat(1, 1, 1.0))
    scene.add(fl.Light("directional", direction=(0, 0, -1)))
    scene.add(fl.Light(z=2, shadows=True))
    for number in range(20):
        scene.add(fl.Light(x=number))
    with fl.Engine(scene) as game:
        game.render(8, 8)
        drawn = game.renderer.geometry.planner.tokens.values()
        assert max(each.gpu_pass.shader.sampler_count for each in drawn) == 16
        assert game.diagnostics
        for warning in game.diagnostics:
            assert (warning.code, warning.file) == ("limit", __file__)
            assert "without sheen_roughness_map" in warning.message
