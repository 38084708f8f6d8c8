"""Converting matrices to transform components, rounded for a readable scene file."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from footlight.core.data import resolved
from footlight.core.matrices import Matrix, affine_inverse, quaternions
from footlight.core.vectors import Quat, Vec3
from footlight.editor.edits import SetComponents
from footlight.editor.session import Editor

EPSILON = 5e-5
_DEFAULTS = {"position": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1]}


def world_matrix_edits(editor: Editor, matrices: Mapping[int, Matrix]) -> list[SetComponents]:
    """Return the edits that give entities these world matrices."""
    live, store = editor.live, editor.live.world.store
    rows, wanted = list(map(live.row, matrices)), np.reshape(list(matrices.values()), (-1, 4, 4))
    present = np.reshape(list(map(store.matrix, rows)), (-1, 3, 4))
    only_moved = np.isclose(wanted[:, :3, :3], present[..., :3], 1e-6, 1e-6).all(axis=(1, 2))
    parents, which = np.unique(list(map(store.parent, rows)), return_inverse=True)
    above = np.reshape([live.world.matrix(int(row)) for row in parents], (-1, 4, 4))
    local = affine_inverse(above)[which] @ wanted
    return local_matrix_edits(editor, list(matrices), local, only_moved)


def rounded(numbers: Iterable[float]) -> Vec3:
    """Return a vector rounded to 4 decimals, to drop floating-point error."""
    return Vec3(*(round(float(number), 4) + 0.0 for number in numbers))


def local_matrix_edits(
    editor: Editor, ids: Sequence[int], local: Matrix, only_moved: Matrix | None = None
) -> list[SetComponents]:
    """Return the edits that give entities these matrices within their parents.

    Those marked in `only_moved` keep their rotation and scale.
    """
    tree, live, store = editor.tree, editor.live, editor.live.world.store
    keys = np.array([store.key(live.row(id)) for id in ids], np.uint64)
    old = {name: np.empty((len(ids), 3)) for name in _DEFAULTS}
    old["orientation"] = np.empty((len(ids), 4))
    for name, column in old.items():
        store.read(name, keys, column)
    # A matrix does not say which axis is mirrored, nor which of several angles were meant.
    signs = np.where(old["scale"] < 0, -1.0, 1.0)
    rotations, scales = _rotations_and_scales(local[:, :3, :3] * signs[:, None])
    free = np.ones(len(ids), bool) if only_moved is None else np.logical_not(only_moved)
    turned = (1 - abs((rotations * old["orientation"]).sum(axis=1)) > 1e-10) & scales.all(axis=1)
    turned &= free
    angles = old["rotation"].copy()
    angles[turned] = _nearest_angles(rotations[turned], angles[turned]).round(3)
    positions, scales = local[:, :3, 3], scales * signs
    changes: list[dict[str, object]] = [{} for _ in ids]
    for name, values, changed in (
        ("position", positions, (abs(positions - old["position"]) > EPSILON).any(axis=1)),
        ("rotation", angles, turned),
        ("scale", scales, (abs(scales - old["scale"]) > EPSILON).any(axis=1) & free),
    ):
        numbers = np.flatnonzero(changed).tolist()
        for number, value in zip(numbers, (values[changed].round(4) + 0.0).tolist(), strict=True):
            changes[number][name] = value
    edits = []
    for id, change in zip(ids, changes, strict=True):
        written = (components := tree.components(id) if change else {}).get("transform")
        if change and (isinstance(written, dict) or resolved(written) is None):
            data = _with_fields(written if isinstance(written, dict) else {}, change)
            edits.append(SetComponents(id, {**components, "transform": data}))
    return edits


def _with_fields(written: dict[str, object], change: dict[str, object]) -> dict[str, object]:
    data = written | change
    if len(data) > len(written):
        data = {name: data[name] for name in _DEFAULTS if name in data} | data
    for name, value in change.items():
        if value == _DEFAULTS[name]:
            del data[name]
    return data


def _rotations_and_scales(bases: Matrix) -> tuple[Matrix, Matrix]:
    """Like `decompose`, for many 3x3 matrices."""
    scales = np.linalg.norm(bases, axis=1)
    scales[np.linalg.det(bases) < 0, 0] *= -1
    rotations = quaternions(bases / np.where(scales == 0, 1, scales)[:, None])
    return rotations, scales


def _nearest_angles(rotations: Matrix, near: Matrix) -> Matrix:
    """Return Euler angles for rotations, so that turning past 90° about Y reads as just that."""
    eulers = (Quat(*rotation).euler() for rotation in rotations.tolist())
    angles = np.reshape([(each.x, each.y, each.z) for each in eulers], (-1, 3))
    both = np.stack([angles, angles * (1, -1, 1) + 180])
    both -= 360 * np.round((both - near) / 360)
    return np.asarray(both[abs(both - near).sum(axis=2).argmin(axis=0), np.arange(len(near))])
