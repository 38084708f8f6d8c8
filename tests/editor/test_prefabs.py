"""Parts of prefabs are edited as entities, and saved as overrides."""

import json
from pathlib import Path

import numpy as np
import pytest
from editor.street import FILES, HOUSE, LAMP, STREET, choose, find, world

import footlight as fl
from footlight.assets.prefab import Prefab
from footlight.core.data import EntityRef, resolved
from footlight.core.matrices import compose
from footlight.core.vectors import Quat
from footlight.editor import applying, commands, overrides, scripts, sections
from footlight.editor.applying import apply_all
from footlight.editor.outliner import Outliner
from footlight.editor.sections import Part
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError
from footlight.editor.unpacking import unpack

from support import write

MESH, LIGHT, SCRIPT = Part("mesh"), Part("light"), Part("scripts", 0)


@pytest.fixture
def street(opened):
    editor = opened(FILES)
    assert editor.diagnostics == []
    return editor


def names(editor, path):
    return [editor.tree.name(id) for id in editor.tree.children(find(editor, path))]


def written(editor, id=2):
    use = resolved(editor.document.components(id)["prefab"])
    return use.get("overrides", {}) if isinstance(use, dict) else {}


def drawn(editor, path, key):
    return resolved(editor.live.components(find(editor, path)).get(key))


def target(editor, path):
    return drawn(editor, path, "scripts")[0]["properties"]["target"]["entity"]


def text(editor, name):
    return (editor.root / name).read_text("utf-8")


def reopened(editor):
    editor.save()
    with Editor(editor.path) as again:
        assert again.diagnostics == []
        return world(again)


def test_a_use_opens_in_the_tree_at_any_depth(street):
    outline = Outliner()
    outline.set_open([2, find(street, "Lamp"), find(street, "Post"), find(street, "Bulb")], True)
    tree = street.tree
    rows = [(tree.name(id), outline.row(tree, id).depth) for id in outline.rows(tree)]
    assert rows == [
        *[("Switch", 0), ("First", 0), ("Walls", 1), ("Lamp", 1)],
        *[("Post", 2), ("Bulb", 3), ("Moth", 4), ("Second", 0)],
    ]
    assert not street.dirty and street.document.text() == STREET


def test_an_edit_is_an_override_of_that_field_until_the_value_is_the_prefabs_again(street):
    choose(street, "Second Door", "Second Walls")
    sections.change(street, MESH, "color", "blue")
    choose(street, "Second Bulb")
    sections.change(street, LIGHT, "range", 10)
    assert written(street, 3) == {
        "5": {"mesh": {"color": [0, 0, 1]}},
        "Walls": {"mesh": {"color": [0, 0, 1]}},
        "6": {"prefab": {"overrides": {"2": {"light": {"range": 10}}}}},
    }
    assert drawn(street, "First Bulb", "light")["range"] == 4 and written(street) == {}
    assert world(street) == reopened(street)
    sections.change(street, LIGHT, "range", 4)
    for path, color in ("Second Door", "red"), ("Second Walls", "white"):
        choose(street, path)
        sections.change(street, MESH, "color", color)
    assert street.document.text() == STREET


def test_a_first_override_is_written_with_a_line_for_each_part(street):
    choose(street, "First Door", "Second Door")
    commands.enable(street, False)
    use = "\n      source: house.prefab.yaml\n      overrides:\n        5: {enabled: false}\n"
    assert f"prefab:  # As it is.{use}" in street.document.text()
    assert street.document.text().endswith(f"    prefab:{use}")


def test_a_drag_of_parts_is_one_step_and_they_stay_selected(street):
    choose(street, "First Door", "Second Post")
    selection = street.selection
    for x in 1, 2, 3:
        moved = {id: compose((x, 0, 0), Quat(), (1, 1, 1)) for id in selection}
        commands.set_world_matrices(street, "Move", moved, merge="drag")
    assert written(street) == {"5": {"transform": {"position": [-2, 0, 0]}}}
    assert np.allclose(
        street.live.world.matrix(street.live.row(selection[1]))[:3, 3], (3, 0, 0), atol=1e-5
    )
    street.undo()
    assert street.document.text() == STREET and street.selection == selection


