"""`rtshader_system`, on a quad that fills the picture and faces the camera along z."""

import math

import numpy as np
import pytest
from PIL import Image as Picture

import footlight as fl

SIZE = 16
SUN = np.array([0.6, 0.48, 0.64])
"""Toward the light."""
TILTED = 204, 89, 222
NORMAL = (np.array(TILTED) / 127.5 - 1) / np.linalg.norm(np.array(TILTED) / 127.5 - 1)
FACES = {"rt": 10, "lf": 40, "up": 70, "dn": 100, "fr": 130, "bk": 160}
BLENDER = """diffuse 0.8 0.5 0.3 1.0
specular 0.35 0.9 0 0 0
// additional maps - requires RTSS
rtshader_system {{
    {}
}}
alpha_to_coverage off
illumination_stage
light_scissor off
"""


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rtss")
    plain = {"tilted": TILTED, "orm": (60, 90, 200), "glow": (0, 90, 40), "paint": (200, 220, 90)}
    plain |= {"low": (128, 128, 255, 102), "red": (255, 0, 0), "blue": (0, 0, 255)}
    plain |= {f"room_{face}": (grey,) * 3 for face, grey in FACES.items()}
    for name, color in plain.items():
        Picture.new("RGBA", (4, 4), color).save(folder / f"{name}.png")
    Picture.fromarray(np.tile(np.arange(256, dtype=np.uint8), (4, 1))).save(folder / "ramp.png")

    def render(body, *, light=None, pipeline="classic", ambient="black", **mesh):
        if isinstance(body, str):
            script = f"material M {{ technique {{ pass {{\n{body}\n}} }} }}"
            (folder / "a.material").write_text(script, "utf-8")
            engine.reload()
        scene = fl.Scene(background="black", ambient=ambient)
        scene.add(fl.Camera(z=1000, size=1, far=2000, pipeline=pipeline))
        material = "M" if isinstance(body, str) else body
        scene.add(fl.Mesh(**{"source": "builtin:quad", "material": material} | mesh))
        scene.add(fl.Light(**light or {"type": "directional", "direction": tuple(-SUN)}))
        engine.load(scene)
        pixels = engine.render(SIZE, SIZE)[..., :3] / 255
        assert engine.diagnostics == []
        return pixels

    with fl.Engine(root=folder, on_diagnostic=None) as engine:
        yield render


def block(*lines):
    return "rtshader_system {\n" + "\n".join(lines) + "\n}\n"


def normal_unit(texture, words):
    return f"texture_unit {{ texture {texture}\n{block(f'normal_map {words}')} }}\n"


def assert_close(pixels, wanted):
    assert np.abs(pixels - wanted).max() <= 1.6 / 255


def test_a_grey_material_from_blender_stays_grey(draw):
    body = "diffuse 0.5 0.5 0.5 1\nspecular 0.6 0 0 0 0\n" + block("lighting_stage metal_roughness")
    color = draw(body, pipeline="forward")[8, 8]
    assert color.min() > 0.1
    assert np.ptp(color) == 0


@pytest.mark.parametrize(
    ("lines", "units", "same"),
    [
        ("lighting_stage metal_roughness", "", {"roughness": 0.35, "metallic": 0.9}),
        (
            "lighting_stage metal_roughness texture orm.png occlusion\n"
            "lighting_stage normal_map tilted.png\ntexturing_stage late_add_blend",
            "texture_unit { texture paint.png }\ntexture_unit { texture glow.png\ncolour_op add }",
            {"roughness": 90 / 255, "metallic": 200 / 255, "emissive": (0, 90 / 255, 40 / 255)}
            | {"normal_map": "tilted.png", "texture": "paint.png"},
        ),
    ],
)
def test_metal_roughness_is_the_same_as_footlight_s_own_material(draw, lines, units, same):
    occluded = 1.055 * (60 / 255) ** (1 / 2.4) - 0.055 if "occlusion" in lines else 1
    material = fl.Material(color=(0.8, 0.5, 0.3), **same)
    wanted = draw(material, pipeline="forward", ambient=(occluded,) * 3)
    assert wanted.mean() > 0.1
    assert_close(draw(BLENDER.format(lines) + units, pipeline="forward", ambient="white"), wanted)


def test_light_is_computed_at_each_pixel_unless_ffp_is_asked_for(draw):
    lamp = {"type": "point", "position": (0, 0, 0.25), "range": 1000}
    x, y = np.meshgrid(*[(np.arange(SIZE) + 0.5) / SIZE - 0.5] * 2)
    cosine = 0.25 / np.sqrt(x**2 + y**2 + 0.25**2)
    assert_close(draw(block("lighting_stage per_pixel"), light=lamp)[..., 0], cosine)
    assert_close(draw(block("lighting_stage ffp"), light=lamp), 0.25 / math.sqrt(0.5 + 0.25**2))


