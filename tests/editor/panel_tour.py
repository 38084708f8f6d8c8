"""The rest of the panels, run by test_window.py: panel_tour.py PROJECT."""

import math
import sys
from pathlib import Path

from driver import driving
from imgui_bundle.imguizmo import im_guizmo
from PIL import Image

import footlight as fl
from footlight.core.data import resolved
from footlight.editor import sections

project = Path(sys.argv[1])
Image.new("RGB", (4, 4), "red").save(project / "a_red.png")

with driving(project) as user:
    editor, viewport = user.editor, user.app.workspace.viewport

    def data(id):
        return resolved(editor.tree.components(id))

    # Several entities at once. 0.5 is what the last one has already.
    editor.select([7])
    sections.change(editor, sections.Part("transform"), "position", (0, 0, 0))
    editor.select([])
    user.click((20, user.row("Coins")[1]))
    user.click(user.row("Coin"))
    user.send("keydown", "shift")
    user.click(user.row("Coin 3"))
    user.send("keyup", "shift")
    user.click("position/##x")
    user.type("0.5")
    user.key("Return")
    positions = [data(id)["transform"]["position"] for id in editor.selection]
    assert positions == [[0.5, 0.7, 1], [0.5, 0, 0], [0.5, 0.7, -3]], positions

    # Assets go onto a mesh and into the scene; rows go under and before others.
    user.drag(user.find("a_red.png"), user.seen((-4, 0, 3)))
    assert data(3)["mesh"]["material"] == {"texture": "a_red.png"}
    user.drag(user.find("builtin:cube"), user.seen((4, 0, 3)))
    [cube] = editor.selection
    assert [round(n * 2) / 2 for n in data(cube)["transform"]["position"]] == [4, 0.5, 3]
    user.key("ctrl+c", "ctrl+v", "ctrl+d", "Delete")
    user.drag(user.row("Cube 2"), user.row("Player"))
    x, y = user.row("Camera")
    user.drag(user.row("Cube"), (x, y - 9))
    assert editor.tree.children(0)[0] == cube and len(editor.tree.children(4)) == 1

    # Snapping makes whole steps of a turn.
    user.key("e")
    centre = user.seen(data(cube)["transform"]["position"])
    ring = next(
        (centre[0] + reach, centre[1])
        for reach in range(110, 60, -4)
        if user.move((centre[0] + reach, centre[1])) or im_guizmo.is_over()
    )
    user.click("Snap")
    user.drag(ring, (centre[0] + 60, centre[1] + 60))
    assert editor.history.done[-1].name == "Rotate"
    degrees = 2 * math.degrees(math.acos(editor.engine.scene.by_id(cube).orientation.w))
    assert degrees > 1 and abs(math.remainder(degrees, 15)) < 0.01, degrees

    yaw, steps = viewport.camera.yaw, len(editor.history.done)
    corner = viewport.corner.x + 30, viewport.corner.y + 30
    user.drag(corner, (corner[0] + 100, corner[1]), button=2)
    assert viewport.camera.yaw < yaw - 10 and editor.selection == (cube,)
    assert len(editor.history.done) == steps

    for enabled in False, True:
        user.click("##active")
        assert editor.engine.scene.by_id(cube).enabled == enabled

    # An entry for a script that exists.
    user.click("Add Script")
    user.click("Edit Script Details")
    user.click("Source/", "###value")
    user.type("spin")
    user.key("Return")
    user.click("Apply")
    user.click("##enabled")
    entry = sections.sections(editor)[-1].entry
    assert (entry.path, entry.class_name, entry.enabled) == ("scripts/spin.py", "Spin", False)

    user.click(user.tab("Frame"))
    assert editor.engine.stats.breaks
    pictures = user.app.workspace._frame._pictures[editor.engine.renderer].by_title
    for kind in "depth", "sun shadow":
        shades = next(p for title, p in pictures.items() if kind in title).read()[..., 0]
        assert shades.min() == 0 and shades.max() > 200 and len(set(shades.flat)) > 50, kind
    user.click("Shadows##")
    assert "Shadows" not in [cost.stage for cost in editor.engine.stats.stages]

    # A fault brings up the Console; a click there opens the line, and saving mends it.
    script = project / "scripts/spin.py"
    good = script.read_text()
    script.write_text(good.replace("    degrees_per_second:", "?    degrees_per_second:"))
    user.until(lambda: editor.diagnostics)
    user.frames(3)
    x, y = user.find("##Filter")
    user.click((x, y + 24))
    user.key("Delete", "ctrl+z", "Delete", "ctrl+s")
    assert script.read_text() == good and cube in editor.tree and not editor.dirty
    user.until(lambda: not editor.diagnostics)

    user.click(user.row("Sun"))
    user.key("Delete")
    editor.path.write_text(editor.path.read_text().replace("Ground", "Floor"))
    user.until(lambda: editor.changed_on_disk)
    user.frames(2)
    user.click("Reload it")
    assert editor.tree.name(3) == "Floor" and editor.tree.name(2) == "Sun"

    # Effects run while editing. The interface is picked and dragged where it is seen.
    user.click(user.tab("Viewport"))
    user.click("Create")
    user.click("Particles")
    effect = editor.engine.scene.find("Particles", fl.Particles)
    user.until(lambda: effect.living > 5)
    user.click("Create")
    user.click("Interface")
    user.click("Button")
    [button] = editor.selection
    user.click(user.row("Sun"))
    x, y = (
        viewport.corner.x + viewport.view.size[0] / 2,
        viewport.corner.y + viewport.view.size[1] / 2,
    )
    user.click((round(x), round(y)))
    user.drag((round(x), round(y)), (round(x) + 70, round(y) - 40))
    assert editor.selection == (button,) and data(button)["button"]["offset"] == [70, -40]
    assert [step.name for step in editor.history.done[-2:]] == ["Create Button", "Change Offset"]
    user.click("offset/##value")
    user.key("ctrl+a")
    user.type("[5, 6]")
    user.click(user.row("Sun"))
    assert data(button)["button"]["offset"] == [5, 6]

    # Whatever components there are, each of their fields has a control.
    editor.select([5])
    for key in sections.missing_components(editor):
        sections.add_component(editor, key)
    user.frames(3)
    for section in sections.sections(editor):
        for setting in section.settings:
            user.find(str(section.part), f"/{setting.identifier}/")
    assert editor.engine.renderer.device.error() == 0

    # Typed code is among the work that a crash leaves.
    user.click(user.tab("Assets"))
    user.double_click("scripts/player.py")
    user.type("# draft")
    editor.autosave()
    recoveries = project.glob(".footlight/recovery-*.yaml")
    assert any('"# draft' in recovery.read_text() for recovery in recoveries)
