"""The docked panels, the menu bar and the status bar."""

from collections.abc import Callable

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.diagnostics import Diagnostic
from footlight.editor.tab import Tab
from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.actions import MENUS, Actions, MenuItem
from footlight.editor.window.assets import AssetsPanel
from footlight.editor.window.code import CodePanel
from footlight.editor.window.console import MARKS, ConsolePanel
from footlight.editor.window.frame import FramePanel
from footlight.editor.window.game_actions import game_actions
from footlight.editor.window.prefabs import prefab_actions
from footlight.editor.window.properties import PropertiesPanel
from footlight.editor.window.shell import Shell
from footlight.editor.window.structure import StructurePanel
from footlight.editor.window.tab_bar import TabBar
from footlight.editor.window.view_actions import view_actions
from footlight.editor.window.viewport import Viewport
from footlight.gpu.device import GpuDevice

ICONS = {
    "Structure": fa.ICON_FA_SITEMAP,
    "Viewport": fa.ICON_FA_CUBE,
    "Code": fa.ICON_FA_CODE,
    "Properties": fa.ICON_FA_SLIDERS,
    "Assets": fa.ICON_FA_FOLDER_OPEN,
    "Console": fa.ICON_FA_TERMINAL,
    "Frame": fa.ICON_FA_LAYER_GROUP,
}
SETTLED_FRAME = 5
_BAR = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_saved_settings
_MAXIMIZED = (
    _BAR
    | imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_scroll_with_mouse
)


