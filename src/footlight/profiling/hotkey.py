"""The key that shows the panel, and whether the game has a use for that key itself."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CodeType

from footlight.api.scene import Scene
from footlight.core.diagnostics import ContentError
from footlight.profiling.api import profile_of
from footlight.profiling.names import unwrapped
from footlight.scene.input import InputEvent
from footlight.scene.scripts import Attachment

SHIFTS = "left_shift", "right_shift"
KEY_EVENTS = "key_down", "key_up", "key_repeat"


class Hotkey:
    """The game is always sent the key. If it uses it, the panel needs Shift as well."""

    def __init__(self) -> None:
        self._shifts: set[str] = set()

    def follow(self, events: Iterable[InputEvent], scene: Scene) -> None:
        """Show or hide the panel. The events are a window's, so a replay's keys do neither."""
        profile = profile_of(scene.world.runtime)
        for _, name, down, _ in (event for event in events if event[0] == "control"):
            if name in SHIFTS:
                (self._shifts.add if down else self._shifts.discard)(name)
            if down and name == profile.key and (self._shifts or not uses_key(scene, name)):
                profile.visible = not profile.visible


def uses_key(scene: Scene, key: str) -> bool:
    """Tell whether the game has bound a key, has polled it, or names it in a handler of keys."""
    input = scene.input
    bound = (control for action in input.actions.values() for control in (*action.x, *action.y))
    return (
        key in input.asked
        or any(control.removeprefix("-") == key for control in bound)
        or any(_holds(value, key) for value in _used_by_handlers(scene))
        or _in_foreign_source(scene, key)
    )


def _used_by_handlers(scene: Scene) -> Iterator[object]:
    """Yield the code of each Python handler of keys, and the globals and attributes it names."""
    for event in KEY_EVENTS:
        for tag, callback in scene.events.by_name()[event].items():
            handler = unwrapped(callback)
            if isinstance(tag, Attachment):
                handler = getattr(tag.script, f"on_{event}", None)
            if (code := getattr(handler, "__code__", None)) is None:
                continue
            yield code
            owner = getattr(handler, "__self__", None)
            classes = map(vars, type(owner).__mro__)
            for names in (
                getattr(handler, "__globals__", {}),
                getattr(owner, "__dict__", {}),
                *classes,
            ):
                yield from (names[name] for name in code.co_names if name in names)


def _holds(value: object, key: str) -> bool:
    if isinstance(value, CodeType):
        return any(_holds(constant, key) for constant in value.co_consts)
    items = value if isinstance(value, tuple | list | set | frozenset | dict) else (value,)
    return any(isinstance(item, str) and item == key for item in items)


def _in_foreign_source(scene: Scene, key: str) -> bool:
    """Tell whether a Lua or C++ script has the key's constant, such as `KEY_F3`."""
    entries = (item.entry for items in scene.world.scripts.attached.values() for item in items)
    constant = re.compile(rf"KEY_{key.upper()}\b".encode())
    for name in {name for entry in entries for name in (entry.path, entry.header)}:
        if name and not name.endswith(".py") and (file := scene.require_running().find(name)):
            with suppress(ContentError, OSError):
                if constant.search(file.read_untracked()):
                    return True
    return False
