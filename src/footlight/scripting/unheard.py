"""Warnings for Python handlers that nothing will call."""

import re
from collections.abc import Collection, Iterable, Iterator

from footlight.core.diagnostics import Diagnostic
from footlight.physics.components import Body, Body2D
from footlight.scene.components import Component
from footlight.scene.world import World
from footlight.scripting.faults import home
from footlight.ui.components import ELEMENTS

_HABITS = {
    "on_start": "start ready on_ready on_init on_create awake",
    "on_update": "update process tick on_tick on_process on_frame",
    "on_fixed_update": "fixed_update physics_process",
    "on_post_update": "late_update on_late_update",
    "on_key_down": "input on_input on_key on_key_press",
    "on_contact_begin": "on_collision on_collide on_collision_enter on_contact",
    "on_trigger_enter": "on_trigger on_body_entered",
}
"""What other engines call each handler."""
_SENDERS: dict[str, tuple[tuple[type[Component], ...], str, str]] = {
    **dict.fromkeys(Body.events, ((Body, Body2D), "no body", "give it one with body=...")),
    "click": (ELEMENTS, "no interface element", "for a mesh, ask scene.pick() in on_mouse_down"),
}


def misnamed(kind: type, texts: Collection[bytes]) -> Iterator[Diagnostic]:
    """Yield a warning for each method that has another engine's name, and that no text uses."""
    for handler, habits in _HABITS.items():
        for name in () if hasattr(kind, handler) else habits.split():
            used = re.compile(rf"""[."']{name}\b""".encode()).search
            if (where := home(vars(kind).get(name))).file and not any(map(used, texts)):
                message = f"{kind.__name__}.{name} is no handler, and nothing calls it"
                yield Diagnostic("warning", where, "ignored", message, f"name it {handler}")


def unsent(kind: type, handlers: Iterable[str], world: World, row: int) -> Iterator[Diagnostic]:
    """Yield a warning for each handler whose event needs a component that the entity lacks."""
    for name in filter(_SENDERS.__contains__, handlers):
        senders, lack, fix = _SENDERS[name]
        if all(world.get(row, sender) is None for sender in senders):
            message = f"{kind.__name__}.on_{name} is not called while its entity has {lack}"
            yield Diagnostic("warning", home(getattr(kind, f"on_{name}")), "ignored", message, fix)
