"""Pixels against values computed here."""

import numpy as np
import pytest

import footlight as fl

from support import assert_close, flat_scene, picture, quad, to_display, to_linear

SIZE = 32
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) / SIZE * 2 - 1, 1 - (np.arange(SIZE) + 0.5) / SIZE * 2)
POINTS = np.dstack([X, Y, np.zeros_like(X)])
COLOR = np.array([0.8, 0.5, 0.3])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def ggx_albedo(nv, roughness):
    """Sum the GGX lobe over the hemisphere, for an F0 of 1 and of 0."""
    tilt, turn = np.meshgrid((np.arange(300) + 0.5) / 600 * np.pi, np.arange(200) / 100 * np.pi)
    light = np.dstack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
    view, a2, nl = np.array([np.sqrt(1 - nv**2), 0, nv]), roughness**4, light[..., 2]
    half = unit(light + view)
    spread = a2 / (np.pi * (half[..., 2] ** 2 * (a2 - 1) + 1) ** 2)
    masking = 0.5 / (nl * np.sqrt(nv**2 * (1 - a2) + a2) + nv * np.sqrt(nl**2 * (1 - a2) + a2))
    lobe = spread * masking * nl * np.sin(tilt) * np.pi**2
    return lobe.mean(), (lobe * (1 - half @ view) ** 5).mean()


def wall(shading="blinn", **keywords):
    return quad(material=fl.Material(color=COLOR, shading=shading, **keywords))


def sun(direction=(0, 0, -1), **keywords):
    return fl.Light(type="directional", direction=direction, **keywords)


def test_vertex_lighting_is_in_gamma_space_in_every_pipeline():
    for pipeline in ("classic", "forward"):
        scene = flat_scene(
            wall("vertex"), sun((0, -3, -4)), ambient=(0.1, 0.2, 0.3), pipeline=pipeline
        )
        assert_close(picture(scene), COLOR * (0.9, 1.0, 1.1))


@pytest.mark.parametrize("kind", ["point", "spot"])
def test_lamps_fade_with_distance_and_angle(kind):
    lamp = fl.Light(type=kind, position=(0.2, 0, 1), range=2.5, inner_angle=10, outer_angle=40)
    toward = (0.2, 0, 1) - POINTS
    facing = unit(toward)[..., 2]
    share = (1 - (np.linalg.norm(toward, axis=-1) / 2.5) ** 2) ** 2
    if kind == "spot":
        inner, outer = np.cos(np.radians([10, 40]))
        share *= np.clip((facing - outer) / (inner - outer), 0, 1) ** 2
    wanted = to_display(to_linear(COLOR) * (share * facing)[..., None])
    assert_close(picture(flat_scene(wall(), lamp, pipeline="forward")), wanted)


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 0.5), (1, 0.7), (0.5, 1)])
def test_pbr_follows_the_gltf_model(metallic, roughness):
    light, view, base = unit(np.array([0.3, 0.4, 1])), unit((0, 0, 5) - POINTS), to_linear(COLOR)
    half, a2 = unit(light + view), roughness**4
    nl, nv, nh, vh = light[2], view[..., 2:], half[..., 2:], (view * half).sum(-1, keepdims=True)
    spread = a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    masking = 0.5 / (nl * np.sqrt(nv**2 * (1 - a2) + a2) + nv * np.sqrt(nl**2 * (1 - a2) + a2))
    white, black = ggx_albedo(nv.mean(), roughness)

    def specular(f0):
        return (f0 + (1 - f0) * (1 - vh) ** 5) * spread * masking * (1 + f0 * (1 / white - 1))

    mirrored = (0.04 * white + 0.96 * black) * (1 + 0.04 * (1 / white - 1))
    dielectric = (1 - mirrored) * base / np.pi + specular(0.04)
    reflected = (1 - metallic) * dielectric + metallic * specular(base)
    surface = wall("pbr", metallic=metallic, roughness=roughness)
    scene = flat_scene(surface, sun(-light, intensity=0.7), pipeline="forward")
    assert_close(picture(scene), to_display(reflected * nl * np.pi * 0.7))


def test_a_normal_map_needs_no_tangents():
    normal = unit(np.array([0.5, 0.3, 0.8]))
    bumps = fl.Image.from_array([[normal / 2 + 0.5]])
    for toward in (unit(np.array([1, 0, 1.0])), unit(np.array([0, 1, 1.0]))):
        scene = flat_scene(wall(normal_map=bumps), sun(-toward))
        assert_close(picture(scene), to_display(to_linear(COLOR) * (normal @ toward)))


def test_an_even_panorama_lights_like_an_ambient_colour():
    sky = fl.Image.from_array(np.full((8, 16, 3), 0.5))
    scene = flat_scene(wall(), sun(intensity=0), ambient=None, sky=sky, pipeline="forward")
    assert_close(picture(scene), to_display(to_linear(COLOR) * 0.5))


@pytest.mark.parametrize(("facing", "share"), [(0, 0.5), (-60, 0.933), (60, 0.067)])
def test_a_panorama_lights_by_the_cosine_lobe(facing, share):
    upper_half = np.repeat([0.7, 0.0], 32 * 128 * 3).reshape(64, 128, 3)
    tilted = wall()
    tilted.rotation = (facing, 0, 0)
    scene = flat_scene(tilted, sun(intensity=0), ambient=None, sky=fl.Image.from_array(upper_half))
    assert to_linear(picture(scene)[16, 16]) == pytest.approx(
        to_linear(COLOR) * 0.7 * share, abs=0.02
    )


