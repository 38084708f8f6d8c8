"""Replacing one factory in a file, and leaving every other byte as it is."""

import re
from contextlib import closing
from pathlib import Path

from lxml import etree

from footlight.assets.library import Library
from footlight.assets.xml import Element
from footlight.formats.crystal.definitions import MeshWrapper
from footlight.formats.crystal.document import MESH_OPTIONS
from footlight.formats.crystal.params import read_factory
from footlight.formats.crystal.source import XmlSource, parse
from footlight.formats.crystal.writer import to_xml

# lxml gives no offsets, and writing its tree back would change the rest of the file.
MARKUP = re.compile(
    rb"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>"
    rb"""|(?P<tag><(?:"[^"]*+"|'[^']*+'|[^>"'])*+>)""",
    re.DOTALL,
)
# A loaded factory's vertices have had its `hardmove` applied.
REWRITTEN = ("plugin", "params", "hardmove", *MESH_OPTIONS)


def patched(path: Path, factory: MeshWrapper) -> bytes:
    """Return the file with the factory of this name replaced. Comments within it stay.

    Raises `ValueError`, with the reason, if anything else would be lost.
    """
    with closing(Library()) as library:
        library.files.add(path.parent)
        file = library.files.on_disk(path)
        assert file is not None
        data, root = library.read(file), parse(library, file)
        namesakes = (
            element
            for element in ([root] if root.tag == "meshfact" else root.iterchildren("meshfact"))
            if element.get("name", path.name) == factory.name
        )
        if (meshfact := next(namesakes, None)) is None:
            raise ValueError(f"{factory.name!r} is defined in a file that it includes")
        offsets = _offsets(data, root)
        old = [offsets[child] for child in meshfact if _is_rewritten(child)]
        if (params := meshfact.find("params")) is None:
            raise ValueError(f"{factory.name!r} has its params in another file")
        source = XmlSource(library, file, "")
        read_factory(source, params, MeshWrapper(factory.name, is_factory=True))
        for what, places in source.ignored.items():
            raise ValueError(f"{what} (line {places[0].line}) is not read, and would be lost")
        for fault in library.report:
            raise ValueError(f"{fault.message} (line {fault.line})")
    first = old[0][0]
    before = data[:first].rpartition(b"\n")[2]
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    indent = newline + (before if before.isspace() else b"")
    markup = (found[0] for start, end in old for found in MARKUP.finditer(data, start, end))
    new = [each for each in markup if each.startswith(b"<!--")]
    for element in etree.fromstring(to_xml(factory))[0]:
        etree.indent(element)
        new.append(etree.tostring(element, with_tail=False).replace(b"\n", indent))
    pieces, done = [data[:first], indent.join(new)], first
    for start, end in old:
        pieces.append(data[done:start].rstrip())
        done = end
    return b"".join([*pieces, data[done:]])


def _is_rewritten(element: Element) -> bool:
    if element.tag == "shadervar":
        return element.get("name") == "tex lightmap"
    return element.tag in REWRITTEN


def _offsets(data: bytes, root: Element) -> dict[Element, tuple[int, int]]:
    """Return where each element of a parsed file starts and ends."""
    offsets, elements, unclosed = {}, root.iter(), []
    for found in MARKUP.finditer(data):
        if (tag := found["tag"]) is None:
            continue
        if not tag.startswith(b"</"):
            unclosed.append((next(elements), found.start()))
        if tag.startswith(b"</") or tag.endswith(b"/>"):
            element, start = unclosed.pop()
            offsets[element] = start, found.end()
    return offsets
