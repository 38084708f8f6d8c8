"""The Code panel: text files, opened at a line."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from imgui_bundle import imgui
from imgui_bundle.imgui_color_text_edit import TextEditor

from footlight.core.diagnostics import Diagnostic, Location
from footlight.editor import texts
from footlight.editor.session import ChangedOnDisk
from footlight.editor.tree import Refused
from footlight.editor.window import dialogs, kit, theme
from footlight.editor.window.shell import Shell

_LANGUAGES = {
    ".py": "python",
    ".lua": "lua",
    ".json": "json",
    **dict.fromkeys((".cpp", ".h", ".hpp"), "cpp"),
    **dict.fromkeys((".glsl", ".shader", ".vert", ".frag"), "glsl"),
}


class _Tab:
    def __init__(self, path: Path, name: str) -> None:
        self.file, self.name, self.view = texts.TextFile(path), name, TextEditor()
        if language := _LANGUAGES.get(path.suffix.lower()):
            self.view.set_language(getattr(TextEditor.Language, language)())
        self.view.set_show_whitespaces_enabled(False)
        self.view.set_line_spacing(1.15)
        self.marked: list[Diagnostic] = []
        self.show()

    def show(self) -> None:
        self.view.set_insert_spaces_on_tabs("\t" not in self.file.text)
        self.view.set_text(self.file.text)
        self.marked = []

    @property
    def dirty(self) -> bool:
        return (
            self.view.can_undo() + self.view.can_redo() > 0
            and self.view.get_text() != self.file.text
        )


class Code:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._tabs: dict[Path, _Tab] = {}
        self._front: _Tab | None = None
        shell.opening.add(self._open)

    def reload(self) -> None:
        for tab in self._tabs.values():
            if not tab.dirty and tab.file.changed_on_disk:
                with suppress(Refused):
                    tab.file.read()
                    tab.show()

    def save(self, then: Callable[[], object] = tuple) -> None:
        """Write the files that have been edited, and then go on."""
        for tab in (tab for tab in self._tabs.values() if tab.dirty):
            try:
                tab.file.save(tab.view.get_text())
            except ChangedOnDisk as conflict:
                self._resolve(tab, conflict, then)
                return
            self._shell.editor.notice = f"Saved {tab.name}"
        then()

    def after_saving(self, then: Callable[[], object], tabs: list[_Tab] | None = None) -> None:
        if names := [tab.name for tab in tabs or self._tabs.values() if tab.dirty]:
            answers = {"Save": lambda: self.save(then), "Discard": then}
            dialogs.ask(self._shell, "Save the code?", f"Not saved: {', '.join(names)}", answers)
        else:
            then()

    def draw(self, faults: list[Diagnostic]) -> None:
        if not self._tabs:
            note = "Open a script from Properties or Assets, or click a fault in the Console."
            kit.write(note, theme.FAINT, wrap=True)
        elif imgui.begin_tab_bar("files"):
            for path, tab in self._tabs.items():
                flags = imgui.TabItemFlags_.unsaved_document if tab.dirty else 0
                flags |= imgui.TabItemFlags_.set_selected if tab is self._front else 0
                flags |= imgui.TabItemFlags_.no_assumed_closure
                shown, kept = imgui.begin_tab_item(f"{kit.plain(path.name)}###{path}", True, flags)
                if shown:
                    self._text(tab, [fault for fault in faults if fault.file == tab.name])
                    imgui.end_tab_item()
                if not kept:
                    self._shell.later(self._close, tab)
            imgui.end_tab_bar()

    def _text(self, tab: _Tab, faults: list[Diagnostic]) -> None:
        if faults != tab.marked:
            tab.marked = faults
            tab.view.clear_markers()
            for fault in (fault for fault in faults if 0 < fault.line <= tab.view.get_line_count()):
                color = theme.ERROR if fault.severity == "error" else theme.WARNING
                wash = theme.packed((*color[:3], 0.22))
                tab.view.add_marker(fault.line - 1, wash, wash, fault.message, fault.message)
        if tab is self._front:
            self._front = None
            tab.view.set_focus()
        with kit.font(self._shell.fonts.code, 1.1):
            tab.view.render("text")

    def _open(self, where: Location) -> None:
        path, line = texts.locate(self._shell.editor, where.file), max(where.line, 1)
        if not texts.open_elsewhere(path, line):
            tab = self._front = self._tabs[path] = self._tabs.get(path) or _Tab(path, where.file)
            tab.view.set_cursor(TextEditor.DocPos(line - 1, 0))
            tab.view.scroll_to_line(line - 1)
            self._shell.focus = "Code"

    def _close(self, tab: _Tab) -> None:
        self.after_saving(lambda: self._tabs.pop(tab.file.path), [tab])

    def _resolve(self, tab: _Tab, conflict: ChangedOnDisk, then: Callable[[], object]) -> None:
        def keep(mine: bool) -> None:
            if mine:
                tab.file.save(tab.view.get_text(), overwrite=True)
            else:
                tab.file.read()
                tab.show()
            self.save(then)

        answers: dict[str, dialogs.Then] = {
            "Keep mine": lambda: keep(True),
            "Take theirs": lambda: keep(False),
        }
        dialogs.ask(self._shell, "Which version?", f"{conflict}, and here too.", answers)
