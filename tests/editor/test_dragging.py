import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from footlight.core.data import resolved
from footlight.core.matrices import compose, translation
from footlight.core.vectors import Quat, Vec3
from footlight.editor import sections
from footlight.editor.dragging import TransformDrag, own_axes
from footlight.editor.poses import nearest_angles
from footlight.editor.sections import Part
from footlight.editor.tree import CommandError

X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
NESTED = """\
entities:
  - id: 1
    transform: {position: [1, 2, 3], rotation: [10, 20, 30], scale: [-2, 2, 2]}
    children:
      - {id: 2, transform: {position: [1, 0, 0], rotation: [0, 40, 0], scale: [1, 3, 1]}}
      - {id: 3, transform: {rotation: [0, 0, 0, 1], scale: 2}, children: [{id: 4, transform: {}}]}
  - {id: 5, transform: {position: [0.123456, 0, 0]}}
  - {id: 6}
"""


def one(opened, transform):
    editor = opened({"main.scene.yaml": f"entities: [{{id: 1, transform: {transform}}}]"})
    editor.select([1])
    return editor


def dragged(editor, change, *arguments):
    change(drag := TransformDrag(editor), *arguments)
    drag.commit()
    return resolved(editor.tree.components(editor.selection[-1]))["transform"]


def matrices(editor, ids=(1, 2, 3, 4, 5)):
    return np.array([editor.live.world.matrix(editor.live.row(id)) for id in ids])


def test_snapped_angles_are_saved_exactly(opened):
    editor = one(opened, "{}")
    assert dragged(editor, TransformDrag.rotate, Y, 45.02, 15) == {"rotation": [0, 45, 0]}
    assert dragged(editor, TransformDrag.rotate, Y, -119.98, 15) == {"rotation": [0, -75, 0]}
    assert "rotation: [0, -75, 0]" in editor.document.text()


@pytest.mark.parametrize(
    ("start", "axis", "degrees", "end"),
    [
        ([0, 7.3, 0], Y, 20, [0, 30, 0]),
        ([0, 7.3, 0], (0, -1, 0), 20, [0, -15, 0]),
        ([25, 80, 0], Y, 42, [25, 120, 0]),
        ([0, 170, 0], Y, 24, [0, 195, 0]),
        ([30, 75, 0], Y, 14, [30, 90, 0]),
        ([30, 20, 4], Z, 14, [30, 20, 15]),
        ([0, 0, 720], Z, 179, [0, 0, 900]),
    ],
)
def test_a_snapped_turn_changes_one_angle_to_a_multiple(opened, start, axis, degrees, end):
    editor = one(opened, f"{{rotation: {start}}}")
    assert dragged(editor, TransformDrag.rotate, axis, degrees, 15)["rotation"] == end


angles = st.tuples(*[st.integers(-24, 24).map(lambda n: n * 15.0)] * 3)


@given(angles, angles)
def test_the_nearest_angles_are_the_same_rotation(turn, near):
    wanted = Quat.from_euler(*turn)
    [found] = nearest_angles(np.array([wanted]), np.array([near]))
    assert abs(np.dot(Quat.from_euler(*found), wanted)) == approx(1)
    assert nearest_angles(np.array([wanted]), np.array([turn]))[0] == approx(turn, abs=1e-6)


def test_a_snapped_move_lands_on_the_grid_along_the_dragged_axes_only(opened):
    editor = one(opened, "{position: [0.13, 0.27, 0.41]}")
    moved = dragged(editor, TransformDrag.move, (1, 1, 1), 0.5, [X, Z])
    assert moved == {"position": [1, 0.27, 1.5]}
    slanted = dragged(editor, TransformDrag.move, (0.7, 0.9, 0), 0.5, [(0.6, 0.8, 0)])
    assert slanted == {"position": [1.6, 1.07, 1.5]}


def test_a_snapped_scale_never_reaches_zero(opened):
    scaled = dragged(one(opened, "{scale: 2}"), TransformDrag.scale, (0.001, 1.6, 1), 0.25)
    assert scaled == {"scale": [0.5, 3, 2]}


@pytest.mark.parametrize("playing", [False, True])
@pytest.mark.parametrize(
    ("change", "arguments", "expected"),
    [
        (TransformDrag.move, [(1, -2, 3)], translation((1, -2, 3))),
        (TransformDrag.rotate, [(0.6, 0, 0.8), 50], compose(0, Quat.about((3, 0, 4), 50), [1] * 3)),
        (TransformDrag.scale, [(3, 3, 3)], np.diag([3, 3, 3, 1])),
    ],
)
def test_the_selection_moves_as_one_in_one_step(opened, change, arguments, expected, playing):
    editor = opened({"main.scene.yaml": NESTED})
    if playing:
        editor.play()
    editor.select([2, 3, 4, 6, 5])
    before, pivot = matrices(editor), translation((0.123456, 0, 0))
    after = pivot @ expected @ np.linalg.inv(pivot) @ before
    after[0] = before[0]
    drag = TransformDrag(editor)
    drag.move((9, 9, 9))
    change(drag, *arguments)
    assert matrices(editor) == approx(after) and not editor.history.done
    drag.commit()
    assert matrices(editor) == approx(after, abs=1e-3) and len(editor.history.done) == 1
    shown = matrices(editor)
    editor.undo()
    assert matrices(editor) == approx(before, abs=1e-12) and editor.document.text() == NESTED
    editor.redo()
    assert (matrices(editor) == shown).all()
    if not playing:
        editor.save()
        assert (matrices(opened()) == shown).all()


