import io
import json
import os
import re
import shutil
import subprocess
import sys
import wave
import zipfile
from contextlib import chdir

import pytest
from models.support import TRIANGLE, draco_gltf

import footlight as fl
from footlight.cli.exporting import program_name
from footlight.export import freezing
from footlight.export.layout import Layout
from footlight.scripting.cpp.build import find_compiler

from support import bare_environment, desktop, write

SMALL = {"footlight.toml": 'name = "Small"', "main.scene.yaml": "entities: [{mesh: {}}]"}


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_it_leaves_out_dot_files_caches_tests_and_what_is_excluded(cli, tmp_path, frozen):
    junk = ".env .git/config __pycache__/a.pyc test_a.py v/pyvenv.cfg v/a.py art/a.kra tools/b/a.py"
    write(tmp_path, SMALL | dict.fromkeys([*junk.split(), "art/é a.txt"], ""))
    assert cli("export", "-o", "dist", "--exclude", "*.kra", "--exclude", "tools/").exit_code == 0
    assert names(tmp_path / "dist/content/project") == {*SMALL, ".footlight-id", "art/é a.txt"}


def test_outside_locations_come_along_and_settings_survive(cli, tmp_path, frozen):
    settings = f"""
        name = "Ünï \\"quoted\\""
        width = 640
        assets = ['..\\common', "inner", '{tmp_path / "pack.zip"}']
        [input]
        "fire now" = ["space"]
        walk = {{x = ["a", "d"]}}
    """
    scene = "entities: [{mesh: {material: A}}, {mesh: {material: B}}, {prefab: c.scene.yaml}]"
    files = {"footlight.toml": settings, "main.scene.yaml": scene, "inner/c.scene.yaml": "{}"}
    write(tmp_path / "game", files)
    write(tmp_path, {"common/a.material": "material A { technique { pass { } } }"})
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        pack.writestr("b.material", "material B { technique { pass { } } }")
    with fl.Engine(tmp_path / "game") as game:
        wanted = game.settings.changed(assets=())
    assert cli("export", "game", "-o", "dist").exit_code == 0
    shutil.rmtree(tmp_path / "common")
    (tmp_path / "pack.zip").unlink()
    with fl.Engine(tmp_path / "dist/content/project") as game:
        assert game.diagnostics == []
        assert game.settings.changed(assets=()) == wanted


def test_it_bundles_what_scripts_import(cli, tmp_path, frozen):
    script = """
        import helper, sqlite3, shared.kit
        from xml.dom import minidom
        from . import helper

        def later():
            import absent_module
            return importlib.import_module("hypothesis.strategies")
    """
    others = {"code/helper.py": "", "shared/kit.py": "", "test_a.py": "import pytest"}
    write(tmp_path, SMALL | others | {"code/a.py": script})
    result = cli("export", "-o", "dist", "--include-module", "json")
    assert frozen == {"sqlite3", "xml.dom.minidom", "hypothesis.strategies", "json"}
    assert "code/a.py:6: warning: 'absent_module' is not installed" in result.stderr


def test_it_bundles_the_decoders_that_models_need(cli, tmp_path, frozen):
    write(tmp_path, SMALL | {"a.glb": draco_gltf(TRIANGLE, [(0, 1, 2)]).binary()})
    assert (cli("export", "-o", "dist").exit_code, frozen) == (0, {"DracoPy"})


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({"a.py": "def"}, (), "a.py:1: error"),
        ({"main.scene.yaml": "entities: [{mesh: gone.glb}]"}, (), "gone.glb"),
        ({}, ("--exclude", "*.yaml"), "--exclude leaves out what is needed"),
    ],
)
def test_errors_stop_it_and_leave_nothing(cli, tmp_path, frozen, files, words, cause):
    write(tmp_path, SMALL | files)
    result = cli("export", "-o", "dist", *words)
    assert result.exit_code == 1 and cause in result.output
    assert {path.name for path in tmp_path.iterdir()} == {*SMALL, *files}


@pytest.mark.parametrize("output", ["notes", "game", "."])
def test_it_never_writes_into_a_folder_that_it_did_not_make(cli, tmp_path, frozen, output):
    write(tmp_path / "game", SMALL)
    before = names(write(tmp_path, {"notes/a.txt": "mine"}))
    assert cli("export", "game", "-o", output).exit_code == 2
    assert names(tmp_path) == before


