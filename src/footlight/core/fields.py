"""Fields: one declaration feeds constructors, checking, saving, undo and the inspector."""

import dataclasses
import math
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, wraps
from itertools import compress
from operator import attrgetter, is_not
from types import MappingProxyType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

from footlight.core import kinds
from footlight.core._native import convert, read_decimals
from footlight.core.annotations import type_hints_of
from footlight.core.conditions import Condition, When
from footlight.core.data import EntityRef, Scalar, resolved
from footlight.core.diagnostics import NOWHERE, Diagnostics, Location, suggest
from footlight.core.kinds import Kind, ReadContext, ValidationError
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4

R = TypeVar("R", bound="Record")
NOTHING: Mapping[str, Any] = MappingProxyType({})
MISSING: Any = dataclasses.MISSING
_SIMPLE_KINDS: dict[object, Kind] = {
    bool: kinds.Boolean(),
    int: kinds.Number(whole=True),
    float: kinds.Number(),
    str: kinds.String(),
    Vec2: kinds.Vector(Vec2, 2),
    Vec3: kinds.Vector(Vec3, 3),
    Vec4: kinds.Vector(Vec4, 4),
    Quat: kinds.Vector(Quat, 4),
    Color: kinds.ColorKind(),
    EntityRef: kinds.Reference(),
}


@dataclass(frozen=True, slots=True)
class Range:
    """The numbers that a field takes, ends included."""

    low: float
    """The least."""
    high: float = math.inf
    """The greatest."""
    step: float | None = None
    """Sets how fast dragging changes it in the inspector."""


@dataclass(frozen=True, slots=True)
class Label:
    """What the inspector calls a field."""

    text: str
    """The label."""


@dataclass(frozen=True, slots=True)
class Formerly:
    """An earlier name of a field, under which saved values still load."""

    name: str
    """The earlier name."""


@dataclass(frozen=True, slots=True)
class Key:
    """The name of a field in files, where Python cannot use that word."""

    name: str


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    kind: Kind
    default: Any = None
    marks: tuple[object, ...] = ()
    """The extras of its `Annotated` type."""
    key: str = field(init=False)
    """Its name in files."""

    def __post_init__(self) -> None:
        key = next((mark.name for mark in self.marks if isinstance(mark, Key)), self.name)
        object.__setattr__(self, "key", key)

    @property
    def label(self) -> str:
        usual = self.name.replace("_", " ").capitalize()
        return next((mark.text for mark in self.marks if isinstance(mark, Label)), usual)


def declare(name: str, annotation: object, default: object = MISSING) -> Field:
    """Return the field for an annotation; raise TypeError if no kind of field fits it."""
    kind = kind_of(annotation)
    marks = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    try:
        value = kind.zero() if default is MISSING else kind.convert(default)
    except ValidationError as invalid:
        raise ValueError(f"the default of {name} {invalid}") from None
    # A record that holds the very default needs no check of it.
    same = type(value) is type(default) is Vec3 and value == default
    return Field(name, kind, default if same else value, marks)


def evaluate(annotation: object, names: Mapping[str, object]) -> Any:
    """Return an annotation's type. A name that is not defined yet is taken for a script's."""
    holder = type("Holder", (), {"__annotations__": {"hint": annotation}})
    known = dict(names)
    while True:
        try:
            return typing.get_type_hints(holder, {}, known, include_extras=True)["hint"]
        except NameError as error:
            if not error.name or error.name in known:
                raise
            known[error.name] = type(error.name, (kinds.Referable,), {})


