"""Parsing binary .mesh files."""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.importing import MAX_MAGNITUDE
from footlight.core.diagnostics import Location
from footlight.formats.ogre.mesh_definition import (
    OPERATIONS,
    LevelDefinition,
    MeshAnimation,
    MeshDefinition,
    SubmeshDefinition,
    VertexData,
    VertexPose,
    VertexTrack,
)
from footlight.formats.ogre.mesh_stream import ChunkStream

VERSIONS = ("1.30", "1.40", "1.41", "1.8", "1.100")
VERSIONS_WITH_MORPH_NORMALS = VERSIONS[3:]
VERSIONS_WITH_LOD_STRATEGY = VERSIONS[2:]
OWN_BUFFER = 0xFFFFFFFF


class MeshChunk(IntEnum):
    MESH = 0x3000
    SUBMESH = 0x4000
    OPERATION = 0x4010
    SUBMESH_ASSIGNMENT = 0x4100
    TEXTURE_ALIAS = 0x4200
    GEOMETRY = 0x5000
    DECLARATION = 0x5100
    ELEMENT = 0x5110
    BUFFER = 0x5200
    BUFFER_DATA = 0x5210
    SKELETON = 0x6000
    ASSIGNMENT = 0x7000
    LOD = 0x8000
    LOD_USAGE = 0x8100
    LOD_MANUAL = 0x8110
    LOD_GENERATED = 0x8120
    BOUNDS = 0x9000
    NAMES = 0xA000
    NAME = 0xA100
    EDGES = 0xB000
    POSES = 0xC000
    POSE = 0xC100
    POSE_VERTEX = 0xC111
    ANIMATIONS = 0xD000
    ANIMATION = 0xD100
    BASE = 0xD105
    TRACK = 0xD110
    MORPH_KEY = 0xD111
    POSE_KEY = 0xD112
    POSE_REFERENCE = 0xD113
    EXTREMES = 0xE000


SEMANTICS = {
    1: "position",
    4: "normal",
    5: "color",
    6: "secondary_color",
    7: "uv",
    8: "binormal",
    9: "tangent",
}
COLOR_ARGB, PACKED_NORMAL = 10, 35
PACKED_COLORS = (4, COLOR_ARGB, 11)
# By element type: the NumPy type, how many, and the value that stands for 1.
ELEMENTS: dict[int, tuple[str, int, int]] = {
    first + more: (kind, 1 + more, 1)
    for first, kind in {0: "f4", 5: "i2", 12: "f8", 16: "u2", 20: "i4", 24: "u4", 36: "f2"}.items()
    for more in range(4)
} | {
    **dict.fromkeys(PACKED_COLORS, ("u1", 4, 255)),
    9: ("u1", 4, 1),
    28: ("i1", 4, 1),
    29: ("i1", 4, 127),
    30: ("u1", 4, 255),
    31: ("i2", 2, 32767),
    32: ("i2", 4, 32767),
    33: ("u2", 2, 65535),
    34: ("u2", 4, 65535),
    PACKED_NORMAL: ("i4", 1, 1),
}


