import numpy as np
import pytest
from pytest import approx

from footlight.engine.previews import show

UNIT = "texture_unit {;texture a.png;filtering none;}"
MATERIAL = "material M { technique { pass {;diffuse 1 0 0;" + UNIT + "} } }"
TEXELS = np.arange(27).reshape(3, 3, 3) * 9 + 10
FONT = "font F {;type image;source f.png;glyph A 0 0 0.25 1;glyph u66 0.25 0 1 1;}"
TEXT = "metrics_mode pixels;left 100;top 10;font_name F;char_height 8;"


def write(screen, name, text):
    (screen.folder / name).write_text(text.replace(";", "\n"), "utf-8")


def overlay(screen, body, kind="Panel", font=FONT):
    screen.image("a.png", TEXELS)
    screen.image("f.png", np.full((8, 16, 3), 255))
    write(screen, "a.material", MATERIAL)
    write(screen, "a.fontdef", font)
    write(screen, "a.overlay", f"overlay O {{;overlay_element P {kind} {{;{body};}};}}")
    return screen.game.scene.instantiate("O")


@pytest.mark.parametrize(
    ("settings", "rect"),
    [
        ("", (0, 0, 200, 100)),
        ("left 0.1;top 0.2;width 0.5;height 0.25", (20, 20, 100, 25)),
        (
            "metrics_mode pixels;horz_align right;vert_align center;left -30;width 9",
            (170, 50, 9, 1),
        ),
        ("metrics_mode relative_aspect_adjusted;left 1000;width 5000;height 5000", (10, 0, 50, 50)),
    ],
)
def test_metrics_modes(screen, settings, rect):
    assert overlay(screen, settings).find("P").rect == approx(rect)


def test_a_child_is_placed_in_its_parent_but_measured_by_the_view(screen):
    child = "overlay_element C Panel {;horz_align center;vert_align bottom;width 0.1;height 0.1;}"
    top = overlay(screen, f"left 0.1;width 0.5;height 0.5;{child}")
    assert top.find("C").rect == approx((70, 50, 20, 10))


def test_a_border_panel_pixel_for_pixel(screen):
    names = [
        "topleft",
        "top",
        "topright",
        "left",
        "-",
        "right",
        "bottomleft",
        "bottom",
        "bottomright",
    ]
    cells = [(n % 3 / 3, n // 3 / 3, (n % 3 + 1) / 3, (n // 3 + 1) / 3) for n in range(9)]
    keys = ["uv_coords" if name == "-" else f"border_{name}_uv" for name in names]
    uvs = ";".join(
        f"{key} {' '.join(map(str, cell))}" for key, cell in zip(keys, cells, strict=True)
    )
    size = "metrics_mode pixels;width 30;height 20;border_size 1 2 3 4"
    overlay(screen, f"{size};material M;border_material M;{uvs}", "BorderPanel")
    expected = np.zeros((100, 200, 3))
    expected[:20, :30] = TEXELS.repeat((3, 13, 4), 0).repeat((1, 27, 2), 1)
    assert (screen.picture() == expected).all()


def test_tiling_and_transparent(screen):
    top = overlay(screen, "metrics_mode pixels;width 6;height 9;material M;tiling 0 2 3")
    assert (screen.picture()[:9, :6] == np.tile(TEXELS, (3, 2, 1))).all()
    top.destroy()
    write(
        screen, "a.overlay", "overlay O {;overlay_element P Panel {;material M;transparent on;};}"
    )
    screen.game.reload()
    screen.game.scene.instantiate("O")
    assert not screen.picture().any()


@pytest.mark.parametrize(("alignment", "left"), [("left", 100), ("center", 89), ("right", 78)])
def test_an_image_font(screen, alignment, left):
    settings = (
        f'caption "A B";space_width 6;alignment {alignment};colour_top 1 0 0;colour_bottom 0 0 1'
    )
    overlay(screen, f"overlay_element T TextArea {{;{TEXT}{settings};}}")
    expected = np.zeros((100, 200, 3))
    down = (np.arange(8)[:, None, None] + 0.5) / 8
    for start, end in ((0, 4), (10, 22)):
        expected[10:18, left + start : left + end] = 255 * (
            (1 - down) * (1, 0, 0) + down * (0, 0, 1)
        )
    assert np.abs(screen.picture() - expected).max() <= 1


def test_char_height_is_the_cell_of_a_truetype_font(screen):
    screen.font("a.ttf")
    font = "font F {;source a.ttf;size 60;resolution 96;code_points 72-72;}"
    overlay(screen, f"overlay_element T TextArea {{;{TEXT}char_height 40;caption H;}}", font=font)
    assert screen.ink()[1::2] == approx((10, 50), abs=1)


def test_what_is_not_drawn_is_reported(screen):
    font = "font F {;source gone.ttf;antialias_colour true;}"
    overlay(screen, f"caption x;overlay_element T TextArea {{;{TEXT}caption H;}}", font=font)
    faults = {(d.file, d.line, d.code) for d in screen.game.diagnostics}
    assert faults == {
        ("a.overlay", 3, "ignored"),
        ("a.fontdef", 2, "missing-asset"),
        ("a.fontdef", 3, "ignored"),
    }
    assert screen.picture().any()


def test_a_shown_overlay_follows_its_file(screen):
    body = "metrics_mode pixels;material M;height 3;width "
    overlay(screen, body + "3")
    show(screen.game, screen.game.library.find("a.overlay"))
    assert (screen.picture()[:3, :3] == TEXELS).all()
    write(screen, "a.overlay", f"overlay O {{;overlay_element P Panel {{;{body}6;}};}}")
    screen.game.reload()
    assert (screen.picture()[:3, :6] == TEXELS.repeat(2, 1)).all()
