import pytest

import footlight as fl
from footlight.ui.system import UiSystem


def level():
    scene = fl.Scene()
    scene.add(fl.Sprite(name="fire", columns=4, fps=10))
    scene.add(fl.Sprite(name="blast", columns=2, fps=10, loop=False))
    column = scene.add(fl.Panel(layout="column"))
    for name in "ab":
        scene.add(fl.Button(name=name, autofocus=name == "a"), column)
    return scene


def carried_over(saved, loaded):
    loaded.world.system(UiSystem).load_state(saved.world.system(UiSystem).save_state())


def test_sprites_the_focus_and_the_lock_go_on_as_they_were():
    with fl.Engine(level()) as first, fl.Engine(level()) as second:
        first.input.tap("down")
        first.step(15)
        first.input.mouse_locked, heard = True, []
        for name, event in ("blast", "sprite_end"), ("a", "focus"), ("b", "focus"), ("b", "press"):
            second.scene.find(name).event(event).add(lambda it=(name, event): heard.append(it))
        carried_over(first.scene, second.scene)
        second.input.tap("enter")
        for _ in range(20):
            first.step()
            second.step()
            assert second.scene.find("fire").frame == first.scene.find("fire").frame
        assert heard == [("b", "press")] and not second.scene.find("blast").playing
        assert second.input.mouse_locked


@pytest.mark.parametrize("left", [False, True])
def test_autofocus_acts_once_whenever_the_game_is_saved(left):
    with fl.Engine(level()) as first, fl.Engine(level()) as second:
        if left:
            first.step()
            first.scene.find("a").focused = False
        carried_over(first.scene, second.scene)
        second.step()
        assert second.scene.find("a").focused != left
