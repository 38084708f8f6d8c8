"""Which entities lie within a rectangle of a view."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from footlight.core.vectors import Numbers
from footlight.editor.poses import column, keys_of
from footlight.editor.session import Editor
from footlight.scene.cameras import ancestors
from footlight.scene.framing import drawn_boxes
from footlight.scene.view import View

_FACES = np.concatenate([np.eye(3), -np.eye(3)])


def entities_within(
    editor: Editor, view: View, start: Numbers, end: Numbers, icons: Iterable[int] = ()
) -> list[int]:
    """Return the ids of what lies between two opposite corners in pixels, even behind others.

    That is what is drawn wholly within them, so the ground is not caught with what stands on it,
    and those of the rows `icons` whose origin is. A prefab instance that is wholly within them
    stands for its parts.
    """
    world, tree = editor.live.world, editor.tree
    boxes = drawn_boxes(world, world.rows.values())
    marked = list(filter(world.store.placed, set(icons).difference(boxes.rows)))
    origins = column(world.store, "matrix", keys_of(world.store, marked), 3, 4)[..., 3]
    # The middles of a box's faces, since its corners stick far out of a round thing.
    own = boxes.centres[:, None] + boxes.halves[:, None] * _FACES
    faces = own @ boxes.matrices[..., :3].mT + boxes.matrices[:, None, :, 3]
    points = np.concatenate([faces, origins[:, None].repeat(len(_FACES), axis=1)])
    clipped = points @ view.view_projection[:, :3].T + view.view_projection[:, 3]
    low, high = np.sort((np.array([start, end]) - view.corner) / view.size * (2, -2) - (1, -1), 0)
    xy, z, w = clipped[..., :2], clipped[..., 2:3], clipped[..., 3:]
    inside = ((low * w <= xy) & (xy <= high * w) & (abs(z) <= w)).all(axis=(1, 2))
    rows = [*boxes.rows, *marked]
    left_out = set(compress(rows, ~inside))
    parents = set(map(world.store.parent, left_out)) - {0}
    left_out |= parents | {above for row in parents for above in ancestors(world, row)}
    found = []
    for row in compress(rows, inside):
        whole = [up for up in ancestors(world, row) if up in world.instances and up not in left_out]
        found.append(world.ids[whole[-1] if whole else row])
    return [id for id in dict.fromkeys(found) if id in tree]
