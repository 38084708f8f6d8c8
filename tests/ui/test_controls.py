"""Sliders, checkboxes, dropdowns, progress bars and tooltips."""

import random

import pytest
from click.testing import CliRunner
from saved_games import save_and_load

import footlight as fl
from footlight.cli import footlight

from support import write

CORNER = {"anchor": "top_left", "margin": 0}


def along(slider, fraction):
    x, y, width, height = slider.rect
    return x + height / 2 + fraction * (width - height), y + height / 2


@pytest.mark.parametrize("paused", [False, True])
def test_a_slider_follows_a_drag_and_stops_at_its_ends(wide, paused):
    wide.scene.paused, heard = paused, []
    slider = wide.add(fl.Slider(min=-10, max=30, on_change=heard.append))
    wide.drag(along(slider, 0.5), along(slider, 0.75), (900, 0), (950, 0), (-50, 700))
    wide.do("move_mouse", *along(slider, 0.5))
    assert heard == pytest.approx([10, 20, 30, -10])


def test_a_thumb_that_is_taken_off_its_centre_does_not_jump(wide):
    slider = wide.add(fl.Slider(0.5, width=228))
    x, y = along(slider, 0.5)
    wide.do("click", x + 6, y)
    assert slider.value == 0.5
    wide.drag((x + 6, y), (x + 26, y))
    assert slider.value == pytest.approx(0.6)


def test_a_vertical_slider_grows_upwards(wide):
    slider = wide.add(fl.Slider(vertical=True, height=228, autofocus=True))
    wide.do("click", 400, 250)
    wide.keys("up")
    assert slider.value == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("fields", "keys", "values"),
    [
        ({"step": 0.1}, "right right right left", [0.1, 0.2, 0.3, 0.2]),
        ({}, "pad_right right right end home left", [0.05, 0.1, 0.15, 1, 0]),
        ({"max": 10, "step": 4}, "right right right left left", [4, 8, 10, 8, 4]),
        ({"max": 9, "step": 4}, "end left right", [9, 8, 9]),
    ],
)
def test_keys_step_a_slider(wide, fields, keys, values):
    heard = []
    wide.add(fl.Slider(autofocus=True, on_change=heard.append, **fields))
    wide.keys(*keys.split())
    assert heard == values


@pytest.mark.parametrize("control", ["right", "pad_right", "pad_left_x"])
@pytest.mark.parametrize("frames", [[0.01] * 102, [0.25, 0.02, 0.5, 0.25]])
def test_what_is_held_repeats_by_the_clock(wide, control, frames):
    slider = wide.add(fl.Slider(max=100, step=1, autofocus=True))
    wide.scene.paused = True
    wide.game.input.hold(control)
    for seconds in 0.01, *frames:
        wide.game.advance(seconds)
    assert slider.value == 2 + (1.02 - 0.4) // 0.08
    wide.game.input.queue.append(
        ("control", "right", 0, 0) if control == "right" else ("pad", 0, 0)
    )
    wide.game.step(30)
    assert slider.value == 9


def test_a_keyboard_that_repeats_sets_the_rate(wide):
    slider = wide.add(fl.Slider(max=100, step=1, autofocus=True))
    wide.game.input.hold("right")
    wide.game.input.queue += [("key_repeat", "right")] * 2
    wide.game.step(60)
    assert slider.value == 3


def test_a_script_changes_values_too(wide):
    heard = []
    bar = wide.add(fl.ProgressBar(80, max=100, on_change=heard.append))
    for damage in 50, 0, 50, 50:
        bar.value -= damage
    bar.value = 70
    bar.max = 60
    wide.game.step()
    assert heard == [30, 0, 70, 60] and bar.value == 60
    with pytest.raises(ValueError, match="value"):
        bar.value = float("nan")


def test_bars_are_filled_as_far_as_their_values(screen):
    looks = {"color": "red", "track_color": "blue", "radius": 0, **CORNER}
    bar = screen.add(fl.ProgressBar(0.25, width=80, height=20, **looks))
    screen.add(fl.ProgressBar(0.3, vertical=True, width=20, height=100, x=100, **looks))
    screen.add(fl.Slider(0.5, width=100, height=20, y=50, **looks))
    picture = screen.picture()
    assert picture[10, :81].tolist() == [[255, 0, 0]] * 20 + [[0, 0, 255]] * 60 + [[0, 0, 0]]
    assert picture[:, 110].tolist() == [[0, 0, 255]] * 70 + [[255, 0, 0]] * 30
    assert picture[60, [20, 50, 80]].tolist() == [[255, 0, 0], [255, 255, 255], [0, 0, 255]]
    bar.value = 0.5
    assert (screen.picture()[10, :80, 0] == 255).sum() == 40


def test_a_checkbox_toggles_by_its_label_and_by_keys(wide):
    heard = []
    box = wide.add(fl.Checkbox("Fullscreen", on_change=heard.append))
    wide.do("click", box.rect.right - 2, 300)
    wide.drag(box.rect.center, (0, 0))
    wide.keys("space")  # A click alone gives it no keys.
    wide.keys("tab", "space", "pad_a")
    box.disabled = True
    wide.do("click", *box.rect.center)
    assert heard == [True, False, True]


