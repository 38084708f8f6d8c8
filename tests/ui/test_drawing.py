import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from pytest import approx

import footlight as fl
from footlight.engine.previews import show
from footlight.ui.components import ANCHOR_POINTS

CLEAR = (0, 0, 0, 0)
PLAIN = {"border": 0, "shadow": CLEAR}
RED, GREEN, BLUE = np.eye(3, dtype=int) * 255


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_a_panel_covers_exactly_its_pixels(screen, scale, pipeline):
    screen.game.pipeline = pipeline
    group = screen.add(fl.Panel(CLEAR, opacity=0.5))
    screen.add(fl.Panel((1, 0.4, 0), width=40, height=20, radius=0, **PLAIN), group)
    expected = np.zeros((100 * scale, 200 * scale, 3))
    expected[40 * scale : 60 * scale, 80 * scale : 120 * scale] = (128, 51, 0)
    assert np.abs(screen.picture(scale) - expected).max() <= 1


def test_round_corners_and_a_border(screen):
    panel = screen.add(fl.Panel("white", width=80, height=60, radius=20, **PLAIN))
    assert screen.picture()[..., 0].sum() / 255 == approx(80 * 60 - (4 - np.pi) * 400, abs=12)
    panel.border, panel.border_color = 3, "red"
    assert screen.picture()[50, 59:65, 1].tolist() == [0, 0, 0, 0, 255, 255]
    assert screen.picture()[50, 59:65, 0].tolist() == [0, 255, 255, 255, 255, 255]


def test_order_decides_what_is_in_front(screen):
    red = screen.add(fl.Picture(color="red"))
    screen.add(fl.Picture(color="blue"))
    assert (screen.picture()[50, 100] == BLUE).all()
    red.order = 1
    assert (screen.picture()[50, 100] == RED).all()


def test_a_picture_is_texel_for_pixel_and_reloads(screen):
    texels = np.random.default_rng(0).integers(0, 256, (6, 8, 3))
    screen.image("a.png", texels)
    picture = screen.add(fl.Picture("a.png", anchor="top_left"))
    assert (screen.picture()[16:22, 16:24] == texels).all()
    screen.image("a.png", texels[:4])
    screen.game.reload()
    picture.flip_x = True
    assert (screen.picture()[16:20, 16:24] == texels[:4, ::-1]).all()


def test_an_enlarged_sprite_shows_nothing_of_its_neighbours(screen):
    screen.image("a.png", np.array([[RED, GREEN, BLUE]]).repeat(2, 0).repeat(2, 1))
    sprite = screen.add(fl.Sprite("a.png", columns=3, fps=60, width=20))
    for color in (RED, GREEN, BLUE):
        assert (screen.picture()[40:60, 90:110] == color).all()
        screen.game.step()
    assert sprite.frame == 0


def test_nine_slices_keep_their_edges(screen):
    texels = np.arange(27).reshape(3, 3, 3) * 9
    screen.image("a.png", texels.repeat(2, 0).repeat(2, 1))
    screen.add(fl.Panel(image="a.png", slices=2, filter="pixels", width=40, height=20))
    expected = texels.repeat((2, 16, 2), 0).repeat((2, 36, 2), 1)
    assert (screen.picture()[40:60, 80:120] == expected).all()


def test_a_buttons_looks(screen):
    colors = {"hover_color": "lime", "pressed_color": "blue", "disabled_color": "white"}
    button = screen.add(fl.Button(color="red", **colors))
    seen = [screen.picture()[50, 100]]
    for action in (("move_mouse", 100, 50), ("hold", "mouse_left")):
        screen.do(*action)
        seen.append(screen.picture()[50, 100])
    button.disabled = True
    seen.append(screen.picture()[50, 100])
    assert np.array_equal(seen, [RED, GREEN, BLUE, (255, 255, 255)])


@pytest.mark.parametrize("anchor", ANCHOR_POINTS)
def test_a_buttons_label_lies_where_a_text_would(screen, anchor):
    look = {"size": 20, "anchor": anchor, "margin": 7, "offset": (3, -2), "shadow": CLEAR}
    text = screen.add(fl.Text("Go", color="white", **look))
    expected, text.visible = screen.ink(2), False
    look = {"width": 200, "height": 100, "padding": 7, "color": "black", "border": 0}
    button = screen.add(fl.Button("Go", size=20, text_color="white", **look))
    screen.picture(2)
    button.text_anchor, button.text_offset = anchor, (3, -2)
    assert screen.ink(2) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("scale", [1, 2, 4])
