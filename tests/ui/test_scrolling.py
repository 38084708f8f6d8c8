"""Clipping, scrolling and grids."""

import numpy as np
import pytest

import footlight as fl

BARE = {"color": "black", "border": 0, "padding": 0, "gap": 0}
CORNER = {"anchor": "top_left", "margin": 0}


def long_list(screen, count=30, parent=None, **fields):
    panel = fl.Panel(**{"scroll": True, "layout": "column", "height": 200, "gap": 10, **fields})
    screen.add(panel, parent)
    return panel, [screen.add(fl.Button(height=40), panel) for _ in range(count)]


def inside(element, panel):
    return panel.rect.y <= element.rect.y and element.rect.bottom <= panel.rect.bottom


@pytest.mark.parametrize("scale", [1, 2])
def test_nested_panels_show_just_their_part_of_a_picture(screen, scale):
    texels = np.random.default_rng(0).integers(0, 256, (100, 120, 3))
    outer = screen.add(fl.Panel(clip=True, width=70, height=60, offset=(20, 10), **BARE, **CORNER))
    inner = screen.add(fl.Panel(clip=True, width=90, height=30, x=9, y=5, **BARE, **CORNER), outer)
    picture = screen.add(fl.Picture(fl.Image.from_array(texels), filter="pixels", **CORNER), inner)
    for left, top in (7, 11), (30, 0), (0, 0):
        picture.position, expected = (-left, -top, 0), np.zeros((100, 200, 3))
        expected[15:45, 29:90] = texels[top : top + 30, left : left + 61]
        assert (screen.picture(scale) == expected.repeat(scale, 0).repeat(scale, 1)).all()
    outer.clip = inner.clip = False
    assert (screen.picture()[15:, 29:149] == texels[:85]).all()


def test_a_rotated_panel_clips_drawing_and_clicks_alike(screen):
    panel = screen.add(fl.Panel(clip=True, width=60, height=60, rotation=(0, 0, 45), **BARE))
    heard = screen.listen(screen.add(fl.Picture(width=300, height=300), panel), "click")
    y, x = np.mgrid[:100, :200] + 0.5
    beyond, lit = abs(x - 100) + abs(y - 50) - 30 * 2**0.5, screen.picture()[..., 0]
    assert (lit[beyond < -1.5] == 255).all() and not lit[beyond > 1.5].any()
    for point in (138, 50), (125, 75):
        screen.do("click", *point)
    assert heard == ["click"]


def test_the_wheel_scrolls_to_the_ends_and_hidden_rows_take_no_clicks(wide):
    panel, rows = long_list(wide)
    heard, top = wide.listen(rows[5], "click"), rows[0].rect.y
    assert panel.scroll_range == (0, 30 * 50 - 10 + 40 - 200)
    wide.game.input.click(*rows[5].rect.center)
    wide.game.step()
    assert wide.game.input.pressed("fire") and not heard
    wide.do("move_mouse", 400, 300)
    for notches, offset in (-3, 180), (-100, 1330), (1, 1270), (100, 0):
        wide.do("scroll", notches)
        assert panel.scroll_offset == (0, offset) and rows[0].rect.y == top - offset
    rows[5].scroll_into_view()
    wide.do("click", *rows[5].rect.center)
    assert heard == ["click"]


def test_the_offset_follows_the_content(wide):
    panel, rows = long_list(wide, 10, scroll_offset=(0, 1e9))
    last = wide.add(fl.Button(height=40), panel)
    assert last.rect.bottom == panel.rect.bottom - 20
    for row in rows[2:]:
        row.visible = False
    assert panel.scroll_offset == panel.scroll_range == (0, 0)


def test_with_no_height_it_grows_up_to_the_window(wide):
    assert [long_list(wide, n, height=None)[0].rect.height for n in (2, 30)] == [130, 600 - 32]


def test_a_centred_child_is_scrolled_from_its_top(wide):
    panel = wide.add(fl.Panel(scroll=True, width=200, height=100))
    child = wide.add(fl.Picture(width=50, height=400), panel)
    assert child.rect.y == panel.rect.y + 20 and panel.scroll_range == (0, 340)


