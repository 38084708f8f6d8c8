"""What a profile calls handlers, tasks and render passes."""

from functools import lru_cache, partial
from inspect import iscoroutine
from pathlib import PurePosixPath
from typing import Any

from footlight.api.timing import Callback
from footlight.core.diagnostics import is_built_in
from footlight.profiling.timeline import Label
from footlight.scene.scripts import Attachment


def unwrapped(callback: Any) -> Any:
    """Return the function that a callback runs."""
    while isinstance(callback, Callback | partial):
        callback = callback.call if isinstance(callback, Callback) else callback.func
    return callback


def handler_label(callback: object, tag: object) -> Label | None:
    """Return the label of an event's callback, or None for one of the engine's own."""
    if isinstance(tag, Attachment):
        return "scripts", type(tag.script).__name__
    function = unwrapped(callback)
    if hasattr(function, "__func__"):
        owner = function.__self__
        kind = owner if isinstance(owner, type) else type(owner)
        return None if is_built_in(kind) else ("scripts", kind.__name__)
    return None if is_built_in(function) else ("scripts", _name(function))


def task_label(code: object) -> Label:
    """Return the label of a function or coroutine. The engine's own go by their classes."""
    if iscoroutine(cancelled := getattr(code, "__self__", None)):  # Its `close`.
        code = cancelled
    name = _name(function := unwrapped(code))
    return "tasks", name.partition(".")[0] if is_built_in(function) else name


@lru_cache(1024)
def pass_label(pipeline: str, name: str, view: int) -> Label:
    stem = PurePosixPath(pipeline).name.partition(".")[0]
    return "passes", "/".join(filter(None, (stem, name))) + (f" (view {view + 1})" if view else "")


def _name(function: object) -> str:
    name = getattr(function, "__qualname__", None) or type(function).__name__
    return str(name).replace(".<locals>", "")