def test_exporting_again_replaces_only_what_export_wrote(cli, tmp_path, frozen):
    write(tmp_path, SMALL | {"a.material": "material A {}", "old/a.txt": ""})
    cli("export", "-o", "dist")
    mine = {"README.txt": "mine", "content/project/save.json": "{}"}
    first = names(write(tmp_path / "dist", mine))
    shutil.rmtree(tmp_path / "old")
    assert cli("export", "-o", "dist").exit_code == 0
    assert names(tmp_path / "dist") == first - {"content/project/old/a.txt"}
    result = cli("export", write(tmp_path, {"save.json": "[]"}), "-o", "dist")
    assert result.exit_code == 2 and "save.json was not made by an export" in result.output
    assert (tmp_path / "dist/content/project/save.json").read_text() == "{}"


def test_an_edited_list_of_files_reaches_nothing_outside(cli, tmp_path, frozen):
    write(tmp_path / "game", SMALL)
    listed = json.dumps({"files": ["../mine.txt", str(tmp_path / "mine.txt")]})
    write(tmp_path, {"mine.txt": "", "dist/footlight-export.json": listed})
    assert cli("export", "game", "-o", "dist").exit_code == 0
    assert (tmp_path / "mine.txt").exists()


@pytest.mark.parametrize(
    ("title", "name"),
    [("Café: Part 2?", "Café Part 2"), ("../..", "game"), ("Content", "Content game")],
)
def test_the_program_is_named_after_the_project(title, name):
    assert program_name(title) == name


def silence():
    with wave.open(data := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 22050, 0, "NONE", ""))
        sound.writeframes(bytes(2000))
    return data.getvalue()


GAME = {
    "footlight.toml": 'name = "Été game"\nwidth = 160\nheight = 120',
    "main.scene.yaml": """
        entities:
          - {name: Ball, transform: {}, mesh: {}, body: dynamic, scripts: [ball.py]}
          - {transform: {}, scripts: [spin.lua]}
          - {transform: {}, scripts: [{header: Lift.h, class: Lift}]}
          - {scripts: [quick.py]}
          - {text: Hello, sound: beep.wav}
          - {mesh: packed.glb}
    """,
    "packed.glb": draco_gltf(TRIANGLE, [(0, 1, 2)]).binary(),
    "beep.wav": silence(),
    "ball.py": """
        import fractions
        import footlight as fl
        import greeter

        class Ball(fl.Mesh):
            def on_start(self):
                print("python", greeter.greeting(), fractions.Fraction(2, 4))

            def on_shutdown(self):
                print("fell", self.position.y < 0)

            def on_update(self, dt):
                if self.scene.world.runtime.frame == 20:
                    self.scene.find("Nobody").rotate("far")
    """,
    "quick.py": """
        import os
        import footlight as fl

        class Quick(fl.ScriptBase):
            count: int = 0

            def on_update(self, dt):
                if word := os.environ.get("QUICK"):
                    self.count += 1
                    print("count", self.count)
                    step, os.environ["QUICK"] = word[0], word[1:]
                    if step == "s":
                        self.scene.save("saves/quick.scene.yaml")
                    elif step == "l":
                        self.scene.switch("saves/quick.scene.yaml")
    """,
    ".gitignore": "saves/",
    "saves/quick.scene.yaml": "entities: [{name: Mine}]",
    "spin.lua": 'local Spin = {}\nfunction Spin:init() print("lua") end\nreturn Spin',
    "Lift.h": """
        #include "Object.h"
        #include <cstdio>
        #include <string>
        class Lift : public doriax::Object {
        public:
            Lift(doriax::Scene* scene, doriax::Entity entity) : Object(scene, entity) {
                printf("c++ %s\\n", std::to_string(42).c_str());
            }
        };
    """,
}
GREETER = {
    "greeter/__init__.py": """
        from importlib.resources import files
        def greeting():
            return files("greeter").joinpath("word.txt").read_text("utf-8")
    """,
    "greeter/word.txt": "olé",
}


@pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")
def test_an_exported_game_runs_with_no_python_compiler_or_project(tmp_path):
    project, site = write(tmp_path / "project", GAME), write(tmp_path / "site", GREETER)
    search = os.pathsep.join([str(site), str(freezing.PACKAGE.parent)])
    settings = os.environ | {"PYTHONPATH": search, "FOOTLIGHT_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "footlight", "export", project, "-o", project / "dist"]
    result = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=900)
    assert (result.returncode, result.stderr) == (0, "")
    folder = (project / "dist").rename(tmp_path / "mes jeux é")
    for gone in (project, site, tmp_path / "cache"):
        shutil.rmtree(gone)

    def play(*words, **environment):
        command = [folder / Layout("Été game").program, *words]
        environment |= {"PATH": "/nonexistent", "FOOTLIGHT_LOG": str(tmp_path / "game.log")}
        environment |= bare_environment()
        return subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", timeout=120
        )

    wanted = ["c++ 42", "fell True", "lua", "python olé 1/2"]
    with desktop() as variables:
        display = variables.get("DISPLAY", "")
        runs = play("--headless", "--frames", "9"), play("--frames", "9", DISPLAY=display)
    for run in runs:
        assert (run.returncode, sorted(run.stdout.splitlines())) == (0, wanted), run.stderr
    assert play("--headless", "--frames", "30").stderr.startswith("ball.py:14: error: ")
    assert "ball.py:14: error: " in (tmp_path / "game.log").read_text("utf-8")
    assert not (folder / "content/project/saves/quick.scene.yaml").exists()
    # A letter for each frame: save, load, or neither.
    for word, counts in ("s-l-s-l-", "12323454"), ("l-", "14"):
        (here := tmp_path / word).mkdir()
        with chdir(here):
            run = play("--headless", "--frames", "8", QUICK=word)
        assert (run.returncode, "".join(re.findall(r"count (.)", run.stdout))) == (0, counts)
        assert names(here) == set()
    assert sum(path.lstat().st_size for path in folder.rglob("*")) <= 150e6
    program = (folder / "Été game").read_bytes()
    assert b"footlight.engine.engine" in program and b"footlight.editor" not in program
    assert not [name for name in names(folder) if re.search("imgui|editor|meshopt|basisu", name)]


PROGRAM = """
import argparse
import footlight as fl
from words import GREETING

argparse.ArgumentParser().parse_args()

class Talker(fl.Mesh):
    def on_update(self, dt):
        print(GREETING, self.bounds[1].x)

scene = fl.Scene()
scene.add(Talker(source="a.obj"))
fl.run(scene, title="Talk")
"""


def test_a_program_is_exported_by_its_name(cli, tmp_path, frozen):
    files = {
        "talk.py": PROGRAM,
        "words.py": "GREETING = 'hi'",
        "a.obj": "v 0 0 0\nv 3 0 0\nv 0 1 0\nf 1 2 3",
    }
    project, folder = write(tmp_path / "project", files), tmp_path / "dist"
    assert cli("export", project / "talk.py", "-o", folder).exit_code == 0
    shutil.rmtree(project)
    launch = f"import sys; sys.executable = {str(folder / 'talk')!r}; import footlight.cli.exported as e; e.game()"
    command = [sys.executable, "-c", launch, "--headless", "--frames", "2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "hi 3.0\n" * 2, "")


def test_a_game_is_not_made_without_its_program(cli, tmp_path, frozen):
    write(tmp_path, {"test_a.py": "import footlight"})
    result = cli("export", "test_a.py", "-o", "dist", "--exclude", "*.py")
    assert result.exit_code == 1 and "test_a.py would be left out" in result.output
    assert names(tmp_path) == {"test_a.py"}
    assert cli("export", "test_a.py", "-o", "dist").exit_code == 0
    assert (tmp_path / "dist/content/project/test_a.py").exists()


def test_a_program_with_no_project_file_can_exclude_files(cli, tmp_path, frozen):
    write(tmp_path, {"a.py": "import footlight", "notes.txt": ""})
    assert cli("export", "a.py", "-o", "dist", "--exclude", "*.txt").exit_code == 0
    assert names(tmp_path / "dist/content/project") == {"a.py", "footlight.toml", ".footlight-id"}
