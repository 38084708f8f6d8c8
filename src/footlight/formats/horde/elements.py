"""XML elements as plain data, and their attributes read by a table."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.xml import Element, parse_xml
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest

Converter = Callable[[str], Any]
"""Raises ValueError with the fix as its message."""
AttributeTable = Mapping[str, tuple[Converter, Any]]
"""Attribute names with their converters and defaults."""
REQUIRED: Any = object()
OPTIONAL: Any = object()
"""Absent from the result unless it is written."""

_MARKUP = re.compile(rb"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|(<[^/!?])", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    attributes: dict[str, str]
    children: "tuple[Tag, ...]"
    where: Location


def load_tag(library: Library, file: File, *roots: str) -> Tag:
    """Return a file's root element, which must be one of `roots` if any are given."""
    data = library.read(file)
    root = parse_xml(data, file)
    # The parser gives the line on which a start tag ends.
    lines, line, counted = [], 1, 0
    for match in _MARKUP.finditer(data):
        if match[1]:
            line, counted = line + data.count(b"\n", counted, match.start()), match.start()
            lines.append(line)
    starts = iter(lines)

    def convert(element: Element) -> Tag:
        where = file.at(next(starts, line))
        attributes = {str(key): str(value) for key, value in element.items()}
        children = tuple(convert(child) for child in element.iterchildren("*"))
        return Tag(element.tag, attributes, children, where)

    tag = convert(root)
    if roots and tag.name not in roots:
        message = f"the outermost element is <{tag.name}>"
        raise ContentError(tag.where, "syntax", message, fix=f"use <{'> or <'.join(roots)}>")
    return tag


def known_children(tag: Tag, names: Collection[str], report: Diagnostics) -> list[Tag]:
    """Return the children with these names, and warn of the others."""
    for child in tag.children:
        if child.name not in names:
            message = f"<{child.name}> is not read inside <{tag.name}>"
            report.warning(child.where, "unknown-key", message, fix=suggest(child.name, names))
    return [child for child in tag.children if child.name in names]


def read_attributes(tag: Tag, table: AttributeTable, report: Diagnostics) -> dict[str, Any]:
    """Return the attributes, with defaults. A required one that is absent or invalid is None."""
    values = {}
    for name in tag.attributes:
        if name not in table:
            message = f"<{tag.name}> has no attribute {name!r}"
            report.warning(tag.where, "unknown-key", message, fix=suggest(name, table))
    for name, (convert, default) in table.items():
        value = default
        if name in tag.attributes:
            try:
                value = convert(tag.attributes[name])
            except ValueError as error:
                message = f"{name} of <{tag.name}> cannot be {tag.attributes[name][:60]!r}"
                report.error(tag.where, "bad-value", message, fix=str(error))
        elif default is REQUIRED:
            message = f"<{tag.name}> lacks {name!r}"
            report.error(tag.where, "missing-key", message, fix=f'add {name}="..."')
        if value is not OPTIONAL:
            values[name] = None if value is REQUIRED else value
    return values


def boolean(text: str) -> bool:
    if (word := text.strip().lower()) not in ("true", "false", "1", "0"):
        raise ValueError("write true or false")
    return word in ("true", "1")


def number(text: str, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        value = float(text.strip().removesuffix("f"))
    except ValueError:
        value = math.nan
    if not (low <= value <= high and abs(value) < 3.4e38):
        lower, upper = f" from {low:g}" * (low > -math.inf), f" to {high:g}" * (high < math.inf)
        raise ValueError(f"write a number{lower}{upper}")
    return value


def between(low: float, high: float = math.inf) -> Converter:
    return lambda text: number(text, low, high)


def integer(low: int, high: int) -> Converter:
    def convert(text: str) -> int:
        if not re.fullmatch(r"\s*[-+]?\d{1,10}\s*", text) or not low <= int(text) <= high:
            raise ValueError(f"write a whole number from {low} to {high}")
        return int(text)

    return convert


@dataclass(frozen=True, slots=True)
class Choice:
    """A converter from these words in any letter case to their given spelling."""

    words: tuple[str, ...]

    def __call__(self, text: str) -> str:
        for word in self.words:
            if word.lower() == text.strip().lower():
                return word
        raise ValueError(suggest(text, self.words))


def choice(*words: str) -> Converter:
    return Choice(words)


VECTOR: AttributeTable = dict.fromkeys("abcd", (number, 0.0))
