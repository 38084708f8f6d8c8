"""Completion, hovers, swatches and outlines."""

import base64
import io
import re

import numpy as np
import pytest
from lsp_client import covered, edited
from lsprotocol import types
from PIL import Image

from support import eventually, write

FILES = {
    "art/my rock.png": b"",
    "base.program": "vertex_program Wave glsl { source wave.vert }",
    "wave.vert": "",
    "lib.material": "material Red { technique { pass { lighting off\ntexture_unit { colour_op_ex source1 src_manual src_current 1 0 0 } } } }\nabstract pass Shiny {}\n",
    "shaders/sky.shader": "[[VS]]\nuniform vec4 haze;\n[[FS]]",
    "pipelines/own.pipeline.xml": '<Pipeline><CommandQueue><Stage><DrawGeometry context="MIST"/></Stage></CommandQueue></Pipeline>',
    "shapes.cslib": '<library><textures><texture name="brick"><color/></texture></textures><materials><material name="clay"/></materials><meshfact name="ball"><plugin>genmeshfact</plugin><params><sphere/></params></meshfact></library>',
    "door.py": '''
        import footlight as fl

        class Door(fl.Object):
            """Opens for a key."""

            speed: float = 2.0
            """Metres a second."""
            locked: bool = True
    ''',
}
PASS = "material A {\n technique {\n  pass {\n"
ENTITIES = "entities:\n  - name: Gate\n    id: 7\n"
STAGE = '<Pipeline><Setup><RenderTarget id="glow"/></Setup><CommandQueue><Stage>\n'
# Each text is unfinished. With it: what must be offered, what must not, and what the first inserts.
CASES = [
    ("a.material", "|", "material compositor import", "technique", "material"),
    ("a.material", PASS + "sce|", "scene_blend texture_unit", "texture material", "scene_blend"),
    ("a.material", PASS + "scene_blend |", "alpha_blend one", "on", "alpha_blend"),
    ("a.material", PASS + "scene_blend one |\n}", "dest_colour", "alpha_blend", "dest_colour"),
    ("a.material", PASS + "texture_unit { wave_xform rotate s| }", "sine", "rotate", "sine"),
    ("a.material", PASS + "texture_unit {\ntexture |", "my_rock.png", "wave.vert", '"my rock.png"'),
    ("a.material", PASS + "vertex_program_ref |", "Wave", "Red", "Wave"),
    ("a.material", PASS + "vertex_program_ref Wave {\nparam_named_auto m |", "time", "on", "time"),
    ("a.material", PASS + "rtshader_system {\nlighting_stage |", "per_pixel metal_roughness", "on", "per_pixel"),
    ("a.material", PASS + "rtshader_system {\n|", "lighting_stage shadow_mapping", "diffuse any", "lighting_stage"),
    ("a.material", PASS + "rtshader_system {\nlighting_stage normal_map |", "my_rock.png", "wave.vert", '"my rock.png"'),
    ("a.material", PASS + "texture_unit { rtshader_system {\nnormal_map p|", "parallax tangent_space", "ffp", "parallax"),
    ("a.material", PASS + "texture_unit { tex_address_mode wrap |", "clamp", "on", "clamp"),
    ("ghost.json", '{"shaders": {"x": {"state": "a", |', "shader", "state", '"shader": '),
    ("a.material", "material B : |", "Red", "Wave", "Red"),
    ("a.material", "abstract pass P {\n|", "diffuse", "technique", "diffuse"),
    ("a.particle", "particle_system P {\n emitter |", "Box Ring", "Scaler", "Box"),
    ("a.particle", "particle_system P {\n emitter Ring {\n|", "inner_width", "quota", "inner_width"),
    ("a.compositor", "compositor C { technique { target_output { pass render_quad {\nmaterial |", "Red", "Wave", "Red"),
    ("a.overlay", "overlay O {\noverlay_element E |", "Panel", "Box", "Panel"),
    ("a.scene.yaml", "|", "entities environment", "mesh", "entities: "),
    ("a.scene.yaml", "entities:\n  - |", "mesh name", "color", "mesh: "),
    ("a.scene.yaml", ENTITIES + "    li|\n    mesh: {}", "light", "mesh name", "light: "),
    ("a.scene.yaml", ENTITIES + "    light:\n      |", "intensity", "mesh", "intensity: "),
    ("a.scene.yaml", ENTITIES + "    light: {type: |\n  - name: B", "spot", "color", "spot"),
    ("a.scene.yaml", ENTITIES + "    body: |", "static", "mass", "static"),
    ("a.scene.yaml", ENTITIES + "    mesh: {color: red, material: {|}}", "roughness", "source", "roughness: "),
    ("a.scene.yaml", ENTITIES + "    mesh: {material: |}", "Red clay", "ball", "Red"),
    ("a.scene.yaml", ENTITIES + "    mesh: {source: |", "builtin:cube ball", "Red", '"builtin:cube"'),
    ("a.scene.yaml", ENTITIES + "    mesh: shapes.cslib#|", "ball", "clay", "ball"),
    ("a.scene.yaml", ENTITIES + "    children:\n    - follow: {target: {entity: |", "7", "Gate", "7"),
    ("a.scene.yaml", ENTITIES + "    prefab: {overrides: {3: {|", "mesh removed", "source", "mesh: "),
    ("a.scene.yaml", ENTITIES + "    scripts: [{path: |", "door.py", "wave.vert", "door.py"),
    ("a.scene.yaml", ENTITIES + "    scripts: [{path: door.py, class: |", "Door", "fl", "Door"),
    ("a.scene.yaml", ENTITIES + "    scripts:\n      - properties: {|}\n        path: door.py", "speed locked", "path", "speed: "),
    ("a.material.yaml", "color: red\n|", "roughness", "color entities", "roughness: "),
    ("a.material.json", '{"shaders": {"x": {"|"', "shader state", "shaders", "shader"),
    ("a.material.json", '{"shaders": {"x": {"state": "a", |', "shader", "state", '"shader": '),
    ("a.material.json", '{"shaders": {"x": {"shader": "|"}', "shaders/sky.shader", "wave.vert", "shaders/sky.shader"),
    ("a.material.json", '{"shaders": {"|', "MIST OPAQUE", "haze", "MIST"),
    ("a.material.json", '{"shaders": {"x": {"shader": "shaders/sky.shader", "inputs": [{"name": "|', "haze", "MIST", "haze"),
    ("a.material.xml", '<Material><Shader source="shaders/sky.shader"/><Uniform name="|"', "haze", "MIST", "haze"),
    ("a.cslib", "<library><materials><material><texture>|", "brick", "clay", "brick"),
    ("a.cubemitter.json", '{"particle": {"speed": {"start": {"kind": |', "CURVE", "POINT", '"CURVE"'),
    ("a.pipeline.xml", STAGE + "<|\n</Stage>", "DrawQuad", "Stage", "DrawQuad"),
    ("a.pipeline.xml", STAGE + '<DrawGeometry context="a" |/>', "order", "context", 'order="$1"'),
    ("a.pipeline.xml", STAGE + '<DrawGeometry order="|', "NONE", "true", "NONE"),
    ("a.pipeline.xml", STAGE + '<SwitchTarget target="|"', "glow", "NONE", "glow"),
    ("a.pipeline.xml", STAGE + "</|", "Stage", "DrawQuad", "Stage>"),
    ("a.material.xml", '<Material><Sampler map="|"/>', "art/my_rock.png", "Red", "art/my rock.png"),
    ("a.state", "ZEnable = true\nCu|", "CullMode", "Back", "CullMode = $1;"),
    ("a.state", "BlendMode = {One, |", "SrcAlpha", "Add", "SrcAlpha"),
    ("a.shader", "[[FX]]\ncontext A { PixelShader = compile GLSL |\n[[LIT]]", "LIT", "FX", "LIT"),
    ("a.shader", "[[FX]]\nsampler2D s = sampler_state { Filter = |", "Pixely", "Wrap", "Pixely"),
    ("a.shader", '[[VS]]\n#include "|"', "wave.vert", "door.py", "wave.vert"),
    ("a.cslib", "<library><meshfact><params><|", "sphere submesh", "factory", "sphere"),
    ("a.cslib", "<library><meshobj><params><factory>|</factory>", "ball", "clay", "ball"),
    ("world", "<world><sector><meshobj><params><material>|", "clay Red", "ball", "clay"),
]  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("game"), {"footlight.toml": "", **FILES})