def test_names_components_and_switches_are_overridden(street):
    door = choose(street, "Door")
    commands.rename(street, door, "Gate")
    sections.add_component(street, "light")
    sections.remove(street, MESH)
    sections.change(street, Part("properties", "pick"), "points", 9)
    commands.enable(street, False)
    choose(street, "Bell")
    commands.enable(street, True)
    sections.change(street, SCRIPT, "speed", 2)
    assert written(street) == {
        "5": {
            "name": "Gate",
            "light": {},
            "mesh": False,
            "properties": {"pick": {"points": 9}},
            "enabled": False,
        },
        "Walls/Bell": {
            "enabled": True,
            "scripts": [{"path": "switch.py", "properties": {"speed": 2}}],
        },
    }
    assert world(street) == reopened(street)
    sections.change(street, SCRIPT, "speed", 1)
    commands.enable(street, False)
    assert list(written(street)) == ["5"]


def test_a_prefabs_scripts_keep_their_order(street):
    choose(street, "Bell")
    scripts.add_script(street, "scripts/spin.py")
    with pytest.raises(CommandError, match="in its order"):
        scripts.move(street, 1, -1)


def test_a_deleted_part_is_listed_and_comes_back(street):
    commands.create(street, "Knob", {}, find(street, "Door"))
    choose(street, "Walls", "Second Bulb")
    commands.delete(street)
    assert written(street) == {"Walls": {"removed": True}} and not street.document.children(2)
    assert names(street, "First") == ["Lamp"] and world(street) == reopened(street)
    for parent, name in ("First", "Walls"), ("Second Post", "Bulb"), ("Second Lamp", "Moth"):
        [(found, change)] = overrides.removed_parts(street, find(street, parent))
        overrides.revert(street, [change])
        assert found == name and find(street, f"{parent} {name}")
    assert street.document.text() == STREET and names(street, "Second Bulb") == ["Moth"]


def test_entities_go_under_parts_and_between_each_other(street):
    bulb = find(street, "Bulb")
    fly = commands.create(street, "Fly", {}, bulb)
    commands.reparent(street, [1], bulb, before=fly)
    assert names(street, "Bulb") == ["Moth", "Switch", "Fly"]
    assert world(street) == reopened(street)
    commands.reparent(street, [fly, 1], 2)
    assert names(street, "First") == ["Walls", "Lamp", "Switch", "Fly"]
    assert names(street, "Bulb") == ["Moth"] and "children" not in str(written(street))
    with pytest.raises(CommandError, match="Door has its place from a prefab"):
        commands.reparent(street, [find(street, "Door")], TOP)


@pytest.mark.parametrize(
    "again", [commands.duplicate, lambda e: commands.paste(e, commands.copy(e))]
)
def test_a_copy_of_a_part_is_the_scenes_own(street, again):
    choose(street, "Lamp", "Bell")
    again(street)
    assert not any(map(street.tree.is_part, street.selection))
    bell, lamp = street.selection
    [script] = resolved(street.tree.components(bell))["scripts"]
    assert script["properties"]["target"]["entity"] in street.tree.walk(lamp)
    assert world(street) == reopened(street)


@pytest.mark.parametrize("path", ["Door", "Bell", "Lamp", "Post", "Bulb"])
def test_a_reference_to_a_part_gives_it_an_id(street, path):
    choose(street, "Switch")
    sections.change(street, SCRIPT, "target", EntityRef(find(street, f"Second {path}")))
    assert target(street, "Switch") == find(street, f"Second {path}") == 4
    assert not overrides.changes_within(street, [3])
    street.save()
    with fl.Engine(street.path) as game:
        second = game.scene.find("Second")
        assert game.scene.find("Switch").target == second.find(path) and not game.diagnostics
        assert second.find("Post").target == second.find("Bulb")


def test_the_selection_outlasts_tabs_new_ids_and_the_prefabs_edits(street):
    post = choose(street, "Post")
    sections.change(street, SCRIPT, "target", EntityRef(find(street, "Lamp")))
    first = street.tab
    applying.open_prefab(street, find(street, "Bulb"))
    assert street.name == "lamp.prefab.yaml" and street.selection == (2,)
    street.switch(first)
    assert street.selection == (post,) and street.tree.name(post) == "Post"
    write(street.root, {"lamp.prefab.yaml": "entities: [{name: Other, id: 9}]"})
    street.reload()
    assert street.selection == ()


