"""Line breaking, direction and font fallback, with fonts made here in place of the system's.

Each glyph is a box on the baseline, one em apart, that is known by its height.
"""

import operator
from io import BytesIO
from itertools import accumulate

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables.sbixGlyph import Glyph
from fontTools.ttLib.tables.sbixStrike import Strike
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from uniseg.graphemecluster import grapheme_clusters
from uniseg.linebreak import line_break_boundaries

import footlight as fl
from footlight.assets import system_fonts
from footlight.assets.font import Font
from footlight.text import segmentation
from footlight.text.bidi import embedding_levels, visual_order
from footlight.text.typesetting import Typesetter
from footlight.ui.theme import BUILT_IN_FONT

from support import SYMLINKS

SIZE = 20
TYPESETTER = Typesetter()
ALEF, BET, BEH, WOMAN, ROCKET, JOINER = "\u05d0", "\u05d1", "\u0628", "👩", "🚀", "\u200d"


def box_font(heights, features=""):
    """Return a font's builder. `heights` are in twentieths of an em, by character or glyph name."""
    names = {key: key if len(key) > 1 else f"u{ord(key):X}" for key in (".notdef", *heights, " ")}
    glyphs = {}
    for key, name in names.items():
        pen = TTGlyphPen(None)
        if height := 50 * heights.get(key, key == ".notdef"):
            pen.moveTo((100, 0))
            for point in (100, height), (900, height), (900, 0):
                pen.lineTo(point)
            pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(key): name for key, name in names.items() if len(key) == 1})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 100)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    if features:
        builder.addOpenTypeFeatures(features)
    return builder


@pytest.fixture
def installed(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("fonts")
    monkeypatch.setattr(system_fonts, "font_folders", lambda: [folder])
    joining = "feature init {sub u628 by first;} init; feature fina {sub u628 by last;} fina;"
    box_font({"日": 4, "本": 5}).save(folder / "Japanese.ttf")
    box_font({ALEF: 6, BET: 7, BEH: 8, "first": 9, "last": 10}, joining).save(folder / "Near.ttf")
    (folder / "Broken.ttf").write_text("no font")
    if SYMLINKS:
        (folder / "Gone.ttf").symlink_to(folder / "nowhere")
    return folder


def heights(screen, text, **keywords):
    """Return the height of the box in each em of each line, having checked their baseline."""
    box_font({"a": 2, "b": 3, "1": 11, "2": 12, "(": 13, ")": 14}).save(screen.folder / "own.ttf")
    style = {"font": "own.ttf", "size": SIZE, "anchor": "top_left", "margin": 0}
    element = screen.add(fl.Text(text, shadow=(0, 0, 0, 0), **style, **keywords))
    inked = screen.picture()[:, SIZE // 2 :: SIZE].max(axis=2) > 127
    lines = inked.reshape(-1, SIZE, inked.shape[1])[: round(element.rect.height / SIZE)]
    assert (lines[:, -1] == lines.any(axis=1)).all()
    element.destroy()
    return [np.trim_zeros(line.sum(axis=0), "b").tolist() for line in lines]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"日本 {ALEF}{BET} a", [4, 5, 0, 7, 6, 0, 2]),
        (f"{ALEF}{BET} 日本 12", [4, 5, 0, 11, 12, 0, 7, 6]),
        (f"a{ALEF}{BEH}{BEH} {BEH}b", [2, 8, 0, 10, 9, 6, 3]),
        (f"{ALEF}(12){BET}", [7, 13, 11, 12, 14, 6]),
    ],
)
def test_each_script_has_its_font_and_its_direction(screen, installed, text, wanted):
    assert heights(screen, text) == [wanted] and not screen.game.diagnostics


def test_right_to_left_text_wraps_in_reading_order(screen, installed):
    assert heights(screen, f"{ALEF} a {BET} b", width=3 * SIZE) == [[2, 0, 6], [3, 0, 7]]


def test_the_default_font_borrows_too_and_what_no_font_has_is_named(screen, installed):
    text, pictures = screen.add(fl.Text(size=SIZE)), set()
    for words in f"Bob 日 {ALEF}", f"Bob 日 {BET}", f"Bob 本 {BET}":
        text.text = words
        pictures.add(screen.picture().tobytes())
        assert not screen.game.diagnostics
    text.text = "日ก"
    screen.picture()
    assert len(pictures) == 3 and "'ก'" in screen.game.diagnostics[0].message


@pytest.mark.parametrize("kind", ["layers", "bitmap"])
def test_emoji_are_joined_and_keep_their_colours(screen, installed, kind):
    box_font({WOMAN: 3, ROCKET: 3}).save(installed / "DejaVuSans.ttf")
    shapes = {WOMAN: 5, ROCKET: 5, JOINER: 0, "astronaut": 16}
    emoji = box_font(shapes, "feature ccmp {sub u1F469 u200D u1F680 by astronaut;} ccmp;")
    if kind == "layers":
        emoji.setupCOLR({"astronaut": [("astronaut", 0)]})
        emoji.setupCPAL([[(1, 0.2, 0, 1)]])
    else:
        Image.new("RGBA", (16, 16), (255, 51, 0)).save(png := BytesIO(), "PNG")
        strike = Strike(ppem=SIZE, resolution=72)
        glyph = Glyph(glyphName="astronaut", graphicType="png ", imageData=png.getvalue())
        strike.glyphs["astronaut"], emoji.font["sbix"] = glyph, newTable("sbix")
        emoji.font["sbix"].strikes[SIZE] = strike
    emoji.save(installed / "Emoji.ttf")
    assert heights(screen, f"a{WOMAN}{JOINER}{ROCKET}b") == [[2, 16, 3]]
    screen.add(fl.Text(WOMAN + JOINER + ROCKET, size=SIZE, color="blue"))
    assert screen.picture()[50, 100].tolist() == [255, 51, 0]