@pytest.mark.parametrize(("name", "text", "offered", "absent", "inserted"), CASES)
def test_what_is_offered(project, server, folder, name, text, offered, absent, inserted):
    items = server.open(folder / name, "").complete(text)
    wanted = [word.replace("my_", "my ") for word in offered.split()]
    assert set(wanted) <= items.keys() and not items.keys() & set(absent.split())
    assert items[wanted[0]].text_edit.new_text == inserted


def test_a_material_with_any_name_is_completed_while_it_is_broken(project):
    text = '{"shaders": {"x": {"shader": "shaders/sky.shader", "state": "a.state"}}}'
    document = project({**FILES, "plain.json": text})("plain.json")
    broken = text.replace('"}}}', '", "|')
    document.diagnostics(broken.replace("|", ""))
    assert set(document.complete(broken)) == {"inputs"}


def test_an_item_replaces_the_whole_word_at_the_cursor(project):
    document = project(FILES)("a.scene.yaml", "")
    item = document.complete('entities: [{name: "🎭", mesh: {material: R|x}}]')["Red"]
    assert edited(document.text, [item.text_edit]).endswith("{material: Red}}]")


def test_among_many_files_the_best_are_offered(project):
    open = project({f"t/{word}{n}.png": b"" for word in ("moss", "wet_sand") for n in range(150)})
    document = open("a.material.xml", '<Material><Sampler map="sand7"/>')
    answer = document.at("completion", 'sand7|"')
    assert answer.is_incomplete and answer.items[0].label == "t/wet_sand7.png"
    assert all("sand" in item.label for item in answer.items)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.material", PASS + "cull_hard|ware none", "anticlockwise, none; by default clockwise"),
        ("a.material", PASS + "rtshader_system { lighting_st|age ffp }", "roughness and metalness"),
        ("a.material", PASS + "rtshader_system { light_c|ount 2 }", "Ignored: every light in range counts"),
        ("a.material", "material B : R|ed {}", "lighting off"),
        ("a.scene.yaml", "environment: {fog: {dens|ity: 1}}", "number from 0 = 0.02\n\nFor `exp`"),
        ("a.scene.yaml", "entities: [{pre|fab: x}]", "Fills the entity with another file's"),
        ("a.scene.yaml", "entities: [{scripts: [{path: door.py, properties: {sp|eed: 1}}]}]", "float = 2.0\n\nMetres a second."),
        ("a.pipeline.xml", '<Pipeline sam|ples="1">', "a whole number from 0 to 64"),
        ("a.state", "Cull|Mode = Back;", "Back | Front | None = Back"),
    ],
)  # fmt: skip
def test_a_hover_gives_the_declaration(project, name, text, shown):
    assert shown in project(FILES)(name, text.replace("|", "")).hover(text.index("|"))