def test_reverting_a_field_a_section_a_part_and_all(street):
    door = choose(street, "Door")
    sections.change(street, MESH, "color", "blue")
    sections.change(street, MESH, "cast_shadows", False)
    sections.change(street, Part("properties", "pick"), "points", 9)
    commands.rename(street, door, "Gate")
    post = choose(street, "Post")
    sections.change(street, SCRIPT, "speed", 2)
    sections.change(street, SCRIPT, "target", None)
    overrides.revert(street, overrides.changes_of(street, [door, post], MESH, "color"))
    assert written(street)["5"]["mesh"] == {"cast_shadows": False}
    overrides.revert(street, overrides.changes_of(street, [post], SCRIPT, "target"))
    assert target(street, "Post") == find(street, "Bulb")
    assert drawn(street, "Post", "scripts")[0]["properties"]["speed"] == 2
    overrides.revert(street, overrides.changes_of(street, [door], Part("properties", "pick")))
    assert written(street)["5"].keys() == {"mesh", "name"}
    overrides.revert(street, overrides.changes_within(street, [find(street, "Walls")]))
    assert list(written(street)) == ["6"]
    overrides.revert(street, overrides.changes_within(street, [2]))
    assert street.document.text() == STREET


def test_applying_changes_one_value_of_the_file_and_can_be_undone(street):
    write(street.root, {"house.prefab.yaml": HOUSE.replace("\n", "\r\n").encode()})
    street.reload()
    door = choose(street, "Door")
    sections.change(street, MESH, "color", "blue")
    sections.change(street, MESH, "cast_shadows", False)
    before = street.document.text()
    applying.apply(street, 2, overrides.changes_of(street, [door], MESH, "color"))
    changed = HOUSE.replace("color: red", "color: [0, 0, 1]").replace("\n", "\r\n")
    assert (street.root / "house.prefab.yaml").read_bytes() == changed.encode()
    assert written(street) == {"5": {"mesh": {"cast_shadows": False}}}
    assert drawn(street, "Second Door", "mesh") == {"color": [0, 0, 1]}
    street.undo()
    assert text(street, "house.prefab.yaml") == HOUSE and street.document.text() == before
    assert drawn(street, "Second Door", "mesh") == {"color": [1, 0, 0]}
    street.redo()
    write(street.root, {"house.prefab.yaml": f"{HOUSE}# Mine.\n"})
    with pytest.raises(CommandError, match="has changed since"):
        street.undo()
    assert text(street, "house.prefab.yaml").endswith("# Mine.\n")


def test_a_nested_part_is_applied_to_either_prefab(street):
    bulb = choose(street, "Bulb")
    outer, inner = applying.uses_around(street, bulb)
    sections.change(street, LIGHT, "intensity", 5)
    applying.apply(street, inner, overrides.changes_of(street, [bulb]))
    assert text(street, "lamp.prefab.yaml") == LAMP.replace("intensity: 2", "intensity: 5")
    sections.change(street, LIGHT, "range", 6)
    with pytest.raises(CommandError, match=r"house\.prefab\.yaml overrides this light too"):
        applying.apply(street, inner, overrides.changes_of(street, [bulb]))
    applying.apply(street, outer, overrides.changes_of(street, [bulb]))
    assert text(street, "house.prefab.yaml") == HOUSE.replace("range: 4", "range: 6")
    assert written(street) == {}


def test_applying_all_takes_added_entities_and_leaves_references_to_the_scene(street):
    knob = commands.create(street, "Knob", {}, find(street, "Door"))
    commands.create(street, "Fly", {}, find(street, "Bulb"))
    for holder, to in ("Switch", knob), ("Bell", 1), ("Post", find(street, "Walls")):
        choose(street, holder)
        sections.change(street, SCRIPT, "target", EntityRef(to))
    apply_all(street, 2)
    assert "stays in this scene" in street.notice and not street.document.children(2)
    assert names(street, "Second Door") == ["Knob"]
    assert names(street, "Second Bulb") == ["Moth", "Fly"]
    assert target(street, "Switch") == find(street, "First Knob") and target(street, "Bell") == 1
    assert target(street, "Second Post") == find(street, "Second Walls")
    assert world(street) == reopened(street)


