"""The menu items and keys that turn the view, and that place the selection by it."""

from collections.abc import Callable

from imgui_bundle import icons_fontawesome_6 as fa

from footlight.editor import placing
from footlight.editor.camera import ViewportCamera
from footlight.editor.session import Editor
from footlight.editor.window.actions import MenuItem
from footlight.editor.window.viewport import Viewport

ORBIT_DEGREES = 15
_SIDES = {("Front", "Back"): 1, ("Right", "Left"): 3, ("Top", "Bottom"): 7}
_ORBITS = {"Left": (4, -1, 0), "Right": (6, 1, 0), "Up": (8, 0, -1), "Down": (2, 0, 1)}


def view_actions(editor: Editor, viewport: Viewport) -> dict[str, MenuItem]:
    def looking(change: Callable[..., None], keys: str, *arguments: object) -> MenuItem:
        def run() -> None:
            change(viewport.camera, *arguments)
            viewport.picture.through_camera = False

        return MenuItem(run, keys=keys)

    def selected() -> object:
        return editor.selection

    table = {
        "Opposite View": looking(ViewportCamera.view_opposite, _digit(9)),
        "Perspective or Orthographic": looking(ViewportCamera.switch_projection, _digit(5)),
        "Align View to Selection": looking(lambda c: placing.align_view(editor, c), _digit(0)),
        "Align to View": MenuItem(
            lambda: placing.align_to_view(editor, viewport.camera),
            fa.ICON_FA_VIDEO,
            "Ctrl+Alt+M",
            lambda: selected() and not viewport.picture.through_camera,
        ),
        "Drop to Floor": MenuItem(
            lambda: placing.drop_to_floor(editor), fa.ICON_FA_ANGLES_DOWN, "PageDown", selected
        ),
    }
    table["Align View to Selection"].enabled_if = selected
    for (side, opposite), digit in _SIDES.items():
        table[f"{side} View"] = looking(ViewportCamera.view_side, _digit(digit), side)
        keys = f"{_digit(digit, 'Alt+')} {_digit(digit, 'Ctrl+')}"
        table[f"{opposite} View"] = looking(ViewportCamera.view_side, keys, opposite)
    for way, (digit, yaw, pitch) in _ORBITS.items():
        angles = yaw * ORBIT_DEGREES, pitch * ORBIT_DEGREES
        table[f"Orbit {way}"] = looking(ViewportCamera.turn, _digit(digit), *angles)
    return table


def _digit(digit: int, modifier: str = "") -> str:
    """Return the keys for a digit in the top row, which every keyboard has, and on the keypad."""
    return f"{modifier}{digit} {modifier}Keypad{digit}"