def parse_mesh(data: bytes, where: Location) -> MeshDefinition:
    stream, mesh = ChunkStream(data, where, "mesh", VERSIONS), MeshDefinition(where)
    for chunk, size in stream.chunks():
        match chunk:
            case MeshChunk.MESH:
                stream.take(1)
            case MeshChunk.GEOMETRY:
                mesh.shared = _geometry(stream)
            case MeshChunk.SUBMESH:
                mesh.submeshes.append(_submesh(stream, mesh))
            case MeshChunk.SKELETON:
                mesh.skeleton = stream.text(), where
            case MeshChunk.ASSIGNMENT:
                mesh.assignments.append(stream.read("IHf"))
            case MeshChunk.NAME:
                (index,), name = stream.read("H"), stream.text()
                for submesh in mesh.submeshes[index : index + 1]:
                    submesh.name = name
            case MeshChunk.POSE:
                name, (target,) = stream.text(), stream.read("H")
                layout = "I6f" if _has_normals(stream) else "I3f"
                mesh.poses.append(
                    VertexPose(where, name, target, stream.rows(MeshChunk.POSE_VERTEX, layout))
                )
            case MeshChunk.ANIMATION:
                mesh.animations.append(_animation(stream, mesh))
            case MeshChunk.NAMES | MeshChunk.POSES | MeshChunk.ANIMATIONS:
                pass  # Their members follow.
            case MeshChunk.BOUNDS:
                radius = stream.read("7f")[6]
                mesh.radius = radius if 0 < radius <= MAX_MAGNITUDE else 0.0
            case MeshChunk.LOD:
                if stream.version in VERSIONS_WITH_LOD_STRATEGY:
                    mesh.strategy = stream.text()
                read = _levels if stream.version == VERSIONS[-1] else _levels_before_1_100
                mesh.levels = read(stream, len(mesh.submeshes))
            case MeshChunk.EDGES | MeshChunk.EXTREMES:
                stream.take(size)
            case _:
                raise stream.error(f"the chunk {chunk:#06x} does not belong here", "syntax")
    if not mesh.submeshes:
        raise stream.error("the file ends before its first submesh", "truncated")
    return mesh


def _has_normals(stream: ChunkStream) -> bool:
    return stream.version in VERSIONS_WITH_MORPH_NORMALS and stream.read("?")[0]


def _submesh(stream: ChunkStream, mesh: MeshDefinition) -> SubmeshDefinition:
    material, (shares, count, wide) = stream.text(), stream.read("?I?")
    submesh = SubmeshDefinition(stream.where, material, stream.array("u4" if wide else "u2", count))
    if not shares:
        if stream.read("HI")[0] != MeshChunk.GEOMETRY:
            raise stream.error("a submesh has no vertices", "syntax")
        submesh.geometry = _geometry(stream)
    for chunk, _ in stream.chunks(
        MeshChunk.OPERATION, MeshChunk.SUBMESH_ASSIGNMENT, MeshChunk.TEXTURE_ALIAS
    ):
        if chunk == MeshChunk.SUBMESH_ASSIGNMENT:
            submesh.assignments.append(stream.read("IHf"))
        elif chunk == MeshChunk.OPERATION:
            (number,) = stream.read("H")
            submesh.operation = dict(enumerate(OPERATIONS, 1)).get(number, f"number {number}")
        else:
            stream.text(), stream.text()
            mesh.ignored["texture aliases"] = stream.where
    return submesh


def _geometry(stream: ChunkStream) -> VertexData:
    geometry = VertexData(stream.where, stream.read("I")[0])
    declared: dict[int, dict[str, tuple[int, int]]] = {}
    for chunk, _ in stream.chunks(MeshChunk.DECLARATION, MeshChunk.BUFFER):
        if chunk == MeshChunk.DECLARATION:
            for source, kind, semantic, offset, index in stream.rows(MeshChunk.ELEMENT, "5H"):
                # Blend weights and indices are left out: they repeat the bone assignments.
                if semantic in SEMANTICS and index < 8:
                    name = f"{SEMANTICS[semantic]}{index or ''}"
                    declared.setdefault(source, {})[name] = kind, offset
            continue
        source, stride, inner, _ = stream.read("HHHI")
        if inner != MeshChunk.BUFFER_DATA:
            raise stream.error("a vertex buffer has no data", "syntax")
        rows = stream.array("u1", geometry.count * stride).reshape(geometry.count, stride)
        for name, (kind, offset) in declared.pop(source, {}).items():
            values = _element(stream, rows[:, offset:], kind)
            geometry.arrays[name] = values
    if declared and geometry.count:
        raise stream.error(f"vertex buffer {min(declared)} is missing", "truncated")
    return geometry


