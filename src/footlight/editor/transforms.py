"""Converting matrices to transform components, rounded for a readable scene file."""

from collections.abc import Iterable, Mapping

import numpy as np

from footlight.core.kinds import ValidationError
from footlight.core.matrices import Matrix, affine_inverse, decompose
from footlight.core.vectors import Quat, Vec3
from footlight.editor.edits import SetComponents
from footlight.editor.sections import respelled, silent_context
from footlight.editor.session import Editor
from footlight.scene.components import Transform

EPSILON = 5e-5


def world_matrix_edits(editor: Editor, matrices: Mapping[int, Matrix]) -> list[SetComponents]:
    """Return the edits that give entities these world matrices. Translations are vectorised."""
    tree, live, store = editor.tree, editor.live, editor.live.world.store
    rows, wanted = list(map(live.row, matrices)), np.reshape(list(matrices.values()), (-1, 4, 4))
    present = np.reshape(list(map(store.matrix, rows)), (-1, 3, 4))
    kept = np.isclose(wanted[:, :3, :3], present[..., :3], 1e-6, 1e-6).all(axis=(1, 2))
    parents, which = np.unique(list(map(store.parent, rows)), return_inverse=True)
    above = np.reshape([live.world.matrix(int(row)) for row in parents], (-1, 4, 4))
    local = affine_inverse(above)[which] @ wanted
    before = np.empty((len(rows), 3))
    store.read("position", np.array(list(map(store.key, rows)), np.uint64), before)
    moved = (abs(local[:, :3, 3] - before) > EPSILON).any(axis=1)
    positions = (local[:, :3, 3].round(4) + 0.0).tolist()
    edits = []
    for number, id in enumerate(matrices):
        components = tree.components(id)
        if not (kept[number] and isinstance(old := components.get("transform"), Mapping)):
            edits.append(set_local_matrix(editor, id, local[number]))
        elif moved[number]:
            rest = {key: value for key, value in old.items() if key != "position"}
            position = {"position": positions[number]} if any(positions[number]) else {}
            edits.append(SetComponents(id, {**components, "transform": position | rest}))
    return edits


def rounded(numbers: Iterable[float]) -> Vec3:
    """Return a vector rounded to 4 decimals, to drop floating-point error."""
    return Vec3(*(round(float(number), 4) + 0.0 for number in numbers))


def set_local_matrix(editor: Editor, id: int, local: Matrix) -> SetComponents:
    """Return the edit that gives an entity that matrix within its parent."""
    components, kind = editor.tree.components(id), Transform.kind()
    try:
        old: Transform = kind.convert(components.get("transform"), silent_context())
    except ValidationError:
        return SetComponents(id, components)
    # A matrix does not say which axis is mirrored, nor which of several angles were meant.
    signs = np.where(np.asarray(old.scale) < 0, -1.0, 1.0)
    position, rotation, scale = decompose(local @ np.diag([*signs, 1.0]))
    values = {}
    if abs(position - old.position).max() > EPSILON:
        values["position"] = rounded(position)
    if abs(scale * signs - old.scale).max() > EPSILON:
        values["scale"] = rounded(scale * signs)
    turned = 1 - abs(rotation @ Quat.from_euler(*old.rotation)) > 1e-10
    if turned and scale.all():
        values["rotation"] = rounded(np.round(_nearest_angles(Quat(*rotation), old.rotation), 3))
    if not values:
        return SetComponents(id, components)
    data = respelled(
        components.get("transform"), kind.encode(old), kind.encode(old.changed(**values))
    )
    return SetComponents(id, {**components, "transform": data})


def _nearest_angles(rotation: Quat, near: Vec3) -> Matrix:
    """Return Euler angles for a rotation, so that turning past 90° about Y reads as just that."""
    x, y, z = rotation.euler()
    both = np.array([(x, y, z), (x + 180, 180 - y, z + 180)])
    both -= 360 * np.round((both - near) / 360)
    return np.asarray(both[abs(both - near).sum(axis=1).argmin()])
