"""What programmers bring from other engines is met with its line and its fix."""

import pytest

import footlight as fl

from support import write


def told(folder, base, body):
    script = f"import footlight as fl\nclass Thing(fl.{base}):\n    {body}\n"
    scene = "entities: [{transform: {}, mesh: {}, scripts: [thing.py]}]"
    write(folder, {"thing.py": script, "main.scene.yaml": scene})
    with fl.Engine(folder, on_diagnostic=None) as game:
        game.input.tap("a")
        game.step()
        return [(d.file, d.line, d.fix) for d in game.diagnostics]


@pytest.mark.parametrize(
    ("base", "body", "fix"),
    [
        ("Mesh", "def on_start(self): self.colour = 'red'", "did you mean 'color'?"),
        (
            "Mesh",
            "def on_start(self): self.rotation_y = 3",
            "write self.rotation = self.rotation.replace(y=...)",
        ),
        ("ScriptBase", "def on_start(self): self.position = 0, 0, 0", "write self.entity.position"),
        ("ScriptBase", "def on_update(self): print(self.x)", "write self.entity.x"),
        (
            "Mesh",
            "def on_key_down(self, key, mods): pass",
            "remove 'mods' from the handler: its event gives no more",
        ),
    ],
)
def test_a_habit_is_told_its_fix(tmp_path, base, body, fix):
    assert told(tmp_path, base, body) == [("thing.py", 3, fix)]


@pytest.mark.parametrize(
    "line", ["self.colour = 1; print(self.colour)", "self.health = 3", "self.color = 'red'"]
)
def test_a_scripts_own_attributes_are_left_alone(tmp_path, line):
    assert told(tmp_path, "Mesh", f"def on_start(self): {line}") == []
