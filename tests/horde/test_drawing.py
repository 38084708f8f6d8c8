"""Pipeline commands and materials, against computed pixels."""

import base64
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import footlight as fl
from footlight.scene.render_data import Overlay

PAINT = """[[FX]]
float4 paint = {1, 1, 1, 1};
sampler2D picture = sampler_state { Filter = None; Address = Clamp; };
CONTEXTS
[[VS]]
#include "shaders/utilityLib/vertCommon.glsl"
uniform mat4 viewProjMat;
attribute vec3 vertPos;
void main() { gl_Position = viewProjMat * calcWorldPos(vec4(vertPos, 1.0)); }
[[FS]]
uniform vec4 paint;
uniform sampler2D picture;
uniform vec2 frameBufSize;
void main() {
  gl_FragData[0] = paint * texture2D(picture, gl_FragCoord.xy / frameBufSize);
  gl_FragData[1] = paint.bgra;
}
"""
CLEAR = '<ClearTarget colBuf0="true" depthBuf="true"/>'
DRAW = '<DrawGeometry context="A"/>'


def context(name, state=""):
    stages = "VertexShader = compile GLSL VS; PixelShader = compile GLSL FS;"
    return f"context {name} {{ {stages} {state} }}"


def material(color, attributes=""):
    parts = " ".join(f'{key}="{value}"' for key, value in zip("abcd", color, strict=True))
    shader = '<Shader source="h.shader"/>'
    return f'<Material {attributes}>{shader}<Uniform name="paint" {parts}/></Material>'


def pipeline(commands, setup=""):
    stage = f"<CommandQueue><Stage>{commands}</Stage></CommandQueue>"
    return f"<Pipeline><Setup>{setup}</Setup>{stage}</Pipeline>"


def target(more="", buffers=1):
    return f'<RenderTarget id="T" depthBuf="true" numColBufs="{buffers}" {more}/>'


def show(buffer=0, paint="white"):
    bind = f'<BindBuffer sampler="picture" sourceRT="T" bufIndex="{buffer}"/>'
    return (
        f'<SwitchTarget target=""/>{bind}<DrawQuad material="{paint}.material.xml" context="OVER"/>'
    )


def camera(name="p.pipeline.xml", **more):
    """Sees x and y from -1 to 1."""
    return fl.Camera(position=(0, 0, 5), size=2, near=1, far=11, pipeline=name, **more)


def quad(name, **more):
    return fl.Mesh(source="builtin:quad", material=name, **more)


def centre(game):
    return pytest.approx(game.render(16, 16)[8, 8, :3].tolist(), abs=1)


@pytest.fixture(autouse=True)
def paints(folder):
    contexts = context("A") + context("OVER", "ZEnable = false; CullMode = None;")
    folder.write(
        {
            "h.shader": PAINT.replace("CONTEXTS", contexts),
            "s.shader": PAINT.replace("CONTEXTS", ""),
            "white.material.xml": material((1, 1, 1, 1)),
            "red.material.xml": material((1, 0.2, 0, 1), 'class="Glass.Thin"'),
            "blue.material.xml": material((0, 0, 1, 1), 'class="Glassware"'),
        }
    )


def test_the_quads_match_horde3d():
    """Blend modes, links, SetUniform, flags, target sizes and formats, UnbindBuffers."""
    case = Path(__file__).parent / "quads"
    with fl.Engine(case / "quads.scene.xml") as game:
        got = game.render(320, 240)[..., :3].astype(int)
    assert np.abs(got - np.asarray(PIL.Image.open(case / "expected.png").convert("RGB"))).max() <= 1


@pytest.mark.parametrize(
    ("attributes", "color"),
    [
        ('context="A"', [0, 0, 255]),
        ('context="NOBODY"', [0, 0, 0]),
        ('context="A" class="Glass"', [255, 51, 0]),
        ('context="A" class="Glass.Thick"', [0, 0, 0]),
        ('context="A" class="~Glassware"', [255, 51, 0]),
        ('context="OVER" order="FRONT_TO_BACK"', [255, 51, 0]),
        ('context="OVER" order="BACK_TO_FRONT"', [0, 0, 255]),
    ],
)
def test_draw_geometry_selects_and_orders(folder, play, attributes, color):
    folder.write({"p.pipeline.xml": pipeline(f"{CLEAR}<DrawGeometry {attributes}/>")})
    game = play(camera(), quad("red.material.xml"), quad("blue.material.xml", position=(0, 0, 1)))
    assert centre(game) == color
    assert [fault.code for fault in game.diagnostics] == ["ignored"] * (not any(color))
    game.load(fl.Scene())
    game.draw(1, 1)


