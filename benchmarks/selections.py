"""The editor's commands on a selection of 10,000 entities, and undoing them. It needs no window.

python benchmarks/selections.py
"""

import gc
import sys
import tempfile
from pathlib import Path

from measuring import cpu_seconds, steady, verdict
from scenes import block, entity

from footlight.editor import commands, placing, sections
from footlight.editor.dragging import TransformDrag
from footlight.editor.sections import Part
from footlight.editor.session import Editor

COUNT, TARGET_SECONDS = 10_000, 0.5
GROUP = COUNT + 1


def dragging(change, *arguments):
    """The release of a gizmo drag."""

    def prepare(editor):
        change(drag := TransformDrag(editor), *arguments)
        return drag.commit

    return prepare


def command(function, *arguments):
    return lambda editor: lambda: function(editor, *arguments)


def pasting(editor):
    text = commands.copy(editor)
    return lambda: commands.paste(editor, text)


def edit_on_disk(editor):
    editor.save()
    editor.path.write_text(editor.path.read_text().replace("Rock 5\n", "Stone\n"))
    return editor.reload


COMMANDS = {
    "show properties": command(sections.sections),
    "move": dragging(TransformDrag.move, (1, 2, 3)),
    "rotate": dragging(TransformDrag.rotate, (1, 0, 0), 30),
    "scale": dragging(TransformDrag.scale, (2, 2, 2)),
    "set a colour": command(sections.change, Part("mesh"), "color", (1, 0, 0)),
    "set a height": command(
        sections.change, Part("transform"), "position", lambda p: (p.x, 1, p.z)
    ),
    "drop to floor": command(placing.drop_to_floor),
    "add a component": command(sections.add_component, "light"),
    "remove a component": command(sections.remove, Part("mesh")),
    "reparent": lambda editor: lambda: commands.reparent(editor, editor.selection, GROUP),
    "reorder": lambda editor: lambda: commands.reparent(editor, editor.selection[::2], 0),
    "copy": command(commands.copy),
    "paste": pasting,
    "duplicate": command(commands.duplicate),
    "delete": command(commands.delete),
    "reload an edit": edit_on_disk,
}


def main():
    steady()
    met = []
    with tempfile.TemporaryDirectory() as folder:
        group = block({"name": "Group", "id": GROUP, "transform": {"rotation": [0, 45, 0]}})
        ground = {"id": GROUP + 1, "transform": {"position": [0, -3, 0], "scale": 2000}}
        group += block(ground | {"mesh": "builtin:plane"})
        entities = "".join(block(entity(number)) for number in range(COUNT))
        (path := Path(folder) / "main.scene.yaml").write_text(f"entities:\n{entities}{group}")
        with Editor(path) as editor:
            for name, prepare in COMMANDS.items():
                editor.select(range(1, COUNT + 1))
                work = prepare(editor)
                gc.collect()
                done, undone = cpu_seconds(work), cpu_seconds(editor.undo)
                text = f"{name:<20}{done * 1e3:>8,.0f} ms, undo{undone * 1e3:>6,.0f} ms"
                met.append(verdict(text, max(done, undone) < TARGET_SECONDS))
        (Path(folder) / "use.scene.yaml").write_text("entities: [{id: 1, prefab: main.scene.yaml}]")
        with Editor(Path(folder) / "use.scene.yaml") as editor:
            editor.select(editor.tree.children(1))
            done, undone = cpu_seconds(COMMANDS["move"](editor)), cpu_seconds(editor.undo)
            print(f"{'move as overrides':<20}{done * 1e3:>8,.0f} ms, undo{undone * 1e3:>6,.0f} ms")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
