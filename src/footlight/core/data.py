"""Plain data as a file holds it: dicts, lists and scalars whose type is not yet decided."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from footlight.core.diagnostics import Location

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CONTAINERS, _LEAVES = (dict, list), (str, float)
_NULL = frozenset({"", "~", "null", "Null", "NULL"})
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}|0x[0-9a-fA-F]{1,100}")
FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SPECIAL = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


class Scalar(str):
    """Text as it was written. The field that reads it decides its type, so `No` can be a name."""

    __slots__ = ("line", "quoted")
    line: int
    quoted: bool
    origin: Location | None = None
    """A place in its file, or None where that is the file of the data around it."""

    def __getattr__(self, name: str) -> int:
        # Defaults for the slots: a constructor would slow the reading of every file.
        if name not in Scalar.__slots__:
            raise AttributeError(name)
        return 0

    def respelled(self, text: str) -> "Scalar":
        """Return other text at the same place."""
        other = type(self)(text)
        other.line, other.quoted = self.line, self.quoted
        if self.origin is not None:
            other.origin = self.origin
        return other

    def is_null(self) -> bool:
        """Tell whether `resolve` gives None, in less time."""
        return self in _NULL and not self.quoted

    def resolve(self) -> object:
        """Return what it means where no field says: None, a bool, a number or text."""
        if self.quoted:
            return str(self)
        if self.isdigit() and self.isascii() and len(self) <= 100:
            return int(self)
        if self in _NULL:
            return None
        if self.lower() in ("true", "false"):
            return self.lower() == "true"
        if _INTEGER.fullmatch(self):
            return int(self, 16 if "x" in self else 10)
        if FLOAT.fullmatch(self):
            return float(self)
        return float(self.replace(".", "")) if _SPECIAL.fullmatch(self) else str(self)


class _FiledScalar(Scalar):
    __slots__ = ("origin",)


def with_file(data: object, file: Location) -> object:
    """Return data whose keys know their file, so that it can be merged with another file's."""
    if isinstance(data, list):
        return [item if isinstance(item, _LEAVES) else with_file(item, file) for item in data]
    if not isinstance(data, dict):
        return data
    result = {}
    for key, value in data.items():
        if type(written := key) is Scalar:
            key = _FiledScalar(written)
            key.origin, key.line, key.quoted = file, written.line, written.quoted
        result[key] = with_file(value, file)
    return result


@dataclass(frozen=True, slots=True)
class EntityRef:
    """An entity by its stable id; `{entity: ID}` in a file."""

    id: int


def resolved(data: object) -> object:
    """Return data with ordinary values in place of its scalars."""
    if isinstance(data, Scalar):
        return data.resolve()
    if isinstance(data, list | tuple):
        return [resolved(item) for item in data]
    if data is not None and isinstance(data, Mapping):
        return {str(key): resolved(value) for key, value in data.items()}
    return data


def referenced_id(data: object) -> int | None:
    """Return the id if the data is an entity reference."""
    if isinstance(data, list):
        return None
    if isinstance(data, EntityRef):
        return data.id
    if (type(data) is dict or isinstance(data, Mapping)) and len(data) == 1 and "entity" in data:
        target = resolved(data["entity"])
        return target if type(target) is int else None
    return None


def references(data: object) -> Iterator[int]:
    """Yield the id of every entity reference in the data, at any depth."""
    if (target := referenced_id(data)) is not None:
        yield target
    elif isinstance(data, _CONTAINERS):
        items = data.values() if isinstance(data, dict) else data
        if len(items) > 64 and {*map(type, items)} <= {str, Scalar}:  # Such as a terrain's patches.
            return
        for item in items:
            if not isinstance(item, _LEAVES):
                yield from references(item)


def retarget(data: object, new_id: Callable[[int], int]) -> object:
    """Return data with every entity reference in it, at any depth, mapped to a new id."""
    if isinstance(data, _LEAVES):
        return data
    if (target := referenced_id(data)) is not None:
        return data if new_id(target) == target else {"entity": new_id(target)}
    if isinstance(data, dict):
        return {key: retarget(value, new_id) for key, value in data.items()}
    return [retarget(item, new_id) for item in data] if isinstance(data, list) else data
