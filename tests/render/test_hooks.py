"""Hooks' inputs, textures and varyings."""

import numpy as np
import pytest
from PIL import Image

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import AutoUniform, Program, ShaderSource, Uniform
from footlight.render.legacy.uniform_binder import UniformBinder

from support import assert_close, faults, flat_scene, quad, write

COUNT = 16


def painting(declarations, color):
    return f"{declarations}\nvoid fragment(inout Fragment f) {{ f.color.rgb = vec3({color}); }}\n"


def hooked(**fields):
    return fl.Material(shading="unlit", hook="hook.glsl", **fields)


def strip(material, inputs):
    """Return a quad for each column of a picture that is as wide as `inputs` is long."""
    width = 2 / len(inputs)
    return [
        quad(material=material, x=(n + 0.5) * width - 1, scale=(width, 2, 1), inputs=own)
        for n, own in enumerate(inputs)
    ]


@pytest.fixture
def start(tmp_path):
    games = []

    def start(hook, *meshes, **environment):
        root = write(tmp_path, {"hook.glsl": hook})
        games.append(fl.Engine(flat_scene(*meshes, **environment), root=root, on_diagnostic=None))
        return games[-1]

    yield start
    for game in games:
        game.close()


def columns(game, count=1):
    return game.render(count, count)[count // 2, :, :3] / 255


def test_inputs_of_objects_are_one_draw_and_call_no_python(start, monkeypatch):
    monkeypatch.delattr(UniformBinder, "bind")
    meshes = strip(hooked(inputs={"heat": 0.25}), [{"heat": n / COUNT} for n in range(COUNT)])
    meshes[3].inputs = {}
    meshes[4].inputs = {"other": (1, 2, 3, 4, 5), "heat": 4 / COUNT}
    game = start(painting("uniform float heat;", "heat"), *meshes)
    wanted = np.arange(COUNT) / COUNT
    wanted[3] = 0.25
    assert_close(columns(game, COUNT)[:, 0], wanted, 1)
    planned = dict(game.renderer.geometry.planner.tokens)
    for n in (0, 4, 9):
        meshes[n].set_input("heat", 0.9)
        wanted[n] = 0.9
    assert_close(columns(game, COUNT)[:, 0], wanted, 1)
    assert (game.stats.draw_calls, game.renderer.geometry.planner.tokens) == (1, planned)
    assert meshes[4].inputs == {"other": (1, 2, 3, 4, 5), "heat": (0.9,)}


def test_an_input_is_the_objects_else_the_materials_else_the_environments(start):
    hook = painting("uniform float a, b,\n  c;", "a, b, c")
    mesh = quad(material=hooked(inputs={"a": 0.2, "b": 0.4}), inputs={"a": 0.6})
    game = start(hook, mesh, inputs={"a": 1, "b": 1, "c": 0.8})
    assert_close(columns(game), (0.6, 0.4, 0.8))
    game.scene.inputs = {"c": 0.1}
    assert_close(columns(game), (0.6, 0.4, 0.1))
    game.scene.inputs = mesh.inputs = {}
    assert_close(columns(game), (0.2, 0.4, 0))


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize(
    ("declaration", "value", "color", "wanted"),
    [
        ("uniform highp vec3 x;", (0.2, 0.4), "x", (0.2, 0.4, 0)),
        ("uniform vec2 x;", (0.2, 0.4, 1, 1, 1), "x, 0", (0.2, 0.4, 0)),
        ("uniform int x;", -3.7, "-x * 0.2", 0.6),
        ("uniform bool x;", True, "x", 1),
        ("uniform vec3 x;", "teal", "x", (0, 0.5, 0.5)),
        ("uniform vec4 x;", "#ff003366", "x.rba", (1, 0.2, 0.4)),
        ("uniform mat2 x;", (0, 0.2, 0.4, 0), "x * vec2(0, 1), 0", (0.2, 0, 0)),
        ("uniform mat3 x;", np.arange(9).reshape(3, 3) / 10, "x[2]", (0.2, 0.5, 0.8)),
        ("uniform mat4 x;", (0, 0, 0, 0.2, 0.4), "x[3].x, x[0].y, x[3].z", (0.2, 0.4, 0)),
        ("uniform vec2 x[2];", (0.2, 0.4, 0.6), "x[0], x[1].x", (0.2, 0.4, 0.6)),
        ("uniform vec2 y = vec2(0.2, 0.4), x = vec2(1, 1);", 0.6, "y, x", (0.2, 0.4, 0.6)),
        ("#ifdef NO\nuniform int x;\n#else\nuniform float x;\n#endif", 0.4, "x", 0.4),
        ("// uniform int x;\n/* uniform vec2 x; */ uniform float x;", 0.4, "x", 0.4),
        ("#define DECLARE uniform float x;\nDECLARE", 0.4, "x", 0.4),
    ],
)
def test_every_kind_of_uniform_takes_an_input(start, own, declaration, value, color, wanted):
    inputs = {"x": value}
    mesh = quad(material=hooked(), inputs=inputs) if own else quad(material=hooked(inputs=inputs))
    game = start(painting(declaration, color), mesh)
    assert_close(columns(game), wanted)
    assert game.diagnostics == []


def test_a_users_program_draws_objects_with_equal_inputs_together():
    vertex = "in vec4 position; uniform mat4 m; void main() { gl_Position = m * position; }"
    fragment = "uniform float heat; out vec4 color; void main() { color = vec4(heat); }"
    stages = (ShaderSource(f"#version 330 core\n{text}") for text in (vertex, fragment))
    program = Program(
        "heat", *stages, auto_uniforms={"m": AutoUniform("world_view_projection_matrix")}
    )
    material = MaterialAsset((Pass(program=program, uniforms={"heat": Uniform((0.0,), "heat")}),))
    wanted = np.arange(COUNT) % 3 / 4
    meshes = strip(material, [{"heat": heat} for heat in wanted])
    with fl.Engine(flat_scene(*meshes)) as game:
        assert_close(columns(game, COUNT)[:, 0], wanted)
        assert game.stats.draw_calls == 3
        meshes[0].set_input("heat", 1.0)
        assert_close(columns(game, COUNT)[:, 0], [1, *wanted[1:]])


@pytest.mark.parametrize("value", [float("nan"), (1, "red"), object()])
def test_a_bad_input_is_refused_and_the_old_one_kept(value):
    mesh = fl.Scene().add(fl.Mesh(inputs={"heat": 0.5}))
    with pytest.raises((TypeError, ValueError), match="inputs"):
        mesh.set_input("heat", value)
    assert mesh.inputs == {"heat": (0.5,)}


VARYINGS = """
varying float height;
varying flat int side;
flat varying vec2 pair[2];
void remember(Vertex v) { height = v.position.y + 0.5; side = 3; pair[1] = vec2(0.4); }
void vertex(inout Vertex v) { remember(v); }
void fragment(inout Fragment f) { f.color.rgb = vec3(height, side * 0.2, pair[1].y); }
"""


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_varyings_go_from_the_vertex_function_to_the_fragment_function(start, pipeline):
    game = start(VARYINGS, quad(material=hooked()), pipeline=pipeline)
    wanted = [(height, 0.6, 0.4) for height in (0.875, 0.625, 0.375, 0.125)]
    assert_close(game.render(4, 4)[:, 1, :3] / 255, wanted)
    assert game.diagnostics == []


@pytest.mark.parametrize(
    "declaration",
    [
        "out float w;",
        "flat out float v, w;",
        "#ifdef VERTEX\nout float w;\n#else\nin float w;\n#endif",
    ],
)
def test_a_global_out_is_a_varying(start, declaration):
    functions = "void give(in float a, out float b) { b = a; }\n"
    functions += "void vertex(inout Vertex vertex) { give(0.4, w); }"
    game = start(painting(f"{declaration}\n{functions}", "w"), mesh := quad(material=hooked()))
    assert_close(columns(game), 0.4)
    assert (game.buffers(2, 2).entity == mesh.id).all()


@pytest.mark.parametrize(
    ("uniform", "value", "fix"), [("vec3", "ornage", "colour"), ("sampler2D", 1, "image")]
)
def test_an_input_of_the_wrong_kind_is_reported(start, uniform, value, fix):
    game = start(
        painting(f"uniform {uniform} x;", "0"), quad(material=hooked(), inputs={"x": value})
    )
    game.draw(4, 4)
    [fault] = game.diagnostics
    assert (fault.file, fault.code) == (__file__, "bad-value") and fix in fault.fix


def test_an_error_after_declarations_keeps_its_line(start):
    hook = "uniform float a,\n b;\nvarying\n vec2 c; uniform int d;\n" + painting("", "e")
    game = start(hook, quad(material=hooked()))
    game.draw(4, 4)
    assert faults(game) == [("hook.glsl", 6, "shader")]


def test_a_broken_edit_goes_on_with_the_inputs_of_the_last_good_one(start, tmp_path):
    mesh = quad(material=hooked(inputs={"a": 0.2, "b": 0.4}), inputs={"c": 0.6})
    game = start(painting("uniform float a, b, c;", "a, b, c"), mesh)
    game.draw(4, 4)
    write(tmp_path, {"hook.glsl": painting("uniform float c, b;", "c, b, oops")})
    game.reload()
    mesh.set_input("c", 0.8)
    assert_close(columns(game), (0.2, 0.4, 0.8))
    assert faults(game) == [("hook.glsl", 2, "shader")]


TEXTURES = """
uniform sampler2D lift, paint;
void vertex(inout Vertex v) { v.position.y += 1.0 - textureLod(lift, v.uv, 0.0).r; }
void fragment(inout Fragment f) { f.color.rgb *= texture(paint, f.uv).rgb; }
"""


def plain(*color):
    return fl.Image.from_array([[color]])


def test_an_image_is_an_input_of_a_material_or_an_object(start, tmp_path):
    Image.new("RGB", (1, 1), (51, 102, 153)).save(tmp_path / "blue.png")
    material = hooked(texture=plain(255, 255, 0), inputs={"paint": "blue.png"})
    meshes = strip(material, [{}, {"paint": plain(204, 0, 9)}, {"lift": plain(0, 0, 0)}, {}])
    game = start(TEXTURES, *meshes)
    assert_close(columns(game, 4), [(0.2, 0.4, 0), (0.8, 0, 0), (0, 0, 0), (0.2, 0.4, 0)])
    Image.new("RGB", (2, 2), (0, 255, 0)).save(tmp_path / "blue.png")
    game.reload()
    meshes[1].set_input("paint", "blue.png")
    assert_close(columns(game, 4)[:2], (0, 1, 0))
    assert game.diagnostics == []


SCENE = """
format: 1
entities:
  - id: 1
    mesh:
      material: {hook: hook.glsl, inputs: {paint: gone.png, heat: 2}}
      inputs: {lift: lost.png, tint: [1, 0.5]}
"""


def test_images_among_inputs_are_saved_and_checked(tmp_path):
    root = write(tmp_path, {"hook.glsl": TEXTURES, "main.scene.yaml": SCENE})
    with fl.Engine(root / "main.scene.yaml", on_diagnostic=None) as game:
        game.draw(4, 4)
        assert (
            sorted((d.file, d.code) for d in game.diagnostics)
            == [("main.scene.yaml", "missing-asset")] * 2
        )
        [mesh] = game.scene.find_all(fl.Mesh)
        mesh.set_input("tint", (0.25, 0))
        game.scene.save(root / "saved.scene.yaml")
    [mesh] = fl.Scene.load(root / "saved.scene.yaml").find_all(fl.Mesh)
    assert mesh.inputs == {"lift": "lost.png", "tint": (0.25, 0)}
    assert mesh.material.inputs == {"paint": "gone.png", "heat": (2,)}
