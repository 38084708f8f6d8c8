"""What the interface takes does not reach the game, and all else does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footlight as fl

from support import write

ON_PANEL, IN_WORLD = (100, 50), (5, 5)
SMALL = {"width": 40, "height": 20}
EVENTS = (
    *("key_down", "key_repeat", "key_up", "text", "mouse_down", "mouse_up", "mouse_scroll"),
    *("gamepad_down", "gamepad_up", "gamepad_move", "action"),
)
POLLED = ("fire", "jump", "confirm", "move", "mouse_left", "mouse_right", "space", "pad_a")


def watch(scene):
    """Return a list of all that the game learns, by events and by polling in both updates."""
    seen, input = [], scene.input

    def poll(dt):
        for ask in input.pressed, input.down, input.released:
            seen.extend((ask.__name__, name) for name in POLLED if ask(name))
        if input.mouse_scroll or any(any(pad.values()) for pad in input.gamepads.values()):
            seen.append(("moved", "wheel or pad"))

    for name in EVENTS:
        scene.events.by_name()[name].add(lambda first, *_, name=name: seen.append((name, first)))
    scene.events.update.add(poll)
    scene.events.fixed_update.add(poll)
    return seen


def menu(screen, **keywords):
    column, clicks = screen.add(fl.Panel(layout="column", **keywords)), []
    for name in "ab":
        button = fl.Button(on_click=lambda n=name: clicks.append(n), autofocus=name == "a", **SMALL)
        screen.add(button, column)
    return column, clicks


@pytest.mark.parametrize("kind", [fl.Panel, fl.Button])
def test_clicks_and_the_wheel_on_an_element_stay_with_it(screen, kind):
    heard = screen.listen(screen.add(kind(**SMALL)), "click", "right_click", "pointer_scroll")
    seen = watch(screen.scene)
    for button in "mouse_left", "mouse_right", "mouse_middle":
        screen.do("click", *ON_PANEL, button)
    screen.do("scroll", 1)
    assert (heard, seen) == (["click", "right_click", "pointer_scroll"], [])
    screen.do("click", *IN_WORLD)
    assert {("action", "fire"), ("pressed", "fire"), ("mouse_up", "mouse_left")} <= set(seen)


def test_a_button_that_goes_at_its_press_keeps_the_release(screen):
    button, seen = screen.add(fl.Button(**SMALL)), watch(screen.scene)
    button.event("press").add(button.destroy)
    screen.do("click", *ON_PANEL)
    assert not seen and not button.alive


@pytest.mark.parametrize("button", ["mouse_left", "mouse_right", "mouse_middle"])
@pytest.mark.parametrize(("start", "turns"), [(ON_PANEL, False), (IN_WORLD, True)])
def test_a_drag_stays_with_where_it_began(screen, button, start, turns):
    camera = screen.add(fl.Camera(orbit=fl.Orbit(drag=button)))
    screen.add(fl.Panel(**SMALL))
    screen.do("move_mouse", *start)
    screen.do("hold", button)
    for place in (101, 50), (105, 50), (190, 50):
        before = camera.position
        screen.do("move_mouse", *place)
        assert (camera.position.distance(before) > 1e-3) == turns
    before = camera.position
    screen.do("scroll", 1)
    assert (camera.position.distance(before) > 1e-3) == turns


def test_a_drag_in_the_world_keeps_the_mouse_over_a_button(screen):
    heard, seen = screen.listen(screen.add(fl.Button(**SMALL)), "click"), watch(screen.scene)
    screen.do("move_mouse", *IN_WORLD)
    screen.do("hold", "mouse_right")
    screen.do("click", *ON_PANEL)
    screen.do("release", "mouse_right")
    assert not heard and {("action", "fire"), ("mouse_up", "mouse_right")} <= set(seen)


def test_what_is_only_shown_takes_nothing(screen):
    group = screen.add(fl.Panel((0, 0, 0, 0), width="100%", height="100%"))
    for shown in (
        fl.Text("Score"),
        fl.Picture(),
        fl.Sprite(),
        fl.Panel(solid=False),
        fl.Panel(opacity=0),
        fl.Button(visible=False, autofocus=True),
        fl.Button(opacity=0, autofocus=True),
    ):
        screen.add(shown, group)
    seen = watch(screen.scene)
    screen.do("click", *ON_PANEL)
    screen.do("scroll", 1)
    screen.do("tap", "space")
    assert {("action", "fire"), ("mouse_scroll", 0), ("action", "jump")} <= set(seen)


def test_a_locked_pointer_is_on_no_element(screen):
    screen.add(fl.Button(**SMALL))
    seen, screen.game.input.mouse_locked = watch(screen.scene), True
    screen.do("click", *ON_PANEL)
    assert ("action", "fire") in seen and fl.Widget.under_mouse(screen.scene) is None


def test_keys_that_work_a_menu_stay_with_it_until_it_goes(screen):
    (column, clicks), seen = menu(screen), watch(screen.scene)
    keys = "space", "down", "down", "enter", "pad_up", "pad_a", "tab", "confirm", "left"
    for key in *keys, "pad_left_y", "pad_start":
        screen.do("tap", key)
    screen.game.input.hold("space")
    screen.do("type", " ")
    column.visible = False
    screen.game.input.queue.append(("key_repeat", "space"))
    screen.do("release", "space")
    assert ("".join(clicks), seen) == ("ababaa", [])
    screen.do("tap", "space")
    assert ("action", "jump") in seen


def test_other_keys_pass_a_menu(screen):
    menu(screen)
    seen = watch(screen.scene)
    for key in "escape", "w", "pad_b":
        screen.do("tap", key)
    assert seen.count(("action", "cancel")) == 2 and ("down", "move") in seen


def test_a_rebound_confirm_works_the_menu(screen):
    screen.game.input.bind("confirm", "e", "pad_right_trigger")
    (_, clicks), seen = menu(screen), watch(screen.scene)
    for key in "e", "pad_right_trigger":
        screen.do("tap", key)
    assert (clicks, seen) == (["a", "a"], [])


def test_a_game_keeps_tab_beside_buttons_and_can_get_its_keys_back(screen):
    first, second = (screen.add(fl.Button(anchor=side, **SMALL)) for side in ("left", "right"))
    seen = watch(screen.scene)
    for leave in ("click", *ON_PANEL), ("tap", "escape"):
        screen.do("tap", "tab")
        screen.do("tap", "tab")
        assert second.focused
        screen.do(*leave)
        screen.do("tap", "space")
    assert (seen.count(("key_down", "tab")), seen.count(("action", "jump"))) == (4, 2)
    screen.game.input.bind("map", "tab")
    screen.do("tap", "tab")
    assert not first.focused


@pytest.mark.parametrize("control", ["space", "pad_a", "mouse_left", "right", "pad_left_x"])
def test_what_was_held_when_a_pause_menu_opened_is_released(screen, control):
    input, steps = screen.game.input, []
    screen.scene.events.fixed_update.add(lambda dt: steps.append(input.released(control)))
    screen.do("move_mouse", *ON_PANEL)
    screen.do("hold", control)
    (column, clicks), screen.scene.time_scale = menu(screen), 0
    screen.game.step()
    screen.do("release", control)
    column.visible, screen.scene.time_scale = False, 1
    screen.game.step(2)
    assert (input.down(control), sum(steps), clicks) == (False, 1, [])


def test_a_double_click_is_as_long_at_any_frame_rate(screen):
    heard = screen.listen(screen.add(fl.Panel(**SMALL)), "double_click")
    for rate, gap, doubles in (240, 0.3, 1), (20, 0.6, 1):
        for _ in range(2):
            screen.game.input.click(*ON_PANEL)
            for _ in range(round(gap * rate)):
                screen.game.advance(1 / rate)
        assert len(heard) == doubles


CONTROLS = ("mouse_left", "mouse_right", "space", "enter", "down", "tab", "pad_a", "pad_left_x")
MOVES = st.one_of(
    st.tuples(st.sampled_from(["hold", "release"]), st.sampled_from(CONTROLS)),
    st.tuples(st.just("move_mouse"), st.sampled_from([5, 640]), st.just(360)),
    st.tuples(st.just("advance"), st.floats(0, 0.05)),
    st.tuples(st.sampled_from(["menu", "lock"])),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(MOVES, min_size=10, max_size=40))
def test_the_game_sees_presses_and_releases_in_pairs(moves):
    scene = fl.Scene()
    button = scene.add(fl.Button(autofocus=True))
    with fl.Engine(scene) as game:
        seen = watch(scene)
        for move, *values in [*moves, *(("release", control) for control in CONTROLS)]:
            if move == "menu":
                button.visible ^= True
            elif move == "lock":
                game.input.mouse_locked ^= True
            else:
                getattr(game if move == "advance" else game.input, move)(*values)
        game.step()
        assert not any(map(game.input.down, (*CONTROLS, *POLLED))) and not button.pressed
    for name in "mouse_left", "mouse_right", "space", "enter", "down", "tab":
        ways = [e[-2:] for e, about in seen if about == name and e.startswith(("key", "mouse"))]
        assert ways == ["wn", "up"] * (len(ways) // 2)


def test_lua_sees_no_more_than_python(tmp_path, capsys):
    script = """
        local Gun = {}
        function Gun:init()
            RegisterEngineEvent(self, "onMouseDown")
            RegisterEngineEvent(self, "onUpdate")
        end
        function Gun:onMouseDown() print("event") end
        function Gun:onUpdate()
            if Input.isMousePressed(Input.MOUSE_BUTTON_LEFT) then print("held") end
            if Input.isGamepadButtonPressed(0, Input.GAMEPAD_BUTTON_A) then print("pad") end
        end
        return Gun
    """
    scene = "entities: [{scripts: [gun.lua]}, {button: {autofocus: true}}]"
    with fl.Engine(write(tmp_path, {"gun.lua": script, "main.scene.yaml": scene})) as game:
        for place in (640, 360), IN_WORLD:
            game.input.move_mouse(*place)
            game.input.tap("mouse_left")
            game.input.tap("pad_a")
            game.step(2)
    assert capsys.readouterr().out.split() == ["event", "held"]