def test_text_is_as_pillow_draws_it_at_the_pictures_density(screen, scale):
    screen.add(fl.Text("Hinge 48", size=20, anchor="top_left", shadow=CLEAR))
    large = Image.new("L", (3200, 1600))
    baseline = round((16 + 20 * 0.97) * scale) * 16 // scale
    ImageDraw.Draw(large).text((256, baseline), "Hinge 48", 255, ImageFont.load_default(320), "ls")
    expected = np.asarray(large.reduce(16 // scale), float)
    drawn = screen.picture(scale)[..., 0]
    assert drawn.sum() == approx(expected.sum(), rel=0.06)
    assert np.abs(drawn - expected).sum() < 0.25 * expected.sum()


@pytest.mark.parametrize(("align", "middle"), [("left", 27), ("center", 100), ("right", 173)])
def test_alignment(screen, align, middle):
    screen.add(fl.Text("H", size=20, width=160, align=align, shadow=CLEAR))
    left, _, right, _ = screen.ink()
    assert (left + right) / 2 == approx(middle, abs=1)


def test_an_outline_surrounds_the_letters(screen):
    text = screen.add(fl.Text("H", size=40, shadow=CLEAR, outline_color="red"))
    before = screen.ink()
    text.outline = 3
    assert np.subtract(screen.ink(), before) == approx((-3, -3, 3, 3), abs=1)


def test_an_unchanged_interface_is_not_built_again(screen):
    menu = screen.add(fl.Panel(layout="column"))
    score = screen.add(fl.Text("10"), menu)
    screen.add(fl.Button("Go"), menu)
    first = screen.overlays()
    score.text = "10"
    screen.add(fl.Mesh())
    screen.game.step()
    assert screen.overlays() is first and len(first) == 1
    revision, score.text = first[0].mesh.revision, "11"
    assert screen.overlays()[0].mesh is first[0].mesh and first[0].mesh.revision == revision + 1


def test_ever_new_sizes_do_not_fill_the_atlas(screen):
    text = screen.add(fl.Text("WM", wrap=False))
    for size in range(200, 300):
        text.size = size
        [overlay] = screen.overlays()
    image = overlay.material.passes[0].surface.stages[0].texture.image
    assert image.width * image.height <= 2048 * 1024


def test_faults_name_the_line_and_go_with_their_element(screen):
    screen.font("real.ttf")
    (screen.folder / "bad.ttf").write_text("no font")
    texts = [
        screen.game.scene.add(fl.Text("a", font="rael.ttf")),
        screen.game.scene.add(fl.Text("a", font="bad.ttf")),
        screen.game.scene.add(fl.Text("a\U000e0fff\ud800\0", font="real.ttf")),
    ]
    assert len(screen.overlays()[0].mesh.triangles) >= 12
    misspelt, broken, lacking = screen.game.diagnostics
    assert (misspelt.file, misspelt.fix) == (__file__, "did you mean 'real.ttf'?")
    assert (broken.file, broken.code) == ("bad.ttf", "syntax")
    assert (lacking.file, lacking.code) == (__file__, "missing-glyph")
    texts[2].text = "a"
    screen.overlays()
    assert lacking not in screen.game.diagnostics


@pytest.mark.parametrize(
    ("text", "size"), [("x" * 50_001, 24), ("MW@OQ", 400)], ids=["long", "big"]
)
def test_text_past_a_limit_is_reported(screen, monkeypatch, text, size):
    monkeypatch.setattr("footlight.text.glyphs.MAX_ATLAS_SIDE", 512)
    screen.add(fl.Text(text, size=size, wrap=False))
    screen.overlays()
    assert [fault.code for fault in screen.game.diagnostics] == ["limit"]


def test_a_font_file_can_be_viewed(screen):
    screen.font("real.ttf")
    show(screen.game, screen.game.library.find("real.ttf"))
    assert (screen.picture(2)[..., 0] > 200).sum() > 300


def test_statistics_count_only_the_triangles_that_show(screen):
    screen.image("dot.png", np.full((2, 2, 3), 255))
    pictures = [screen.add(fl.Picture("dot.png", width=9)) for _ in range(5)]
    for change, shown in (lambda: None, 5), (pictures[0].destroy, 4):
        change()
        screen.picture()
        assert screen.game.stats.triangles == 2 * shown
    text = screen.add(fl.Text("abcdefgh"))
    for text.text in "abcdefghijkl", "abcdefghij":
        screen.picture()
        assert screen.game.stats.triangles == 8 + 4 * len(text.text)  # With shadows.
