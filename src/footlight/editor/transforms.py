"""Converting matrices and poses to transform components, rounded for a readable scene file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.core.data import resolved
from footlight.core.matrices import Matrix, affine_inverse, quaternions
from footlight.core.vectors import Vec3
from footlight.editor.edits import Edit, SetComponents, SetTransforms
from footlight.editor.poses import Poses, column, keys_of, nearest_angles
from footlight.editor.session import Editor
from footlight.editor.tree import Components

_DECIMALS = {"position": 4, "rotation": 3, "scale": 4}
_DEFAULTS = {"position": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1]}


def world_matrices(editor: Editor, ids: Collection[int]) -> Matrix:
    """Return a 4x4 matrix for each entity."""
    store, matrices = editor.live.world.store, np.tile(np.eye(4), (len(ids), 1, 1))
    matrices[:, :3] = column(store, "matrix", keys_of(store, map(editor.live.row, ids)), 3, 4)
    return matrices


def world_matrix_edits(editor: Editor, matrices: Mapping[int, Matrix]) -> list[SetComponents]:
    """Return the edits that give entities these world matrices. Those of a drag can be merged."""
    live, store = editor.live, editor.live.world.store
    rows, wanted = list(map(live.row, matrices)), np.reshape(list(matrices.values()), (-1, 4, 4))
    present = world_matrices(editor, matrices)
    only_moved = np.isclose(wanted[:, :3, :3], present[:, :3, :3], 1e-6, 1e-6).all(axis=(1, 2))
    parents, which = np.unique(list(map(store.parent, rows)), return_inverse=True)
    above = np.reshape([live.world.matrix(int(row)) for row in parents], (-1, 4, 4))
    local = affine_inverse(above)[which] @ wanted
    old, new = _poses(editor, ids := list(matrices), local, only_moved)
    changed = _posed_components(editor, ids, old, tidied(old, new))
    return [SetComponents(id, components) for id, components in changed.items()]


def rounded(numbers: Iterable[float]) -> Vec3:
    """Return a vector rounded to 4 decimals, to drop floating-point error."""
    return Vec3(*(round(float(number), 4) + 0.0 for number in numbers))


def local_matrix_edits(editor: Editor, ids: Sequence[int], local: Matrix) -> list[Edit]:
    """Return the edits that give entities these matrices within their parents."""
    return pose_edits(editor, ids, *_poses(editor, ids, local, np.zeros(len(ids), bool)))


def _poses(
    editor: Editor, ids: Sequence[int], local: Matrix, only_moved: NDArray[np.bool_]
) -> tuple[Poses, Poses]:
    """Return the present poses, and those of the matrices. The `only_moved` change in no more."""
    store = editor.live.world.store
    old = Poses.read(store, keys_of(store, map(editor.live.row, ids)))
    # A matrix does not say which axis is mirrored, nor which of several angles were meant.
    signs = np.where(old.scale < 0, -1.0, 1.0)
    rotations, scales = _rotations_and_scales(local[:, :3, :3] * signs[:, None])
    free = ~only_moved
    turned = free & scales.all(axis=1)
    new = Poses(
        local[:, :3, 3],
        np.where(turned[:, None], nearest_angles(rotations, old.rotation), old.rotation),
        np.where(free[:, None], scales * signs, old.scale),
    )
    return old, new


def pose_edits(editor: Editor, ids: Sequence[int], old: Poses, new: Poses) -> list[Edit]:
    """Return the edits that change entities' poses, as one for all that need no more than that."""
    changed = _posed_components(editor, ids, old, new := tidied(old, new))
    plain = editor.document.plain_transforms(changed) if editor.game is None else set()
    edits: list[Edit] = [SetComponents(id, changed.pop(id)) for id in changed.keys() - plain]
    if changed:
        which = np.fromiter(map(plain.__contains__, ids), bool)
        edits.append(SetTransforms(changed, new.take(which), old.take(which)))
    return edits


def tidied(old: Poses, new: Poses) -> Poses:
    """Return the new poses rounded, but with the old numbers where they have hardly changed."""
    return Poses(
        *(
            np.where(abs(now - was) > 0.5 * 10.0**-decimals, now.round(decimals) + 0.0, was)
            for was, now, decimals in zip(old, new, _DECIMALS.values(), strict=True)
        )
    )


def _posed_components(
    editor: Editor, ids: Sequence[int], old: Poses, new: Poses
) -> dict[int, Components]:
    """Return all the components of the entities whose poses differ, in the order of `ids`."""
    changes: list[dict[str, object]] = [{} for _ in ids]
    for name, was, now in zip(Poses._fields, old, new, strict=True):
        differs = (was != now).any(axis=1)
        for change, value in zip(compress(changes, differs), now[differs].tolist(), strict=True):
            change[name] = value
    found: dict[int, Components] = {}
    read = editor.tree.components
    for id, change in compress(zip(ids, changes, strict=True), changes):
        written = (components := read(id)).get("transform")
        if isinstance(written, dict):
            found[id] = {**components, "transform": _with_fields(written, change)}
        elif resolved(written) is None:
            found[id] = {**components, "transform": _with_fields({}, change)}
    return found


def _with_fields(written: dict[str, Any], change: dict[str, object]) -> dict[str, object]:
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
