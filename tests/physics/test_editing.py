"""Joints and vehicles in the editor."""

from pytest import approx

from footlight.editor import commands, sections
from footlight.editor.session import Editor

SCENE = """entities:
  - {id: 1, name: Hook, transform: {position: [0, 2, 0]}, mesh: {}, body: static}
  - {id: 2, name: Weight, transform: {}, mesh: {}, body: dynamic}
"""


def create(editor, label, parent):
    [preset] = [entry for entry in commands.presets(editor) if entry[1] == label]
    return commands.create_preset(editor, *preset, parent)


def test_a_joint_made_outside_any_body_gets_one_to_hold(tmp_path):
    (tmp_path / "main.scene.yaml").write_text(SCENE, "utf-8")
    with Editor(tmp_path) as editor:
        alone, within = create(editor, "Fixed Joint", 0), create(editor, "Fixed Joint", 2)
        assert "body" in editor.tree.components(alone)
        assert "body" not in editor.tree.components(within)
        editor.step()
        assert editor.diagnostics == []


def test_they_are_created_drawn_and_played_and_survive_undo(tmp_path):
    (tmp_path / "main.scene.yaml").write_text(SCENE, "utf-8")
    with Editor(tmp_path) as editor:
        car = create(editor, "Vehicle", 0)
        wheel, rope = create(editor, "Wheel", car), create(editor, "Rope Joint", 2)
        sections.change(editor, sections.Part("joint"), "other", {"entity": 1})
        editor.select([1])
        commands.delete(editor)
        editor.undo()
        assert editor.gizmos(rope).lines[-1][0].tolist() == [[0, 0, 0], [0, 2, 0]]
        assert editor.gizmos(wheel).lines and not editor.editing.scene.by_id(car).body
        editor.select([car])
        commands.delete(editor)
        for _ in range(20):
            editor.step()
        assert editor.engine.scene.find("Weight").y == approx(0, abs=0.01)
        assert editor.diagnostics == []