@pytest.mark.parametrize(
    "normals",
    [block("lighting_stage normal_map tilted.png"), normal_unit("tilted.png", "tangent_space")],
)
def test_a_normal_map_turns_blinn_phong_light(draw, normals):
    colors = "ambient 1 0 0\ndiffuse 0.5 0.5 0.5\nspecular 0 0 0.5 4\nemissive 0 0.1 0\n"
    half = (SUN + (0, 0, 1)) / np.linalg.norm(SUN + (0, 0, 1))
    lit = (np.array([0.2, 0.1, 0]) + 0.5 * (NORMAL @ SUN)) * (200, 220, 90) / 255
    pixels = draw(f"{colors}texture_unit {{ texture paint.png }}\n{normals}", ambient=(0.2,) * 3)
    assert_close(pixels, lit + (0, 0, 0.5 * (NORMAL @ half) ** 4))


def test_normals_in_object_space_turn_with_the_object_alone(draw):
    # On a plane, which faces +y until it is turned, the object's y is the world's z.
    mesh = {"source": "builtin:plane", "rotation": (90, 0, 0)}
    light = {"type": "directional", "direction": (-0.6, 0.8, 0)}
    pixels = draw(normal_unit("tilted.png", "object_space"), light=light, **mesh)
    assert_close(pixels, 0.6 * NORMAL[0] + 0.8 * NORMAL[2])


def test_two_sided_lights_the_back_and_normalised_scales_the_highlight(draw):
    body = "cull_hardware none\ndiffuse 1 0 0\nspecular 0 1 0 2\n"
    body += block("lighting_stage per_pixel two_sided normalised")
    highlight = (1 + SUN[2]) / 2 * (2 + 8) / (8 * math.pi)
    assert_close(draw(body, rotation=(0, 180, 0)), (SUN[2], highlight, 0))


@pytest.mark.parametrize(("mode", "slope"), [("parallax", 1), ("parallax_occlusion", 0.5**0.5)])
def test_parallax_shifts_the_colour_texture_away_from_the_eye(draw, mode, slope):
    ramp = "emissive 1 1 1\ntexture_unit { texture ramp.png\nfiltering linear linear none }\n"
    flat, deep = (
        draw(ramp + normal_unit("low.png", f"{mode} height_scale {depth}"), rotation=(0, 45, 0))
        for depth in (0, 0.25)
    )
    assert_close((deep - flat)[8, 6:10], 0.25 * 0.6 * slope)


def test_image_based_lighting_shows_its_cube_in_a_mirror(draw):
    body = "specular 0 1 0 0\nmax_lights 0\n" + block(
        "lighting_stage metal_roughness", "image_based_lighting texture room.png luminance 2"
    )
    for turn, face in ((0, "bk"), (45, "rt"), (-45, "lf")):
        linear = 2 * fl.Color(*[FACES[face] / 255] * 3).linear()[0]
        assert (
            abs(draw(body, rotation=(0, turn, 0))[8, 8, 0] - 1.055 * linear ** (1 / 2.4) + 0.055)
            < 0.02
        )


def test_triplanar_textures_follow_the_object_s_axes(draw):
    body = "lighting off\n" + block("triplanarTexturing 1 0 1 red.png glow.png blue.png")
    cube = {"source": "builtin:cube", "scale": 2}
    assert_close(draw(body, **cube), (0, 0, 1))
    assert_close(draw(body, rotation=(0, 90, 0), **cube), (1, 0, 0))


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (block("hardware_skinning 24 2 dual_quaternion"), 3),
        (block("lighting_stage gbuffer depth"), 3),
        (block("texturing_stage uv_mixing"), 3),
        (block("an_application_s_own 1"), 3),
        (block("image_based_lighting texture a.png"), 3),
        ("lighting off\n" + block("lighting_stage metal_roughness"), 4),
        ("rtshader_system HDR { lighting_stage metal_roughness }", 2),
        (f"texture_unit {{\n{block('layered_blend luminosity')} }}", 4),
    ],
)
def test_what_is_not_drawn_is_reported(project, body, line):
    assert project.lower(body).surface.shading != "pbr"
    assert [(d.severity, d.line, d.code) for d in project.check()] == [("warning", line, "ignored")]


@pytest.mark.parametrize(
    "line",
    [
        *("lighting_stage metal_rough", "lighting_stage metal_roughness texture"),
        *("lighting_stage normal_map", "lighting_stage normal_map a.png tangent_space 0 Nobody"),
        *("image_based_lighting a.png b", "triplanarTexturing 1 2", "lighting_stage"),
    ],
)
def test_a_bad_line_is_an_error_there(project, line):
    project.lower(block(line))
    assert [error[:2] for error in project.errors()] == [("m.material", 3)]
