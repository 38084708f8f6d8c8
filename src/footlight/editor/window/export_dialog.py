"""Project > Export: where to, then progress, then the outcome."""

import time
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.core.command_lines import split_words
from footlight.editor.export_job import ExportJob
from footlight.editor.private_files import read_private, write_private
from footlight.editor.project_settings import could_start, set_start_scene
from footlight.editor.tree import CommandError
from footlight.editor.window import dialogs, gui, theme, widgets
from footlight.editor.window.shell import Dialog, Shell

FILE = "export.json"
WIDTH_EM = 46
OUTCOMES = {
    "done": (f"{fa.ICON_FA_CIRCLE_CHECK}  Exported", theme.GOOD),
    "failed": (f"{fa.ICON_FA_CIRCLE_XMARK}  The export failed", theme.ERROR),
    "cancelled": (f"{fa.ICON_FA_BAN}  Cancelled", theme.WARNING),
}


def ask_export(shell: Shell) -> None:
    root = shell.editor.root
    last = read_private(root, FILE)
    folder = str(last.get("folder") or root.with_name(f"{root.name}-export"))
    options = str(last.get("options", ""))

    def start() -> None:
        write_private(root, FILE, {"folder": folder, "options": options})
        try:
            words = split_words(options)
        except ValueError as error:
            raise CommandError(f"The options cannot be read: {error}") from None
        _show(shell, ExportJob(root, Path(folder.strip()), words))

    def contents() -> bool:
        nonlocal folder, options
        folder = dialogs.name_field("Folder", folder)
        widgets.label("Starts with")
        gui.write(shell.editor.editing.settings.scene)
        if could_start(shell.editor):
            imgui.same_line(0, gui.em())
            if imgui.button(f"Start with {gui.plain(shell.editor.name)}"):
                shell.defer(set_start_scene, shell.editor)
        widgets.label("Options")
        imgui.set_next_item_width(-1)
        options = imgui.input_text_with_hint("##Options", '--exclude "*.blend"', options)[1]
        note = "Makes a program that plays the game on this kind of system, with no Python."
        gui.write(note, theme.FAINT, wrap=True)
        if (answer := dialogs.buttons(["Export", "Cancel"], folder.strip())) == "Export":
            shell.defer(start)
        return bool(answer)

    shell.dialog = Dialog("Export", contents, width_em=WIDTH_EM)


def _show(shell: Shell, job: ExportJob) -> None:
    began, seen = time.monotonic(), 0

    def contents() -> bool:
        nonlocal seen
        log, state = job.log, job.state
        if state == "running":
            gui.write(f"{log.step[:1].upper()}{log.step[1:]}…")
            elapsed = f"{time.monotonic() - began:.0f} s"
            gui.right_aligned(imgui.calc_text_size(elapsed).x)
            gui.write(elapsed, theme.FAINT)
            with gui.colored(plot_histogram=theme.ACCENT):
                imgui.progress_bar(log.fraction, (-1, gui.em(0.4)), "")
        else:
            gui.write(*OUTCOMES[state])
        text = "\n".join(lines := log.lines[:])
        with gui.colored(child_bg=theme.FIELD), gui.font(shell.fonts.code):
            imgui.begin_child("log", (0, gui.em(15)), imgui.ChildFlags_.always_use_window_padding)
            gui.write(text, wrap=True)
            if seen != len(lines):
                seen, shell.busy = len(lines), True
                imgui.set_scroll_here_y(1)
            imgui.end_child()
        if state == "running":
            if dialogs.buttons(["Cancel"], enter=False):
                shell.defer(job.cancel)
            return False
        if (answer := dialogs.buttons(["Close", "Copy"])) == "Copy":
            imgui.set_clipboard_text(text)
        return answer == "Close" or dialogs.pressed(imgui.Key.escape)

    shell.dialog = Dialog("Export", contents, cancellable=False, width_em=WIDTH_EM)
