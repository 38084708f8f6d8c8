import io
import json
import signal
import subprocess
import sys

import pytest

from footlight.assets.scene_file import SceneReader
from footlight.cli import progress
from footlight.gpu import context

from support import WINDOWS, needs_egl, write

GLASS = """
    material Glass {
      technique {
        pass {
    \t\tscene_blend alpha_blnd
        }
      }
    }
"""


def scene(*entities):
    return "format: 1\nentities:\n" + "".join(f"  - {entity}\n" for entity in entities)


def shader(fragment):
    vertex = "in vec3 vertPos;\nvoid main() { gl_Position = vec4(vertPos, 1.0); }"
    return f"[[FX]]\n[[VS]]\n{vertex}\n[[FS]]\n{fragment}\n"


def test_a_fault_shows_its_line_with_a_caret_its_code_and_a_fix(cli, tmp_path):
    write(tmp_path, {"mod/glass.material": GLASS})
    result = cli("check", "mod")
    head, line, carets, fix, _, summary = result.stdout.splitlines()
    assert head.startswith("mod/glass.material:4: error: ") and head.endswith("[unknown-value]")
    assert (line, carets) == ("    4 | scene_blend alpha_blnd", "      |             ^^^^^^^^^^")
    assert "alpha_blend" in fix
    assert (summary, result.exit_code, result.stderr) == ("1 error and 0 warnings in 1 file", 1, "")


@pytest.mark.parametrize(
    ("before", "cells"), [("日本語", 6), ("e\u0301", 1), ("a\tb", 3), ("x" * 5000, None)]
)
def test_the_caret_stands_under_its_word_after_any_text(cli, tmp_path, before, cells):
    write(tmp_path, {"a.scene.yaml": scene(f'{{name: "{before}", lihgt: point}}')})
    _, line, carets, *_ = cli("check", ".").stdout.splitlines()
    shift = 0 if cells is None else cells - len(before)
    assert carets.index("^^^^^") == line.index("lihgt") + shift
    assert len(line) < 120


def test_a_file_cannot_send_codes_to_the_terminal(cli, tmp_path):
    write(tmp_path, {"a.material": "material A { \x1b[2Jwiped 1 }"})
    assert "wiped" in (output := cli("check", ".", color=True).stdout)
    assert "\x1b[2J" not in output


def test_strict_fails_on_warnings(cli, tmp_path):
    write(tmp_path, {"a.scene.yaml": scene("{lihgt: point}")})
    assert (cli("check", ".").exit_code, cli("check", ".", "--strict").exit_code) == (0, 1)


def test_scripts_are_parsed_and_never_run(check, tmp_path):
    files = {
        "footlight.toml": 'modules = ["trap.py"]',
        "main.scene.yaml": scene("{scripts: [{path: trap.py, class: Trap}]}"),
        "trap.py": f"open({str(tmp_path / 'sprung')!r}, 'w')\nclass Trap: pass",
        "bad.py": "x = 1\ndef f(:\n",
        "bad.lua": "local a = 1\n\nif then",
    }
    assert check(files) == [("bad.lua", 3, "syntax"), ("bad.py", 2, "syntax")]
    assert not (tmp_path / "sprung").exists()


def test_a_scene_names_scripts_and_classes_that_exist(check):
    files = {
        "footlight.toml": 'lua_root = "code"',
        "main.scene.yaml": scene(
            "{scripts: [{path: coin.py, class: Coin}, {path: coin.py, class: Alias}]}",
            "{scripts: [{path: coin.py, class: Cion}]}",
            "{scripts: [gone.py]}",
            "{scripts: [coin.rb]}",
            "{scripts: [lua://spin.lua, spin.lua]}",
            "{scripts: [{header: Lift.h, class: Lfit}]}",
        ),
        "coin.py": "from other import Thing as Alias\nclass Coin: pass",
        "code/spin.lua": "return {}",
        "Lift.h": "class Lift : public doriax::Object {};",
    }
    assert [fault[1:] for fault in check(files)] == [
        (4, "script"),
        (5, "missing-asset"),
        (6, "script"),
        (8, "script"),
    ]


def test_the_project_file_is_checked_with_what_it_names(check):
    settings = 'name = "A"\nscene = "gone.scene.yaml"\nwidht = 3\nmodules = ["gone.py"]'
    assert [fault[1:] for fault in check({"footlight.toml": settings})] == [
        (2, "missing-asset"),
        (3, "unknown-key"),
        (4, "missing-asset"),
    ]


