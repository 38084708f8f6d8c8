"""Moving, rotating and scaling the selection, as the transform gizmo does."""

import math
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from footlight.core.garbage import collection_paused
from footlight.core.matrices import Matrix, compose, decompose
from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.editor.camera import PARALLEL
from footlight.editor.edits import SetComponents
from footlight.editor.poses import Poses, column, keys_of, nearest_angles
from footlight.editor.session import Editor
from footlight.editor.transforms import pose_edits, rounded
from footlight.editor.tree import CommandError
from footlight.scene.cameras import ancestors, view_from
from footlight.scene.components import CameraComponent
from footlight.scene.world import ROOT, World

_WORLD_AXES = np.eye(3)


def own_axes(world: World, row: int) -> Matrix:
    """Return an entity's unit axes in the world, as columns. A camera's are those of its view."""
    if (camera := world.get(row, CameraComponent)) is not None and camera.target is not None:
        return view_from(world, row, camera, (1, 1)).matrix[:3, :3].T
    return compose(0, decompose(world.matrix(row))[1], (1, 1, 1))[:3, :3]


def with_target(editor: Editor, id: int, target: Numbers) -> list[SetComponents]:
    """Return the edit that sets a camera's target. Make it before any other edit of the entity."""
    components = editor.tree.components(id)
    if not isinstance(camera := components.get(CameraComponent.key), dict):
        return []
    camera = {**camera, "target": list(rounded(target))}
    return [SetComponents(id, {**components, CameraComponent.key: camera})]


