"""The system that keeps entities at the nodes of their parents' models."""

from collections.abc import Iterator

import numpy as np

from footlight.animation.animator import Animator
from footlight.animation.components import Bone
from footlight.animation.names import animated_model, model_in_files, running_model, unknown_node
from footlight.assets.library import Library
from footlight.core.diagnostics import Diagnostic
from footlight.core.matrices import Matrix, affine_inverse, decompose, quaternions
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import ROOT, System, World


class Bones(System):
    """It runs after `Animator`, and again before drawing, so a bone is never behind its pose."""

    components, while_paused = (Bone,), True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._table, self._faults = world.table(Bone), StandingFaults(library.report)
        self._any_new = True

    def woken(self) -> None:
        self._table.changed.add(self._changed)
        self.world.events.scene_loaded.add(self.prepare)

    def before_steps(self) -> None:
        if self._any_new:  # Else a body under it would begin at the model's origin.
            self.prepare()

    def update(self, dt: float) -> None:
        self.prepare()

    def reloaded(self) -> None:
        self.prepare()

    def prepare(self) -> None:
        self._any_new = False
        self.place(list(self._table.rows))

    def place(self, rows: list[int]) -> None:
        """Put these entities at their nodes. One whose node is missing stays where it is."""
        world = self.world
        world.system(Animator).prepare()
        found = {row: matrix for row in rows if (matrix := self._node_matrix(row)) is not None}
        if not found:
            return
        keys = np.array(list(map(world.store.key, found)), np.uint64)
        matrices = np.array(list(found.values()), np.float64)
        finite = np.isfinite(matrices).all(axis=(1, 2))
        keys, matrices = keys[finite], matrices[finite]
        scales = np.linalg.norm(bases := matrices[..., :3], axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            rotations = quaternions(bases / scales[:, None])
        for index in np.flatnonzero(np.linalg.det(bases) <= 0):  # Mirrored or flattened.
            _, rotations[index], scales[index] = decompose(matrices[index])
        world.store.write("position", keys, matrices[..., 3].copy())
        world.store.write("orientation", keys, rotations)
        # A scale that changes by rounding alone would have bodies fitted anew.
        world.store.read("scale", keys, old := np.empty_like(scales))
        resized = (np.abs(scales - old) > 1e-5 * np.abs(scales)).any(axis=1)
        world.store.write("scale", keys[resized], scales[resized])

    @staticmethod
    def faults_in_assets(world: World, library: Library) -> Iterator[Diagnostic]:
        for row, bone in world.table(Bone).rows.items():
            parent = world.store.parent(row)
            owner = model_in_files(world, parent, library) if parent else None
            if fault := unknown_node(bone.node, owner, bone.where) if parent else _orphaned(bone):
                yield fault

    def close(self) -> None:
        self._faults.clear()
        self._table.changed.remove(self._changed)
        self.world.events.scene_loaded.remove(self.prepare)

    def _changed(self, row: int) -> None:
        self._any_new = True
        self._faults.set(row, None)

    def _node_matrix(self, row: int) -> Matrix | None:
        """Return the top three rows of a bone's matrix within its parent."""
        world, bone, parent = self.world, self._table.rows[row], self.world.store.parent(row)
        if parent == ROOT:
            self._faults.set(row, _orphaned(bone))
            return None
        model, prefab = animated_model(world, parent)
        node = model.skeleton.numbers.get(bone.node)
        if node is None or row in self._faults.by_key:
            self._faults.set(row, unknown_node(bone.node, running_model(world, parent), bone.where))
        if node is None or not world.store.placed(row):
            return None
        if prefab and node in prefab.nodes:
            part = world.rows.get(world.instances[parent].ids[prefab.nodes.index(node)])
            if part is not None:  # A script may have moved it too.
                return np.asarray(affine_inverse(world.matrix(parent)) @ world.matrix(part))[:3]
        matrix: Matrix = world.render.poses.get(parent, model.rest_palette)[node].reshape(3, 4)
        if model.skeleton.shear:
            return matrix
        # Such a palette has only the change from the rotation at rest.
        return np.column_stack([matrix[:, :3] @ model.skeleton.rest_rotations[node], matrix[:, 3]])


def _orphaned(bone: Bone) -> Diagnostic:
    fix = "make it a child of the entity with the model"
    return Diagnostic("error", bone.where, "bad-value", "a bone has no parent", fix)