def kind_of(annotation: object) -> Kind:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        kind = next((m for m in arguments if isinstance(m, Kind)), None) or kind_of(arguments[0])
        limits = next((mark for mark in arguments if isinstance(mark, Range)), None)
        return kind if limits is None else _limited(kind, limits)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        kind = kind_of(arguments[arguments[0] is NoneType])
        return kind if isinstance(kind, kinds.Reference | kinds.Asset) else kinds.Nullable(kind)
    if origin is Literal and all(isinstance(word, str) for word in arguments):
        return kinds.Choice({word: word for word in arguments})
    if (origin is list and arguments) or (origin is tuple and arguments[1:] == (...,)):
        return kinds.ListOf(kind_of(arguments[0]), origin)
    if origin in (dict, Mapping) and arguments[:1] == (str,):
        return kinds.DictOf(kind_of(arguments[1]))
    if isinstance(annotation, typing.ForwardRef):
        raise NameError(f"a field's type, {annotation.__forward_arg__}, is not defined before it")
    if isinstance(annotation, type):
        if annotation in _SIMPLE_KINDS:
            return _SIMPLE_KINDS[annotation]
        if issubclass(annotation, Enum):
            return kinds.Choice(annotation.__members__)
        if issubclass(annotation, kinds.Referable):
            return kinds.Reference(annotation)
        if issubclass(annotation, Record):
            return Nested(annotation)
    raise TypeError(
        f"{annotation} cannot be a field: use bool, int, float, str, a vector, Color, an Enum, "
        "a Literal, an entity, or a list or dict of those"
    )


def _limited(kind: Kind, limits: Range) -> Kind:
    if isinstance(kind, kinds.Nullable | kinds.ListOf):
        return replace(kind, item=_limited(kind.item, limits))
    if not isinstance(kind, kinds.Number):
        raise ValueError("Range applies to numbers only")
    return replace(kind, low=limits.low, high=limits.high, step=limits.step)


def _refers(kind: Kind | None) -> bool:
    if isinstance(kind, kinds.Reference):
        return kind.target is not None
    return kind is not None and _refers(getattr(kind, "item", None))


class Schema:
    """The fields of a component, script or property. It is data, and needs no class."""

    def __init__(self, name: str, fields: Iterable[Field]) -> None:
        self.name = name
        self.fields = {field.name: field for field in fields}
        self.rules = {field.name: field.kind.rule() for field in self}
        self.copyable = False
        """Whether its records hold only their fields, so that a copy needs no constructor."""
        self.blank: Mapping[str, Any] | None = None
        """If so, and all have defaults: a new record's attributes, apart from the `factories`."""
        self.factories: list[tuple[str, Callable[[], Any]]] = []
        self.defaults = {field.name: field.default for field in self}
        self._by_key = {field.key: field for field in self}
        self._keyed = {field.key: (field, self.rules[field.name]) for field in self}
        self.references = [field.name for field in self if _refers(field.kind)]
        """The fields that are declared as entities, alone or in a list or dict."""
        self._by_former = {m.name: f for f in self for m in f.marks if isinstance(m, Formerly)}
        self._conditions = {f.name: found for f in self if (found := self._conditions_of(f))}

    def _conditions_of(self, declared: Field) -> list[Condition]:
        marks = (mark for mark in declared.marks if isinstance(mark, When))
        found = [condition for mark in marks for condition in mark.__conditions__(self.convert)]
        for name in (condition.name for condition in found if condition.name not in self.fields):
            raise TypeError(f"{self.name} has no field {name!r}: {suggest(name, self.fields)}")
        return found

    def unused(self, values: Mapping[str, Any]) -> dict[str, str]:
        """Return the fields that do not apply with these values, each with the reason."""
        return {
            name: condition.failure(values)
            for name, conditions in self._conditions.items()
            for condition in reversed(conditions)
            if not condition.holds(values)
        }

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields.values())

    def convert(self, name: str, value: object) -> Any:
        """Return a value from Python in its field's type, or raise TypeError or ValueError."""
        if (usual := convert(self.rules.get(name), value)) is not NotImplemented:
            return usual
        if (declared := self.fields.get(name)) is None:
            raise TypeError(f"{self.name} has no field {name!r}: {suggest(name, self.fields)}")
        try:
            return declared.kind.convert(value)
        except ValidationError as invalid:
            raise invalid.in_python(f"{self.name}.{name}") from None

    def decode(
        self, data: Mapping[str, object], reading: ReadContext
    ) -> tuple[dict[str, Any], dict[str, object]]:
        """Return the values that fit, by field name, and the rest as read, which is reported."""
        values: dict[str, Any] = {}
        kept: dict[str, object] = {}
        for key, item in data.items():
            declared, rule = self._keyed.get(key, (None, None))
            if (
                declared
                and (usual := convert(rule, read_decimals(item, Scalar))) is not NotImplemented
            ):
                values[declared.name] = usual
                continue
            here = reading.at(key)
            declared = declared or self._by_former.get(key)
            if declared is None or (key not in self._keyed and declared.key in data):
                kept[key] = item
                message = f"{self.name} has no field {str(key)!r}; it is kept but has no effect"
                fix = suggest(key, self._by_key)
                here.report.warning(here.where, "unknown-key", message, fix=fix)
                continue
            try:
                values[declared.name] = declared.kind.convert(item, here)
            except ValidationError as invalid:
                kept[declared.key] = item
                message = f"{self.name}.{key} {invalid}"
                here.report.error(here.where, "bad-value", message, fix=invalid.fix)
        return values, kept

    def given(self, record: "Record") -> Iterable[str]:
        """Return the fields of a record that do not hold the very default."""
        return compress(self.fields, map(is_not, self._values(record), self.defaults.values()))

    @cached_property
    def _values(self) -> Callable[[object], tuple[object, ...]]:
        return attrgetter(*self.fields, "kept", "where")  # These two make it a tuple in any case.

    def encode(
        self, owner: object, kept: Mapping[str, object] = NOTHING, *, defaults: bool = False
    ) -> dict[str, object]:
        """Return an object's attributes, or a mapping's values, as plain data.

        A value that did not fit is written back as it was read, until its field is changed.
        """
        data: dict[str, object] = {}
        by_name = owner if not isinstance(owner, Record) and isinstance(owner, Mapping) else None
        for key, (declared, rule) in self._keyed.items():
            name, default = declared.name, declared.default
            value = getattr(owner, name) if by_name is None else by_name[name]
            if value is default and not (defaults or kept):
                continue
            if type(value) is dict and not value and value == default:
                value = default
            if value is not default:
                usual = convert(rule, value)
                value = self.convert(name, value) if usual is NotImplemented else usual
            if (value is not default and value != default) or (defaults and key not in kept):
                data[key] = declared.kind.encode(value)
            elif key in kept:
                data[key] = kept[key]
        return data | {key: item for key, item in kept.items() if key not in data} if kept else data


