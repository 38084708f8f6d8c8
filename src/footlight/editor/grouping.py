"""Putting the selection under a new parent."""

import numpy as np

from footlight.assets.prefab import Node
from footlight.core.matrices import affine_inverse, translation
from footlight.editor.commands import check_depth, unused_names
from footlight.editor.edits import Insert, Move
from footlight.editor.session import Editor
from footlight.editor.transforms import local_matrix_edits, rounded, world_matrices
from footlight.editor.tree import CommandError
from footlight.scene.framing import bounds


def group(editor: Editor) -> int:
    """Put the selection, unmoved, in a new entity at the middle of its underside; select that."""
    tree, live, world = editor.tree, editor.live, editor.live.world
    if not (tops := tree.tops(editor.selection)):
        raise CommandError("Select something to group")
    placed = [id for id in tops if "transform" in tree.components(id)]
    matrices = world_matrices(editor, placed)
    rows = {row for top in map(live.row, tops) for row in (top, *world.store.descendants(top))}
    points = np.reshape(bounds(world, rows) or matrices[:, :3, 3], (-1, 3))
    parent, index = tree.place(tops[0])
    inward, position = affine_inverse(world.matrix(live.row(parent))), np.zeros(3)
    if len(points):
        low, high = points.min(axis=0), points.max(axis=0)
        position = (inward @ ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2, 1))[:3]
    at, id = rounded(position.tolist()), tree.new_id()
    name = next(unused_names(editor, ["Group"]))
    components = {"transform": {"position": list(at)} if at else {}}
    check_depth(editor, parent, [Node(name, components, tuple(map(tree.node, tops)), id)])
    edits = [
        *local_matrix_edits(editor, placed, translation(-at) @ inward @ matrices),
        Insert(Node(name, components, (), id), parent, index),
        *(Move(child, id, number) for number, child in enumerate(tops)),
    ]
    editor.do("Group", edits, [id])
    return id
