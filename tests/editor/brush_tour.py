"""Drags a handle and each brush with the real mouse, in a scene that begins empty."""

import sys
from pathlib import Path

import numpy as np
from driver import driving
from PIL import Image

from footlight.editor import commands

project = Path(sys.argv[1])
(project / "main.scene.yaml").write_text("entities: []\n")
Image.fromarray(np.full((16, 64, 3), 200, np.uint8)).save(project / "tiles.png")

with driving(project) as user:
    editor, viewport = user.editor, user.app.workspace.viewport
    scene, steps = editor.engine.scene, editor.history.done

    user.skip_scene()

    zone = commands.create(editor, "Zone", {"body": {"type": "trigger", "size": 2}})
    user.frames(3)
    user.send("keydown", "ctrl")
    user.slide(user.handle("size"), (1, 0, 0), (2.1, 0, 0))
    user.send("keyup", "ctrl")
    body = scene.by_id(zone).body
    assert (body.size, body.center, len(steps)) == ((3, 2, 2), (0.5, 0, 0), 2), body.size
    editor.select([])
    user.frames(2)
    user.click(user.seen((0, 0, 0)))
    assert editor.selection == (zone,)

    user.key("b")
    user.click("Create Terrain")
    land = scene.by_id(editor.selection[0])
    viewport.camera.distance = 70
    user.frames(2)
    user.drag(user.seen((10, 0, -20)), user.seen((25, 0, -15)))
    assert land.height_at(17, -17) > 0.3 and land.height_at(0, 20) == 0
    user.click("Paint##")
    user.click("sand")
    user.drag(user.seen((5, 0, 15)), user.seen((20, 0, 10)))
    assert land.layer_at(12, 13) == "sand"
    user.click("Scatter##")
    user.drag(user.seen((5, 0, 15)), user.seen((20, 0, 10)))
    assert [step.name for step in steps[3:]] == ["Sculpt Terrain", "Paint Terrain", "Scatter Pine"]

    text = editor.document.text()
    user.click("Sculpt##")
    user.move(user.seen((10, 0, 0)))
    user.send("mousedown", 1)
    assert editor.document.text() != text
    user.key("Escape")
    user.send("mouseup", 1)
    assert editor.document.text() == text and viewport.brushes.exclusive

    user.click("Tiles##")
    user.click("Create Tile Map")
    level = scene.by_id(editor.selection[0])
    user.click("2D view")
    viewport.camera.distance = 16
    user.click("##Tile set")
    user.click("Tiles/tiles.png")
    x, y = user.find("Tiles/tiles")
    user.click((x + 10, y))
    user.drag(user.seen((1.5, 2.5, 0)), user.seen((4.5, 2.5, 0)))
    assert level.find_tiles(2) == [(column, -3) for column in range(1, 5)], level.get_tiles()
    user.click("Fill")
    user.click(user.seen((1.5, -0.5, 0)))
    assert level.get_tile(6, 1) == 2 and level.get_tile(7, 1) == 0
    user.key("w")
    assert not viewport.brushes.exclusive and not editor.diagnostics
