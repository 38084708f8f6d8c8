import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footlight as fl
from footlight.assets.font import Font
from footlight.text.segmentation import graphemes
from footlight.text.typesetting import Typesetter
from footlight.ui.text_editor import TextEditor

FAMILY = "👩\u200d👩\u200d👧"
ALL, COPY, CUT, PASTE, UNDO, REDO = (f"left_control+{letter}" for letter in "acxvzy")


def focused(screen, text="", **fields):
    field = screen.add(fl.TextInput(text, **fields))
    field.focused = True
    return field


def x_after(field, text):
    return field.rect.x + 11 + 22 * Typesetter().layout(text, Font(), None, None).width


def test_the_game_hears_nothing_of_what_is_typed(wide):
    field, seen, input = wide.add(fl.TextInput()), [], wide.game.input
    input.bind("confirm", "e", "enter")
    for name in "key_down", "key_up", "text", "action":
        wide.scene.events.by_name()[name].add(seen.append)
    wide.do("click", *field.rect.center)
    for key, text in ("left_shift", ""), ("w", "W"), ("space", " "), ("e", "E"), ("f5", ""):
        input.hold(key)
        wide.do("type", text)
    assert (field.value, input.vector("move"), seen) == ("W E", (0, 0), ["f5"])
    wide.keys("escape", "w")
    wide.do("hold", "w")
    assert not field.focused and input.vector("move") == (0, 1) and "escape" not in seen


def test_the_key_that_opens_a_chat_is_not_typed_and_escape_reaches_the_game(wide):
    lines, keys = [], []
    chat = wide.add(fl.TextInput(enabled=False, autofocus=True, on_submit=lines.append))
    chat.event("submit").add(lambda text: setattr(chat, "value", ""))
    wide.scene.events.key_down.add(lambda key: (keys.append(key), setattr(chat, "enabled", True)))
    wide.game.input.tap("t")
    wide.do("type", "thello")
    wide.keys("enter", UNDO)
    wide.do("type", "bye")
    wide.keys("kp_enter", "escape")
    assert (lines, keys, chat.focused) == (["hello", "bye"], ["t", "escape"], False)


@pytest.mark.parametrize(
    ("text", "keys", "result"),
    [
        ("one two", "home right delete", "o|e two"),
        ("one two", "left_control+backspace", "one |"),
        ("one, two", "left_alt+left left_control+left", "one|, two"),
        ("one two", "home left_control+left_shift+right", "| two"),
        ("one two", "left_shift+left left_shift+left left", "one t|wo"),
        ("one two", "left left_shift+home end", "one two|"),
        ("one two", "left_super+a", "|"),
        ("one two", "left_control+right_alt+a", "one two|"),
        (f"e\u0301{FAMILY}🇫🇷日", "left left backspace", "e\u0301|🇫🇷日"),
        ("e\u0301x", "home right", "e\u0301|x"),
        ("שלום", "right right left", "שלו|ם"),
        ("ab", f"{ALL} {COPY} end {PASTE} {PASTE} {UNDO}", "abab|"),
        ("ab", f"left_shift+left {CUT} home left_shift+insert {UNDO} {UNDO} {REDO}", "a|"),
        ("", "backspace delete left right home left_control+left", "|"),
    ],
)
def test_keys_edit(wide, text, keys, result):
    field = focused(wide, text)
    wide.keys(*keys.split())
    wide.do("type", "|")
    assert field.value == result


def test_typing_is_undone_by_the_word_and_shortcuts_follow_the_layout(wide):
    field = focused(wide)
    wide.do("type", "one two")
    wide.game.input.queue.append(("key_label", "y", "z"))
    wide.keys(REDO)
    assert field.value == "one "


def test_a_paste_is_one_line_within_the_maximum(wide):
    field, input = focused(wide, max_length=5), wide.game.input
    input.clipboard = f"a\r\n{FAMILY}\0\ud800" + "e" * 1_000_000
    wide.keys(PASTE)
    wide.do("type", "\u0301x")
    assert field.value == f"a {FAMILY}ee\u0301"


