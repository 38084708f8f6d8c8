"""The types that a field can have, each able to check a value and to write it as data."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

import numpy as np

from footlight.core.data import BOOLEANS, FLOAT, EntityRef, Scalar, referenced_id
from footlight.core.diagnostics import (
    NOWHERE,
    Diagnostics,
    Location,
    Unheard,
    display_name,
    suggest,
)
from footlight.core.vectors import Color, Vec3

MAX_MAGNITUDE = 1e30
_A_COLOR = 'a colour, such as [1, 0.5, 0], "#ff8000" (in quotes) or orange'
_HEX_COLOR = re.compile(r"#([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


class ValidationError(ValueError):
    """A value does not fit its field. The message continues a sentence that the name begins."""

    def __init__(self, wanted: str, value: object, fix: str = "") -> None:
        shown = str(value) if isinstance(value, Scalar) else value
        super().__init__(f"needs {wanted}, not {shown!r:.60}")
        self.fix = fix or f"write {wanted}"

    def in_python(self, subject: str) -> ValueError:
        """Return the exception for a caller who gave the value, with the near miss if it is one."""
        hint = f"; {self.fix}" if self.fix.endswith("?") else ""
        return ValueError(f"{subject} {self}{hint}")


@dataclass(slots=True)
class ReadContext:
    """The location of data, and where to report the faults that do not stop it being read."""

    where: Location
    report: Diagnostics

    def at(self, key: object) -> "ReadContext":
        if not (isinstance(key, Scalar) and key.line):
            return self
        file, line, _, revision = key.origin or self.where
        if line == key.line and not key.origin:
            return self
        # As `Location(...)`, which takes twice as long.
        return ReadContext(tuple.__new__(Location, (file, key.line, 0, revision)), self.report)


SILENT = ReadContext(NOWHERE, Unheard())
"""For reading data whose faults are reported elsewhere."""


class Form(IntEnum):
    """What a `Rule` takes, in the order of convert.c."""

    NUMBER = 0
    WHOLE = 1
    EXACT = 2
    """A value of exactly that type, as it is."""
    VECTOR = 3
    COLOR = 4
    CHOICE = 5
    NUMBERS = 6
    """A number or a few, as a tuple of floats."""


class Rule(NamedTuple):
    """The usual values of a kind, which native code converts with the same result as `convert`."""

    form: Form
    type: object
    """Of the result; for a choice, the options."""
    low: float = 0.0
    """For a vector, its size."""
    high: float = 0.0
    """For a vector, the greatest magnitude of a component; 0 for any."""
    nullable: bool = False


class Kind:
    """A field's type. Used as it is, it takes any plain data and leaves it untouched."""

    def __init_subclass__(cls) -> None:
        if "convert" in vars(cls) and "rule" not in vars(cls):
            cls.rule = Kind.rule  # type: ignore[method-assign]

    def rule(self) -> Rule | None:
        """Return its fast path, if it has one. One that replaces `convert` inherits none."""
        return None

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        """Return a value from Python or a file in its proper type, or raise `ValidationError`."""
        return value

    def encode(self, value: Any) -> object:
        """Return a converted value as plain data."""
        return value

    def zero(self) -> Any:
        """Return the default of a field that declares none."""
        return None


def _plain(value: object) -> object:
    return value.resolve() if isinstance(value, Scalar) else value


