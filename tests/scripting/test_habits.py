"""What programmers bring from other engines is met with its line and its fix."""

from functools import partial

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


@pytest.mark.parametrize(
    ("giver", "warned"),
    [("", True), ("first_person = True", False), ("nav_agent = fl.NavAgent()", False)],
)
def test_a_contact_handler_needs_a_body_which_another_component_may_add(tmp_path, giver, warned):
    found = told(tmp_path, "Camera", f"def on_trigger_enter(self): pass\n    {giver}")
    assert found == [("thing.py", 3, "give it one with body=...")] * warned


def test_a_partial_gets_only_the_arguments_that_it_has_room_for():
    heard = []

    def hear(first, second="unset", third="unset"):
        heard.append((first, second, third))

    with fl.Engine() as game:
        event = game.scene.events.mouse_move
        game.scene.listen(event, partial(hear, "a", second="b"))
        game.scene.listen(event, partial(hear, "a", "b"))
        game.scene.listen(event, partial(hear, "a"))
        game.scene.after(0, partial(hear, "timer"))
        event(1, 2)
        game.step()
    assert heard == [("a", "b", "unset"), ("a", "b", 1), ("a", 1, 2), ("timer", "unset", "unset")]