@pytest.mark.parametrize(
    ("buffer", "color"), [(0, [255, 51, 0]), (1, [0, 51, 255]), (2, [0, 153, 0])]
)
def test_several_buffers_are_cleared_written_and_bound(folder, play, buffer, color):
    fill = '<ClearTarget depthBuf="true" colBuf2="true" col_G="0.6"/>'
    draw = "" if buffer == 2 else DRAW
    commands = f'<SwitchTarget target="T"/>{fill}{draw}{show(buffer)}'
    folder.write({"p.pipeline.xml": pipeline(commands, target(buffers=3))})
    assert centre(play(camera(), quad("red.material.xml"))) == color


def test_the_depth_buffer_can_be_bound(folder, play):
    commands = f'<SwitchTarget target="T"/>{CLEAR}{DRAW}{show(32)}'
    folder.write({"p.pipeline.xml": pipeline(commands, target(buffers=0))})
    pixels = play(camera(), quad("red.material.xml")).render(16, 16)
    assert (pixels[8, 8, 0], pixels[0, 0, 0]) == (round(255 * (5 - 1) / (11 - 1)), 255)


@pytest.mark.parametrize(("format", "red"), [("RGBA8", 51), ("RGBA16F", 153), ("RGBA32F", 153)])
def test_float_targets_keep_what_is_above_one(folder, play, format, red):
    commands = f'<SwitchTarget target="T"/><ClearTarget colBuf0="1" col_R="3"/>{show(paint="dim")}'
    setup = target(f'format="{format}"')
    folder.write(
        {"p.pipeline.xml": pipeline(commands, setup), "dim.material.xml": material([0.2] * 4)}
    )
    assert centre(play(camera())) == [red, 0, 0]


@pytest.mark.parametrize(("samples", "cap", "smooth"), [(0, 4, False), (4, 4, True), (4, 0, False)])
def test_a_multisampled_target_is_resolved(folder, play, samples, cap, smooth):
    commands = (
        f'<SwitchTarget target="T"/>{CLEAR}{DRAW}<SwitchTarget target=""/><Copy sourceRT="T"/>'
    )
    folder.write({"p.pipeline.xml": pipeline(commands, target(f'maxSamples="{samples}"'))})
    game = play(camera(max_samples=cap), quad("white.material.xml", rotation=(0, 0, 20)))
    red = game.render(16, 16)[..., 0]
    assert red.sum() / 255 == pytest.approx(64, abs=4)
    assert ((red > 0) & (red < 255)).any() == smooth


@pytest.mark.parametrize(("setup", "green"), [('<GlobalRenderTarget id="T"/>', 153), (target(), 0)])
def test_pipelines_share_global_targets_only(folder, play, setup, green):
    fill = '<SwitchTarget target="T"/><ClearTarget colBuf0="true" col_G="0.6"/>'
    folder.write(
        {"p.pipeline.xml": pipeline(fill, setup), "e.pipeline.xml": pipeline(show(), setup)}
    )
    assert centre(play(camera(effects=["e.pipeline.xml"]))) == [0, green, 0]


def test_switching_targets_drops_bound_buffers(folder, play):
    commands = show().replace("<DrawQuad", '<SwitchTarget target=""/><DrawQuad')
    folder.write({"p.pipeline.xml": pipeline(commands, target())})
    assert centre(play(camera())) == [255, 255, 255]


def test_overlays_are_drawn_where_their_context_is(folder, play):
    commands = f'<SwitchTarget target="T"/><DrawOverlays context="OVER"/>{show(paint="dim")}'
    folder.write(
        {"p.pipeline.xml": pipeline(commands, target()), "dim.material.xml": material([0.2] * 4)}
    )
    game = play(camera())
    corner = fl.MeshData([(0, 0, 0), (0, 8, 0), (8, 0, 0)])
    game.scene.world.render.overlays["test"] = lambda *size: [Overlay(corner, "white.material.xml")]
    pixels = game.render(16, 16)
    assert (pixels[1, 1, 0], pixels[14, 14, 0]) == (51, 0)


