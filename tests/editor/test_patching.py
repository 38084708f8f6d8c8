"""Saving a hand-written scene changes only what was edited."""

import pytest

from footlight.editor import commands, scripts, sections
from footlight.editor.sections import Part
from footlight.editor.tree import TOP

WRITTEN = """\
---
# Été
environment:
    fog: {mode: linear,   color: "#d88fa6", end: 170}  # thick

entities:
# The first.
- {name: Rock, transform: {position: [0.50, 0, 3]}, mesh: {}}  # 🪨

- name: 'Fox'
  # Where it stands.
  transform:
    position:
      - 1
      - 2   # high
      - 3
  text:
    text: |
      two
      lines
  follow: {}
  children:
      # Wags.
      - transform: {}
        mesh: {}
- {name: Lamp, light: &lit {intensity: 2}}
- {name: Twin, light: *lit}
# The end.
"""
ROCK, FOX, TAIL, LAMP = 1, 2, 3, 4
ROCKS = "# The first.\n- {name: Rock, transform: {position: [0.50, 0, 3]}, mesh: {}}  # 🪨\n"
TAILS = "  children:\n      # Wags.\n      - transform: {}\n        mesh: {}\n"


def setting(key, name, value):
    return lambda editor: sections.change(editor, Part(key), name, value)


EDITS = {
    "a number": (ROCK, setting("transform", "position", (0.5, 7, 3)), {"0, 3]": "7, 3]"}),
    "in a block": (FOX, setting("transform", "position", (1, 7, 3)), {"- 2 ": "- 7 "}),
    "a new field": (
        FOX,
        setting("transform", "visible", False),
        {"      - 3\n": "      - 3\n    visible: false\n"},
    ),
    "a long text": (FOX, setting("text", "text", "one"), {"|\n      two\n      lines": "one"}),
    "the environment": (
        TOP,
        setting("environment", "fog", lambda fog: fog.changed(end=9)),
        {"170": "9"},
    ),
    "a new name": (
        TAIL,
        lambda editor: commands.rename(editor, TAIL, "Tail"),
        {"- transform: {}": "- name: Tail\n        transform: {}"},
    ),
    "a reference": (
        FOX,
        setting("follow", "target", {"entity": ROCK}),
        {"follow: {}": "follow: {target: {entity: 1}}", "Rock,": "Rock, id: 1,"},
    ),
    "a script": (
        FOX,
        scripts.add_script,
        {"  children:": "  scripts:\n    - {}\n  children:"},
    ),
    "a first component": (
        TAIL,
        lambda editor: sections.remove(editor, Part("transform")),
        {"- transform: {}\n        mesh": "- mesh"},
    ),
    "deleting": (ROCK, commands.delete, {ROCKS: ""}),
    "deleting an only child": (TAIL, commands.delete, {TAILS: ""}),
    "creating": (
        TOP,
        lambda editor: commands.create(editor, "New", {}),
        {"# The end": "- name: New\n  id: 6\n  transform: {}\n# The end"},
    ),
    "moving into one line": (
        TAIL,
        lambda editor: commands.reparent(editor, [TAIL], LAMP),
        {
            TAILS: "",
            "{name: Lamp, light: &lit {intensity: 2}}": "name: Lamp\n  light: {intensity: 2}\n"
            "  children:\n    # Wags.\n    - transform: {position: [1, 2, 3]}\n      mesh: {}",
            "*lit": "{intensity: 2}",
        },
    ),
    "under an anchor": (
        LAMP,
        setting("light", "intensity", 5),
        {"intensity: 2": "intensity: 5", "*lit": "{intensity: 2}"},
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_diff_is_only_the_edit(opened, edit):
    id, command, changes = EDITS[edit]
    editor, expected = opened({"main.scene.yaml": WRITTEN}), WRITTEN
    editor.select([id])
    command(editor)
    editor.save()
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert editor.path.read_text("utf-8") == expected
    editor.undo()
    assert editor.document.text() == WRITTEN


def test_play_has_the_ids_that_the_file_leaves_out(opened):
    editor = opened({"main.scene.yaml": WRITTEN})
    editor.select([ROCK])
    commands.delete(editor)
    editor.play()
    assert (editor.tree.name(FOX), editor.tree.name(LAMP)) == ("Fox", "Lamp")
