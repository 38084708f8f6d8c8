"""A reference never comes to mean another entity, and survives cutting and pasting its target."""

import shutil
from pathlib import Path

import pytest

import footlight as fl
from footlight.core.data import EntityRef, resolved
from footlight.editor import commands, sections
from footlight.editor.sections import Part
from footlight.editor.session import Editor
from footlight.editor.tree import TOP

FILES = {
    "main.scene.yaml": """
        entities:
          - {name: Switch, id: 1, transform: {}, scripts: [{path: switch.py, properties: {door: {entity: 2}}}]}
          - {name: Door, id: 2, transform: {}}
    """,
    "other.scene.yaml": "entities: [{name: Tree, id: 1}, {name: Door, id: 2, transform: {}}]",
    "switch.py": "import footlight as fl\nclass Switch(fl.Object):\n    door: fl.Object | None = None\n",
}
SWITCH, DOOR = 1, 2
MAIN, OTHER = Path("main.scene.yaml"), Path("other.scene.yaml")


@pytest.fixture
def editor(opened):
    return opened(FILES)


def copy(editor, *ids):
    editor.select(ids)
    return commands.copy(editor)


def cut(editor, *ids):
    text = copy(editor, *ids)
    commands.delete(editor)
    return text


def paste(editor, text):
    commands.paste(editor, text)
    return editor.selection[0]


def target(editor, id):
    door = resolved(editor.tree.components(id))["scripts"][0].get("properties", {}).get("door")
    return door and door["entity"]


def door_in_game(editor, name="Switch"):
    editor.save()
    with fl.Engine(editor.path) as game:
        door = game.scene.find(name).door
        assert game.diagnostics == []
        return door and door.name


def reopen(editor):
    editor.save()
    path = editor.path
    editor.close_tab()
    editor.open(path)


def test_pasting_into_another_scene_clears_what_was_not_copied(editor):
    alone, both = copy(editor, SWITCH), copy(editor, SWITCH, DOOR)
    editor.open(OTHER)
    paste(editor, alone)
    assert "cleared" in editor.notice and door_in_game(editor) is None
    paste(editor, both)
    assert door_in_game(editor, "Switch 2") == "Door 2"


def test_a_scene_of_the_same_name_in_another_project_is_another_scene(editor, tmp_path):
    with Editor(shutil.copytree(editor.root, tmp_path / "twin")) as twin:
        assert target(twin, paste(twin, copy(editor, SWITCH))) is None


def test_text_from_a_scene_file_keeps_only_the_references_within_it(editor):
    text = editor.path.read_text("utf-8")
    assert target(editor, paste(editor, text.rpartition("  - ")[0])) is None
    assert target(editor, paste(editor, text)) == editor.selection[1] != DOOR


@pytest.mark.parametrize(
    "between",
    [
        lambda e: commands.rename(e, DOOR, "Gate"),
        lambda e: e.save(Path("copy.scene.yaml")),
        lambda e: (e.open(OTHER), e.open(MAIN)),
        lambda e: e.revert(),
        lambda e: e.play(),
    ],
)
def test_a_copy_in_its_own_scene_keeps_its_target(editor, between):
    text = copy(editor, SWITCH)
    between(editor)
    assert target(editor, paste(editor, text)) == DOOR


def test_an_id_that_was_given_out_again_is_not_the_target(editor):
    text = copy(editor, SWITCH)
    cut(editor, SWITCH, DOOR)
    reopen(editor)
    assert [commands.create(editor, name, {"mesh": {}}) for name in ("Tree", "Door")] == [1, 2]
    assert target(editor, paste(editor, text)) is None


def test_an_id_that_a_change_on_disk_gave_away_is_not_the_target(editor):
    text = copy(editor, SWITCH)
    editor.path.write_text("entities: [{name: Player, id: 2}]")
    editor.reload()
    assert target(editor, paste(editor, text)) is None


def test_a_copy_from_play_keeps_only_targets_that_the_scene_has(editor):
    editor.step()
    kept = copy(editor, SWITCH)
    spawned = commands.create(editor, "Spawned", {})
    editor.select([SWITCH])
    sections.change(editor, Part("scripts", 0), "door", EntityRef(spawned))
    lost = copy(editor, SWITCH)
    editor.stop()
    assert commands.create(editor, "Spawned", {}) == spawned
    assert [target(editor, paste(editor, text)) for text in (kept, lost)] == [DOOR, None]


@pytest.mark.parametrize("between", [lambda e: commands.create(e, "Door", {"mesh": {}}), reopen])
def test_cutting_and_pasting_the_target_keeps_it(editor, between):
    text = cut(editor, DOOR)
    between(editor)
    assert paste(editor, text) == DOOR != paste(editor, text)
    assert door_in_game(editor) == "Door"
    for _ in range(2):
        editor.undo()
    assert DOOR not in editor.tree and paste(editor, text) == DOOR


