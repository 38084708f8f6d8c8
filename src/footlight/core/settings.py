"""Settings: how an inspector shows and edits things whose classes it does not know."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from footlight.core import kinds
from footlight.core.fields import Nested, Schema
from footlight.core.kinds import SILENT, Kind, ReadContext, ValidationError

SettingKind = Literal[
    "heading",
    "boolean",
    "integer",
    "power_of_two",
    "float",
    "text",
    "menu",
    "color",
    "check_color",
    "resource",
    "resource_list",
    "vector",
    "entity",
    "optional",
    "list",
    "mapping",
    "record",
    "data",
]


@dataclass(frozen=True, slots=True)
class Heading:
    """A line of text that the inspector shows above a field."""

    text: str
    """The heading."""


@dataclass(frozen=True, slots=True)
class Picker:
    """The title of a colour field's picker."""

    title: str
    """Shown above the picker."""


@dataclass(frozen=True)
class PowerOfTwo(kinds.Number):
    """1, 2, 4, 8 and so on. As a mark: `Annotated[int, PowerOfTwo(), Range(16, 4096)]`."""

    whole: bool = True
    low: float = 1

    def convert(self, value: object, reading: ReadContext | None = None) -> float:
        number = int(super().convert(value))
        if number < 1 or number.bit_count() != 1:
            raise ValidationError("a power of two, such as 256", number)
        return number

    def zero(self) -> float:
        return 1 << (math.ceil(max(self.low, 1)) - 1).bit_length()


_KINDS: tuple[tuple[type, SettingKind], ...] = (
    (kinds.Boolean, "boolean"),
    (PowerOfTwo, "power_of_two"),
    (kinds.Number, "float"),
    (kinds.String, "text"),
    (kinds.Choice, "menu"),
    (kinds.ColorKind, "color"),
    (kinds.Asset, "resource"),
    (kinds.Vector, "vector"),
    (kinds.Reference, "entity"),
    (kinds.Nullable, "optional"),
    (kinds.ListOf, "list"),
    (kinds.DictOf, "mapping"),
    (Nested, "record"),
)


def setting_kind(kind: Kind) -> SettingKind:
    """Return which control edits a field of that type."""
    found: SettingKind = next((name for base, name in _KINDS if isinstance(kind, base)), "data")
    item = getattr(kind, "item", None)
    if found == "float" and getattr(kind, "whole", False):
        return "integer"
    if found == "optional" and isinstance(item, kinds.ColorKind):
        return "check_color"
    return "resource_list" if found == "list" and isinstance(item, kinds.Asset) else found


@dataclass(frozen=True, slots=True)
class Setting:
    """One row of an inspector. `type` holds its limits and choices; a heading has none."""

    identifier: str
    """What `set_setting` calls it."""
    title: str
    """Its label."""
    type: Kind | None = None
    """Its limits and choices; None for a heading."""
    value: Any = None
    """Its present value."""
    picker_title: str = ""
    """The title of a colour's picker."""
    mixed: bool = False
    """Whether the selected objects differ in it; `value` is then the first one's."""
    unused: str = ""
    """Why it does not apply now, if it does not. It is then shown only if it is not `default`."""
    default: Any = None
    """Its value where none is given."""

    @property
    def kind(self) -> SettingKind:
        """Which control the inspector shows for it."""
        return "heading" if self.type is None else setting_kind(self.type)


class Configurable(ABC):
    """What an inspector can edit."""

    @abstractmethod
    def settings(self) -> Sequence[Setting]: ...

    @abstractmethod
    def set_setting(self, identifier: str, value: Any) -> None:
        """Take an edited value. An identifier that is not one of its own is ignored."""

    def setting_count(self) -> int:
        """Return how many settings there are."""
        return len(self.settings())

    def setting(self, index: int) -> Setting | None:
        """Return the setting at an index, or None."""
        settings = self.settings()
        return settings[index] if 0 <= index < len(settings) else None


def field_settings(schema: Schema, values: Mapping[str, object]) -> Iterator[Setting]:
    """Yield a setting for each field, after its heading if it has one."""
    unused = schema.unused(values)
    for field in schema:
        picker = field.label if "color" in setting_kind(field.kind) else ""
        for mark in field.marks:
            if isinstance(mark, Heading):
                yield Setting(f"{field.name} heading", mark.text)
            elif isinstance(mark, Picker):
                picker = mark.title
        value, reason = values[field.name], unused.get(field.name, "")
        yield Setting(
            field.name, field.label, field.kind, value, picker, False, reason, field.default
        )


def shown(settings: Iterable[Setting]) -> list[Setting]:
    """Return those that apply or are set, without the headings that this leaves empty."""
    result: list[Setting] = []
    emptied = False
    for setting in settings:
        if setting.unused and not setting.mixed and setting.value == setting.default:
            emptied = bool(result) and result[-1].type is None
            continue
        if emptied and setting.type is None:
            result.pop()
        result.append(setting)
        emptied = False
    return result[:-1] if emptied else result


def clamped(kind: Kind, value: Any) -> Any:
    """Return a typed number within its field's limits, rounded down to a step if it is whole."""
    if not (isinstance(kind, kinds.Number) and isinstance(value, Real)) or math.isnan(value):
        return value
    limit = kinds.MAX_MAGNITUDE
    number: float = min(max(float(value), kind.low, -limit), kind.high, limit)
    if isinstance(kind, PowerOfTwo):
        return max(1 << max(int(number).bit_length() - 1, 0), kind.zero())
    if kind.whole:
        start = math.ceil(kind.low) if math.isfinite(kind.low) else 0
        step = max(int(kind.step or 1), 1)
        return start + (math.floor(number) - start) // step * step
    return number


def merged(owners: Iterable[Configurable]) -> list[Setting]:
    """Return the settings of several objects as one list, matched by identifier."""
    found: dict[str, Setting] = {}
    for owner in owners:
        for setting in owner.settings():
            first = found.setdefault(setting.identifier, setting)
            if not first.mixed and first.value != setting.value:
                first = found[setting.identifier] = replace(first, mixed=True)
            if first.unused and not setting.unused:
                found[setting.identifier] = replace(first, unused="")
    return list(found.values())


class Form(Configurable):
    """Plain data seen through a schema: a component's, or a script's properties.

    With `defaults`, `pack` writes the fields that are at their defaults too.
    """

    def __init__(self, schema: Schema, data: Mapping[str, object], defaults: bool = False) -> None:
        self._schema, self._defaults = schema, defaults
        values, self.kept = schema.decode(data, SILENT)
        self.values = schema.defaults | values

    def settings(self) -> list[Setting]:
        return list(field_settings(self._schema, self.values))

    def unused(self) -> Iterable[str]:
        """Return the fields that do not apply now."""
        return self._schema.unused(self.values)

    def set_setting(self, identifier: str, value: Any) -> None:
        if (field := self._schema.fields.get(identifier)) is not None:
            self.values[identifier] = self._schema.convert(identifier, clamped(field.kind, value))
            self.kept.pop(field.key, None)

    def pack(self) -> dict[str, object]:
        return self._schema.encode(self.values, self.kept, defaults=self._defaults)
