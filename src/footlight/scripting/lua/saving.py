"""Lua's state in a saved game: converting between the graph of saving.lua and plain data.

    self: {fields: {lives: 2, path: {table: 1}, boss: {script: {entity: 4}, index: 0}}}
    locals: {fields: {frames: 90}}
    tables:
      - {id: 1, items: [{table: 2}], fields: {closed: true}}
      - {id: 2, handle: Object, of: {entity: 7}}
    handlers:
      - {event: Engine.onUpdate, method: onUpdate}

Tables are listed and not nested, so that they can be shared, cyclic and of any depth.
"""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

from footlight.core.data import referenced_id, resolved
from footlight.scripting.doriax.table import CLASSES

_LISTS = ("tables", "handlers", "random", "invalid")
_Pairs = list[tuple[Any, Any]]


def to_data(
    graph: Any, place: Callable[[int], tuple[int, int]], invalid: Sequence[str] = ()
) -> object:
    """`place` gives a script's entity, and its index among that entity's Lua scripts.

    `invalid` are the declared properties that are saved here, since their types do not fit.
    """

    def value(item: Any) -> object:
        if isinstance(item, bytes):
            return _text(item)
        if isinstance(item, float):
            # Lua distinguishes 1.0 from 1, which a scene file does not.
            plain = math.isfinite(item) and not item.is_integer()
            return item if plain else {"float": repr(item)}
        if isinstance(item, int):
            return item
        [(kind, content)] = item.items()
        if kind == b"script":
            id, index = place(content)
            return {"script": {"entity": id}, "index": index}
        return None if kind == b"absent" else {kind.decode(): value(content)}

    def entries(node: Any) -> _Pairs:
        flat = [value(node[at]) for at in range(1, len(node) + 1)]
        return list(zip(flat[::2], flat[1::2], strict=True))

    def table(node: Any) -> dict[str, object]:
        if node[b"handle"]:
            owned = {"owned": True} if node[b"owned"] else {}
            of = {"entity": node[b"entity"]}
            return {"id": node[b"id"], "handle": node[b"handle"].decode(), "of": of, **owned}
        meta = {"metatable": value(node[b"metatable"])} if node[b"metatable"] else {}
        return {"id": node[b"id"], **_grouped(entries(node)), **meta}

    def handler(item: Any) -> dict[str, object]:
        words = {key.decode(): value(word) for key, word in item.items() if key != b"entity"}
        of = {"of": {"entity": item[b"entity"]}} if item[b"entity"] else {}
        return dict(sorted(words.items())) | of

    scopes = {
        scope[b"name"].decode(errors="replace"): _grouped(entries(scope))
        for scope in _listed(graph[b"scopes"])
    }
    parts = {
        **{name: scope for name, scope in scopes.items() if scope or name.startswith("module ")},
        "tables": [table(node) for node in _listed(graph[b"tables"])],
        "random": list(_listed(graph[b"random"])),
        "handlers": [handler(item) for item in _listed(graph[b"handlers"])],
        "invalid": list(invalid),
    }
    return {name: part for name, part in parts.items() if part != []} or None


def invalid_fields(data: object) -> list[str]:
    """Return the `invalid` that `to_data` was given."""
    return [str(name) for name in _list(data, "invalid")] if isinstance(data, Mapping) else []


def losses(names: Any) -> list[str]:
    """Return the names of the values that saving.lua could not restore."""
    return [name.decode(errors="replace") for name in _listed(names)]


def _listed(table: Any) -> Iterator[Any]:
    return (table[at] for at in range(1, len(table or ()) + 1))


def _text(text: bytes) -> object:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return {"bytes": text.hex()}


def _grouped(entries: _Pairs) -> dict[str, object]:
    items: list[object] = []
    fields, pairs = {}, []
    for key, value in entries:
        if type(key) is int and key == len(items) + 1:
            items.append(value)
        elif isinstance(key, str) and key != "entity":  # Which would read as a reference.
            fields[key] = value
        else:
            pairs.append([key, value])
    groups = {"items": items, "fields": fields, "pairs": pairs}
    return {name: group for name, group in groups.items() if group}


