"""Files as people, and Windows, really save them."""

import io
import json
import os
import unicodedata
from textwrap import dedent

import pytest
from PIL import Image, ImageFont

import footlight as fl

from support import footlight, write

Image.new("RGB", (2, 2), (0, 255, 0)).save(GREEN := io.BytesIO(), "PNG")
# Each [[reference]] is spelled in several ways.
PROJECT = {
    "footlight.toml": """
        scene = '[[mes niveaux/été.scene.yaml]]'
    """,
    "mes niveaux/été.scene.yaml": """
        environment: {background: [0, 0, 0]}
        entities:
          - transform: {position: [0, 0, 5]}
            camera: {size: 1, pipeline: [[pipelines/own.pipeline.xml]]}
          - {transform: {position: [-1, 0, 0]}, mesh: {material: Pré}}
          - transform: {position: [9, 0, 0]}
            mesh: {material: [[matériaux/flat.material.json]]}
            scripts:
              - path: [[mes scripts/home.lua]]
          - {transform: {position: [1, 0, 0]}, mesh: [[mes modèles/sheet.xml]]}
    """,
    "pipelines/own.pipeline.xml": """
        <Pipeline colorSpace="gamma"><CommandQueue><Stage id="Étape">
          <ClearTarget depthBuf="true" colBuf0="true"/><DrawGeometry context="OPAQUE"/>
        </Stage></CommandQueue></Pipeline>
    """,
    "matériaux/pré.material": """
        material Pré { technique { pass {
            lighting off
            texture_unit { texture [[matériaux/pré.png]] }
        } } }
    """,
    "matériaux/pré.png": GREEN.getvalue(),
    "matériaux/flat.material.json": """
        {"surface": {"shading": "unlit", "hook": "[[matériaux/red.glsl]]"}}
    """,
    "matériaux/red.glsl": """
        // Rougeâtre.
        void fragment(inout Fragment f) { f.color = vec4(1.0, 0.0, 0.0, 1.0); }
    """,
    "mes modèles/sheet.xml": """
        <library><materials><material name="é"><color red="0" green="0" blue="1"/></material>
          </materials><meshfact name="sheet"><plugin>genmeshfact</plugin><params>
            <box><min x="-.4" y="-.4" z="-.4"/><max x=".4" y=".4" z=".4"/></box>
            <material>é</material><lighting>no</lighting>
            <defaultcolor red="1" green="1" blue="1"/>
        </params></meshfact></library>
    """,
    "mes scripts/home.lua": """
        local Home = {}  -- À la maison.
        function Home:init() Object(self.scene, self.entity):setPosition(0, 0, 0) end
        return Home
    """,
}


@pytest.mark.parametrize(
    ("spell", "save"),
    [
        (str, str),
        (lambda path: path.upper().replace("/", "\\"), str),
        (lambda path: unicodedata.normalize("NFD", f"./{path}"), str),
        (str, lambda text: "\ufeff" + text.replace("\n", " \r\n")),
        (str, lambda text: text.replace("\n", "\r").strip()),
    ],
    ids=["plain", "backslashes and case", "decomposed accents", "BOM and CRLF", "CR"],
)
def test_every_format_draws_the_same(cli, tmp_path, spell, save):
    files = dict(PROJECT)
    for name, text in PROJECT.items():
        if isinstance(text, str):
            pieces = dedent(text).lstrip().replace("]]", "[[").split("[[")
            for index in range(1, len(pieces), 2):
                spelled = spell(pieces[index])
                pieces[index] = spelled.replace("\\", "\\\\") if ".json" in name else spelled
            files[name] = save("".join(pieces)).encode()
    project = write(tmp_path / "mon café", files)
    assert cli("check", project).stdout == "0 errors and 0 warnings in 9 files\n"
    with fl.Engine(project) as game:
        row = game.render(30, 10)[5, 5::10, :3]
    assert row.tolist() == [[0, 255, 0], [255, 0, 0], [0, 0, 255]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.scene.yaml", "format:\xa01\nentities: []"),
        ("footlight.toml", "name = \u201cGame\u201d"),
        ("a.material", "material\xa0A {}"),
        ("a.material.json", '{"inputs":\u200b[]}'),
        ("a.lua", "return\xa0{}"),
    ],
)
def test_a_lookalike_character_is_named(check, name, text):
    assert (name, 1, "lookalike") in check({name: text})