def _items(value: object, wanted: str) -> list[object]:
    if not isinstance(value, list | tuple | Vec3 | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise ValidationError(wanted, value)
    return list(value)


@dataclass(frozen=True)
class Boolean(Kind):
    def rule(self) -> Rule | None:
        return Rule(Form.EXACT, bool)

    def convert(self, value: object, reading: ReadContext | None = None) -> bool:
        if isinstance(value, Scalar) and value.lower() in BOOLEANS:
            return BOOLEANS[value.lower()]
        if not isinstance(value, bool | np.bool_):
            raise ValidationError("true or false", value)
        return bool(value)

    def zero(self) -> bool:
        return False


@dataclass(frozen=True)
class Number(Kind):
    whole: bool = False
    low: float = -math.inf
    high: float = math.inf
    step: float | None = None

    def rule(self) -> Rule | None:
        form, result = (Form.WHOLE, int) if self.whole else (Form.NUMBER, float)
        return Rule(form, result, self.low, self.high)

    def convert(self, value: object, reading: ReadContext | None = None) -> float:
        if type(value) is Scalar and not self.whole and not value.quoted and FLOAT.fullmatch(value):
            if self.low <= (read := float(value)) <= self.high and abs(read) <= MAX_MAGNITUDE:
                return read
        elif (
            type(value) is float
            and not self.whole
            and self.low <= value <= self.high
            and abs(value) <= MAX_MAGNITUDE
        ):
            return value
        number: Any = _plain(value)
        wanted = "a whole number" if self.whole else "a number"
        if type(number) not in (int, float) and (
            type(number) is bool or not isinstance(number, Real)
        ):
            raise ValidationError(wanted, value)
        if not abs(number) <= MAX_MAGNITUDE:
            raise ValidationError("a finite number, up to 1e30", value)
        if self.whole and not isinstance(number, Integral) and number != int(number):
            raise ValidationError(wanted, value)
        if not self.low <= number <= self.high:
            upper = f"to {self.high:g}" if self.high < math.inf else "up"
            raise ValidationError(f"{wanted} from {self.low:g} {upper}", number)
        return int(number) if self.whole else float(number)

    def zero(self) -> float:
        return self.convert(min(max(0, self.low), self.high))


@dataclass(frozen=True)
class String(Kind):
    def rule(self) -> Rule | None:
        return Rule(Form.EXACT, str)

    def convert(self, value: object, reading: ReadContext | None = None) -> str:
        if not isinstance(value, str):
            raise ValidationError("text", value)
        return str(value)

    def zero(self) -> str:
        return ""


_NUMBER = Number()


@dataclass(frozen=True)
class Vector(Kind):
    """A Vec2, Vec3, Vec4 or Quat. With `uniform`, one number stands for all its parts."""

    type: Callable[..., Any]
    size: int
    uniform: bool = False

    def rule(self) -> Rule | None:
        return Rule(Form.VECTOR, self.type, self.size)

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if self.uniform and type(value) is float and abs(value) <= MAX_MAGNITUDE:
            return self.type(*[value] * self.size)
        wanted = f"{self.size} numbers, such as {[0, 1, 0, 1][: self.size]}"
        alone = self.uniform and isinstance(_plain(value), Real)
        items = [value] * self.size if alone else _items(value, wanted)
        if len(items) != self.size:
            raise ValidationError(wanted, [_plain(item) for item in items])
        return self.type(*map(_NUMBER.convert, items))

    def encode(self, value: Any) -> object:
        return [value.x, value.y, value.z] if type(value) is Vec3 else list(value)

    def zero(self) -> Any:
        return self.type()


@dataclass(frozen=True)
class ColorKind(Kind):
    """Three or four numbers, `#rrggbb`, or a CSS colour name."""

    def rule(self) -> Rule | None:
        return Rule(Form.COLOR, Color)

    def convert(self, value: object, reading: ReadContext | None = None) -> Color:
        if isinstance(value, str):
            return _named_color(str(value))
        items = _items(value, _A_COLOR)
        if len(items) not in (3, 4):
            raise ValidationError(_A_COLOR, [_plain(item) for item in items])
        if any(isinstance(item, int | np.integer) and 64 <= item <= 255 for item in items):
            raise ValidationError("channels from 0 to 1 (divide by 255)", value)
        return Color(*map(_NUMBER.convert, items))

    def encode(self, value: Color) -> object:
        return list(value[:3] if value.a == 1 else value)

    def zero(self) -> Color:
        return Color()


@lru_cache(maxsize=1024)
def _named_color(name: str) -> Color:
    from PIL.ImageColor import colormap, getrgb

    if not _HEX_COLOR.fullmatch(name) and name.lower() not in colormap:
        raise ValidationError(_A_COLOR, name, suggest(name, colormap, f"write {_A_COLOR}"))
    return Color(*(round(channel / 255, 6) for channel in getrgb(name)))


def color_from(value: object) -> Color:
    """Return a colour from Python in any form that a field takes, or raise ValueError."""
    try:
        return ColorKind().convert(value)
    except ValidationError as invalid:
        raise invalid.in_python("color") from None


@dataclass(frozen=True)
class Choice(Kind):
    """One of a few words (a `Literal`) or members (an `Enum`, saved by name)."""

    options: Mapping[str, object] = field(hash=False)

    def rule(self) -> Rule | None:
        return Rule(Form.CHOICE, {name: self.convert(name) for name in self.options})

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        for name, option in self.options.items():
            if value is option or (isinstance(value, str) and value.lower() == name.lower()):
                return option
            # Each engine, and each reload, has its own copy of a project's classes.
            copied = isinstance(value, Enum) and type(value).__name__ == type(option).__name__
            if copied and cast("Enum", value).name == name:
                return option
        raise ValidationError(
            f"one of {', '.join(self.options)}", value, suggest(str(value), self.options)
        )

    def encode(self, value: Any) -> object:
        return next(name for name, option in self.options.items() if option == value)

    def zero(self) -> Any:
        return next(iter(self.options.values()))


class Referable:
    """What an entity reference can be set to: a wrapper or a script."""

    __slots__ = ()

    def __reference__(self) -> EntityRef | None:
        """Return its entity, or None if that is destroyed."""
        raise NotImplementedError


@dataclass(frozen=True)
class Reference(Kind):
    """Another entity, or None. From a file it is an `EntityRef`, for a script's host to resolve."""

    target: type | str | None = None

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if isinstance(value, Referable) or _plain(value) is None:
            return _plain(value)
        if (target := referenced_id(value)) is None:
            raise ValidationError("an entity, such as {entity: 7}", value)
        return EntityRef(target)

    def encode(self, value: Referable | EntityRef | None) -> object:
        target = value.__reference__() if isinstance(value, Referable) else value
        return None if target is None else {"entity": target.id}


@dataclass(frozen=True)
class Asset(Kind):
    """The name of an asset of a kind, or None. As a mark: `Annotated[str | None, Asset(Model)]`.

    Python may give the asset itself. `inline` is how a file spells one out in place of a name.
    """

    type: type
    """The asset's class."""
    inline: Kind | None = None
    """Reads an asset that is written out in place of a name; None allows only names."""

    def rule(self) -> Rule | None:
        return Rule(Form.EXACT, str, nullable=True)

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if self.inline is not None and type(value) is getattr(self.inline, "type", None):
            return self.inline.convert(value, reading)
        if isinstance(value, Scalar):
            return None if value.is_null() else str(value)
        if value is None or isinstance(value, (str, self.type)):
            return value
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if self.inline is None:
            raise ValidationError(f"the name of a {display_name(self.type)}", value)
        return self.inline.convert(value, reading)

    def encode(self, value: Any) -> object:
        named = value is None or isinstance(value, (str, self.type))
        return value if named or self.inline is None else self.inline.encode(value)


@dataclass(frozen=True)
class Nullable(Kind):
    item: Kind

    def rule(self) -> Rule | None:
        return (rule := self.item.rule()) and rule._replace(nullable=True)

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        return None if _plain(value) is None else self.item.convert(value, reading)

    def encode(self, value: Any) -> object:
        return None if value is None else self.item.encode(value)


@dataclass(frozen=True)
class ListOf(Kind):
    """A list or tuple. A number or text alone stands for a list of one."""

    item: Kind
    type: Callable[[list[Any]], Any] = tuple

    def rule(self) -> Rule | None:
        return Rule(Form.NUMBERS, tuple) if (self.item, self.type) == (_NUMBER, tuple) else None

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if _plain(value) is None:
            return self.zero()
        items = [value] if isinstance(value, str | Real) else _items(value, "a list")
        return self.type([self.item.convert(item, reading) for item in items])

    def encode(self, value: Any) -> object:
        return [self.item.encode(item) for item in value]

    def zero(self) -> Any:
        return self.type([])


@dataclass(frozen=True)
class DictOf(Kind):
    """A dict with text keys. Keys from a file keep their lines."""

    item: Kind

    def convert(self, value: object, reading: ReadContext | None = None) -> dict[str, Any]:
        if (type(value) is dict and not value) or _plain(value) is None:
            return {}
        if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
            raise ValidationError("names with values, such as {name: 1}", value)
        return {k: self.item.convert(v, reading and reading.at(k)) for k, v in value.items()}

    def encode(self, value: Mapping[str, Any]) -> object:
        return {key: self.item.encode(item) for key, item in value.items()}

    def zero(self) -> dict[str, Any]:
        return {}


class BulkData(Kind):
    """What tools write and nobody types, such as a brush's edits. An inspector only sums it up."""

    def summary(self, value: Any) -> str:
        raise NotImplementedError
