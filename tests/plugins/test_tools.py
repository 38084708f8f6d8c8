"""Plug-ins in the editor, in `check` and in an export."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import footlight as fl
from footlight import features
from footlight.cli import footlight
from footlight.core.data import resolved
from footlight.editor import commands, sections
from footlight.editor.asset_index import AssetIndex
from footlight.editor.session import Editor
from footlight.export.layout import Layout

from support import FLOCKING, bare_environment, install_flocking, virtual_display, write

MODULE = """
import footlight as fl
print("loaded")

class Spin(fl.Component):
    key = "spin"
    presets = {"Fast fan": {"speed": 900, "axis": fl.Vec3(1, 0, 0)}}
    speed: float = 90.0
    axis: fl.Vec3 = (0, 1, 0)

def turn(scene, dt):
    for entity, spin in scene.each(Spin):
        entity.x += spin.speed

def draw(entity, spin, gizmos):
    gizmos.line((0, 0, 0), (0, 1 / spin.speed, 0))

def setup(engine):
    engine.add_component(Spin)
    engine.add_system(turn)
    engine.add_gizmo(Spin, draw)
"""
SPINNING = {
    "footlight.toml": 'modules = ["spinning.py"]',
    "spinning.py": MODULE,
    "main.scene.yaml": "entities: [{id: 1, name: Fan, transform: {}, spin: {speed: 2}}]",
}


@pytest.fixture
def flock(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(site := install_flocking(tmp_path / "site"))
    monkeypatch.setenv("PYTHONPATH", f"{site}{os.pathsep}{Path(fl.__file__).parents[1]}")
    return shutil.copytree(FLOCKING / "game", tmp_path / "game")


def check(project, *words):
    result = CliRunner().invoke(footlight, ["check", str(project), "--json", *words])
    return [(d["code"], d["message"]) for d in json.loads(result.stdout)["diagnostics"]]


def preset(editor, label):
    [found] = [entry for entry in commands.presets(editor) if entry[1] == label]
    return found


def test_an_installed_component_is_created_edited_and_undone(flock):
    with Editor(flock) as editor:
        id = commands.create_preset(editor, *preset(editor, "Boid"), at=(0, 5, 0))

        def sight():
            return np.linalg.norm(editor.gizmos(id).lines[0][0][0] - (0, 5, 0))

        sections.change(editor, sections.Part("boid"), "sight", 7)
        assert sight() == pytest.approx(7)
        editor.undo()
        assert sight() == pytest.approx(3)
        sections.remove(editor, sections.Part("boid"))
        assert "boid" in sections.missing_components(editor) and not editor.gizmos(id).lines
        assert editor.diagnostics == []


def test_a_modules_system_runs_only_in_play(tmp_path):
    with Editor(write(tmp_path, SPINNING)) as editor:
        id = commands.create_preset(editor, *preset(editor, "Fast fan"))
        editor.save()
        assert resolved(editor.tree.components(id)["spin"]) == {"speed": 900, "axis": [1, 0, 0]}
        editor.editing.step()
        assert editor.engine.scene.find("Fan").x == 0
        editor.step()
        assert editor.engine.scene.find("Fan").x == 2
        assert editor.gizmos(1).lines[0][0][1, 1] == 0.5
        assert editor.diagnostics == []


def test_a_failing_gizmo_is_reported_once(tmp_path):
    with Editor(write(tmp_path, SPINNING)) as editor:
        editor.select([1])
        sections.change(editor, sections.Part("spin"), "speed", 0)
        assert editor.gizmos(1).lines == editor.gizmos(1).lines == []
        [fault] = editor.diagnostics
        assert fault.file == "spinning.py" and "ZeroDivisionError" in fault.message


def test_the_editor_follows_edits_to_a_module(tmp_path):
    with Editor(write(tmp_path, SPINNING | {"spinning.py": "def ("})) as editor:
        editor.select([1])
        assert [fault.code for fault in editor.diagnostics].count("unknown-key") == 1
        wider = MODULE.replace("    axis:", "    blades: int = 3\n    axis:")
        for text, names in (MODULE, "speed axis"), (wider, "speed blades axis"):
            write(tmp_path, {"spinning.py": text})
            editor.reload()
            shown = sections.sections(editor)[-1].settings
            assert [setting.identifier for setting in shown] == names.split()
            assert editor.diagnostics == [] and not editor.dirty


def test_cameras_and_lights_have_gizmos(tmp_path):
    scene = """
        entities:
          - {id: 1, transform: {position: [0, 0, 5]}, camera: {size: 4, near: 1}}
          - {id: 2, transform: {}, light: {type: spot, direction: [0, -1, 0], outer_angle: 30}}
    """
    with Editor(write(tmp_path, {"main.scene.yaml": scene})) as editor:
        for _ in "editing", "playing":
            assert abs(editor.gizmos(1).lines[0][0][:, 1]) == pytest.approx([2] * 5)
            rim = editor.gizmos(2).lines[0][0]
            assert np.hypot(rim[:, 0], rim[:, 2]) == pytest.approx([5] * len(rim))
            assert rim[:, 1] == pytest.approx([-(75**0.5)] * len(rim))
            editor.play()


@pytest.mark.parametrize("feature", features.DEFAULT_FEATURES, ids=lambda f: f.__name__)
def test_the_editor_works_without_any_one_feature(feature, tmp_path, monkeypatch):
    rest = [other for other in features.DEFAULT_FEATURES if other is not feature]
    monkeypatch.setattr(features, "DEFAULT_FEATURES", rest)
    with Editor(tmp_path) as editor:
        for kind, label in commands.presets(editor):
            assert not kind.__module__.startswith(feature.__name__)
            commands.create_preset(editor, kind, label)
        assert editor.preview(0.1) == (feature is not features.particles)
        editor.step()
        assert editor.diagnostics == []
        index = AssetIndex(editor.editing)
        index.scan(60)
        effect = index.items[-1]
        assert (index.thumbnail(effect, 8) is None) == (feature is features.particles)
        index.close()


def test_check_knows_an_installed_component_and_runs_no_script(flock):
    assert check(flock) == []
    write(
        flock, {"aviary.py": "class Aviary: 1 / 0", "a.scene.yaml": "entities: [boid: {speed: 99}]"}
    )
    [(code, message)] = check(flock)
    assert code == "bad-value" and "speed" in message


def test_check_reads_a_modules_component_only_when_it_may_run_scripts(tmp_path):
    scene = "entities: [{spin: {speed: fast}}, {spinn: {}}]"
    write(tmp_path, SPINNING | {"main.scene.yaml": scene})
    [(code, message)] = check(tmp_path)
    assert code == "unknown-key" and "'spinn'" in message
    assert sorted(code for code, _ in check(tmp_path, "--run-scripts")) == [
        "bad-value",
        "unknown-key",
    ]


IN_THE_WINDOW = """
import sys
from driver import driving
from footlight import features