def dropdown(screen, count=3, parent=None, **fields):
    return screen.add(fl.Dropdown([f"Level {n}" for n in range(count)], **fields), parent)


def test_a_dropdown_opens_over_its_neighbours_and_keeps_clicks_from_them(wide):
    column = wide.add(fl.Panel(layout="column"))
    menu, below = dropdown(wide, parent=column), wide.add(fl.Button("Below"), column)
    heard, seen = wide.listen(below, "click"), []
    wide.scene.events.mouse_down.add(lambda *given: seen.append(given))
    wide.do("click", *menu.rect.center)
    assert menu.open and menu.value == "Level 0"
    assert below.rect.contains(*menu.option_rect("Level 0").center)
    wide.do("click", *menu.option_rect("Level 0").center)
    wide.do("click", *menu.rect.center)
    wide.do("click", *menu.option_rect("Level 2").center)
    assert (menu.open, menu.value, menu.index) == (False, "Level 2", 2)
    for elsewhere in (1, 1), menu.rect.center:
        wide.do("click", *menu.rect.center)
        wide.do("click", *elsewhere)
        assert not menu.open
    assert (heard, seen, menu.index) == ([], [], 2)


@pytest.mark.parametrize("anchor", ["top_left", "center", "bottom_right"])
def test_a_long_list_stays_in_the_window_and_escapes_its_panel(wide, anchor):
    panel = wide.add(fl.Panel(scroll=True, anchor=anchor, height=70, padding=4))
    menu = dropdown(wide, 500, panel, value="Level 300")
    wide.do("click", *menu.rect.center)
    rects = [menu.option_rect(f"Level {n}") for n in (0, 499)]
    assert all(rect.y >= 0 and rect.bottom <= 600 and rect.right <= 800 for rect in rects)
    assert (rects[1].bottom < menu.rect.y) == (anchor == "bottom_right") or anchor == "center"
    wide.scene.theme.accent = "red"
    x, y = map(int, rects[1].center + (60, 0))
    assert wide.game.render(800, 600)[y, x, :3].tolist() == [255, 0, 0]
    wide.do("move_mouse", x, y)
    wide.do("scroll", 2)
    wide.do("click", x, y)
    assert menu.index == 497


def test_a_list_is_scrolled_by_its_bar(wide):
    menu = dropdown(wide, 50, anchor="top")
    wide.do("click", *menu.rect.center)
    first = menu.option_rect("Level 0")
    wide.drag((first.right - 5, first.y + 10), (0, 600))
    wide.do("click", *first.center)
    assert menu.index == 50 - 8


@pytest.mark.parametrize(
    ("keys", "index"),
    [
        ("enter down down up enter", 1),
        ("pad_a pad_down pad_right_bumper pad_a", 9),
        ("space end down space", 19),
        ("enter down escape", 0),
        ("pad_a pad_down pad_b", 0),
        ("enter down tab", 0),
    ],
)
def test_keys_choose_from_a_dropdown(wide, keys, index):
    menu, seen = dropdown(wide, 20, autofocus=True, anchor="top"), []
    wide.scene.events.action.add(seen.append)
    wide.keys(*keys.split())
    assert (menu.index, menu.open, menu.focused, seen) == (index, False, True, [])


def test_typing_finds_an_option(wide):
    menu = wide.add(fl.Dropdown(["Dutch", "English", "Estonian", "French"], placeholder="Choose"))
    assert (menu.value, menu.index) == ("", -1)
    for typed, found in ("es", "Estonian"), ("ee", "Estonian"), ("f", "French"):
        wide.do("click", *menu.rect.center)
        wide.do("type", typed)
        wide.keys("enter")
        assert menu.value == found


def test_the_arrows_visit_each_row_of_a_form(wide):
    form = wide.add(fl.Panel(layout="column"))
    rows = fl.Slider(autofocus=True), fl.Checkbox(), fl.TextInput(), fl.Dropdown(), fl.Button()
    for row in rows:
        wide.add(row, form).anchor = "left"
    for key, order in ("down", rows[1:]), ("left_shift+tab", rows[-2::-1]), ("pad_down", rows[1:]):
        for row in order:
            wide.keys(key)
            assert row.focused


def test_a_tooltip_waits_and_stays_in_the_window(screen):
    screen.scene.paused, screen.scene.theme.size = True, 10
    icon = screen.add(fl.Picture(color="black", anchor="bottom_right", tooltip="A key", width=20))
    screen.do("move_mouse", 180, 80)
    screen.game.advance(0.4)
    assert not icon.tooltip_shown and not screen.picture().any()
    screen.game.advance(0.1)
    left, top, right, bottom = screen.ink()
    assert icon.tooltip_shown and 160 < left < right < 200 and 50 < top < bottom < 80
    screen.game.input.click(180, 80)
    screen.game.step()
    assert screen.game.input.pressed("fire"), "a tooltip makes nothing solid"
    screen.game.step(60)
    assert not icon.tooltip_shown and not screen.picture().any()


