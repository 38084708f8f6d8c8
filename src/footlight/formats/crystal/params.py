"""Reading the `<params>` of factories and objects."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from footlight.assets.xml import Element
from footlight.core.diagnostics import ContentError
from footlight.core.matrices import Matrix
from footlight.formats.crystal import primitives
from footlight.formats.crystal.animcontrol import check_groups, read_animation
from footlight.formats.crystal.buffers import apply_buffers, read_buffers, read_index_buffer
from footlight.formats.crystal.definitions import (
    FLAGS,
    GenmeshData,
    Indices,
    MeshWrapper,
    SubmeshData,
)
from footlight.formats.crystal.options import DEPTH_MODES, read_options
from footlight.formats.crystal.source import RGB, XmlSource, out_of_range

MAX_GENERATED_VERTICES = 1 << 22
COLOR = dict.fromkeys(RGB, 0.0) | {"alpha": 1.0}
VERTEX = dict.fromkeys(("x", "y", "z", "u", "v", "nx", "ny", "nz"), 0.0) | COLOR
FORMAT_COLUMNS = {"v": (0, 1, 2), "u": (3, 4), "n": (5, 6, 7), "c": (8, 9, 10, 11)}
FORMATS = ("v", "vu", "vn", "vc", "vun", "vuc", "vnc", "vunc")

SHARED_TAGS = ("submesh", "renderbuffer", "animcontrol")
OBJECT_TAGS = ("material", "mixmode", "color", *FLAGS)
FACTORY_TAGS = (
    *("material", "mixmode", "defaultcolor", "back2front", *FLAGS),
    *("compress", "prog_lod_distances"),
)
TABLE_TAGS = ("v", "t", "n", "color")
GEOMETRY_TAGS = (
    *TABLE_TAGS,
    *("vertices", "triangles", "numvt", "numtri"),
    *("box", "sphere", "autonormals", "normalnocompress"),
)
SUBMESH_TAGS = ("material", "mixmode", "shadervar", "priority", "back2front", "lod", *DEPTH_MODES)

Tags = dict[str, list[Element]]


def read_object(source: XmlSource, params: Element, mesh: MeshWrapper) -> MeshWrapper:
    """Return `mesh` with an object's params. What needs its factory is checked on linking."""
    tags = _by_tag(source, params, ("factory", *OBJECT_TAGS, *SHARED_TAGS))
    if not tags["factory"]:
        fix = "add <factory>NAME</factory>"
        raise source.error(params, "missing-key", f"object {mesh.name!r} has no factory", fix)
    mesh = replace(
        mesh,
        factory=source.name(tags["factory"][-1]),
        options=read_options(source, params.iterchildren(*OBJECT_TAGS)),
        submeshes=tuple(_read_submesh(source, element, ()) for element in tags["submesh"]),
        buffers=read_buffers(source, tags["renderbuffer"]),
        animation=read_animation(source, tags["animcontrol"][-1]) if tags["animcontrol"] else None,
    )
    for element in params:
        source.report_unused(element)
    return mesh


def read_factory(source: XmlSource, params: Element, mesh: MeshWrapper) -> MeshWrapper:
    """Return `mesh` with a factory's params."""
    shape = _read_shape(source, params)
    tags = _by_tag(source, params, (*GEOMETRY_TAGS, *FACTORY_TAGS, *SHARED_TAGS))
    options = read_options(source, params.iterchildren(*FACTORY_TAGS))
    buffers, earlier = read_buffers(source, tags["renderbuffer"]), len(source.repaired)
    rows = _read_vertices(source, params, tags, shape)
    if "position" in buffers and not len(rows):
        rows = _blank_vertices(len(buffers["position"].values))
    _check_count(source, tags["numvt"], "vertices", [len(rows)])
    rows = _with_separate_arrays(source, tags, rows, generated=shape is not None)
    loose = _read_triangles(source, params, tags, shape, len(rows))
    submeshes, triangles = _read_factory_submeshes(source, tags["submesh"], loose, len(rows))
    _check_count(source, tags["numtri"], "triangles", [len(loose), len(triangles)])
    geometry = apply_buffers(GenmeshData.from_rows(*_without_gaps(rows, triangles)), buffers)
    triangles = geometry.triangles
    automatic, separate = (
        any(source.boolean(element) for element in tags[tag][-1:])
        for tag in ("autonormals", "normalnocompress")
    )
    if automatic:
        normals = primitives.automatic_normals(geometry.positions, triangles, compress=not separate)
        geometry = replace(geometry, normals=normals)
    animation = read_animation(source, tags["animcontrol"][-1]) if tags["animcontrol"] else None
    check_groups(animation, len(rows))
    for tag in tags:
        for element in () if tag in TABLE_TAGS else tags[tag]:
            source.report_unused(element)
    return replace(
        mesh,
        geometry=geometry,
        options=options,
        submeshes=submeshes,
        buffers=buffers,
        repaired=next(iter(source.repaired[earlier:]), None),
        animation=animation,
    )


