"""The API's description as Lua: the table that the bindings read, and the file for LuaLS."""

from collections.abc import Iterator

from footlight.scripting.doriax.model import Class, Function
from footlight.scripting.doriax.table import CLASSES, NUMBERS
from footlight.scripting.doriax.values import VALUE_CONSTANTS

_LUALS_TYPES = {"float": "number", "double": "number", "int": "integer", "bool": "boolean"}
_PREAMBLE = """\
---@meta
-- Footlight's Lua API, for the Lua language server. Generated; do not edit.

---@alias Entity integer
NULL_ENTITY = 0

---@class Event
---@field add fun(self: Event, tag: string, handler: function)
---@field remove fun(self: Event, tag: string)
---@field call fun(self: Event, ...: any)
---@field clear fun(self: Event)

---@class Script
---@field scene Scene
---@field entity Entity
---@field __name string

---@type fun(script: table, event: Event, method: string, tag?: string)
RegisterEvent = nil
---@type fun(script: table, event: Event, method: string, tag?: string)
UnregisterEvent = nil
---@type fun(script: table, event: string, tag?: string)
RegisterEngineEvent = nil
---@type fun(script: table, event: string, tag?: string)
UnregisterEngineEvent = nil
"""


def _literal(value: object) -> str:
    if isinstance(value, dict):
        items = (f'["{key}"]={_literal(item)}' for key, item in value.items() if item != "")
        return f"{{{','.join(items)}}}"
    if isinstance(value, list | tuple):
        return f"{{{','.join(map(_literal, value))}}}"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def _function(kind: Class, function: Function) -> dict[str, object]:
    receiver = [] if function.static else [kind.name]
    return {
        "name": function.name,
        "number": NUMBERS[function],
        "static": function.static,
        "attribute": function.attribute,
        "takes": receiver + [parameter.type for parameter in function.parameters],
        "gives": function.result,
    }


def description() -> bytes:
    """Return a chunk that gives a list of the classes."""
    classes = [
        {
            "name": kind.name,
            "kind": kind.kind,
            "base": kind.base,
            "fields": kind.fields,
            "constants": dict(kind.constants),
            "functions": [_function(kind, f) for f in kind.functions if f.run is not None],
            "signals": [
                {"name": s.name, "number": NUMBERS[s], "takes": [p.type for p in s.parameters]}
                for s in kind.signals
            ],
        }
        for kind in CLASSES.values()
    ]
    return f"return {_literal(classes)}".encode()


def luals_file() -> str:
    """Return the definitions that give an editor completion and type checks."""
    return _PREAMBLE + "".join(f"\n{line}" for kind in CLASSES.values() for line in _luals(kind))


def _type(name: str) -> str:
    return _LUALS_TYPES.get(name, name)


def _luals(kind: Class) -> Iterator[str]:
    name = kind.name
    yield f"---{kind.about}"
    if kind.kind == "enum":
        values = ", ".join(f"{word} = {number}" for word, number in kind.constants.items())
        yield f"---@enum {name}\n{name} = {{ {values} }}\n"
        return
    yield f"---@class {name}{kind.base and f': {kind.base}'}"
    fields = {field.name: _type(field.type) for field in kind.fields}
    if name == "EntityHandle":
        fields |= {"scene": "Scene", "entity": "Entity", "entityOwned": "boolean"}
    if name == "Component":
        fields["[string]"] = "any"
    fields |= {f.attribute: _type(f.result) for f in kind.functions if f.attribute and f.result}
    fields |= dict.fromkeys(kind.constants, "integer")
    fields |= dict.fromkeys(VALUE_CONSTANTS.get(name, ()), name)
    fields |= dict.fromkeys((signal.name for signal in kind.signals), "Event")
    yield from (f"---@field {field} {type}" for field, type in fields.items())
    if kind.kind == "math":
        yield from (f"---@operator {sign}({name}): {name}" for sign in ("add", "sub", "mul"))
        yield from (f"---@operator {sign}(number): {name}" for sign in ("mul", "div"))
        yield f"---@operator unm: {name}"
    if name == "Quaternion":
        yield "---@operator mul(Vector3): Vector3"
    if kind.kind == "handle":
        yield f"---@overload fun(scene: Scene, entity?: Entity): {name}"
    elif kind.fields:
        own = [function for function in kind.functions if function.name == "new"]
        by_fields = [] if kind.has_constructors else [kind.fields]
        for listed in (*by_fields, *(function.parameters for function in own)):
            yield f"---@overload fun({', '.join(f'{n}: {_type(t)}' for n, t in listed)}): {name}"
    yield f"{'local ' if kind.kind == 'service' else ''}{name} = {{}}\n"
    for function in (f for f in kind.functions if f.name != "new"):
        yield from [f"---{function.about}"] if function.about else ()
        yield from (f"---@param {p.name} {_type(p.type)}" for p in function.parameters)
        yield from [f"---@return {_type(function.result)}"] if function.result else ()
        names = ", ".join(parameter.name for parameter in function.parameters)
        yield f"function {name}{'.' if function.static else ':'}{function.name}({names}) end\n"
