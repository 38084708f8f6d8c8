"""Selecting, snapping and viewing, run by test_window.py: viewport_tour.py PROJECT [PICTURES]."""

import math
import sys
from pathlib import Path

from driver import driving
from imgui_bundle.imguizmo import im_guizmo

from footlight.core.data import resolved

Path(sys.argv[1], "main.scene.yaml").write_text("""\
environment: {fog: {color: red, mode: linear, start: 50, end: 99}}
entities:
  - {id: 1, transform: {position: [0, -0.5, 0], scale: [12, 1, 12]}, mesh: {color: gray}}
  - {id: 2, transform: {position: [-2.13, 2, 0.27]}, mesh: {}}
  - {id: 3, transform: {position: [2, 0.5, 0]}, mesh: "builtin:sphere"}
  - {id: 4, transform: {position: [0, 2, -2]}, light: point}
  - {id: 5, transform: {position: [0, 3, 5]}, camera: {target: [0, 0, 0], pipeline: classic}}
""")

with driving(sys.argv[1], (1000, 700)) as user:
    editor, viewport = user.editor, user.app.workspace.viewport

    def transform(id):
        return resolved(editor.tree.components(id))["transform"]

    def hold(*points):
        user.move(points[0])
        user.send("mousedown", 1)
        for point in points[1:]:
            user.move(point)

    def release():
        user.send("mouseup", 1, frames=3)

    def box(start, end, modifier=None):
        if modifier:
            user.send("keydown", modifier)
        hold(user.seen(start), user.seen(end))
        user.shot("box")
        release()
        if modifier:
            user.send("keyup", modifier)
        return sorted(editor.selection)

    def around(id, reach, degrees=0):
        x, y = user.seen(editor.engine.scene.by_id(id).position)
        angle = math.radians(degrees)
        return x + reach * math.cos(angle), y - reach * math.sin(angle)

    def turn(id, degrees):
        reach = next(
            n for n in range(110, 30, -7) if user.move(around(id, n)) or im_guizmo.is_over()
        )
        hold(*(around(id, reach, degrees * share) for share in (0, 0.5, 1)))
        user.shot("turn")
        release()

    user.shot("start")
    user.click(tuple(viewport.axes.places["Top"]))
    assert viewport.camera.side == "Top" and viewport.view.camera.size
    red, green, _ = editor.engine.renderer.read()[..., :3].mean(axis=(0, 1))
    assert abs(red - green) < 20, "the fog hides an orthographic view"
    assert box((-3.5, 0, -3), (3.5, 0, 1.5)) == [2, 3, 4]
    assert box((-5, 0, 4), (1, 0, -1), "ctrl") == [3, 4]
    assert box((-5, 0, 4), (-1, 0, -1), "shift") == [2, 3, 4]
    assert box((-5, 0, 4), (-1, 0, -1)) == [2]

    hold(around(2, 45), around(2, 60), around(2, 90))
    assert editor.engine.scene.by_id(2).position.x > -2 and not editor.dirty
    user.key("Escape")
    user.move(around(2, 120))
    release()
    assert editor.engine.scene.by_id(2).position == (-2.13, 2, 0.27)
    assert not editor.history.done and editor.selection == (2,)

    user.click("Snap")
    x, y = around(2, 45)
    hold((x, y), (x + 5, y), (x + user.seen((1.1, 0, 0))[0] - user.seen((0, 0, 0))[0], y + 9))
    user.shot("move")
    release()
    assert transform(2) == {"position": [-1, 2, 0.27]}, transform(2)

    user.key("e")
    for degrees, saved in (43, 45), (-122, -75):
        turn(2, degrees)
        assert transform(2)["rotation"] == [0, saved, 0], transform(2)

    user.key("alt+KP_3", "Next")
    assert viewport.camera.side == "Left" and transform(2)["position"] == [-1, 0.5, 0.27]
    user.shot("left")

    corner = viewport.corner.x + 30, viewport.corner.y + 30
    user.send("keydown", "alt")
    user.drag(corner, (corner[0] + 60, corner[1] + 60))
    user.send("keyup", "alt")
    assert not viewport.view.camera.size and editor.selection == (2,)
    editor.select([5])
    user.key("ctrl+alt+m")
    assert editor.engine.view(4, 3).eye.distance(viewport.view.eye) < 1e-3
    user.shot("aligned")

    # The 2D view: the gizmo stays in the plane.
    user.click("2D view")
    assert box((1, 2, 0), (3, -1, 0)) == [3]
    turn(3, 32)
    user.key("w")
    hold(around(3, 0), around(3, 9, 45), user.seen((3.1, 1.9, 0)))
    user.shot("flat")
    release()
    assert transform(3) == {"position": [3, 2, 0], "rotation": [0, 0, 30]}, transform(3)
    steps = [step.name for step in editor.history.done]
    assert steps == ["Move", "Rotate", "Rotate", "Drop to Floor", "Align to View", "Rotate", "Move"]
