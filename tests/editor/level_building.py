"""Builds, plays, reopens and exports a level with only the mouse and keys.

test_window.py runs it, and then the export: level_building.py EMPTY_FOLDER [PICTURES].
"""

import sys
import time

from driver import driving

from footlight.editor.window.brushes import base

# A stroke then depends only on its path, and not on how long this machine takes over it.
base.MAX_FRAME_SECONDS = 0


def create(at, *labels, name):
    user.click(user.seen(at), button=3)
    user.menu("Create Here", *labels)
    user.key("F2")
    user.enter(name)
    return editor.engine.scene.by_id(editor.selection[0])


def scale(*numbers):
    user.click("scale/##x")
    user.enter("\t".join(map(str, numbers)))


def tint(across, down):
    """Click in the colour picker's square, which is red."""
    user.click("/color/##value")
    left, top, _, _ = next(box for key, box in user.places.items() if "picker" in key)
    user.click((left + across, top + down))
    user.key("Escape")


def wheel(point, notches):
    user.move(point)
    user.send("click", "--repeat", abs(notches), "--delay", 1, 5 if notches > 0 else 4, frames=4)


with driving(sys.argv[1], (1280, 720)) as user:
    editor, viewport = user.editor, user.app.workspace.viewport
    user.skip_scene()
    user.key("ctrl+n", "b")

    # The ground.
    user.click("Create Terrain")
    land = editor.engine.scene.find("Terrain")
    wheel(user.seen((3, 0, 0)), 10)
    user.drag(user.seen((-8, 0, -28)), user.seen((14, 0, -26)))
    user.menu("Paint##", "dirt")
    user.drag(user.seen((0, 0, 5)), user.seen((0, 0, 13)))
    user.shot("paint")
    user.click("Scatter##")
    user.drag(user.seen((-8, 0, -28)), user.seen((14, 0, -26)))
    user.shot("scatter")
    pines = editor.engine.scene.find("Scattered Pine").children
    assert land.height_at(3, -27) > 0.2 and land.layer_at(0, 9) == "dirt" and len(pines) > 9
    assert all(abs(pine.y - land.height_at(pine.x, pine.z)) < 0.01 for pine in pines)
    user.key("w")
    wheel(user.seen((3, 0, 0)), -2)

    # A house, made a prefab and varied.
    walls = create((0, 0, 0), "Physics", "Static Body", name="Walls")
    scale(6, 3, 5)
    user.key("Next")
    roof = create((0, 3, 0), "Cone", name="Roof")
    scale(9, "5/2", 8)
    user.key("Next")
    tint(120, 70)
    assert abs(roof.y - 4.25) < 0.01, roof.position
    user.send("keydown", "ctrl")
    user.click(user.row("Walls"))
    user.send("keyup", "ctrl")
    user.key("ctrl+g", "F2")
    user.enter("Home")
    user.menu("Prefab", "Make Prefab")
    user.enter("House")
    user.until(lambda: "prefabs/House.prefab.yaml" in user.places)
    for x in -13, 12:
        user.drag(user.find("House.prefab"), user.seen((x, 0, -3)))
    user.click(user.seen((-13, 4, -2)))
    tint(30, 130)
    user.shot("override")
    user.click(user.seen((12, 1.5, -0.5)))
    user.click("scale/##x")
    user.enter(4)
    user.click(user.seen((0, 1.5, 2.5)))
    tint(40, 10)
    user.shot("houses")

    # An edit of the prefab reaches all of them, once Play has had it saved.
    user.click("Open Prefab")
    create((2, 0, 4), "Point Light", name="Lantern")
    user.shot("prefab")
    user.key("ctrl+shift+Tab", "F5")
    user.shot("ask")
    user.key("Return")
    user.key("F8")
    scene = editor.engine.scene
    houses = [scene.find(name) for name in ("Home", "House", "House 2")]
    assert all(house.find("Lantern") for house in houses)
    assert [house.find("Walls").scale.x for house in houses] == [6, 6, 4]
    for part, odd in ("Walls", 0), ("Roof", 1):
        colors = [house.find(part).color for house in houses]
        assert colors.pop(odd) != colors[0] == colors[1], colors

    # A door, whose hinge is dragged from under the gizmo to its side.
    door = create((0, 0, 10.5), "Physics", "Hinge Joint", name="Door")
    scale(3, 2, 0.2)
    user.click("position/##y")
    user.enter(1.1)
    user.key("f", "1")
    user.shot("door")
    user.slide(user.handle("anchor"), door.position, door.position - (1.5, 0, 0))
    assert abs(door.joint.anchor.x + 0.5) < 0.05 and abs(door.x) < 0.2, door.joint.anchor
    user.key("7")
    wheel(user.seen(door.position), 11)

    porch = create((0, 0, 6), "Physics", "Trigger", name="Porch")
    user.slide(user.handle("size"), (1, 0, 6), (5, 0, 6))
    user.shot("trigger")
    user.slide(user.seen(porch.position), (2, 0, 6), (0, 0, 6))
    assert abs(porch.body.size.x - 6) < 0.3 and abs(porch.x + 2) < 0.3, porch.body.size
    user.click("New Script")
    user.enter("Porch")

    create((4, 0, 11), "Spot Light", name="Lamp")
    create((0, 0, 13), "First Person", name="Player")
    wheel(user.seen((0, 0, 9)), 7)
    create((0, 0, -6), "Navigation", "Navigation Agent", name="Enemy")
    user.drag(user.row("Player"), user.find("target/", "###value"))
    user.shot("enemy")

    user.key("ctrl+s")
    user.enter("level")
    built = editor.document.text()
    user.key("ctrl+w", "ctrl+o")
    user.enter("level")
    assert editor.document.text() == built and not editor.dirty
    assert viewport.camera.distance < 150, "it shows the whole terrain, and the level as a speck"
    user.shot("reopened")

    # Each of the game's frames is as long as on a quick machine.
    advance = editor.advance
    editor.advance = lambda seconds: advance(1 / 30)
    user.key("F5")
    door, player, enemy = map(editor.engine.scene.find, ("Door", "Player", "Enemy"))
    swing, way = [], []

    def play_until(condition):
        for _ in range(900):
            if condition():
                return
            user.frames(1)
            swing.append(abs(door.joint.position))
            way.append(enemy.position)
        raise AssertionError((player.position, enemy.position))

    user.shot("play")
    user.send("keydown", "w")
    play_until(lambda: editor.output.lines)
    user.send("keyup", "w")
    play_until(lambda: enemy.body.walk_status == "arrived")
    user.shot("caught")
    assert editor.output.lines[0].text == "Player entered Porch" and max(swing) > 45
    assert enemy.distance(player) < 2.5
    beside = min(way, key=lambda place: abs(place.z))
    assert abs(beside.x) > 3, "it went through the house"
    user.key("F8")
    assert editor.document.text() == built and not editor.diagnostics, editor.diagnostics

    user.menu("Project", "Export…", "Start with level")
    user.shot("export")
    user.click("Export")
    user.until(lambda: time.sleep(0.2) or "Copy" in user.places, 1500)
    user.shot("exported")
