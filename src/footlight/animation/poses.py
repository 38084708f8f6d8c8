"""Poses of one model, for many entities at once: from clips and weights to palettes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.animation.curves import Curves, Indices, normalised
from footlight.assets.model import Model, Skin, Track
from footlight.core.matrices import Floats, Matrix

SWEEP_MOMENTS = 13


class Take(NamedTuple):
    """One clip as it acts on some poses, each at its own time and weight."""

    clip: int
    poses: Indices
    seconds: NDArray[np.float64]
    weights: NDArray[np.float64]


def _quaternion_products() -> Floats:
    """Return the table that takes the 16 products of a quaternion's parts to its matrix, less 1."""
    table = np.zeros((4, 4, 3, 3), np.float32)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        table[j, j, i, i] = table[k, k, i, i] = table[k, 3, i, j] = -2
        table[i, j, i, j] = table[i, j, j, i] = table[k, 3, j, i] = 2
    return table.reshape(16, 9).T.copy()


PRODUCTS = _quaternion_products()
IDENTITY = np.identity(3, np.float32)[..., None]


class Poser:
    """A pose is a row of floats: every node's rotation, then position, scale and morph weights."""

    def __init__(self, model: Model) -> None:
        self.model = model
        joints = model.skeleton.joints
        rest = [
            number
            for target in ("rotation", "position", "scale")
            for joint in joints
            for number in getattr(joint, target)
        ]
        self._weights: dict[int, range] = {}
        morphing = [part for part in model.parts if part.mesh.morphs]
        for part in sorted(morphing, key=lambda part: -len(part.mesh.morphs)):
            if part.node not in self._weights:
                count = len(part.mesh.morphs)
                self._weights[part.node] = range(len(rest), len(rest) + count)
                rest += [*part.weights, *[0.0] * count][:count]
        self.rest = np.array(rest, np.float32)
        # Rows of: a morph's name, its column in a pose, and its place in a flattened palette.
        morphs = [
            (morph.name, self._weights[part.node][number], model.slots[part] * 12 + number)
            for part in morphing
            for number, morph in enumerate(part.mesh.morphs)
        ]
        self.morph_columns: dict[str, list[int]] = {}
        for name, column, _ in morphs:
            self.morph_columns.setdefault(name, []).append(column)
        self._morph_moves = np.array([row[1:] for row in morphs], np.intp).reshape(-1, 2).T
        self._levels = _levels([joint.parent for joint in joints])
        self._skins = [
            (row, np.array(skin.nodes), skin.inverse_binds.mT[:, None].astype(np.float32, "C"))
            for skin, row in model.slots.items()
            if isinstance(skin, Skin)
        ]
        self._curves: dict[int, Curves] = {}

    def poses(self, count: int, layers: Iterable[Sequence[Take]]) -> Floats:
        """Return poses. A layer covers those before it, in the values that its clips move.

        Within a layer the weights of a pose add up to at most 1.
        """
        poses = np.tile(self.rest, (count, 1))
        for takes in layers:
            mixed = [self._lay(poses, take) for take in takes]
            if faint := [take for take in mixed if len(take.poses)]:
                self._blend(poses, faint)
        return poses

    def palettes(self, poses: Floats) -> Floats:
        """Return what `Model.palette` would for each pose, with its morph weights."""
        # The poses run along the last axis here: NumPy is slow over many small matrices.
        values, count = np.ascontiguousarray(poses.T), len(poses)
        palettes = np.zeros((self.model.slots[None], 3, 4, count), np.float32)
        # Scales that are each in range can still overflow together; such a pose draws nothing.
        with np.errstate(over="ignore", invalid="ignore"):
            nodes = palettes[: len(self.model.skeleton.joints)]
            self._place(nodes, values)
            for row, joints, binds in self._skins:
                np.matmul(binds, nodes[joints], out=palettes[row : row + len(joints)])
        columns, places = self._morph_moves
        flat = palettes.reshape(-1, count)
        flat[places] = values[columns]
        return np.ascontiguousarray(flat.T).reshape(count, -1, 12)

    def sweep(self, clip: int, start: float, end: float) -> Matrix | None:
        """Return the corners of a box around the model between those seconds of a looping clip."""
        count, length = SWEEP_MOMENTS if end > start else 1, self.model.skeleton.clips[clip].seconds
        seconds = np.linspace(start, min(end, start + length * 0.999), count) % (length or 1)
        take = Take(clip, np.arange(count), seconds, np.ones(count))
        palettes = self.palettes(self.poses(count, [[take]]))
        boxes = (self.model.bounds(pose) for pose in palettes if np.isfinite(pose).all())
        if not (found := [box for box in boxes if box is not None]):
            return None
        return np.array([np.min(found, axis=(0, 1)), np.max(found, axis=(0, 1))])

    def _place(self, nodes: Floats, values: Floats) -> None:
        """Fill in the top of each node's matrix in the model."""
        size, count = len(nodes), values.shape[1]
        turns, moves, scales = (
            values[start * size : end * size].reshape(size, end - start, count)
            for start, end in ((0, 4), (4, 7), (7, 10))
        )
        products = (turns[:, :, None] * turns[:, None]).reshape(size, 16, count)
        bases = (PRODUCTS @ products).reshape(size, 3, 3, count) + IDENTITY
        np.multiply(bases, scales[:, None], out=nodes[:, :, :3])
        nodes[:, :, 3] = moves
        for children, parents in self._levels:
            above = nodes[parents]
            placed = np.einsum("nikp,nkjp->nijp", above[:, :, :3], nodes[children])
            placed[:, :, 3] += above[:, :, 3]
            nodes[children] = placed

    def _lay(self, poses: Floats, take: Take) -> Take:
        """Write the clip into the poses where it has full weight, and return the rest of it."""
        curves, whole = self._clip(take.clip), take.weights >= 1
        if whole.any():
            poses[take.poses[whole, None], curves.columns] = curves.at(take.seconds[whole])
        faint = ~whole & (take.weights > 0)
        return Take(take.clip, take.poses[faint], take.seconds[faint], take.weights[faint])

    def _blend(self, poses: Floats, takes: Sequence[Take]) -> None:
        rows = np.unique(np.concatenate([take.poses for take in takes]))
        below = poses[rows]
        layer, totals = below.copy(), np.zeros_like(below)
        for take in takes:
            curves, weights = self._clip(take.clip), take.weights[:, None].astype(np.float32)
            cells = rows.searchsorted(take.poses)[:, None], curves.columns
            totals[cells] += weights
            shares = weights / totals[cells]
            layer[cells] = _mix(layer[cells], curves.at(take.seconds), shares, curves.rotations)
        poses[rows] = _mix(below, layer, np.minimum(totals, 1), len(self.model.skeleton.joints))

    def _clip(self, number: int) -> Curves:
        if number not in self._curves:
            tracks = self.model.skeleton.clips[number].tracks
            self._curves[number] = Curves([(t, c) for t in tracks if (c := self._columns(t))])
        return self._curves[number]

    def _columns(self, track: Track) -> range:
        if track.target == "weights":
            return self._weights.get(track.node, range(0))
        before, width = {"rotation": (0, 4), "position": (4, 3), "scale": (7, 3)}[track.target]
        start = before * len(self.model.skeleton.joints) + width * track.node
        return range(start, start + width)


def _levels(parents: Sequence[int]) -> list[tuple[Indices, Indices]]:
    """Return the nodes below the roots, with their parents, one depth at a time."""
    depths = {-1: -1}
    levels: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        depths[node] = depths[parent] + 1
        if parent >= 0:
            levels.setdefault(depths[node], []).append(node)
    return [(np.array(nodes), np.array([parents[n] for n in nodes])) for nodes in levels.values()]


def _mix(start: Floats, end: Floats, shares: Floats, rotations: int) -> Floats:
    """Return the blend of two rows of values whose first `rotations` fours are quaternions."""
    mixed = start + (end - start) * shares
    shape = len(start), rotations, 4
    a, b, share = (values[:, : 4 * rotations].reshape(shape) for values in (start, end, shares))
    b = np.where(np.einsum("prq,prq->pr", a, b)[..., None] < 0, -b, b)
    mixed[:, : 4 * rotations] = normalised(a + (b - a) * share).reshape(len(start), -1)
    return mixed
