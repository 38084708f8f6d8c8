import pytest

import footlight as fl

from support import faults, write


def test_a_button_can_be_clicked_after_a_level_that_locked_the_pointer():
    level, over, clicks = fl.Scene(), fl.Scene(), []
    retry = over.add(fl.Button("Retry", on_click=lambda: clicks.append(1)))
    with fl.Engine(level) as game:
        level.input.mouse_locked = True
        game.step()
        level.switch(over)
        game.step(2)
        game.input.click(*retry.rect.center)
        game.step()
    assert clicks == [1]


def test_the_next_scene_may_lock_the_pointer_itself():
    class Player(fl.Object):
        def on_start(self):
            self.scene.input.mouse_locked = True

    scripted, prepared = fl.Scene(), fl.Scene()
    scripted.add(Player())
    prepared.input.mouse_locked = True
    with fl.Engine() as game:
        for scene, locked in (scripted, True), (fl.Scene(), False), (prepared, True):
            game.load(scene)
            assert game.input.mouse_locked == locked


def test_a_freed_pointer_is_where_it_was_and_locks_again_without_a_jump():
    with fl.Engine() as game:
        for locked, x, motion in (False, 50, 0), (True, 5050, 5000), (False, 50, 0), (True, 53, 3):
            game.input.mouse_locked = locked
            if x != 50 or not game.scene.time:
                game.input.move_mouse(x, 0)
            game.step()
            assert (game.input.mouse_position.x, game.input.mouse_motion.x) == (x, motion)


@pytest.mark.parametrize("on_button", [False, True])
def test_the_press_that_switches_scenes_does_not_act_in_the_next(on_button):
    title, level, jumps = fl.Scene(), fl.Scene(), []
    title.events.action.add(lambda action: title.switch(level))
    title.add(fl.Button(on_click=lambda: title.switch(level), autofocus=on_button))
    level.events.fixed_update.add(lambda dt: jumps.append(level.input.pressed("jump")))
    with fl.Engine(title) as game:
        for _ in range(2):
            game.input.hold("space")
            for _ in range(8):
                game.advance(1 / 240)
            game.input.release("space")
        game.step()
        assert game.scene is level and sum(jumps) == 1 and not game.input.down("jump")


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("jmup", "jump"),
        ("W", "w"),
        (" ", "space"),
        ("esc", "escape"),
        ("ctrl", "left_control"),
        ("ArrowLeft", "left"),
        ("left_click", "mouse_left"),
    ],
)
def test_an_unknown_name_is_refused_with_its_near_miss(name, meant):
    for call in "down", "pressed", "released", "axis", "vector", "hold", "release", "tap":
        with pytest.raises(ValueError, match=f"{name!r}: did you mean {meant!r}"):
            getattr(fl.Scene().input, call)(name)


def test_other_misuse_is_refused_where_it_happens():
    input = fl.Scene().input
    with pytest.raises(ValueError, match="did you mean 'space'"):
        input.bind("dash", y=["w", "-spce"])
    with pytest.raises(ValueError, match="did you mean 'mouse_left'"):
        input.click(0, 0, "left")
    with pytest.raises(TypeError, match="named by text"):
        input.down(32)
    with pytest.raises(ValueError, match="number or a pair"):
        input.hold("move", (float("nan"), 0))
    assert not input.queue


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("Input.isActionDown('jmup')", "did you mean 'jump'"),
        ("print(32 == Input.KEY_SPCE)", "did you mean 'KEY_SPACE'"),
        ("Input.isMousePressed(Input.KEY_A)", "MOUSE_BUTTON_*"),
    ],
)
def test_unknown_names_in_lua_and_the_project_file_get_their_line(tmp_path, call, message):
    files = {
        "footlight.toml": '[input]\ndash = ["q"]\nduck = ["ctrl"]',
        "main.scene.yaml": "entities: [{scripts: [a.lua]}]",
        "a.lua": f"local A = {{}}\nfunction A:init() {call} end\nreturn A",
    }
    with fl.Engine(write(tmp_path, files), on_diagnostic=None) as game:
        assert faults(game) == [("footlight.toml", 3, "unknown-value"), ("a.lua", 2, "script")]
        assert message in str(game.diagnostics[1])


def test_each_player_has_a_gamepad_and_pad_is_any_of_them():
    with fl.Engine() as game:
        input, heard = game.input, []
        game.scene.events.gamepad_down.add(lambda *event: heard.append(event))
        for n in 1, 2:
            input.bind(f"steer{n}", f"pad{n}_left_x", f"-pad{n}_left")
        input.hold("pad1_left_x", 0.1)  # Within the dead zone.
        input.hold("pad2_left_x", 0.575)
        input.tap("pad2_a")
        game.step()
        assert [input.axis(name) for name in ("steer1", "steer2", "move")] == pytest.approx(
            [0, 0.5, 0.5]
        )
        assert [*map(input.pressed, ("pad1_a", "pad2_a", "pad_a"))] == [False, True, True]
        assert heard == [(1, "pad_a")]
        input.hold("pad1_left")
        input.queue.append(("pad", 1, False))
        game.step()
        assert (input.axis("steer1"), input.axis("steer2")) == (-1, 0)
        with pytest.raises(ValueError, match="pad2_left_x"):
            input.bind("steer", "pad2_leftx")


def test_an_action_may_be_called_pause_though_a_key_is():
    with fl.Engine() as game:
        input, keys, actions = game.input, [], []
        game.scene.events.key_down.add(keys.append)
        game.scene.events.action.add(actions.append)
        input.bind("pause", "p")
        input.bind("menu", "menu")
        for key, pressed in ("pause", False), ("menu", False), ("p", True):
            input.queue.append(("control", key, 1.0, 0))
            game.step()
            assert input.pressed("pause") == input.down("pause") == pressed
        assert (keys, actions) == (["pause", "menu", "p"], ["menu", "pause"])
