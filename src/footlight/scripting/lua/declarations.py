"""A Lua script's `properties`, as a schema."""

import re
from collections.abc import Sequence
from typing import Any

from footlight.assets.files import File
from footlight.core.diagnostics import Diagnostic, Diagnostics, Location, closest
from footlight.core.fields import Field, Schema
from footlight.core.kinds import ValidationError
from footlight.scripting.doriax.table import CLASSES
from footlight.scripting.foreign import KINDS, property_field, reference_field

_ALIASES = {"boolean": "bool", "integer": "int", "number": "float"} | {
    f"vec{size}": f"vector{size}" for size in (2, 3, 4)
}
_EVENTS = frozenset(signal.name for signal in CLASSES["Engine"].signals)
_HANDLER = re.compile(r"^[ \t]*function \w+:(on\w+)", re.MULTILINE)
_UNTYPED = ("entity", "pointer", "entitypointer", "entityreference")
_RESERVED = ("scene", "entity", "__name")


def locate(file: File, text: str, *patterns: str) -> Location:
    """Return the line of the first pattern that a file's text matches, or else its first line."""
    found = next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
    return file.at(text.count("\n", 0, found.start() if found else 0) + 1)


def read_declarations(
    class_name: str, flat: Sequence[Any], file: File, text: str
) -> tuple[Schema, list[Diagnostic]]:
    """Return the schema and its faults, given the values that instances.lua lists."""
    report, fields = Diagnostics(), list[Field]()
    values = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in flat]
    for name, label, word, *parts in zip(*[iter(values)] * 7, strict=True):
        where = locate(file, text, rf"[\"']{re.escape(str(name))}[\"']", "properties")
        if not isinstance(name, str) or name in ("", *_RESERVED):
            message = f"a property cannot be named {name!r}" if name else "a property has no name"
            report.error(where, "bad-value", message, fix='give it one, such as name = "speed"')
            continue
        label, word = str(label or name), str(word or "float")
        kind = _ALIASES.get(word.lower(), word.lower())
        default = [part for part in parts if part is not None]
        if kind not in KINDS:
            fields.append(reference_field(name, label, None if kind in _UNTYPED else word))
            if any(default) and (meant := closest(kind, [*KINDS, *_ALIASES])):
                message = f"type {word!r} makes {name} a reference to an entity"
                report.warning(where, "unknown-value", message, fix=f"did you mean {meant!r}?")
            continue
        try:
            fields.append(property_field(name, label, kind, default))
        except ValidationError as invalid:
            report.error(where, "bad-value", f"the default of {name} {invalid}", fix=invalid.fix)
            fields.append(property_field(name, label, kind, ()))
    # A module may register its methods for it.
    for found in () if "require" in text else _HANDLER.finditer(text):
        if found[1] in _EVENTS and text.count(found[1]) == 1:
            where = file.at(text.count("\n", 0, found.start()) + 1)
            fix = f'add RegisterEngineEvent(self, "{found[1]}") to init'
            report.warning(where, "ignored", f"{found[1]} is never registered", fix=fix)
    return Schema(class_name, fields), list(report)
