"""`Component`: the fields of any component, by its key and its declaration alone.

A script's value arrives as JSON, since lists and records do not fit a flat call.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.registry import view_of
from footlight.core import kinds
from footlight.core.data import EntityRef, referenced_id
from footlight.core.diagnostics import suggest
from footlight.core.fields import Field, Nested, Record, Schema, schema_of
from footlight.core.kinds import Kind
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.scene.components import Component
from footlight.scripting.doriax.model import Class, Function, method, parameters
from footlight.scripting.doriax.session import Session

VECTORS = (Vec2, Vec3, Vec4, Quat, Color)


@dataclass(slots=True)
class ComponentRef:
    """One component of an entity, which the entity may lack.

    A path is a field's name, then any further names and list indices, joined by dots.
    """

    session: Session
    entity: int
    key: str

    @property
    def type(self) -> type[Component]:
        types = self.session.world.component_types
        if self.key not in types:
            raise LookupError(f"there is no component {self.key!r}: {suggest(self.key, types)}")
        return types[self.key]

    @property
    def current(self) -> Component | None:
        return self.session.world.get(self.session.row(self.entity), self.type)

    @property
    def schema(self) -> Schema:
        kind = self.type
        if "kind" in vars(kind) and not isinstance(kind.kind(), Nested):
            raise LookupError(f"{self.key} has no fields of its own: only `exists` works on it")
        return schema_of(kind)

    def exists(self) -> bool:
        world = self.session.world
        return self.entity in world.rows and bool(
            world.tables[self.type].has(world.rows[self.entity])
        )

    def add(self, text: str = "{}") -> None:
        values = self.parse_fields(text)
        self._handle.set((self.current or self.type()).changed(**values))

    def remove(self) -> None:
        if self.schema and self.exists():
            self._handle.remove(self.type)

    def get(self, path: str) -> Any:
        """Return a value as plain data and vectors, with entities as ids."""
        name, *steps = path.split(".")
        kind, value = _field(self.schema, name).kind, getattr(self._holder(name), name)
        for step in steps:
            _, kind, value = _step(kind, value, step, f"{self.key}.{path}")
        return to_script(kind, value)

    def set(self, path: str, text: str) -> None:
        name, value = self.parse_field(path, text)
        setattr(self._holder(name), name, value)

    def parse_fields(self, text: str = "{}") -> dict[str, Any]:
        """Return the checked values, by field, that `add` would store."""
        given = json.loads(text) or {}
        if not isinstance(given, dict) and not self.type.shorthand:
            raise ValueError(f"{self.key} needs its fields by name, not {given!r:.60}")
        named = given if isinstance(given, dict) else {self.type.shorthand: given}
        schema = self.schema
        return {
            name: schema.convert(name, _from_script(_field(schema, name).kind, value))
            for name, value in named.items()
        }

    def parse_field(self, path: str, text: str) -> tuple[str, Any]:
        """Return the name and the checked, whole value of the field that `set` would change."""
        name, *steps = path.split(".")
        kind = _field(schema := self.schema, name).kind
        old = getattr(self._holder(name), name) if steps else None
        new = _replaced(kind, old, steps, json.loads(text), f"{self.key}.{path}")
        return name, schema.convert(name, new)

    @property
    def _handle(self) -> EntityHandle:
        return self.session.wrap(self.entity, EntityHandle)

    def _holder(self, name: str) -> object:
        """Return the object on which Python would find a field, so that live values are live."""
        scene, row, kind = self.session.scene, self.session.row(self.entity), self.type
        if not scene.world.tables[kind].has(row):
            raise LookupError(f"{scene.wrap(row)} has no {self.key}: test exists first, or add it")
        for wrapper in scene.registry.wrappers:
            if wrapper.__component__ is kind and hasattr(wrapper, name):
                return scene.wrap(row, wrapper)
        return view_of(scene.wrap(row), kind)


def _field(schema: Schema, name: str) -> Field:
    if name not in schema.fields:
        raise LookupError(f"{schema.name} has no field {name!r}: {suggest(name, schema.fields)}")
    return schema.fields[name]


def inner_kind(kind: Kind) -> Kind:
    """Return the kind of an optional value that is set, or of an asset that is written inline."""
    if isinstance(kind, kinds.Nullable):
        return inner_kind(kind.item)
    return kind.inline or kind if isinstance(kind, kinds.Asset) else kind


def item_kind(kind: Kind) -> Kind:
    """Return the kind of the items of a list or mapping."""
    return (
        inner.item if isinstance(inner := inner_kind(kind), kinds.ListOf | kinds.DictOf) else Kind()
    )


def _step(
    kind: Kind, value: Any, step: str, label: str, *, growing: bool = False
) -> tuple[Any, Kind, Any]:
    """Return a container, and the kind and value of one part. With `growing` that may be new."""
    if value is None and isinstance(inner_kind(kind), Nested | kinds.ListOf | kinds.DictOf):
        value = inner_kind(kind).zero()
    if isinstance(value, Record):
        return value, _field(schema_of(type(value)), step).kind, getattr(value, step)
    item = item_kind(kind)
    if isinstance(value, Mapping):
        if step not in value and not growing:
            raise LookupError(f"{label} does not exist: {suggest(step, value, 'set it first')}")
        return value, item, value.get(step, item.zero())
    if not isinstance(value, (list, tuple, *VECTORS)):
        raise LookupError(f"{label} does not exist: {value!r:.60} has no parts")
    items = list(value)
    if not step.isdecimal() or int(step) >= len(items) + growing:
        raise LookupError(f"{label} does not exist: it has {len(items)} items, counted from 0")
    return items, item, items[int(step)] if int(step) < len(items) else item.zero()


def _replaced(kind: Kind, old: Any, steps: Sequence[str], new: object, label: str) -> object:
    if not steps:
        return _from_script(kind, new)
    step = steps[0]
    whole, part_kind, part = _step(kind, old, step, label, growing=True)
    part = _replaced(part_kind, part, steps[1:], new, label)
    if isinstance(whole, Record):
        return whole.changed(**{step: part})
    if isinstance(whole, Mapping):
        return {**whole, step: part}
    return [*whole[: int(step)], part, *whole[int(step) + 1 :]]


def _from_script(kind: Kind, value: Any) -> object:
    """Settle what JSON leaves open: which numbers are entities, and what an empty table is."""
    if type(value) is float:
        return value
    kind = inner_kind(kind)
    if isinstance(kind, kinds.Reference) and type(value) is int:
        return EntityRef(value) if value else None
    if isinstance(kind, Nested) and isinstance(value, dict):
        schema = schema_of(kind.type)
        return {name: _from_script(_field(schema, name).kind, v) for name, v in value.items()}
    if isinstance(value, dict):
        return {name: _from_script(item_kind(kind), item) for name, item in value.items()}
    if value == [] and isinstance(kind, Nested | kinds.DictOf):
        return {}
    if isinstance(value, list) and isinstance(kind, kinds.ListOf):
        return [_from_script(kind.item, item) for item in value]
    return value


def to_script(kind: Kind, value: Any) -> Any:
    """Return a field's value as plain data and vectors, with entities as ids."""
    if type(value) is float or type(value) in VECTORS:
        return value
    if isinstance(inner := inner_kind(kind), kinds.Reference):
        return referenced_id(inner.encode(value)) or 0
    if isinstance(value, Record):
        return {f.name: to_script(f.kind, getattr(value, f.name)) for f in schema_of(type(value))}
    if isinstance(inner, kinds.Choice) or not isinstance(value, _PLAIN):
        value = kind.encode(value)
    if isinstance(value, Mapping):
        return {str(name): to_script(item_kind(kind), item) for name, item in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, VECTORS):
        return [to_script(item_kind(kind), item) for item in value]
    if not isinstance(value, _PLAIN):
        raise ValueError(f"a {type(value).__name__} that Python made cannot be read from here")
    return value


