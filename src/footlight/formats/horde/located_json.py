"""JSON values with their line numbers, and typed access that reports diagnostics."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from footlight.assets.files import File
from footlight.core.diagnostics import ContentError, Diagnostics, Location, Severity, suggest

MAX_DEPTH = 64
MAX_NUMBER = 3.4e38
TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:"]+')
_KINDS = {dict: "an object", list: "a list", str: "text in quotes", bool: "true or false"}


@dataclass(slots=True)
class Value:
    """`data` is a dict or list of values, or a scalar. `key` is the name it stands under."""

    data: Any
    where: Location
    key: str
    key_where: Location

    def plain(self) -> Any:
        if isinstance(self.data, dict):
            return {key: value.plain() for key, value in self.data.items()}
        if isinstance(self.data, list):
            return [value.plain() for value in self.data]
        return self.data

    def get(self, *keys: str) -> "Value | None":
        """Return the value at a path of keys, or None. Nothing is reported."""
        value: Value | None = self
        for key in keys:
            value = value.data.get(key) if value and isinstance(value.data, dict) else None
        return value


def parse_json(text: str, file: File, report: Diagnostics) -> Value:
    """Return a file's top-level object, or raise `ContentError`."""
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        fix = "look for a missing or surplus comma, quote or bracket; JSON has no comments"
        where = file.at(error.lineno, error.colno)
        raise ContentError(where, "syntax", f"broken JSON: {error.msg}", fix=fix) from None
    except RecursionError:
        raise _too_deep(file.at(1)) from None
    where = file.at(1)
    top = Value([], where, "the file", where)
    open_values = [top]
    key: tuple[str, Location] | None = None
    for token in TOKEN.findall(text):
        parent = open_values[-1]
        if token == "\n":
            where = file.at(where.line + 1)
        elif token in "]}":
            open_values.pop()
        elif isinstance(parent.data, dict) and key is None:
            key = _scalar(token), where
        else:
            data = {} if token == "{" else [] if token == "[" else _scalar(token)
            value = Value(data, where, *(key or (parent.key, where)))
            if key is None:
                parent.data.append(value)
            else:
                if value.key in parent.data:
                    message = f"{value.key!r} is written twice; the last one counts"
                    report.warning(key[1], "duplicate-name", message, fix="remove one")
                parent.data[value.key], key = value, None
            if token in "[{":
                open_values.append(value)
                if len(open_values) > MAX_DEPTH:
                    raise _too_deep(where)
    root: Value = top.data[0]
    if not isinstance(root.data, dict):
        raise ContentError(root.where, "bad-value", "must hold an object", fix="write { ... }")
    return root


def _scalar(token: str) -> Any:
    if token[0] == '"' and "\\" not in token:
        return token[1:-1]
    return json.loads(token) if token[0] == '"' or len(token) < 40 else float(token)


def _too_deep(where: Location) -> ContentError:
    return ContentError(where, "limit", f"nests more than {MAX_DEPTH} deep", fix="flatten it")


def is_number(data: object) -> bool:
    return isinstance(data, int | float) and not isinstance(data, bool) and abs(data) < MAX_NUMBER


class Checker:
    """Reads values by type. An absent or wrong one gives the default; a wrong one is reported."""

    def __init__(self, report: Diagnostics, severity: Severity = "error") -> None:
        self.report = report
        self._fault = report.error if severity == "error" else report.warning

    def wrong(self, value: Value, wanted: str) -> None:
        message = f"{value.key} cannot be {json.dumps(value.plain())[:60]}"
        self._fault(value.where, "bad-value", message, fix=f"write {wanted}")

    def _typed(self, value: Value | None, kind: type, default: Any) -> Any:
        if value is None:
            return default
        if isinstance(value.data, kind):
            return value.data
        self.wrong(value, _KINDS[kind])
        return default

    def members(
        self, value: Value | None, known: Collection[str] | None = None, needed: str = ""
    ) -> dict[str, Value]:
        """Return an object's members; `needed` has the keys it must hold, split by spaces."""
        members: dict[str, Value] = self._typed(value, dict, {})
        for key, member in members.items():
            if known is not None and key not in known:
                message = f"{key!r} is not read here"
                self.report.warning(
                    member.key_where, "unknown-key", message, fix=suggest(key, known)
                )
        for key in needed.split():
            if value and value.data is members and key not in members:
                message = f"{value.key} lacks {key!r}"
                self._fault(value.where, "missing-key", message, fix=f'add "{key}": ...')
        return members

    def items(self, value: Value | None) -> list[Value]:
        return list(self._typed(value, list, []))

    def text(self, value: Value | None, default: str = "") -> str:
        return str(self._typed(value, str, default))

    def flag(self, value: Value | None, default: bool) -> bool:
        return bool(self._typed(value, bool, default))

    def number(
        self,
        value: Value | None,
        default: float,
        low: float = -MAX_NUMBER,
        high: float = MAX_NUMBER,
    ) -> float:
        if value is None:
            return default
        if is_number(value.data) and low <= value.data <= high:
            return float(value.data)
        lower = f" from {low:g}" * (low > -MAX_NUMBER)
        self.wrong(value, f"a number{lower}{f' to {high:g}' * (high < MAX_NUMBER)}")
        return default

    def vector(self, value: Value | None) -> tuple[float, ...] | None:
        """Return up to four numbers, zero-padded to four."""
        if value is None:
            return None
        numbers = value.plain()
        if isinstance(numbers, list) and len(numbers) <= 4 and all(map(is_number, numbers)):
            return (*map(float, numbers), 0.0, 0.0, 0.0, 0.0)[:4]
        self.wrong(value, "a list of up to four numbers, such as [1, 0.5, 0, 1]")
        return None
