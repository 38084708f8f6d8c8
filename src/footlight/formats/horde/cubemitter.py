"""Stonehearth's `.cubemitter.json` as written. Times are milliseconds and angles degrees."""

from dataclasses import dataclass, field
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.core.diagnostics import Location, suggest
from footlight.formats.horde.located_json import Checker, Value, is_number, parse_json
from footlight.formats.horde.paths import Paths

Curve = tuple[tuple[float, ...], ...]
"""Rows of a time from 0 to 1 and the numbers at that time, in order of time; never empty."""

MAX_PARTICLES = 1_000_000
SURFACES = {"POINT": 0, "RECTANGLE": 4, "CUBOID": 6, "SPHERE": 3, "CYLINDER": 4, "CONE": 4}
"""With the count of their numbers."""
FORMS = {
    "CONSTANT": "[value]",
    "RANDOM_BETWEEN": "[low, high]",
    "CURVE": "[[time, value], ...]",
    "RANDOM_BETWEEN_CURVES": "[[[time, value], ...], [[time, value], ...]]",
    "BURST": "[[time, least, most], ...]",
}


def _each(stem: str, letters: str = "xyz") -> tuple[str, ...]:
    return tuple(f"{stem}_{letter}" for letter in letters)


EMISSION = ("rate", "angle", *_each("translation"), *_each("rotation"))
PARTICLE = {
    "lifetime": ("start",),
    "speed": ("start", "over_lifetime"),
    "scale": ("start", "over_lifetime", *_each("start"), *_each("over_lifetime")),
    "velocity": _each("over_lifetime"),
    "acceleration": _each("over_lifetime"),
    "rotation": _each("over_lifetime"),
    "color": ("start", "over_lifetime", *_each("over_lifetime", "rgba")),
}
MESH_KEYS = ("file", "matrix", "offset")
ORIGIN_KEYS = ("surface", "shape", "values")
CHANNEL_KEYS = ("kind", "values")
_WIDTHS = {"color.start": 4, "color.over_lifetime": 3}
TOP_KEYS = (
    "name",
    "duration",
    "loops",
    "material",
    "max_particles",
    "mesh",
    "emission",
    "particle",
)


@dataclass(frozen=True, slots=True)
class EmitterChannel:
    """One curve, or two to pick between; a constant is a curve of one row.

    `color.start` has four numbers a row, `color.over_lifetime` three and every other one.
    A BURST has instead one list of rows of time, least and most.
    """

    kind: str
    curves: tuple[Curve, ...]
    where: Location


@dataclass(slots=True)
class Cubemitter:
    where: Location
    document: dict[str, Any]
    """What `inspect` prints."""
    duration_ms: float = 10_000.0
    loops: bool = True
    material: File | None = None
    max_particles: int | None = None
    mesh: File | None = None
    """None: a cube."""
    mesh_matrix: str = ""
    mesh_offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    surface: str = "POINT"
    surface_values: tuple[float, ...] = ()
    """Zero-padded to the count in `SURFACES`."""
    channels: dict[str, EmitterChannel] = field(default_factory=dict)
    """Those written, by names such as `emission.rate` and `scale.start_x`."""


@derived
def load_cubemitter(paths: Paths, file: File) -> Cubemitter:
    root = parse_json(paths.library.text(file), file, paths.report)
    _drop_switched_off(root)
    check = Checker(paths.report, "warning")
    top = check.members(root, TOP_KEYS)
    emitter = Cubemitter(root.where, root.plain())
    emitter.duration_ms = check.number(top.get("duration"), emitter.duration_ms, 0)
    emitter.loops = emitter.document["loops"] = check.flag(top.get("loops"), True)
    emitter.max_particles = int(check.number(top.get("max_particles"), 0, 0, MAX_PARTICLES)) or None
    if reference := check.text(top.get("material")):
        emitter.material = paths.require(reference, top["material"].where, "material", "warning")
        emitter.document["material"] = emitter.material and emitter.material.name
    _read_mesh(paths, check, check.members(top.get("mesh"), MESH_KEYS), emitter)
    emission = check.members(top.get("emission"), (*EMISSION, "origin"))
    if "origin" in emission:
        _read_origin(check, emission["origin"], emitter)
    written = {f"emission.{key}": emission[key] for key in EMISSION if key in emission}
    for group, value in check.members(top.get("particle"), PARTICLE).items():
        if known := PARTICLE.get(group):
            members = check.members(value, known)
            written |= {f"{group}.{key}": members[key] for key in known if key in members}
    for name, value in written.items():
        if channel := _read_channel(check, name, value):
            emitter.channels[name] = channel
    return emitter


