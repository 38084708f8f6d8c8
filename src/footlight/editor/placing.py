"""From world matrices back to transforms, with the numbers that a person would have written."""

from collections.abc import Iterable, Mapping

import numpy as np

from footlight.core.kinds import ValidationError
from footlight.core.matrices import Matrix, decompose
from footlight.core.vectors import Quat, Vec3
from footlight.editor.edits import Put
from footlight.editor.sections import quietly, respelled
from footlight.editor.session import Editor
from footlight.scene.components import Transform

NOISE = 5e-5


def placements(editor: Editor, matrices: Mapping[int, Matrix]) -> list[Put]:
    """Return the edits that give entities these world matrices. Mere moves are done in bulk."""
    tree, live, store = editor.tree, editor.live, editor.live.world.store
    rows, wanted = list(map(live.row, matrices)), np.reshape(list(matrices.values()), (-1, 4, 4))
    present = np.reshape(list(map(store.matrix, rows)), (-1, 3, 4))
    kept = np.isclose(wanted[:, :3, :3], present[..., :3], 1e-6, 1e-6).all(axis=(1, 2))
    parents, which = np.unique(list(map(store.parent, rows)), return_inverse=True)
    above = np.reshape([live.world.matrix(int(row)) for row in parents], (-1, 4, 4))
    local = np.linalg.pinv(above)[which] @ wanted
    before = np.empty((len(rows), 3))
    store.read("position", np.array(list(map(store.key, rows)), np.uint64), before)
    moved = (abs(local[:, :3, 3] - before) > NOISE).any(axis=1)
    positions = (local[:, :3, 3].round(4) + 0.0).tolist()
    edits = []
    for number, id in enumerate(matrices):
        components = tree.components(id)
        if not (kept[number] and isinstance(old := components.get("transform"), Mapping)):
            edits.append(placed(editor, id, local[number]))
        elif moved[number]:
            rest = {key: value for key, value in old.items() if key != "position"}
            position = {"position": positions[number]} if any(positions[number]) else {}
            edits.append(Put(id, {**components, "transform": position | rest}))
    return edits


def tidy(numbers: Iterable[float]) -> Vec3:
    """Return a vector without the noise that matrices leave in its last digits."""
    return Vec3(*(round(float(number), 4) + 0.0 for number in numbers))


def placed(editor: Editor, id: int, local: Matrix) -> Put:
    """Return the edit that gives an entity that matrix within its parent."""
    components, kind = editor.tree.components(id), Transform.kind()
    try:
        old: Transform = kind.convert(components.get("transform"), quietly())
    except ValidationError:
        return Put(id, components)
    # A matrix does not say which axis is mirrored, nor which of several angles were meant.
    signs = np.where(np.asarray(old.scale) < 0, -1.0, 1.0)
    position, rotation, scale = decompose(local @ np.diag([*signs, 1.0]))
    values = {}
    if abs(position - old.position).max() > NOISE:
        values["position"] = tidy(position)
    if abs(scale * signs - old.scale).max() > NOISE:
        values["scale"] = tidy(scale * signs)
    turned = 1 - abs(rotation @ Quat.from_euler(*old.rotation)) > 1e-10
    if turned and scale.all():
        values["rotation"] = tidy(np.round(_nearest_angles(Quat(*rotation), old.rotation), 3))
    if not values:
        return Put(id, components)
    data = respelled(
        components.get("transform"), kind.encode(old), kind.encode(old.changed(**values))
    )
    return Put(id, {**components, "transform": data})


def _nearest_angles(rotation: Quat, near: Vec3) -> Matrix:
    """Return Euler angles for a rotation, so that turning past 90° about Y reads as just that."""
    x, y, z = rotation.euler()
    both = np.array([(x, y, z), (x + 180, 180 - y, z + 180)])
    both -= 360 * np.round((both - near) / 360)
    return np.asarray(both[abs(both - near).sum(axis=1).argmin()])
