"""`check` never says that all is well of something that then fails or is lost."""

import json
from pathlib import Path

import pytest

from footlight.scripting.cpp.build import find_compiler

from support import write

CUBE = "entities: [{mesh: {}}]"
WHITE = "void main() { result = vec4(1.0); }"


@pytest.fixture
def faults(cli, tmp_path):
    def run(files, *words):
        write(tmp_path, files)
        found = json.loads(cli("check", "--json", *words).stdout)["diagnostics"]
        return [(fault["file"], fault["line"], fault["code"]) for fault in found]

    return run


def test_a_material_with_a_plain_json_suffix(faults):
    files = {"ghost.json": '{"materials": {"X": {"name": "nowhere.material.json"}}}'}
    assert faults(files, "ghost.json") == faults({}, ".") == [("ghost.json", 1, "missing-asset")]


def test_a_file_that_nothing_reads_is_not_called_faultless(faults):
    assert faults({"a.glsl": "nonsense"}, "a.glsl") == [("a.glsl", 0, "ignored")]
    assert faults({"main.scene.yaml": CUBE}, "a.glsl", "main.scene.yaml") == []


@pytest.mark.skipif(not find_compiler(), reason="needs a C++ compiler")
def test_a_cpp_script_that_does_not_compile(faults):
    files = {
        "Score.h": '#include "ScriptBase.h"\nclass Score : public doriax::ScriptBase {\npublic:\n'
        "    Score(doriax::Scene* scene, doriax::Entity entity);\n};\n",
        "Score.cpp": '#include "Score.h"\nScore::Score(Scene* s, Entity e) : ScriptBase(s, e) {}\n',
        "main.scene.yaml": "entities: [{scripts: [Score.cpp]}]",
    }
    assert faults(files, ".") == []
    assert faults({}, "--run-scripts", "main.scene.yaml") == [("Score.cpp", 2, "syntax")]


@pytest.mark.parametrize(
    ("arguments", "shader", "wanted"),
    [
        ("'a.glsl'", WHITE, []),
        ("'a.glsl'", "void main() {\nresult = nothing; }", [("a.glsl", 2)]),
        ("'b.glsl'", WHITE, [("p.py", 2)]),
        ("'a.glsl', after='tonemap'", WHITE, [("p.py", 2)]),
        ("lambda frame: 1 / 0, reads=['dept']", WHITE, [("p.py", 2)]),
        ("lambda frame: 1 / 0", WHITE, []),
    ],
)
def test_a_module_s_passes(faults, arguments, shader, wanted):
    files = {
        "footlight.toml": 'modules = ["p.py"]',
        "p.py": f"def setup(engine):\n    engine.add_render_pass({arguments})",
        "main.scene.yaml": "entities: []",
        "a.glsl": shader,
    }
    found = faults(files, "--run-scripts", ".")
    assert [(Path(file).name, line) for file, line, _ in found] == wanted


def test_what_only_the_first_frame_of_each_scene_shows(faults):
    files = {
        "a.scene.yaml": 'entities:\n- text: {text: "\\U00013000"}',
        "b.scene.yaml": "entities:\n- mesh: {material: {hook: h.glsl}}",
        "c.scene.yaml": "entities:\n- body: {type: dynamic, shape: mesh}",
        "h.glsl": "float unused;",
    }
    assert faults(files, ".") == [
        ("a.scene.yaml", 2, "missing-glyph"),
        ("c.scene.yaml", 2, "unsupported"),
        ("h.glsl", 1, "ignored"),
    ]
