"""OBJ files as parts."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, pairwise

import numpy as np

from footlight.assets import polygons
from footlight.assets.files import File
from footlight.assets.importing import distinct_rows, in_range, unit
from footlight.assets.mesh import CORNERS, MeshData, Primitive
from footlight.assets.polygons import Indices
from footlight.assets.repairs import to_floats
from footlight.core.diagnostics import ContentError, Diagnostics, Location, suggest
from footlight.core.matrices import Floats, Matrix
from footlight.formats.obj.runs import Run, runs_and_statements
from footlight.formats.obj.statements import read_numbers

ELEMENTS: dict[str, Primitive] = {"f": "triangles", "l": "lines", "p": "points"}
KEYWORDS = ("v", "vt", "vn", *ELEMENTS, "s", "o", "g", "usemtl", "mtllib")
_UNDRAWN = """
    vp cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con mg bevel c_interp
    d_interp lod maplib usemap shadow_obj trace_obj ctech stech call csh
"""
IGNORED = frozenset(_UNDRAWN.split())
MAX_UNKNOWN_WORDS = 10
MAX_WARNINGS = 5
"""Of each kind of bad number."""
CORNER = re.compile(r"([-+]?\d{1,9})(?:/([-+]?\d{1,9})?(?:/([-+]?\d{1,9})?)?)?")
WIDTHS = {"v": 3, "vt": 2, "vn": 3}
_integers = partial(array, "q")


@dataclass
class MaterialGroup:
    """The faces, lines or points that have one material."""

    where: Location
    corners: "array[int]" = field(default_factory=_integers)
    """Position, uv and normal of each corner in turn, from 1; 0 is none."""
    sizes: "array[int]" = field(default_factory=_integers)
    smoothing: "array[int]" = field(default_factory=_integers)
    lines: "array[int]" = field(default_factory=_integers)


class ObjFile:
    """A parsed OBJ file. What a bad number or corner spoils is left out, with a warning."""

    def __init__(self, text: str, file: File, report: Diagnostics) -> None:
        self._file, self._report, self._warnings = file, report, Counter[str]()
        self._bad: dict[str, list[int]] = {keyword: [] for keyword in WIDTHS}
        """The rows of each table that could not be read."""
        self.libraries: list[tuple[str, Location]] = []
        self._groups: dict[tuple[str, Primitive], MaterialGroup] = {}
        # Row 0 of each table stands in where a corner names none.
        self._tables = {keyword: array("d", [0.0] * width) for keyword, width in WIDTHS.items()}
        self._colors = array("d")
        """Rows of a position's number and its colour."""
        self._parsed: dict[str, tuple[int, ...]] = {}
        material, named_at, smoothing = "", file.at(), 0
        smoothing_groups: dict[str, int] = {"off": 0, "0": 0}
        unknown: set[str] = set()
        for statement in runs_and_statements(text):
            if isinstance(statement, Run):
                if statement.keyword == "f":
                    group = self._group(material, "triangles", named_at)
                    self._add_faces(group, statement, smoothing)
                else:
                    self._add_vectors(statement.keyword, statement.rows)
                continue
            line, keyword, rest = statement
            if keyword == "v":
                values = self._vector(keyword, rest, (3, 4, 6, 7), line)
                if len(values) > 4:
                    self._colors.extend((self._counts[0], *values[3:6]))
                self._tables["v"].extend(values[:3])
            elif keyword == "vt":
                u, v, *_ = *self._vector(keyword, rest, (1, 2, 3), line), 0.0
                self._tables["vt"].extend((u, 1 - v))
            elif keyword == "vn":
                self._tables["vn"].extend(self._vector(keyword, rest, (3,), line))
            elif keyword in ELEMENTS:
                group = self._group(material, kind := ELEMENTS[keyword], named_at)
                self._add(group, kind, rest.split(), smoothing, line)
            elif keyword == "s":
                smoothing = smoothing_groups.setdefault(rest.lower(), len(smoothing_groups))
            elif keyword == "usemtl":
                material, named_at = rest, file.at(line)
            elif keyword == "mtllib":
                self.libraries.append((rest, file.at(line)))
            elif keyword not in KEYWORDS and keyword not in unknown:
                unknown.add(keyword)
                _report_other(keyword, file.at(line), report)
                if len(unknown - IGNORED) > MAX_UNKNOWN_WORDS:
                    message, fix = "this is not a Wavefront OBJ model", "export it as OBJ or glTF"
                    raise ContentError(file.at(line), "syntax", message, fix=fix)

    def meshes(self) -> Iterator[tuple[MeshData, str, Location]]:
        """Yield each mesh with the name of its material and the place of that name."""
        tables = [np.asarray(self._tables[k]).reshape(-1, width) for k, width in WIDTHS.items()]
        positions, uvs, normals = tables
        colors = np.ones_like(positions)
        if self._colors:
            given = np.asarray(self._colors).reshape(-1, 4)
            # Some scanners write bytes.
            scale = 255 if given[:, 1:].max() > 2 and not (given % 1).any() else 1
            colors[given[:, 0].astype(np.intp)] = given[:, 1:] / scale
        groups = [
            (b, self._sound_corners(b, key[1], tables), *key) for key, b in self._groups.items()
        ]
        faces = [(b, corners) for b, corners, _, primitive in groups if primitive == "triangles"]
        normals = unit(
            np.concatenate([normals, _add_normals(faces, positions, len(normals))]), (0, 1, 0)
        )
        if not groups:
            yield from self._point_cloud(positions, colors, normals)
        for group, corners, material, primitive in groups:
            if not len(corners):
                continue
            vertices, indices = distinct_rows(corners)
            if primitive == "triangles":
                sizes, locate = np.asarray(group.sizes), partial(self._face_at, group)
                indices = indices[polygons.triangulate(positions, corners[:, 0], sizes, locate)]
            mesh = MeshData(
                positions[vertices[:, 0]],
                indices,
                normals=normals[vertices[:, 2]],
                uvs=uvs[vertices[:, 1]] if vertices[:, 1].any() else None,
                colors=colors[vertices[:, 0]] if self._colors else None,
                primitive=primitive,
            )
            yield mesh, material, group.where

    def _point_cloud(
        self, positions: Matrix, colors: Matrix, normals: Floats
    ) -> Iterator[tuple[MeshData, str, Location]]:
        """Yield the vertices of a file that has nothing else, as scanners write them."""
        if len(rows := np.delete(np.arange(len(positions)), [0, *self._bad["v"]])):
            mesh = MeshData(
                positions[rows],
                normals=normals[rows] if len(normals) == len(positions) else None,
                colors=colors[rows] if self._colors else None,
                primitive="points",
            )
            yield mesh, "", self._file.at()

    def _face_at(self, group: MaterialGroup, face: int) -> Location:
        return self._file.at(group.lines[face])

    @property
    def spoilt(self) -> bool:
        """Whether anything was left out."""
        return bool(self._warnings)

    @property
    def _counts(self) -> list[int]:
        """How many rows each table has so far."""
        return [len(self._tables[keyword]) // width for keyword, width in WIDTHS.items()]

    def _group(self, material: str, kind: Primitive, where: Location) -> MaterialGroup:
        if (material, kind) not in self._groups:
            self._groups[material, kind] = MaterialGroup(where)
        return self._groups[material, kind]

    def _add_vectors(self, keyword: str, rows: Matrix) -> None:
        if keyword == "vt":
            rows[:, 1] = 1 - rows[:, 1]
        elif rows.shape[1] > 3:
            numbers = np.arange(len(rows)) + self._counts[0]
            self._colors.frombytes(np.column_stack([numbers, rows[:, 3:]]).tobytes())
        self._tables[keyword].frombytes(rows[:, : WIDTHS[keyword]].tobytes())

    def _add_faces(self, group: MaterialGroup, faces: Run, smoothing: int) -> None:
        corners, count = faces.rows, len(faces.sizes)
        if corners.min() < 0:
            from_end = corners + self._counts
            corners = np.where((corners < 0) & (from_end != 0), from_end, corners)
        group.corners.frombytes(corners.tobytes())
        group.sizes.extend(faces.sizes)
        group.smoothing.extend([smoothing] * count)
        group.lines.extend(range(faces.line, faces.line + count))

    def _add(
        self, group: MaterialGroup, kind: Primitive, words: list[str], smoothing: int, line: int
    ) -> None:
        if len(words) < CORNERS[kind]:
            fact = f"{CORNERS[kind]} or more corners are needed, not {len(words)}"
            self._warn(line, "face", fact, "add the rest")
            return
        if kind == "lines":
            words = [end for segment in pairwise(words) for end in segment]
        start = len(group.corners)
        for word in words:
            if (corner := self._parsed.get(word) or self._corner(word)) is None:
                fact, fix = f"{word!r:.40} is not a corner", "write 1, 1/2, 1//3 or 1/2/3"
                self._warn(line, "face", fact, fix)
                del group.corners[start:]
                return
            group.corners.extend(corner)
        group.sizes.append(len(words))
        group.smoothing.append(smoothing)
        group.lines.append(line)

    def _corner(self, word: str) -> tuple[int, ...] | None:
        if (match := CORNER.fullmatch(word)) is None:
            return None
        corner = tuple(map(int, match.groups("0")))
        if "-" not in word:
            return self._parsed.setdefault(word, corner)
        pairs = zip(corner, self._counts, strict=True)
        return tuple(n if n >= 0 else (count + n or n) for n, count in pairs)

    def _sound_corners(
        self, group: MaterialGroup, kind: Primitive, tables: list[Matrix]
    ) -> Indices:
        """Return a group's corners. Those without a good position are taken out of it."""
        corners = np.array(group.corners, np.intp).reshape(-1, 3)
        wrong = (corners < (1, 0, 0)) | (corners >= [len(table) for table in tables])
        if wrong.any():
            corner, column = np.argwhere(wrong)[0]
            line = int(np.repeat(group.lines, group.sizes)[corner])
            keyword, count = KEYWORDS[column], len(tables[column]) - 1
            fact = f"a corner names a {keyword} that does not exist; the file has {count}"
            self._warn(line, "corner", fact, "count from 1, or back from -1")
            corners[wrong] = 0
        corners[np.isin(corners[:, 2], self._bad["vn"]), 2] = 0
        if (lost := np.isin(corners[:, 0], [0, *self._bad["v"]])).any():
            if kind == "lines":
                lost = lost.reshape(-1, 2).any(axis=1).repeat(2)
            sizes = np.asarray(group.sizes)
            left = np.add.reduceat(~lost, sizes.cumsum() - sizes, dtype=np.intp)
            kept = left >= CORNERS[kind]
            corners = corners[kept.repeat(sizes) & ~lost]
            group.sizes, group.smoothing, group.lines = (
                _integers(compress(each, kept)) for each in (left, group.smoothing, group.lines)
            )
        return corners

    def _vector(self, keyword: str, text: str, counts: tuple[int, ...], line: int) -> list[float]:
        """Return a statement's numbers. A bad row keeps its place, since corners count rows."""
        try:
            return read_numbers(words := text.split(), counts, self._file, line)
        except ContentError as error:
            self._warn(line, keyword, error.diagnostic.message, error.diagnostic.fix)
        position = to_floats(words[:3])
        if keyword == "v" and len(position) == 3 and in_range(position):
            return list(position.tolist())  # Only its colour is bad.
        self._bad[keyword].append(len(self._tables[keyword]) // WIDTHS[keyword])
        return [0.0] * WIDTHS[keyword]

    def _warn(self, line: int, kind: str, fact: str, fix: str) -> None:
        self._warnings[kind] += 1
        if self._warnings[kind] <= MAX_WARNINGS:
            message = f"{fact}; the rest is drawn"
            self._report.warning(self._file.at(line), "bad-value", message, fix=fix)


def _add_normals(
    faces: list[tuple[MaterialGroup, Indices]], positions: Matrix, first: int
) -> Matrix:
    """Return normals for corners that have none, and point the corners at them from `first` on.

    Faces of one smoothing group share a normal where they meet, whatever their materials.
    """
    keys, facings, lacking, earlier = [], [], [], 0
    for group, corners in faces:
        if not (lacks := corners[:, 2] == 0).any():
            continue
        facing = np.zeros((len(group.sizes), 3))
        for numbers, rows in polygons.by_size(np.asarray(group.sizes)):
            facing[numbers] = polygons.normals(positions[corners[rows, 0]])
        alone = -1 - earlier - np.arange(len(group.sizes))
        smoothing_groups = np.where(group.smoothing, group.smoothing, alone).repeat(group.sizes)
        keys.append(np.stack([corners[:, 0], smoothing_groups], axis=1)[lacks])
        facings.append(facing.repeat(group.sizes, axis=0)[lacks])
        lacking.append((corners, lacks))
        earlier += len(group.sizes)
    if not keys:
        return np.zeros((0, 3))
    _, which = distinct_rows(np.concatenate(keys))
    shares = np.split(which, np.cumsum([len(rows) for rows in keys])[:-1])
    for (corners, lacks), share in zip(lacking, shares, strict=True):
        corners[lacks, 2] = first + share
    return np.stack([np.bincount(which, axis) for axis in np.concatenate(facings).T], axis=1)


def _report_other(keyword: str, where: Location, report: Diagnostics) -> None:
    if keyword in IGNORED:
        report.warning(
            where, "ignored", f"{keyword} is ignored", fix="export the model as polygons"
        )
    else:
        message = f"OBJ has no statement {keyword!r:.40}"
        report.error(where, "unknown-key", message, fix=suggest(keyword, KEYWORDS))
