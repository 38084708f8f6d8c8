"""What menus, buttons and keys can do, each declared once."""

from collections.abc import Callable
from dataclasses import dataclass

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.vectors import Vec3
from footlight.editor import commands
from footlight.editor.grouping import group
from footlight.editor.project_settings import could_start, set_start_scene
from footlight.editor.starting import NEW_SCENE
from footlight.editor.tree import TOP
from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.code import CodePanel
from footlight.editor.window.creating import CreateMenu
from footlight.editor.window.export_dialog import ask_export
from footlight.editor.window.gizmo import TOOLS
from footlight.editor.window.help import show_controls
from footlight.editor.window.settings_dialog import GENERAL, INPUT, edit_settings
from footlight.editor.window.shell import Shell
from footlight.editor.window.tab_bar import close_tabs, cycle_tabs
from footlight.editor.window.viewport import Viewport

_KEYS = {"Ctrl": imgui.Key.mod_ctrl, "Shift": imgui.Key.mod_shift, "Alt": imgui.Key.mod_alt}
_KEYS |= {"PageDown": imgui.Key.page_down} | {str(n): imgui.Key[f"_{n}"] for n in range(10)}
MENUS = {
    "File": "New Scene|Open Scene…||Save|Save As…|Save All|Reload from Disk||Close Tab||Quit",
    "Edit": "Undo|Redo||Cut|Copy|Paste|Duplicate|Group|Rename|Delete||Drop to Floor|Align to View"
    "||Select All",
    "Prefab": "Make Prefab…|Open Prefab|Select Use||Apply Overrides|Revert Overrides"
    "||Unpack|Unpack Completely",
    "Project": "Settings…|Input Bindings…|Set as Start Scene||Export…",
    "Game": "Play|Pause|Step|Stop||Play Start Scene",
    "View": "Frame Selection|Align View to Selection||Front View|Back View|Right View|Left View"
    "|Top View|Bottom View|Opposite View|Perspective or Orthographic"
    "||Move|Rotate|Scale|Brushes||Next Tab|Previous Tab||Maximize Viewport|Reset Layout",
    "Help": "Controls…",
}
ALWAYS = "Save", "Save All", "Quit", "Maximize Viewport", *MENUS["Game"].split("|")
"""Their keys work in a text field and in the game too."""
CONTEXT_MENU = "Cut|Copy|Paste|Duplicate|Group|Rename|Delete||Frame Selection|Drop to Floor"


@dataclass
class MenuItem:
    run: Callable[[], object]
    icon: str = ""
    keys: str = ""
    """Such as `Ctrl+S`; further chords follow after spaces."""
    enabled_if: Callable[[], object] = lambda: True

    def __post_init__(self) -> None:
        parts = (chord.split("+") for chord in self.keys.split())
        self.chords = [sum(_KEYS.get(p) or imgui.Key[p.lower()] for p in each) for each in parts]
        self.shown_keys = self.keys.partition(" ")[0]


