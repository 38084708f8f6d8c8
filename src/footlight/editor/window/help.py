"""The sheet of controls that F1 shows."""

from collections.abc import Callable

from imgui_bundle import imgui

from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.shell import Dialog, Shell

WIDTH_EM, KEYS_EM = 66, 8
Rows = tuple[str | tuple[str, str], ...]
"""Each is a gesture and what it does, or the name of a menu item, whose keys are looked up."""
COLUMNS: tuple[dict[str, Rows], ...] = (
    {
        "Looking around": (
            ("Middle drag", "Orbit; or Alt+drag"),
            ("  with Shift, Ctrl", "Pan, zoom"),
            ("Wheel", "Zoom"),
            ("Right drag", "Fly, with W A S D Q E"),
            "Frame Selection",
            ("1, 3, 7", "Front, right, top view"),
            ("  with Alt", "Back, left, bottom view"),
            "Perspective or Orthographic",
            "Align View to Selection",
            "Maximize Viewport",
        ),
        "Playing": ("Play", "Play Start Scene", "Pause", "Step", "Stop"),
    },
    {
        "Selecting": (
            ("Click, or drag", "Select one, or all in a box"),
            ("  with Shift, Ctrl", "Add, remove"),
            ("Click again", "Select a prefab part's use"),
            ("Right click", "Create here, and more"),
            "Select All",
        ),
        "Placing": (
            *("Move", "Rotate", "Scale"),
            ("Ctrl, in a drag", "Snap"),
            ("Escape", "Cancel the drag"),
            *("Drop to Floor", "Align to View", "Brushes"),
            ("[ and ]", "The brush's radius"),
        ),
    },
    {
        "Editing": (
            "Undo",
            "Redo",
            "Cut",
            "Copy",
            "Paste",
            "Duplicate",
            "Group",
            "Rename",
            "Delete",
        ),
        "Files": ("New Scene", "Open Scene…", "Save", "Save All", "Next Tab", "Close Tab"),
    },
)


def show_controls(shell: Shell, keys_of: Callable[[str], str]) -> None:
    def contents() -> bool:
        if imgui.begin_table("controls", len(COLUMNS)):
            for column in COLUMNS:
                imgui.table_next_column()
                for title, rows in column.items():
                    with gui.font(shell.fonts.bold):
                        gui.write(title)
                    for row in rows:
                        keys, effect = (keys_of(row), row) if isinstance(row, str) else row
                        gui.write(keys, theme.ACCENT)
                        imgui.same_line(gui.em(KEYS_EM))
                        gui.write(effect.removesuffix("…"))
                    imgui.dummy((0, gui.em(0.5)))
            imgui.end_table()
        return bool(dialogs.buttons(["Close"]))

    shell.dialog = Dialog("Controls", contents, width_em=WIDTH_EM)
