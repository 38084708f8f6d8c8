import pytest

from footlight.core.data import EntityRef, resolved
from footlight.editor import commands, scripts, sections
from footlight.editor.sections import Part
from footlight.editor.tree import CommandError

KINDS = """\
import footlight as fl

class Pickup(fl.Property, id="pick", title="Pickup"):
    points: int = 1
    @classmethod
    def valid_node(cls, node): return isinstance(node, fl.Mesh)

class Hidden(fl.Property, id="hide"): pass
class Start(fl.Property, id="strt", title="Start", copied=False): pass
class Team(fl.Property, id="team", title="Team", shared=True):
    score: int = 0

class Own(fl.Property, id="own_", title="Own"):
    metres: float = 2
    def settings(self):
        kind = self.schema.fields["metres"].kind
        return [fl.Setting("cm", "Centimetres", kind, self.metres * 100)]
    def set_setting(self, identifier, value): self.metres = value / 100

class Faulty(fl.Property, id="oops", title="Faulty"):
    @classmethod
    def valid_node(cls, node): return 1 / 0
"""


def data(editor, id):
    return resolved(editor.tree.components(id))


def shown(editor):
    return {section.title: section for section in sections.sections(editor)}


def entries(editor):
    return [(s.entry.class_name, s.entry.enabled) for s in sections.sections(editor) if s.entry]


def test_every_component_can_be_added_shown_and_each_setting_set(editor):
    id = commands.create(editor, "All", {})
    for key in sections.missing_components(editor):
        sections.add_component(editor, key)
    found = sections.sections(editor)
    assert len(found) == len(editor.live.world.component_types) - 3
    before = data(editor, id)
    for section in found:
        assert section.known and section.settings and not section.kept
        for setting in section.settings:
            sections.change(editor, section.part, setting.identifier, setting.value)
    assert data(editor, id) == before


def test_a_multiple_selection_shows_what_all_have_and_writes_only_what_is_touched(editor):
    editor.select([6, 7, 8])
    found = shown(editor)
    assert list(found) == ["Transform", "Mesh", "Pickup", "Spin"]
    assert [s.identifier for s in found["Transform"].settings if s.mixed] == ["position"]
    assert found["Transform"].mixed_parts == {"position": [True, False, True]}
    assert found["Pickup"].settings[0].mixed and not found["Spin"].settings[0].mixed
    sections.change(editor, Part("transform"), "position", lambda old: old.replace(y=2))
    sections.change(editor, Part("properties", "pick"), "points", 9)
    assert [data(editor, id)["transform"]["position"] for id in (6, 7)] == [[3, 2, 1], [-3, 2, -1]]
    assert not shown(editor)["Pickup"].settings[0].mixed and len(editor.history.done) == 2
    editor.select([4, 6])
    assert list(shown(editor)) == ["Transform", "Mesh"]


def test_a_value_that_does_not_fit_changes_nothing(editor):
    editor.select([4])
    with pytest.raises(CommandError, match="needs a colour"):
        sections.change(editor, Part("mesh"), "color", "no such colour")
    assert not editor.dirty


def test_with_no_selection_the_environment_is_edited(editor):
    sections.change(editor, Part("environment"), "background", "red")
    assert editor.engine.scene.background == (1, 0, 0, 1)
    assert "environment: {background: [1, 0, 0]}" in editor.document.text()


def test_only_titled_valid_and_absent_types_are_offered(opened):
    editor = opened({"properties.py": KINDS})
    for id, titles in (4, "Own Pickup Start Team"), (6, "Own Start Team"), (1, "Own Start Team"):
        editor.select([id])
        assert [k.options.title for k in sections.missing_properties(editor)] == titles.split()
    with pytest.raises(CommandError):
        sections.add_property(editor, "pick")
    assert [str(fault.where) for fault in editor.diagnostics] == ["properties.py:22"]


def test_a_class_decides_its_settings_its_copying_and_its_sharing(opened):
    editor = opened({"properties.py": KINDS})
    editor.select([1])
    for id in "own_", "strt", "team":
        sections.add_property(editor, id)
    assert [(s.title, s.value) for s in shown(editor)["Own"].settings] == [("Centimetres", 200)]
    sections.change(editor, Part("properties", "own_"), "cm", 50)
    commands.duplicate(editor)
    sections.change(editor, Part("properties", "team"), "score", 3)
    original, twin = (data(editor, id)["properties"] for id in (1, *editor.selection))
    assert original == twin | {"strt": {}} and "strt" not in twin
    assert twin["own_"] == {"metres": 0.5} and twin["team"]["score"] == 3


