"""The bar of open scenes and prefabs, and the actions on tabs."""

from collections import Counter
from collections.abc import Sequence

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor.tab import Tab
from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.shell import Shell

_BAR = (
    imgui.TabBarFlags_.reorderable
    | imgui.TabBarFlags_.draw_selected_overline
    | imgui.TabBarFlags_.fitting_policy_scroll
)


def close_tabs(shell: Shell, tabs: Sequence[Tab]) -> None:
    """Close tabs, asking about each that has unsaved work."""
    editor, current = shell.editor, shell.editor.tab

    def close() -> None:
        if current not in tabs:
            editor.switch(current)
        for tab in sorted(tabs, key=lambda tab: tab is editor.tab):
            editor.close_tab(tab)

    dialogs.after_saving(shell, tabs, close)


def cycle_tabs(shell: Shell, step: int) -> None:
    editor = shell.editor
    editor.switch(editor.tabs[(editor.tabs.index(editor.tab) + step) % len(editor.tabs)])


class TabBar:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._editor = shell, shell.editor
        self._shown: Tab | None = None
        """The tab that imgui last showed as selected."""
        self._current: Tab | None = None
        """The editor's in the last frame, which imgui may still be about to select."""
        context = imgui.get_current_context()
        # imgui would take Ctrl+Tab to go through its windows.
        context.config_nav_windowing_key_next = context.config_nav_windowing_key_prev = 0

    def draw(self) -> bool:
        """Draw the tabs, and tell whether the button for a new one was pressed."""
        if not imgui.begin_tab_bar("scenes", _BAR):
            return False
        editor, bar = self._editor, imgui.internal.get_current_tab_bar()
        following, places = not (self._shown is self._current is editor.tab), {}
        self._current = editor.tab
        captions = Counter(map(_caption, editor.tabs))
        for tab in editor.tabs:
            ambiguous = tab.name and captions[_caption(tab)] > 1
            if self._item(tab, tab.name if ambiguous else _caption(tab), following):
                self._shown = tab
                if not following and tab is not editor.tab:
                    self._shell.defer(editor.switch, tab)
            item = imgui.internal.tab_bar_find_tab_by_id(bar, imgui.get_id(f"###{id(tab)}"))
            places[tab] = imgui.internal.tab_bar_get_tab_order(bar, item)
        editor.tabs.sort(key=places.__getitem__)
        flags = imgui.TabItemFlags_.trailing | imgui.TabItemFlags_.no_tooltip
        adding = imgui.tab_item_button(f"{fa.ICON_FA_PLUS}###add scene", flags)
        gui.tip("New Scene (Ctrl+N)")
        imgui.end_tab_bar()
        return adding

    def _item(self, tab: Tab, caption: str, following: bool) -> bool:
        shell, options = self._shell, imgui.TabItemFlags_
        flags = options.no_assumed_closure | options.no_tooltip | options.no_push_id
        flags |= options.unsaved_document if tab.dirty else 0
        flags |= options.set_selected if following and tab is self._editor.tab else 0
        icon = fa.ICON_FA_CUBES if ".prefab." in tab.name.lower() else fa.ICON_FA_MOUNTAIN_SUN
        icon = fa.ICON_FA_TRIANGLE_EXCLAMATION if tab.changed_on_disk else icon
        with gui.colored(text=theme.TEXT if tab is self._editor.tab else theme.FAINT):
            label = f"{icon}  {gui.plain(caption)}###{id(tab)}"
            selected, kept = imgui.begin_tab_item(label, True, flags)
        gui.tip(tab.title + " has changed on disk" * tab.changed_on_disk)
        if imgui.is_item_clicked(imgui.MouseButton_.right):
            imgui.open_popup(f"menu {id(tab)}")
        if selected:
            imgui.end_tab_item()
        if gui.begin_popup(f"menu {id(tab)}"):
            others = [other for other in self._editor.tabs if other is not tab]
            if gui.item("Save", fa.ICON_FA_FLOPPY_DISK, enabled_if=tab.needs_saving):
                shell.defer(dialogs.save, shell, tab)
            kept = not gui.item("Close", fa.ICON_FA_XMARK) and kept
            if gui.item("Close Others", enabled_if=others):
                shell.defer(close_tabs, shell, others)
            gui.end_popup()
        if not kept:
            shell.defer(close_tabs, shell, [tab])
        return selected


def _caption(tab: Tab) -> str:
    return tab.title if tab.path is None else tab.path.name.rsplit(".", 2)[0]
