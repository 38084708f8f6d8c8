"""Warnings for Python handlers that nothing will call, and attributes that nothing will read."""

import dis
import re
from collections.abc import Collection, Iterable, Iterator

from footlight.api.behaviour import WORDLIKE_HANDLERS, near_miss
from footlight.api.entity import TRANSFORM_KEYWORDS, ScriptBase
from footlight.core.diagnostics import Diagnostic, Location, closest
from footlight.scene.world import World
from footlight.scripting.faults import definition_of

_OTHER_NAMES = {
    "on_start": "start ready on_ready on_init on_create awake",
    "on_update": "update process tick on_tick on_process on_frame",
    "on_fixed_update": "fixed_update physics_process",
    "on_post_update": "late_update on_late_update",
    "on_key_down": "input on_input on_key on_key_press",
    "on_contact_begin": "on_collision on_collide on_collision_enter on_contact",
    "on_trigger_enter": "on_trigger on_body_entered",
}
"""What other engines call each handler."""
_CHECKED_EVENTS = {
    **dict.fromkeys(
        ("contact_begin", "contact_end", "trigger_enter", "trigger_exit", "land"),
        ("no body", "give it one with body=..."),
    ),
}
"""What the entity lacks, and the fix. Other events' components are often added later."""


def misnamed_handlers(kind: type, texts: Collection[bytes]) -> Iterator[Diagnostic]:
    """Yield a warning for each method that seems meant as a handler, and that no text uses."""
    meant = {name: handler for handler, names in _OTHER_NAMES.items() for name in names.split()}
    for name, method in vars(kind).items():
        handler = meant.get(name) or near_miss(name, WORDLIKE_HANDLERS)
        if handler and not hasattr(kind, handler):
            used = re.compile(rf"""[."']{name}\b""".encode()).search
            if (where := definition_of(method)).file and not any(map(used, texts)):
                message = f"{kind.__name__}.{name} is no handler, and nothing calls it"
                yield Diagnostic("warning", where, "ignored", message, f"name it {handler}")


def unread_attributes(kind: type, texts: Collection[bytes]) -> Iterator[Diagnostic]:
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
        if (fix := _likely_fix(kind, name)) and any(map(own, texts)) and not any(map(read, texts)):
            message = f"{kind.__name__} sets self.{name}, which nothing reads"
            yield Diagnostic("warning", where, "ignored", message, fix)


def _likely_fix(kind: type, name: str) -> str:
    if issubclass(kind, ScriptBase):
        return f"write self.entity.{name}" if name in (*TRANSFORM_KEYWORDS, "color") else ""
    settable = [n for n in dir(kind) if n[0] != "_" and hasattr(getattr(kind, n), "__set__")]
    if (part := re.fullmatch("(position|rotation|scale)_([xyz])", name)) and part[1] in settable:
        return f"write self.{part[1]} = self.{part[1]}.replace({part[2]}=...)"
    meant = name[0] != "_" and closest(name, settable, cutoff=0.85)
    return f"did you mean {meant!r}?" if meant else ""


def unreachable_handlers(
    kind: type, handlers: Iterable[str], world: World, row: int
) -> Iterator[Diagnostic]:
    """Yield a warning for each handler whose event needs a component that the entity lacks."""
    types = world.component_types.values()
    for name in filter(_CHECKED_EVENTS.__contains__, handlers):
        if not any(name in sender.events and world.tables[sender].has(row) for sender in types):
            lack, fix = _CHECKED_EVENTS[name]
            message = f"{kind.__name__}.on_{name} is not called while its entity has {lack}"
            yield Diagnostic(
                "warning", definition_of(getattr(kind, f"on_{name}")), "ignored", message, fix
            )
