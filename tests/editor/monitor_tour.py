"""A camera is made to draw on a screen, run by test_window.py: monitor_tour.py PROJECT."""

import sys
from pathlib import Path

from driver import driving

from footlight.core.data import resolved
from footlight.editor import commands

project = Path(sys.argv[1])
(project / "main.scene.yaml").write_text("""
entities:
  - {name: Eye, id: 1, transform: {position: [0, 0, 5]}, camera: {}}
  - name: Booth
    id: 2
    transform: {}
    children:
      - {name: Spy, id: 3, transform: {position: [0, 0, 3]}, camera: {}}
      - {name: Screen, id: 4, transform: {}, picture: {anchor: top_left}}
  - {name: Gun, id: 5, transform: {}, mesh: {layer: gun}}
""")

with driving(project, (1280, 1000)) as user:
    editor = user.editor

    def outputs(camera, screen):
        camera, screen = (resolved(editor.tree.components(id)) for id in (camera, screen))
        return camera["camera"]["output"], screen["picture"]["source"]

    user.click(user.seen((0, 0, 0.5)))
    assert editor.selection == (5,), editor.selection

    editor.select([3])
    user.frames()
    user.click("output/##present")
    editor.select([4])
    user.frames()
    user.click("source/", "###value")
    user.type("output")
    user.key("Return")
    assert outputs(3, 4) == ({"name": "output"},) * 2

    editor.select([2])
    commands.duplicate(editor)
    drawn, shown = outputs(*editor.tree.children(editor.selection[0]))
    assert drawn == shown != {"name": "output"}

    user.click(user.tab("Frame"))
    assert editor.engine.stats.views == 3
    user.click("###view 1")
    pictures = user.app.workspace._frame._pictures[editor.engine.renderer].by_title
    assert "scene\n256×256" in pictures
    assert not editor.diagnostics