def check_coverage(submeshes: Sequence[SubmeshData], triangle_count: int) -> None:
    """Raise `ContentError` unless the submeshes name real triangles, and all of them."""
    covered = np.zeros(triangle_count, bool)
    for submesh in submeshes:
        assert submesh.triangles is not None
        for index in np.flatnonzero(submesh.triangles >= triangle_count):
            where = submesh.where._replace(line=submesh.lines[index]) if submesh.lines else None
            number = submesh.triangles[index]
            raise out_of_range(where or submesh.where, "triangle", number, triangle_count)
        covered[submesh.triangles] = True
    if submeshes and not covered.all():
        left = np.flatnonzero(~covered)
        more = f", nor are {len(left) - 1} more" if len(left) > 1 else ""
        message = f"triangle {left[0]} is in no submesh{more}"
        fix = f"add <t>{left[0]}</t> to one: together they must cover the mesh"
        raise ContentError(submeshes[0].where, "bad-value", message, fix=fix)


def _by_tag(source: XmlSource, parent: Element, known: Collection[str]) -> Tags:
    tags: Tags = defaultdict(list)
    for child in parent:
        tags[child.tag].append(child)
    for tag, elements in tags.items():
        if tag not in known:
            raise source.unknown(elements[0], known)
    return tags


def _read_shape(source: XmlSource, params: Element) -> GenmeshData | None:
    """Return the last box or sphere. It replaces the geometry before it, which is removed."""
    shapes = list(params.iterchildren("box", "sphere"))
    if not shapes:
        return None
    element = shapes[-1]
    replaced = ("v", "t", "vertices", "triangles", "box", "sphere")
    for earlier in list(element.itersiblings(*replaced, preceding=True)):
        source.ignore(earlier, f"geometry before <{element.tag}>, which replaces it,")
        params.remove(earlier)
    if element.tag == "box":
        corners = _by_tag(source, element, ("min", "max"))
        for tag in ("min", "max"):
            if not corners[tag]:
                fix = f'add <{tag} x="..." y="..." z="..."/>'
                raise source.error(element, "missing-key", f"<box> has no <{tag}>", fix)
        return primitives.box(*(source.triple(corners[tag][-1]) for tag in ("min", "max")))
    _by_tag(source, element, ("radius", "center"))
    rim = source.integer(element, "rimvertices", 2, primitives.MAX_RIM_VERTICES, default=8)
    source.generated += rim * rim
    if source.generated > MAX_GENERATED_VERTICES:
        message = f"the file's spheres have more than {MAX_GENERATED_VERTICES:,} vertices in all"
        raise source.error(element, "limit", message, "lower their rimvertices")
    radius = source.number(element, "radius", 1.0)
    return primitives.sphere(
        source.triple(element.find("radius"), default=(radius, radius, radius)),
        source.triple(element.find("center")),
        rim,
        cylindrical=source.boolean(element, "cylindrical"),
        top_only=source.boolean(element, "toponly"),
        inside_out=source.boolean(element, "reversed"),
    )


def _blank_vertices(count: int) -> Matrix:
    return np.tile(list(VERTEX.values()), (count, 1))


def _runs(params: Element, tags: Tags, single: str, text: str) -> list[list[Element]]:
    """Return each unbroken run of `single` elements, and each `text` element alone."""
    if not tags[text]:
        return [tags[single]] if tags[single] else []
    runs = groupby(params.iterchildren(single, text), lambda e: e.tag == single or e)
    return [list(run) for _, run in runs]


def _read_vertices(
    source: XmlSource, params: Element, tags: Tags, shape: GenmeshData | None
) -> Matrix:
    blocks = [_blank_vertices(0)]
    if shape is not None:
        blocks.append(np.hstack([shape.positions, shape.uvs, shape.normals, shape.colors]))
    for run in _runs(params, tags, "v", "vertices"):
        columns: list[int]
        if run[0].tag == "vertices":
            letters = source.choice(run[0], source.get(run[0], "format") or "v", FORMATS)
            columns = [column for letter in letters for column in FORMAT_COLUMNS[letter]]
            values = source.numbers(run[0], len(columns))
        else:
            columns = list(range(5 if tags["numvt"] else len(VERTEX)))
            values, rest = np.hsplit(source.table(run, VERTEX, lenient=True), [len(columns)])
            given = (rest != list(VERTEX.values())[len(columns) :]).any(axis=1)
            for index in np.flatnonzero(given)[:1]:
                source.ignore(run[index], "a normal or colour in <v> beside <numvt>")
        blocks.append(_blank_vertices(len(values)))
        blocks[-1][:, columns] = values
    return np.vstack(blocks)


