"""Telling the game's own callbacks from the engine's."""

from functools import partial
from types import MethodType
from typing import Any

from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.scene import Scene
from footlight.api.timing import Callback
from footlight.api.views import ComponentView
from footlight.core.diagnostics import is_built_in
from footlight.timing.scheduler import Job
from footlight.ui.api import ClickHandler


def is_listener(tag: object, callback: object) -> bool:
    """Tell whether the game's own code added this to an event, and not a job, host or system."""
    return (tag == callback or isinstance(tag, str)) and user_function(callback) is not None


def user_function(callback: Any) -> Any:
    """Return the function behind a callback or coroutine; None if it is the engine's own."""
    while isinstance(callback, partial | Callback | ClickHandler | MethodType):
        owner = getattr(callback, "__self__", None)
        if isinstance(owner, EntityHandle | ScriptBase | Scene | Job | ComponentView):
            return callback
        inner = (getattr(callback, name, None) for name in ("func", "call", "__func__"))
        callback = owner if isinstance(owner, ClickHandler) else next(filter(None, inner))
    return None if is_built_in(callback) else callback