def test_a_lookalike_that_does_no_harm_is_not(check):
    assert check({"a.scene.yaml": "entities: [{name: Bob\u2019s\xa0hat}]"}) == []


@pytest.mark.parametrize(("bound", "warned"), [("Wind ", True), ("wind", False), ("team", False)])
def test_a_binding_that_just_misses_its_input(check, bound, warned):
    text = f"""{{"inputs": [{{"name": "wind"}}], "surface": {{"hook": "a.glsl",
        "inputs": [{{"name": "w", "bind_to_material_input": "{bound}"}}]}}}}"""
    found = check({"a.material.json": text, "a.glsl": "uniform vec4 w;"})
    assert found == [("a.material.json", 2, "unknown-value")] * warned


def test_an_empty_xml_model_is_not_called_json(check):
    files = {"a.scene.yaml": "entities: [{mesh: a.xml}]", "a.xml": ""}
    assert check(files) == [("a.scene.yaml", 1, "wrong-kind")]


def test_a_narrow_encoding_of_stdout_is_no_crash(tmp_path):
    script = 'local A = {}\nfunction A:init() print("日 é") end\nreturn A'
    write(tmp_path, {"main.scene.yaml": "entities: [{scripts: [a.lua]}]", "a.lua": script})
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    assert footlight("run", tmp_path, "--headless", "--frames", 1, **narrow).stdout == "\\u65e5 é\n"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("environment: {background: #101820}", "colour in quotes"),
        ("environment:\n  background: #101820\nentities: []", "colour in quotes"),
        ("entities:\n  - text: Moves: 0", "has a colon"),
        ("entities: [{text: Moves: 0}]", "has a colon"),
    ],
)
def test_the_commonest_slips_in_yaml_have_their_own_fix(cli, tmp_path, text, advice):
    result = cli("check", write(tmp_path, {"a.scene.yaml": text}))
    assert result.exit_code == 1 and advice in result.stdout


def test_old_ogre_spellings(cli, tmp_path):
    glyphs = "".join(f"glyph {letter} 0 0 1 1\n" for letter in '{}:"a')
    matrix = f"default_params {{ param_named m float4x4 {'0 ' * 16}\n}}"
    files = {
        "a.fontdef": f"font A {{\ntype image\nsource a.png\n{glyphs}}}",
        "a.program": f"vertex_program P glsl {{ source a.vert\n{matrix} }}",
    }
    found = json.loads(cli("inspect", write(tmp_path, files), "--json").stdout)
    assert [chr(int(code)) for code in found["fonts"]["A"]["glyphs"]] == list('{}:"a')
    assert found["diagnostics"] == []


def test_a_font_whose_range_has_letters_without_a_shape(check):
    font = "font A {\ntype truetype\nsource a.ttf\nsize 12\ncode_points 33-289 8192-8300\n}"
    assert check({"a.fontdef": font, "a.ttf": ImageFont.load_default(9).font_bytes}) == []


def test_an_attribute_in_the_wrong_block_or_with_no_value(cli, tmp_path):
    text = "material A { depth_write off\n technique { pass { shading\n} } }"
    output = cli("check", write(tmp_path, {"a.material": text})).stdout
    assert "move it into a pass" in output and "gouraud" in output


def test_a_scene_in_another_encoding_is_refused_at_its_line(check):
    text = "entities:\n  - name: Café".encode("latin-1")
    assert check({"a.scene.yaml": text}) == [("a.scene.yaml", 2, "encoding")]


def test_what_an_image_font_has_no_use_for_is_reported(check):
    font = "font A {\ntype image\nsource a.png\nsize 12\ncode_points 33-99\n}"
    found = check({"a.fontdef": font, "a.png": GREEN.getvalue()})
    assert found == [("a.fontdef", 4, "ignored"), ("a.fontdef", 5, "ignored")]
