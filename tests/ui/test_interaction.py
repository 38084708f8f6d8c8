import footlight as fl

SMALL = {"width": 40, "height": 20}


def test_a_click_in_order(screen):
    button = screen.add(fl.Button("a", **SMALL))
    names = [
        "pointer_enter",
        "focus",
        "pointer_down",
        "press",
        "pointer_up",
        "release",
        "click",
        "pointer_leave",
    ]
    heard = screen.listen(button, *names)
    screen.do("click", 100, 50)
    assert button.hovered and fl.Widget.under_mouse(screen.scene) == button
    screen.do("move_mouse", 0, 0)
    assert heard == names and fl.Widget.under_mouse(screen.scene) is None


def test_a_script_gets_the_place(screen):
    class Target(fl.Picture):
        def on_click(self, x, y):
            self.name = f"{x:g} {y:g}"

    target = screen.add(Target(**SMALL))
    screen.do("click", 90, 45)
    assert target.name == "90 45"


def test_what_is_no_click(screen):
    button = screen.add(fl.Button("a", **SMALL))
    heard = screen.listen(button, "click")
    screen.do("click", 100, 50, "mouse_right")
    screen.do("click", 120, 50)
    screen.do("move_mouse", 100, 50)
    screen.do("hold", "mouse_left")
    assert button.pressed
    screen.do("move_mouse", 0, 0)
    screen.do("release", "mouse_left")
    for name, value in (("disabled", True), ("visible", False), ("opacity", 0)):
        setattr(button, name, value)
        screen.do("click", 100, 50)
        setattr(button, name, not value if name != "opacity" else 1)
    assert not heard
    screen.do("click", 100, 50)
    assert heard == ["click"]


def test_the_front_element_takes_it_but_plain_text_does_not(screen):
    clicks = []
    back = screen.add(fl.Button(on_click=lambda: clicks.append("back"), **SMALL))
    screen.add(fl.Button(on_click=lambda: clicks.append("front"), **SMALL))
    screen.add(fl.Text("covering", order=5))
    screen.do("click", 100, 50)
    back.order = 1
    screen.do("click", 100, 50)
    screen.add(fl.Panel(order=2))
    screen.do("click", 100, 50)
    assert clicks == ["front", "back"]


def test_events_rise_to_a_parent_but_not_past_a_button(screen):
    window = screen.add(fl.Panel(width=180, height=90))
    screen.add(fl.Panel(anchor="left", **SMALL), window)
    screen.add(fl.Button(anchor="right", disabled=True, **SMALL), window)
    heard = screen.listen(window, "click")
    screen.do("click", 50, 50)
    screen.do("click", 150, 50)
    assert heard == ["click"]


def test_a_turned_element_is_hit_where_it_shows(screen):
    heard = screen.listen(screen.add(fl.Panel(rotation=(0, 0, 45), width=80, height=6)), "click")
    screen.do("click", 120, 70)
    assert not heard
    screen.do("click", 120, 30)
    assert heard


def test_dragging_and_double_clicking(screen):
    panel = screen.add(fl.Panel(**SMALL))
    heard = screen.listen(panel, "click", "double_click", "drag_start", "drag", "drag_end")
    screen.do("move_mouse", 100, 50)
    screen.do("hold", "mouse_left")
    screen.do("move_mouse", 102, 50)
    screen.do("move_mouse", 110, 50)
    screen.do("release", "mouse_left")
    assert heard == ["drag_start", "drag", "drag_end"]
    heard.clear()
    for wait in (60, 0, 0):
        screen.do("click", 100, 50)
        screen.game.step(wait)
    assert heard == ["click", "click", "click", "double_click"]


def test_hover_follows_an_element_that_moves_under_a_still_pointer(screen):
    panel = screen.add(fl.Panel(**SMALL))
    screen.do("move_mouse", 150, 50)
    panel.x = 50
    screen.game.step()
    assert panel.hovered


def test_a_handler_may_destroy_its_button(screen):
    button = screen.add(fl.Button(**SMALL))
    button.event("press").add(button.destroy)
    button.event("press").add(lambda: screen.add(fl.Button(on_click=screen.scene.quit, **SMALL)))
    screen.do("click", 100, 50)
    assert not button.alive and not screen.game.runtime.quit and not screen.game.diagnostics


def test_keys_and_a_gamepad_work_a_menu(screen):
    menu, clicks = screen.add(fl.Panel(layout="column")), []
    for name in "abc":
        keywords = {"autofocus": name == "a", "disabled": name == "b"}
        screen.add(fl.Button(name, on_click=lambda n=name: clicks.append(n), **keywords), menu)
    screen.game.step()
    for key in ("enter", "down", "space", "down", "pad_up", "pad_a", "tab", "confirm"):
        screen.do("tap", key)
    screen.do("hold", "pad_left_y")
    screen.do("tap", "enter")
    assert "".join(clicks) == "acaca"
    menu.visible = False
    screen.do("tap", "enter")
    assert len(clicks) == 5


def test_a_clicked_button_does_not_take_the_games_keys(screen):
    heard = screen.listen(screen.add(fl.Button(**SMALL)), "click")
    screen.do("click", 100, 50)
    for key in ("space", "down", "enter"):
        screen.do("tap", key)
    assert heard == ["click"]


def test_a_sprite_plays_loops_and_ends(screen):
    sprite = screen.add(fl.Sprite(columns=4, rows=2, fps=10))
    ends, frames = screen.listen(sprite, "sprite_end"), []
    screen.game.step(6 * 9)
    assert sprite.frame == 1
    for _ in range(3):
        sprite.play((7, 5, 6), 10, loop=False)
        frames.append(sprite.frame)
        screen.game.step(6)
    screen.game.step(30)
    assert frames == [7, 5, 6] and sprite.frame == 6 and len(ends) == 1 and not sprite.playing
    sprite.play((7, 5, 6), 10, loop=False)
    screen.game.step(6)
    sprite.stop()
    screen.game.step(30)
    assert sprite.frame == 5
