"""The base of custom properties: typed application data that an entity carries."""

import os
import re
import typing
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Self, dataclass_transform

from footlight.core.annotations import annotations_of
from footlight.core.data import resolved
from footlight.core.diagnostics import defining_frame
from footlight.core.fields import MISSING, Field, Schema, declare, evaluate
from footlight.core.kinds import SILENT, ReadContext
from footlight.core.settings import Configurable, Setting, clamped, field_settings

VERSION, SHARED = "version", "shared"
"""Keys of a property's data that are not fields."""


class _Options(typing.NamedTuple):
    id: str
    title: str
    version: int
    copied: bool
    saved: bool
    shared: bool
    origin: tuple[str, str]
    """Its file and name, which each engine's copy of the class and each reload have in common."""


@dataclass_transform()
class Property(Configurable):
    """Declare fields by annotation: `class Glow(Property, id="glow", title="Glow")`.

    `id` is four characters, and names it in files. A `title` shows it in the editor. `version`
    drives `migrate`. `copied=False` leaves it off duplicates, `saved=False` out of files, and
    with `shared=True` an entity and its copies hold one and the same. A class with no `id` is
    only a base for others.
    """

    options: ClassVar[_Options]
    """The keywords of its class: `id`, `title`, `version`, `copied`, `saved` and `shared`."""
    schema: ClassVar[Schema] = Schema("Property", ())
    """Its fields, with their types and defaults."""

    def __init_subclass__(
        cls,
        id: str = "",
        title: str = "",
        version: int = 1,
        copied: bool = True,
        saved: bool = True,
        shared: bool = False,
    ) -> None:
        frame = defining_frame(cls)
        names = {} if frame is None else {**frame.f_globals, **frame.f_locals}
        file = names.get("__file__")
        origin = os.path.realpath(file) if file else cls.__module__, cls.__qualname__
        cls.options = _Options(id, title, version, copied, saved, shared, origin)
        if id or title:
            _check_id(cls)
            for other in property_types(names.values()):
                refuse_clash(other, cls)
        inherited = (f for b in cls.__mro__[:0:-1] if issubclass(b, Property) for f in b.schema)
        fields = {field.name: field for field in inherited}
        for name in fields.keys() & vars(cls).keys() - annotations_of(cls).keys():
            old = fields[name]
            fields[name] = Field(name, old.kind, old.kind.convert(vars(cls)[name]), old.marks)
        cls.schema = Schema(cls.__name__, (fields | _own_fields(cls, names)).values())

    def __init__(self, *values: Any, **named: Any) -> None:
        schema = self.schema
        if len(values) > len(schema.fields):
            raise TypeError(f"{schema.name} has {len(schema.fields)} fields, not {len(values)}")
        self._reset()
        for name, value in (*zip(schema.fields, values, strict=False), *named.items()):
            vars(self)[name] = schema.convert(name, value)

    def _reset(self) -> None:
        vars(self).update({field.name: deepcopy(field.default) for field in self.schema})
        self.kept: dict[str, object] = {}
        """Unknown keys and invalid values, as they were read."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.schema.fields or not (
            name.startswith("_") or name == "kept" or hasattr(type(self), name)
        ):
            value = self.schema.convert(name, value)
            if self.kept:
                self.kept.pop(self.schema.fields[name].key, None)
        object.__setattr__(self, name, value)

    @classmethod
    def valid_node(cls, node: Any) -> bool:
        """Tell the editor whether an entity may take it."""
        return True

    @classmethod
    def migrate(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """Return data that was saved at `version` as the next version would save it."""
        return data

    def pack(self) -> dict[str, object]:
        """Return it as plain data: every field, a base's first, and then what was only kept."""
        return self.schema.encode(self, self.kept, defaults=True)

    def unpack(self, data: Mapping[str, Any], reading: ReadContext | None = None) -> None:
        """Take the values that `pack` gave. Missing ones are defaults; invalid ones are kept."""
        values, kept = self.schema.decode(data, reading or SILENT)
        self._reset()
        vars(self).update(values, kept=kept)

    def replicate(self) -> Self | None:
        """Return what a duplicate of its entity gets: an independent copy, or None."""
        if not self.options.copied:
            return None
        twin = type(self)()
        twin.unpack(self.pack())
        return twin

    def settings(self) -> Sequence[Setting]:
        """Return the rows that the inspector shows: by default, its fields and their headings."""
        return list(field_settings(self.schema, vars(self)))

    def set_setting(self, identifier: str, value: Any) -> None:
        if (field := self.schema.fields.get(identifier)) is not None:
            setattr(self, identifier, clamped(field.kind, value))

    def __getstate__(self) -> dict[str, Any]:
        """What the `copy` module makes is on no entity."""
        return vars(self) | {"_slot": None, "kept": dict(self.kept)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Property):
            return NotImplemented
        same = self.options.origin == other.options.origin
        return same and resolved(self.pack()) == resolved(other.pack())

    def __repr__(self) -> str:
        values = (f"{name}={getattr(self, name)!r}" for name in self.schema.fields)
        return f"{type(self).__name__}({', '.join(values)})"


def property_types(values: Iterable[object]) -> list[type[Property]]:
    """Return the property classes that have an id among values, such as a module's."""
    classes = (v for v in values if isinstance(v, type) and issubclass(v, Property))
    return [kind for kind in classes if kind is not Property and kind.options.id]


def refuse_clash(first: type[Property], second: type[Property]) -> None:
    """Raise ValueError if two different classes have one id."""
    one, two = first.options, second.options
    if one.id == two.id and one.origin != two.origin:
        names = (f"{o.origin[1]} in {os.path.basename(o.origin[0])}" for o in (one, two))
        raise ValueError(f"{' and '.join(names)} both have the id {one.id!r}: change one")


def _check_id(kind: type[Property]) -> None:
    id = kind.options.id
    if not (isinstance(id, str) and re.fullmatch("[ -~]{4}", id)):
        raise ValueError(f'{kind.__name__} needs an id of four ASCII characters, as in id="glow"')
    if re.fullmatch("[A-Z0-9]+", id):
        raise ValueError(
            f"{kind.__name__}: ids of only capitals and digits, such as {id!r}, are Footlight's; "
            "put a small letter in it"
        )


def _own_fields(kind: type[Property], names: Mapping[str, object]) -> dict[str, Field]:
    fields = {}
    for name, annotation in annotations_of(kind).items():
        hint = evaluate(annotation, names)
        if name.startswith("_") or ClassVar in (hint, typing.get_origin(hint)):
            continue
        if name in (VERSION, SHARED, "kept", "options", *dir(Property)):
            raise TypeError(f"{kind.__name__}.{name}: properties use that name; choose another")
        try:
            fields[name] = declare(name, hint, vars(kind).get(name, MISSING))
        except (TypeError, ValueError) as error:
            raise type(error)(f"{kind.__name__}.{name}: {error}") from None
    return fields
