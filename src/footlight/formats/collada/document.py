"""A COLLADA file's elements: their references, numbers and places."""

from typing import Any
from urllib.parse import unquote

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import EXPORT_AGAIN
from footlight.assets.library import Library
from footlight.assets.repairs import finite, to_floats
from footlight.assets.xml import Element, parse_xml
from footlight.core.diagnostics import ContentError, Location


class ColladaDocument:
    """Its tags have no namespace, so that versions 1.4 and 1.5 read alike."""

    def __init__(self, library: Library, file: File) -> None:
        self.library, self.file = library, file
        self.root = parse_xml(library.read(file), file, huge=True)
        self._by_id: dict[tuple[str, str], Element] = {}
        for element in self.root.iter(etree.Element):
            element.tag = tag = str(element.tag).rpartition("}")[2]
            if (key := element.get("id")) is not None:
                self._by_id.setdefault((tag, key), element)
        if self.root.tag != "COLLADA":
            raise self.fault(self.root, "is the root, and not <COLLADA>", "syntax")

    def at(self, element: Element) -> Location:
        return self.file.at(element.sourceline or 0)  # type: ignore[arg-type]

    def fault(self, element: Element, fact: str, code: str = "bad-value") -> ContentError:
        return ContentError(self.at(element), code, f"<{element.tag}> {fact}", fix=EXPORT_AGAIN)

    def ignore(self, element: Element, what: str, fix: str = "export the model as glTF") -> None:
        self.library.report.warning(self.at(element), "ignored", f"{what} ignored", fix=fix)

    def find(self, url: str | None, *tags: str) -> Element | None:
        """Return the element of one of these kinds that an id or `#id` names."""
        key = (url or "").strip().removeprefix("#")
        found = (self._by_id.get((tag, k)) for tag in tags for k in (key, unquote(key)))
        return next((element for element in found if element is not None), None)

    def follow(self, element: Element, attribute: str, *tags: str) -> Element:
        """Like `find` for an attribute, but raises `ContentError`."""
        if (found := self.find(url := element.get(attribute), *tags)) is None:
            raise self.fault(
                element, f"names {url!r:.60}, no <{tags[0]}> of this file", "missing-key"
            )
        return found

    def integer(self, element: Element, attribute: str, default: int) -> int:
        text = element.get(attribute, str(default)).strip()
        if not (text.isdecimal() and len(text) < 10):
            raise self.fault(element, f"has the {attribute} {text!r:.20}, not a whole number")
        return int(text)

    def vector(self, element: Element | None, *default: float) -> NDArray[np.float64]:
        """Return as many numbers as `default`, which stands in for missing and bad ones."""
        values = np.array(default, np.float64)
        if element is None:
            return values
        given = numbers(element)[: len(default)]
        values[: len(given)] = given
        return finite(values, default, f"<{element.tag}>", self.at(element), self.library.report)


def numbers(element: Element | None) -> NDArray[Any]:
    """Return an element's text as numbers. Some exporters write their locale's decimal comma."""
    text = "" if element is None else element.text or ""
    return to_floats(text.replace(",", ".").split())
