import numpy as np
import pytest
from pytest import approx

from footlight import Vec3
from footlight.editor import commands, scripts
from footlight.editor.camera import ViewportCamera
from footlight.editor.grid import Grid
from footlight.editor.grouping import group
from footlight.editor.project_settings import could_start, set_start_scene
from footlight.editor.tree import CommandError
from footlight.scene.cameras import main_camera
from footlight.scene.framing import all_layers

SCENE = """\
entities:
  - id: 1
    transform: {position: [5, 1, 0], rotation: [0, 90, 0], scale: 2}
    children:
      - {id: 2, transform: {position: [0, 1, 1]}, mesh: {}}
      - {id: 3, name: Untouched, transform: {}}
  - {id: 4, transform: {position: [1, 4, 0], scale: [2, 2, 1]}, mesh: {}}
"""


def create(editor, label, at=(0, 0, 0)):
    [preset] = [each for each in commands.presets(editor) if each[1] == label]
    return commands.create_preset(editor, *preset, at=at)


def test_a_group_stands_under_its_members_and_leaves_them_in_place(opened):
    editor = opened({"main.scene.yaml": SCENE})
    find = editor.engine.scene.by_id
    before = [np.array(find(id).world_matrix) for id in (2, 4)]
    editor.select([2, 4])
    id = group(editor)
    assert [*editor.tree.children(1)] == [id, 3] and [*editor.tree.children(id)] == [2, 4]
    assert np.allclose([find(id).world_matrix for id in (2, 4)], before, atol=1e-3)
    assert np.array(find(id).world_matrix)[:3, 3] == approx((4, 2, 0), abs=1e-3)
    editor.undo()
    assert editor.document.text() == SCENE


def test_parts_cannot_be_grouped(editor):
    editor.select([5])
    commands.make_prefab(editor, "Coins")
    text = editor.document.text()
    editor.select(editor.tree.children(*editor.selection))
    with pytest.raises(CommandError):
        group(editor)
    assert editor.document.text() == text


def test_a_prefab_keeps_the_size_of_its_root(editor):
    editor.select([3])
    file = commands.make_prefab(editor, "Slab")
    again = commands.create(editor, "Again", {"prefab": file})
    for use in 3, again:
        [part] = editor.engine.scene.by_id(use).children
        assert np.diag(part.world_matrix)[:3] == approx((12, 0.5, 10))


def test_a_new_rig_is_the_camera_that_the_game_uses(editor):
    text, id = editor.document.text(), create(editor, "First Person")
    world = editor.live.world
    assert world.ids[main_camera(world)] == id
    editor.undo()
    assert editor.document.text() == text


@pytest.mark.parametrize("subclass", [True, False])
def test_a_new_script_on_a_trigger_tells_what_enters(editor, subclass):
    create(editor, "Dynamic Body", (0, 3, 0))
    create(editor, "Trigger", (0, 1, 0))
    scripts.new_script(editor, "python", "Zone", subclass=subclass)
    for _ in range(40):
        editor.step()
    assert [line.text for line in editor.output.lines] == ["Dynamic Body entered Trigger"]


def test_another_scene_becomes_the_start(opened):
    editor = opened({"cave.scene.yaml": SCENE})
    assert not could_start(editor)
    editor.open(editor.root / "cave.scene.yaml")
    assert could_start(editor)
    set_start_scene(editor)
    assert editor.editing.settings.scene == "cave.scene.yaml" and not could_start(editor)


def test_the_grid_shows_while_the_view_orbits_the_origin(opened):
    editor = opened({"main.scene.yaml": "entities: []"})
    engine, world, camera = editor.engine, editor.live.world, ViewportCamera(pivot=Vec3())
    pictures = []
    for shown in False, True:
        Grid().show(world, shown)
        engine.submit(camera.view((64, 64), None, all_layers(world)))
        pictures.append(engine.renderer.read())
    assert (pictures[0] != pictures[1]).any(axis=2).mean() > 0.1


def test_a_preview_sun_outlasts_a_lamp(opened):
    editor = opened({"main.scene.yaml": "entities: [{mesh: {}}]"})
    sunlit = editor.engine.render(16, 16)
    create(editor, "Point Light", (99, 0, 0))
    assert editor.engine.render(16, 16)[8, 8].sum() < sunlit[8, 8].sum()
    editor.live.world.render.preview_sun = True
    assert (editor.engine.render(16, 16)[8, 8] == sunlit[8, 8]).all()
