"""Text in the world."""

import numpy as np
import pytest
from pixel_art import drawn, noise, shot, stage
from saved_games import save_and_load

import footlight as fl
from footlight.assets.font import Font
from footlight.text.typesetting import Typesetter


def ink(pixels):
    return pixels[..., 0] / 255


def glyph_area(letter):
    """Return the share of an em square that the font's own rasterizer covers."""
    [(face, [id], _, _)] = Typesetter().layout(letter, Font(), None, None).lines[0].runs
    return face.coverage(id, 200, (50, 220), (300, 300)).sum() / 255 / 200**2


@pytest.mark.parametrize("pixels", [10, 40, 200])
def test_a_letter_has_its_true_area_and_a_thin_edge_at_any_size(pixels):
    scene = stage(fl.Text3D("O", size=4), whole_scale=False)
    shown = ink(drawn(scene, pixels))
    assert shown.mean() == pytest.approx(glyph_area("O"), rel=0.06)
    # Its two contours are about four ems long together.
    assert ((shown > 0.05) & (shown < 0.95)).sum() < 5 * pixels


def test_an_outline_surrounds_the_letters_and_covers_none():
    text = fl.Text3D("III", size=3, color="red", outline_color="lime")
    with fl.Engine(stage(text)) as game:
        plain = shot(game, 80)
        text.outline = 0.1
        outlined = shot(game, 80)
    assert np.array_equal(plain[..., 0], outlined[..., 0])
    widths = [
        pixels.max(axis=2).max(axis=0).sum() / 255
        for pixels in (plain.swapaxes(0, 1), outlined.swapaxes(0, 1))
    ]
    assert widths[1] - widths[0] == pytest.approx(2 * 0.1 * 3 * 20, abs=1)


def test_lines_break_and_align_around_the_pivot():
    text = fl.Text3D("mmm i", size=0.7, width=2, align="left", pivot=(0, 1))
    shown = drawn(stage(text), 64).any(axis=2)
    assert not shown[:32].any() and not shown[:, :32].any()
    assert shown[32:45, 50:].any() and shown[47:, 32:37].any() and not shown[47:, 38:].any()


def test_changes_replan_nothing_and_new_letters_show(tmp_path):
    texts = [
        fl.Text3D(str(n), billboard="camera", outline=0.05, size=2, name=str(n)) for n in range(20)
    ]
    with fl.Engine(stage(*texts), root=tmp_path) as game:
        shot(game)
        revision = (planner := game.renderer.geometry.planner).revision
        for text in texts:
            text.text = "W"
        after = shot(game, 32)
        assert (planner.revision, game.stats.draw_calls) == (revision, 2)
        assert save_and_load(game).find("3").text == "W"
        assert after.any() and np.array_equal(shot(game, 32), after)


def test_letters_on_a_second_page_show(monkeypatch):
    def text():
        return stage(fl.Text3D("abcdefgh", size=0.8, outline=0.1, outline_color="red"))

    whole = drawn(text(), 64).astype(int)
    monkeypatch.setattr("footlight.graphics2d.text.atlas.PAGE_SIDE", 128)
    assert abs(drawn(text(), 64) - whole).max() <= 8


def test_an_image_font_shows_its_cells():
    art = noise(8, 4)
    font = Font(image=fl.Image.from_array(art), cells={"a": (0, 0, 0.5, 1), "b": (0.5, 0, 1, 1)})
    pixels = drawn(stage(fl.Text3D("ba", font=font, size=1)))
    assert np.array_equal(pixels[6:10, 4:12], np.roll(art, 4, axis=1))


def test_a_missing_letter_or_font_is_reported_until_it_is_changed():
    with fl.Engine(stage(text := fl.Text3D("\U0010fffd", font="gone.ttf"))) as game:
        shot(game)
        assert [(d.code, d.file) for d in game.diagnostics] == [
            ("missing-asset", __file__),
            ("missing-glyph", __file__),
        ]
        text.text = ""
        assert not shot(game).any() and [d.code for d in game.diagnostics] == ["missing-asset"]
