import json
from pathlib import Path

import pytest

from footlight.core.vectors import Vec3
from footlight.editor import commands, sections
from footlight.editor.camera import ViewportCamera
from footlight.editor.edits import Rename
from footlight.editor.open_tabs import remember_tabs, reopen_tabs
from footlight.editor.sections import Part

MAIN, CAVE, LAMP = Path("main.scene.yaml"), Path("cave.scene.yaml"), Path("lamp.prefab.yaml")
FILES = {
    CAVE.name: "entities:\n- {name: Rock, id: 1}\n- {name: Use, id: 2, prefab: lamp.prefab.yaml}\n",
    LAMP.name: "entities:\n- {name: Lamp, id: 1, children: [{name: Bulb, id: 2, light: {}}]}\n",
}


@pytest.fixture
def editor(opened):
    return opened(FILES)


def names(editor):
    return [tab.name for tab in editor.tabs]


def test_each_tab_has_its_own_history_and_selection(editor):
    main = editor.tab
    commands.rename(editor, 3, "Floor")
    editor.select([4])
    cave = editor.open(CAVE)
    assert not (editor.dirty or editor.selection or editor.history.done)
    commands.rename(editor, 1, "Stone")
    assert editor.open(editor.root / MAIN) is main and editor.selection == (4,)
    assert editor.engine.scene.find("Floor")
    editor.undo()
    editor.undo()
    assert not main.dirty and cave.dirty and cave.document.name(1) == "Stone"


def test_a_file_has_one_tab_under_all_its_names(editor):
    (editor.root / "same.scene.yaml").hardlink_to(editor.path)
    for name in "same.scene.yaml", "scripts/../main.scene.yaml":
        assert [editor.open(Path(name))] == editor.tabs


def test_closing_goes_to_a_neighbour_and_never_leaves_no_tab(editor):
    editor.open(CAVE), editor.open(LAMP), editor.open(CAVE)
    for current in LAMP.name, MAIN.name, "":
        editor.close_tab()
        assert editor.name == current
    assert len(editor.tabs) == 1 and not len(editor.live)


def test_a_saved_prefab_shows_in_its_uses_without_a_watcher(editor):
    cave, lamp = editor.open(CAVE), editor.open(LAMP)
    editor.select([2])
    sections.change(editor, Part("light"), "intensity", 7)
    editor.save()
    editor.switch(cave)
    assert editor.engine.scene.find("Bulb").intensity == 7
    lamp.do("Rename", [Rename(2, "Flame")])
    editor.save(tab=lamp)
    assert editor.engine.scene.find("Flame").intensity == 7 and not editor.dirty


def test_a_hidden_tab_follows_its_file_unless_it_has_unsaved_work(editor):
    cave, lamp, _ = editor.open(CAVE), editor.open(LAMP), editor.open(MAIN)
    lamp.do("Rename", [Rename(1, "Mine")])
    for tab in cave, lamp:
        tab.path.write_text("entities: [{name: Theirs, id: 1}]")
    editor.reload()
    assert cave.document.name(1) == "Theirs" and not cave.changed_on_disk
    assert lamp.document.name(1) == "Mine" and lamp.changed_on_disk


def test_only_the_current_tabs_faults_show_at_their_present_file_and_line(opened):
    editor = opened({CAVE.name: "entities:\n- id: 1\n  odd: 1\n"})
    cave = editor.open(CAVE)
    commands.rename(editor, 1, "A line more")
    editor.save()
    editor.open(MAIN)
    assert not editor.diagnostics
    cave.retarget(moved := cave.path.rename(editor.root / "den.scene.yaml"))
    editor.switch(cave)
    [fault] = editor.diagnostics
    assert (
        fault.file == moved.name and "odd" in moved.read_text("utf-8").split("\n")[fault.line - 1]
    )


def test_switching_stops_the_game_and_keeps_the_selection_from_before_it(editor):
    editor.select([3])
    editor.step()
    editor.select([4])
    editor.open(CAVE)
    assert editor.game is None and editor.open(MAIN).selection == (3,)


def test_tabs_come_back_in_their_order_with_their_cameras(editor, opened):
    editor.open(LAMP)
    editor.open(CAVE).camera = camera = ViewportCamera(Vec3(1, 2, 3), yaw=5, flat=True)
    editor.close_tab(editor.tabs[0])
    editor.tabs.reverse()
    editor.open(LAMP)
    remember_tabs(editor)
    reopen_tabs(again := opened(), keep_current=False)
    assert names(again) == [CAVE.name, LAMP.name] and again.name == LAMP.name
    assert again.tabs[0].camera == camera
    reopen_tabs(asked := opened(), keep_current=True)
    assert names(asked) == [CAVE.name, LAMP.name, MAIN.name] and asked.name == MAIN.name


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"tabs": 3}',
        json.dumps({"tabs": dict.fromkeys(["gone.scene.yaml", "bad.scene.yaml", "properties.py"])}),
        json.dumps({"tabs": {MAIN.name: {"pivot": [0, 0, 0], "yaw": "left"}}}),
    ],
)
def test_tabs_that_cannot_be_reopened_are_left_out(opened, text):
    editor = opened({".footlight/tabs.json": text, "bad.scene.yaml": "entities: ["})
    reopen_tabs(editor, keep_current=False)
    assert names(editor) == [MAIN.name] and editor.tab.camera is None