@dataclass(frozen=True)
class Record:
    """A base for frozen dataclasses whose fields are declared by their annotations."""

    __schema__ = cast("Schema | None", None)
    shorthand: ClassVar[str] = ""
    """The field that a value other than a mapping sets, as in `body: static`."""
    checks_itself: ClassVar[bool] = False
    """Whether its constructor converts its values, so that nobody else need."""

    kept: Mapping[str, object] = field(default_factory=dict, kw_only=True, repr=False, hash=False)
    """Unknown keys and values that did not fit, as they were read."""
    where: Location = field(default=NOWHERE, kw_only=True, repr=False, compare=False)

    def __init_subclass__(cls) -> None:
        cls.__schema__ = None

    if not typing.TYPE_CHECKING:

        def __new__(cls, *values, **named):
            if not named.keys() <= cls.__dataclass_fields__.keys():
                unknown = min(named.keys() - cls.__dataclass_fields__.keys())
                hint = suggest(unknown, schema_of(cls).fields)
                raise TypeError(f"{cls.__name__} has no keyword {unknown!r}: {hint}")
            return object.__new__(cls)

    def changed(self, **values: object) -> Self:
        """Return a copy with these fields checked and replaced."""
        schema = schema_of(type(self))
        for name, value in values.items():
            values[name] = schema.convert(name, value)
        return with_values(self, values)


def with_values(record: R, values: Mapping[str, Any]) -> R:
    """Return a copy with these values, which must be of their fields' types already."""
    kind = type(record)
    if kept := record.kept:
        values = {"kept": {key: item for key, item in kept.items() if key not in values}, **values}
    if not (kind.__schema__ or schema_of(kind)).copyable:
        return replace(record, **values)
    twin = object.__new__(kind)
    object.__setattr__(twin, "__dict__", {**record.__dict__, **values})
    return twin


