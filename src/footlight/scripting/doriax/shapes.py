"""Meshes that scripts make, trails and decals."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.objects import Mesh
from footlight.assets import shapes
from footlight.assets.inline import Material
from footlight.assets.mesh import MeshData
from footlight.core.vectors import Color, Vec3, Vec4
from footlight.decals.api import Decal
from footlight.scripting.doriax.model import Class, Function, alias, method, value
from footlight.scripting.doriax.session import Session
from footlight.trails.api import Trail

_WHITE = Vec4(1, 1, 1, 1)
_NO_LINES = np.zeros((0, 2, 7))


def _creating(signature: str, make: Callable[..., MeshData], about: str = "") -> list[Function]:
    made = lru_cache(maxsize=8)(make)  # Equal shapes then draw together.

    def create(s: Session, it: Any, *sizes: float) -> None:
        if min(sizes) < 0 or not sizes[-1]:
            raise ValueError(f"a shape needs sizes above 0, not {sizes}")
        it.source = made(*sizes)

    return method(signature, create, about)


def _scaled(name: str, *scale: float) -> MeshData:
    mesh = shapes.SHAPES[f"builtin:{name}"]()
    mesh.positions = mesh.positions * scale
    return mesh


def lines_of(mesh: Any) -> Any:
    """Return a position and a colour for both ends of each of an entity's lines."""
    source = mesh.source
    if not (isinstance(source, MeshData) and source.primitive == "lines"):
        return _NO_LINES
    ends = np.ones((len(source.positions), 7))
    given = (
        source.positions if source.colors is None else np.hstack([source.positions, source.colors])
    )
    ends[:, : given.shape[1]] = given
    return ends[source.triangles]


def _set_lines(mesh: Any, lines: Any) -> None:
    ends = lines.reshape(-1, 7)
    mesh.source = MeshData(ends[:, :3], colors=ends[:, 3:], primitive="lines")


def _add_line(s: Session, it: Any, a: Vec3, b: Vec3, color: Vec4 = _WHITE, *end: Vec4) -> None:
    line = (*a, *color), (*b, *(end[0] if end else color))
    _set_lines(it, np.concatenate([lines_of(it), [line]]))


def _with_line(it: Any, index: int) -> Any:
    if index not in range(len(lines := lines_of(it))):
        raise LookupError(f"there is no line {index}: it has {len(lines)}, counted from 0")
    return lines


def _update_line(s: Session, it: Any, index: int, a: Vec3, b: Vec3, *colors: Vec4) -> None:
    lines = _with_line(it, index)
    lines[index, :, :3] = a, b
    if colors:
        lines[index, :, 3:] = colors
    _set_lines(it, lines)


def _material(mesh: Any) -> Material:
    return mesh.material if isinstance(mesh.material, Material) else Material(shading="unlit")


def _place(s: Session, it: Decal, point: Vec3, normal: Vec3, parent: int = 0) -> None:
    it.place(point, normal, s.wrap(parent, EntityHandle) if parent else None)


CLASSES = (
    Class(
        "Shape",
        "handle",
        "A mesh of a simple shape, centred on its origin.",
        [
            _creating("createPlane(width depth: float)", lambda x, z: _scaled("plane", x, 1, z)),
            _creating("createBox(width height depth: float)", lambda *size: _scaled("cube", *size)),
            _creating("createSphere(radius: float)", lambda radius: _scaled("sphere", 2 * radius)),
            _creating("createCylinder(radius height: float)", lambda r, h: shapes.cone(r, r, h)),
            _creating(
                "createCylinder(baseRadius topRadius height: float)",
                shapes.cone,
                "A `topRadius` of 0 makes a cone.",
            ),
            _creating("createTorus(radius ringRadius: float)", shapes.torus),
        ],
        base="Mesh",
        wrapper=Mesh,
    ),
    Class(
        "Lines",
        "handle",
        "A mesh of lines.",
        [
            method("addLine(a b: Vector3, color?: Vector4, endColor?: Vector4)", _add_line),
            method(
                "updateLine(index: int, a b: Vector3, color?: Vector4, endColor?: Vector4)",
                _update_line,
            ),
            method(
                "removeLine(index: int)",
                lambda s, it, at: _set_lines(it, np.delete(_with_line(it, at), at, axis=0)),
            ),
            method("clearLines()", lambda s, it: _set_lines(it, _NO_LINES)),
            value("numLines: int", lambda s, it: len(lines_of(it))),
            value(
                "lineWidth: float",
                lambda s, it: _material(it).line_width,
                lambda s, it, w: setattr(it, "material", _material(it).changed(line_width=w)),
                "In pixels.",
            ),
        ],
        base="Object",
        wrapper=Mesh,
        make=lambda s: Mesh(
            MeshData(np.zeros((0, 3)), primitive="lines"), material=Material(shading="unlit")
        ),
    ),
    Class(
        "Trail",
        "handle",
        "An entity's [`trail`](effects.md#trails). `Component` has its other fields.",
        [
            value("emitting: bool", "emitting"),
            value("lifetime: float", "lifetime"),
            value("linger: bool", "linger"),
            alias("setWidth(head tail: float)", "width"),
            method(
                "setColor(head tail: Vector4)",
                lambda s, it, *ends: setattr(it, "color", [Color(*end) for end in ends]),
            ),
            alias("setTexture(file: string)", "texture"),
            method("clear()", "clear"),
        ],
        base="Object",
        wrapper=Trail,
    ),
    Class(
        "Decal",
        "handle",
        "An entity's [`decal`](effects.md#decals). `Component` has its other fields.",
        [
            method("place(point normal: Vector3, parent?: Entity)", _place),
            value("color: Vector4", "color"),
            value("lifetime: float", "lifetime", about="0 while it lasts for ever.", unset=0),
            alias("setSize(width length: float)", "size"),
            alias("setTexture(file: string)", "texture"),
        ],
        base="Object",
        wrapper=Decal,
    ),
)
