"""Tiled's XML and JSON files, both read into the JSON format's shape, with line numbers."""

import json
import re
from collections.abc import Iterator
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.assets.xml import Element, parse_xml
from footlight.core.diagnostics import ContentError, Location

MAX_NUMBER = 2**32
_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]')
_LAYERS = {"layer": "tilelayer", **{tag: tag for tag in ("objectgroup", "imagelayer", "group")}}
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects"}
REPAIR = "open it in Tiled and save it again"


class Node(dict[str, Any]):
    """An element or an object. Its methods check values, and raise `ContentError` at their line."""

    def __init__(self, file: File, line: int) -> None:
        self.file, self.line = file, line
        self.lines: dict[str, int] = {}

    def at(self, key: str = "") -> Location:
        return self.file.at(self.lines.get(key, self.line))

    def bad(self, key: str, wanted: str) -> ContentError:
        found = f"not {self[key]!r:.40}" if key in self else "and is missing"
        return ContentError(self.at(key), "bad-value", f"{key} needs {wanted}, {found}", fix=REPAIR)

    def number(self, key: str, default: float | None = 0, low: float = -MAX_NUMBER) -> float:
        value: Any = self.get(key, default)
        try:
            if low <= (number := float(value)) <= MAX_NUMBER:
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise self.bad(key, "a number" if low == -MAX_NUMBER else f"a number from {low:g} up")

    def whole(self, key: str, default: int | None = 0, low: float = -MAX_NUMBER) -> int:
        return int(self.number(key, default, low))

    def flag(self, key: str, default: bool = False) -> bool:
        return self.get(key, default) not in (False, "0", "false")

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(value := self.get(key, default), str):
            raise self.bad(key, "text")
        return value

    def child(self, key: str) -> "Node":
        """Return an empty one if there is none."""
        if not isinstance(value := self.get(key, Node(self.file, self.line)), Node):
            raise self.bad(key, "an object")
        return value

    def children(self, key: str) -> list["Node"]:
        value = self.get(key, [])
        if not (isinstance(value, list) and all(isinstance(item, Node) for item in value)):
            raise self.bad(key, "a list of objects")
        return value


def read_document(library: Library, file: File) -> Node:
    if (data := library.read(file)).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return _from_element(parse_xml(data, file, huge=True), file)
    return _from_json(library.text(file), file)


def _from_json(text: str, file: File) -> Node:
    empty = _empty_nodes(text, file)

    def fill(pairs: list[tuple[str, Any]]) -> Node:
        (node := next(empty)).update(pairs)
        return node

    try:
        root = json.loads(text, object_pairs_hook=fill)
    except (ValueError, RecursionError) as error:
        where, cause = file.at(getattr(error, "lineno", 1)), getattr(error, "msg", error)
        raise ContentError(where, "syntax", f"broken JSON: {cause}", fix=REPAIR) from None
    if not isinstance(root, Node):
        raise ContentError(file.at(1), "syntax", "must hold an object", fix=REPAIR)
    return root


def _empty_nodes(text: str, file: File) -> Iterator[Node]:
    """Yield a node with the lines of each object, in the order in which the objects close."""
    stack: list[Node] = []
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token[0] == "{":
            stack.append(Node(file, line))
        elif token[0] == "}":
            yield stack.pop()
        elif token[2]:
            stack[-1].lines[token[1][1:-1]] = line


def _located(element: Element, file: File) -> Node:
    line: Any = element.sourceline
    node = Node(file, line or 1)
    node.update({str(key): value for key, value in element.attrib.items()})
    return node


def _from_element(element: Element, file: File) -> Node:
    node = _located(element, file)
    if element.tag in _LAYERS:
        node["type"] = _LAYERS[element.tag]
    for child in element:
        tag, own = str(child.tag), _located(child, file)
        if tag == "properties":
            node[tag] = [_property(each, file) for each in child]
        elif tag == "image":
            node |= {"image": own.text("source"), "transparentcolor": own.text("trans")}
            node |= {"embedded": len(child) > 0, "imagewidth": own.get("width", 0)}
            node.lines["image"] = own.line
        elif tag == "data":
            encoding = {key: own[key] for key in ("encoding", "compression") if key in own}
            chunks = [_data(each, _located(each, file)) for each in child.findall("chunk")]
            node |= encoding | ({"chunks": chunks} if chunks else _data(child, own))
            node.lines |= dict.fromkeys(("data", *encoding), own.line)
        elif tag in ("polygon", "polyline"):
            node[tag] = [Node(file, own.line) for _ in own.text("points").split()]
            for point, pair in zip(node[tag], own.text("points").split(), strict=True):
                point["x"], _, point["y"] = pair.partition(",")
        elif tag == "animation":
            node[tag] = [_located(frame, file) for frame in child]
        elif tag == "text":
            node[tag] = own
            own["text"] = child.text or ""
        elif tag in ("ellipse", "capsule", "point"):
            node[tag] = True
        elif element.tag in ("tile", "template") or tag == "tileoffset":
            node[tag] = _from_element(child, file)
        elif tag in _LAYERS or tag in _LISTS:
            node.setdefault(_LISTS.get(tag, "layers"), []).append(_from_element(child, file))
    return node


def _data(element: Element, node: Node) -> Node:
    tiles = [tile.get("gid", "0") for tile in element.findall("tile")]
    node["data"] = tiles or element.text or ""
    return node


def _property(element: Element, file: File) -> Node:
    node = _located(element, file)
    if node.get("type") == "class":
        node["members"] = [_property(each, file) for each in element.findall("properties/property")]
    elif node.get("type") == "list":
        node["value"] = [_property(each, file) for each in element.findall("item")]
    else:
        node.setdefault("value", element.text or "")
    return node
