"""Reading attributes' values into definitions.

A definition is a dataclass whose fields are named as the script's words. A field annotated with a
reader is set by the attribute of that name. An attribute that sets more than its own field has a
method `read_WORD(values)`, or `link_WORD(attribute, compiler)` if it names another resource.
A method `link_any` takes all other words.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, get_origin

from footlight.core.diagnostics import (
    NOWHERE,
    ContentError,
    Diagnostics,
    Location,
    Severity,
    display_name,
)
from footlight.formats.ogre.compiler import Compiler
from footlight.formats.ogre.syntax import Attribute, Object

Values = Sequence[str]
Rgba = tuple[float, float, float, float]
WHITE: Rgba = (1.0, 1.0, 1.0, 1.0)
BLACK: Rgba = (0.0, 0.0, 0.0, 1.0)
MAX_NUMBER = 3.4e38
MAX_UINT = 0xFFFFFFFF
NOTHING_TO_DO = "nothing to do; keep it if OGRE reads this file too"
HIDDEN = {"json": False}
"""Metadata of a field that `inspect` leaves out."""

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_UINT = re.compile(r"\+?(?:0[xX]([0-9a-fA-F]{1,20})|(\d{1,20}))", re.ASCII)
BOOLEANS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


class BadValue(Exception):
    """Why an attribute is skipped; `reason` follows its keyword in the message."""

    def __init__(self, reason: str, fix: str, word: str = "", choices: Collection[str] = ()):
        self.reason, self.fix, self.word, self.choices = reason, fix, word, choices
        self.severity: Severity = "error"
        self.only_optional = False
        """Whether only an optional value is skipped, and the attribute's others apply."""


@contextmanager
def optional_values(severity: Severity = "error") -> Iterator[Callable[..., Any]]:
    """Give `optional(read, word, default)`. Its first fault is raised only after the block.

    The severity is that of a warning where OGRE itself says nothing.
    """
    faults: list[BadValue] = []

    def optional(read: Callable[[str], Any], word: str, default: object = None) -> Any:
        try:
            return read(word)
        except BadValue as fault:
            fault.severity, fault.only_optional = severity, True
            faults.append(fault)
            return default

    yield optional
    if faults:
        raise faults[0]


def count(values: Values, form: str, *allowed: int) -> None:
    """Raise unless the number of values is one of those allowed."""
    if len(values) not in allowed:
        amount = f"{len(values)} value{'s' * (len(values) != 1)}"
        raise BadValue(f"cannot take {amount}" if values else "has no value", f"give {form}")


def number(word: str) -> float:
    """Return the longest numeric prefix of a word."""
    if not (match := _NUMBER.match(word)):
        raise BadValue(f"needs a number, not {word[:80]!r}", "write a number such as 0.5")
    if not -MAX_NUMBER < (value := float(match[0])) < MAX_NUMBER:
        raise BadValue(f"cannot hold {word[:80]}", "write a smaller number")
    return value


def integer(word: str) -> int:
    """Return the unsigned decimal or hexadecimal prefix of a word. -1 is all bits set."""
    if word == "-1":
        return MAX_UINT
    if not (match := _UINT.match(word)):
        raise BadValue(f"needs a whole number, not {word[:80]!r}", "write one from 0 up")
    if (value := int(match[1], 16) if match[1] else int(match[2])) > MAX_UINT:
        raise BadValue(f"cannot hold {word[:80]}", "write a smaller number")
    return value


def is_integer(word: str) -> bool:
    return _UINT.match(word) is not None


def pick(word: str, choices: Collection[str]) -> str:
    if word not in choices:
        raise BadValue(f"has no value {word[:80]!r}", "", word, choices)
    return word


def parse_bool(word: str) -> bool:
    return BOOLEANS[pick(word, BOOLEANS)]


def real(values: Values) -> float:
    count(values, "one number", 1)
    return number(values[0])


def uint(values: Values) -> int:
    count(values, "one whole number", 1)
    return integer(values[0])


def boolean(values: Values) -> bool:
    count(values, "on or off", 1)
    return parse_bool(values[0])


def name(values: Values) -> str:
    count(values, "one name, in quotes if it has spaces", 1)
    return str(values[0])


def text(values: Values) -> str:
    return " ".join(values)


def colour(values: Values) -> Rgba:
    count(values, "red green blue, and perhaps alpha", 3, 4)
    alpha = number(values[3]) if len(values) == 4 else 1.0
    return number(values[0]), number(values[1]), number(values[2]), alpha


def numbers(amount: int) -> Callable[[Values], tuple[float, ...]]:
    def read(values: Values) -> tuple[float, ...]:
        count(values, f"{amount} numbers", amount)
        return tuple(map(number, values))

    return read


def choice(*choices: str) -> Callable[[Values], str]:
    def read(values: Values) -> str:
        count(values, f"one of {', '.join(choices)}", 1)
        return pick(values[0], choices)

    return read


