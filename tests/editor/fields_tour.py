"""The fields of Properties, run by test_window.py: fields_tour.py PROJECT [FOLDER FOR PICTURES]."""

import sys
from pathlib import Path

from driver import driving

from footlight.core.data import resolved
from footlight.editor import commands, sections

with driving(Path(sys.argv[1])) as user:
    editor = user.editor

    def look(name):
        if sys.argv[2:]:
            user.screenshot(Path(sys.argv[2], f"{name}.png"))

    def enter(field, text, key="Return"):
        user.click(field)
        user.type(text)
        user.key(key)

    def data():
        return resolved(editor.tree.components(editor.selection[0]))

    light = {"type": "directional", "outer_angle": 50}
    commands.create(editor, "Lamp", {"light": light})
    sections.change(editor, sections.Part("transform"), "position", (1.23456789, 1, 0))
    user.frames()
    for text, key in ("5", "Escape"), ("2*", "Return"):
        enter("position/##x", text, key)
        assert data()["transform"]["position"] == [1.23456789, 1, 0], data()
    assert "a number is missing" in user.app.shell.error_message
    enter("position/##x", "3-3", "Tab")
    user.type("(1+2)*0,5")
    user.key("Tab")
    user.type("0.1+0.2")
    user.key("Return")
    assert data()["transform"]["position"] == [0, 1.5, 0.3], data()
    enter("zone/##value", "90/4")
    assert data()["light"]["zone"] == 22

    look("sun")
    assert not any("inner_angle" in place for place in user.places)
    user.click("outer_angle/", "no effect while type is directional")
    assert "outer_angle" not in data()["light"]

    commands.create(editor, "Crate", {"body": {}, "mesh": {"material": {"color": "gold"}}})
    user.frames()
    user.click("size/##present")
    assert data()["body"] == {"size": [1, 1, 1]}
    look("crate")
    user.click("Body###bar")
    user.click("material/", "Own material###value")
    user.click("Own material##")
    assert data()["mesh"] == {"material": {"color": "gold"}}
    look("material")
