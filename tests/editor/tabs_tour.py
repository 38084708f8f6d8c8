"""Works the tabs with mouse and keys. Pictures go to the folder in argv[2], if there is one."""

import sys
from pathlib import Path

from driver import driving
from imgui_bundle import imgui

from footlight.editor import commands

project = Path(sys.argv[1])
(project / "cave.scene.yaml").write_text("entities: [{name: Rock, id: 1, mesh: {}}]\n")
(project / "lamp.prefab.yaml").write_text("entities: [{name: Lamp, id: 1, light: {}}]\n")


def names():
    return [tab.name.partition(".")[0] for tab in editor.tabs]


with driving(project, (1000, 640)) as user:
    editor, viewport, shell = user.editor, user.app.workspace.viewport, user.app.shell
    user.key("F1")
    assert shell.dialog is not None
    user.key("Escape")
    assert shell.dialog is None

    viewport.camera.yaw = 77
    commands.rename(editor, 3, "Floor")
    for name in "cave", "lamp":
        user.key("ctrl+o")
        user.type(name)
        user.key("Return")
    main, cave, lamp = editor.tabs
    assert editor.tab is lamp and viewport.camera.yaw != 77
    commands.rename(editor, 1, "Torch")
    user.key("ctrl+Tab")
    assert editor.tab is main and viewport.camera.yaw == 77
    user.key("ctrl+shift+Tab")
    assert editor.tab is lamp
    user.click("cave###")
    assert editor.tab is cave
    user.find("1/row")
    user.shot("tabs")

    left, top = user.find("main###")
    user.drag(user.find("cave###"), (left - imgui.get_font_size() * 2, top))
    assert names() == ["cave", "main", "lamp"]
    user.key("ctrl+w")
    assert names() == ["main", "lamp"] and editor.tab is main
    user.click("lamp###", button=2)
    assert shell.dialog.title == "Save the scene?" and editor.tab is lamp
    user.key("Escape")
    assert names() == ["main", "lamp"]

    user.click("add scene")
    commands.create(editor, "Only", {})
    user.key("ctrl+alt+s")
    assert "Floor" in main.path.read_text() and "Torch" in lamp.path.read_text()
    user.type("third")
    user.key("Return")
    assert names() == ["main", "lamp", "third"] and not any(tab.dirty for tab in editor.tabs)

    commands.create(editor, "Dropped", {})
    user.click("main###", button=3)
    user.click("Close Others")
    user.click("Discard")
    assert editor.tabs == [main] and "Dropped" not in (project / "third.scene.yaml").read_text()
    assert not shell.error_message and not list(project.glob(".footlight/recovery-*"))
