"""JSON values that check their own type and know their place in the file."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from footlight.assets.files import File
from footlight.assets.importing import EXPORT_AGAIN, MAX_MAGNITUDE
from footlight.assets.repairs import BAD_NUMBER, FIX
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest

T = TypeVar("T")
JsonPath = tuple[str | int, ...]
BETWEEN = re.compile(r"[\s,:]*")


class JsonText:
    """A file's JSON. Line numbers are computed only on demand."""

    def __init__(self, file: File, text: str, has_lines: bool, report: Diagnostics) -> None:
        self.report = report
        self.file, self._text, self._has_lines = file, text, has_lines
        self._members: dict[int, dict[str | int, int]] = {}

    def parse(self) -> "JsonValue":
        try:
            return JsonValue(json.loads(self._text), (), self)
        except json.JSONDecodeError as error:
            where = self.file.at(error.lineno, error.colno) if self._has_lines else self.file.at()
            fix = f"correct the JSON, or {EXPORT_AGAIN}"
            raise ContentError(where, "syntax", f"broken JSON: {error.msg}", fix=fix) from None
        except (RecursionError, ValueError):
            message = "the JSON nests too deeply or holds an endless number"
            raise ContentError(self.file.at(), "limit", message, fix=EXPORT_AGAIN) from None

    def locate(self, path: JsonPath) -> Location:
        """Return the place of a value or, if it is absent, of the nearest that contains it."""
        if not self._has_lines:
            return self.file.at()
        offset = self._skip(0)
        for key in path:
            if key not in (members := self._members_at(offset)):
                break
            offset = members[key]
        return self.file.at(bisect_left(self._line_ends, offset) + 1)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer("\n", self._text)]

    def _members_at(self, start: int) -> dict[str | int, int]:
        if start not in self._members:
            members = self._members[start] = {}
            text, decode = self._text, json.JSONDecoder().raw_decode
            offset = self._skip(start + 1)
            while text[start] in "[{" and text[offset] not in "]}":
                key, offset = decode(text, offset) if text[start] == "{" else (len(members), offset)
                members[key] = offset = self._skip(offset)
                offset = self._skip(decode(text, offset)[1])
        return self._members[start]

    def _skip(self, offset: int) -> int:
        return match.end() if (match := BETWEEN.match(self._text, offset)) else offset


class JsonValue:
    """A JSON value, or an absent one. Reading it as the wrong type raises `ContentError`."""

    __slots__ = ("_text", "path", "value")

    def __init__(self, value: object, path: JsonPath, text: JsonText) -> None:
        self.value, self.path, self._text = value, path, text

    def __bool__(self) -> bool:
        return self.value is not None

    def __str__(self) -> str:
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        return _printable("".join(steps)[1:]) or "the file"

    @property
    def where(self) -> Location:
        return self._text.locate(self.path)

    def fault(self, fact: str, code: str = "bad-value", fix: str = EXPORT_AGAIN) -> ContentError:
        return ContentError(self.where, code, f"{self} {fact}", fix=fix)

    def __getitem__(self, key: str) -> "JsonValue":
        return JsonValue(self._as(dict, "an object", {}).get(key), (*self.path, key), self._text)

    def keys(self) -> list[str]:
        return list(self._as(dict, "an object", {}))

    def __len__(self) -> int:
        return len(self._as(list, "a list", []))

    def __iter__(self) -> Iterator["JsonValue"]:
        return map(self.at, range(len(self)))

    def at(self, index: int) -> "JsonValue":
        member = JsonValue(self._as(list, "a list", [])[index], (*self.path, index), self._text)
        if not member:
            raise member.fault("is null")
        return member

    def text(self, default: str | None = None) -> str:
        return _printable(self._as(str, "text", default))

    def flag(self) -> bool:
        return bool(self._as(bool, "true or false", False))

    def number(self, default: float | None = None, low: float = -MAX_MAGNITUDE) -> float:
        """Return the number. In place of NaN or a huge one, warn and return the default."""
        if (
            default is not None
            and not abs(self._as((int, float), "a number", default)) <= MAX_MAGNITUDE
        ):
            return self._replaced(default)
        return self._within(default, low)

    def integer(self, default: int | None = None) -> int:
        if not (value := self._within(default, 0)).is_integer():
            raise self.fault(f"is {value}, not a whole number")
        return int(value)

    def numbers(self, *default: float, low: float = -MAX_MAGNITUDE) -> tuple[float, ...]:
        """Return as many numbers as `default` has."""
        if not self:
            return default
        if len(self) != len(default):
            raise self.fault(f"has {len(self)} numbers, not {len(default)}")
        # JavaScript writes NaN as null.
        values = (math.nan if value is None else value for value in self._as(list, "a list", []))
        return tuple(
            JsonValue(value, (*self.path, n), self._text).number(default[n], low)
            for n, value in enumerate(values)
        )

    def index(self, among: "JsonValue") -> int:
        """Return the value as an index into the list `among`."""
        if (index := self.integer()) >= len(among):
            raise self.fault(f"names {among}[{index}], but there are {len(among)}")
        return index

    def choice(self, choices: Mapping[Any, T], default: object = None) -> T:
        key = self._as((str, int, float), "a word or number", default)
        if key not in choices:
            fix = suggest(str(key), map(str, choices))
            raise self.fault(f"cannot be {key!r:.60}", "unknown-value", fix)
        return choices[key]

    def _within(self, default: float | None, low: float) -> float:
        value = self._as((int, float), "a number", default)
        if not low <= value <= MAX_MAGNITUDE:
            raise self.fault(f"is {value!s:.30}, not from {low:g} to {MAX_MAGNITUDE:g}")
        return float(value)

    def _replaced(self, default: float) -> float:
        message = f"{self} is {BAD_NUMBER}; {default:g} is used"
        self._text.report.warning(self.where, "bad-value", message, fix=FIX)
        return float(default)

    def _as(self, kind: type | tuple[type, ...], what: str, default: object) -> Any:
        if self.value is None:
            if default is None:
                raise self.fault("is missing", "missing-key")
            return default
        if not isinstance(self.value, kind):
            raise self.fault(f"must be {what}")
        return self.value


def _printable(text: str) -> str:
    # JSON can encode a lone surrogate, which cannot be printed or saved.
    return text if text.isascii() else text.encode(errors="replace").decode()
