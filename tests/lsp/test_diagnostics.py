"""Faults as they are typed: their ranges, their quick fixes, and the files around them."""

import re

import pytest
from lsp_client import png

from support import write

PASS = "material Rock\n{\n technique\n {\n  pass\n  {\n   %s\n  }\n }\n}\n"
ENTITY = "format: 1\nentities:\n  - %s\n"
PIPELINE = '<Pipeline>\n<Setup><RenderTarget id="glow" depthBuf="true" numColBufs="1"/></Setup>\n<CommandQueue><Stage>\n%s\n</Stage></CommandQueue></Pipeline>'
FACTORY = '<library>\n<meshfact name="ball">\n<plugin>genmeshfact</plugin>\n<params><sphere/>\n%s\n</params></meshfact></library>'
SHADER = "[[FX]]\n%s\n[[VS]]\n#version 330\nvoid main() { gl_Position = vec4(0); }\n[[FS]]\n#version 330\nout vec4 o;\nvoid main() { o = %s; }\n"

MISSPELT = [
    ("a.material", PASS % "scene_blend alpha_blnd", "alpha_blnd", "alpha_blend"),
    ("a.material", PASS % "/* 🎭 é */ depth_writ off", "depth_writ", "depth_write"),
    ("a.material", PASS % "texture_unt {}", "texture_unt", "texture_unit"),
    ("a.material", PASS % "texture_unit { texture rok.png }", "rok.png", "rock.png"),
    ("a.particle", "particle_system P { emitter Boks {} }", "Boks", None),
    ("a.scene.yaml", ENTITY % "{name: 🎭, mesh: {colr: red}}", "colr", "color"),
    ("a.scene.yaml", ENTITY % "{name: colr, mesh: {colr: red}}", "colr", None),
    ("a.scene.yaml", ENTITY % "{name: x, mesh: {color: oragne}}", "oragne", "orange"),
    ("a.scene.yaml", ENTITY % "name: x\n    ligth: {}", "ligth", "light"),
    ("a.scene.yaml", ENTITY % "name: x\n    mesh:\n      color: red\n      material:\n        texture: rok.png", "rok.png", "rock.png"),
    ("a.pipeline.xml", PIPELINE % '<SwitchTarget\n  target="glwo"/>', "glwo", "glow"),
    ("a.pipeline.xml", PIPELINE % '<DrawGeometry context="a" ordr="NONE"/>', "ordr", "order"),
    ("a.pipeline.xml", PIPELINE % "<DrawSkye/>", "DrawSkye", "DrawSky"),
    ("a.material.json", '{"surface": {"roughnes": 1}}', "roughnes", "roughness"),
    ("a.state", "ZEnable = true;\nCullMode = Bakc;", "Bakc", "Back"),
    ("a.shader", SHADER % ("sampler2D t = sampler_state { Adress = Clamp; };", "vec4(1)"), "Adress", "Address"),
    ("a.cslib", FACTORY % "<lightin>no</lightin>", "lightin", "lighting"),
    ("a.cslib", FACTORY % "<mixmode><alphatest>enabl</alphatest></mixmode>", "enabl", "enable"),
]  # fmt: skip


