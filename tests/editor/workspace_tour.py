"""Where the editor's parts meet, run by test_window.py: workspace_tour.py PROJECT [PICTURES]."""

import sys
from pathlib import Path

from driver import driving
from imgui_bundle import imgui

project = Path(sys.argv[1])
(project / "plank.prefab.yaml").write_text(
    "entities:\n- {id: 1, name: Plank, transform: {scale: [3, 0.1, 3]}, mesh: {}, body: static}\n"
)
(project / "main.scene.yaml").write_text("""\
entities:
  - {id: 1, name: Eye, transform: {position: [0, 3, 8]}, camera: {fov: 70}}
  - {id: 2, name: Spare, transform: {position: [4, 3, 8]}, camera: {}}
  - {id: 3, name: Bridge, transform: {}, prefab: plank.prefab.yaml}
""")

with driving(project, (1280, 720)) as user:
    editor, shell, viewport = user.editor, user.app.shell, user.app.workspace.viewport
    user.skip_scene()

    user.key("F1")
    user.shot("help")
    assert user.find("Close")[1] < 700
    user.key("Escape")

    docked = viewport.picture.size
    user.key("F11")
    user.shot("maximized")
    assert viewport.picture.size[0] == 1280
    user.key("F11")
    assert viewport.picture.size == docked

    user.click(user.row("Spare"))
    user.shot("spare")
    user.click("Make Main Camera")
    assert not editor.engine.scene.find("Eye").active

    # A field's label has its description, and a menu that resets it.
    user.click(user.row("Eye"))
    label = 960, user.find("fov/")[1]
    user.move(label)
    user.until(lambda: getattr(imgui.internal.find_window_by_name("##Tooltip_00"), "active", 0))
    user.shot("tooltip")
    user.click(label, button=3)
    user.click("Reset to Default")
    assert editor.engine.scene.find("Eye").fov == 50

    user.click("New Component")
    user.type("body")
    user.key("Down")
    user.shot("chooser")
    user.key("Return")
    assert "body2d" in editor.tree.components(1)

    # Two of the part's handles lie at the gizmo's middle, which moves it all the same.
    user.click(user.seen((1, 0, 1)))
    plank = editor.engine.scene.find("Plank")
    user.shot("handles")
    user.drag(user.seen((0, 0, 0)), user.seen((1, 0, 0)))
    assert plank.x > 0.5 and plank.body.size is None
    user.slide(user.handle("size"), (2.5, 0, 0), (3.5, 0, 0))
    assert editor.engine.scene.find("Plank").body.size.x > 1.1

    # Flying opens no menu, and a right click does.
    corner = viewport.corner.x + 400, viewport.corner.y + 300
    user.drag(corner, (corner[0] + 20, corner[1]), button=3)
    assert "Create Here" not in user.places
    user.click(corner, button=3)
    user.click("Create Here")
    user.shot("menu")
    user.click("Cube")

    # Play asks once about the unsaved work of another tab.
    user.click(user.row("Plank"))
    user.click("Open Prefab")
    user.key("Delete", "ctrl+F5")
    assert editor.name == "main.scene.yaml" and editor.game is None
    user.click("Play Anyway")
    assert editor.engine.scene.find("Plank")
    user.key("F8", "F5")
    assert editor.game and shell.dialog is None
    user.key("F8")

    user.click(user.tab("Assets"))
    user.double_click("scripts/spin.py")
    user.type('print("a")  # ')
    assert editor.texts.open("scripts/spin.py").text.startswith('print("a")  # import')
    assert not shell.error_message
