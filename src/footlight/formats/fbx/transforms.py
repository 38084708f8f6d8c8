"""Where FBX puts a node: pivots, rotation orders, inheritance of scale, axes and units."""

import numpy as np

from footlight.assets.static_models import axis_rotation
from footlight.core.matrices import Matrix, compose, decompose, translation
from footlight.formats.fbx.objects import FbxObject

ORDERS = dict(enumerate(((0, 1, 2), (0, 2, 1), (1, 2, 0), (1, 0, 2), (2, 0, 1), (2, 1, 0))))
"""The axes in the order in which they turn."""
# The values of `InheritType` under which a child is not simply in its parent's space.
SCALE_AFTER_ROTATION, WITHOUT_PARENT_SCALE = 0, 2


def upright(settings: FbxObject) -> Matrix:
    """Return the matrix to metres, with Y up and Z to the front."""
    matrix = np.zeros((4, 4))
    for row, name in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
        column = int(settings.number(name, row)) % 3
        matrix[row, column] = -1 if settings.number(f"{name}Sign", 1) < 0 else 1
    matrix[3, 3] = 1
    metres = (abs(settings.number("UnitScaleFactor", 1)) or 1) / 100
    return _scaling([metres] * 3) @ (matrix if np.linalg.det(matrix) else np.identity(4))


def geometric(node: FbxObject) -> Matrix:
    """Return the matrix that places a node's mesh, but not its children."""
    scale = _scaling(node.vector("GeometricScaling", 1, 1, 1).tolist())
    return _move(node, "GeometricTranslation") @ _turn(node, "GeometricRotation") @ scale


def in_scene(node: FbxObject, parent: FbxObject, outer: Matrix) -> Matrix:
    """Return a node's matrix, given its parent's."""
    order = ORDERS.get(int(node.number("RotationOrder", 0)), ORDERS[0])
    rotation = (
        _turn(node, "PreRotation")
        @ _turn(node, "Lcl Rotation", order)
        @ _turn(node, "PostRotation").T
    )
    scale = _scaling(node.vector("Lcl Scaling", 1, 1, 1).tolist())
    matrix = outer @ _move(node, "Lcl Translation")
    for kind, step in ("Rotation", rotation), ("Scaling", scale):
        matrix = matrix @ _move(node, f"{kind}Offset") @ _move(node, f"{kind}Pivot") @ step
        matrix = matrix @ _move(node, f"{kind}Pivot", -1)
    inherits = node.number("InheritType", SCALE_AFTER_ROTATION)
    if inherits in (SCALE_AFTER_ROTATION, WITHOUT_PARENT_SCALE) and np.isfinite(outer).all():
        _, turned, scaled = decompose(outer)
        if inherits == WITHOUT_PARENT_SCALE:
            own = parent.vector("Lcl Scaling", 1, 1, 1)
            scaled = np.abs(scaled / np.where(own, own, 1))
        # A mirror stays in the parent's space, whichever of its axes that is put down to.
        axes = compose(0, turned, np.where(scaled < 0, -1, 1))
        matrix[:3, :3] = (axes @ rotation @ _scaling(np.abs(scaled).tolist()) @ scale)[:3, :3]
    return matrix


def _move(node: FbxObject, name: str, sign: int = 1) -> Matrix:
    return translation((sign * node.vector(name, 0, 0, 0)).tolist())


def _scaling(factors: list[float]) -> Matrix:
    return np.diag([*factors, 1.0])


def _turn(node: FbxObject, name: str, order: tuple[int, ...] = ORDERS[0]) -> Matrix:
    matrix, degrees = np.identity(4), node.vector(name, 0, 0, 0)
    for axis in (axis for axis in order if degrees[axis]):
        matrix = axis_rotation(np.identity(3)[axis], degrees[axis]) @ matrix
    return matrix