def test_unknown_data_is_shown_survives_edits_and_can_be_removed(opened):
    scene = """\
entities:
  - id: 1
    light: {glare: 007, range: far}
    portal: {to: hell}
    properties: {zzzz: {a: 1}}
    scripts: [{path: gone.py, properties: {speed: 3}}]
"""
    editor = opened({"main.scene.yaml": scene})
    editor.select([1])
    assert {title: (s.known, resolved(s.kept)) for title, s in shown(editor).items()} == {
        "Light": (True, {"range": "far", "glare": 7}),
        "Portal": (False, {"to": "hell"}),
        "zzzz": (False, {"a": 1}),
        "gone.py": (False, {"speed": 3}),
    }
    assert sorted(fault.line for fault in editor.diagnostics) == [3, 3, 4, 5, 6]
    sections.change(editor, Part("light"), "intensity", 2)
    assert "light: {intensity: 2, range: far, glare: 007}" in editor.document.text()
    sections.change(editor, Part("light"), "range", 10)
    sections.forget(editor, Part("light"), "glare")
    for part in Part("portal"), Part("properties", "zzzz"), Part("scripts", 0):
        sections.remove(editor, part)
    assert data(editor, 1) == {"light": {"intensity": 2}} and not editor.diagnostics


@pytest.mark.parametrize(
    ("language", "files"),
    [("python", ["door.py"]), ("lua", ["Door.lua"]), ("cpp", ["Door.h", "Door.cpp"])],
)
def test_a_new_script_is_one_step_and_shows_its_properties(editor, language, files):
    editor.select([3])
    paths = [editor.root / name for name in scripts.new_script(editor, language, "Door")]
    assert [path.name for path in paths] == files and "Mesh" in paths[0].read_text("utf-8")
    assert [(s.title, s.kind) for s in shown(editor)["Door"].settings] == [
        ("Speed", "float"),
        ("Partner", "entity"),
    ]
    sections.change(editor, Part("scripts", 0), "partner", EntityRef(4))
    assert data(editor, 3)["scripts"][0]["properties"] == {"speed": 90, "partner": {"entity": 4}}
    editor.undo()
    editor.undo()
    assert not editor.dirty and not any(path.exists() for path in paths)
    assert not editor.diagnostics
    editor.redo()
    assert all(path.exists() for path in paths) and shown(editor)["Door"].known


@pytest.mark.parametrize(
    ("ids", "base"),
    [([1], "Camera"), ([2], "Light"), ([4, 6], "Mesh"), ([5], "Object"), ([1, 4], "Object")],
)
def test_the_base_follows_from_the_components(editor, ids, base):
    editor.select(ids)
    for subclass, expected in (True, base), (False, "ScriptBase"):
        [text] = scripts.planned(editor, "python", "Thing", subclass).files.values()
        assert f"class Thing(fl.{expected})" in text


def test_a_new_lua_script_goes_under_the_lua_root_and_runs(opened):
    editor = opened({"footlight.toml": 'lua_root = "lua"\nmodules = ["properties.py"]'})
    editor.select([3])
    assert scripts.new_script(editor, "lua", "Door") == ["lua/scripts/Door.lua"]
    editor.step()
    assert [line.text for line in editor.output.lines] == ["Ground starts"]


def test_no_file_is_overwritten_and_undo_spares_an_edited_one(editor):
    editor.select([3])
    with pytest.raises(CommandError, match="exists already"):
        scripts.new_script(editor, "python", "Spin")
    with pytest.raises(CommandError, match="letter first"):
        scripts.new_script(editor, "python", "../up")
    header, source = (editor.root / name for name in scripts.new_script(editor, "cpp", "Door"))
    source.write_text("// mine")
    editor.undo()
    assert not header.exists() and source.read_text("utf-8") == "// mine"
    editor.redo()
    assert header.exists() and source.read_text("utf-8") == "// mine"


def test_entries_are_added_detailed_switched_moved_and_removed(editor):
    editor.select([4])
    files = set(editor.root.rglob("*"))
    scripts.add_script(editor)
    assert (
        entries(editor) == [("Player", True), ("", True)] and set(editor.root.rglob("*")) == files
    )
    scripts.set_details(editor, 1, "scripts/spin.py", "", "Spin")
    assert data(editor, 4)["scripts"][1]["properties"] == {"degrees_per_second": 120}
    scripts.enable(editor, 1, False)
    scripts.move(editor, 1, -1)
    scripts.move(editor, 0, -1)
    assert entries(editor) == [("Spin", False), ("Player", True)]
    sections.remove(editor, Part("scripts", 1))
    assert entries(editor) == [("Spin", False)] and len(editor.history.done) == 5


def test_properties_are_read_again_when_their_file_changes(editor):
    editor.select([4])
    path = editor.root / "scripts/player.py"
    path.write_text(path.read_text("utf-8").replace("score: int = 0", "lives: int = 3"), "utf-8")
    editor.reload()
    section = shown(editor)["Player"]
    assert {s.identifier: s.value for s in section.settings} == {"speed": 5, "lives": 3}
    assert list(section.kept) == ["score"] and not editor.dirty


def test_disabling_is_one_step_and_has_no_section(editor):
    editor.select(ids := list(editor.tree.walk())[:2])
    commands.enable(editor, False)
    assert [data(editor, id)["enabled"] for id in ids] == [False] * 2
    assert not editor.engine.scene.by_id(ids[0]).enabled and "Enabled" not in shown(editor)
    editor.undo()
    assert editor.engine.scene.by_id(ids[0]).enabled and "enabled" not in data(editor, ids[0])