def test_a_password_is_neither_shown_nor_copied(screen):
    field = focused(screen, "hunter", password=True, width=150)
    screen.game.input.clipboard = "before"
    screen.keys(ALL, COPY, CUT)
    assert (field.value, screen.game.input.clipboard) == ("hunter", "before")
    field.focused, pictures = False, []
    for field.value in "iiiiii", "WWWWWW", "WWWWW":
        pictures.append(screen.picture().tobytes())
    assert pictures[0] == pictures[1] != pictures[2]


def test_the_pointer_places_the_caret_and_selects(wide):
    field = wide.add(fl.TextInput("one two three"))
    wide.do("click", x_after(field, "one t") + 1, 300)
    assert field.selection == (5, 5)
    for selection in (4, 7), (0, 13):
        wide.do("click", x_after(field, "one t") + 1, 300)
        assert field.selection == selection
    wide.drag((x_after(field, "one"), 300), (0, 0))
    assert field.selection == (0, 3)
    wide.game.input.hold("left_shift")
    wide.do("click", x_after(field, "one two"), 300)
    assert field.selection == (3, 7)
    wide.do("click", 1, 1)
    assert not field.focused


def test_right_to_left_text_begins_at_the_right(wide):
    field = wide.add(fl.TextInput("שלום עולם"))
    for x, place in (field.rect.right - 3, 0), (field.rect.x + 3, 9):
        wide.do("click", x, 300)
        assert field.selection == (place, place)


@pytest.mark.parametrize("text", ["To Vary", f"e\u0301 日本 {FAMILY}", "ab שלום 12 cd", "لا سلام "])
def test_clusters_tile_their_line(text):
    typesetter, font = Typesetter(), Font()
    edges = typesetter.edges(clusters := graphemes(text), font)
    lefts, rights = zip(*sorted(map(sorted, edges)), strict=True)
    assert (0, *rights) == pytest.approx((*lefts, typesetter.layout(text, font, None, None).width))
    for cluster, (start, end) in zip(clusters, edges, strict=True):
        assert not cluster.isalpha() or (end < start) == ("\u0590" < cluster < "\u0700")


def test_long_text_is_cut_off_and_follows_the_caret(screen):
    field = focused(screen, "W" * 40 + " " * 30, width=100, color="black", border=0)
    screen.scene.theme.accent = (0, 0, 0, 0)
    assert screen.ink()[::2] == (138, 140), "only the caret, at the right"
    screen.game.step(40)
    assert not screen.picture().any(), "it blinks"
    screen.keys("home")
    assert screen.ink()[::2] == (60, 140) and field.selection == (0, 0)


def test_a_handler_may_correct_the_text(wide):
    field = focused(wide, "19", on_change=lambda t: setattr(field, "value", t.replace("x", "")))
    field.selection = 1, 1
    wide.do("type", "2x3")
    assert field.value == "1239"


def test_a_gamepad_enters_a_name(wide):
    names = []
    focused(wide, max_length=3, on_submit=names.append)
    wide.keys(
        *(
            f"pad_{b}"
            for b in [
                "a",
                "up",
                "up",
                "right",
                "up",
                "right",
                "up",
                "up",
                "up",
                "right",
                "x",
                "right",
                "down",
                "a",
            ]
        )
    )
    assert names == ["BAA"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-1, 9), st.integers(-1, 9), st.text("a \u0301🇫\u200d👧\n"))))
def test_edits_keep_to_the_maximum_and_can_all_be_undone(edits):
    editor = TextEditor("start")
    for anchor, caret, text in edits:
        editor.select(anchor, caret)
        editor.insert(text, 8) if text else editor.delete(editor.caret - 1)
        assert 0 <= editor.caret <= len(editor.clusters) <= 8
    for _ in edits:
        editor.undo()
    assert editor.text == "start"
