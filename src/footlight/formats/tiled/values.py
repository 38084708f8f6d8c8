"""Custom properties, colours, and the cells of a layer."""

import base64
import re
import zlib
from typing import Any

import numpy as np

from footlight.assets.tilemap import MAX_CELLS, Cells
from footlight.core.diagnostics import ContentError
from footlight.core.vectors import Color
from footlight.formats.tiled.documents import REPAIR, Node

_HEXAGONAL_TURN = 1 << 28


def properties(node: Node, key: str = "properties") -> dict[str, Any]:
    if isinstance(old_style := node.get(key), Node):  # JSON before Tiled 1.2.
        return dict(_plain(old_style))
    return {each.text("name"): _value(each) for each in node.children(key)}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _value(node: Node) -> Any:
    match node.get("type"):
        case "int" | "object":
            return node.whole("value")
        case "float":
            return node.number("value")
        case "bool":
            return node.flag("value")
        case "color":
            return color(node, "value")
        case "file":
            return node.text("value") and node.file.sibling(node.text("value"))
        case "list":
            return list(map(_value, node.children("value")))
    return properties(node, "members") if "members" in node else _plain(node.get("value"))


def color(node: Node, key: str) -> Color | None:
    if not (digits := node.text(key).removeprefix("#")):
        return None
    if not re.fullmatch(r"(?:[0-9a-fA-F]{2}){3,4}", digits):
        raise node.bad(key, "a colour as #RRGGBB or #AARRGGBB")
    alpha, red, green, blue = (byte / 255 for byte in bytes.fromhex(digits.rjust(8, "f")))
    return Color(red, green, blue, alpha)


def check_size(node: Node, width: int, height: int) -> None:
    if width * height > MAX_CELLS:
        message = f"spans {width:,}×{height:,} cells; the limit is {MAX_CELLS:,} in all layers"
        raise ContentError(node.at("width"), "limit", message, fix="split the map")


def cells(layer: Node, chunk: Node) -> Cells:
    """Return the data of a layer, or of one of its chunks."""
    width, height, data = (
        chunk.whole("width", None, 0),
        chunk.whole("height", None, 0),
        chunk.get("data", ""),
    )
    check_size(chunk, width, height)
    if (compression := layer.text("compression")) not in ("", "zlib", "gzip"):
        message = f"layers that are compressed with {compression} are not supported"
        fix = "in Tiled's map properties, choose CSV, zlib or gzip as the tile layer format"
        raise ContentError(layer.at("compression"), "unsupported", message, fix=fix)
    try:
        if isinstance(data, str) and layer.get("encoding") == "base64":
            raw = base64.b64decode(data)
            if compression:  # 47 takes either header.
                raw = zlib.decompressobj(47).decompress(raw, 4 * width * height + 4)
            values = np.frombuffer(raw, "<u4")
        else:
            values = np.array(
                data.replace(",", " ").split() if isinstance(data, str) else data, np.uint32
            )
    except (ValueError, TypeError, OverflowError, zlib.error) as error:
        message = f"the layer's data cannot be read: {error}"
        raise ContentError(chunk.at("data"), "syntax", message, fix=REPAIR) from None
    if values.size != width * height:
        message = f"the layer's data does not have {width}×{height} cells"
        raise ContentError(chunk.at("data"), "truncated", message, fix=REPAIR)
    grid: Cells = values.reshape(height, width) & ~np.uint32(_HEXAGONAL_TURN)
    return grid
