"""The names of keys, buttons and axes, with GLFW's numbers for them."""

import re
from collections.abc import Collection
from string import ascii_lowercase, digits

from footlight.core.diagnostics import suggest


def _numbered(first: int, names: str) -> dict[str, int]:
    return {name: first + offset for offset, name in enumerate(names.split())}


KEYS = {
    **{character: ord(character.upper()) for character in ascii_lowercase + digits},
    "space": 32,
    "apostrophe": 39,
    **_numbered(44, "comma minus period slash"),
    "semicolon": 59,
    "equal": 61,
    **_numbered(91, "left_bracket backslash right_bracket"),
    "grave_accent": 96,
    **_numbered(256, "escape enter tab backspace insert delete right left down up"),
    **_numbered(266, "page_up page_down home end"),
    **_numbered(280, "caps_lock scroll_lock num_lock print_screen pause"),
    **{f"f{number}": 289 + number for number in range(1, 26)},
    **{f"kp_{number}": 320 + number for number in range(10)},
    **_numbered(330, "kp_decimal kp_divide kp_multiply kp_subtract kp_add kp_enter kp_equal"),
    **_numbered(340, "left_shift left_control left_alt left_super"),
    **_numbered(344, "right_shift right_control right_alt right_super menu"),
}
MOUSE_BUTTONS = _numbered(0, "mouse_left mouse_right mouse_middle mouse_4 mouse_5")
PAD_BUTTONS = _numbered(
    0,
    "pad_a pad_b pad_x pad_y pad_left_bumper pad_right_bumper pad_back pad_start pad_guide "
    "pad_left_thumb pad_right_thumb pad_up pad_right pad_down pad_left",
)
PAD_AXES = _numbered(
    0, "pad_left_x pad_left_y pad_right_x pad_right_y pad_left_trigger pad_right_trigger"
)
"""Sticks run from -1 to 1, right and up being positive; triggers from 0 to 1."""
CONTROLS = KEYS | MOUSE_BUTTONS | PAD_BUTTONS | PAD_AXES
MAX_PADS = 8
ONE_PAD_CONTROLS = {
    name.replace("pad", f"pad{pad + 1}"): (name, pad)
    for pad in range(MAX_PADS)
    for name in PAD_BUTTONS | PAD_AXES
}
"""`pad2_a` is the second gamepad's `pad_a`, which events call pad 1."""
CONTROL_NAMES = CONTROLS | ONE_PAD_CONTROLS
"""All that a game can bind or ask for."""

_SYNONYMS = {
    "ctrl": "control",
    "cmd": "super",
    "esc": "escape",
    "return": "enter",
    "del": "delete",
    "numpad": "kp",
    "gamepad": "pad",
    "click": "mouse",
    "lmb": "mouse_left",
    "rmb": "mouse_right",
    "key": "",
    "arrow": "",
    "button": "",
}
_BY_CHARACTER = {chr(code): name for name, code in KEYS.items() if code < 128}


def suggest_control(name: str, choices: Collection[str], otherwise: str) -> str:
    """Return a fix for an unknown name, which may be misspelt or be another engine's word."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+\d*|\d+", name)
    words = [word for word in (_SYNONYMS.get(w.lower(), w.lower()) for w in words) if word]
    plain = _BY_CHARACTER.get(name) or "_".join(words)
    for meant in (plain, "_".join(reversed(words)), f"left_{plain}", f"mouse_{plain}"):
        if meant in choices:
            return f"did you mean {meant!r}?"
    return suggest(name, choices, otherwise)
