"""Bodies in 3D and 2D."""

import math

from footlight.importer.document import Fields
from footlight.importer.model import Data, Document, Entity, Project
from footlight.scripting.doriax.filters import layer_of
from footlight.scripting.doriax.units import DENSITY_2D

_TYPES = ("static", "kinematic", "dynamic")
_FITTED = {"convex_hull": "hull", "mesh": "mesh", "heightfield": "mesh"}
_SOLIDS = ("sphere", "box", "capsule", "tapered_capsule", "cylinder", *_FITTED)
_JOLT = {"friction": 0.2, "damping": 0.05}
"""The defaults of Doriax's 3D physics."""


def _solid(shape: Fields, kind: str) -> Data:
    width, half = 2 * shape.number("radius", 0.5), shape.number("halfHeight", 0.5)
    if kind == "tapered_capsule":
        shape.lose("type", "a tapered capsule becomes a plain one", "adjust its `size`")
        kind, width = "capsule", shape.number("topRadius", 0.5) + shape.number("bottomRadius", 0.5)
    sizes = {
        "box": [shape.number(side, 1) for side in ("width", "height", "depth")],
        "sphere": [width] * 3,
        "capsule": [width, 2 * half + width, width],
        "cylinder": [width, 2 * half, width],
    }
    center, rotation = shape.vector("position", 0, 0, 0), shape.angles("rotation")
    return {"shape": kind, "size": sizes[kind], "center": center, "rotation": rotation}


def body3d(document: Document, entity: Entity, fields: Fields) -> None:
    kind, shapes = fields.choice("type", _TYPES), fields.each("shapes")
    made: Data = {"type": "trigger" if fields.flag("sensor") else kind}
    made |= {"shape": "auto", "size": None, "center": None, "shapes": []}
    for shape in shapes:
        if (form := shape.choice("type", _SOLIDS)) not in _FITTED:
            made["shapes"].append(_solid(shape, form))
            continue
        own = shape.whole("sourceEntity") in (0, entity.id) and "raw" not in shape.text("source")
        if len(shapes) > 1 or not own:
            message = f"a {form} shape is imported only alone, and fitted to its entity's mesh"
            shape.lose("type", message, "put it on a child that has that mesh and a `body`")
        if len(shapes) == 1 and "terrain" not in entity.parts:
            made["shape"] = _FITTED[form]
    if len(made["shapes"]) == 1 and not any(made["shapes"][0]["rotation"]):
        only = made["shapes"].pop()
        centered = not any(only["center"]) and "mesh" not in entity.parts
        made |= {"shape": only["shape"], "size": only["size"]}
        made["center"] = None if centered else only["center"]
    made |= _JOLT | {"enabled": bool(shapes)}
    if made["type"] == "dynamic":
        made["density"] = shapes[0].number("density", 1000) if shapes else 1000
        made["gravity_scale"], free = fields.number("gravityFactor", 1), fields["allowedDOFs"]
        for key, word in (("lock_position", "translation"), ("lock_rotation", "rotation")):
            made[key] = [axis for axis in "xyz" if not free.flag(word + axis.upper(), True)]
    else:
        del made["damping"]
    entity.made["body"] = made


def _stroke(a: list[float], b: list[float], radius: float) -> Data:
    """Return a polygon around a segment, with round ends."""
    along = math.atan2(b[1] - a[1], b[0] - a[0]) - math.pi / 2
    steps = 4 if radius > 1 else 1
    turns = [
        (end, along + math.pi * (half + n / steps))
        for half, end in enumerate((b, a))
        for n in range(steps + 1)
    ]
    points = [[x + radius * math.cos(turn), y + radius * math.sin(turn)] for (x, y), turn in turns]
    return {"shape": "hull", "points": [[round(x, 3), round(y, 3)] for x, y in points]}


def _polygon(points: list[list[float]], radius: float) -> Data:
    xs, ys = ({point[axis] for point in points} for axis in (0, 1))
    if len(points) == 4 and len(xs) == len(ys) == 2 and not radius:
        size = [max(xs) - min(xs), max(ys) - min(ys)]
        return {"shape": "box", "size": size, "center": [sum(xs) / 2, sum(ys) / 2]}
    if radius:
        middle_x, middle_y = (sum(side) / len(points) for side in zip(*points, strict=True))
        turns = [n * math.pi / 4 for n in range(8)]
        points = [
            [round(x + radius * math.cos(turn), 3), round(y + radius * math.sin(turn), 3)]
            for x, y in points
            for turn in turns
            if min((x - middle_x) * math.cos(turn), (y - middle_y) * math.sin(turn)) > -1e-6
        ]
    return {"shape": "hull", "points": points}


def _outlines(shape: Fields) -> list[Data]:
    kind = shape.choice("type", ("polygon", "circle", "capsule", "segment", "chain"))
    a, b = shape.vector("pointA", 0, 0), shape.vector("pointB", 0, 0)
    points, radius = shape.points("vertices", 2), shape.number("radius")
    if kind == "circle":
        return [{"shape": "circle", "size": [2 * radius] * 2, "center": a}]
    if kind == "chain":
        ends = zip(points, points[1:] + points[: shape.flag("loop")], strict=False)
        return [_stroke(start, end, 0.5) for start, end in ends]
    if kind != "polygon":
        return [_stroke(a, b, max(radius, 0.5) if kind == "capsule" else 0.5)]
    return [_polygon(points if len(points) > 2 else [a, [b[0], a[1]], b, [a[0], b[1]]], radius)]


def body2d(document: Document, entity: Entity, fields: Fields) -> None:
    """A `body2d` has one shape, so further ones go on children."""
    kind, bodies = fields.choice("type", _TYPES), list[Data]()
    shapes = sorted(fields.each("shapes"), key=lambda shape: shape.flag("sensor"))
    for shape in shapes:
        for outline in _outlines(shape):
            category = shape.whole("categoryBits", 1)
            made: Data = {"type": "trigger" if shape.flag("sensor") else kind}
            if bodies and made["type"] == "dynamic":
                message = "a dynamic 2D body keeps only its first solid shape"
                shape.lose("type", message, "give the `body2d` one polygon around them all")
                continue
            made |= {"size": None, "center": None, "points": [], **outline}
            made |= {"friction": shape.number("friction", 0.6), "layer": layer_of(category)}
            made["bounce"] = shape.number("restitution")
            if made["type"] == "dynamic":
                made["density"] = max(shape.number("density", 1) / DENSITY_2D, 1e-6)
                made["angular_damping"] = 0
            if shape.whole("groupIndex"):
                shape.lose("groupIndex", "groupIndex is not imported", "use `layer` and `ignores`")
            document.project.categories.add(category)
            document.project.masks.append((made, shape.whole("maskBits", 0xFFFF)))
            bodies.append(made)
    entity.made["body2d"] = bodies[0] if bodies else {"type": kind, "enabled": False}
    for number, made in enumerate(bodies[1:], 2):
        entity.add(f"Shape {number}", body2d=made)


def apply_masks(project: Project) -> None:
    """Turn masks into lists of layers, now that all the categories are known."""
    while project.masks:
        made, mask = project.masks.pop()
        made["ignores"] = [layer_of(bits) for bits in sorted(project.categories) if not bits & mask]
