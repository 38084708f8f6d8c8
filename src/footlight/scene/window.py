"""The window as scripts see it. The real-time loop carries their changes to the real one."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any, Literal, cast, get_args

from footlight.core.diagnostics import suggest
from footlight.scene.input import Input

Cursor = Literal[
    "arrow", "hand", "text", "crosshair", "resize_x", "resize_y", "move", "not_allowed",
    "hidden", "locked",
]  # fmt: skip
MAX_SIDE = 16384


class Window:
    """The game's window. It lasts across scenes. With no display, its values are only kept."""

    __slots__ = ("_input", "_size", "_values", "changes", "pixels")

    def __init__(self, input: Input, size: Callable[[], tuple[int, int]]) -> None:
        self._input, self._size = input, size
        self._values: dict[str, Any] = {"title": "", "fullscreen": False, "vsync": True}
        self.changes: dict[str, Any] = {}
        """What scripts have set that no real window has taken yet."""
        self.pixels: tuple[int, int] | None = None
        """The size of the real window's picture."""

    def set_defaults(self, title: str, fullscreen: bool) -> None:
        """Take a project's settings, where no script has chosen otherwise."""
        self._values |= {"title": title or "Footlight", "fullscreen": fullscreen} | self.changes

    def adopt(self, other: "Window") -> None:
        """Take what was set on the window of a scene before that ran."""
        locked = self._input.mouse_locked
        for name, value in list(other.changes.items()):
            setattr(self, name, value)
        self._input.mouse_locked = locked

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height, which `scene.size` follows. Set in fullscreen, it waits."""
        resizes = [event[1:] for event in self._input.queue if event[0] == "resize"]
        return cast("tuple[int, int]", tuple(resizes[-1])) if resizes else self._size()

    @size.setter
    def size(self, size: Sequence[int]) -> None:
        try:
            width, height = (index(round(side)) for side in size)
        except (TypeError, ValueError, OverflowError):
            width = height = 0
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise ValueError(f"size needs a width and a height from 1 to {MAX_SIDE}, not {size!r}")
        self.changes["size"] = width, height
        if not self.fullscreen and (width, height) != self.size:
            self._input.queue.append(("resize", width, height))

    @property
    def fullscreen(self) -> bool:
        """Whether it covers its monitor, at the desktop's resolution."""
        return bool(self._values["fullscreen"])

    @fullscreen.setter
    def fullscreen(self, fullscreen: bool) -> None:
        self._set("fullscreen", bool(fullscreen))

    @property
    def vsync(self) -> bool:
        """Whether each frame waits for the display."""
        return bool(self._values["vsync"])

    @vsync.setter
    def vsync(self, vsync: bool) -> None:
        self._set("vsync", bool(vsync))

    @property
    def title(self) -> str:
        """The text in its title bar."""
        return str(self._values["title"])

    @title.setter
    def title(self, title: str) -> None:
        if not isinstance(title, str):
            raise TypeError(f"title needs text, not {title!r}")
        self._set("title", title.encode(errors="replace").decode())

    @property
    def cursor(self) -> Cursor:
        """The pointer's shape, or `hidden`. `locked` is `scene.input.mouse_locked`."""
        return "locked" if self._input.mouse_locked else self._values.get("cursor", "arrow")

    @cursor.setter
    def cursor(self, cursor: Cursor) -> None:
        if cursor not in (known := get_args(Cursor)):
            raise ValueError(f"no cursor is named {cursor!r}: {suggest(str(cursor), known)}")
        self._input.mouse_locked = cursor == "locked"
        if cursor != "locked":
            self._set("cursor", cursor)

    def _set(self, name: str, value: object) -> None:
        self._values[name] = self.changes[name] = value
