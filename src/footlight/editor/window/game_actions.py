"""The Game menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as fa

from footlight.editor.window import dialogs
from footlight.editor.window.actions import MenuItem
from footlight.editor.window.code import CodePanel
from footlight.editor.window.shell import Shell


def game_actions(shell: Shell, code: CodePanel) -> dict[str, MenuItem]:
    editor = shell.editor
    declined: object = None

    def start(run: Callable[[], object]) -> None:
        """The game reads other tabs' files from disk, so it asks once about each unsaved state."""
        tabs = [tab for tab in editor.tabs if tab.dirty and tab.path and tab is not editor.tab]
        state = [(tab, tab.history.revision) for tab in tabs]

        def go() -> None:
            nonlocal declined
            declined, shell.focus = state, "Viewport"
            code.save(run)

        if not tabs or editor.game or state == declined:
            go()
            return
        names = "".join(f"\n    {tab.name}" for tab in tabs)
        text = f"The game will see only what is saved of:{names}"
        answers: dict[str, dialogs.Callback] = {
            "Save": partial(dialogs.save_all, shell, go, tabs),
            "Play Anyway": go,
        }
        dialogs.ask(shell, "Save before playing?", text, answers)

    def play() -> None:
        if editor.running:
            editor.stop()
        else:
            start(partial(editor.play, audible=True))

    def play_start_scene() -> None:
        editor.stop()
        editor.open(Path(editor.editing.settings.scene))
        play()

    def pause() -> None:
        if editor.game is not None:
            editor.game.paused ^= True

    return {
        "Play": MenuItem(play, fa.ICON_FA_PLAY, "F5"),
        "Pause": MenuItem(pause, fa.ICON_FA_PAUSE, "F6", lambda: editor.game),
        "Step": MenuItem(
            lambda: start(partial(editor.step, audible=True)), fa.ICON_FA_FORWARD_STEP, "F7"
        ),
        "Stop": MenuItem(editor.stop, fa.ICON_FA_STOP, "F8", lambda: editor.game),
        "Play Start Scene": MenuItem(play_start_scene, fa.ICON_FA_FLAG, "Ctrl+F5"),
    }