def test_blending_happens_in_the_pipelines_colour_space():
    for pipeline, wanted in (("classic", 0.5), ("forward", to_display(0.5))):
        assert_close(picture(flat_scene(quad((1, 1, 1, 0.5)), pipeline=pipeline)), wanted)


def test_tone_mapping_keeps_usual_colours_and_rolls_off_bright_ones():
    def shown(strength):
        glow = fl.Material(
            color=(0, 0, 0), emissive=(1, 0.5, 0), emissive_strength=strength, shading="blinn"
        )
        return picture(flat_scene(quad(material=glow), pipeline="forward"), 2)[0, 0]

    assert_close(shown(0.5), to_display(to_linear((1, 0.5, 0)) * 0.5))
    usual, bright, blinding = shown(1), shown(2), shown(30)
    assert usual[0] < bright[0] <= 1
    assert usual[2] < bright[2] < blinding[2] < 1


@pytest.mark.parametrize(
    ("fog", "clear"),
    [
        ({"mode": "linear", "start": 1, "end": 11}, 0.6),
        ({"mode": "exp", "density": 0.1}, np.exp(-0.5)),
        ({"mode": "exp2", "density": 0.1}, np.exp(-0.25)),
    ],
)
def test_fog(fog, clear):
    scene = flat_scene(quad((1, 0, 0)), fog={"color": (0, 0, 1), **fog})
    assert_close(picture(scene), (clear, 0, 1 - clear))


def test_multisampling_gives_an_edge_its_coverage():
    half_a_pixel = quad((0.8, 0.8, 0.8), x=-1 + 1 / SIZE)
    row = picture(flat_scene(half_a_pixel, pipeline="forward"))[5, 15:18, 0]
    assert_close(row, [0.8, to_display(to_linear(0.8) / 2), 0])


@pytest.mark.parametrize("shading", ["blinn", "vertex"])
@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_shadows_fall_where_the_ray_is_blocked(kind, shading):
    place = np.array([1.0, 0.5, 3.0])
    light = {"type": kind, "position": place, "direction": -place, "outer_angle": 50, "range": 50}
    blocker = {"scale": 0.5, "position": (0.9, 0.6, 1.5)}
    lit, shadowed = (
        picture(
            flat_scene(
                wall(shading, two_sided=True),
                quad(**blocker),
                fl.Light(**light, shadows=on),
                pipeline="forward",
            )
        )
        for on in (False, True)
    )
    rays = np.broadcast_to(place, POINTS.shape) if kind == "directional" else place - POINTS
    off_centre = abs(POINTS + rays * 1.5 / rays[..., 2:] - blocker["position"]).max(axis=-1)
    seen = abs(POINTS - (0.9, 0.6, 0)).max(axis=-1) > 0.3
    inside, outside = seen & (off_centre < 0.21), seen & (off_centre > 0.29)
    assert inside.sum() > 20
    assert lit[inside].min() > 0.1
    assert_close(shadowed[inside], 0)
    assert_close(shadowed[outside], lit[outside])


@pytest.mark.parametrize("slant", [5, 45, 80])
def test_a_long_two_sided_floor_does_not_shadow_itself_in_any_cascade(slant):
    def floor(shadows):
        scene = fl.Scene(background=(0, 0, 0))
        scene.add(fl.Camera(position=(0, 1.5, 0), target=(0, 0, -6)))
        scene.add(fl.Mesh(source="builtin:plane", scale=300, material=fl.Material(two_sided=True)))
        scene.add(fl.Light(type="directional", rotation=(slant - 90, 30, 0), shadows=shadows))
        return picture(scene, 96)

    assert_close(floor(True), floor(False))


def test_bloom_spreads_only_what_is_brighter_than_white():
    def beside(strength):
        glow = fl.Material(color=(0, 0, 0), emissive=(1, 1, 1), emissive_strength=strength)
        scene = flat_scene(quad(material=glow, scale=0.25), pipeline="forward_postprocess")
        return picture(scene, 64)[32, [40, 50], 0]

    near, far = beside(8)
    assert near > 1.5 * far > 0
    assert not beside(0.9).any()


def test_ambient_occlusion_darkens_creases_and_leaves_flat_walls_alone():
    scene = flat_scene(
        quad((0.7,) * 3, scale=9),
        quad((0.7,) * 3, source="builtin:cube", scale=0.6),
        pipeline="forward",
    )
    scene.camera.effects = ["ssao"]
    row = picture(scene, 64)[32, :, 0]
    assert_close(row[[1, 32]], 0.7)
    assert row[20] < 0.68


def test_fxaa_softens_steps_and_keeps_flat_areas():
    scene = flat_scene(quad(rotation=(0, 0, 20), scale=1))
    hard = picture(scene)
    scene.camera.effects = ["fxaa"]
    soft = picture(scene)
    assert set(np.unique(hard)) == {0, 1}
    assert ((soft > 0.1) & (soft < 0.9)).any(axis=2).sum() > 30
    assert (soft[16, 16, 0], soft[0, 0, 0], soft.mean()) == (
        1,
        0,
        pytest.approx(hard.mean(), abs=0.005),
    )


@pytest.mark.parametrize("two_sided", [False, True])
def test_a_face_that_the_light_cannot_see_casts_no_shadow(two_sided):
    turned = quad(material=fl.Material(two_sided=two_sided), z=6, rotation=(0, 180, 0))
    pixels = picture(flat_scene(wall(), turned, sun(), pipeline="forward"))
    assert_close(pixels[16, 16], 0 if two_sided else COLOR)