def test_pasting_after_the_cut_was_undone_makes_a_copy(editor):
    text = cut(editor, DOOR)
    editor.undo()
    assert paste(editor, text) != DOOR and door_in_game(editor) == "Door"


def test_both_ends_can_be_cut_and_pasted_in_any_order(editor):
    door, switch = cut(editor, DOOR), cut(editor, SWITCH)
    paste(editor, switch)
    paste(editor, door)
    assert door_in_game(editor) == "Door"


def test_a_target_that_is_cut_with_its_parent_is_kept(editor):
    commands.reparent(editor, [DOOR], wall := commands.create(editor, "Wall", {}))
    paste(editor, cut(editor, wall))
    assert door_in_game(editor) == "Door"


def test_a_stranger_does_not_take_the_place_of_a_deleted_target(editor):
    editor.open(OTHER)
    text = cut(editor, DOOR)
    editor.open(MAIN)
    cut(editor, DOOR)
    assert paste(editor, text) != DOOR == target(editor, SWITCH)


def test_a_prefab_holds_no_dangling_reference(editor):
    cut(editor, DOOR)
    editor.select([SWITCH])
    assert "door: null" in (editor.root / commands.make_prefab(editor, "Switch")).read_text("utf-8")


def test_an_instance_is_not_the_entity_that_it_was_made_from(editor):
    text = cut(editor, SWITCH)
    editor.select([DOOR])
    commands.make_prefab(editor, "Door")
    assert target(editor, paste(editor, text)) is None


HOUSE = """\
entities:
  - {name: Switch, id: 1, transform: {}, scripts: [{path: switch.py, properties: {door: {entity: 7}}}]}
  - name: House
    id: 2
    transform: {}
    prefab:
      source: house.prefab.yaml
      overrides:
        Gate: {id: 7, mesh: {color: red}, children: [{entity: 3}]}  # Painted.
        Bell: {id: 8, scripts: [{path: switch.py, properties: {door: {entity: 7}}}]}
    children:
      - {name: Sign, id: 3, transform: {}}
"""
PARTS = "entities: [{name: Gate, transform: {}, mesh: {}}, {name: Bell, transform: {}}]"


@pytest.fixture
def house(opened):
    files = {"main.scene.yaml": HOUSE, "house.prefab.yaml": PARTS, "shed.prefab.yaml": PARTS}
    return opened(FILES | files)


def test_a_new_entity_does_not_take_the_id_of_a_part(house):
    assert commands.create(house, "New", {}) == 9
    house.select([2])
    sections.change(house, Part("prefab"), "overrides", {"Gate": {"id": 10}})
    assert commands.create(house, "New", {}) == 11


@pytest.mark.parametrize("again", [commands.duplicate, lambda e: paste(e, commands.copy(e))])
def test_a_copy_of_an_instance_has_parts_of_its_own(house, again):
    house.select([2])
    again(house)
    house.save()
    with fl.Engine(house.path) as game:
        assert game.diagnostics == house.diagnostics == []
        gates = [game.scene.find(name).children[0] for name in ("House", "House 2")]
        assert game.scene.find("Switch").door == gates[0] != gates[1]
        for gate in gates:
            assert gate.parent.children[1].door == gate and gate.children[0].name == "Sign"


@pytest.mark.parametrize("between", [lambda e: None, reopen])
def test_cutting_and_pasting_an_instance_keeps_references_to_its_parts(house, between):
    text = cut(house, 2)
    between(house)
    paste(house, text)
    assert door_in_game(house) == "Gate" and house.diagnostics == []


def test_a_reference_to_a_part_holds_only_in_its_scene(house):
    text = copy(house, SWITCH)
    reopen(house)
    assert target(house, paste(house, text)) == 7
    house.open(OTHER)
    assert target(house, paste(house, text)) is None


def test_a_reference_to_a_part_holds_when_its_use_is_made_a_prefab(house):
    house.select([2])
    commands.make_prefab(house, "Home")
    assert door_in_game(house) == "Gate" and house.diagnostics == []


@pytest.mark.parametrize(
    "move", [lambda e: commands.reparent(e, [3], TOP), lambda e: paste(e, cut(e, 3))]
)
def test_an_entity_that_is_moved_out_of_a_part_stays_out(house, move):
    move(house)
    house.save()
    with fl.Engine(house.path) as game:
        assert game.scene.find("Sign").parent is None and game.diagnostics == []
    while house.history.done:
        house.undo()
    assert house.document.text() == HOUSE and house.live.parent(3) == 7


def test_a_sibling_can_go_before_an_entity_that_lies_under_a_part(house):
    commands.reparent(house, [SWITCH], 2, before=3)
    assert (house.live.parent(SWITCH), house.live.parent(3)) == (2, 7)


def test_the_inspector_keeps_overrides(house):
    house.select([2])
    assert all(section.known for section in sections.sections(house))
    sections.change(house, Part("prefab"), "source", "shed.prefab.yaml")
    assert house.document.text() == HOUSE.replace("house.prefab", "shed.prefab")
    assert house.live.parent(3) == 7 and house.diagnostics == []
