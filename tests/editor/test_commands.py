import difflib
import random

import numpy as np
import pytest
from editor.random_commands import change_setting
from editor.street import ODD
from hypothesis import given
from hypothesis import strategies as st

from footlight.assets.model import Model
from footlight.assets.prefab import MAX_DEPTH, Prefab
from footlight.core.data import resolved
from footlight.core.matrices import compose
from footlight.core.vectors import Quat
from footlight.editor import commands, sections
from footlight.editor.outliner import Outliner
from footlight.editor.sections import Part
from footlight.editor.tree import TOP, CommandError


def data(editor, id):
    return resolved(editor.tree.components(id))


def names(editor, parent=TOP):
    return [editor.tree.name(id) for id in editor.tree.children(parent)]


def matrix(editor, id):
    return editor.live.world.matrix(editor.live.row(id))


def changed_lines(before, after):
    return [
        line for line in difflib.ndiff(before.split("\n"), after.split("\n")) if line[0] in "+-"
    ]


@given(st.sampled_from([TOP, 20, 21]), st.integers(0, 99))
def test_one_changed_value_is_a_diff_of_one_line(opened, id, number):
    editor = opened({"main.scene.yaml": ODD.replace("mood:", "environment: {}\nmood:")})
    before = editor.document.text()
    editor.select([id])
    change_setting(editor, random.Random(number))
    signs = [line[0] for line in changed_lines(before, editor.document.text())]
    assert sorted(signs) == (["+", "-"] if editor.dirty else [])


def test_saving_keeps_spelling_unknown_data_and_comments(opened):
    editor = opened({"main.scene.yaml": ODD})
    editor.select([20])
    sections.change(editor, Part("transform"), "position", (1.5, 2, 0))
    assert editor.document.text() == ODD.replace("[1.50, 0, 0]", "[1.50, 2, 0]")


def test_a_new_entity_never_takes_the_id_of_a_dangling_reference(opened):
    assert commands.create(opened({"main.scene.yaml": ODD}), "New", {}) > 40


def test_a_drag_is_one_step_and_the_next_drag_another(editor):
    editor.select([4])
    for drag in range(2):
        for x in range(1, 50):
            placed = {4: compose((x + drag, 0, 0), Quat(), (1, 1, 1))}
            commands.set_world_matrices(editor, "Move", placed, merge="gizmo")
        editor.history.end_merge()
    assert [(step.name, len(step.edits)) for step in editor.history.done] == [("Move", 1)] * 2
    editor.undo()
    assert data(editor, 4)["transform"]["position"] == [49, 0, 0]


def test_moving_leaves_angles_and_mirroring_as_they_were_written(opened):
    scene = "entities: [{id: 1, transform: {rotation: [0, 120, 0], scale: [1, -2, 1]}}]"
    editor = opened({"main.scene.yaml": scene})
    commands.set_world_matrices(
        editor, "Move", {1: compose((3, 0, 0), Quat(), 3 * [1]) @ matrix(editor, 1)}
    )
    turn = compose((0, 0, 0), Quat.from_euler(0, 90, 0), 3 * [1])
    commands.set_world_matrices(editor, "Rotate", {1: turn @ matrix(editor, 1)})
    expected = {"position": [0, 0, -3], "rotation": [0, 210, 0], "scale": [1, -2, 1]}
    assert data(editor, 1)["transform"] == expected


def test_reparenting_keeps_the_place_in_the_world_and_refuses_a_loop(editor):
    before = matrix(editor, 6)
    commands.reparent(editor, [6], 4)
    assert editor.tree.parent(6) == 4 and np.allclose(matrix(editor, 6), before, atol=1e-3)
    commands.reparent(editor, [4, 1, 6], TOP, before=3)
    assert names(editor) == ["Sun", "Camera", "Player", "Ground", "Coins"]
    with pytest.raises(CommandError, match="inside itself"):
        commands.reparent(editor, [4], 6)


def test_a_tree_too_deep_to_save_is_refused(editor):
    parent = TOP
    for _ in range(MAX_DEPTH):
        parent = commands.create(editor, "Link", {}, parent)
    with pytest.raises(CommandError, match="nested"):
        commands.create(editor, "Link", {}, parent)
    with pytest.raises(CommandError, match="nested"):
        commands.reparent(editor, [5], editor.tree.parent(parent))
    editor.save()


@pytest.mark.parametrize(
    "copy", [commands.duplicate, lambda e: commands.paste(e, commands.copy(e))]
)
def test_copies_get_new_names_and_their_references_follow(opened, copy):
    editor = opened({"main.scene.yaml": ODD})
    editor.select([21, 20])
    copy(editor)
    [twin] = editor.selection
    assert names(editor) == ["No", "No 2", "Box"]
    inner = {"entity": editor.tree.children(twin)[0]}
    assert data(editor, twin) == data(editor, 20) | {
        "teleporter": {"to": inner, "far": {"entity": 40}}
    }


def test_pasting_other_text_is_refused(editor):
    for text in "", "hello", "a: [":
        with pytest.raises(CommandError, match="no entities"):
            commands.paste(editor, text)


def test_a_prefab_takes_the_place_of_its_entity(editor):
    editor.select([6])
    before = matrix(editor, 6)
    file = commands.make_prefab(editor, "Coin")
    assert list(data(editor, 6)) == ["transform", "prefab"] and not editor.diagnostics
    [inner] = editor.live.children(6)
    assert np.allclose(matrix(editor, inner), before) and "mesh" in editor.live.components(inner)
    placed = commands.place(editor, Prefab, file)
    assert len(editor.live.children(placed)) == 1 and not editor.document.children(placed)
    with pytest.raises(CommandError, match="exists already"):
        commands.make_prefab(editor, "Coin")


def test_a_dropped_model_stands_on_the_spot(editor):
    id = commands.place(editor, Model, "builtin:capsule", at=(2, 1, 0), on_ground=True)
    assert data(editor, id)["transform"] == {"position": [2, 2, 0]}
    with pytest.raises(CommandError, match="no mesh"):
        commands.apply_material(editor, 1, "Stone")


def test_the_outline_shows_open_branches_or_matches(editor):
    outline = Outliner()
    assert outline.rows(editor.tree) == [1, 2, 3, 4, 5]
    outline.set_open([5], True)
    rows = outline.rows(editor.tree)
    assert outline.row(editor.tree, rows[-1]) == (8, 1, False)
    assert outline.between(7, 4) == [7, 6, 5, 4] and outline.between(4, 6) == [4, 5, 6]
    editor.select([4])
    sections.change(editor, Part("transform"), "position", (1, 1, 1))
    assert outline.rows(editor.tree) is rows
    outline.search = "3 COIN"
    assert outline.rows(editor.tree) == [8]
    commands.rename(editor, 2, "Coin 33")
    assert outline.rows(editor.tree) == [2, 8]


@pytest.mark.parametrize(
    ("label", "key"), [("First Person", "first_person"), ("2D Camera", "camera2d")]
)
def test_a_rig_is_created_with_its_camera(editor, label, key):
    [preset] = [each for each in commands.presets(editor) if each[1] == label]
    id = commands.create_preset(editor, *preset)
    assert list(editor.tree.components(id)) == ["transform", "camera", key]
    assert not editor.diagnostics