def test_the_focus_shows_a_tooltip_too(wide):
    button = wide.add(fl.Button(tooltip="Starts the game"))
    wide.keys("tab")
    wide.game.step(31)
    assert button.tooltip_shown
    button.enabled = False
    wide.game.step()
    assert not button.tooltip_shown


def test_a_saved_game_keeps_values_and_sends_no_change(tmp_path):
    script = """
        import footlight as fl
        class Form(fl.ScriptBase):
            changes: int = 0
            def on_start(self):
                form = self.scene.add(fl.Panel(name="form", layout="column", scroll=True, height=90))
                for new in fl.Slider(), fl.Checkbox(), fl.TextInput(name="text"):
                    self.scene.add(new, form).event("change").add(self.count)
            def count(self, value):
                self.changes += 1
    """
    write(tmp_path, {"f.py": script, "main.scene.yaml": "entities: [{name: F, scripts: [f.py]}]"})
    with fl.Engine(tmp_path) as game:
        for key in "tab", "right", "tab", "space", "tab":
            game.input.tap(key)
            game.step(2)
        game.input.type("Ann")
        game.input.tap("left")
        game.step(2)
        offset = game.scene.find("form").scroll_offset
        scene = save_and_load(game)
        game.input.type("a")
        game.step()
        assert [child.value for child in scene.find("form").children] == [0.05, True, "Anan"]
        assert scene.find("form").scroll_offset == offset and offset.y > 0
        [form] = scene.world.scripts.attached[scene.row_of(scene.find("F"))]
        assert form.script.changes == 6


def test_contradictions_are_located_and_mended_by_a_reload(tmp_path):
    text = """entities:
      - {name: A, slider: {min: 5, max: 2}}
      - {name: B, dropdown: {options: [Low, High], value: Hihg}}
      - {theme: {reference_size: 720}}
    """
    (file := tmp_path / "main.scene.yaml").write_text(text, "utf-8")
    with fl.Engine(tmp_path, on_diagnostic=None) as game:
        heard = []
        game.scene.find("B").event("change").add(heard.append)
        game.step()
        assert sorted(fault.line for fault in game.diagnostics) == [2, 3, 4]
        said = CliRunner().invoke(footlight, ["check", str(tmp_path)]).output
        assert "did you mean 'High'?" in said and "0 errors and 3 warnings" in said
        mended = text.replace("Hihg", "High").replace("max: 2", "max: 9")
        file.write_text(mended.replace("720", "[1280, 720]"), "utf-8")
        game.reload()
        game.step()
        assert not game.diagnostics and heard == ["High"]


@pytest.mark.parametrize("seed", range(4))
def test_no_input_breaks_controls_whose_handlers_change_them(wide, seed):
    choose, input = random.Random(seed).choice, wide.game.input
    panel, controls = wide.add(fl.Panel(layout="grid", scroll=True, height=200)), []
    makers = fl.Slider, fl.Checkbox, fl.Button, fl.TextInput, lambda **k: fl.Dropdown([*"abc"], **k)
    keys = "tab enter space escape left right up down backspace end page_down pad_a pad_up pad_x"
    events = "change", "submit", "focus", "blur", "press", "click", "pointer_down", "pointer_leave"

    def meddle(control):
        if control.alive and (what := choose(range(30))) < 5:
            fields = ("visible", False), ("disabled", True), ("parent", None), ("focused", False)
            setattr(control, *fields[what]) if what < 4 else control.destroy()

    for _ in range(300):
        controls[:] = [c for c in controls if c.alive and c.visible and not c.disabled]
        while len(controls) < 8:
            controls.append(new := wide.add(choose(makers)(tooltip="Tip"), panel))
            for event in events:
                new.event(event).add(lambda *_, new=new: meddle(new))
        input.move_mouse(*choose(controls).rect.center + (choose((0, 40)), choose((0, 60))))
        choose((input.hold, input.release))("mouse_left")
        choose((input.hold, input.tap))(choose(keys.split()))
        input.type(choose(("", "a", "א\u0301")))
        input.scroll(choose((0, 1, -1)))
        wide.game.advance(choose((0.01, 0.6)))
        wide.overlays()


def test_a_list_keeps_to_its_viewport_and_goes_with_it(wide):
    wide.scene.theme.reference_size = 1600, 1200
    camera = wide.add(fl.Camera(viewport=(0.5, 0, 0.5, 0.5), pipeline="classic"))
    menu = dropdown(wide, 30, camera, anchor="bottom_right")
    wide.do("click", *menu.rect.center)
    rect = menu.option_rect("Level 20")
    assert rect.x == menu.rect.x > 400 and 0 < rect.y < rect.bottom < menu.rect.y < 300
    wide.scene.theme.accent = "red"
    assert wide.game.render(800, 600)[int(rect.center.y), int(rect.right - 20), :3].tolist() == [
        255,
        0,
        0,
    ]
    camera.destroy()
    wide.game.step()
    assert not wide.picture().any()
