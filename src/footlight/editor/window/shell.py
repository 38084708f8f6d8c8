"""What the panels share: the editor, deferred commands, dialogs, and drag and drop."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec

from imgui_bundle import imgui

from footlight.core.diagnostics import ContentError, Location
from footlight.core.events import Event
from footlight.editor.asset_index import AssetEntry, AssetIndex
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.editor.window.theme import Fonts
from footlight.scene.input import InputEvent

P = ParamSpec("P")
ENTITIES, ASSET = "entities", "asset"
ERROR_SECONDS = 6.0


@dataclass(frozen=True)
class Dialog:
    title: str
    draw: Callable[[], bool]
    """Draws its contents, and tells whether it is finished."""
    cancellable: bool = True
    width_em: float = 30


class Shell:
    def __init__(self, editor: Editor, asset_index: AssetIndex, fonts: Fonts) -> None:
        self.editor, self.asset_index, self.fonts = editor, asset_index, fonts
        self.dialog: Dialog | None = None
        self.opening: Event[[Location]] = Event()
        """Asks for a file to be shown at a line."""
        self.focus = ""
        """The name of a panel to bring to the front."""
        self.inspected = ""
        """The name of a shared material, which Properties shows in place of the selection."""
        self.busy = False
        """Set in a frame after which another should follow without waiting for input."""
        self.has_focus = True
        """Whether the window has the keyboard or the mouse."""
        self.input_events: list[InputEvent] = []
        """This frame's keys and buttons, as a game would get them."""
        self._error = "", 0.0
        self._pending: list[Callable[[], object]] = []
        self._dragged: Any = None

    @property
    def error_message(self) -> str:
        text, since = self._error
        return text if time.monotonic() - since < ERROR_SECONDS else ""

    def defer(self, command: Callable[P, object], *args: P.args, **keywords: P.kwargs) -> None:
        """Run a command once the frame is drawn, so that no panel sees half of a change."""
        self._pending.append(lambda: command(*args, **keywords))

    def run_deferred(self) -> None:
        while self._pending:
            self.busy = True
            self.attempt(self._pending.pop(0))

    def attempt(self, command: Callable[[], object]) -> None:
        """Run a command now; if it cannot be done, say why in the status bar."""
        try:
            command()
        except (CommandError, ContentError, OSError) as error:
            self._error = str(error), time.monotonic()
        except Exception as error:
            # Commands run the project's own classes and readers. Undo steps are atomic, so the
            # document is still valid and the editor can go on.
            traceback.print_exc()
            self._error = f"That failed: {error!r}", time.monotonic()

    def drag_source(self, kind: str, value: object, caption: str) -> None:
        """Let the last item be dragged away as entities (a list of ids) or as an asset."""
        if imgui.begin_drag_drop_source():
            if imgui.get_drag_drop_payload_py_id() is None:
                self._dragged = value
            imgui.set_drag_drop_payload_py_id(kind, 0)
            imgui.text_unformatted(caption)
            imgui.end_drag_drop_source()

    def dragging(self, kind: str) -> Any:
        """Return what is being dragged, if it is of that kind."""
        payload = imgui.get_drag_drop_payload_py_id()
        return self._dragged if payload is not None and payload.type == kind else None

    def dropped(self, kind: str, *, outlined: bool = True) -> Any:
        """Return what was just dropped on the last item, if it is of that kind."""
        if self.dragging(kind) is None or not imgui.begin_drag_drop_target():
            return None
        flags = 0 if outlined else imgui.DragDropFlags_.accept_no_draw_default_rect
        delivered = imgui.accept_drag_drop_payload_py_id(kind, flags)
        imgui.end_drag_drop_target()
        return None if delivered is None else self._dragged

    def dropped_asset(self, kind: type) -> str | None:
        """Like `dropped`, for an asset whose name is valid for that class."""
        item: AssetEntry | None = self.dragging(ASSET)
        if item is None or item.name not in self.asset_index.names(kind):
            return None
        return item.name if self.dropped(ASSET) else None