def test_a_broken_project_file_gives_one_fault(check):
    assert check({"footlight.toml": "scene = level"}) == [("footlight.toml", 1, "syntax")]


def test_references_to_missing_entities(check):
    text = scene(
        "{id: 4, scripts: [{path: a.py, properties: {good: {entity: 4}}}]}",
        "scripts:\n    - path: a.py\n      properties:\n        all: [{entity: 4},\n          {entity: 9}]",
    )
    assert check({"a.scene.yaml": text, "a.py": ""}) == [("a.scene.yaml", 8, "missing-entity")]


def test_prefabs_that_contain_each_other(check):
    files = {f"{a}.scene.yaml": scene(f"{{prefab: {b}.scene.yaml}}") for a, b in ("ab", "bc", "cb")}
    assert check(files) == [("c.scene.yaml", 3, "cycle")]


def test_references_are_followed_across_formats(cli, tmp_path):
    files = {
        "a.scene.yaml": scene("{mesh: {material: Brick}}", "{mesh: {material: Brik}}"),
        "b.material": "material Brick { technique { pass { texture_unit { texture no.png } } } }",
    }
    write(tmp_path, files)
    found = json.loads(cli("check", "a.scene.yaml", "--json").stdout)["diagnostics"]
    assert [(f["file"], f["line"], f["code"]) for f in found] == [
        ("a.scene.yaml", 4, "missing-asset"),
        ("b.material", 1, "missing-asset"),
    ]
    assert found[0]["fix"] == "did you mean 'Brick'?"


def test_two_projects_do_not_clash(cli, tmp_path):
    sound = GLASS.replace("blnd", "blend")
    project = {"footlight.toml": "", "main.scene.yaml": scene(), "a.material": sound}
    write(tmp_path / "one", project)
    write(tmp_path / "two", project)
    assert cli("check", "one", "two").stdout == "0 errors and 0 warnings in 6 files\n"


def test_a_folder_of_projects_is_checked_as_those_projects(check, cli):
    sound = GLASS.replace("blnd", "blend")
    project = {
        "footlight.toml": 'modules = ["spin.py"]\nassets = ["../shared"]',
        "spin.py": "import footlight as fl\nclass Spin(fl.Component):\n    key = 'spin'",
        "main.scene.yaml": scene("{spin: {}}", "{prefab: top.prefab.yaml}"),
        "a.material": sound,
    }
    files = {f"{own}/{name}": text for own in ("one", "two") for name, text in project.items()}
    files |= {
        "shared/top.prefab.yaml": scene("{spin: {}}"),
        "loose.material": sound.replace("Glass", "Loose"),
    }
    assert check(files) == []
    assert cli("check", ".").stdout == "0 errors and 0 warnings in 10 files\n"
    broken = {
        "one/footlight.toml": project["footlight.toml"] + "\nwidht = 1",
        "shared/top.prefab.yaml": scene("{lihgt: {}}"),
        "two/in/footlight.toml": 'scene = "gone.scene.yaml"',
    }
    assert check(broken) == [
        ("one/footlight.toml", 3, "unknown-key"),
        ("shared/top.prefab.yaml", 3, "unknown-key"),
        ("two/in/footlight.toml", 1, "missing-asset"),
    ]


def test_a_reader_that_fails_ends_only_its_own_file(check, monkeypatch):
    read = SceneReader.read
    monkeypatch.setattr(
        SceneReader, "read", lambda r, k, f, p: 1 / 0 if f.name[0] == "a" else read(r, k, f, p)
    )
    files = {"a.scene.yaml": scene(), "b.scene.yaml": scene("{lihgt: 1}")}
    assert check(files) == [("a.scene.yaml", 0, "internal"), ("b.scene.yaml", 3, "unknown-key")]


@needs_egl
def test_with_no_driver_it_says_so_and_goes_on(check, monkeypatch):
    monkeypatch.setattr(context, "EGL_LIBRARY", "libAbsent.so")
    files = {"a.shader": shader("void main() { broken }"), "glass.material": GLASS}
    assert check(files) == [("", 0, "no-driver"), ("glass.material", 4, "unknown-value")]


BOUND = "layout(binding = 1) uniform sampler2D map;"
MAIN = "out vec4 color;\nvoid main() { color = texture(map, vec2(0.5)); }"
PACK = "GL_ARB_shading_language_420pack"