features.DEFAULT_FEATURES[:] = features.DEFAULT_FEATURES if sys.argv[3] == "all" else []
with driving(sys.argv[1]) as user:
    user.click("Create")
    user.click("Boid")
    assert "boid" in user.editor.tree.components(user.editor.selection[-1])
    user.key("ctrl+z")
    user.click(user.row("Leader"))
    user.find("boid", "sight")
    user.screenshot(sys.argv[2])
"""


@pytest.mark.parametrize("defaults", ["all", "none"])
def test_a_boid_shows_in_the_window(flock, tmp_path, defaults):
    command = [sys.executable, "-c", IN_THE_WINDOW, flock, tmp_path / "shot.png", defaults]
    with virtual_display() as display:
        environment = {k: v for k, v in os.environ.items() if k != "WAYLAND_DISPLAY"}
        result = subprocess.run(
            command,
            cwd=Path(__file__).parents[1] / "editor",
            env=environment | {"DISPLAY": display},
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert (result.returncode, result.stderr) == (0, "")
    pixels = np.asarray(Image.open(tmp_path / "shot.png")).astype(int)
    assert (abs(pixels - (255, 215, 0)).max(axis=2) < 30).sum() > 10, "the gizmo's gold line"


def test_an_export_holds_its_plug_in(flock, tmp_path):
    report = "    def on_update(self, dt):\n        print(self.scene.find('Leader').z < 0)\n"
    write(flock, {"aviary.py": f"{(flock / 'aviary.py').read_text('utf-8')}\n{report}"})
    command = [sys.executable, "-m", "footlight", "export", flock, "-o", tmp_path / "dist"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert (result.returncode, result.stderr) == (0, "")
    shutil.rmtree(tmp_path / "site")
    command = [tmp_path / "dist" / Layout("Flock").program, "--headless", "--frames", "2"]
    run = subprocess.run(
        command, env=bare_environment(), capture_output=True, text=True, timeout=120
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "False\nTrue\n", "")