def _element(stream: ChunkStream, rows: NDArray[np.uint8], kind: int) -> NDArray[Any]:
    if kind not in ELEMENTS:
        raise stream.error(f"a vertex element has the unknown type {kind}", "unsupported")
    code, width, one = ELEMENTS[kind]
    dtype = np.dtype(stream.order + code)
    if rows.shape[1] < width * dtype.itemsize:
        raise stream.error("a vertex element reaches past its vertex")
    values = rows[:, : width * dtype.itemsize].copy().view(dtype)
    if kind == PACKED_NORMAL:
        fields = values << np.array([22, 12, 2, 0], "i4") >> np.array([22, 22, 22, 30], "i4")
        return np.asarray(np.maximum(fields / (511, 511, 511, 1), -1))
    if kind in PACKED_COLORS and stream.order == ">":
        values = values[:, ::-1]
    if kind == COLOR_ARGB:
        values = values[:, (2, 1, 0, 3)]
    return values if one == 1 else np.maximum(values / one, -1)


def _levels(stream: ChunkStream, submeshes: int) -> list[LevelDefinition]:
    levels: list[LevelDefinition] = []
    buffers: dict[tuple[int, int], NDArray[Any]] = {}
    for number in range(1, stream.read("H")[0]):
        chunk = _expect(stream, MeshChunk.LOD_MANUAL, MeshChunk.LOD_GENERATED)
        levels.append(level := LevelDefinition(stream.where, _level_value(stream)))
        if chunk == MeshChunk.LOD_MANUAL:
            level.manual = stream.text()
            continue
        for submesh in range(submeshes):
            # A level's indices may be a window into the buffer of an earlier level.
            count, start, source = stream.read("III")
            if source == OWN_BUFFER:
                wide, size = stream.read("?I")
                buffer = stream.array("u4" if wide else "u2", size)
            elif (source, submesh) in buffers:
                buffer = buffers[source, submesh]
            else:
                raise stream.error(f"level of detail {number} uses the indices of level {source}")
            if count and start + count > len(buffer):
                raise stream.error(f"level of detail {number} reaches past its indices")
            buffers[number, submesh], level.indices[submesh] = buffer, buffer[start : start + count]
    return levels


def _levels_before_1_100(stream: ChunkStream, submeshes: int) -> list[LevelDefinition]:
    levels: list[LevelDefinition] = []
    level_count, manual = stream.read("H?")
    for _ in range(1, level_count):
        _expect(stream, MeshChunk.LOD_USAGE)
        levels.append(level := LevelDefinition(stream.where, _level_value(stream)))
        if stream.version not in VERSIONS_WITH_LOD_STRATEGY:
            level.value = math.sqrt(level.value)
        if manual:
            _expect(stream, MeshChunk.LOD_MANUAL)
            level.manual = stream.text()
            continue
        for submesh in range(submeshes):
            _expect(stream, MeshChunk.LOD_GENERATED)
            count, wide = stream.read("I?")
            level.indices[submesh] = stream.array("u4" if wide else "u2", count)
    return levels


def _level_value(stream: ChunkStream) -> float:
    (value,) = stream.read("f")
    if math.isnan(value):
        raise stream.error("a level of detail starts at NaN")
    return float(min(max(value, 0.0), MAX_MAGNITUDE))


def _expect(stream: ChunkStream, *wanted: int) -> int:
    chunk: int = stream.read("HI")[0]
    if chunk not in wanted:
        raise stream.error(f"the chunk {chunk:#06x} is no level of detail", "syntax")
    return chunk


def _animation(stream: ChunkStream, mesh: MeshDefinition) -> MeshAnimation:
    animation = MeshAnimation(stream.where, stream.text(), stream.read("f")[0])
    for chunk, _ in stream.chunks(MeshChunk.BASE, MeshChunk.TRACK):
        if chunk == MeshChunk.BASE:
            stream.text(), stream.read("f")
            mesh.ignored["base key frames"] = stream.where
            continue
        track = VertexTrack(stream.where, stream.read("HH")[1])
        animation.vertex_tracks.append(track)
        for key, _ in stream.chunks(MeshChunk.MORPH_KEY, MeshChunk.POSE_KEY):
            (time,) = stream.read("f")
            if key == MeshChunk.POSE_KEY:
                track.pose_keys.append((time, stream.rows(MeshChunk.POSE_REFERENCE, "Hf")))
                continue
            width = 6 if _has_normals(stream) else 3
            values = stream.array("f4", mesh.target(track.target, stream.where).count * width)
            track.morph_keys.append((time, values.reshape(-1, width)))
    return animation
