"""Typed reading of Doriax's YAML. A value that does not fit is reported, and has its default."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeGuard

from footlight.core.data import Scalar, resolved
from footlight.core.diagnostics import Diagnostics, Location, suggest
from footlight.core.vectors import Color, Quat

LARGEST = 1e12
_RESAVE = "correct it, or save the file again in Doriax"


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < LARGEST


def srgb(linear: Iterable[float]) -> list[float]:
    """Return three or four linear channels as a scene file's colour."""
    color = Color.from_linear(*(max(channel, 0.0) for channel in linear))
    return [round(channel, 4) for channel in (color[:3] if color.a == 1 else color)]


@dataclass(frozen=True)
class Fields:
    """A mapping in a file. One that is absent is empty, and false."""

    data: Mapping[str, Any]
    where: Location
    report: Diagnostics

    def __bool__(self) -> bool:
        return bool(self.data)

    def __contains__(self, key: str) -> bool:
        return self._raw(key) is not None

    def at(self, key: str) -> Location:
        line = next((name.line for name in self.data if name == key and type(name) is Scalar), 0)
        return Location(self.where.file, line) if line else self.where

    def lose(self, key: str, message: str, fix: str) -> None:
        """Report something that is not carried over."""
        self.report.warning(self.at(key), "not-imported", message, fix=fix)

    def refuse(self, key: str, needs: str) -> None:
        self.report.error(self.at(key), "bad-value", f"{key} needs {needs}", fix=_RESAVE)

    def __getitem__(self, key: str) -> "Fields":
        if not isinstance(value := self._raw(key), dict | None):
            self.refuse(key, "a mapping")
        return Fields(value if isinstance(value, dict) else {}, self.at(key), self.report)

    def items(self, key: str) -> list[Any]:
        if not isinstance(value := self._raw(key), list | None):
            self.refuse(key, "a list")
        return value if isinstance(value, list) else []

    def each(self, key: str) -> "list[Fields]":
        found = []
        for item in self.items(key):
            if isinstance(item, dict) and item:
                where = Location(self.where.file, next(iter(item)).line)
                found.append(Fields(item, where, self.report))
            elif resolved(item) not in (None, {}):
                self.refuse(key, "a list of mappings")
        return found

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(value := self._raw(key), str | None):
            self.refuse(key, "text")
        return str(value) if isinstance(value, str) else default

    def choice(self, key: str, options: Iterable[str]) -> str:
        """Return one of the options, of which the first is the default."""
        known = list(options)
        if (word := self.text(key, known[0]).lower()) in known:
            return word
        message = f"{key} has no value {word!r}"
        self.report.error(self.at(key), "unknown-value", message, fix=suggest(word, known))
        return known[0]

    def flag(self, key: str, default: bool = False) -> bool:
        if not isinstance(value := resolved(self._raw(key)), bool | None):
            self.refuse(key, "true or false")
        return value if isinstance(value, bool) else default

    def number(self, key: str, default: float = 0.0) -> float:
        if _is_number(value := resolved(self._raw(key))):
            return value
        if value is not None:
            self.refuse(key, "a finite number")
        return default

    def whole(self, key: str, default: int = 0) -> int:
        return int(self.number(key, default))

    def numbers(self, key: str) -> list[float]:
        values: Any = resolved(self.items(key))
        if all(map(_is_number, values)):
            return list(values)
        self.refuse(key, "a list of finite numbers")
        return []

    def vector(self, key: str, *default: float) -> list[float]:
        """Return as many numbers as the default has."""
        if (values := self.numbers(key)) and len(values) != len(default):
            self.refuse(key, f"{len(default)} numbers")
        return values if len(values) == len(default) else list(default)

    def points(self, key: str, size: int) -> list[list[float]]:
        rows = (Fields({key: row}, self.at(key), self.report) for row in self.items(key))
        return [row.vector(key, *[0.0] * size) for row in rows]

    def angles(self, key: str) -> list[float]:
        """Return a quaternion, which Doriax writes as w x y z, as Euler angles."""
        w, x, y, z = parts = self.vector(key, 1, 0, 0, 0)
        length = sum(part * part for part in parts) ** 0.5
        turn = Quat(*(part / length for part in (x, y, z, w))) if length else Quat()
        return [round(angle, 4) for angle in turn.euler()]

    def _raw(self, key: str) -> Any:
        value = self.data.get(key)
        return None if isinstance(value, Scalar) and value.resolve() is None else value
