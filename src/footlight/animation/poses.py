"""Poses of one model, for many entities at once: from clips and weights to matrix palettes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.animation.root_track import RootTrack
from footlight.animation.sampling import ClipSampler, Indices, normalised
from footlight.assets.model import Model, Skin, Track
from footlight.core.matrices import Floats, Matrix

BOUNDS_SAMPLES = 13


class Variant(NamedTuple):
    """What is left out of a clip."""

    mask: frozenset[int] | None = None
    """The only nodes that it moves."""
    root: int = -1
    """The node whose root motion is taken out."""


class ClipSample(NamedTuple):
    """One clip to sample for some of the poses, each with its own time and weight."""

    clip: int
    poses: Indices
    seconds: NDArray[np.float64]
    weights: NDArray[np.float64]
    variant: Variant = Variant()


def _quaternion_products() -> Floats:
    """Return the linear map from a quaternion's 16 pairwise products to its matrix minus I."""
    table = np.zeros((4, 4, 3, 3), np.float32)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        table[j, j, i, i] = table[k, k, i, i] = table[k, 3, i, j] = -2
        table[i, j, i, j] = table[i, j, j, i] = table[k, 3, j, i] = 2
    return table.reshape(16, 9).T.copy()


PRODUCTS = _quaternion_products()
IDENTITY = np.identity(3, np.float32)[..., None]