class Workspace:
    def __init__(self, shell: Shell, device: GpuDevice) -> None:
        self._shell, self._editor = shell, shell.editor
        self.finished = False
        self.viewport = Viewport(shell, device, lambda: self._frame.after_drawing())
        self._frame: FramePanel = FramePanel(shell, self.viewport.redraw)
        self.code, self.assets = CodePanel(shell), AssetsPanel(shell, device)
        self._actions = actions = Actions(shell, self.viewport, self.code)
        self._structure = StructurePanel(shell, actions.context_menu, actions.create.draw)
        self.viewport.menu = actions.context_menu
        self._properties = PropertiesPanel(
            shell, lambda: actions.menu(MENUS["Prefab"]), self.assets.material
        )
        self._console = ConsolePanel(shell)
        actions.table |= prefab_actions(shell.editor) | game_actions(shell, self.code)
        actions.table |= view_actions(shell.editor, self.viewport) | {
            "Quit": MenuItem(self.quit, "", "Ctrl+Q"),
            "Rename": MenuItem(
                self._structure.rename, fa.ICON_FA_PEN, "F2", lambda: self._editor.selection
            ),
            "Maximize Viewport": MenuItem(self._maximize, fa.ICON_FA_EXPAND, "F11"),
            "Reset Layout": MenuItem(self._reset_layout),
        }
        self._editor.notice = "Middle or Alt drag orbits, and the wheel zooms. F1 has more."
        self._tab_bar = TabBar(shell)
        self._resetting = self._maximized = False
        self._last_step, self._last_notice = 0, ""
        self._tab: Tab | None = None
        self._playing = False
        self._errors = 0
        self._focus_queue: list[str] = []

    def quit(self) -> None:
        def end() -> None:
            # Whatever is unsaved by now, the user has chosen to discard.
            self.finished, self._editor.autosaver.holds_recovered = True, False

        tabs = list(self._editor.tabs)
        self.code.after_saving(lambda: dialogs.after_saving(self._shell, tabs, end))

    def draw(self) -> None:
        faults = self._editor.diagnostics
        self._follow(faults)
        self._menus()
        self._tabs()
        self._notice()
        self._status(faults)
        self._dock()
        self._raise()
        self._whole_viewport() if self._maximized else self._panels(faults)
        # A dialog gives the focus back to the panel that had it, so the tabs must settle first.
        if imgui.get_frame_count() == SETTLED_FRAME:
            dialogs.recover(self._shell)
        dialogs.draw(self._shell)
        self._actions.handle_shortcuts()

    def _maximize(self) -> None:
        self._maximized ^= True
        self._focus_queue = ["Viewport", ""]

    def _reset_layout(self) -> None:
        self._resetting, self._maximized = True, False

    def _whole_viewport(self) -> None:
        """It is another window than the docked one, so that the layout stays as it is."""
        screen = imgui.get_main_viewport()
        imgui.set_next_window_pos(screen.work_pos)
        imgui.set_next_window_size(screen.work_size)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.begin("###Maximized", None, _MAXIMIZED)
        imgui.pop_style_var()
        self.viewport.draw()
        imgui.end()
        self._frame.hidden()

    def _panels(self, faults: list[Diagnostic]) -> None:
        self._panel("Structure", self._structure.draw)
        if not self._panel("Viewport", self.viewport.draw, padded=False):
            self.viewport.focused = False
        self._panel("Code", lambda: self.code.draw(faults))
        self._panel("Properties", self._properties.draw)
        self._panel("Assets", self.assets.draw)
        self._panel("Console", lambda: self._console.draw(faults))
        if not self._panel("Frame", self._frame.draw):
            self._frame.hidden()

    def _raise(self) -> None:
        """Bring a panel to the front. A tab bar applies only one such change per frame."""
        shell = self._shell
        if shell.focus not in ("", "Viewport"):
            self._maximized = False
        if shell.focus:
            self._focus_queue.insert(0, shell.focus)
        if self._focus_queue:
            if front := self._focus_queue.pop():
                imgui.set_window_focus("###Maximized" if self._maximized else f"###{front}")
            shell.focus, shell.busy = "", True

    def _follow(self, faults: list[Diagnostic]) -> None:
        """Update the panels when a scene opens, Play starts or stops, or an error appears."""
        editor, viewport = self._editor, self.viewport
        if (tab := editor.tab) is not self._tab:
            self._tab = tab
            if tab.camera is None:
                viewport.begin()
            else:
                viewport.camera = tab.camera
        tab.camera = viewport.camera
        if self._playing != (editor.game is not None):
            self._playing = viewport.picture.through_camera = editor.game is not None
            self._focus_queue += ["Console"] * self._playing
            editor.notice = "F5 stops the game, F6 pauses it." if self._playing else ""
        # What the status bar says of one edit is out of date after the next.
        if (done := editor.history.done) and done[-1].number > self._last_step:
            self._last_step = done[-1].number
            editor.notice = "" if editor.notice == self._last_notice else editor.notice
        self._last_notice = editor.notice
        errors = sum(fault.severity == "error" for fault in faults)
        if errors > self._errors:
            self._show_console()
        self._errors = errors

    def _show_console(self) -> None:
        """Show its tab without taking the keyboard from a field, the code or the game."""
        console, focused = (
            imgui.internal.find_window_by_name("###Console"),
            imgui.get_current_context().nav_window,
        )
        if console and console.dock_node and console.dock_node.tab_bar:
            console.dock_node.tab_bar.next_selected_tab_id = console.tab_id
            # A neighbouring tab that has the focus would come straight back.
            if focused and focused.root_window.dock_id == console.dock_id:
                self._focus_queue.append("Console")

    def _panel(self, name: str, draw: Callable[[], None], *, padded: bool = True) -> bool:
        padding = imgui.get_style().window_padding if padded else imgui.ImVec2()
        imgui.push_style_var(imgui.StyleVar_.window_padding, padding)
        flags = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
        flags |= imgui.WindowFlags_.no_focus_on_appearing
        shown = imgui.begin(f"{ICONS[name]}  {name}###{name}", None, flags)[0]
        imgui.pop_style_var()
        if shown:
            draw()
        imgui.end()
        return shown

    def _dock(self) -> None:
        builder, space = imgui.internal, imgui.get_id("desk")  # Saved layouts hold this id.
        if self._resetting or builder.dock_builder_get_node(space) is None:
            self._resetting, size = False, imgui.get_main_viewport().work_size
            builder.dock_builder_remove_node(space)
            builder.dock_builder_add_node(space, builder.DockNodeFlagsPrivate_.dock_space)
            builder.dock_builder_set_node_size(space, size)
            share = min(gui.em(23) / size.x, 0.33)
            _, right, rest = builder.dock_builder_split_node_py(space, imgui.Dir.right, share)
            _, bottom, rest = builder.dock_builder_split_node_py(rest, imgui.Dir.down, 0.28)
            _, left, middle = builder.dock_builder_split_node_py(rest, imgui.Dir.left, 0.22)
            nodes = left, middle, middle, right, bottom, bottom, bottom
            for name, node in zip(ICONS, nodes, strict=True):
                builder.dock_builder_dock_window(f"###{name}", node)
            builder.dock_builder_finish(space)
            self._focus_queue = ["Viewport", "Console" if self._errors else "Assets", ""]
        imgui.dock_space_over_viewport(
            space, flags=imgui.DockNodeFlags_.keep_alive_only if self._maximized else 0
        )

    def _menus(self) -> None:
        actions, game = self._actions, self._editor.game
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (gui.em(0.5), gui.em(0.55)))
        opened = imgui.begin_main_menu_bar()
        imgui.pop_style_var()
        if not opened:
            return
        for title in ("File", "Edit", "Create", "Prefab", "Project", "Game", "View", "Help"):
            imgui.push_style_var(imgui.StyleVar_.item_spacing, (gui.em(0.8), gui.em(0.45)))
            if imgui.begin_menu(title):
                actions.create.draw() if title == "Create" else actions.menu(MENUS[title])
                if imgui.is_key_pressed(imgui.Key.escape):
                    imgui.close_current_popup()
                imgui.end_menu()
            imgui.pop_style_var()
        middle = imgui.get_window_width() / 2 - imgui.get_frame_height() * 2.6
        imgui.set_cursor_pos_x(max(imgui.get_cursor_pos_x(), middle))
        state = game and ("Pause" if game.paused else "Play")
        for name in "Play", "Pause", "Step", "Stop":
            imgui.set_cursor_pos_y((imgui.get_window_height() - imgui.get_frame_height()) / 2)
            actions.button(
                name, on=name == state, tint=theme.GOOD if name == "Play" else theme.TEXT
            )
        imgui.end_main_menu_bar()

    def _bar(self, name: str, side: imgui.Dir, color: theme.Rgba) -> bool:
        imgui.push_style_var(imgui.StyleVar_.window_padding, (gui.em(0.7), gui.em(0.15)))
        with gui.colored(window_bg=color):
            height = imgui.get_frame_height() + gui.em(0.3)
            shown = imgui.internal.begin_viewport_side_bar(
                name, imgui.get_main_viewport(), side, height, _BAR
            )
        imgui.pop_style_var()
        imgui.align_text_to_frame_padding()
        return shown

    def _tabs(self) -> None:
        if self._bar("##tabs", imgui.Dir.up, theme.DARKEST) and self._tab_bar.draw():
            self._shell.defer(self._actions.table["New Scene"].run)
        imgui.end()

    def _notice(self) -> None:
        editor = self._editor
        if not editor.changed_on_disk:
            return
        if self._bar("##notice", imgui.Dir.up, theme.rgba(0x5A4517)):
            gui.write(f"{fa.ICON_FA_TRIANGLE_EXCLAMATION}  {editor.name} has changed on disk.")
            for label, answer in ("Reload it", editor.revert), ("Keep mine", editor.keep_mine):
                imgui.same_line()
                if imgui.button(label):
                    self._shell.defer(answer)
        imgui.end()

    def _status(self, faults: list[Diagnostic]) -> None:
        editor, error_message = self._editor, self._shell.error_message
        if self._bar(
            "##status", imgui.Dir.down, theme.rgba(0x6B2226) if error_message else theme.DARKEST
        ):
            gui.write(editor.tab.title)
            imgui.same_line()
            gui.write("unsaved" if editor.dirty else "", theme.ACCENT)
            imgui.same_line(0, gui.em(1.5))
            gui.write(
                error_message.replace("\n", " ") or editor.notice,
                theme.TEXT if error_message else theme.FAINT,
            )
            counts = {"error": self._errors, "warning": len(faults) - self._errors}
            marks = "   ".join(
                f"{MARKS[kind][0]} {count}" for kind, count in counts.items() if count
            )
            frame = f"frame {editor.engine.runtime.frame:,}    " if editor.game else ""
            count = len(editor.tree)
            text = f"{frame}{count:,} {'entity' if count == 1 else 'entities'}    "
            gui.right_aligned(imgui.calc_text_size(text + marks).x + gui.em(0.5))
            gui.write(text, theme.FAINT)
            imgui.same_line()
            gui.write(marks, theme.ERROR if self._errors else theme.WARNING)
            if imgui.is_item_clicked():
                self._shell.focus = "Console"
        imgui.end()
