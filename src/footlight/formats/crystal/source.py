"""One file being read: its elements as checked values, and the files that it names."""

import math
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from lxml import etree

from footlight.assets.files import File, normalise
from footlight.assets.library import Library
from footlight.assets.repairs import to_floats
from footlight.assets.xml import Element, parse_xml
from footlight.core.diagnostics import ContentError, Diagnostic, Location, as_error, suggest
from footlight.core.matrices import Matrix
from footlight.formats.crystal.definitions import ZERO, Indices, Name, Triple

HEAD_BYTES = 1 << 16
"""How far into a file its root element is searched for."""
MAX_NUMBER = float(np.finfo(np.float32).max)
DECIMAL_CHARACTERS = b"0123456789+-.eE \t\r\n"
BOOLEANS = dict.fromkeys(("", "yes", "true", "on", "1"), True) | dict.fromkeys(
    ("no", "false", "off", "0"), False
)
# Past this, libxml2 gives an element the line on which the first text in or after it ends.
LAST_EXACT_LINE = 65535
ATTRIBUTE_VALUE = re.compile(rb"""=(?:"[^"\n]*+"|'[^'\n]*+')""")
RGB = ("red", "green", "blue")
# Elements whose children are read: checked by `report_unused` too, or only by their own reader.
PARENTS = {
    *("world", "library", "plugins", "settings", "textures", "materials", "sector", "start"),
    *("textures/texture", "texture/alpha", "materials/material", "plugins/plugin", "light"),
    *("meshfact", "meshobj", "meshref", "move", "hardmove", "matrix", "box", "sphere"),
    *("submesh", "mixmode", "animcontrol", "group", "script"),
}
BULK_PARENTS = ("params", "renderbuffer", "indexbuffer")


def parse(library: Library, file: File) -> Element:
    """Return a file's root element. What Crystal Space's laxer parser accepts is accepted."""
    data = library.read(file)
    data = data.replace(b"\r\n", b"\n") if b"\r" in data else data  # See LAST_EXACT_LINE.
    if empty := re.search(rb"<\?xml\s*\?>", data[:4096]):
        data = data[: empty.start()] + b"\n" * empty[0].count(b"\n") + data[empty.end() :]
    if namespace := re.search(rb"""xmlns=("[^"\n]*"|'[^'\n]*')""", data[:HEAD_BYTES]):
        data = data.replace(namespace[0], b"")
    try:
        return parse_xml(data, file)
    except ContentError:
        # Scripts in add-ons use a bare < and &&, so retry with those escaped. Other errors remain.
        if (escaped := ATTRIBUTE_VALUE.sub(_escaped, data)) != data:
            with suppress(ContentError):
                return parse_xml(escaped, file)
        raise


def _escaped(value: re.Match[bytes]) -> bytes:
    return re.sub(rb"&(?!#?\w+;)", b"&amp;", value[0]).replace(b"<", b"&lt;")


def text_of(element: Element) -> str:
    return (element.text or "").strip()


def decimals(words: Sequence[str]) -> Matrix | None:
    """Return the words as numbers, or None unless each is a decimal that 32 bits can hold."""
    if not _is_plain("".join(words)):
        return None
    try:
        values = np.array(words, dtype=np.float64)
    except ValueError:
        return None
    return values if fits_float32(values) else None


def _with_gaps(words: Sequence[str]) -> Matrix:
    """Like `decimals`, with NaN for each word that it refuses."""
    values = to_floats(word if _is_plain(word) else "" for word in words)
    return np.where(np.abs(values) <= MAX_NUMBER, values, np.nan)


def _is_plain(text: str) -> bool:
    return not text.encode().translate(None, DECIMAL_CHARACTERS)


def fits_float32(values: Matrix) -> bool:
    return bool((np.abs(values) <= MAX_NUMBER).all())