class TransformDrag:
    """One drag. The last selected entity leads, and the others follow as if its children.

    `move`, `rotate` and `scale` each count from where the drag began. They change only the drawn
    world, over arrays; `commit` makes that one step of undo, and `cancel` takes it back.
    """

    def __init__(self, editor: Editor) -> None:
        self._editor, self._live, self._version = editor, editor.live, editor.history.revision
        world = self._world = editor.live.world
        store = self._store = world.store
        chosen = list(filter(store.placed, map(editor.live.row, editor.selection)))
        if not chosen:
            raise CommandError("Select something that has a transform")
        parents, rows = list(map(store.parent, chosen)), set(chosen)
        # What lies within another selected entity moves with it.
        carried = {
            row
            for row in set(parents) - {ROOT}
            if row in rows or not rows.isdisjoint(ancestors(world, row))
        }
        tops = [parent not in carried for parent in parents]
        self.rows, self._lead = list(compress(chosen, tops)), chosen[-1]
        self._keys = keys_of(store, self.rows)
        self._start = self._now = Poses.read(store, self._keys)
        self._orientations = column(store, "orientation", self._keys, 4)
        self._matrices = column(store, "matrix", self._keys, 3, 4)
        distinct, self._parent = np.unique(list(compress(parents, tops)), return_inverse=True)
        above = np.array([world.matrix(row)[:3, :3] for row in distinct.tolist()])
        self._inward, self._handedness = np.linalg.pinv(above), np.sign(np.linalg.det(above))
        self.pivot = world.matrix(self._lead)[:3, 3]
        self._lead_pose = Poses.read(store, keys_of(store, [self._lead]))
        self._lead_parent = world.matrix(store.parent(self._lead))[:3, :3]
        self.axes = own_axes(world, self._lead)
        """The leader's, as they were."""
        cameras = world.table(CameraComponent).rows
        self._cameras = {
            row: cameras[row] for row in rows & cameras.keys() if cameras[row].target is not None
        }
        self._targets: dict[int, Vec3] = {}
        """Where those cameras' targets have been turned to."""
        self._name = ""

    @property
    def outdated(self) -> bool:
        """Whether another edit, another scene or Play has come since it began."""
        editor = self._editor
        return editor.live is not self._live or editor.history.revision != self._version

    def move(self, offset: ArrayLike, step: float = 0, along: ArrayLike = _WORLD_AXES) -> Vec3:
        """Move by an offset in the world, only `along` perpendicular unit axes; return the move.

        With a `step`, on an axis of the world the leader lands on the grid, and on any other it
        moves by whole steps.
        """
        axes = np.array(along, float)
        lengths = axes @ np.asarray(offset)
        if step:
            start = axes @ self.pivot * (abs(axes).max(axis=1) > PARALLEL)
            lengths = _snapped(start, lengths, step)
        way = lengths @ axes
        self.move_each(np.broadcast_to(way, (len(self.rows), 3)))
        return Vec3(*way)

    def move_each(self, offsets: Matrix) -> None:
        """Move each of `rows` by its own offset in the world."""
        self._show("Move", self._start._replace(position=self._moved(offsets)))

    def rotate(self, axis: Numbers, degrees: float, step: float = 0) -> float:
        """Rotate about a unit axis through the pivot, and return the angle as snapped.

        With a `step`, the leader's Euler angle about that axis lands on a multiple of it. If it
        has none about that axis, it turns by whole steps. A camera's `target` turns with it.
        """
        if step:
            degrees = float(_snapped(self._angle_about(axis), degrees, step))
        turn = compose(0, Quat.about(axis, degrees), (1, 1, 1))[:3, :3]
        # About that axis as each parent sees it, so that no scale changes under a stretched one.
        axes = self._inward @ axis * self._handedness[:, None]
        axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
        half, old = math.radians(degrees) / 2, self._orientations
        sine, cosine = axes[self._parent] * math.sin(half), math.cos(half)
        vector = cosine * old[:, :3] + old[:, 3:] * sine + np.cross(sine, old[:, :3])
        scalar = cosine * old[:, 3] - np.einsum("ni,ni->n", sine, old[:, :3])
        angles = nearest_angles(np.column_stack([vector, scalar]), self._start.rotation)
        targets = {
            row: Vec3(*self.pivot + turn @ (np.array(camera.target) - self.pivot))
            for row, camera in self._cameras.items()
        }
        self._show("Rotate", Poses(self._about_pivot(turn), angles, self._start.scale), targets)
        return degrees

    def scale(self, factors: ArrayLike, step: float = 0) -> Vec3:
        """Scale along the leader's axes, and return the factors as snapped to whole steps."""
        factors = np.asarray(factors, float)
        if step:
            least = 1 - step * (math.ceil(1 / step - 1e-9) - 1)  # The last one above zero.
            factors = np.maximum(1 + _snapped(0, factors - 1, step), least)
        stretch = self.axes * factors @ self.axes.T
        # Each keeps its rotation, and takes the stretch along its own axes.
        growth = np.linalg.norm(self._unit_axes @ stretch, axis=1).reshape(-1, 3)
        start = self._start
        self._show("Scale", Poses(self._about_pivot(stretch), start.rotation, start.scale * growth))
        return Vec3(*factors)

    def cancel(self) -> None:
        """Put all back, but for what a reload or the game has changed meanwhile."""
        present = np.hstack(Poses.read(self._store, self._keys))
        untouched = (present == np.hstack(self._now)).all(axis=1)
        self._start.take(untouched).write(self._store, self._keys[untouched])
        self._now, self._editor.drag_step = self._start, 0
        self._show_targets({})

    @collection_paused()
    def commit(self, name: str = "") -> None:
        """End it as one step of undo, or with none if it is `outdated`."""
        editor, ids, poses, targets = self._editor, self._world.ids, self._now, self._targets
        self.cancel()
        if self.outdated:
            return
        name = name or self._name
        aims = [edit for row, at in targets.items() for edit in with_target(editor, ids[row], at)]
        # The poses' edits hold all of an entity's components, so the targets must be in them.
        editor.do(name, aims, merge=self)
        # During Play, a script may have destroyed some.
        alive = np.isfinite(column(self._store, "visible", self._keys))
        moved = [ids[row] for row in compress(self.rows, alive)]
        edits = pose_edits(editor, moved, self._start.take(alive), poses.take(alive))
        editor.do(name, edits, merge=self)
        editor.history.end_merge()
        if targets:
            editor.notice = "The camera's target turned with it. To roll a camera, clear its target"

    @cached_property
    def _unit_axes(self) -> Matrix:
        """Each entity's three in the world, as rows."""
        axes = self._matrices[..., :3].mT.reshape(-1, 3)
        return np.asarray(axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300))

    def _angle_about(self, axis: Numbers) -> float:
        """Return the leader's Euler angle that a turn about an axis adds to, or else 0."""
        angles = _, y, z = self._lead_pose.rotation[0].tolist()
        own = Quat.from_euler(0, y, z) * (1, 0, 0), Quat.from_euler(0, 0, z) * (0, 1, 0), (0, 0, 1)
        for angle, direction in zip(angles, own, strict=True):
            cosine = Vec3(*self._lead_parent @ direction).normalized().dot(axis)
            if abs(cosine) > PARALLEL and self._lead not in self._cameras:
                return float(angle * np.sign(cosine * np.linalg.det(self._lead_parent)))
        return 0.0

    def _about_pivot(self, linear: Matrix) -> Matrix:
        return self._moved((self._matrices[..., 3] - self.pivot) @ (linear - np.eye(3)).T)

    def _moved(self, offsets: Matrix) -> Matrix:
        inward = np.einsum("nij,nj->ni", self._inward[self._parent], offsets)
        return np.asarray(self._start.position + inward)

    def _show(self, name: str, poses: Poses, targets: dict[int, Vec3] | None = None) -> None:
        poses.write(self._store, self._keys)
        self._name, self._now = name, poses
        self._editor.drag_step += 1
        self._show_targets(targets or {})

    def _show_targets(self, targets: dict[int, Vec3]) -> None:
        table = self._world.table(CameraComponent)
        for row, start in self._cameras.items():
            camera = table.get(row)
            if camera is not None and camera.target == self._targets.get(row, start.target):
                table.write(row, "target", targets.get(row, start.target))
        self._targets = targets


def _snapped(start: Matrix | float, change: Matrix | float, step: float) -> Matrix:
    """Return the nearest change that takes `start` to a multiple of `step`."""
    return np.asarray(np.round((start + change) / step) * step - start)