class PoseEvaluator:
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
        morphing = [part for part in model.all_parts if part.mesh.morphs]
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
        self._morph_mapping = np.array([row[1:] for row in morphs], np.intp).reshape(-1, 2).T
        self._levels = _levels([joint.parent for joint in joints])
        self._skins = [
            (row, np.array(skin.nodes), skin.inverse_binds.mT[:, None].astype(np.float32, "C"))
            for skin, row in model.slots.items()
            if isinstance(skin, Skin)
        ]
        self._samplers: dict[tuple[int, frozenset[int] | None], ClipSampler] = {}
        self._root_tracks: dict[tuple[int, int], RootTrack] = {}

    def evaluate(self, count: int, layers: Iterable[Sequence[ClipSample]]) -> Floats:
        """Return poses. A layer overrides those before it, for the values that its clips move.

        Within a layer the weights of a pose add up to at most 1.
        """
        poses = np.tile(self.rest, (count, 1))
        for samples in layers:
            mixed = [self._write_unblended(poses, sample) for sample in samples]
            if partial := [sample for sample in mixed if len(sample.poses)]:
                self._blend(poses, partial)
        return poses

    def palettes(self, poses: Floats) -> Floats:
        """Return what `Model.palette` would for each pose, with its morph weights."""
        # The poses run along the last axis here: NumPy is slow over many small matrices.
        values, count = np.ascontiguousarray(poses.T), len(poses)
        palettes = np.zeros((self.model.slots[None], 3, 4, count), np.float32)
        # Scales that are each in range can still overflow together; such a pose draws nothing.
        with np.errstate(over="ignore", invalid="ignore"):
            nodes = palettes[: len(self.model.skeleton.joints)]
            self._compute_node_matrices(nodes, values)
            for row, joints, inverse_binds in self._skins:
                np.matmul(inverse_binds, nodes[joints], out=palettes[row : row + len(joints)])
        columns, places = self._morph_mapping
        flat = palettes.reshape(-1, count)
        flat[places] = values[columns]
        return np.ascontiguousarray(flat.T).reshape(count, -1, 12)

    def swept_bounds(self, clip: int, start: float, end: float) -> Matrix | None:
        """Return the model's bounding box between two times of a looping clip, as min and max."""
        count = BOUNDS_SAMPLES if end > start else 1
        length = self.model.skeleton.clips[clip].seconds
        seconds = np.linspace(start, min(end, start + length * 0.999), count) % (length or 1)
        sample = ClipSample(clip, np.arange(count), seconds, np.ones(count))
        palettes = self.palettes(self.evaluate(count, [[sample]]))
        boxes = (self.model.bounds(pose) for pose in palettes if np.isfinite(pose).all())
        if not (found := [box for box in boxes if box is not None]):
            return None
        return np.array([np.min(found, axis=(0, 1)), np.max(found, axis=(0, 1))])

    def _compute_node_matrices(self, nodes: Floats, values: Floats) -> None:
        """Fill in the top three rows of each node's model-space matrix."""
        size, count = len(nodes), values.shape[1]
        rotations, positions, scales = (
            values[start * size : end * size].reshape(size, end - start, count)
            for start, end in ((0, 4), (4, 7), (7, 10))
        )
        products = (rotations[:, :, None] * rotations[:, None]).reshape(size, 16, count)
        bases = (PRODUCTS @ products).reshape(size, 3, 3, count) + IDENTITY
        nodes[:, :, 3] = positions
        skeleton = self.model.skeleton
        if skeleton.shear:
            np.multiply(bases, scales[:, None], out=nodes[:, :, :3])
            self._inherit(nodes)
            return
        nodes[:, :, :3], scales = bases, scales.copy()
        for children, parents in self._levels:
            nodes[children, :, 3] *= scales[parents]
            scales[children] *= scales[parents]
        self._inherit(nodes)
        from_rest = skeleton.rest_rotations[:, None].astype(np.float32) @ nodes[:, :, :3]
        np.multiply(from_rest, scales[:, None], out=nodes[:, :, :3])

    def _inherit(self, nodes: Floats) -> None:
        """Multiply each node's matrix by those of its ancestors."""
        for children, parents in self._levels:
            parent_matrices = nodes[parents]
            matrices = np.einsum("nikp,nkjp->nijp", parent_matrices[:, :, :3], nodes[children])
            matrices[:, :, 3] += parent_matrices[:, :, 3]
            nodes[children] = matrices

    def _write_unblended(self, poses: Floats, sample: ClipSample) -> ClipSample:
        """Write the clip into the poses where it has full weight; return those left to blend."""
        clip, rows, seconds, weights, variant = sample
        full = weights >= 1
        if full.any():
            columns = self._sampler(sample).columns
            poses[rows[full, None], columns] = self._values(sample, seconds[full])
        partial = ~full & (weights > 0)
        return ClipSample(clip, rows[partial], seconds[partial], weights[partial], variant)

    def _blend(self, poses: Floats, samples: Sequence[ClipSample]) -> None:
        rows = np.unique(np.concatenate([sample.poses for sample in samples]))
        below = poses[rows]
        layer, totals = below.copy(), np.zeros_like(below)
        for sample in samples:
            sampler = self._sampler(sample)
            weights = sample.weights[:, None].astype(np.float32)
            cells = rows.searchsorted(sample.poses)[:, None], sampler.columns
            totals[cells] += weights
            factors = weights / totals[cells]
            values = self._values(sample, sample.seconds)
            layer[cells] = _mix(layer[cells], values, factors, sampler.rotations)
        poses[rows] = _mix(below, layer, np.minimum(totals, 1), len(self.model.skeleton.joints))

    def _sampler(self, sample: ClipSample) -> ClipSampler:
        if (key := (sample.clip, mask := sample.variant.mask)) not in self._samplers:
            tracks = self.model.skeleton.clips[sample.clip].tracks
            kept = (track for track in tracks if mask is None or track.node in mask)
            animated = [(track, columns) for track in kept if (columns := self.columns(track))]
            self._samplers[key] = ClipSampler(animated)
        return self._samplers[key]

    def _values(self, sample: ClipSample, seconds: NDArray[np.float64]) -> Floats:
        """Return a clip's values for its sampler's columns, without any root motion."""
        sampler, root = self._sampler(sample), sample.variant.root
        values = sampler.sample(seconds)
        if root >= 0:
            track, count = self.root_track(sample.clip, root), len(self.model.skeleton.joints)
            for at in np.flatnonzero(sampler.columns == 4 * root):
                track.hold_rotation(values[:, at : at + 4])
            for at in np.flatnonzero(sampler.columns == 4 * count + 3 * root):
                track.hold_position(values[:, at : at + 3])
        return values

    def root_track(self, clip: int, node: int) -> RootTrack:
        if (clip, node) not in self._root_tracks:
            skeleton = self.model.skeleton
            self._root_tracks[clip, node] = RootTrack(skeleton, skeleton.clips[clip], node)
        return self._root_tracks[clip, node]

    def columns(self, track: Track) -> range:
        """Return where a track's values are in a pose."""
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


def _mix(start: Floats, end: Floats, factors: Floats, rotations: int) -> Floats:
    """Interpolate rows of values: nlerp for the first `rotations` quaternions, then lerp."""
    mixed = start + (end - start) * factors
    shape = len(start), rotations, 4
    a, b, factor = (values[:, : 4 * rotations].reshape(shape) for values in (start, end, factors))
    b = np.where(np.einsum("prq,prq->pr", a, b)[..., None] < 0, -b, b)
    mixed[:, : 4 * rotations] = normalised(a + (b - a) * factor).reshape(len(start), -1)
    return mixed
