"""Horde3D's `.geo`: one pool of vertices, which the meshes of a scene file divide."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.binary import BinaryReader
from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.mesh import MeshData, Morph
from footlight.assets.repairs import MeshRepair, finite
from footlight.core.diagnostics import ContentError, Diagnostics
from footlight.core.matrices import Floats, Matrix
from footlight.formats.horde.paths import Paths

MAX_MORPH_VERTICES = 1 << 24
"""Morph targets times vertices."""
# By stream number: name, type, numbers a vertex, divisor.
_STREAMS = {
    0: ("position", "<f4", 3, 1),
    1: ("normal", "<i2", 3, 32767),
    2: ("tangent", "<i2", 3, 32767),
    3: ("bitangent", "<i2", 3, 32767),
    4: ("joints", "u1", 4, 1),
    5: ("weights", "u1", 4, 255),
    6: ("texCoords0", "<f4", 2, 1),
    7: ("texCoords1", "<f4", 2, 1),
}
_MORPH_STREAMS = {0: ("position", "<f4", 3, 1), 1: ("normal", "<f4", 3, 1)}


@dataclass(frozen=True, eq=False)
class GeoFile:
    inverse_binds: Matrix
    streams: dict[str, Floats]
    indices: NDArray[np.uint32]
    morphs: tuple[Morph, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "joints": len(self.inverse_binds),
            "vertices": len(self.streams["position"]),
            "indices": len(self.indices),
        }

    def mesh(self, start: int, count: int) -> MeshData:
        """Return a run of indices as a mesh that holds only the vertices it uses."""
        used, indices = np.unique(self.indices[start : start + count], return_inverse=True)
        arrays = {name: stream[used] for name, stream in self.streams.items()}
        bitangents = arrays.pop("bitangent", None)
        if bitangents is not None and "tangent" in arrays and "normal" in arrays:
            agreement = (np.cross(arrays["normal"], arrays["tangent"]) * bitangents).sum(axis=1)
            arrays["tangent"] = np.c_[arrays["tangent"], np.where(agreement < 0, -1, 1)]
        # The file's v runs upward, as its own shaders expect; every other material's runs down.
        for own, neutral in ("texCoords0", "uv"), ("texCoords1", "uv1"):
            if own in arrays:
                arrays[neutral] = np.c_[arrays[own][:, 0], 1 - arrays[own][:, 1]]
        arrays.setdefault("joints", np.zeros((len(used), 4), np.float32))
        arrays.setdefault("weights", np.tile(np.array([1, 0, 0, 0], np.float32), (len(used), 1)))
        morphs = tuple(
            Morph(m.positions[used], None if m.normals is None else m.normals[used], m.name)
            for m in self.morphs
        )
        return MeshData(arrays.pop("position"), indices, attributes=arrays, morphs=morphs)


@derived
def load_geometry(paths: Paths, file: File) -> GeoFile:
    reader = BinaryReader(paths.library.read(file), file.at())
    if reader.array("u1", 4, "the header").tobytes() != b"H3DG":
        raise reader.error("is not a Horde3D geometry: it does not start with H3DG")
    if (version := reader.count("the header")) != 5:
        message = f"has version {version}; only version 5 is read"
        raise ContentError(file.at(), "unsupported", message, fix="convert it again")
    joints = reader.count("the header")
    binds = reader.array("<f4", joints * 16, "the joints").reshape(-1, 4, 4).transpose(0, 2, 1)
    stream_count, vertices = reader.count("the streams"), reader.count("the streams")
    streams = _read_streams(reader, stream_count, vertices, _STREAMS)
    if "position" not in streams:
        raise reader.error("has no position stream")
    indices = reader.array("<u4", reader.count("the indices"), "the indices")
    report = paths.library.report
    repair = MeshRepair(streams, report, file.at())
    streams, indices = repair.arrays, _collapsed(indices, repair)
    binds = finite(binds, np.identity(4), "a joint's matrix", file.at(), report)
    if "joints" in streams and streams["joints"].max(initial=0) >= max(joints, 1):
        raise reader.error(f"a vertex names joint {streams['joints'].max():.0f} of {joints}")
    morph_count = reader.count("the morph targets") if reader.left else 0
    if morph_count * vertices > MAX_MORPH_VERTICES:
        message = f"morph targets times vertices pass the limit of {MAX_MORPH_VERTICES:,}"
        raise ContentError(file.at(), "limit", message, fix="split the model")
    morphs = tuple(_read_morph(reader, vertices, report) for _ in range(morph_count))
    return GeoFile(binds.astype(np.float64), streams, indices, morphs)


def _collapsed(indices: NDArray[np.uint32], repair: MeshRepair) -> NDArray[np.uint32]:
    """Make the triangles that cannot be drawn empty. Scenes name the others by their place."""
    triangles = indices[: len(indices) // 3 * 3].reshape(-1, 3)
    if len(sound := repair.primitives(triangles)) < len(triangles):
        triangles = np.where(repair.drawable(triangles)[:, None], triangles, sound[:1, :1].sum())
    return np.pad(triangles.ravel(), (0, len(indices) % 3)).astype(np.uint32)


def _read_streams(
    reader: BinaryReader, count: int, vertices: int, layouts: dict[int, tuple[str, str, int, int]]
) -> dict[str, Floats]:
    streams = {}
    for _ in range(count):
        number, size = reader.count("a stream"), reader.count("a stream")
        data = reader.array("u1", size * vertices, f"stream {number}")
        if number in layouts:
            name, kind, width, divisor = layouts[number]
            if size != np.dtype(kind).itemsize * width:
                raise reader.error(f"the {name} stream has {size} bytes a vertex")
            values = data.view(kind).reshape(-1, width)
            streams[name] = values if kind == "<f4" else values / np.float32(divisor)
    return streams


def _read_morph(reader: BinaryReader, vertices: int, report: Diagnostics) -> Morph:
    name = reader.array("u1", 256, "a morph target").tobytes().partition(b"\0")[0]
    moved = reader.array("<u4", reader.count("a morph target"), "a morph target")
    if len(moved) and moved.max() >= vertices:
        raise reader.error(f"a morph target names vertex {moved.max()} of {vertices}")
    streams = _read_streams(reader, reader.count("a morph target"), len(moved), _MORPH_STREAMS)
    streams = {k: finite(v, 0, "a morph target", reader.where, report) for k, v in streams.items()}
    positions, normals = np.zeros((2, vertices, 3), np.float32)
    positions[moved], normals[moved] = streams.get("position", 0), streams.get("normal", 0)
    return Morph(positions, normals, name.decode("utf-8", "replace"))
