import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Picture

import footlight as fl
from footlight.formats.ogre.auto_parameters import SUPPLIED
from footlight.render.legacy.auto_uniforms import AUTO_UNIFORMS

PICTURES = sorted(path.parent for path in Path(__file__).parent.glob("pictures/*/expected.png"))
SIZE = 32
CORNERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
PROGRAMS = """
vertex_program V glsl { source v.glsl
    default_params { param_named_auto wvp worldviewproj_matrix } }
fragment_program F glsl { source f.glsl
    preprocessor_defines GAIN=0.5,PLAIN }
"""
UNIFIED_VERTEX = """
OGRE_NATIVE_GLSL_VERSION_DIRECTIVE
#include <OgreUnifiedShader.h>
OGRE_UNIFORMS(
    uniform mat4 wvp;
)
MAIN_PARAMETERS
IN(vec4 place, POSITION)
IN(vec2 mapped, TEXCOORD0)
OUT(vec2 handed, TEXCOORD0)
MAIN_DECLARATION
{
    gl_Position = mul(wvp, place);
    handed = mapped;
}
"""


def fragment(color, declarations=""):
    return f"""
    #include <OgreUnifiedShader.h>
    {declarations}
    MAIN_PARAMETERS
    IN(vec2 uv, TEXCOORD0)
    MAIN_DECLARATION {{ gl_FragColor = {color}; }}
    """


class Stage:
    """A quad that fills the picture, seen from (0, 0, 2), in one engine for all tests."""

    def __init__(self, folder):
        self.folder = folder
        Picture.fromarray(CORNERS).save(folder / "corners.png")
        for number in range(6):
            Picture.new("RGB", (2, 2), (number * 40, 0, 0)).save(folder / f"red_{number}.png")
        self.engine = fl.Engine(root=folder, on_diagnostic=None)

    def draw(
        self,
        script,
        *things,
        shader="",
        effects=(),
        frames=0,
        mesh=None,
        pipeline="classic",
        **environment,
    ):
        files = {"v.glsl": UNIFIED_VERTEX, "f.glsl": shader, "a.os": PROGRAMS + script}
        for name, text in files.items():
            (self.folder / name).write_text(text, "utf-8")
        scene = fl.Scene(background=(0, 0, 0), ambient=(0.2, 0.4, 0.6), **environment)
        lens = {"size": 1, "near": 0.25, "far": 8, "pipeline": pipeline, "effects": effects}
        scene.add(fl.Camera(position=(0, 0, 2), **lens))
        scene.add(fl.Mesh(**{"source": "builtin:quad", "material": "M"} | (mesh or {})))
        for thing in things:
            scene.add(thing)
        self.engine.reload()
        left_over = set(self.engine.diagnostics)
        self.engine.load(scene)
        self.engine.runtime.time = 0.0
        self.engine.step(frames)
        pixels = self.engine.render(SIZE, SIZE)[..., :3] / 255
        self.errors = [error for error in self.engine.report.errors if error not in left_over]
        assert not self.errors
        assert not self.engine.renderer.device.error()
        return pixels


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("stage"))
    with stage.engine:
        yield stage


def material(body, name="M"):
    return f"material {name} {{ technique {{ pass {{\n{body}\n}} }} }}\n"


def shaded(parameters="", rest="", name="M"):
    return material(
        f"vertex_program_ref V {{}}\nfragment_program_ref F {{ {parameters} }}\n{rest}", name
    )


def unit(body):
    return f"texture_unit {{ {body}\nfiltering none }}\n"