def test_a_registered_command_runs_in_its_place(folder, play):
    folder.write({"p.pipeline.xml": pipeline(f'{CLEAR}<Twice context="A"/>')})
    game = play(camera(), quad("red.material.xml"))
    game.add_command("Twice", lambda frame, given: frame.draw(frame.selection(given["context"])))
    assert centre(game) == [255, 51, 0]


def json_material(name="A", state="states/voxel/replace.state", color=(1, 1, 1, 1)):
    binding = {"name": "paint", "default": color, "bind_to_material_input": "dye"}
    return {"shaders": {name: {"shader": "s.shader", "state": state, "inputs": [binding]}}}


def test_a_rewired_input_takes_each_objects_own_value(folder, play):
    rewire = [{"name": "dye", "bind_to_material_input": "team"}]
    folder.write(
        {
            "p.pipeline.xml": pipeline(CLEAR + DRAW),
            "base.material.json": json_material(color=(0, 1, 0, 1)),
            "m.material.json": {
                "materials": {"B": {"name": "base.material.json", "inputs": rewire}}
            },
        }
    )
    inputs = {}, {"team": (1, 0, 0, 1)}, {"dye": (0, 0, 1, 1), "paint": (0, 0, 1, 1)}
    quads = (
        quad("m.material.json", position=(x, 0, 0), scale=0.5, inputs=own)
        for x, own in zip((-0.7, 0, 0.7), inputs, strict=True)
    )
    row = play(camera(), *quads).render(16, 16)[8, [2, 8, 13], :3]
    assert row.tolist() == [[0, 255, 0], [255, 0, 0], [0, 255, 0]]


def test_stencil_states_mask_a_later_draw(folder, play):
    folder.write(
        {
            "p.pipeline.xml": pipeline(f'{CLEAR}<DrawGeometry context="MARK"/>{DRAW}'),
            "mark.state": "ColorWriteMask = None; StencilOp = Keep_Keep_Inc;",
            "inside.state": "ZEnable = false; StencilFunc = Equal; StencilRef = 1;",
            "mark.material.json": json_material("MARK", "mark.state"),
            "inside.material.json": json_material("A", "inside.state"),
        }
    )
    game = play(camera(), quad("mark.material.json"), quad("inside.material.json", scale=2))
    assert (game.render(16, 16)[..., 0] == np.pad(np.full((8, 8), 255), 4)).all()


def test_users_shaders_are_instanced(folder, play):
    folder.write({"p.pipeline.xml": pipeline(CLEAR + DRAW), "m.material.json": json_material()})
    quads = (quad("m.material.json", position=(x / 2 - 0.75, 0, 0), scale=0.25) for x in range(4))
    game = play(camera(), *quads)
    assert (game.render(16, 16)[8, :, 0] > 0).tolist() == [False, True, True, False] * 4
    assert game.stats.draw_calls == 1


@pytest.mark.parametrize("name", ["forward", "forward_postprocess"])
def test_a_glowing_voxel_shines_evenly_in_the_dark(play, name):
    meshes = (
        fl.Mesh(
            material=f"materials/{kind}.material.json",
            position=(x, 0, 0),
            rotation=(10, 20, 0),
            scale=0.7,
        )
        for kind, x in (("voxel", -0.5), ("glowy_voxel", 0.5))
    )
    dark = fl.Light(intensity=0)
    pixels = play(camera(name), dark, *meshes, ambient=(0, 0, 0), background=(0, 0, 0)).render(
        32, 32
    )
    assert pixels[14:18, 22:26, :3].min() > 230
    assert pixels[16, 6, :3].max() < 60


def test_a_ghost_shows_only_its_nearest_surface(play):
    two = fl.MeshData([(x, y, z) for z in (0, 1) for x, y in ((-1, -1), (3, -1), (-1, 3))])
    one = fl.MeshData(two.positions[3:])
    glass = "materials/transparent_with_depth.material.json"

    def red(mesh, alpha):
        ghost = fl.Mesh(source=mesh, material=glass, inputs={"alpha": (0, 0, 0, alpha)})
        return int(play(camera("classic"), ghost, background=(0, 0, 0)).render(8, 8)[4, 4, 0])

    assert red(two, 0.25) == red(one, 0.25) == pytest.approx(red(one, 1) / 4, abs=1)
    assert red(one, 1) > 100


