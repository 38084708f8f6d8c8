"""Parsing .mesh.xml and .skeleton.xml files."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.importing import MAX_MAGNITUDE
from footlight.assets.repairs import to_float
from footlight.assets.xml import Element, parse_xml
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest
from footlight.formats.ogre.mesh_definition import (
    Bone,
    LevelDefinition,
    MeshAnimation,
    MeshDefinition,
    SkeletonDefinition,
    SubmeshDefinition,
    VertexData,
    VertexPose,
    VertexTrack,
    bad_mesh,
)

VECTORS = ("position", "normal", "tangent", "binormal")
COLORS = {"colour_diffuse": "color", "colour_specular": "secondary_color"}
# The elements that each element may hold.
MESH_TAGS = {
    "mesh": "sharedgeometry submeshes skeletonlink boneassignments levelofdetail submeshnames "
    "poses animations extremes",
    "submeshes": "submesh",
    "submesh": "faces geometry boneassignments textures",
    "sharedgeometry": "vertexbuffer",
    "geometry": "vertexbuffer",
    "vertexbuffer": "vertex",
    "vertex": " ".join((*VECTORS, *COLORS, "texcoord")),
    "faces": "face",
    "boneassignments": "vertexboneassignment",
    "levelofdetail": "lodmanual lodgenerated",
    "lodgenerated": "lodfacelist",
    "lodfacelist": "face",
    "poses": "pose",
    "pose": "poseoffset",
    "animations": "animation",
    "animation": "baseinfo tracks",
    "tracks": "track",
    "track": "keyframes",
    "keyframes": "keyframe",
    "keyframe": "position normal poseref",
}
SKELETON_TAGS = MESH_TAGS | {
    "skeleton": "bones bonehierarchy animations animationlinks",
    "bones": "bone",
    "bone": "position rotation scale",
    "bonehierarchy": "boneparent",
    "keyframe": "translate rotate scale",
}


class MeshXml:
    """One of OGRE's XML files, read as either kind. A bad value raises `ContentError`."""

    def __init__(self, data: bytes, file: File, report: Diagnostics) -> None:
        self._file, self._report, self._root = file, report, parse_xml(data, file)

    def mesh(self) -> MeshDefinition:
        root = self._checked("mesh", MESH_TAGS)
        mesh = MeshDefinition(self._at(root), assignments=[*self._assignments(root)])
        if (shared := root.find("sharedgeometry")) is not None:
            mesh.shared = self._geometry(shared)
        mesh.submeshes = [self._submesh(each) for each in root.iterfind("submeshes/submesh")]
        for link in root.iterfind("skeletonlink"):
            mesh.skeleton = self._text(link, "name"), self._at(link)
        for label in root.iterfind("submeshnames/submeshname"):
            index = self._integer(label, "index")
            for submesh in mesh.submeshes[index : index + 1]:
                submesh.name = self._text(label, "name")
        mesh.poses = [self._pose(each) for each in root.iterfind("poses/pose")]
        for each in root.iterfind("animations/animation"):
            mesh.animations.append(animation := self._animation(each))
            animation.vertex_tracks = [*map(self._vertex_track, each.iterfind("tracks/track"))]
        for each in root.iterfind("levelofdetail"):
            mesh.strategy = each.get("strategy", mesh.strategy)
            mesh.levels = [*map(self._level, each.iterchildren("lodmanual", "lodgenerated"))]
        mesh.ignored = self._ignored()
        return mesh

    def skeleton(self) -> SkeletonDefinition:
        root = self._checked("skeleton", SKELETON_TAGS)
        skeleton = SkeletonDefinition(self._at(root), ignored=self._ignored())
        for each in root.iterfind("bones/bone"):
            position, rotation, scale = self._placement(each, "position", "rotation", lenient=True)
            bone = Bone(self._at(each), self._text(each, "name"), (*position, *rotation, *scale))
            if skeleton.bones.setdefault(self._integer(each, "id"), bone) is not bone:
                raise bad_mesh(
                    bone.where, f"two bones have the id {each.get('id')}", "duplicate-name"
                )
        ids = {bone.name: number for number, bone in skeleton.bones.items()}
        for each in root.iterfind("bonehierarchy/boneparent"):
            child, parent = (self._bone(each, key, ids) for key in ("bone", "parent"))
            skeleton.bones[child].parent = parent
        for each in root.iterfind("animations/animation"):
            skeleton.animations.append(animation := self._animation(each))
            for track in each.iterfind("tracks/track"):
                keys = []
                for key in track.iterfind("keyframes/keyframe"):
                    with self._or_else("that key is left out"):
                        keys.append(self._bone_key(key))
                animation.bone_tracks[self._bone(track, "bone", ids)] = keys
        for link in root.iterfind("animationlinks/animationlink"):
            name, factor = self._text(link, "skeletonName"), to_float(link.get("scale", "1"))
            skeleton.links.append((name, factor, self._at(link)))
        return skeleton

    def _checked(self, tag: str, tags: Mapping[str, str]) -> Element:
        if self._root.tag != tag:
            message = f"the root element is <{self._root.tag}>"
            raise ContentError(self._at(self._root), "syntax", message, fix=f"use <{tag}>")
        for name, children in tags.items():
            known, seen = children.split(), set[str]()
            for child in (c for parent in self._root.iter(name) for c in parent):
                if child.tag not in known and child.tag not in seen and len(seen) < 10:
                    seen.add(child.tag)
                    message, fix = f"<{name}> has no <{child.tag}>", suggest(str(child.tag), known)
                    self._report.error(self._at(child), "unknown-key", message, fix=fix)
        return self._root

    def _ignored(self) -> dict[str, Location]:
        words = {"texture": "texture aliases", "baseinfo": "base key frames"}
        return {words[each.tag]: self._at(each) for each in self._root.iter(*words)}

    def _submesh(self, element: Element) -> SubmeshDefinition:
        own = element.find("geometry")
        shares = own is None or element.get("usesharedvertices", "").lower() == "true"
        return SubmeshDefinition(
            self._at(element),
            element.get("material", ""),
            self._indices(element.iterfind("faces/face")),
            None if shares or own is None else self._geometry(own),
            element.get("operationtype", "triangle_list"),
            [*self._assignments(element)],
        )

    def _indices(self, faces: Iterable[Element]) -> NDArray[np.intp]:
        keys = "v1", "v2", "v3"
        found = [self._integer(face, key) for face in faces for key in keys if key in face.attrib]
        return np.array(found, np.intp)

    def _level(self, element: Element) -> LevelDefinition:
        if "value" not in element.attrib and "fromdepthsquared" in element.attrib:
            value = math.sqrt(max(self._number(element, "fromdepthsquared"), 0))
        else:
            value = max(self._number(element, "value"), 0)
        level = LevelDefinition(self._at(element), value)
        if element.tag == "lodmanual":
            level.manual = self._text(element, "meshname")
        for each in element.iterfind("lodfacelist"):
            level.indices[self._integer(each, "submeshindex")] = self._indices(each.iter("face"))
        return level

    def _geometry(self, element: Element) -> VertexData:
        columns: dict[str, list[list[float]]] = {}
        uv_sets = 0
        for buffer in element.iterfind("vertexbuffer"):
            first_set = uv_sets
            for vertex in buffer.iterfind("vertex"):
                uv_set = first_set
                for part in vertex:
                    if part.tag in VECTORS:
                        handed = [to_float(part.get("w", "1"))] if part.tag == "tangent" else []
                        columns.setdefault(part.tag, []).append(self._any_vector(part) + handed)
                    elif part.tag in COLORS:
                        columns.setdefault(COLORS[part.tag], []).append(self._color(part))
                    elif part.tag == "texcoord":
                        size = buffer.get(f"texture_coord_dimensions_{uv_set - first_set}", "2")
                        keys = {"3": "uvw", "4": "uvwx"}.get(size[-1:], "uv")
                        uv = [to_float(part.get(key, "0")) for key in keys]
                        columns.setdefault(f"uv{uv_set or ''}", []).append(uv)
                        uv_set += 1
                uv_sets = max(uv_sets, uv_set)
        geometry = VertexData(self._at(element), len(columns.get("position", ())))
        positions = element.iterfind("vertexbuffer/vertex/position")
        geometry.lines = [self._at(each).line for each in positions]
        for name, rows in columns.items():
            if len(rows) != geometry.count:
                message = f"{len(rows)} vertices have a {name}, but {geometry.count} a position"
                raise ContentError(
                    geometry.where, "bad-value", message, fix="give each vertex both"
                )
            geometry.arrays[name] = np.array(rows)
        return geometry

    def _assignments(self, element: Element) -> list[list[float]]:
        return [
            [
                self._integer(a, "vertexindex"),
                self._integer(a, "boneindex"),
                self._number(a, "weight", 1),
            ]
            for a in element.iterfind("boneassignments/vertexboneassignment")
        ]

    def _target(self, element: Element) -> int:
        return 0 if element.get("target") == "mesh" else self._integer(element, "index", 0) + 1

    def _pose(self, element: Element) -> VertexPose:
        offsets = element.findall("poseoffset")
        keys = ("nx", "ny", "nz") if all(each.get("nx") for each in offsets) else ()
        rows = [
            [
                self._integer(each, "index"),
                *(to_float(self._text(each, key)) for key in (*"xyz", *keys)),
            ]
            for each in offsets
        ]
        return VertexPose(self._at(element), element.get("name", ""), self._target(element), rows)

    def _animation(self, element: Element) -> MeshAnimation:
        name, seconds = self._text(element, "name"), to_float(self._text(element, "length"))
        return MeshAnimation(self._at(element), name, seconds)

    def _vertex_track(self, element: Element) -> VertexTrack:
        track = VertexTrack(self._at(element), self._target(element))
        for key in element.iterfind("keyframes/keyframe"):
            time = self._number(key, "time")
            if positions := [*map(self._any_vector, key.iterfind("position"))]:
                normals = [*map(self._any_vector, key.iterfind("normal"))]
                both = [positions, normals] if len(normals) == len(positions) else [positions]
                track.morph_keys.append((time, np.hstack(both)))
            else:
                references = [
                    (self._integer(each, "poseindex"), self._number(each, "influence", 1))
                    for each in key.iterfind("poseref")
                ]
                track.pose_keys.append((time, references))
        return track

    def _bone(self, element: Element, key: str, ids: Mapping[str, int]) -> int:
        if (name := self._text(element, key)) not in ids:
            message, fix = f"no bone is named {name!r}", suggest(name, ids)
            raise ContentError(self._at(element), "unknown-value", message, fix=fix)
        return ids[name]

    def _bone_key(self, key: Element) -> list[float]:
        translation, rotation, scale = self._placement(key, "translate", "rotate")
        return [self._number(key, "time"), *rotation, *translation, *scale]

    def _placement(
        self, element: Element, move: str, turn: str, lenient: bool = False
    ) -> tuple[list[float], ...]:
        position, rotation, scale = [0.0] * 3, [0.0, 0.0, 0.0, 1.0], [1.0] * 3
        for part in element:
            with self._or_else("a default is used") if lenient else nullcontext():
                if part.tag == move:
                    position = self._vector(part)
                elif part.tag == "scale":
                    scale = [self._number(part, k, self._number(part, "factor", 1)) for k in "xyz"]
                elif part.tag == turn:
                    rotation = self._rotation(part)
        return position, rotation, scale

    def _rotation(self, element: Element) -> list[float]:
        if (axis := element.find("axis")) is None:
            message = f"<{element.tag}> has no <axis>"
            raise ContentError(self._at(element), "missing-key", message, fix="add one")
        half = self._number(element, "angle") / 2
        return [*(math.sin(half) * each for each in self._vector(axis)), math.cos(half)]

    @contextmanager
    def _or_else(self, outcome: str) -> Iterator[None]:
        """Make a bad number a warning, which ends only the block."""
        try:
            yield
        except ContentError as error:
            if (fault := error.diagnostic).code != "bad-value":
                raise
            message = f"{fault.message}; {outcome}"
            self._report.warning(fault.where, fault.code, message, fix=fault.fix)

    def _color(self, element: Element) -> list[float]:
        try:
            red, green, blue, alpha = [*map(to_float, self._text(element, "value").split()), 1.0][
                :4
            ]
        except ValueError:
            raise self._wrong(element, "value", "three or four numbers") from None
        return [red, green, blue, alpha]

    def _vector(self, element: Element) -> list[float]:
        return [self._number(element, key) for key in "xyz"]

    def _any_vector(self, element: Element) -> list[float]:
        """Of a vertex, whose bad numbers are repaired when it is lowered."""
        return [to_float(self._text(element, key)) for key in "xyz"]

    def _integer(self, element: Element, key: str, default: int | None = None) -> int:
        if (value := self._number(element, key, default)) < 0 or value % 1:
            raise self._wrong(element, key, "a whole number from 0")
        return int(value)

    def _number(self, element: Element, key: str, default: float | None = None) -> float:
        if default is not None and key not in element.attrib:
            return default
        if not abs(value := to_float(self._text(element, key))) <= MAX_MAGNITUDE:
            raise self._wrong(element, key, "a number such as 0.5")
        return value

    def _text(self, element: Element, key: str) -> str:
        if (text := element.get(key)) is None:
            message = f"<{element.tag}> has no {key}"
            raise ContentError(self._at(element), "missing-key", message, fix=f'add {key}="..."')
        return text

    def _wrong(self, element: Element, key: str, wanted: str) -> ContentError:
        message = f"{key} of <{element.tag}> is {element.get(key)!r:.40}"
        return ContentError(self._at(element), "bad-value", message, fix=f"write {wanted}")

    def _at(self, element: Element) -> Location:
        return self._file.at(element.sourceline or 0)  # type: ignore[arg-type]
