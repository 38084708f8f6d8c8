"""The Console panel: the current diagnostics, and what scripts print."""

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.diagnostics import Diagnostic, Diagnostics
from footlight.editor.window import gui, theme
from footlight.editor.window.shell import Shell

MAX_FAULTS_SHOWN = 100
MARKS = {
    "error": (fa.ICON_FA_CIRCLE_XMARK, theme.ERROR),
    "warning": (fa.ICON_FA_TRIANGLE_EXCLAMATION, theme.WARNING),
}


class ConsolePanel:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._editor = shell, shell.editor
        self._words = ""

    def draw(self, faults: list[Diagnostic]) -> None:
        editor = self._editor
        self._words = gui.search("Filter", self._words, gui.em(14))
        imgui.same_line()
        if gui.icon_button(fa.ICON_FA_TRASH, "Clear what the last game left"):
            editor.output.lines.clear()
            if editor.game is None:
                editor.game_report = Diagnostics()
        imgui.begin_child("lines")
        following = imgui.get_scroll_y() >= imgui.get_scroll_max_y() > 0 and not faults
        lines = list(editor.output.lines)
        if self._words:
            faults, lines = gui.matching(faults, self._words), gui.matching(lines, self._words)
        for number, fault in enumerate(faults[:MAX_FAULTS_SHOWN]):
            with gui.scope(number):
                self._fault(fault)
        if (more := len(faults) - MAX_FAULTS_SHOWN) > 0:
            gui.write(f"and {more:,} more; the filter finds them", theme.FAINT)
        with gui.font(self._shell.fonts.code):
            for index in gui.visible(len(lines)):
                text, repeats = lines[index]
                gui.write(text[:1000] + (f"  ×{repeats}" if repeats > 1 else ""))
        if not (faults or lines):
            gui.write("No faults. What scripts print appears here.", theme.FAINT)
        if following or (lines and not faults and not imgui.get_scroll_max_y()):
            imgui.set_scroll_here_y(1.0)
        imgui.end_child()

    def _fault(self, fault: Diagnostic) -> None:
        imgui.begin_group()
        gui.write(*MARKS[fault.severity])
        imgui.same_line()
        imgui.begin_group()
        if fault.file:
            gui.write(str(fault.where), theme.ACCENT)
            imgui.same_line()
        gui.write(fault.message, wrap=True)
        if fault.fix:
            gui.write(f"Fix: {fault.fix}", theme.FAINT, wrap=True)
        imgui.end_group()
        imgui.end_group()
        if fault.file and imgui.is_item_hovered():
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
            if imgui.is_mouse_clicked(0):
                self._shell.defer(self._shell.opening, fault.where)
        imgui.separator()