def wrapped(text, columns):
    """Return the lines of a text in a font whose characters are all one em wide."""
    visible = {c for c in text if c.isprintable() or c.isspace()} - {" "}
    box_font(dict.fromkeys(sorted(visible | {"-"}), 10)).save(file := BytesIO())
    block = Typesetter().layout(text, Font((file.getvalue(),)), columns, None)
    return "|".join(line.text for line in block.lines)


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        (3, "吾輩は|猫であ|る。"),
        (4, "これは|「本」で|す"),
        (3, "今|ちょっ|と？！"),  # noqa: RUF001
        (3, "안녕하|세요"),
        (6, "well-|known"),
        (6, "yes—|never"),
        (6, "here/|there"),
        (4, "ab\u200b|cde"),
        (4, "abcd|efgh|i"),
        (3, "👩👩👩|👩"),
        (3, "🇯🇵|🇫🇷|🇩🇪"),
        (2, f"👩{JOINER}🚀|👩{JOINER}🚀"),
    ],
)
def test_where_lines_break(columns, lines):
    assert wrapped(lines.replace("|", ""), columns) == lines


@pytest.mark.parametrize(
    "lines",
    [
        "go|10\xa0km",
        "go|10\u202fkm",
        "ah|oui !",
        "go|( ab)",
        "at|-12.5",
        "to|10-20",
        "go|a-\u2060bcd",
    ],
)
def test_where_lines_do_not_break(lines):
    assert wrapped(lines.replace("|", " "), 6) == lines


def test_a_soft_hyphen_shows_only_at_the_end_of_a_line():
    word = "ab\xadcd\xadefg"
    assert [wrapped(word, n) for n in (7, 5, 4)] == [word, "ab\xadcd-|efg", "ab-|cd-|efg"]


TRICKY = 'ab1 .,!-(")\xa0\xad\u200b\u200d\u0301\u0e01\u0e33日本ょの。「」\uff9e👩🇯\u05d0'


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(TRICKY + " a日", min_size=1, max_size=16), st.sampled_from([0, 50, 60]))
def test_reading_in_pieces_changes_no_break(text, before):
    text = "の" * before + text
    clusters = list(grapheme_clusters(text))
    assert segmentation.graphemes(text) == clusters
    whole = set(accumulate(map(len, clusters)))
    assert list(segmentation.line_breaks(text)) == sorted(whole & {*line_break_boundaries(text)})


@pytest.mark.parametrize(
    ("logical", "visual"),
    [
        ("ab CD EF gh", "ab FE DC gh"),
        ("AB cd ef GH!", "!HG cd ef BA"),
        ("AB 1,200.5 CD 50%", "50% DC 1,200.5 BA"),
        ("AB cd (ef)", "cd (ef) BA"),
        ("ab CD: 3 kills", "ab 3 :DC kills"),
        ("ab \u2068CD\u2069: 3 kills", "ab DC: 3 kills"),
        ("\u202eab\u202c cd", "ba cd"),
    ],
)
def test_visual_order(logical, visual):
    """Capitals stand for Hebrew letters."""
    text = "".join(chr(ord(ALEF) + ord(c) - ord("A")) if c.isupper() else c for c in logical)
    shown = (logical[index] for index in visual_order(embedding_levels(text)[1]))
    assert "".join(filter(str.isascii, shown)) == visual


@pytest.mark.parametrize("limit", [None, 6.0])
def test_a_growing_log_keeps_its_old_lines(limit):
    log = "".join(f"line {n} of a long log\n" for n in range(600))
    before = TYPESETTER.layout(log, BUILT_IN_FONT, limit, None)
    after = TYPESETTER.layout(log + "one more", BUILT_IN_FONT, limit, None)
    assert all(map(operator.is_, before.lines[:-1], after.lines))
    anew = Typesetter().layout(log + "one more", BUILT_IN_FONT, limit, None)
    assert [(line.text, line.width) for line in after.lines] == [
        (line.text, line.width) for line in anew.lines
    ]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("AVTo fi1/.,-\n\u00e9", max_size=12))
def test_the_short_way_for_simple_text_places_the_same_glyphs(text):
    short, general = (TYPESETTER.layout(text, BUILT_IN_FONT, limit, None) for limit in (None, 1e9))
    for ours, theirs in zip(short.lines, general.lines, strict=True):
        glyphs, wanted = (
            [(face, *glyph) for face, *columns in line.runs for glyph in zip(*columns, strict=True)]
            for line in (ours, theirs)
        )
        # A line that may wrap drops the spaces at its end.
        assert glyphs[: len(wanted)] == wanted and ours.text.rstrip() == theirs.text
