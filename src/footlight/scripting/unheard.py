"""Warnings for Python handlers that nothing will call, and attributes that nothing will read."""

import dis
import re
from collections.abc import Collection, Iterable, Iterator

from footlight.api.entity import PLACING, ScriptBase
from footlight.core.diagnostics import Diagnostic, Location, closest
from footlight.physics.components import Body, Body2D
from footlight.scene.components import Component
from footlight.scene.world import World
from footlight.scripting.faults import definition_of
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
            if (where := definition_of(vars(kind).get(name))).file and not any(map(used, texts)):
                message = f"{kind.__name__}.{name} is no handler, and nothing calls it"
                yield Diagnostic("warning", where, "ignored", message, f"name it {handler}")


def unread(kind: type, texts: Collection[bytes]) -> Iterator[Diagnostic]:
    """Yield a warning for each attribute that is only ever set, and seems meant for the entity."""
    codes = filter(None, (getattr(value, "__code__", None) for value in vars(kind).values()))
    stores = {
        step.argval: Location(code.co_filename, step.positions.lineno or 0)
        for code in codes
        for step in dis.get_instructions(code)
        if step.opname == "STORE_ATTR" and step.positions and not hasattr(kind, step.argval)
    }
    for name, where in stores.items():
        own = re.compile(rf"\bself\.{name}\s*=".encode()).search
        read = re.compile(rf"""[."']{name}\b(?!\s*=[^=])""".encode()).search
        if (fix := _meant(kind, name)) and any(map(own, texts)) and not any(map(read, texts)):
            message = f"{kind.__name__} sets self.{name}, which nothing reads"
            yield Diagnostic("warning", where, "ignored", message, fix)


def _meant(kind: type, name: str) -> str:
    if issubclass(kind, ScriptBase):
        return f"write self.entity.{name}" if name in (*PLACING, "color") else ""
    settable = [n for n in dir(kind) if n[0] != "_" and hasattr(getattr(kind, n), "__set__")]
    if (part := re.fullmatch("(position|rotation|scale)_([xyz])", name)) and part[1] in settable:
        return f"write self.{part[1]} = self.{part[1]}.replace({part[2]}=...)"
    meant = name[0] != "_" and closest(name, settable, cutoff=0.85)
    return f"did you mean {meant!r}?" if meant else ""


def unsent(kind: type, handlers: Iterable[str], world: World, row: int) -> Iterator[Diagnostic]:
    """Yield a warning for each handler whose event needs a component that the entity lacks."""
    for name in filter(_SENDERS.__contains__, handlers):
        senders, lack, fix = _SENDERS[name]
        if all(world.get(row, sender) is None for sender in senders):
            message = f"{kind.__name__}.on_{name} is not called while its entity has {lack}"
            yield Diagnostic(
                "warning", definition_of(getattr(kind, f"on_{name}")), "ignored", message, fix
            )