Real = Annotated[float, real]
UInt = Annotated[int, uint]
Boolean = Annotated[bool, boolean]
Word = Annotated[str, name]
Name = Annotated[str | None, name]
Colour = Annotated[Rgba, colour]
Pair = Annotated[tuple[float, float], numbers(2)]
Vector = Annotated[tuple[float, float, float], numbers(3)]
Quad = Annotated[tuple[float, float, float, float], numbers(4)]


@dataclass(eq=False)
class Definition:
    """What a block resolves to, in the script's own words."""

    IGNORED: ClassVar[Mapping[str, str]] = {}
    """The attributes that are never acted on, each with the reason."""

    where: Location = field(default=NOWHERE, metadata=HIDDEN)
    written: dict[str, Attribute] = field(default_factory=dict, metadata=HIDDEN, repr=False)
    """The attributes that were applied, the last of each word."""

    def keywords(self) -> list[str]:
        """Return the words of its attributes."""
        kind: Any = type(self)
        return [word for word in {**rules(kind), **self.IGNORED} if word != "any"]

    def at(self, *words: str) -> Location:
        """Return where the first of these attributes is written, else where the block is."""
        return next((self.written[w].where for w in words if w in self.written), self.where)

    def report_ignored(self, report: Diagnostics, reasons: Mapping[str, str] | None = None) -> None:
        """Warn of each of these attributes, or of `IGNORED`, that is not at its default value."""
        reasons = reasons or self.IGNORED
        for word in [word for word in self.written if word in reasons]:
            if not hasattr(self, word) or getattr(self, word) != getattr(type(self), word, None):
                ignored(report, self.at(word), word, reasons[word])

    def to_json(self) -> dict[str, Any]:
        kind: Any = type(self)
        data = {key: to_json(getattr(self, key)) for key in _shown(kind)}
        if not data.get("name", True):
            del data["name"]
        return data


def ignored(report: Diagnostics, where: Location, what: str, reason: str) -> None:
    report.warning(where, "ignored", f"{what} is ignored: {reason}", fix=NOTHING_TO_DO)


def to_json(value: Any) -> Any:
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, Definition):
        return value.to_json()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]


@cache
def _shown(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.metadata.get("json", True)]


class _Rule(NamedTuple):
    style: str
    function: Callable[..., Any]


@cache
def rules(kind: Any) -> dict[str, _Rule]:
    """Return how a class of definitions takes each attribute."""
    found = {
        each.name: _Rule("field", each.type.__metadata__[0])  # type: ignore[union-attr]
        for each in fields(kind)
        if get_origin(each.type) is Annotated
    }
    for method in dir(kind):
        style, _, word = method.partition("_")
        if style in ("read", "link"):
            found[word] = _Rule(style, getattr(kind, method))
    return found


def fill(definition: Definition, node: Object, compiler: Compiler) -> None:
    """Apply a block's attributes to a definition, and have the blocks inside it translated."""
    node.context, definition.where = definition, node.where
    known = rules(type(definition))  # type: ignore[arg-type]
    for child in node.children:
        if isinstance(child, Object):
            compiler.translate(child, node)
            continue
        word = child.keyword
        if (rule := known.get(word) or known.get("any")) is None:
            _unknown(child, node, known, compiler)
            continue
        if not child.values and word in definition.IGNORED:
            continue  # Exporters write such words whether or not they have a value.
        try:
            if not child.values and word in known:
                if rule.style == "field":
                    with suppress(IndexError):
                        rule.function(())  # Most say what they would take.
                raise BadValue("has no value", "write one after it, on the same line")
            if rule.style == "field":
                setattr(definition, word, rule.function(child.values))
            elif rule.style == "read":
                rule.function(definition, child.values)
            else:
                rule.function(definition, child, compiler)
        except BadValue as error:
            code = "unknown-value" if error.choices else "bad-value"
            fix = error.fix or compiler.suggest(error.word, error.choices)
            report = compiler.error if error.severity == "error" else compiler.warning
            report(child.where, code, f"{word} {error.reason}", fix=fix)
            if error.only_optional:
                definition.written[word] = child
        except ContentError as error:
            compiler.report(error.diagnostic)
        else:
            definition.written[word] = child


def _unknown(
    attribute: Attribute, node: Object, known: Collection[str], compiler: Compiler
) -> None:
    word = attribute.keyword
    fix = compiler.suggest(word, known, "remove it")
    if homes := [kind for kind in Definition.__subclasses__() if word in rules(kind)]:  # type: ignore[arg-type]
        names = (display_name(kind).removesuffix(" definition") for kind in homes)
        fix = f"move it into a {' or '.join(names)}, or look for a misplaced brace"
    message = f"{node.keyword} has no attribute {word[:80]!r}"
    compiler.error(attribute.where, "unknown-key", message, fix=fix)