class Actions:
    def __init__(self, shell: Shell, viewport: Viewport, code: CodePanel) -> None:
        self._shell, self._editor, self._viewport, self._code = shell, shell.editor, viewport, code
        self.table = self._files() | self._project() | self._edits() | self._views()
        self.create = CreateMenu(shell, viewport)

    def menu(self, names: str) -> None:
        for name in names.split("|"):
            if not name:
                imgui.separator()
                continue
            action, editor = self.table[name], self._editor
            steps = {"Undo": editor.to_undo.done, "Redo": editor.to_redo.undone}.get(name)
            label = f"{name} {gui.plain(steps[-1].name)}" if steps else name
            if gui.item(label, action.icon, action.shown_keys, action.enabled_if()):
                self._shell.defer(action.run)

    def context_menu(self, ground: Vec3 | None = None) -> None:
        """`ground` is the point of the scene that was clicked, if it is the viewport's menu."""
        selection, plus = self._editor.selection, fa.ICON_FA_PLUS
        title = "Create" if ground is None else "Create Here"
        if (ground is not None or not selection) and imgui.internal.begin_menu_ex(title, plus):
            self.create.draw(TOP, ground)
            imgui.end_menu()
        if selection and imgui.internal.begin_menu_ex("Create Child", plus):
            self.create.draw(selection[-1])
            imgui.end_menu()
        imgui.separator()
        self.menu(CONTEXT_MENU)
        names = MENUS["Prefab"].split("|")
        if names := [name for name in names if name and self.table[name].enabled_if()]:
            self.menu("|".join(["", *names]))

    def button(self, name: str, *, on: bool = False, tint: theme.Rgba = theme.TEXT) -> None:
        action = self.table[name]
        with gui.enabled(on or action.enabled_if()):
            if gui.icon_button(action.icon, f"{name} ({action.keys})", on=on, tint=tint):
                self._shell.defer(action.run)

    def handle_shortcuts(self) -> None:
        """Run keyboard shortcuts, unless a text field, the game or the camera has the keys."""
        viewport = self._viewport
        if self._shell.dialog is not None:
            return
        taken = imgui.get_io().want_text_input or (viewport.playing and viewport.focused)
        navigating = viewport.navigation.flying or imgui.is_mouse_down(0)
        for name, action in self.table.items():
            if (taken or navigating) and name not in ALWAYS:
                continue
            flags = imgui.InputFlags_.route_global
            flags |= imgui.InputFlags_.repeat if name in ("Undo", "Redo", "Step") else 0
            if any([imgui.shortcut(chord, flags) for chord in action.chords]):  # noqa: C419
                self._shell.defer(self._run, action)

    def _run(self, action: MenuItem) -> None:
        if action.enabled_if():
            action.run()

    def _files(self) -> dict[str, MenuItem]:
        shell, editor = self._shell, self._editor

        def new() -> None:
            editor.new(NEW_SCENE)

        def save() -> None:
            # Saving a script must not reformat a scene that was not touched.
            if editor.tab.needs_saving:
                dialogs.save(shell, editor.tab)

        def save_all() -> None:
            self._code.save(lambda: dialogs.save_all(shell))

        def cycle(step: int, keys: str) -> MenuItem:
            return MenuItem(lambda: cycle_tabs(shell, step), "", keys, lambda: editor.tabs[1:])

        return {
            "New Scene": MenuItem(new, fa.ICON_FA_FILE, "Ctrl+N"),
            "Open Scene…": MenuItem(
                lambda: dialogs.open_scene(shell), fa.ICON_FA_FOLDER_OPEN, "Ctrl+O"
            ),
            "Save": MenuItem(lambda: self._code.save(save), fa.ICON_FA_FLOPPY_DISK, "Ctrl+S"),
            "Save As…": MenuItem(lambda: dialogs.save_as(shell, editor.tab), "", "Ctrl+Shift+S"),
            "Save All": MenuItem(save_all, "", "Ctrl+Alt+S"),
            "Close Tab": MenuItem(
                lambda: close_tabs(shell, [editor.tab]), fa.ICON_FA_XMARK, "Ctrl+W"
            ),
            "Next Tab": cycle(1, "Ctrl+Tab"),
            "Previous Tab": cycle(-1, "Ctrl+Shift+Tab"),
            "Reload from Disk": MenuItem(editor.revert, enabled_if=lambda: editor.path),
        }

    def _project(self) -> dict[str, MenuItem]:
        shell, editor = self._shell, self._editor

        def export() -> None:
            self._code.save(lambda: dialogs.save_all(shell, lambda: ask_export(shell)))

        return {
            "Settings…": MenuItem(lambda: edit_settings(shell, GENERAL), fa.ICON_FA_GEAR),
            "Input Bindings…": MenuItem(lambda: edit_settings(shell, INPUT), fa.ICON_FA_GAMEPAD),
            "Set as Start Scene": MenuItem(
                lambda: set_start_scene(editor),
                fa.ICON_FA_FLAG,
                enabled_if=lambda: could_start(editor),
            ),
            "Export…": MenuItem(export, fa.ICON_FA_FILE_EXPORT),
        }

    def _edits(self) -> dict[str, MenuItem]:
        editor = self._editor

        def selected() -> object:
            return editor.selection

        def copy() -> None:
            imgui.set_clipboard_text(commands.copy(editor))

        def cut() -> None:
            copy()
            commands.delete(editor)

        def paste() -> None:
            commands.paste(editor, imgui.get_clipboard_text() or "")

        return {
            "Undo": MenuItem(
                editor.undo, fa.ICON_FA_ROTATE_LEFT, "Ctrl+Z", lambda: editor.to_undo.done
            ),
            "Redo": MenuItem(
                editor.redo,
                fa.ICON_FA_ROTATE_RIGHT,
                "Ctrl+Shift+Z Ctrl+Y",
                lambda: editor.to_redo.undone,
            ),
            "Cut": MenuItem(cut, fa.ICON_FA_SCISSORS, "Ctrl+X", selected),
            "Copy": MenuItem(copy, fa.ICON_FA_COPY, "Ctrl+C", selected),
            "Paste": MenuItem(paste, fa.ICON_FA_PASTE, "Ctrl+V"),
            "Duplicate": MenuItem(
                lambda: commands.duplicate(editor), fa.ICON_FA_CLONE, "Ctrl+D", selected
            ),
            "Group": MenuItem(lambda: group(editor), fa.ICON_FA_OBJECT_GROUP, "Ctrl+G", selected),
            "Delete": MenuItem(
                lambda: commands.delete(editor), fa.ICON_FA_TRASH, "Delete", selected
            ),
            "Select All": MenuItem(lambda: editor.select(editor.history.tree.walk()), "", "Ctrl+A"),
            "Make Prefab…": MenuItem(
                lambda: dialogs.make_prefab(self._shell),
                fa.ICON_FA_CUBES,
                enabled_if=lambda: (
                    len(editor.selection) == 1
                    and editor.game is None
                    and not editor.tree.is_part(editor.selection[0])
                ),
            ),
        }

    def _views(self) -> dict[str, MenuItem]:
        editor, viewport = self._editor, self._viewport

        def tool(name: str) -> MenuItem:
            return MenuItem(lambda: viewport.gizmo.choose(name), *TOOLS[name])

        def controls() -> None:
            show_controls(self._shell, lambda name: self.table[name].shown_keys)

        return {
            "Frame Selection": MenuItem(
                lambda: viewport.frame(editor.selection or [TOP]), fa.ICON_FA_CROSSHAIRS, "F"
            ),
            "Brushes": MenuItem(viewport.brushes.toggle, fa.ICON_FA_PAINTBRUSH, "B"),
            "Controls…": MenuItem(controls, fa.ICON_FA_CIRCLE_QUESTION, "F1"),
            **{name: tool(name) for name in TOOLS},
        }