def gltf_quad(color):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]) / 2
    data = np.c_[corners, np.zeros(6)].astype("<f4").tobytes()
    look = {"baseColorFactor": fl.Color(*color).linear()}
    unlit = {"KHR_materials_unlit": {}}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"alphaMode": "BLEND", "pbrMetallicRoughness": look, "extensions": unlit}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {"byteLength": len(data), "uri": f"data:;base64,{base64.b64encode(data).decode()}"}
        ],
    }


OGRE_GLASS = """material Glass { technique { pass {
  lighting off
  scene_blend alpha_blend
  depth_write off
  texture_unit {
    colour_op_ex source1 src_manual src_current 1 0.5 0.25
    alpha_op_ex source1 src_manual src_current 0.4
  }
} } }"""
GENMESH_GLASS = """<meshfact name="quad"><plugin>genmeshfact</plugin><params>
  <vertices format="vc">-.5 -.5 0 1 .5 .25 1  -.5 .5 0 1 .5 .25 1
                        .5 .5 0 1 .5 .25 1  .5 -.5 0 1 .5 .25 1</vertices>
  <triangles>0 1 2 0 2 3</triangles><manualcolors/><mixmode><alpha>0.6</alpha></mixmode>
</params></meshfact>"""


@pytest.mark.parametrize("name", ["classic", "forward"])
def test_one_translucent_quad_in_every_format_in_one_scene(folder, play, name):
    color, behind = (1, 0.5, 0.25, 0.4), (0.2, 0.4, 0.6)
    blended = context("TRANSLUCENT", "BlendMode = Blend; ZWriteEnable = false;")
    folder.write(
        {
            "h.shader": PAINT.replace("CONTEXTS", blended),
            "glass.material.xml": material(color),
            "glass.material.json": json_material("TRANSLUCENT", "states/voxel/blend.state", color),
            "glass.material": OGRE_GLASS,
            "glass.gltf": json.dumps(gltf_quad(color)),
            "glass.meshfact": GENMESH_GLASS,
        }
    )
    looks = [
        *(
            {"source": "builtin:quad", "material": m}
            for m in ("Glass", "glass.material.json", "glass.material.xml")
        ),
        {"source": "glass.gltf"},
        {"source": "glass.meshfact"},
    ]
    quads = (fl.Mesh(**look, position=(2 * n - 4, 0, 0)) for n, look in enumerate(looks))
    pixels = play(camera(name), *quads, background=behind).render(80, 16)[..., :3].astype(int)
    tiles = np.array(np.hsplit(pixels, 5))
    assert np.abs(tiles - tiles[0]).max() <= 1
    ends = [fl.Color(*c).linear() if name == "forward" else fl.Color(*c) for c in (color, behind)]
    mixed = (0.4 * np.array(ends[0]) + 0.6 * np.array(ends[1]))[:3]
    shown = fl.Color.from_linear(*mixed)[:3] if name == "forward" else mixed
    assert tiles[0, 8, 8] == pytest.approx(np.multiply(shown, 255), abs=1.5)


def test_a_flag_counts_by_number_and_a_shader_may_set_it_too(folder, play):
    flagged = (
        "#ifdef _F03_Other\n#define _F02_Half\n#endif\n"
        "#ifdef _F02_X\n#define paint (paint * 0.2)\n#endif\nvoid main() {\n  gl_FragData"
    )
    flags = '<ShaderFlag name="_F03_A"/><ShaderFlag name="_F02_B"/></Material>'
    shader = PAINT.replace("CONTEXTS", context("A")).replace(
        "void main() {\n  gl_FragData", flagged
    )
    dim = material((1, 1, 1, 1)).replace("</Material>", flags)
    folder.write(
        {"p.pipeline.xml": pipeline(CLEAR + DRAW), "h.shader": shader, "m.material.xml": dim}
    )
    assert centre(play(camera(), quad("m.material.xml"))) == [51, 51, 51]


def test_a_matrix_read_for_each_pixel_is_each_objects_own(folder, play):
    vertex = PAINT.replace("CONTEXTS", "").partition("[[FS]]")[0]
    fragment = "uniform mat4 worldMat; void main() { gl_FragColor = worldMat[3] + 0.5; }"
    folder.write({"p.pipeline.xml": pipeline(CLEAR + DRAW), "m.material.json": json_material()})
    folder.write({"s.shader": f"{vertex}[[FS]]\n{fragment}"})
    quads = (quad("m.material.json", position=(x, 0, 0), scale=0.5) for x in (-0.3, 0.3))
    assert play(camera(), *quads).render(16, 16)[8, [5, 10], 0].tolist() == [51, 204]
