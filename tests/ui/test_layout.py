import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import footlight as fl
from footlight.scene.prefabs import component_data
from footlight.text.typesetting import Typesetter
from footlight.ui.theme import BUILT_IN_FONT

TYPESETTER = Typesetter()


@pytest.mark.parametrize(
    ("keywords", "corner"),
    [
        ({}, (80, 40)),
        ({"anchor": "top_left"}, (16, 16)),
        ({"anchor": "bottom_right", "margin": 0}, (160, 80)),
        ({"anchor": "top", "offset": (5, "10%")}, (85, 26)),
        ({"anchor": "left", "offset": ("10vh", "10vw")}, (26, 60)),
        ({"pivot": "top_left"}, (100, 50)),
        ({"position": (3, 4, 0)}, (83, 44)),
    ],
)
def test_anchors(screen, keywords, corner):
    assert screen.add(fl.Panel(width=40, height=20, **keywords)).rect == (*corner, 40, 20)


def test_a_full_size_element_fills_the_view_and_follows_it(screen):
    cover = screen.add(fl.Panel(anchor="top_left", width="100%", height="100%"))
    assert cover.rect == (0, 0, 200, 100)
    screen.game.input.queue.append(("resize", 300, 400))
    screen.game.step()
    assert cover.rect == (0, 0, 300, 400)


def test_children_lie_within_the_padding_even_through_a_group(screen):
    frame = screen.add(fl.Panel(width=100, height=20, padding=2))
    bar = screen.add(fl.Picture(anchor="left", width="50%", height="100%"))
    bar.parent = screen.add(fl.Object(), frame)
    assert bar.rect == (52, 42, 48, 16)
    frame.scale = 2
    assert bar.rect == (4, 34, 96, 32)
    frame.rotation = (0, 0, 90)
    assert bar.rect == approx((84, 50, 32, 96), abs=1e-4)


def test_a_column_fits_its_children_and_closes_gaps(screen):
    menu = screen.add(fl.Panel(layout="column", padding=5, gap=4))
    first = screen.add(fl.Picture(width=60, height=10), menu)
    second = screen.add(fl.Picture(width=20, height=30, anchor="right"), menu)
    assert (menu.rect, first.rect, second.rect) == (
        (65, 23, 70, 54),
        (70, 28, 60, 10),
        (110, 42, 20, 30),
    )
    first.visible = False
    assert menu.rect == (85, 30, 30, 40)
    first.visible, menu.layout = True, "row"
    assert second.rect.x == first.rect.right + 4


def test_a_picture_keeps_its_proportions(screen):
    screen.image("a.png", [[0] * 8] * 2)
    assert screen.add(fl.Picture("a.png")).rect[2:] == (8, 2)
    assert screen.add(fl.Picture("a.png", height=10)).rect[2:] == (40, 10)
    assert screen.add(fl.Sprite("a.png", columns=4, width=10)).rect[2:] == (10, 10)


def test_text_wraps_at_its_width_or_else_the_view(screen):
    words = "some words " * 5
    line = screen.add(fl.Text(words, wrap=False)).rect
    wrapped = screen.add(fl.Text(words)).rect
    assert line.width > 500 and wrapped.width <= 168
    assert wrapped.height == approx(5 * line.height)
    assert screen.add(fl.Text(words, width=80)).rect.height == approx(10 * line.height)


@given(st.text("ab W-\n", max_size=40), st.floats(1.5, 9))
def test_wrapping_loses_no_letter_and_keeps_to_the_limit(text, limit):
    block = TYPESETTER.layout(text, BUILT_IN_FONT, limit, None)
    assert "".join(word for line in block.lines for word in line.text.split()) == "".join(
        text.split()
    )
    assert block.width <= limit + 0.1


def test_every_element_saves_and_loads(tmp_path):
    scene = fl.Scene()
    panel = scene.add(fl.Panel("navy", width="50%", offset=(1, "2vh"), slices=4, text="No"))
    scene.add(fl.Button("10", disabled=True, anchor="top"), panel)
    scene.add(fl.Text("a: b\n#é 'c'", size="5vh"), panel)
    scene.add(fl.Sprite("a.png", columns=2, frames=(1, 0), fps=3))
    scene.add(fl.Picture("a.png", region=(0, 0, 0.5, 1)))
    scene.save(tmp_path / "a.scene.yaml")
    loaded = fl.Scene.load(tmp_path / "a.scene.yaml")
    assert not loaded.diagnostics
    for old, new in zip(scene, loaded, strict=True):
        assert type(old) is type(new)
        assert component_data(scene.world, old._row) == component_data(loaded.world, new._row)


def test_bad_values_say_what_is_wanted():
    with pytest.raises(ValueError, match="did you mean 'top_left'"):
        fl.Text("a", anchor="topleft")
    with pytest.raises(ValueError, match="50%"):
        fl.Panel(width="50px")
    with pytest.raises(TypeError, match="on_click needs a function"):
        fl.Button("a", on_click=3)


def test_endless_nesting_is_cut_with_a_warning(screen):
    top = parent = screen.add(fl.Panel())
    for _ in range(600):
        parent = screen.add(fl.Panel(padding=0), parent)
    assert top.rect.width == 280
    assert [fault.code for fault in screen.game.diagnostics] == ["limit"]


def test_a_menu_can_be_tested_without_gl(tmp_path):
    program = (
        "import sys, footlight as fl\n"
        "scene = fl.Scene()\n"
        "button = scene.add(fl.Button('Quit', on_click=scene.quit))\n"
        "game = fl.Engine(scene)\n"
        "game.input.click(*button.rect.center)\n"
        "game.step()\n"
        "assert game.runtime.quit and 'OpenGL' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