@pytest.mark.parametrize(
    ("fragment", "line"),
    [
        (f"#version 420\n{BOUND}\n{MAIN}", 7),
        (f"#extension {PACK} : enable\n{BOUND}\n{MAIN}", 7),
        (f"#extension {PACK} : require\nuniform sampler2D map;\n{MAIN}", 6),
        (f"#version 450\nuniform sampler2D map;\n{MAIN}", None),
        (f"#extension GL_ARB_texture_gather : require\nuniform sampler2D map;\n{MAIN}", None),
        (
            f"#extension {PACK} : enable\n#ifdef {PACK}\nlayout(binding = 1)\n#endif\n"
            f"uniform sampler2D map;\n{MAIN}",
            None,
        ),
    ],
)
def test_shaders_that_would_break_on_macos(cli, tmp_path, fragment, line):
    write(tmp_path, {"a.shader": shader(fragment)})
    result = cli("check", ".", "--json")
    found = [f for f in json.loads(result.stdout)["diagnostics"] if "macOS" in f["message"]]
    assert [(f["line"], f["code"]) for f in found] == ([(line, "portability")] if line else [])
    assert result.exit_code == 0


def test_a_hook_with_old_words_would_break_on_macos(check):
    files = {
        "a.material.json": '{"surface": {"hook": "a.glsl"}}',
        "a.glsl": """
            uniform sampler2D map; // not texture2D
            void fragment(inout Fragment f) { f.normal = texture2D(map, vec2(0.5)).xyz; }
        """,
    }
    assert ("a.glsl", 2, "portability") in (found := check(files))
    assert ("a.glsl", 1, "portability") not in found


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_terminals_only_and_is_wiped(monkeypatch, terminal):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    monkeypatch.setattr(stream, "isatty", lambda: terminal)
    with progress.Progress("Checking", 4) as bar:
        bar.advance("a.png")
    lines = [line.strip() for line in stream.getvalue().split("\r")]
    assert lines == (["Checking [#####---------------] 1/4 a.png", "", ""] if terminal else [""])


def test_watch_reports_after_each_save(tmp_path):
    write(tmp_path, {"glass.material": GLASS})
    command = [sys.executable, "-m", "footlight", "check", tmp_path, "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert len(json.loads(process.stdout.readline())["diagnostics"]) == 1
            write(tmp_path, {"glass.material": GLASS.replace("blnd", "blend")})
            assert json.loads(process.stdout.readline())["diagnostics"] == []
            if not WINDOWS:
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 0
        finally:
            process.kill()


def test_errors_come_last_and_a_recurring_fault_is_told_once(cli, tmp_path):
    write(tmp_path, {"a.scene.yaml": scene("{light: x}", *["{lihgt: 1}"] * 6, "{light: x}")})
    warning, error, summary = cli("check", ".").stdout.split("\n\n")
    assert [line.strip() for line in warning.splitlines()[4:]] == [
        *(f"also at a.scene.yaml:{line}" for line in (5, 6, 7)),
        "and at 2 more places, which --json lists",
    ]
    assert error.startswith("a.scene.yaml:3: error") and error.endswith("at a.scene.yaml:10")
    assert summary == "2 errors and 6 warnings in 1 file\n"


def test_properties_are_checked_when_scripts_may_run(cli, check):
    files = {
        "a.scene.yaml": scene(
            "{scripts: [{header: a.h, properties: {rsie: 1}}]}",
            "{scripts: [{path: a.py, properties: {speed: fast}}]}",
            "{scripts: [{path: a.lua, properties: {hieght: 1}}]}",
            "{properties: {loot: {glod: 1}}}",
        ),
        "a.h": 'class A : public doriax::Object { public: DPROPERTY("Rise") float rise = 1; };',
        "a.py": """
            import footlight as fl
            print("loading")
            class Loot(fl.Property, id="loot"):
                gold: int = 0
            class A(fl.Object):
                speed: float = 1.0
        """,
        "a.lua": 'return {properties = {{name = "height", type = "float", default = 1}}}',
    }
    assert check(files) == [("a.scene.yaml", 3, "unknown-key")]
    found = json.loads(cli("check", ".", "--json", "--run-scripts").stdout)["diagnostics"]
    assert [fault["line"] for fault in found] == [3, 4, 5, 6]