def picture(markdown):
    data = re.search(r"\(data:image/jpeg;base64,(.*?)\)", markdown)[1]
    return Image.open(io.BytesIO(base64.b64decode(data)))


def test_hovering_a_material_or_a_model_shows_it_as_it_is_typed(project, server):
    open = project(FILES)
    server.configure(pictures=True)
    scene = open("a.scene.yaml", "entities: [{mesh: {source: ball, material: Red}}]")
    script = open("lib.material")

    def hovered(place):
        # On a slow machine the first hover stops waiting for its picture.
        return picture(eventually(lambda: "data:" in (text := scene.hover(place)) and text, 90))

    for channel, written in (0, "1 0 0"), (2, "0 0 1"):
        script.type(FILES["lib.material"].replace("1 0 0", written))
        image = hovered("R|ed")
        pure = [p for p in np.array(image).reshape(-1, 3) if p[channel] > 230 and p.sum() < 300]
        assert len(pure) > image.width * image.height / 10
    ball = np.array(hovered("b|all")).astype(int)
    assert abs(ball[96, 96] - ball[2, 2]).max() > 30


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.material", PASS + "specular 1 0.5 0 32", "1 0.5 0", "0 0.2 1"),
        ("a.particle", "particle_system P { emitter Box { colour 1 .5 0 1 } }", "1 .5 0 1", "0 0.2 1 1"),
        ("a.scene.yaml", "entities: [{transform: {scale: [1, 1, 1]}, mesh: {color: [1, 0.5, 0]}}]", "1, 0.5, 0", "0, 0.2, 1"),
        ("a.scene.yaml", "environment: {background: '#ff8000'}", "'#ff8000'", '"#0033ff"'),
        ("a.material.json", '{"inputs": [{"name": "glowColor", "default": [1, 0.5, 0]}, {"name": "size", "default": [1, 1, 1]}]}', "1, 0.5, 0", "0, 0.2, 1"),
        ("a.cslib", '<library><settings><ambient blue="0" red="1" green="0.5"/>', '0" red="1" green="0.5', '1" red="0" green="0.2'),
    ],
)  # fmt: skip
def test_a_colour_has_a_swatch_and_a_picked_one_keeps_its_form(project, name, text, old, new):
    document = project()(name, text)
    (swatch,) = document.ask("documentColor")
    color = swatch.color
    assert (color.red, color.green, color.blue) == pytest.approx((1, 0.5, 0), abs=0.01)
    assert covered(text, swatch.range) == old
    (form,) = document.ask(
        "colorPresentation", range=swatch.range, color=types.Color(0.0, 0.2, 1.0, 1.0)
    )
    assert edited(text, [form.text_edit]) == text.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [(" [1, 0, 0]", " [0, 0, 1, 0.5]"), ("\n- 1\n- 0\n- 0", "\n- 0\n- 0\n- 1")],
)
def test_a_picked_alpha_is_added_only_within_brackets(project, old, new):
    document = project()("a.material.yaml", f"color:{old}")
    (swatch,) = document.ask("documentColor")
    picked = types.Color(0.0, 0.0, 1.0, 0.5)
    (form,) = document.ask("colorPresentation", range=swatch.range, color=picked)
    assert edited(document.text, [form.text_edit]) == f"color:{new}"


@pytest.mark.parametrize(
    ("name", "text", "tree"),
    [
        ("a.material", "material A { technique { pass Lit {} } }\nmaterial B {", "A(technique(Lit)) B"),
        ("a.scene.yaml", ENTITIES + "    children: [{name: Lamp}, {}]\n  - name: Sun", "Gate(Lamp (unnamed)) Sun"),
        ("a.pipeline.xml", STAGE + "<DrawSky/>", "Setup(glow) Stage(DrawSky)"),
        ("a.shader", "[[FX]]\nfloat4 tint;\ncontext A {}\n[[VS]]\nvoid main() {\n}", "FX(tint A) VS(main)"),
        ("a.material.json", '{"shaders": {"lit": {"inputs": [{"name": "tint"}]}}}', "shaders(lit(tint))"),
        ("a.cslib", FILES["shapes.cslib"], "textures(brick) materials(clay) ball"),
    ],
)  # fmt: skip
def test_the_outline(project, name, text, tree):
    def shown(symbols):
        return " ".join(s.name + (f"({shown(s.children)})" if s.children else "") for s in symbols)

    assert shown(project()(name, text).ask("documentSymbol")) == tree