def _with_separate_arrays(
    source: XmlSource, tags: Tags, rows: Matrix, *, generated: bool
) -> Matrix:
    """Return the vertices with the normals of `<n>` and the colours of `<color>`."""
    given = tags["n"][:1] + tags["color"][:1]
    if given and not (tags["numvt"] or generated):
        first = min(given, key=source.at)
        message = f"<{first.tag}> stands only beside <numvt>, <box> or <sphere>"
        inline = "nx, ny and nz" if first.tag == "n" else "red, green and blue"
        raise source.error(first, "bad-value", message, f"add <numvt>, or give each <v> {inline}")
    for tag, defaults, start in (("n", dict.fromkeys("xyz", 0.0), 5), ("color", COLOR, 8)):
        elements = tags[tag]
        if elements and len(elements) != len(rows):
            message = f"there are {len(elements)} <{tag}> for {len(rows)} vertices"
            fix = "write one for each vertex, or none"
            if len(elements) > len(rows):
                raise source.error(elements[len(rows)], "bad-value", message, fix)
            if not generated:
                raise source.error(elements[-1], "bad-value", message, fix)
            source.warn(elements[-1], "bad-value", message, fix)
        rows[: len(elements), start : start + len(defaults)] = source.table(
            elements, defaults, lenient=True
        )
    return rows


def _read_triangles(
    source: XmlSource, params: Element, tags: Tags, shape: GenmeshData | None, count: int
) -> Indices:
    blocks = [np.empty((0, 3), np.int64) if shape is None else shape.triangles]
    for run in _runs(params, tags, "t", "triangles"):
        if run[0].tag == "t":
            rows = source.table(run, dict.fromkeys(("v1", "v2", "v3"), 0.0), lenient=True)
        else:
            rows = source.numbers(run[0], 3)
        blocks.append(source.indices(rows, count, run))
    return np.vstack(blocks)


def _without_gaps(rows: Matrix, triangles: Indices) -> tuple[Matrix, Indices]:
    """Give bad numbers their defaults, and no area to the triangles that lack a position."""
    if not (gaps := np.isnan(rows)).any():
        return rows, triangles
    rows, lost = np.where(gaps, _blank_vertices(1), rows), np.asarray(gaps[:, :3].any(axis=1))
    rows[lost, :3] = rows[lost.argmin(), :3]
    return rows, np.where(lost[triangles].any(axis=1, keepdims=True), 0, triangles)


def _check_count(source: XmlSource, elements: list[Element], what: str, counts: list[int]) -> None:
    for element in elements:
        if (stated := source.number(element)) not in counts:
            message = f"<{element.tag}> says {stated:.12g}, but there are {counts[-1]} {what}"
            raise source.error(element, "bad-value", message, f"write {counts[-1]}")


def _read_submesh(source: XmlSource, element: Element, extra: tuple[str, ...]) -> SubmeshData:
    listed = _by_tag(source, element, ("t", *SUBMESH_TAGS, *extra))["t"]
    numbers = np.array([source.integer(t, None, 0, 1 << 32) for t in listed], np.int64)
    return SubmeshData(
        source.get(element, "name"),
        read_options(source, element.iterchildren(*SUBMESH_TAGS)),
        numbers if listed else None,
        source.at(element),
        tuple(source.at(t).line for t in listed),
    )


def _finest(source: XmlSource, submesh: Element, triangles: Indices) -> Indices:
    """Return the first level of detail, where an index buffer holds them all."""
    if (window := submesh.find("lod/sliding_windows/e")) is None:
        return triangles
    start = source.integer(window, "c0", 0, triangles.size)
    end = source.integer(window, "c1", start, triangles.size)
    if start % 3 or end % 3:
        message = f"the window from {start} to {end} cuts a triangle"
        raise source.error(window, "bad-value", message, "use multiples of 3")
    return triangles[start // 3 : end // 3]


def _read_factory_submeshes(
    source: XmlSource, elements: list[Element], loose: Indices, vertex_count: int
) -> tuple[tuple[SubmeshData, ...], Indices]:
    """Return the submeshes and the factory's triangles, which index buffers replace."""
    submeshes, blocks, total = [], [], 0
    for element in elements:
        submesh = _read_submesh(source, element, ("indexbuffer",))
        indexed = element.find("indexbuffer")
        if (indexed is None) == (submesh.triangles is None):
            message = "a factory's <submesh> needs either <t> or an <indexbuffer>"
            raise source.error(element, "missing-key", message, "give it one of the two")
        if indexed is not None:
            blocks.append(
                _finest(source, element, read_index_buffer(source, indexed, vertex_count))
            )
            submesh = replace(submesh, triangles=total + np.arange(len(blocks[-1])))
            total += len(blocks[-1])
        submeshes.append(submesh)
    if blocks and len(loose):
        source.ignore_part(elements[0], "a triangle outside the index buffers of the submeshes")
    triangles = np.vstack(blocks) if blocks else loose
    check_coverage(submeshes, len(triangles))
    return tuple(submeshes), triangles