def test_cancelling_leaves_no_trace_and_keeps_what_can_be_redone(opened):
    editor = opened({"main.scene.yaml": NESTED})
    editor.select([1, 5])
    dragged(editor, TransformDrag.move, X)
    editor.undo()
    before, drag = matrices(editor), TransformDrag(editor)
    drag.rotate(X, 33)
    drag.cancel()
    assert (matrices(editor) == before).all() and not editor.dirty and editor.history.undone


def test_a_reload_during_a_drag_wins(opened):
    editor = opened({"main.scene.yaml": NESTED})
    editor.select([1, 5])
    drag = TransformDrag(editor)
    drag.move((0, 4, 0))
    editor.path.write_text(NESTED.replace("0.123456", "7"), "utf-8")
    editor.reload()
    drag.commit()
    assert matrices(editor, [1, 5])[:, :3, 3].tolist() == [[1, 2, 3], [7, 0, 0]]
    assert not editor.dirty


def test_properties_follow_a_drag(opened):
    editor = one(opened, "{}")
    version = editor.version
    TransformDrag(editor).move((0, 4, 0))
    assert editor.version != version
    assert sections.sections(editor)[0].settings[0].value == (0, 4, 0)


def test_moving_mends_a_bad_position_and_undo_reports_it_again(opened):
    editor = one(opened, "{position: here}")
    assert dragged(editor, TransformDrag.move, X) == {"position": [1, 0, 0]}
    assert not editor.diagnostics
    editor.undo()
    assert [fault.code for fault in editor.diagnostics] == ["bad-value"]


def test_what_has_no_transform_cannot_be_dragged(opened):
    editor = opened({"main.scene.yaml": NESTED})
    editor.select([6])
    with pytest.raises(CommandError, match="transform"):
        TransformDrag(editor)


def test_rotating_a_camera_turns_its_target_and_says_so(editor):
    def forward():
        return Vec3(*-own_axes(editor.live.world, editor.live.row(1))[:, 2])

    editor.select([1])
    text, before, drag = editor.document.text(), forward(), TransformDrag(editor)
    drag.rotate(Y, 90)
    assert editor.engine.view(4, 3).forward == approx(Quat.about(Y, 90) * before)
    drag.cancel()
    assert forward() == before
    dragged(editor, TransformDrag.rotate, Y, 90)
    assert resolved(editor.tree.components(1))["camera"] == {"target": [-11, 0, 11]}
    assert "target" in editor.notice and len(editor.history.done) == 1
    editor.undo()
    assert editor.document.text() == text and forward() == before
    sections.change(editor, Part("camera"), "target", None)
    dragged(editor, TransformDrag.rotate, Y, 90)
    assert forward() == approx((-1, 0, 0), abs=1e-6)


def test_a_cancelled_drag_of_a_field_leaves_no_step(editor):
    editor.select([4])
    sections.change(editor, Part("transform"), "scale", 2)
    text = editor.document.text()
    for x in 1, 2:
        sections.change(editor, Part("transform"), "position", (x, 0, 0), merge="drag")
    for _ in range(2):
        editor.history.cancel_merge()
    assert editor.document.text() == text and not editor.history.undone


def test_a_prefabs_parts_are_dragged_with_other_entities(opened):
    prefab = "entities: [{id: 1, transform: {position: [0, 0, 2]}, camera: {target: [0, 0, 0]}}]"
    scene = (
        "entities:\n- {id: 1, transform: {}, prefab: eye.prefab.yaml}\n- {id: 2, transform: {}}\n"
    )
    editor = opened({"eye.prefab.yaml": prefab, "main.scene.yaml": scene})
    [part] = editor.tree.children(1)
    editor.select([2, part])
    before = matrices(editor, [2, part])
    assert dragged(editor, TransformDrag.rotate, Y, 90)["rotation"] == [0, 90, 0]
    assert matrices(editor, [2, part])[:, :3, 3].tolist() == [[-2, 0, 2], [0, 0, 2]]
    assert editor.engine.view(4, 3).forward == approx((-1, 0, 0))
    editor.undo()
    assert editor.document.text() == scene and (matrices(editor, [2, part]) == before).all()


def test_the_game_may_destroy_what_is_being_dragged(opened):
    editor = opened({"main.scene.yaml": NESTED})
    editor.play()
    editor.select([2, 5])
    drag = TransformDrag(editor)
    editor.live.world.destroy(editor.live.row(2))
    editor.live.world.create("Takes its row", 0, 99)
    drag.move(Y)
    drag.commit()
    assert matrices(editor, [5, 99])[:, 1, 3].tolist() == [1, 0]
