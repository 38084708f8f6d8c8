import pytest

import footlight as fl

from support import write


def test_one_theme_restyles_all_that_give_no_look_of_their_own(screen):
    made = fl.Button(), fl.Checkbox(value=True), fl.ProgressBar(1), fl.Button(color="blue")
    for number, element in enumerate((*made, fl.Panel(), fl.TextInput(), fl.Dropdown(padding=0))):
        element.x, element.width, element.height = number * 28, 26, 26
        element.anchor, element.margin = "top_left", 0
        screen.add(element)
    before = screen.picture()
    looks = {"accent": "red", "panel_color": "lime", "field_color": "cyan"}
    screen.scene.theme = fl.Theme(radius=0, border=0, **looks)
    red, cyan = [255, 0, 0], [0, 255, 255]
    assert screen.picture()[1, 1:196:28].tolist() == [
        *[red] * 3,
        [0, 0, 255],
        [0, 255, 0],
        cyan,
        cyan,
    ]
    screen.scene.theme.entity.enabled = False
    assert (screen.picture() == before).all()


def test_fields_read_as_the_theme_has_them_and_a_panel_may_have_its_own(wide):
    wide.scene.theme = fl.Theme(size=30, radius=5)
    paper = wide.add(fl.Panel(theme=fl.Theme(panel_color="white", accent="yellow")))
    button, dark = wide.add(fl.Button("Go"), paper), wide.add(fl.Text("a"), paper)
    white = wide.add(fl.Text("b", color="white"), paper)
    assert (button.size, button.radius, paper.radius) == (30, 5, 6)
    assert max(*dark.color[:3], *button.text_color[:3]) < 0.2 and white.color[:3] == (1, 1, 1)
    height, paper.theme.size = button.rect.height, 60
    assert button.rect.height - 22 == pytest.approx(2 * (height - 22))
    dark.parent = None
    assert dark.color == fl.Text().color == white.color


def test_a_reference_size_scales_as_a_larger_framebuffer_does(screen):
    panel = screen.add(fl.Panel(layout="column", scroll=True, anchor="right", width=120))
    slider = screen.add(fl.Slider(width=68), panel)
    screen.add(fl.Text("Sharp text"), panel)
    doubled, rect = screen.picture(2), slider.rect
    screen.scene.theme.reference_size, screen.game.runtime.size = (200, 100), (400, 200)
    assert (screen.picture(2) == doubled).all()
    assert slider.rect == rect.scaled(2) and slider.ui_scale == 2
    screen.do("click", *slider.rect.center + (20, 0))
    assert slider.value == pytest.approx(0.75)
    screen.game.runtime.size = 1000, 200
    assert panel.rect.right == 1000 - 32 and panel.rect.width == 240


@pytest.mark.parametrize(("height", "scale"), [(299, 2), (300, 3), (50, 0.5)])
def test_pixel_art_is_enlarged_by_whole_numbers(screen, height, scale):
    panel = screen.add(fl.Panel(width=40))
    screen.scene.theme.change(reference_size=(200, 100), whole_scale=True)
    screen.game.runtime.size = 1000, height
    assert panel.rect.width == 40 * scale


def test_scenes_share_a_theme_as_a_prefab_that_reloads(screen):
    screen.font("own.ttf")
    write(screen.folder, {"look.prefab.yaml": "entities: [{theme: {size: 10, font: own.ttf}}]"})
    screen.add(fl.Object(prefab="look.prefab.yaml"))
    box = screen.add(fl.Checkbox("On"))
    width = box.rect.width
    write(screen.folder, {"look.prefab.yaml": "entities: [{theme: {size: 20.0, font: no.ttf}}]"})
    screen.game.reload()
    assert box.rect.width == pytest.approx(2 * width)
    assert [fault.where.line for fault in screen.game.diagnostics] == [1]


def test_a_disabled_button_is_legible_whatever_the_accent(screen):
    screen.add(fl.Button("Load", disabled=True))
    under_blue = screen.picture()
    screen.scene.theme = fl.Theme(accent="yellow")
    assert (screen.picture() == under_blue).all()


@pytest.mark.parametrize("side", [3, 5, 7])
def test_a_centred_square_whose_edges_lie_on_half_pixels_keeps_its_size(screen, side):
    screen.add(fl.Picture(width=side, height=side, offset=(0, 1)))
    left, top, right, bottom = screen.ink()
    assert (right - left, bottom - top) == (side, side)
