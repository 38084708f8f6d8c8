"""Adds a property and a script, plays and undoes, run by test_window.py: scripts_tour.py PROJECT."""

import sys

from driver import driving

from footlight.core.data import resolved
from footlight.core.vectors import Vec3

with driving(sys.argv[1]) as user:
    editor = user.editor
    file = editor.path
    original = editor.document.text()

    def data(id):
        return resolved(editor.tree.components(id))

    def steps():
        return [step.name for step in editor.history.done]

    user.click("###Create")
    user.click("Cube")
    [cube] = editor.selection
    user.key("F2")
    user.type("Crate")
    user.key("Return")
    assert editor.tree.name(cube) == "Crate"

    start = Vec3(*data(cube)["transform"]["position"])
    grip = next(
        start + Vec3(x)
        for x in (0.25 * n for n in range(1, 99))
        if user.seen(start + Vec3(x))[0] > user.seen(start)[0] + 45
    )
    user.drag(user.seen(grip), user.seen(grip + Vec3(2)))
    moved = Vec3(*data(cube)["transform"]["position"]) - start
    assert abs(moved.x - 2) < 0.15 and moved.y == moved.z == 0, moved

    user.click("Add Property")
    user.click("property/Pickup")
    user.click("points/##value")
    user.type("7")
    user.key("Return")
    assert data(cube)["properties"] == {"pick": {"points": 7}}

    user.click("New Script")
    user.type("Turner")
    user.key("Return")
    script = editor.root / "scripts/turner.py"
    assert "class Turner(fl.Mesh)" in script.read_text()

    user.click("'mesh'", "###bar")
    user.drag(user.row("Player"), user.find("partner/", "###value"))
    assert editor.selection == (cube,)
    assert data(cube)["scripts"][0]["properties"] == {"speed": 90, "partner": {"entity": 4}}
    built = editor.document.text()
    assert steps() == [
        "Create Cube",
        "Rename",
        "Move",
        "Add Pickup",
        "Change Points",
        "New Script",
        "Change Partner",
    ]

    user.click("Play (F5)")
    game = editor.game.engine
    assert game.scene.find("Crate").partner == game.scene.find("Player")
    user.send("keydown", "a")
    user.until(lambda: game.scene.find("Player").x < -0.5)
    user.send("keyup", "a")
    assert data(cube)["transform"]["rotation"][1] != 0
    assert editor.output.lines[0].text == "Crate starts"
    user.click("Stop (F8)")
    assert editor.game is None and editor.document.text() == built and not editor.diagnostics

    user.key(*["ctrl+z"] * 7)
    assert editor.document.text() == original and not editor.dirty and not script.exists()
    user.key(*["ctrl+y"] * 7)
    assert editor.document.text() == built and editor.dirty and script.exists()

    user.key("ctrl+q")
    assert user.app.shell.dialog.title == "Save the scene?"
    user.key("Escape", "ctrl+s")
    assert file.read_text() == built and not editor.dirty

    user.key("ctrl+n")
    assert editor.path is None
    user.key("ctrl+o")
    user.type("main")
    user.key("Return")
    assert editor.document.text() == built

    user.click(user.seen(start + moved))
    assert editor.selection == (cube,)
    user.key("ctrl+q")
    assert user.app.workspace.finished