def middle(pixels):
    return pixels[SIZE // 2, SIZE // 2]


def corners(pixels):
    return pixels[SIZE // 4 :: SIZE // 2, SIZE // 4 :: SIZE // 2] * 255


def near(color):
    return pytest.approx(np.asarray(color, float), abs=1.5 / 255)


def sun(color):
    return fl.Light(type="directional", color=color, shadows=False)


@pytest.mark.parametrize("case", PICTURES, ids=lambda case: case.name)
def test_pictures_match_ogres(case):
    want = np.asarray(Picture.open(case / "expected.png").convert("RGB"), int)
    with fl.Engine(case / "main.scene.yaml", on_diagnostic=None) as engine:
        gap = np.abs(engine.render(256, 256)[..., :3] - want)
    assert gap.mean() < 1
    assert (gap.max(axis=2) > 8).mean() < 0.02


def test_animated_textures_follow_the_clock(stage):
    frames = material("lighting off\n" + unit("anim_texture red.png 4 2"))
    assert middle(stage.draw(frames, frames=70)) == near((80 / 255, 0, 0))
    scrolled = material("lighting off\n" + unit("texture corners.png\nscroll_anim 1 0"))
    assert np.array_equal(corners(stage.draw(scrolled, frames=30)), CORNERS[:, ::-1])


def test_a_reflection_of_the_eye_shows_the_back_of_the_cube(stage):
    faces = " ".join(f"red_{number}.png" for number in range(6))
    script = material("lighting off\n" + unit(f"cubic_texture {faces} x\nenv_map cubic_reflection"))
    assert middle(stage.draw(script)) == near((40 / 255, 0, 0))


def test_a_pass_may_have_its_own_fog(stage):
    script = material("lighting off\nfog_override true linear 1 0 0 0 1 5")
    assert middle(stage.draw(script)) == near((1, 0.75, 0.75))


@pytest.mark.parametrize("programs", [False, True])
def test_a_pass_is_drawn_once_for_each_light(stage, programs):
    rest = "iteration once_per_light\nscene_blend add\nambient 0 0 0\nstart_light 1"
    script = (
        shaded("param_named_auto c light_diffuse_colour 0", rest) if programs else material(rest)
    )
    lights = sun((0.2, 0, 0)), sun((0, 0.4, 0)), sun((0, 0.2, 0.6))
    pixels = stage.draw(script, *lights, shader=fragment("c", "uniform vec4 c;"))
    assert middle(pixels) == near((0, 0.6, 0.6))


@pytest.mark.parametrize(("distance", "color"), [(3, (1, 0, 0)), (1, (0, 1, 0))])
def test_the_level_of_detail_follows_the_distance(stage, distance, color):
    look = "pass { ambient 0 0 0\ndiffuse 0 0 0\nemissive "
    script = f"""material M {{ lod_values {distance}
        technique {{ {look} 1 0 0 }} }}
        technique {{ lod_index 1\n{look} 0 1 0 }} }} }}"""
    assert middle(stage.draw(script)) == near(color)


def test_unified_shaders_get_their_defines_samplers_and_custom_values(stage):
    declarations = "SAMPLER2D(second, 1); uniform vec4 tint;\n#define PLAIN 2"
    shader = fragment("texture2D(second, uv) * GAIN * float(PLAIN) * tint", declarations)
    script = shaded("param_named_auto tint custom 3", unit("") + unit("texture corners.png"))
    pixels = stage.draw(script, shader=shader, mesh={"inputs": {"custom3": (1, 0, 1, 1)}})
    assert np.array_equal(corners(pixels), CORNERS * (1, 0, 1))


def test_a_1d_texture_is_a_row(stage):
    shader = fragment("texture(ramp, 0.3)", "uniform sampler1D ramp;")
    pixels = stage.draw(shaded("", unit("texture red_3.png 1d")), shader=shader)
    assert middle(pixels) == near((120 / 255, 0, 0))


def test_an_old_fragment_program_needs_no_vertex_program(stage):
    shader = "uniform sampler2D t; void main() { gl_FragColor = texture2D(t, gl_TexCoord[0].xy); }"
    script = material("fragment_program_ref F {}\n" + unit("texture corners.png\nscroll 0 0.5"))
    assert np.array_equal(corners(stage.draw(script, shader=shader)), CORNERS[::-1])


def test_objects_with_a_program_share_one_draw(stage):
    others = [fl.Mesh(source="builtin:quad", material="M", position=(0, 0, -n)) for n in (1, 2)]
    stage.draw(shaded(), *others, shader=fragment("vec4(1.0)"))
    assert (stage.engine.stats.draw_calls, stage.engine.stats.instances) == (1, 3)


def test_a_broken_shader_is_reported_at_its_own_line(stage):
    with pytest.raises(AssertionError):
        stage.draw(shaded(), shader=fragment("vec4(1.0)", "float broken = nothing;"))
    assert [(e.file, e.line) for e in stage.errors] == [("f.glsl", 3)]


def test_the_renderer_supplies_every_auto_parameter():
    assert set(SUPPLIED.values()) <= AUTO_UNIFORMS.keys()


# The quad stands at (0, 0, -1), doubled in size. Half a second has passed.
@pytest.mark.parametrize(
    ("auto", "declared", "read", "value"),
    [
        ("inverse_worldview_matrix", "mat4 x", "x[3]", (0, 0, 1.5)),
        ("normal_matrix", "mat3 x", "x[0]", (0.5, 0, 0)),
        ("bone_matrix_array_3x4", "vec4 x[6]", "x[2].yzw", (0, 2, -1)),
        ("bone_matrix_array_3x4", "mat3x4 x[2]", "vec4(1.0) * x[0]", (2, 2, 1)),
        ("camera_position_object_space", "vec3 x", "x", (0, 0, 1.5)),
        ("light_position 0", "vec4 x", "x.yzw", (0, 1, 0)),
        ("light_position_object_space 1", "vec4 x", "x", (0.5, 0, 1)),
        ("light_position_view_space_array 2", "vec4 x[2]", "x[1]", (1, 0, -1)),
        ("light_direction_array 2", "vec3 x[2]", "x[1]", (0, -1, 0)),
        ("light_attenuation 1", "vec4 x", "x.yzw", (1, 0.5, 0.25)),
        ("spotlight_params 1", "vec4 x", "x.xyw", (math.cos(math.radians(20)), 0.5, 1)),
        ("light_diffuse_colour 5", "vec4 x", "x", (0, 0, 0)),
        ("derived_light_diffuse_colour 1", "vec4 x", "x", (1, 0.5, 0)),
        ("light_count", "float x", "x", (2, 2, 2)),
        ("derived_scene_colour", "vec4 x", "x", (0.2, 0.4, 1.6)),
        ("fog_params", "vec4 x", "x.yzw", (1, 2, 1)),
        ("time 3", "float x", "x", (1.5, 1.5, 1.5)),
        ("time_0_1_packed 0.4", "vec4 x", "x", (0.25, math.sin(0.25), math.cos(0.25))),
        ("packed_texture_size 0", "vec4 x", "x", (2, 2, 0.5)),
        ("texture_matrix 0", "mat4 x", "x[3]", (0.25, 0.5, 0)),
        ("viewport_size", "vec4 x", "x / 32.0", (1, 1, 0)),
        ("view_direction", "vec3 x", "x", (0, 0, -1)),
    ],
)
def test_auto_parameters_have_their_values(stage, auto, declared, read, value):
    rest = "diffuse 0.5 0.5 0\nemissive 0 0 1\nfog_override true linear 1 1 1 0 1 2\n"
    script = shaded(f"param_named_auto x {auto}", rest + unit("texture corners.png\nscroll .25 .5"))
    falloff = {"falloff": "polynomial", "falloff_terms": (1, 0.5, 0.25), "outer_angle": 60}
    place = {"position": (1, 0, 1), "direction": (0, -1, 0)}
    spot = fl.Light(type="spot", color=(1, 0.5, 0), intensity=2, **place, **falloff)
    shader = fragment(f"vec4(vec3({read}) / 5.0 + 0.5, 1.0)", f"uniform {declared};")
    mesh = {"position": (0, 0, -1), "scale": 2}
    pixels = stage.draw(script, spot, sun((1, 1, 1)), shader=shader, frames=30, mesh=mesh)
    assert middle(pixels) == near(np.divide(value, 5) + 0.5)


TEXTURED = material("lighting off\n" + unit("texture corners.png"))
FILTER = """
compositor %s { technique {
    texture scene target_width target_height PF_BYTE_RGB
    target scene { input previous }
    target_output { pass render_quad { material Filter
        input 0 scene } } } }
"""


def test_compositors_stack_and_have_v_0_at_the_top(stage):
    shader = fragment("texture2D(t, uv).gbra * (uv.y < 0.5 ? 1.0 : 0.5)", "SAMPLER2D(t, 0);")
    script = TEXTURED + shaded("", unit(""), "Filter") + FILTER % "A" + FILTER % "B"
    pixels = stage.draw(script, shader=shader, effects=["A", "B"])
    want = CORNERS[..., [2, 0, 1]] * np.array([1, 0.25])[:, None, None]
    assert corners(pixels) == pytest.approx(want, abs=1)


def test_a_compositor_reads_the_scheme_that_another_drew(stage):
    script = f"""
    material M {{ technique {{ pass {{}} }}
        technique {{ scheme Glow\npass {{ lighting off\n{unit("texture corners.png")} }} }} }}
    {material("lighting off" + chr(10) + unit("content_type compositor Fill glow"), "Show")}
    compositor Fill {{ technique {{
        texture glow target_width target_height PF_FLOAT16_RGBA chain_scope
        target glow {{ material_scheme Glow\npass clear {{}} pass render_scene {{}} }} }} }}
    compositor Read {{ technique {{ target_output {{ pass render_quad {{ material Show }} }} }} }}
    """
    assert np.array_equal(corners(stage.draw(script, effects=["Fill", "Read"])), CORNERS)


def test_a_stencil_pass_masks_what_follows(stage):
    script = f"""{material("lighting off")} {TEXTURED.replace(" M ", " Fill ")}
    compositor Mask {{ technique {{ target_output {{
        pass clear {{ buffers colour depth stencil }}
        pass stencil {{ check on\nref_value 1\npass_op replace }}
        pass render_scene {{}}
        pass stencil {{ check on\nref_value 1\ncomp_func equal }}
        pass render_quad {{ material Fill }} }} }} }}
    """
    pixels = stage.draw(script, effects=["Mask"], mesh={"position": (0, 0.5, 0)})
    assert np.array_equal(corners(pixels), CORNERS * np.array([1, 0])[:, None, None])


@pytest.mark.parametrize(
    ("attributes", "side"),
    [
        ("point_size 8", 8),
        ("point_size 1\npoint_size_attenuation on 0 0 1", SIZE // 2),
        ("point_size 1\npoint_size_attenuation on 0 0 1\npoint_size_max 4", 4),
    ],
)
def test_point_sprites_have_their_size_and_the_whole_texture(stage, attributes, side):
    script = material(
        f"lighting off\npoint_sprites on\n{attributes}\n{unit('texture corners.png')}"
    )
    pixels = stage.draw(script, mesh={"source": fl.MeshData([(0, 0, 0)], primitive="points")})
    assert pixels.any(axis=2).sum() == side * side
    assert (pixels[15:17, 15:17] * 255).round().tolist() == CORNERS.tolist()


@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_a_program_reads_its_lights_shadow_map(stage, kind):
    shader = """
    #include <OgreUnifiedShader.h>
    uniform sampler2D depths;
    uniform mat4 toMap;
    IN(vec2 uv, TEXCOORD0)
    void main() {
        vec4 at = toMap * vec4(uv.x - 0.5, 0.5 - uv.y, 0.0, 1.0);
        at /= at.w;
        gl_FragColor = vec4(0.5 * step(at.z * 0.5 + 0.5, texture(depths, at.xy).r + 0.002));
    }"""
    script = shaded(
        "param_named_auto toMap texture_worldviewproj_matrix", unit("content_type shadow")
    )
    light = fl.Light(type=kind, position=(2, 0, 2), direction=(-1, 0, -1), shadows=True)
    blocker = fl.Mesh(source="builtin:quad", position=(1, 0.15, 1), scale=0.2)
    pixels = stage.draw(script, light, blocker, shader=shader, pipeline="forward")[..., 0]
    rows, columns = np.nonzero(pixels < 0.25)
    growth = 1 if kind == "directional" else 2
    assert (rows.mean(), columns.mean()) == pytest.approx((15.5 - 4.8 * growth, 15.5), abs=1)
    assert len(rows) == pytest.approx((6.4 * growth) ** 2, rel=0.2)


@pytest.mark.parametrize(("pool", "hidden"), [(1, True), (2, False)])
def test_targets_of_one_depth_pool_share_their_depth(stage, pool, hidden):
    script = (
        material("lighting off")
        + material("lighting off\ntexture_unit {}", "Show")
        + f"""
    compositor C {{ technique {{
        texture a target_width target_height PF_R8G8B8A8
        texture b target_width target_height PF_R8G8B8A8 depth_pool {pool}
        target b {{ pass clear {{}} }}
        target a {{ pass clear {{ depth_value 0 }} }}
        target b {{ pass render_scene {{}} }}
        target_output {{ pass render_quad {{ material Show\ninput 0 b }} }}
    }} }}"""
    )
    assert middle(stage.draw(script, effects=["C"])).tolist() == [0 if hidden else 1] * 3