_PLAIN = (type(None), int, float, str, list, tuple, Mapping, *VECTORS)


def _create(s: Session, scene: None, entity: int, key: str) -> tuple[int, str]:
    return entity, ComponentRef(s, entity, key).type.key


def _on_ref(action: Callable[..., object]) -> Callable[..., object]:
    return lambda s, it, *arguments: action(ComponentRef(s, it.entity, it.key), *arguments)


def _typed(
    word: str, result: str, what: str, types: Any, convert: Callable[[Any], object] = lambda v: v
) -> list[Function]:
    def get(ref: ComponentRef, path: str) -> object:
        if not isinstance(value := ref.get(path), types):
            raise ValueError(f"{ref.key}.{path} is {value!r:.60}, not {what}")
        return convert(value)

    return method(f"get{word}(field: string) -> {result}", _on_ref(get))


def padded(vector: Sequence[float]) -> tuple[float, ...]:
    """Return up to four numbers as a `Vector4`."""
    parts = tuple(map(float, vector))
    return parts + (0.0, 0.0, 0.0, 1.0)[len(parts) :]


def _entities(s: Session, scene: None, key: str) -> list[int]:
    table = s.world.tables[ComponentRef(s, 0, key).type]
    rows = table.rows if table.in_rows else filter(table.has, s.world.rows.values())
    return sorted(s.world.ids[row] for row in rows)


CLASSES = (
    Class(
        "Component",
        "struct",
        "Any component of an entity, by its key in a scene file; see "
        "[Scripting](scripting.md#components). In Lua its fields are properties too. "
        "In C++ `get<T>(field)` calls the typed getters.",
        [
            method("new(scene: Scene, entity: Entity, key: string) -> Component", _create),
            method("exists() -> bool", _on_ref(ComponentRef.exists)),
            method(
                "add(values?: any)",
                _on_ref(ComponentRef.add),
                "Adds it if the entity lacks it, and sets these fields.",
            ),
            method("remove()", _on_ref(ComponentRef.remove)),
            method("get(field: string) -> any", _on_ref(ComponentRef.get), "Lua only."),
            method("set(field: string, value: any)", _on_ref(ComponentRef.set)),
            method(
                "isSet(field: string) -> bool",
                _on_ref(lambda ref, path: ref.get(path) is not None),
                "False for an optional field that has no value.",
            ),
            _typed("Bool", "bool", "true or false", bool),
            _typed("Number", "double", "a number", int | float),
            _typed("String", "string", "text", str),
            _typed("Vector", "Vector4", "a vector or colour", VECTORS, padded),
            _typed("Rotation", "Quaternion", "a quaternion", Quat),
            _typed("Count", "int", "a list", list | dict, len),
            method(
                "static findAll(scene: Scene, key: string) -> any",
                _entities,
                "Lua only: the ids of the entities that have it, in ascending order.",
            ),
        ],
        fields=parameters("entity: Entity, key: string"),
    ),
)