def to_graph(data: object, number: Callable[[int, int], int], entities: Container[int]) -> object:
    """Return what saving.lua loads, or raise `ValueError`. `number` undoes `to_data`'s `place`."""
    parts = _expect(resolved({} if data is None else data), dict, "the state")
    nodes = [_expect(node, dict, "a table") for node in _list(parts, "tables")]
    ids = {_expect(node.get("id"), int, "a table's id") for node in nodes}

    def value(item: Any) -> object:
        match item:
            case None:
                return {"absent": True}
            case int() if not -(2**63) <= item < 2**63:
                raise ValueError(f"{item} is too big for Lua")
            case int() | float() | str():
                return item
            case {"code": True | "running" as kind}:
                return {"code": kind}
            case {"name": str(name)}:
                return {"name": name}
            case {"float": str() | int() | float() as text}:
                return float(text)
            case {"bytes": str(digits)}:
                return bytes.fromhex(digits)
            case {"table": int(id)} if id in ids:
                return {"table": id}
            case {"script": target, "index": int(index)}:
                return {"script": number(_entity(target), index)}
        raise ValueError(f"{item!r:.80} is no value that a Lua script could have saved")

    def entries(node: Mapping[str, Any]) -> dict[object, object]:
        pairs = [*enumerate(_list(node, "items"), 1)]
        pairs += _expect(node.get("fields", {}), dict, "`fields`").items()
        for pair in _list(node, "pairs"):
            if len(_expect(pair, list, "a pair")) != 2:
                raise ValueError(f"{pair!r:.80} is no key and value")
            pairs.append(pair)
        return dict(enumerate((value(part) for pair in pairs for part in pair), 1))

    def table(node: Mapping[str, Any]) -> object:
        if "handle" not in node:
            return entries(node) | {key: value(node[key]) for key in ("metatable",) if key in node}
        kind = CLASSES.get(_expect(node["handle"], str, "a handle's class"))
        if kind is None or kind.kind not in ("handle", "component"):
            raise ValueError(f"{node['handle']!r} is no class of handles")
        owned = node.get("owned") is True
        return {"handle": kind.name, "entity": _entity(node.get("of")), "owned": owned}

    def handler(item: Any) -> dict[str, Any]:
        event = _expect(_expect(item, dict, "a handler").get("event"), str, "a handler's event")
        words = {key: value(item[key]) for key in ("method", "tag") if key in item}
        return {"event": event, "entity": _entity(item["of"]) if "of" in item else 0, **words}

    scopes = {name: part for name, part in parts.items() if name not in _LISTS}
    words = [value(_expect(word, int, "a word of `random`")) for word in _list(parts, "random")]
    if len(words) not in (0, 4):
        raise ValueError("`random` must have four numbers")
    handlers = map(handler, _list(parts, "handlers"))
    return {
        "scopes": {name: entries(_expect(part, dict, repr(name))) for name, part in scopes.items()},
        "tables": {node["id"]: table(node) for node in nodes},
        "handlers": [item for item in handlers if not item["entity"] or item["entity"] in entities],
        "random": words,
        "modules": [name.removeprefix("module ") for name in scopes if name.startswith("module ")],
    }


def _expect(item: object, kind: type, what: str) -> Any:
    if not isinstance(item, kind):
        word = {dict: "a mapping", list: "a list", int: "a whole number", str: "text"}[kind]
        raise ValueError(f"{what} must be {word}, not {item!r:.80}")
    return item


def _list(node: Mapping[str, object], key: str) -> list[Any]:
    return list(_expect(node.get(key, []), list, f"`{key}`"))


def _entity(reference: object) -> int:
    if (id := referenced_id(reference)) is None:
        raise ValueError(f"{reference!r:.80} is no reference to an entity")
    return id