def _drop_switched_off(value: Value) -> None:
    if isinstance(value.data, dict):
        value.data = {key: v for key, v in value.data.items() if key == key.strip("_")}
        for member in value.data.values():
            _drop_switched_off(member)


def _read_mesh(paths: Paths, check: Checker, mesh: dict[str, Value], emitter: Cubemitter) -> None:
    if reference := check.text(mesh.get("file")):
        if paths.resolve(f"/{reference}") or not paths.resolve(reference):
            reference = f"/{reference.lstrip('/')}"
        emitter.mesh = paths.require(reference, mesh["file"].where, "mesh", "warning")
        emitter.document["mesh"]["file"] = emitter.mesh and emitter.mesh.name
    emitter.mesh_matrix = check.text(mesh.get("matrix"))
    offset = check.members(mesh.get("offset"), ("x", "y", "z"))
    emitter.mesh_offset = tuple(check.number(offset.get(axis), 0) for axis in "xyz")


def _read_origin(check: Checker, origin: Value, emitter: Cubemitter) -> None:
    keys = check.members(origin, ORIGIN_KEYS)
    if (named := keys.get("surface", keys.get("shape"))) is None:
        return
    surface = check.text(named, "POINT").upper()
    surface = "CUBOID" if surface == "CUBE" else surface
    described = emitter.document["emission"]["origin"]
    described.pop("shape", None)
    described["surface"] = surface
    if surface not in SURFACES:
        message = f"there is no surface {surface!r}; particles start at a point"
        check.report.warning(named.where, "unknown-value", message, fix=suggest(surface, SURFACES))
    elif count := SURFACES[surface]:
        numbers = [check.number(item, 0) for item in check.items(keys.get("values"))]
        emitter.surface, emitter.surface_values = surface, (*numbers, *[0.0] * count)[:count]


def _read_channel(check: Checker, name: str, value: Value) -> EmitterChannel | None:
    keys = check.members(value, CHANNEL_KEYS, "kind values")
    if "kind" not in keys:
        return None
    kind = str(keys["kind"].plain()).upper()
    kinds = [kind for kind in FORMS if kind != "BURST" or name == "emission.rate"]
    if kind not in kinds:
        message = f"{name} has no kind {keys['kind'].plain()!r}"
        check.report.error(keys["kind"].where, "unknown-value", message, fix=suggest(kind, kinds))
        return None
    if "values" not in keys:
        return None
    if not (curves := _curves(kind, keys["values"].plain())):
        check.wrong(keys["values"], FORMS[kind])
        return None
    if kind == "BURST":
        rows = tuple((*row, row[-1])[:3] for row in curves[0])
        return EmitterChannel(kind, (rows,), value.where)
    if len(curves) > 2:
        message = f"{name} has {len(curves)} ends to pick between; the first two count"
        check.report.warning(keys["values"].where, "bad-value", message, fix="write two")
        del curves[2:]
    size = 1 + _WIDTHS.get(name, 1)
    sizes = {len(row) for curve in curves for row in curve}
    if not sizes <= {size, 4 if name == "color.start" else size}:
        message = f"a value of {name} is cut or padded to {size - 1} numbers"
        check.report.warning(keys["values"].where, "bad-value", message, fix=f"write {size - 1}")
    fitted = tuple(tuple((*row, 1.0, 1.0, 1.0)[:size] for row in curve) for curve in curves)
    return EmitterChannel(kind, fitted, value.where)


def _curves(kind: str, values: Any) -> list[Curve] | None:
    """Return any kind's values as curves, or None if they have another form."""
    if not isinstance(values, list):
        return None
    if kind == "CONSTANT":
        curves = [[[0, *values]]]
    elif kind == "RANDOM_BETWEEN":
        curves = [[[0, *(end if isinstance(end, list) else [end])]] for end in values]
    else:
        curves = values if kind == "RANDOM_BETWEEN_CURVES" else [values]
    if len(curves) < 1 + kind.startswith("RANDOM"):
        return None
    for curve in curves:
        if not (isinstance(curve, list) and curve and all(map(_is_row, curve))):
            return None
    return [
        tuple(sorted((tuple(map(float, row)) for row in curve), key=lambda row: row[0]))
        for curve in curves
    ]


def _is_row(row: object) -> bool:
    return isinstance(row, list) and len(row) > 1 and all(map(is_number, row))
