"""What the readers of model files have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import Primitive
from footlight.assets.model import Model, Skeleton
from footlight.core.diagnostics import ContentError, Location
from footlight.core.matrices import Floats

TOPOLOGIES = (
    *("point_list", "line_list", "line_loop", "line_strip"),
    *("triangle_list", "triangle_strip", "triangle_fan"),
)
"""In the order of OpenGL's primitive modes."""
EXPORT_AGAIN = "export the model again"
COPY_AGAIN = f"copy it again, or {EXPORT_AGAIN}"
MAX_MAGNITUDE = 1e12
"""No number in a model may be larger, so that their products still fit 32-bit floats."""


def assemble(topology: str, indices: NDArray[Any]) -> tuple[Primitive, NDArray[Any]]:
    """Return the primitive type of one of `TOPOLOGIES`, and a row of indices for each primitive.

    Indices left over at the end of a list are dropped. A strip's triangles all wind the same way.
    """
    match topology:
        case "point_list":
            return "points", indices.reshape(-1, 1)
        case "line_list":
            return "lines", indices[: len(indices) // 2 * 2].reshape(-1, 2)
        case "line_strip":
            return "lines", np.stack([indices[:-1], indices[1:]], axis=1)
        case "line_loop":
            return "lines", np.stack([indices, np.roll(indices, -1)], axis=1)
        case "triangle_list":
            return "triangles", indices[: len(indices) // 3 * 3].reshape(-1, 3)
        case "triangle_strip":
            rows = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
            rows[1::2] = rows[1::2, (0, 2, 1)]
            return "triangles", rows
    hub = indices[:1].repeat(len(indices[2:]))
    return "triangles", np.stack([indices[1:-1], indices[2:], hub], axis=1)


def unit(vectors: NDArray[Any], otherwise: Sequence[float]) -> Floats:
    """Return rows scaled to length 1, with `otherwise` for those that have no length."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
    scaled = np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), otherwise)
    return scaled.astype(np.float32)


def face_normals(corners: NDArray[Any]) -> Floats:
    """Return, for each corner of triangles listed in order, its triangle's normal."""
    a, b, c = (corners[corner::3].astype(np.float64) for corner in range(3))
    return unit(np.cross(b - a, c - a), (0, 1, 0)).repeat(3, axis=0)


def distinct_rows(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the different rows, and which of them each row is; faster than `np.unique`."""
    order = np.lexsort(rows.T[::-1])
    ordered, fresh = rows[order], np.ones(len(rows), bool)
    fresh[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    which = np.empty_like(order)
    which[order] = fresh.cumsum() - 1
    return ordered[fresh], which


def limit_influences(joints: NDArray[Any], weights: Floats, fallback: int = 0) -> dict[str, Floats]:
    """Return a mesh's `joints` and `weights`: the four strongest influences of each vertex.

    The weights of a vertex add up to 1; one that has none is bound to the joint `fallback`.
    """
    order = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    weights = np.take_along_axis(weights, order, axis=1).clip(min=0)
    joints = np.where(weights > 0, np.take_along_axis(joints, order, axis=1), 0).astype(np.float32)
    loose = weights[:, 0] == 0
    joints[loose, 0], weights[loose, 0] = fallback, 1
    return {"joints": joints, "weights": weights / weights.sum(axis=1, keepdims=True)}


def in_range(values: NDArray[Any]) -> bool:
    """Tell whether all values are numbers within `MAX_MAGNITUDE`."""
    return not values.size or bool(
        float(values.min()) >= -MAX_MAGNITUDE and float(values.max()) <= MAX_MAGNITUDE
    )


def parents_first(parents: Sequence[int]) -> list[int]:
    """Return node numbers depth first. Nodes in or below a cycle are left out."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for node in reversed(range(len(parents))):
        children[parents[node]].append(node)
    order, pending = [], children[-1]
    while pending:
        order.append(node := pending.pop())
        pending += children[node]
    return order


def checked_skeleton(skeleton: Skeleton, where: Location) -> Skeleton:
    """Return the skeleton, or raise `ContentError` if its scales multiply out of range."""
    with np.errstate(over="ignore", invalid="ignore"):
        if in_range(skeleton.rest):
            return skeleton
    message = f"its nodes scale or move beyond {MAX_MAGNITUDE:g}"
    raise ContentError(where, "limit", message, fix="apply the scales and export it again")


def describe_skeleton(skeleton: Skeleton) -> dict[str, Any]:
    """Return what `inspect` prints of nodes and clips."""
    return {
        "nodes": [joint.name for joint in skeleton.joints],
        "clips": {clip.name: round(clip.seconds, 3) for clip in skeleton.clips},
    }


def describe_model(model: Model) -> dict[str, Any]:
    """Return what `inspect` prints of a model."""
    bounds = model.bounds()
    meshes = dict.fromkeys(part.mesh for part in model.parts)
    materials = (p.material for p in model.parts if p.material)
    names = (m.name if isinstance(m, MaterialAsset) else m for m in materials)
    return {
        "parts": len(model.parts),
        "vertices": sum(len(mesh.positions) for mesh in meshes),
        "triangles": sum(
            len(part.mesh.triangles if part.triangles is None else part.triangles)
            for part in model.parts
            if part.mesh.primitive == "triangles"
        ),
        "bounds": None if bounds is None else bounds.round(5).tolist(),
        "attributes": sorted({name for mesh in meshes for name in mesh.attributes}),
        "materials": list(dict.fromkeys(name for name in names if name)),
        **({"material_variants": list(model.variants)} if model.variants else {}),
        "joints": max((len(part.skin.nodes) for part in model.parts if part.skin), default=0),
        "morphs": list(dict.fromkeys(morph.name for mesh in meshes for morph in mesh.morphs)),
        **describe_skeleton(model.skeleton),
    }
