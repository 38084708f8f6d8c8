import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from footlight.editor.session import Editor

from support import desktop, require_x11


@pytest.fixture
def python():
    """Runs Python where it can open a window: on Linux, on an X display of its own."""

    def run(*words):
        if words[0] != "-m":
            require_x11()  # The tests' own programs use the driver.
        command, environment = [sys.executable, *words], variables | {"FOOTLIGHT_EDITOR": ""}
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=1800
        )

    with desktop() as variables:
        yield run


@pytest.mark.parametrize(
    "scenario",
    [
        "scripts_tour.py",
        "panel_tour.py",
        "workspace_tour.py",
        "viewport_tour.py",
        "brush_tour.py",
        "fields_tour.py",
        "assets_tour.py",
        "monitor_tour.py",
        "tabs_tour.py",
        "project_tour.py",
        "prefabs_tour.py",
    ],
)
def test_with_real_mouse_and_keys(python, project, scenario):
    result = python(Path(__file__).with_name(scenario), project)
    assert result.returncode == 0 and not result.stderr, result.stderr


def test_a_level_is_built_from_nothing_played_and_exported(python, tmp_path):
    (project := tmp_path / "village").mkdir()
    result = python(Path(__file__).with_name("level_building.py"), project)
    assert result.returncode == 0 and not result.stderr, result.stderr
    command = tmp_path / "village-export/village", "--headless", "--frames", "600"
    game = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert (game.returncode, game.stdout, game.stderr) == (0, "Enemy entered Porch\n", "")


RECOVERING = """
import sys
sys.path.insert(0, sys.argv[2])
from driver import driving

with driving(sys.argv[1]) as user:
    user.click("Recover")
    user.frames(3)
    user.find("player.py")
    user.key("ctrl+s")
"""


def test_recovered_code_is_shown_and_saved(python, project):
    with pytest.raises(KeyboardInterrupt), Editor(project) as editor:
        editor.texts.open("scripts/spin.py").text = "# draft\n"
        raise KeyboardInterrupt
    # This leaves a layout, whose tabs must come back as they were.
    assert python("-m", "footlight", "edit", project, "--frames", "6").returncode == 0
    result = python("-c", RECOVERING, project, Path(__file__).parent)
    assert result.returncode == 0, result.stderr
    assert (project / "scripts/spin.py").read_text("utf-8") == "# draft\n"


FIRST_MESH = """
import sys
sys.path.insert(0, sys.argv[2])
from driver import driving
from footlight.editor import commands

with driving(sys.argv[1]) as user:
    commands.create(user.editor, "Ring", {"mesh": "builtin:torus"})
    user.frames(3)
    assert user.editor.engine.stats.triangles > 100, user.editor.engine.stats
"""


def test_a_new_mesh_shows_without_another_change(python, tmp_path):
    result = python("-c", FIRST_MESH, tmp_path, Path(__file__).parent)
    assert result.returncode == 0, result.stderr


FAR_AWAY = """
import sys
sys.path.insert(0, sys.argv[2])
from driver import driving
from footlight import Vec3
from footlight.editor import sections

with driving(sys.argv[1]) as user:
    editor, start = user.editor, Vec3(7_654_321.125, 0.5, -100_000.3)
    editor.select([4])
    sections.change(editor, sections.Part("transform"), "position", tuple(start))
    user.app.workspace.viewport.camera.pivot = start
    user.frames(3)
    user.drag(user.seen(start + Vec3(0.7)), user.seen(start + Vec3(1.4)))
    moved = editor.engine.scene.by_id(4).position - start
    assert abs(moved.x - 0.7) < 0.05 and moved.y == moved.z == 0, moved
"""

FLAT = """
import sys
sys.path.insert(0, sys.argv[2])
from driver import driving
from footlight import Vec3

with driving(sys.argv[1]) as user:
    viewport, hero = user.app.workspace.viewport, Vec3(300, -40, 0)
    user.frames(3)
    assert viewport.view.forward == (0, 0, -1) and viewport.ground() == hero
    user.click(user.seen(hero))
    assert user.editor.selection == (1,)
    user.drag(user.seen(hero + (-5, 3, 0)), user.seen(hero + (-2, 1, 0)), button=2)
    assert viewport.camera.pivot.distance(hero + (-3, 2, 0)) < 0.5, viewport.camera
    user.click("2D view")
    assert viewport.view.camera.size is None
"""


def test_a_2d_scene_opens_face_on_at_its_camera_and_a_drag_pans(python, project):
    (project / "main.scene.yaml").write_text(
        "entities:\n- {id: 1, transform: {position: [300, -40, 0]}, sprite3d: {}}\n"
        "- {transform: {}, camera: {}, camera2d: {target: {entity: 1}}}\n"
    )
    result = python("-c", FLAT, project, Path(__file__).parent)
    assert result.returncode == 0, result.stderr


HASTY = """
import sys
sys.path.insert(0, sys.argv[2])
from driver import driving

with driving(sys.argv[1]) as user:
    user.send("keydown", "ctrl")
    user.send("keydown", "a", "keyup", "ctrl", "keyup", "a", frames=4)
    assert user.editor.selection
"""


def test_the_gizmo_makes_small_moves_far_from_the_origin(python, project):
    result = python("-c", FAR_AWAY, project, Path(__file__).parent)
    assert result.returncode == 0, result.stderr


def test_a_shortcut_counts_if_its_modifier_is_let_go_within_the_frame(python, project):
    result = python("-c", HASTY, project, Path(__file__).parent)
    assert result.returncode == 0, result.stderr


def test_a_screenshot_shows_the_scene_among_the_panels(python, project, tmp_path):
    scene = "environment: {background: [1, 0, 1]}\nentities: [{camera: {pipeline: classic}}]"
    (project / "main.scene.yaml").write_text(scene, "utf-8")
    options = "--frames", "4", "--size", "900x600", "--screenshot", tmp_path / "shot.png"
    result = python("-m", "footlight", "edit", project, *options)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    pixels = np.asarray(Image.open(tmp_path / "shot.png"))
    background = (pixels == (255, 0, 255)).all(axis=2)
    assert pixels.shape == (600, 900, 3) and 0.15 < background.mean() < 0.5
    assert not background[:, :100].any() and pixels[:, :100].max() > 200