def from_values(kind: type[R], values: Mapping[str, Any]) -> R:
    """Return `kind(**values)`, for values that are of their fields' types already."""
    schema = kind.__schema__ or schema_of(kind)
    if schema.blank is None:
        return kind(**values)
    _fill(record := object.__new__(kind), schema, values)
    return record


def quick_init(generated: Callable[..., None]) -> Callable[..., None]:
    """Return a dataclass's `__init__` that costs by the keywords given, and not by its fields."""

    @wraps(generated)
    def initialise(self: Record, /, *values: object, **named: object) -> None:
        own: object = type(self).__init__  # A subclass's may have set attributes already.
        schema = self.__schema__ if own is initialise else None
        if values or schema is None or schema.blank is None:
            generated(self, *values, **named)
        else:
            _fill(self, schema, named)

    return initialise


def _fill(record: Record, schema: Schema, values: Mapping[str, Any]) -> None:
    own = {**(schema.blank or {}), **values}
    for name, make in schema.factories:
        if name not in values:
            own[name] = make()
    object.__setattr__(record, "__dict__", own)


def schema_of(record: type[Record]) -> Schema:
    """Return the fields of a record class, which are worked out once."""
    schema = record.__schema__
    if schema is None:
        record.__schema__ = schema = _read_schema(record)
    return schema


def migrate(other: Record, record: type[R]) -> R:
    """Return a record as another version of its class would load it from a file."""
    given = [(f, v) for f in schema_of(type(other)) if (v := getattr(other, f.name)) != f.default]
    data = {**other.kept, **{f.key: value for f, value in given}}
    values, kept = schema_of(record).decode(data, ReadContext(other.where, Diagnostics()))
    kept |= {f.key: f.kind.encode(value) for f, value in given if f.key in kept}
    return record(**values, kept=kept, where=other.where)


def _read_schema(record: type[Record]) -> Schema:
    hints = type_hints_of(record)
    own = dataclasses.fields(record)[len(dataclasses.fields(Record)) :]
    defaults = (f.default_factory() if callable(f.default_factory) else f.default for f in own)
    fields = (declare(f.name, hints[f.name], d) for f, d in zip(own, defaults, strict=True))
    schema = Schema(getattr(record, "key", record.__name__), fields)
    schema.copyable = not any(
        name in ("__post_init__", "__slots__") or isinstance(member, cached_property)
        for base in record.__mro__
        for name, member in vars(base).items()
    )
    every = dataclasses.fields(record)
    if schema.copyable and all((f.default, f.default_factory) != (MISSING, MISSING) for f in every):
        schema.blank = {f.name: f.default for f in every}
        schema.factories = [
            (f.name, f.default_factory) for f in every if callable(f.default_factory)
        ]
    return schema


@dataclass(frozen=True)
class Nested(Kind):
    """A record inside another, or a component in an entity."""

    type: type[Record]

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if self.type.checks_itself and isinstance(value, self.type):
            return value
        schema = schema_of(self.type)
        if isinstance(value, self.type):
            values = {"kept": value.kept}
            for name in schema.given(value):
                values[name] = schema.convert(name, getattr(value, name))
            return with_values(value, values)
        if type(value) is not dict and not isinstance(value, Mapping):
            if resolved(value) is None:
                value = {}
            elif self.type.shorthand:
                if reading is not None:  # One that does not fit is kept whole, as it was written.
                    report = reading.report if isinstance(value, str) else Diagnostics()
                    kind = schema.fields[self.type.shorthand].kind
                    kind.convert(value, ReadContext(reading.where, report))
                value = {self.type.shorthand: value}
            else:
                raise ValidationError(f"keys and values of {schema.name}", resolved(value))
        if reading is None:
            return from_values(self.type, {k: schema.convert(k, v) for k, v in value.items()})
        here = reading.at(next(iter(value), None))
        read, kept = schema.decode(value, here)
        read["kept"], read["where"] = kept, here.where
        return from_values(self.type, read)

    def encode(self, value: Record) -> object:
        return schema_of(self.type).encode(value, value.kept)

    def zero(self) -> Record:
        return self.type()