def test_the_inner_panel_scrolls_first_and_a_row_sideways(wide):
    outer = wide.add(fl.Panel(scroll=True, layout="column", height=300))
    inner, _ = long_list(wide, 4, outer, layout="row", width=700, height=100)
    wide.add(fl.Picture(height=500, width=10), outer)
    wide.do("move_mouse", *inner.rect.center)
    for offsets in (60, 0), (90, 0), (90, 60):
        wide.do("scroll", -1)
        assert (inner.scroll_offset.x, outer.scroll_offset.y) == offsets


def test_the_bar_is_dragged_and_lies_over_the_rows(wide):
    panel, rows = long_list(wide, padding=0)
    heard, (x, y) = wide.listen(rows[0], "press"), (panel.rect.right - 6, panel.rect.y + 20)
    assert wide.game.render(800, 600)[int(y), int(x), 0] > 100
    wide.drag((x, y), (0, y + 80))
    assert panel.scroll_offset.y == pytest.approx(panel.scroll_range.y / 2) and not heard
    wide.drag((x, y + 80), (x, 900))
    assert panel.scroll_offset == panel.scroll_range


def test_the_focus_walks_through_a_list_before_it_leaves(wide):
    menu = wide.add(fl.Panel(layout="column", gap=0))
    panel, rows = long_list(wide, 12, menu)
    back, rows[0].focused = wide.add(fl.Button(), menu), True
    for row in rows[1:]:
        wide.keys("pad_down")
        assert row.focused and inside(row, panel)
    wide.keys("pad_down")
    assert back.focused
    panel.scroll_offset = 0, 0
    wide.keys("pad_up")
    assert rows[3].focused, "the last that shows"
    for key, row in ("page_down", 7), ("home", 0), ("end", 11), ("left_shift+tab", 10):
        wide.keys(key)
        assert rows[row].focused and inside(rows[row], panel)


def test_a_panel_of_text_is_scrolled_by_keys_and_the_right_stick(wide):
    panel = wide.add(fl.Panel(scroll=True, height=200))
    wide.add(fl.Text("line\n" * 100), panel)
    wide.keys("tab", "down", "page_down")
    wide.game.input.hold("pad_right_y", -1)
    wide.game.advance(0.1)
    assert panel.scroll_offset.y == pytest.approx(60 + 180 + 90)
    assert not wide.game.input.vector("look")


def test_a_still_list_is_not_drawn_again(wide):
    _, rows = long_list(wide)
    rows[9].focused = True
    wide.game.runtime.size = 200, 100
    wide.game.step()
    overlays = wide.overlays()
    wide.game.step(60)
    assert wide.overlays() is overlays and len(overlays) == 1


def test_a_grid_is_a_table(wide):
    grid = wide.add(fl.Panel(layout="grid", columns=2, padding=5, gap=2, **CORNER))
    sizes = (30, 10), (20, 20), (10, 8), (40, 6), (30, 4)
    cells = [wide.add(fl.Picture(width=w, height=h), grid) for w, h in sizes]
    cells[2].anchor = "right"
    assert [cell.rect[:2] for cell in cells] == [(5, 10), (47, 5), (25, 27), (37, 28), (5, 37)]
    assert grid.rect[2:] == (82, 46)
    cells[0].visible = False
    assert [cell.rect[:2] for cell in cells[1:]] == [(15, 5), (67, 11), (5, 27), (47, 28)]


@pytest.mark.parametrize(("width", "columns"), [(None, 4), (100, 3), (99, 2), (5, 1)])
def test_a_grid_has_as_many_columns_as_fit(wide, width, columns):
    grid = wide.add(fl.Panel(layout="grid", width=width, padding=0, gap=5))
    cells = [wide.add(fl.Picture(width=30, height=30), grid) for _ in range(10)]
    assert len({cell.rect.x for cell in cells}) == columns


def test_percentages_in_a_grid_are_of_the_cell(wide):
    for width, expected in (210, 100), (None, 240):
        grid = wide.add(fl.Panel(layout="grid", columns=2, width=width, padding=0, gap=10))
        cells = [wide.add(fl.Slider(width="100%"), grid) for _ in range(3)]
        assert [cell.rect.width for cell in cells] == [expected] * 3
        assert cells[1].rect.x == cells[0].rect.right + 10
