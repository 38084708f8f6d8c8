"""The chunks of a .vox file: voxel models, palette, materials and scene graph."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.binary import BinaryReader
from footlight.core.diagnostics import ContentError, Location

Attributes = dict[str, str]


@dataclass
class VoxNode:
    attributes: Attributes
    children: list[int] = field(default_factory=list)
    frame: Attributes = field(default_factory=dict)
    """A transform's first."""
    layer: int = -1
    models: list[int] = field(default_factory=list)
    """A shape's, one for each frame."""


@dataclass
class VoxFile:
    sizes: list[NDArray[Any]] = field(default_factory=list)
    voxels: list[NDArray[np.uint8]] = field(default_factory=list)
    """For each size: rows of x, y, z and colour index."""
    palette: list[int] = field(default_factory=lambda: _default_palette())
    """0xRRGGBB by colour index."""
    materials: dict[int, Attributes] = field(default_factory=dict)
    nodes: dict[int, VoxNode] = field(default_factory=dict)
    layers: dict[int, Attributes] = field(default_factory=dict)
    animated: bool = False


def parse_vox(data: bytes, where: Location) -> VoxFile:
    if not data.startswith(b"VOX "):
        message, fix = "this is not a MagicaVoxel model", "open it there, and save it again"
        raise ContentError(where, "syntax", message, fix=fix)
    reader, vox = BinaryReader(data, where), VoxFile()
    reader.array("u1", 8, "the header")
    end = len(data)
    while reader.offset < end:
        kind = reader.array("u1", 4, "a chunk").tobytes()
        size, nested = reader.count("a chunk"), reader.count("a chunk")
        content = reader.array("u1", size, f"the chunk {kind.decode('latin-1')!a}").tobytes()
        if kind == b"MAIN" and nested:
            end = reader.offset + nested
        _read_chunk(vox, kind, BinaryReader(content, where))
    if len(vox.sizes) != len(vox.voxels):
        raise reader.error(f"has {len(vox.sizes)} SIZE chunks for {len(vox.voxels)} XYZI")
    return vox


def _read_chunk(vox: VoxFile, kind: bytes, chunk: BinaryReader) -> None:
    def number() -> int:
        return chunk.count("a chunk")

    def text() -> str:
        return chunk.array("u1", number(), "a name").tobytes().decode(errors="replace")

    def attributes() -> Attributes:
        return {text(): text() for _ in range(number())}

    if kind == b"SIZE":
        vox.sizes.append(chunk.array("<i4", 3, "a size").astype(int))
    elif kind == b"XYZI":
        vox.voxels.append(chunk.array("u1", 4 * number(), "the voxels").reshape(-1, 4))
    elif kind == b"RGBA":
        vox.palette = [0, *(chunk.array(">u4", 255, "the palette") >> 8).tolist()]
    elif kind in (b"MATL", b"LAYR"):
        key = number()
        (vox.materials if kind == b"MATL" else vox.layers)[key] = attributes()
    elif kind in (b"nTRN", b"nGRP", b"nSHP"):
        key = number()
        node = vox.nodes[key] = VoxNode(attributes())
        if kind == b"nTRN":
            node.children, _, node.layer, frames = [number()], number(), number(), number()
            node.frame = attributes() if frames else {}
            vox.animated |= frames > 1
        elif kind == b"nGRP":
            node.children = chunk.array("<u4", number(), "a group").tolist()
        else:
            node.models = [(number(), attributes())[0] for _ in range(number())]
            vox.animated |= len(node.models) > 1


def _default_palette() -> list[int]:
    """The web-safe colours without black, and then ramps of red, green, blue and grey."""
    safe = [r << 16 | g << 8 | b for r, g, b in product(range(255, -1, -51), repeat=3)]
    levels = [level for level in range(0xEE, 0, -0x11) if level % 51]
    return [0, *safe[:-1], *(n * step for step in (0x10000, 0x100, 1, 0x10101) for n in levels)]
