"""The Code panel: text files, opened at a line."""

from imgui_bundle import imgui
from imgui_bundle.imgui_color_text_edit import TextEditor

from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.core.diagnostics import Diagnostic, Location
from footlight.editor.texts import TextFile, open_elsewhere
from footlight.editor.tree import ChangedOnDisk
from footlight.editor.window import dialogs, gui, theme
from footlight.editor.window.shell import Shell

_LANGUAGES = {
    ".py": "python",
    ".lua": "lua",
    ".json": "json",
    **dict.fromkeys((".cpp", ".h", ".hpp"), "cpp"),
    **dict.fromkeys((*GLSL_SUFFIXES, ".shader"), "glsl"),
}


class _Tab:
    def __init__(self, file: TextFile) -> None:
        self.file, self.view = file, TextEditor()
        if language := _LANGUAGES.get(file.path.suffix.lower()):
            self.view.set_language(getattr(TextEditor.Language, language)())
        self.view.set_show_whitespaces_enabled(False)
        # Typing a whole call with a string in it would leave a stray quote.
        self.view.set_complete_paired_glyphs(False)
        self.view.set_line_spacing(1.15)
        self.marked: list[Diagnostic] = []
        self._shown: str | None = None
        self.sync()

    def sync(self) -> None:
        """Copy reloaded text to the widget, or typed text to the file."""
        view, file = self.view, self.file
        if file.text != self._shown:
            view.set_insert_spaces_on_tabs("\t" not in file.text)
            view.set_text(file.text)
            self.marked = []
        elif view.can_undo() or view.can_redo():
            file.text = view.get_text()
        self._shown = file.text


class CodePanel:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._texts = shell, shell.editor.texts
        self._tabs: dict[TextFile, _Tab] = {}
        self._front: TextFile | None = None
        shell.opening.add(self._open)

    def save(self, then: dialogs.Callback = tuple, only: TextFile | None = None) -> None:
        """Write the files that have been edited, and then go on."""
        for file in self._unsaved(only):
            try:
                file.save()
            except ChangedOnDisk as conflict:
                self._resolve(file, conflict, lambda: self.save(then, only))
                return
            self._shell.editor.notice = f"Saved {file.name}"
        then()

    def after_saving(self, then: dialogs.Callback, only: TextFile | None = None) -> None:
        if names := [file.name for file in self._unsaved(only)]:
            answers = {"Save": lambda: self.save(then, only), "Discard": then}
            dialogs.ask(self._shell, "Save the code?", f"Not saved: {', '.join(names)}", answers)
        else:
            then()

    def draw(self, faults: list[Diagnostic]) -> None:
        if not self._texts.files:
            note = "Open a script from Properties or Assets, or click a fault in the Console."
            gui.write(note, theme.FAINT, wrap=True)
        elif imgui.begin_tab_bar("files"):
            for path, file in self._texts.files.items():
                flags = imgui.TabItemFlags_.unsaved_document if file.dirty else 0
                flags |= imgui.TabItemFlags_.set_selected if file is self._front else 0
                flags |= imgui.TabItemFlags_.no_assumed_closure
                shown, kept = imgui.begin_tab_item(f"{gui.plain(path.name)}###{path}", True, flags)
                if shown:
                    self._text(self._tab(file), [f for f in faults if f.file == file.name])
                    imgui.end_tab_item()
                if not kept:
                    self._shell.defer(self._close, file)
            imgui.end_tab_bar()

    def _unsaved(self, only: TextFile | None) -> list[TextFile]:
        return [file for file in self._texts.unsaved() if only in (None, file)]

    def _tab(self, file: TextFile) -> _Tab:
        tab = self._tabs[file] = self._tabs.get(file) or _Tab(file)
        tab.sync()
        return tab

    def _text(self, tab: _Tab, faults: list[Diagnostic]) -> None:
        if faults != tab.marked:
            tab.marked = faults
            tab.view.clear_markers()
            for fault in (fault for fault in faults if 0 < fault.line <= tab.view.get_line_count()):
                color = theme.ERROR if fault.severity == "error" else theme.WARNING
                wash = theme.packed((*color[:3], 0.22))
                tab.view.add_marker(fault.line - 1, wash, wash, fault.message, fault.message)
        if tab.file is self._front:
            self._front = None
            tab.view.set_focus()
        with gui.font(self._shell.fonts.code, 1.1):
            tab.view.render("text")
        tab.sync()

    def _open(self, where: Location) -> None:
        line = max(where.line, 1)
        if not open_elsewhere(self._texts.locate(where.file), line):
            self._front = self._texts.open(where.file)
            view = self._tab(self._front).view
            view.set_cursor(TextEditor.DocPos(line - 1, 0))
            view.scroll_to_line(line - 1)
            self._shell.focus = "Code"

    def _close(self, file: TextFile) -> None:
        def close() -> None:
            del self._texts.files[file.path]
            self._tabs.pop(file, None)

        self.after_saving(close, file)

    def _resolve(self, file: TextFile, conflict: ChangedOnDisk, then: dialogs.Callback) -> None:
        def keep(mine: bool) -> None:
            file.save(overwrite=True) if mine else file.read()
            then()

        answers: dict[str, dialogs.Callback] = {
            "Keep mine": lambda: keep(True),
            "Take theirs": lambda: keep(False),
        }
        dialogs.ask(self._shell, "Which version?", f"{conflict}, and here too.", answers)
