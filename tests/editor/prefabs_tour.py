"""Varying a prefab's uses, run by test_window.py: prefabs_tour.py PROJECT [PICTURES]."""

import sys
from pathlib import Path

from driver import driving

from footlight.core.data import resolved

HOUSE = """\
entities:
  - {name: Walls, id: 1, transform: {scale: [2, 2, 2]}, mesh: {}}
  - {name: Door, id: 2, transform: {position: [0, 0, 1.2]}, mesh: {color: red}}  # Painted.
"""
SCENE = """\
entities:
  - {name: Left, id: 1, transform: {position: [-2, 1, 0]}, prefab: house.prefab.yaml}
  - {name: Right, id: 2, transform: {position: [2, 1, 0]}, prefab: house.prefab.yaml}
  - {id: 3, transform: {position: [0, 3, 9]}, camera: {target: [0, 1, 0], pipeline: classic}}
"""
house = Path(sys.argv[1], "house.prefab.yaml")
house.write_text(HOUSE)
Path(sys.argv[1], "main.scene.yaml").write_text(SCENE)

with driving(sys.argv[1], (1000, 700)) as user:
    editor = user.editor

    def selected():
        return [editor.tree.name(id) for id in editor.selection]

    def overrides():
        return resolved(editor.document.components(2)["prefab"])["overrides"]

    for name in "Walls", "Right", "Walls":
        user.click(user.seen((1.1, 0.1, 1)))
        assert selected() == [name], selected()
    user.click(f"{editor.tree.children(2)[1]}/row")
    user.click("cast_shadows", "##value")
    user.click("visible", "##value")
    assert overrides() == {"2": {"mesh": {"cast_shadows": False}, "transform": {"visible": False}}}
    user.shot("overridden")
    user.click("visible", "Revert")
    user.click("cast_shadows", "Revert", button=3)
    user.click("Apply to house.prefab.yaml")
    assert house.read_text() == HOUSE.replace("red}", "red, cast_shadows: false}")
    assert editor.document.text() == SCENE and selected() == ["Door"]
    user.key("ctrl+z")
    assert house.read_text() == HOUSE and overrides() == {"2": {"mesh": {"cast_shadows": False}}}

    user.key("Delete")
    user.click(user.row("Right"))
    user.click("Create")
    user.click("Cube")
    user.drag(user.row("Cube"), user.row("Right"))
    user.click(user.row("Right"))
    user.shot("deleted")
    user.click("unshown 0", "Revert")
    assert overrides() == {"2": {"mesh": {"cast_shadows": False}}}
    user.click(user.row("Right"), button=3)
    user.click("Revert Overrides")
    assert editor.document.components(2)["prefab"] == "house.prefab.yaml"

    user.click("###Open Prefab")
    assert editor.name == "house.prefab.yaml"
    user.key("ctrl+w")
    user.click(user.row("Left"), button=3)
    user.click("Unpack Completely")
    assert list(map(editor.document.name, editor.document.children(1))) == ["Walls", "Door"]
    assert not editor.diagnostics
