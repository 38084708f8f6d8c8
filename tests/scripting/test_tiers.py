"""Every name that Doriax's games commonly use, from Lua and from C++."""

import shutil
import wave
from pathlib import Path

import pytest
from animation.test_clips import robot
from PIL import Image

from footlight.scripting.cpp.build import find_compiler

COMPILED = pytest.mark.skipif(not find_compiler(), reason="no C++ compiler")


@pytest.mark.parametrize("script", ["Tiers.lua", pytest.param("Tiers.cpp", marks=COMPILED)])
def test_tiers_1_and_2(project, capfd, script):
    root = shutil.copytree(Path(__file__).with_name("tiers"), project.root, dirs_exist_ok=True)
    project.edit("main.scene.yaml", "Tiers.lua", script)
    project.scene({"name": "Extra"}, name="extra")
    (root / "robot.glb").write_bytes(robot())
    Image.new("RGB", (4, 1)).save(root / "dot.png")
    with wave.open(str(root / "beep.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    game = project.start()
    first = game.scene
    for control in ("space", "pad_left_x", "pad_a"):
        game.input.hold(control)
    game.input.click(640, 360)
    game.step(19)
    assert game.diagnostics == []
    assert (first.find("Score").text, first.find("Robot").playing()) == ("é", "Slide")
    game.step(9)
    out, err = capfd.readouterr()
    assert sorted(out.splitlines()[:2]) == ["2D 13", "Gone"]
    assert out.splitlines()[2:] == ["frame 9", "3D 1"]
    assert err.splitlines() == ["warning: careful", "error: wrong"]
    assert (game.runtime.frame, [entity.name for entity in game.scene]) == (20, ["Extra"])