@dataclass(eq=False)
class XmlSource:
    """Every method raises `ContentError`, located at the element, for a bad value."""

    library: Library
    file: File
    folder: str
    """Where relative paths start."""
    ignored: dict[str, list[Location]] = field(default_factory=dict)
    generated: int = 0
    """Vertices generated so far by `<sphere>`, counted because a short tag can ask for millions."""
    repaired: list[Diagnostic] = field(default_factory=list)
    """The bad numbers of vertices and triangles so far, which are reported and not raised."""
    _asked: dict[Element, set[str]] = field(default_factory=dict)
    _skipped: set[Element] = field(default_factory=set)
    _written: tuple[Element | None, str] = (None, "")

    def at(self, element: Element) -> Location:
        line: int = element.sourceline or 0  # type: ignore[assignment]
        if line > LAST_EXACT_LINE:
            while element.text is None and (len(element) or element.tail is None):
                if (later := element[0] if len(element) else element.getnext()) is None:
                    break
                element = later
            line -= (element.text or element.tail or "").count("\n")
        return self.file.at(line)

    def error(self, element: Element, code: str, message: str, fix: str) -> ContentError:
        return ContentError(self.at(element), code, message, fix=fix)

    def warn(self, element: Element, code: str, message: str, fix: str) -> None:
        self.library.report.warning(self.at(element), code, message, fix=fix)

    def unknown(self, element: Element, known: Iterable[str]) -> ContentError:
        message = f"<{_parent_tag(element)}> has no tag <{element.tag}>"
        return self.error(element, "unknown-key", message, suggest(element.tag, known))

    def ignore(self, element: Element, what: str = "") -> None:
        """Note an element that is accepted and not drawn."""
        self.ignore_part(element, what or f"<{element.tag}> in <{_parent_tag(element)}>")
        self.skip(element)

    def ignore_part(self, element: Element, what: str) -> None:
        self.ignored.setdefault(what, []).append(self.at(element))

    def skip(self, element: Element) -> None:
        """Keep `report_unused` out of an element that has been reported as a whole."""
        self._skipped.add(element)

    def report_unused(self, element: Element) -> None:
        """Report the attributes and children, in and below an element, that were never read."""
        if element in self._skipped:
            return
        asked = self._asked.get(element, ())
        for key in map(str, element.keys()):
            if key not in asked:
                self._unused([element], key, asked)
        if len(element) and element.tag not in BULK_PARENTS:
            holds = element.tag in PARENTS or f"{_parent_tag(element)}/{element.tag}" in PARENTS
            for child in element:
                (self.report_unused if holds else self.ignore)(child)

    def _unused(self, elements: Sequence[Element], key: str, known: Iterable[str]) -> None:
        if not key.startswith("{"):  # One with a namespace is for other tools.
            first = elements[0]
            more = f" (here and in {len(elements) - 1} more)" if len(elements) > 1 else ""
            message = f"<{first.tag}> does not use the attribute {key[:40]!r}{more}"
            absent = [name for name in known if name not in first.attrib]
            self.warn(first, "unknown-key", message, suggest(key, absent))

    def children(
        self, element: Element, *known: str, many: Collection[str] = ()
    ) -> dict[str, Element]:
        """Return the last child with each known tag. The others are ignored, unless of `many`."""
        found: dict[str, Element] = {}
        for child in element:
            if child.tag in known:
                if child.tag in found:
                    self.ignore(
                        found[child.tag], f"<{child.tag}> before another in <{element.tag}>"
                    )
                found[child.tag] = child
            elif child.tag not in many:
                self.ignore(child)
        return found

    def get(self, element: Element, key: str) -> str | None:
        """Return an attribute, and mark it as used for `report_unused`."""
        self._asked.setdefault(element, set()).add(key)
        return element.get(key)

    def name(self, element: Element) -> Name:
        if not text_of(element):
            raise self.error(element, "bad-value", f"<{element.tag}> is empty", "write a name")
        return Name(text_of(element), self.at(element))

    def attribute(self, element: Element, key: str) -> str:
        if (value := self.get(element, key)) is None:
            message = f"<{element.tag}> has no {key}"
            raise self.error(element, "missing-key", message, f'add {key}="..."')
        return value.strip()

    def choice(self, element: Element, word: str, choices: Iterable[str]) -> str:
        if (folded := word.strip().lower()) not in choices:
            message = f"<{element.tag}> has no value {word[:40]!r}"
            raise self.error(element, "unknown-value", message, suggest(word, choices))
        return folded

    def boolean(self, element: Element, key: str | None = None, default: bool = False) -> bool:
        """Return an attribute, or with no key the text."""
        word = text_of(element) if key is None else self.get(element, key)
        if word is None:
            return default
        if (value := BOOLEANS.get(word.strip().lower())) is None:
            message = f"{_label(element, key, word)} is not a boolean"
            raise self.error(element, "bad-value", message, "write yes or no")
        return value

    def number(self, element: Element, key: str | None = None, default: float = 0.0) -> float:
        """Return an attribute, or with no key the text."""
        word = (text_of(element) or None) if key is None else self.get(element, key)
        if word is None:
            return default
        with suppress(ValueError):
            if _is_plain(word) and abs(value := float(word)) <= MAX_NUMBER:
                return value
        raise _bad_number(self.at(element), _label(element, key, word))

    def between(
        self, element: Element, key: str | None, low: float, high: float, default: float = 0.0
    ) -> float:
        value = self.number(element, key, default)
        if not low <= value <= high:
            message = f"{_label(element, key, f'{value:g}')} is out of range"
            wanted = f"{low:g} or more" if high == math.inf else f"{low:g} to {high:,}"
            raise self.error(element, "bad-value", message, f"use {wanted}")
        return value

    def integer(
        self, element: Element, key: str | None, low: int, high: int, default: int = 0
    ) -> int:
        value = self.between(element, key, low, high, default)
        if value % 1:
            message = f"{_label(element, key, f'{value:g}')} is not a whole number"
            raise self.error(element, "bad-value", message, f"write {round(value)}")
        return int(value)

    def triple(
        self, element: Element | None, keys: Iterable[str] = "xyz", default: Triple = ZERO
    ) -> Triple:
        """Return three attributes, or `default` if there is no element."""
        if element is None:
            return default
        first, second, third = (self.number(element, key) for key in keys)
        return first, second, third

    def table(
        self, elements: Sequence[Element], defaults: Mapping[str, float], *, lenient: bool = False
    ) -> Matrix:
        """Return a row for each of some siblings with one tag, and a column for each attribute.

        If `lenient`, bad numbers are NaN, and the first is reported and not raised.
        """
        rows = np.tile(np.array(list(defaults.values()), np.float64), (len(elements), 1))
        if not elements:
            return rows
        if len(elements) > 16 and (columns := self._regular_columns(elements, defaults)):
            for column, key in enumerate(defaults):
                rows[:, column] = columns.get(key, defaults[key])
            return rows
        for key in sorted({str(key) for e in elements for key in e.attrib} - defaults.keys()):
            self._unused([e for e in elements if key in e.attrib], key, defaults)
        for element in filter(len, elements):
            self.ignore(element[0])
        absent = {key: repr(default) for key, default in defaults.items()}
        words = [element.get(*item) for element in elements for item in absent.items()]
        if (values := decimals(words)) is None:
            values = _with_gaps(words)
            row, column = divmod(first := int(np.isnan(values).argmax()), len(defaults))
            label = _label(elements[row], list(defaults)[column], words[first])
            if not lenient:
                raise _bad_number(self.at(elements[row]), label)
            self._repair(_bad_number(self.at(elements[row]), label))
        return values.reshape(rows.shape)

    def _regular_columns(
        self, elements: Sequence[Element], known: Iterable[str]
    ) -> dict[str, Matrix] | None:
        """Return each attribute's numbers, if all the elements have the same ones in one order.

        lxml writes them out in one regular form, which NumPy reads with no string made for any
        value: three times as fast as asking for each.
        """
        parent, tag = elements[0].getparent(), elements[0].tag
        keys = [str(key) for key in elements[0].attrib]
        if parent is None or not keys or set(keys) - set(known):
            return None
        if self._written[0] is not parent:
            self._written = parent, etree.tostring(parent, encoding=str)
        pattern = "".join(f' {key}="[^"]*+"' for key in keys)
        lines = re.findall(f"<{tag}{pattern}/>", self._written[1])
        if len(lines) != len(elements):
            return None
        try:
            quoted = range(1, 2 * len(keys), 2)
            values = np.loadtxt(lines, comments=None, delimiter='"', usecols=quoted, ndmin=2)
        except ValueError:
            return None
        return dict(zip(keys, values.T, strict=True)) if fits_float32(values) else None

    def numbers(self, element: Element, width: int) -> Matrix:
        """Return an element's text as rows of numbers. Bad ones are NaN; the first is reported."""
        words = (element.text or "").split()
        if (values := decimals(words)) is None:
            index = int(np.isnan(values := _with_gaps(words)).argmax())
            fault = _bad_number(self.word_at(element, index), _label(element, None, words[index]))
            self._repair(fault)
        if len(values) % width:
            message = f"<{element.tag}> holds {len(values)} numbers, not a multiple of {width}"
            raise self.error(element, "bad-value", message, "complete the last one")
        return values.reshape(-1, width)

    def _repair(self, fault: ContentError) -> None:
        self.repaired.append(fault.diagnostic)
        self.library.report.add(fault.diagnostic)

    def word_at(self, element: Element, index: int) -> Location:
        """Return the line of a word in an element's text."""
        counts = np.cumsum([len(line.split()) for line in (element.text or "").split("\n")])
        return self.file.at(self.at(element).line + int(np.searchsorted(counts, index, "right")))

    def indices(self, rows: Matrix, count: int, elements: Sequence[Element]) -> Indices:
        """Return vertex numbers. `elements` has one for each row, or one for them all.

        A triangle with a bad one is reported and has no area, so that the rest keep their numbers.
        """
        bad = np.flatnonzero((rows < 0) | (rows >= count) | (rows != np.floor(rows)))
        if not len(bad):
            return rows.astype(np.int64)
        element = elements[min(bad[0] // rows.shape[1], len(elements) - 1)]
        where = self.word_at(element, bad[0]) if element.tag == "triangles" else self.at(element)
        fault = out_of_range(where, "vertex", rows.flat[bad[0]], count)
        if not count:
            raise fault
        if not np.isnan(rows.flat[bad[0]]):  # That has been reported.
            self._repair(fault)
        triangles = rows.reshape(-1, 3).copy()
        triangles[bad // 3] = 0
        return triangles.astype(np.int64).reshape(rows.shape)

    def find(self, path: str) -> File | None:
        """Return the file at a relative path, or at the longest tail of a mount path.

        The file's folder is tried, then each location. A zip stands for the folder of its name.
        """
        parts = normalise(path).split("/")
        tails = [parts] if parts[0] else [parts[start:] for start in range(1, len(parts))]
        for tail in tails:
            # Every level has a `world` and a `library`, so those bare names are only tried nearby.
            telling = tail is tails[0] or len(tail) > 1 or "." in tail[0]
            for folder in (self.folder, "") if telling else (self.folder,):
                name = posixpath.join(folder, *tail)
                if file := self.library.find(name, exact=True) or _in_zip(self.library, name):
                    return file
        return None

    def require(self, element: Element, path: str) -> File:
        if file := self.find(path):
            return file
        name = posixpath.join(self.folder, normalise(path).lstrip("/"))
        missing = self.library.missing_file(name, self.at(element))
        raise as_error(missing)


def _in_zip(library: Library, name: str) -> File | None:
    """Return the file that would have that name if zips were folders."""

    def index() -> dict[str, File]:
        files = reversed(library.listing())
        return {file.name.replace(".zip/", "/"): file for file in files if ".zip/" in file.name}

    return (library.derive(_in_zip, index) or {}).get(name)


def out_of_range(where: Location, what: str, index: float, count: int) -> ContentError:
    fix = f"use a whole number from 0 to {count - 1}" if count else f"add a {what} first"
    message = f"there is no {what} {index:.12g}: the mesh has {count}"
    return ContentError(where, "bad-value", message, fix=fix)


def _parent_tag(element: Element) -> str:
    parent = element.getparent()
    return "" if parent is None else parent.tag


def _label(element: Element, key: str | None, word: str) -> str:
    return f'<{element.tag}> {f"{key}=" if key else ""}"{word[:40]}"'


def _bad_number(where: Location, label: str) -> ContentError:
    fix = "write a decimal such as 0.5 or -1e3, no larger than 3e38"
    return ContentError(where, "bad-value", f"{label} is not a finite number", fix=fix)