@pytest.mark.parametrize("saved_as", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_misspelt_word_is_marked_exactly_and_its_fix_mends_the_file(project, saved_as):
    open = project({"rock.png": png()})
    for name, text, wrong, right in MISSPELT:
        document = open(name, text := saved_as(text))
        (fault,) = document.diagnostics()
        start = max(m.start() for m in re.finditer(f"(?<!/){wrong}", text))
        assert fault.range.start == document.position(start), text
        assert fault.range.end == document.position(start + len(wrong))
        if right:
            assert document.fixes() == {f"Change to {right}": text.replace(wrong, right)}
            assert document.faults(text.replace(wrong, right)) == []
        document.close()
        assert not document.path.exists()


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.material", "material A\n{\n technique\n {\n", "Close the block"),
        ("a.material", PASS % "glitter 1 2", "Remove the line"),
        ("a.material", PASS % "shading sparkly", "Change to phong"),
        ("a.material", PASS % "diffuse\xa01 0 0", "Change to ' '"),
        ("a.material", 'import B from "b.os"\nmaterial A : C {}\n', 'Add import C from "b.os"'),
        ("a.pipeline.xml", PIPELINE % "<DrawGeometry/>", "Add context"),
        ("a.scene.yaml", ENTITY % "mesh: cube", "Change to builtin:cube"),
        ("a.scene.yaml", ENTITY % "mesh: {cast_shadows: maybe}", "Change to false"),
    ],
)
def test_other_quick_fixes_mend_their_faults(project, name, text, title):
    library = "abstract material B {}\nabstract material C { technique { pass {} } }"
    document = project({"b.os": library})(name, text)
    assert document.faults()
    assert document.faults(document.fixes()[title]) == []


def test_a_compiler_error_follows_its_line_and_goes_when_mended(project):
    document = project()("a.shader", SHADER % ("", "tint"))
    assert document.faults()[0] == ("shader", "tint")
    lines = {fault.range.start.line for fault in document.diagnostics(SHADER % ("\n\n", "tint"))}
    assert lines == {10}
    assert document.faults(SHADER % ("", "vec4(1)")) == []


def test_an_include_is_compiled_through_a_shader_that_is_not_open(project):
    shader = (SHADER % ("", "shade()")).replace("out vec4", '#include "lib.glsl"\nout vec4')
    good = "vec4 shade() { return vec4(1); }\n"
    document = project({"a.shader": shader, "lib.glsl": good})("lib.glsl")
    assert document.faults() == []
    assert ("shader", "tint") in document.faults(good.replace("vec4(1)", "tint"))


def test_an_open_include_is_compiled_once_a_shader_comes_to_use_it(project, server):
    document = project({"lib.glsl": "vec4 shade() { return tint; }\n"})("lib.glsl")
    assert document.faults() == []
    shader = (SHADER % ("", "shade()")).replace("out vec4", '#include "lib.glsl"\nout vec4')
    (path := document.path.with_name("a.shader")).write_text(shader, "utf-8")
    server.changed_on_disk(path)
    assert ("shader", "tint") in document.faults()


def test_unsaved_text_counts_for_other_files_until_it_is_closed(project):
    open = project({"a.material": "material Rock {}"})
    scene, script = open("a.scene.yaml", ENTITY % "mesh: {material: Moss}"), open("a.material")
    assert scene.faults() == [("missing-asset", "Moss")]
    script.type("material Moss {}")
    assert scene.faults() == []
    script.type("material Moss {")
    assert scene.faults() == [("missing-asset", "Moss")]
    script.type("material Moss {}").close()
    assert scene.faults() == [("missing-asset", "Moss")]


def test_changes_on_disk_are_taken_up(project, server):
    scene = project()("a.scene.yaml", ENTITY % "mesh: {material: Moss}")
    script = scene.path.parent / "new" / "b.material"
    assert scene.faults() == [("missing-asset", "Moss")]
    for text, count in ("material Moss {}", 0), ("material Mud {}", 1), ("material Moss {}", 0):
        write(script.parent, {script.name: text})
        server.changed_on_disk(script)
        assert len(scene.faults()) == count
    script.unlink()
    script.parent.rmdir()
    server.changed_on_disk(script.parent)
    assert len(scene.faults()) == 1


def test_the_faults_of_a_file_in_use_come_and_go_with_its_user(project, server):
    open = project({"m.material.json": '{"surfase": {}}'})
    scene = open("a.scene.yaml", ENTITY % "mesh: {material: m.material.json}")
    used = (scene.path.parent / "m.material.json").as_uri()
    scene.faults(), scene.hover(0)
    assert [fault.code for fault in server.diagnostics[used]] == ["unknown-key"]
    scene.faults(ENTITY % "mesh: {}"), scene.hover(0)
    assert server.diagnostics[used] == []


def test_a_file_of_no_known_format_gets_empty_answers(project):
    document = project()("notes.txt", "material A {")
    assert document.faults() == [] and document.hover(2) is None
    assert not document.complete("mat|") and not document.ask("documentSymbol")
