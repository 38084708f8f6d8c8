"""Joints, whose anchors and axes Doriax gives in the world."""

import numpy as np

from footlight.core.vectors import Quat, Vec3
from footlight.importer.document import Fields
from footlight.importer.model import Data, Document, Entity

_TYPES = {
    "distance": "rope",
    **dict.fromkeys(("fixed", "weld"), "fixed"),
    # A cone of Doriax's has no width, so that only its twist is free.
    **dict.fromkeys(("hinge", "revolute", "cone"), "hinge"),
    **dict.fromkeys(("point", "swingtwist"), "ball"),
    "prismatic": "slider",
}


def _world_matrix(entity: Entity) -> np.ndarray:
    matrix = np.eye(4)
    for each in (entity, *entity.ancestors()):
        if fields := each.parts.get("transform"):
            turn, local = Quat.from_euler(*fields.angles("rotation")), np.eye(4)
            axes = np.diag(fields.vector("scale", 1, 1, 1))
            local[:3, :3] = np.transpose([turn * Vec3(*axis) for axis in axes])
            local[:3, 3] = fields.vector("position", 0, 0, 0)
            matrix = local @ matrix
    return matrix


def _vector(fields: Fields, key: str, size: int) -> list[float]:
    return [*fields.vector(key, *[0.0] * size), 0.0][:3]


def _distance(fields: Fields, size: int, *bodies: Entity) -> Data:
    first, second = map(_world_matrix, bodies)
    start, end = first[:3, 3], second[:3, 3]
    if not fields.flag("autoAnchors", True):
        start, end = (np.array(_vector(fields, f"anchor{side}", size)) for side in "AB")
    length = float(np.linalg.norm((end - start)[:size]))
    local = np.linalg.pinv(first[:3, :3]) @ (start - first[:3, 3])
    made = {"anchor": end.tolist(), "other_anchor": local.round(6).tolist(), "length": length}
    return made | ({} if fields.flag("rope") else {"limits": [length, length]})


def _joint(document: Document, entity: Entity, fields: Fields, size: int) -> None:
    if (kind := fields.text("type", "distance" if size == 2 else "fixed")) not in _TYPES:
        fields.lose("type", f"a {kind} joint is not imported", "rebuild it from other joints")
        return
    other, body = document.entity(fields, "bodyA"), document.entity(fields, "bodyB")
    if other is None or body is None:
        message = f"the joint {entity.name!r} needs two bodies of this file"
        fields.lose("bodyB" if other else "bodyA", message, "add the `joint` in the editor")
        return
    made: Data = {"type": _TYPES[kind], "body": {"entity": body.id}, "other": {"entity": other.id}}
    made |= {"anchor": _vector(fields, "anchorA" if size == 2 else "anchor", size)}
    made["collide"] = size == 3  # The defaults of its two physics libraries.
    if kind in ("hinge", "cone", "prismatic"):
        axis = _vector(fields, "twistAxis" if kind == "cone" else "axis", size)
        made["axis"] = axis if any(axis) else [1, 0, 0]
    if kind == "distance":
        made |= _distance(fields, size, other, body)
    elif size == 3 and kind in ("fixed", "prismatic"):
        made["anchor"] = _world_matrix(body)[:3, 3].tolist()
    if size == 3 and kind == "prismatic":
        low, high = sorted(fields.number(f"limits{end}") for end in ("Min", "Max"))
        shift = max(low, 0) + min(high, 0)
        made["limits"] = [low - shift, high - shift] if low < high else None
    if kind == "swingtwist":
        fields.lose("type", "a swing-twist joint becomes a free ball", "give it `limits`")
    if np.allclose(_world_matrix(entity), np.eye(4)) and f"body{size}d" not in entity.parts:
        entity.made = {"transform": {}, **entity.made, "joint": made}
    else:
        document.root.add(f"{entity.name} Joint", joint=made)


def joint2d(document: Document, entity: Entity, fields: Fields) -> None:
    _joint(document, entity, fields, 2)


def joint3d(document: Document, entity: Entity, fields: Fields) -> None:
    _joint(document, entity, fields, 3)
