"""Footlight on a platform for which a dependency has no wheel."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import footlight as fl
from footlight.core.libraries import DEPENDENCIES
from footlight.editor import sections
from footlight.editor.effective import IN_EFFECT
from footlight.editor.session import Editor

from support import faults, write

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
REQUIREMENTS = {each.name: each for each in map(Requirement, PROJECT["dependencies"])}
GAME = {
    "main.scene.yaml": """
        entities:
          - {id: 1, name: Floor, mesh: {}, body: static}
          - {id: 2, name: Ball, mesh: {}, body: dynamic, joint: hinge}
          - {id: 3, name: Hero, transform: {}, body2d: character, scripts: [hero.py]}
          - {id: 4, name: Guard, mesh: {}, nav_agent: {target: {entity: 2}}}
          - {id: 5, name: Car, mesh: {}, vehicle: {}}
          - {id: 6, text: Score}
          - {id: 7, text3d: Exit}
          - {id: 8, text_input: {value: é}}
          - {id: 9, camera: {}, first_person: {}, transform: {position: [0, 0, 9]}}
          - {id: 10, terrain: {}}
        """,
    "hero.py": """
        import footlight as fl

        class Hero(fl.Object):
            frames = 0

            def on_update(self, dt):
                scene, own = self.scene, self.body2d
                ball = scene.find("Ball").body
                scene.debug.colliders = True
                own.walk(1), own.jump(), own.drop()
                ball.apply_force((1, 0, 0), at=(0, 1, 0))
                ball.velocity += (1, 0, 0)
                scene.find("Guard").body.walk_to(scene.find("Ball"))
                assert not (own.grounded or ball.contacts or ball.velocity)
                assert not scene.raycast((0, 5, 0), (0, -1, 0))
                assert not scene.shapecast(1, (0, 5, 0), (0, -1, 0))
                assert not scene.raycasts([(0, 5, 0)], (0, -1, 0)).hit.any()
                assert scene.overlap((0, 0), 5) == []
                scene.add(fl.Mesh(body="dynamic"))
                self.frames += 1
                if self.frames == 8:
                    scene.save("saved.scene.yaml")
                    print("eight frames")
        """,
}


def without(modules, *words, cwd):
    """Run the command where these modules cannot be imported."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); import footlight.__main__"
    command = [sys.executable, "-c", code, *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, cwd=cwd)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture
def no_rapier(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapier3d", None)
    monkeypatch.setitem(sys.modules, "footlight.physics.dim3", None)
    for name in [name for name in sys.modules if name.startswith("footlight.physics.dim3.")]:
        monkeypatch.delitem(sys.modules, name)


def test_a_game_runs_and_says_once_what_is_missing(tmp_path):
    words = "render", ".", "--frames", "10", "--size", "32x32", "-o", "shot.png"
    done = without(list(DEPENDENCIES), *words, cwd=write(tmp_path, GAME))
    assert "eight frames" in done.stdout and (tmp_path / "shot.png").exists()
    errors = sorted(line for line in done.stderr.splitlines() if ": error: " in line)
    assert errors == [
        f"main.scene.yaml:{line}: error: {feature} needs the library {module}, which is not installed [missing-module]"
        for line, feature, module in [
            (2, "3D physics", "rapier3d"),
            (4, "2D physics", "pymunk"),
            (8, "text", "uharfbuzz"),
        ]
    ]
    assert 'fix: run pip install "pymunk>=7.4"' in done.stderr


def test_check_says_it_once_for_the_project(tmp_path):
    write(tmp_path, {**GAME, "other.scene.yaml": "entities:\n  - {id: 1, body: static}"})
    done = without(list(DEPENDENCIES), "check", ".", "--json", cwd=tmp_path)
    found = json.loads(done.stdout)["diagnostics"]
    assert done.returncode == 1
    assert sorted(it["message"].split()[-5] for it in found) == [
        "pymunk,",
        "rapier3d,",
        "uharfbuzz,",
    ]


@pytest.mark.parametrize("component", ["vehicle", "nav_agent", "first_person"])
def test_check_knows_what_adds_a_body(tmp_path, component):
    write(tmp_path, {"main.scene.yaml": f"entities:\n  - {{id: 1, {component}: {{}}}}"})
    done = without(["rapier3d"], "check", ".", cwd=tmp_path)
    assert "main.scene.yaml:2: error: 3D physics needs" in done.stdout + done.stderr


def test_a_terrain_needs_no_library_until_it_is_queried(no_rapier):
    scene = fl.Scene()
    scene.add(fl.Terrain([[0, 0], [0, 0]], size=(8, 1, 8)))
    with fl.Engine(scene) as game:
        game.step()
        assert scene.navigation.path((-1, 0, 0), (1, 0, 0)) and not faults(game)
        assert scene.raycast((0, 5, 0), (0, -1, 0)) is None
        assert faults(game) == [(__file__, sys._getframe().f_lineno - 1, "missing-module")]


def test_a_library_that_does_not_load_gives_its_reason(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path, {"pymunk.py": "raise ImportError('no DLL')"}))
    monkeypatch.delitem(sys.modules, "pymunk", raising=False)
    scene = fl.Scene()
    scene.add(fl.Mesh(body2d="dynamic"))
    with fl.Engine(scene) as game:
        game.step()
        [fault] = game.diagnostics
    assert fault.message.endswith("pymunk, which does not load: no DLL")


def test_the_editor_edits_bodies(tmp_path, no_rapier):
    scene = "entities:\n  - {id: 1, mesh: {}, body: dynamic, joint: hinge}"
    with Editor(write(tmp_path, {"main.scene.yaml": scene})) as editor:
        assert {handle.field for handle in editor.gizmos(1).handles} >= {"anchor"}
        assert faults(editor.library.report) == [("main.scene.yaml", 2, "missing-module")]
        editor.select([1])
        sections.change(editor, sections.Part("body"), "mass", IN_EFFECT)
        assert editor.engine.scene.by_id(1).body.mass == 1


def test_a_window_says_that_glfw_is_missing(tmp_path):
    write(tmp_path, {"main.scene.yaml": "entities: []"})
    done = without(["glfw"], "run", ".", "--frames", "1", cwd=tmp_path)
    assert done.returncode == 1 and "windows need the library GLFW" in done.stderr


@pytest.mark.parametrize(
    ("system", "machine", "left_out"),
    [
        ("linux", "x86_64", set()),
        ("linux", "aarch64", set()),
        ("darwin", "arm64", set()),
        ("darwin", "x86_64", {"rapier3d"}),
        ("win32", "AMD64", set()),
        ("win32", "ARM64", {"DracoPy", *DEPENDENCIES}),
    ],
)
def test_markers_leave_out_what_has_no_wheel(system, machine, left_out):
    platform = {"sys_platform": system, "platform_machine": machine}
    marked = [each for each in REQUIREMENTS.values() if each.marker and each.name != "glfw"]
    assert {each.name for each in marked if not each.marker.evaluate(platform)} == left_out


def test_the_fixes_name_the_required_versions():
    for module, dependency in DEPENDENCIES.items():
        assert Requirement(dependency.requirement).specifier == REQUIREMENTS[module].specifier