def test_applying_does_not_redirect_overrides_that_name_a_part_by_its_path(street):
    other = "entities: [{prefab: {source: house.prefab.yaml, overrides: {Walls/Bell: {name: B}}}}]"
    write(street.root, {"other.scene.yaml": other})
    commands.rename(street, find(street, "Walls"), "Sides")
    with pytest.raises(CommandError, match=r"other\.scene\.yaml overrides the part 'Walls/Bell'"):
        apply_all(street, 2)
    (street.root / "other.scene.yaml").unlink()
    apply_all(street, 2)
    assert text(street, "house.prefab.yaml") == HOUSE.replace("name: Walls", "name: Sides")


def test_a_prefab_cannot_come_to_contain_itself(street):
    commands.place(street, Prefab, "house.prefab.yaml", find(street, "Post"))
    with pytest.raises(CommandError, match=r"house\.prefab\.yaml cannot contain itself"):
        apply_all(street, 2)
    choose(street, "Lamp")
    with pytest.raises(CommandError, match=r"house\.prefab\.yaml cannot contain itself"):
        sections.change(street, Part("prefab"), "source", "house.prefab.yaml")
    choose(street, "Second")
    copied = commands.copy(street)
    street.open(Path("lamp.prefab.yaml"))
    street.select([2])
    sections.add_component(street, "prefab")
    for nest in (
        lambda: commands.place(street, Prefab, "house.prefab.yaml"),
        lambda: commands.paste(street, copied),
        lambda: sections.change(street, Part("prefab"), "source", "main.scene.yaml"),
    ):
        with pytest.raises(CommandError, match=r"lamp\.prefab\.yaml cannot contain itself, as"):
            nest()


@pytest.mark.parametrize("completely", [False, True])
def test_unpacking_keeps_what_is_drawn_and_all_references(street, completely):
    commands.create(street, "Fly", {}, find(street, "Bulb"))
    choose(street, "Switch")
    sections.change(street, SCRIPT, "target", EntityRef(find(street, "Post")))
    choose(street, "Lamp")
    with pytest.raises(CommandError, match="Lamp is a part of First"):
        unpack(street)
    choose(street, "First")
    before = world(street)
    unpack(street, completely=completely)
    for name, _, data in before[:5] + before[5:7] * completely:
        data.pop("prefab", None) if name == "First" or completely else None
    assert world(street) == before == reopened(street)
    assert street.tree.is_part(find(street, "Post")) != completely
    assert not street.tree.is_part(find(street, "Lamp"))


def test_make_prefab_keeps_references_across_its_edge_and_unpack_reverses_it(street):
    crate = commands.create(street, "Crate", {"scripts": ["switch.py"]}, at=(1, 2, 3))
    for holder, to in (1, crate), (crate, 2):
        street.select([holder])
        sections.change(street, SCRIPT, "target", EntityRef(to))
    before = world(street)
    file = commands.make_prefab(street, "Crate")
    assert "target: null" in text(street, file) and street.tree.is_part(crate)
    street.save()
    with fl.Engine(street.path) as game:
        root = game.scene.find("Switch").target
        assert root.world_position == (1, 2, 3) and root.target.name == "First"
    unpack(street)
    assert world(street) == before and street.selection == (crate,)


def test_an_imported_prefab_is_overridden_and_unpacked_but_not_changed(opened):
    nodes = [{"name": "Arm", "children": [1], "rotation": [0, 1, 0, 0]}, {"name": "Hand"}]
    gltf = json.dumps({"asset": {"version": "2.0"}, "nodes": nodes})
    editor = opened({"robot.gltf": gltf, "main.scene.yaml": "entities: []"})
    use = commands.place(editor, Prefab, "robot.gltf")
    choose(editor, "Hand")
    sections.change(editor, Part("transform"), "position", (0, 1, 0))
    assert written(editor, use) == {"Arm/Hand": {"transform": {"position": [0, 1, 0]}}}
    with pytest.raises(CommandError, match=r"robot\.gltf is imported"):
        apply_all(editor, use)
    before = world(editor)[1:]
    editor.select([use])
    unpack(editor)
    assert reopened(editor)[1:] == before
